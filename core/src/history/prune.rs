//! History keeps itself within its limits. Checkpoints stay until they are deleted.

use std::collections::HashSet;

use super::{History, Result, RunKey};
use crate::hash::Hash;
use crate::limits::Limits;

impl History {
    /// Drops the oldest runs, but never `current`. Runs that changed files, undos and all others are counted apart and
    /// claim space in that order, and the newest of each stays. Returns how many of the first went for lack of space.
    pub(crate) fn prune(&self, limits: &Limits, current: RunKey) -> Result<usize> {
        let limit = |number: u64| i64::try_from(number).unwrap_or(i64::MAX);
        let (runs, bytes) = (limit(limits.history_runs as u64), limit(limits.history_bytes));
        if self.column::<bool>("SELECT count(*) > ? OR total(bytes) > ? FROM runs", (runs, bytes))? == [false] {
            return Ok(0);
        }
        let sql = "WITH classed AS (
                       SELECT key, lane, bytes, CASE
                           WHEN NOT revertible THEN 2
                           WHEN role != 'do' OR state IN ('rolled-back', 'set-aside') THEN 1
                           ELSE 0 END AS class
                       FROM runs WHERE state NOT IN ('open', 'command')),
                   ranked AS (
                       SELECT key, class,
                           row_number() OVER (PARTITION BY class, lane ORDER BY key DESC) AS place,
                           sum(bytes) OVER (ORDER BY class, key DESC) AS total
                       FROM classed)
                   SELECT key, class = 0 AND place <= ?1 FROM ranked
                   WHERE place > 1 AND (place > ?1 OR total > ?2) AND key != ?3";
        let dropped: Vec<(i64, bool)> =
            self.query(sql, (runs, bytes, current.0), |row| Ok((row.get(0)?, row.get(1)?)))?;
        for (key, _) in &dropped {
            self.delete_run(RunKey(*key))?;
        }
        Ok(dropped.iter().filter(|(_, was_crowded_out)| *was_crowded_out).count())
    }

    /// Drops the blobs that nothing uses. It needs the lock, since a run stores blobs before it refers to them.
    pub(crate) fn sweep(&self) -> Result<()> {
        let sql = "SELECT hash FROM loose
                   WHERE NOT EXISTS (SELECT 1 FROM changes WHERE before_hash = loose.hash)
                     AND NOT EXISTS (SELECT 1 FROM changes WHERE after_hash = loose.hash)
                     AND NOT EXISTS (SELECT 1 FROM snapshot_paths WHERE hash = loose.hash)";
        let mut unused: HashSet<Hash> = self.column(sql, [])?.into_iter().collect();
        if !unused.is_empty() {
            for hash in self.working_snapshot()?.hashes() {
                unused.remove(&hash);
            }
        }
        for hash in unused {
            self.execute("DELETE FROM blobs WHERE hash = ?", [hash])?;
        }
        self.execute("DELETE FROM loose", [])?;
        // A little free space is kept, since the next run will want it.
        if self.column::<u32>("PRAGMA freelist_count", [])?.pop() > Some(256) {
            self.query("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        }
        Ok(())
    }
}
