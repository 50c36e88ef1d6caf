//! What runs have learnt that later runs need: what the reader has seen, and where secrets are.

use super::{History, Result};
use crate::hash::Hash;
use crate::secrets::Print;
use crate::workspace::ProjectPath;

impl History {
    pub(crate) fn seen(&self, path: &ProjectPath) -> Result<Option<Hash>> {
        Ok(self.column("SELECT hash FROM seen WHERE path = ?", [path])?.pop())
    }

    pub(crate) fn set_seen(&self, path: &ProjectPath, hash: Option<Hash>) -> Result<()> {
        match hash {
            Some(hash) => self.execute("INSERT OR REPLACE INTO seen VALUES (?, ?)", (path, hash)),
            None => self.execute("DELETE FROM seen WHERE path = ?", [path]),
        }
        .map(drop)
    }

    /// Makes a file stale again, when the packet that showed it has not reached its reader.
    pub fn make_stale(&self, path: &ProjectPath) -> Result<()> {
        self.set_seen(path, Some(Hash::UNKNOWN))
    }

    pub(crate) fn secret_files(&self) -> Result<Vec<ProjectPath>> {
        self.column("SELECT path FROM secret_files", [])
    }

    pub(crate) fn add_secret_file(&self, path: &ProjectPath) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO secret_files VALUES (?)", [path]).map(drop)
    }

    /// The latest, since each costs a pass over whatever is shown.
    pub(crate) fn secret_prints(&self) -> Result<Vec<Print>> {
        self.query("SELECT length, sum, hash FROM secret_prints ORDER BY rowid DESC LIMIT 200", [], |row| {
            Ok(Print { length: row.get(0)?, sum: row.get(1)?, hash: row.get(2)? })
        })
    }

    pub(crate) fn add_secret_print(&self, print: &Print) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO secret_prints VALUES (?, ?, ?)", (print.length, print.sum, print.hash))
            .map(drop)
    }
}
