//! READ: a file's lines, numbered.

use forge_core::bundle::Args;
use forge_core::output::Section;
use forge_core::wording::{count, size, some_of};
use forge_core::workspace::{Kind, TextFile};
use forge_core::{Action, Context, Directive, Effect, Failure, LineRange, Op, Outcome, Spec, Status, Target};

use crate::matching::Anchor;
use crate::{map, symbols};

pub const SPEC: Spec = Spec {
    name: "READ",
    summary: "Show a file, some of its lines, or a symbol.",
    target: Target::Required("a path"),
    directives: &[
        Directive::new("LINES", "a-b", "Only these lines."),
        Directive::new("ANCHOR", "text", "The lines around the first that holds this."),
        Directive::count("CONTEXT", 0..=usize::MAX, "How many on each side of the anchor; 10 by default."),
        Anchor::MATCH,
        Directive::flag("TARGETS", "List the symbols' names and lines instead of the text."),
        map::DOCS,
    ],
    blocks: &[],
    help: include_str!("read.md"),
    extension: false,
    check,
};

struct Read {
    path: String,
    part: Part,
}

enum Part {
    Whole,
    Lines(LineRange),
    Around(Anchor, usize),
    Symbol(String),
    Targets { within: Option<String>, docs: bool },
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let (path, symbol) = symbols::split_target(args)?;
    let part = if args.is_on("TARGETS") {
        Part::Targets { within: symbol, docs: args.is_on("DOCS") }
    } else if let Some(name) = symbol {
        Part::Symbol(name)
    } else if args.has("ANCHOR") {
        let context = args.count("CONTEXT").unwrap_or(10);
        Part::Around(Anchor::check(args)?, context)
    } else {
        args.parsed("LINES").map_or(Part::Whole, Part::Lines)
    };
    Some(Box::new(Read { path, part }))
}

impl Op for Read {
    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn action(&self) -> Option<Action> {
        Some(Action::path(&self.path))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let path = cx.workspace.resolve(&self.path)?;
        if matches!(self.part, Part::Whole) && cx.workspace.kind(&path)? == Some(Kind::Folder) {
            return map::tree(cx, &path, map::Extent::default());
        }
        let file = cx.workspace.open_text(&path)?;
        let all = LineRange::new(1, usize::MAX);
        match &self.part {
            Part::Whole => show(cx, &file, all),
            Part::Lines(lines) => show(cx, &file, *lines),
            Part::Symbol(name) => show_symbol(cx, &file, name),
            Part::Targets { within, docs } => map::targets(cx, &file, within.as_deref(), *docs),
            Part::Around(anchor, context) => {
                let lines = anchor.lines(cx, &file, all)?;
                let mut outcome = show(cx, &file, LineRange::one(lines[0]).widen(*context))?;
                if lines.len() > 1 {
                    outcome.message += &format!("; the anchor is also at line {}", some_of(&lines[1..], 8));
                }
                Ok(outcome)
            }
        }
    }
}

fn show_symbol(cx: &mut Context, file: &TextFile, name: &str) -> Result<Outcome, Failure> {
    let outline = symbols::language(cx, file)?.outline(file.text.as_str());
    let symbol = symbols::find(cx, file, &outline, name)?;
    let mut outcome = show(cx, file, symbols::lines_of(file, symbol))?;
    if symbol.label != name {
        outcome.message = format!("{}, {}", symbol.label, outcome.message);
    }
    if let Some(first) = outline.signatures_above(symbol).first() {
        outcome.message += &format!("; its overload signatures start at line {}", symbols::lines_of(file, first).first);
    }
    Ok(outcome)
}

/// Those of `lines` that the file has.
pub fn show(cx: &mut Context, file: &TextFile, lines: LineRange) -> Result<Outcome, Failure> {
    let total = file.text.line_count();
    if lines.first > total.max(1) {
        let message = format!("{} has {}, so there is no line {}", file.path, count(total, "line"), lines.first);
        return Err(Failure::new(Status::Parse, message));
    }
    cx.workspace.shown(file);
    if total == 0 {
        return Ok(Outcome::new(format!("empty, {}", size(0))));
    }
    let (lines, view) = (LineRange::new(lines.first, lines.last.min(total)), cx.workspace.view(file));
    let mut message = format!("{} of {total}", lines.phrase());
    if file.text.is_bytewise() {
        message += "; not UTF-8, shown as Latin-1";
    }
    if view.lines(lines) != &file.text.as_str()[file.text.span(lines)] {
        message += "; secrets masked";
    }
    Ok(Outcome::new(message).show(Section::listing(format!("READ {}", file.path), &view, lines, cx.room())))
}
