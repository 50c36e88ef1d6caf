//! History for the person at the shell: log, show, undo and redo.

use std::process::ExitCode;

use forge_core::history::{Document, History, StoredRun};
use forge_core::wording::count;
use forge_core::workspace::{Change, Workspace};
use forge_core::{Environment, Failure, Options, Status};

use serde_json::{Value, json};

use super::{Cli, CliError, bundle, print};
use crate::terminal::{Line, Screen, Tone, signals};

const MOST_FILES_LISTED: usize = 12;

pub(super) fn log(env: &Environment, limit: usize, json: bool) -> Result<ExitCode, CliError> {
    let (history, screen) = (History::peek(env)?, Screen::stdout());
    let runs = history.runs()?;
    if json {
        let describe = |run: &StoredRun| {
            let changes = history.changes(run.key)?;
            let files = Change::notable(&changes)
                .map(|change| json!({ "path": change.path.to_string(), "change": change.kind().word() }));
            Ok(
                json!({ "run": run.id, "status": run.status, "summary": run.summary, "changed_files": Value::from_iter(files) }),
            )
        };
        return print(format!("{:#}\n", runs.iter().take(limit).map(describe).collect::<Result<Value, CliError>>()?));
    }
    if runs.is_empty() {
        screen.say(Tone::Dim, "This project has no runs yet.");
    }
    for run in runs.iter().take(limit) {
        let tone = if run.status == "APPLIED" { Tone::Good } else { Tone::Bad };
        screen.print(
            &Line::new(Tone::Strong, &run.id).push(tone, format!("  {}  ", run.status)).push(Tone::Plain, &run.summary),
        );
        let changes = history.changes(run.key)?;
        let mut files = Change::notable(&changes);
        for change in files.by_ref().take(MOST_FILES_LISTED) {
            screen.print(
                &Line::led(Tone::Dim, format!("    {:9}", change.kind().word()))
                    .push(Tone::Plain, change.path.to_string()),
            );
        }
        if let rest @ 1.. = files.count() {
            screen.say(Tone::Dim, format!("    and {}", count(rest, "more file")));
        }
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn show(env: &Environment, id: &str, json: bool) -> Result<ExitCode, CliError> {
    let history = History::peek(env)?;
    let run = history.find_run(id)?;
    print(history.document(run.key, if json { Document::Json } else { Document::Packet })?)?;
    let (workspace, screen) = (Workspace::open(env, Ok(&history))?, Screen::stdout());
    for change in Change::notable(&history.changes(run.key)?).filter(|_| !json) {
        print(format!("\n{}", screen.paint_diff(&workspace.unified_diff(change)?)))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub(super) fn undo(cli: &Cli, id: Option<&str>, force: bool) -> Result<ExitCode, CliError> {
    revert(cli, force, |history| match id {
        Some(id) => history.find_run(id),
        None => history.undo_and_redo()?.0.ok_or_else(|| Failure::new(Status::NotFound, "there is nothing to undo")),
    })
}

pub(super) fn redo(cli: &Cli) -> Result<ExitCode, CliError> {
    revert(cli, false, |history| {
        history.undo_and_redo()?.1.ok_or_else(|| Failure::new(Status::NotFound, "there is nothing to redo"))
    })
}

fn revert(
    cli: &Cli,
    force: bool,
    pick: impl FnOnce(&History) -> Result<StoredRun, Failure>,
) -> Result<ExitCode, CliError> {
    let env = Environment { cancel: signals::cancel_flag(), ..cli.setup()?.env };
    // A run that died is the first thing to undo, so it must be on record before one is picked.
    let recovered = if cli.dry_run { Vec::new() } else { forge_core::recover(&env) };
    recovered.iter().for_each(|note| Screen::stderr().say(Tone::Plain, note));
    let target = pick(&History::peek(&env)?)?;
    let text = format!("REVERT {}\n{}", target.id, if force { "CONFIRM: overwrite\n" } else { "" });
    // The assistant does not see this packet, so its line numbers for these files go stale.
    let run = crate::run_text(text, &env, &Options { delivered: false, ..cli.options() });
    bundle::deliver(&run, cli.json)
}
