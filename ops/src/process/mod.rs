//! Running a child process to its end, or to its deadline, and leaving none of its group behind.

mod capture;
mod screen;

use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use forge_core::Context;
use process_wrap::std::CommandWrap;

use capture::Capture;

const POLL: Duration = Duration::from_millis(20);
const PROGRESS_PAUSE: Duration = Duration::from_millis(50);
const PROGRESS_BYTES: usize = 4096;
/// A daemon that left the group may hold the pipes open for ever.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Interrupted,
}

pub struct Finished {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
}

pub fn run(cx: &Context, mut command: Command, timeout: Duration) -> io::Result<Finished> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut command = CommandWrap::from(command);
    // In a session of its own it has no terminal to ask for a password on.
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessSession);
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let mut child = command.spawn()?;

    let (sender, chunks) = mpsc::sync_channel(16);
    let draining =
        drain(child.stdout().take(), 0, sender.clone()).and_then(|()| drain(child.stderr().take(), 1, sender));
    let mut capture = Capture::new(usize::try_from(cx.env.limits.output_bytes).unwrap_or(usize::MAX));
    let started = Instant::now();
    let (mut recent, mut has_news, mut told) = (Vec::new(), false, started);
    let mut pause = Duration::from_micros(50);
    let ending = draining.and_then(|()| {
        loop {
            match chunks.recv_timeout(POLL) {
                Ok((stream, chunk)) => {
                    if cx.env.observer.is_some() {
                        recent.extend(&chunk);
                        recent.drain(..recent.len().saturating_sub(PROGRESS_BYTES));
                        has_news = true;
                    }
                    capture.add(stream, chunk);
                }
                Err(RecvTimeoutError::Timeout) => {}
                // The pipes close a moment before the process can be waited for.
                Err(RecvTimeoutError::Disconnected) => {
                    std::thread::sleep(pause);
                    pause = (pause * 2).min(POLL);
                }
            }
            if has_news && told.elapsed() >= PROGRESS_PAUSE {
                cx.progress(&screen::render([recent.clone()]));
                (has_news, told) = (false, Instant::now());
            }
            match child.try_wait()? {
                Some(status) => break Ok(Ending::Exited(status)),
                None if cx.env.is_cancelled() => break Ok(Ending::Interrupted),
                None if started.elapsed() >= timeout => break Ok(Ending::TimedOut),
                None => {}
            }
        }
    });
    // This fails only when nothing of the group is left.
    let _ = child.start_kill();
    let _ = child.wait();

    let deadline = Instant::now() + LAST_WORDS;
    while let Some((stream, chunk)) =
        deadline.checked_duration_since(Instant::now()).and_then(|left| chunks.recv_timeout(left).ok())
    {
        capture.add(stream, chunk);
    }
    let [stdout, stderr] = capture.finish();
    Ok(Finished { ending: ending?, stdout, stderr })
}

/// Both pipes are read at once, so that a child never blocks on a full one.
fn drain(
    pipe: Option<impl Read + Send + 'static>,
    stream: usize,
    sender: SyncSender<(usize, Vec<u8>)>,
) -> io::Result<()> {
    let Some(mut pipe) = pipe else { return Ok(()) };
    let forward = move || {
        let mut buffer = vec![0; 64 << 10];
        loop {
            match pipe.read(&mut buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Ok(length @ 1..) if sender.send((stream, buffer[..length].to_vec())).is_ok() => {}
                _ => break,
            }
        }
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(forward).map(drop)
}
