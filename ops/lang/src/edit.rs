//! Replacing and deleting a symbol.

use std::ops::Range;

use crate::fragment::Fragment;
use crate::indent::{margin, step};
use crate::layout::{
    BLANKS, after, before, blank_lines, ends_line, indent_at, is_word, line_end, line_start, skip_blanks, skip_space,
    skip_space_back, slice, starts_line, starts_with_word,
};
use crate::outline::{Kind, Outline, Part, Symbol};

/// A range of the text and what takes its place.
#[derive(Debug, PartialEq, Eq)]
pub struct Edit {
    pub range: Range<usize>,
    pub text: String,
    /// What the packet must say about it.
    pub notes: Vec<String>,
}

/// Why an edit by name could do harm. Each can be made with OLD and NEW instead.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    #[error("the same statement also defines {0}, which would be lost")]
    SharedStatement(String),
    #[error("it shares its line with other code")]
    SharedLine,
    #[error("it has no block of statements to insert into")]
    NoBody,
    #[error("a syntax error in the file leaves it unclear where it ends")]
    UnclearExtent,
}

type Head<'t> = Vec<(Part, &'t str)>;

impl<'t> Outline<'t> {
    /// Puts `body` in the symbol's place, keeping the comments, decorators and export that it lacks.
    pub fn replace(&self, symbol: &Symbol, body: &str) -> Result<Edit, EditError> {
        self.check_extent(symbol)?;
        let text = self.text;
        let fragment = Fragment::new(self.language, body);
        let old_lines = self.lines(line_start(text, symbol.span.start)..symbol.span.end);
        let placed = fragment.placed(self, margin(&old_lines), step(&old_lines));
        let fragment = fragment.with_code(&placed);
        let new = fragment.outline();
        let definitions: Vec<&Symbol> = fragment.definitions(&new).collect();
        let namesakes = || definitions.iter().copied().filter(|it| it.name == symbol.name);
        let successor = namesakes().find(|it| !it.prototype).or_else(|| namesakes().next());
        if let Some(lost) = self.sharers(symbol).find(|other| !definitions.iter().any(|it| it.name == other.name)) {
            return Err(EditError::SharedStatement(lost.name.clone()));
        }

        let mut notes = Vec::new();
        let mut range = symbol.span.clone();
        let code = skip_space(new.text, fragment.range().start)..fragment.range().end;
        // Each place in the body that gets parts from an old head.
        let mut heirs = Vec::new();
        let new_signatures = successor.map(|it| new.signatures_above(it)).unwrap_or_default();
        let old_signatures = self.signatures_above(symbol);
        if let (Some(first), false) = (old_signatures.first(), new_signatures.is_empty()) {
            range.start = first.span.start;
            notes.push("replaced its overload signatures too".to_owned());
        }
        for (index, signature) in new_signatures.iter().enumerate() {
            let mut head = self.head(old_signatures.get(index).copied().unwrap_or(symbol));
            head.retain(|(part, _)| *part == Part::Export || *part == Part::Comment && index < old_signatures.len());
            heirs.push((signature.span.start, head));
        }
        let is_level = |at: &usize| starts_line(new.text, *at) && indent_at(new.text, *at) == margin(&old_lines);
        let first_definition = definitions.iter().map(|it| it.span.start).find(is_level);
        let named = successor.map(|it| it.span.start).filter(|at| starts_line(new.text, *at));
        // A body that opens as the old definition did, say with a macro, is that definition from there on.
        let first_line = |text, at| slice(text, at..line_end(text, at));
        let opens_alike = first_line(new.text, new.head_from(code.start).1) == first_line(text, symbol.core);
        let heir = (opens_alike && new_signatures.is_empty())
            .then_some(code.start)
            .or(named)
            .or(first_definition)
            .unwrap_or(code.start);
        heirs.push((heir.max(code.start), self.head(symbol)));

        let mut kept = Vec::new();
        let mut result = String::new();
        let mut keeps_first_line = !starts_line(text, range.start);
        let mut at = code.start;
        // The body may export the name in a statement of its own.
        let exports_later = |core| {
            let own_name = |line: &str| line.split(|c| !is_word(c)).any(|word| word == symbol.name);
            let lists = |line: &str| line.starts_with("export {") || starts_with_word(line, "export default");
            slice(new.text, core..code.end).lines().any(|line| lists(line) && own_name(line))
        };
        for (start, mut old) in heirs {
            let (own, core) = new.head_from(start);
            old.retain(|(part, _)| !own.iter().any(|(has, _)| has == part));
            // The body may have the old comments further up, above a macro or a helper.
            let opening = slice(new.text, code.start..start);
            if old.first().is_some_and(|(part, first)| *part == Part::Comment && opening.starts_with(first)) {
                old.retain(|(part, _)| *part != Part::Comment);
            }
            old.retain(|(part, _)| *part != Part::Export || !exports_later(core));
            if old.is_empty() || core >= code.end {
                continue;
            }
            keeps_first_line |= start == code.start;
            kept.extend(old.iter().map(|(part, _)| *part));
            if !own.is_empty() {
                old.extend(own.into_iter().map(|(part, range)| (part, slice(new.text, range))));
                old.sort_by_key(|(part, _)| *part);
            }
            result.push_str(slice(new.text, at..start));
            result.extend(old.into_iter().map(|(_, text)| text));
            at = core;
        }
        let last = new.trivia.last().filter(|(_, it)| it.end == skip_space_back(new.text, code.end));
        let remark = last.filter(|(part, _)| *part == Part::Comment).map(|(_, it)| it.start);
        let code_end = skip_space_back(new.text, remark.unwrap_or(code.end)).max(at);
        result.push_str(slice(new.text, at..code_end));
        result.extend(symbol.separator.filter(|separator| !result.ends_with(*separator)));
        result.push_str(slice(new.text, code_end..code.end));

        if !keeps_first_line {
            range.start = line_start(text, range.start);
            result.insert_str(0, indent_at(new.text, code.start));
        }
        if !ends_line(text, range.end) {
            if remark.is_some() {
                return Err(EditError::SharedLine);
            }
            result.truncate(result.trim_end().len());
        } else {
            range.end = line_end(text, range.end);
            // A comment after the last statement of an open block is part of what is replaced.
            let outside = symbol.body.as_ref().is_none_or(|body| body.closed) && remark.is_none();
            if let Some(old) = symbol.remark.as_ref().filter(|old| outside && old.end == symbol.span.end) {
                result.truncate(result.trim_end().len());
                result.push_str(slice(text, skip_space_back(text, old.start)..range.end));
                kept.push(Part::Comment);
            }
        }
        notes.extend(kept_note(kept));
        if successor.is_none() && (!new.has_errors || first_definition.is_some()) {
            notes.push(format!("the new text does not define {}", symbol.name));
        }
        Ok(Edit { range, text: result, notes })
    }

