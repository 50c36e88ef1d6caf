//! Cutting one section to size, and naming the op that fetches the rest.

use std::collections::VecDeque;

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
    let is_whole = is_whole(section, room);
    let room = if is_whole { room } else { room.saturating_sub(notice_bytes(section)) };
    let head_room = if section.keep == Keep::Ends && !is_whole { room / 4 } else { room };

    let (mut rows, mut text, mut shown) = (section.rows().peekable(), String::new(), 0);
    let mut next_line = None;
    while let Some((row, line)) = rows.peek().map(|row| (*row, format!("{row}\n"))) {
        if text.len() + line.len() > head_room {
            break;
        }
        text += &line;
        shown += 1;
        next_line = number(row).map(|number| number + 1);
        rows.next();
    }
    if is_whole {
        return text;
    }
    let first_cut = rows.peek().copied();
    if let Some(row) = first_cut.filter(|_| shown == 0 && head_room > SHORTEST_PART) {
        text = format!("{}\n", clip(&row.to_string(), head_room - 1));
    }
    let tail_room = if section.keep == Keep::Ends { room - text.len() } else { 0 };
    let (tail, cut) = tail(rows, tail_room);

    // A listing is fetched by line, unless a line is itself too long for that to help.
    let by_line = next_line.filter(|_| first_cut.is_none_or(|row| !row.continued));
    let notice = match (section.resume.as_ref().zip(by_line), source) {
        (Some((resume, first)), _) => {
            let lines = LineRange::new(first, resume.last);
            format!("[Cut here. For the rest: `{}` with `LINES: {lines}`]", escape(&resume.op))
        }
        (_, Source::Output { run, op, first }) => {
            let lines = LineRange::new(first + shown, (first + shown + cut).saturating_sub(1));
            format!("[{} cut: `FORGE output {run} {op}` with `LINES: {lines}`]", count(cut, "line"))
        }
        (_, Source::Op(op)) => format!("[{} cut: `{op}`]", count(cut, "line")),
        (_, Source::Nowhere) => format!("[{} cut. This run is not stored]", count(cut, "line")),
    };
    format!("{text}{notice}\n{tail}")
}

fn number(row: Row) -> Option<usize> {
    if let Gutter::Line(number) = row.gutter { Some(number) } else { None }
}

/// The last rows that fit `room`, and how many come before them.
fn tail<'a>(rows: impl Iterator<Item = Row<'a>>, room: usize) -> (String, usize) {
    let (mut last, mut total) = (VecDeque::new(), 0);
    for row in rows {
        total += 1;
        last.push_back(row);
        // No row is shorter than its gutter.
        if last.len() > room / 3 {
            last.pop_front();
        }
    }
    let (mut kept, mut bytes) = (Vec::new(), 0);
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
