//! Searching text in two passes. The first counts in every file, in parallel. The second takes the files with hits in
//! order, and looks at what may be shown of them, so that a secret is not found by its value.

use forge_core::Context;
use forge_core::output::Section;
use forge_core::wording::{count, some_of};
use forge_core::workspace::{ProjectPath, Workspace};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, SinkMatch};
use rayon::prelude::*;

use super::Extent;
use super::report::{Hit, Report};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Exact,
    Fuzzy,
    Regex,
}

/// A line must match `first` and all of `others`.
pub struct Pattern {
    first: RegexMatcher,
    others: Vec<RegexMatcher>,
}

impl Pattern {
    pub fn new(query: &str, style: Style, case: bool) -> Result<Pattern, String> {
        let mut builder = RegexMatcherBuilder::new();
        builder
            .fixed_strings(style != Style::Regex)
            .case_insensitive(!case || style == Style::Fuzzy);
        builder.multi_line(true).crlf(true).line_terminator(Some(b'\n'));
        let build = |text: &str| {
            builder.build(text).map_err(|error| {
                let error = error.to_string();
                format!(
                    "Bad pattern: {}",
                    error.lines().last().unwrap_or_default().trim_start_matches("error: ")
                )
            })
        };
        let mut parts =
            if style == Style::Fuzzy { query.split_whitespace().collect() } else { vec![query] };
        parts.sort_by_key(|part| part.len());
        let first = build(parts.pop().unwrap_or(query))?;
        Ok(Pattern { first, others: parts.into_iter().map(build).collect::<Result<_, _>>()? })
    }

    fn others_match(&self, line: &[u8]) -> bool {
        self.others.iter().all(|other| other.is_match(line).unwrap_or(false))
    }

    /// Nothing, if the file cannot be read.
    fn count_in(
        &self,
        searcher: &mut Searcher,
        workspace: &Workspace,
        path: &ProjectPath,
    ) -> Option<usize> {
        let mut hits = 0;
        let sink = Each(|found: &SinkMatch| hits += usize::from(self.others_match(found.bytes())));
        searcher.search_reader(&self.first, workspace.reader(path).ok()?, sink).ok().map(|()| hits)
    }

    fn hits_in(&self, text: &str) -> Vec<Hit> {
        let mut hits = Vec::new();
        let sink = Each(|found: &SinkMatch| {
            let column =
                self.first.find(found.bytes()).ok().flatten().map_or(0, |found| found.start());
            let (line, at) = (
                found.line_number().unwrap_or(0) as usize,
                found.absolute_byte_offset() as usize + column,
            );
            hits.extend(self.others_match(found.bytes()).then_some(Hit { line, at, symbol: None }));
        });
        // Searching memory cannot fail.
        let _ = Searcher::new().search_slice(&self.first, text.as_bytes(), sink);
        hits
    }
}

/// A sink that needs no line numbers, which are costly to keep count of.
struct Each<F>(F);

impl<F: FnMut(&SinkMatch)> grep_searcher::Sink for Each<F> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, found: &SinkMatch) -> std::io::Result<bool> {
        self.0(found);
        Ok(true)
    }
}

/// The op's message, and its hits.
pub fn search(
    cx: &mut Context,
    pattern: &Pattern,
    files: &[&ProjectPath],
    extent: Extent,
) -> (String, Section) {
    let (workspace, longest_line) =
        (&*cx.workspace, usize::try_from(cx.env.limits.file_bytes).ok());
    let searcher = || {
        SearcherBuilder::new()
            .line_number(false)
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(longest_line)
            .build()
    };
    let counts: Vec<_> = files
        .par_iter()
        .map_init(searcher, |searcher, path| pattern.count_in(searcher, workspace, path))
        .collect();

    let (mut report, mut unread) = (Report::new(extent), Vec::new());
    for (&path, counted) in files.iter().zip(counts).filter(|(_, counted)| *counted != Some(0)) {
        let file =
            counted.filter(|_| report.room() > 0).and_then(|_| cx.workspace.open_text(path).ok());
        match (file, counted) {
            (Some(file), _) => {
                let view = cx.workspace.view(&file);
                let hits = pattern.hits_in(view.as_str());
                if !hits.is_empty() {
                    report.add_unnamed(path, view.as_str(), hits, cx.env.limits.parse_bytes);
                    cx.workspace.glimpsed(&file);
                }
            }
            (None, Some(counted)) if report.room() == 0 => report.count(path, counted),
            (None, _) => unread.push(path),
        }
    }
    let (message, mut section) = report.finish(&count(files.len(), "file"));
    if !unread.is_empty() {
        section.add_note(format!(
            "May have hits, but are binary, unreadable or over limits.file_bytes: {}.",
            some_of(unread, 5)
        ));
    }
    (message, section)
}
