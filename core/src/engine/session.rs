//! All that surrounds a run's ops: its turn, recovery, the repeat rule, and storing it.

use super::executor::{Executor, first_changing};
use super::{Options, Plan, PlannedOp, Refusal, stopping_op};
use crate::bundle::Problem;
use crate::environment::Environment;
use crate::failure::{Failure, Status};
use crate::hash::Hash;
use crate::history::{Batch, Document, History, HistoryError, Lock, NewRun, RunKey, State, StoredRun, Sync};
use crate::op::Effect;
use crate::packet;
use crate::run::{Run, RunStatus};
use crate::secrets::{MASK, Secrets};
use crate::wording::{clip, some_of};
use crate::workspace::{Change, Node, Turn, Workspace};

pub(super) struct Session<'a> {
    plan: &'a Plan,
    env: &'a Environment,
    options: &'a Options,
    text_hash: Hash,
    history: Result<History, Failure>,
    /// For a run that wants to change something: its lock, or why it cannot.
    lock: Option<Result<Lock, Failure>>,
    pub notes: Vec<String>,
}

impl<'a> Session<'a> {
    pub fn open(plan: &'a Plan, env: &'a Environment, options: &'a Options, changes: bool) -> Session<'a> {
        let doing = || some_of(plan.ops().iter().map(|op| op.name), 3);
        let lock = (changes && !options.dry_run).then(|| Lock::take(env, &doing()));
        let history = if options.dry_run { History::peek(env) } else { History::open(env) }.map_err(Failure::from);
        let text_hash = plan.text_hash();
        let mut session = Session { plan, env, options, text_hash, history, lock, notes: Vec::new() };
        if let Err(failure) = session.recover() {
            match &mut session.lock {
                Some(lock @ Ok(_)) => *lock = Err(failure),
                Some(Err(_)) => {}
                None => session.notes.push(format!("Nothing can be changed for now: {failure}.")),
            }
        }
        session
    }

    pub fn can_change(&self) -> bool {
        matches!(self.lock, Some(Ok(_)))
    }

    fn history(&self) -> Result<&History, Failure> {
        self.history.as_ref().map_err(Failure::clone)
    }

    /// A run that is unfinished while the lock is free has died.
    fn recover(&mut self) -> Result<(), Failure> {
        let history = self.history()?;
        let unfinished =
            || history.runs().map(|runs| runs.into_iter().filter(|run| run.is_unfinished()).collect::<Vec<_>>());
        if self.options.dry_run || !history.has_unfinished_runs()? {
            return Ok(());
        }
        let borrowed = if self.lock.is_none() { Lock::try_take(self.env, "recovery")? } else { None };
        let Some(lock) = borrowed.as_ref().or(self.lock.as_ref().and_then(|lock| lock.as_ref().ok())) else {
            return Ok(());
        };
        let recover = |dead: &StoredRun| {
            let mut workspace = Workspace::open(self.env, Ok(history))?;
            workspace.take_turn(Turn { lock, run: dead.key });
            workspace.recover(dead)
        };
        let notes = unfinished()?.iter().map(recover).collect::<Result<Vec<_>, _>>()?;
        self.notes.extend(notes);
        Ok(())
    }

    /// What the edits would change and where they would stop, found by a dry run that no one sees.
    pub fn rehearse(&self) -> (Vec<Change>, Option<usize>) {
        if self.is_repeat() { (Vec::new(), Some(first_changing(self.plan.ops()))) } else { self.dry_run() }
    }

    fn dry_run(&self) -> (Vec<Change>, Option<usize>) {
        let env = Environment { observer: None, ..self.env.clone() };
        let options = Options { dry_run: true, ..self.options.clone() };
        let Ok(workspace) = Workspace::open(&env, self.history()) else {
            return (Vec::new(), None);
        };
        let mut executor = Executor::new(&env, &options, workspace);
        executor.run(self.plan.ops());
        (executor.workspace.changes().unwrap_or_default(), stopping_op(&executor.reports))
    }

    /// Whether this is the last run's text again, and would change files again.
    fn is_repeat(&self) -> bool {
        let stands = || -> Result<bool, Failure> {
            let history = self.history()?;
            let last = history.finished_runs()?.into_iter().find(|run| run.state != State::Repeat);
            let Some(last) = last.filter(|last| last.text_hash == self.text_hash) else {
                return Ok(false);
            };
            let workspace = Workspace::open(self.env, Ok(history))?;
            let as_left =
                |change: &Change| workspace.node(&change.path).is_ok_and(|now| Node::same_content(now, change.after));
            let has_edits = last.revertible && last.state == State::Plain;
            Ok((has_edits || last.state == State::Stale) && history.changes(last.key)?.iter().all(as_left))
        };
        let edits = self.plan.ops().iter().any(|op| op.effect() == Effect::Edits);
        edits && stands().unwrap_or(false) && !self.dry_run().0.is_empty()
    }

    /// With a refusal, nothing changes. Also returns the changes that the run made, or would make.
    pub fn run(&self, refusal: Option<Refusal>) -> (Run, Vec<Change>) {
        let secrets = Secrets::new(self.env.mask_secrets, &self.env.secret_values);
        let mut run = Run {
            id: self.new_run("").unstored_id(),
            stored: false,
            mode: self.options.mode.clone(),
            project: self.env.project_name(),
            status: RunStatus::FailedParse,
            notes: self.notes.iter().chain(&self.plan.notes).cloned().collect(),
            problems: self.plan.problems().to_vec(),
            ops: Vec::new(),
            changes: Vec::new(),
            refreshed: Vec::new(),
            shown: Vec::new(),
            budget: self.env.budget,
        };
        let changes = self.run_ops(&mut run, refusal).unwrap_or_else(|failure| {
            run.status = RunStatus::Failed;
            run.problems.push(Problem::new(failure.message));
            run.seal(&secrets);
            Vec::new()
        });
        (run, changes)
    }

    fn run_ops(&self, run: &mut Run, refusal: Option<Refusal>) -> Result<Vec<Change>, Failure> {
        let (ops, dry) = (self.plan.ops(), self.options.dry_run);
        let mut workspace = Workspace::open(self.env, self.history())?;
        let summary = summarize(self.plan, workspace.secrets());
        let halted = refusal.as_ref().is_some_and(|refusal| !refusal.inspection_goes_on);
        let mut obstacle = refusal.map(|refusal| refusal.failure).or_else(|| self.is_repeat().then(repeat));
        let mut begun = None;
        match &self.lock {
            Some(Ok(lock)) if obstacle.is_none() => match self.begin(&summary) {
                Ok((key, id)) => {
                    workspace.take_turn(Turn { lock, run: key });
                    begun = Some((key, id));
                }
                Err(failure) => obstacle = Some(failure),
            },
            Some(Err(failure)) => obstacle = Some(failure.clone()),
            _ => {}
        }

        let mut executor = Executor::new(self.env, self.options, workspace);
        executor.halted = halted;
        executor.doomed.extend(obstacle.map(|failure| (first_changing(ops), failure)));
        executor.run(ops);
        let Executor { workspace, reports, notes, reverted, rolled_back, .. } = executor;

        run.notes.extend(notes);
        run.ops = reports;
        let changes = workspace.changes().unwrap_or_else(|_| workspace.committed().to_vec());
        if !rolled_back {
            run.changes = workspace.describe(&changes, dry);
        }
        let has = |status| run.ops.iter().any(|op| op.status == status);
        let state = [
            (rolled_back && !changes.is_empty(), State::RolledBack),
            (has(Status::Repeat), State::Repeat),
            (has(Status::Stale), State::Stale),
        ];
        let state = state.into_iter().find(|(holds, _)| *holds).map_or(State::Plain, |(_, state)| state);
        run.status = match () {
            () if self.plan.error().is_some() => RunStatus::FailedParse,
            () if run.ops.iter().any(|op| op.status.is_failure()) => RunStatus::Failed,
            () if dry => RunStatus::DryRun,
            () => RunStatus::Applied,
        };
        run.seal(workspace.secrets());

        if let (Ok(history), false) = (&self.history, dry) {
            let only_reverts = ops.iter().filter(|op| op.effect() != Effect::Reads).count() == 1;
            let ending = Ending { begun, summary, state, reverts: reverted.filter(|_| only_reverts) };
            if let Err(error) = history.write(Sync::Lazy, || self.store(history, &workspace, run, &ending)) {
                (run.stored, run.id) =
                    (false, ending.begun.map_or_else(|| self.new_run("").unstored_id(), |(_, id)| id));
                run.notes.push(format!("This packet is not stored: {error}."));
            }
        }
        Ok(changes)
    }

    fn new_run<'s>(&'s self, summary: &'s str) -> NewRun<'s> {
        NewRun { time: (self.env.clock)(), mode: &self.options.mode, summary, text_hash: self.text_hash }
    }

    fn begin(&self, summary: &str) -> Result<(RunKey, String), Failure> {
        let history = self.history()?;
        Ok(history.write(Sync::Lazy, || history.begin_run(&self.new_run(summary)))?)
    }

    fn store(
        &self,
        history: &History,
        workspace: &Workspace,
        run: &mut Run,
        ending: &Ending,
    ) -> Result<(), HistoryError> {
        let (key, id) = ending.begun.clone().map_or_else(|| history.begin_run(&self.new_run(&ending.summary)), Ok)?;
        if self.options.store {
            (run.id, run.stored) = (id, true);
            let whole = [
                (Document::Bundle, masked_text(self.plan, workspace.secrets())),
                (Document::Packet, packet::render(run)),
                (Document::Json, packet::render_json(run)),
            ];
            for (document, text) in whole {
                history.put_document(key, document, text.strip_suffix('\n').or(Some(&text)).into_iter())?;
            }
            history.put_document(key, Document::Output(0), packet::list_lines(run))?;
            for op in run.ops.iter().filter(|op| !op.output.is_empty()) {
                history.put_document(key, Document::Output(op.number), packet::stored_lines(op))?;
            }
        }
        if self.options.delivered {
            let shown = std::cell::LazyCell::new(|| packet::shown_ops(run));
            workspace.remember_seen(history, |op| shown.get(op - 1) == Some(&true))?;
            run.refreshed = workspace.refreshed();
        }
        workspace.remember_secret_files(history)?;
        // A batch that could not be put back keeps its run unfinished, so that the next run tries again.
        if history.batch(key, Batch::Pending)?.is_empty() {
            match self.options.store {
                true => history.end_run(key, ending.state, run.status.word(), ending.reverts)?,
                false => history.delete_run(key)?,
            }
        }
        history.prune(&self.env.limits)?;
        if self.can_change() { history.sweep() } else { Ok(()) }
    }
}

struct Ending {
    /// A run that changes something is on record from its start.
    begun: Option<(RunKey, String)>,
    summary: String,
    state: State,
    reverts: Option<RunKey>,
}

fn repeat() -> Failure {
    Failure::new(Status::Repeat, "This is the same text as the last run, probably from an old clipboard").hint(
        "Copy the newest reply. To run this again on purpose, change anything in it, such as by adding CONFIRM: yes.",
    )
}

/// The pasted text, without what it writes to secret files.
fn masked_text(plan: &Plan, secrets: &Secrets) -> String {
    let secret =
        plan.ops().iter().filter(|op| op.effect() == Effect::Edits && secrets.is_secret_file(op.target.as_ref()));
    let hide = |text: String, op: &PlannedOp| {
        text.replace(op.source.trim_end(), &format!("{} {}\n{MASK}", op.name, op.target))
    };
    secrets.mask(&secret.fold(plan.text.clone(), hide)).into_owned()
}

fn summarize(plan: &Plan, secrets: &Secrets) -> String {
    let headers = plan
        .ops()
        .iter()
        .map(|op| format!("{} {}", op.name, clip(&secrets.mask(&op.target), 60)).trim_end().to_owned());
    some_of(headers, 3)
}
