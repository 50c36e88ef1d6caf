//! A lock between processes. The system frees that of a process which dies.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use super::{create_private_folder, system};

const LONGEST_WAIT_FOR_HOME: Duration = Duration::from_secs(20);

pub(crate) struct Lock {
    file: File,
    /// Who has it, as others are told.
    pub holder: String,
}

impl Lock {
    /// The lock on `folder`, or `None` if another has it.
    pub fn try_take(folder: &Path, doing: &str) -> io::Result<Option<Lock>> {
        create_private_folder(folder)?;
        let file = File::options().create(true).write(true).truncate(false).open(folder.join("lock"))?;
        if !system::try_lock(&file)? {
            return Ok(None);
        }
        let holder = format!("{} ({doing})", system::process_name());
        // Beside the lock, since Windows lets no one read a locked file.
        std::fs::write(folder.join("holder"), &holder)?;
        Ok(Some(Lock { file, holder }))
    }

    /// The lock for what all projects share. Each holder has it only for a moment, so this waits.
    pub fn on_home(storage: &Path) -> io::Result<Lock> {
        let started = Instant::now();
        while started.elapsed() < LONGEST_WAIT_FOR_HOME {
            if let Some(lock) = Lock::try_take(&storage.join("shared"), "a change in the home")? {
                return Ok(lock);
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    /// Who took the lock on `folder` last.
    pub fn holder(folder: &Path) -> io::Result<String> {
        std::fs::read_to_string(folder.join("holder"))
    }

    /// The file system's time, which is the clock that stamps files.
    pub fn file_time(&self) -> io::Result<i64> {
        let mut file = &self.file;
        file.rewind()?;
        file.write_all(b"\n")?;
        Ok(system::stamp(&file.metadata()?).modified)
    }
}

impl Drop for Lock {
    /// A child that another thread has just forked shares the handle, so closing it would not be enough.
    fn drop(&mut self) {
        let _ = system::unlock(&self.file);
    }
}
