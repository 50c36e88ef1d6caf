use crate::{Language, Pattern, PatternError, Rewrite};

fn rewritten(path: &str, text: &str, old: &str, new: &str) -> String {
    let mut result = text.to_owned();
    let edits = Rewrite::new(old, new)
        .unwrap()
        .edits(path, text, 0..text.len(), 1000)
        .unwrap_or_else(|error| panic!("{path}: {error}"))
        .edits;
    for edit in edits.iter().rev() {
        result.replace_range(edit.span.clone(), &edit.replacement);
    }
    result
}

#[test]
fn a_call_is_rewritten_in_every_language_but_not_in_comments_or_strings() {
    let files = [
        ("a.py", "x = CALL  # f(1)\ny = 'f(1)'\n"),
        ("a.rs", "fn a() { CALL; \"f(1)\"; assert_eq!(CALL, 1); vec![CALL]; } // f(1)\n"),
        ("a.js", "CALL; `f(1)`\n"),
        ("a.ts", "let a: B = CALL;\n"),
        ("a.tsx", "<a b={CALL}>f(1)</a>;\n"),
        ("a.vue", "<p>f(1)</p>\n<script>\nCALL\n</script>\n"),
        ("a.go", "package a\nfunc a() { CALL; b := CALL }\n"),
        ("A.java", "class A { int a = CALL; void b() { CALL; } }\n"),
        ("a.c", "void a() { CALL; b = CALL; }\n"),
        ("a.cpp", "void a() { CALL; b = CALL; }\n"),
        ("a.cs", "class A { void B() { CALL; } }\n"),
        ("a.rb", "a = CALL\n"),
        ("a.php", "f(1) <?php $a = CALL;\n"),
        ("a.kt", "val a = CALL\n"),
        ("a.swift", "let a = CALL\n"),
    ];
    for (path, text) in files.into_iter().filter(|(path, _)| Language::of(path, "").is_some()) {
        let result = rewritten(path, &text.replace("CALL", "f(h(f(1), 2))"), "f($A)", "g($A, 0)");
        assert_eq!(result, text.replace("CALL", "g(h(g(1, 0), 2), 0)"), "{path}");
    }
}

#[test]
fn a_run_may_be_empty_or_end_in_a_comma() {
    let text = "f()\nf(a, b)\nf(a,)\n";
    assert_eq!(rewritten("a.py", text, "f($$$A)", "g($$$A, z)"), "g(z)\ng(a, b, z)\ng(a, z)\n");
    assert_eq!(rewritten("a.py", text, "f($$$)", "g(z, $$$)"), "g(z)\ng(z, a, b)\ng(z, a,)\n");
}

#[test]
fn arguments_that_stay_between_brackets_keep_their_layout() {
    let text = "x = f(\n    a,  # Why.\n    b,\n)\n";
    assert_eq!(rewritten("a.py", text, "f($$$A)", "g($$$A)"), text.replace("f(", "g("));
}

#[test]
fn lines_move_with_their_place_but_strings_do_not() {
    let text = "def a():\n    if b:\n        c()\n        d('''\n        ''')\n";
    assert_eq!(
        rewritten("a.py", text, "if b:\n    $$$BODY", "with e:\n    if b:\n        $$$BODY"),
        "def a():\n    with e:\n        if b:\n            c()\n            d('''\n        ''')\n"
    );
}

#[test]
fn an_operand_gets_the_brackets_that_it_needs() {
    assert_eq!(rewritten("a.py", "f(f(c)) ** 2\nd = f(e)\n", "f($A)", "$A + 1"), "((c + 1) + 1) ** 2\nd = e + 1\n");
    assert_eq!(rewritten("a.js", "size(a || b); size(c);\n", "size($A)", "$A.length"), "(a || b).length; c.length;\n");
}

#[test]
fn nothing_that_the_pattern_does_not_spell_is_lost() {
    let text = "async function f() { a(); }\nif (b) { c(); } else { d(); }\n";
    assert_eq!(rewritten("a.js", text, "function f() { $$$B }", "function g() { $$$B }"), text.replace(" f(", " g("));
    assert_eq!(rewritten("a.js", text, "if (b) { $$$B }", "if (e) { $$$B }"), text.replace("(b)", "(e)"));
    let found =
        Rewrite::new("f($A, $B)", "f($B, $A)").unwrap().edits("a.js", "f(a, /* Why. */ b);\n", 0..99, 99).unwrap();
    assert_eq!((found.edits, found.left), (vec![], vec![0]));
}

#[test]
fn a_hole_that_is_repeated_matches_the_same_code() {
    assert_eq!(rewritten("a.py", "a == a\na == b\n", "$X == $X", "True"), "True\na == b\n");
}

#[test]
fn mistakes_in_a_pattern_are_named() {
    assert_eq!(Pattern::new("$A").err(), Some(PatternError::OnlyHoles));
    assert_eq!(Rewrite::new("f($A)", "g($B)").err(), Some(PatternError::UnknownHole("$B".into())));
    for code in ["f($A", "a()\nb()", "get_$A()"] {
        assert_eq!(
            Pattern::new(code).unwrap().find(Language::of("a.py", "").unwrap(), "a()\n"),
            Err(PatternError::Unparsable("Python")),
            "{code}"
        );
    }
}

#[test]
fn an_empty_replacement_takes_a_statements_line() {
    assert_eq!(rewritten("a.js", "a();\n  log(1);\nb();\n", "log($$$)", ""), "a();\nb();\n");
}

#[test]
fn a_replacement_that_doubles_at_each_level_is_stopped() {
    let text = format!("{}1{}\n", "f(".repeat(60), ")".repeat(60));
    let result = Rewrite::new("f($A)", "g($A, $A)").unwrap().edits("a.js", &text, 0..text.len(), 1000);
    assert_eq!(result.err(), Some(PatternError::Grows));
}
