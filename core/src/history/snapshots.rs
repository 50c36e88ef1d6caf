//! Checkpoints, and the working snapshot that commands are compared against.

use super::columns::{node_at, node_columns};
use super::{History, Result};
use crate::model::{Item, Snapshot};

#[derive(Clone, Copy)]
pub(crate) enum SnapshotName<'a> {
    /// The tree as the last command found or left it.
    Working,
    Checkpoint(&'a str),
}

impl<'a> SnapshotName<'a> {
    fn column(self) -> &'a str {
        match self {
            SnapshotName::Working => "",
            SnapshotName::Checkpoint(name) => name,
        }
    }
}

#[derive(Clone, Debug)]
pub struct CheckpointInfo {
    pub name: String,
    pub created: String,
    pub files: usize,
}

impl History {
    pub(crate) fn checkpoints(&self) -> Result<Vec<CheckpointInfo>> {
        let sql = "SELECT name, created,
                       (SELECT count(*) FROM snapshot_paths WHERE snapshot = name AND kind IN ('file', 'link'))
                   FROM snapshots WHERE name != ''";
        self.query(sql, [], |row| {
            Ok(CheckpointInfo { name: row.get(0)?, created: row.get(1)?, files: row.get::<_, u32>(2)? as usize })
        })
    }

    pub(crate) fn snapshot(&self, name: SnapshotName) -> Result<Option<Snapshot>> {
        let name = name.column();
        let Some(created) = self.column("SELECT created FROM snapshots WHERE name = ?", [name])?.pop() else {
            return Ok(None);
        };
        let roots = self.column("SELECT path FROM snapshot_roots WHERE snapshot = ?", [name])?;
        let items =
            self.query("SELECT path, kind, mode, hash, stamp FROM snapshot_paths WHERE snapshot = ?", [name], |row| {
                let item = match (node_at(row, 1)?, row.get(4)?) {
                    (Some(node), stamp) => Item::Held(node, stamp),
                    (None, Some(stamp)) => Item::TooLarge(stamp),
                    (None, None) => Item::Skipped,
                };
                Ok((row.get(0)?, item))
            })?;
        Ok(Some(Snapshot { created, roots, items: items.into_iter().collect() }))
    }

    pub(crate) fn delete_snapshot(&self, name: SnapshotName) -> Result<()> {
        self.execute("DELETE FROM snapshots WHERE name = ?", [name.column()]).map(drop)
    }

    /// Writes only what differs from `stored`, which is what the store has under that name.
    pub(crate) fn put_snapshot(&self, name: SnapshotName, stored: &Snapshot, new: &Snapshot) -> Result<()> {
        let name = name.column();
        self.execute("INSERT OR IGNORE INTO snapshots VALUES (?, ?, NULL)", [name, &new.created])?;
        for root in &new.roots {
            self.execute("INSERT OR IGNORE INTO snapshot_roots VALUES (?, ?)", (name, root))?;
        }
        for (path, was, is) in stored.differences(new) {
            if was.is_some() {
                self.execute("DELETE FROM snapshot_paths WHERE snapshot = ? AND path = ?", (name, path))?;
            }
            if let Some(item) = is {
                let (kind, mode, hash) = node_columns(item.node());
                self.execute(
                    "INSERT INTO snapshot_paths VALUES (?, ?, ?, ?, ?, ?, 0)",
                    (name, path, kind, mode, hash, item.stamp()),
                )?;
            }
        }
        Ok(())
    }
}
