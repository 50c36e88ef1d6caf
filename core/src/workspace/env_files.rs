//! Learning the secret values in the env files that Forge meets.

use super::{ProjectPath, Workspace, locked};
use crate::history::{History, HistoryError};
use crate::secrets::SecretFile;
use crate::text::Text;

impl Workspace<'_> {
    /// Reads the root's env files, and all that this or an earlier run has met, as they are now.
    pub(crate) fn learn_env_files(&self) {
        let root =
            self.env.root.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let in_root = root.map(|name| ProjectPath::root().child(name));
        let remembered = self
            .history
            .as_ref()
            .ok()
            .and_then(|history| history.env_files().ok())
            .unwrap_or_default();
        let met = std::mem::take(&mut *locked(&self.env_files));
        in_root.chain(remembered).chain(met).for_each(|path| self.meet(&path));
    }

    pub(super) fn meet(&self, path: &ProjectPath) {
        if self.secrets.kind_of(path.as_path()) != Some(SecretFile::Env)
            || !locked(&self.env_files).insert(path.clone())
        {
            return;
        }
        // Resolving makes a link's target secret too. Its values count even if it is outside the root.
        let _ = self.resolve(&path.to_string());
        let file = self.disk.absolute(path);
        let readable = file
            .metadata()
            .is_ok_and(|found| found.is_file() && found.len() <= self.env.limits.parse_bytes);
        if let Some(text) = readable.then(|| Text::decode(std::fs::read(file).ok()?)).flatten() {
            self.secrets.learn_env_file(text.as_str());
        }
    }

    pub(crate) fn remember_env_files(&self, history: &History) -> Result<(), HistoryError> {
        locked(&self.env_files).iter().try_for_each(|path| history.add_env_file(path))
    }
}
