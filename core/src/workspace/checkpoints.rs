//! Named snapshots, staged like everything else.

use std::sync::Arc;

use super::{Change, Item, Node, ProjectPath, Snapshot, Workspace};
use crate::failure::Failure;
use crate::history::CheckpointInfo;

/// How the project differs from a checkpoint.
pub struct Restoration {
    /// From the checkpoint to now, in path order.
    pub changes: Vec<Change>,
    /// Files that the checkpoint has no bytes of, or newer ones that are over the limits. They stay as they are.
    pub left: Vec<ProjectPath>,
}

impl Workspace<'_> {
    /// In order of name.
    pub fn checkpoints(&self) -> Result<Vec<CheckpointInfo>, Failure> {
        let mut all = self.history()?.checkpoints()?;
        all.retain(|stored| !self.stage.checkpoints.contains_key(&stored.name));
        all.extend(self.stage.checkpoints.iter().filter_map(|(name, staged)| {
            let snapshot = staged.as_ref()?;
            Some(CheckpointInfo { name: name.clone(), created: snapshot.created.clone(), files: snapshot.file_count() })
        }));
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }

    pub fn checkpoint(&self, name: &str) -> Result<Option<Arc<Snapshot>>, Failure> {
        match self.stage.checkpoints.get(name) {
            Some(staged) => Ok(staged.clone()),
            None if name == Snapshot::WORKING => Ok(None),
            None => Ok(self.history()?.snapshot(name)?.map(Arc::new)),
        }
    }

    pub fn create_checkpoint(&mut self, name: &str, roots: Vec<ProjectPath>) -> Result<Arc<Snapshot>, Failure> {
        let cache = self.history()?.snapshot(Snapshot::WORKING)?.unwrap_or_default();
        let snapshot = Arc::new(self.scan(roots, &cache)?);
        self.stage.checkpoints.insert(name.to_owned(), Some(snapshot.clone()));
        Ok(snapshot)
    }

    pub fn delete_checkpoint(&mut self, name: &str) {
        self.stage.checkpoints.insert(name.to_owned(), None);
    }

    pub fn changes_since(&self, checkpoint: &Snapshot) -> Result<Restoration, Failure> {
        let now = self.scan(checkpoint.roots.clone(), checkpoint)?;
        let (mut changes, mut left) = (Vec::new(), checkpoint.too_large().cloned().collect::<Vec<_>>());
        for (path, before) in checkpoint.items.iter().filter_map(|(path, item)| Some((path, item.node()?))) {
            let after = now
                .items
                .get(path)
                .and_then(|item| item.node())
                .map_or_else(|| self.node(path), |node| Ok(Some(node)))?;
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
