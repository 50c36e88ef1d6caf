//! REVERT: undo a run, around whatever has been done since.

use forge_core::bundle::Args;
use forge_core::output::Section;
use forge_core::wording::some_of;
use forge_core::workspace::{Change, Kind, Node, ProjectPath, Workspace};
use forge_core::{Action, Context, Directive, Effect, Failure, LineRange, Op, Outcome, Spec, Status, Target};

use crate::merge::merge;

pub const SPEC: Spec = Spec {
    name: "REVERT",
    summary: "Undo a run, keeping what was done since.",
    target: Target::Subcommand,
    directives: &[Directive::new("CONFIRM", "overwrite", "Where later edits overlap, give those up.")],
    blocks: &[],
    help: include_str!("revert.md"),
    extension: false,
    check,
};

const MOST_CONFLICTS_SHOWN: usize = 5;

struct Revert {
    run: String,
    force: bool,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    // A plain yes is accepted on any op, so it must not be what gives up someone's work.
    let force = args.text("CONFIRM").is_some_and(|word| word.eq_ignore_ascii_case("overwrite"));
    match args.target().split_whitespace().collect::<Vec<_>>()[..] {
        [run] => Some(Box::new(Revert { run: run.into(), force })),
        _ => args.problem("REVERT needs one run's id, or latest"),
    }
}

/// What undoing one change comes to.
enum Undoing {
    Nothing,
    Restore(Option<Node>),
    Merge(Vec<u8>),
    Conflict(Section),
}

impl Op for Revert {
    fn effect(&self) -> Effect {
        Effect::Edits
    }

    fn action(&self) -> Option<Action> {
        Some(Action::Run(self.run.clone()))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        self.revert(cx).map_err(|failure| Failure { status: Status::Io, ..failure })
    }
}

impl Revert {
    fn revert(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let run = cx.find_run(&self.run)?;
        let workspace = &mut *cx.workspace;
        let changes = workspace.history()?.changes(run.key)?;
        let (mut targets, mut merges, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
        for change in &changes {
            match undoing(workspace, change)? {
                Undoing::Nothing => {}
                Undoing::Restore(node) => targets.push((change.path.clone(), node)),
                Undoing::Merge(bytes) => merges.push((change, bytes)),
                Undoing::Conflict(evidence) => conflicts.push((change, evidence)),
            }
        }
        let overlapping = some_of(conflicts.iter().map(|(change, _)| &change.path), 10);
        if !conflicts.is_empty() && !self.force {
            let message =
                format!("Later changes overlap those of run {}, in {overlapping}. Nothing was reverted", run.id);
            let failure = Failure::new(Status::Io, message)
                .hint("Undo it by editing; or add CONFIRM: overwrite to give up the later changes to these files.");
            return Err(conflicts
                .into_iter()
                .take(MOST_CONFLICTS_SHOWN)
                .fold(failure, |failure, (_, evidence)| failure.show(evidence)));
        }
        for (change, _) in &conflicts {
            if workspace.kind(&change.path)?.is_some() {
                workspace.remove(&change.path)?;
            }
            targets.push((change.path.clone(), change.before));
        }
        let kept = workspace.restore(&targets)?;

        let mut message = match (changes.is_empty(), targets.is_empty() && merges.is_empty()) {
            (true, _) => format!("no change: run {} changed no file", run.id),
            (_, true) => format!("no change: run {} is already undone", run.id),
            _ => format!("undid run {}", run.id),
        };
        let merged: Vec<_> = merges.iter().map(|(change, _)| change.path.clone()).collect();
        for (change, bytes) in merges {
            workspace.put_bytes(&change.path, bytes)?;
            if let Some(mode) = mode_to_restore(change, workspace.node(&change.path)?) {
                workspace.set_mode(&change.path, |_| mode)?;
            }
        }
        let mut add =
            |what: &str, paths: String| message.extend((!paths.is_empty()).then(|| format!("; {what} {paths}")));
        add("kept later edits in", some_of(merged, 5));
        add("gave up later changes in", overlapping);
        add("left folders that are not empty:", some_of(kept, 5));
        cx.reverts(&run);
        Ok(Outcome::new(message))
    }
}

/// The mode from before the change, if the change set another and no one has since.
fn mode_to_restore(change: &Change, now: Option<Node>) -> Option<u32> {
    Node::mode_change(change.before, change.after)
        .filter(|(_, after)| now.and_then(|now| now.mode) == Some(*after))
        .map(|(before, _)| before)
}

fn undoing(workspace: &Workspace, change: &Change) -> Result<Undoing, Failure> {
    let (path, now) = (&change.path, workspace.node(&change.path)?);
    if Node::same_content(now, change.after) || Node::same_content(now, change.before) {
        let target = change.before.map(|before| match now.filter(|now| now.kind == before.kind) {
            Some(now) => Node { mode: mode_to_restore(change, Some(now)).or(now.mode), ..before },
            None => before,
        });
        return Ok(if Node::same(now, target) { Undoing::Nothing } else { Undoing::Restore(target) });
    }
    let as_text = |node: Option<Node>| {
        node.filter(|node| node.kind == Kind::File && matches!(workspace.text_at(*node), Ok(Some(_))))
    };
    match (as_text(change.before), as_text(change.after), as_text(now)) {
        (Some(before), Some(after), Some(now)) => merged(workspace, path, before, after, now),
        _ => {
            let since = if now.is_some() { "changed" } else { "deleted" };
            Ok(Undoing::Conflict(
                Section::default()
                    .note(format!("The run {} {path}, which has been {since} since.", change.kind().word())),
            ))
        }
    }
}

fn merged(workspace: &Workspace, path: &ProjectPath, before: Node, after: Node, now: Node) -> Result<Undoing, Failure> {
    let (base, ours, theirs) = (workspace.bytes_at(after)?, workspace.bytes_at(now)?, workspace.bytes_at(before)?);
    let conflict = match merge(&base, &ours, &theirs) {
        Ok(merged) if merged == ours => return Ok(Undoing::Nothing),
        Ok(merged) => return Ok(Undoing::Merge(merged)),
        Err(conflict) => conflict,
    };
    let mut evidence = Section::default();
    for (node, lines, title) in [
        (now, conflict.ours, format!("At its first conflict, {path} now reads:")),
        (before, conflict.theirs, "Before the run it read:".into()),
    ] {
        let text = workspace.text_at(node)?.unwrap_or_default();
        let lines = LineRange::new(lines.start + 1, lines.end.max(lines.start + 1)).widen(1);
        evidence = evidence.note(title).lines(&workspace.secrets().view(path.as_path(), text.as_str()), lines);
    }
    Ok(Undoing::Conflict(evidence))
}
