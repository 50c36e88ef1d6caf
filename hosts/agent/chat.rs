//! The conversation at the terminal, and its commands.

use std::fs::File;
use std::io::Write;
use std::ops::ControlFlow::{self, Break, Continue};

use clap::ValueEnum;
use forge_core::wording::{count, nearest};
use forge_core::workspace::Change;

use super::changes::{undo_task, with_net_changes};
use super::conversation::{Conversation, Record, usage_of};
use super::editor::Editor;
use super::options::Format;
use super::permissions::Mode;
use super::session::{Session, remember_check};
use super::{AgentError, Result, report, store, verify};
use crate::skills;
use crate::terminal::{Line, Tone, signals};

const MOST_RECALLED: usize = 1000;

/// Name, arguments and help.
const COMMANDS: [(&str, &str, &str); 14] = [
    ("help", "", "this list"),
    ("model", "[[PROVIDER] MODEL [URL]]", "list the models, or change to one"),
    ("mode", "[plan|ask|accept-edits|yes]", "show or change what runs unasked"),
    ("verify", "[CMD|auto|off]", "run the check, or change it"),
    ("diff", "", "all that this conversation has changed"),
    ("undo", "", "undo the last task that changed files"),
    ("compact", "", "replace the conversation with a summary"),
    ("status", "", "model, sandbox, check and tokens"),
    ("new", "[NAME]", "start another conversation"),
    ("name", "NAME", "name this one"),
    ("resume", "[ID|NAME]", "list conversations, or go on with one"),
    ("fork", "[N]", "list the prompts, or go on in a copy from before one"),
    ("export", "[FILE.md|FILE.json]", "save this conversation"),
    ("quit", "", "leave (Ctrl-D does too)"),
];

pub fn converse(session: &mut Session) -> Result<()> {
    let words = COMMANDS.iter().map(|(name, ..)| name.to_string()).chain(skills::find_all(&session.env).into_keys());
    let mut typed: Vec<String> = session.store.recall(store::TYPED)?;
    let typed = typed.split_off(typed.len().saturating_sub(MOST_RECALLED));
    let mut editor = Editor::new(session.env.root.clone(), words.collect(), typed).map_err(AgentError::Terminal)?;
    session.recap();
    session.say("/help lists the commands.");
    while !signals::closing()
        && let Some(line) = editor.read(&session.status_line()).map_err(AgentError::Terminal)?
    {
        if line.trim().is_empty() {
            continue;
        }
        session.store.remember(store::TYPED, &session.mask(&line))?;
        match session.obey(line.trim()) {
            Ok(Continue(())) => {}
            Ok(Break(())) => break,
            Err(error @ AgentError::History(_)) => return Err(error),
            Err(error) => session.screen.say(Tone::Bad, error.to_string()),
        }
    }
    session.screen.print_unwrapped(&session.ways_on());
    Ok(())
}

/// The name and the rest of a line such as `/mode yes`. A path such as `/etc/hosts` is no command.
fn split_command(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix('/')?;
    let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    (!name.contains('/')).then(|| (name, rest.trim()))
}

impl Session {
    fn obey(&mut self, line: &str) -> Result<ControlFlow<()>> {
        match split_command(line).unwrap_or(("", line)) {
            ("quit" | "exit", _) => return Ok(Break(())),
            ("help", _) => self.help(),
            ("status", _) | ("mode", "") => self.status(),
            ("model", "") => self.model.show_all(self.screen)?,
            ("model", words) => {
                self.model.change(words)?;
                self.store.remember(store::MODEL, &self.model.choice)?;
            }
            ("mode", name) => self.permissions.mode = Mode::from_str(name, true).map_err(|_| usage("mode"))?,
            ("verify", "") if self.check.is_none() => self.say("There is no check. `/verify CMD` sets one."),
            ("verify", "") => _ = self.verify("The user ran the check, and it fails.")?,
            ("verify", command) => {
                remember_check(&self.store, &self.env, command)?;
                self.check = verify::command(Some(command), &self.env.root);
                self.say(&format!("The check is now: {}", self.check.as_deref().unwrap_or("none")));
            }
            ("diff", _) => self.diff()?,
            ("undo", _) => {
                let run = undo_task(&self.env, &self.options, &self.store, &mut self.conversation)?;
                self.show(&run);
            }
            ("compact", _) if self.compact_all()? => {}
            ("compact", _) => self.say("There is nothing to compact."),
            ("new", name) => {
                self.switch_to(store::new_conversation())?;
                if !name.is_empty() {
                    self.record(Record::Named { name: name.into() })?;
                }
            }
            ("name", "") => return Err(usage("name")),
            ("name", name) => self.record(Record::Named { name: name.into() })?,
            ("resume", "") => self.screen.say(Tone::Plain, self.store.list()?.join("\n")),
            ("resume", wanted) => self.switch_to(self.store.find(Some(wanted))?)?,
            ("fork", "") => self.list_prompts(),
            ("fork", number) => {
                self.switch_to(self.store.fork(&self.conversation, number.parse().map_err(|_| usage("fork"))?)?)?;
                self.say("The files are as they were; a fork copies only the conversation.");
            }
            ("export", file) => self.export(file)?,
            _ => {
                let ending = self.work(&self.with_skill(line)?)?;
                self.screen.print_all(&self.finish(ending)?.lines());
            }
        }
        Ok(Continue(()))
    }

