//! All that a task or a conversation runs with, and how it is put together.

use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::sync::Arc;

use forge_core::{DirectLauncher, Environment, Launcher, Options, Run};

use super::changes::adopt_killed_run;
use super::conversation::{Conversation, Record};
use super::display::ReplyView;
use super::model::Model;
use super::options::{AgentArgs, AgentSettings};
use super::patterns::Patterns;
use super::permissions::{self, Confinement, Mode, Permissions};
use super::provider::{Failure, Reply, Request};
use super::store::{self, Store};
use super::worktree::Worktree;
use super::{Result, verify};
use crate::hooks::HookSettings;
use crate::keys;
use crate::sandbox::Sandbox;
use crate::settings::Settings;
use crate::setup::Setup;
use crate::terminal::{Keyboard, Screen, Tone, signals, summary};

pub struct Session {
    pub env: Environment,
    pub options: Options,
    pub settings: AgentSettings,
    pub hooks: HookSettings,
    pub permissions: Permissions,
    pub model: Model,
    pub check: Option<String>,
    pub store: Store,
    pub conversation: Conversation,
    pub is_conversation: bool,
    pub worktree: Option<Worktree>,
    pub screen: Screen,
    /// The first-boot text. It stays the same from turn to turn, so that services can cache it.
    pub briefing: String,
    /// The `--home` and `--config` that printed commands must repeat.
    pub location_flags: String,
}

impl Session {
    /// All that can be wrong with the flags is found before a worktree is made.
    pub fn start(args: &AgentArgs, setup: Setup, options: Options, is_conversation: bool) -> Result<Session> {
        let Setup { mut env, settings: all } = setup;
        let mut settings = all.agent.clone();
        settings.max_turns = args.max_turns.unwrap_or(settings.max_turns);
        settings.token_budget = args.token_budget.unwrap_or(settings.token_budget);
        settings.protect.extend(args.protect.iter().cloned());
        env.protected = permissions::protection(&settings.protect, &env.root)?;
        env.cancel = signals::cancel_flag();
        // A reply that is a diff, or starts with a word such as `test`, is prose here.
        (env.registry.find_patch, env.registry.expand_alias) = (None, None);

        let mut store = Store::open(&env)?;
        let model = Model::choose(args, &settings, store.recall(store::MODEL)?.pop().unwrap_or_default())?;
        let verify_setting = args.verify.clone().or(store.recall(store::VERIFY)?.pop());
        let conversation = match (args.continue_last || args.resume.is_some(), args.fork) {
            (false, _) => store::new_conversation(),
            (true, None) => store.find(args.resume.as_deref())?,
            (true, Some(prompt)) => store.fork(&store.find(args.resume.as_deref())?, prompt)?,
        };
        let remember = |store: &Store, env: &Environment| -> Result<()> {
            if model.is_newly_named || args.worktree {
                store.remember(store::MODEL, &model.choice)?;
            }
            let given = verify_setting.as_ref().filter(|_| args.verify.is_some() || args.worktree);
            given.map_or(Ok(()), |command| remember_check(store, env, command))
        };
        remember(&store, &env)?;

        let worktree = args.worktree.then(|| Worktree::create(&env.root, &conversation.id)).transpose()?;
        if let Some(worktree) = &worktree {
            env.root = worktree.root.clone();
            store = Store::open(&env)?;
            remember(&store, &env)?;
        }
        let confinement = confine(&mut env, &all, args.no_sandbox);
        let (allow, deny) = (Patterns::new(&settings.allow), Patterns::new(&settings.deny));
        let mut session = Session {
            permissions: Permissions { mode: args.mode(), confinement, allow, deny },
            check: verify::command(verify_setting.as_deref(), &env.root),
            briefing: crate::first_boot_text(&env),
            screen: Screen::stderr(),
            hooks: all.hooks,
            location_flags: String::new(),
            env,
            options,
            settings,
            model,
            store,
            conversation,
            is_conversation,
            worktree,
        };
        if let Some(name) = args.name.clone() {
            session.record(Record::Named { name })?;
        }
        session.introduce();
        session.mend()?;
        Ok(session)
    }

    fn introduce(&self) {
        let check = self.check.as_deref().unwrap_or("none");
        let (model, mode) = (self.model.label(), self.permissions.mode.name());
        self.say(&format!("{model} · {mode} · sandbox: {} · check: {check}", self.permissions.confinement.describe()));
        if let Some(worktree) = &self.worktree {
            self.say(&format!("Working in {}, on branch {}.", worktree.path.display(), worktree.branch));
            if worktree.left_changes_behind {
                self.warn("Your checkout has changes that are not committed. The worktree starts without them.");
            }
        }
        if self.permissions.mode == Mode::Ask && Keyboard::open().is_none() {
            self.warn("There is no terminal to ask on, so changes will be refused. See --accept-edits and --yes.");
        }
        if self.model.truncates_silently() {
            self.warn("Ollama drops what does not fit, without a word. Start it with OLLAMA_CONTEXT_LENGTH=64000.");
        }
    }

