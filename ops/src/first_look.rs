//! The bundle whose packet starts a chat.

use forge_core::Project;

/// Of the tree. With a task, the code that it needs is worth more.
const ROWS: usize = 120;
const ROWS_WITH_A_TASK: usize = 40;
const RECENT_RUNS: usize = 5;

/// The project's tree, the last runs that changed it, the ops in `more`, and the code that `task` is likely to need.
pub fn first_look(project: &Project, task: Option<&str>, more: &str) -> String {
    let query = task.map(as_query).filter(|query| !query.is_empty());
    let rows = if query.is_some() { ROWS_WITH_A_TASK } else { ROWS };
    let mut bundle = format!("MAP .\nDEPTH: 5\nLIMIT: {rows}\n");
    // If history cannot be read, the run says so.
    if project.log().is_ok_and(|runs| runs.iter().any(|run| run.changed_this_folder())) {
        bundle += &format!("FORGE runs changed\nLIMIT: {RECENT_RUNS}\n");
    }
    bundle += more;
    // It comes last, since it takes the room that the others leave.
    bundle.extend(query.map(|query| format!("SEARCH .\nQUERY: {query}\nMATCH: ranked\n")));
    bundle
}

/// Only its words, names and paths, on one line, so that nothing in a task can be read as part of the bundle.
fn as_query(task: &str) -> String {
    let pieces = task.split(|c: char| !c.is_alphanumeric() && !"_./:-".contains(c));
    pieces.filter(|piece| piece.contains(char::is_alphanumeric)).collect::<Vec<_>>().join(" ")
}
