//! Finding what a command changed, by a snapshot before it and one after.

use super::ledger::Ledger;
use super::scan::Scanner;
use crate::failure::{Failure, Status};
use crate::history::{Batch, SnapshotName, State, Sync};
use crate::model::{Change, Item, Kind, Node, ProjectPath, Snapshot};
use crate::workspace::Files;

/// Makes the tree's present state durable, so that what a command then does can be undone even after a crash.
pub(super) fn prepare(files: &Files, ledger: &Ledger) -> Result<Snapshot, Failure> {
    let history = ledger.history;
    let cache = history.snapshot(SnapshotName::Working)?.unwrap_or_default();
    let before = Scanner { files, ledger: Some(ledger) }.scan_for_command(&cache)?;
    files.forget_disk();
    if files.env.is_cancelled() {
        return Err(Failure::new(Status::Runtime, "Interrupted before the command started"));
    }
    history.write(Sync::Durable, || {
        history.put_snapshot(SnapshotName::Working, &cache, &before)?;
        history.set_state(ledger.run, State::Command)
    })?;
    files.secret_files.learn(files);
    Ok(before)
}

/// Records what has changed since `before`. Returns those changes, and the paths whose change cannot be undone.
pub(super) fn record(
    files: &Files,
    ledger: &mut Ledger,
    before: &Snapshot,
) -> Result<(Vec<Change>, Vec<ProjectPath>), Failure> {
    files.forget_disk();
    files.secret_files.learn(files);
    let scanner = Scanner { files, ledger: Some(ledger) };
    let after = scanner.scan_for_command(before)?;
    let mut changes = Vec::new();
    let mut lost = Vec::new();
    for (path, was, is) in before.differences(&after) {
        let change = |before, after| Change { path: path.clone(), before, after };
        let stamp_now = || files.disk_meta(path).ok().flatten().map(|meta| meta.stamp);
        match (was, is) {
            (Some(Item::Held(was, _)), Some(Item::Held(is, _))) => changes.push(change(Some(was), Some(is))),
            (Some(Item::Held(was, _)), _) => match capture(&scanner, path)? {
                Some(is) => changes.push(change(Some(was), is)),
                None => lost.push(path.clone()),
            },
            (Some(Item::TooLarge(stamp)), _) if stamp_now() != Some(stamp) => lost.push(path.clone()),
            (Some(Item::Skipped), _) if stamp_now().is_none() => lost.push(path.clone()),
            (None, Some(Item::Held(is, _))) if before.lacks(path) => changes.push(change(None, Some(is))),
            (None, Some(Item::TooLarge(_))) if before.lacks(path) => lost.push(path.clone()),
            _ => {}
        }
    }
    // What this run has written is on record, whether or not a snapshot covers it.
    let is_covered = |path| before.lacks(path) || before.items.get(path).is_some_and(|item| item.node().is_some());
    for Change { path, after: was, .. } in ledger.changes.iter().filter(|change| !is_covered(&change.path)) {
        if let Some(is) = capture(&scanner, path)? {
            lost.retain(|other| other != path);
            changes.push(Change { path: path.clone(), before: *was, after: is });
        }
    }
    files.forget_disk();

    let changes = Change::net(&[], &changes);
    let net = Change::net(&ledger.changes, &changes);
    let history = ledger.history;
    history.write(if changes.is_empty() { Sync::Lazy } else { Sync::Durable }, || {
        history.put_snapshot(SnapshotName::Working, before, &after)?;
        history.set_batch(ledger.run, Batch::Done, &net)?;
        history.set_state(ledger.run, State::Open)
    })?;
    ledger.changes = net;
    Ok((changes, lost))
}

/// What is now at a path that the walk no longer holds: it is gone, or ignored now, or has grown past the limit.
/// `None`, if that cannot be stored.
fn capture(scanner: &Scanner, path: &ProjectPath) -> Result<Option<Option<Node>>, Failure> {
    let files = scanner.files;
    match files.kind(path) {
        Ok(None) => Ok(Some(None)),
        Ok(Some(kind)) if kind != Kind::Special && files.size(path)? <= files.env.limits.snapshot_bytes => {
            Ok(scanner.keep_all(vec![files.node(path).ok().flatten()])?.pop().flatten().map(Some))
        }
        _ => Ok(None),
    }
}
