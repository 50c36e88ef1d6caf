//! Named snapshots, staged like everything else.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::scan::Scanner;
use crate::failure::Failure;
use crate::history::{CheckpointInfo, SnapshotName};
use crate::model::{Change, Item, Node, ProjectPath, Snapshot};

/// How the project differs from a checkpoint.
pub struct Restoration {
    /// From the checkpoint to now, in path order.
    pub changes: Vec<Change>,
    /// Files that the checkpoint has no bytes of, or newer ones that are over the limits. They stay as they are.
    pub left: Vec<ProjectPath>,
}

/// The project's checkpoints, as they stand at this point of the run.
pub struct Checkpoints<'w> {
    pub(super) scanner: Scanner<'w>,
    pub(super) staged: &'w mut BTreeMap<String, Option<Arc<Snapshot>>>,
}

impl Checkpoints<'_> {
    /// In order of name.
    pub fn list(&self) -> Result<Vec<CheckpointInfo>, Failure> {
        let mut all = self.scanner.files.history()?.checkpoints()?;
        all.retain(|stored| !self.staged.contains_key(&stored.name));
        all.extend(self.staged.iter().filter_map(|(name, staged)| {
            let snapshot = staged.as_ref()?;
            Some(CheckpointInfo { name: name.clone(), created: snapshot.created.clone(), files: snapshot.file_count() })
        }));
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub fn get(&self, name: &str) -> Result<Option<Arc<Snapshot>>, Failure> {
        match self.staged.get(name) {
            Some(staged) => Ok(staged.clone()),
            None => Ok(self.scanner.files.history()?.snapshot(SnapshotName::Checkpoint(name))?.map(Arc::new)),
        }
    }

    pub fn create(&mut self, name: &str, roots: Vec<ProjectPath>) -> Result<Arc<Snapshot>, Failure> {
        let cache = self.scanner.files.history()?.snapshot(SnapshotName::Working)?.unwrap_or_default();
        let snapshot = Arc::new(self.scanner.scan(roots, &cache)?);
        self.staged.insert(name.to_owned(), Some(snapshot.clone()));
        Ok(snapshot)
    }

    pub fn delete(&mut self, name: &str) {
        self.staged.insert(name.to_owned(), None);
    }

    pub fn changes_since(&self, checkpoint: &Snapshot) -> Result<Restoration, Failure> {
        let now = self.scanner.scan(checkpoint.roots.clone(), checkpoint)?;
        let mut changes = Vec::new();
        let mut left: Vec<_> = checkpoint.too_large().cloned().collect();
        for (path, before) in checkpoint.items.iter().filter_map(|(path, item)| Some((path, item.node()?))) {
            let after = match now.items.get(path).and_then(|item| item.node()) {
                Some(node) => Some(node),
                None => self.scanner.files.node(path)?,
            };
            if !Node::same(Some(before), after) {
                changes.push(Change { path: path.clone(), before: Some(before), after });
            }
        }
        for (path, item) in now.items.iter().filter(|(path, _)| checkpoint.lacks(path)) {
            match item {
                Item::Held(node, _) => changes.push(Change { path: path.clone(), before: None, after: Some(*node) }),
                Item::TooLarge(_) => left.push(path.clone()),
                Item::Skipped => {}
            }
        }
        Ok(Restoration { changes: Change::net(&[], &changes), left })
    }
}
