//! Which lines of a file a packet really has, once its budget has cut it.

use std::collections::{BTreeMap, HashSet};

use super::frame_bytes;
use super::layout::Layout;
use crate::lines::LineRange;
use crate::output::{Gutter, Section};
use crate::run::Run;

pub(crate) struct Listed<'r> {
    run: &'r Run,
    layout: Layout,
}

impl Listed<'_> {
    pub fn new(run: &Run) -> Listed<'_> {
        Listed { run, layout: Layout::new(run, frame_bytes(run)) }
    }

    /// The numbered lines of an op's output that the packet has whole. If the op lists several files, a number counts
    /// only where none of them lost it.
    pub fn by_op(&self, number: usize) -> Vec<LineRange> {
        let Some((op, body)) = self.run.ops.iter().zip(&self.layout.ops).nth(number - 1) else { return Vec::new() };
        let kept: HashSet<&str> = body.content.lines().collect();
        let mut is_kept: BTreeMap<usize, bool> = BTreeMap::new();
        for row in op.output.iter().flat_map(Section::rows) {
            if let Gutter::Line(line) = row.gutter {
                *is_kept.entry(line).or_insert(true) &= kept.contains(row.to_string().as_str());
            }
        }
        let lines: Vec<usize> = is_kept.into_iter().filter_map(|(line, is_kept)| is_kept.then_some(line)).collect();
        lines.chunk_by(|line, next| line + 1 == *next).map(|run| LineRange::new(run[0], run[run.len() - 1])).collect()
    }
}