    /// Removes the symbol, its overload signatures, and one of the gaps around them.
    pub fn delete(&self, symbol: &Symbol) -> Result<Edit, EditError> {
        self.check_extent(symbol)?;
        if let Some(other) = self.sharers(symbol).next() {
            return Err(EditError::SharedStatement(other.name.clone()));
        }
        let text = self.text;
        let signatures = self.signatures_above(symbol);
        let notes = signatures.first().map(|_| "removed its overload signatures too".to_owned()).into_iter().collect();
        let Range { start, end } = signatures.first().map_or(symbol.span.start, |it| it.span.start)..symbol.span.end;
        let range = if !ends_line(text, end) {
            let next = skip_blanks(text, end);
            start..skip_blanks(text, next + usize::from(after(text, next).starts_with([';', ','])))
        } else if !starts_line(text, start) {
            // A semicolon that only parted it from its neighbour goes with it.
            let lead = before(text, start).trim_end_matches(BLANKS);
            let parted = lead.strip_suffix(';').filter(|_| !before(text, symbol.code_end).ends_with([';', '}']));
            parted.filter(|_| symbol.separator.is_none()).unwrap_or(lead).len()..end
        } else {
            let (above, below) = (skip_space_back(text, start), skip_space(text, end));
            let (gap_above, gap_below) = (blank_lines(text, above..start), blank_lines(text, end..below));
            let room = self.room(symbol);
            let (is_first, is_last) = (above <= room.start, below >= room.end);
            let next_line = |at| (line_end(text, at) + 1).min(text.len());
            if above > 0 && (is_last || !is_first && gap_above < gap_below) {
                next_line(above)..next_line(end)
            } else if below == text.len() {
                0..text.len()
            } else {
                line_start(text, start)..line_start(text, below)
            }
        };
        Ok(Edit { range, text: String::new(), notes })
    }

