//! `forge clip --once`: one text, one packet, for a shortcut or a widget.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use crossterm::event::KeyCode;
use forge_core::history::{History, create_private_folder};
use forge_core::{Environment, Run};

use super::clipboard::Fingerprint;
use super::outbox::Delivery;
use super::session::Session;
use crate::cli::CliError;
use crate::terminal::{Input, Keyboard, Line, Tone};

pub fn run(mut session: Session, first_boot: bool) -> Result<ExitCode, CliError> {
    let went_well = |run: Option<Run>| run.is_some_and(|run| !run.status.is_failure());
    let file = parts_file(&session.env);
    let succeeded = if first_boot {
        session.send_first_boot();
        true
    } else if session.clipboard.is_none() {
        session.greet("Paste a reply here.");
        went_well(next_paste(&session).and_then(|text| session.take_paste(&text)))
    } else {
        let text = session.read_clipboard()?;
        match part_after(&text, &file) {
            Some((parts, next)) => {
                session.outbox.resume(parts, next);
                true
            }
            None => went_well(session.take_clipboard(&text)),
        }
    };
    match session.outbox.delivery() {
        Some(Delivery::Held | Delivery::Failed) => {
            // Raw mode would turn its lines into stairs.
            session.keyboard = None;
            io::stdout().write_all(session.outbox.text().as_bytes()).map_err(CliError::Output)?;
            return Ok(ExitCode::FAILURE);
        }
        Some(Delivery::Offered) => offer_further_parts(&mut session),
        Some(Delivery::Copied) if session.outbox.has_next_part() => {
            keep_parts(session.outbox.parts(), &file).map_err(CliError::Output)?;
            session.screen.say(Tone::Plain, "Then run this again for the next part.");
        }
        Some(Delivery::Copied) => _ = std::fs::remove_file(file),
        None => {}
    }
    Ok(ExitCode::from(u8::from(!succeeded)))
}

fn next_paste(session: &Session) -> Option<String> {
    loop {
        match session.keyboard.as_ref().map(Keyboard::read)? {
            Input::Paste(text) => return Some(text),
            Input::Interrupt | Input::Key(KeyCode::Char('q') | KeyCode::Esc) => return None,
            Input::Key(_) | Input::Resize => {}
        }
    }
}

/// A terminal's clipboard cannot be read back, so a later process could not know which part is next.
fn offer_further_parts(session: &mut Session) {
    while session.outbox.has_next_part() {
        session.screen.print(&Line::keys([("Space", "next part"), ("q", "quit")]));
        match session.keyboard.as_ref().map(Keyboard::read) {
            Some(Input::Key(KeyCode::Char(' '))) => session.outbox.next_part(),
            Some(Input::Interrupt | Input::Key(KeyCode::Char('q'))) | None => return,
            Some(_) => {}
        }
    }
}

/// Beside the project's history, in a folder that only the user can read.
fn parts_file(env: &Environment) -> PathBuf {
    History::file(env).with_file_name("parts.json")
}

fn keep_parts(parts: &[String], file: &Path) -> io::Result<()> {
    file.parent().map(create_private_folder).transpose()?;
    std::fs::write(file, serde_json::to_vec(parts)?)
}

/// The kept parts and the index of the next, if `text` is one of them.
fn part_after(text: &str, file: &Path) -> Option<(Vec<String>, usize)> {
    let parts: Vec<String> = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    let held = Fingerprint::of(text);
    let next = parts.iter().position(|part| Fingerprint::of(part) == held)? + 1;
    (next < parts.len()).then_some((parts, next))
}
