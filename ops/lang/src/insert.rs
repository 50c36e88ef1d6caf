//! Inserting beside or inside a symbol.

use std::ops::Range;

use crate::edit::{Edit, EditError};
use crate::fragment::Fragment;
use crate::layout::{
    after, blank_lines, ends_line, indent_at, line_end, line_start, skip_blanks, skip_space, skip_space_back, slice,
    starts_line,
};
use crate::outline::{Body, Kind, Outline, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Before,
    After,
    Start,
    End,
}

fn insertion(at: usize, text: String) -> Edit {
    Edit { range: at..at, text, notes: Vec::new() }
}

fn newlines(count: usize) -> String {
    "\n".repeat(count)
}

impl Outline<'_> {
    pub fn insert(&self, symbol: &Symbol, place: Place, body: &str) -> Result<Edit, EditError> {
        self.check_extent(symbol)?;
        let fragment = Fragment::new(self.language, body);
        match place {
            Place::Before | Place::After => self.insert_sibling(symbol, place, &fragment),
            Place::Start | Place::End => {
                let block = symbol.body.as_ref().ok_or(EditError::NoBody)?;
                Ok(match symbol.kind {
                    Kind::Section => self.insert_prose(block, place, &fragment.placed(self, "", None)),
                    _ => self.insert_inside(symbol, block, place, &fragment),
                })
            }
        }
    }

    /// `body` as whole lines, level with the line at `anchor` or, as its child, one level in.
    pub fn indented(&self, body: &str, anchor: usize, as_child: bool) -> String {
        let mut indent = indent_at(self.text, anchor).to_owned();
        if as_child {
            indent = self.child_indent(&indent, Some(skip_space(self.text, line_end(self.text, anchor))));
        }
        let (lead, trail) = (skip_space(body, 0), skip_space_back(body, body.len()));
        let above = slice(body, 0..lead).matches('\n').count();
        let below = after(body, trail).matches('\n').count().max(1);
        newlines(above) + &Fragment::new(self.language, body).placed(self, &indent, None) + &newlines(below)
    }

    /// Whether the line at `at` ends in what opens a block, comments aside.
    pub fn opens_block(&self, at: usize) -> bool {
        let line = line_start(self.text, at)..line_end(self.text, at);
        let comments = self.trivia.iter().filter(|(_, it)| line.contains(&it.start) && ends_line(self.text, it.end));
        let code_end = comments.map(|(_, comment)| comment.start).next().unwrap_or(line.end);
        let code = slice(self.text, line.start..code_end).trim_end();
        let next = skip_space(self.text, line.end);
        let deeper = indent_at(self.text, next).len() > indent_at(self.text, at).len();
        !self.language.is_prose() && (code.ends_with([':', '{']) || deeper && !code.is_empty())
    }

    /// The indentation of the code at `child` if that is deeper than `outer`, or else one level more.
    fn child_indent(&self, outer: &str, child: Option<usize>) -> String {
        let own = child.filter(|at| starts_line(self.text, *at)).map(|at| indent_at(self.text, at));
        own.filter(|own| own.len() > outer.len()).map_or_else(|| outer.to_owned() + &self.unit(), str::to_owned)
    }

    fn insert_sibling(&self, symbol: &Symbol, place: Place, fragment: &Fragment) -> Result<Edit, EditError> {
        let text = self.text;
        let start = self.signatures_above(symbol).first().map_or(symbol.span.start, |first| first.span.start);
        let end = symbol.span.end;
        if !starts_line(text, start) || !ends_line(text, end) {
            return Err(EditError::SharedLine);
        }
        let mut code = fragment.placed(self, indent_at(text, start), None);
        let only_values = symbol.kind == Kind::Value && !defines_blocks(fragment);
        let gap = self.gap(symbol.parent, start, only_values);
        let room = self.room(symbol);
        // In a list, such as an object's methods, each entry but the last needs its comma.
        let in_list = symbol.in_list;
        if in_list && !code.ends_with(',') && (place == Place::Before || symbol.separator.is_some()) {
            code.push(',');
        }
        if place == Place::Before {
            let above = skip_space_back(text, start);
            let lacking = if above > room.start { gap.saturating_sub(blank_lines(text, above..start)) } else { 0 };
            return Ok(insertion(line_start(text, start), newlines(lacking) + &code + &newlines(gap + 1)));
        }
        let below = skip_space(text, end);
        let lacking = if below < room.end { gap.saturating_sub(blank_lines(text, end..below)) } else { 0 };
        let mut edit = insertion(line_end(text, end), newlines(gap + 1) + &code + &newlines(lacking));
        if in_list && symbol.separator.is_none() {
            edit.range.start = symbol.code_end;
            edit.text = format!(",{}{}", slice(text, edit.range.clone()), edit.text);
        }
        Ok(edit)
    }

    fn siblings(&self, parent: Option<usize>) -> impl Iterator<Item = &Symbol> {
        self.symbols.iter().filter(move |symbol| symbol.parent == parent)
    }

    /// The blank lines between the children of `parent` that are nearest to `at`.
    fn gap(&self, parent: Option<usize>, at: usize, only_values: bool) -> usize {
        let text = self.text;
        let pairs = self.siblings(parent).zip(self.siblings(parent).skip(1));
        let between = pairs
            .filter(|(a, b)| !a.shadowed && skip_space(text, a.span.end) == b.span.start)
            .filter(|(a, b)| only_values == (a.kind == Kind::Value && b.kind == Kind::Value))
            .min_by_key(|(a, b)| (a.span.start.abs_diff(at).min(b.span.start.abs_diff(at)), a.span.start < at))
            .map(|(a, b)| blank_lines(text, a.span.end..b.span.start));
        between.unwrap_or(match parent {
            _ if only_values => 0,
            Some(_) => 1,
            None => self.language.gap,
        })
    }

    fn insert_inside(&self, symbol: &Symbol, block: &Body, place: Place, fragment: &Fragment) -> Edit {
        let text = self.text;
        let Range { start: open, end: close } = block.inner;
        let outer = indent_at(text, symbol.core);
        let flush = block.first.filter(|at| symbol.kind == Kind::Module && starts_line(text, *at));
        // The first member may lie deeper, under an `if`, and the first line may stand out, as `#if` does.
        let first = block.first.filter(|at| indent_at(text, *at).len() > outer.len());
        let index = self.symbols.iter().position(|it| std::ptr::eq(it, symbol));
        let member = self.siblings(index).next().filter(|_| symbol.kind != Kind::Function).map(|it| it.span.start);
        let indent = match flush {
            Some(first) => indent_at(text, first).to_owned(),
            None => self.child_indent(outer, first.or(member)),
        };
        let mut code = fragment.placed(self, &indent, None);
        if block.last_entry_end.is_some() && place == Place::Start {
            code = with_comma(fragment.with_code(&code));
        }

        // The new lines go after the text that ends at `point`.
        let mut point = match (place, block.tail) {
            (Place::Start, _) => block.prologue_end.unwrap_or(open),
            (_, Some(tail)) => skip_space_back(text, self.head_start(tail)).max(open),
            (_, None) => skip_space_back(text, close).max(open),
        };
        if let Some(remark) = self.comment_at(skip_blanks(text, point)) {
            point = remark.end;
        }
        let next = skip_space(text, point).min(close).max(point);
        // An entry that is no longer the last needs its comma.
        let has_comma = |end: &usize| after(text, skip_space(text, *end)).starts_with(',');
        let comma_at = block.last_entry_end.filter(|end| place == Place::End && !has_comma(end));
        let up_to = |from: usize, to: usize| match comma_at {
            Some(at) => format!("{},{}", slice(text, from..at), slice(text, at..to)),
            None => slice(text, from..to).to_owned(),
        };
        let ahead = up_to(open, point);
        let (ahead, behind) = (ahead.trim(), slice(text, next..close).trim());
        let is_member = symbol.kind != Kind::Function && defines_blocks(fragment);
        let gap = if is_member { self.gap(index, point, false) } else { 0 };

        let spread =
            block.first.is_none_or(|first| starts_line(text, first)) && (!block.closed || starts_line(text, close));
        if spread && ends_line(text, point) {
            let above = if ahead.is_empty() { 0 } else { gap };
            let below = if behind.is_empty() { 0 } else { gap.saturating_sub(blank_lines(text, point..next)) };
            let end = line_end(text, point);
            let start = comma_at.unwrap_or(end);
            let text = up_to(start, end) + &newlines(above + 1) + &code + &newlines(below);
            return Edit { range: start..end, text, notes: Vec::new() };
        }
        // A body on the signature's line is spread over lines of its own.
        let own_line = |part: &str| {
            let part = part.trim_start_matches([';', ' ']);
            (!part.is_empty()).then(|| format!("{indent}{part}"))
        };
        let parts: Vec<String> = [own_line(ahead), Some(code), own_line(behind)].into_iter().flatten().collect();
        let closing = if block.closed { format!("\n{outer}") } else { String::new() };
        Edit { range: open..close, text: format!("\n{}{closing}", parts.join(&newlines(gap + 1))), notes: Vec::new() }
    }

    /// Paragraphs are set apart by a blank line, while a list or a table goes straight on.
    fn insert_prose(&self, section: &Body, place: Place, prose: &str) -> Edit {
        let text = self.text;
        let joint = |above: &str, below: &str| {
            let (last, first) = (above.lines().next_back().and_then(row_mark), below.lines().next().and_then(row_mark));
            newlines(if last.is_some() && last == first { 1 } else { 2 })
        };
        let content = slice(text, section.inner.clone());
        if place == Place::End || content.trim().is_empty() {
            return insertion(section.inner.end, joint(content, prose) + prose);
        }
        let first = line_start(text, skip_space(text, section.inner.start));
        insertion(first, prose.to_owned() + &joint(prose, after(text, first)))
    }
}

/// What marks a line as an item of a list or a row of a table.
fn row_mark(line: &str) -> Option<&'static str> {
    let line = line.trim_start();
    let numbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", "+ ", "|"]
        .into_iter()
        .find(|mark| line.starts_with(mark))
        .or(numbered.starts_with(". ").then_some(". "))
}

/// The code with a comma after its last entry, ahead of any comments.
fn with_comma(fragment: Fragment) -> String {
    let (outline, code) = (fragment.outline(), fragment.range());
    let mut end = skip_space_back(outline.text, code.end);
    while let Some((_, comment)) = outline.trivia.iter().find(|(_, it)| it.end == end && it.start < end) {
        end = skip_space_back(outline.text, comment.start);
    }
    let end = end.max(code.start);
    let entries = slice(outline.text, code.start..end);
    let comma = if entries.is_empty() || entries.ends_with(',') { "" } else { "," };
    format!("{entries}{comma}{}", slice(outline.text, end..code.end))
}

fn defines_blocks(fragment: &Fragment) -> bool {
    fragment.definitions(&fragment.outline()).any(|symbol| symbol.kind != Kind::Value)
}
