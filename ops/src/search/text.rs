//! Searching text in two passes. The first counts in every file, in parallel. The second takes the files with hits in
//! order, and looks at what may be shown of them, so that a secret is not found by its value.

use forge_core::Context;
use forge_core::output::{Gutter, Section};
use forge_core::wording::{count, some_of};
use forge_core::workspace::{ProjectPath, TextFile, Workspace};
use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Searcher, SearcherBuilder, sinks};
use rayon::prelude::*;

use super::Extent;

/// The most of a line that a hit shows.
const WINDOW_BYTES: usize = 240;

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
        let sink = Count(|line: &[u8]| hits += usize::from(self.others_match(line)));
        searcher.search_reader(&self.first, workspace.reader(path).ok()?, sink).ok().map(|()| hits)
    }

    /// The numbers of the lines that match.
    fn lines_in(&self, text: &str) -> Vec<usize> {
        let mut lines = Vec::new();
        let sink = sinks::Bytes(|number, line: &[u8]| {
            lines.extend(self.others_match(line).then_some(number as usize));
            Ok(true)
        });
        // Searching memory cannot fail.
        let _ = Searcher::new().search_slice(&self.first, text.as_bytes(), sink);
        lines
    }

    fn window(&self, line: &str) -> String {
        if line.len() <= WINDOW_BYTES {
            return format!("{line}\n");
        }
        let at = self.first.find(line.as_bytes()).ok().flatten().map_or(0, |found| found.start());
        let start = line.floor_char_boundary(at.saturating_sub(WINDOW_BYTES / 3));
        let end = line.floor_char_boundary(start + WINDOW_BYTES);
        let mark = |is_cut| if is_cut { "…" } else { "" };
        format!("{}{}{}\n", mark(start > 0), &line[start..end], mark(end < line.len()))
    }
}

/// A sink that needs no line numbers, which are costly to keep count of.
struct Count<F>(F);

impl<F: FnMut(&[u8])> grep_searcher::Sink for Count<F> {
    type Error = std::io::Error;

    fn matched(&mut self, _: &Searcher, found: &grep_searcher::SinkMatch) -> std::io::Result<bool> {
        self.0(found.bytes());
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

    let (mut section, mut shown, mut total, mut files_hit) = (Section::default(), 0, 0, 0);
    let (mut unshown, mut unread) = (Vec::new(), Vec::new());
    for (&path, counted) in files.iter().zip(counts).filter(|(_, counted)| *counted != Some(0)) {
        let room = extent.limit - shown;
        let file = counted.filter(|_| room > 0).and_then(|_| cx.workspace.open_text(path).ok());
        let hits = match (file, counted) {
            (Some(file), _) => {
                show(cx, pattern, &file, Extent { limit: room, ..extent }, &mut section)
            }
            (None, Some(counted)) if room == 0 => counted,
            (None, _) => {
                unread.push(path);
                continue;
            }
        };
        if hits > room {
            unshown.push(format!("{path} ({})", hits - room));
        }
        (shown, total, files_hit) =
            (shown + hits.min(room), total + hits, files_hit + usize::from(hits > 0));
    }
    if !unshown.is_empty() {
        section.add_note(format!(
            "Raise LIMIT or narrow the search for the other hits, in {}.",
            some_of(unshown, 12)
        ));
    }
    if !unread.is_empty() {
        section.add_note(format!(
            "May have hits, but are binary, unreadable or over limits.file_bytes: {}.",
            some_of(unread, 5)
        ));
    }
    let message = match total {
        0 => format!("no hits in {}", count(files.len(), "file")),
        _ if shown < total => format!(
            "{} in {}, the first {shown} shown",
            count(total, "hit"),
            count(files_hit, "file")
        ),
        _ => format!("{} in {}", count(total, "hit"), count(files_hit, "file")),
    };
    (message, section)
}

/// Adds a file's first hits to `section`, and returns how many it has in all.
fn show(
    cx: &mut Context,
    pattern: &Pattern,
    file: &TextFile,
    extent: Extent,
    section: &mut Section,
) -> usize {
    let view = cx.workspace.view(file);
    let all = pattern.lines_in(view.as_str());
    let hits = &all[..all.len().min(extent.limit)];
    let Some(last) = hits.last() else { return 0 };
    section.add_note(file.path.to_string());
    for (line, number) in view.as_str().split_terminator('\n').zip(1..=last + extent.context) {
        let near = hits.get(hits.partition_point(|hit| hit + extent.context < number));
        if near.is_some_and(|hit| hit.abs_diff(number) <= extent.context) {
            let gutter = if all.binary_search(&number).is_ok() {
                Gutter::Line(number)
            } else {
                Gutter::Context(number)
            };
            section.push(gutter, pattern.window(line));
        }
    }
    cx.workspace.glimpsed(file);
    all.len()
}