    /// A conversation that was killed may end in a bundle with no packet.
    pub fn mend(&mut self) -> Result<()> {
        if let Some(outcome) = adopt_killed_run(&self.env, &self.store, &mut self.conversation)? {
            self.warn(&format!("Forge was stopped during the last bundle. {outcome}"));
        }
        let Some(Record::Reply { text, .. }) = self.conversation.records.last() else {
            return Ok(());
        };
        if !forge_core::Plan::new(text.as_bytes(), &self.env).ops().is_empty() {
            self.warn("Forge was stopped during the last bundle. `forge log` shows whether any of it ran.");
            self.note(
                "Forge was stopped before the packet for that bundle. `FORGE runs` shows whether any of it ran.",
            )?;
        }
        Ok(())
    }

    pub fn request(&self) -> Request {
        let mut rules = vec![
            "No one pastes here: Forge runs each bundle and sends you its packet. A reply with no bundle ends your \
             turn, so send one only when the task is done or you must ask me something. A diff in a reply is not run."
                .to_owned(),
        ];
        if self.permissions.mode == Mode::Plan {
            rules.push("This is plan mode: only reading runs. Look around, then answer in words.".into());
        } else if let Some(check) = &self.check {
            rules
                .push(format!("When you finish, Forge runs `{check}`, which must pass. Never weaken a test for that."));
        }
        if let Confinement::Sandbox(_) = self.permissions.confinement {
            rules.push("Commands have no network, and can write only to the project (not .git) and $TMPDIR.".into());
        }
        if !self.settings.protect.is_empty() {
            rules.push(format!("These paths cannot be changed: {}.", self.settings.protect.join(", ")));
        }
        // Such a server keeps the system text, and drops the task first.
        let task = self.conversation.prompts().next_back().filter(|_| self.model.truncates_silently());
        rules.extend(task.map(|task| format!("The task: {task}")));
        let system = format!("{}\n{}", self.briefing, self.mask(&rules.join("\n")));
        Request { system, messages: self.conversation.messages() }
    }

    pub fn ask_model(&mut self) -> Result<Reply, Failure> {
        let request = self.request();
        keys::with_secrets(&self.env, |secrets| {
            let mut view = ReplyView::new(self.screen, secrets);
            let reply = self.model.complete(&request, &mut |progress| view.show(progress));
            view.finish();
            reply
        })
    }

    pub fn record(&mut self, record: Record) -> Result<()> {
        self.store.add(&mut self.conversation, record)
    }

    pub fn note(&mut self, text: &str) -> Result<()> {
        self.record(Record::Note { text: text.into() })
    }

    pub fn mask(&self, text: &str) -> String {
        keys::mask(&self.env, text)
    }

    pub fn show(&self, run: &Run) {
        self.screen.print_all(&summary(run, self.screen.width()));
    }

    pub fn say(&self, text: &str) {
        self.screen.say(Tone::Dim, self.mask(text));
    }

    pub fn warn(&self, text: &str) {
        self.screen.say(Tone::Warn, self.mask(text));
    }
}

/// A command with a secret in it is used, but not kept.
pub fn remember_check(store: &Store, env: &Environment, command: &str) -> Result<()> {
    if keys::mask(env, command) == command { store.remember(store::VERIFY, &command) } else { Ok(()) }
}

fn confine(env: &mut Environment, settings: &Settings, waived: bool) -> Confinement {
    env.launcher = Some(Arc::new(Unconfined));
    match (!waived).then(|| Sandbox::new(env, &settings.sandbox)) {
        None => Confinement::Waived,
        Some(Ok(sandbox)) => {
            let name = sandbox.name();
            env.launcher = Some(Arc::new(sandbox));
            Confinement::Sandbox(name)
        }
        Some(Err(error)) => {
            Screen::stderr().say(Tone::Warn, format!("Each command will ask, unless --no-sandbox, because {error}."));
            Confinement::Missing
        }
    }
}

struct Unconfined;

impl Launcher for Unconfined {
    fn command(&self, program: &OsStr, args: &[OsString]) -> std::io::Result<Command> {
        let mut command = DirectLauncher.command(program, args)?;
        keys::withhold(&mut command);
        Ok(command)
    }
}
