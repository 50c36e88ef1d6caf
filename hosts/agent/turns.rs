//! The loop: the model writes a bundle and gets a packet, until it says that it is done and the check agrees.

use std::ops::ControlFlow::{self, Break, Continue};

use forge_core::{Plan, PlanError, Run};

use super::Result;
use super::conversation::{Record, usage_of};
use super::permissions::{Mode, Verdict};
use super::provider::{Failure, Reply, Stop};
use super::repeats::{Repeat, Repeats};
use super::session::Session;
use crate::terminal::{Keyboard, ask_and_run, signals, with_progress};

const NUDGE: &str = "You have now done the same thing three times. Do something different, or say what blocks you. \
                     Another repeat ends the task.";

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

pub type Step<T = ()> = Result<ControlFlow<Ending, T>>;

impl Session {
    pub fn work(&mut self, prompt: &str) -> Result<Ending> {
        self.record(Record::Prompt { text: self.mask(prompt) })?;
        let mut repeats = Repeats::default();
        for _ in 0..self.settings.max_turns {
            if let Break(ending) = self.turn(&mut repeats)? {
                return Ok(if signals::take_cancel() && ending != Ending::Verified {
                    Ending::Interrupted
                } else {
                    ending
                });
            }
            if signals::take_cancel() {
                return Ok(Ending::Interrupted);
            }
        }
        Ok(Ending::Stopped(format!("it reached its turn limit of {} (--max-turns)", self.settings.max_turns)))
    }

    fn turn(&mut self, repeats: &mut Repeats) -> Step {
        let reply = match self.next_reply()? {
            Continue(reply) => reply,
            Break(ending) => return Ok(Break(ending)),
        };
        self.record(Record::Reply { text: self.mask(&reply.text), usage: reply.usage })?;
        if reply.stop != Stop::Finished {
            return self.report_stop(&reply.stop, repeats);
        }
        let plan = Plan::new(reply.text.as_bytes(), &self.env);
        let is_claim = self.is_claim(&plan);
        let repeat = match plan.ops() {
            _ if is_claim => repeats.note("done"),
            [] => repeats.note(&reply.text),
            ops => repeats.note(ops.iter().map(|op| op.source.trim()).collect::<Vec<_>>()),
        };
        if repeat == Repeat::Stop {
            self.note("That was another repeat, so it did not run, and the task was stopped.")?;
            return Ok(Break(Ending::Stopped("the model kept repeating itself".into())));
        }
        let step = if is_claim { self.weigh_claim()? } else { self.run_bundle(&plan)? };
        if repeat == Repeat::Nudge && step.is_continue() {
            self.warn("The model is repeating itself, and has been told so.");
            self.note(NUDGE)?;
        }
        Ok(step)
    }

    fn next_reply(&mut self) -> Step<Reply> {
        self.keep_within_context()?;
        loop {
            let budget = self.settings.token_budget;
            if usage_of(self.conversation.current_task()).total() >= budget {
                return Ok(Break(Ending::Stopped(format!("it spent its {budget} tokens (--token-budget)"))));
            }
            return Ok(match self.ask_model() {
                Ok(reply) => Continue(reply),
                Err(Failure::Overflow(_)) if self.make_room()? => continue,
                Err(Failure::Overflow(why)) => {
                    Break(Ending::Stopped(format!("the model's context is too small: {why}")))
                }
                Err(Failure::Cancelled) => Break(Ending::Interrupted),
                Err(failure) => Break(Ending::Stopped(failure.to_string())),
            });
        }
    }

    /// A reply with no bundle says that the task is done, unless it has ops that only lack their fence.
    fn is_claim(&self, plan: &Plan) -> bool {
        let mut first_words =
            plan.problems().iter().filter_map(|problem| problem.line.as_ref()?.1.split_whitespace().next());
        plan.error() == Some(PlanError::NoBundle)
            && !first_words.any(|word| word.starts_with("BEGIN_") || self.env.registry.get(word).is_some())
    }

    /// A reply that did not finish never runs. If that goes on, the task ends with its cause.
    fn report_stop(&mut self, stop: &Stop, repeats: &mut Repeats) -> Step {
        let Some(advice) = stop.advice().filter(|advice| repeats.note(advice) != Repeat::Stop) else {
            self.note(&format!("Nothing of that reply ran: {stop}."))?;
            return Ok(Break(Ending::Stopped(stop.to_string())));
        };
        self.warn(&format!("Nothing ran: {stop}."));
        self.note(advice)?;
        Ok(Continue(()))
    }

    fn weigh_claim(&mut self) -> Step {
        if self.is_conversation && !self.conversation.changed_since_check() {
            let has_failed = self.conversation.current_task().iter().any(|it| matches!(it, Record::Checked { .. }));
            return Ok(Break(if has_failed {
                Ending::Stopped("the check still fails".into())
            } else {
                Ending::Answered
            }));
        }
        if self.permissions.mode == Mode::Plan {
            return Ok(Break(Ending::Unverified));
        }
        self.verify("You sent no bundle, which says that the task is done, but the check fails. Go on until it passes.")
    }

    fn run_bundle(&mut self, plan: &Plan) -> Step {
        let Some(run) = self.run_permitted(plan, self.permissions.judge(plan), &self.env) else {
            self.note("The user stopped you there, and that bundle did not run.")?;
            return Ok(Break(Ending::Interrupted));
        };
        self.record(Record::packet(&run, crate::render_standard(&run)))?;
        Ok(Continue(()))
    }

    /// `None` if the user was asked and walked away from the question.
    pub fn run_permitted(&self, plan: &Plan, verdict: Verdict, env: &forge_core::Environment) -> Option<Run> {
        let run = match verdict {
            Verdict::Run => with_progress(env, |env| plan.execute(env, &self.options)),
            Verdict::Refuse(reason) => plan.only_inspect(env, &self.options, &reason),
            Verdict::Ask(op) => match Keyboard::open() {
                Some(keyboard) => ask_and_run(&keyboard, plan, env, &self.options)?,
                None => {
                    let reason = format!("{op} needs the user's approval, and there is no terminal to ask on");
                    plan.only_inspect(env, &self.options, &format!("{reason}, so nothing changed"))
                }
            },
        };
        self.show(&run);
        Some(run)
    }
}
