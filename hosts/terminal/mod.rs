//! What the interactive hosts share: safe styled lines, keys, a pager, a spinner, the preview and
//! question that approve a bundle, and the summary of a run.

mod keyboard;
mod line;
mod pager;
mod preview;
mod question;
mod screen;
pub mod signals;
mod spinner;
mod summary;

pub use keyboard::{Input, Keyboard};
pub use line::{Line, Tone};
pub use question::ask_and_run;
pub use screen::Screen;
pub use spinner::{Spinner, with_progress};
pub use summary::summary;
