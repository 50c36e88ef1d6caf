//! Running ops in order over a workspace.
//!
//! The ops between two commands form a segment, and only touch the stage. If the content check or the commit then
//! blames one of them, the stage is reset and the segment runs again with that op failing. So every row, and all that
//! a READ showed, is as if the op had failed in the first place.

use std::collections::{BTreeMap, BTreeSet};

use super::{Context, Options, PlannedOp};
use crate::environment::{Environment, Event};
use crate::failure::{Failure, Status};
use crate::history::RunKey;
use crate::op::{Effect, Outcome};
use crate::run::OpReport;
use crate::wording::{count, some_of};
use crate::workspace::{Change, ProjectPath, Snapshot, Workspace};

/// Once a run holds this many packets' worth of output, later ops gather little.
const MOST_PACKETS_HELD: usize = 64;

pub(super) struct Executor<'a> {
    env: &'a Environment,
    options: &'a Options,
    pub workspace: Workspace<'a>,
    pub reports: Vec<OpReport>,
    pub notes: Vec<String>,
    pub reverted: Option<RunKey>,
    pub rolled_back: bool,
    /// Ops that fail without running.
    pub doomed: BTreeMap<usize, Failure>,
    /// Whether even inspection is skipped.
    pub halted: bool,
    /// Whether an op that could change something has failed.
    stopped: bool,
    held_bytes: usize,
    /// Once a command has changed what cannot be restored: the files that it made, which may be all that is left of that.
    spared: Option<BTreeSet<ProjectPath>>,
}

