//! Staging edits to text. Whatever an op matched on, encoding, line ends and the mask are dealt with here, once.

use std::collections::HashSet;
use std::sync::Arc;

use super::content::{Content, Entry};
use super::trail::{StepKind, Trail};
use super::{Kind, ProjectPath, TextFile, Workspace};
use crate::failure::{Failure, Status};
use crate::limits::Limits;
use crate::lines::{Shift, count_newlines};
use crate::secrets::MASK;
use crate::text::{Edit, Text};

impl Workspace<'_> {
    /// Stages a new UTF-8 file. `allow_broken` exempts the op from the content check.
    pub fn create(&mut self, path: &ProjectPath, lines: &str, allow_broken: bool) -> Result<(), Failure> {
        self.check_writable(path)?;
        let mut text = Text::default();
        check_insertion(path, &text, "", lines)?;
        text.replace_lines(0..0, lines, &[]);
        let mut trail = Trail::written();
        self.add_step(&mut trail, StepKind::Create { allow_broken });
        self.put(path, Entry { kind: Kind::File, mode: None, content: Some(Content::Text(Arc::new(text))) }, trail)
    }

    /// Stages `edits`, which are in order and do not overlap. Says whether they change anything.
    pub fn edit(&mut self, file: TextFile, edits: &[Edit], allow_broken: bool) -> Result<bool, Failure> {
        self.splice(file, edits, allow_broken, false)
    }

    /// Stages other lines for the whole file, which keeps its encoding and line ends.
    pub fn overwrite(&mut self, file: TextFile, lines: &str, allow_broken: bool) -> Result<bool, Failure> {
        let whole = Edit::new(0..file.text.as_str().len(), lines);
        self.splice(file, &[whole], allow_broken, true)
    }

    /// Stages a file's gaining or losing the newline after its last line.
    pub fn set_final_newline(&mut self, mut file: TextFile, present: bool) -> Result<(), Failure> {
        self.check_writable(&file.path)?;
        let trail = self.trail_for_change(&file.path, file.disk.map(|(_, hash)| hash))?;
        Arc::make_mut(&mut file.text).set_final_newline(present);
        self.set_text(file, trail)
    }

    /// Fails if this many more bytes would take the file over the limit for text.
    pub fn check_growth(&self, file: &TextFile, bytes: usize) -> Result<(), Failure> {
        let limit = self.env.limits.file_bytes;
        if file.text.as_str().len().saturating_add(bytes) as u64 <= limit {
            return Ok(());
        }
        Err(Failure::new(
            Status::Refused,
            format!("The edit would take {} {}", file.path, Limits::over("file_bytes", limit)),
        ))
    }

    fn splice(&mut self, mut file: TextFile, edits: &[Edit], allow_broken: bool, whole: bool) -> Result<bool, Failure> {
        self.check_writable(&file.path)?;
        let (Some(first), Some(last)) = (edits.first(), edits.last()) else { return Ok(false) };
        let body = file.text.as_str();
        let misplaced =
            || Failure::new(Status::Runtime, format!("The edits to {} overlap, or lie outside it", file.path));
        let start = body.get(..first.span.start).ok_or_else(misplaced)?.rfind('\n').map_or(0, |at| at + 1);
        let end = last.span.end + body.get(last.span.end..).ok_or_else(misplaced)?.find('\n').map_or(0, |at| at + 1);
        let first_line = file.text.line_at(start);
        let (added, removed) =
            edits.iter().fold((0, 0), |sum, edit| (sum.0 + edit.replacement.len(), sum.1 + edit.span.len()));
        self.check_growth(&file, added.saturating_sub(removed))?;

        let (mut lines, mut shifts, mut copied, mut line) = (String::new(), Vec::new(), start, first_line);
        for Edit { span, replacement } in edits {
            let (kept, old) = body.get(copied..span.start).zip(body.get(span.clone())).ok_or_else(misplaced)?;
            check_insertion(&file.path, &file.text, old, replacement)?;
            line += count_newlines(kept);
            shifts.extend(shift(line, span.start == 0 || body[..span.start].ends_with('\n'), old, replacement));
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
            return Ok(false);
        }

        let mut trail = self.trail_for_change(&file.path, file.disk.map(|(_, hash)| hash))?;
        if self.stage.files.get(&file.path).is_some_and(|staged| staged.base.is_none()) {
            trail.first_text.get_or_insert_with(|| file.text.clone());
        }
        let (removed, shifts) = (body[start..end].to_owned(), (!whole).then_some(shifts));
        self.add_step(&mut trail, StepKind::Edit { start, inserted: lines.len(), removed, shifts, allow_broken });
        self.hold(&file);
        Arc::make_mut(&mut file.text).replace_lines(start..end, &lines, edits);
        self.set_text(file, trail).map(|()| true)
    }

    fn set_text(&mut self, file: TextFile, trail: Trail) -> Result<(), Failure> {
        let entry = Entry { kind: Kind::File, mode: file.mode, content: Some(Content::Text(file.text)) };
        self.set(&file.path, Some(entry), trail, file.disk)
    }
}

/// What putting `new` in the place of `old`, which starts on `line`, does to line numbers.
fn shift(line: usize, at_line_start: bool, old: &str, new: &str) -> Option<Shift> {
    if count_newlines(old) == count_newlines(new) {
        return None;
    }
    let whole_lines = at_line_start && [old, new].iter().all(|text| text.is_empty() || text.ends_with('\n'));
    Some(if whole_lines {
        Shift::between(line, old, new)
    } else {
        Shift::between(line, &format!("{old}\n"), &format!("{new}\n"))
    })
}

fn check_insertion(path: &ProjectPath, text: &Text, old: &str, new: &str) -> Result<(), Failure> {
    if new.matches(MASK).count() > old.matches(MASK).count() {
        let message =
            format!("This would write {MASK} into {path}, but that only stands for a secret that was not shown");
        return Err(Failure::new(Status::Refused, message).hint("Edit around that line and leave it as it is."));
    }
    if text.is_bytewise() && !new.is_ascii() {
        let kept: HashSet<_> = old.lines().collect();
        if new.lines().any(|line| !line.is_ascii() && !kept.contains(line)) {
            let message = format!("{path} is not UTF-8 and its encoding is unknown, so only ASCII can be added to it");
            return Err(Failure::new(Status::Refused, message)
                .hint("Use ASCII, or first convert the file with a RUN of iconv."));
        }
    }
    Ok(())
}
