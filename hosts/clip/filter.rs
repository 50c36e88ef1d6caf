//! Telling a bundle from everything else that a person copies in a day.

use forge_core::bundle::Fence;
use forge_core::history::History;
use forge_core::output::Gutter;
use forge_core::workspace::Workspace;
use forge_core::{Effect, Environment, Options, Plan, PlanError, PlannedOp};

use super::parts;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Written for Forge. If it has mistakes, the assistant should hear of them.
    Bundle,
    /// It might be meant for Forge, but only the person can say: a bare diff, SQL, a Dockerfile line.
    Doubtful,
    /// One line that starts with an alias's name.
    Alias,
    OwnOutput,
    Other,
}

pub fn judge(text: &str, plan: &Plan, env: &Environment) -> Verdict {
    let is_one_line = !text.trim().contains('\n');
    match plan.error() {
        _ if parts::is_part(text) => Verdict::OwnOutput,
        Some(PlanError::OwnOutput) => Verdict::OwnOutput,
        _ if plan.is_expanded() && is_one_line => Verdict::Alias,
        _ if plan.is_expanded() => Verdict::Doubtful,
        _ if text.lines().any(is_forges_own_syntax) => Verdict::Bundle,
        Some(PlanError::NoBundle) => Verdict::Other,
        None if names_something(plan, env) => Verdict::Bundle,
        Some(PlanError::Invalid) | None => Verdict::Doubtful,
    }
}

/// A `BEGIN_` marker, or a fence labelled `forge`.
fn is_forges_own_syntax(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let begins = matches!(words.next(), Some("BEGIN_BODY" | "BEGIN_OLD" | "BEGIN_NEW"));
    (begins && words.count() <= 1) || Fence::parse(line).is_some_and(|fence| fence.label == "forge")
}

fn names_something(plan: &Plan, env: &Environment) -> bool {
    let history = History::peek(env).map_err(Into::into);
    let Ok(workspace) = Workspace::open(env, history.as_ref().map_err(Clone::clone)) else {
        return false;
    };
    let exists = |name: &str| {
        let name = name.split("::").next().unwrap_or(name);
        let path = workspace.resolve(name).ok().filter(|_| !name.is_empty());
        path.is_some_and(|path| matches!(workspace.kind(&path), Ok(Some(_))))
    };
    let is_run =
        |word: &str| matches!(word, "latest" | "current") || history.as_ref().is_ok_and(|it| it.find_run(word).is_ok());
    let names = |op: &PlannedOp| {
        let (target, mut words) = (op.target.as_str(), op.target.split_whitespace());
        match op.name {
            // Their sub-commands have been checked.
            "FORGE" | "BRANCH" | "ALIAS" => !target.is_empty(),
            "DIFF" | "REVERT" => words.any(is_run),
            // `RUN pip install -r requirements.txt` names a file too, but does not start with one.
            _ if op.effect() == Effect::Executes => exists(target) || words.next().is_some_and(exists),
            "SEARCH" => exists(target) || words.next().is_some_and(exists) || words.last().is_some_and(exists),
            _ => exists(target),
        }
    };
    plan.ops().iter().any(names) || finds_something(plan, env)
}

/// A search of the whole project names something in it if it has a hit.
fn finds_something(plan: &Plan, env: &Environment) -> bool {
    if !plan.ops().iter().any(|op| op.name == "SEARCH") {
        return false;
    }
    let run = plan.preview(env, &Options::default()).run;
    let searches = run.ops.iter().filter(|op| op.name == "SEARCH" && !op.status.is_failure());
    let mut rows = searches.flat_map(|op| &op.output).flat_map(|section| section.rows());
    rows.any(|row| matches!(row.gutter, Gutter::Line(_)))
}
