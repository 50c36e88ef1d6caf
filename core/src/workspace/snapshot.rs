//! Snapshots of the tree, by which a command's changes are found and can be undone. A file whose stamp is as the last
//! snapshot has it is not read again.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::disk::Stamp;
use super::trail::StepKind;
use super::walk::exclude_file;
use super::{Change, Kind, Node, ProjectPath, Walk, Workspace};
use crate::environment::Event;
use crate::failure::{Failure, Status};
use crate::history::{Batch, State, Sync};

/// Files are stored in transactions of this many, so that runs which only read are not kept waiting.
const FILES_AT_ONCE: usize = 256;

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
    /// The name in history of the snapshot that commands are compared against.
    pub(super) const WORKING: &str = "";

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
    pub(super) fn lacks(&self, path: &ProjectPath) -> bool {
        !self.items.contains_key(path)
            && !path.folders().iter().any(|folder| self.items.get(folder) == Some(&Item::Skipped))
    }
}

impl Workspace<'_> {
    /// A snapshot of `roots` as they stand, staged or not. Its content is in history, if this run has its turn.
    pub(super) fn scan(&self, roots: Vec<ProjectPath>, cache: &Snapshot) -> Result<Snapshot, Failure> {
        self.scan_walks(roots, |root| self.walk(root), cache)
    }

    /// The whole project, as a command finds or leaves it.
    fn scan_for_command(&self, cache: &Snapshot) -> Result<Snapshot, Failure> {
        if self.env.protected.is_none() && self.still_holds(cache) {
            return Ok(cache.clone());
        }
        let walk = |root: &ProjectPath| {
            let mut walk = self.walk(root);
            if self.env.protected.is_some() {
                self.add_protected(&mut walk, cache);
            }
            walk
        };
        self.scan_walks(vec![ProjectPath::root()], walk, cache)
    }

    /// Whether stamps alone prove that nothing has changed, which spares listing every folder: a folder's stamp moves
    /// when a name in it comes or goes.
    fn still_holds(&self, snapshot: &Snapshot) -> bool {
        let meta = |path: &ProjectPath| self.disk.meta(path).ok().flatten();
        let is_unchanged = |(path, item): (&ProjectPath, &Item)| match item {
            Item::Held(_, stamp) => stamp.is_some() && meta(path).map(|meta| meta.stamp) == *stamp,
            // The rules in an ignored ignore file, and the limits, can change unseen.
            Item::Skipped => path.name() != ".gitignore" && meta(path).is_some(),
            Item::TooLarge(_) => false,
        };
        let newest = snapshot.items.values().filter_map(|item| item.stamp()).map(|stamp| stamp.changed).max();
        let has_same_rules = meta(&exclude_file()).is_none_or(|rules| Some(rules.stamp.changed) < newest);
        let is_known = |(path, _): &(ProjectPath, Kind)| snapshot.items.contains_key(path);
        has_same_rules
            && !snapshot.roots.is_empty()
            && self.children(&ProjectPath::root()).is_ok_and(|top| top.iter().all(is_known))
            && snapshot.items.par_iter().all(is_unchanged)
    }

    fn scan_walks(
        &self,
        roots: Vec<ProjectPath>,
        walk: impl Fn(&ProjectPath) -> Walk,
        cache: &Snapshot,
    ) -> Result<Snapshot, Failure> {
        let now = self.turn.and_then(|turn| turn.lock.file_time().ok()).unwrap_or(0);
        let (mut found, mut items) = (Vec::new(), Vec::new());
        for walk in roots.iter().map(walk) {
            found.extend(walk.found.into_iter().filter(|(path, kind)| !path.is_root() && *kind != Kind::Special));
            items.extend(walk.skipped.into_iter().map(|(path, _)| (path, Item::Skipped)));
        }
        let stamped = |(path, _): (ProjectPath, Kind)| {
            let (entry, stamp) = match self.stage.files.get(&path) {
                Some(staged) => (staged.now.clone()?, None),
                None => {
                    let meta = self.disk.meta(&path).ok()??;
                    (self.disk_entry(&path, meta).ok()?, Some(meta.stamp))
                }
            };
            let cached = stamp
                .and_then(|_| cache.items.get(&path).copied())
                .filter(|item| item.node().is_some() && item.stamp() == stamp);
            Some((path, entry, stamp, cached))
        };
        let found: Vec<_> = found.into_par_iter().filter_map(stamped).collect();

        let limits = &self.env.limits;
        let (mut files, mut bytes, mut unread) = (0, 0, Vec::new());
        for (path, entry, stamp, cached) in found {
            if entry.kind == Kind::Folder {
                items.push((
                    path,
                    Item::Held(
                        Node { kind: entry.kind, mode: entry.mode, hash: None },
                        stamp.filter(|stamp| stamp.is_settled(now)),
                    ),
                ));
                continue;
            }
            let size = stamp
                .map_or_else(|| entry.content.as_ref().map_or(0, |content| self.size_of(content)), |stamp| stamp.size);
            if size > limits.snapshot_file_bytes
                || files >= limits.snapshot_files
                || bytes + size > limits.snapshot_bytes
            {
                items.push((path, Item::TooLarge(stamp.unwrap_or_default())));
                continue;
            }
            (files, bytes) = (files + 1, bytes + size);
            match cached {
                Some(item) => items.push((path, item)),
                None => unread.push((path, entry, stamp)),
            }
        }

        for (index, chunk) in unread.chunks(FILES_AT_ONCE).enumerate() {
            let nodes: Vec<_> = chunk.par_iter().map(|(_, entry, _)| self.node_of(entry).ok()).collect();
            for ((path, _, stamp), node) in chunk.iter().zip(self.keep_all(nodes)?) {
                let settled = stamp.filter(|stamp| stamp.is_settled(now));
                items.push((
                    path.clone(),
                    node.map_or(Item::TooLarge(stamp.unwrap_or_default()), |node| Item::Held(node, settled)),
                ));
            }
            let done = index * FILES_AT_ONCE + chunk.len();
            self.env.emit(Event::Snapshot { done, total: unread.len() });
        }
        let created = (self.env.clock)().format("%Y-%m-%d %H:%M").to_string();
        Ok(Snapshot { created, roots, items: items.into_iter().collect() })
    }

    /// Stores the nodes' content if this run has its turn, and drops those whose content could not be had.
    fn keep_all(&self, nodes: Vec<Option<Node>>) -> Result<Vec<Option<Node>>, Failure> {
        if self.turn.is_none() {
            return Ok(nodes);
        }
        let history = self.history()?;
        let kept = |node| Ok(if self.keep(history, node)? { node } else { None });
        history.write(Sync::Lazy, || nodes.into_iter().map(kept).collect())
    }

    /// Makes the tree's present state durable, so that what a command then does can be undone even after a crash.
    pub(crate) fn before_command(&self) -> Result<Snapshot, Failure> {
        let (run, history) = (self.own_turn()?.run, self.history()?);
        let cache = history.snapshot(Snapshot::WORKING)?.unwrap_or_default();
        let before = self.scan_for_command(&cache)?;
        self.forget_disk();
        if self.env.is_cancelled() {
            return Err(Failure::new(Status::Runtime, "Interrupted before the command started"));
        }
        history.write(Sync::Durable, || {
            history.put_snapshot(Snapshot::WORKING, &cache, &before)?;
            history.set_state(run, State::Command)
        })?;
        self.learn_secret_files();
        Ok(before)
    }

    /// Records what has changed since `before`. Returns those changes, and the paths whose change cannot be undone.
    pub(crate) fn after_command(&mut self, before: &Snapshot) -> Result<(Vec<Change>, Vec<ProjectPath>), Failure> {
        let (run, history) = (self.own_turn()?.run, self.history()?);
        self.forget_disk();
        self.learn_secret_files();
        let after = self.scan_for_command(before)?;
        let (mut changes, mut lost) = (Vec::new(), Vec::new());
        for (path, was, is) in before.differences(&after) {
            let change = |before, after| Change { path: path.clone(), before, after };
            let stamp_now = || self.disk_meta(path).ok().flatten().map(|meta| meta.stamp);
            match (was, is) {
                (Some(Item::Held(was, _)), Some(Item::Held(is, _))) => changes.push(change(Some(was), Some(is))),
                (Some(Item::Held(was, _)), _) => match self.capture(path)? {
                    Some(is) => changes.push(change(Some(was), is)),
                    None => lost.push(path.clone()),
                },
                (Some(Item::TooLarge(stamp)), _) if stamp_now() != Some(stamp) => lost.push(path.clone()),
                (Some(Item::Skipped), _) if stamp_now().is_none() => lost.push(path.clone()),
                (None, Some(Item::Held(is, _))) if before.lacks(path) => changes.push(change(None, Some(is))),
                (None, Some(Item::TooLarge(_))) if before.lacks(path) => lost.push(path.clone()),
                _ => {}
            }
        }
        // What this run has written is on record, whether or not a snapshot covers it.
        let is_covered = |path| before.lacks(path) || before.items.get(path).is_some_and(|item| item.node().is_some());
        for Change { path, after: was, .. } in self.committed.iter().filter(|change| !is_covered(&change.path)) {
            if let Some(is) = self.capture(path)? {
                lost.retain(|other| other != path);
                changes.push(Change { path: path.clone(), before: *was, after: is });
            }
        }
        self.forget_disk();

        let changes = Change::net(&[], &changes);
        let net = Change::net(&self.committed, &changes);
        history.write(if changes.is_empty() { Sync::Lazy } else { Sync::Durable }, || {
            history.put_snapshot(Snapshot::WORKING, before, &after)?;
            history.set_batch(run, Batch::Done, &net)?;
            history.set_state(run, State::Open)
        })?;
        self.committed = net;
        for change in changes.iter().filter(|change| !change.is_folder()) {
            if let Some((before, after)) = change.before.zip(change.after) {
                let mut trail = self.trail(&change.path)?;
                self.add_step(&mut trail, StepKind::Swap { before, after });
                self.stage.trails.insert(change.path.clone(), trail);
            }
        }
        Ok((changes, lost))
    }

    /// What is now at a path that the walk no longer holds: it is gone, or ignored now, or has grown past the limit.
    /// Nothing, if that cannot be stored.
    fn capture(&self, path: &ProjectPath) -> Result<Option<Option<Node>>, Failure> {
        match self.kind(path) {
            Ok(None) => Ok(Some(None)),
            Ok(Some(kind)) if kind != Kind::Special && self.size(path)? <= self.env.limits.snapshot_bytes => {
                Ok(self.keep_all(vec![self.node(path).ok().flatten()])?.pop().flatten().map(Some))
            }
            _ => Ok(None),
        }
    }
}
