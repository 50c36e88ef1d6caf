//! Cutting one section to size, and naming the op that fetches the rest.

use std::collections::VecDeque;
use std::iter::Peekable;

use crate::lines::LineRange;
use crate::output::{Gutter, Keep, Row, Section};
use crate::wording::{clip, count, escape};

/// A row that does not fit is shown in part, if there is this much room for it.
const SHORTEST_PART: usize = 60;

/// Where the rest of a cut section is to be had.
pub(super) enum Source<'a> {
    /// In an op's stored output, from this line on.
    Output {
        run: &'a str,
        op: usize,
        first: usize,
    },
    /// Shown whole by this op.
    Op(String),
    Nowhere,
}

/// The bytes that `section` takes when whole, or more than `most`.
pub(super) fn measure(section: &Section, most: usize) -> usize {
    let mut bytes = 0;
    for row in section.rows() {
        bytes += row.to_string().len() + 1;
        if bytes > most {
            break;
        }
    }
    bytes + if is_partial(section) { notice_bytes(section) } else { 0 }
}

/// Room enough for any notice of a cut.
pub(super) fn notice_bytes(section: &Section) -> usize {
    110 + section.resume.as_ref().map_or(0, |resume| escape(&resume.op).len())
}

/// Whether the op itself stopped short of the lines that were asked for.
fn is_partial(section: &Section) -> bool {
    let end = |(gutter, text): &(Gutter, String)| match gutter {
        Gutter::Line(first) => first + crate::lines::count_newlines(text),
        _ => usize::MAX,
    };
    section.resume.as_ref().zip(section.parts.last()).is_some_and(|(resume, part)| end(part) <= resume.last)
}

pub(super) fn is_whole(section: &Section, room: usize) -> bool {
    !is_partial(section) && measure(section, room) <= room
}

/// At most `room` bytes, which must be enough for the whole or for a notice.
pub(super) fn fit(section: &Section, room: usize, source: &Source) -> String {
    if is_whole(section, room) {
        return section.rows().map(|row| format!("{row}\n")).collect();
    }
    let room = room.saturating_sub(notice_bytes(section));
    let mut rows = section.rows().peekable();
    let head = Head::take(&mut rows, if section.keep == Keep::Ends { room / 4 } else { room });
    let (tail, cut) = tail(rows, if section.keep == Keep::Ends { room - head.text.len() } else { 0 });

    let notice = match (section.resume.as_ref().zip(head.next_line), source) {
        (Some((resume, first)), _) => {
            let lines = LineRange::new(first, resume.last);
            format!("[Cut here. For the rest: `{}` with `LINES: {lines}`]", escape(&resume.op))
        }
        (_, Source::Output { run, op, first }) => {
            let lines = LineRange::new(first + head.rows, (first + head.rows + cut).saturating_sub(1));
            format!("[{} cut: `FORGE output {run} {op}` with `LINES: {lines}`]", count(cut, "line"))
        }
        (_, Source::Op(op)) => format!("[{} cut: `{op}`]", count(cut, "line")),
        (_, Source::Nowhere) => format!("[{} cut. This run is not stored]", count(cut, "line")),
    };
    format!("{}{notice}\n{tail}", head.text)
}

/// What is shown before a cut.
#[derive(Default)]
struct Head {
    text: String,
    /// How many rows it has whole.
    rows: usize,
    /// The line of a listing that comes next, unless the cut is inside a line, where asking by line would not help.
    next_line: Option<usize>,
}

impl Head {
    fn take<'a>(rows: &mut Peekable<impl Iterator<Item = Row<'a>>>, room: usize) -> Head {
        let mut head = Head::default();
        while let Some(&row) = rows.peek() {
            let line = format!("{row}\n");
            if head.text.len() + line.len() > room {
                if head.rows == 0 && room > SHORTEST_PART {
                    head.text = format!("{}\n", clip(&row.to_string(), room - 1));
                }
                if row.continued {
                    head.next_line = None;
                }
                break;
            }
            head.text += &line;
            head.rows += 1;
            head.next_line = if let Gutter::Line(number) = row.gutter { Some(number + 1) } else { None };
            rows.next();
        }
        head
    }
}

/// The last rows that fit `room`, and how many come before them.
fn tail<'a>(rows: impl Iterator<Item = Row<'a>>, room: usize) -> (String, usize) {
    let mut last = VecDeque::new();
    let mut total = 0;
    for row in rows {
        total += 1;
        last.push_back(row);
        // No row is shorter than its gutter.
        if last.len() > room / 3 {
            last.pop_front();
        }
    }
    let mut kept = Vec::new();
    let mut bytes = 0;
    for line in last.iter().rev().map(|row| format!("{row}\n")) {
        bytes += line.len();
        if bytes > room {
            break;
        }
        kept.push(line);
    }
    let cut = total - kept.len();
    (kept.into_iter().rev().collect(), cut)
}
