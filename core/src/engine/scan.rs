//! Snapshots of the tree, by which a command's changes are found and can be undone. A file whose stamp is as the last
//! snapshot has it is not read again.

use rayon::prelude::*;

use super::ledger::Ledger;
use crate::disk;
use crate::environment::Event;
use crate::failure::Failure;
use crate::history::Sync;
use crate::model::{Item, Kind, Node, ProjectPath, Snapshot};
use crate::workspace::{Files, Skip, TOOL_MARKS, Walk};

/// Files are stored in transactions of this many, so that runs which only read are not kept waiting.
const FILES_AT_ONCE: usize = 256;

pub(super) struct Scanner<'w> {
    pub files: &'w Files<'w>,
    /// With one, the content of what is scanned goes into history.
    pub ledger: Option<&'w Ledger<'w>>,
}

impl Scanner<'_> {
    /// A snapshot of `roots` as they stand, staged or not.
    pub fn scan(&self, roots: Vec<ProjectPath>, cache: &Snapshot) -> Result<Snapshot, Failure> {
        self.scan_walks(roots, |root| self.files.walk(root), cache)
    }

    /// The whole project, as a command finds or leaves it.
    pub fn scan_for_command(&self, cache: &Snapshot) -> Result<Snapshot, Failure> {
        if self.files.env.protected.is_none() && self.still_holds(cache) {
            return Ok(cache.clone());
        }
        let walk = |root: &ProjectPath| {
            let mut walk = self.files.walk(root);
            if self.files.env.protected.is_some() {
                self.add_protected(&mut walk, cache);
            }
            walk
        };
        self.scan_walks(vec![ProjectPath::root()], walk, cache)
    }

    /// Protected files belong in a command's snapshots even if a walk skips them, or ignoring a file would lift its
    /// protection.
    fn add_protected(&self, walk: &mut Walk, earlier: &Snapshot) {
        let mut next = 0;
        while let Some((path, why)) = walk.skipped.get(next).cloned() {
            next += 1;
            let is_tools = || TOOL_MARKS.iter().any(|mark| matches!(self.files.kind(&path.child(mark)), Ok(Some(_))));
            if (why == Skip::Ignored && !is_tools()) || (why == Skip::Tool && earlier.holds_within(&path)) {
                let inner = self.files.walk(&path);
                walk.found.extend(inner.found.into_iter().filter(|(path, _)| self.files.names.is_protected(path)));
                walk.skipped.extend(inner.skipped.into_iter().filter(|(below, _)| *below != path));
            }
        }
    }

    /// Whether stamps alone prove that nothing has changed, which spares listing every folder: a folder's stamp moves
    /// when a name in it comes or goes.
    fn still_holds(&self, snapshot: &Snapshot) -> bool {
        let meta = |path: &ProjectPath| self.files.disk.meta(path).ok().flatten();
        let is_unchanged = |(path, item): (&ProjectPath, &Item)| match item {
            Item::Held(_, stamp) => stamp.is_some() && meta(path).map(|meta| meta.stamp) == *stamp,
            // The rules in an ignored ignore file, and the limits, can change unseen.
            Item::Skipped => path.name() != ".gitignore" && meta(path).is_some(),
            Item::TooLarge(_) => false,
        };
        let newest = snapshot.items.values().filter_map(|item| item.stamp()).map(|stamp| stamp.changed).max();
        let has_same_rules = self.files.ignore_sources().iter().all(|file| {
            disk::meta_outside(file).is_ok_and(|rules| rules.is_none_or(|rules| Some(rules.stamp.changed) < newest))
        });
        let is_known = |(path, _): &(ProjectPath, Kind)| snapshot.items.contains_key(path);
        has_same_rules
            && !snapshot.roots.is_empty()
            && self.files.children(&ProjectPath::root()).is_ok_and(|top| top.iter().all(is_known))
            && snapshot.items.par_iter().all(is_unchanged)
    }

    fn scan_walks(
        &self,
        roots: Vec<ProjectPath>,
        walk: impl Fn(&ProjectPath) -> Walk,
        cache: &Snapshot,
    ) -> Result<Snapshot, Failure> {
        let now = self.ledger.and_then(|ledger| ledger.lock.file_time().ok()).unwrap_or(0);
        let (mut found, mut items) = (Vec::new(), Vec::new());
        for walk in roots.iter().map(walk) {
            found.extend(walk.found.into_iter().filter(|(path, kind)| !path.is_root() && *kind != Kind::Special));
            items.extend(walk.skipped.into_iter().map(|(path, _)| (path, Item::Skipped)));
        }
        let stamped = |(path, _): (ProjectPath, Kind)| {
            let (entry, stamp) = match self.files.stage.get(&path) {
                Some(staged) => (staged.now.clone()?, None),
                None => {
                    let meta = self.files.disk.meta(&path).ok()??;
                    (self.files.disk_entry(&path, meta).ok()?, Some(meta.stamp))
                }
            };
            let cached = stamp
                .and_then(|_| cache.items.get(&path).copied())
                .filter(|item| item.node().is_some() && item.stamp() == stamp);
            Some((path, entry, stamp, cached))
        };
        let found: Vec<_> = found.into_par_iter().filter_map(stamped).collect();

        let limits = &self.files.env.limits;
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
            let size = stamp.map_or_else(
                || entry.content.as_ref().map_or(0, |content| self.files.contents.size(content)),
                |stamp| stamp.size,
            );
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
            let nodes: Vec<_> = chunk.par_iter().map(|(_, entry, _)| self.files.contents.node_of(entry).ok()).collect();
            for ((path, _, stamp), node) in chunk.iter().zip(self.keep_all(nodes)?) {
                let settled = stamp.filter(|stamp| stamp.is_settled(now));
                items.push((
                    path.clone(),
                    node.map_or(Item::TooLarge(stamp.unwrap_or_default()), |node| Item::Held(node, settled)),
                ));
            }
            let done = index * FILES_AT_ONCE + chunk.len();
            self.files.env.emit(Event::Snapshot { done, total: unread.len() });
        }
        let created = (self.files.env.clock)().format("%Y-%m-%d %H:%M").to_string();
        Ok(Snapshot { created, roots, items: items.into_iter().collect() })
    }

    /// Stores the nodes' content if there is a ledger, and drops those whose content could not be had.
    pub fn keep_all(&self, nodes: Vec<Option<Node>>) -> Result<Vec<Option<Node>>, Failure> {
        let Some(ledger) = self.ledger else { return Ok(nodes) };
        let kept = |node| Ok(if self.files.contents.keep(node)? { node } else { None });
        ledger.history.write(Sync::Lazy, || nodes.into_iter().map(kept).collect())
    }
}
