//! History keeps itself within its limits. Checkpoints stay until they are deleted.

use super::{History, Result};
use crate::limits::Limits;

impl History {
    /// Drops the oldest runs. Revertible runs have the first claim on space, and the newest of each kind always stays.
    pub(crate) fn prune(&self, limits: &Limits) -> Result<()> {
        let limit = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        let limits = (limit(limits.history_runs as u64), limit(limits.history_bytes));
        if self.column::<bool>("SELECT count(*) > ? OR total(bytes) > ? FROM runs", limits)? == [false] {
            return Ok(());
        }
        let sql = "DELETE FROM runs WHERE key IN (
                       SELECT key FROM (
                           SELECT key,
                               row_number() OVER (PARTITION BY revertible, lane ORDER BY key DESC) AS place,
                               sum(bytes) OVER (ORDER BY revertible DESC, key DESC) AS total
                           FROM runs WHERE state NOT IN ('open', 'command'))
                       WHERE place > 1 AND (place > ?1 OR total > ?2))";
        self.execute(sql, limits).map(drop)
    }

    /// Drops the blobs that nothing uses. It needs the lock, since a run stores blobs before it refers to them.
    pub(crate) fn sweep(&self) -> Result<()> {
        let sql = "DELETE FROM blobs WHERE hash IN (
                       SELECT hash FROM loose
                       WHERE NOT EXISTS (SELECT 1 FROM changes WHERE before_hash = loose.hash)
                         AND NOT EXISTS (SELECT 1 FROM changes WHERE after_hash = loose.hash)
                         AND NOT EXISTS (SELECT 1 FROM snapshot_paths WHERE hash = loose.hash))";
        self.execute(sql, [])?;
        self.execute("DELETE FROM loose", [])?;
        // A little free space is kept, since the next run will want it.
        if self.column::<u32>("PRAGMA freelist_count", [])?.pop() > Some(256) {
            self.query("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        }
        Ok(())
    }
}
