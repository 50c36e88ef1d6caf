//! Checks symbols against a folder of real code, and prints a row of figures for each language.
//!
//!     cargo run --example real_code -- FOLDER...
//!     cargo run --example real_code -- --list FOLDER...
//!
//! Each listed symbol must be found by its label. Replacing it by its own text, with and without its
//! comments, must change no byte. `--list` prints the symbols instead, for `scripts/python_symbols.py`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use forge_lang::{Change, EditError, Language, LineIndex, Outline, Symbol, Syntax};
use rayon::prelude::*;

/// Generated files are left out: checking one takes time in the square of its size.
const MAX_FILE_BYTES: usize = 300_000;

#[derive(Default)]
struct Tally {
    files: usize,
    flagged: usize,
    symbols: usize,
    refused: usize,
    wrong: usize,
}

fn main() -> ExitCode {
    let (flags, folders): (Vec<String>, Vec<String>) = std::env::args().skip(1).partition(|arg| arg == "--list");
    let walk = |folder| ignore::WalkBuilder::new(folder).standard_filters(false).build().flatten();
    let files = folders.iter().flat_map(walk).filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let files: Vec<PathBuf> = files.map(ignore::DirEntry::into_path).collect();
    let sources = files.par_iter().filter_map(|path| {
        let text = std::fs::read_to_string(path).ok().filter(|text| text.len() <= MAX_FILE_BYTES)?;
        let path = path.to_str()?;
        Some((Language::of(path, &text)?, path, text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
    });
    if !flags.is_empty() {
        sources.for_each(|(language, path, text)| print!("{}", listing(language, path, &text)));
        return ExitCode::SUCCESS;
    }
    let results: Vec<_> = sources.map(|(language, path, text)| (language.name, check(language, path, &text))).collect();
    let mut totals = BTreeMap::<&str, Tally>::new();
    for (language, file) in results {
        let total = totals.entry(language).or_default();
        total.files += file.files;
        total.flagged += file.flagged;
        total.symbols += file.symbols;
        total.refused += file.refused;
        total.wrong += file.wrong;
    }
    println!("| Language | Files | Flagged | Symbols | Refused | Wrong |\n| --- | --: | --: | --: | --: | --: |");
    for (language, Tally { files, flagged, symbols, refused, wrong }) in &totals {
        let rate = 100.0 * *flagged as f64 / *files as f64;
        println!("| {language} | {files} | {flagged} ({rate:.1}%) | {symbols} | {refused} | {wrong} |");
    }
    ExitCode::from(u8::from(totals.is_empty() || totals.values().any(|total| total.wrong > 0)))
}

fn listing(language: &'static Language, path: &str, text: &str) -> String {
    let lines = LineIndex::new(text);
    let row = |symbol: &Symbol| {
        let (first, last) = lines.lines(&symbol.span);
        format!("{path}\t{:?}\t{}\t{first}\t{last}\n", symbol.kind, symbol.path())
    };
    // The first row makes a file without symbols known too.
    format!("{path}\tFile\n") + &language.outline(text).symbols().map(row).collect::<String>()
}

fn check(language: &'static Language, path: &str, text: &str) -> Tally {
    let mut tally = Tally { files: 1, ..Tally::default() };
    if let Some(problem) = Syntax::of(path, text).and_then(|syntax| syntax.check(text)) {
        eprintln!("flagged {path}:{}: {}", LineIndex::new(text).line(problem.at), problem.message);
        tally.flagged = 1;
    }
    let outline = language.outline_with_uses(text);
    for symbol in outline.symbols() {
        tally.symbols += 1;
        match survives(&outline, symbol, text) {
            Ok(true) => {}
            Ok(false) => {
                eprintln!("wrong {path}::{}", symbol.label);
                tally.wrong += 1;
            }
            Err(error) => {
                eprintln!("refused {path}::{}: {error}", symbol.label);
                tally.refused += 1;
            }
        }
    }
    tally
}

fn survives(outline: &Outline, symbol: &Symbol, text: &str) -> Result<bool, EditError> {
    let mut same = outline.find(&symbol.label).is_ok_and(|found| std::ptr::eq(found, symbol));
    for body in own_texts(symbol, text) {
        let edit = Change::Replace(&body).edit(outline, symbol)?;
        let old = text.get(edit.range).unwrap_or_default();
        if let Some((was, is)) = old.split('\n').zip(edit.text.split('\n')).find(|(was, is)| was != is) {
            eprintln!("- {was}\n+ {is}");
        }
        same &= old == edit.text;
    }
    Ok(same)
}

/// The symbol as READ shows it, less any other code on its lines; then the same without the lines above it.
fn own_texts(symbol: &Symbol, text: &str) -> Vec<String> {
    let part = |range| text.get(range).unwrap_or_default();
    let line_start = |at| part(0..at).rfind('\n').map_or(0, |end| end + 1);
    let rest = part(symbol.span.end..text.len()).split('\n').next().filter(|rest| rest.trim().is_empty());
    let from = |start: usize| {
        // Code that follows the end of a block comment is as deep as the comment's first line.
        let level =
            if part(line_start(start)..start).trim_start().starts_with('*') { symbol.span.start } else { start };
        let indent: String = part(line_start(level)..level).chars().take_while(|c| matches!(c, ' ' | '\t')).collect();
        format!("{indent}{}{}\n", part(start..symbol.span.end), rest.unwrap_or_default())
    };
    let starts = [Some(symbol.span.start), Some(symbol.core).filter(|core| *core > symbol.span.start)];
    starts.into_iter().flatten().map(from).collect()
}
