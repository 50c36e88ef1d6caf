//! Writing a batch of changes to disk from history, and putting one back.
//!
//! Each file is written whole under a temporary name, synced, and only then renamed. The name follows from the path,
//! so that recovery can find it from the undo record alone.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, ErrorKind};

use crate::disk;
use crate::failure::{Failure, Status};
use crate::hash::Hash;
use crate::model::{Change, Kind, Meta, Node, ProjectPath, is_folder};
use crate::workspace::Files;

const MOST_OPEN_FILES: usize = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    RemoveFile,
    MakeFolder,
    WriteDraft,
    RemoveFolder,
    RenameDraft,
    SetFolderMode,
}

/// The actions that make `changes`, which are in path order. Nearly all that can fail comes before anything is lost.
fn plan(changes: &[Change]) -> Vec<(Action, &Change)> {
    let is_leaf = |node: Option<Node>| node.is_some() && !is_folder(node);
    let mut plan = Vec::new();
    let mut add = |action, deepest_first: bool, applies: &dyn Fn(&Change) -> bool| {
        let start = plan.len();
        plan.extend(changes.iter().filter(|change| applies(change)).map(|change| (action, change)));
        if deepest_first {
            plan[start..].reverse();
        }
    };
    add(Action::RemoveFile, false, &|change| is_leaf(change.before) && is_folder(change.after));
    add(Action::MakeFolder, false, &|change| !is_folder(change.before) && is_folder(change.after));
    add(Action::WriteDraft, false, &|change| is_leaf(change.after));
    add(Action::RemoveFile, false, &|change| is_leaf(change.before) && change.after.is_none());
    add(Action::RemoveFolder, true, &|change| is_folder(change.before) && !is_folder(change.after));
    add(Action::RenameDraft, false, &|change| is_leaf(change.after));
    add(Action::SetFolderMode, true, &|change| is_folder(change.after));
    plan
}

fn draft(path: &ProjectPath) -> ProjectPath {
    let name = format!(".forge-{}.tmp", Hash::of(path.as_path().as_os_str().as_encoded_bytes()).short());
    path.parent().unwrap_or_else(ProjectPath::root).child(name)
}

pub(super) fn changed_under_run(path: &ProjectPath) -> Failure {
    Failure::new(Status::Stale, format!("Something else changed {path} while this bundle ran"))
        .hint("READ it, and send the edits again.")
}

pub(super) struct Writer<'a> {
    files: &'a Files<'a>,
    unsynced: Vec<File>,
}

impl<'a> Writer<'a> {
    pub fn new(files: &'a Files<'a>) -> Writer<'a> {
        Writer { files, unsynced: Vec::new() }
    }

    /// Stops at the first error, or at a file that is no longer as the stage found it.
    pub fn apply(&mut self, changes: &[Change]) -> Result<(), Failure> {
        for (action, change) in plan(changes) {
            let failed = |error| Failure::io(format!("{} could not be written", change.path), error);
            if action != Action::WriteDraft {
                self.sync().map_err(failed)?;
            }
            if action == Action::RemoveFile || (action == Action::RenameDraft && !is_folder(change.before)) {
                let base = self.files.stage.get(&change.path).and_then(|staged| staged.base);
                if !Meta::unchanged(base, self.files.disk.meta(&change.path).map_err(failed)?) {
                    return Err(changed_under_run(&change.path));
                }
            }
            self.act(action, change).map_err(failed)?;
        }
        Ok(())
    }

    /// Takes back as much of `changes` as reached the disk. Returns those that someone has since built on.
    pub fn put_back(&mut self, changes: &[Change]) -> Result<Vec<Change>, Failure> {
        let mut reversed = Vec::new();
        let mut left = BTreeSet::new();
        for change in changes {
            let failed = |error| Failure::io(format!("{} could not be put back", change.path), error);
            if self.files.disk.meta_without_links(&draft(&change.path)).is_ok_and(|draft| draft.is_some()) {
                self.files.disk.remove_file(&draft(&change.path)).map_err(failed)?;
            }
            let now = self.files.disk.node(&change.path).map_err(failed)?;
            let between_kinds = now.is_none() && is_folder(change.before) != is_folder(change.after);
            if Node::same(now, change.before) {
                continue;
            } else if Node::same_content(now, change.after)
                || between_kinds
                || (is_folder(now) && is_folder(change.before))
            {
                reversed.push(Change { before: now, ..change.reversed() });
            } else {
                left.insert(&change.path);
            }
        }
        for (action, change) in plan(&reversed) {
            if left.contains(&change.path) {
                continue;
            }
            let synced = if action == Action::WriteDraft { Ok(()) } else { self.sync() };
            match synced.and_then(|()| self.act(action, change)) {
                Ok(()) => {}
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::DirectoryNotEmpty
                    ) =>
                {
                    let _ = self.files.disk.remove_file(&draft(&change.path));
                    left.insert(&change.path);
                }
                Err(error) => {
                    return Err(Failure::io(format!("{} could not be put back", change.path), error));
                }
            }
        }
        Ok(changes.iter().filter(|change| left.contains(&change.path)).cloned().collect())
    }

    fn act(&mut self, action: Action, change: &Change) -> io::Result<()> {
        #[cfg(test)]
        super::commit::tests::step()?;
        let (disk, path) = (&self.files.disk, &change.path);
        match (action, change.after) {
            (Action::RemoveFile, _) => disk.remove_file(path),
            (Action::MakeFolder, _) => disk.make_folder(path),
            (Action::RemoveFolder, _) => disk.remove_folder(path),
            (Action::WriteDraft, Some(node)) => self.write_draft(path, node),
            (Action::RenameDraft, _) => disk.rename(&draft(path), path),
            (Action::SetFolderMode, Some(Node { mode: Some(mode), .. })) => disk.set_mode(path, mode),
            _ => Ok(()),
        }
    }

    fn write_draft(&mut self, path: &ProjectPath, node: Node) -> io::Result<()> {
        let Files { disk, contents, .. } = self.files;
        let hash = node.hash.unwrap_or(Hash::UNKNOWN);
        if node.kind == Kind::Link {
            let mut target = Vec::new();
            contents.copy_stored(hash, &mut target)?;
            return disk.make_link(&draft(path), &target);
        }
        self.unsynced.push(disk.write_draft(&draft(path), path, node.mode, |file| contents.copy_stored(hash, file))?);
        if self.unsynced.len() >= MOST_OPEN_FILES { self.sync() } else { Ok(()) }
    }

    fn sync(&mut self) -> io::Result<()> {
        disk::sync_files(&std::mem::take(&mut self.unsynced))
    }
}
