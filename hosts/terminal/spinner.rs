//! What is running, for how long, and its last lines; erased when it ends.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use forge_core::Event;
use forge_core::wording::clip;

use super::keyboard::next_event;
use super::{Input, Line, Screen, Tone, signals};

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const FRAME: Duration = Duration::from_millis(100);
const TAIL_LINES: usize = 4;
const LINE_BYTES: usize = 1000;

struct State {
    label: String,
    since: Instant,
    tail: String,
    done: bool,
}

/// Tells a [`Spinner`] what is going on, from any thread.
#[derive(Clone)]
struct Progress(Arc<Mutex<State>>);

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

    /// Shows the last few lines of `text` under the label, in place of those before.
    pub fn output(&self, text: &str) {
        text.clone_into(&mut self.state().tail);
    }

    fn observe(&self, event: Event) {
        match event {
            Event::Waiting { holder } => self.begin(format!("Waiting for {holder}")),
            Event::OpStarted { name, target, .. } => {
                self.begin(format!("{name} {}", clip(target, LINE_BYTES)));
            }
            Event::Output { tail } => self.output(tail),
            Event::Snapshot { done, total } => {
                let saving = format!("saving files for undo: {done}/{total}");
                self.output(if done < total { &saving } else { "" });
            }
            Event::OpFinished { .. } => {}
        }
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
        let state = State { label: label.into(), since: Instant::now(), tail: String::new(), done: false };
        let progress = Progress(Arc::new(Mutex::new(state)));
        let shared = progress.clone();
        let painter = screen.is_terminal().then(|| thread::spawn(move || paint(screen, &shared)));
        Self { progress, painter }
    }

    pub fn observe(&self, event: Event) {
        self.progress.observe(event);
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
    let title = Line::new(Tone::Accent, format!("{frame} "))
        .push(Tone::Dim, format!("{}s ", state.since.elapsed().as_secs()))
        .push(Tone::Plain, &state.label);
    let lines: Vec<_> = state.tail.lines().filter(|line| !line.trim().is_empty()).collect();
    let tail = lines.iter().skip(lines.len().saturating_sub(most));
    let tail = tail.map(|line| Line::new(Tone::Dim, format!("  │ {}", clip(line, LINE_BYTES))));
    std::iter::once(title).chain(tail).collect()
}
