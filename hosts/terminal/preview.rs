//! What a bundle would do, for the person who approves it.

use forge_core::output::{Gutter, Row};
use forge_core::secrets::MASK;
use forge_core::wording::count;
use forge_core::workspace::ChangeKind;
use forge_core::{Action, ChangedFile, Effect, Environment, OpReport, Options, Plan, PlannedOp, Preview};

use super::summary::{failure, file_heading};
use super::{Line, Tone};

/// Rows of diff that even the smallest screen gets.
const FEWEST_ROWS: usize = 12;

/// Lines that are always shown, and lines that may be left to the pager.
struct Block {
    head: Vec<Line>,
    body: Vec<Line>,
}

impl Block {
    fn whole(head: Vec<Line>) -> Block {
        Block { head, body: Vec::new() }
    }
}

pub struct Proposal {
    pub preview: Preview,
    /// Whether an op fails before any command has run, so that the bundle is sure to fail.
    pub fails: bool,
    /// Whether anything would change before that.
    pub changes_first: bool,
    /// Such as `2 files and 1 command`.
    pub tally: String,
    blocks: Vec<Block>,
}

impl Proposal {
    pub fn new(plan: &Plan, env: &Environment, options: &Options) -> Proposal {
        let preview = plan.preview(env, options);
        let foreseeable = plan.foreseeable();
        let (sure, unsure) = plan.ops().split_at(foreseeable.ops().len());
        // The diffs must not include edits that a command may yet turn into something else.
        let shorter = (unsure.iter().any(|op| op.effect() == Effect::Edits)).then(|| foreseeable.preview(env, options));
        let files = &shorter.as_ref().unwrap_or(&preview).run.changes;
        let reports = &preview.run.ops;
        let failed = reports.iter().take(sure.len()).find(|op| is_stopping(op));
        let before_failure = sure.iter().take(failed.map_or(sure.len(), |op| op.number - 1));
        let changing: Vec<_> = before_failure.filter(|op| op.effect() != Effect::Reads).collect();

        let mut blocks: Vec<_> = files.iter().map(file_block).collect();
        let is_opaque = files.iter().any(hides_content);
        for op in &changing {
            if is_opaque || files.is_empty() || op.effect() == Effect::ChangesState {
                blocks.push(as_written(op, "as written"));
            }
        }
        if let Some(failed) = failed {
            blocks.push(Block::whole(vec![failure(failed, "✗ ", "will fail")]));
        }
        for op in unsure.iter().filter(|op| op.effect() != Effect::Reads) {
            let mut block = match op.effect() {
                Effect::Executes | Effect::UsesNetwork => action_block(op, env, failed.is_some()),
                _ => as_written(op, "as written, after a command"),
            };
            if let Some(report) = reports.get(op.number - 1).filter(|op| is_stopping(op)) {
                let doubt = format!("as things are now, this fails: {}", report.message);
                block.head.push(Line::led(Tone::Warn, "  ").push(Tone::Warn, doubt));
            }
            blocks.push(block);
        }

        let later = |effect| unsure.iter().filter(|op| op.effect() == effect).count();
        let state = changing.iter().filter(|op| op.effect() == Effect::ChangesState).count();
        let amounts = [
            (files.len(), "file"),
            (later(Effect::Executes), "command"),
            (later(Effect::UsesNetwork), "request"),
            (later(Effect::Edits), "later edit"),
            (later(Effect::ChangesState) + state, "alias or checkpoint change"),
        ];
        let amounts = amounts.iter().filter(|(n, _)| *n > 0).map(|(n, noun)| count(*n, noun));
        let tally = amounts.reduce(|a, b| format!("{a}, {b}")).unwrap_or("no change".into());
        let (fails, changes_first) = (failed.is_some(), !changing.is_empty());
        Proposal { preview, fails, changes_first, tally, blocks }
    }

    pub fn whole(&self) -> Vec<Line> {
        self.blocks.iter().flat_map(|block| block.head.iter().chain(&block.body)).cloned().collect()
    }

