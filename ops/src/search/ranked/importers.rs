//! Who uses the files and symbols that a request names, and so would be touched by moving or changing them.

use forge_core::Context;
use forge_core::output::Section;
use forge_core::wording::{clip, count, escape, some_of};
use forge_core::workspace::ProjectPath;
use rayon::prelude::*;
use regex::Regex;

use super::request::names;
use crate::lang::LineIndex;
use crate::purpose::Purpose;
use crate::symbols::{self, Source};

const MOST_SHOWN: usize = 30;
/// Files that are imported by their folder's name.
const NAMELESS: [&str; 5] = ["index", "mod", "lib", "main", "__init__"];

/// Each import among `files` that has the name of one of `named`. It resolves nothing, so namesakes are listed too.
pub fn list(cx: &Context, named: &[&ProjectPath], files: &[&ProjectPath]) -> Section {
    let stems = named.iter().filter_map(|path| path.as_path().file_stem()?.to_str());
    let stems: Vec<_> = stems.filter(|stem| !NAMELESS.contains(stem)).map(regex::escape).collect();
    if stems.is_empty() {
        return Section::default();
    }
    let name = format!(r#"[/.:'"<\s](?:{})(?:[.:;,'">\s]|$)"#, stems.join("|"));
    // Only files in which a line looks like such an import are parsed.
    let line = format!(r"(?:import|require|from|use|include)\b.*{name}");
    let (Ok(name), Ok(line)) = (Regex::new(&name), Regex::new(&line)) else { return Section::default() };
    let imports_in = |source: &Source| {
        let lines = LineIndex::new(source.outline.text());
        let row = |(at, text): (usize, String)| format!("{}:{}: {}", source.path, lines.line(at), clip(&text, 120));
        Some(source.outline.imports().filter(|(_, text)| name.is_match(text)).map(row).collect::<Vec<_>>())
    };
    let rows = symbols::scan(cx, files, Some(&line), imports_in).found.concat();
    if rows.is_empty() {
        return Section::default();
    }
    let shown: String = rows.iter().take(MOST_SHOWN).map(|row| format!("{}\n", escape(row))).collect();
    let mut section =
        Section::default().note("Imports of the files that the request names, found by name:").quote(shown);
    if rows.len() > MOST_SHOWN {
        section.add_note(format!("And {}, which SEARCH with IMPORTS lists.", count(rows.len() - MOST_SHOWN, "other")));
    }
    section
}

/// A sentence on which files have `symbol` as a whole name, in code or in prose, and how often.
pub fn holders(cx: &Context, symbol: &str, files: &[(&ProjectPath, Purpose)]) -> String {
    let workspace = &*cx.workspace;
    let mentions = |&(path, purpose): &(&ProjectPath, Purpose)| {
        if purpose == Purpose::Asset {
            return None;
        }
        let file = workspace.open_text(path).ok().filter(|file| file.text.as_str().contains(symbol))?;
        let times = names(workspace.view(&file).as_str()).filter(|name| *name == symbol).count();
        (times > 0).then(|| (purpose, format!("{path} ({times})")))
    };
    let mut found: Vec<_> = files.par_iter().filter_map(mentions).collect();
    found.sort_by_key(|(purpose, _)| *purpose);
    format!("{symbol} is in {}: {}.", count(found.len(), "file"), some_of(found.iter().map(|(_, row)| row), MOST_SHOWN))
}
