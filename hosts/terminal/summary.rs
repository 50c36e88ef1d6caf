//! A finished run in a few lines. The packet has the rest.

use forge_core::history::Role;
use forge_core::wording::{clip, count};
use forge_core::{ChangedFile, Effect, OpReport, Run, Status};

use super::{Line, Tone};

/// Of each kind: files, problems, and ops.
const MOST_LISTED: usize = 6;
const LAST_OUTPUT_LINES: usize = 3;
const MOST_BYTES: usize = 300;

pub fn summary(run: &Run, width: usize) -> Vec<Line> {
    let (tone, mark) = if run.status.is_failure() { (Tone::Bad, "✗ ") } else { (Tone::Good, "✓ ") };
    let title = Line::led(tone, mark).push(tone, forge_core::packet::gist(run).unwrap_or(run.status.word()));
    let mut lines = vec![title.push(Tone::Dim, format!("  run {}", run.id))];
    let prose = |tone, text: &str| Line::led(tone, "  ").push(tone, clip(text, MOST_BYTES));

    list(&mut lines, run.notes.iter(), "note", |note| vec![prose(Tone::Dim, note)]);
    list(&mut lines, run.problems.iter(), "problem", |it| vec![prose(Tone::Bad, &it.to_string())]);
    list(&mut lines, run.changes.iter(), "file", |file| vec![file_heading("  ", file)]);
    // Edits that worked are told by their files, but an undo may have had to leave some.
    let is_told = |op: &&OpReport| op.effect != Effect::Edits || run.changes.is_empty() || run.role != Role::Do;
    let done = run.ops.iter().filter(|op| matches!(op.status, Status::Applied | Status::WouldApply));
    list(&mut lines, done.filter(is_told), "op", |op| {
        if run.role != Role::Do {
            return vec![prose(Tone::Dim, &op.message)];
        }
        let row = Line::new(Tone::Plain, format!("  {}", header(op)));
        let row = row.push(Tone::Dim, format!("  {}", clip(&op.message, MOST_BYTES)));
        std::iter::once(row.cut(width)).chain(last_output(op, width)).collect()
    });
    let failed = run.ops.iter().filter(|op| op.status.is_failure());
    list(&mut lines, failed, "failure", |op| {
        std::iter::once(failure(op, "  ", "failed")).chain(last_output(op, width)).collect()
    });
    for (status, word) in [(Status::RolledBack, "rolled back"), (Status::Skipped, "skipped")] {
        if let ops @ 1.. = run.ops.iter().filter(|op| op.status == status).count() {
            lines.push(prose(Tone::Dim, &format!("{} {word}", count(ops, "op"))));
        }
    }
    lines
}

/// A command that the person ran: its output, and then what else came of it.
#[cfg(feature = "agent")]
pub fn command_summary(run: &Run) -> Vec<Line> {
    const MOST_OUTPUT_LINES: usize = 1000;
    let rows: Vec<_> = run.ops.iter().flat_map(|op| &op.output).flat_map(|section| section.rows()).collect();
    let left_out = rows.len().saturating_sub(MOST_OUTPUT_LINES);
    let mut lines = Vec::new();
    if left_out > 0 {
        lines.push(Line::new(Tone::Dim, format!("… {}", count(left_out, "earlier line"))));
    }
    lines.extend(rows.iter().skip(left_out).map(|row| Line::code(Tone::Dim, "  ").push(Tone::Plain, row.text)));
    lines.extend(run.problems.iter().map(|problem| Line::new(Tone::Bad, problem.to_string())));
    lines.extend(run.ops.iter().filter(|op| op.status.is_failure()).map(|op| Line::new(Tone::Bad, &op.message)));
    list(&mut lines, run.changes.iter(), "file", |file| vec![file_heading("", file)]);
    lines
}

fn list<T>(lines: &mut Vec<Line>, mut items: impl Iterator<Item = T>, noun: &str, show: impl Fn(T) -> Vec<Line>) {
    lines.extend(items.by_ref().take(MOST_LISTED).flat_map(show));
    if let rest @ 1.. = items.count() {
        lines.push(Line::new(Tone::Dim, format!("  and {}", count(rest, &format!("more {noun}")))));
    }
}

fn header(op: &OpReport) -> String {
    format!("{} {}", op.name, clip(&op.target, MOST_BYTES)).trim_end().to_owned()
}

fn last_output(op: &OpReport, width: usize) -> Vec<Line> {
    let sections = op.output.iter().filter(|_| op.effect == Effect::Executes);
    let rows: Vec<_> = sections.flat_map(|section| section.rows()).filter(|row| !row.text.trim().is_empty()).collect();
    let last = rows.iter().skip(rows.len().saturating_sub(LAST_OUTPUT_LINES));
    last.map(|row| Line::new(Tone::Dim, format!("  │ {}", row.text)).cut(width)).collect()
}

pub(super) fn failure(op: &OpReport, margin: &str, verb: &str) -> Line {
    let what = format!("{} {verb}: ", header(op));
    Line::led(Tone::Bad, margin).push(Tone::Bad, what).push(Tone::Plain, clip(&op.message, MOST_BYTES))
}

pub(super) fn file_heading(margin: &str, file: &ChangedFile) -> Line {
    Line::led(Tone::Plain, margin).push(Tone::Strong, &file.path).push(Tone::Dim, format!("  {}", file.summary()))
}
