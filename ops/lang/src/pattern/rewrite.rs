//! Putting other code in the place of each match, with the holes filled.

use std::cell::OnceCell;
use std::ops::Range;

use ast_grep_core::NodeMatch;
use forge_core::Edit;

use super::compile::Document;
use super::holes::{self, Hole, Piece};
use super::precedence::{
    binds_tighter_than_a_prefix, has_operator, has_weak_operator, is_loose, is_loosest, needs_brackets, outer_code,
    outer_operators,
};
use super::{Pattern, PatternError};
use crate::layout::{
    after, before, ends_line, indent_at, indentation, line_end, line_start, skip_space, skip_space_back, slice,
    starts_line,
};
use crate::notebook::Notebook;
use crate::table::Language;
use forge_core::stack;

/// Marks that code may have or lack with no change of meaning.
const OPTIONAL: [char; 2] = [',', ';'];

pub struct Rewrite {
    old: Pattern,
    new: Vec<Piece>,
    old_operators: Vec<&'static str>,
    new_operators: Vec<&'static str>,
    /// What NEW has outside its brackets and strings.
    new_outer: String,
}

#[derive(Debug, Default)]
pub struct Rewritten {
    /// In order. A match inside another is part of that one's edit.
    pub edits: Vec<Edit>,
    /// How many matches the edits rewrite.
    pub matches: usize,
    /// Where matches start that were left alone, since they hold a comment or a keyword that would be lost.
    pub left: Vec<usize>,
}

struct Match {
    range: Range<usize>,
    line_start: usize,
    fillings: Vec<Filling>,
    /// Its replacement would come apart beside an operator.
    turns_loose: bool,
    is_bracketed: bool,
    /// Where its statement ends, if that is the body of an `if` or a loop and has no braces.
    bare_body_end: Option<usize>,
}

/// What a hole matched.
struct Filling {
    name: String,
    range: Range<usize>,
    ends_in_comma: bool,
    /// It is an expression such as `a + b`, which would come apart beside an operator.
    is_loose: bool,
    /// It would come apart even beside `or`.
    is_loosest: bool,
}

impl Rewrite {
    pub fn new(old: &str, new: &str) -> Result<Rewrite, PatternError> {
        let old = Pattern::new(old)?;
        let mut new = holes::split(&holes::dedent(new));
        let known: Vec<&Hole> = old.pieces.iter().filter_map(Piece::hole).collect();
        for piece in &mut new {
            let Piece::Hole(hole) = piece else { continue };
            // A hole with no name is OLD's, if OLD has just one such.
            let mut alike = known.iter().filter(|it| it.written() == hole.written() || it.name == hole.name);
            match alike.next() {
                Some(first) if alike.all(|other| other == first) => *hole = (*first).clone(),
                _ => return Err(PatternError::UnknownHole(hole.written())),
            }
        }
        Ok(Rewrite {
            old_operators: outer_operators(&old.pieces),
            new_operators: outer_operators(&new),
            new_outer: outer_code(&new),
            old,
            new,
        })
    }

    /// Whether it is worth parsing the file, which is much slower than this.
    pub fn may_match(&self, path: &str, text: &str) -> bool {
        self.old.may_match(path, text)
    }

    /// The edits for the matches `within` a part of the text. They may add up to `room` bytes. For a notebook, the
    /// text is its code.
    pub fn edits(&self, path: &str, text: &str, within: Range<usize>, room: usize) -> Result<Rewritten, PatternError> {
        let path = if Notebook::is_at(path) { Notebook::CODE_PATH } else { path };
        let language = Language::of(path, text).ok_or(PatternError::NotCode)?;
        let mut rewritten = Rewritten::default();
        let mut matches = Vec::new();
        self.old.with_matches(language, text, |all| {
            for found in all.iter().filter(|it| within.start <= it.range().start && it.range().end <= within.end) {
                match self.account_for(text, found) {
                    Some(whole) => matches.push(whole),
                    None => rewritten.left.push(found.range().start),
                }
            }
        })?;
        matches.sort_by_key(|found| found.range.start);
        let strings = OnceCell::new();
        let mut writer = Writer {
            language,
            text,
            new: &self.new,
            matches: &matches,
            strings,
            out: String::new(),
            written: 0,
            room: room.saturating_add(text.len()),
        };
        let mut done = 0;
        for (index, found) in matches.iter().enumerate() {
            if found.range.start >= done {
                let replacement = writer.replacement(index, found).ok_or(PatternError::Grows)?;
                let edit = self.edit(text, found, replacement);
                done = edit.span.end;
                rewritten.edits.push(edit);
            }
        }
        rewritten.matches = writer.written.min(matches.len());
        Ok(rewritten)
    }