    /// The part of the text that a symbol shares with its siblings.
    pub(crate) fn room(&self, symbol: &Symbol) -> Range<usize> {
        let body = self.parent(symbol).filter(|it| it.kind != Kind::Section).and_then(|it| it.body.as_ref());
        body.map_or(0..self.text.len(), |body| body.inner.clone())
    }

    fn head(&self, symbol: &Symbol) -> Head<'t> {
        symbol.head.iter().map(|(part, range)| (*part, slice(self.text, range.clone()))).collect()
    }

    /// The other symbols that its statement defines.
    fn sharers<'o>(&'o self, symbol: &'o Symbol) -> impl Iterator<Item = &'o Symbol> {
        self.symbols().filter(|other| other.span == symbol.span && other.name != symbol.name)
    }

    /// The overload signatures or prototypes that stand directly above a definition, in file order.
    pub fn signatures_above(&self, symbol: &Symbol) -> Vec<&Symbol> {
        let mut start = symbol.span.start;
        let earlier =
            self.symbols.iter().rev().filter(|it| it.span.end <= symbol.span.start && it.parent == symbol.parent);
        let mut found: Vec<&Symbol> = earlier
            .take_while(|it| {
                let adjacent = skip_space_back(self.text, std::mem::replace(&mut start, it.span.start)) == it.span.end;
                adjacent && it.shadowed && it.name == symbol.name
            })
            .collect();
        found.reverse();
        found
    }

    /// Around a syntax error the parser guesses. Its guess is trusted only where indentation bears it out.
    pub(crate) fn check_extent(&self, symbol: &Symbol) -> Result<(), EditError> {
        if !self.has_errors {
            return Ok(());
        }
        let text = self.text;
        let depth = |at| indent_at(text, at).len();
        let own = depth(symbol.core);
        let next = skip_space(text, symbol.span.end);
        let is_directive = after(text, symbol.core).starts_with('#');
        let deeper_next = depth(next) > own && self.comment_at(next).is_none();
        let cut_short = deeper_next && ends_line(text, symbol.span.end) && !is_directive;
        let closer = symbol.body.as_ref().filter(|body| body.closed).map(|body| body.inner.end);
        let wrong_closer = closer.is_some_and(|at| at >= symbol.code_end || starts_line(text, at) && depth(at) != own);
        let inside = self.symbols.iter().filter(|it| it.core > symbol.name_at && it.span.end <= symbol.span.end);
        let mut inside = inside.filter(|it| it.body.is_some() && starts_line(text, it.core));
        let swallows = symbol.kind != Kind::Module && inside.any(|it| depth(it.core) <= own);
        let starts_early = symbol.kind == Kind::Function && slice(text, symbol.core..symbol.name_at).contains(';');
        if starts_early || cut_short || wrong_closer || swallows { Err(EditError::UnclearExtent) } else { Ok(()) }
    }
}

fn kept_note(mut kept: Vec<Part>) -> Option<String> {
    kept.sort();
    kept.dedup();
    let name = |part: &Part| match part {
        Part::Comment => "comments",
        Part::Decorator => "decorators or attributes",
        Part::Export => "export",
    };
    let names: Vec<&str> = kept.iter().map(name).collect();
    (!names.is_empty()).then(|| format!("kept its {}", names.join(" and its ")))
}
