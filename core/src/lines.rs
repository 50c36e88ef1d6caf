//! Line numbers. Only LF ends a line.

use std::fmt;
use std::str::FromStr;

/// Lines `first` to `last`, counted from 1, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineRange {
    pub first: usize,
    pub last: usize,
}

impl LineRange {
    pub fn new(first: usize, last: usize) -> LineRange {
        LineRange { first, last }
    }

    pub fn one(line: usize) -> LineRange {
        LineRange::new(line, line)
    }

    /// With `context` more lines on each side.
    pub fn widen(self, context: usize) -> LineRange {
        LineRange::new(self.first.saturating_sub(context).max(1), self.last.saturating_add(context))
    }

    /// `line 3` or `lines 3-5`.
    pub fn phrase(self) -> String {
        if self.first == self.last { format!("line {}", self.first) } else { format!("lines {self}") }
    }
}

impl fmt::Display for LineRange {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

impl FromStr for LineRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(0), Ok(_)) => Err("lines are counted from 1"),
            (Ok(first), Ok(last)) if first > last => Err("the first line comes after the last"),
            (Ok(first), Ok(last)) => Ok(LineRange { first, last }),
            _ => Err("give one line or both ends of a range, such as 12 or 12-30"),
        }
    }
}

pub fn count_newlines(text: impl AsRef<[u8]>) -> usize {
    memchr::memchr_iter(b'\n', text.as_ref()).count()
}

/// Where line `line` starts, or the end of `text` if it has no such line.
pub(crate) fn line_start(text: &str, line: usize) -> usize {
    match line.checked_sub(2) {
        None => 0,
        Some(ends_before) => {
            memchr::memchr_iter(b'\n', text.as_bytes()).nth(ends_before).map_or(text.len(), |at| at + 1)
        }
    }
}

pub(crate) fn line_span(text: &str, lines: LineRange) -> std::ops::Range<usize> {
    let start = line_start(text, lines.first);
    start..start + line_start(&text[start..], (lines.last.saturating_sub(lines.first)).saturating_add(2))
}

/// What an edit did to line numbers: `removed` lines from `first` on became `added` lines.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shift {
    pub first: usize,
    pub removed: usize,
    pub added: usize,
}

impl Shift {
    /// Between two runs of whole lines that both start at line `first`.
    pub fn between(first: usize, old: &str, new: &str) -> Shift {
        let (old_lines, new_lines) = (count_newlines(old), count_newlines(new));
        let same = |(a, b): &(&str, &str)| a == b;
        let head = old.split_inclusive('\n').zip(new.split_inclusive('\n')).take_while(same).count();
        let room = old_lines.min(new_lines).saturating_sub(head);
        let tail = old.split_inclusive('\n').rev().zip(new.split_inclusive('\n').rev()).take(room).take_while(same);
        let kept = head + tail.count();
        Shift { first: first + head, removed: old_lines.saturating_sub(kept), added: new_lines.saturating_sub(kept) }
    }

    /// Where `lines` are afterwards; nowhere if the edit added or removed lines among them.
    pub fn carry(self, lines: LineRange) -> Option<LineRange> {
        if self.removed == self.added || lines.last < self.first {
            return Some(lines);
        }
        let moved = |line: usize| (line - self.removed).saturating_add(self.added);
        (lines.first >= self.first + self.removed).then(|| LineRange::new(moved(lines.first), moved(lines.last)))
    }
}
