//! Agent mode: a model's API takes the place of the clipboard. The model has no tools; it writes bundles and gets
//! packets. The loop itself is in `turns`.

mod changes;
mod chat;
mod compact;
mod conversation;
mod display;
mod editor;
mod first_run;
mod model;
mod options;
mod patterns;
mod permissions;
mod piped;
mod provider;
mod repeats;
mod report;
mod session;
mod store;
mod turns;
mod verify;
mod worktree;

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use clap::ValueEnum;
use forge_core::Options;

pub use options::{AgentArgs, AgentSettings};

use crate::setup::{Locations, Setup};
use crate::terminal::{Screen, Tone, summary};
use session::Session;
use store::Store;

#[derive(Debug, thiserror::Error)]
enum AgentError {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Model(#[from] provider::SetupError),
    #[error("--protect: {0}")]
    Glob(#[from] globset::Error),
    #[error(transparent)]
    Worktree(#[from] worktree::WorktreeError),
    #[error(transparent)]
    History(#[from] forge_core::history::HistoryError),
    #[error(transparent)]
    Engine(#[from] forge_core::Failure),
    #[error("this project has no conversations yet")]
    NoConversations,
    #[error("this project has no conversation {0:?}. `forge agent --list` lists them")]
    NoSuchConversation(String),
    #[error("that could be any of {0}")]
    SeveralConversations(String),
    #[error("a fork starts before a prompt, and the conversation has {0}")]
    NoSuchPrompt(usize),
    #[error("this conversation has no changes to undo")]
    NothingToUndo,
    #[error("cannot read the input: {0}")]
    Terminal(io::Error),
    #[error("cannot write {name}: {source}")]
    Write { name: String, source: io::Error },
}

type Result<T, E = AgentError> = std::result::Result<T, E>;

/// What the command line's common flags come to.
pub struct Invocation<'a> {
    pub setup: Setup,
    pub locations: &'a Locations,
    pub options: Options,
    pub json: bool,
}

pub fn main(args: &AgentArgs, invocation: Invocation) -> ExitCode {
    run(args, invocation).unwrap_or_else(|error| {
        Screen::stderr().print_unwrapped(&format!("forge: {error}"));
        ExitCode::from(if matches!(error, AgentError::Usage(_)) { 2 } else { 1 })
    })
}

fn run(args: &AgentArgs, invocation: Invocation) -> Result<ExitCode> {
    let Invocation { setup, locations, options, json } = invocation;
    if options.dry_run || !options.store {
        return Err(AgentError::Usage("agent mode records all that it does; to change nothing, use --plan".into()));
    }
    if permissions::Mode::from_str(&options.mode, true).is_ok() {
        return Err(AgentError::Usage("--mode names a lane of history; use --plan, --accept-edits or --yes".into()));
    }
    if args.list_models {
        let remembered = Store::open(&setup.env)?.recall(store::MODEL)?.pop().unwrap_or_default();
        Screen::stdout().print_unwrapped(&model::all_names(args, &setup.settings.agent, remembered)?.join("\n"));
        return Ok(ExitCode::SUCCESS);
    }
    if args.list || args.export.is_some() || args.undo.is_some() {
        return manage(args, &setup, &options, json);
    }
    let typed = args.task.clone().filter(|task| !task.trim().is_empty());
    let piped = piped::read(&setup.env)?;
    let is_conversation = typed.is_none() && piped.is_none();
    if is_conversation && (json || !io::stdin().is_terminal() || !io::stderr().is_terminal()) {
        return Err(AgentError::Usage("give a task; a conversation needs a terminal, and has no --json".into()));
    }
    let mut session = Session::start(args, setup, options, is_conversation)?;
    let flags = [("--home", &locations.home), ("--config", &locations.config)];
    session.location_flags =
        flags.iter().filter_map(|(flag, path)| Some(format!(" {flag} {}", quoted(path.as_ref()?)))).collect();
    if is_conversation {
        return chat::converse(&mut session).map(|()| ExitCode::SUCCESS);
    }

    let task = match (typed.map(|task| session.with_skill(&task)).transpose()?, piped) {
        (Some(task), Some(piped)) => format!("{task}\n\n[Piped input]\n{piped}"),
        (task, piped) => task.or(piped).unwrap_or_default(),
    };
    let ending = session.work(&task)?;
    let report = session.finish(ending)?;
    let screen = Screen::stdout();
    if json {
        print(&format!("{:#}\n", report.to_json()))?;
    } else {
        // On a terminal it has just been streamed.
        screen.print_unwrapped(report.answer().filter(|_| !screen.is_terminal()).unwrap_or_default());
        screen.print_all(&report.lines());
        screen.print_unwrapped(&report.next_steps());
    }
    Ok(report.exit_code())
}

/// The flags that act on stored conversations, and need no model.
fn manage(args: &AgentArgs, setup: &Setup, options: &Options, json: bool) -> Result<ExitCode> {
    let (store, screen) = (Store::open(&setup.env)?, Screen::stdout());
    if let Some(wanted) = &args.undo {
        let run = changes::undo_task(&setup.env, options, &store, &mut store.find(Some(wanted))?)?;
        if json {
            print(&crate::render_json(&run))?
        } else {
            screen.print_all(&summary(&run, screen.width()))
        }
        return Ok(ExitCode::from(u8::from(run.status.is_failure())));
    }
    match args.export {
        Some(format) => {
            let text = store::export(&store.find(args.resume.as_deref())?, format);
            if screen.is_terminal() { screen.print_unwrapped(&text) } else { print(&text)? }
        }
        None => screen.say(Tone::Plain, store.list()?.join("\n")),
    }
    Ok(ExitCode::SUCCESS)
}

fn print(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).map_err(|source| AgentError::Write { name: "the output".into(), source })
}

/// A path as one word of a command that the user will copy.
fn quoted(path: &Path) -> String {
    let path = path.to_string_lossy();
    if cfg!(windows) { format!("\"{path}\"") } else { shlex::try_quote(&path).unwrap_or_default().into_owned() }
}
