//! SEARCH/REPLACE blocks, each after a file's name.

use forge_core::bundle::{Block, Fence};

use super::reply::Prose;
use super::{Action, PatchError};
use crate::editing::indentation;

const DIVIDER: &str = "=======";

fn is_marker(line: &str, marks: [char; 2], word: &str) -> bool {
    let line = line.trim();
    let after = line.trim_start_matches(marks);
    (5..=9).contains(&(line.len() - after.len())) && after.trim_end_matches('>').trim() == word
}

pub(super) fn is_begin(line: &str) -> bool {
    is_marker(line, ['<', '-'], "SEARCH")
}

pub(super) fn parse(mut rest: &[&str]) -> Result<Vec<Action>, PatchError> {
    let (mut actions, mut prose) = (Vec::<Action>::new(), Prose::default());
    let mut above = None;
    while let Some((&line, after)) = rest.split_first() {
        if !is_begin(line) {
            prose.take(rest)?;
            if !line.trim().is_empty() && Fence::parse(line).is_none() {
                above = Some(line);
            }
            rest = after;
            continue;
        }
        let end = after
            .iter()
            .position(|inner| is_marker(inner, ['>', '+'], "REPLACE"))
            .ok_or(PatchError::CutOff("closing REPLACE line"))?;
        let body: Vec<_> = after[..end]
            .iter()
            .map(|inner| inner.strip_prefix(indentation(line)).unwrap_or(inner))
            .collect();
        if body.iter().any(|inner| is_begin(inner)) {
            return Err(PatchError::at("lacks a closing REPLACE line", line));
        }
        let block = |lines: &[&str]| Block(lines.iter().flat_map(|line| [line, "\n"]).collect());
        let (old, new) = match body.split(|inner| inner.trim_end() == DIVIDER).collect::<Vec<_>>()[..]
        {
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
        // A block with no name above it goes on in the same file.
        let path = above.take().and_then(file_name).or(actions.last().map(Action::path));
        let path = path
            .ok_or_else(|| {
                PatchError::at("has a block with no file's name on a line above it", line)
            })?
            .to_owned();
        actions.push(Action::Substitute { path, old, new });
        rest = &after[end + 1..];
    }
    prose.finish().map(|()| actions)
}

/// The name on a line, without the ways in which a reply sets it off. Nothing, for a line of prose that has none.
fn file_name(line: &str) -> Option<&str> {
    let bare = line.trim().trim_start_matches(['#', ' ']).trim_matches(['*', '`', ':', ' ']);
    let bare = ["File:", "file:", "Path:", "//"]
        .iter()
        .find_map(|label| bare.strip_prefix(label))
        .unwrap_or(bare)
        .trim_matches(['*', '`', ' ']);
    let is_path = |word: &&str| word.contains('/') || word.trim_end_matches('.').contains('.');
    let words = || {
        bare.split([' ', '`'])
            .map(|word| word.trim_matches(['*', ',', ':', '(', ')']))
            .filter(|word| !word.is_empty())
    };
    let is_sentence = line.trim_end().ends_with([':', '.']) || bare.contains('`');
    match words().count() {
        1 => Some(bare).filter(|word| {
            !is_sentence || is_path(word) || line.contains('`') || word.ends_with("file")
        }),
        _ if !is_sentence => Some(bare).filter(is_path),
        // If the sentence names several, passing it whole makes the op fail rather than guess.
        _ => words().filter(is_path).map(|word| word.trim_end_matches('.')).reduce(|_, _| bare),
    }
}
