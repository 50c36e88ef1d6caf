//! Whether code needs brackets in its new place, as far as the marks around it tell.

use super::holes::Piece;

/// Parts of the names of the node kinds that bind more loosely than a call.
const LOOSE_KINDS: &str = "binary unary conditional ternary _operator lambda arrow_function closure await cast_ \
    as_expression assignment range_ additive multiplicative comparison equality junction infix elvis";
const OPERATORS: &str = "+ - * / % ** // && || ?? ? == != === !== < > <= >= | & ^ << >> and or not in is if as await";
const ARITHMETIC: [char; 4] = ['*', '/', '%', '-'];

/// Whether a node of this kind, such as `a + b`, would come apart beside an operator.
pub(super) fn is_loose(kind: &str) -> bool {
    LOOSE_KINDS.split_whitespace().any(|part| kind.contains(part))
}

/// The operators of a one-line expression that stand outside its brackets and strings.
pub(super) fn outer_operators(pieces: &[Piece]) -> Vec<&'static str> {
    let mut outer = String::new();
    let mut depth = 0_usize;
    let mut quote = None;
    for c in pieces.iter().flat_map(|piece| piece.code().unwrap_or("x").chars()) {
        match c {
            _ if quote.is_some() => quote = quote.filter(|open| *open != c),
            '"' | '\'' | '`' => quote = Some(c),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outer.push(c),
            _ => {}
        }
    }
    if outer.contains(['\n', ';']) || outer.contains(" = ") {
        return Vec::new();
    }
    let is_there = |operator: &&str| {
        let is_mark = !operator.starts_with(char::is_alphabetic);
        let is_unspaced =
            is_mark && ["+", "-", "*", "/", "%"].contains(operator) && outer.replace("->", "").contains(operator);
        is_unspaced || outer.split_whitespace().any(|word| word == *operator)
    };
    OPERATORS.split(' ').filter(is_there).collect()
}

/// Whether an expression with the `new` operators needs brackets where one with the `old` stood without.
pub(super) fn needs_brackets(old: &[&str], new: &[&str], lead: &str, trail: &str) -> bool {
    if old.is_empty() {
        return !new.is_empty() && has_operator(lead, trail);
    }
    let is_in_arithmetic =
        lead.trim_end().ends_with(ARITHMETIC) || trail.trim_start_matches(' ').starts_with(ARITHMETIC);
    !new.is_empty() && new != old && is_in_arithmetic
}

/// Whether an operator stands at either side of the gap between two pieces of code.
pub(super) fn has_operator(lead: &str, trail: &str) -> bool {
    let (lead, trail) = (lead.trim_end(), trail.trim_start_matches(' '));
    let last_word = lead.rsplit([' ', '(', '\n']).next().unwrap_or_default();
    let is_comment = trail.starts_with("//") || trail.starts_with("/*");
    ["not", "await", "and", "<", ">", "<=", ">=", "!="].contains(&last_word)
        || lead.ends_with(['*', '/', '%', '+', '-', '!', '~', '&', '^'])
        || lead.ends_with("==")
        || !is_comment && trail.starts_with(['.', '[', '(', '?', '*', '/', '%', '+', '-', '&', '^', '<', '>'])
        || ["==", "!=", "is ", "in ", "as ", "and "].iter().any(|operator| trail.starts_with(operator))
}
