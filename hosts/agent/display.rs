//! The agent at work, on the terminal. A reply is shown as it arrives; its bundle is left to the preview and the summary.

use std::io::{self, Write};

use forge_core::Run;
use forge_core::secrets::Secrets;

use super::audience::{Audience, Listener};
use super::provider::Progress;
use crate::terminal::{Screen, Spinner, Terminal, Tone, summary};

const BUNDLE_START: &str = "```forge";

impl Audience for Terminal {
    fn say(&self, text: &str) {
        Screen::stderr().say(Tone::Dim, text);
    }

    fn show(&self, run: &Run) {
        let screen = Screen::stderr();
        screen.print_all(&summary(run, screen.width()));
    }

    fn listen<'a>(&self, secrets: &'a Secrets) -> Listener<'a> {
        let mut view = ReplyView::new(Screen::stderr(), secrets);
        Box::new(move |progress| view.show(progress))
    }

    fn wait(&self, label: &str) -> Listener<'static> {
        let spinner = Spinner::start(Screen::stderr(), label);
        Box::new(move |_| _ = &spinner)
    }
}

impl Drop for ReplyView<'_> {
    fn drop(&mut self) {
        self.finish();
    }
}

struct ReplyView<'a> {
    screen: Screen,
    secrets: &'a Secrets,
    spinner: Option<Spinner>,
    /// Only whole words are shown, so that a secret or a fence is known before any of it is.
    held: String,
    in_bundle: bool,
    mid_line: bool,
}

impl<'a> ReplyView<'a> {
    fn new(screen: Screen, secrets: &'a Secrets) -> Self {
        let spinner = Some(Spinner::start(screen, "Waiting for the model"));
        Self { screen, secrets, spinner, held: String::new(), in_bundle: false, mid_line: false }
    }

    fn show(&mut self, progress: Progress) {
        match progress {
            Progress::Text(text) if self.in_bundle => self.held.push_str(text),
            Progress::Text(text) => text.split_inclusive([' ', '\n']).for_each(|piece| self.take(piece)),
            Progress::Reasoning(text) => _ = text,
            Progress::Notice(notice) => {
                self.finish();
                self.screen.say(Tone::Warn, notice);
                self.in_bundle = false;
                self.spinner = Some(Spinner::start(self.screen, "Waiting for the model"));
            }
        }
    }

    fn take(&mut self, piece: &str) {
        self.held.push_str(piece);
        if self.in_bundle || !piece.ends_with([' ', '\n']) {
            return;
        }
        if !self.mid_line && self.held.trim_end() == BUNDLE_START {
            self.spinner = None;
            (self.in_bundle, self.spinner) = (true, Some(Spinner::start(self.screen, "Writing a bundle")));
        } else {
            let word = std::mem::take(&mut self.held);
            self.write(&word);
        }
    }

    fn finish(&mut self) {
        self.spinner = None;
        let held = std::mem::take(&mut self.held);
        let after_bundle = || held.rsplit_once("\n```").map_or("", |(_, rest)| rest.trim());
        self.write(if self.in_bundle { after_bundle() } else { &held });
        if self.mid_line {
            self.write("\n");
        }
    }

    fn write(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        self.spinner = None;
        self.mid_line = !text.ends_with('\n');
        let masked = self.secrets.mask(text);
        let lines = masked.split('\n').map(|line| self.screen.paint(Tone::Plain, line.trim_end_matches('\r')));
        // A screen that has gone away is no reason to stop the task.
        let _ = io::stderr().write_all(lines.collect::<Vec<_>>().join("\n").as_bytes());
    }
}
