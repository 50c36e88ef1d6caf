//! Deciding what a packet holds. This is the one place where the budget is applied.

use super::budget::{self, Claim, first_call};
use super::cut::{self, Source};
use super::is_hinted;
use super::lists::{Lists, line};
use crate::environment::Environment;
use crate::failure::Status;
use crate::output::Section;
use crate::run::{OpReport, Run};
use crate::wording::{count, some_of};

/// A diff in the packet is for checking an edit. DIFF has the whole.
const SHORT_DIFF_BYTES: usize = 3000;
/// The least of a section that is worth showing, besides the notice of its cut.
const GLIMPSE_BYTES: usize = 150;
const LEFT_OUT_BYTES: usize = 200;

/// What is shown of one op or one file. Both parts are empty if nothing is.
#[derive(Default)]
pub(super) struct Body {
    heading: String,
    pub content: String,
    is_cut: bool,
}

impl Body {
    pub fn text(&self) -> String {
        format!("{}{}", self.heading, self.content)
    }
}

pub(super) struct Layout {
    pub lists: String,
    pub ops: Vec<Body>,
    pub diffs: Vec<Body>,
    /// Names the bodies that there was no room for.
    pub left_out: String,
}

/// A body before it is cut.
struct Draft<'a> {
    heading: String,
    sections: &'a [Section],
    claims: Vec<Claim>,
    /// The op's number, unless it is a diff.
    op: Option<usize>,
    is_urgent: bool,
}

impl<'a> Draft<'a> {
    fn new(title: String, hints: &[String], sections: &'a [Section], most: usize) -> Draft<'a> {
        let claim =
            |section| Claim::new(cut::notice_bytes(section) + GLIMPSE_BYTES, cut::measure(section, most).min(most));
        let hints: String = hints.iter().map(|hint| format!("HINT: {}\n", line(hint, 600))).collect();
        let is_empty = hints.is_empty() && sections.iter().all(Section::is_empty);
        let heading = if is_empty { String::new() } else { format!("--- {}\n{hints}", line(title.trim_end(), 200)) };
        Draft { heading, sections, claims: sections.iter().map(claim).collect(), op: None, is_urgent: false }
    }

    fn claim(&self) -> Claim {
        let least: usize = self.claims.iter().map(|claim| claim.least).sum();
        Claim::new(self.heading.len() + least, self.heading.len() + budget::total(&self.claims))
    }

    fn fit(&self, run: &Run, room: usize) -> Body {
        if room == 0 {
            return Body { is_cut: !self.heading.is_empty(), ..Body::default() };
        }
        let (mut content, mut first, mut is_cut) = (String::new(), 1, false);
        let shares = budget::share(&self.claims, room - self.heading.len());
        for (index, (section, room)) in self.sections.iter().zip(shares).enumerate() {
            let source = match self.op {
                _ if !run.stored => Source::Nowhere,
                Some(op) => Source::Output { run: &run.id, op, first },
                None => Source::Op(format!("DIFF {} full", run.id)),
            };
            is_cut |= !cut::is_whole(section, room);
            content += &cut::fit(section, room, &source);
            if index + 1 < self.sections.len() {
                first += section.rows().count();
            }
        }
        Body { heading: self.heading.clone(), content, is_cut }
    }
}

impl Layout {
    /// `frame` is what the rest of the packet takes.
    pub fn new(run: &Run, frame: usize) -> Layout {
        let room = run.budget.max(Environment::SMALLEST_BUDGET).saturating_sub(frame);
        let drafts = drafts(run, room + 1);
        let claims = |urgent: bool| -> Vec<Claim> {
            drafts
                .iter()
                .map(|draft| if draft.is_urgent == urgent { draft.claim() } else { Claim::new(0, 0) })
                .collect()
        };
        let (urgent, others) = (claims(true), claims(false));
        let wanted = budget::total(&urgent) + budget::total(&others);

        // Which rows must say that their output is cut is known only later, so any may.
        let lists = Lists::new(run, |op| !op.output.is_empty());
        let sure = (room / 2).max(room.min(400));
        let lists_room = first_call(budget::total(&lists.claims()), wanted, sure, room);
        let free = room - lists_room;
        let least: usize = urgent.iter().chain(&others).map(|claim| claim.least).sum();
        let room = if least > free / 3 && wanted > free { free.saturating_sub(LEFT_OUT_BYTES) } else { free };

        let mut shares =
            budget::share(&urgent, first_call(budget::total(&urgent), budget::total(&others), room * 2 / 3, room));
        let rest = budget::share(&others, room - shares.iter().sum::<usize>());
        shares.iter_mut().zip(rest).for_each(|(share, other)| *share += other);

        let dropped: Vec<_> =
            drafts.iter().zip(&shares).filter(|(draft, share)| **share == 0 && !draft.heading.is_empty()).collect();
        let left_out =
            left_out(run, dropped.iter().map(|(draft, _)| draft.op)).filter(|notice| notice.len() <= free - room);
        let mut ops: Vec<_> = drafts.iter().zip(&shares).map(|(draft, room)| draft.fit(run, *room)).collect();
        let diffs = ops.split_off(run.ops.len());
        let is_cut = |op: &OpReport| ops[op.number - 1].is_cut;
        let lists = Lists::new(run, is_cut).fit(run, lists_room);
        Layout { lists, ops, diffs, left_out: left_out.unwrap_or_default() }
    }
}

/// One for each op, then one for each changed file.
fn drafts(run: &Run, most: usize) -> Vec<Draft<'_>> {
    let ops = run.ops.iter().map(|op| {
        let title = format!("op {}: {} {}", op.number, op.name, op.target);
        Draft { op: Some(op.number), is_urgent: is_hinted(op), ..Draft::new(title, &op.hints, &op.output, most) }
    });
    let is_dry = run.ops.iter().any(|op| op.status == Status::WouldApply);
    let most = if is_dry { most } else { most.min(SHORT_DIFF_BYTES) };
    let diffs = run
        .changes
        .iter()
        .map(|file| Draft::new(format!("diff of {}", file.path), &[], std::slice::from_ref(&file.diff), most));
    ops.chain(diffs).collect()
}

fn left_out(run: &Run, dropped: impl Iterator<Item = Option<usize>>) -> Option<String> {
    let (ops, diffs): (Vec<_>, Vec<_>) = dropped.partition(Option::is_some);
    let fetch = |op: String| if run.stored { format!(": `{op}`") } else { String::new() };
    let mut notice = String::new();
    if let Some(Some(first)) = ops.first() {
        let fetch = fetch(format!("FORGE output {} {first}", run.id));
        notice += &format!("[No room for the output of op {}{fetch}]\n", some_of(ops.iter().flatten(), 3));
    }
    if !diffs.is_empty() {
        notice += &format!("[No room for {}{}]\n", count(diffs.len(), "diff"), fetch(format!("DIFF {} full", run.id)));
    }
    (!notice.is_empty()).then_some(notice)
}
