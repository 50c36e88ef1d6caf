//! How a task ended: for the person, for CI and for the end hooks.

use std::process::ExitCode;

use forge_core::ChangedFile;
use forge_core::wording::count;
use forge_core::workspace::Change;
use serde_json::{Value, json};

use super::changes::with_net_changes;
use super::conversation::{Record, usage_of};
use super::provider::Usage;
use super::session::Session;
use super::turns::Ending;
use super::verify::{self, Flag};
use super::{Result, quoted};
use crate::terminal::{Line, Tone};

/// Goes up only when a field is removed or changes its meaning.
const VERSION: u32 = 1;
/// Flagged files are all listed, beyond these.
const MOST_FILES_LISTED: usize = 40;

pub struct Report<'s> {
    session: &'s Session,
    ending: Ending,
    files: Vec<(ChangedFile, Option<Flag>)>,
    runs: Vec<String>,
    /// Runs that history has pruned, whose changes are neither listed nor revertible.
    pruned: usize,
}

impl<'s> Report<'s> {
    pub fn new(session: &'s Session, ending: Ending) -> Result<Self> {
        let runs = session.conversation.standing_runs(session.conversation.current_task());
        let (files, pruned) = with_net_changes(&session.env, &runs, |workspace, changes, pruned| {
            let flags =
                Change::notable(changes).map(|change| verify::flag(change, session.check.as_deref(), workspace));
            (workspace.describe(changes, false).into_iter().zip(flags).collect(), pruned)
        })?;
        Ok(Self { session, ending, files, runs, pruned })
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self.ending {
            Ending::Verified => 0,
            Ending::Unverified | Ending::Answered => 3,
            Ending::Interrupted | Ending::Stopped(_) => 1,
        })
    }

    fn task(&self) -> &[Record] {
        self.session.conversation.current_task()
    }

    fn turns(&self) -> usize {
        self.task().iter().filter(|record| record.is_reply()).count()
    }

    /// The model's last words, if it finished.
    pub fn answer(&self) -> Option<&str> {
        let last =
            self.task().iter().rev().find_map(|it| if let Record::Reply { text, .. } = it { Some(text) } else { None });
        last.map(|text| text.trim()).filter(|_| !matches!(self.ending, Ending::Interrupted | Ending::Stopped(_)))
    }

    fn undo_command(&self) -> Option<String> {
        (!self.runs.is_empty()).then(|| self.session.shell_command("--undo"))
    }

    pub fn to_json(&self) -> Value {
        let Session { conversation, model, check, permissions, worktree, .. } = self.session;
        let (outcome, reason) = match &self.ending {
            Ending::Verified => ("verified", None),
            Ending::Unverified | Ending::Answered => ("unverified", None),
            Ending::Interrupted => ("interrupted", None),
            Ending::Stopped(reason) => ("stopped", Some(self.session.mask(reason))),
        };
        let file = |(file, flag): &(ChangedFile, Option<Flag>)| {
            let (added, removed) = file.lines.unzip();
            json!({ "path": file.path, "change": file.kind.word(), "added": added, "removed": removed, "flag": flag })
        };
        let worktree = worktree.as_ref().map(|it| {
            json!({ "path": it.path.to_string_lossy(), "branch": it.branch, "merge": it.merge_command(), "drop": it.drop_command() })
        });
        let usage = usage_of(self.task());
        let tokens = json!({ "input": usage.input, "output": usage.output, "estimated": usage.estimated, "cached": usage.cached });
        json!({
            "version": VERSION, "outcome": outcome, "reason": reason, "answer": self.answer(),
            "check": check.as_ref().map(|check| self.session.mask(check)),
            "changed_files": Value::from_iter(self.files.iter().map(file)),
            "turns": self.turns(), "tokens": tokens, "cost": usage.cost(), "runs": self.runs, "pruned_runs": self.pruned,
            "undo": self.undo_command(), "conversation": conversation.id, "model": model.label(),
            "sandbox": permissions.confinement.describe(), "worktree": worktree,
        })
    }

    pub fn lines(&self) -> Vec<Line> {
        let check = self.session.check.as_deref().unwrap_or_default();
        let (tone, headline) = match &self.ending {
            Ending::Answered => return Vec::new(),
            Ending::Verified => (Tone::Good, format!("Verified: `{check}` passes.")),
            Ending::Unverified => (Tone::Warn, "Finished, with nothing to verify.".into()),
            Ending::Interrupted => (Tone::Warn, "Interrupted, and not verified.".into()),
            Ending::Stopped(reason) => {
                (Tone::Bad, format!("Stopped, and not verified: {}.", reason.trim_end_matches('.')))
            }
        };
        let mut lines = vec![Line::default(), Line::new(tone, self.session.mask(&headline))];
        let listed =
            self.files.iter().enumerate().filter(|(index, (_, flag))| *index < MOST_FILES_LISTED || flag.is_some());
        lines.extend(listed.clone().map(|(_, (file, flag))| {
            let flag = match flag {
                Some(Flag::Test) => "  ! changes a test",
                Some(Flag::DefinesCheck) => "  ! defines the check",
                None => "",
            };
            let name = Line::led(Tone::Plain, "  ").push(Tone::Strong, &file.path);
            name.push(Tone::Dim, format!("  {}", file.summary())).push(Tone::Warn, flag)
        }));
        if let rest @ 1.. = self.files.len() - listed.count() {
            lines.push(Line::new(Tone::Dim, format!("  and {}", count(rest, "more file"))));
        }
        if self.pruned > 0 {
            let runs = count(self.pruned, "early run");
            lines.push(Line::new(Tone::Warn, format!("History no longer holds {runs}, so this list may be short.")));
        }
        let (files, turns) = (count(self.files.len(), "file"), count(self.turns(), "turn"));
        lines.push(Line::new(Tone::Dim, format!("{files} changed · {turns} · {}", tokens(usage_of(self.task())))));
        lines
    }

    /// Commands to copy, which must not be wrapped.
    pub fn next_steps(&self) -> String {
        let undo = self.undo_command().map(|command| format!("Undo it all:  {command}\n"));
        undo.unwrap_or_default() + &self.session.ways_on()
    }
}

impl Session {
    /// A command on this conversation that works from the folder where Forge was started.
    fn shell_command(&self, flag: &str) -> String {
        let is_here =
            std::env::current_dir().and_then(|here| here.canonicalize()).is_ok_and(|here| here == self.env.root);
        let project = if is_here { String::new() } else { format!(" --project {}", quoted(&self.env.root)) };
        format!("forge agent{}{project} {flag} {}", self.location_flags, self.conversation.id)
    }

    pub fn ways_on(&self) -> String {
        let resume =
            self.conversation.prompts().next().map(|_| format!("Go on:        {}\n", self.shell_command("--resume")));
        let worktree = self.worktree.as_ref();
        let worktree =
            worktree.map(|it| format!("Merge:        {}\nDrop:         {}\n", it.merge_command(), it.drop_command()));
        resume.into_iter().chain(worktree).collect()
    }

    /// Ends a task: makes its report, and gives that to the end hooks.
    pub fn finish(&self, ending: Ending) -> Result<Report<'_>> {
        let report = Report::new(self, ending)?;
        for failure in self.hooks.end(report.to_json(), &self.env) {
            self.warn(&format!("An end hook failed: {failure}"));
        }
        Ok(report)
    }
}

pub fn tokens(usage: Usage) -> String {
    format!("{}{} tokens in, {} out", if usage.estimated { "about " } else { "" }, usage.input, usage.output)
}
