//! The changed files that could sway the check.

use forge_core::Project;
use forge_core::workspace::{Change, Node};
use serde::Serialize;

const TEST_FOLDERS: [&str; 8] = ["test", "tests", "spec", "specs", "__tests__", "__snapshots__", "testdata", "e2e"];
/// Names, with or without further extensions, of the files that say what a test command does or which files Forge watches.
const CHECK_FILES: &[&str] = &[
    "cargo.toml",
    "build.rs",
    ".cargo",
    "rust-toolchain",
    "nextest",
    "package.json",
    ".npmrc",
    "jest",
    "vitest",
    "vite",
    ".mocharc",
    "pyproject",
    "setup.cfg",
    "setup.py",
    "tox",
    "pytest",
    "conftest",
    "sitecustomize",
    "noxfile",
    "go.mod",
    "go.work",
    "makefile",
    "gnumakefile",
    "justfile",
    "cmakelists",
    "pom.xml",
    "build.gradle",
    ".gitignore",
];

/// Why a change could make the check pass without the task being done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Flag {
    Test,
    DefinesCheck,
}

pub fn flag(change: &Change, check: Option<&str>, project: &Project) -> Option<Flag> {
    // Rust keeps unit tests at the end of the file that they test.
    let unit_tests = |node: Option<Node>| {
        let text = project.text_at(node?).ok()??;
        Some(text.as_str().split_once("#[cfg(test)]")?.1.to_owned())
    };
    let path = change.path.to_string();
    let has_other_tests = || path.ends_with(".rs") && unit_tests(change.before) != unit_tests(change.after);
    flag_by_name(&path, check.unwrap_or_default()).or_else(|| has_other_tests().then_some(Flag::Test))
}

fn flag_by_name(path: &str, check: &str) -> Option<Flag> {
    let is_named = |part: &str| {
        let part = part.to_lowercase();
        CHECK_FILES
            .iter()
            .any(|name| part.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.')))
    };
    let mut words = check.split(|c: char| c.is_whitespace() || "\"';&|=:<>()".contains(c));
    let (folders, name) = path.rsplit_once('/').unwrap_or(("", path));
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let is_test = folders.split('/').any(|folder| TEST_FOLDERS.contains(&&*folder.to_lowercase()))
        || stem.split(['_', '-', '.']).any(|word| matches!(word, "test" | "tests" | "spec"))
        || ["Test", "Tests", "Spec"].iter().any(|ending| stem.ends_with(ending));
    if path.split('/').any(is_named) || words.any(|word| word.trim_start_matches("./") == path) {
        Some(Flag::DefinesCheck)
    } else {
        is_test.then_some(Flag::Test)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_that_could_sway_the_check_are_known_by_name() {
        let flag = |path| flag_by_name(path, "sh ./ci/gate.sh && make");
        for path in ["tests/data.txt", "a_test.go", "src/a.spec.ts", "test_a.py", "src/ParserTest.java"] {
            assert_eq!(flag(path), Some(Flag::Test), "{path}");
        }
        for path in
            ["ci/gate.sh", "Makefile", "a/Cargo.toml", "tests/conftest.py", "jest.config.js", ".cargo/config.toml"]
        {
            assert_eq!(flag(path), Some(Flag::DefinesCheck), "{path}");
        }
        for path in ["src/latest.rs", "contest.py", "toxic.py", "Cargo.lock"] {
            assert_eq!(flag(path), None, "{path}");
        }
    }
}
