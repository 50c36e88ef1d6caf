//! The clipboard host: copy in the chat, press one key, paste the packet.

pub mod clipboard;
mod filter;
mod once;
mod outbox;
mod parts;
mod session;
mod watcher;

use std::process::ExitCode;
use std::sync::Arc;

use forge_core::{Environment, Options};

use crate::cli::CliError;
use crate::setup::Setup;
use crate::terminal::{Keyboard, Screen, signals};
use clipboard::{Clipboard, ClipboardError};
use outbox::Outbox;
use session::Session;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct ClipArgs {
    /// Run what is on the clipboard, put the packet there, and exit
    #[arg(long)]
    once: bool,
    /// Apply edits and run commands without asking
    #[arg(long, short)]
    yes: bool,
    /// Begin by copying the text that starts a chat
    #[arg(long)]
    first_boot: bool,
    /// Send a longer packet in numbered parts of at most this size
    #[arg(long, value_name = "BYTES")]
    part_bytes: Option<usize>,
    /// Serve standard input as the clipboard until something else is copied
    #[cfg(all(feature = "clipboard", unix, not(any(target_os = "macos", target_os = "android"))))]
    #[arg(long, hide = true)]
    hold: bool,
}

impl ClipArgs {
    /// `forge clip`.
    pub fn run(&self, setup: impl FnOnce() -> Result<Setup, CliError>, options: Options) -> Result<ExitCode, CliError> {
        #[cfg(all(feature = "clipboard", unix, not(any(target_os = "macos", target_os = "android"))))]
        if self.hold {
            return Ok(clipboard::desktop::hold().map(|()| ExitCode::SUCCESS)?);
        }
        let (session, no_clipboard) = self.open(setup()?, options)?;
        match (self.once, no_clipboard) {
            (true, _) => once::run(session, self.first_boot),
            (false, None) => Ok(session.watch(self.first_boot)),
            (false, Some(why)) => Ok(session.await_pastes(Some(why), self.first_boot)),
        }
    }

    /// Also says why there is no clipboard, if the terminal has to stand in for one.
    fn open(&self, setup: Setup, options: Options) -> Result<(Session, Option<ClipboardError>), CliError> {
        let settings = &setup.settings.clipboard;
        let part_bytes = self.part_bytes.or(settings.part_bytes);
        if part_bytes.is_some_and(|bytes| bytes < parts::SMALLEST) {
            return Err(CliError::Usage(format!("a part needs {} bytes or more", parts::SMALLEST)));
        }
        let keyboard = Keyboard::open();
        let (clipboard, missing) = match Clipboard::find(&setup) {
            Ok(clipboard) => (Some(Arc::new(clipboard)), None),
            Err(why @ ClipboardError::Unavailable(_)) if keyboard.is_some() => (None, Some(why)),
            Err(error) => return Err(error.into()),
        };
        let session = Session {
            env: Environment { cancel: signals::cancel_flag(), ..setup.env },
            options,
            yes: self.yes,
            screen: Screen::stderr(),
            keyboard,
            outbox: Outbox::new(clipboard.clone(), part_bytes),
            clipboard,
            refreshed: Vec::new(),
        };
        Ok((session, missing))
    }
}

/// Bare `forge` on a terminal: the same loop, with pastes as its input.
pub fn paste_loop(setup: Setup, options: Options) -> Result<ExitCode, CliError> {
    let (session, _) = ClipArgs::default().open(setup, options)?;
    Ok(session.await_pastes(None, false))
}
