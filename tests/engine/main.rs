//! The engine and the command line, tested from outside.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod cases;
mod command_line;
mod docs;
mod history;
mod library;
mod limits;
mod packets;
#[path = "../support/project.rs"]
mod project;
mod properties;
#[path = "../support/skip.rs"]
mod skip;
#[cfg(feature = "net")]
mod url;
