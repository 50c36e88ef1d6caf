//! Staging changes to whole files and folders.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::content::{Content, Entry};
use super::disk::Meta;
use super::trail::{StepKind, Trail};
use super::{Kind, Node, ProjectPath, Snapshot, Workspace};
use crate::failure::{Failure, Status};
use crate::hash::Hash;

const LARGEST_KEY_FILE: u64 = 64 << 10;

/// Everything that the ops since the last commit have asked for.
#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub(super) files: BTreeMap<ProjectPath, Staged>,
    /// Unlike the rest, these outlast a commit.
    pub(super) trails: HashMap<ProjectPath, Trail>,
    /// Nothing stands for a deletion.
    pub(super) checkpoints: BTreeMap<String, Option<Arc<Snapshot>>>,
    pub(super) home_files: BTreeMap<PathBuf, Arc<[u8]>>,
}

#[derive(Clone)]
pub(super) struct Staged {
    /// What the disk had when the path was first staged, and its hash if it was read.
    pub base: Option<Meta>,
    pub base_hash: Option<Hash>,
    pub now: Option<Entry>,
}

impl Staged {
    pub fn was_folder(&self) -> bool {
        self.base.is_some_and(|meta| meta.kind == Kind::Folder)
    }
}

/// How a path stood before the running op staged it.
pub(super) struct Undo {
    path: ProjectPath,
    staged: Option<Staged>,
    trail: Option<Trail>,
}

