//! What a sandboxed command may write and may not read, whichever backend enforces it.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use forge_core::Environment;
use tempfile::TempDir;

use super::SandboxSettings;

/// Under the user's home.
const KEYS: &[&str] = &[
    ".ssh",
    ".gnupg",
    ".aws",
    ".azure",
    ".kube",
    ".docker",
    ".forge",
    ".netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".git-credentials",
    ".password-store",
    ".vault-token",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".local/share/keyrings",
    ".cache/huggingface/token",
];

/// A tool's folder, and the parts of it that a build writes. Its programs and settings are left out,
/// since they would later run unconfined.
struct Cache {
    variable: &'static str,
    default: &'static str,
    parts: &'static [&'static str],
}

const CARGO: Cache = Cache {
    variable: "CARGO_HOME",
    default: ".cargo",
    parts: &["registry", "git", ".package-cache", ".package-cache-mutate", ".global-cache"],
};

const CACHES: &[Cache] = &[
    CARGO,
    Cache { variable: "npm_config_cache", default: ".npm", parts: &["_cacache", "_logs"] },
    Cache { variable: "XDG_CACHE_HOME", default: ".cache", parts: &["go-build", "pip", "uv", "ccache"] },
    Cache { variable: "GRADLE_USER_HOME", default: ".gradle", parts: &["caches"] },
];

/// Variables that name a folder of build output.
const OUTPUT_VARIABLES: &[&str] = &["CARGO_TARGET_DIR", "GOCACHE"];

/// All paths exist and have no links in them.
pub(super) struct Policy {
    pub root: PathBuf,
    temp: TempDir,
    caches: Vec<PathBuf>,
    hidden: Vec<PathBuf>,
}

impl Policy {
    pub fn new(forge: &Environment, settings: &SandboxSettings) -> io::Result<Self> {
        let root = &forge.root;
        let home = env::home_dir().unwrap_or_else(|| PathBuf::from("/"));
        let folder = |cache: &Cache| env::var_os(cache.variable).map_or(home.join(cache.default), PathBuf::from);
        let from_home = |path: &PathBuf| home.join(path.strip_prefix("~").unwrap_or(path));

        let caches = CACHES
            .iter()
            .flat_map(|cache| cache.parts.iter().map(|part| folder(cache).join(part)))
            .chain(OUTPUT_VARIABLES.iter().filter_map(env::var_os).map(|path| root.join(path)))
            .chain(settings.writable.iter().map(from_home));
        let hidden = KEYS
            .iter()
            .map(|name| home.join(name))
            .chain(["credentials", "credentials.toml"].map(|name| folder(&CARGO).join(name)))
            .chain([forge.home.clone(), forge.storage.clone()])
            .chain(settings.hidden.iter().map(from_home));
        Ok(Self {
            root: root.clone(),
            temp: crate::keys::private_folder("forge-sandbox-")?,
            caches: existing(caches),
            hidden: hidden.collect(),
        })
    }

    /// Looked up for each command, because Forge's home may be made after the sandbox is.
    pub fn hidden(&self) -> Vec<PathBuf> {
        existing(&self.hidden)
    }

    /// The repository that the project belongs to: outside it, for a worktree or a sub-folder.
    pub fn repository(&self) -> Option<PathBuf> {
        let dot_git = self.root.ancestors().map(|folder| folder.join(".git")).find(|path| path.exists())?;
        let Ok(pointer) = fs::read_to_string(&dot_git) else { return dot_git.canonicalize().ok() };
        let own = dot_git.parent()?.join(pointer.strip_prefix("gitdir:")?.trim());
        let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
        own.join(common.trim()).canonicalize().ok()
    }

    pub fn writable(&self) -> impl Iterator<Item = &Path> {
        self.caches.iter().map(PathBuf::as_path).chain([self.root.as_path(), self.temp.path()])
    }

    /// Points tools at the private folder.
    pub fn variables(&self) -> Vec<(&'static str, PathBuf)> {
        let temp = self.temp.path();
        let mut variables = vec![("TMPDIR", temp.to_owned())];
        // Go refuses to build without a cache, and could not create its usual one.
        if !self.caches.iter().any(|cache| cache.ends_with("go-build")) {
            variables.push(("GOCACHE", temp.join("go-build")));
        }
        variables
    }
}

pub(super) fn existing(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<PathBuf> {
    let mut found: Vec<_> = paths.into_iter().filter_map(|path| path.as_ref().canonicalize().ok()).collect();
    found.sort();
    found.dedup();
    found
}
