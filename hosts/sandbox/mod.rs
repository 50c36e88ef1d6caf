//! Confines the commands that a bundle runs: bubblewrap where it works, else Landlock with seccomp.

// Only Linux has a backend, so elsewhere nothing reads the policy.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

#[cfg(target_os = "linux")]
mod bubblewrap;
mod git_guard;
#[cfg(target_os = "linux")]
mod landlock;
mod policy;

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, MutexGuard, PoisonError};

use forge_core::{Environment, Launcher};
use serde::Deserialize;

use git_guard::GitGuard;
use policy::Policy;

/// The `sandbox` section of the user's settings.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// Use only this backend.
    pub backend: Option<Kind>,
    /// More paths that commands may write.
    pub writable: Vec<PathBuf>,
    /// More paths that commands may not read.
    pub hidden: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Bubblewrap,
    Landlock,
}

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("no sandbox works here: {0}")]
    Unavailable(String),
    #[error("cannot prepare the sandbox: {0}")]
    Io(#[from] io::Error),
}

trait Backend: Send + Sync {
    fn name(&self) -> &'static str;
    fn keeps_git_read_only(&self) -> bool;
    fn command(&self, policy: &Policy, program: &OsStr) -> Command;
}

/// A sandbox that has been seen to work on this machine, for one project.
pub struct Sandbox {
    backend: Box<dyn Backend>,
    policy: Policy,
    /// Held while a command runs.
    git_guard: Mutex<Option<GitGuard>>,
}

impl Sandbox {
    pub fn new(env: &Environment, settings: &SandboxSettings) -> Result<Self, SandboxError> {
        let policy = Policy::new(env, settings)?;
        let backend = find_backend(&policy, settings.backend).map_err(SandboxError::Unavailable)?;
        Ok(Self { backend, policy, git_guard: Mutex::default() })
    }

    pub fn name(&self) -> &'static str {
        self.backend.name()
    }

    fn git_guard(&self) -> MutexGuard<'_, Option<GitGuard>> {
        self.git_guard.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Launcher for Sandbox {
    fn command(&self, program: &OsStr, args: &[OsString]) -> io::Result<Command> {
        if !self.backend.keeps_git_read_only() {
            *self.git_guard() = Some(GitGuard::save(&self.policy.root)?);
        }
        let mut command = self.backend.command(&self.policy, program);
        command.args(args).envs(self.policy.variables());
        command.env_remove("SSH_AUTH_SOCK").env_remove("DBUS_SESSION_BUS_ADDRESS");
        crate::keys::withhold(&mut command);
        Ok(command)
    }

    fn after_command(&self) -> Result<(), String> {
        self.git_guard().take().map_or(Ok(()), |guard| guard.restore())
    }
}

#[cfg(target_os = "linux")]
fn find_backend(policy: &Policy, only: Option<Kind>) -> Result<Box<dyn Backend>, String> {
    let mut reasons = Vec::new();
    for kind in only.map_or(vec![Kind::Bubblewrap, Kind::Landlock], |kind| vec![kind]) {
        let probed = match kind {
            Kind::Bubblewrap => bubblewrap::probe(policy),
            Kind::Landlock => landlock::probe(policy),
        };
        match probed {
            Ok(backend) => return Ok(backend),
            Err(reason) => reasons.push(reason),
        }
    }
    Err(reasons.join("; "))
}

#[cfg(not(target_os = "linux"))]
fn find_backend(_: &Policy, _: Option<Kind>) -> Result<Box<dyn Backend>, String> {
    Err("bubblewrap and Landlock exist only on Linux".into())
}

/// Starts a command that does nothing, since only that shows whether the kernel allows a backend.
fn try_out(backend: impl Backend + 'static, policy: &Policy) -> Result<Box<dyn Backend>, String> {
    let mut trial = backend.command(policy, OsStr::new("/bin/sh"));
    let reason = match trial.args(["-c", ":"]).current_dir(&policy.root).output() {
        Ok(output) if output.status.success() => return Ok(Box::new(backend)),
        Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
        Err(error) => error.to_string(),
    };
    Err(format!("{} does not start ({reason})", backend.name()))
}
