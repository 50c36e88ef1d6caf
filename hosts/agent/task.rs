//! The loop: the model writes a bundle and gets a packet, until it says that it is done and the check agrees.

use std::ops::ControlFlow::{self, Break, Continue};

use forge_core::{Plan, PlanError};

use super::check::{self, Judgement};
use super::conversation::{Record, usage_of};
use super::provider::{Failure, Reply, Stop};
use super::repeats::{Repeat, Repeats};
use super::state::Agent;
use super::{Result, compact, system};
use crate::driver::Mode;

const REPEATING: &str = "You have now done the same thing three times. Do something different, or say what blocks \
                         you. Another repeat ends the task.";
const CHECK_FAILS: &str =
    "You sent no bundle, which says that the task is done, but the check fails. Go on until it passes.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Verified,
    /// The model finished, and there is no check to run.
    Unverified,
    /// In a conversation: a reply with no change behind it.
    Answered,
    Interrupted,
    Stopped(String),
}

/// Whether the task goes on.
type Step<T = ()> = Result<ControlFlow<Ending, T>>;

/// Works on one prompt to its end.
pub fn work(agent: &mut Agent, prompt: &str) -> Result<Ending> {
    agent.record(Record::Prompt { text: agent.project().mask(prompt) })?;
    let most_turns = agent.settings.max_turns;
    let mut task = Task { agent, repeats: Repeats::default() };
    for _ in 0..most_turns {
        let step = task.turn()?;
        if task.agent.take_cancel() && step != Break(Ending::Verified) {
            return Ok(Ending::Interrupted);
        }
        if let Break(ending) = step {
            return Ok(ending);
        }
    }
    Ok(Ending::Stopped(format!("it reached its turn limit of {most_turns} (--max-turns)")))
}

struct Task<'t, 'a> {
    agent: &'t mut Agent<'a>,
    repeats: Repeats,
}

impl Task<'_, '_> {
    /// One reply, and what follows from it.
    fn turn(&mut self) -> Step {
        let reply = match self.next_reply()? {
            Continue(reply) => reply,
            Break(ending) => return Ok(Break(ending)),
        };
        self.agent.record(Record::Reply { text: self.agent.project().mask(&reply.text), usage: reply.usage })?;
        if reply.stop != Stop::Finished {
            return self.report_stop(&reply.stop);
        }
        let plan = self.agent.driver.plan(&reply.text);
        let is_claim = self.is_claim(&plan);
        let repeat = match plan.ops() {
            _ if is_claim => self.repeats.note("done"),
            [] => self.repeats.note(&reply.text),
            ops => self.repeats.note(ops.iter().map(|op| op.source.trim()).collect::<Vec<_>>()),
        };
        if repeat == Repeat::Stop {
            self.agent.note("That was another repeat, so it did not run, and the task was stopped.")?;
            return Ok(Break(Ending::Stopped("the model kept repeating itself".into())));
        }
        let step = if is_claim { self.weigh_claim()? } else { self.run_bundle(&plan)? };
        if repeat == Repeat::Nudge && step.is_continue() {
            self.agent.warn("The model is repeating itself, and has been told so.");
            self.agent.note(REPEATING)?;
        }
        Ok(step)
    }

    fn next_reply(&mut self) -> Step<Reply> {
        compact::keep_within_context(self.agent)?;
        loop {
            let budget = self.agent.settings.token_budget;
            if usage_of(self.agent.conversation.current_task()).total() >= budget {
                return Ok(Break(Ending::Stopped(format!("it spent its {budget} tokens (--token-budget)"))));
            }
            let ending = match self.ask_model() {
                Ok(reply) => return Ok(Continue(reply)),
                Err(Failure::Overflow(_)) if compact::make_room(self.agent)? => continue,
                Err(Failure::Overflow(why)) => Ending::Stopped(format!("the model's context is too small: {why}")),
                Err(Failure::Cancelled) => Ending::Interrupted,
                Err(failure) => Ending::Stopped(failure.to_string()),
            };
            return Ok(Break(ending));
        }
    }

    fn ask_model(&mut self) -> Result<Reply, Failure> {
        let request = system::request(self.agent);
        let Agent { driver, model, audience, .. } = self.agent;
        driver.project.with_secrets(|secrets| model.complete(&request, &mut audience.listen(secrets)))
    }

    /// A reply that did not finish never runs. If that goes on, the task ends with its cause.
    fn report_stop(&mut self, stop: &Stop) -> Step {
        let Some(advice) = stop.advice().filter(|advice| self.repeats.note(advice) != Repeat::Stop) else {
            self.agent.note(&format!("Nothing of that reply ran: {stop}."))?;
            return Ok(Break(Ending::Stopped(stop.to_string())));
        };
        self.agent.warn(&format!("Nothing ran: {stop}."));
        self.agent.note(advice)?;
        Ok(Continue(()))
    }

    /// A reply with no bundle says that the task is done, unless it has ops that only lack their fence.
    fn is_claim(&self, plan: &Plan) -> bool {
        let registry = &self.agent.driver.env().registry;
        let mut first_words =
            plan.problems().iter().filter_map(|problem| problem.line.as_ref()?.1.split_whitespace().next());
        plan.error() == Some(PlanError::NoBundle)
            && !first_words.any(|word| word.starts_with("BEGIN_") || registry.get(word).is_some())
    }

    fn weigh_claim(&mut self) -> Step {
        let conversation = &self.agent.conversation;
        if self.agent.is_conversation && !conversation.changed_since_check() {
            let has_failed = conversation.current_task().iter().any(|it| matches!(it, Record::Checked { .. }));
            let ending = if has_failed { Ending::Stopped("the check still fails".into()) } else { Ending::Answered };
            return Ok(Break(ending));
        }
        if self.agent.driver.policy.mode == Mode::Plan {
            return Ok(Break(Ending::Unverified));
        }
        Ok(match check::run(self.agent, CHECK_FAILS)? {
            Judgement::Passed => Break(Ending::Verified),
            Judgement::Failed => Continue(()),
            Judgement::NoCheck => Break(Ending::Unverified),
            Judgement::Refused => Break(Ending::Stopped(check::REFUSED.into())),
            Judgement::Interrupted => Break(Ending::Interrupted),
        })
    }

    fn run_bundle(&mut self, plan: &Plan) -> Step {
        let Some(run) = self.agent.driver.run(plan, self.agent.audience) else {
            self.agent.note("The user stopped you there, and that bundle did not run.")?;
            return Ok(Break(Ending::Interrupted));
        };
        self.agent.audience.show(&run);
        self.agent.record(Record::packet(&run, forge_core::packet::render(&run)))?;
        self.agent.driver.delivered(&run.receipt, self.agent.audience);
        Ok(Continue(()))
    }
}
