//! Whether an edit would bring part of a secret to where it is no longer masked.

use std::collections::HashSet;
use std::ops::Range;

/// So many of a secret's bytes in a row are taken to be from it.
const PIECE_BYTES: usize = 6;

/// `secrets` are the masked spans of `old`, and the two views are what is shown of it and of its edited form.
pub(super) fn shows_more(old: &str, secrets: &[Range<usize>], old_view: &str, new_view: &str) -> bool {
    let lines = secrets.iter().flat_map(|span| old[span.clone()].lines()).filter(|line| !line.contains("-----"));
    let pieces: HashSet<&[u8]> = lines.flat_map(|line| line.trim().as_bytes().windows(PIECE_BYTES)).collect();
    let shown = |view: &str| view.as_bytes().windows(PIECE_BYTES).filter(|piece| pieces.contains(piece)).count();
    shown(new_view) > shown(old_view)
}
