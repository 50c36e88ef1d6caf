//! What is running, for how long, and its last lines; erased when it ends.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::keyboard::next_event;
use super::{Input, Line, Screen, Tone, signals};

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const FRAME: Duration = Duration::from_millis(100);
const TAIL_LINES: usize = 4;
const TAIL_BYTES: usize = 8192;

struct State {
    label: String,
    since: Instant,
    tail: Vec<u8>,
    done: bool,
}

/// Tells a [`Spinner`] what is going on, from any thread.
#[derive(Clone)]
pub struct Progress(Arc<Mutex<State>>);

impl Progress {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Something new has begun: the clock and the output start again.
    pub fn begin(&self, label: impl Into<String>) {
        let mut state = self.state();
        (state.label, state.since) = (label.into(), Instant::now());
        state.tail.clear();
    }

    pub fn output(&self, bytes: &[u8]) {
        let tail = &mut self.state().tail;
        tail.extend_from_slice(bytes);
        tail.drain(..tail.len().saturating_sub(TAIL_BYTES));
    }
}

/// Draws until dropped; print nothing meanwhile. Quick work and pipes never see it. In raw mode it
/// also turns Ctrl-C into [`signals::cancel_flag`].
pub struct Spinner {
    progress: Progress,
    painter: Option<JoinHandle<()>>,
}

impl Spinner {
    pub fn start(screen: Screen, label: impl Into<String>) -> Self {
        let state =
            State { label: label.into(), since: Instant::now(), tail: Vec::new(), done: false };
        let progress = Progress(Arc::new(Mutex::new(state)));
        let shared = progress.clone();
        let painter = screen.is_terminal().then(|| thread::spawn(move || paint(screen, &shared)));
        Self { progress, painter }
    }

    pub fn progress(&self) -> Progress {
        self.progress.clone()
    }
}

impl Drop for Spinner {
    fn drop(&mut self) {
        self.progress.state().done = true;
        if let Some(painter) = self.painter.take() {
            painter.thread().unpark();
            let _ = painter.join();
        }
    }
}

fn paint(screen: Screen, progress: &Progress) {
    let raw = crossterm::terminal::is_raw_mode_enabled().unwrap_or(false);
    let mut erase = String::new();
    for frame in FRAMES.into_iter().cycle() {
        thread::park_timeout(FRAME);
        if progress.state().done {
            break;
        }
        while raw && let Some(input) = next_event(Duration::from_millis(1)) {
            if input == Input::Interrupt {
                signals::cancel_flag().store(true, SeqCst);
                break;
            }
        }
        if screen.can_redraw() {
            let (width, height) = screen.size();
            let rows = rows(&progress.state(), frame, TAIL_LINES.min(height.saturating_sub(2)));
            let drawn = rows.iter().map(|row| screen.render(&row.cut(width - 1)) + "\r\n");
            screen.write(&(erase + &drawn.collect::<String>()));
            erase = format!("\x1b[{}A\r\x1b[J", rows.len());
        }
    }
    screen.write(&erase);
}

fn rows(state: &State, frame: char, most: usize) -> Vec<Line> {
    let output = String::from_utf8_lossy(&state.tail);
    // A progress bar redraws its line after a carriage return.
    let lines = output.lines().filter_map(|line| line.rsplit('\r').find(|part| !part.is_empty()));
    let mut rows: Vec<_> = (lines.rev().take(most))
        .map(|line| Line::new(Tone::Dim, format!("  │ {}", without_escapes(line))))
        .collect();
    rows.push(
        Line::new(Tone::Accent, format!("{frame} "))
            .push(Tone::Dim, format!("{}s ", state.since.elapsed().as_secs()))
            .push(Tone::Plain, &state.label),
    );
    rows.reverse();
    rows
}

/// Drops colour and cursor sequences, which [`Line`] would spell out.
fn without_escapes(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts.filter_map(|part| Some(part.split_once(|c| ('@'..='~').contains(&c))?.1));
    std::iter::once(first).chain(rest).collect()
}
