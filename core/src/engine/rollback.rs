//! Putting back all that a run has done, for `--atomic`.

use super::commit::Commit;
use super::ledger::Ledger;
use super::state::StagedState;
use crate::failure::Failure;
use crate::model::{Change, Node};
use crate::wording::some_of;
use crate::workspace::{Stage, Workspace};

const MOST_NAMED: usize = 20;

/// What remains on record is the rollback itself, so that it can be reverted. Returns notes on what was put back and
/// what was not.
pub(super) fn roll_back<'a>(
    workspace: &mut Workspace<'a>,
    ledger: Option<&mut Ledger<'a>>,
) -> Result<Vec<String>, Failure> {
    drop_stage(workspace);
    let Some(ledger) = ledger else { return Ok(Vec::new()) };
    let done = std::mem::take(&mut ledger.changes);
    let result = put_back(workspace, ledger, &done);
    if result.is_err() {
        drop_stage(workspace);
        ledger.changes = done;
    }
    result
}

fn drop_stage(workspace: &mut Workspace) {
    workspace.files.stage = Stage::default();
    workspace.staleness.roll_back();
}

fn put_back<'a>(
    workspace: &mut Workspace<'a>,
    ledger: &mut Ledger<'a>,
    done: &[Change],
) -> Result<Vec<String>, Failure> {
    let spared = if ledger.losses.is_empty() { Default::default() } else { Change::possible_copies(done) };
    // A file that was moved is not stored, so it is found where it went.
    for (_, moved) in Change::moves(done) {
        workspace.node(&moved.path)?;
    }
    let mut undoing = Vec::new();
    let mut lost = ledger.losses.clone();
    for change in
        done.iter().filter(|change| !spared.contains(&change.path) && !Node::same(change.before, change.after))
    {
        if workspace.has_content(change.before)? {
            undoing.push(change.reversed());
        } else {
            lost.insert(change.path.clone());
        }
    }
    let occupied = workspace.restore_unchecked(&undoing)?;
    if !workspace.stage.is_empty() {
        Commit { workspace, ledger }.write(&StagedState::default())?;
    }

    let restored = some_of(Change::notable(&ledger.changes).map(|change| &change.path), MOST_NAMED);
    let spared = Change::notable(done).map(|change| &change.path).filter(|path| spared.contains(path));
    let lists = [
        ("Put back as before the run, which REVERT with this run's id would undo", restored),
        ("Not put back, since it was not stored", some_of(lost, MOST_NAMED)),
        ("Left in place, since it may be the only copy of that", some_of(spared, MOST_NAMED)),
        ("Left in place, not being empty", some_of(occupied, MOST_NAMED)),
    ];
    Ok(lists
        .into_iter()
        .filter(|(_, names)| !names.is_empty())
        .map(|(what, names)| format!("{what}: {names}."))
        .collect())
}