impl Workspace<'_> {
    pub(crate) fn begin_op(&mut self, number: usize) {
        self.op = number;
        self.undo.clear();
    }

    /// Whether the running op has staged any file.
    pub fn op_has_changes(&self) -> bool {
        !self.undo.is_empty()
    }

    /// Takes back the files that the running op has staged, so that a failed op changes nothing.
    pub(crate) fn abandon_op(&mut self) {
        while let Some(Undo { path, staged, trail }) = self.undo.pop() {
            match staged {
                Some(staged) => self.stage.files.insert(path.clone(), staged),
                None => self.stage.files.remove(&path),
            };
            match trail {
                Some(trail) => self.stage.trails.insert(path, trail),
                None => self.stage.trails.remove(&path),
            };
        }
    }

    pub(crate) fn stage(&self) -> Stage {
        self.stage.clone()
    }

    pub(crate) fn reset(&mut self, stage: Stage) {
        self.stage = stage;
    }

    /// Drops all that is staged.
    pub(crate) fn discard(&mut self) {
        let mut trails = std::mem::take(&mut self.stage).trails;
        trails.retain(|_, trail| trail.outlives_rollback());
        self.stage.trails = trails;
    }

    /// `read` is what the disk had when the op read it, if it did.
    pub(super) fn set(
        &mut self,
        path: &ProjectPath,
        now: Option<Entry>,
        trail: Trail,
        read: Option<(Meta, Hash)>,
    ) -> Result<(), Failure> {
        let (base, base_hash) = match (self.stage.files.get(path), read) {
            (Some(staged), _) => (staged.base, staged.base_hash),
            (None, Some((meta, hash))) => (Some(meta), Some(hash)),
            (None, None) => (self.disk_meta(path)?, None),
        };
        if base.is_some_and(|meta| meta.kind == Kind::Special) {
            return Err(Failure::new(
                Status::InvalidTarget,
                format!("{path} is a pipe, socket or device, which Forge could not bring back"),
            ));
        }
        let staged = self.stage.files.insert(path.clone(), Staged { base, base_hash, now });
        let trail = self.stage.trails.insert(path.clone(), trail);
        self.undo.push(Undo { path: path.clone(), staged, trail });
        Ok(())
    }

    /// Stages `entry` at `path`, with any folders above it that are missing.
    pub(super) fn put(&mut self, path: &ProjectPath, entry: Entry, trail: Trail) -> Result<(), Failure> {
        for folder in path.folders() {
            match self.kind(&folder)? {
                Some(Kind::Folder) => {}
                Some(_) => {
                    return Err(Failure::new(Status::Io, format!("{path} cannot be made: {folder} is not a folder")));
                }
                None => self.set(
                    &folder,
                    Some(Entry { kind: Kind::Folder, mode: None, content: None }),
                    Trail::default(),
                    None,
                )?,
            }
        }
        if entry.kind != Kind::Folder && self.kind(path)? == Some(Kind::Folder) {
            return Err(Failure::new(Status::Io, format!("{path} is a folder")));
        }
        self.set(path, Some(entry), trail, None)
    }

    /// Stages a file that no guard judges and that the reader has not seen, such as a download. It keeps the mode of
    /// the file that it replaces.
    pub fn put_bytes(&mut self, path: &ProjectPath, bytes: Vec<u8>) -> Result<(), Failure> {
        self.check_writable(path)?;
        let mode = self.entry(path)?.and_then(|entry| entry.mode);
        self.swap(path, Entry { kind: Kind::File, mode, content: Some(Content::Bytes(bytes.into())) })
    }

    /// Gives a file other permission bits. `bits` gets the present ones, if they are known.
    pub fn set_mode(&mut self, path: &ProjectPath, bits: impl FnOnce(Option<u32>) -> u32) -> Result<(), Failure> {
        self.check_writable(path)?;
        let entry = self.entry(path)?.ok_or_else(|| self.not_found(path))?;
        let trail = self.trail_for_change(path, None)?;
        self.set(path, Some(Entry { mode: Some(bits(entry.mode)), ..entry }), trail, None)
    }

    /// Puts other content at `path` as a whole.
    fn swap(&mut self, path: &ProjectPath, entry: Entry) -> Result<(), Failure> {
        let mut trail = self.trail_for_change(path, None)?;
        let after = self.node_of(&entry).map_err(|error| Failure::io(path, error))?;
        if let Some(before) = self.node(path)? {
            self.add_step(&mut trail, StepKind::Swap { before, after });
        }
        self.put(path, entry, trail)
    }

    /// Removes a file or a link, or a folder with all that is in it. Returns how many files and links went.
    pub fn remove(&mut self, path: &ProjectPath) -> Result<usize, Failure> {
        let doomed = self.walk_everything(path)?;
        for (path, _) in doomed.iter().rev() {
            self.check_writable(path)?;
            self.set(path, None, Trail::default(), None)?;
        }
        Ok(doomed.iter().filter(|(_, kind)| *kind != Kind::Folder).count())
    }

    /// Copies one file or link, or makes one folder like another. A secret may not get an ordinary name.
    pub fn copy(&mut self, from: &ProjectPath, to: &ProjectPath) -> Result<(), Failure> {
        self.check_writable(to)?;
        let entry = self.entry(from)?.ok_or_else(|| self.not_found(from))?;
        if entry.kind == Kind::File && self.would_expose(from, to) {
            let message = format!("{from} holds secrets, and under the name {to} they would be shown");
            return Err(
                Failure::new(Status::Refused, message).hint("Choose a name that is secret too, such as .env.backup.")
            );
        }
        match entry.kind {
            Kind::Special => Err(Failure::new(Status::InvalidTarget, format!("{from} is a pipe, socket or device"))),
            Kind::Folder if self.kind(to)? == Some(Kind::Folder) => Ok(()),
            Kind::Folder if self.kind(to)?.is_some() => {
                Err(Failure::new(Status::Exists, format!("{to} is not a folder")))
            }
            _ => {
                self.meet(from);
                let trail = self.trail_for_change(from, None)?;
                self.put(to, entry, trail)
            }
        }
    }

    fn would_expose(&self, from: &ProjectPath, to: &ProjectPath) -> bool {
        let is_key_file = || {
            let small = self.size(from).is_ok_and(|size| size < LARGEST_KEY_FILE);
            let file = small.then(|| self.open_text(from).ok()).flatten();
            file.is_some_and(|file| {
                file.text.as_str().starts_with("-----") && self.secrets.holds_private_key(file.text.as_str())
            })
        };
        let same_sort =
            from.name() == to.name() || to.as_path().extension().is_some_and(|extension| extension == "pem");
        let is_secret = |path: &ProjectPath| self.secrets.is_secret_file(path.as_path());
        !is_secret(to) && (is_secret(from) || (!same_sort && is_key_file()))
    }

    /// Makes each path hold its node again. A folder that still has something in it stays; those are returned.
    pub fn restore(&mut self, targets: &[(ProjectPath, Option<Node>)]) -> Result<Vec<ProjectPath>, Failure> {
        targets.iter().try_for_each(|(path, _)| self.check_writable(path))?;
        self.restore_unchecked(targets)
    }

    pub(crate) fn restore_unchecked(
        &mut self,
        targets: &[(ProjectPath, Option<Node>)],
    ) -> Result<Vec<ProjectPath>, Failure> {
        let mut targets: Vec<_> = targets.iter().collect();
        targets.sort_by_key(|(path, _)| path);
        let mut occupied = Vec::new();
        for (path, node) in targets.iter().rev() {
            match self.kind(path)? {
                None => {}
                Some(kind) if node.is_some_and(|node| node.kind == kind) => {}
                Some(Kind::Folder) if !self.children(path).map_err(|error| Failure::io(path, error))?.is_empty() => {
                    occupied.push(path.clone());
                }
                Some(_) => self.set(path, None, Trail::default(), None)?,
            }
        }
        for (path, node) in targets {
            if let Some(node) = node {
                let mode = node.mode.or(self.entry(path)?.and_then(|entry| entry.mode));
                self.swap(path, Node { mode, ..*node }.into())?;
            }
        }
        Ok(occupied)
    }

    /// A file of Forge's own, as it stands at this point of the run.
    pub fn home_file(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.stage.home_files.get(file).map_or_else(|| std::fs::read(file), |bytes| Ok(bytes.to_vec()))
    }

    pub fn put_home_file(&mut self, file: &Path, bytes: Vec<u8>) {
        self.stage.home_files.insert(file.to_owned(), bytes.into());
    }
}
