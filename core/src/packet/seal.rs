//! Making a run fit to show.

use std::collections::HashSet;

use super::is_hinted;
use crate::output::{Gutter, Section};
use crate::run::{OpReport, Run};
use crate::secrets::{Numbering, Origin, Secrets};

/// Masks every text, in the packet's order, since that numbers the masks.
pub(crate) fn seal(run: &mut Run, secrets: &Secrets) {
    drop_what_was_said(&mut run.ops);
    let mut sealer = Sealer { secrets, numbering: Numbering::default() };
    sealer.texts(Origin::Project, &mut run.notes);
    for problem in &mut run.problems {
        sealer.texts(Origin::Project, [&mut problem.message]);
        sealer.texts(Origin::Output, problem.line.as_mut().map(|(_, quote)| quote));
        sealer.texts(Origin::Project, &mut problem.hint);
    }
    let (failed, others): (Vec<_>, Vec<_>) = run.ops.iter_mut().partition(|op| is_hinted(op));
    let mut ops: Vec<_> = failed.into_iter().chain(others).collect();
    for op in &mut ops {
        sealer.texts(origin_of(op), [&mut op.message, &mut op.target]);
    }
    for file in &mut run.changes {
        sealer.texts(Origin::Project, [&mut file.path].into_iter().chain(&mut file.detail));
    }
    ops.iter_mut().filter(|op| is_hinted(op)).for_each(|op| sealer.body(op));
    run.changes.iter_mut().for_each(|file| sealer.section(&mut file.diff, Origin::Project));
    ops.iter_mut().filter(|op| !is_hinted(op)).for_each(|op| sealer.body(op));
}

fn drop_what_was_said(ops: &mut [OpReport]) {
    let mut said = HashSet::new();
    for section in ops.iter_mut().flat_map(|op| &mut op.output).filter(|section| section.is_said_once) {
        section.parts.retain(|(_, text)| said.insert(text.clone()));
    }
}

/// What a command or a request tells may be a secret file's lines, even in its row.
fn origin_of(op: &OpReport) -> Origin {
    if op.is_immediate { Origin::Output } else { Origin::Project }
}

struct Sealer<'s> {
    secrets: &'s Secrets,
    numbering: Numbering,
}

impl Sealer<'_> {
    fn texts<'t>(&mut self, origin: Origin, texts: impl IntoIterator<Item = &'t mut String>) {
        for text in texts {
            self.secrets.seal(text, origin, &mut self.numbering);
        }
    }

    fn body(&mut self, op: &mut OpReport) {
        let origin = origin_of(op);
        self.texts(origin, &mut op.hints);
        op.output.iter_mut().for_each(|section| self.section(section, origin));
    }

    /// `quotes` is where its unnumbered lines come from.
    fn section(&mut self, section: &mut Section, quotes: Origin) {
        for (gutter, text) in &mut section.parts {
            let origin = if *gutter == Gutter::Quote { quotes } else { Origin::Project };
            self.secrets.seal(text, origin, &mut self.numbering);
        }
        self.texts(Origin::Project, section.resume.as_mut().map(|resume| &mut resume.op));
    }
}
