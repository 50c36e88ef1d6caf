//! Files that are secret by name, and where their values stand.

use std::ops::Range;
use std::path::Path;

use super::is_secret_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SecretFile {
    Env,
    /// Other `name = value` settings.
    Settings,
    /// Nothing in it is shown.
    Opaque,
}

impl SecretFile {
    pub fn named(path: &Path) -> Option<SecretFile> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        let ssh_key = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"]
            .iter()
            .any(|stem| name.starts_with(stem));
        if (name == ".env" || name.starts_with(".env."))
            && !matches!(extension, Some("example" | "sample" | "template"))
        {
            Some(SecretFile::Env)
        } else if matches!(&*name, ".npmrc" | ".pypirc") {
            Some(SecretFile::Settings)
        } else if matches!(&*name, ".netrc" | "_netrc" | ".git-credentials")
            || matches!(extension, Some("key" | "p12" | "pfx" | "ppk"))
            || (ssh_key && extension != Some("pub"))
            || path.iter().any(|part| part.eq_ignore_ascii_case(".git"))
        {
            Some(SecretFile::Opaque)
        } else {
            None
        }
    }

    pub fn values(self, text: &str) -> Vec<Range<usize>> {
        match self {
            SecretFile::Opaque => std::iter::once(0..text.len()).collect(),
            SecretFile::Env | SecretFile::Settings => {
                settings(text).map(|(_, value)| value).collect()
            }
        }
    }
}

/// The values of an env file's secret names, without their quotes and comments.
pub(super) fn secret_values(text: &str) -> impl Iterator<Item = &str> {
    settings(text).filter(|(name, _)| is_secret_name(name)).map(|(_, value)| {
        let value = &text[value];
        quoted(value).unwrap_or_else(|| value.split(" #").next().unwrap_or(value))
    })
}

/// Each name with the place of its value. A line that is no setting, comment or heading is a value with no name.
fn settings(text: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let line_end = |from: usize| text[from..].find('\n').map_or(text.len(), |at| from + at);
    let mut next = 0;
    std::iter::from_fn(move || {
        while next < text.len() {
            let (start, mut end) = (next, line_end(next));
            let line = &text[start..end];
            let comment = line.trim_start().starts_with(['#', ';']);
            let setting = line.split_once('=').filter(|(name, _)| is_name(name) || comment);
            let value = setting.map_or(start, |(_, value)| end - value.trim_start().len());
            if let Some(inner) = quoted(&text[value..]).filter(|_| !comment) {
                end = line_end(value + 1 + inner.len());
            }
            next = end + 1;
            match setting {
                Some((name, _)) => return Some((if comment { "" } else { name }, value..end)),
                None if comment || (line.starts_with('[') && line.trim_end().ends_with(']')) => {}
                None => return Some(("", start..end)),
            }
        }
        None
    })
}

/// A long run with no separator is more likely base64 that ends in `=`.
fn is_name(text: &str) -> bool {
    let name = text.trim().trim_start_matches("export ").trim_start();
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
    let npm_scope = name.starts_with("//") || name.starts_with('@');
    npm_scope
        || (name.chars().all(plain) && name.split(['_', '-', '.']).all(|word| word.len() <= 24))
}

/// What stands between the quotes that `text` starts with.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let inner = &text[1..];
    let closes = |(at, _): &(usize, _)| quote != '"' || !inner[..*at].ends_with('\\');
    inner.match_indices(quote).find(closes).map(|(at, _)| &inner[..at])
}
