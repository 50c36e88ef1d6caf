//! The real executable, against a scripted model server on loopback.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "agent")]
mod conversations;
mod customising;
mod fixture;
#[cfg(feature = "agent")]
mod models;
#[cfg(feature = "agent")]
mod permissions;
#[allow(dead_code)]
#[path = "../support/project.rs"]
mod project;
#[cfg(feature = "agent")]
mod providers;
#[cfg(feature = "agent")]
#[path = "../support/pty.rs"]
mod pty;
#[cfg(any(target_os = "linux", target_os = "macos"))]
mod sandbox;
#[cfg(feature = "agent")]
mod server;
#[cfg(any(target_os = "linux", target_os = "macos"))]
#[allow(dead_code)]
#[path = "../support/skip.rs"]
mod skip;
#[cfg(feature = "agent")]
mod tasks;
