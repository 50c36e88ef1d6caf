//! Whether a bundle runs, asks or is refused, going by what its ops declare.

use std::path::Path;
use std::sync::Arc;

use clap::ValueEnum;
use forge_core::{Action, Effect, PathRule, Plan, PlannedOp};
use globset::{GlobBuilder, GlobSetBuilder};

use super::patterns::Patterns;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Mode {
    Plan,
    Ask,
    AcceptEdits,
    Yes,
}

impl Mode {
    pub fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confinement {
    Sandbox(&'static str),
    /// The user turned the sandbox off.
    Waived,
    /// None works here.
    Missing,
}

impl Confinement {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Sandbox(name) => name,
            Self::Waived => "off",
            Self::Missing => "none",
        }
    }
}

/// The strictest verdict on any op holds for its bundle.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Run,
    /// With the name of an op that needs it.
    Ask(&'static str),
    Refuse(String),
}

pub struct Permissions {
    pub mode: Mode,
    pub confinement: Confinement,
    pub allow: Patterns,
    pub deny: Patterns,
}

impl Permissions {
    pub fn judge(&self, plan: &Plan) -> Verdict {
        plan.ops().iter().map(|op| self.judge_op(op)).max().unwrap_or(Verdict::Run)
    }

    fn judge_op(&self, op: &PlannedOp) -> Verdict {
        let action = op.action();
        let (denied_by, is_allowed) = match op.effect() {
            Effect::Reads => return Verdict::Run,
            _ if self.mode == Mode::Plan => {
                return Verdict::Refuse("This is plan mode, in which only reading runs. Answer in words".into());
            }
            Effect::Edits | Effect::ChangesState => (None, self.mode >= Mode::AcceptEdits),
            Effect::UsesNetwork => {
                // A download also writes a file.
                let may_write = self.mode >= Mode::AcceptEdits || action.is_none_or(|it| it.paths().is_empty());
                (self.deny.matching_url(&op.target), may_write && self.allow.matching_url(&op.target).is_some())
            }
            Effect::Executes => {
                let action = if let Some(Action::Command(script)) = action { script } else { String::new() };
                let is_trusted = self.mode == Mode::Yes || self.allow.cover(&action);
                (self.deny.touching(&action), is_trusted && self.confinement != Confinement::Missing)
            }
        };
        match denied_by {
            Some(pattern) => {
                Verdict::Refuse(format!("The user's settings deny op {} (`{pattern}`), so nothing changed", op.number))
            }
            None if is_allowed => Verdict::Run,
            None => Verdict::Ask(op.name),
        }
    }
}

/// As in `.gitignore`, a pattern with no slash matches at any depth, and a folder covers what is in it.
pub fn protection(patterns: &[String], root: &Path) -> Result<Option<PathRule>, globset::Error> {
    let mut globs = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_end_matches('/');
        let depth = if pattern.contains('/') { "" } else { "**/" };
        let inside = Path::new(pattern).strip_prefix(root).ok().and_then(Path::to_str).unwrap_or(pattern);
        let glob = format!("{depth}{}", inside.trim_start_matches("./").trim_start_matches('/'));
        let ignores_case = cfg!(any(windows, target_os = "macos"));
        globs.add(GlobBuilder::new(&glob).literal_separator(true).case_insensitive(ignores_case).build()?);
    }
    let globs = globs.build()?;
    let rule: PathRule = Arc::new(move |path| path.ancestors().any(|part| part != "" && globs.is_match(part)));
    Ok(Some(rule).filter(|_| !patterns.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_protected_however_it_is_spelt() {
        for pattern in ["tests", "tests/", "./tests", "tests/**", "tests/*", "/tests", "/project/tests", "*.py"] {
            let rule = protection(&[pattern.into()], Path::new("/project")).unwrap().unwrap();
            assert!(rule(Path::new("tests/unit/a.py")), "{pattern}");
            assert!(!rule(Path::new("src/tests.rs")), "{pattern}");
        }
    }
}
