//! Whether an edit would bring part of a secret to where it is no longer masked.

use std::collections::HashSet;
use std::ops::Range;

/// So many of a secret's bytes in a row are taken to be from it, and so is all of a shorter one.
const PIECE_BYTES: usize = 6;
/// Less than this could be any word.
const SHORTEST_SECRET: usize = 4;

/// Whether `new_view` has a piece of one of the `secrets` of `old` that is in none of the texts that were `known`.
pub(super) fn shows_more(old: &str, secrets: &[Range<usize>], known: [&str; 2], new_view: &str) -> bool {
    let lines = secrets.iter().flat_map(|span| old[span.clone()].lines()).filter(|line| !line.contains("-----"));
    let lines: Vec<_> = lines
        .map(str::trim)
        .filter(|line| line.to_ascii_lowercase().parse::<bool>().is_err())
        .map(str::as_bytes)
        .collect();
    (SHORTEST_SECRET..=PIECE_BYTES).any(|length| {
        let of_this_length = lines.iter().filter(|line| line.len().min(PIECE_BYTES) == length);
        let mut pieces: HashSet<&[u8]> = of_this_length.flat_map(|line| line.windows(length)).collect();
        if pieces.is_empty() {
            return false;
        }
        for piece in known.iter().flat_map(|text| text.as_bytes().windows(length)) {
            pieces.remove(piece);
        }
        new_view.as_bytes().windows(length).any(|piece| pieces.contains(piece))
    })
}
