//! DIFF: what a run did, or what has changed since a checkpoint.

use forge_core::bundle::Args;
use forge_core::output::Section;
use forge_core::wording::{count, escape, some_of};
use forge_core::workspace::{Change, Diffs, Node};
use forge_core::{Action, Context, Directive, Effect, Failure, LineRange, Op, Outcome, Spec, Target};

pub const SPEC: Spec = Spec {
    name: "DIFF",
    summary: "Show what a run changed, or what has changed since a checkpoint.",
    target: Target::Subcommand,
    directives: &[Directive::choice("MODE", &MODES, "`compact` gives only counts and line ranges.")],
    blocks: &[],
    help: include_str!("diff.md"),
    extension: false,
    check,
};

const MODES: [(&str, bool); 2] = [("full", false), ("compact", true)];

struct Diff {
    subject: String,
    compact: bool,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let header = args.target().to_owned();
    let mut words: Vec<_> = header.split_whitespace().collect();
    let last = words.last().and_then(|word| MODES.iter().find(|(mode, _)| mode.eq_ignore_ascii_case(word)));
    let in_header = last.and_then(|(_, compact)| words.pop().map(|_| *compact));
    let compact = args.choice("MODE", &MODES).or(in_header).unwrap_or(false);
    match words[..] {
        [] => Some(Box::new(Diff { subject: "latest".into(), compact })),
        [subject] => Some(Box::new(Diff { subject: subject.into(), compact })),
        _ => args.problem("DIFF takes current, latest, a run's id or a checkpoint's name, and then full or compact"),
    }
}

impl Op for Diff {
    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn action(&self) -> Option<Action> {
        Some(Action::Run(self.subject.clone()))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let mut section = Section::default();
        let (changes, title) = if self.subject.eq_ignore_ascii_case("current") {
            (cx.changes()?, "this run".into())
        } else if let Some(checkpoint) = cx.checkpoints().get(&self.subject)?.filter(|_| self.subject != "latest") {
            let since = cx.checkpoints().changes_since(&checkpoint)?;
            if !since.left.is_empty() {
                section.add_note(format!("Not compared, being over the snapshot limits: {}.", some_of(since.left, 10)));
            }
            if !since.differing.is_empty() {
                section.add_note(format!("Ignored files that differ: {}.", some_of(since.differing, 10)));
            }
            (since.changes, format!("since checkpoint {}", self.subject))
        } else {
            let run = cx.find_run(&self.subject)?;
            let changes = cx.workspace.history()?.changes(run.key)?;
            let has_drifted = |change: &&Change| {
                !cx.workspace.node(&change.path).is_ok_and(|now| Node::same_content(now, change.after))
            };
            let drifted = some_of(Change::notable(&changes).filter(has_drifted).map(|change| &change.path), 20);
            if !drifted.is_empty() {
                section.add_note(format!("Changed again since: {drifted}."));
            }
            (changes, format!("run {}", run.id))
        };

        let diffs = if self.compact {
            Change::notable(&changes).map(|change| compact(cx, change)).collect::<Result<_, _>>()?
        } else {
            Diffs::of(cx.workspace).unified(&changes)?
        };
        let files = diffs.len();
        let section = diffs.into_iter().filter(|diff| !diff.is_empty()).fold(section, Section::quote);
        Ok(Outcome::new(format!("{title}: {}", count(files, "file"))).show(section))
    }
}

fn compact(cx: &Context, change: &Change) -> Result<String, Failure> {
    let mut row = format!("{} — {}", escape(&change.path.to_string()), change.kind().word());
    if let Some(diff) = Diffs::of(cx.workspace).lines(change)? {
        let (added, removed) = diff.counts();
        let ranges = diff.changes().map(|(_, new)| LineRange::new(new.start + 1, new.end.max(new.start + 1)));
        row += &format!(" · +{added} -{removed}");
        if change.before.is_some() && change.after.is_some() && added + removed > 0 {
            row += &format!(" · at {}", some_of(ranges, 8));
        }
    }
    Ok(row + "\n")
}
