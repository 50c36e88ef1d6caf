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
        let sql = "SELECT created, rules, coalesce(folder != ?, false) FROM snapshots WHERE name = ?";
        let mut heads = self.query(sql, (&self.identity, name), |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?)))?;
        let Some((created, rules, is_foreign)) = heads.pop() else { return Ok(None) };
        let roots = self.column("SELECT path FROM snapshot_roots WHERE snapshot = ?", [name])?;
        let sql = "SELECT path, kind, mode, hash, stamp, ignored FROM snapshot_paths WHERE snapshot = ?";
        let items = self.query(sql, [name], |row| {
            let ignored = row.get(5)?;
            let item = match (node_at(row, 1)?, row.get(4)?) {
                (Some(node), stamp) => Item::Held { node, stamp, ignored },
                (None, Some(stamp)) => Item::LeftOut { stamp, ignored },
                (None, None) => Item::Skipped,
            };
            Ok((row.get(0)?, item))
        })?;
        let mut snapshot = Snapshot::new(created, roots, items);
        snapshot.rules = rules;
        snapshot.is_foreign = is_foreign;
        Ok(Some(snapshot))
    }

    pub(crate) fn delete_snapshot(&self, name: SnapshotName) -> Result<()> {
        self.execute("DELETE FROM snapshots WHERE name = ?", [name.column()]).map(drop)
    }

    /// Writes only what differs from `stored`, which is what the store has under that name.
    pub(crate) fn put_snapshot(&self, name: SnapshotName, stored: &Snapshot, new: &Snapshot) -> Result<()> {
        let name = name.column();
        let sql = "INSERT INTO snapshots VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET rules = ?4";
        self.execute(sql, (name, &new.created, &self.identity, new.rules))?;
        for root in &new.roots {
            self.execute("INSERT OR IGNORE INTO snapshot_roots VALUES (?, ?)", (name, root))?;
        }
        for (path, was, is) in stored.differences(new) {
            if was.is_some() {
                self.execute("DELETE FROM snapshot_paths WHERE snapshot = ? AND path = ?", (name, path))?;
            }
            if let Some(item) = is {
                let (kind, mode, hash) = node_columns(item.node());
                let row = (name, path, kind, mode, hash, item.stamp(), item.is_ignored());
                self.execute("INSERT INTO snapshot_paths VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
            }
        }
        Ok(())
    }
}
