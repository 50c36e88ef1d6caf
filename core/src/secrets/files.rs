//! Files that are secret by name, and where their values stand.

use std::ops::Range;
use std::path::Path;

use super::is_secret_name;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SecretFile {
    /// `name = value` lines, of which the names are shown.
    Settings,
    Netrc,
    Key,
    Git,
}

impl SecretFile {
    pub fn named(path: &Path) -> Option<SecretFile> {
        let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        let is_env = name == ".env" || name.starts_with(".env.");
        let is_ssh = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|stem| name.starts_with(stem));
        match (&*name, extension) {
            _ if path.iter().any(|part| part.eq_ignore_ascii_case(".git")) => Some(SecretFile::Git),
            (_, Some("example" | "sample" | "template")) => None,
            (".npmrc" | ".pypirc", _) => Some(SecretFile::Settings),
            (".netrc" | "_netrc" | ".git-credentials", _) => Some(SecretFile::Netrc),
            (_, Some("key" | "p12" | "pfx" | "ppk")) => Some(SecretFile::Key),
            (_, None | Some("bak" | "old" | "pem")) if is_ssh => Some(SecretFile::Key),
            _ => is_env.then_some(SecretFile::Settings),
        }
    }

    /// What is masked in the file itself.
    pub fn values(self, text: &str) -> Vec<Range<usize>> {
        match self {
            SecretFile::Settings => settings(text).map(|(_, value)| value).collect(),
            _ => std::iter::once(0..text.len()).collect(),
        }
    }

    /// What is masked wherever it turns up: each secret as a program would read it, and as it is written.
    pub fn secret_values(self, text: &str) -> Vec<String> {
        match self {
            SecretFile::Settings => {
                let named = settings(text).filter_map(|(name, value)| match name {
                    "" => text[value]
                        .split_once(':')
                        .filter(|(name, _)| is_secret_name(name))
                        .map(|(_, value)| value.trim()),
                    _ => (is_secret_name(name) || name.trim_end().ends_with("_auth")).then(|| &text[value]),
                });
                let bare =
                    named.filter_map(|value| quoted(value).or_else(|| value.split(" #").next()?.split("\t#").next()));
                bare.flat_map(|value| [value.to_owned(), value.replace("\\n", "\n").replace("\\\"", "\"")]).collect()
            }
            SecretFile::Netrc => {
                let words = || text.split_whitespace();
                words()
                    .zip(words().skip(1))
                    .filter(|(name, _)| *name == "password")
                    .map(|(_, value)| value.into())
                    .collect()
            }
            SecretFile::Key => text
                .lines()
                .filter(|line| line.len() >= 32 && !line.contains(' '))
                .take(1000)
                .map(String::from)
                .collect(),
            SecretFile::Git => Vec::new(),
        }
    }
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
    npm_scope || (name.chars().all(plain) && name.split(['_', '-', '.']).all(|word| word.len() <= 24))
}

/// What stands between the quotes that `text` starts with.
fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|c| "\"'`".contains(*c))?;
    let inner = &text[1..];
    let closes = |(at, _): &(usize, _)| quote != '"' || !inner[..*at].ends_with('\\');
    inner.match_indices(quote).find(closes).map(|(at, _)| &inner[..at])
}
