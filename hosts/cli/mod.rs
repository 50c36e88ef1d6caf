//! The `forge` command.

mod bundle;
mod history;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{CommandFactory, Parser, Subcommand};
use forge_core::wording::escape;
use forge_core::{Environment, Options};

use crate::sandbox::{Sandbox, SandboxError};
use crate::setup::{Locations, Setup, SetupError};

/// Runs a bundle that an assistant wrote, and prints the packet that says what happened.
#[derive(Parser)]
#[command(name = "forge", version, after_help = "Exit status: 0 applied or dry run, 1 failed, 2 usage.")]
struct Cli {
    /// The bundle, or a chat reply that holds one [default: standard input]
    file: Option<PathBuf>,
    #[command(flatten)]
    locations: Locations,
    /// Print the text that starts a chat: a primer, and a first look at the project
    #[arg(long, conflicts_with = "file")]
    first_boot: bool,
    /// Print the grammar of bundles
    #[arg(long, conflicts_with = "file")]
    bundle_syntax: bool,
    /// Show every edit's diff, and change nothing
    #[arg(long, global = true)]
    dry_run: bool,
    /// If an edit or a command fails, put everything back
    #[arg(long, global = true)]
    atomic: bool,
    /// Confine commands: no network, and no writing outside the project
    #[arg(long, global = true)]
    sandbox: bool,
    /// The most bytes in a packet [default: 32000]
    #[arg(long, global = true, value_name = "BYTES", value_parser = budget)]
    budget: Option<usize>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    /// The lane of history: dev, test or ephemeral
    #[arg(long, global = true, default_value = "dev")]
    mode: String,
    /// Keep no record of the run, which then cannot be reverted
    #[arg(long, global = true)]
    no_store: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Let a model's API do a task, or start a conversation
    #[cfg(feature = "agent")]
    Agent(Box<crate::agent::AgentArgs>),
    /// Watch the clipboard: copy a reply, press one key, paste the packet
    Clip(crate::clip::ClipArgs),
    /// Serve the engine to an MCP client, on standard input and output
    #[cfg(feature = "mcp")]
    Mcp(crate::mcp::McpArgs),
    /// List this project's runs, with the files that each changed
    Log {
        /// How many
        #[arg(short = 'n', long, default_value_t = 20)]
        limit: usize,
    },
    /// Show a run's packet and its diff
    Show {
        /// A run's id, or `latest` for the last that changed files
        #[arg(default_value = "latest")]
        run: String,
    },
    /// Undo the last run that changed files; again, the one before it
    Undo {
        /// Undo this run instead
        run: Option<String>,
        /// Where later edits overlap, give those up
        #[arg(long)]
        force: bool,
    },
    /// Take back the last undo
    Redo,
    /// Check the project, history, clipboard, interpreters and sandbox
    Doctor,
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    #[command(hide = true)]
    Man,
}

fn budget(text: &str) -> Result<usize, String> {
    let least = Environment::SMALLEST_BUDGET;
    text.parse()
        .ok()
        .filter(|bytes| *bytes >= least)
        .ok_or_else(|| format!("expected a number of bytes, {least} or more"))
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum CliError {
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error("cannot read {name}: {source}")]
    Input { name: String, source: io::Error },
    #[error("cannot write the output: {0}")]
    Output(io::Error),
    #[error("cannot write the packet ({source}), but the bundle ran, as run {run}")]
    Packet { run: String, source: io::Error },
    #[error("cannot use the clipboard: {0}. See forge doctor")]
    Clipboard(#[from] crate::clip::clipboard::ClipboardError),
    #[cfg(feature = "mcp")]
    #[error("the MCP session failed: {0}")]
    Mcp(io::Error),
    #[error(transparent)]
    History(#[from] forge_core::history::HistoryError),
    #[error(transparent)]
    Engine(#[from] forge_core::Failure),
}

pub fn main() -> ExitCode {
    // A write past the file size limit must be an error that is recovered from, not the end of the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    Cli::parse().run().unwrap_or_else(|error| {
        let _ = writeln!(io::stderr(), "forge: {}", escape(&error.to_string()));
        ExitCode::from(if matches!(error, CliError::Usage(_)) { 2 } else { 1 })
    })
}

impl Cli {
    fn run(&self) -> Result<ExitCode, CliError> {
        match &self.command {
            None if self.bundle_syntax => print(forge_ops::BUNDLE_SYNTAX),
            None if self.first_boot => print(crate::first_boot_text(&self.setup()?.env)),
            None => bundle::run(self),
            Some(_) if self.file.is_some() => Err(CliError::Usage("give a file or a command, not both".into())),
            #[cfg(feature = "agent")]
            Some(Command::Agent(args)) => {
                let (setup, locations) = (self.setup()?, &self.locations);
                let invocation =
                    crate::agent::Invocation { setup, locations, options: self.options(), json: self.json };
                Ok(crate::agent::main(args, invocation))
            }
            Some(Command::Clip(_)) if self.json => {
                Err(CliError::Usage("forge clip has no JSON; see forge show --json".into()))
            }
            Some(Command::Clip(args)) => args.run(|| self.setup(), self.options()),
            #[cfg(feature = "mcp")]
            Some(Command::Mcp(args)) => args.run(self.setup()?, self.options()),
            Some(Command::Doctor) => Ok(crate::doctor::run(&self.locations)),
            Some(Command::Log { limit }) => history::log(&self.setup()?.env, *limit, self.json),
            Some(Command::Show { run }) => history::show(&self.setup()?.env, run, self.json),
            Some(Command::Undo { run, force }) => history::undo(self, run.as_deref(), *force),
            Some(Command::Redo) => history::redo(self),
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut Cli::command(), "forge", &mut script);
                print(script)
            }
            Some(Command::Man) => {
                let mut page = Vec::new();
                clap_mangen::Man::new(Cli::command()).render(&mut page).map_err(CliError::Output)?;
                print(page)
            }
        }
    }

    fn setup(&self) -> Result<Setup, CliError> {
        let mut setup = Setup::load(&self.locations)?;
        setup.env.budget = self.budget.unwrap_or(setup.env.budget);
        if self.sandbox {
            setup.env.launcher = Some(Arc::new(Sandbox::new(&setup.env, &setup.settings.sandbox)?));
        }
        Ok(setup)
    }

    fn options(&self) -> Options {
        Options {
            mode: self.mode.clone(),
            store: !self.no_store,
            dry_run: self.dry_run,
            atomic: self.atomic,
            ..Options::default()
        }
    }
}

fn write_out(text: impl AsRef<[u8]>) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(text.as_ref()).and_then(|()| stdout.flush())
}

fn print(text: impl AsRef<[u8]>) -> Result<ExitCode, CliError> {
    write_out(text).map(|()| ExitCode::SUCCESS).map_err(CliError::Output)
}
