//! How commands start: in a sandbox or not, and with the keys of model services or without.

use std::ffi::{OsStr, OsString};
use std::io;
use std::process::Command;
use std::sync::Arc;

use forge_core::{DirectLauncher, Environment, Launcher};

use crate::keys;
use crate::sandbox::{Sandbox, SandboxError, SandboxSettings};

/// What the host and its flags ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sandboxing {
    /// The person carries each bundle, and its commands run as their own would.
    Personal,
    Required,
    /// A model drives. Where no sandbox works, each command needs approval; the text is the command line that waives it.
    Preferred {
        waiver: &'static str,
    },
    /// A model drives, and the person has turned the sandbox off.
    Waived,
}

/// What came of that on this machine.
#[derive(Clone)]
pub enum Confinement {
    Personal,
    Sandbox(Arc<Sandbox>),
    Waived,
    Missing { why: String, waiver: &'static str },
}

impl Confinement {
    pub fn new(wanted: Sandboxing, env: &Environment, settings: &SandboxSettings) -> Result<Self, SandboxError> {
        let sandbox = || Sandbox::new(env, settings).map(|sandbox| Confinement::Sandbox(Arc::new(sandbox)));
        match wanted {
            Sandboxing::Personal => Ok(Confinement::Personal),
            Sandboxing::Waived => Ok(Confinement::Waived),
            Sandboxing::Required => sandbox(),
            Sandboxing::Preferred { waiver } => {
                Ok(sandbox().unwrap_or_else(|error| Confinement::Missing { why: error.to_string(), waiver }))
            }
        }
    }

    /// `None` leaves the environment's own.
    pub(super) fn launcher(&self) -> Option<Arc<dyn Launcher>> {
        match self {
            Confinement::Personal => None,
            Confinement::Sandbox(sandbox) => Some(sandbox.clone()),
            Confinement::Waived | Confinement::Missing { .. } => Some(Arc::new(WithoutKeys)),
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Confinement::Sandbox(sandbox) => sandbox.name(),
            Confinement::Personal | Confinement::Waived => "off",
            Confinement::Missing { .. } => "none",
        }
    }
}

struct WithoutKeys;

impl Launcher for WithoutKeys {
    fn command(&self, program: &OsStr, args: &[OsString]) -> io::Result<Command> {
        let mut command = DirectLauncher.command(program, args)?;
        keys::withhold(&mut command);
        Ok(command)
    }
}
