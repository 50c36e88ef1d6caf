//! Finding OLD in a file: exactly, else forgiving whitespace and typography, else not at all.

mod anchor;
mod exact;
mod miss;
mod tolerant;

use forge_core::bundle::{Args, Block};
use forge_core::diff::LineDiff;
use forge_core::wording::{count, some_of};
use forge_core::workspace::TextFile;
use forge_core::{Context, Directive, Edit, Failure, LineRange, Status};

pub use anchor::Anchor;
pub use miss::miss;
pub use tolerant::{Fit, Lines};

use crate::editing::{excerpt, indentation};

pub const OCCURRENCE: Directive = Directive::count("OCCURRENCE", 1..=usize::MAX, "Which match, counted from 1.");
pub const ALL: Directive = Directive::flag("ALL", "Every match.");

const OLD: &str = "OLD";
const MOST_MATCHES_SHOWN: usize = 12;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pick {
    Only,
    Nth(usize),
    All,
}

/// OLD and NEW, and which match is meant.
pub struct Substitution {
    /// What the author calls the old text.
    name: &'static str,
    pub old: Block,
    pub new: Block,
    pub pick: Pick,
}

/// The edits, and how to tell of them.
pub struct Found {
    pub edits: Vec<Edit>,
    /// `line 4`, or `3 matches`, with whatever was forgiven.
    pub place: String,
    pub is_exact: bool,
}

impl Substitution {
    pub fn check(args: &mut Args, old: Block, new: Block) -> Option<Substitution> {
        let pick = match (args.flag_or("ALL", &["all"]), args.count("OCCURRENCE")) {
            (Some(true), Some(_)) => {
                return args.problem_in("OCCURRENCE", "OCCURRENCE contradicts ALL");
            }
            (Some(true), None) => Pick::All,
            (_, number) => number.map_or(Pick::Only, Pick::Nth),
        };
        if old.joined().is_empty() {
            return args.problem("OLD is empty, so it names no place");
        }
        Some(Substitution { name: OLD, old, new, pick })
    }

    pub fn search_block(old: Block, new: Block) -> Substitution {
        Substitution { name: "The SEARCH text", old, new, pick: Pick::Only }
    }

    pub fn find(&self, cx: &mut Context, file: &TextFile) -> Result<Found, Failure> {
        let (text, old) = (file.text.as_str(), self.old.joined());
        let mut starts = exact::matches(text, old);
        match (self.pick, starts.len()) {
            (_, 0) => return self.find_tolerantly(cx, file),
            (Pick::Only, 1) => {}
            (Pick::All, _) => starts.dedup_by(|next, kept| *next < *kept + old.len()),
            (Pick::Nth(number), found) if number <= found => starts = vec![starts[number - 1]],
            (pick, _) => {
                let hint = match pick {
                    Pick::Nth(number) => format!("There is no OCCURRENCE {number}."),
                    _ if self.name == OLD => "Quote more lines, or add OCCURRENCE: n or ALL: yes.".into(),
                    _ => "Quote more lines.".into(),
                };
                return Err(
                    several(cx, file, self.name, starts.iter().map(|&start| file.text.line_at(start))).hint(hint)
                );
            }
        }
        let place = match starts[..] {
            [start] => LineRange::new(file.text.line_at(start), file.text.line_at(start + old.len() - 1)).phrase(),
            _ => count(starts.len(), "match"),
        };
        cx.workspace
            .check_growth(file, starts.len().saturating_mul(self.new.0.len().saturating_sub(self.old.0.len())))?;
        let mut edits = Vec::with_capacity(starts.len());
        for start in starts {
            match self.edit_at(text, start) {
                Some(edit) => edits.push(edit),
                None => return Err(lost_indentation(cx, file, start)),
            }
        }
        // Taking a line end can run into the next match.
        for index in 1..edits.len() {
            edits[index].span.start = edits[index].span.start.max(edits[index - 1].span.end);
        }
        Ok(Found { edits, place, is_exact: true })
    }

    /// Nothing, if NEW was written as though OLD's line had no indentation.
    fn edit_at(&self, text: &str, start: usize) -> Option<Edit> {
        let (old, end) = (self.old.joined(), start + self.old.joined().len());
        let before = text[..start].trim_end_matches([' ', '\t']);
        let line_start = Some(before.len()).filter(|_| before.is_empty() || before.ends_with('\n'));
        let after = text[end..].trim_start_matches([' ', '\t']);
        match line_start {
            Some(line_start) if self.new.0.is_empty() && after.starts_with('\n') => {
                return Some(Edit::new(line_start..text.len() - after.len() + 1, ""));
            }
            Some(line_start) if line_start < start && !old.contains('\n') => {
                let depth = indentation(&text[line_start..]).len();
                let mut later = self.new.0.lines().skip(1).filter(|line| !line.trim().is_empty());
                if later.any(|line| indentation(line).len() < depth) {
                    return None;
                }
            }
            _ => {}
        }
        Some(Edit::new(start..end, self.new.joined()))
    }

    fn find_tolerantly(&self, cx: &mut Context, file: &TextFile) -> Result<Found, Failure> {
        let lines = Lines::new(file.text.as_str());
        let (old, new): (Vec<_>, Vec<_>) =
            (self.old.0.split_terminator('\n').collect(), self.new.0.split_terminator('\n').collect());
        let fits = lines.fits(&old, &new);
        match (&fits[..], self.pick) {
            ([], _) | ([_], Pick::Nth(2..)) => Err(miss(cx, file, self.name, &old, self.new.joined())),
            ([fit], _) => {
                let changes = LineDiff::new(&self.old.0, &self.new.0);
                let edits = lines
                    .edits(fit, changes.changes().map(|(was, is)| (was, &new[is])))
                    .map_err(|failure| failure.show(excerpt(cx, file, &[fit.range()])))?;
                Ok(Found { edits, place: format!("{}{}", fit.range().phrase(), fit.forgiven()), is_exact: false })
            }
            _ => {
                let mut failure = several(cx, file, self.name, fits.iter().map(|fit| fit.range().first));
                failure.message += ", but none exactly";
                Err(failure.hint("Copy the lines exactly, with their indentation."))
            }
        }
    }
}

/// The failure for matches that start at `lines`, when none of them was picked.
pub fn several(cx: &mut Context, file: &TextFile, what: &str, lines: impl ExactSizeIterator<Item = usize>) -> Failure {
    let found = lines.len();
    let lines: Vec<_> = lines.take(MOST_MATCHES_SHOWN).collect();
    let more = if found > lines.len() { " and beyond" } else { "" };
    let message = format!(
        "{what} has {} in {}, at line {}{more}",
        count(found, "match"),
        file.path,
        some_of(&lines, lines.len())
    );
    let ranges: Vec<_> = lines.iter().map(|&line| LineRange::one(line).widen(2)).collect();
    Failure::new(Status::Parse, message).show(excerpt(cx, file, &ranges))
}

fn lost_indentation(cx: &mut Context, file: &TextFile, start: usize) -> Failure {
    let line = file.text.line_at(start);
    let message = format!(
        "OLD leaves out the indentation of line {line} of {}, so NEW's later lines would land too far left",
        file.path
    );
    Failure::new(Status::Ambiguous, message)
        .hint("Give OLD and every line of NEW their full indentation.")
        .show(excerpt(cx, file, &[LineRange::one(line).widen(2)]))
}