    /// A body without braces gets some, unless it is still one statement.
    fn edit(&self, text: &str, found: &Match, replacement: String) -> Edit {
        let is_several = self.new_outer.trim_end_matches(';').contains([';', '\n']);
        match found.bare_body_end {
            Some(end) if replacement.is_empty() => Edit::new(found.range.start..end, "{}"),
            Some(end) if is_several => {
                Edit::new(found.range.start..end, format!("{{ {replacement}{} }}", slice(text, found.range.end..end)))
            }
            _ if replacement.is_empty() => Edit::new(with_its_lines(text, found.range.clone()), replacement),
            _ => Edit::new(found.range.clone(), replacement),
        }
    }

    /// The part of a match that the pattern spells out. The library passes over an `async` before it, an `else` after
    /// it and comments inside it: the first two stay where they are, and the last means that there is no such part.
    fn account_for(&self, text: &str, found: &NodeMatch<Document>) -> Option<Match> {
        let holes = self.old.pieces.iter().filter_map(Piece::hole);
        let fillings: Vec<Filling> = holes.map(|hole| Filling::of(text, found, hole)).collect();
        let starts = found.children().take(4).map(|child| child.range().start);
        let mut starts = std::iter::once(found.range().start).chain(starts);
        let range = starts.find_map(|start| {
            Some(start..self.spelled_from(before(text, found.range().end.min(text.len())), start, &fillings)?)
        })?;
        let line_start = found.range().start - found.get_inner_node().start_position().column;
        let is_expression =
            !["statement", "declaration", "definition", "item"].iter().any(|it| found.kind().contains(it));
        let (lead, trail) = (slice(text, line_start..range.start), after(text, range.end));
        Some(Match {
            turns_loose: is_expression && !self.new_operators.is_empty(),
            is_bracketed: is_expression
                && (needs_brackets(&self.old_operators, &self.new_operators, lead, trail)
                    || (self.new_outer.starts_with(['!', '~']) && binds_tighter_than_a_prefix(trail))),
            bare_body_end: bare_body_end(found).filter(|_| range == found.range()),
            range,
            line_start,
            fillings,
        })
    }

    /// Where the pattern ends, if the text from `at` on is that and nothing else.
    fn spelled_from(&self, text: &str, mut at: usize, fillings: &[Filling]) -> Option<usize> {
        let mut fillings = fillings.iter();
        for piece in &self.old.pieces {
            at = match piece {
                Piece::Hole(_) => skip_word(text, at, slice(text, fillings.next()?.range.clone()))?,
                Piece::Code(code) => code.chars().filter(|c| !c.is_whitespace()).try_fold(at, |at, c| {
                    skip_word(text, at, c.encode_utf8(&mut [0; 4])).or(OPTIONAL.contains(&c).then_some(at))
                })?,
            };
        }
        Some(at)
    }
}

fn bare_body_end(found: &NodeMatch<Document>) -> Option<usize> {
    let statement = found.parent().filter(|parent| parent.kind() == "expression_statement");
    let statement = statement.unwrap_or_else(|| found.get_node().clone());
    let owner = statement.parent()?;
    let is_in = |field| owner.field(field).is_some_and(|body| body.range() == statement.range());
    let is_body = owner.kind() == "else_clause" || ["consequence", "alternative", "body"].into_iter().any(is_in);
    let is_bare = statement.kind().ends_with("_statement") && statement.text().ends_with(|c| c != '}');
    (is_body && is_bare && statement.kind() != "body_statement").then(|| statement.range().end)
}

