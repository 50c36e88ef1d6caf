//! Finding the bundle in what was pasted.

use std::borrow::Cow;
use std::ops::Range;

use super::grammar::{Fence, Token, mend, token};
use super::parse::block_end;
use super::{Line, Problem, reasoning};
use crate::op::Registry;
use crate::packet::PACKET_START;

/// The lines around the first-boot text's examples, by which it is known if it comes back.
pub const PRIMER_START: &str = "=== FORGE FIRST BOOT ===";
pub const PRIMER_END: &str = "=== END OF PRIMER ===";

const BUNDLE_LABELS: [&str; 5] = ["", "forge", "text", "txt", "plaintext"];

pub(crate) enum Extracted<'a> {
    Bundle(Cow<'a, [Line<'a>]>),
    /// A reply that may still hold a patch, without its reasoning, and what to say if it does not.
    NoBundle(Vec<Line<'a>>, Problem),
    OwnOutput(&'static str),
    Invalid(Problem),
}

pub(crate) fn extract<'a>(lines: &'a mut [Line<'a>], registry: &Registry, notes: &mut Vec<String>) -> Extracted<'a> {
    let mut reply = Reply { registry, notes, bare: None, fence: None, found: Found::default() };
    match reply.scan(lines) {
        Ok(()) if reply.bare == Some(true) => Extracted::Bundle(lines[reply.found.bare].into()),
        Ok(()) => reply.finish(),
        Err(verdict) => verdict,
    }
}

struct Reply<'a, 'r> {
    registry: &'r Registry,
    notes: &'r mut Vec<String>,
    /// Whether the text is a bare bundle, once its first line has been met.
    bare: Option<bool>,
    fence: Option<Fenced<'a>>,
    found: Found<'a>,
}

#[derive(Default)]
struct Found<'a> {
    /// The indices of a bare bundle's lines.
    bare: Range<usize>,
    bundle: Vec<Line<'a>>,
    visible: Vec<Line<'a>>,
    /// The first line outside a fence that looks like an op, and the first that begins a block.
    loose_header: Option<Line<'a>>,
    loose_marker: Option<Line<'a>>,
    packet: bool,
}

struct Fenced<'a> {
    opening: Line<'a>,
    fence: Fence,
    lines: Vec<Line<'a>>,
    has_marker: bool,
}

