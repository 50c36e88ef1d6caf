//! Matching runs of whole lines that differ only in trailing whitespace, a uniform shift of indentation, tabs against
//! spaces, or typography; and fitting new lines to such a match.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use forge_core::{Edit, Failure, LineRange, Status};

use super::exact::{occurrences, substrings};
use crate::editing::indentation;

/// Past this many line comparisons the text is too repetitive for a near match to mean anything.
const MOST_COMPARISONS: usize = 1_000_000;

/// A file's lines.
pub struct Lines<'a> {
    text: &'a str,
    /// Where each line starts, and then where the last one ends.
    starts: Vec<usize>,
    outline: OnceCell<Outline>,
}

/// Each line as a number, which lines with the same [`gist`] share.
struct Outline {
    numbers: HashMap<String, usize>,
    lines: Vec<usize>,
    space_step: Option<usize>,
}

/// A run of the file's lines that stands for OLD.
pub struct Fit {
    /// Counted from 0.
    pub start: usize,
    pub length: usize,
    /// Nothing, if the indentation is the same.
    reindent: Option<Reindent>,
    differences: Vec<&'static str>,
}

struct Reindent {
    tab: usize,
    shift: isize,
    uses_tabs: bool,
    /// What the file has for each indentation in OLD.
    known: HashMap<String, String>,
}

impl Fit {
    pub fn exact(start: usize, length: usize) -> Fit {
        Fit { start, length, reindent: None, differences: Vec::new() }
    }

    pub fn range(&self) -> LineRange {
        LineRange::new(self.start + 1, self.start + self.length.max(1))
    }

    /// What to add to a message about this match.
    pub fn forgiven(&self) -> String {
        if self.differences.is_empty() {
            String::new()
        } else {
            format!(" (the file differs in {})", self.differences.join(", "))
        }
    }
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Lines<'a> {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        Lines { text, starts: std::iter::once(0).chain(ends).collect(), outline: OnceCell::new() }
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Without its line end. `index` counts from 0.
    pub fn get(&self, index: usize) -> &'a str {
        &self.text[self.starts[index]..self.starts[index + 1] - 1]
    }

    pub fn iter(&self) -> impl Iterator<Item = &'a str> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The runs of lines that are exactly `old`.
    pub fn exact_fits(&self, old: &[&str]) -> Vec<Fit> {
        let starts = substrings(self.text, &(old.join("\n") + "\n")).into_iter();
        starts
            .filter_map(|start| self.starts.binary_search(&start).ok())
            .map(|line| Fit::exact(line, old.len()))
            .collect()
    }

    fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| {
            let mut numbers = HashMap::new();
            let mut number = |line| {
                let next = numbers.len();
                *numbers.entry(gist(line)).or_insert(next)
            };
            let lines = self.iter().map(&mut number).collect();
            Outline { numbers, lines, space_step: space_step(self.iter()) }
        })
    }

    /// The lines from `from` on that are `text` but for spacing and typography, or else those that hold it.
    pub fn like(&self, text: &str, from: usize) -> Vec<usize> {
        let (outline, wanted) = (self.outline(), gist(text));
        let among = |is_wanted: &dyn Fn(usize) -> bool| {
            (from..self.len()).filter(|&line| is_wanted(outline.lines[line])).collect::<Vec<_>>()
        };
        let whole = outline.numbers.get(&wanted).map(|&number| among(&|own| own == number));
        whole.filter(|lines| !lines.is_empty()).unwrap_or_else(|| {
            let holding: HashSet<_> =
                outline.numbers.iter().filter(|(line, _)| line.contains(&wanted)).map(|(_, number)| *number).collect();
            among(&|own| holding.contains(&own))
        })
    }

    /// Whether `old` is exactly what stands at `start`.
    pub fn has_at(&self, start: usize, old: &[&str]) -> bool {
        start.saturating_add(old.len()) <= self.len()
            && old.iter().zip(start..).all(|(old, line)| self.get(line) == *old)
    }

    /// The runs of lines that nearly are `old`. `new` only helps to tell how wide a tab is meant to be.
    pub fn fits(&self, old: &[&str], new: &[&str]) -> Vec<Fit> {
        let outline = self.outline();
        let wanted: Option<Vec<_>> = old.iter().map(|line| outline.numbers.get(&gist(line)).copied()).collect();
        let Some(wanted) = wanted.filter(|_| old.iter().any(|line| !line.trim().is_empty())) else {
            return Vec::new();
        };
        let steps = [space_step(new.iter().chain(old).copied()), outline.space_step];
        let starts = occurrences(&outline.lines, &wanted);
        let affordable = (MOST_COMPARISONS / old.len()).max(2);
        let fits: Vec<_> = starts.iter().take(affordable).filter_map(|&start| self.fit(start, old, steps)).collect();
        if starts.len() > affordable && fits.len() == 1 { Vec::new() } else { fits }
    }

    /// `steps` are those of the bundle's spaces and of the file's.
    fn fit(&self, start: usize, old: &[&str], steps: [Option<usize>; 2]) -> Option<Fit> {
        let pairs = || old.iter().enumerate().map(move |(index, old)| (*old, self.get(start + index)));
        let indents =
            || pairs().filter(|(old, _)| !old.trim().is_empty()).map(|(old, own)| (leading(old), leading(own)));
        let (mut fit, mut reindent) = (Fit::exact(start, old.len()), None);
        let mut differs = |what, holds: bool| {
            if holds && !fit.differences.contains(&what) {
                fit.differences.push(what);
            }
        };
        // Indentation comes first, being the cheapest way to rule a place out.
        if indents().any(|(old, own)| old != own) {
            let (old_tabs, own_tabs) =
                (indents().any(|(old, _)| old.contains('\t')), indents().any(|(_, own)| own.contains('\t')));
            let shift_at = |tab: usize| {
                let mut shifts = indents().map(|(old, own)| width(own, tab) as isize - width(old, tab) as isize);
                shifts.next().filter(|first| shifts.all(|shift| shift == *first)).map(|shift| (tab, shift))
            };
            let usual = || [4, 2, 8, 3].into_iter().filter_map(shift_at);
            let meant = steps[usize::from(old_tabs)].and_then(shift_at);
            let (tab, shift) = meant.or_else(|| usual().find(|(_, shift)| *shift == 0)).or_else(|| usual().next())?;
            let flush = indents().all(|(_, own)| own.is_empty());
            let uses_tabs = if flush {
                self.iter().any(|line| line.starts_with('\t')) || (old_tabs && steps[1].is_none())
            } else {
                own_tabs
            };
            differs("indentation", shift != 0 || old_tabs == own_tabs);
            differs("tabs against spaces", old_tabs != own_tabs && !flush && indents().any(|(old, _)| !old.is_empty()));
            let known = indents().map(|(old, own)| (old.to_owned(), own.to_owned())).collect();
            reindent = Some(Reindent { tab, shift, uses_tabs, known });
        }
        for (old, own) in pairs().filter(|(old, own)| old != own) {
            differs("trailing whitespace", old[old.trim_end().len()..] != own[own.trim_end().len()..]);
            let (old, own) = (old.trim(), own.trim());
            let (plain_old, plain_own) = (plain(old), plain(own));
            let mut gaps = gaps(&plain_old).zip(gaps(&plain_own));
            if gaps.any(|(ours, theirs)| ours != theirs && !ours.contains('\t') && !theirs.contains('\t')) {
                return None;
            }
            differs("tabs against spaces", plain_old != plain_own);
            differs(
                "typographic characters",
                !old.split([' ', '\t'])
                    .filter(|word| !word.is_empty())
                    .eq(own.split([' ', '\t']).filter(|word| !word.is_empty())),
            );
        }
        Some(Fit { reindent, ..fit })
    }

    /// An edit for each change: some of OLD's lines, and the lines that take their place. Other lines keep their bytes.
    pub fn edits<'n>(
        &self,
        fit: &Fit,
        changes: impl Iterator<Item = (Range<usize>, &'n [&'n str])>,
    ) -> Result<Vec<Edit>, Failure> {
        let edit = |(old, new): (Range<usize>, &[&str])| {
            let lines = new
                .iter()
                .map(|line| fit.reindent.as_ref().map_or(Some(format!("{line}\n")), |reindent| reindent.apply(line)));
            Some(Edit::new(
                self.starts[fit.start + old.start]..self.starts[fit.start + old.end],
                lines.collect::<Option<String>>()?,
            ))
        };
        changes.map(edit).collect::<Option<_>>().ok_or_else(|| {
            let message = format!(
                "The old lines fit {} only if moved left, and a new line has no room to move with them",
                fit.range().phrase()
            );
            Failure::new(Status::Ambiguous, message).hint("Use the file's own indentation.")
        })
    }
}

