use super::outline;
use crate::LookupError;

/// The label that a query finds, or the labels that its refusal offers.
fn find(path: &str, text: &str, query: &str) -> String {
    let outline = outline(path, text);
    let (what, symbols) = match outline.find(query) {
        Ok(symbol) => return symbol.label.clone(),
        Err(LookupError::Missing(near)) => ("missing", near),
        Err(LookupError::Ambiguous(all)) => ("ambiguous", all),
        Err(LookupError::NoSuchNumber(all)) => ("no such number", all),
    };
    format!("{what}: {}", symbols.iter().map(|it| it.label.as_str()).collect::<Vec<_>>().join(", "))
}

#[test]
fn a_whole_name_wins_over_the_end_of_one() {
    let text = "def run(): pass\nclass A:\n    def run(self): pass\n    def go(self): pass\nclass B:\n    def go(self): pass\n";
    assert_eq!(find("a.py", text, "run"), "run");
    assert_eq!(find("a.py", text, "go"), "ambiguous: A.go, B.go");
    assert_eq!(find("a.py", text, "go#2"), "B.go");
    assert_eq!(find("a.py", text, "go#0"), "no such number: A.go, B.go");
    assert_eq!(find("a.py", text, "B.run"), "missing: A.run, run");
}

#[test]
fn a_field_and_a_constructor_give_way() {
    let text = "class Shop { class Cart { int size; Cart() {} int size() { return size; } } }";
    assert_eq!(find("A.java", text, "Cart"), "Shop.Cart");
    assert_eq!(find("A.java", text, "Cart.Cart"), "Shop.Cart.Cart");
    assert_eq!(find("A.java", text, "Cart#size"), "Shop.Cart.size");
    assert_eq!(find("A.java", text, "@size"), "Shop.Cart.@size");
}

#[test]
fn an_impl_block_is_found_as_it_is_written() {
    let text = "impl From<u8> for Id { fn from() {} }\nimpl From<i8> for Id { fn from() {} }\nimpl<T> fmt::Debug for B<T> { fn fmt() {} }";
    assert_eq!(find("a.rs", text, "impl From<i8> for Id"), "impl From for Id#2");
    assert_eq!(find("a.rs", text, "impl<T> fmt::Debug for B<T>"), "impl Debug for B");
    assert_eq!(find("a.rs", text, "impl Debug for B::fmt"), "B.fmt");
    assert_eq!(find("a.rs", text, "B<T>::fmt()"), "B.fmt");
}

#[test]
fn a_heading_may_hold_dots_and_numbers() {
    let text = "# Node.js\n\n## Fix #2\n\n## `run`\n";
    assert_eq!(find("a.md", text, "Node.js::Fix #2"), "Fix #2");
    assert_eq!(find("a.md", text, "## `run`"), "run");
    assert_eq!(find("a.md", text, "js"), "missing: ");
}

/// The lines of a key.
fn key(path: &str, text: &str, query: &str) -> (usize, usize) {
    let outline = crate::Language::or_format_of(path, text).unwrap().outline(text);
    crate::LineIndex::new(text).lines(&outline.find(query).unwrap().span)
}

#[test]
fn keys_are_found_by_their_paths() {
    let json = "{\n // Why.\n \"a.b\": {\n  \"list\": [1, {\n   \"c\": 2\n  }]\n }\n}\n";
    assert_eq!([key("a.json", json, "a.b"), key("a.json", json, "a.b.list[1].c")], [(3, 7), (5, 5)]);
    let toml = "n = 1\n\n[tool.a]\nx = [\n 1,\n]\n\n[[bin]]\ny = 1\n\n[[bin]]\ny = 2\n";
    assert_eq!(
        [key("a.toml", toml, "[tool.a]"), key("a.toml", toml, "bin"), key("a.toml", toml, "bin.1")],
        [(3, 6), (8, 12), (11, 12)]
    );
    let yaml = "é:\n  empty:\n  run: |\n    a\n\n  steps:\n  - x: [\n    1\n  ]\n  # Why.\n  - y: 2\n---\nz: 1\n";
    let found = ["é", "empty", "run", "steps.0", "steps[1].y", "z"].map(|query| key("a.yml", yaml, query));
    assert_eq!(found, [(1, 11), (2, 2), (3, 4), (7, 9), (11, 11), (13, 13)]);
}
