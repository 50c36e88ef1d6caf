//! Whether line numbers still mean what the author saw: who knows each file's content, and what this run did to it.

use std::sync::Arc;

use super::{Node, ProjectPath, TextFile, Workspace};
use crate::failure::{Failure, Status};
use crate::hash::Hash;
use crate::history::{History, HistoryError};
use crate::lines::{LineRange, Shift};
use crate::output::Section;
use crate::text::Text;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Seen {
    #[default]
    Nothing,
    Content(Hash),
    /// Whatever is staged.
    Staged,
}

#[derive(Clone, Default)]
pub(super) struct Trail {
    /// What the bundle's author knew, and what the packet's reader will. A READ tells only the second.
    author: Seen,
    reader: Seen,
    /// The op whose output makes a stale file fresh, if the packet has room for it.
    refreshed_by: Option<usize>,
    /// Whether a READ has shown the file as this run changed it.
    read_changed: bool,
    pub last_step: Option<usize>,
    /// For a file that this run made: its text before it was first edited.
    pub first_text: Option<Arc<Text>>,
}

impl Trail {
    /// That of a file whose every line the author has just written.
    pub fn written() -> Trail {
        Trail { author: Seen::Staged, reader: Seen::Staged, ..Trail::default() }
    }

    /// Whether the reader knows something that still matters once the run is undone.
    pub fn outlives_rollback(&mut self) -> bool {
        if self.read_changed {
            self.reader = Seen::Content(Hash::UNKNOWN);
        }
        self.reader != Seen::Staged
    }

    /// The staged content is now on disk.
    pub fn settle(&mut self, hash: Option<Hash>) {
        for seen in [&mut self.author, &mut self.reader].into_iter().filter(|seen| **seen == Seen::Staged) {
            *seen = hash.map_or(Seen::Nothing, Seen::Content);
        }
    }
}

/// One thing that an op did to one file.
pub(super) struct Step {
    pub op: usize,
    pub previous: Option<usize>,
    pub kind: StepKind,
}

pub(super) enum StepKind {
    Create {
        allow_broken: bool,
    },
    /// `inserted` bytes at `start` took the place of `removed`. No shifts at all means that the author wrote every line.
    Edit {
        start: usize,
        inserted: usize,
        removed: String,
        shifts: Option<Vec<Shift>>,
        allow_broken: bool,
    },
    Swap {
        before: Node,
        after: Node,
    },
}