/// The lines of some code, if it is alone on them.
fn with_its_lines(text: &str, code: Range<usize>) -> Range<usize> {
    let end = code.end + usize::from(after(text, code.end).starts_with(';'));
    if starts_line(text, code.start) && ends_line(text, end) {
        line_start(text, code.start)..(line_end(text, end) + 1).min(text.len())
    } else {
        code
    }
}

/// Where `word` ends, if only white space and optional marks stand between `at` and it.
fn skip_word(text: &str, at: usize, word: &str) -> Option<usize> {
    if word.is_empty() {
        return Some(at);
    }
    let rest = after(text, at)
        .trim_start_matches(|c: char| c.is_whitespace() || OPTIONAL.contains(&c) && !word.starts_with(c));
    Some(text.len() - rest.strip_prefix(word)?.len())
}

impl Filling {
    fn of(text: &str, found: &NodeMatch<Document>, hole: &Hole) -> Filling {
        let mut nodes = found.get_env().get_multiple_matches(&hole.name);
        nodes.extend(found.get_env().get_match(&hole.name).cloned());
        let mut range = 0..0;
        if let (Some(first), Some(last)) = (nodes.first(), nodes.last()) {
            let end = skip_space_back(text, last.range().end.min(text.len()));
            // A comment needs the line end after it, unless the match ends there too.
            let end = if last.is_extra() { skip_space(text, end).min(found.range().end) } else { end };
            range = first.range().start..end;
        }
        Filling {
            name: hole.name.clone(),
            range,
            ends_in_comma: nodes.iter().rfind(|node| !node.is_extra()).is_some_and(|last| last.kind() == ","),
            is_loose: matches!(nodes.as_slice(), [only] if is_loose(&only.kind())),
            is_loosest: matches!(nodes.as_slice(), [only] if is_loosest(&only.kind())),
        }
    }
}

/// Writes replacements, each with the matches inside it rewritten too.
struct Writer<'a> {
    language: &'static Language,
    text: &'a str,
    new: &'a [Piece],
    matches: &'a [Match],
    /// The literals of several lines, which are only sought if lines must move sideways.
    strings: OnceCell<Vec<Range<usize>>>,
    out: String,
    written: usize,
    /// How many more bytes may be written. A hole that NEW has twice doubles with each match inside it.
    room: usize,
}

/// The indentation that copied lines have, and the one that they get.
type Shift<'s> = (&'s str, &'s str);

