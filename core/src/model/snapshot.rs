//! The tree at one moment, by hash.

use std::collections::BTreeMap;

use super::{Kind, Node, ProjectPath, Stamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Item {
    /// With a stamp only if an equal one will prove that the file has not changed.
    Held(Node, Option<Stamp>),
    /// Over a limit, or unreadable.
    TooLarge(Stamp),
    /// Ignored or a tool's, with all that is under it.
    Skipped,
}

impl Item {
    pub fn node(self) -> Option<Node> {
        if let Item::Held(node, _) = self { Some(node) } else { None }
    }

    pub fn stamp(self) -> Option<Stamp> {
        match self {
            Item::Held(_, stamp) => stamp,
            Item::TooLarge(stamp) => Some(stamp),
            Item::Skipped => None,
        }
    }
}

/// Some paths and all under them at one moment, with what was left out.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub(crate) created: String,
    pub(crate) roots: Vec<ProjectPath>,
    pub(crate) items: BTreeMap<ProjectPath, Item>,
}

impl Snapshot {
    pub fn file_count(&self) -> usize {
        self.items.values().filter_map(|item| item.node()).filter(|node| node.kind != Kind::Folder).count()
    }

    /// The files that were over a limit, or unreadable.
    pub fn too_large(&self) -> impl Iterator<Item = &ProjectPath> {
        self.items.iter().filter(|(_, item)| matches!(item, Item::TooLarge(_))).map(|(path, _)| path)
    }

    /// What was ignored or a tool's.
    pub fn skipped(&self) -> impl Iterator<Item = &ProjectPath> {
        self.items.iter().filter(|(_, item)| **item == Item::Skipped).map(|(path, _)| path)
    }

    /// Each path that `later` has otherwise, with its item here and there. It takes one pass over both.
    pub(crate) fn differences<'s>(
        &'s self,
        later: &'s Snapshot,
    ) -> impl Iterator<Item = (&'s ProjectPath, Option<Item>, Option<Item>)> {
        let (mut ours, mut theirs) = (self.items.iter().peekable(), later.items.iter().peekable());
        let pairs = std::iter::from_fn(move || {
            let path = [ours.peek(), theirs.peek()].into_iter().flatten().map(|(path, _)| *path).min()?;
            let [was, is] =
                [&mut ours, &mut theirs].map(|items| items.next_if(|(own, _)| *own == path).map(|(_, item)| *item));
            Some((path, was, is))
        });
        pairs.filter(|(_, was, is)| was != is)
    }

    /// Whether `path` was certainly not there, as against having been left out.
    pub(crate) fn lacks(&self, path: &ProjectPath) -> bool {
        !self.items.contains_key(path)
            && !path.folders().iter().any(|folder| self.items.get(folder) == Some(&Item::Skipped))
    }

    pub(crate) fn holds_within(&self, folder: &ProjectPath) -> bool {
        let mut within = self.items.range(folder.clone()..).take_while(|(path, _)| path.is_within(folder));
        within.any(|(_, item)| item.node().is_some())
    }
}
