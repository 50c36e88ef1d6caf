//! From an op's edits to the whole lines that they make. Whatever the op matched on, the file's encoding and the mask
//! are dealt with here, once.

use std::collections::HashSet;
use std::ops::Range;

use super::TextFile;
use crate::failure::{Failure, Status};
use crate::lines::{Shift, count_newlines};
use crate::model::ProjectPath;
use crate::secrets::{MASK_START, SHORTENED_START};
use crate::text::{Edit, Text};

/// Whole lines that take the place of others.
pub(super) struct Splice {
    pub span: Range<usize>,
    pub lines: String,
    /// The lines that it rewrites, from the top down.
    pub shifts: Vec<Shift>,
}

impl Splice {
    /// One for all of `edits`, or `None` if they change nothing.
    pub fn new(file: &TextFile, edits: &[Edit]) -> Result<Option<Splice>, Failure> {
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else { return Ok(None) };
        let body = file.text.as_str();
        let misplaced =
            || Failure::new(Status::Runtime, format!("The edits to {} overlap, or lie outside it", file.path));
        let start = body.get(..first.span.start).ok_or_else(misplaced)?.rfind('\n').map_or(0, |at| at + 1);
        let end = last.span.end + body.get(last.span.end..).ok_or_else(misplaced)?.find('\n').map_or(0, |at| at + 1);

        let mut lines = String::new();
        let mut shifts = Vec::new();
        let mut copied = start;
        let mut line = file.text.line_at(start);
        for Edit { span, replacement } in edits {
            let (kept, old) = body.get(copied..span.start).zip(body.get(span.clone())).ok_or_else(misplaced)?;
            check_insertion(&file.path, &file.text, old, replacement)?;
            line += count_newlines(kept);
            if old != replacement {
                shifts.push(shift(line, body, span, replacement));
            }
            line += count_newlines(old);
            lines.extend([kept, replacement]);
            copied = span.end;
        }
        lines.push_str(&body[copied..end]);
        if !lines.is_empty() && !lines.ends_with('\n') {
            lines.push('\n');
        }
        if start == 0 && file.text.has_bom() && lines.starts_with('\u{feff}') {
            lines.remove(0);
        }
        if lines == body[start..end] {
            return Ok(None);
        }
        Ok(Some(Splice { span: start..end, lines, shifts }))
    }
}

/// What putting `new` at `span` of `body`, which starts on `line`, does to its lines.
fn shift(line: usize, body: &str, span: &Range<usize>, new: &str) -> Shift {
    let old = &body[span.clone()];
    let starts_line = span.start == 0 || body[..span.start].ends_with('\n');
    if starts_line && [old, new].iter().all(|text| text.is_empty() || text.ends_with('\n')) {
        return Shift::between(line, old, new);
    }
    // NUL, which no text has, stands for the parts of the first and last lines that lie outside the span.
    let ends_line = body[span.end..].starts_with('\n');
    let whole =
        |text: &str| format!("{}{text}{}\n", if starts_line { "" } else { "\0" }, if ends_line { "" } else { "\0" });
    if old.contains('\n') || new.contains('\n') {
        Shift::between(line, &whole(old), &whole(new))
    } else {
        Shift { first: line, removed: 1, added: 1 }
    }
}

pub(super) fn check_insertion(path: &ProjectPath, text: &Text, old: &str, new: &str) -> Result<(), Failure> {
    for (start, meaning) in [(MASK_START, "a secret"), (SHORTENED_START, "text")] {
        if new.matches(start).count() > old.matches(start).count() {
            let message = format!(
                "This would write {start}…] into {path}, but that only stands for {meaning} that was not shown"
            );
            return Err(Failure::new(Status::Refused, message).hint("Edit around that line and leave it as it is."));
        }
    }
    if text.is_bytewise() && !new.is_ascii() {
        // What stood there before is the file's own bytes, whatever they mean.
        let kept: HashSet<_> = old.split(|c: char| c.is_ascii()).chain([""]).collect();
        if new.split(|c: char| c.is_ascii()).any(|run| !kept.contains(run)) {
            let message = format!("{path} is not UTF-8 and its encoding is unknown, so only ASCII can be added to it");
            return Err(Failure::new(Status::Refused, message)
                .hint("Use ASCII, or first convert the file with a RUN of iconv."));
        }
    }
    Ok(())
}
