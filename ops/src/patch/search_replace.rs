//! SEARCH/REPLACE blocks, each after a file's name.

use forge_core::bundle::{Block, Fence};

use super::reply::Prose;
use super::{FileChange, PatchError};
use crate::editing::indentation;

const OPENERS: &str =
    "// - create new add update edit change modify fix in for file and also now then next first finally here the i";
const DIVIDER: &str = "=======";

fn is_marker(line: &str, marks: [char; 2], word: &str) -> bool {
    let line = line.trim();
    let after = line.trim_start_matches(marks);
    (5..=9).contains(&(line.len() - after.len())) && after.trim_end_matches('>').trim() == word
}

pub(super) fn is_begin(line: &str) -> bool {
    is_marker(line, ['<', '-'], "SEARCH")
}

pub(super) fn is_end(line: &str) -> bool {
    is_marker(line, ['>', '+'], "REPLACE")
}

pub(super) fn parse(mut rest: &[&str]) -> Result<Vec<FileChange>, PatchError> {
    let (mut changes, mut prose) = (Vec::<FileChange>::new(), Prose::default());
    let mut above = Vec::new();
    while let Some((&line, after)) = rest.split_first() {
        if !is_begin(line) {
            prose.take(rest)?;
            above.push(line);
            rest = after;
            continue;
        }
        let end = after.iter().position(|inner| is_end(inner)).ok_or(PatchError::CutOff("closing REPLACE line"))?;
        let body: Vec<_> =
            after[..end].iter().map(|inner| inner.strip_prefix(indentation(line)).unwrap_or(inner)).collect();
        if body.iter().any(|inner| is_begin(inner)) {
            return Err(PatchError::at("lacks a closing REPLACE line", line));
        }
        let block = |lines: &[&str]| Block(lines.iter().flat_map(|line| [line, "\n"]).collect());
        let (old, new) = match body.split(|inner| inner.trim_end() == DIVIDER).collect::<Vec<_>>()[..] {
            [old, new] => (block(old), block(new)),
            [_] => {
                return Err(PatchError::at("has a block with no divider of exactly seven =", line));
            }
            _ => {
                return Err(PatchError::at(
                    "has a block with several dividers; use REPLACE with OLD and NEW for it",
                    line,
                ));
            }
        };
        let path = match (&file_names(&std::mem::take(&mut above))[..], changes.last()) {
            ([name], _) => (*name).to_owned(),
            ([], Some(previous)) => previous.path().to_owned(),
            _ => {
                return Err(PatchError::at("has a block that needs its file's name alone on the line above it", line));
            }
        };
        changes.push(FileChange::Substitute { path, old, new });
        rest = &after[end + 1..];
    }
    prose.finish().map(|()| changes)
}

/// The files that the lines above a block could mean, the likeliest kind only: a line that is just a name, or else any
/// path in a sentence or on the fence.
fn file_names<'a>(above: &[&'a str]) -> Vec<&'a str> {
    let (fences, prose): (Vec<&str>, Vec<&str>) = above.iter().partition(|line| Fence::parse(line).is_some());
    let mut names: Vec<_> =
        prose.iter().rev().find(|line| !line.trim().is_empty()).and_then(|line| bare_name(line)).into_iter().collect();
    if names.is_empty() {
        names.extend(fences.last().into_iter().flat_map(|fence| paths(fence)));
    }
    if names.is_empty() {
        names.extend(prose.iter().rev().filter_map(|line| bare_name(line)).find(|name| is_path(name)));
    }
    if names.is_empty() {
        names.extend(prose.iter().flat_map(|line| paths(line)));
    }
    names.dedup();
    names
}

fn is_path(word: &str) -> bool {
    word.contains(['/', '.']) || (word.ends_with("file") && word.len() > 4 && word.starts_with(char::is_uppercase))
}

fn paths(line: &str) -> impl Iterator<Item = &str> {
    line.split([' ', '`', '*', ',', ':', '(', ')', '"', '='])
        .map(|word| word.trim_end_matches('.'))
        .filter(|word| is_path(word))
}

/// The name that is all of a line, without the ways in which a reply sets it off.
fn bare_name(line: &str) -> Option<&str> {
    let bare = line.trim().trim_start_matches(['#', ' ']).trim_matches(['*', '`', ':', ' ']);
    let is_plain = line.trim() == bare || line.contains('`');
    match bare.split_once(' ') {
        _ if bare.is_empty() || bare.contains(['`', ':']) || bare.ends_with('.') => None,
        None => Some(bare).filter(|name| is_path(name) || (is_plain && name.contains(char::is_alphanumeric))),
        // A name may hold spaces, but a sentence starts with one of few words.
        Some((first, _)) => {
            Some(bare).filter(|name| is_path(name) && !OPENERS.split(' ').any(|word| word.eq_ignore_ascii_case(first)))
        }
    }
}
