//! Shortening embedded pictures and fonts, which would fill a packet and tell its reader nothing.

/// How the mark of shortened text starts. It is in two pieces so that Forge can edit this file.
pub const SHORTENED_START: &str = concat!("[FORGE-", "SHORTENED");

/// Longer than any hash, token or name.
const SHORTEST_RUN: usize = 400;
/// Enough to tell what it encodes, and to find it again.
const KEPT_BYTES: usize = 24;

/// `text` with a mark for most of each long run of base64, or `None` if it has none. Its lines keep their numbers.
pub(super) fn shorten_base64(text: &str) -> Option<String> {
    let is_base64 = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/');
    // A run that is long enough holds one of these pieces whole, and nearly every piece has a space at once.
    if !text.as_bytes().chunks_exact(SHORTEST_RUN / 2).any(|piece| piece.iter().all(is_base64)) {
        return None;
    }
    let mut shortened = String::new();
    let mut copied = 0;
    let mut start = 0;
    for run in text.as_bytes().split(|byte| !is_base64(byte)) {
        if run.len() >= SHORTEST_RUN && (is_mixed(run) || text[..start].ends_with("base64,")) {
            shortened += &text[copied..start + KEPT_BYTES];
            shortened += &format!("{SHORTENED_START}: {} more characters]", run.len() - KEPT_BYTES);
            copied = start + run.len();
        }
        start += run.len() + 1;
    }
    (copied > 0).then(|| shortened + &text[copied..])
}

/// A long number, or a run of one letter, is not base64.
fn is_mixed(run: &[u8]) -> bool {
    run.iter().any(u8::is_ascii_uppercase) && run.iter().any(u8::is_ascii_lowercase)
}
