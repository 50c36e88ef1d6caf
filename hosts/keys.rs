//! Keeping secrets out of what hosts themselves pass on.

use std::io;
use std::process::Command;

use forge_core::Environment;
use forge_core::history::History;
use forge_core::secrets::Secrets;
use forge_core::workspace::Workspace;
use tempfile::TempDir;

/// The variables that hold the keys of model services.
pub const SERVICE_VARIABLES: &[&str] = &[
    "ANTHROPIC_API_KEY",
    "COHERE_API_KEY",
    "CO_API_KEY",
    "DEEPSEEK_API_KEY",
    "FIREWORKS_API_KEY",
    "FORGE_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "GROQ_API_KEY",
    "LLAMA_API_KEY",
    "LOCALAI_API_KEY",
    "MISTRAL_API_KEY",
    "OPENAI_API_KEY",
    "OPENROUTER_API_KEY",
    "PERPLEXITY_API_KEY",
    "TOGETHER_API_KEY",
    "VLLM_API_KEY",
    "XAI_API_KEY",
];

/// `text` as a packet would show it.
pub fn mask(env: &Environment, text: &str) -> String {
    with_secrets(env, |secrets| secrets.mask(text).into_owned())
}

pub fn with_secrets<T>(env: &Environment, work: impl FnOnce(&Secrets) -> T) -> T {
    let history = History::peek(env).map_err(Into::into);
    match Workspace::open(env, history.as_ref().map_err(Clone::clone)) {
        Ok(workspace) => work(workspace.secrets()),
        Err(_) => work(&Secrets::new(env.mask_secrets, &env.secret_values)),
    }
}

/// A temporary folder that only the user can enter. Its path has no links in it.
pub fn private_folder(prefix: &str) -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix(prefix).tempdir_in(std::env::temp_dir().canonicalize()?)
}

/// Takes the keys of model services out of a child's variables.
pub fn withhold(command: &mut Command) {
    for name in SERVICE_VARIABLES {
        command.env_remove(name);
    }
}