impl Reindent {
    /// With its line end; nothing if it would move past the margin.
    fn apply(&self, line: &str) -> Option<String> {
        let (indent, rest) = line.split_at(leading(line).len());
        if rest.is_empty() {
            return Some("\n".into());
        }
        let columns = width(indent, self.tab).checked_add_signed(self.shift)?;
        let tabs = if self.uses_tabs { columns / self.tab } else { 0 };
        let indent = self
            .known
            .get(indent)
            .cloned()
            .unwrap_or_else(|| "\t".repeat(tabs) + &" ".repeat(columns - tabs * self.tab));
        Some(format!("{indent}{rest}\n"))
    }
}

/// Indentation, with typographic spaces too.
fn leading(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches(|c| matches!(plain_char(c), ' ' | '\t')).len()]
}

fn width(indent: &str, tab: usize) -> usize {
    indent.chars().fold(0, |column, c| if c == '\t' { (column / tab + 1) * tab } else { column + 1 })
}

/// The usual number of spaces by which these lines go one level deeper.
fn space_step<'a>(lines: impl Iterator<Item = &'a str>) -> Option<usize> {
    let spaced = lines.filter(|line| !line.trim().is_empty()).map(indentation).filter(|indent| !indent.contains('\t'));
    let depths: Vec<_> = spaced.map(str::len).collect();
    let uses = |step: &usize| depths.windows(2).filter(|pair| pair[1] == pair[0] + step).count();
    [8, 3, 2, 4].into_iter().filter(|step| uses(step) > 0).max_by_key(uses)
}

fn plain_char(c: char) -> char {
    match c {
        '‘' | '’' | '‚' | '‛' => '\'',
        '“' | '”' | '„' | '‟' => '"',
        '\u{2010}'..='\u{2015}' | '−' => '-',
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        other => other,
    }
}

fn plain(text: &str) -> String {
    text.chars().map(plain_char).collect()
}

fn gaps(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| c != ' ' && c != '\t').filter(|gap| !gap.is_empty())
}

/// A line without its spacing and typography. Lines that nearly match have the same.
pub fn gist(line: &str) -> String {
    let mut gist = String::with_capacity(line.len());
    for c in line.trim().chars().map(|c| if c == '\t' { ' ' } else { plain_char(c) }) {
        if c != ' ' || !gist.ends_with(' ') {
            gist.push(c);
        }
    }
    gist
}
