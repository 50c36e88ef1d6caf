//! A file's syntax tree, and the other readings in which arguments that the grammar hides can be seen.

use std::ops::Range;

use ast_grep_core::{AstGrep, NodeMatch};

use super::compile::{Dialect, Document};
use crate::grammar::Grammar;
use crate::layout::{before, slice};

const MAX_DEPTH: usize = 2000;

pub(super) struct Trees {
    grammar: &'static Grammar,
    file: AstGrep<Document>,
    /// The arguments of macros, which the grammar leaves as mere tokens.
    macros: Vec<Range<usize>>,
    /// With each of those macros read as a call.
    expanded: Option<AstGrep<Document>>,
}

impl Trees {
    /// Only the macros that hold `word` are expanded.
    pub fn parse(grammar: &'static Grammar, text: &str, word: &str) -> Option<Trees> {
        let file = Dialect(grammar).document(text, text)?;
        let macros = grammar.macro_arguments.map(|kind| macros(&file, kind, word)).unwrap_or_default();
        let expanded = if macros.is_empty() { None } else { Dialect(grammar).document(text, &as_calls(text, &macros)) };
        Some(Trees { grammar, file, macros, expanded })
    }

    /// With a string in the place of each generator in Python's `word(x for x in y)`, whose brackets are both the
    /// generator's and the call's. A hole can then match it as any other argument.
    pub fn with_generators_as_arguments(&self, word: &str) -> Option<AstGrep<Document>> {
        let text = self.file.source();
        let generator = (self.grammar.load)().id_for_node_kind("generator_expression", true);
        if generator == 0 {
            return None;
        }
        let mut read_as = text.as_bytes().to_vec();
        let mut done = 0;
        for node in self.file.root().dfs().filter(|node| node.kind_id() == generator) {
            let call = node.parent().filter(|call| call.kind() == "call" && call.range().start < node.range().start);
            let is_wanted = call.is_some_and(|call| slice(text, call.range().start..node.range().start).contains(word));
            let mut parts = node.children().filter(|child| child.is_named() && !child.is_extra());
            if let (true, Some(first), Some(last)) = (is_wanted, parts.next(), parts.last())
                && first.range().start >= done
            {
                done = last.range().end;
                let inside = read_as.get_mut(first.range().start..done)?;
                inside.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                inside.first_chunk_mut::<3>()?.fill(b'"');
                inside.last_chunk_mut::<3>()?.fill(b'"');
            }
        }
        if done == 0 { None } else { Dialect(self.grammar).document(text, str::from_utf8(&read_as).ok()?) }
    }

    pub fn find_all<'t>(&'t self, pattern: &ast_grep_core::Pattern) -> Vec<NodeMatch<'t, Document>> {
        let mut matches: Vec<_> = self.file.root().find_all(pattern).collect();
        if let Some(expanded) = &self.expanded {
            let is_argument =
                |found: &NodeMatch<Document>| self.is_in_macro(&found.range()) && !found.get_inner_node().has_error();
            matches.extend(expanded.root().find_all(pattern).filter(is_argument));
        }
        matches
    }

    /// Whether the way down to one of these matches is so long that taking it for each would take minutes.
    pub fn is_too_deep_for(&self, matches: &[NodeMatch<Document>]) -> bool {
        let depth = |found: &NodeMatch<Document>| {
            let (root, node) = (self.root_for(&found.range()), found.get_inner_node());
            std::iter::successors(Some(root), |outer| outer.child_with_descendant(node).filter(|it| *it != node))
                .count()
        };
        matches.len() > MAX_DEPTH && matches.iter().step_by(MAX_DEPTH / 10).any(|found| depth(found) > MAX_DEPTH)
    }

    /// The root of the tree in which the code at `range` is parsed.
    pub fn root_for(&self, range: &Range<usize>) -> tree_sitter::Node<'_> {
        self.expanded.as_ref().filter(|_| self.is_in_macro(range)).unwrap_or(&self.file).root().get_inner_node()
    }

    fn is_in_macro(&self, range: &Range<usize>) -> bool {
        let around = self.macros.get(self.macros.partition_point(|it| it.end < range.end));
        around.is_some_and(|it| it.start < range.start)
    }
}

/// The arguments, of this `kind` of node, of the outermost macros that hold `word`.
fn macros(file: &AstGrep<Document>, kind: &str, word: &str) -> Vec<Range<usize>> {
    let text = file.source();
    let mut found: Vec<Range<usize>> = Vec::new();
    for node in file.root().dfs().filter(|node| node.kind() == kind) {
        let range = node.range();
        let is_outermost = found.last().is_none_or(|last| last.end <= range.start);
        if is_outermost && before(text, range.start).ends_with('!') && node.text().contains(word) {
            found.push(range);
        }
    }
    found
}

/// The text with `name_(…)` for each `name!(…)` or `name![…]` of these, so that its arguments are parsed.
fn as_calls(text: &str, arguments: &[Range<usize>]) -> String {
    let mut calls = text.to_owned();
    for range in arguments.iter().filter(|range| before(text, range.end).ends_with([')', ']'])) {
        calls.replace_range(range.start - 1..=range.start, "_(");
        calls.replace_range(range.end - 1..range.end, ")");
    }
    calls
}
