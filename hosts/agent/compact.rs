//! Making room in the model's context.

use forge_core::Environment;

use super::Result;
use super::conversation::Record;
use super::provider::{Message, Request, Role, Stop};
use super::session::Session;
use crate::terminal::Spinner;

const SUMMARISER: &str = "You summarise a coding session, so that the work can go on from your summary alone.";
const SUMMARISE: &str = "Summarise the session so far: what the user wants and has ruled out, what was learnt, which \
                         files were changed and how, the ids of runs worth fetching again, what fails, and what is \
                         left to do. Write no bundle.";

impl Session {
    /// Some servers drop the start of a long conversation without a word, so Forge does not wait to be told.
    pub fn keep_within_context(&mut self) -> Result<()> {
        while self.request().estimated_tokens() > self.settings.context_tokens && self.compact_the_past()? {}
        Ok(())
    }

    /// Takes the next step that frees some of a full context. False if there is none left.
    pub fn make_room(&mut self) -> Result<bool> {
        if self.compact_the_past()? {
            return Ok(true);
        }
        // Even the last packet is too much, so later ones must be smaller.
        self.env.budget = (self.env.budget / 4).max(Environment::SMALLEST_BUDGET);
        self.shrink(self.conversation.records.len())
    }

    /// For `/compact`.
    pub fn compact_all(&mut self) -> Result<bool> {
        let all = self.conversation.records.len();
        Ok(self.summarise(all)? || self.shrink(all)?)
    }

    /// Shrinking comes first, since it costs nothing and every packet can be fetched again.
    fn compact_the_past(&mut self) -> Result<bool> {
        let past = self.conversation.records.iter().rposition(Record::is_reply).unwrap_or(0);
        Ok(self.shrink(past)? || self.summarise(past)?)
    }

    fn shrink(&mut self, before: usize) -> Result<bool> {
        let done = self.conversation.shrunk().max(self.conversation.summary().0);
        let is_long =
            |record: &Record| matches!(record, Record::Packet { text, brief, .. } if brief.len() < text.len());
        if !self.conversation.records.iter().take(before).skip(done).any(is_long) {
            return Ok(false);
        }
        self.say("Shortened old packets to make room; the model can fetch them again.");
        self.record(Record::Shrunk { before }).map(|()| true)
    }

    fn summarise(&mut self, before: usize) -> Result<bool> {
        if !self.conversation.records.iter().take(before).skip(self.conversation.summary().0).any(Record::is_reply) {
            return Ok(false);
        }
        let mut messages = self.conversation.messages_of(before, self.conversation.shrunk());
        match messages.last_mut() {
            Some(last) if last.role == Role::User => last.content.extend(["\n\n", SUMMARISE]),
            _ => messages.push(Message { role: Role::User, content: SUMMARISE.into() }),
        }
        let spinner = Spinner::start(self.screen, "Summarising");
        let answer = self.model.complete(&Request { system: SUMMARISER.into(), messages }, &mut |_| {});
        drop(spinner);
        let why_not = match answer {
            Ok(reply) if reply.stop == Stop::Finished => {
                self.say("Replaced the conversation so far with the model's summary.");
                let summary = Record::Summary { text: self.mask(&reply.text), before, usage: reply.usage };
                return self.record(summary).map(|()| true);
            }
            Ok(reply) => reply.stop.to_string(),
            Err(failure) => failure.to_string(),
        };
        self.warn(&format!("No summary: {why_not}."));
        Ok(false)
    }
}
