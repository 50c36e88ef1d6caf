//! A project's history: one SQLite file in Forge's home, made on first use.

mod blobs;
mod columns;
mod knowledge;
mod lock;
mod prune;
mod records;
mod runs;
mod snapshots;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row};

pub(crate) use lock::Lock;
pub(crate) use runs::{Batch, NewRun, State};
pub use runs::{Document, RunKey, StoredRun, lane};
pub use snapshots::CheckpointInfo;

use crate::environment::Environment;
use crate::failure::{Failure, Status};
use crate::hash::Hash;

pub const FORMAT: u32 = 1;
const FILE_NAME: &str = "history.db";
/// Folding the write-ahead log into the file costs two syncs, so it waits until the log is this long.
const LONGEST_LOG: u64 = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum HistoryError {
    #[error("this project's history has format {0}, from a newer Forge; this one reads format {FORMAT}")]
    Newer(u32),
    #[error("this project's history is damaged ({0})")]
    Damaged(String),
    #[error("this project's history cannot be used ({0})")]
    Unusable(String),
}

impl From<rusqlite::Error> for HistoryError {
    fn from(error: rusqlite::Error) -> Self {
        match (error.sqlite_error_code(), &error) {
            (Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt), _) => HistoryError::Damaged(error.to_string()),
            // SQLite's own message here holds an absolute path.
            (Some(ErrorCode::CannotOpen), _) => HistoryError::Unusable("it cannot be opened".into()),
            (None, rusqlite::Error::FromSqlConversionFailure(..)) => HistoryError::Damaged(error.to_string()),
            _ => HistoryError::Unusable(error.to_string()),
        }
    }
}

impl From<io::Error> for HistoryError {
    fn from(error: io::Error) -> Self {
        HistoryError::Unusable(error.kind().to_string())
    }
}

impl From<HistoryError> for Failure {
    fn from(error: HistoryError) -> Self {
        Failure::new(Status::Io, error.to_string())
            .hint("`forge doctor`, run at the shell, says where it is and what to do.")
    }
}

type Result<T, E = HistoryError> = std::result::Result<T, E>;

/// Whether a transaction must outlive a power cut. Either kind leaves the file sound.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sync {
    Durable,
    Lazy,
}

pub struct History {
    connection: Mutex<Connection>,
    log: Option<PathBuf>,
}

impl History {
    /// The file that holds this project's history.
    pub fn file(env: &Environment) -> PathBuf {
        let name: String = env.project_name().chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        let root = Hash::of(env.root.as_os_str().as_encoded_bytes()).short();
        env.storage.join("projects").join(format!("{name}-{root}")).join(FILE_NAME)
    }

    pub fn open(env: &Environment) -> Result<History> {
        let file = History::file(env);
        if !file.try_exists()? {
            create(&file)?;
        }
        History::connect(&file)
    }

    /// Makes nothing on disk: a project that has no history yet gets an empty one in memory.
    pub fn peek(env: &Environment) -> Result<History> {
        let file = History::file(env);
        if file.try_exists()? {
            return History::connect(&file);
        }
        let connection = Connection::open_in_memory()?;
        connection.execute_batch(include_str!("schema.sql"))?;
        Ok(History { connection: Mutex::new(connection), log: None })
    }

    fn connect(file: &Path) -> Result<History> {
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(file, flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.busy_timeout(Duration::from_secs(10))?;
        match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
            FORMAT => {}
            0 => return Err(HistoryError::Damaged("it has no format number".into())),
            newer => return Err(HistoryError::Newer(newer)),
        }
        connection.set_prepared_statement_cache_capacity(48);
        connection.execute_batch("PRAGMA foreign_keys = ON; PRAGMA wal_autocheckpoint = 0; PRAGMA fullfsync = ON")?;
        Ok(History { connection: Mutex::new(connection), log: Some(file.with_extension("db-wal")) })
    }

    fn db(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does `work` in one transaction, or as part of the one that is open.
    pub(crate) fn write<T, E: From<HistoryError>>(
        &self,
        sync: Sync,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if !self.db().is_autocommit() {
            return work();
        }
        let batch = |sql: &str| self.db().execute_batch(sql).map_err(HistoryError::from);
        batch(match sync {
            Sync::Durable => "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
            Sync::Lazy => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        })?;
        let result = work().and_then(|value| Ok(batch("COMMIT").map(|()| value)?));
        if result.is_err() {
            // SQLite has already rolled back after some errors.
            let _ = batch("ROLLBACK");
        }
        result
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.db().prepare_cached(sql)?.execute(params)?)
    }

    fn query<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        Ok(self.db().prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn column<T: rusqlite::types::FromSql>(&self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.query(sql, params, |row| row.get(0))
    }

    /// Reads every page, and fails if one is damaged.
    pub fn verify(&self) -> Result<()> {
        let findings: Vec<String> = self.column("PRAGMA quick_check(1)", [])?;
        findings
            .into_iter()
            .find(|finding| finding != "ok")
            .map_or(Ok(()), |finding| Err(HistoryError::Damaged(finding)))
    }
}

impl Drop for History {
    fn drop(&mut self) {
        if self.log.as_ref().and_then(|log| log.metadata().ok()).is_some_and(|log| log.len() > LONGEST_LOG) {
            let db = self.db();
            // If this fails, the log just stays for the next run.
            let _ = db.busy_timeout(Duration::ZERO);
            let _ = db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        }
    }
}

/// Makes `folder` and its parents, readable by the user alone.
pub fn create_private_folder(folder: &Path) -> io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// The store gets its name only when it is whole, so that runs which start together need no turns for it.
fn create(file: &Path) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    create_private_folder(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    let connection = Connection::open(draft.path())?;
    connection.execute_batch(&format!(
        "PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL; BEGIN; {} PRAGMA user_version = {FORMAT}; COMMIT;
         PRAGMA journal_mode = WAL;",
        include_str!("schema.sql")
    ))?;
    drop(connection);
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(lost) if lost.error.kind() != io::ErrorKind::AlreadyExists => Err(lost.error.into()),
        _ => Ok(()),
    }
}