    /// A prompt that starts with `/NAME` brings that skill with it.
    pub fn with_skill(&self, prompt: &str) -> Result<String> {
        let Some((name, rest)) = split_command(prompt) else { return Ok(prompt.into()) };
        let skills = skills::find_all(&self.env);
        if !skills.contains_key(&name.to_lowercase()) {
            let known = COMMANDS.iter().map(|(name, ..)| *name).chain(skills.keys().map(String::as_str));
            let near = nearest(name, known);
            // `/health returns 500` is a task.
            if !rest.is_empty() && (near.is_none() || !self.is_conversation) {
                return Ok(prompt.into());
            }
            let near = near.map(|near| format!(" Did you mean /{near}?")).unwrap_or_default();
            return Err(AgentError::Usage(format!("there is no command or skill /{name}.{near}")));
        }
        Ok(format!("{prompt}\n\nFollow the skill `{name}`:\n\n{}", skills::load(&self.env, name)?))
    }

    fn status_line(&self) -> String {
        let tokens = report::tokens(usage_of(&self.conversation.records));
        format!("{} · {} · {tokens}", self.model.label(), self.permissions.mode.name())
    }

    fn help(&self) {
        for (name, arguments, help) in COMMANDS {
            let line = Line::led(Tone::Accent, format!("/{name:8}")).push(Tone::Plain, help);
            self.screen.print(&line.push(Tone::Dim, format!("  {arguments}")));
        }
        let skills: Vec<_> = skills::find_all(&self.env).into_keys().map(|name| format!("/{name}")).collect();
        if !skills.is_empty() {
            self.screen.say(Tone::Plain, format!("Skills: {}", skills.join(" ")));
        }
        self.say("Tab completes. Alt-Enter, or \\ then Enter, adds a line. Ctrl-O opens $EDITOR. Ctrl-C stops a task.");
    }

    fn status(&self) {
        let conversation = &self.conversation;
        let name = conversation.name().map(|name| format!(" [{name}]")).unwrap_or_default();
        let rows = [
            ("Project", self.env.root.display().to_string()),
            ("Id", format!("{}{name}, {}", conversation.id, count(conversation.prompts().count(), "prompt"))),
            ("Model", format!("{} at {}", self.model.label(), self.model.address())),
            ("Mode", self.permissions.mode.name()),
            ("Sandbox", self.permissions.confinement.describe().into()),
            ("Check", self.mask(self.check.as_deref().unwrap_or("none"))),
            ("Used", report::tokens(usage_of(&conversation.records))),
            ("Context", format!("about {} tokens", self.request().estimated_tokens())),
        ];
        for (label, value) in rows {
            self.screen.print(&Line::led(Tone::Dim, format!("{label:9}")).push(Tone::Plain, value));
        }
    }

    fn diff(&self) -> Result<()> {
        let runs = self.conversation.standing_runs(&self.conversation.records);
        with_net_changes(&self.env, &runs, |workspace, changes, pruned| {
            if pruned > 0 {
                self.warn(&format!("History no longer holds {} of this conversation.", count(pruned, "run")));
            } else if changes.is_empty() {
                self.say("This conversation has changed nothing.");
            }
            for change in Change::notable(changes) {
                let _ = write!(std::io::stderr(), "{}", self.screen.paint_diff(&workspace.unified_diff(change)?));
            }
            Ok(())
        })?
    }

    fn switch_to(&mut self, conversation: Conversation) -> Result<()> {
        (self.conversation, self.briefing) = (conversation, crate::first_boot_text(&self.env));
        self.recap();
        self.mend()
    }

    fn recap(&self) {
        let (id, prompts) = (&self.conversation.id, self.conversation.prompts().count());
        match self.conversation.prompts().next_back() {
            Some(last) => {
                self.say(&format!("Conversation {id}, {}. The last: {}", count(prompts, "prompt"), store::title(last)))
            }
            None => self.say(&format!("Conversation {id}.")),
        }
    }

    fn list_prompts(&self) {
        let titles = self.conversation.prompts().map(store::title).chain(["(from here)".to_owned()]);
        for (title, number) in titles.zip(1..) {
            self.screen.print(&Line::led(Tone::Accent, format!("{number:3} ")).push(Tone::Plain, title));
        }
        self.say("`/fork N` goes on in a copy that holds all that came before N.");
    }

    fn export(&self, file: &str) -> Result<()> {
        let file = if file.is_empty() { format!("conversation-{}.md", self.conversation.id) } else { file.into() };
        let format = if file.ends_with(".json") { Format::Json } else { Format::Markdown };
        let text = store::export(&self.conversation, format);
        let written = File::create_new(&file).and_then(|mut new| new.write_all(text.as_bytes()));
        written.map_err(|source| AgentError::Write { name: file.clone(), source })?;
        self.say(&format!("Saved as {file}."));
        Ok(())
    }
}

fn usage(command: &str) -> AgentError {
    let arguments = COMMANDS.iter().find(|(name, ..)| *name == command).map_or("", |(_, arguments, _)| arguments);
    AgentError::Usage(format!("use /{command} {arguments}"))
}
