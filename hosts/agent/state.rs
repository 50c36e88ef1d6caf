//! All that a task or a conversation runs with, and how it is put together.

use std::sync::atomic::Ordering::SeqCst;

use forge_core::{Project, Reader};

use super::audience::Audience;
use super::changes::adopt_killed_run;
use super::check::Check;
use super::conversation::{Conversation, Record};
use super::model::Model;
use super::options::{AgentArgs, AgentSettings};
use super::store::{self, Store};
use super::worktree::Worktree;
use super::{Result, protect};
use crate::driver::{Driver, Patterns, Start};

pub struct Agent<'a> {
    pub driver: Driver,
    pub model: Model,
    pub check: Option<Check>,
    pub settings: AgentSettings,
    pub store: Store,
    pub conversation: Conversation,
    pub worktree: Option<Worktree>,
    pub audience: &'a dyn Audience,
    /// Whether the person answers each task with the next.
    pub is_conversation: bool,
    /// The first-boot text. It stays the same from turn to turn, so that services can cache it.
    pub briefing: String,
}

impl<'a> Agent<'a> {
    /// All that can be wrong with the flags is found before a worktree is made.
    pub fn start(
        args: &AgentArgs,
        mut start: Start,
        settings: AgentSettings,
        audience: &'a dyn Audience,
    ) -> Result<Self> {
        let settings = args.applied_to(settings);
        start.env.protected = protect::rule(&settings.protect, &start.env.root)?;
        // A reply that is a diff, or starts with a word such as `test`, is prose here.
        start.env.registry.find_patch = None;
        start.env.registry.expand_alias = None;

        let mut driver = Driver::open(start.clone(), Reader::Chat, args.mode())?;
        let mut store = Store::new(&driver.project);
        let model = Model::choose(args, &settings, store.recall(store::MODEL)?.pop().unwrap_or_default())?;
        let conversation = conversation_for(args, &store)?;
        if model.is_newly_named {
            store.remember(store::MODEL, &model.choice)?;
        }
        if let Some(command) = &args.verify {
            store.remember_command(store::VERIFY, command)?;
        }
        let check_setting = args.verify.clone().or(store.recall(store::VERIFY)?.pop());

        let mut worktree = None;
        if args.worktree {
            start.env.root = worktree.insert(Worktree::create(&start.env.root, &conversation.id)?).root.clone();
            driver = Driver::open(start, Reader::Chat, args.mode())?;
            store = Store::new(&driver.project);
            store.remember(store::MODEL, &model.choice)?;
            if let Some(command) = &check_setting {
                store.remember_command(store::VERIFY, command)?;
            }
        }
        driver.policy.allow = Patterns::new(&settings.allow);
        driver.policy.deny = Patterns::new(&settings.deny);
        let mut agent = Agent {
            check: Check::named(check_setting.as_deref(), &driver.project),
            is_conversation: false,
            briefing: String::new(),
            conversation: conversation.clone(),
            driver,
            model,
            settings,
            store,
            worktree,
            audience,
        };
        agent.take_up(conversation)?;
        if let Some(name) = args.name.clone() {
            agent.record(Record::Named { name })?;
        }
        Ok(agent)
    }

    /// Goes on with this conversation. One that was killed may end in a bundle with no packet.
    pub fn take_up(&mut self, conversation: Conversation) -> Result<()> {
        self.driver.options.reader = Reader::Conversation(conversation.id.clone());
        self.conversation = conversation;
        if let Some(outcome) = adopt_killed_run(&self.driver, &mut self.conversation)? {
            self.warn(&format!("Forge was stopped during the last bundle. {outcome}"));
        }
        if let Some(Record::Reply { text, .. }) = self.conversation.records.last()
            && !self.driver.plan(text).ops().is_empty()
        {
            self.warn("Forge was stopped during the last bundle. `forge log` shows whether any of it ran.");
            self.note(
                "Forge was stopped before the packet for that bundle. `FORGE runs` shows whether any of it ran.",
            )?;
        }
        self.briefing = crate::briefing::first_boot(self.project(), &self.driver.options).0;
        Ok(())
    }

    pub fn project(&self) -> &Project {
        &self.driver.project
    }

    /// Whether the person has stopped the work since the last call.
    pub fn take_cancel(&self) -> bool {
        self.driver.env().cancel.swap(false, SeqCst)
    }

    pub fn record(&mut self, record: Record) -> Result<()> {
        self.store.add(&mut self.conversation, record)
    }

    /// Tells the model.
    pub fn note(&mut self, text: &str) -> Result<()> {
        self.record(Record::Note { text: text.into() })
    }

    /// Tells the person.
    pub fn say(&self, text: &str) {
        self.audience.say(&self.project().mask(text));
    }

    pub fn warn(&self, text: &str) {
        self.audience.warn(&self.project().mask(text));
    }
}

fn conversation_for(args: &AgentArgs, store: &Store) -> Result<Conversation> {
    if !args.continue_last && args.resume.is_none() {
        return Ok(store::new_conversation());
    }
    let earlier = store.find(args.resume.as_deref())?;
    match args.fork {
        Some(prompt) => store.fork(&earlier, prompt),
        None => Ok(earlier),
    }
}
