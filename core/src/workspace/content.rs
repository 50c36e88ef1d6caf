//! Reading through the stage.

use std::io::{self, Cursor, Read, Write};
use std::path::PathBuf;
use std::sync::Arc;

use super::disk::Meta;
use super::path::path_from_bytes;
use super::{Kind, Node, ProjectPath, Workspace, locked};
use crate::failure::{Failure, Status};
use crate::hash::Hash;
use crate::history::History;
use crate::limits::Limits;
use crate::secrets::View;
use crate::text::Text;
use crate::wording::size;

/// A file's bytes or a link's target. Only what an op wrote is held in memory.
#[derive(Clone)]
pub(super) enum Content {
    Text(Arc<Text>),
    Bytes(Arc<[u8]>),
    /// That of a file which is on disk until the next commit.
    Disk(ProjectPath),
    Stored(Hash),
}

/// What is at a path, once the stage is committed.
#[derive(Clone)]
pub(super) struct Entry {
    pub kind: Kind,
    pub mode: Option<u32>,
    pub content: Option<Content>,
}

impl From<Node> for Entry {
    fn from(node: Node) -> Entry {
        Entry { kind: node.kind, mode: node.mode, content: node.hash.map(Content::Stored) }
    }
}

/// A text file as it stands at this point of the run.
pub struct TextFile {
    pub path: ProjectPath,
    pub text: Arc<Text>,
    pub(super) mode: Option<u32>,
    /// What the disk had, if the text came from there.
    pub(super) disk: Option<(Meta, Hash)>,
}

