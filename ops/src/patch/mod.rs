//! PATCH: the patch formats that models already write, turned into the same edits as every other op's.

mod apply;
mod envelope;
mod place;
mod reply;
mod search_replace;
mod unified;

use forge_core::bundle::{Args, Block, BlockKind};
use forge_core::{Action, Context, Effect, Failure, Op, Outcome, Spec, Target};
pub use reply::{find, measure};

use crate::editing::{ALLOW_BROKEN, Guards};

pub const SPEC: Spec = Spec {
    name: "PATCH",
    summary: "Apply a unified diff, a `*** Begin Patch` patch, or SEARCH/REPLACE blocks.",
    target: Target::Optional,
    directives: &[ALLOW_BROKEN],
    blocks: &[BlockKind::Body],
    help: include_str!("patch.md"),
    extension: true,
    check,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Format {
    Unified,
    Envelope,
    SearchReplace,
}

impl Format {
    /// The format that starts at the first of `lines`, if one does.
    fn starting(lines: &[&str]) -> Option<Format> {
        match *lines.first()? {
            line if envelope::is_begin(line) => Some(Format::Envelope),
            line if search_replace::is_begin(line) => Some(Format::SearchReplace),
            _ => unified::is_begin(lines).then_some(Format::Unified),
        }
    }

    fn of(lines: &[&str]) -> Option<Format> {
        (0..lines.len()).find_map(|start| Format::starting(&lines[start..]))
    }
}

/// What a patch does to one file.
#[derive(Debug)]
enum FileChange {
    Create {
        path: String,
        lines: String,
        final_newline: bool,
        executable: bool,
    },
    /// With the content that it is meant to have, if the format shows that.
    Delete {
        path: String,
        shown: Option<Vec<String>>,
    },
    Update(Update),
    Substitute {
        path: String,
        old: Block,
        new: Block,
    },
}

#[derive(Debug, Default)]
struct Update {
    path: String,
    destination: Option<Destination>,
    executable: Option<bool>,
    hunks: Vec<Hunk>,
}

#[derive(Debug)]
enum Destination {
    Move(String),
    Copy(String),
    /// A plain diff's second name, as `a.txt` in a diff against `a.txt.orig`. It is the file meant, if it exists.
    OtherName(String),
}

#[derive(Debug, Default)]
struct Hunk {
    lines: Vec<(Sign, String)>,
    /// Where its header says that it starts, counted from 0.
    start: Option<usize>,
    /// Lines that come before it, each narrowing the search.
    anchors: Vec<String>,
    at_end: bool,
    final_newline: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    Context,
    Removed,
    Added,
}

impl Hunk {
    /// A line with no sign is context that lost its space; matching will show whether it is.
    fn push(&mut self, line: &str) {
        let (sign, text) = match line.split_at_checked(1) {
            Some(("-", text)) => (Sign::Removed, text),
            Some(("+", text)) => (Sign::Added, text),
            Some((" " | "\u{a0}", text)) => (Sign::Context, text),
            _ => (Sign::Context, line),
        };
        // A diff shows a file's byte order mark, and a web page's no-break spaces get past the sign.
        let text = if self.start == Some(0) { text.trim_start_matches('\u{feff}') } else { text };
        let content = text.trim_start_matches([' ', '\t', '\u{a0}']);
        self.lines.push((sign, text[..text.len() - content.len()].replace('\u{a0}', " ") + content));
    }

    fn drop_empty_end(&mut self) {
        while self.lines.pop_if(|(sign, text)| *sign == Sign::Context && text.trim().is_empty()).is_some() {}
    }

    fn without(&self, sign: Sign) -> Vec<&str> {
        self.lines.iter().filter(|(own, _)| *own != sign).map(|(_, text)| text.as_str()).collect()
    }
}

#[derive(Debug, thiserror::Error)]
enum PatchError {
    #[error("The body is not a unified diff, a `*** Begin Patch` patch or SEARCH/REPLACE blocks")]
    Unknown,
    #[error("The patch has no {0}, so it was probably cut off")]
    CutOff(&'static str),
    #[error("The patch {what}, at `{line}`")]
    At { what: &'static str, line: String },
}

impl PatchError {
    fn at(what: &'static str, line: &str) -> PatchError {
        PatchError::At { what, line: line.into() }
    }
}

fn parse(text: &str) -> Result<Vec<FileChange>, PatchError> {
    let lines: Vec<_> = text.split_terminator('\n').collect();
    let changes = match Format::of(&lines).ok_or(PatchError::Unknown)? {
        Format::Unified => unified::parse(&lines)?,
        Format::Envelope => envelope::parse(&lines)?,
        Format::SearchReplace => search_replace::parse(&lines)?,
    };
    if changes.is_empty() { Err(PatchError::at("names no file", lines[0])) } else { Ok(changes) }
}

struct Patch {
    changes: Vec<FileChange>,
    guards: Guards,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let (guards, body) = (Guards::check(args), args.required_block(BlockKind::Body)?);
    let target = args.target();
    let lacks_names = !target.is_empty() && body.0.trim_start().starts_with("@@");
    let names = if lacks_names { format!("--- {target}\n+++ {target}\n") } else { String::new() };
    let changes = parse(&(names + &body.0)).map_or_else(|error| args.problem(error.to_string()), Some)?;
    if !args.target().is_empty() && changes.iter().any(|change| change.path() != args.target().trim_start_matches("./"))
    {
        return args.problem("PATCH takes no target: its body names the files");
    }
    Some(Box::new(Patch { changes, guards }))
}

impl FileChange {
    /// Its file, and where that is moved or copied to.
    fn paths(&self) -> Vec<&str> {
        match self {
            FileChange::Update(Update { destination: Some(Destination::Move(to) | Destination::Copy(to)), .. }) => {
                vec![self.path(), to]
            }
            _ => vec![self.path()],
        }
    }

    fn path(&self) -> &str {
        match self {
            FileChange::Create { path, .. } | FileChange::Delete { path, .. } | FileChange::Substitute { path, .. } => {
                path
            }
            FileChange::Update(update) => &update.path,
        }
    }
}

impl Op for Patch {
    fn effect(&self) -> Effect {
        Effect::Edits
    }

    fn action(&self) -> Option<Action> {
        let mut paths: Vec<String> = self.changes.iter().flat_map(FileChange::paths).map(String::from).collect();
        paths.sort();
        paths.dedup();
        Some(Action::Paths(paths))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        apply::apply(cx, &self.changes, self.guards)
    }
}
