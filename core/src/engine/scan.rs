//! Taking a snapshot of the tree. A file whose stamp is as an earlier snapshot has it is not read again, and while no
//! folder's stamp has moved, no folder is listed again.

use std::io::Read;

use rayon::prelude::*;

use super::ledger::Ledger;
use super::quota::{self, Claim};
use crate::disk;
use crate::environment::Event;
use crate::failure::{Failure, Status};
use crate::hash::Hash;
use crate::history::{Packed, Sync};
use crate::model::{Item, Kind, Meta, Node, ProjectPath, Snapshot, Stamp};
use crate::workspace::{Files, Skip, Walk, is_a_tools};

/// A transaction stores at most this much, so that runs which only read are not kept waiting.
const FILES_AT_ONCE: usize = 8192;
const BYTES_AT_ONCE: u64 = 32 << 20;
/// Ignored files that there is no room to store are still watched, up to this many times the limit.
const WATCHED_PER_STORED: usize = 10;

pub(super) struct Scanner<'w> {
    pub files: &'w Files<'w>,
    /// With one, the content of what is scanned goes into history.
    pub ledger: Option<&'w Ledger<'w>>,
}

/// A file, link or folder, before it is read.
struct Found {
    path: ProjectPath,
    ignored: bool,
    kind: Kind,
    mode: Option<u32>,
    size: u64,
    /// `None` for what is staged.
    stamp: Option<Stamp>,
    /// Its content, if an earlier snapshot has the same stamp.
    known: Option<Node>,
}

#[derive(Default)]
struct Listing {
    found: Vec<Found>,
    /// What was not entered.
    closed: Vec<(ProjectPath, Item)>,
}

impl Found {
    fn on_disk(path: ProjectPath, ignored: bool, meta: Meta, earlier: Option<Item>) -> Found {
        let known = earlier.filter(|item| item.stamp() == Some(meta.stamp)).and_then(Item::node);
        Found { path, ignored, kind: meta.kind, mode: meta.mode, size: meta.stamp.size, stamp: Some(meta.stamp), known }
    }

    /// `now` is the file system's time from before the stamp was taken.
    fn into_item(self, node: Option<Node>, now: i64) -> (ProjectPath, Item) {
        let Found { path, ignored, stamp, known, .. } = self;
        let item = match node {
            Some(node) => {
                let stamp = stamp.filter(|stamp| known.is_some() || stamp.is_settled(now));
                Item::Held { node, stamp, ignored }
            }
            None => Item::LeftOut { stamp: stamp.unwrap_or_default(), ignored },
        };
        (path, item)
    }
}

