//! The one walk, which lays the stage over the disk. It follows no link.

use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::Files;
use crate::failure::Failure;
use crate::model::{Kind, ProjectPath};

const TOOL_FOLDERS: [&str; 11] = [
    ".git",
    ".hg",
    ".svn",
    "node_modules",
    "site-packages",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".cache",
];
/// A folder that holds one of these is a virtual environment or a cache.
pub(crate) const TOOL_MARKS: [&str; 3] = ["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// By a `.gitignore`.
    Ignored,
    /// Version control, dependencies, caches, or Forge's own.
    Tool,
    Unreadable,
}

/// What is under a path, in tree order.
#[derive(Debug, Default)]
pub struct Walk {
    pub found: Vec<(ProjectPath, Kind)>,
    pub skipped: Vec<(ProjectPath, Skip)>,
}

impl Walk {
    /// The regular files.
    pub fn files(&self) -> impl Iterator<Item = &ProjectPath> {
        self.found.iter().filter(|(_, kind)| *kind == Kind::File).map(|(path, _)| path)
    }

    fn skip(path: ProjectPath, why: Skip) -> Walk {
        Walk { found: Vec::new(), skipped: vec![(path, why)] }
    }
}

pub(crate) fn exclude_file() -> ProjectPath {
    ProjectPath::root().child(".git").child("info").child("exclude")
}

/// The ignore files that apply in a folder, innermost last.
#[derive(Clone, Default)]
struct Rules(Vec<Arc<Gitignore>>);

impl Rules {
    fn ignore(&self, path: &ProjectPath, kind: Kind) -> bool {
        let verdicts = self.0.iter().rev().map(|rules| rules.matched(path.as_path(), kind == Kind::Folder));
        verdicts.into_iter().find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

pub(super) fn visible(files: &Files, start: &ProjectPath) -> Walk {
    match files.kind(start) {
        Ok(Some(Kind::Folder)) => descend(files, start.clone(), &rules_above(files, start), true),
        Ok(Some(kind)) => Walk { found: vec![(start.clone(), kind)], skipped: Vec::new() },
        Ok(None) => Walk::default(),
        Err(_) => Walk::skip(start.clone(), Skip::Unreadable),
    }
}

pub(super) fn everything(files: &Files, start: &ProjectPath) -> Result<Vec<(ProjectPath, Kind)>, Failure> {
    let (mut found, mut waiting) = (Vec::new(), vec![(start.clone(), files.existing(start)?)]);
    while let Some((path, kind)) = waiting.pop() {
        if files.names.is_forges_own(&path) {
            files.check_writable(&path)?;
        }
        if kind == Kind::Folder {
            waiting.extend(files.children(&path).map_err(|error| Failure::io(&path, error))?.into_iter().rev());
        }
        found.push((path, kind));
    }
    Ok(found)
}

fn rules_above(files: &Files, start: &ProjectPath) -> Rules {
    let root = ProjectPath::root();
    let mut rules = Rules::default();
    add_rules(files, &mut rules, &root, &exclude_file());
    let (mut above, below) = (root, start.folders().into_iter().chain(start.parent().map(|_| start.clone())));
    for folder in below {
        add_rules(files, &mut rules, &above, &above.child(".gitignore"));
        if rules.ignore(&folder, Kind::Folder) || TOOL_FOLDERS.contains(&&*folder.name()) {
            rules = Rules::default();
        }
        above = folder;
    }
    rules
}

fn add_rules(files: &Files, rules: &mut Rules, folder: &ProjectPath, file: &ProjectPath) {
    if !matches!(files.kind(file), Ok(Some(Kind::File))) {
        return;
    }
    let Ok(file) = files.open_text(file) else { return };
    let mut builder = GitignoreBuilder::new(folder.as_path());
    // Like git, go on past a line that is no pattern.
    file.text.as_str().lines().for_each(|line| drop(builder.add_line(None, line)));
    rules.0.extend(builder.build().ok().filter(|built| !built.is_empty()).map(Arc::new));
}

fn descend(files: &Files, folder: ProjectPath, rules: &Rules, named: bool) -> Walk {
    let Ok(children) = files.children(&folder) else {
        return Walk::skip(folder, Skip::Unreadable);
    };
    let holds =
        |name: &str| children.iter().any(|(path, _)| path.as_path().file_name().is_some_and(|held| held == name));
    if !named && TOOL_MARKS.into_iter().any(holds) {
        return Walk::skip(folder, Skip::Tool);
    }
    let mut rules = rules.clone();
    if holds(".gitignore") {
        add_rules(files, &mut rules, &folder, &folder.child(".gitignore"));
    }
    if named && !folder.is_root() && rules.ignore(&folder.child("any name at all"), Kind::File) {
        rules = Rules::default();
    }
    let visit = |(path, kind): (ProjectPath, Kind)| {
        let name = path.name();
        if kind == Kind::Link || (kind == Kind::File && name.starts_with('.')) {
            files.meet(&path);
        }
        if name == ".git"
            || (kind == Kind::Folder && TOOL_FOLDERS.contains(&&*name))
            || files.names.is_forges_own(&path)
        {
            Walk::skip(path, Skip::Tool)
        } else if rules.ignore(&path, kind) {
            Walk::skip(path, Skip::Ignored)
        } else if kind == Kind::Folder {
            descend(files, path, &rules, false)
        } else {
            Walk { found: vec![(path, kind)], skipped: Vec::new() }
        }
    };
    let forks = children.iter().filter(|(_, kind)| *kind == Kind::Folder).count() > 1;
    let parts: Vec<_> =
        if forks { children.into_par_iter().map(visit).collect() } else { children.into_iter().map(visit).collect() };
    let mut walk = Walk { found: vec![(folder, Kind::Folder)], skipped: Vec::new() };
    for part in parts {
        walk.found.extend(part.found);
        walk.skipped.extend(part.skipped);
    }
    walk
}
