//! Takes away reasoning that a server left in the text of a reply.

const TAGS: [(&str, &str); 3] = [("<think>", "</think>"), ("<thinking>", "</thinking>"), ("[THINK]", "[/THINK]")];

/// What follows the last of the reasoning.
pub(super) fn answer(mut text: &str) -> &str {
    while let Some(rest) = after_reasoning(text) {
        text = rest;
    }
    text
}

/// A chat template often supplies the opening tag itself, so a closing tag alone counts too. In a block, a tag is data.
fn after_reasoning(text: &str) -> Option<&str> {
    let mut block_end: Option<String> = None;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let words = line.trim();
        let is_marked = |(open, close): &(&str, &str)| {
            words.starts_with(open) || words.starts_with(close) || (words.ends_with(close) && !is_op_line(words))
        };
        match (&block_end, TAGS.into_iter().find(is_marked)) {
            (Some(end), _) if end == words => block_end = None,
            (Some(_), _) => {}
            (None, Some((_, close))) => {
                let rest = text.get(offset..)?.split_once(close);
                return Some(rest.map_or("", |(_, rest)| rest.trim_start_matches(['\r', '\n'])));
            }
            (None, None) => {
                block_end = words.strip_prefix("BEGIN_").map(|rest| format!("END_{rest}"));
            }
        }
        offset += line.len();
    }
    None
}

/// A header or a directive, such as a SEARCH for the tag itself.
fn is_op_line(line: &str) -> bool {
    let word = line.split([' ', ':']).next().unwrap_or_default();
    word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_uppercase())
}

#[cfg(test)]
mod tests {
    use super::answer;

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
