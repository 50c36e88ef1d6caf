//! Facts about a whole project, found without starting any program.

use std::path::{Path, PathBuf};

use crate::process::python;

/// None of the files that are read here is larger, unless it is something else.
const LARGEST_MANIFEST: u64 = 1 << 20;

fn read(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_MANIFEST)?;
    Some(String::from_utf8_lossy(&std::fs::read(file).ok()?).into_owned())
}

/// The shell command that runs the project's tests, if its files show one.
pub fn test_command(root: &Path) -> Option<String> {
    let has = |name: &str| root.join(name).is_file();
    let mentions = |name: &str, text: &str| read(&root.join(name)).is_some_and(|content| content.contains(text));
    let has_npm_test = || {
        let manifest: serde_json::Value =
            serde_json::from_str(read(&root.join("package.json"))?.trim_start_matches('\u{feff}')).ok()?;
        Some(!manifest.pointer("/scripts/test")?.as_str()?.contains("no test specified"))
    };
    let has_python_tests = |folder: &str| {
        let names = root.join(folder).read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        names
            .filter_map(|name| name.into_string().ok())
            .any(|name| name.ends_with("_test.py") || (name.starts_with("test") && name.ends_with(".py")))
    };
    let uses_pytest = || {
        has("pytest.ini")
            || has("conftest.py")
            || ["pyproject.toml", "setup.cfg", "tox.ini"].iter().any(|name| mentions(name, "pytest"))
    };
    let has_make_test =
        || read(&root.join("Makefile")).is_some_and(|rules| rules.lines().any(|line| line.starts_with("test:")));
    Some(match () {
        () if has("Cargo.toml") => "cargo test".into(),
        () if has_npm_test() == Some(true) => "npm test".into(),
        () if has("go.mod") => "go test ./...".into(),
        () if uses_pytest() || ["", "tests", "test"].into_iter().any(has_python_tests) => {
            format!("{} -m pytest", python(root))
        }
        () if has_make_test() => "make test".into(),
        () => return None,
    })
}

/// The branch that is checked out here or in a folder above, or `detached`.
pub fn git_branch(root: &Path) -> Option<String> {
    let git = root.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists())?;
    // In a worktree or a submodule, `.git` is a file that says where the folder is.
    let elsewhere =
        read(&git).and_then(|link| Some(git.with_file_name(PathBuf::from(link.strip_prefix("gitdir:")?.trim()))));
    let head = read(&elsewhere.unwrap_or(git).join("HEAD"))?;
    Some(head.strip_prefix("ref: refs/heads/").and_then(|rest| rest.lines().next()).unwrap_or("detached").to_owned())
}
