//! Whether code needs brackets in its new place, as far as the marks around it tell.

use super::holes::Piece;

/// Parts of the names of the node kinds that bind more loosely than a call.
const LOOSE_KINDS: &str = "binary unary conditional ternary _operator lambda arrow_function closure await cast_ \
    as_expression assignment range_ additive multiplicative comparison equality junction infix elvis";
const OPERATORS: &str = "+ - * / % ** // && || ?? ? == != === !== < > <= >= | & ^ << >> and or not in is if as await";
/// Those of them that bind more loosely even than `or`.
const LOOSEST_KINDS: [&str; 5] = ["conditional", "ternary", "lambda", "arrow_function", "assignment"];
const ARITHMETIC: [char; 4] = ['*', '/', '%', '-'];

/// Whether a node of this kind, such as `a + b`, would come apart beside an operator.
pub(super) fn is_loose(kind: &str) -> bool {
    LOOSE_KINDS.split_whitespace().any(|part| kind.contains(part))
}

pub(super) fn is_loosest(kind: &str) -> bool {
    LOOSEST_KINDS.iter().any(|part| kind.contains(part))
}

/// What stands outside the code's brackets and strings, with a letter for each hole.
pub(super) fn outer_code(pieces: &[Piece]) -> String {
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
    outer
}

/// The operators of a one-line expression that stand outside its brackets and strings.
pub(super) fn outer_operators(pieces: &[Piece]) -> Vec<&'static str> {
    let outer = outer_code(pieces);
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
    let chooses = |operators: &[&str]| operators.contains(&"?") || operators.contains(&"if");
    if chooses(new) && !chooses(old) && has_weak_operator(lead, trail) {
        return true;
    }
    if old.is_empty() {
        return !new.is_empty() && has_operator(lead, trail);
    }
    let is_in_arithmetic =
        lead.trim_end().ends_with(ARITHMETIC) || trail.trim_start_matches(' ').starts_with(ARITHMETIC);
    !new.is_empty() && new != old && is_in_arithmetic
}

/// Whether `trail` would apply to the operand of a `!` before it, and not to the result.
pub(super) fn binds_tighter_than_a_prefix(trail: &str) -> bool {
    trail.starts_with(['.', '[', '(']) || trail.trim_start_matches(' ').starts_with("**")
}

/// Whether `or` or its like stands at either side of the gap between two pieces of code.
pub(super) fn has_weak_operator(lead: &str, trail: &str) -> bool {
    let (lead, trail) = (lead.trim_end(), trail.trim_start_matches(' '));
    ["||", "??", " or"].iter().any(|operator| lead.ends_with(operator))
        || ["||", "or ", "if "].iter().any(|operator| trail.starts_with(operator))
}

/// Whether a tighter operator stands at either side of the gap between two pieces of code.
pub(super) fn has_operator(lead: &str, trail: &str) -> bool {
    let (lead, trail) = (lead.trim_end(), trail.trim_start_matches(' '));
    let last_word = lead.rsplit([' ', '(', '\n']).next().unwrap_or_default();
    let is_comment = trail.starts_with("//") || trail.starts_with("/*");
    let is_loop = lead.rsplit('\n').next().is_some_and(|line| line.contains("for "));
    ["not", "await", "and", "is", "typeof", "void", "instanceof", "|", ">", ">>", "<=", ">=", "!="].contains(&last_word)
        || (last_word == "in" && !is_loop)
        || lead.ends_with(['*', '/', '%', '+', '-', '!', '~', '&', '^', '<'])
        || lead.ends_with("==")
        || !is_comment && trail.starts_with(['.', '[', '(', '?', '*', '/', '%', '+', '-', '&', '^', '<', '>'])
        || ["==", "!=", "| ", "is ", "in ", "not in ", "instanceof ", "as ", "and "]
            .iter()
            .any(|operator| trail.starts_with(operator))
}
