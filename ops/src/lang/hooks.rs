//! The rules of the table that take more than picking a child.

use tree_sitter::Node;

use super::imports::{self, unquoted};
use super::layout::{after, is_word};
use super::names::{block_name, parts, type_name};
use super::outline::{Kind, MAX_NESTING, Reference, Role};
use super::tree::{Found, Walk, children, code_children, select};

/// The text of the child that `selector` picks.
fn text_of<'t>(walk: &Walk<'_, 't, '_>, node: Node, selector: &str) -> &'t str {
    select(node, selector).map_or("", |child| walk.text(child))
}

fn parent_is(walk: &Walk, kinds: &[&str]) -> bool {
    walk.parent().is_some_and(|parent| kinds.contains(&parent.kind()))
}

pub(super) fn rust_impl<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let target = text_of(walk, node, "type");
    let name = match text_of(walk, node, "trait") {
        "" => block_name(target),
        implemented => block_name(&format!("{implemented} for {target}")),
    };
    walk.define(
        node,
        Found { extends: Some(type_name(target)), ..walk.found_as(Kind::Extension, name, node) },
    );
}

/// `mod name;` brings in a file.
pub(super) fn rust_mod<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if let (Some(name), None) = (select(node, "name"), select(node, "body")) {
        imports::record(walk, node, vec![(walk.text(name).to_owned(), name.start_byte())]);
    }
}

/// A macro's arguments are only tokens, in which a name before `(` is taken for a call.
pub(super) fn rust_macro_call<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let Some(arguments) = walk.parent().filter(|parent| parent.kind() == "token_tree") else {
        return;
    };
    let in_attribute = walk.ancestors.iter().rev().take(4).any(|outer| outer.kind() == "attribute");
    let next = after(walk.outline.text, node.end_byte());
    let turbofish = next
        .strip_prefix("::<")
        .and_then(|rest| rest.split(['(', ',', ';']).next())
        .is_some_and(|it| it.ends_with('>'));
    if !in_attribute && (next.starts_with('(') || next.starts_with("!(") || turbofish) {
        walk.refer(Role::Call, arguments.start_byte()..node.end_byte());
    }
}

pub(super) fn rust_tail<'n>(
    walk: &Walk,
    function: Node,
    statements: &[Node<'n>],
) -> Option<Node<'n>> {
    let last = *statements.last()?;
    let is_tail = match last.kind() {
        // A closing `if` or loop is the function's value only if it has one.
        "expression_statement" => select(function, "return_type").is_some(),
        kind => !kind.ends_with("_item") && kind != "macro_definition",
    };
    (is_tail && !walk.text(last).ends_with(';')).then_some(last)
}

fn is_js_function(value: Node) -> bool {
    matches!(value.kind(), "arrow_function" | "function_expression" | "generator_function")
}

/// A binding is a function or a class if its value is one.
fn js_binding<'n>(
    walk: &Walk<'_, '_, 'n>,
    name: Node,
    node: Node<'n>,
    value: Option<Node<'n>>,
) -> Found<'n> {
    let kind = match value {
        Some(value) if is_js_function(value) => Kind::Function,
        Some(value) if value.kind() == "class" => Kind::Type,
        _ => Kind::Value,
    };
    walk.found(kind, name, value.unwrap_or(node))
}

fn js_required<'t>(walk: &Walk<'_, 't, '_>, call: Node) -> Option<&'t str> {
    let loads = call.kind() == "call_expression"
        && matches!(text_of(walk, call, "function"), "require" | "import");
    let source = select(select(call, "arguments").filter(|_| loads)?, "string")?;
    Some(unquoted(walk.text(source)))
}

pub(super) fn js_variable<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let value = node.child_by_field_name("value");
    let name = select(node, "name").or_else(|| select(node, "property"));
    let is_import = value.is_some_and(|value| js_required(walk, value).is_some());
    if let Some(name) = name.filter(|name| !name.kind().ends_with("pattern") && !is_import) {
        walk.define(node, js_binding(walk, name, node, value));
    }
}

