//! `file::name` for the ops: from a target to a symbol, and from what `lang` finds to what a packet says.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::Read;

use forge_core::bundle::Args;
use forge_core::output::Section;
use forge_core::wording::{count, size, some_of};
use forge_core::workspace::{ProjectPath, TextFile};
use forge_core::{Context, Edit, Failure, Limits, LineRange, Status, SyntaxCheck, Text};
use rayon::prelude::*;
use regex::Regex;

use crate::editing;
use crate::lang::{self, Change, EditError, Language, LineIndex, LookupError, Outline, Outliner, Symbol};

const MOST_NAMESAKES_SHOWN: usize = 20;
const MOST_NAMES_OFFERED: usize = 30;
/// A smaller file is parsed anew for each op.
const REMEMBERED_BYTES: usize = 8 << 10;
const MOST_REMEMBERED: usize = 32;

thread_local! {
    /// The large files that were last outlined. This only saves time: an outliner compares texts before it reuses anything.
    static OUTLINERS: RefCell<HashMap<ProjectPath, Outliner>> = RefCell::default();
}

/// An op's target as a path and, after `::`, a symbol's name.
pub fn split_target(args: &mut Args) -> Option<(String, Option<String>)> {
    match args.target().split_once("::").map(|(path, name)| (path.trim(), name.trim())) {
        None => Some((args.target().to_owned(), None)),
        Some(("", _) | (_, "")) => args.problem("A symbol is written as path::name"),
        Some((path, name)) => Some((path.to_owned(), Some(name.to_owned()))),
    }
}

/// The syntax guard's check for a file.
pub fn check_syntax(path: &str, text: &str) -> Option<SyntaxCheck> {
    lang::syntax::has_check(path, text).then_some(lang::syntax::check)
}

/// The language of a file whose symbols can be read.
pub fn language(cx: &Context, file: &TextFile) -> Result<&'static Language, Failure> {
    let (path, text, limit) = (&file.path, file.text.as_str(), cx.env.limits.parse_bytes);
    let by_text = "Name the place by its text instead: ANCHOR for READ and INSERT, OLD for REPLACE and DELETE.";
    let Some(language) = Language::or_format_of(&path.to_string(), text).filter(|it| it.has_symbols()) else {
        let known = some_of(Language::all().map(|language| language.name), usize::MAX);
        let message = format!("{path} is in no language whose symbols Forge knows");
        return Err(Failure::new(Status::InvalidTarget, message)
            .hint(by_text)
            .hint(format!("Known: {known}; and the keys of JSON, TOML and YAML.")));
    };
    if text.len() as u64 > limit {
        let message = format!("{path} is {}, {}", size(text.len() as u64), Limits::over("parse_bytes", limit));
        return Err(Failure::new(Status::Refused, message).hint(by_text));
    }
    Ok(language)
}

/// Does `work` with the symbol that `name` means, and its file's outline.
pub fn with_symbol<T>(
    cx: &mut Context,
    file: &TextFile,
    name: &str,
    work: impl FnOnce(&mut Context, &Outline, &Symbol) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (language, text) = (language(cx, file)?, file.text.as_str());
    let work = |outline: &Outline| find(cx, file, outline, name).and_then(|symbol| work(cx, outline, symbol));
    if text.len() < REMEMBERED_BYTES {
        return work(&language.outline(text));
    }
    let mut outliner = OUTLINERS.with_borrow_mut(|all| all.remove(&file.path)).unwrap_or_default();
    let result = outliner.with(language, text, work);
    OUTLINERS.with_borrow_mut(|all| {
        if all.len() >= MOST_REMEMBERED {
            all.clear();
        }
        all.insert(file.path.clone(), outliner);
    });
    result
}

/// The lines of the symbol that `name` means.
pub fn lines_named(cx: &mut Context, file: &TextFile, name: &str) -> Result<LineRange, Failure> {
    with_symbol(cx, file, name, |_, _, symbol| Ok(lines_of(file, symbol)))
}

pub fn lines_of(file: &TextFile, symbol: &Symbol) -> LineRange {
    LineRange::new(file.text.line_at(symbol.span.start), file.text.line_at(symbol.span.end))
}

