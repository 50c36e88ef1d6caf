//! The paste-damage guard: text that was written for a reader, and would ruin a file.

use forge_core::bundle::Fence;
use forge_core::diff::LineDiff;
use forge_core::workspace::ProjectPath;
use forge_core::{Failure, Status};

const COMMENT_STARTS: [&str; 7] = ["#", "//", "/*", "{/*", "<!--", "--", ";"];
const KEPT: &str = "unchanged omitted untouched brevity same";
const REST: &str = "rest remaining remainder existing previous other original everything";
const CODE: &str =
    "code file function functions method methods class implementation imports logic content lines body tests";
const FILLER: &str = "the of as is are in for and your all more else here goes keep before above below no change changes remain remains stay stays version";
const MARKDOWN: [&str; 4] = ["md", "mdx", "markdown", "mdc"];

/// Fails if putting `new` in the place of `old` looks like damage. `is_body` says that `new` is all that the op wrote,
/// as against some lines of a hunk.
pub fn check(path: &ProjectPath, old: &str, new: &str, is_body: bool) -> Result<(), Failure> {
    let is_markdown =
        path.as_path().extension().is_some_and(|found| MARKDOWN.iter().any(|known| found.eq_ignore_ascii_case(known)));
    let (message, hint) = if is_listing(new) && !is_listing(old) {
        ("Every line starts with a listing's number".into(), "Send the lines without their numbers.")
    } else if is_body && !is_markdown && is_fenced(new) && !is_fenced(old) {
        (format!("The text has a fence around it, and {path} is not Markdown"), "Send it without the fence lines.")
    } else if let Some(line) = placeholder(old, new) {
        let message = format!("The placeholder `{}` would take the place of real lines of {path}", line.trim());
        (message, "Write those lines out, or edit only the part that changes, with OLD and NEW.")
    } else {
        return Ok(());
    };
    Err(Failure::new(Status::Refused, message).hint(format!("{hint} If it is meant to be so, add ALLOW_BROKEN: yes.")))
}

fn solid_lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.lines().filter(|line| !line.trim().is_empty())
}

/// Whether every line starts as in a packet. Years and the like have no leading zero, and seldom count up for long.
pub fn is_listing(text: &str) -> bool {
    let number = |line: &str| {
        let (digits, rest) = line.split_once(':')?;
        let is_gutter = digits.len() >= 4 && (rest.is_empty() || rest.starts_with(' '));
        digits.parse::<usize>().ok().filter(|_| is_gutter)
    };
    let Some(numbers) = solid_lines(text).map(number).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let counts_up = numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
    numbers
        .first()
        .is_some_and(|&first| first < 1000 || (counts_up && numbers.len() > 1 && !(1900..2100).contains(&first)))
}

fn is_fenced(text: &str) -> bool {
    let mut lines = solid_lines(text);
    let opening = lines.next().and_then(Fence::parse).filter(|fence| fence.indent == 0);
    opening.zip(lines.next_back()).is_some_and(|(fence, last)| fence.is_closed_by(last))
}

/// A new comment that stands for code, where code is removed.
fn placeholder<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    if !new.lines().any(is_placeholder) {
        return None;
    }
    let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
    let changes: Vec<_> = LineDiff::new(&format!("{old}\n"), &format!("{new}\n")).changes().collect();
    let is_code = |line: &&str| line.contains(char::is_alphanumeric) && comment(line.trim_start()).is_none();
    // Blank lines and lone brackets that happen to match can split one change into several.
    let adjoining = |a: &(_, std::ops::Range<usize>), b: &(_, std::ops::Range<usize>)| {
        !new_lines.get(a.1.end..b.1.start).unwrap_or_default().iter().any(is_code)
    };
    let known: std::collections::HashSet<_> = old_lines.iter().map(|line| line.trim()).collect();
    changes.chunk_by(adjoining).find_map(|group| {
        let removes_code =
            group.iter().flat_map(|(was, _)| was.clone()).filter_map(|line| old_lines.get(line)).any(is_code);
        let mut added = group.iter().flat_map(|(_, is)| is.clone()).filter_map(|line| new_lines.get(line));
        added.find(|line| removes_code && is_placeholder(line) && !known.contains(line.trim())).copied()
    })
}

fn comment(text: &str) -> Option<&str> {
    COMMENT_STARTS.iter().find_map(|start| text.strip_prefix(start))
}

/// A placeholder is made of a small vocabulary, while an ordinary comment that shares a word with it says more.
fn is_placeholder(line: &str) -> bool {
    // It may follow an ellipsis, `pass` or an opening brace, but a remark after real code is only a remark.
    let after_brace = || line.split_once('{').and_then(|(_, inner)| comment(inner.trim_start()));
    let start = line.trim_start().trim_start_matches("pass").trim_start_matches([' ', '\t', '.', '…']);
    let Some(text) = comment(start).or_else(after_brace) else { return false };
    let text = text.to_lowercase().replace('…', "...");
    let words: Vec<_> = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let is_in = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let has = |list: &str| words.iter().any(|word| is_in(list, word));
    let is_own = |word: &&&str| ![KEPT, REST, CODE, FILLER].iter().any(|list| is_in(list, word));
    let own_words = words.iter().filter(is_own).count();

    let bare = text.trim_matches(|c: char| !c.is_alphanumeric() && c != '.');
    let (opens, closes) = (bare.starts_with("...") || line.trim_start().starts_with(['.', '…']), bare.ends_with("..."));
    let says_kept = has(KEPT) || ["as before", "as is", "no change"].iter().any(|phrase| text.contains(phrase));
    let starts_plainly = words.first().is_none_or(|word| !is_own(&word));
    (opens && (closes || says_kept || (has(REST) && own_words <= 2) || own_words == 0))
        || (says_kept && (own_words == 0 || (has(REST) && starts_plainly && own_words <= 2)))
        || (closes && has(REST) && starts_plainly && own_words <= 1)
        || (has("rest existing remaining remainder") && has(CODE) && own_words == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_counts_only_where_code_goes() {
        let old = "a()\nb()\nc()\n";
        for comment in [
            "// ...",
            "# rest of the code",
            "<!-- same as before -->",
            "fn x() { /* … unchanged */ }",
            "... # other methods",
            "pass  # ... rest unchanged",
            "# Your existing code here",
            "# ... (keep the checks) ...",
            "# ... more code ...",
        ] {
            assert_eq!(placeholder(old, &format!("a()\n{comment}\n")), Some(comment));
            assert_eq!(placeholder(old, &format!("{old}{comment}\n")), None);
        }
    }

    #[test]
    fn an_ordinary_comment_is_no_placeholder() {
        for line in [
            "# Waiting for the server...",
            "// Keep the lock until the rest is written",
            "x = 1  # unchanged",
            "#include <rest.h>",
            "# Process the remaining items...",
            "# Keep the original file",
            "# Return input unchanged",
        ] {
            assert!(!is_placeholder(line), "{line}");
        }
    }

    #[test]
    fn years_are_no_listing() {
        assert!(is_listing("0007: a\n0008:\n") && is_listing("1204: a\n1205: b\n"));
        assert!(!is_listing("2019: a\n2020: b\n") && !is_listing("8080: web\n") && !is_listing(""));
    }
}
