//! Runs, their changes and their documents.

use std::fmt::Display;
use std::io::Write;

use chrono::NaiveDateTime;

use super::blobs::{PART_BYTES, pack, unpack};
use super::columns::{node_at, node_columns};
use super::{History, HistoryError, Result};
use crate::failure::{Failure, Status};
use crate::hash::Hash;
use crate::wording::some_of;
use crate::workspace::Change;

/// A run's place in its project's history.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct RunKey(pub(super) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Open,
    /// A command is running, and the working snapshot is the tree as it found it.
    Command,
    Plain,
    /// An edit was refused as stale.
    Stale,
    /// Refused as a repeat.
    Repeat,
    /// Its changes are those of its own rollback.
    RolledBack,
    Interrupted,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Batch {
    /// The undo record of files that are being written.
    Pending,
    Done,
}

#[derive(Clone, Debug)]
pub struct StoredRun {
    pub key: RunKey,
    pub id: String,
    pub lane: String,
    pub status: String,
    /// Its ops, in a line.
    pub summary: String,
    /// Whether it changed files.
    pub revertible: bool,
    pub(crate) state: State,
    pub(crate) text_hash: Hash,
    reverts: Option<RunKey>,
}

impl StoredRun {
    /// Whether this is a run of `text` that was killed.
    pub fn is_interrupted_run_of(&self, text: Hash) -> bool {
        self.state == State::Interrupted && self.text_hash == text
    }

    pub(crate) fn is_unfinished(&self) -> bool {
        matches!(self.state, State::Open | State::Command)
    }
}

pub(crate) struct NewRun<'a> {
    pub time: NaiveDateTime,
    pub mode: &'a str,
    pub summary: &'a str,
    pub text_hash: Hash,
}

impl NewRun<'_> {
    fn stamp(&self) -> String {
        self.time.format("%Y%m%d_%H%M%S").to_string()
    }

    /// An id that no stored run can have.
    pub fn unstored_id(&self) -> String {
        format!("{}_00", self.stamp())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Document {
    Bundle,
    Packet,
    Json,
    /// All that an op showed. Number 0 holds the packet's own lists.
    Output(usize),
}

impl Document {
    fn name(self) -> String {
        match self {
            Document::Bundle => "bundle".into(),
            Document::Packet => "packet".into(),
            Document::Json => "json".into(),
            Document::Output(op) => format!("output {op}"),
        }
    }
}

/// The lane of history that a mode's runs are listed and counted in.
pub fn lane(mode: &str) -> &'static str {
    match mode.to_ascii_lowercase().as_str() {
        "test" | "tests" => "test",
        "ephemeral" | "temp" | "tmp" => "ephemeral",
        _ => "dev",
    }
}

impl History {
    /// Newest first.
    pub fn runs(&self) -> Result<Vec<StoredRun>> {
        let sql =
            "SELECT key, id, lane, status, summary, revertible, state, text_hash, reverts FROM runs ORDER BY key DESC";
        self.query(sql, [], |row| {
            Ok(StoredRun {
                key: RunKey(row.get(0)?),
                id: row.get(1)?,
                lane: row.get(2)?,
                status: row.get(3)?,
                summary: row.get(4)?,
                revertible: row.get(5)?,
                state: row.get(6)?,
                text_hash: row.get(7)?,
                reverts: row.get::<_, Option<i64>>(8)?.map(RunKey),
            })
        })
    }

    pub(crate) fn has_unfinished_runs(&self) -> Result<bool> {
        Ok(!self.column::<i64>("SELECT key FROM runs WHERE state IN ('open', 'command') LIMIT 1", [])?.is_empty())
    }

    pub(crate) fn finished_runs(&self) -> Result<Vec<StoredRun>> {
        Ok(self.runs()?.into_iter().filter(|run| !run.is_unfinished()).collect())
    }

    /// The run with this id; for `latest`, the last that changed files.
    pub fn find_run(&self, id: &str) -> Result<StoredRun, Failure> {
        let runs = self.finished_runs()?;
        let changing = || runs.iter().filter(|run| run.revertible && run.state != State::RolledBack);
        if id.eq_ignore_ascii_case("latest") {
            return changing()
                .next()
                .cloned()
                .ok_or_else(|| Failure::new(Status::NotFound, "No stored run has changed files"));
        }
        runs.iter().find(|run| run.id == id).cloned().ok_or_else(|| {
            let failure = Failure::new(Status::NotFound, format!("This project has no run {id}"));
            match some_of(changing().map(|run| &run.id).take(5), 5) {
                ids if ids.is_empty() => failure,
                ids => failure.hint(format!("The last runs that changed files: {ids}.")),
            }
        })
    }

    /// The run that undo would revert, and the one that redo would.
    pub fn undo_and_redo(&self) -> Result<(Option<StoredRun>, Option<StoredRun>)> {
        let (mut done, mut undone): (Vec<StoredRun>, Vec<StoredRun>) = Default::default();
        for run in self.finished_runs()?.into_iter().rev().filter(|run| run.state != State::RolledBack) {
            let is_redo = undone.iter().any(|undo| Some(undo.key) == run.reverts);
            done.retain(|other| Some(other.key) != run.reverts);
            undone.retain(|other| Some(other.key) != run.reverts);
            match run.reverts {
                _ if !run.revertible => {}
                Some(_) if is_redo => done.push(run),
                Some(_) => undone.push(run),
                None => {
                    undone.clear();
                    done.push(run);
                }
            }
        }
        Ok((done.pop(), undone.pop()))
    }

