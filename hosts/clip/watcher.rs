//! Notices new text on the clipboard. Each look is on a thread, so that keys work while one hangs.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::clipboard::{Clipboard, ClipboardError, Fingerprint};

/// A clipboard that is slow to read is read less often, but at least this often.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

struct Look {
    thread: JoinHandle<(Result<String, ClipboardError>, Duration)>,
    abandoned: Arc<AtomicBool>,
}

pub enum Sighting {
    Text(String),
    /// Told once, however long it lasts.
    Trouble(String),
}

pub struct Watcher {
    clipboard: Arc<Clipboard>,
    look: Option<Look>,
    next_look: Instant,
    /// `None` until a look has shown what was there at the start.
    last: Option<Fingerprint>,
    trouble: Option<String>,
}

impl Watcher {
    pub fn new(clipboard: Arc<Clipboard>) -> Self {
        Self { clipboard, look: None, next_look: Instant::now(), last: None, trouble: None }
    }

    /// Whether the first look has ended, for better or worse.
    pub fn has_looked(&self) -> bool {
        self.last.is_some() || self.trouble.is_some()
    }

    /// Never waits.
    pub fn poll(&mut self) -> Option<Sighting> {
        if self.look.is_none() && Instant::now() >= self.next_look {
            let (clipboard, abandoned) = (Arc::clone(&self.clipboard), Arc::default());
            let (flag, start) = (Arc::clone(&abandoned), Instant::now());
            let thread = thread::spawn(move || (clipboard.read_unless(flag), start.elapsed()));
            self.look = Some(Look { thread, abandoned });
        }
        let (read, took) = self.look.take_if(|look| look.thread.is_finished())?.thread.join().ok()?;
        self.next_look = Instant::now() + self.clipboard.interval().max(took * 2).min(LONGEST_PAUSE);
        match read {
            Ok(text) => {
                self.trouble = None;
                self.sight(text)
            }
            Err(ClipboardError::NotText) => self.sight(String::new()),
            Err(error) => {
                // `xclip` and `wl-paste` fail on an empty clipboard.
                if matches!(error, ClipboardError::Failed { .. }) {
                    self.sight(String::new());
                }
                let told = self.trouble.replace(error.to_string());
                (told != self.trouble).then(|| Sighting::Trouble(error.to_string()))
            }
        }
    }

    fn sight(&mut self, text: String) -> Option<Sighting> {
        // Android shows an app in the background an empty clipboard; the text that comes back is not new.
        if text.trim().is_empty() && self.last.is_some() {
            return None;
        }
        let now = Fingerprint::of(&text);
        self.last.replace(now).filter(|last| *last != now).map(|_| Sighting::Text(text))
    }

    /// Ends a look that is under way: what it saw would be out of date after a write.
    pub fn pause(&mut self) {
        if let Some(look) = self.look.take() {
            look.abandoned.store(true, SeqCst);
            let _ = look.thread.join();
        }
    }

    /// Forge knows that the clipboard held this, so that whatever differs from it is new.
    pub fn knows(&mut self, content: Fingerprint) {
        self.last = Some(content);
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.pause();
    }
}
