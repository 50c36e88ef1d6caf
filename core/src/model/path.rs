//! Paths that are known to lie inside the root.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Component, Path, PathBuf, is_separator};
use std::sync::Arc;

use unicode_normalization::UnicodeNormalization;

/// What SQLite adds to a database's name for the files that belong to it.
const JOURNAL_SUFFIXES: [&str; 3] = ["-journal", "-shm", "-wal"];

/// A path from the root with no `..` in it, and no link before its last part. The root itself is `.`.
#[derive(Clone, Debug, Eq)]
pub struct ProjectPath(Arc<Path>);

impl ProjectPath {
    pub fn root() -> ProjectPath {
        ProjectPath(Path::new("").into())
    }

    /// `None`, unless `path` is made of plain names.
    pub(crate) fn new(path: &Path) -> Option<ProjectPath> {
        let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
        is_plain.then(|| ProjectPath(path.into()))
    }

    pub fn as_path(&self) -> &Path {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.bytes().is_empty()
    }

    pub fn name(&self) -> std::borrow::Cow<'_, str> {
        // Walks ask this of every path, and `Path` would parse all of it.
        String::from_utf8_lossy(self.bytes().rsplit(|&byte| is_separator(byte.into())).next().unwrap_or_default())
    }

    /// The same for all the spellings that a disk which ignores case and Unicode form takes for one.
    pub(crate) fn folded(&self) -> String {
        fold(&self.0.to_string_lossy())
    }

    /// With `name` as its last part, if that is another spelling of the same.
    pub fn respelled(&self, name: &str) -> Option<ProjectPath> {
        let own = self.name();
        (name != own && fold(name) == fold(&own)).then(|| ProjectPath(self.0.with_file_name(name).into()))
    }

    /// The database that it would be a journal of, or else itself.
    pub fn database(&self) -> ProjectPath {
        let name = self.name();
        match JOURNAL_SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)) {
            Some(database) if !database.trim_matches('.').is_empty() => {
                ProjectPath(self.0.with_file_name(database).into())
            }
            _ => self.clone(),
        }
    }

    /// Its database, and each journal that one may have.
    pub fn database_files(&self) -> impl Iterator<Item = ProjectPath> + use<> {
        let database = self.database();
        [""].into_iter().chain(JOURNAL_SUFFIXES).map(move |suffix| {
            let mut path = database.0.as_os_str().to_owned();
            path.push(suffix);
            ProjectPath(Path::new(&path).into())
        })
    }

    /// How many parts it has.
    pub fn depth(&self) -> usize {
        self.0.iter().count()
    }

    /// Whether it is `folder`, or somewhere under it.
    pub fn is_within(&self, folder: &ProjectPath) -> bool {
        self.0.starts_with(&folder.0)
    }

    pub fn parent(&self) -> Option<ProjectPath> {
        self.0.parent().map(|parent| ProjectPath(parent.into()))
    }

    /// The folders above it, outermost first, without the root.
    pub(crate) fn folders(&self) -> Vec<ProjectPath> {
        let mut folders: Vec<_> = std::iter::successors(self.parent(), ProjectPath::parent).collect();
        folders.pop();
        folders.reverse();
        folders
    }

    pub(crate) fn child(&self, name: impl AsRef<OsStr>) -> ProjectPath {
        let mut path = PathBuf::with_capacity(self.bytes().len() + 1 + name.as_ref().len());
        path.extend([self.0.as_os_str(), name.as_ref()]);
        ProjectPath(path.into())
    }

    /// Where it would be if `from`, which holds it, were at `to`.
    pub fn rebase(&self, from: &ProjectPath, to: &ProjectPath) -> ProjectPath {
        let inner = self.0.strip_prefix(&from.0).unwrap_or(&self.0);
        ProjectPath(to.0.iter().chain(inner).collect::<PathBuf>().into())
    }

    fn bytes(&self) -> &[u8] {
        self.0.as_os_str().as_encoded_bytes()
    }
}

fn fold(text: &str) -> String {
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.nfd().flat_map(char::to_lowercase).collect() }
}

impl PartialEq for ProjectPath {
    fn eq(&self, other: &Self) -> bool {
        self.bytes() == other.bytes()
    }
}

impl std::hash::Hash for ProjectPath {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.bytes().hash(state);
    }
}

impl Ord for ProjectPath {
    /// Tree order: what a folder holds comes straight after it. This is `Path`'s order, without its parsing.
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        let rank = |byte: u8| if byte == std::path::MAIN_SEPARATOR as u8 { 0 } else { byte };
        let (ours, theirs) = (self.bytes(), other.bytes());
        let differing = ours.iter().zip(theirs).find(|(a, b)| a != b);
        differing.map_or(ours.len().cmp(&theirs.len()), |(a, b)| rank(*a).cmp(&rank(*b)))
    }
}

impl PartialOrd for ProjectPath {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.is_root() {
            f.write_str(".")
        } else {
            f.write_str(&self.0.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        }
    }
}
