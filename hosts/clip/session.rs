//! The loop: a text comes in by the clipboard or a paste, and its packet goes out.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use crossterm::event::KeyCode;
use forge_core::history::{History, StoredRun};
use forge_core::workspace::ProjectPath;
use forge_core::{Environment, Options, Plan, Run};

use super::clipboard::{Clipboard, ClipboardError, Fingerprint};
use super::filter::{Verdict, judge};
use super::outbox::{Delivery, Outbox, Replacing};
use super::watcher::{Sighting, Watcher};
use crate::terminal::{Input, Keyboard, Line, Screen, Spinner, Tone, ask_and_run, signals, summary, with_progress};

const TICK: Duration = Duration::from_millis(25);
const NO_ONE_TO_ASK: &str = "Forge had no terminal on which to ask the user, so it only reads. \
    The user can run this from a terminal, or with --yes";

const KEYS: [(&str, &str); 10] = [
    ("b", "copy the text that starts a chat"),
    ("Enter", "run whatever is on the clipboard"),
    (":", "type an alias or an op"),
    ("u", "undo the last change"),
    ("r", "redo it"),
    ("c", "copy the packet again"),
    ("Space", "copy its next part"),
    ("h", "halve the size of parts"),
    ("p", "print it, to select by hand"),
    ("q", "quit"),
];

pub struct Session {
    pub env: Environment,
    pub options: Options,
    pub yes: bool,
    pub screen: Screen,
    pub keyboard: Option<Keyboard>,
    pub clipboard: Option<Arc<Clipboard>>,
    pub outbox: Outbox,
    /// The stale files that the last packet shows afresh.
    pub refreshed: Vec<ProjectPath>,
}

impl Drop for Session {
    fn drop(&mut self) {
        self.settle_last_packet();
    }
}

impl Session {
    pub fn watch(self, first_boot: bool) -> ExitCode {
        let mut watcher = self.clipboard.clone().map(Watcher::new);
        let source = self.clipboard.as_ref().map_or("", |clipboard| clipboard.name());
        // Nothing may be said to be watched until what was there at the start is known.
        let mut first = None;
        if let Some(watcher) = &mut watcher {
            let _spinner = Spinner::start(self.screen, "Reading the clipboard");
            while !watcher.has_looked() {
                if signals::take_cancel() {
                    return ExitCode::SUCCESS;
                }
                std::thread::sleep(Duration::from_millis(2));
                first = watcher.poll();
            }
        }
        self.greet(&format!("Watching the clipboard ({source}). Copy a reply in the chat."));
        if let Some(Sighting::Trouble(trouble)) = first {
            self.screen.say(Tone::Warn, trouble);
        }
        self.serve(watcher, first_boot)
    }

    pub fn await_pastes(self, no_clipboard: Option<ClipboardError>, first_boot: bool) -> ExitCode {
        let why = no_clipboard.map(|why| format!("There is no clipboard to watch: {why}. "));
        self.greet(&format!("{}Paste a reply here.", why.unwrap_or_default()));
        self.serve(None, first_boot)
    }

    pub fn greet(&self, words: &str) {
        let title = Line::new(Tone::Accent, "Forge ").push(Tone::Strong, self.env.project_name());
        self.screen.print_all([&title, &Line::new(Tone::Plain, words)]);
        if self.yes {
            self.screen.say(Tone::Warn, "Edits and commands run without a question.");
        }
    }

    fn serve(mut self, mut watcher: Option<Watcher>, first_boot: bool) -> ExitCode {
        if first_boot {
            self.send_first_boot();
        }
        self.offer_keys();
        loop {
            if let (Some(watcher), Some(written)) = (&mut watcher, self.outbox.take_write()) {
                watcher.knows(written);
            }
            let acted = match self.next_input() {
                Some(Input::Interrupt | Input::Key(KeyCode::Char('q'))) => break,
                Some(Input::Resize) => false,
                Some(input) => {
                    watcher.iter_mut().for_each(Watcher::pause);
                    self.obey(input, watcher.as_mut())
                }
                None => watcher.as_mut().and_then(Watcher::poll).is_some_and(|it| self.consider(it)),
            };
            if acted {
                self.offer_keys();
            }
        }
        ExitCode::from(u8::from(signals::closing()))
    }

