//! Keeping secrets out of everything that Forge shows or stores as text. Masking never changes a text's line count,
//! so it can come before any excerpt or cut.

mod files;
mod patterns;
mod print;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use aho_corasick::AhoCorasick;

use crate::lines::{LineRange, line_span};
pub(crate) use files::SecretFile;
pub(crate) use print::Print;

/// What stands in a secret's place. It is in two pieces so that Forge can edit this file.
pub const MASK: &str = concat!("[FORGE-", "REDACTED]");

const SHORTEST_VALUE: usize = 8;

/// Whether a variable of this name holds a key, a token, a secret or a password.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 7] = ["KEY", "TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL"];
    let name = name.to_ascii_uppercase();
    name.split(|c: char| !c.is_ascii_alphabetic()).any(|word| {
        let singular = word.strip_suffix('S').unwrap_or(word);
        ENDINGS.iter().any(|ending| singular.ends_with(ending)) || (matches!(word, "PASS" | "PWD") && name != "PWD")
    })
}

/// A whole text with its secrets masked: the only form in which a file's lines get into a packet.
pub struct View<'a>(Cow<'a, str>);

impl View<'_> {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn lines(&self, lines: LineRange) -> &str {
        &self.0[line_span(&self.0, lines)]
    }
}

/// The secret values known so far in one run.
pub struct Secrets {
    masking: bool,
    known: RwLock<Known>,
}

#[derive(Default)]
struct Known {
    values: BTreeSet<String>,
    finder: Option<AhoCorasick>,
    /// Of the values that files hold now, and of those that they held in earlier runs.
    prints: HashSet<Print>,
    recalled: HashSet<Print>,
    /// Files with ordinary names that a secret name links to.
    linked: BTreeMap<PathBuf, SecretFile>,
}

impl Secrets {
    pub fn new(masking: bool, values: &[String]) -> Secrets {
        let secrets = Secrets { masking, known: RwLock::default() };
        secrets.learn(values, false);
        secrets
    }

    fn learn(&self, values: &[String], keep_prints: bool) {
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        let before = known.values.len();
        let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
        for line in lines.filter(|line| line.chars().count() >= SHORTEST_VALUE && !line.starts_with("-----")) {
            known.values.insert(line.into());
            known.prints.extend(keep_prints.then(|| Print::of(line)));
        }
        if known.values.len() > before {
            known.finder = AhoCorasick::new(&known.values).ok();
        }
    }

    pub(crate) fn learn_file(&self, kind: SecretFile, text: &str) {
        // A key has many lines, whose prints would crowd out the others.
        self.learn(&kind.secret_values(text), kind != SecretFile::Key);
    }

    pub(crate) fn recall(&self, prints: Vec<Print>) {
        self.known.write().unwrap_or_else(PoisonError::into_inner).recalled.extend(prints);
    }

    /// The prints that history does not have yet.
    pub(crate) fn new_prints(&self) -> Vec<Print> {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        known.prints.difference(&known.recalled).copied().collect()
    }

    pub fn is_secret_file(&self, path: &Path) -> bool {
        self.kind_of(path).is_some()
    }

    /// The kind of secret file that `path` names, if secrets are being kept.
    pub(crate) fn kind_of(&self, path: &Path) -> Option<SecretFile> {
        let linked = || self.known.read().unwrap_or_else(PoisonError::into_inner).linked.get(path).copied();
        SecretFile::named(path).or_else(linked).filter(|_| self.masking)
    }

    /// Makes `target` as secret as the name that leads to it.
    pub(crate) fn link(&self, name: &Path, target: &Path) {
        if let Some(kind) = SecretFile::named(name) {
            self.known.write().unwrap_or_else(PoisonError::into_inner).linked.insert(target.to_owned(), kind);
        }
    }

    pub(crate) fn holds_private_key(&self, text: &str) -> bool {
        self.masking && !patterns::private_keys(text).is_empty()
    }

