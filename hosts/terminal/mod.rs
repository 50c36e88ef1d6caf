//! What the interactive hosts share: safe styled lines, keys, a pager, a spinner, and the preview
//! and question that approve a bundle.

mod keyboard;
mod line;
mod pager;
mod screen;
pub mod signals;
mod spinner;

pub use keyboard::{Input, Keyboard};
pub use line::{Line, Tone, count};
pub use pager::page;
pub use screen::Screen;
pub use spinner::{Progress, Spinner};
