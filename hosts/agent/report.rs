//! How a task ended: for the person, for CI and for the end hooks.

use std::path::PathBuf;
use std::process::ExitCode;

use forge_core::ChangedFile;
use forge_core::wording::count;
use forge_core::workspace::Change;
use serde_json::{Value, json};

use super::check;
use super::conversation::{Record, usage_of};
use super::flags::{Flag, flag};
use super::provider::Usage;
use super::state::Agent;
use super::task::Ending;
use super::{Result, quoted};
use crate::hooks::HookSettings;
use crate::terminal::{Line, Tone};

/// Goes up only when a field is removed or changes its meaning.
const VERSION: u32 = 1;
/// Flagged files are all listed, beyond these.
const MOST_FILES_LISTED: usize = 40;

pub struct TaskReport<'s> {
    agent: &'s Agent<'s>,
    reporter: &'s Reporter,
    ending: Ending,
    files: Vec<(ChangedFile, Option<Flag>)>,
    runs: Vec<String>,
    /// Runs that history has pruned, whose changes are neither listed nor revertible.
    pruned: usize,
}

impl<'s> TaskReport<'s> {
    fn new(agent: &'s Agent, reporter: &'s Reporter, ending: Ending) -> Result<Self> {
        let runs = agent.conversation.standing_runs(agent.conversation.current_task());
        let project = agent.project();
        let (changes, pruned) = project.net_changes(&runs)?;
        let check = agent.check.as_ref().map(|check| check.command.as_str());
        let flags = Change::notable(&changes).map(|change| flag(change, check, project));
        let files = project.describe(&changes)?.into_iter().zip(flags).collect();
        Ok(Self { agent, reporter, ending, files, runs, pruned })
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(match self.ending {
            Ending::Verified => 0,
            Ending::Unverified | Ending::Answered => 3,
            Ending::Interrupted | Ending::Stopped(_) => 1,
        })
    }

    fn task(&self) -> &[Record] {
        self.agent.conversation.current_task()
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
        (!self.runs.is_empty()).then(|| self.reporter.shell_command(self.agent, "--undo"))
    }

    pub fn to_json(&self) -> Value {
        let Agent { conversation, model, check, driver, worktree, .. } = self.agent;
        let (outcome, reason) = match &self.ending {
            Ending::Verified => ("verified", None),
            Ending::Unverified | Ending::Answered => ("unverified", None),
            Ending::Interrupted => ("interrupted", None),
            Ending::Stopped(reason) => ("stopped", Some(self.agent.project().mask(reason))),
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
            "check": check.as_ref().map(|check| self.agent.project().mask(&check.command)),
            "changed_files": Value::from_iter(self.files.iter().map(file)),
            "turns": self.turns(), "tokens": tokens, "cost": usage.cost(), "runs": self.runs, "pruned_runs": self.pruned,
            "undo": self.undo_command(), "conversation": conversation.id, "model": model.label(),
            "sandbox": driver.policy.confinement.name(), "worktree": worktree,
        })
    }

    pub fn lines(&self) -> Vec<Line> {
        let check = check::describe(self.agent.check.as_ref());
        let (tone, headline) = match &self.ending {
            Ending::Answered => return Vec::new(),
            Ending::Verified => (Tone::Good, format!("Verified: `{check}` passes.")),
            Ending::Unverified => (Tone::Warn, "Finished, with nothing to verify.".into()),
            Ending::Interrupted => (Tone::Warn, "Interrupted, and not verified.".into()),
            Ending::Stopped(reason) => {
                (Tone::Bad, format!("Stopped, and not verified: {}.", reason.trim_end_matches('.')))
            }
        };
        let mut lines = vec![Line::default(), Line::new(tone, self.agent.project().mask(&headline))];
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
        undo.unwrap_or_default() + &self.reporter.ways_on(self.agent)
    }
}

/// Ends tasks, and says how to go on from them.
pub struct Reporter {
    pub hooks: HookSettings,
    /// The `--home` and `--config` that printed commands must repeat.
    pub location_flags: Vec<(&'static str, PathBuf)>,
}

impl Reporter {
    /// Makes a task's report, and gives that to the end hooks.
    pub fn finish<'s>(&'s self, agent: &'s Agent, ending: Ending) -> Result<TaskReport<'s>> {
        let report = TaskReport::new(agent, self, ending)?;
        let failures = self.hooks.end(report.to_json(), agent.driver.watched(agent.audience).env());
        for failure in failures {
            agent.warn(&format!("An end hook failed: {failure}"));
        }
        Ok(report)
    }

    pub fn ways_on(&self, agent: &Agent) -> String {
        let mut ways = String::new();
        if agent.conversation.prompts().next().is_some() {
            ways += &format!("Go on:        {}\n", self.shell_command(agent, "--resume"));
        }
        if let Some(worktree) = &agent.worktree {
            ways += &format!("Merge:        {}\nDrop:         {}\n", worktree.merge_command(), worktree.drop_command());
        }
        ways
    }

    /// A command on this conversation that works from the folder where Forge was started.
    fn shell_command(&self, agent: &Agent, flag: &str) -> String {
        let root = &agent.driver.env().root;
        let mut flags = self.location_flags.clone();
        if !std::env::current_dir().and_then(|here| here.canonicalize()).is_ok_and(|here| here == *root) {
            flags.push(("--project", root.clone()));
        }
        let flags: String = flags.iter().map(|(flag, path)| format!(" {flag} {}", quoted(path))).collect();
        format!("forge agent{flags} {flag} {}", agent.conversation.id)
    }
}

pub fn tokens(usage: Usage) -> String {
    format!("{}{} tokens in, {} out", if usage.estimated { "about " } else { "" }, usage.input, usage.output)
}