/// The one symbol that `name` means, or a failure that holds the names to try instead.
pub fn find<'o>(cx: &mut Context, file: &TextFile, outline: &'o Outline, name: &str) -> Result<&'o Symbol, Failure> {
    let path = &file.path;
    let labels = |symbols: &mut dyn Iterator<Item = &Symbol>| some_of(symbols.map(|it| &it.label), MOST_NAMES_OFFERED);
    let (status, message, namesakes) = match outline.find(name) {
        Ok(symbol) => return Ok(symbol),
        Err(LookupError::Missing(nearest)) => {
            let mut all: Vec<&Symbol> = outline.symbols().collect();
            all.sort_by_key(|symbol| symbol.depth);
            let mut failure = Failure::new(Status::NotFound, format!("{path} has no symbol {name}"));
            if outline.has_errors() {
                failure = failure.hint("Part of the file does not parse, which may hide it: try ANCHOR or OLD.");
            }
            return Err(match (nearest.is_empty(), all.is_empty()) {
                (false, _) => failure.hint(format!("Nearest: {}.", labels(&mut nearest.into_iter()))),
                (_, false) => failure.hint(format!("It has: {}.", labels(&mut all.into_iter()))),
                _ => failure.hint("It defines nothing."),
            });
        }
        Err(LookupError::Ambiguous(all)) => {
            (Status::Ambiguous, format!("{name} names {} in {path}", count(all.len(), "symbol")), all)
        }
        Err(LookupError::NoSuchNumber(all)) => {
            (Status::NotFound, format!("{path} has no {name}, only {} of that name", all.len()), all)
        }
    };
    let bare = name.rsplit_once('#').filter(|_| status == Status::NotFound).map_or(name, |(bare, _)| bare);
    let (mut list, index) = (Section::default(), LineIndex::new(outline.text()));
    for (symbol, number) in namesakes.iter().zip(1..).take(MOST_NAMESAKES_SHOWN) {
        let (first, last) = index.lines(&symbol.span);
        let numbered = format!("{bare}#{number}");
        let also = if symbol.label == numbered { String::new() } else { format!(" or {}", symbol.label) };
        list.add_note(format!("{numbered}{also}, {}", LineRange::new(first, last).phrase()));
    }
    let line = |symbol: &&Symbol| LineRange::one(index.line(symbol.name_at));
    let lines: Vec<_> = namesakes.iter().take(MOST_NAMESAKES_SHOWN).map(line).collect();
    let definitions = editing::excerpt(cx, file, &lines);
    Err(Failure::new(status, message).hint("Name one of these after the `::`.").show(list).show(definitions))
}

/// The edit that makes a change to a symbol, and a phrase for the symbol with what must be said of the edit.
pub fn edit(cx: &mut Context, file: &TextFile, name: &str, change: Change) -> Result<(Vec<Edit>, String), Failure> {
    with_symbol(cx, file, name, |cx, outline, symbol| {
        let lang::Edit { range, text, notes } =
            change.edit(outline, symbol).map_err(|why| refusal(cx, file, symbol, why))?;
        Ok((vec![Edit::new(range, text)], [vec![symbol.label.clone()], notes].concat().join("; ")))
    })
}

pub fn refusal(cx: &mut Context, file: &TextFile, symbol: &Symbol, why: EditError) -> Failure {
    let hint = match why {
        EditError::LooseCode => {
            "Send the whole definition, from its first line. To change only a part, use OLD and NEW."
        }
        _ => "Use OLD and NEW.",
    };
    Failure::new(Status::InvalidTarget, format!("{} cannot be edited so by name: {why}", symbol.label))
        .hint(hint)
        .show(editing::excerpt(cx, file, &[lines_of(file, symbol).widen(1)]))
}

/// A file of code that a scan has parsed. Its secrets are masked.
pub struct Source<'a> {
    pub path: &'a ProjectPath,
    pub language: &'static Language,
    pub outline: &'a Outline<'a>,
}

/// What a scan found, in path order.
pub struct Scan<T> {
    pub found: Vec<T>,
    /// How many files are code.
    pub files: usize,
    /// What was left out, to be said in the packet.
    pub note: Option<String>,
}

/// A pattern for text that holds one of these words.
pub fn any_of<'w>(words: impl IntoIterator<Item = &'w str>, exact_case: bool) -> Option<Regex> {
    let words: Vec<String> = words.into_iter().map(regex::escape).collect();
    regex::RegexBuilder::new(&words.join("|")).case_insensitive(!exact_case).build().ok()
}

/// Parses, in parallel, those files of code whose text matches `mention`, and keeps what `look` makes of each.
pub fn scan<T: Send>(
    cx: &Context,
    files: &[&ProjectPath],
    mention: Option<&Regex>,
    look: impl Fn(&Source) -> Option<T> + Sync,
) -> Scan<T> {
    let (workspace, limit) = (&*cx.workspace, cx.env.limits.parse_bytes);
    // Nothing, for a file that is not code; an error, for one that cannot be parsed.
    let visit = |path: &&ProjectPath| -> Option<Result<Option<T>, String>> {
        let name = path.to_string();
        if !Language::may_cover(&name) {
            return None;
        }
        let mut bytes = Vec::with_capacity(64 << 10);
        let read =
            workspace.reader(path).and_then(|reader| reader.take(limit.saturating_add(1)).read_to_end(&mut bytes));
        let text = read.ok().filter(|len| *len as u64 <= limit).and_then(|_| Text::decode(bytes));
        let language = Language::of(&name, text.as_ref().map_or("", Text::as_str)).filter(|it| !it.is_prose())?;
        let Some(text) = text else { return Some(Err(name)) };
        if mention.is_some_and(|mention| !mention.is_match(text.as_str())) {
            return Some(Ok(None));
        }
        let view = workspace.secrets().view(path.as_path(), text.as_str());
        let outline = language.outline_with_uses(view.as_str());
        Some(Ok(look(&Source { path, language, outline: &outline })))
    };
    let results: Vec<_> = files.par_iter().filter_map(visit).collect();
    let unread = some_of(results.iter().filter_map(|result| result.as_ref().err()), 5);
    let note = format!("Not parsed, being binary, unreadable or over limits.parse_bytes: {unread}.");
    Scan {
        files: results.len(),
        note: (!unread.is_empty()).then_some(note),
        found: results.into_iter().flatten().flatten().collect(),
    }
}
