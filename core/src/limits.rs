//! How much Forge takes on. A message that cites a limit uses the name of its setting.

use serde::{Deserialize, Serialize};

use crate::wording::size;

const MIB: u64 = 1 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub bundle_bytes: u64,
    pub bundle_ops: usize,
    /// A file that is edited as text, or fetched.
    pub file_bytes: u64,
    /// A file that is parsed for symbols or syntax.
    pub parse_bytes: u64,
    /// What is kept of one command's output.
    pub output_bytes: u64,
    pub snapshot_file_bytes: u64,
    pub snapshot_files: usize,
    pub snapshot_bytes: u64,
    /// The share of a snapshot that files which git ignores may have.
    pub snapshot_ignored_files: usize,
    pub snapshot_ignored_bytes: u64,
    /// This many revertible runs are kept, and as many undos, and as many others.
    pub history_runs: usize,
    pub history_bytes: u64,
    /// How long a run waits for its turn.
    pub lock_seconds: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            bundle_bytes: 16 * MIB,
            bundle_ops: 20_000,
            file_bytes: 64 * MIB,
            parse_bytes: 4 * MIB,
            output_bytes: 16 * MIB,
            snapshot_file_bytes: 10 * MIB,
            snapshot_files: 100_000,
            snapshot_bytes: 1024 * MIB,
            snapshot_ignored_files: 2000,
            snapshot_ignored_bytes: 64 * MIB,
            history_runs: 100,
            history_bytes: 1024 * MIB,
            lock_seconds: 60,
        }
    }
}

impl Limits {
    /// `over the 64 MiB limit (limits.file_bytes)`.
    pub fn over(setting: &str, bytes: u64) -> String {
        format!("over the {} limit (limits.{setting})", size(bytes))
    }
}
