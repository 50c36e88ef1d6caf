//! Showing a bundle, asking about it, and running just what was approved.

use crossterm::event::KeyCode;
use forge_core::{Environment, Options, Plan, Run};

use super::pager::page;
use super::preview::Proposal;
use super::{Input, Keyboard, Line, Tone, signals, with_progress};

enum Answer {
    Apply,
    SendBack,
    Reject { reason: String },
    Dismiss,
}

/// Asks until the answer fits the project as it is. A rejection is a run too, with the person's
/// reason in it. `None` after Esc or Ctrl-C: nothing ran, and there is nothing to tell the assistant.
pub fn ask_and_run(keyboard: &Keyboard, plan: &Plan, env: &Environment, options: &Options) -> Option<Run> {
    loop {
        let proposal = with_progress(env, |env| Proposal::new(plan, env, options));
        if signals::take_cancel() {
            return None;
        }
        let options = match ask(keyboard, &proposal) {
            Answer::Apply => options.clone(),
            Answer::SendBack => Options { atomic: true, ..options.clone() },
            Answer::Reject { reason } => {
                let lead = if reason.is_empty() { "" } else { ". Their reason: " };
                let reason = format!("The user rejected this bundle, so nothing ran{lead}{reason}");
                return Some(plan.refuse(env, options, &reason));
            }
            Answer::Dismiss => return None,
        };
        match with_progress(env, |env| plan.execute_approved(env, &options, &proposal.preview)) {
            Ok(run) => return Some(run),
            Err(_) if signals::take_cancel() => return None,
            Err(_) => keyboard
                .screen()
                .say(Tone::Warn, "A file changed while you were reading, so nothing ran. Here it is again.\n"),
        }
    }
}

fn ask(keyboard: &Keyboard, proposal: &Proposal) -> Answer {
    let screen = keyboard.screen();
    let (width, height) = screen.size();
    let brief = proposal.brief(width, height);
    screen.print_all(&brief);
    // Blank lines in a command must not be a way to push its start out of sight.
    if brief.iter().map(|line| line.wrap(width).len()).sum::<usize>() + 3 > height {
        screen.say(Tone::Warn, "The start is off the screen: [d]");
    }

    let Proposal { fails, changes_first, tally, .. } = proposal;
    let (question, apply) = match fails {
        true => ("This bundle will fail.".into(), "apply up to there"),
        false => (format!("Apply? {tally}"), "apply"),
    };
    let offers = [
        (*fails, 's', "send that back, change nothing"),
        (!fails || *changes_first, 'y', apply),
        (true, 'n', "reject"),
        (true, 'd', "whole diff"),
    ];
    let offers = offers.iter().filter(|(offered, ..)| *offered);
    let offers: Vec<_> = offers.map(|(_, key, meaning)| (key.to_string(), *meaning)).collect();
    let keys = Line::keys(offers.iter().map(|(key, meaning)| (key.as_str(), *meaning)));

    keyboard.discard_pending();
    screen.print_all([&Line::new(Tone::Strong, question), &keys]);
    loop {
        let key = match keyboard.read() {
            Input::Interrupt | Input::Key(KeyCode::Esc) => return Answer::Dismiss,
            Input::Key(KeyCode::Char(key)) => key.to_ascii_lowercase(),
            Input::Paste(_) => {
                screen.say(Tone::Dim, "A paste is no answer. Press one key, or Esc.");
                continue;
            }
            Input::Key(_) | Input::Resize => continue,
        };
        match key {
            'y' if !fails || *changes_first => return Answer::Apply,
            's' if *fails => return Answer::SendBack,
            'q' => return Answer::Dismiss,
            'd' => page(keyboard, &proposal.whole()),
            'n' => match keyboard.read_line("Why? (optional) ") {
                Some(reason) => return Answer::Reject { reason },
                None if signals::closing() => return Answer::Dismiss,
                None => screen.print(&keys),
            },
            _ => {}
        }
    }
}
