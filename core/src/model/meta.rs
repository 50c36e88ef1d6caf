//! What the file system says about a file without reading it.

use super::Kind;

/// Times are in nanoseconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub size: u64,
    pub inode: u64,
    pub modified: i64,
    pub changed: i64,
}

impl Stamp {
    /// Whether a write after `now` would give another stamp. Within one tick of the file system's clock it need not.
    pub fn is_settled(self, now: i64) -> bool {
        self.is_before(now.saturating_sub(20_000_000))
    }

    /// Whether the file last changed before `time`. Some disks keep only every other second.
    pub fn is_before(self, time: i64) -> bool {
        let rounding = if self.changed % 1_000_000_000 == 0 { 2_000_000_000 } else { 0 };
        self.changed.saturating_add(rounding) < time
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Meta {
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
