//! What each reader has seen.

use super::{History, Result};
use crate::hash::Hash;
use crate::model::{ProjectPath, Reader};

/// A connection is never resumed, so only the latest keep their records.
const MOST_CONNECTIONS: u32 = 100;

impl History {
    /// The content that `reader` last knew the file to have.
    pub(crate) fn seen(&self, reader: &Reader, path: &ProjectPath) -> Result<Option<Hash>> {
        Ok(self.column("SELECT hash FROM seen WHERE reader = ? AND path = ?", (reader, path))?.pop())
    }

    pub(crate) fn set_seen(&self, reader: &Reader, path: &ProjectPath, hash: Option<Hash>) -> Result<()> {
        self.add_reader(reader)?;
        match hash {
            Some(hash) => self.execute("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, NULL)", (reader, path, hash)),
            None => self.execute("DELETE FROM seen WHERE reader = ? AND path = ?", (reader, path)),
        }
        .map(drop)
    }

    /// Makes every file that `from` has seen stale for `to`.
    pub(crate) fn fork_reader(&self, from: &Reader, to: &Reader) -> Result<()> {
        self.add_reader(to)?;
        let sql = "INSERT OR REPLACE INTO seen SELECT ?, path, ?, NULL FROM seen WHERE reader = ?";
        self.execute(sql, (to, Hash::UNKNOWN, from)).map(drop)
    }

    fn add_reader(&self, reader: &Reader) -> Result<()> {
        if self.execute("INSERT OR IGNORE INTO readers VALUES (?)", [reader])? > 0 {
            let sql = "DELETE FROM readers WHERE rowid IN (
                           SELECT rowid FROM readers WHERE name LIKE 'connection %' ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            self.execute(sql, [MOST_CONNECTIONS])?;
        }
        Ok(())
    }
}
