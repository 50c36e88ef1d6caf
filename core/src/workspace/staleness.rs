//! Whether line numbers still mean what the author saw: who knows each file's content, and what this run did to it.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Files, TextFile};
use crate::disk::path_to_bytes;
use crate::failure::{Failure, Status};
use crate::hash::Hash;
use crate::history::{History, HistoryError};
use crate::lines::{LineRange, Shift};
use crate::model::{Change, Node, ProjectPath, Reader, Receipt};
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
pub(crate) struct Trail {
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
    fn outlives_rollback(&mut self) -> bool {
        if self.read_changed {
            self.reader = Seen::Content(Hash::UNKNOWN);
        }
        self.reader != Seen::Staged
    }

    /// The staged content is now on disk.
    fn settle(&mut self, hash: Option<Hash>) {
        for seen in [&mut self.author, &mut self.reader].into_iter().filter(|seen| **seen == Seen::Staged) {
            *seen = hash.map_or(Seen::Nothing, Seen::Content);
        }
    }
}

/// One thing that an op did to one file.
pub(crate) struct Step {
    pub op: usize,
    pub previous: Option<usize>,
    pub kind: StepKind,
}

pub(crate) enum StepKind {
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

pub(crate) type Trails = HashMap<ProjectPath, Trail>;

/// One reader's knowledge of the files, as a run goes on. Unlike the stage, it outlasts a commit.
pub(crate) struct Staleness<'a> {
    history: Option<&'a History>,
    reader: Reader,
    /// The number of the op that is running.
    pub op: usize,
    pub trails: Trails,
    steps: Vec<Step>,
}

impl<'a> Staleness<'a> {
    pub fn new(history: Option<&'a History>, reader: Reader) -> Self {
        Staleness { history, reader, op: 0, trails: Trails::new(), steps: Vec::new() }
    }

    /// With `None`, the run has not touched the path. Returns the trail that it had.
    pub fn replace(&mut self, path: &ProjectPath, trail: Option<Trail>) -> Option<Trail> {
        match trail {
            Some(trail) => self.trails.insert(path.clone(), trail),
            None => self.trails.remove(path),
        }
    }

    /// The stage has reached the disk as these changes.
    pub fn committed(&mut self, changes: &[Change]) {
        for change in changes {
            if let Some(trail) = self.trails.get_mut(&change.path) {
                trail.settle(change.after.and_then(|node| node.hash));
            }
        }
    }

    pub fn changed_by_command(&mut self, changes: &[Change]) -> Result<(), Failure> {
        for change in changes.iter().filter(|change| !change.is_folder()) {
            if let Some((before, after)) = change.before.zip(change.after) {
                let mut trail = self.trail(&change.path)?;
                self.add_step(&mut trail, StepKind::Swap { before, after });
                self.trails.insert(change.path.clone(), trail);
            }
        }
        Ok(())
    }

    /// The run is being undone.
    pub fn roll_back(&mut self) {
        self.trails.retain(|_, trail| trail.outlives_rollback());
    }

    /// The index that the next step will have.
    pub fn next_step(&self) -> usize {
        self.steps.len()
    }

    fn trail(&self, path: &ProjectPath) -> Result<Trail, Failure> {
        if let Some(trail) = self.trails.get(path) {
            return Ok(trail.clone());
        }
        // Without history nothing can be edited, so nothing can be stale.
        let known = self.history.map_or(Ok(None), |history| history.seen(&self.reader, path))?;
        let seen = known.map_or(Seen::Nothing, Seen::Content);
        Ok(Trail { author: seen, reader: seen, ..Trail::default() })
    }

    /// The trail that `path` has after an op changes it: whoever knew its content still does. `hash` is that of
    /// the file on disk, if the op has it.
    pub fn trail_for_change(&self, files: &Files, path: &ProjectPath, hash: Option<Hash>) -> Result<Trail, Failure> {
        let mut trail = self.trail(path)?;
        let compared = [trail.author, trail.reader].iter().any(|seen| matches!(seen, Seen::Content(_)));
        let present = if compared && hash.is_none() { files.node(path)?.and_then(|node| node.hash) } else { hash };
        for seen in [&mut trail.author, &mut trail.reader] {
            if !matches!(*seen, Seen::Content(known) if present.is_some_and(|present| present != known)) {
                *seen = Seen::Staged;
            }
        }
        Ok(trail)
    }

