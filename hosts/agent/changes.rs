//! What a conversation's runs changed, taken together, and undoing a task.

use forge_core::history::History;
use forge_core::workspace::{Change, Workspace};
use forge_core::{Environment, Options, Plan, Run};

use super::conversation::{Conversation, Record};
use super::store::Store;
use super::{AgentError, Result};

/// Passes on the net effect of `runs`, and how many of them history no longer holds.
pub fn with_net_changes<T>(
    env: &Environment,
    runs: &[String],
    work: impl FnOnce(&Workspace, &[Change], usize) -> T,
) -> Result<T> {
    let history = History::peek(env)?;
    let stored: Vec<_> = history.runs()?.into_iter().rev().filter(|run| runs.contains(&run.id)).collect();
    let mut changes = Vec::new();
    for run in &stored {
        changes.extend(history.changes(run.key)?);
    }
    let workspace = Workspace::open(env, Ok(&history))?;
    Ok(work(&workspace, &Change::net(&[], &changes), runs.len().saturating_sub(stored.len())))
}

/// If the conversation ends in a bundle whose run was killed, that run joins it. Returns what became of the run.
pub fn adopt_killed_run(env: &Environment, store: &Store, conversation: &mut Conversation) -> Result<Option<String>> {
    let Some(Record::Reply { text, .. }) = conversation.records.last() else { return Ok(None) };
    let bundle = Plan::new(text.as_bytes(), env).text_hash();
    forge_core::recover(env);
    let mut runs = History::peek(env)?.runs()?.into_iter();
    let Some(run) = runs.find(|run| run.is_interrupted_run_of(bundle)) else { return Ok(None) };
    let outcome = match run.revertible {
        true => format!("Run {0} changed files, which `DIFF {0}` shows.", run.id),
        false => format!("Run {} left no changes.", run.id),
    };
    let text = format!("Forge was stopped before the packet for that bundle. {outcome}");
    let packet = Record::Packet { brief: text.clone(), text, run: run.id, changed_files: run.revertible };
    store.add(conversation, packet)?;
    Ok(Some(outcome))
}

/// Reverts, in one run and all or nothing, the last task whose changes stand.
pub fn undo_task(env: &Environment, options: &Options, store: &Store, conversation: &mut Conversation) -> Result<Run> {
    adopt_killed_run(env, store, conversation)?;
    let standing =
        conversation.tasks().rev().map(|task| conversation.standing_runs(task)).find(|runs| !runs.is_empty());
    let runs = standing.ok_or(AgentError::NothingToUndo)?;
    let bundle: String = runs.iter().rev().map(|run| format!("REVERT {run}\n")).collect();
    // The model does not see this packet, so its line numbers for these files go stale.
    let options = Options { atomic: true, delivered: false, ..options.clone() };
    let run = crate::run_text(bundle, &Environment { protected: None, ..env.clone() }, &options);
    if !run.status.is_failure() {
        let text = format!("The user undid these runs, so their changes are gone: {}.", runs.join(", "));
        store.add(conversation, Record::Undone { runs })?;
        store.add(conversation, Record::Note { text })?;
    }
    Ok(run)
}
