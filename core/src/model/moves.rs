//! Telling from a list of changes which files only moved.

use std::collections::{HashMap, HashSet};

use super::change::{Change, Kind, Node, is_folder};
use crate::hash::Hash;

/// The change that deletes a file, and the one that gives its content to another path.
pub type Move<'c> = (&'c Change, &'c Change);

/// The files of one content and mode that go, and those that come, each in path order.
#[derive(Default)]
struct Twins<'c> {
    sources: Vec<&'c Change>,
    targets: Vec<&'c Change>,
}

/// The moves that are certain, and those that are guessed, each in the order of their targets.
pub(crate) fn pair_up(changes: &[Change]) -> (Vec<Move<'_>>, Vec<Move<'_>>) {
    let nothing = Some(Hash::of(b""));
    let file = |node: Option<Node>| node.filter(|node| node.kind == Kind::File && node.hash != nothing);
    let mut by_content: HashMap<Node, Twins> = HashMap::new();
    for change in changes {
        let receives = !is_folder(change.before) && !Node::same_content(change.before, change.after);
        if let (Some(gone), None) = (file(change.before), change.after) {
            by_content.entry(gone).or_default().sources.push(change);
        } else if let (Some(come), true) = (file(change.after), receives) {
            by_content.entry(come).or_default().targets.push(change);
        }
    }

    let mut certain = Vec::new();
    let mut guessed = Vec::new();
    for mut twins in by_content.into_values().filter(|twins| !twins.sources.is_empty()) {
        // A folder that moves leaves the ends of its files' paths as they were.
        let deepest = twins.sources.iter().map(|source| source.path.depth()).max().unwrap_or(0);
        let first = if twins.sources.len() == 1 && twins.targets.len() == 1 { 0 } else { deepest };
        for parts in (0..=first).rev() {
            certain.extend(twins.take_lone_pairs(parts));
        }
        guessed.extend(twins.sources.into_iter().zip(twins.targets));
    }
    certain.sort_by_key(|(_, to)| &to.path);
    guessed.sort_by_key(|(_, to)| &to.path);
    (certain, guessed)
}

impl<'c> Twins<'c> {
    /// Each source and target that are alone in having the same last `parts` in their paths.
    fn take_lone_pairs(&mut self, parts: usize) -> Vec<Move<'c>> {
        let ending = |change: &Change| -> Vec<String> {
            change.path.folded().rsplit(std::path::is_separator).take(parts).map(str::to_owned).collect()
        };
        let mut by_ending: HashMap<_, Twins> = HashMap::new();
        for &source in &self.sources {
            by_ending.entry(ending(source)).or_default().sources.push(source);
        }
        for &target in &self.targets {
            by_ending.entry(ending(target)).or_default().targets.push(target);
        }
        let lone_pair = |twins: Twins<'c>| match (&twins.sources[..], &twins.targets[..]) {
            (&[from], &[to]) => Some((from, to)),
            _ => None,
        };
        let pairs: Vec<_> = by_ending.into_values().filter_map(lone_pair).collect();
        let paired: HashSet<_> = pairs.iter().flat_map(|(from, to)| [&from.path, &to.path]).collect();
        self.sources.retain(|source| !paired.contains(&source.path));
        self.targets.retain(|target| !paired.contains(&target.path));
        pairs
    }
}
