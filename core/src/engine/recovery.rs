//! Ending a run that died.

use super::command;
use super::ledger::Ledger;
use super::writer::Writer;
use crate::failure::Failure;
use crate::history::{Batch, SnapshotName, State, StoredRun, Sync};
use crate::model::Change;
use crate::wording::{count, some_of};
use crate::workspace::Files;

/// Puts back the batch that `dead` was writing, records what stands, and says what became of it.
pub(super) fn recover(files: &Files, mut ledger: Ledger, dead: &StoredRun) -> Result<String, Failure> {
    log::info!("recovering run {}, which was left {:?}", dead.id, dead.state);
    let history = ledger.history;
    let pending = history.batch(dead.key, Batch::Pending)?;
    let left = Writer::new(files).put_back(&pending)?;
    ledger.changes = Change::net(&history.changes(dead.key)?, &left);
    if let (State::Command, Some(before)) = (dead.state, history.snapshot(SnapshotName::Working)?) {
        command::record(files, &mut ledger, &before)?;
    }
    history.write(Sync::Durable, || {
        history.set_batch(dead.key, Batch::Pending, [])?;
        history.set_batch(dead.key, Batch::Done, &ledger.changes)?;
        history.end_run(dead.key, State::Interrupted, "INTERRUPTED", &[])
    })?;

    let mut note = format!("Run {} was interrupted.", dead.id);
    if !pending.is_empty() {
        note += " The files that it was writing are put back as they were.";
    }
    if !left.is_empty() {
        note += &format!(" Left alone, having changed since: {}.", some_of(left.iter().map(|change| &change.path), 10));
    }
    let standing = Change::notable(&ledger.changes).count();
    if standing > 0 {
        note += &format!(
            " Its changes to {} stand, with any that were made since: see DIFF {1}, or undo them with REVERT {1}.",
            count(standing, "file"),
            dead.id
        );
    }
    Ok(note)
}
