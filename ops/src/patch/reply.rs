//! Finding a patch in a reply that has no bundle, and noticing when it was cut off.

use forge_core::bundle::{Fence, Problem};
use forge_core::{Environment, Hash};

use super::unified::{self, Counts};
use super::{Format, PatchError};

/// The PATCH op for the reply's patch, if it has one.
pub fn find(reply: &str, _: &Environment) -> Result<Option<String>, Problem> {
    let lines: Vec<_> = reply.split_terminator('\n').collect();
    let body = match Format::of(&lines) {
        Some(Format::Envelope | Format::SearchReplace) => Ok(lines),
        _ => diffs(&lines),
    };
    let refusal = |error: PatchError| {
        Problem::new(error.to_string()).hint("Nothing ran. Send all of it again.")
    };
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
    let mut found = Vec::new();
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
            let goes_on =
                !found.is_empty() && inside.first().is_some_and(|first| first.starts_with("@@"));
            if goes_on || Format::of(&inside).is_some() {
                found.extend(inside);
            }
            if end.is_none() && !found.is_empty() {
                return Err(PatchError::CutOff("closing fence"));
            }
        } else if unified::is_begin(rest) || (line.starts_with("@@") && !found.is_empty()) {
            taken = unfenced_length(rest)?;
            found.extend(&rest[..taken]);
        } else if Format::starting(rest).is_some() {
            return Err(PatchError::at("mixes two formats", line));
        }
        rest = &rest[taken..];
    }
    Ok(found)
}

/// With no fence, a diff ends at an empty line that its counts or the next line show to be outside it.
fn unfenced_length(lines: &[&str]) -> Result<usize, PatchError> {
    let (mut to_come, mut length) = (None::<Counts>, 0);
    let is_full = |to_come: Option<Counts>| to_come == Some(Counts(0, 0));
    while let Some(&line) = lines.get(length) {
        if line.is_empty() {
            let next = lines.get(length + 1).copied().unwrap_or_default();
            let goes_on = next.is_empty()
                || next.starts_with([' ', '+', '-', '@'])
                || next.starts_with("diff --git ");
            if is_full(to_come) || !goes_on {
                to_come = to_come.map(|counts| counts.after(line));
                break;
            }
        }
        to_come = match line {
            _ if line.starts_with("@@") => Counts::of_header(line).map(|(_, counts)| counts),
            _ if line.starts_with("diff --git ") => None,
            _ => to_come.map(|counts| counts.after(line)),
        };
        length += 1;
    }
    if to_come.is_none() || is_full(to_come) {
        Ok(length)
    } else {
        Err(PatchError::CutOff("end to its last hunk, by that hunk's own counts"))
    }
}
