//! A git worktree on a new branch, beside the user's checkout.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

#[derive(Debug, thiserror::Error)]
pub enum WorktreeError {
    #[error("--worktree needs a git repository with a commit: {0}")]
    NoRepository(String),
    #[error("cannot make the worktree: {0}")]
    Git(String),
}

#[derive(Clone, Debug)]
pub struct Worktree {
    pub branch: String,
    pub path: PathBuf,
    /// The project's folder inside the worktree.
    pub root: PathBuf,
    /// The checkout has changes that the worktree, made from its last commit, lacks.
    pub left_changes_behind: bool,
}

impl Worktree {
    /// It is a sibling of the checkout, so that paths such as `../library` lead to the same place.
    pub fn create(project: &Path, name: &str) -> Result<Self, WorktreeError> {
        let ask = |arguments: &[&str]| git(project, arguments).map_err(WorktreeError::NoRepository);
        ask(&["rev-parse", "--verify", "HEAD"])?;
        let mut path = std::ffi::OsString::from(ask(&["rev-parse", "--show-toplevel"])?);
        path.push(format!("-forge-{name}"));
        let branch = format!("forge/{name}");
        let add = ["worktree", "add", "--quiet", "-b", &branch].map(OsStr::new);
        git(project, &[&add[..], &[&path]].concat()).map_err(WorktreeError::Git)?;
        let path = PathBuf::from(path);
        Ok(Self {
            branch,
            root: path.join(ask(&["rev-parse", "--show-prefix"])?),
            path,
            left_changes_behind: !ask(&["--no-optional-locks", "status", "--porcelain"])?.is_empty(),
        })
    }

    pub fn merge_command(&self) -> String {
        let path = super::quoted(&self.path);
        format!("git -C {path} add -A && git -C {path} commit && git merge {}", self.branch)
    }

    pub fn drop_command(&self) -> String {
        let path = super::quoted(&self.path);
        format!("git worktree remove --force {path} && git branch -D {}", self.branch)
    }
}

fn git(folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Result<String, String> {
    let mut command = Command::new("git");
    crate::keys::withhold(&mut command);
    let output = command.args(arguments).current_dir(folder).stdin(Stdio::null()).output();
    let output = output.map_err(|error| format!("cannot start git: {error}"))?;
    let text = |bytes| String::from_utf8_lossy(bytes).trim_end_matches(['\r', '\n']).to_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}
