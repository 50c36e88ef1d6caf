//! The one table of languages.

use tree_sitter::Node;

use crate::hooks;
use crate::layout::{after, is_word, starts_with_word};
use crate::rules::*;
use crate::tree::Walk;

pub struct Language {
    pub name: &'static str,
    extensions: &'static str,
    /// The programs that a `#!` line names.
    interpreters: &'static str,
    /// Languages of one family call into each other.
    pub family: &'static str,
    pub(crate) reader: Reader,
    /// One level of indentation, for a file that shows none.
    pub(crate) indent: &'static str,
    /// Blank lines between top-level definitions, for a file that shows none.
    pub(crate) gap: usize,
    /// What to put around a piece of code so that it parses alone, tried in order.
    pub(crate) contexts: &'static [(&'static str, &'static str)],
    imports: Imports,
}

pub(crate) enum Reader {
    Python,
    Markdown,
    Tree(Grammar),
}

/// What an import names.
#[derive(PartialEq)]
enum Imports {
    Files,
    Folders,
    Namespaces,
}

pub(crate) struct Grammar {
    pub load: fn() -> tree_sitter::Language,
    rules: &'static [Rules],
    /// Whether the text is free of what would crash or stall the grammar.
    pub can_take: fn(&str) -> bool,
    /// It flags over 2% of real files, so the guard only notes what it finds.
    pub often_wrong: bool,
    /// Patterns whose groups match valid text that the grammar does not know, each with the byte to read it as.
    pub unknown_syntax: &'static [(&'static str, &'static str)],
    /// What starts a variable's name without being part of it.
    pub sigil: &'static [char],
    /// How statements start that must stay first in a body.
    pub prologue: &'static [&'static str],
    /// How comments start that do an attribute's work.
    pub directives: &'static [&'static str],
    /// Picks the statement that gives a function its value without `return`.
    pub tail: Option<PickTail>,
}

type PickTail = for<'n> fn(&Walk, Node, &[Node<'n>]) -> Option<Node<'n>>;

const BARE: (&str, &str) = ("", "");
const IN_CLASS: (&str, &str) = ("class C {\n", "\n}");

const fn grammar(load: fn() -> tree_sitter::Language, rules: &'static [Rules]) -> Grammar {
    Grammar {
        load,
        rules,
        can_take: |_| true,
        often_wrong: false,
        unknown_syntax: &[],
        sigil: &[],
        prologue: &[],
        directives: &[],
        tail: None,
    }
}

const fn row(name: &'static str, extensions: &'static str, reader: Reader) -> Language {
    let (interpreters, imports) = ("", Imports::Files);
    Language {
        name,
        extensions,
        interpreters,
        family: name,
        reader,
        indent: "    ",
        gap: 1,
        contexts: &[BARE],
        imports,
    }
}