pub(super) fn js_pair<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if let (Some(key), Some(value)) = (select(node, "key"), select(node, "value"))
        && is_js_function(value)
    {
        walk.define(node, walk.found(Kind::Function, key, value));
    }
}

/// `exports.x = …` is `x`, and `Type.prototype.x = function …` is `Type.x`.
pub(super) fn js_assignment<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let (Some(target), Some(value)) = (select(node, "left"), select(node, "right")) else { return };
    let written = walk.text(target);
    if !parent_is(walk, &["expression_statement"])
        || !written.chars().all(|c| is_word(c) || c == '.')
    {
        return;
    }
    let mut found = js_binding(walk, target, node, Some(value));
    let exported = written.strip_prefix("module.").unwrap_or(written).strip_prefix("exports.");
    if written == "module.exports" {
        // Its members go by their own names, so that a list of exports adds no namesakes.
        let own_name = value.child_by_field_name("name").filter(|_| found.kind != Kind::Value);
        found.name = own_name.map_or("default", |name| walk.text(name)).to_owned();
    } else if exported.is_some_and(|name| name != walk.text(value)) || found.kind != Kind::Value {
        found.owners = parts(exported.unwrap_or(written));
        found.owners.retain(|part| part != "prototype" && part != "this");
        found.name = found.owners.pop().unwrap_or_default();
    } else {
        return;
    }
    walk.define(node, found);
}

/// An anonymous default export, or an export that imports.
pub(super) fn js_export<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if node.child_by_field_name("source").is_some() {
        imports::statement(walk, node);
    } else if let Some(value) = node.child_by_field_name("value") {
        let found = js_binding(walk, value, node, Some(value));
        walk.define(node, Found { name: "default".to_owned(), owners: Vec::new(), ..found });
    }
}

pub(super) fn js_require<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let Some(module) = js_required(walk, node) else { return };
    let declarator = walk.parent().filter(|parent| parent.kind() == "variable_declarator");
    match declarator {
        Some(declarator) => imports::statement(walk, declarator),
        None => imports::record(walk, node, vec![(module.to_owned(), node.start_byte())]),
    }
}

pub(super) fn ts_signature<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if let Some(name) = select(node, "name") {
        walk.define(node, Found { prototype: true, ..walk.found(Kind::Function, name, node) });
    }
}

pub(super) fn go_method<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let receiver = select(node, "receiver").and_then(|list| select(list, ""));
    if let (Some(receiver), Some(name)) = (receiver, select(node, "name")) {
        let owner =
            type_name(text_of(walk, receiver, "type").split('[').next().unwrap_or_default());
        walk.define(node, Found { owners: vec![owner], ..walk.found(Kind::Function, name, node) });
    }
}

/// A statement that can define several values, each in a `name` field.
pub(super) fn values<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    for name in node.children_by_field_name("name", &mut node.walk()).filter(Node::is_named) {
        if walk.outline.wants_uses && walk.text(node).contains('=') {
            walk.assign(name);
        }
        let name = name.child_by_field_name("bound_identifier").unwrap_or(name);
        if !walk.text(name).starts_with('(') {
            walk.define_beside(node, walk.found(Kind::Value, name, node));
        }
    }
}

/// The name inside a C declarator, and whether it is a function's.
fn c_declared(mut declarator: Node<'_>) -> Option<(Node<'_>, bool)> {
    let mut is_function = false;
    for _ in 0..MAX_NESTING {
        let kind = declarator.kind();
        if !kind.ends_with("_declarator") {
            return Some((declarator, is_function || kind == "operator_cast"));
        }
        // What is nearest to the name decides: `(*f)(void)` is a pointer.
        if kind != "parenthesized_declarator" && kind != "attributed_declarator" {
            is_function = kind == "function_declarator";
        }
        declarator = select(declarator, "declarator").or_else(|| select(declarator, ""))?;
    }
    None
}

