//! Showing code that only moved by its ends, since the reader has seen it and it has not changed.

use std::borrow::Cow;

use crate::lines::count_newlines;
use crate::output::{Gutter, Section};
use crate::wording::count;
use crate::workspace::ChangedFile;

/// Fewer lines say little less whole.
const FEWEST_LINES: usize = 16;
/// Each removal is sought in each addition.
const MOST_BLOCKS: usize = 64;

/// Some neighbouring lines that were all removed or all added.
#[derive(Clone, Copy)]
struct Block<'a> {
    file: usize,
    part: usize,
    gutter: Gutter,
    text: &'a str,
}

/// `diffs` has one for each of `files`.
pub(super) fn fold(files: &[ChangedFile], diffs: &mut [Cow<Section>]) {
    let mut replacements = Vec::new();
    let (mut removed, mut added) = long_blocks(diffs);
    // Lines that read the same may still differ in what a detail tells, such as their line ends.
    removed.retain(|block| files[block.file].detail.is_none());
    added.retain(|block| files[block.file].detail.is_none());
    for from in removed {
        let code = from.text.trim_matches('\n');
        let holds_it = |(index, to): (usize, &Block)| Some((index, start_of_lines(to.text, code)?));
        let Some((index, start)) = added.iter().enumerate().find_map(holds_it) else { continue };
        let to = added.remove(index);
        let left = format!("moved unchanged to {}", files[to.file].path);
        let came = format!("moved unchanged from {}", files[from.file].path);
        let blank_lines = from.text.len() - from.text.trim_start_matches('\n').len();
        replacements.push((from.file, from.part, by_its_ends(from, blank_lines, code, &left)));
        replacements.push((to.file, to.part, by_its_ends(to, start, code, &came)));
    }
    replacements.sort_by_key(|(file, part, _)| std::cmp::Reverse((*file, *part)));
    for (file, part, shortened) in replacements {
        diffs[file].to_mut().parts.splice(part..=part, shortened.parts);
    }
}

/// Those that were removed, and those that were added.
fn long_blocks<'a>(diffs: &'a [Cow<Section>]) -> (Vec<Block<'a>>, Vec<Block<'a>>) {
    let blocks = diffs.iter().enumerate().flat_map(|(file, diff)| {
        diff.parts.iter().enumerate().map(move |(part, (gutter, text))| Block { file, part, gutter: *gutter, text })
    });
    let changed = blocks.filter(|block| matches!(block.gutter, Gutter::Removed | Gutter::Added(_)));
    let long = changed.filter(|block| count_newlines(block.text.trim_matches('\n')) + 1 >= FEWEST_LINES);
    long.take(MOST_BLOCKS).partition(|block| block.gutter == Gutter::Removed)
}

/// Where `text` has `code` as whole lines.
fn start_of_lines(text: &str, code: &str) -> Option<usize> {
    let start = text.find(code)?;
    let is_whole = (start == 0 || text[..start].ends_with('\n')) && text[start + code.len()..].starts_with('\n');
    is_whole.then_some(start)
}

/// `block` with a note in place of all but the first and last lines of `code`, which it has at `start`.
fn by_its_ends(block: Block, start: usize, code: &str, remark: &str) -> Section {
    let [after_first, last] = [code.find('\n'), code.rfind('\n')].map(|at| start + at.map_or(0, |at| at + 1));
    let mut section = Section::default();
    section.push(block.gutter, block.text[..after_first].to_owned());
    section.add_note(format!("[{}, {remark}]", count(count_newlines(&block.text[after_first..last]), "more line")));
    section.push(block.gutter.advance(count_newlines(&block.text[..last])), block.text[last..].to_owned());
    section
}