impl Scanner<'_> {
    /// A snapshot of `roots` as they stand, staged or not.
    pub fn scan(&self, roots: Vec<ProjectPath>, earlier: &Snapshot) -> Result<Snapshot, Failure> {
        let now = self.file_time();
        let walks = roots.iter().map(|root| self.walk(root)).collect();
        self.read(roots, self.list(walks, earlier), now)
    }

    /// The whole project, as a command finds or leaves it.
    pub fn scan_for_command(&self, earlier: &Snapshot) -> Result<Snapshot, Failure> {
        let now = self.file_time();
        let rules = self.rules();
        let is_protecting = self.files.env.protected.is_some();
        let relisted = if !is_protecting && earlier.rules == Some(rules) { self.relist(earlier) } else { None };
        let listing = relisted.unwrap_or_else(|| {
            log::debug!("walking the project for a snapshot");
            let mut walk = self.walk(&ProjectPath::root());
            if is_protecting {
                self.add_protected(&mut walk, earlier);
            }
            self.list(vec![walk], earlier)
        });
        let mut snapshot = self.read(vec![ProjectPath::root()], listing, now)?;
        snapshot.rules = if is_protecting { None } else { Some(rules) };
        Ok(snapshot)
    }

    /// 0 if it is not known, so that no new stamp is trusted.
    fn file_time(&self) -> i64 {
        self.ledger.and_then(|ledger| ledger.lock.file_time().ok()).unwrap_or(0)
    }

    fn walk(&self, root: &ProjectPath) -> Walk {
        self.files.walk_with_ignored(root, self.most_watched())
    }

    fn most_watched(&self) -> usize {
        self.files.env.limits.snapshot_ignored_files.saturating_mul(WATCHED_PER_STORED)
    }

    /// Stands for all that a walk depends on besides the tree.
    fn rules(&self) -> Hash {
        let stamp = |file| disk::meta_outside(file).ok().flatten().map(|meta| meta.stamp);
        let sources = self.files.ignore_sources();
        let stamps: Vec<_> = sources.iter().map(|file| stamp(file)).collect();
        Hash::of(format!("{sources:?} {stamps:?} {}", self.most_watched()).as_bytes())
    }

    /// Protected files count as source wherever they are, or ignoring a file would lift its protection.
    fn add_protected(&self, walk: &mut Walk, earlier: &Snapshot) {
        let is_protected = |(path, _): &(ProjectPath, Kind)| self.files.names.is_protected(path);
        let mut next = 0;
        while let Some((path, _)) = walk.skipped.get(next).cloned() {
            next += 1;
            let held_some = earlier.within(&path).iter().any(|(_, item)| item.node().is_some());
            if held_some || !self.is_never_protected(&path) {
                let inner = self.files.walk(&path);
                walk.found.extend(inner.found.into_iter().filter(is_protected));
                walk.skipped.extend(inner.skipped.into_iter().filter(|(below, _)| *below != path));
            }
        }
        walk.found.extend(walk.ignored.extract_if(.., |found| is_protected(found)));
    }

    /// Whether it is version control's, a folder of dependencies or a cache.
    fn is_never_protected(&self, path: &ProjectPath) -> bool {
        let has = |mark| matches!(self.files.kind(&path.child(mark)), Ok(Some(_)));
        is_a_tools(self.files, path, Kind::Folder) || crate::workspace::TOOL_MARKS.into_iter().any(has)
    }

    fn list(&self, walks: Vec<Walk>, earlier: &Snapshot) -> Listing {
        let mut listing = Listing::default();
        for walk in walks {
            for (paths, ignored) in [(walk.found, false), (walk.ignored, true)] {
                let look = |(path, _): (ProjectPath, Kind)| self.look_at(path, ignored, earlier);
                listing.found.par_extend(paths.into_par_iter().filter_map(look));
            }
            for (path, why) in walk.skipped {
                let item = match why {
                    Skip::Tool => Item::Skipped,
                    Skip::Ignored | Skip::Unreadable => {
                        let stamp = self.meta(&path).map(|meta| meta.stamp).unwrap_or_default();
                        Item::LeftOut { stamp, ignored: why == Skip::Ignored }
                    }
                };
                listing.closed.push((path, item));
            }
        }
        listing
    }

    fn look_at(&self, path: ProjectPath, ignored: bool, earlier: &Snapshot) -> Option<Found> {
        if path.is_root() {
            return None;
        }
        let Some(staged) = self.files.stage.get(&path) else {
            let meta = self.meta(&path).filter(|meta| meta.kind != Kind::Special)?;
            let item = earlier.get(&path);
            return Some(Found::on_disk(path, ignored, meta, item));
        };
        let entry = staged.now.as_ref()?;
        let size = staged.content().map_or(0, |content| self.files.contents.size(content));
        Some(Found { path, ignored, kind: entry.kind, mode: entry.mode, size, stamp: None, known: None })
    }

    fn meta(&self, path: &ProjectPath) -> Option<Meta> {
        self.files.disk.meta(path).ok().flatten()
    }

    /// The paths of `earlier` as they are now, if stamps prove that a walk would find the same ones: a folder's stamp
    /// moves when a name in it comes or goes.
    fn relist(&self, earlier: &Snapshot) -> Option<Listing> {
        let is_known = |(path, kind): &(ProjectPath, Kind)| *kind == Kind::Special || earlier.get(path).is_some();
        let decides_the_walk = |(path, item): &&(ProjectPath, Item)| {
            item.node().is_some_and(|node| node.kind == Kind::Folder) || path.as_path().ends_with(".gitignore")
        };
        let is_unchanged = |(path, item): &(ProjectPath, Item)| {
            // A disk with no inodes, such as FAT, may leave a folder's time as it is.
            item.stamp().is_some_and(|stamp| stamp.inode != 0) && self.meta(path).map(|meta| meta.stamp) == item.stamp()
        };
        let top = self.files.disk.list(&ProjectPath::root()).ok()?;
        // The root has no stamp here, so its names are counted.
        let known_at_top = earlier.items().iter().filter(|(path, _)| path.is_at_top()).count();
        if !top.iter().all(is_known)
            || top.iter().filter(|(_, kind)| *kind != Kind::Special).count() != known_at_top
            || !earlier.items().par_iter().filter(decides_the_walk).all(is_unchanged)
        {
            return None;
        }

        let metas: Vec<_> = earlier.items().par_iter().map(|(path, _)| self.meta(path)).collect();
        let mut listing = Listing { found: Vec::with_capacity(metas.len()), closed: Vec::new() };
        for ((path, item), meta) in earlier.items().iter().zip(metas) {
            let meta = meta.filter(|meta| meta.kind != Kind::Special)?;
            let was_folder = item.node().is_some_and(|node| node.kind == Kind::Folder);
            let is_closed_folder = meta.kind == Kind::Folder && !was_folder;
            if *item == Item::Skipped || (is_closed_folder && item.stamp() == Some(meta.stamp)) {
                listing.closed.push((path.clone(), *item));
            } else if is_closed_folder {
                return None;
            } else {
                listing.found.push(Found::on_disk(path.clone(), item.is_ignored(), meta, Some(*item)));
            }
        }
        Some(listing)
    }

    /// Reads what is within the limits and not yet known.
    fn read(&self, roots: Vec<ProjectPath>, listing: Listing, now: i64) -> Result<Snapshot, Failure> {
        let (folders, leaves): (Vec<_>, Vec<_>) =
            listing.found.into_iter().partition(|found| found.kind == Kind::Folder);
        let mut items = listing.closed;
        items.reserve(folders.len() + leaves.len());
        for folder in folders {
            let node = Node { kind: Kind::Folder, mode: folder.mode, hash: None };
            items.push(folder.into_item(Some(node), now));
        }

        let claims: Vec<_> =
            leaves.iter().map(|it| Claim { path: &it.path, size: it.size, ignored: it.ignored }).collect();
        let granted = quota::grant(&claims, &self.files.env.limits);
        let mut unread = Vec::new();
        for (found, has_room) in leaves.into_iter().zip(granted) {
            match found.known {
                _ if !has_room => items.push(found.into_item(None, now)),
                Some(node) => items.push(found.into_item(Some(node), now)),
                None => unread.push(found),
            }
        }
        let nodes = self.read_all(&unread)?;
        items.extend(unread.into_iter().zip(nodes).map(|(found, node)| found.into_item(node, now)));

        let created = (self.files.env.clock)().format("%Y-%m-%d %H:%M").to_string();
        Ok(Snapshot::new(created, roots, items))
    }

    /// Each file's node, or `None` if it cannot be read.
    fn read_all(&self, unread: &[Found]) -> Result<Vec<Option<Node>>, Failure> {
        let mut nodes = Vec::with_capacity(unread.len());
        while nodes.len() < unread.len() {
            if self.ledger.is_some() && !nodes.is_empty() && self.files.env.is_cancelled() {
                return Err(Failure::new(Status::Runtime, "Interrupted while the project's files were being saved"));
            }
            nodes.extend(self.read_batch(first_batch(&unread[nodes.len()..]))?);
            self.files.env.emit(Event::Snapshot { done: nodes.len(), total: unread.len() });
        }
        Ok(nodes)
    }

    fn read_batch(&self, batch: &[Found]) -> Result<Vec<Option<Node>>, Failure> {
        let hash = |found: &Found| self.files.node(&found.path).ok().flatten();
        let Some(Ledger { history, .. }) = self.ledger else { return Ok(batch.par_iter().map(hash).collect()) };
        if let [large] = batch
            && large.size > BYTES_AT_ONCE
        {
            let node = hash(large);
            let is_kept = history.write(Sync::Lazy, || self.files.contents.keep(node))?;
            return Ok(vec![if is_kept { node } else { None }]);
        }
        let packed: Vec<_> = batch.par_iter().map(|found| self.pack(found)).collect();
        history.write(Sync::Lazy, || history.put_packed(packed.iter().flatten()))?;
        let node = |(found, packed): (&Found, Option<Packed>)| {
            Some(Node { kind: found.kind, mode: found.mode, hash: Some(packed?.hash) })
        };
        Ok(batch.iter().zip(packed).map(node).collect())
    }

    fn pack(&self, found: &Found) -> Option<Packed> {
        let mut content = match found.kind {
            Kind::File => self.files.reader(&found.path),
            _ => self.files.contents.stream(&self.files.entry(&found.path).ok()??.content?),
        }
        .ok()?;
        let mut bytes = Vec::with_capacity(found.size as usize + 1);
        // A file that is growing fast must not fill the memory.
        content.by_ref().take(2 * BYTES_AT_ONCE).read_to_end(&mut bytes).ok()?;
        if bytes.len() as u64 == 2 * BYTES_AT_ONCE { None } else { Some(Packed::of(&bytes)) }
    }
}

/// As many as one transaction stores, and at least one.
fn first_batch(unread: &[Found]) -> &[Found] {
    let mut bytes = 0;
    let fitting = unread.iter().take(FILES_AT_ONCE).take_while(|found| {
        bytes += found.size;
        bytes <= BYTES_AT_ONCE
    });
    &unread[..fitting.count().max(1)]
}