    pub(crate) fn begin_run(&self, run: &NewRun) -> Result<(RunKey, String)> {
        let stamp = run.stamp();
        let taken: Vec<String> = self.column("SELECT id FROM runs WHERE id >= ?1 AND id < ?1 || 'z'", [&stamp])?;
        let number = |id: &String| id.splitn(3, '_').nth(2).and_then(|suffix| suffix.parse().ok()).unwrap_or(1u32);
        let id = taken.iter().map(number).max().map_or(stamp.clone(), |last| format!("{stamp}_{:02}", last + 1));
        let sql = "INSERT INTO runs (id, lane, state, status, summary, text_hash) VALUES (?, ?, ?, 'RUNNING', ?, ?)";
        self.execute(sql, (&id, lane(run.mode), State::Open, run.summary, run.text_hash))?;
        Ok((RunKey(self.db().last_insert_rowid()), id))
    }

    pub(crate) fn set_state(&self, run: RunKey, state: State) -> Result<()> {
        self.execute("UPDATE runs SET state = ? WHERE key = ?", (state, run.0)).map(drop)
    }

    pub(crate) fn end_run(&self, run: RunKey, state: State, status: &str, reverts: Option<RunKey>) -> Result<()> {
        let sql = "UPDATE runs SET state = ?2, status = ?3, reverts = ?4,
                       revertible = EXISTS (SELECT 1 FROM changes WHERE run = ?1),
                       bytes = (SELECT coalesce(sum(length(data)), 0) FROM documents WHERE run = ?1)
                             + (SELECT coalesce(sum(length(data)), 0) FROM blobs WHERE hash IN
                                   (SELECT before_hash FROM changes WHERE run = ?1
                                    UNION SELECT after_hash FROM changes WHERE run = ?1))
                   WHERE key = ?1";
        self.execute(sql, (run.0, state, status, reverts.map(|key| key.0))).map(drop)
    }

    pub(crate) fn delete_run(&self, run: RunKey) -> Result<()> {
        self.execute("DELETE FROM runs WHERE key = ?", [run.0]).map(drop)
    }

    /// What the run did to the project, in path order.
    pub fn changes(&self, run: RunKey) -> Result<Vec<Change>> {
        self.batch(run, Batch::Done)
    }

    pub(crate) fn batch(&self, run: RunKey, batch: Batch) -> Result<Vec<Change>> {
        let sql = "SELECT path, before_kind, before_mode, before_hash, after_kind, after_mode, after_hash
                   FROM changes WHERE run = ? AND pending = ?";
        let mut changes = self.query(sql, (run.0, batch == Batch::Pending), |row| {
            Ok(Change { path: row.get(0)?, before: node_at(row, 1)?, after: node_at(row, 4)? })
        })?;
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(changes)
    }

    pub(crate) fn set_batch<'a>(
        &self,
        run: RunKey,
        batch: Batch,
        changes: impl IntoIterator<Item = &'a Change>,
    ) -> Result<()> {
        let pending = batch == Batch::Pending;
        self.execute("DELETE FROM changes WHERE run = ? AND pending = ?", (run.0, pending))?;
        changes.into_iter().try_for_each(|change| {
            let (before, after) = (node_columns(change.before), node_columns(change.after));
            let row = (run.0, pending, &change.path, before.0, before.1, before.2, after.0, after.1, after.2);
            self.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row).map(drop)
        })
    }

    /// Stores each of `lines`, with a newline after it.
    pub(crate) fn put_document(
        &self,
        run: RunKey,
        document: Document,
        lines: impl Iterator<Item: Display>,
    ) -> Result<()> {
        let (mut buffer, mut number) = (Vec::new(), 0u32);
        let mut put = |part: &[u8]| {
            number += 1;
            self.execute("INSERT INTO documents VALUES (?, ?, ?, ?)", (run.0, document.name(), number, pack(part)))
                .map(drop)
        };
        for line in lines {
            writeln!(buffer, "{line}")?;
            if buffer.len() >= PART_BYTES {
                buffer.chunks(PART_BYTES).try_for_each(&mut put)?;
                buffer.clear();
            }
        }
        buffer.chunks(PART_BYTES).try_for_each(put)
    }

    /// Empty, if the run has no such document.
    pub fn document(&self, run: RunKey, document: Document) -> Result<String> {
        let sql = "SELECT data FROM documents WHERE run = ? AND name = ? ORDER BY part";
        let mut bytes = Vec::new();
        for packed in self.column::<Vec<u8>>(sql, (run.0, document.name()))? {
            bytes.extend(unpack(&packed)?);
        }
        String::from_utf8(bytes).map_err(|error| HistoryError::Damaged(error.to_string()))
    }
}
