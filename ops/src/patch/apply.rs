//! Staging a patch's changes. If one fails the op fails, and the engine takes back the others.

use forge_core::wording::{count, some_of};
use forge_core::workspace::{Kind, ProjectPath};
use forge_core::{Context, Edit, Failure, LineRange, Op, Outcome, Status};

use super::place::place;
use super::{Destination, FileChange, Sign, Update};
use crate::copy::Transfer;
use crate::editing::{self, Guards};
use crate::matching::{Lines, Substitution};

pub(super) fn apply(cx: &mut Context, changes: &[FileChange], guards: Guards) -> Result<Outcome, Failure> {
    let mut patcher = Patcher { cx, guards, forgiven: Vec::new() };
    for change in changes {
        let all_or_nothing = |failure: Failure| {
            if changes.len() > 1 { failure.hint("No part of the patch was applied.") } else { failure }
        };
        patcher.apply(change).map_err(all_or_nothing)?;
    }
    if !patcher.cx.workspace.op_has_changes() {
        return Ok(Outcome::new("no change: the files already read so"));
    }
    let files: std::collections::BTreeSet<_> = changes.iter().map(FileChange::path).collect();
    let forgiven = if patcher.forgiven.is_empty() {
        String::new()
    } else {
        format!("; not exact: {}", some_of(patcher.forgiven, 4))
    };
    Ok(Outcome::new(format!("patched {}{forgiven}", count(files.len(), "file"))))
}

struct Patcher<'c, 'w, 'a> {
    cx: &'c mut Context<'w, 'a>,
    guards: Guards,
    forgiven: Vec<String>,
}

impl Patcher<'_, '_, '_> {
    fn apply(&mut self, change: &FileChange) -> Result<(), Failure> {
        match change {
            FileChange::Create { path, lines, final_newline, executable } => {
                let path = self.create(path, lines)?;
                self.finish(&path, (!final_newline).then_some(false), executable.then_some(true))
            }
            FileChange::Delete { path, shown } => self.delete(path, shown.as_deref()),
            FileChange::Update(update) => self.update(update),
            FileChange::Substitute { path, old, new } if old.0.trim().is_empty() => {
                match editing::open(self.cx, path) {
                    Ok(file) if file.text.as_str().is_empty() => {
                        self.guards.apply(self.cx, file, &[Edit::new(0..0, &new.0)], String::new()).map(drop)
                    }
                    _ => self.create(path, &new.0).map(drop),
                }
            }
            FileChange::Substitute { path, old, new } => {
                let file = editing::open(self.cx, path)?;
                let found = Substitution::search_block(old.clone(), new.clone()).find(self.cx, &file)?;
                self.forgiven.extend((!found.is_exact).then(|| format!("{path} {}", found.place)));
                self.guards.apply(self.cx, file, &found.edits, String::new()).map(drop)
            }
        }
    }

    fn exists(&self, path: &str) -> Result<bool, Failure> {
        Ok(self.cx.workspace.kind(&self.cx.workspace.resolve(path)?)?.is_some())
    }

    fn vacant(&self, path: &str) -> Result<ProjectPath, Failure> {
        if self.exists(path)? {
            let failure = Failure::new(Status::Exists, format!("{path} already exists, and a patch never overwrites"));
            return Err(failure.hint("Change it with hunks, or use WRITE with CONFIRM: overwrite."));
        }
        self.cx.workspace.resolve(path)
    }

    fn create(&mut self, path: &str, lines: &str) -> Result<ProjectPath, Failure> {
        let path = self.vacant(path)?;
        self.guards.create(self.cx, &path, lines).map(|()| path)
    }

    fn delete(&mut self, path: &str, shown: Option<&[String]>) -> Result<(), Failure> {
        let link = self.cx.workspace.resolve_link(path)?;
        match (self.cx.workspace.existing(&link)?, shown) {
            (Kind::Folder, _) => {
                return Err(
                    Failure::new(Status::Io, format!("{link} is a folder")).hint("Use DELETE with CONFIRM: yes.")
                );
            }
            (Kind::File, Some(shown)) => {
                let file = self.cx.workspace.open_text(&link)?;
                let (lines, shown) =
                    (Lines::new(file.text.as_str()), shown.iter().map(String::as_str).collect::<Vec<_>>());
                let is_shown = lines.iter().eq(shown.iter().copied())
                    || (lines.len() == shown.len() && !lines.fits(&shown, &[]).is_empty());
                if !is_shown {
                    let failure = Failure::new(
                        Status::NotFound,
                        format!("{link} does not hold just the lines that the diff deletes"),
                    );
                    let head = editing::excerpt(self.cx, &file, &[LineRange::new(1, 60)]);
                    return Err(failure.hint("To remove it whatever it holds, use DELETE.").show(head));
                }
            }
            _ => {}
        }
        self.cx.workspace.remove(&link).map(drop)
    }

    fn update(&mut self, update: &Update) -> Result<(), Failure> {
        let from = &update.path;
        let name = match &update.destination {
            Some(Destination::OtherName(other))
                if self.exists(other)? && (other.len() < from.len() || !self.exists(from)?) =>
            {
                other
            }
            _ => from,
        };
        // Some diffs of a new file name it on both sides.
        if let ([hunk], false) = (&update.hunks[..], self.exists(name)?)
            && hunk.start == Some(0)
            && hunk.without(Sign::Added).is_empty()
        {
            let path = self
                .create(name, &hunk.without(Sign::Removed).iter().flat_map(|line| [line, "\n"]).collect::<String>())?;
            return self.finish(&path, hunk.final_newline, None);
        }
        // Hunks are placed while the file has its old name, which is the one that a failure leaves it with.
        let placed = (!update.hunks.is_empty())
            .then(|| place(self.cx, &editing::open(self.cx, name)?, &update.hunks))
            .transpose()?;
        let mut path = self.cx.workspace.resolve(name)?;
        if let Some(destination @ (Destination::Move(to) | Destination::Copy(to))) = &update.destination
            && self.cx.workspace.resolve(to)? != path
        {
            self.vacant(to)?;
            Transfer {
                from: from.clone(),
                to: to.clone(),
                overwrite: false,
                moves: matches!(destination, Destination::Move(_)),
            }
            .run(self.cx)?;
            path = self.cx.workspace.resolve(to)?;
        }
        let final_newline = placed.as_ref().and_then(|placed| placed.final_newline);
        if let Some(placed) = placed {
            self.forgiven.extend(placed.forgiven.iter().map(|what| format!("{path} {what}")));
            let file = self.cx.workspace.open_text(&path)?;
            self.guards.for_hunks().apply(self.cx, file, &placed.edits, String::new())?;
        }
        self.finish(&path, final_newline, update.executable)
    }

    fn finish(
        &mut self,
        path: &ProjectPath,
        final_newline: Option<bool>,
        executable: Option<bool>,
    ) -> Result<(), Failure> {
        let workspace = &mut *self.cx.workspace;
        if let Some(present) = final_newline {
            workspace.set_final_newline(workspace.open_text(path)?, present)?;
        }
        // As git does, let whoever may read it run it.
        let bits = |mode: Option<u32>, executable| {
            mode.map_or(0o644, |mode| mode & !0o111) | if executable { (mode.unwrap_or(0o644) & 0o444) >> 2 } else { 0 }
        };
        executable.map_or(Ok(()), |executable| workspace.set_mode(path, |mode| bits(mode, executable)))
    }
}
