//! Differences between two versions of a file, by line.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use crate::output::{Gutter, Section};
use crate::secrets::View;
use crate::text::Text;

pub struct LineDiff {
    pub ops: Vec<DiffOp>,
}

impl LineDiff {
    pub fn new(old: &str, new: &str) -> LineDiff {
        LineDiff::of_lines(&lines(old), &lines(new))
    }

    pub fn of_lines<T: Eq + std::hash::Hash + Ord>(old: &[T], new: &[T]) -> LineDiff {
        LineDiff { ops: similar::capture_diff_slices(Algorithm::Myers, old, new) }
    }

    /// A line also differs if only its line end does.
    pub fn of_texts(old: &Text, new: &Text) -> LineDiff {
        LineDiff::of_lines(&exact_lines(old), &exact_lines(new))
    }

    /// How many lines were added, and how many removed.
    pub fn counts(&self) -> (usize, usize) {
        self.changes().fold((0, 0), |(added, removed), (old, new)| (added + new.len(), removed + old.len()))
    }

    /// The old and the new lines of each change, counted from 0.
    pub fn changes(&self) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
        self.ops.iter().filter(|op| op.tag() != DiffTag::Equal).map(|op| (op.old_range(), op.new_range()))
    }

    /// The changes with their new line numbers, and two lines around each.
    pub fn numbered(&self, old: &View, new: &View) -> Section {
        let (old, new) = (lines(old.as_str()), lines(new.as_str()));
        let mut section = Section::default();
        let mut shown_until = None;
        for op in similar::group_diff_ops(self.ops.clone(), 2).iter().flatten() {
            let (tag, was, is) = op.as_tag_tuple();
            if shown_until.is_some_and(|end| end < is.start) {
                section.add_note("…");
            }
            shown_until = Some(is.end);
            let first = is.start + 1;
            if tag == DiffTag::Equal {
                section.push(Gutter::Line(first), pick(&new, is).concat());
            } else {
                section.push(Gutter::Removed, pick(&old, was).concat());
                section.push(Gutter::Added(first), pick(&new, is).concat());
            }
        }
        section
    }

    /// The hunks of a unified diff.
    pub fn unified(&self, old: (&Text, &View), new: (&Text, &View)) -> String {
        let [old, new] = [old, new].map(|(text, view)| Side { lines: lines(view.as_str()), text });
        let mut hunks = String::new();
        for group in similar::group_diff_ops(self.ops.clone(), 3) {
            hunks += &format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&group));
            for (tag, was, is) in group.iter().map(DiffOp::as_tag_tuple) {
                if tag == DiffTag::Equal {
                    old.write(' ', was, &mut hunks);
                } else {
                    old.write('-', was, &mut hunks);
                    new.write('+', is, &mut hunks);
                }
            }
        }
        hunks
    }
}

/// One version of a file in a unified diff.
struct Side<'a> {
    lines: Vec<&'a str>,
    text: &'a Text,
}

impl Side<'_> {
    fn write(&self, sign: char, range: Range<usize>, hunks: &mut String) {
        hunks.extend(pick(&self.lines, range.clone()).iter().map(|line| format!("{sign}{line}")));
        if !self.text.has_final_newline() && !range.is_empty() && range.end == self.lines.len() {
            hunks.push_str("\\ No newline at end of file\n");
        }
    }
}

fn lines(text: &str) -> Vec<&str> {
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
    ends.map(|end| &text[std::mem::replace(&mut start, end)..end]).collect()
}

fn exact_lines(text: &Text) -> Vec<(&str, bool)> {
    let mut exact: Vec<_> = lines(text.as_str()).into_iter().zip(text.crlf_lines()).collect();
    if let Some((last, crlf)) = exact.last_mut().filter(|_| !text.has_final_newline()) {
        (*last, *crlf) = (last.trim_end_matches('\n'), false);
    }
    exact
}

fn pick<'a>(lines: &'a [&'a str], range: Range<usize>) -> &'a [&'a str] {
    lines.get(range).unwrap_or_default()
}
