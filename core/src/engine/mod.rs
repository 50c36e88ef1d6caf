//! Running a plan.

mod context;
mod executor;
mod plan;
mod session;

pub use context::Context;
pub use plan::{Plan, PlanError, PlannedOp};

use std::convert::Infallible;

use crate::environment::Environment;
use crate::failure::{Failure, Status};
use crate::op::Effect;
use crate::reader::Reader;
use crate::run::{OpReport, Run};
use crate::workspace::Change;
use session::Session;

#[derive(Clone, Debug)]
pub struct Options {
    /// Shown in the packet, and picks the lane of history.
    pub mode: String,
    /// Without it the undo record is dropped when the run ends.
    pub store: bool,
    pub dry_run: bool,
    /// Whether a failure puts everything back.
    pub atomic: bool,
    /// Whether the packet goes to the author of the next bundle. If not, what it shows makes no file fresh.
    pub delivered: bool,
    /// Who wrote the bundle, and will get its packet.
    pub reader: Reader,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            mode: "dev".into(),
            store: true,
            dry_run: false,
            atomic: false,
            delivered: true,
            reader: Reader::Chat,
        }
    }
}

/// A dry run, and the exact changes that it rests on.
pub struct Preview {
    pub run: Run,
    changes: Vec<Change>,
}

/// The project is no longer as it was when the preview was made.
#[derive(Debug, thiserror::Error)]
#[error("the project changed after the preview")]
pub struct Outdated;

impl Plan {
    pub fn execute(&self, env: &Environment, options: &Options) -> Run {
        let run = || Ok::<_, Infallible>(Session::open(self, env, options, self.changes_something()).run(None).0);
        let Ok(run) = self.between_hooks(env, options, run);
        run
    }

    /// Takes no lock and stores nothing.
    pub fn preview(&self, env: &Environment, options: &Options) -> Preview {
        let options = Options { dry_run: true, ..options.clone() };
        let (run, changes) = Session::open(self, env, &options, false).run(None);
        Preview { run, changes }
    }

    /// Runs only if the edits still come out as `approved` showed them.
    pub fn execute_approved(&self, env: &Environment, options: &Options, approved: &Preview) -> Result<Run, Outdated> {
        self.between_hooks(env, options, || {
            let session = Session::open(self, env, options, self.changes_something());
            if session.can_change() {
                // An op that no longer fails lets later ones run, even if it changes no file itself.
                let (changes, stops_at) = session.rehearse();
                if changes != approved.changes || stops_at != stopping_op(&approved.run.ops) {
                    return Err(Outdated);
                }
            }
            Ok(session.run(None).0)
        })
    }

    fn between_hooks<E>(
        &self,
        env: &Environment,
        options: &Options,
        run: impl FnOnce() -> Result<Run, E>,
    ) -> Result<Run, E> {
        let applies = options.delivered && !options.dry_run && !self.ops().is_empty();
        let Some(hooks) = env.hooks.as_ref().filter(|_| applies) else { return run() };
        if let Err(reason) = hooks.before_run(self, env) {
            return Ok(self.refuse(env, options, &reason));
        }
        let mut run = run()?;
        run.notes.extend(hooks.after_run(&run, env));
        Ok(run)
    }

    /// The run in which nothing happens, because the person or the host said no.
    pub fn refuse(&self, env: &Environment, options: &Options, reason: &str) -> Run {
        Session::open(self, env, options, false).run(Some(Refusal::new(reason, false))).0
    }

    /// The run in which only inspection happens, because no one can approve the rest.
    pub fn only_inspect(&self, env: &Environment, options: &Options, reason: &str) -> Run {
        let refusal = self.changes_something().then(|| Refusal::new(reason, true));
        let run = || Ok::<_, Infallible>(Session::open(self, env, options, false).run(refusal).0);
        let Ok(run) = self.between_hooks(env, options, run);
        run
    }
}

/// Why the first op that could change something must fail.
struct Refusal {
    failure: Failure,
    inspection_goes_on: bool,
}

impl Refusal {
    fn new(reason: &str, inspection_goes_on: bool) -> Refusal {
        Refusal { failure: Failure::new(Status::Refused, reason), inspection_goes_on }
    }
}

/// The number of the op whose failure skips later changes.
fn stopping_op(ops: &[OpReport]) -> Option<usize> {
    ops.iter().find(|op| op.status.is_failure() && op.effect != Effect::Reads).map(|op| op.number)
}

/// Finishes any run that died, as the next run would, and says what became of each.
pub fn recover(env: &Environment) -> Vec<String> {
    Session::open(&Plan::default(), env, &Options::default(), false).notes
}
