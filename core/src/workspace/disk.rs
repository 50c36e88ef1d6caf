//! The project's files as they are on disk. Content is opened through a handle on the root, so that a link which
//! appears after a path was resolved still cannot lead out of it.

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, OpenOptions};

use super::{Kind, Node, ProjectPath};
use crate::hash::Hash;

/// What the file system says about a file without reading it. Times are in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub size: u64,
    pub inode: u64,
    pub modified: i64,
    pub changed: i64,
}

impl Stamp {
    #[cfg(unix)]
    pub fn of(metadata: &Metadata) -> Stamp {
        use std::os::unix::fs::MetadataExt;
        let nanos = |seconds: i64, nanos: i64| seconds.saturating_mul(1_000_000_000).saturating_add(nanos);
        let (modified, changed) =
            (nanos(metadata.mtime(), metadata.mtime_nsec()), nanos(metadata.ctime(), metadata.ctime_nsec()));
        Stamp { size: metadata.len(), inode: metadata.ino(), modified, changed }
    }

    #[cfg(not(unix))]
    pub fn of(metadata: &Metadata) -> Stamp {
        let since = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        let modified = since.map_or(0, |since| since.as_nanos() as i64);
        Stamp { size: metadata.len(), inode: 0, modified, changed: modified }
    }

    /// Whether a write after `now` would give another stamp. Within one tick of the file system's clock it need not.
    pub fn is_settled(self, now: i64) -> bool {
        let tick = if self.changed % 1_000_000_000 == 0 { 2_000_000_000 } else { 20_000_000 };
        self.changed.saturating_add(tick) < now
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Meta {
    pub kind: Kind,
    pub mode: Option<u32>,
    pub stamp: Stamp,
}

impl Meta {
    /// Leaves out the change time, which replacing another name of a hard-linked file moves.
    pub fn unchanged(was: Option<Meta>, is: Option<Meta>) -> bool {
        let telling = |meta: Meta| {
            (meta.kind, (meta.kind != Kind::Folder).then_some((meta.mode, Stamp { changed: 0, ..meta.stamp })))
        };
        was.map(telling) == is.map(telling)
    }
}

pub(super) fn kind_of(file_type: std::fs::FileType) -> Kind {
    match () {
        () if file_type.is_file() => Kind::File,
        () if file_type.is_dir() => Kind::Folder,
        () if file_type.is_symlink() => Kind::Link,
        () => Kind::Special,
    }
}

pub(super) struct Disk {
    root: PathBuf,
    pub dir: Dir,
}

impl Disk {
    pub fn open(root: &Path) -> io::Result<Disk> {
        Ok(Disk { root: root.to_owned(), dir: Dir::open_ambient_dir(root, cap_std::ambient_authority())? })
    }

    pub fn absolute(&self, path: &ProjectPath) -> PathBuf {
        self.root.join(path.as_path())
    }

    /// For a path whose folders are known to be real ones.
    pub fn meta(&self, path: &ProjectPath) -> io::Result<Option<Meta>> {
        let metadata = match self.absolute(path).symlink_metadata() {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            metadata => metadata?,
        };
        let kind = kind_of(metadata.file_type());
        #[cfg(unix)]
        let mode = (kind != Kind::Link).then(|| std::os::unix::fs::MetadataExt::mode(&metadata) & 0o7777);
        #[cfg(not(unix))]
        let mode = None;
        Ok(Some(Meta { kind, mode, stamp: Stamp::of(&metadata) }))
    }

    /// For a path from history, where a link may since have taken a folder's place.
    pub fn meta_without_links(&self, path: &ProjectPath) -> io::Result<Option<Meta>> {
        for folder in path.folders() {
            if self.meta(&folder)?.is_none_or(|meta| meta.kind != Kind::Folder) {
                return Ok(None);
            }
        }
        self.meta(path)
    }

    pub fn open_file(&self, path: &ProjectPath) -> io::Result<File> {
        let mut options = OpenOptions::new();
        // If a pipe has taken the file's place, opening it must not wait for a writer.
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits().cast_signed());
        Ok(self.dir.open_with(path.as_path(), options.read(true))?.into_std())
    }

    pub fn link_target(&self, path: &ProjectPath) -> io::Result<Vec<u8>> {
        Ok(self.absolute(path).read_link()?.into_os_string().into_encoded_bytes())
    }

    pub fn node(&self, path: &ProjectPath) -> io::Result<Option<Node>> {
        let Some(Meta { kind, mode, .. }) = self.meta_without_links(path)? else { return Ok(None) };
        let hash = match kind {
            Kind::File => Some(Hash::of_stream(self.open_file(path)?)?),
            Kind::Link => Some(Hash::of(&self.link_target(path)?)),
            Kind::Folder | Kind::Special => None,
        };
        Ok(Some(Node { kind, mode, hash }))
    }
}
