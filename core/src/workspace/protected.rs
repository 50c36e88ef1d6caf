//! Protected files that a walk skips. They belong in a command's snapshots too, or ignoring a file would lift its
//! protection.

use super::snapshot::Snapshot;
use super::walk::TOOL_MARKS;
use super::{ProjectPath, Skip, Walk, Workspace};

impl Workspace<'_> {
    pub(super) fn add_protected(&self, walk: &mut Walk, earlier: &Snapshot) {
        let mut next = 0;
        while let Some((path, why)) = walk.skipped.get(next).cloned() {
            next += 1;
            let is_tools = || TOOL_MARKS.iter().any(|mark| matches!(self.kind(&path.child(mark)), Ok(Some(_))));
            if (why == Skip::Ignored && !is_tools()) || (why == Skip::Tool && earlier.holds_within(&path)) {
                let inner = self.walk(&path);
                walk.found.extend(inner.found.into_iter().filter(|(path, _)| self.is_protected(path)));
                walk.skipped.extend(inner.skipped.into_iter().filter(|(below, _)| *below != path));
            }
        }
    }
}

impl Snapshot {
    fn holds_within(&self, folder: &ProjectPath) -> bool {
        let within = self.items.range(folder.clone()..).take_while(|(path, _)| path.is_within(folder));
        within.filter_map(|(_, item)| item.node()).next().is_some()
    }
}