    /// The whole content of the file at `path`, fit to show.
    pub fn view<'a>(&self, path: &Path, text: &'a str) -> View<'a> {
        let kind = self.kind_of(path);
        kind.into_iter().for_each(|kind| self.learn_file(kind, text));
        View(self.mask_with(text, kind.map(|kind| kind.values(text)).unwrap_or_default()))
    }

    /// Text that is not a project file, fit to show.
    pub fn view_text<'a>(&self, text: &'a str) -> View<'a> {
        View(self.mask(text))
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_with(text, Vec::new())
    }

    pub(crate) fn mask_in_place(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.mask(text) {
            *text = masked;
        }
    }

    fn mask_with<'a>(&self, text: &'a str, mut spans: Vec<Range<usize>>) -> Cow<'a, str> {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        if self.masking {
            spans.extend(patterns::private_keys(text));
            spans.extend(patterns::url_passwords(text));
            spans.extend(known.recalled.difference(&known.prints).flat_map(|print| print.find(text)));
        }
        if let Some(finder) = &known.finder {
            spans.extend(finder.find_overlapping_iter(text).map(|found| found.range()));
        }
        cover(text, spans)
    }
}

/// `text` with a mask on each line's share of each span.
fn cover(text: &str, mut spans: Vec<Range<usize>>) -> Cow<'_, str> {
    spans.retain(|span| !span.is_empty());
    if spans.is_empty() {
        return text.into();
    }
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, kept| {
        let touches = next.start <= kept.end;
        if touches {
            kept.end = kept.end.max(next.end);
        }
        touches
    });
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for span in spans {
        masked.push_str(&text[copied..span.start]);
        copied = span.end;
        let lines: Vec<_> =
            text[span].split('\n').map(|line| if line.trim().is_empty() { line } else { MASK }).collect();
        masked.push_str(&lines.join("\n"));
    }
    (masked + &text[copied..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn view(path: &str, text: &str) -> String {
        Secrets::new(true, &["hunter2hunter2".into()]).view(Path::new(path), text).as_str().replace(MASK, "*")
    }

    fn key(edge: &str) -> String {
        format!("-----{edge} RSA PRIVATE KEY-----")
    }

    #[test]
    fn an_env_file_shows_only_its_names() {
        let text = "# Mail\nexport A=1\n#B=old\nC=\"two\nD=lines\"\nE=\nloose words\n";
        assert_eq!(view(".env", text), "# Mail\nexport A=*\n#B=*\nC=*\n*\nE=\n*\n");
        assert_eq!(view(".env.example", "A=1\n"), "A=1\n");
    }

    #[test]
    fn values_of_secret_names_are_learnt_as_programs_read_them() {
        let secrets = Secrets::new(true, &[]);
        secrets.learn_file(
            SecretFile::Settings,
            "DB_PASS='p@ss word!' # note\nApiKey = abcdefgh1 # note\nSTAGE=development\n",
        );
        assert_eq!(secrets.mask("p@ss word! abcdefgh1 development").replace(MASK, "*"), "* * development");
    }

    #[test]
    fn a_key_is_masked_whole_or_torn() {
        let (begin, end, body) = (key("BEGIN"), key("END"), "QUJD".repeat(16));
        assert_eq!(view("a", &format!("{begin}\n{body}\nQQ==\n{end}\nx y\n")), format!("{begin}\n*\n*\n{end}\nx y\n"));
        assert_eq!(view("a", &format!("\"{begin}\\n{body}\\n{end}\"")), format!("\"{begin}*{end}\""));
        assert_eq!(view("a", &format!("{begin}\n{body}\nx y\n")), format!("{begin}\n*\nx y\n"));
        assert_eq!(view("a", &format!("x y\n{body}\nQQ==\n{end}\n")), format!("x y\n*\n*\n{end}\n"));
    }

    #[test]
    fn code_that_names_the_markers_is_not_a_key() {
        let code = format!("a = \"{}\"\nb = \"{}\"\n", key("BEGIN"), key("END"));
        assert_eq!(view("pem.py", &code), code);
    }

    #[test]
    fn url_passwords_are_masked_but_templates_and_ports_are_not() {
        assert_eq!(view("a", "pg://me:p@ss@db:5432/x hunter2hunter2"), "pg://me:*@db:5432/x *");
        let harmless = "https://{user}:{password}@host http://host:80/a@b http://me:${PASS}@host";
        assert_eq!(view("a", harmless), harmless);
    }
}