    fn next_input(&self) -> Option<Input> {
        match &self.keyboard {
            Some(keyboard) => keyboard.poll(TICK),
            None => {
                std::thread::sleep(TICK);
                signals::take_cancel().then_some(Input::Interrupt)
            }
        }
    }

    /// The keys that make sense now; `?` lists them all.
    fn offer_keys(&self) {
        let delivery = self.outbox.delivery();
        let is_stuck = self.outbox.is_stuck();
        let keys = [
            (delivery.is_none(), "b", "start a chat"),
            (is_stuck, "c", "copy it"),
            (!is_stuck && self.outbox.has_next_part(), "Space", "next part"),
            (matches!(delivery, Some(Delivery::Offered | Delivery::Failed)), "p", "print it"),
            (true, "u", "undo"),
            (true, "?", "keys"),
            (true, "q", "quit"),
        ];
        if self.keyboard.is_some() {
            let keys = keys.into_iter().filter(|(shown, ..)| *shown);
            self.screen.print(&Line::keys(keys.map(|(_, key, meaning)| (key, meaning))));
        }
    }

    /// Whether the input meant anything.
    pub fn obey(&mut self, input: Input, watcher: Option<&mut Watcher>) -> bool {
        let has_text = !self.outbox.text().is_empty();
        match input {
            Input::Paste(text) => _ = self.take_paste(&text),
            Input::Key(KeyCode::Enter) if self.clipboard.is_some() => match self.read_clipboard() {
                Ok(text) => {
                    watcher.into_iter().for_each(|watcher| watcher.knows(Fingerprint::of(&text)));
                    self.take_clipboard(&text);
                }
                Err(error) => self.screen.say(Tone::Bad, error.to_string()),
            },
            Input::Key(KeyCode::Char(':')) => {
                let typed = self.keyboard.as_ref().and_then(|keyboard| keyboard.read_line(": "));
                typed.filter(|line| !line.is_empty()).and_then(|line| self.take_paste(&line));
            }
            Input::Key(KeyCode::Char('b')) => self.send_first_boot(),
            Input::Key(KeyCode::Char('u')) => self.revert("undo", |(undo, _)| undo),
            Input::Key(KeyCode::Char('r')) => self.revert("redo", |(_, redo)| redo),
            Input::Key(KeyCode::Char('c')) if has_text => self.outbox.copy(Replacing::Anything),
            Input::Key(KeyCode::Char(' ')) if self.outbox.has_next_part() => self.outbox.next_part(),
            Input::Key(KeyCode::Char('h')) if has_text => self.outbox.halve(),
            Input::Key(KeyCode::Char('p')) if has_text => {
                self.outbox.print();
                self.refreshed.clear();
            }
            Input::Key(KeyCode::Char('?')) => {
                for (key, meaning) in KEYS {
                    let key = Line::led(Tone::Accent, format!("{key:>6}  "));
                    self.screen.print(&key.push(Tone::Plain, meaning));
                }
                return false;
            }
            _ => return false,
        }
        true
    }

    /// Something was copied. Of what is not a bundle, nothing is shown or kept.
    fn consider(&mut self, sighting: Sighting) -> bool {
        let text = match sighting {
            Sighting::Text(text) => text,
            Sighting::Trouble(trouble) => {
                self.screen.say(Tone::Warn, trouble);
                return false;
            }
        };
        let plan = Plan::new(text.as_bytes(), &self.env);
        let verdict = judge(&text, &plan, &self.env);
        if verdict == Verdict::Bundle {
            self.round(&plan, Replacing::Only(Some(Fingerprint::of(&text))));
        } else if verdict == Verdict::Doubtful && self.keyboard.is_some() {
            self.screen.say(Tone::Dim, "Left that copy alone. If it is for Forge, press Enter.");
        }
        verdict == Verdict::Bundle
    }

    pub fn read_clipboard(&self) -> Result<String, ClipboardError> {
        let _spinner = Spinner::start(self.screen, "Reading the clipboard");
        self.clipboard.as_ref().map_or(Ok(String::new()), |clipboard| clipboard.read())
    }

