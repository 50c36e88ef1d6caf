//! `forge.json`, in Forge's home. Portable Forge's keys keep their meaning. Nothing is ever read from a project.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use forge_core::{Environment, Limits, Text};
use forge_ops::process::{Shell, ShellError};
use serde::Deserialize;

use crate::clip::clipboard::ClipboardSettings;
use crate::hooks::HookSettings;
use crate::sandbox::SandboxSettings;

const VERSION: u32 = 1;

#[derive(Debug, thiserror::Error)]
pub enum SettingsError {
    #[error("{0}")]
    Unreadable(#[from] io::Error),
    #[error("it is not text")]
    NotText,
    #[error("{0}")]
    Invalid(#[from] serde_json::Error),
    #[error("its config_version is {0}, and this Forge reads version {VERSION}")]
    Version(u32),
    #[error("its budget is under {} bytes", Environment::SMALLEST_BUDGET)]
    Budget,
    #[error("{0}")]
    Shell(#[from] ShellError),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    config_version: Option<u32>,
    pub storage: Storage,
    /// Portable Forge's switches, none of which Forge has a use for.
    #[serde(rename = "features")]
    _features: BTreeMap<String, bool>,
    pub paths: Paths,
    pub budget: Option<usize>,
    pub clipboard: ClipboardSettings,
    pub limits: Limits,
    pub show_secrets: bool,
    pub shell: Option<PathBuf>,
    pub sandbox: SandboxSettings,
    pub hooks: HookSettings,
    #[cfg(feature = "mcp")]
    #[serde(rename = "mcpServers")]
    pub mcp_servers: crate::call::ServerTable,
    #[cfg(not(feature = "mcp"))]
    #[serde(rename = "mcpServers")]
    _mcp_servers: serde_json::Value,
    #[cfg(feature = "agent")]
    pub agent: crate::agent::AgentSettings,
    /// One settings file serves builds with agent mode and without.
    #[cfg(not(feature = "agent"))]
    #[serde(rename = "agent")]
    _agent: serde_json::Value,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Storage {
    pub max_runs: Option<usize>,
}

/// Relative to the home.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Paths {
    #[serde(rename = "default_project_root")]
    _default_project_root: Option<PathBuf>,
    pub storage_root: Option<PathBuf>,
    pub aliases_path: Option<PathBuf>,
}

impl Settings {
    pub fn load(file: &Path) -> Result<Settings, SettingsError> {
        let text = Text::decode(std::fs::read(file)?).ok_or(SettingsError::NotText)?;
        let settings: Settings = serde_json::from_str(text.as_str())?;
        settings.shell.as_deref().map(Shell::named).transpose()?;
        match settings {
            Settings { config_version: Some(version), .. } if version != VERSION => {
                Err(SettingsError::Version(version))
            }
            Settings { budget: Some(budget), .. } if budget < Environment::SMALLEST_BUDGET => {
                Err(SettingsError::Budget)
            }
            _ => Ok(settings),
        }
    }
}
