//! The one kind of change: a path with its state before and after.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::ProjectPath;
use super::moves::{self, Move};
use crate::hash::Hash;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    File,
    Link,
    Folder,
    /// A pipe, a socket or a device, which Forge neither reads nor records.
    Special,
}

/// What is at a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    /// Whether git ignores the file and no op edited it. Then it is named but never shown, and never stops an undo.
    pub ignored: bool,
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
        Change { path: self.path.clone(), before: self.after, after: self.before, ignored: self.ignored }
    }

    /// Of changes in path order, those worth telling: a folder goes without saying if something in it changed too.
    pub fn notable(changes: &[Change]) -> impl Iterator<Item = &Change> {
        changes.iter().enumerate().filter_map(|(index, change)| {
            let holds_next = changes.get(index + 1).is_some_and(|next| next.path.is_within(&change.path));
            let goes_without_saying = change.is_folder() && holds_next && change.kind() != ChangeKind::Modified;
            (!goes_without_saying && !Node::same(change.before, change.after)).then_some(change)
        })
    }

    /// The net effect of `earlier` and then `later`, in path order. Where one of a database's files has changed, the
    /// others stay listed even if they have not.
    pub fn net(earlier: &[Change], later: &[Change]) -> Vec<Change> {
        let mut net: BTreeMap<&ProjectPath, Change> = BTreeMap::new();
        for change in earlier.iter().chain(later) {
            let net = net.entry(&change.path).or_insert_with(|| change.clone());
            net.after = change.after;
            net.ignored &= change.ignored;
        }
        let differs = |change: &Change| !Node::same(change.before, change.after);
        let databases: HashSet<_> = net.values().filter(|it| differs(it)).map(|it| it.path.database()).collect();
        let is_part = |change: &Change| change.before.is_some() && databases.contains(&change.path.database());
        net.into_values().filter(|change| differs(change) || is_part(change)).collect()
    }

    /// Pairs each file that is deleted with one that gets its content and mode.
    pub fn moves(changes: &[Change]) -> Vec<Move<'_>> {
        let (mut moves, guesses) = moves::pair_up(changes);
        moves.extend(guesses);
        moves
    }

    /// Those of the moves in which it is certain which file went where. Among files of the same content it may not be.
    pub fn certain_moves(changes: &[Change]) -> Vec<Move<'_>> {
        moves::pair_up(changes).0
    }

    /// For a run that destroyed something: the new files that may hold what is left of it, and the new folders that
    /// they are in. A file that was only moved holds what it always did, unless that is among what is `lost`.
    pub fn possible_copies(changes: &[Change], lost: &BTreeSet<ProjectPath>) -> BTreeSet<ProjectPath> {
        let moves = Change::moves(changes).into_iter().filter(|(from, _)| !lost.contains(&from.path));
        let moved: HashSet<_> = moves.map(|(_, to)| &to.path).collect();
        let made = changes.iter().filter(|it| it.before.is_none() && !it.is_folder() && !moved.contains(&it.path));
        let mut paths: BTreeSet<_> = made.map(|change| change.path.clone()).collect();
        let above: HashSet<_> = paths.iter().flat_map(ProjectPath::folders).collect();
        let new_folders = changes.iter().filter(|it| !is_folder(it.before) && above.contains(&it.path));
        paths.extend(new_folders.map(|change| change.path.clone()));
        paths
    }
}