impl<'a> Reply<'a, '_> {
    /// What follows a `</think>` on its line becomes the whole of that line.
    fn scan(&mut self, mut rest: &mut [Line<'a>]) -> Result<(), Extracted<'a>> {
        while let Some(&line) = rest.first() {
            let (token, mended) = (token(line.text), mend(line.text));
            let words = mended.trim();
            let prose = self.fence.is_none() && self.bare != Some(true);
            let edge = reasoning::edge(line.text, || self.is_op(&token)).filter(|_| prose);
            let taken = if words == PRIMER_START || words == PRIMER_END {
                return Err(Extracted::OwnOutput("Forge's first-boot text"));
            } else if words == PACKET_START {
                self.notes
                    .push(format!("Ignored the packet that starts at line {}: Forge did not write it.", line.number));
                self.found.packet = true;
                self.close_fence();
                break;
            } else if let Some(edge) = edge {
                let end = rest.iter().position(|line| line.text.contains(edge.closing_tag));
                let end = end.ok_or_else(|| Extracted::Invalid(cut_off(line, "This reasoning section")))?;
                rest[end].text = rest[end].text.split_once(edge.closing_tag).map_or("", |(_, after)| after);
                // Some services leave out the opening tag.
                if !edge.opens {
                    (self.found, self.bare) = (Found::default(), None);
                }
                self.notes.push(format!("Ignored the reasoning that ends at line {}.", rest[end].number));
                end
            } else if let Token::Begin(marker) = &token {
                let end = block_end(marker, &rest[1..]);
                let length = end.map_or(rest.len(), |end| end + 2);
                self.take(&rest[..length], &token);
                if end.is_none() {
                    // The parser knows best why a block is not closed.
                    self.close_fence();
                }
                length
            } else {
                let measure = self.registry.measure_patch.filter(|_| prose);
                let length =
                    measure.map_or(0, |measure| measure(&mut rest.iter().map(|line| line.text))).clamp(1, rest.len());
                self.take(&rest[..length], &token);
                length
            };
            rest = &mut rest[taken..];
        }
        Ok(())
    }

    /// Takes one line, or a whole block or part of a patch.
    fn take(&mut self, lines: &[Line<'a>], token: &Token) {
        let Some(&line) = lines.first() else { return };
        let (is_op, begins) = (self.is_op(token), matches!(token, Token::Begin(_)));
        if *token != Token::Blank && self.bare.is_none() {
            (self.bare, self.found.bare.start) = (Some(is_op), line.number - 1);
        }
        if self.bare != Some(false) {
            self.found.bare.end = line.number - 1 + lines.len();
            return;
        }
        self.found.visible.extend(lines);
        if self.fence.as_ref().is_some_and(|open| open.fence.is_closed_by(line.text)) {
            self.close_fence();
        } else if let Some(open) = &mut self.fence {
            open.has_marker |= begins;
            open.lines.extend(lines);
        } else if let Some(fence) = Fence::parse(line.text) {
            self.fence = Some(Fenced { opening: line, fence, lines: Vec::new(), has_marker: false });
        } else if begins {
            self.found.loose_marker.get_or_insert(line);
        } else if is_op {
            self.found.loose_header.get_or_insert(line);
        }
    }

    fn is_op(&self, token: &Token) -> bool {
        matches!(token, Token::Header { name, .. } if self.registry.get(name).is_some())
    }

    fn starts_like_an_op(&self, fenced: &Fenced) -> bool {
        let first = fenced.lines.iter().map(|line| token(line.text)).find(|token| *token != Token::Blank);
        // Dropping a directive that strayed into a block of its own could widen the op before it.
        let goes_on = |token: &Token| {
            let is_directive = matches!(token, Token::Directive { name, .. } if self.registry.has_directive(name));
            is_directive && !self.found.bundle.is_empty()
        };
        first.is_some_and(|token| self.is_op(&token) || goes_on(&token))
    }

    fn counts(&self, fenced: &Fenced) -> bool {
        fenced.has_marker || (BUNDLE_LABELS.contains(&fenced.fence.label.as_str()) && self.starts_like_an_op(fenced))
    }

    fn close_fence(&mut self) {
        let Some(fenced) = self.fence.take() else { return };
        // A block that is labelled as ours is parsed whatever it starts with, so that a typo cannot drop it.
        if self.counts(&fenced) || fenced.fence.label == "forge" {
            self.found.bundle.extend(fenced.lines);
        } else if self.starts_like_an_op(&fenced) {
            let (label, number) = (&fenced.fence.label, fenced.opening.number);
            self.notes.push(format!("Ignored the `{label}` block at line {number}. A bundle's label is `forge`."));
        }
    }

    fn finish(self) -> Extracted<'a> {
        let unclosed = self.fence.as_ref().map(|open| (self.counts(open), cut_off(open.opening, "This fence")));
        let Found { bundle, visible, loose_header, loose_marker, packet, .. } = self.found;
        let unfenced = |line| {
            Problem::at(line, "This is outside any fence, in a text that does not start with an op")
                .hint("Put the whole bundle inside one ```forge fence, or send it with nothing before its first op.")
        };
        match (unclosed, loose_marker) {
            (Some((counts, problem)), _) if counts || !bundle.is_empty() => Extracted::Invalid(problem),
            (_, Some(marker)) if !bundle.is_empty() => Extracted::Invalid(unfenced(marker)),
            _ if !bundle.is_empty() => Extracted::Bundle(bundle.into()),
            (Some((_, problem)), _) => Extracted::NoBundle(visible, problem),
            _ if packet && visible.iter().all(|line| !line.text.contains(['@', '<', '*'])) => {
                Extracted::OwnOutput("a packet")
            }
            _ => {
                let problem = misspelt_start(&visible, self.registry).or(loose_header.or(loose_marker).map(unfenced));
                let none = Problem::new("There is no bundle in this text")
                    .hint("If the task is done, there is nothing to run. Otherwise, send ops inside a ```forge fence.");
                Extracted::NoBundle(visible, problem.unwrap_or(none))
            }
        }
    }
}

/// The problem with a text that would be a bare bundle but for its first word.
fn misspelt_start(lines: &[Line], registry: &Registry) -> Option<Problem> {
    let first = *lines.iter().find(|line| !line.text.trim().is_empty())?;
    let word = first.text.split_whitespace().next()?;
    let shouted = matches!(token(first.text), Token::Header { .. }) && word.len() > 2;
    (shouted || registry.get(&word.to_uppercase()).is_some()).then(|| super::check::unknown_op(first, word, registry))
}

pub(super) fn cut_off(line: Line, what: &str) -> Problem {
    Problem::at(line, format!("{what} is never closed, so the text was probably cut off"))
        .hint("Nothing ran. Send all of it again; if it is long, as several smaller bundles.")
}
