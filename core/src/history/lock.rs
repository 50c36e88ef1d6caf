//! Runs that change a project take turns. The system frees the lock of a run that dies.

use std::fs::{File, TryLockError};
use std::io::{self, Seek, Write};
use std::time::{Duration, Instant};

use super::{History, HistoryError, create_private_folder};
use crate::environment::{Environment, Event};
use crate::failure::{Failure, Status};
use crate::wording::count;

pub(crate) struct Lock {
    file: File,
    /// Who has it, as other runs are told.
    pub holder: String,
}

impl Lock {
    /// Nothing, if another run has it.
    pub fn try_take(env: &Environment, doing: &str) -> Result<Option<Lock>, HistoryError> {
        let path = History::file(env).with_file_name("lock");
        create_private_folder(path.parent().unwrap_or(&path))?;
        let file = File::options().create(true).write(true).truncate(false).open(&path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            taken => taken.map_err(io::Error::from)?,
        }
        let holder = format!("process {} ({doing})", std::process::id());
        // Beside the lock, since Windows lets no one read a locked file.
        std::fs::write(path.with_file_name("holder"), &holder)?;
        Ok(Some(Lock { file, holder }))
    }

    pub fn take(env: &Environment, doing: &str) -> Result<Lock, Failure> {
        let (started, mut pause, mut announced) = (Instant::now(), Duration::from_millis(1), false);
        loop {
            if let Some(lock) = Lock::try_take(env, doing)? {
                return Ok(lock);
            }
            let holder = std::fs::read_to_string(History::file(env).with_file_name("holder")).unwrap_or_default();
            if env.parent_run.as_ref() == Some(&holder) {
                let message = "This Forge was started by a RUN in the same project, which has the turn until it ends";
                return Err(Failure::new(Status::Refused, message)
                    .hint("Put these ops in the outer bundle. Reading works here."));
            }
            if env.is_cancelled() || started.elapsed().as_secs() >= env.limits.lock_seconds {
                let waited = count(started.elapsed().as_secs() as usize, "second");
                let message =
                    format!("Gave up after {waited} (limits.lock_seconds): {holder} is changing this project");
                return Err(Failure::new(Status::Refused, message).hint("Send the bundle again when it has ended."));
            }
            if started.elapsed() > Duration::from_millis(300) && !std::mem::replace(&mut announced, true) {
                env.emit(Event::Waiting { holder: &holder });
            }
            std::thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(40));
        }
    }

    /// The file system's time, which is the clock that stamps files.
    pub fn file_time(&self) -> io::Result<i64> {
        let mut file = &self.file;
        file.rewind()?;
        file.write_all(b"\n")?;
        Ok(crate::workspace::Stamp::of(&file.metadata()?).modified)
    }
}

impl Drop for Lock {
    /// A child that another thread has just forked shares the handle, so closing it would not be enough.
    fn drop(&mut self) {
        let _ = self.file.unlock();
    }
}