    pub fn take_clipboard(&mut self, text: &str) -> Option<Run> {
        self.take(text, "The clipboard holds", Some(Fingerprint::of(text)))
    }

    pub fn take_paste(&mut self, text: &str) -> Option<Run> {
        let held = self.read_clipboard().ok().and_then(|held| Fingerprint::of_content(&held));
        self.take(text, "That is", held)
    }

    /// The person handed this text over, so an alias or a bare diff counts too.
    fn take(&mut self, text: &str, subject: &str, held: Option<Fingerprint>) -> Option<Run> {
        let plan = Plan::new(text.as_bytes(), &self.env);
        let what = match judge(text, &plan, &self.env) {
            Verdict::OwnOutput => "Forge's own output, which goes to the chat",
            Verdict::Other => "no bundle",
            _ => return self.round(&plan, Replacing::Only(held)),
        };
        self.screen.say(Tone::Warn, format!("{subject} {what}. Copy the assistant's reply."));
        None
    }

    fn round(&mut self, plan: &Plan, replacing: Replacing) -> Option<Run> {
        self.settle_last_packet();
        let (env, options) = (&self.env, &self.options);
        self.rule();
        let run = match &self.keyboard {
            _ if self.yes || options.dry_run || !plan.changes_something() => {
                Some(with_progress(env, |env| plan.execute(env, options)))
            }
            Some(keyboard) => ask_and_run(keyboard, plan, env, options),
            None => Some(plan.only_inspect(env, options, NO_ONE_TO_ASK)),
        };
        match &run {
            Some(run) => self.report(run, replacing),
            None => self.screen.say(Tone::Dim, "Set aside. Nothing ran, and nothing was copied."),
        }
        run
    }

    fn report(&mut self, run: &Run, replacing: Replacing) {
        // On a terminal Ctrl-C has ended the command, and the loop goes on.
        if self.keyboard.is_some() {
            signals::take_cancel();
        }
        self.screen.print_all(&summary(run, self.screen.width()));
        self.outbox.send_packet(crate::render_standard(run), replacing);
        self.refreshed.clone_from(&run.refreshed);
    }

    /// The session moves on. If its last packet never left, the assistant has not seen the lines in it.
    fn settle_last_packet(&mut self) {
        let unseen = std::mem::take(&mut self.refreshed);
        if self.outbox.is_stuck()
            && !unseen.is_empty()
            && let Err(error) =
                History::open(&self.env).and_then(|history| unseen.iter().try_for_each(|path| history.make_stale(path)))
        {
            self.screen.say(Tone::Bad, error.to_string());
        }
    }

    fn rule(&self) {
        if self.keyboard.is_some() {
            self.screen.say(Tone::Dim, "─".repeat(self.screen.width().min(72)));
        }
    }

    pub fn send_first_boot(&mut self) {
        self.settle_last_packet();
        let text = with_progress(&self.env, crate::first_boot_text);
        self.outbox.send("the first-boot text", text, Replacing::Anything);
    }

    fn revert(&mut self, verb: &str, pick: impl FnOnce((Option<StoredRun>, Option<StoredRun>)) -> Option<StoredRun>) {
        forge_core::recover(&self.env).iter().for_each(|note| self.screen.say(Tone::Warn, note));
        let target = match History::peek(&self.env).and_then(|it| it.undo_and_redo()).map(pick) {
            Ok(Some(target)) => target,
            Ok(None) => return self.screen.say(Tone::Dim, format!("There is nothing to {verb}.")),
            Err(error) => return self.screen.say(Tone::Bad, error.to_string()),
        };
        self.settle_last_packet();
        self.rule();
        let title = Line::new(Tone::Plain, format!("Taking back {}", target.summary));
        self.screen.print(&title.cut(self.screen.width()));
        // The person may not pass this packet on, so the assistant's line numbers go stale.
        let options = Options { delivered: false, ..self.options.clone() };
        let bundle = format!("REVERT {}\n", target.id);
        let run = with_progress(&self.env, |env| crate::run_text(bundle, env, &options));
        self.report(&run, Replacing::Only(None));
    }
}
