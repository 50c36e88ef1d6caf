//! Putting masks on, and numbering them.
//!
//! Masks are numbered in the order in which a packet shows them, which is not known while ops run. Until then each is
//! followed by a tag: one private-use character that stands for its secret and tells nothing of it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

/// How every mask starts. It is in two pieces so that Forge can edit this file.
pub const MASK_START: &str = concat!("[FORGE-", "REDACTED");
/// What stands in the first secret's place.
pub const MASK: &str = concat!("[FORGE-", "REDACTED]");

const TAGS: RangeInclusive<char> = '\u{f0000}'..='\u{10fffd}';

/// Each secret's tag.
#[derive(Default)]
pub(super) struct Tags(HashMap<String, char>);

impl Tags {
    fn of(&mut self, secret: &str) -> char {
        if let Some(tag) = self.0.get(secret) {
            return *tag;
        }
        let mut unused = TAGS;
        let tag = unused.nth(self.0.len()).unwrap_or(*TAGS.end());
        self.0.insert(secret.to_owned(), tag);
        tag
    }

    /// `text` with a tagged mask on each line's share of each span.
    pub fn cover(&mut self, text: &str, spans: &[Range<usize>]) -> String {
        let mut masked = String::with_capacity(text.len());
        let mut copied = 0;
        for span in spans {
            masked.push_str(&text[copied..span.start]);
            copied = span.end;
            let secret = &text[span.clone()];
            let tag = self.of(secret);
            for line in secret.split_inclusive('\n') {
                if line.trim().is_empty() {
                    masked.push_str(line);
                } else {
                    masked.push_str(MASK);
                    masked.push(tag);
                    masked.extend(line.ends_with('\n').then_some('\n'));
                }
            }
        }
        masked + &text[copied..]
    }
}

/// In order, with those that touch made one.
pub(super) fn merge(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.retain(|span| !span.is_empty());
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    spans
}

/// Gives the masks of one packet their numbers, in the order in which it is handed their texts.
#[derive(Default)]
pub(crate) struct Numbering(HashMap<char, usize>);

impl Numbering {
    pub fn apply<'a>(&mut self, text: Cow<'a, str>) -> Cow<'a, str> {
        if !text.contains(MASK) {
            return text;
        }
        let mut pieces = text.split(MASK);
        let mut numbered = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            // A mask with no tag is quoted from a file or an earlier packet.
            let tag = piece.chars().next().filter(|tag| TAGS.contains(tag));
            let next = self.0.len() + 1;
            match tag.map(|tag| *self.0.entry(tag).or_insert(next)) {
                None | Some(1) => numbered += MASK,
                Some(number) => numbered += &format!("{MASK_START}-{number}]"),
            }
            numbered += &piece[tag.map_or(0, char::len_utf8)..];
        }
        numbered.into()
    }
}
