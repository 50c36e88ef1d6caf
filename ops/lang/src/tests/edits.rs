use super::outline;
use crate::{Change, Edit, EditError, Place};

fn applied(text: &str, edit: Result<Edit, EditError>) -> String {
    edit.map_or_else(
        |error| format!("{error:?}"),
        |edit| [&text[..edit.range.start], &edit.text, &text[edit.range.end..]].concat(),
    )
}

fn replace(path: &str, text: &str, name: &str, body: &str) -> String {
    let outline = outline(path, text);
    applied(text, Change::Replace(body).edit(&outline, outline.find(name).unwrap()))
}

fn insert(path: &str, text: &str, name: &str, place: Place, body: &str) -> String {
    let outline = outline(path, text);
    applied(text, Change::Insert(place, body).edit(&outline, outline.find(name).unwrap()))
}

fn delete(path: &str, text: &str, name: &str) -> String {
    let outline = outline(path, text);
    applied(text, Change::Delete.edit(&outline, outline.find(name).unwrap()))
}

#[test]
fn kept_parts_go_to_the_namesake_and_not_to_a_helper_above_it() {
    assert_eq!(
        replace(
            "a.py",
            "# Why.\n@login  # noqa\ndef view():\n    pass\n",
            "view",
            "def aid():\n    pass\n\ndef view():\n    aid()\n"
        ),
        "def aid():\n    pass\n\n# Why.\n@login  # noqa\ndef view():\n    aid()\n"
    );
}

#[test]
fn an_export_is_kept_once() {
    let text = "/** Old. */\nexport default function f() {}\n";
    assert_eq!(replace("a.js", text, "f", "// New.\nfunction f(a) {}"), "// New.\nexport default function f(a) {}\n");
    assert_eq!(
        replace("a.js", text, "f", "const f = 1;\nexport default f;"),
        "/** Old. */\nconst f = 1;\nexport default f;\n"
    );
    assert_eq!(replace("a.js", "exports.f = () => 1;\n", "f", "function f() {}"), "exports.f = function f() {}\n");
}

#[test]
fn overload_signatures_stay_unless_the_body_has_some() {
    let text = "/** Doc. */\nexport function f(a: 1): 1;\nexport function f(a: any) {}\n";
    assert_eq!(
        replace("a.ts", text, "f", "function f(b: any) {}"),
        "/** Doc. */\nexport function f(a: 1): 1;\nexport function f(b: any) {}\n"
    );
    assert_eq!(
        replace("a.ts", text, "f", "function f(b: 2): 2;\nfunction f(b: any) {}"),
        "/** Doc. */\nexport function f(b: 2): 2;\nexport function f(b: any) {}\n"
    );
    assert_eq!(delete("a.ts", text, "f"), "");
}

#[test]
fn what_ends_the_last_line_is_kept_and_never_doubled() {
    assert_eq!(replace("a.py", "WAIT = 5  # seconds\n", "WAIT", "WAIT = 9"), "WAIT = 9  # seconds\n");
    assert_eq!(replace("a.py", "WAIT = 5  # seconds\n", "WAIT", "WAIT = 9  # ms"), "WAIT = 9  # ms\n");
    assert_eq!(
        replace("a.py", "def f():\n    g()  # old\n    # more\n", "f", "def f():\n    h()"),
        "def f():\n    h()\n"
    );
    let object = "const api = {\n  get() {},\n  put() {}\n};\n";
    assert_eq!(replace("a.js", object, "get", "get(id) {}"), object.replace("get()", "get(id)"));
    assert_eq!(replace("a.js", object, "get", "get(id) {},"), object.replace("get()", "get(id)"));
    assert_eq!(
        insert("a.js", object, "put", Place::After, "add() {}"),
        object.replace("put() {}", "put() {},\n  add() {}")
    );
}

#[test]
fn a_neighbour_on_the_line_or_in_the_statement_is_never_lost() {
    assert_eq!(replace("a.py", "A, B = 1, 2\n", "A", "A = 3"), "SharedStatement(\"B\")");
    assert_eq!(replace("a.py", "A, B = 1, 2\n", "A", "A = 3\nB = 2"), "A = 3\nB = 2\n");
    assert_eq!(delete("a.js", "let a = 1, b = 2;\n", "a"), "SharedStatement(\"b\")");
    assert_eq!(replace("a.py", "A = 1; B = 2\n", "A", "A = 3  # why"), "SharedLine");
    assert_eq!(delete("a.py", "A = 1; B = 2\n", "A"), "B = 2\n");
    assert_eq!(delete("a.py", "A = 1; B = 2\n", "B"), "A = 1\n");
}

#[test]
fn a_missing_brace_does_not_let_a_function_swallow_the_next() {
    let text = "function a() {\n  if (x) {\n    y();\n}\n\nfunction b() {\n}\n";
    let outline = outline("a.js", text);
    assert!(outline.find("a").map_or(true, |a| Change::Delete.edit(&outline, a) == Err(EditError::UnclearExtent)));
    let text = "class A {\n    void a() {\n        if (x) {\n    }\n\n    int b;\n}\n";
    assert_eq!(delete("A.java", text, "a"), "UnclearExtent");
}

