//! Whether a file parses.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::IgnoredAny;

use crate::table::{Language, Reader, extension};
use crate::{python, tree};

/// JSON files whose readers allow comments and trailing commas, by a part of their path.
const RELAXED_JSON: [&str; 10] = [
    "tsconfig",
    "jsconfig",
    ".vscode/",
    "devcontainer",
    ".eslintrc",
    ".babelrc",
    "tslint",
    "deno.json",
    "turbo.json",
    "appsettings",
];

/// The first thing in a text that does not parse.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub at: usize,
    pub message: String,
}

/// The rules that a file is held to.
#[derive(Clone, Copy)]
pub enum Syntax {
    Code(&'static Language),
    Json,
    JsonWithComments,
    Toml,
}

impl Syntax {
    /// The syntax of the file at `path`. Its text matters only for a `#!` line.
    pub fn of(path: &str, text: &str) -> Option<Self> {
        match extension(path).as_str() {
            "jsonc" => Some(Self::JsonWithComments),
            "json" if RELAXED_JSON.iter().any(|name| path.contains(name)) => Some(Self::JsonWithComments),
            "json" => Some(Self::Json),
            "toml" => Some(Self::Toml),
            _ => Language::of(path, text).filter(|it| !matches!(it.reader, Reader::Markdown)).map(Self::Code),
        }
    }

    /// Whether a problem is certain enough to refuse an edit to a file that parsed.
    pub fn refuses_edits(self) -> bool {
        !matches!(self, Self::Code(Language { reader: Reader::Tree(grammar), .. }) if grammar.often_wrong)
    }

    /// Whether a problem refuses a new file too.
    pub fn refuses_new_files(self) -> bool {
        matches!(self, Self::Code(Language { reader: Reader::Python, .. }))
    }

    pub fn check(self, text: &str) -> Option<Problem> {
        match self {
            Self::Code(language) => match &language.reader {
                Reader::Python => python::check(text),
                Reader::Tree(grammar) => tree::check(grammar, text),
                Reader::Markdown => None,
            },
            Self::Json => json(text),
            Self::JsonWithComments => json(&strict_json(text)),
            Self::Toml => toml::de::DeTable::parse(text).err().map(|error| Problem {
                at: error.span().map_or(0, |span| span.start),
                message: error.message().to_owned(),
            }),
        }
    }
}

fn json(text: &str) -> Option<Problem> {
    // Ignoring the value takes no recursion, however deep it is.
    let error = serde_json::from_str::<IgnoredAny>(text).err()?;
    let line_start: usize = text.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let message = error.to_string();
    Some(Problem {
        at: text.floor_char_boundary(line_start + error.column().saturating_sub(1)),
        message: message.rsplit_once(" at line ").map_or(message.as_str(), |(what, _)| what).to_owned(),
    })
}

/// The text with blanks in place of comments and trailing commas, so that offsets stay.
fn strict_json(text: &str) -> String {
    static EXTRAS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
        let outside_strings = |extra| Regex::new(&format!(r#""(?:[^"\\\n]|\\.)*"|{extra}"#));
        [r"//.*|/\*(?s:.*?)\*/", r",\s*[\]}]"].into_iter().flat_map(outside_strings).collect()
    });
    let blank = |found: &Captures| -> String {
        match found.get_match().as_str() {
            string if string.starts_with('"') => string.to_owned(),
            comma if comma.starts_with(',') => comma.replacen(',', " ", 1),
            comment => comment.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect(),
        }
    };
    EXTRAS.iter().fold(text.to_owned(), |text, extras| Cow::into_owned(extras.replace_all(&text, blank)))
}
