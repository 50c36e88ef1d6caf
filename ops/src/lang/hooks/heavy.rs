//! Hooks for the grammars behind `all-languages`.

use super::*;

pub fn operator<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let name = match text_of(walk, node, "operator") {
        "" => format!("operator {}", text_of(walk, node, "type")),
        symbol => format!("operator{symbol}"),
    };
    walk.define(node, walk.found_as(Kind::Function, name, node));
}

pub fn csharp_destructor<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    walk.define(node, walk.found_as(Kind::Function, format!("~{}", text_of(walk, node, "name")), node));
}

/// An extension function is a member of its receiver.
pub fn kotlin_function<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let Some(name) = select(node, "name") else { return };
    let receiver = code_children(node).find(|it| it.kind().ends_with("_type") && it.end_byte() < name.start_byte());
    let owners = receiver.iter().map(|receiver| type_name(walk.text(*receiver))).collect();
    walk.define(node, Found { owners, ..walk.found(Kind::Function, name, node) });
}

pub fn kotlin_property<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let Some(name) = select(node, "variable_declaration").and_then(|it| select(it, "identifier")) else {
        return;
    };
    if walk.outline.wants_uses && children(node).any(|child| child.kind() == "=") {
        walk.assign(name);
    }
    walk.define(node, walk.found(Kind::Value, name, node));
}

/// A companion's members are named as its class's own.
pub fn kotlin_companion<'n>(walk: &mut Walk<'_, '_, 'n>, node: Node<'n>) {
    let name = node.child_by_field_name("name").map_or("Companion", |name| walk.text(name)).to_owned();
    walk.define(node, Found { extends: Some(String::new()), ..walk.found_as(Kind::Extension, name, node) });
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
    statements.first().copied().filter(|_| statements.len() == 1 && select(function, "return_type").is_some())
}
