//! The clipboard loop and `forge doctor`, through the real executable.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::panic)]

mod approval;
mod commands;
#[cfg(all(feature = "clipboard", target_os = "linux"))]
mod desktop;
mod doctor;
mod paste;
#[allow(dead_code)]
#[path = "../support/project.rs"]
mod project;
#[path = "../support/pty.rs"]
mod pty;
mod rig;
#[cfg(all(feature = "clipboard", target_os = "linux"))]
#[path = "../support/skip.rs"]
mod skip;