impl<'a> Executor<'a> {
    pub fn new(env: &'a Environment, options: &'a Options, workspace: Workspace<'a>) -> Executor<'a> {
        let (reports, notes, doomed) = Default::default();
        Executor {
            env,
            options,
            workspace,
            reports,
            notes,
            doomed,
            reverted: None,
            rolled_back: false,
            halted: false,
            stopped: false,
            held_bytes: 0,
            spared: None,
        }
    }

    pub fn run(&mut self, ops: &[PlannedOp]) {
        for segment in ops.chunk_by(|a, b| !a.effect().is_immediate() && !b.effect().is_immediate()) {
            self.run_segment(segment, segment.last().map(|op| op.number) == Some(ops.len()));
        }
        if self.is_undoing() {
            self.roll_back();
        }
    }

    fn is_undoing(&self) -> bool {
        self.options.atomic && self.stopped && !self.options.dry_run
    }

    fn run_segment(&mut self, ops: &[PlannedOp], is_last: bool) {
        let (stage, first, stopped, halted) = (self.workspace.stage(), self.reports.len(), self.stopped, self.halted);
        let mut would_fail: Vec<OpReport> = Vec::new();
        loop {
            let first_step = self.workspace.next_step();
            ops.iter().for_each(|op| self.run_op(op));
            let Err((blamed, failure)) = self.settle(ops, first_step, is_last) else { break };
            self.workspace.reset(stage.clone());
            if self.doomed.insert(blamed, failure).is_some() {
                break;
            }
            would_fail.extend(
                self.reports
                    .drain(first..)
                    .filter(|report| report.status.is_failure() && report.effect != Effect::Reads),
            );
            (self.stopped, self.halted, self.reverted) = (stopped, halted, None);
        }
        // Such an op may be why the file was left broken, and would fail again on the next try.
        for failed in would_fail {
            if let Some(report) =
                self.reports.get_mut(failed.number - 1).filter(|report| report.status == Status::Skipped)
            {
                *report = OpReport {
                    status: Status::Skipped,
                    message: format!("would fail too: {}", failed.message),
                    ..failed
                };
            }
        }
    }

    /// Judges and commits what a segment has staged. An error names the op that is to fail.
    fn settle(&mut self, ops: &[PlannedOp], first_step: usize, is_last: bool) -> Result<(), (usize, Failure)> {
        if self.is_undoing() {
            return Ok(());
        }
        let notes = self.workspace.judge(first_step)?;
        if !self.options.dry_run {
            let blamed = first_changing(ops);
            self.workspace.commit(is_last || !self.options.atomic).map_err(|failure| (blamed, failure))?;
        }
        self.notes.extend(notes);
        Ok(())
    }

    fn run_op(&mut self, planned: &PlannedOp) {
        let (number, effect) = (planned.number, planned.effect());
        let changes = effect != Effect::Reads;
        let target = planned.label.clone();
        let (name, hints, output) = (planned.name, Vec::new(), Vec::new());
        let mut report =
            OpReport { number, name, target, effect, status: Status::Skipped, message: String::new(), hints, output };

        let result = match self.doomed.get(&number) {
            _ if self.stopped && changes => None,
            Some(failure) => Some(Err(failure.clone())),
            None if self.halted => None,
            None if self.env.is_cancelled() => Some(Err(Failure::new(Status::Runtime, "Interrupted before this op"))),
            None => Some(self.attempt(planned)),
        };
        match result {
            None => report.message = self.why_skipped(planned),
            Some(Ok(Outcome { message, output })) => {
                report.status = if changes && self.options.dry_run { Status::WouldApply } else { Status::Applied };
                report.message = [&[message], &planned.remarks[..]].concat().join("; ");
                report.output = output;
            }
            Some(Err(Failure { status, message, hints, evidence })) => {
                (report.status, report.message, report.hints, report.output) = (status, message, hints, evidence);
                self.halted |= self.env.is_cancelled();
                self.stopped |= changes || self.halted;
            }
        }
        self.held_bytes += report
            .output
            .iter()
            .flat_map(|section| &section.parts)
            .map(|(_, text)| text.len().min(self.env.budget))
            .sum::<usize>();
        self.env.emit(Event::OpFinished { number, status: report.status });
        self.reports.push(report);
    }

    fn attempt(&mut self, planned: &PlannedOp) -> Result<Outcome, Failure> {
        self.env.emit(Event::OpStarted {
            number: planned.number,
            name: planned.name,
            target: &self.workspace.secrets().mask(&planned.target),
        });
        match planned.effect() {
            effect if effect.is_immediate() && self.options.dry_run => Ok(Outcome::new("not started in a dry run")),
            Effect::Executes => self.call_tracked(planned),
            _ => self.call(planned, None),
        }
    }

    fn call(&mut self, planned: &PlannedOp, snapshot: Option<&Snapshot>) -> Result<Outcome, Failure> {
        let budget = self.env.budget;
        let room = if self.held_bytes / MOST_PACKETS_HELD < budget { budget } else { 0 };
        self.workspace.begin_op(planned.number);
        let mut cx = Context {
            workspace: &mut self.workspace,
            env: self.env,
            snapshot,
            mode: &self.options.mode,
            room,
            reverted: None,
        };
        let result = planned.op.run(&mut cx);
        match result {
            Ok(_) => self.reverted = cx.reverted.or(self.reverted),
            Err(_) => self.workspace.abandon_op(),
        }
        result
    }

    /// Runs a command between two snapshots.
    fn call_tracked(&mut self, planned: &PlannedOp) -> Result<Outcome, Failure> {
        let before = self.workspace.before_command()?;
        let mut result = self.call(planned, Some(&before));
        if let Some(Err(message)) = self.env.launcher.as_ref().map(|launcher| launcher.after_command()) {
            result = Err(overruled(result, Failure::new(Status::Refused, message)));
        }
        let objection = match self.workspace.after_command(&before) {
            Err(failure) => {
                Failure { message: format!("What the command changed could not be recorded: {failure}"), ..failure }
            }
            Ok((changes, lost)) => {
                if !lost.is_empty() {
                    let created = changes.iter().filter(|change| change.before.is_none());
                    self.spared.get_or_insert_default().extend(created.map(|change| change.path.clone()));
                    let (number, names) = (planned.number, some_of(lost, 10));
                    self.notes.push(format!("Not restorable, being ignored, unreadable or over the snapshot limits, and changed by op {number}: {names}."));
                }
                match self.put_back_protected(&changes) {
                    Ok(()) => return result.map(|outcome| with_file_count(outcome, &changes)),
                    Err(failure) => failure,
                }
            }
        };
        Err(overruled(result, objection))
    }

    fn put_back_protected(&mut self, changes: &[Change]) -> Result<(), Failure> {
        let protected: Vec<_> =
            changes.iter().filter(|change| self.workspace.is_protected(&change.path)).cloned().collect();
        if protected.is_empty() {
            return Ok(());
        }
        let names = some_of(Change::notable(&protected).map(|change| &change.path), 10);
        let targets: Vec<_> = protected.into_iter().map(|change| (change.path, change.before)).collect();
        let message = match self.workspace.restore_unchecked(&targets).and_then(|_| self.workspace.commit(false)) {
            Ok(()) => format!("The command changed protected files, which were put back: {names}"),
            Err(failure) => {
                self.workspace.abandon_op();
                format!("The command changed protected files ({names}), and they could not be put back: {failure}")
            }
        };
        Err(Failure::new(Status::Refused, message))
    }

    fn why_skipped(&self, planned: &PlannedOp) -> String {
        let moved = planned.op.numbered_lines().and_then(|(path, lines)| {
            let (op, now) = self.workspace.track_lines(&self.workspace.resolve(path).ok()?, lines)?;
            Some(now.map_or_else(
                || format!("not run; op {op} has changed its lines, so READ them first"),
                |now| format!("not run; what was {} is now {}", lines.phrase(), now.phrase()),
            ))
        });
        moved.unwrap_or_else(|| "not run".into())
    }

    fn roll_back(&mut self) {
        let reached_disk = !self.workspace.committed().is_empty();
        if let Err(failure) = self.workspace.roll_back(&self.spared.clone().unwrap_or_default()) {
            return self
                .notes
                .push(format!("The run could not be rolled back, so the files listed are changed: {failure}"));
        }
        (self.rolled_back, self.reverted) = (true, None);
        for report in
            self.reports.iter_mut().filter(|report| report.status == Status::Applied && report.effect != Effect::Reads)
        {
            report.status = Status::RolledBack;
        }
        match &self.spared {
            Some(spared) if !spared.is_empty() => self.notes.push(format!(
                "What could be restored is put back. Left in place, since they may hold what could not: {}.",
                some_of(spared, 10)
            )),
            Some(_) => self.notes.push("What could be restored is put back.".into()),
            None if reached_disk => {
                self.notes.push("Every recorded change is put back. REVERT with this run's id brings them back.".into())
            }
            None => {}
        }
    }
}

/// The number of the first op that could change something, or else of the first op.
pub(super) fn first_changing(ops: &[PlannedOp]) -> usize {
    ops.iter().find(|op| op.effect() != Effect::Reads).or(ops.first()).map_or(0, |op| op.number)
}

/// A command's result, failed by something that was found after it.
fn overruled(result: Result<Outcome, Failure>, objection: Failure) -> Failure {
    match result {
        Ok(outcome) => Failure { evidence: outcome.output, ..objection },
        Err(failure) => Failure { message: format!("{failure}. {objection}"), ..failure },
    }
}

fn with_file_count(mut outcome: Outcome, changes: &[Change]) -> Outcome {
    if !changes.is_empty() {
        outcome.message += &format!(", changed {}", count(Change::notable(changes).count(), "file"));
    }
    outcome
}
