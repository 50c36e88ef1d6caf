//! Takes away reasoning that a server left in the text of a reply.

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

/// What follows the reasoning. A chat template often supplies the opening tag itself, so a closing tag
/// alone counts too, unless it is data in a block.
pub(super) fn answer(text: &str) -> &str {
    if text.trim_start().starts_with(OPEN) {
        return after_close(text, 0);
    }
    let mut block_end: Option<String> = None;
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        let words = line.trim();
        match &block_end {
            Some(end) if end == words => block_end = None,
            Some(_) => {}
            None if words.starts_with(CLOSE) || (words.ends_with(CLOSE) && !is_op_line(words)) => {
                return after_close(text, offset);
            }
            None => block_end = words.strip_prefix("BEGIN_").map(|rest| format!("END_{rest}")),
        }
        offset += line.len();
    }
    text
}

fn after_close(text: &str, line_start: usize) -> &str {
    let rest = text.get(line_start..).and_then(|rest| rest.split_once(CLOSE));
    rest.map_or("", |(_, answer)| answer.trim_start_matches(['\r', '\n']))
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
    fn a_tag_that_is_data_stays() {
        for text in [
            "WRITE a\nBEGIN_BODY\n</think>\nEND_BODY\n",
            "SEARCH . FOR </think>\n",
            "It ends in `</think>`.",
        ] {
            assert_eq!(answer(text), text);
        }
    }
}