impl Writer<'_> {
    fn replacement(&mut self, index: usize, found: &Match) -> Option<String> {
        let indent = indentation(after(self.text, found.line_start));
        self.out = indent.to_owned();
        self.write_match(index, found);
        let replacement = self.out.split_off(indent.len());
        self.room = self.room.checked_sub(replacement.len())?;
        Some(replacement)
    }

    fn write_match(&mut self, index: usize, found: &Match) {
        if self.out.len() > self.room.saturating_mul(2) {
            return;
        }
        self.written += 1;
        let start = self.out.len();
        self.out.extend(found.is_bracketed.then_some('('));
        let mut drops_comma = false;
        let mut lead = "";
        for (place, piece) in self.new.iter().enumerate() {
            match piece {
                Piece::Code(code) => {
                    let rest = code.strip_prefix(',').filter(|_| drops_comma);
                    let follows_comma = self.out.ends_with(',');
                    lead = rest.map_or(code.as_str(), |rest| if follows_comma { rest } else { rest.trim_start() });
                    self.write_code(lead, start);
                }
                Piece::Hole(hole) => {
                    let Some(filling) = found.fillings.iter().find(|it| it.name == hole.name) else { continue };
                    let trail = self.new.get(place + 1).and_then(Piece::code).unwrap_or_default();
                    drops_comma = filling.ends_in_comma || filling.range.is_empty();
                    if !filling.range.is_empty() {
                        let (lead, trail) = self.neighbours(found, place, lead, trail);
                        stack::deeper(|| self.write_filling(index, filling, &lead, &trail));
                    } else if !trail.starts_with(',') && lead.trim_end().ends_with(',') {
                        self.out.truncate(self.out.trim_end().len() - 1);
                    }
                }
            }
        }
        self.out.extend(found.is_bracketed.then_some(')'));
    }

    /// The code on either side of the hole at `place` in NEW. At an end of NEW, that is the code beside the match.
    fn neighbours(&self, found: &Match, place: usize, lead: &str, trail: &str) -> (String, String) {
        const REACH_BYTES: usize = 40;
        let text = self.text;
        let mut neighbours = (lead.to_owned(), trail.to_owned());
        if !found.is_bracketed && place == 1 && lead.is_empty() {
            let start = text.floor_char_boundary(found.range.start.saturating_sub(REACH_BYTES)).max(found.line_start);
            // An opening bracket there is no sign that the hole's own brackets stay.
            neighbours.0 = slice(text, start..found.range.start).replace('(', "( ");
        }
        if !found.is_bracketed && place + 2 == self.new.len() && trail.is_empty() {
            neighbours.1 =
                slice(text, found.range.end..text.floor_char_boundary(found.range.end + REACH_BYTES)).to_owned();
        }
        neighbours
    }

    /// Writes code of NEW, whose later lines are as deep as the line where the replacement starts.
    fn write_code(&mut self, code: &str, start: usize) {
        for (number, line) in code.split_inclusive('\n').chain(code.ends_with('\n').then_some("")).enumerate() {
            if number > 0 && line != "\n" {
                let indent = indent_at(&self.out, start).to_owned();
                self.out.push_str(&indent);
            }
            self.out.push_str(line);
        }
    }

    /// Writes what a hole matched, between the code that NEW has before and after it.
    fn write_filling(&mut self, index: usize, filling: &Filling, lead: &str, trail: &str) {
        let text = self.text;
        let mut range = filling.range.clone();
        let (old_lead, old_trail) = (before(text, range.start).trim_end(), after(text, range.end));
        let closer = old_trail.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
        let is_bracketed = |lead: &str, trail: &str| lead.ends_with('(') && trail.starts_with(')');
        // All that was between two brackets, and still is, keeps its layout.
        if is_bracketed(old_lead, closer) && is_bracketed(lead, trail) {
            range = old_lead.len()..text.len() - closer.len();
        }
        let inner = self.matches.get(self.matches.partition_point(|it| it.range.start < filling.range.start));
        let turns_loose = inner.is_some_and(|it| it.range == filling.range && it.turns_loose);
        let needs_brackets =
            (filling.is_loose || turns_loose) && has_operator(lead, trail) && !has_operator(old_lead, old_trail);
        let needs_brackets = needs_brackets || (filling.is_loosest && has_weak_operator(lead, trail));
        self.out.extend(needs_brackets.then_some('('));
        if slice(text, range.clone()).contains('\n') {
            let indent = indent_at(&self.out, self.out.len()).to_owned();
            self.write_range(index, range.clone(), (indent_at(text, range.start), &indent));
        } else {
            self.write_range(index, range, ("", ""));
        }
        self.out.extend(needs_brackets.then_some(')'));
    }

    /// Copies a range that lies inside match number `outer`, rewriting the matches in it.
    fn write_range(&mut self, outer: usize, range: Range<usize>, shift: Shift) {
        let matches = self.matches;
        let mut copied = range.start;
        let mut index = outer + 1;
        loop {
            index = index.max(matches.partition_point(|found| found.range.start < copied));
            let Some(inner) = matches.get(index).filter(|found| found.range.start < range.end) else { break };
            if inner.range.end <= range.end {
                self.copy(copied..inner.range.start, shift);
                self.write_match(index, inner);
                copied = inner.range.end;
            }
            index += 1;
        }
        self.copy(copied..range.end, shift);
    }

    fn copy(&mut self, range: Range<usize>, (from, to): Shift) {
        let mut at = range.start;
        for (number, line) in slice(self.text, range).split('\n').enumerate() {
            self.out.extend((number > 0).then_some('\n'));
            let moves = number > 0 && from != to && !after(self.text, at).starts_with('\n') && !self.is_in_string(at);
            match line.strip_prefix(from).filter(|_| moves) {
                Some(code) => self.out.extend([to, code]),
                None => self.out.push_str(line),
            }
            at += line.len() + 1;
        }
    }

    fn is_in_string(&self, at: usize) -> bool {
        let strings = self.strings.get_or_init(|| self.language.outline(self.text).strings);
        strings.get(strings.partition_point(|string| string.end <= at)).is_some_and(|string| string.start < at)
    }
}
