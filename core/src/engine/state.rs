//! What ops stage besides the project's files: checkpoints, and files in Forge's home.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::disk;
use crate::failure::Failure;
use crate::history::{History, SnapshotName};
use crate::model::Snapshot;

#[derive(Clone, Default)]
pub(super) struct StagedState {
    /// The new checkpoint, or `None` to delete it.
    pub checkpoints: BTreeMap<String, Option<Arc<Snapshot>>>,
    pub home_files: BTreeMap<PathBuf, Vec<u8>>,
}

impl StagedState {
    pub fn is_empty(&self) -> bool {
        self.checkpoints.is_empty() && self.home_files.is_empty()
    }

    pub fn home_file(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.home_files.get(file).map_or_else(|| disk::read_outside(file, u64::MAX), |bytes| Ok(bytes.clone()))
    }

    /// Inside a transaction.
    pub fn write(&self, history: &History) -> Result<(), Failure> {
        for (name, checkpoint) in &self.checkpoints {
            let name = SnapshotName::Checkpoint(name);
            history.delete_snapshot(name)?;
            if let Some(snapshot) = checkpoint {
                history.put_snapshot(name, &Snapshot::default(), snapshot)?;
            }
        }
        for (file, bytes) in &self.home_files {
            let name = file.file_name().unwrap_or_default().display();
            disk::replace_private_file(file, bytes).map_err(|error| Failure::io(name, error.kind()))?;
        }
        Ok(())
    }
}
