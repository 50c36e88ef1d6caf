//! Showing a proposal, and taking the person's answer.

use crossterm::event::KeyCode;

use super::pager::page;
use super::preview::{Listing, tally};
use super::{Input, Keyboard, Line, Tone, signals};
use crate::driver::{Answer, Proposal};

pub fn ask(keyboard: &Keyboard, proposal: &Proposal) -> Answer {
    let screen = keyboard.screen();
    let (width, height) = screen.size();
    let listing = Listing::new(proposal);
    let brief = listing.brief(width, height);
    screen.print_all(&brief);
    // Blank lines in a command must not be a way to push its start out of sight.
    if brief.iter().map(|line| line.wrap(width).len()).sum::<usize>() + 3 > height {
        screen.say(Tone::Warn, "The start is off the screen: [d]");
    }
    let question = match proposal.failure {
        Some(_) => "This bundle will fail.".into(),
        None => format!("Apply? {}", tally(proposal)),
    };
    let offers = offers(proposal);
    let keys = Line::keys(offers.iter().copied());

    keyboard.discard_pending();
    screen.print_all([&Line::new(Tone::Strong, question), &keys]);
    loop {
        let key = match keyboard.read() {
            Input::Interrupt | Input::Key(KeyCode::Esc | KeyCode::Char('q')) => return Answer::Dismiss,
            Input::Key(KeyCode::Char(key)) => key.to_lowercase().to_string(),
            Input::Paste(_) => {
                screen.say(Tone::Dim, "A paste is no answer. Press one key, or Esc.");
                continue;
            }
            Input::Key(_) | Input::Resize => continue,
        };
        match offers.iter().map(|(key, _)| *key).find(|offered| *offered == key) {
            Some("y") => return Answer::Apply,
            Some("s") => return Answer::SendBack,
            Some("d") => page(keyboard, &listing.whole()),
            Some("n") => match keyboard.read_line("Why? (optional) ") {
                Some(reason) => return Answer::Reject { reason },
                None if signals::closing() => return Answer::Dismiss,
                None => screen.print(&keys),
            },
            _ => {}
        }
    }
}

/// The keys that answer, with their meanings.
fn offers(proposal: &Proposal) -> Vec<(&'static str, &'static str)> {
    let mut offers = Vec::new();
    if proposal.failure.is_none() {
        offers.push(("y", "apply"));
    } else {
        offers.push(("s", "send that back, change nothing"));
        if proposal.changes_first {
            offers.push(("y", "apply up to there"));
        }
    }
    offers.extend([("n", "reject"), ("d", "whole diff")]);
    offers
}