pub(super) fn c_declaration<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let is_definition = node.kind() == "function_definition";
    if !is_definition && (walk.is_local() || parent_is(walk, &["friend_declaration"])) {
        return;
    }
    for declarator in node.children_by_field_name("declarator", &mut node.walk()) {
        let Some((name, is_function)) = c_declared(declarator) else { continue };
        let (kind, holder) = match node.kind() {
            "type_definition" => (Kind::Type, select(node, "type").unwrap_or(node)),
            _ if is_function => (Kind::Function, node),
            // A macro before a class's name makes the class look like a function.
            "function_definition" if text_of(walk, node, "type").starts_with("namespace") => {
                (Kind::Module, node)
            }
            "function_definition" => (Kind::Type, node),
            "field_declaration" => continue,
            _ => (Kind::Value, node),
        };
        let written = walk.text(name);
        let operator = written
            .find("operator")
            .filter(|at| !after(written, at + "operator".len()).starts_with(is_word));
        let (qualified, operator) =
            written.split_at_checked(operator.unwrap_or(written.len())).unwrap_or_default();
        let mut owners = parts(qualified);
        let own = if operator.is_empty() {
            owners.pop().unwrap_or_default()
        } else {
            operator.replace(' ', "")
        };
        let prototype = kind == Kind::Function && !is_definition;
        walk.define_beside(
            node,
            Found { name: own, owners, prototype, ..walk.found(kind, name, holder) },
        );
    }
}

/// A struct, class, union or enum where it is defined, unless a `typedef` gives it the same name.
pub(super) fn c_type<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let (Some(name), Some(_)) = (select(node, "name"), select(node, "body")) else { return };
    let typedef = walk.parent().filter(|parent| parent.kind() == "type_definition");
    if typedef.is_none_or(|typedef| text_of(walk, typedef, "declarator") != walk.text(name)) {
        walk.define(
            node,
            Found { beside_parent: typedef.is_some(), ..walk.found(Kind::Type, name, node) },
        );
    }
}

pub(super) fn ruby_constant<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if let Some(name) = select(node, "left").filter(|name| name.kind() == "constant") {
        walk.define(node, walk.found(Kind::Value, name, node));
    }
}

/// `private def name` is one definition.
pub(super) fn ruby_method<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    walk.variables.clear();
    let Some(name) = select(node, "name") else { return };
    let call = walk.ancestors.iter().rev().nth(1).filter(|_| parent_is(walk, &["argument_list"]));
    walk.define(call.copied().unwrap_or(node), walk.found(Kind::Function, name, node));
}

pub(super) fn ruby_require<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let base = match text_of(walk, node, "method") {
        "require" | "load" => "",
        "require_relative" => "./",
        _ => return,
    };
    if let Some(source) =
        select(node, "arguments").and_then(|arguments| select(arguments, "string"))
    {
        let name = format!("{base}{}", unquoted(walk.text(source)));
        imports::record(walk, node, vec![(name, node.start_byte())]);
    }
}

/// A bare name that is no variable is a call.
pub(super) fn ruby_bare_call<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let Some(parent) = walk.parent() else { return };
    let is = |field| parent.child_by_field_name(field) == Some(node);
    let binds =
        ["parameters", "parameter", "variable"].iter().any(|kind| parent.kind().ends_with(kind));
    if binds && !is("value") || is("pattern") {
        walk.variables.insert(walk.text(node));
    } else if !is("method")
        && !is("name")
        && parent.kind() != "setter"
        && !walk.variables.contains(walk.text(node))
    {
        walk.refer(Role::Call, node.byte_range());
    }
}