    /// Every heading and every command, and as much of each diff as keeps it all on one screen.
    pub fn brief(&self, width: usize, height: usize) -> Vec<Line> {
        let heads = self.blocks.iter().flat_map(|block| &block.head);
        let taken = heads.map(|line| line.wrap(width).len()).sum::<usize>();
        let room = height.saturating_sub(taken + 5).max(FEWEST_ROWS);
        let sizes =
            |block: &Block| block.body.iter().take(room + 1).map(|line| line.wrap(width).len()).collect::<Vec<_>>();
        let sizes: Vec<_> = self.blocks.iter().map(sizes).collect();
        let wanted: Vec<usize> = sizes.iter().map(|rows| rows.iter().sum()).collect();
        let fits = |share: &usize| wanted.iter().map(|rows| rows.min(share)).sum::<usize>() <= room;
        let share = (0..=room).rev().find(fits).unwrap_or(0);

        let mut lines = Vec::new();
        for ((block, sizes), wanted) in self.blocks.iter().zip(sizes).zip(wanted) {
            // A cut spends one of its rows on saying so.
            let (allowed, mut used) = (share.saturating_sub(usize::from(wanted > share)), 0);
            let shown = sizes.into_iter().take_while(|rows| {
                used += rows;
                used <= allowed
            });
            let shown = shown.count();
            lines.extend(block.head.iter().chain(block.body.iter().take(shown)).cloned());
            if let hidden @ 1.. = block.body.len() - shown {
                let more = format!("     … {}: [d]", count(hidden, "more line"));
                lines.push(Line::new(Tone::Warn, more));
            }
        }
        lines
    }
}

fn is_stopping(op: &OpReport) -> bool {
    op.status.is_failure() && op.effect != Effect::Reads
}

/// Whether the diff leaves out some of what would be written.
fn hides_content(file: &ChangedFile) -> bool {
    let is_masked = |row: Row| matches!(row.gutter, Gutter::Added(_)) && row.text.contains(MASK);
    let has_content = file.kind != ChangeKind::Deleted && !file.path.ends_with('/');
    (has_content && file.lines.is_none()) || file.diff.rows().any(is_masked)
}

fn file_block(file: &ChangedFile) -> Block {
    let (mut body, mut last_number) = (Vec::new(), None);
    for row in file.diff.rows() {
        let (tone, sign, number) = match row.gutter {
            Gutter::Added(number) => (Tone::Good, '+', Some(number)),
            Gutter::Removed => (Tone::Bad, '-', None),
            Gutter::Line(number) | Gutter::Context(number) => (Tone::Plain, ' ', Some(number)),
            Gutter::Note | Gutter::Quote => (Tone::Dim, ' ', None),
        };
        if let (Some(last), Some(number)) = (last_number, number)
            && number > last + 1
        {
            body.push(Line::new(Tone::Dim, "   ⋮"));
        }
        last_number = number.or(last_number);
        let gutter = match number {
            _ if row.continued => "     ↪ ".into(),
            Some(number) => format!("{number:4} {sign} "),
            None => format!("     {sign} "),
        };
        let gutter_tone = if sign == ' ' { Tone::Dim } else { tone };
        body.push(Line::code(gutter_tone, gutter).push(tone, row.text));
    }
    Block { head: vec![file_heading("", file)], body }
}

fn as_written(op: &PlannedOp, why: &str) -> Block {
    let head = Line::new(Tone::Strong, format!("{} {}", op.name, op.target)).push(Tone::Dim, format!("  {why}"));
    let body = op.source.split_terminator('\n').skip(1);
    let body = body.map(|line| Line::code(Tone::Dim, "  │ ").push(Tone::Plain, line));
    Block { head: vec![head], body: body.collect() }
}

/// A command or a request, of which nothing is ever left out.
fn action_block(op: &PlannedOp, env: &Environment, skipped: bool) -> Block {
    let is_command = op.effect() == Effect::Executes;
    let text = if let Some(Action::Command(script)) = op.action() { script } else { op.source.clone() };
    let (mark, tone) = (if is_command { "$ " } else { "→ " }, Tone::Warn);
    let lines = text.split_terminator('\n').map(|line| Line::code(tone, mark).push(Tone::Strong, line));
    let mut head: Vec<_> = lines.collect();
    if is_command && text.contains("FORGE_TEST") {
        let test = forge_ops::test_command(&env.root).unwrap_or("nothing".into());
        head.push(Line::led(Tone::Dim, "  ").push(Tone::Dim, format!("FORGE_TEST is {test}")));
    }
    if skipped {
        head.push(Line::new(Tone::Dim, "  skipped after that failure"));
    }
    Block::whole(head)
}