#[test]
fn a_body_takes_the_steps_of_the_file() {
    let text = "class A {\n  f() {\n    g();\n  }\n}\n";
    assert_eq!(
        replace("a.js", text, "f", "f() {\n    if (a) {\n        call(one,\n             two);\n    }\n}"),
        "class A {\n  f() {\n    if (a) {\n      call(one,\n           two);\n    }\n  }\n}\n"
    );
    assert_eq!(
        replace(
            "A.java",
            "class A {\n\t@Test void f() {\n\t\tg();\n\t}\n}\n",
            "f",
            "/**\n * Doc.\n */\nvoid f() {\n    h();\n}"
        ),
        "class A {\n\t/**\n\t * Doc.\n\t */\n\t@Test void f() {\n\t\th();\n\t}\n}\n"
    );
}

#[cfg(feature = "all-languages")]
#[test]
fn here_documents_stay_as_they_are() {
    assert_eq!(
        replace("a.rb", "class A\n  def f\n  end\nend\n", "f", "def f\n  <<TEXT\n a\nTEXT\nend"),
        "class A\n  def f\n    <<TEXT\n a\nTEXT\n  end\nend\n"
    );
    assert_eq!(delete("a.rb", "A = <<TEXT\na\nTEXT\nB = 1\n", "A"), "B = 1\n");
    assert_eq!(
        insert("a.sh", "f() {\n  a\n}\n", "f", Place::End, "cat <<E\n b\nE"),
        "f() {\n  a\n  cat <<E\n b\nE\n}\n"
    );
    assert_eq!(
        replace(
            "a.php",
            "<?php\nclass A {\n    function f() {}\n}\n",
            "f",
            "public function f() {\n    return 'a\nb';\n}"
        ),
        "<?php\nclass A {\n    public function f() {\n        return 'a\nb';\n    }\n}\n"
    );
}

#[test]
fn deleting_leaves_one_gap() {
    let text = "impl A {\n    fn a() {}\n\n    fn b() {}\n}\n";
    assert_eq!(delete("a.rs", text, "a"), "impl A {\n    fn b() {}\n}\n");
    assert_eq!(delete("a.rs", text, "b"), "impl A {\n    fn a() {}\n}\n");
    let text = "class A:\n    x = 1\n\n    def f(self):\n        pass\n\n\ndef g():\n    pass\n";
    assert_eq!(delete("a.py", text, "f"), "class A:\n    x = 1\n\n\ndef g():\n    pass\n");
    assert_eq!(delete("a.py", text, "g"), "class A:\n    x = 1\n\n    def f(self):\n        pass\n");
    #[cfg(feature = "all-languages")]
    assert_eq!(delete("a.sh", "#!/bin/sh\nf() { a; }\ng\n", "f"), "#!/bin/sh\ng\n");
}

#[test]
fn a_sibling_gets_the_gap_of_its_kind() {
    let text = "A = 1\nB = 2\n\n\ndef f():\n    pass\n";
    assert_eq!(insert("a.py", text, "B", Place::After, "C = 3"), text.replace("2\n", "2\nC = 3\n"));
    assert_eq!(
        insert("a.py", text, "A", Place::After, "def g(): pass"),
        text.replace("1\n", "1\n\n\ndef g(): pass\n\n\n")
    );
    assert_eq!(
        insert("a.py", text, "f", Place::Before, "def g(): pass"),
        text.replace("def f", "def g(): pass\n\n\ndef f")
    );
}

#[test]
fn a_body_on_one_line_is_spread() {
    assert_eq!(insert("a.rs", "fn f() {}\n", "f", Place::Start, "a();"), "fn f() {\n    a();\n}\n");
    assert_eq!(insert("a.rs", "fn f() -> u8 { 1 }\n", "f", Place::End, "a();"), "fn f() -> u8 {\n    a();\n    1\n}\n");
    assert_eq!(insert("a.py", "def f(): return 1\n", "f", Place::Start, "a()"), "def f():\n    a()\n    return 1\n");
    assert_eq!(insert("a.js", "const f = () => 1;\n", "f", Place::Start, "a();"), "NoBody");
}

#[test]
fn start_and_end_respect_what_must_come_first_and_last() {
    let text = "class A {\n    A() {\n        super();\n        // Done.\n        return;\n    }\n}\n";
    assert_eq!(insert("A.java", text, "A.A", Place::Start, "a();"), text.replace("super();", "super();\n        a();"));
    assert_eq!(insert("A.java", text, "A.A", Place::End, "a();"), text.replace("super();", "super();\n        a();"));
    assert_eq!(
        insert("A.java", text, "A", Place::End, "void b() {}"),
        text.replace("    }\n", "    }\n\n    void b() {}\n")
    );
    if cfg!(feature = "all-languages") {
        let text = "def f\n  a\nrescue\n  b\nend\n";
        assert_eq!(insert("a.rb", text, "f", Place::End, "c"), text.replace("  a", "  c\n  a"));
    }
    let text = "package a\n\nfunc f() int { // Why.\n\treturn 1\n}\n";
    assert_eq!(insert("a.go", text, "f", Place::Start, "a()"), text.replace("\treturn", "\ta()\n\treturn"));
}

#[test]
fn sections_are_edited_as_prose() {
    let text = "# A\n\n## B\n\n- one\n\n### C\n\nText.\n\n## D\n";
    assert_eq!(delete("a.md", text, "B"), "# A\n\n## D\n");
    assert_eq!(replace("a.md", text, "C", "### C\n\n    code\n"), text.replace("Text.", "    code"));
    assert_eq!(insert("a.md", text, "B", Place::Start, "- zero"), text.replace("- one", "- zero\n- one"));
    assert_eq!(insert("a.md", text, "C", Place::End, "More."), text.replace("Text.", "Text.\n\nMore."));
    assert_eq!(insert("a.md", text, "B", Place::After, "## E"), text.replace("## D", "## E\n\n## D"));
}