impl Workspace<'_> {
    pub(super) fn disk_meta(&self, path: &ProjectPath) -> Result<Option<Meta>, Failure> {
        if let Some(folder) = locked(&self.real_folders).get(path) {
            return Ok(Some(*folder));
        }
        // What is above it must be a folder on disk, not a link, whatever is staged there.
        if let Some(above) = path.parent().filter(|above| !above.is_root())
            && self.disk_meta(&above)?.is_none_or(|above| above.kind != Kind::Folder)
        {
            return Ok(None);
        }
        let meta = self.disk.meta(path).map_err(|error| Failure::io(path, error))?;
        locked(&self.real_folders)
            .extend(meta.filter(|meta| meta.kind == Kind::Folder).map(|meta| (path.clone(), meta)));
        Ok(meta)
    }

    pub(super) fn entry(&self, path: &ProjectPath) -> Result<Option<Entry>, Failure> {
        match self.stage.files.get(path) {
            Some(staged) => Ok(staged.now.clone()),
            None => self.disk_meta(path)?.map(|meta| self.disk_entry(path, meta)).transpose(),
        }
    }

    pub(super) fn disk_entry(&self, path: &ProjectPath, meta: Meta) -> Result<Entry, Failure> {
        let content = match meta.kind {
            Kind::File => Some(Content::Disk(path.clone())),
            Kind::Link => {
                Some(Content::Bytes(self.disk.link_target(path).map_err(|error| Failure::io(path, error))?.into()))
            }
            Kind::Folder | Kind::Special => None,
        };
        Ok(Entry { kind: meta.kind, mode: meta.mode, content })
    }

    /// Nothing, if the path does not exist.
    pub fn kind(&self, path: &ProjectPath) -> Result<Option<Kind>, Failure> {
        Ok(self.entry(path)?.map(|entry| entry.kind))
    }

    /// The kind of a path that must exist.
    pub fn existing(&self, path: &ProjectPath) -> Result<Kind, Failure> {
        self.kind(path)?.ok_or_else(|| self.not_found(path))
    }

    /// Where the link at `path` points, if there is one.
    pub fn link_target(&self, path: &ProjectPath) -> Option<PathBuf> {
        let link = self.entry(path).ok()?.filter(|entry| entry.kind == Kind::Link)?;
        self.bytes_of(&link.content?).ok().map(|target| path_from_bytes(&target))
    }

    /// What is at `path`, by hash.
    pub fn node(&self, path: &ProjectPath) -> Result<Option<Node>, Failure> {
        self.entry(path)?.map(|entry| self.node_of(&entry).map_err(|error| Failure::io(path, error))).transpose()
    }

    /// Hashes the content, and remembers where it is.
    pub(super) fn node_of(&self, entry: &Entry) -> io::Result<Node> {
        let hash = match &entry.content {
            None => None,
            Some(Content::Stored(hash)) => Some(*hash),
            Some(content) => {
                let hash = match content {
                    Content::Text(text) => Hash::of(&text.encode()),
                    other => Hash::of_stream(self.stream(other)?)?,
                };
                let mut located = locked(&self.located);
                if !matches!(located.get(&hash), Some(Content::Text(_))) {
                    located.insert(hash, content.clone());
                }
                Some(hash)
            }
        };
        Ok(Node { kind: entry.kind, mode: entry.mode, hash })
    }

    /// Keeps a file's text as it was read, since its undo record and its diff will both want it.
    pub(super) fn hold(&self, file: &TextFile) {
        locked(&self.located).extend(file.disk.map(|(_, hash)| (hash, Content::Text(file.text.clone()))));
    }

    /// The bytes of a regular file that a walk has found.
    pub fn reader(&self, path: &ProjectPath) -> io::Result<Box<dyn Read>> {
        match self.stage.files.get(path) {
            Some(staged) => {
                self.stream(staged.now.as_ref().and_then(|now| now.content.as_ref()).ok_or(io::ErrorKind::NotFound)?)
            }
            None => self.stream(&Content::Disk(path.clone())),
        }
    }

    pub(super) fn stream(&self, content: &Content) -> io::Result<Box<dyn Read>> {
        Ok(match self.locate(content) {
            Content::Disk(path) => Box::new(self.disk.open_file(&path)?),
            Content::Bytes(bytes) => Box::new(Cursor::new(bytes)),
            other => Box::new(Cursor::new(self.bytes_of(&other)?)),
        })
    }

    fn locate(&self, content: &Content) -> Content {
        let located = if let Content::Stored(hash) = content { locked(&self.located).get(hash).cloned() } else { None };
        located.unwrap_or_else(|| content.clone())
    }

    fn bytes_of(&self, content: &Content) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.locate(content) {
            Content::Text(text) => bytes = text.encode().into_owned(),
            Content::Bytes(held) => bytes = held.to_vec(),
            Content::Disk(path) => drop(self.disk.open_file(&path)?.read_to_end(&mut bytes)?),
            Content::Stored(hash) => self.copy_stored(hash, &mut bytes)?,
        }
        Ok(bytes)
    }

    pub(super) fn size_of(&self, content: &Content) -> u64 {
        match self.locate(content) {
            Content::Text(text) => text.as_str().len() as u64,
            Content::Bytes(bytes) => bytes.len() as u64,
            Content::Disk(path) => self.disk.meta(&path).ok().flatten().map_or(0, |meta| meta.stamp.size),
            Content::Stored(hash) => self.history().ok().and_then(|history| history.blob_size(hash).ok()?).unwrap_or(0),
        }
    }

    /// The size in bytes of a file that exists.
    pub fn size(&self, path: &ProjectPath) -> Result<u64, Failure> {
        Ok(self.entry(path)?.and_then(|entry| entry.content).map_or(0, |content| self.size_of(&content)))
    }

    /// Nothing, for content that is binary or over the limit for text.
    pub(super) fn text_of(&self, content: &Content) -> io::Result<Option<Arc<Text>>> {
        Ok(match self.locate(content) {
            Content::Text(text) => Some(text),
            other if self.size_of(&other) > self.env.limits.file_bytes => None,
            other => Text::decode(self.bytes_of(&other)?).map(Arc::new),
        })
    }

    /// The content of a node of this run or of history; nothing for a folder, or a file that is binary or too large.
    pub fn text_at(&self, node: Node) -> Result<Option<Arc<Text>>, Failure> {
        let text = node.hash.map(|hash| self.text_of(&Content::Stored(hash))).transpose();
        Ok(text.map_err(|error| Failure::io("Reading from history", error))?.flatten())
    }

    /// The bytes of a node, which should be one that [`Workspace::text_at`] gives text for.
    pub fn bytes_at(&self, node: Node) -> Result<Vec<u8>, Failure> {
        let bytes = node.hash.map_or(Ok(Vec::new()), |hash| self.bytes_of(&Content::Stored(hash)));
        bytes.map_err(|error| Failure::io("Reading from history", error))
    }

    /// The text file at `path`, or a failure that says what is there instead.
    pub fn open_text(&self, path: &ProjectPath) -> Result<TextFile, Failure> {
        let entry = self.entry(path)?.ok_or_else(|| self.not_found(path))?;
        let content = match (entry.kind, entry.content) {
            (Kind::File, Some(content)) => content,
            (Kind::Folder, _) => {
                return Err(Failure::new(Status::Io, format!("{path} is a folder")));
            }
            _ => {
                return Err(Failure::new(Status::InvalidTarget, format!("{path} is not a regular file")));
            }
        };
        self.meet(path);
        let (bytes, limit) = (self.size_of(&content), self.env.limits.file_bytes);
        if bytes > limit {
            let message = format!("{path} is {}, {}", size(bytes), Limits::over("file_bytes", limit));
            return Err(Failure::new(Status::Refused, message).hint("RUN a command such as head, grep or sed on it."));
        }
        let unreadable = |error| Failure::io(path, error);
        let (text, disk) = if self.stage.files.contains_key(path) {
            (self.text_of(&content).map_err(unreadable)?, None)
        } else {
            // The stamp comes first, so that a write during the read is noticed at the commit.
            let meta = self.disk.meta(path).map_err(unreadable)?;
            let raw = self.bytes_of(&content).map_err(unreadable)?;
            let disk = meta.map(|meta| (meta, Hash::of(&raw)));
            (Text::decode(raw).map(Arc::new), disk)
        };
        let binary = || Failure::new(Status::InvalidTarget, format!("{path} is binary ({}), not text", size(bytes)));
        Ok(TextFile { path: path.clone(), text: text.ok_or_else(binary)?, mode: entry.mode, disk })
    }

    /// The file's text with its secrets masked, for showing.
    pub fn view<'f>(&self, file: &'f TextFile) -> View<'f> {
        self.secrets.view(file.path.as_path(), file.text.as_str())
    }

    /// Writes content that history has, from memory if it is there too.
    pub(super) fn copy_stored(&self, hash: Hash, out: &mut dyn Write) -> io::Result<()> {
        match self.locate(&Content::Stored(hash)) {
            Content::Text(text) => out.write_all(&text.encode()),
            _ => self.history().map_err(io::Error::other)?.copy_blob(hash, out),
        }
    }

    /// Makes sure that history has the node's content. Says no if that has changed since it was hashed.
    pub(super) fn keep(&self, history: &History, node: Option<Node>) -> Result<bool, Failure> {
        let Some(hash) = node.and_then(|node| node.hash) else { return Ok(true) };
        if history.blob_size(hash)?.is_some() {
            return Ok(true);
        }
        self.stream(&Content::Stored(hash)).map_or(Ok(false), |content| Ok(history.put_blob(hash, content)?))
    }

    /// To be called whenever the disk changes.
    pub(super) fn forget_disk(&self) {
        locked(&self.located).retain(|_, content| !matches!(content, Content::Disk(_)));
        locked(&self.real_folders).clear();
    }
}