    pub fn add_step(&mut self, trail: &mut Trail, kind: StepKind) {
        self.steps.push(Step { op: self.op, previous: trail.last_step, kind });
        trail.last_step = Some(self.steps.len() - 1);
    }

    /// The steps of the file at `path` with their indices, latest first.
    pub fn steps_of(&self, path: &ProjectPath) -> impl Iterator<Item = (usize, &Step)> {
        let last = self.trails.get(path).and_then(|trail| trail.last_step);
        std::iter::successors(last, |&index| self.steps[index].previous).map(|index| (index, &self.steps[index]))
    }

    pub fn shown(&mut self, file: &TextFile) {
        self.tell(file, |_| true);
        self.trails
            .entry(file.path.clone())
            .and_modify(|trail| trail.read_changed |= file.disk.is_none() || trail.last_step.is_some());
    }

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
            self.trails.insert(file.path.clone(), trail);
        }
    }

    /// Stores what the reader knows even if the packet is lost. What makes a stale file fresh goes in the receipt,
    /// if `is_shown` says that the packet has that op's output.
    pub fn remember(&self, history: &History, is_shown: impl Fn(usize) -> bool) -> Result<Receipt, HistoryError> {
        let mut receipt = Receipt::default();
        for (path, trail) in &self.trails {
            match (trail.reader, trail.refreshed_by) {
                (Seen::Content(hash), Some(op)) if is_shown(op) => {
                    receipt.refreshed.push((path_to_bytes(path.as_path()), hash));
                }
                (Seen::Content(hash), None) => history.set_seen(&self.reader, path, Some(hash))?,
                (Seen::Nothing, None) => history.set_seen(&self.reader, path, None)?,
                _ => {}
            }
        }
        Ok(receipt)
    }

    /// Where the lines that the author calls `lines` are now, and the op that moved them, if one did.
    pub fn track_lines(
        &self,
        files: &Files,
        path: &ProjectPath,
        lines: LineRange,
    ) -> Option<(usize, Option<LineRange>)> {
        let mut moves = Vec::new();
        for (_, step) in self.steps_of(path) {
            match &step.kind {
                StepKind::Edit { shifts: Some(shifts), .. } => {
                    moves.extend(shifts.iter().map(|shift| (step.op, *shift)))
                }
                StepKind::Swap { before, after } => {
                    let [before, after] =
                        [before, after].map(|node| files.text_at(*node).ok().flatten().unwrap_or_default());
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

    pub fn is_fresh(&self, files: &Files, file: &TextFile, lines: LineRange) -> bool {
        let trail = self.trail_for_change(files, &file.path, file.disk_hash());
        trail.is_ok_and(|trail| trail.author == Seen::Staged) && self.track_lines(files, &file.path, lines).is_none()
    }

    pub fn check_overwritable(&mut self, files: &Files, path: &ProjectPath) -> Result<(), Failure> {
        if matches!(self.trail(path)?.author, Seen::Content(_))
            && let Ok(file) = files.open_text(path)
        {
            return self.check_fresh(files, &file, None);
        }
        Ok(())
    }

    pub fn check_fresh(&mut self, files: &Files, file: &TextFile, lines: Option<LineRange>) -> Result<(), Failure> {
        let path = &file.path;
        let trail = self.trail_for_change(files, path, file.disk_hash())?;
        let (message, hint, around) = match lines.and_then(|lines| Some((lines, self.track_lines(files, path, lines)?)))
        {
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
        let listing = Section::listing(format!("READ {path}"), &files.view(file), around, files.env.budget);
        self.tell(file, |_| true);
        Err(Failure::new(Status::Stale, message).hint(hint).show(listing))
    }
}
