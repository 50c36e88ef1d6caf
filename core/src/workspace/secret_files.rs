//! Learning the values in the secret files that Forge meets.

use std::collections::BTreeSet;
use std::sync::Mutex;

use super::{Files, locked};
use crate::disk;
use crate::environment::Environment;
use crate::failure::{Failure, Status};
use crate::history::{History, HistoryError};
use crate::model::ProjectPath;
use crate::secrets::{SecretFile, Secrets};
use crate::text::Text;

const LARGEST_KEY_FILE: u64 = 64 << 10;

pub(crate) struct SecretFiles {
    pub secrets: Secrets,
    met: Mutex<BTreeSet<ProjectPath>>,
}

impl SecretFiles {
    pub fn new(env: &Environment) -> SecretFiles {
        SecretFiles { secrets: Secrets::new(env.mask_secrets, &env.secret_values), met: Mutex::default() }
    }

    /// Reads the root's secret files, and all that this or an earlier run has met, as they are now.
    pub fn learn(&self, files: &Files) {
        let in_root = files.disk.list(&ProjectPath::root()).unwrap_or_default().into_iter().map(|(path, _)| path);
        let history = files.history().ok();
        self.secrets.recall(history.and_then(|history| history.secret_prints().ok()).unwrap_or_default());
        let remembered = history.and_then(|history| history.secret_files().ok()).unwrap_or_default();
        let met = std::mem::take(&mut *locked(&self.met));
        in_root.chain(remembered).chain(met).for_each(|path| self.meet(files, &path));
    }

    pub fn meet(&self, files: &Files, path: &ProjectPath) {
        let Some(kind) = self.secrets.kind_of(path.as_path()).filter(|kind| *kind != SecretFile::Git) else {
            return;
        };
        if !locked(&self.met).insert(path.clone()) {
            return;
        }
        // Resolving makes a link's target secret too. Its values count even if it is outside the root.
        let _ = files.resolve(&path.to_string());
        let bytes = disk::read_outside(&files.disk.absolute(path), files.env.limits.parse_bytes);
        if let Some(text) = bytes.ok().and_then(Text::decode) {
            self.secrets.learn_file(kind, text.as_str());
        }
    }

    pub fn remember(&self, history: &History) -> Result<(), HistoryError> {
        locked(&self.met).iter().try_for_each(|path| history.add_secret_file(path))?;
        self.secrets.new_prints().iter().try_for_each(|print| history.add_secret_print(print))
    }

    /// Fails if the file `from` holds secrets that would be shown under the name `to`.
    pub fn check_copy(&self, files: &Files, from: &ProjectPath, to: &ProjectPath) -> Result<(), Failure> {
        let is_key_file = || {
            let is_small = files.size(from).is_ok_and(|size| size < LARGEST_KEY_FILE);
            is_small
                && files.open_text(from).is_ok_and(|file| {
                    file.text.as_str().starts_with("-----") && self.secrets.holds_private_key(file.text.as_str())
                })
        };
        let same_sort =
            from.name() == to.name() || to.as_path().extension().is_some_and(|extension| extension == "pem");
        let is_secret = |path: &ProjectPath| self.secrets.is_secret_file(path.as_path());
        if !is_secret(to) && (is_secret(from) || (!same_sort && is_key_file())) {
            let message = format!("{from} holds secrets, and under the name {to} they would be shown");
            return Err(
                Failure::new(Status::Refused, message).hint("Choose a name that is secret too, such as .env.backup.")
            );
        }
        self.meet(files, from);
        Ok(())
    }
}
