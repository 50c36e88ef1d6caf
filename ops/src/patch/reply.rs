//! Finding a patch in a reply that has no bundle, and noticing when it was cut off.

use forge_core::bundle::{Fence, Problem};
use forge_core::{Environment, Hash};

use super::unified::{self, Counts};
use super::{Format, PatchError, envelope, search_replace};

/// The PATCH op for the reply's patch, if it has one.
pub fn find(reply: &str, _: &Environment) -> Result<Option<String>, Problem> {
    let lines: Vec<_> = reply.split_terminator('\n').collect();
    let body = match Format::of(&lines) {
        Some(Format::Envelope | Format::SearchReplace) => Ok(lines),
        _ => diffs(&lines),
    };
    let refusal = |error: PatchError| Problem::new(error.to_string()).hint("Nothing ran. Send all of it again.");
    let body = body.map_err(refusal)?.join("\n");
    if body.is_empty() {
        return Ok(None);
    }
    super::parse(&body).map_err(refusal)?;
    let tag = Hash::of(body.as_bytes()).short();
    Ok(Some(format!("PATCH\nBEGIN_BODY {tag}\n{body}\nEND_BODY {tag}\n")))
}

/// The lines around a patch's own.
#[derive(Default)]
pub(super) struct Prose {
    open: Option<Fence>,
}

impl Prose {
    /// Takes the first of `lines`.
    pub fn take(&mut self, lines: &[&str]) -> Result<(), PatchError> {
        if Format::starting(lines).is_some() {
            return Err(PatchError::at("mixes two formats", lines[0]));
        }
        if lines[0].trim_start().starts_with("<<<")
            || search_replace::is_end(lines[0])
            || envelope::starts_file(lines[0])
        {
            return Err(PatchError::at("has a marker that is misspelt, cut off or out of place", lines[0]));
        }
        self.open = match self.open.take() {
            Some(open) => Some(open).filter(|open| !open.is_closed_by(lines[0])),
            None => Fence::parse(lines[0]),
        };
        Ok(())
    }

    pub fn finish(self) -> Result<(), PatchError> {
        self.open.map_or(Ok(()), |_| Err(PatchError::CutOff("closing fence")))
    }
}

/// The lines of every unified diff in the reply.
fn diffs<'a>(mut rest: &[&'a str]) -> Result<Vec<&'a str>, PatchError> {
    let (mut found, mut is_short) = (Vec::new(), false);
    while let Some((&line, after)) = rest.split_first() {
        let mut taken = 1;
        if let Some(fence) = Fence::parse(line) {
            let end = after.iter().position(|inner| fence.is_closed_by(inner));
            let margin = " ".repeat(fence.indent);
            let inside: Vec<_> = after[..end.unwrap_or(after.len())]
                .iter()
                .map(|inner| inner.strip_prefix(&margin).unwrap_or(inner))
                .collect();
            taken += inside.len() + usize::from(end.is_some());
            let goes_on = !found.is_empty() && inside.first().is_some_and(|first| first.starts_with("@@"));
            if goes_on || Format::of(&inside).is_some() {
                found.extend(inside);
                is_short = false;
            }
            if end.is_none() && !found.is_empty() {
                return Err(PatchError::CutOff("closing fence"));
            }
        } else if unified::is_begin(rest) || (line.starts_with("@@") && !found.is_empty()) {
            (taken, is_short) = unfenced(rest);
            found.extend(&rest[..taken]);
        } else if Format::starting(rest).is_some() {
            return Err(PatchError::at("mixes two formats", line));
        }
        rest = &rest[taken..];
    }
    if is_short { Err(PatchError::CutOff("end to its last hunk, by that hunk's own counts")) } else { Ok(found) }
}

/// How many lines an unfenced diff takes, and whether its last hunk falls short of its counts. It ends at an empty
/// line after which it does not go on.
fn unfenced(lines: &[&str]) -> (usize, bool) {
    let (mut to_come, mut length) = (None::<Counts>, 0);
    let is_short = |to_come: Option<Counts>| to_come.is_some_and(|counts| counts != Counts(0, 0));
    while let Some(&line) = lines.get(length) {
        to_come = match line {
            _ if line.starts_with("@@") => Counts::of_header(line).map(|(_, counts)| counts),
            _ if line.starts_with("diff --git ") => None,
            _ => to_come.map(|counts| counts.after(line)),
        };
        if line.is_empty() && !goes_on(&lines[length + 1..], to_come != Some(Counts(0, 0))) {
            break;
        }
        length += 1;
    }
    (length, is_short(to_come))
}

/// Whether the paragraph that `lines` start with is more of a hunk, and not prose or a list.
fn goes_on(lines: &[&str], has_room: bool) -> bool {
    let is_bullet = |line: &str| line.get(1..).is_some_and(|rest| rest.starts_with(' ') && !rest.starts_with("  "));
    let is_change = |line: &&str| line.starts_with(['+', '-']) && !is_bullet(line) && *line != "---";
    let ends = |start: &usize| {
        lines[*start].is_empty() || unified::is_begin(&lines[*start..]) || Fence::parse(lines[*start]).is_some()
    };
    let paragraph = &lines[..(0..lines.len()).find(ends).unwrap_or(lines.len())];
    let looks_like_more = lines.first().is_some_and(|next| next.is_empty() || next.starts_with([' ', '+', '-']));
    (has_room && looks_like_more) || paragraph.iter().any(is_change)
}

/// How many lines belong to the hunk, envelope or SEARCH/REPLACE block that starts at the first.
pub fn measure(lines: &mut dyn Iterator<Item = &str>) -> usize {
    let Some(first) = lines.next() else { return 0 };
    if first.starts_with("@@") {
        return 1 + lines.take_while(|line| line.starts_with([' ', '+', '-', '\\'])).count();
    }
    let [is_begin, is_end]: [fn(&str) -> bool; 2] = match Format::starting(&[first]) {
        Some(Format::Envelope) => [envelope::is_begin, envelope::is_end],
        Some(Format::SearchReplace) => [search_replace::is_begin, search_replace::is_end],
        _ => return 0,
    };
    let edge = lines.enumerate().find(|(_, line)| is_begin(line) || is_end(line));
    edge.filter(|(_, line)| is_end(line)).map_or(0, |(index, _)| index + 2)
}
