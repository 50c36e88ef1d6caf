//! What came of a run, where its status alone would mislead.

use crate::failure::Status;
use crate::history::Role;
use crate::op::Effect;
use crate::run::{OpReport, Run, RunStatus};

/// Words that mark a command as one that runs tests.
const TEST_WORDS: &str = "test tests pytest unittest nextest ctest vitest jest mocha rspec phpunit tox";

/// A few words for the packet's summary and for a screen, such as `Undone`.
pub fn gist(run: &Run) -> Option<&'static str> {
    if run.changes.is_empty() {
        return None;
    }
    match (run.status, run.role) {
        (RunStatus::Applied, Role::Undo) => Some("Undone"),
        (RunStatus::Applied, Role::Redo) => Some("Redone"),
        (RunStatus::Failed, _) if runs_tests(failed_command(run)?) => Some("Edits kept; the tests failed"),
        (RunStatus::Failed, _) => Some("Edits kept; the command failed"),
        _ => None,
    }
}

/// The command that failed, if the run has edits and all of them stand.
fn failed_command(run: &Run) -> Option<&OpReport> {
    let mut edits = run.ops.iter().filter(|op| op.effect == Effect::Edits).peekable();
    let do_edits_stand = edits.peek().is_some() && edits.all(|op| op.status == Status::Applied);
    run.ops.iter().find(|op| do_edits_stand && op.effect == Effect::Executes && op.status == Status::Runtime)
}

fn runs_tests(op: &OpReport) -> bool {
    // With these statuses a shell says that it could not start the command, so no test ran.
    let has_started = !op.message.contains("exit 126") && !op.message.contains("exit 127");
    has_started
        && op.target.split(|c: char| !c.is_alphanumeric()).any(|word| TEST_WORDS.split(' ').any(|test| test == word))
}