pub(super) fn ruby_tail<'n>(
    walk: &Walk,
    method: Node,
    statements: &[Node<'n>],
) -> Option<Node<'n>> {
    let clause = statements
        .iter()
        .position(|it| matches!(it.kind(), "rescue" | "ensure"))
        .unwrap_or(statements.len());
    let last = *statements.get(clause.checked_sub(1)?)?;
    let only_acts = text_of(walk, method, "name") == "initialize"
        || matches!(last.kind(), "assignment" | "while" | "until" | "for")
        || matches!(text_of(walk, last, "method"), "puts" | "print" | "warn");
    if only_acts { statements.get(clause).copied() } else { Some(last) }
}

pub(super) fn shell_source<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if let ("source" | ".", Some(file)) = (text_of(walk, node, "name"), select(node, "argument")) {
        imports::record(
            walk,
            node,
            vec![(unquoted(walk.text(file)).to_owned(), node.start_byte())],
        );
    }
}

/// A command's name is one word, whatever marks it holds.
pub(super) fn shell_call<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let (name, at) = (walk.text(node).to_owned(), node.start_byte());
    walk.outline.references.push(Reference { role: Role::Call, name, at });
}

/// A declarator assigns only if it has a value.
pub(super) fn initializer<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if let Some(name) = select(node, "name")
        .or_else(|| select(node, ""))
        .filter(|_| children(node).any(|child| child.kind() == "="))
    {
        walk.assign(name);
    }
}

pub(super) fn php_new<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    if let Some(class) = code_children(node).next().filter(|class| class.kind().ends_with("name")) {
        walk.refer(Role::Call, class.byte_range());
    }
}

#[cfg(feature = "all-languages")]
pub(super) use heavy::*;

#[cfg(feature = "all-languages")]
mod heavy {
    use super::*;

    pub fn operator<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
        let name = match text_of(walk, node, "operator") {
            "" => format!("operator {}", text_of(walk, node, "type")),
            symbol => format!("operator{symbol}"),
        };
        walk.define(node, walk.found_as(Kind::Function, name, node));
    }

    pub fn csharp_destructor<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
        walk.define(
            node,
            walk.found_as(Kind::Function, format!("~{}", text_of(walk, node, "name")), node),
        );
    }

    /// An extension function is a member of its receiver.
    pub fn kotlin_function<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
        let Some(name) = select(node, "name") else { return };
        let receiver = code_children(node)
            .find(|it| it.kind().ends_with("_type") && it.end_byte() < name.start_byte());
        let owners = receiver.iter().map(|receiver| type_name(walk.text(*receiver))).collect();
        walk.define(node, Found { owners, ..walk.found(Kind::Function, name, node) });
    }

    pub fn kotlin_property<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
        let Some(name) =
            select(node, "variable_declaration").and_then(|it| select(it, "identifier"))
        else {
            return;
        };
        if walk.outline.wants_uses && children(node).any(|child| child.kind() == "=") {
            walk.assign(name);
        }
        walk.define(node, walk.found(Kind::Value, name, node));
    }

    /// A companion's members are named as its class's own.
    pub fn kotlin_companion<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
        let name =
            node.child_by_field_name("name").map_or("Companion", |name| walk.text(name)).to_owned();
        walk.define(
            node,
            Found { extends: Some(String::new()), ..walk.found_as(Kind::Extension, name, node) },
        );
    }

    pub fn swift_type<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
        let Some(name) = select(node, "name") else { return };
        let mut found = walk.found(Kind::Type, name, node);
        if text_of(walk, node, "declaration_kind") == "extension" {
            found.kind = Kind::Extension;
            found.extends = Some(found.name.clone());
            found.name.insert_str(0, "extension ");
        }
        walk.define(node, found);
    }

    /// A body of one expression returns it.
    pub fn swift_tail<'n>(_: &Walk, function: Node, statements: &[Node<'n>]) -> Option<Node<'n>> {
        statements
            .first()
            .copied()
            .filter(|_| statements.len() == 1 && select(function, "return_type").is_some())
    }
}