impl Workspace<'_> {
    pub(super) fn trail(&self, path: &ProjectPath) -> Result<Trail, Failure> {
        if let Some(trail) = self.stage.trails.get(path) {
            return Ok(trail.clone());
        }
        // Without history nothing can be edited, so nothing can be stale.
        let seen =
            self.history.as_ref().map_or(Ok(None), |history| history.seen(path))?.map_or(Seen::Nothing, Seen::Content);
        Ok(Trail { author: seen, reader: seen, ..Trail::default() })
    }

    /// The trail that `path` has after an op changes it: whoever knew its content still does. `hash` is that of
    /// the file on disk, if the op has it.
    pub(super) fn trail_for_change(&self, path: &ProjectPath, hash: Option<Hash>) -> Result<Trail, Failure> {
        let mut trail = self.trail(path)?;
        let compared = [trail.author, trail.reader].iter().any(|seen| matches!(seen, Seen::Content(_)));
        let present = if compared && hash.is_none() { self.node(path)?.and_then(|node| node.hash) } else { hash };
        for seen in [&mut trail.author, &mut trail.reader] {
            if !matches!(*seen, Seen::Content(known) if present.is_some_and(|present| present != known)) {
                *seen = Seen::Staged;
            }
        }
        Ok(trail)
    }

    pub(super) fn add_step(&mut self, trail: &mut Trail, kind: StepKind) {
        self.steps.push(Step { op: self.op, previous: trail.last_step, kind });
        trail.last_step = Some(self.steps.len() - 1);
    }

    /// The steps of the file at `path` with their indices, latest first.
    pub(super) fn steps_of(&self, path: &ProjectPath) -> impl Iterator<Item = (usize, &Step)> {
        let last = self.stage.trails.get(path).and_then(|trail| trail.last_step);
        std::iter::successors(last, |&index| self.steps[index].previous).map(|index| (index, &self.steps[index]))
    }

    /// Records that the packet shows this file as it is now, which makes a stale file fresh for the next bundle.
    pub fn shown(&mut self, file: &TextFile) {
        self.tell(file, |_| true);
        self.stage
            .trails
            .entry(file.path.clone())
            .and_modify(|trail| trail.read_changed |= file.disk.is_none() || trail.last_step.is_some());
    }

    /// Records that the packet shows some of this file's line numbers. A stale file stays stale.
    pub fn glimpsed(&mut self, file: &TextFile) {
        self.tell(file, |seen| seen == Seen::Nothing);
    }

    fn tell(&mut self, file: &TextFile, replaces: fn(Seen) -> bool) {
        if let Some(mut trail) = self.trail(&file.path).ok().filter(|trail| replaces(trail.reader)) {
            let now = file.disk.map_or(Seen::Staged, |(_, hash)| Seen::Content(hash));
            if matches!(trail.reader, Seen::Content(_)) && trail.reader != now {
                trail.refreshed_by = Some(self.op);
            }
            trail.reader = now;
            self.stage.trails.insert(file.path.clone(), trail);
        }
    }

    pub(crate) fn refreshed(&self) -> Vec<ProjectPath> {
        let trails = self.stage.trails.iter().filter(|(_, trail)| trail.refreshed_by.is_some());
        trails.map(|(path, _)| path.clone()).collect()
    }

    /// `is_shown` says whether the packet has an op's output.
    pub(crate) fn remember_seen(
        &self,
        history: &History,
        is_shown: impl Fn(usize) -> bool,
    ) -> Result<(), HistoryError> {
        let mut trails = self.stage.trails.iter().filter(|(_, trail)| trail.refreshed_by.is_none_or(&is_shown));
        trails.try_for_each(|(path, trail)| match trail.reader {
            Seen::Content(hash) => history.set_seen(path, Some(hash)),
            Seen::Nothing => history.set_seen(path, None),
            Seen::Staged => Ok(()),
        })
    }

    /// Where the lines that the author calls `lines` are now, and the op that moved them, if one did.
    pub(crate) fn track_lines(&self, path: &ProjectPath, lines: LineRange) -> Option<(usize, Option<LineRange>)> {
        let mut moves = Vec::new();
        for (_, step) in self.steps_of(path) {
            match &step.kind {
                StepKind::Edit { shifts: Some(shifts), .. } => {
                    moves.extend(shifts.iter().map(|shift| (step.op, *shift)))
                }
                StepKind::Swap { before, after } => {
                    let [before, after] =
                        [before, after].map(|node| self.text_at(*node).ok().flatten().unwrap_or_default());
                    moves.push((step.op, Shift::between(1, before.as_str(), after.as_str())));
                }
                _ => break,
            }
        }
        let (mut now, mut mover) = (lines, None);
        for (op, shift) in moves.into_iter().rev() {
            let Some(next) = shift.carry(now) else { return Some((op, None)) };
            mover = mover.or((next != now).then_some(op));
            now = next;
        }
        mover.filter(|_| now != lines).map(|op| (op, Some(now)))
    }

    /// Whether the author's numbers for these lines still hold.
    pub fn is_fresh(&self, file: &TextFile, lines: LineRange) -> bool {
        let trail = self.trail_for_change(&file.path, file.disk.map(|(_, hash)| hash));
        trail.is_ok_and(|trail| trail.author == Seen::Staged) && self.track_lines(&file.path, lines).is_none()
    }

    /// As [`Workspace::check_fresh`], for whatever is at a path that an op is about to overwrite.
    pub fn check_overwritable(&mut self, path: &ProjectPath) -> Result<(), Failure> {
        let was_seen = matches!(self.trail(path)?.author, Seen::Content(_));
        was_seen.then(|| self.open_text(path).ok()).flatten().map_or(Ok(()), |file| self.check_fresh(&file, None))
    }

    /// Fails, showing the present lines, unless the author knew the file. `lines` are those that the op names by
    /// number; without them it overwrites the whole.
    pub fn check_fresh(&mut self, file: &TextFile, lines: Option<LineRange>) -> Result<(), Failure> {
        let path = &file.path;
        let trail = self.trail_for_change(path, file.disk.map(|(_, hash)| hash))?;
        let (message, hint, around) = match lines.and_then(|lines| Some((lines, self.track_lines(path, lines)?))) {
            _ if trail.author != Seen::Staged => (
                format!("{path} has changed since it was last shown"),
                "These are its lines now. Send the edit again to fit them, with CONFIRM: yes if it needs no change."
                    .into(),
                lines.map(|lines| lines.widen(30)),
            ),
            Some((lines, (op, Some(now)))) => (
                format!("Op {op} moved {} of {path} to {}", lines.phrase(), now.phrase()),
                format!(
                    "Send it again for {}. In one bundle, edit from the bottom up, or use OLD and NEW.",
                    now.phrase()
                ),
                Some(now.widen(3)),
            ),
            Some((lines, (op, None))) => (
                format!("Op {op} added or removed lines at {} of {path}", lines.phrase()),
                "These are its lines now. Send the edit again to fit them.".into(),
                Some(lines.widen(15)),
            ),
            None => return Ok(()),
        };
        let last = file.text.line_count().max(1);
        let around = around.filter(|around| around.first <= last).unwrap_or(LineRange::new(1, last));
        let around = LineRange::new(around.first, around.last.min(last));
        let listing = Section::listing(format!("READ {path}"), &self.view(file), around, self.env.budget);
        self.tell(file, |_| true);
        Err(Failure::new(Status::Stale, message).hint(hint).show(listing))
    }
}
