//! The one kind of change: a path with its state before and after.

use std::collections::BTreeMap;

use super::ProjectPath;
use crate::hash::Hash;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    File,
    Link,
    Folder,
    /// A pipe, a socket or a device, which Forge neither reads nor records.
    Special,
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    /// Permission bits. Something new has none: it gets what the system gives.
    pub mode: Option<u32>,
    /// Of a file's bytes, or of a link's target.
    pub hash: Option<Hash>,
}

impl Node {
    pub fn same_content(a: Option<Node>, b: Option<Node>) -> bool {
        a.map(|node| (node.kind, node.hash)) == b.map(|node| (node.kind, node.hash))
    }

    /// Whether content and mode are the same, as far as the modes are known.
    pub fn same(a: Option<Node>, b: Option<Node>) -> bool {
        Node::same_content(a, b) && Node::mode_change(a, b).is_none()
    }

    pub fn mode_change(a: Option<Node>, b: Option<Node>) -> Option<(u32, u32)> {
        a?.mode.zip(b?.mode).filter(|(a, b)| a != b)
    }
}

pub(crate) fn is_folder(node: Option<Node>) -> bool {
    node.is_some_and(|node| node.kind == Kind::Folder)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: ProjectPath,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
}

impl ChangeKind {
    pub fn word(self) -> &'static str {
        match self {
            ChangeKind::Created => "created",
            ChangeKind::Modified => "modified",
            ChangeKind::Deleted => "deleted",
        }
    }
}

impl Change {
    pub fn kind(&self) -> ChangeKind {
        match (self.before, self.after) {
            (None, _) => ChangeKind::Created,
            (_, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        }
    }

    /// Whether no file or link is involved.
    pub fn is_folder(&self) -> bool {
        [self.before, self.after].iter().flatten().all(|node| node.kind == Kind::Folder)
    }

    pub fn reversed(&self) -> Change {
        Change { path: self.path.clone(), before: self.after, after: self.before }
    }

    /// Of changes in path order, those worth telling: a folder goes without saying if something in it changed too.
    pub fn notable(changes: &[Change]) -> impl Iterator<Item = &Change> {
        changes.iter().enumerate().filter_map(|(index, change)| {
            let holds_next = changes.get(index + 1).is_some_and(|next| next.path.is_within(&change.path));
            (!(change.is_folder() && holds_next && change.kind() != ChangeKind::Modified)).then_some(change)
        })
    }

    /// The net effect of `earlier` and then `later`, in path order.
    pub fn net(earlier: &[Change], later: &[Change]) -> Vec<Change> {
        let mut net: BTreeMap<&ProjectPath, Change> = BTreeMap::new();
        for change in earlier.iter().chain(later) {
            net.entry(&change.path).and_modify(|net| net.after = change.after).or_insert_with(|| change.clone());
        }
        net.into_values().filter(|change| !Node::same(change.before, change.after)).collect()
    }
}
