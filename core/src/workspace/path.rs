//! Paths that are known to lie inside the root.

use std::cmp::Ordering;
use std::ffi::OsStr;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::{Kind, Workspace};
use crate::failure::{Failure, Status};
use crate::wording::{nearest, some_of};

const MOST_LINKS: usize = 40;
const LONGEST_PATH: usize = 8192;

/// A path from the root with no `..` in it, and no link before its last part. The root itself is `.`.
#[derive(Clone, Debug, Eq)]
pub struct ProjectPath(Arc<Path>);

impl ProjectPath {
    pub fn root() -> ProjectPath {
        ProjectPath(Path::new("").into())
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<ProjectPath> {
        let path = path_from_bytes(bytes);
        path.components().all(|part| matches!(part, Component::Normal(_))).then(|| ProjectPath(path.into()))
    }

    pub fn as_path(&self) -> &Path {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.bytes().is_empty()
    }

    pub fn name(&self) -> std::borrow::Cow<'_, str> {
        self.0.file_name().unwrap_or_default().to_string_lossy()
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
        ProjectPath(self.0.join(name.as_ref()).into())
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

pub(super) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    return <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into();
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

impl Workspace<'_> {
    /// The path that a bundle's text names, following every link. It need not exist.
    pub fn resolve(&self, text: &str) -> Result<ProjectPath, Failure> {
        self.follow(text, true)
    }

    /// As [`Workspace::resolve`], but a link at the end is meant itself.
    pub fn resolve_link(&self, text: &str) -> Result<ProjectPath, Failure> {
        self.follow(text, false)
    }

    fn follow(&self, text: &str, follow_last: bool) -> Result<ProjectPath, Failure> {
        let invalid = |why: &str| Failure::new(Status::InvalidPath, format!("{text} {why}"));
        let inside = |place: &Path| place.strip_prefix(&self.env.root).ok().map(|path| ProjectPath(path.into()));
        let (mut place, mut rest, mut links) = (self.env.root.clone(), PathBuf::from(text), 0);
        loop {
            if place.as_os_str().len() + rest.as_os_str().len() > LONGEST_PATH {
                return Err(Failure::new(Status::InvalidPath, "The path is longer than any file system allows"));
            }
            let mut parts = rest.components();
            let Some(part) = parts.next() else { break };
            let mut beyond = parts.as_path().to_owned();
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(place.pop()),
                _ => place.push(part),
            }
            if matches!(part, Component::Normal(_)) && (follow_last || !beyond.as_os_str().is_empty()) {
                let target = inside(&place).map_or_else(|| place.read_link().ok(), |path| self.link_target(&path));
                if let Some(target) = target {
                    links += 1;
                    if links > MOST_LINKS {
                        return Err(invalid("goes through a loop of links"));
                    }
                    place.pop();
                    beyond = target.components().chain(beyond.components()).collect();
                }
            }
            rest = beyond;
        }
        let outside = || {
            invalid(if links > 0 { "leads through a link to outside the project" } else { "is outside the project" })
        };
        let path = inside(&place).filter(|_| !text.starts_with("~/"));
        let path = path.ok_or_else(|| outside().hint("Paths start at the project's root. `MAP .` shows it."))?;
        if self.is_forges_own(&path) {
            return Err(invalid("is in Forge's own folder"));
        }
        if links > 0 {
            self.secrets.link(Path::new(text), path.as_path());
        }
        Ok(path)
    }

    /// Fails unless ops may change `path`.
    pub fn check_writable(&self, path: &ProjectPath) -> Result<(), Failure> {
        let (status, why) = if path.is_root() {
            (Status::InvalidPath, "is the project's root")
        } else if path.0.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
            (Status::InvalidPath, "belongs to git, and Forge writes nothing there")
        } else if self.is_forges_own(path) {
            (Status::InvalidPath, "is in Forge's own folder")
        } else if self.is_protected(path) {
            (Status::Refused, "is protected, and must stay as it is")
        } else {
            return Ok(());
        };
        Err(Failure::new(status, format!("{path} {why}")))
    }

    pub(crate) fn is_protected(&self, path: &ProjectPath) -> bool {
        self.env.protected.as_ref().is_some_and(|protected| protected(path.as_path()))
    }

    pub(super) fn is_forges_own(&self, path: &ProjectPath) -> bool {
        self.own_paths.iter().any(|own| path.is_within(own))
    }

    /// The failure for a path that is not there, naming the files that may have been meant.
    pub fn not_found(&self, path: &ProjectPath) -> Failure {
        let failure = Failure::new(Status::NotFound, format!("There is no {path}"));
        let files = self.all_files.get_or_init(|| self.walk(&ProjectPath::root()).files().cloned().collect());
        let name = path.name();
        let wanted = name.rsplit('\\').next().unwrap_or_default().trim_matches(['`', '"', '\'']);
        let parent = path.0.parent();
        let siblings =
            files.iter().filter(|file| file.0.parent() == parent).filter_map(|file| file.0.file_name()?.to_str());
        let sibling = nearest(wanted, siblings).map(|name| ProjectPath(path.0.with_file_name(name).into()));
        let namesakes = files.iter().filter(|file| file.0.file_name().is_some_and(|name| name == wanted)).cloned();
        let mut meant: Vec<_> =
            namesakes.chain(sibling).filter(|file| matches!(self.kind(file), Ok(Some(Kind::File)))).take(5).collect();
        meant.dedup();
        if meant.is_empty() { failure } else { failure.hint(format!("Did you mean {}?", some_of(meant, 5))) }
    }
}

/// Those of Forge's own folders and files that lie inside the root.
pub(super) fn own_paths(env: &crate::Environment) -> Vec<ProjectPath> {
    let real = |path: &Path| {
        let known =
            path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?)));
        known.map(|(above, rest)| above.iter().chain(rest).collect::<PathBuf>())
    };
    let inside = |path: &PathBuf| Some(ProjectPath(real(path)?.strip_prefix(&env.root).ok()?.into()));
    [&env.home, &env.storage, &env.aliases].into_iter().filter_map(inside).collect()
}
