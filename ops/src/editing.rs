//! What the ops that edit text share.

use std::ops::Range;

use forge_core::bundle::Args;
use forge_core::output::Section;
use forge_core::wording::count;
use forge_core::workspace::{ProjectPath, TextFile};
use forge_core::{Context, Directive, Edit, Failure, LineRange, Outcome, Status};

use crate::damage;

pub const ALLOW_BROKEN: Directive =
    Directive::flag("ALLOW_BROKEN", "Write it even if it breaks the syntax or looks damaged by pasting.");

/// Whether the syntax and paste-damage guards apply to an op.
#[derive(Clone, Copy)]
pub struct Guards {
    pub allow_broken: bool,
    is_body: bool,
}

impl Guards {
    pub fn check(args: &mut Args) -> Guards {
        Guards { allow_broken: args.is_on("ALLOW_BROKEN"), is_body: true }
    }

    pub fn for_hunks(self) -> Guards {
        Guards { is_body: false, ..self }
    }

    /// Fails if putting `new` in the place of `old` looks like damage done by pasting.
    pub fn check_damage(self, path: &ProjectPath, old: &str, new: &str) -> Result<(), Failure> {
        if self.allow_broken { Ok(()) } else { damage::check(path, old, new, self.is_body) }
    }

    pub fn create(self, cx: &mut Context, path: &ProjectPath, lines: &str) -> Result<(), Failure> {
        if path.to_string().starts_with(['`', '"']) {
            let failure =
                Failure::new(Status::InvalidPath, format!("The new file's name would be {path}, with the quotes"));
            return Err(failure.hint("A path is the rest of the line, with no quoting."));
        }
        self.check_damage(path, "", lines)?;
        cx.workspace.create(path, lines, self.allow_broken)
    }

    /// Stages `edits`, which are in order and do not overlap, and reports `what` they do.
    pub fn apply(self, cx: &mut Context, file: TextFile, edits: &[Edit], what: String) -> Result<Outcome, Failure> {
        let old = |edit: &Edit| file.text.as_str().get(edit.span.clone()).unwrap_or_default();
        edits.iter().try_for_each(|edit| self.check_damage(&file.path, old(edit), &edit.replacement))?;
        let changed = cx.workspace.edit(file, edits, self.allow_broken)?;
        Ok(Outcome::new(if changed { what } else { "no change: the file already reads so".into() }))
    }
}

pub fn open(cx: &Context, path: &str) -> Result<TextFile, Failure> {
    cx.workspace.open_text(&cx.workspace.resolve(path)?)
}

/// The bytes of lines that an op names by number, if they exist and are still the ones that the author saw.
pub fn numbered_span(cx: &mut Context, file: &TextFile, lines: LineRange) -> Result<Range<usize>, Failure> {
    cx.workspace.check_fresh(file, Some(lines))?;
    let last = file.text.line_count();
    if lines.last > last {
        let message = format!("{} has {}, so there is no line {}", file.path, count(last, "line"), lines.last);
        return Err(Failure::new(Status::Parse, message).show(excerpt(
            cx,
            file,
            &[LineRange::one(last.max(1)).widen(8)],
        )));
    }
    Ok(file.text.span(lines))
}

/// Some of a file's lines, as evidence. `ranges` are in order, and may overlap.
pub fn excerpt(cx: &mut Context, file: &TextFile, ranges: &[LineRange]) -> Section {
    let (view, mut section, mut next) = (cx.workspace.view(file), Section::default(), 1);
    for range in ranges {
        if range.last >= next {
            section = section.lines(&view, LineRange::new(range.first.max(next), range.last));
            next = range.last.saturating_add(1);
        }
    }
    cx.workspace.glimpsed(file);
    section
}

/// The spaces and tabs that `line` starts with.
pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}
