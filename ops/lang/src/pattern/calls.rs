//! Calls whose grammar hides them from a pattern, and text of the same length in which they are ordinary ones.

use ast_grep_core::{AstGrep, Node};

use super::compile::Document;
use crate::layout::slice;

/// The grammars of Kotlin and Swift read `!f(x)` and `a + f(x)` as calls of `!f` and `a + f`.
const OPERATIONS: [&str; 4] =
    ["prefix_expression", "unary_expression", "additive_expression", "multiplicative_expression"];

/// `None` if no call of `word` needs it.
pub(super) fn made_plain(file: &AstGrep<Document>, word: &str) -> Option<String> {
    let text = file.source();
    let mut plain = text.as_bytes().to_vec();
    let mut done = 0;
    for call in file.root().dfs().filter(|node| ["call", "call_expression"].contains(&&*node.kind())) {
        let (Some(callee), Some(arguments)) = (call.child(0), call.child(1)) else { continue };
        if call.range().start < done || !slice(text, callee.range()).contains(word) {
            continue;
        }
        if OPERATIONS.contains(&&*callee.kind()) {
            done = last_operand(callee).range().start;
            blank(plain.get_mut(call.range().start..done)?);
        } else if arguments.kind() == "generator_expression" {
            // The brackets of Python's `f(x for x in y)` are the generator's own. A string takes its place.
            let mut parts = arguments.children().filter(|child| child.is_named() && !child.is_extra());
            let start = parts.next()?.range().start;
            done = parts.last()?.range().end;
            let inside = plain.get_mut(start..done)?;
            blank(inside);
            inside.first_chunk_mut::<3>()?.fill(b'"');
            inside.last_chunk_mut::<3>()?.fill(b'"');
        }
    }
    if done == 0 { None } else { String::from_utf8(plain).ok() }
}

fn last_operand(mut node: Node<Document>) -> Node<Document> {
    while OPERATIONS.contains(&&*node.kind())
        && let Some(last) = node.children().last()
    {
        node = last;
    }
    node
}

fn blank(bytes: &mut [u8]) {
    bytes.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
}
