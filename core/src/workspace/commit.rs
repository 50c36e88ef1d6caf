//! Committing the stage: the undo record first, then the files. And recovering from a commit that never ended.

use std::collections::{BTreeSet, HashMap};
use std::io::Write;

use super::apply::{Writer, changed_under_run};
use super::disk::Meta;
use super::stage::Staged;
use super::{Change, ProjectPath, Snapshot, Turn, Workspace, spread};
use crate::failure::{Failure, Status};
use crate::history::{Batch, State, StoredRun, Sync, create_private_folder};
use crate::wording::{count, some_of};

impl<'a> Workspace<'a> {
    pub(super) fn own_turn(&self) -> Result<Turn<'a>, Failure> {
        self.turn
            .ok_or_else(|| Failure::new(Status::Refused, "An op that says it only reads tried to change the project"))
    }

    /// What committing now would do, in path order.
    pub(crate) fn staged_changes(&self) -> Result<Vec<Change>, Failure> {
        let change = |&(path, staged): &(&ProjectPath, &Staged)| {
            let base = staged.base.map(|meta| self.disk_entry(path, meta)).transpose()?;
            let [before, after] =
                [&base, &staged.now].map(|entry| entry.as_ref().map(|entry| self.node_of(entry)).transpose());
            let (before, after) =
                (before.map_err(|error| Failure::io(path, error))?, after.map_err(|error| Failure::io(path, error))?);
            if staged.base_hash.is_some() && staged.base_hash != before.and_then(|node| node.hash) {
                return Err(changed_under_run(path));
            }
            Ok(Change { path: path.clone(), before, after })
        };
        spread(&self.stage.files.iter().collect::<Vec<_>>(), change).into_iter().collect()
    }

    /// The net effect of this run so far, staged or not, in path order.
    pub fn changes(&self) -> Result<Vec<Change>, Failure> {
        Ok(Change::net(&self.committed, &self.staged_changes()?))
    }

    pub(crate) fn committed(&self) -> &[Change] {
        &self.committed
    }

    /// Writes the staged files, all or none. With `state`, staged checkpoints and aliases go with them.
    pub(crate) fn commit(&mut self, state: bool) -> Result<(), Failure> {
        let has_state = state && !(self.stage.checkpoints.is_empty() && self.stage.home_files.is_empty());
        if self.stage.files.is_empty() && !has_state {
            return Ok(());
        }
        let (run, history) = (self.own_turn()?.run, self.history()?);
        let staged = self.staged_changes()?;
        let batch = Change::net(&[], &staged);
        history.write(Sync::Durable, || {
            for change in &batch {
                if !(self.keep(history, change.before)? && self.keep(history, change.after)?) {
                    return Err(changed_under_run(&change.path));
                }
            }
            Ok(history.set_batch(run, Batch::Pending, &batch)?)
        })?;
        self.forget_disk();

        let net = Change::net(&self.committed, &batch);
        let bases: HashMap<_, Option<Meta>> =
            self.stage.files.iter().map(|(path, staged)| (path, staged.base)).collect();
        let written = Writer::new(self).apply(&batch, &bases).and_then(|()| {
            history.write(Sync::Durable, || {
                #[cfg(test)]
                tests::step().map_err(|error| Failure::io("history", error))?;
                history.set_batch(run, Batch::Pending, [])?;
                history.set_batch(run, Batch::Done, &net)?;
                if has_state { self.commit_state() } else { Ok(()) }
            })
        });
        if let Err(failure) = written {
            return Err(match Writer::new(self).put_back(&batch) {
                Ok(_) => {
                    // If this fails too, the next run finds nothing to put back.
                    let _ = history.write(Sync::Durable, || history.set_batch(run, Batch::Pending, []));
                    failure.hint("No file of this batch of edits was changed.")
                }
                Err(stuck) => {
                    failure.hint(format!("{stuck}. Some files are changed; the next run tries again to put them back."))
                }
            });
        }

        self.committed = net;
        self.stage.files.clear();
        for change in staged {
            self.stage
                .trails
                .entry(change.path)
                .and_modify(|trail| trail.settle(change.after.and_then(|node| node.hash)));
        }
        if state {
            self.stage.checkpoints.clear();
            self.stage.home_files.clear();
        }
        Ok(())
    }

    fn commit_state(&self) -> Result<(), Failure> {
        let history = self.history()?;
        for (name, checkpoint) in &self.stage.checkpoints {
            history.delete_snapshot(name)?;
            checkpoint.iter().try_for_each(|snapshot| history.put_snapshot(name, &Snapshot::default(), snapshot))?;
        }
        for (file, bytes) in &self.stage.home_files {
            // Through any link, so that a file which is kept with the user's dotfiles stays there.
            let file = file.canonicalize().unwrap_or_else(|_| file.clone());
            let folder = file.parent().unwrap_or(&file);
            let written = create_private_folder(folder).and_then(|()| {
                let mut draft = tempfile::NamedTempFile::new_in(folder)?;
                draft.write_all(bytes)?;
                draft.as_file().sync_all()?;
                draft.persist(&file).map(drop).map_err(|lost| lost.error)
            });
            written.map_err(|error| Failure::io(file.file_name().unwrap_or_default().display(), error.kind()))?;
        }
        Ok(())
    }

    /// Puts back all that this run has done. What remains on record is the rollback itself, so that it can be reverted.
    /// The `spared` paths stay as they are.
    pub(crate) fn roll_back(&mut self, spared: &BTreeSet<ProjectPath>) -> Result<(), Failure> {
        self.discard();
        let targets: Vec<_> = self
            .committed
            .iter()
            .filter(|change| !spared.contains(&change.path))
            .map(|change| (change.path.clone(), change.before))
            .collect();
        let done = std::mem::take(&mut self.committed);
        let result = self.restore_unchecked(&targets).and_then(|_| self.commit(false));
        if result.is_err() {
            self.discard();
            self.committed = done;
        }
        result
    }

    /// Ends the run whose turn this is, which had died, and says what became of it.
    pub(crate) fn recover(&mut self, dead: &StoredRun) -> Result<String, Failure> {
        let history = self.history()?;
        let pending = history.batch(dead.key, Batch::Pending)?;
        let left = Writer::new(self).put_back(&pending)?;
        self.committed = Change::net(&history.changes(dead.key)?, &left);
        if let (State::Command, Some(before)) = (dead.state, history.snapshot(Snapshot::WORKING)?) {
            self.after_command(&before)?;
        }
        history.write(Sync::Durable, || {
            history.set_batch(dead.key, Batch::Pending, [])?;
            history.set_batch(dead.key, Batch::Done, &self.committed)?;
            history.end_run(dead.key, State::Interrupted, "INTERRUPTED", None)
        })?;

        let mut note = format!("Run {} was interrupted.", dead.id);
        if !pending.is_empty() {
            note += " The files that it was writing are put back as they were.";
        }
        if !left.is_empty() {
            note +=
                &format!(" Left alone, having changed since: {}.", some_of(left.iter().map(|change| &change.path), 10));
        }
        let standing = Change::notable(&self.committed).count();
        if standing > 0 {
            note += &format!(
                " Its changes to {} stand, with any that were made since: see DIFF {1}, or undo them with REVERT {1}.",
                count(standing, "file"),
                dead.id
            );
        }
        Ok(note)
    }
}

#[cfg(test)]
#[path = "commit_tests.rs"]
pub(super) mod tests;
