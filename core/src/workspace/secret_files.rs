//! Learning the values in the secret files that Forge meets.

use super::{ProjectPath, Workspace, locked};
use crate::history::{History, HistoryError};
use crate::secrets::SecretFile;
use crate::text::Text;

impl Workspace<'_> {
    /// Reads the root's secret files, and all that this or an earlier run has met, as they are now.
    pub(crate) fn learn_secret_files(&self) {
        let root = self.env.root.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        let in_root = root.map(|name| ProjectPath::root().child(name));
        let history = self.history.as_ref().ok();
        self.secrets.recall(history.and_then(|history| history.secret_prints().ok()).unwrap_or_default());
        let remembered = history.and_then(|history| history.secret_files().ok()).unwrap_or_default();
        let met = std::mem::take(&mut *locked(&self.secret_files));
        in_root.chain(remembered).chain(met).for_each(|path| self.meet(&path));
    }

    pub(super) fn meet(&self, path: &ProjectPath) {
        let Some(kind) = self.secrets.kind_of(path.as_path()).filter(|kind| *kind != SecretFile::Git) else {
            return;
        };
        if !locked(&self.secret_files).insert(path.clone()) {
            return;
        }
        // Resolving makes a link's target secret too. Its values count even if it is outside the root.
        let _ = self.resolve(&path.to_string());
        let file = self.disk.absolute(path);
        let readable = file.metadata().is_ok_and(|found| found.is_file() && found.len() <= self.env.limits.parse_bytes);
        if let Some(text) = readable.then(|| Text::decode(std::fs::read(file).ok()?)).flatten() {
            self.secrets.learn_file(kind, text.as_str());
        }
    }

    pub(crate) fn remember_secret_files(&self, history: &History) -> Result<(), HistoryError> {
        locked(&self.secret_files).iter().try_for_each(|path| history.add_secret_file(path))?;
        self.secrets.new_prints().iter().try_for_each(|print| history.add_secret_print(print))
    }
}
