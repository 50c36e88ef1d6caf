//! Words and comments before a definition: those that wrap it, and those that belong to the file instead.

use std::ops::Range;

use crate::layout::{after, blank_lines, is_word, skip_space, slice, starts_with_word};
use crate::outline::Part;

/// How comments start that belong to the file, whatever stands below them.
const FILE_COMMENTS: [&str; 19] = [
    "#!",
    "//!",
    "/*!",
    "# -*-",
    "# coding",
    "# encoding:",
    "# frozen_string_literal:",
    "# typed:",
    "# ///",
    "# ruff:",
    "# flake8:",
    "# mypy:",
    "# vim:",
    "# shellcheck shell=",
    "/// <reference",
    "// @ts-nocheck",
    "// @ts-check",
    "//go:build",
    "// swift-tools-version",
];
/// What marks a comment above a file's first definition as the file's header.
const HEADER_WORDS: [&str; 23] = [
    "Copyright",
    "copyright",
    "COPYRIGHT",
    "©",
    "(c) 19",
    "(c) 20",
    "SPDX-",
    "License",
    "Licence",
    "LICENSE",
    "LICENCE",
    "licensed",
    "license:",
    "licence:",
    "@license",
    "MIT licen",
    "ll rights reserved",
    "public domain",
    "@file",
    "@flow",
    "@jsx",
    "DO NOT EDIT",
    "eslint-disable ",
];

pub(crate) fn is_file_comment(comment: &str) -> bool {
    FILE_COMMENTS.iter().any(|start| comment.starts_with(start))
}

/// Where the file's header ends, given the comments above its first definition, which is called `name`.
pub(crate) fn header_end(text: &str, trivia: &[(Part, Range<usize>)], name: &str) -> usize {
    let mark = |range: &Range<usize>| after(text, range.start).split(|c: char| !c.is_ascii_punctuation()).next();
    let mut end = 0;
    let mut above: Option<&Range<usize>> = None;
    for (_, comment) in trivia.iter().filter(|(part, _)| *part == Part::Comment) {
        let words = slice(text, comment.clone());
        // A notice in line comments goes on for as long as they do.
        let goes_on = above.is_some_and(|above| {
            let is_adjacent =
                skip_space(text, above.end) == comment.start && blank_lines(text, above.end..comment.start) == 0;
            above.end == end && is_adjacent && mark(above) == mark(comment) && !words.starts_with("/*")
        });
        // `/// Reads a License.` tells of `struct License`, and `// Parse reads…` starts what Go says of `Parse`.
        let opens_with_name = starts_with_word(words.trim_start_matches(|c| !is_word(c)), name);
        let is_notice =
            HEADER_WORDS.iter().any(|word| words.contains(word) && !name.to_lowercase().contains(&word.to_lowercase()));
        if is_notice || goes_on && !opens_with_name {
            end = comment.end;
        }
        above = Some(comment);
    }
    end
}

/// The part that some code starts with, and its length.
pub(crate) type Prefix = fn(&str) -> Option<(Part, usize)>;

pub(crate) fn export(code: &str) -> Option<(Part, usize)> {
    if let Some(keywords) = ["export default", "export"].into_iter().find(|it| starts_with_word(code, it)) {
        let rest = after(code, keywords.len());
        let is_keyword = rest.starts_with(' ') && !rest.trim_start().starts_with(['=', ':', '(']);
        return is_keyword.then_some((Part::Export, keywords.len()));
    }
    let target =
        code.strip_prefix("module.").unwrap_or(code).strip_prefix("exports").filter(|it| !it.starts_with(is_word))?;
    let value = target.trim_start_matches(|c| is_word(c) || c == '.').trim_start().strip_prefix('=')?;
    Some((Part::Export, code.len() - value.len()))
}

/// Words before `def`, such as `private`.
#[cfg(feature = "all-languages")]
pub(crate) fn ruby_wrapper(code: &str) -> Option<(Part, usize)> {
    let words = code.split(|c| !is_word(c) && c != ' ').next()?;
    words.find(" def ").map(|length| (Part::Wrapper, length))
}

/// `template<…>` with its `requires` line, `extern "C"`, or `friend`.
#[cfg(feature = "all-languages")]
pub(crate) fn cpp_wrapper(code: &str) -> Option<(Part, usize)> {
    if let Some(words) = ["extern \"C\" ", "friend "].into_iter().find(|words| code.starts_with(words)) {
        return (!after(code, words.len()).trim_start().starts_with('{')).then_some((Part::Wrapper, words.len() - 1));
    }
    if !code.strip_prefix("template")?.trim_start().starts_with('<') {
        return None;
    }
    let (mut angles, mut rounds) = (0, 0);
    let closes = |c| {
        rounds += i32::from(c == '(') - i32::from(c == ')');
        angles += if rounds == 0 { i32::from(c == '<') - i32::from(c == '>') } else { 0 };
        c == ';' || c == '>' && angles == 0 && rounds == 0
    };
    let mut end = code.find(closes).filter(|at| after(code, *at).starts_with('>'))? + 1;
    let mut goes_on = starts_with_word(after(code, skip_space(code, end)), "requires");
    while goes_on {
        let clause = skip_space(code, end)..crate::layout::line_end(code, skip_space(code, end));
        // The definition is on the same line, and nothing says where the clause ends.
        if slice(code, clause.clone()).trim_end().ends_with(['{', ';']) {
            break;
        }
        end = clause.end;
        goes_on = slice(code, clause).trim_end().ends_with(['&', '|'])
            || after(code, end).trim_start().starts_with(['&', '|']);
    }
    Some((Part::Wrapper, end))
}