const fn ecma(name: &'static str, extensions: &'static str, grammar: Grammar) -> Language {
    let unknown_syntax = &[
        (r#"(?m)(?:[<,]|^)\s*((?:in |out )+)[A-Z]|export (type) \*|(import\(["'][^"'\n]*["']\)\.)[A-Z]"#, " "),
        // JSX takes a bare `&` in text and in URLs. As an operator, `|` fits wherever `&` does.
        ("(&)", "|"),
        (r#"\s(?:(c)lass|(f)or)=["'{]"#, "_"),
    ];
    let grammar = Grammar { unknown_syntax, prologue: &["'use ", "\"use ", "super("], ..grammar };
    Language {
        interpreters: "node",
        family: "JavaScript",
        indent: "  ",
        contexts: &[BARE, IN_CLASS, ("x = {\n", "\n}"), ("interface I {\n", "\n}")],
        ..row(name, extensions, Reader::Tree(grammar))
    }
}

static LANGUAGES: &[Language] = &[
    Language {
        interpreters: "python pypy",
        gap: 2,
        contexts: &[BARE, ("if x:\n", "")],
        ..row("Python", "py pyi pyw", Reader::Python)
    },
    row(
        "Rust",
        "rs",
        Reader::Tree(Grammar {
            prologue: &["#!["],
            unknown_syntax: &[(r"\b(safe) (?:fn|static) ", " ")],
            tail: Some(hooks::rust_tail),
            ..grammar(|| tree_sitter_rust::LANGUAGE.into(), &[RUST])
        }),
    ),
    ecma("JavaScript", "js jsx mjs cjs", grammar(|| tree_sitter_javascript::LANGUAGE.into(), &[JAVASCRIPT])),
    ecma(
        "TypeScript",
        "ts mts cts",
        grammar(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), &[JAVASCRIPT, TYPESCRIPT]),
    ),
    ecma(
        "TypeScript declarations",
        "d.ts d.mts d.cts",
        Grammar {
            often_wrong: true,
            ..grammar(|| tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(), &[JAVASCRIPT, TYPESCRIPT])
        },
    ),
    #[cfg(feature = "all-languages")]
    ecma("TSX", "tsx", grammar(|| tree_sitter_typescript::LANGUAGE_TSX.into(), &[JAVASCRIPT, TYPESCRIPT])),
    Language {
        indent: "\t",
        contexts: &[
            BARE,
            ("const (\n", "\n)"),
            ("var (\n", "\n)"),
            ("type (\n", "\n)"),
            ("type I interface {\n", "\n}"),
        ],
        imports: Imports::Folders,
        ..row(
            "Go",
            "go",
            Reader::Tree(Grammar {
                unknown_syntax: &[(r#"\b(n)ew\((?:[\d"-]|[\w.]+\()"#, "_")],
                directives: &["//go:embed ", "//go:no", "//export "],
                ..grammar(|| tree_sitter_go::LANGUAGE.into(), &[GO])
            }),
        )
    },
    Language {
        contexts: &[IN_CLASS, BARE],
        ..row(
            "Java",
            "java",
            Reader::Tree(Grammar {
                can_take: hooks::has_few_open_angles,
                prologue: &["super(", "this("],
                ..grammar(|| tree_sitter_java::LANGUAGE.into(), &[JAVA])
            }),
        )
    },
    // A header may be either language, and the C++ grammar reads both.
    #[cfg(feature = "all-languages")]
    Language {
        family: "C",
        contexts: &[BARE, ("class C {\n", "\n};")],
        ..row(
            "C++",
            "cpp cc cxx hpp hh hxx h ino",
            Reader::Tree(Grammar {
                often_wrong: true,
                unknown_syntax: &[(
                    r"(?:class|struct) ([A-Z][A-Z\d_]+(?:\(.*?\))?) +\w+( [A-Z_]+)?\s*(?:final|[:{])",
                    " ",
                )],
                ..grammar(|| tree_sitter_cpp::LANGUAGE.into(), &[C, CPP])
            }),
        )
    },
    row("C", "c h", Reader::Tree(Grammar { often_wrong: true, ..grammar(|| tree_sitter_c::LANGUAGE.into(), &[C]) })),
    #[cfg(feature = "all-languages")]
    Language {
        contexts: &[IN_CLASS, BARE],
        imports: Imports::Namespaces,
        ..row("C#", "cs", Reader::Tree(grammar(|| tree_sitter_c_sharp::LANGUAGE.into(), &[CSHARP])))
    },
    #[cfg(feature = "all-languages")]
    Language {
        interpreters: "ruby",
        indent: "  ",
        ..row(
            "Ruby",
            "rb rake gemspec",
            Reader::Tree(Grammar {
                can_take: hooks::ruby_scanner_can_take,
                tail: Some(hooks::ruby_tail),
                ..grammar(|| tree_sitter_ruby::LANGUAGE.into(), &[RUBY])
            }),
        )
    },
    #[cfg(feature = "all-languages")]
    Language {
        interpreters: "php",
        contexts: &[("<?php\n", ""), ("<?php class C {\n", "\n}")],
        ..row(
            "PHP",
            "php",
            Reader::Tree(Grammar { sigil: &['$'], ..grammar(|| tree_sitter_php::LANGUAGE_PHP.into(), &[PHP]) }),
        )
    },
    #[cfg(feature = "all-languages")]
    Language {
        family: "Java",
        contexts: &[IN_CLASS, BARE],
        ..row(
            "Kotlin",
            "kt kts",
            Reader::Tree(Grammar {
                unknown_syntax: &[
                    // The grammar wants a member ended even before a `}` on its line.
                    (r"(?m)(?:^|[{,;]|->)\s*\}|\$\{[^{}\n]*\}|( )\}", ";"),
                    (r#"(?m)^\s*(?:is [\w.]+|else)( if [^{\n]*?) ->|(\$\$+)""#, " "),
                ],
                ..grammar(|| tree_sitter_kotlin_ng::LANGUAGE.into(), &[KOTLIN])
            }),
        )
    },
    #[cfg(feature = "all-languages")]
    Language {
        contexts: &[BARE, IN_CLASS, ("protocol P {\n", "\n}")],
        ..row(
            "Swift",
            "swift",
            Reader::Tree(Grammar {
                often_wrong: true,
                tail: Some(hooks::swift_tail),
                unknown_syntax: &[(r"(nonisolated\(unsafe\)) |(?::|->) (sending) ", " ")],
                ..grammar(|| tree_sitter_swift::LANGUAGE.into(), &[SWIFT])
            }),
        )
    },
    #[cfg(feature = "all-languages")]
    Language {
        interpreters: "sh bash dash",
        indent: "  ",
        ..row(
            "shell",
            "sh bash",
            Reader::Tree(Grammar {
                unknown_syntax: &[(r"\b(10#)\$|\d<(>)| (<<)<", " "), (r"\bfor \w+( )do\b", ";")],
                ..grammar(|| tree_sitter_bash::LANGUAGE.into(), &[SHELL])
            }),
        )
    },
    row("Markdown", "md markdown mdx", Reader::Markdown),
];

/// Comments that belong to the file, whatever stands below them.
const FILE_COMMENTS: [&str; 8] =
    ["#!", "//!", "/*!", "# -*-", "# coding", "# encoding:", "# frozen_string_literal:", "/// <reference"];

/// In lower case. That of `types.d.ts` is `d.ts`.
pub(crate) fn extension(path: &str) -> String {
    let last = std::path::Path::new(path).extension().map(|it| it.to_string_lossy().to_lowercase()).unwrap_or_default();
    if last.ends_with("ts") && path.ends_with(&format!(".d.{last}")) { format!("d.{last}") } else { last }
}

impl Language {
    pub fn all() -> impl Iterator<Item = &'static Language> {
        LANGUAGES.iter()
    }

    /// The language of a file, by its extension or, where it has none, by the `#!` line of `text`.
    pub fn of(path: &str, text: &str) -> Option<&'static Language> {
        let has = |list: &str, word: &str| !word.is_empty() && list.split(' ').any(|entry| entry == word);
        let extension = extension(path);
        if !extension.is_empty() {
            return Self::all().find(|language| has(language.extensions, &extension));
        }
        let command = text.strip_prefix("#!")?.lines().next()?;
        let mut programs = command.split(['/', ' ']).map(|word| word.trim_end_matches(|c: char| !c.is_alphabetic()));
        programs.find_map(|program| Self::all().find(|language| has(language.interpreters, program)))
    }

    /// Whether the file's name alone leaves it possible that it is in one of the languages.
    pub fn may_cover(path: &str) -> bool {
        extension(path).is_empty() || Self::of(path, "").is_some()
    }

    /// The time that reading `text` takes, as the bytes that tree-sitter parses in that time.
    pub fn parse_cost(&self, text: &str) -> usize {
        if matches!(self.reader, Reader::Tree(_)) { text.len() } else { text.len() / 6 }
    }

    pub fn is_prose(&self) -> bool {
        matches!(self.reader, Reader::Markdown)
    }

    pub(crate) fn imports_folders(&self) -> bool {
        self.imports == Imports::Folders
    }

    pub(crate) fn imports_namespaces(&self) -> bool {
        self.imports == Imports::Namespaces
    }

    pub(crate) fn is_file_comment(&self, comment: &str) -> bool {
        FILE_COMMENTS.iter().any(|start| comment.starts_with(start))
    }

    /// The length of the words at the start of `code` that export a definition.
    pub(crate) fn export_len(&self, code: &str) -> Option<usize> {
        if !matches!(self.family, "JavaScript" | "shell") {
            return None;
        }
        if let Some(keywords) = ["export default", "export"].into_iter().find(|it| starts_with_word(code, it)) {
            let rest = after(code, keywords.len());
            return (rest.starts_with(' ') && !rest.trim_start().starts_with(['=', ':', '(']))
                .then_some(keywords.len());
        }
        let target = code
            .strip_prefix("module.")
            .unwrap_or(code)
            .strip_prefix("exports")
            .filter(|it| !it.starts_with(is_word))?;
        let value = target.trim_start_matches(|c| is_word(c) || c == '.').trim_start().strip_prefix('=')?;
        Some(code.len() - value.len())
    }
}

impl Grammar {
    /// The rules for each node kind, indexed by its id. Matching ids needs no query to be compiled.
    pub(crate) fn rules_by_kind(&self) -> Vec<Vec<Rule>> {
        let language = (self.load)();
        let mut by_kind = vec![Vec::new(); language.node_kind_count()];
        for (rule, kinds) in self.rules.iter().copied().flatten() {
            let ids = kinds.split(' ').map(|kind| language.id_for_node_kind(kind, true)).filter(|id| *id != 0);
            ids.for_each(|id| by_kind.get_mut(usize::from(id)).into_iter().for_each(|rules| rules.push(*rule)));
        }
        by_kind
    }
}
