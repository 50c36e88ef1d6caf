//! Patches between `*** Begin Patch` and `*** End Patch`.

use super::reply::Prose;
use super::{Destination, FileChange, Hunk, PatchError, Sign, Update};
use crate::editing::indentation;

/// The words of a `***` line.
fn marker(line: &str) -> Option<&str> {
    Some(line.strip_prefix("***")?.trim().trim_end_matches("***").trim_end())
}

pub(super) fn is_begin(line: &str) -> bool {
    marker(line.trim_start()) == Some("Begin Patch")
}

pub(super) fn is_end(line: &str) -> bool {
    marker(line) == Some("End Patch")
}

pub(super) fn starts_file(line: &str) -> bool {
    marker(line).and_then(|words| words.split_once(':')).is_some_and(|(key, _)| key.ends_with(" File"))
}

pub(super) fn parse(mut rest: &[&str]) -> Result<Vec<FileChange>, PatchError> {
    let (mut changes, mut prose) = (Vec::new(), Prose::default());
    while let Some((&line, after)) = rest.split_first() {
        if !is_begin(line) {
            prose.take(rest)?;
            rest = after;
            continue;
        }
        let inside = after.iter().map(|inner| inner.strip_prefix(indentation(line)).unwrap_or(inner));
        let body: Vec<_> = inside.take_while(|inner| !is_end(inner)).collect();
        rest = after.get(body.len() + 1..).ok_or(PatchError::CutOff("*** End Patch"))?;
        for section in
            body.chunk_by(|_, next| !starts_file(next)).filter(|lines| lines.iter().any(|line| !line.trim().is_empty()))
        {
            changes.push(change(section[0], &section[1..])?);
        }
    }
    prose.finish().map(|()| changes)
}

fn change(header: &str, lines: &[&str]) -> Result<FileChange, PatchError> {
    let unexpected = |line| PatchError::at("has a line that does not belong there", line);
    let (key, path) = marker(header).and_then(|words| words.split_once(':')).ok_or_else(|| unexpected(header))?;
    let path = path.trim().to_owned();
    match key {
        "Update File" => update(path, header, lines),
        "Delete File" => match lines.iter().find(|line| !line.trim().is_empty() && !line.starts_with('-')) {
            Some(line) => Err(unexpected(line)),
            None => Ok(FileChange::Delete { path, shown: None }),
        },
        "Add File" => {
            let end = lines.iter().rposition(|line| !line.is_empty()).map_or(0, |last| last + 1);
            let mut text = String::new();
            for line in
                lines[..end].iter().filter(|line| !line.starts_with("@@") && marker(line) != Some("End of File"))
            {
                let added = line.strip_prefix('+').or(line.is_empty().then_some(""));
                text.extend([
                    added.ok_or_else(|| PatchError::at("has a line of a new file without its +", line))?,
                    "\n",
                ]);
            }
            Ok(FileChange::Create { path, lines: text, final_newline: true, executable: false })
        }
        _ => Err(unexpected(header)),
    }
}

fn update(path: String, header: &str, lines: &[&str]) -> Result<FileChange, PatchError> {
    let (mut update, mut hunk) = (Update { path, ..Update::default() }, Hunk::default());
    let mut close = |hunk: &mut Hunk| {
        hunk.drop_empty_end();
        if !hunk.lines.is_empty() {
            update.hunks.push(std::mem::take(hunk));
        }
    };
    for line in lines {
        match (marker(line), line.strip_prefix("@@")) {
            (Some("End of File"), _) => hunk.at_end = true,
            (Some(words), _) if words.starts_with("Move to:") => {
                update.destination = Some(Destination::Move(words["Move to:".len()..].trim().into()));
            }
            (_, Some(anchor)) => {
                close(&mut hunk);
                let is_numbers = super::unified::Counts::of_header(line).is_some();
                let anchor = anchor.trim_end().trim_end_matches("@@").trim();
                hunk.anchors.extend((!is_numbers && !["", "..."].contains(&anchor)).then(|| anchor.into()));
            }
            _ if line.is_empty() && hunk.lines.is_empty() => {}
            _ => hunk.push(line),
        }
    }
    close(&mut hunk);
    let changes = update.hunks.iter().flat_map(|hunk| &hunk.lines).any(|(sign, _)| *sign != Sign::Context);
    if changes || update.destination.is_some() {
        Ok(FileChange::Update(update))
    } else {
        Err(PatchError::at("changes nothing in a file", header))
    }
}
