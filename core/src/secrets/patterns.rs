//! Secrets that are known by their shape.

use std::ops::Range;

use memchr::memmem;

const LONGEST_AUTHORITY: usize = 4096;

/// The key material beside PEM markers. Code that only mentions the markers has none.
pub(super) fn private_keys(text: &str) -> Vec<Range<usize>> {
    let markers: Vec<_> = memmem::find_iter(text.as_bytes(), "PRIVATE KEY").filter_map(|at| marker(text, at)).collect();
    let mut spans = Vec::new();
    let mut previous: Option<&(bool, Range<usize>)> = None;
    let mut markers = markers.iter().peekable();
    while let Some(current @ (begins, place)) = markers.next() {
        let from = previous.map_or(0, |(_, place)| place.end).min(place.start);
        match markers.peek() {
            Some((false, end)) if *begins && end.start >= place.end && is_key(&text[place.end..end.start]) => {
                spans.push(place.end..end.start);
                previous = markers.next();
                continue;
            }
            next if *begins => {
                let to = next.map_or(text.len(), |(_, next)| next.start).max(place.end);
                spans.push(place.end..place.end + key_bytes(text[place.end..to].split_inclusive('\n')));
            }
            _ => spans.push(place.start - key_bytes(text[from..place.start].split_inclusive('\n').rev())..place.start),
        }
        previous = Some(current);
    }
    spans.retain(|span| !text[span.clone()].trim().is_empty());
    spans
}

/// The marker around the words at `at`, and whether it begins a key.
fn marker(text: &str, at: usize) -> Option<(bool, Range<usize>)> {
    let from = text.floor_char_boundary(at.saturating_sub(40));
    let start = from + text[from..at].rfind("-----")?;
    let end =
        at + ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"].iter().find(|end| text[at..].starts_with(*end))?.len();
    let words = &text[start + 5..at];
    (words.starts_with("BEGIN ") || words.starts_with("END ")).then(|| (words.starts_with("BEGIN "), start..end))
}

fn is_key(between: &str) -> bool {
    let bare = between.replace("\\n", "\n");
    has_long_base64(between) || bare.lines().all(|line| line.trim().chars().all(is_base64))
}

/// How far the lines that could be part of a torn key reach.
fn key_bytes<'a>(lines: impl Iterator<Item = &'a str>) -> usize {
    let header = |line: &str| ["Proc-Type:", "DEK-Info:", "Version:", "Comment:"].iter().any(|h| line.starts_with(h));
    let in_key = |line: &&str| has_long_base64(line) || line.trim().chars().all(is_base64) || header(line.trim());
    lines.take_while(in_key).map(str::len).sum()
}

fn is_base64(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '+' | '/' | '=')
}

fn has_long_base64(text: &str) -> bool {
    text.split(|c| !is_base64(c)).any(|run| run.len() >= 32 && run.contains(char::is_alphanumeric))
}

pub(super) fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text.as_bytes(), "://").filter_map(|at| {
        let rest = &text[at + 3..text.floor_char_boundary(at + LONGEST_AUTHORITY)];
        let address = rest.split(|c: char| c.is_whitespace() || "\"'`\\".contains(c)).next()?;
        let (user, after) = address.split_once(':').filter(|(user, _)| !user.contains(['/', '?', '[']))?;
        let first_part = after.split(['/', '?']).next()?;
        // What is no port must be the start of a password with a slash in it.
        let is_port = first_part.chars().all(|c| c.is_ascii_digit()) || first_part.contains(['$', '{', '%', '<']);
        let password = first_part.rsplit_once('@').or_else(|| after.split_once('@').filter(|_| !is_port))?.0;
        let start = at + 3 + user.len() + 1;
        (!is_placeholder(user, password)).then_some(start..start + password.len())
    })
}

/// `{password}`, `${PASSWORD}`, `$PASSWORD`, `<password>`, `%s` and the like: code that builds a URL must stay readable.
fn is_placeholder(user: &str, password: &str) -> bool {
    let is_variable = |name: &str| user.starts_with('$') || name.chars().all(|c| c.is_ascii_uppercase() || c == '_');
    let brackets = [("{", "}"), ("${", "}"), ("#{", "}"), ("$(", ")"), ("<", ">"), ("%(", ")s")];
    password.strip_prefix('$').is_some_and(is_variable)
        || brackets.iter().any(|(open, close)| password.starts_with(open) && password.ends_with(close))
        || password == "%s"
}
