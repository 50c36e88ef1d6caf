//! Telling a model's reasoning from its answer.

use super::grammar::{Marker, Token, mend, token};

const TAGS: [(&str, &str); 5] = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<thought>", "</thought>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
];

/// A line that starts reasoning, or ends reasoning whose opening tag a chat template supplied.
pub(super) struct Edge {
    pub opens: bool,
    pub closing_tag: &'static str,
}

/// A line that is an op or a directive may end in a tag, as a SEARCH for one does.
pub(super) fn edge(line: &str, is_bundle_line: impl Fn() -> bool) -> Option<Edge> {
    let line = mend(line);
    let words = line.trim();
    TAGS.into_iter().find_map(|(opening_tag, closing_tag)| {
        let opens = words.starts_with(opening_tag);
        let closes = words.starts_with(closing_tag) || (words.ends_with(closing_tag) && !is_bundle_line());
        (opens || closes).then_some(Edge { opens, closing_tag })
    })
}

/// What follows the last of a reply's reasoning. In a block, a tag is data.
pub fn without_reasoning(reply: &str) -> &str {
    let mut answer = reply;
    let mut rest = reply;
    let mut block: Option<Marker> = None;
    while let Some(line) = rest.split_inclusive('\n').next() {
        let token = token(line);
        let is_bundle_line =
            || matches!(&token, Token::Header { name, .. } | Token::Directive { name, .. } if name.len() > 2);
        if let (None, Some(edge)) = (&block, edge(line, is_bundle_line)) {
            answer = rest.split_once(edge.closing_tag).map_or("", |(_, after)| after.trim_start_matches(['\r', '\n']));
            rest = answer;
            continue;
        }
        match (token, &block) {
            (Token::Begin(marker), None) => block = Some(marker),
            (Token::End(marker), Some(open)) if marker == *open => block = None,
            _ => {}
        }
        rest = &rest[line.len()..];
    }
    answer
}

#[cfg(test)]
mod tests {
    use super::without_reasoning as answer;

    #[test]
    fn reasoning_goes_with_or_without_its_opening_tag() {
        assert_eq!(answer("\n<think>\nDELETE a\n</think>\n\nREAD b"), "READ b");
        assert_eq!(answer("DELETE a\nNo, read first.</think>\nREAD b"), "READ b");
        assert_eq!(answer("DELETE a\n</think>READ b"), "READ b");
        assert_eq!(answer("<think>\nDELETE a\n"), "");
    }

    #[test]
    fn reasoning_goes_wherever_it_starts_and_however_often() {
        assert_eq!(answer("<think>Hm.</think>\n<think>\nDELETE a\n</think>\nREAD b"), "READ b");
        assert_eq!(answer("Well.\n<think>\nDELETE a</think>\nREAD b"), "READ b");
        assert_eq!(answer("Well.\n<think>\nDELETE a\n"), "");
        assert_eq!(answer("<thinking>\nDELETE a\n</thinking>\nREAD b"), "READ b");
        assert_eq!(answer("[THINK]\nDELETE a\n[/THINK]READ b"), "READ b");
    }

    #[test]
    fn a_tag_that_is_data_stays() {
        for text in ["WRITE a\nBEGIN_BODY\n</think>\nEND_BODY\n", "SEARCH . FOR </think>\n", "It ends in `</think>`."] {
            assert_eq!(answer(text), text);
        }
    }
}
