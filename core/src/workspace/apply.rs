//! Writing a batch of changes to disk from history, and putting one back.
//!
//! Each file is written whole under a temporary name, synced, and only then renamed. The name follows from the path,
//! so that recovery can find it from the undo record alone.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, ErrorKind};

use cap_std::fs::OpenOptions;

use super::change::is_folder;
use super::disk::{Disk, Meta};
use super::path::path_from_bytes;
use super::{Change, Kind, Node, ProjectPath, Workspace};
use crate::failure::{Failure, Status};
use crate::hash::Hash;

/// Syncs that wait together share the file system's journal commits.
const SYNC_THREADS: usize = 16;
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
    disk: &'a Disk,
    workspace: &'a Workspace<'a>,
    unsynced: Vec<File>,
}

impl<'a> Writer<'a> {
    pub fn new(workspace: &'a Workspace<'a>) -> Writer<'a> {
        Writer { disk: &workspace.disk, workspace, unsynced: Vec::new() }
    }

    /// Stops at the first error, or at a file that is no longer as `bases` has it.
    pub fn apply(&mut self, changes: &[Change], bases: &HashMap<&ProjectPath, Option<Meta>>) -> Result<(), Failure> {
        for (action, change) in plan(changes) {
            let failed = |error| Failure::io(format!("{} could not be written", change.path), error);
            if action != Action::WriteDraft {
                self.sync().map_err(failed)?;
            }
            if action == Action::RemoveFile || (action == Action::RenameDraft && !is_folder(change.before)) {
                let base = bases.get(&change.path).copied().flatten();
                if !Meta::unchanged(base, self.disk.meta(&change.path).map_err(failed)?) {
                    return Err(changed_under_run(&change.path));
                }
            }
            self.act(action, change).map_err(failed)?;
        }
        Ok(())
    }

    /// Takes back as much of `changes` as reached the disk. Returns those that someone has since built on.
    pub fn put_back(&mut self, changes: &[Change]) -> Result<Vec<Change>, Failure> {
        let (mut reversed, mut left) = (Vec::new(), BTreeSet::new());
        for change in changes {
            let failed = |error| Failure::io(format!("{} could not be put back", change.path), error);
            if self.disk.meta_without_links(&draft(&change.path)).is_ok_and(|draft| draft.is_some()) {
                self.disk.dir.remove_file(draft(&change.path).as_path()).map_err(failed)?;
            }
            let now = self.disk.node(&change.path).map_err(failed)?;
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
                    let _ = self.disk.dir.remove_file(draft(&change.path).as_path());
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
        let (dir, path) = (&self.disk.dir, change.path.as_path());
        match (action, change.after) {
            (Action::RemoveFile, _) => dir.remove_file(path),
            (Action::MakeFolder, _) => dir.create_dir(path),
            (Action::RemoveFolder, _) => dir.remove_dir(path),
            (Action::WriteDraft, Some(node)) => self.write_draft(&change.path, node),
            (Action::RenameDraft, _) => dir.rename(draft(&change.path).as_path(), dir, path),
            #[cfg(unix)]
            (Action::SetFolderMode, Some(Node { mode: Some(mode), .. })) => {
                dir.set_permissions(path, cap_std::fs::PermissionsExt::from_mode(mode))
            }
            _ => Ok(()),
        }
    }

    fn write_draft(&mut self, path: &ProjectPath, node: Node) -> io::Result<()> {
        let (hash, draft) = (node.hash.unwrap_or(Hash::UNKNOWN), draft(path));
        if node.kind == Kind::Link {
            let mut target = Vec::new();
            self.workspace.copy_stored(hash, &mut target)?;
            #[cfg(not(windows))]
            return self.disk.dir.symlink_contents(path_from_bytes(&target), draft.as_path());
            #[cfg(windows)]
            return self.disk.dir.symlink_file(path_from_bytes(&target), draft.as_path());
        }
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, if node.mode.is_some() { 0o600 } else { 0o666 });
        let mut file = self.disk.dir.open_with(draft.as_path(), options.write(true).create_new(true))?.into_std();
        self.workspace.copy_stored(hash, &mut file)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
            if let Ok(old) = self.disk.absolute(path).symlink_metadata() {
                // Only root may give a file away; for anyone else it is enough to keep what they can.
                let _ =
                    fchown(&file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&file, None, Some(old.gid())));
            }
            node.mode.map_or(Ok(()), |mode| file.set_permissions(PermissionsExt::from_mode(mode)))?;
        }
        self.unsynced.push(file);
        if self.unsynced.len() >= MOST_OPEN_FILES { self.sync() } else { Ok(()) }
    }

    fn sync(&mut self) -> io::Result<()> {
        let files = std::mem::take(&mut self.unsynced);
        let sync_all = |files: &[File]| files.iter().try_for_each(File::sync_all);
        if files.len() <= 2 {
            return sync_all(&files);
        }
        std::thread::scope(|scope| {
            let spawn =
                |files| std::thread::Builder::new().stack_size(64 << 10).spawn_scoped(scope, move || sync_all(files));
            let threads: Vec<_> = files.chunks(files.len().div_ceil(SYNC_THREADS)).map(spawn).collect();
            threads.into_iter().try_for_each(|thread| thread?.join().unwrap_or_else(|_| Err(ErrorKind::Other.into())))
        })
    }
}
