//! INSERT: new lines, beside a line or at either end.

use forge_core::bundle::{Args, Block, BlockKind};
use forge_core::wording::count;
use forge_core::workspace::TextFile;
use forge_core::{
    Context, Directive, Edit, Effect, Failure, LineRange, Op, Outcome, Spec, Status, Target,
    count_newlines,
};

use crate::editing::{self, ALLOW_BROKEN, Guards};
use crate::matching::{self, OCCURRENCE};

pub const SPEC: Spec = Spec {
    name: "INSERT",
    summary: "Add lines beside a line, an anchor or a symbol, or at either end.",
    target: Target::Required("a path"),
    directives: &[
        Directive::new("LINE", "n", "The line to insert beside."),
        Directive::new("ANCHOR", "text", "Part of the line to insert beside."),
        Directive::new("POSITION", "after|before|start|end", "Where; `after` by default."),
        OCCURRENCE,
        Directive::new("EXPECT", "n", "How many lines must hold the anchor; 0 for any number."),
        Directive::new("MATCH", "exact|fuzzy", "`fuzzy` forgives the anchor's spacing."),
        ALLOW_BROKEN,
    ],
    blocks: &[BlockKind::Body],
    help: include_str!("insert.md"),
    extension: false,
    check,
};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    After,
    Before,
    Start,
    End,
}

const POSITIONS: [(&str, Position); 8] = [
    ("after", Position::After),
    ("before", Position::Before),
    ("start", Position::Start),
    ("end", Position::End),
    ("top", Position::Start),
    ("prepend", Position::Start),
    ("bottom", Position::End),
    ("append", Position::End),
];

struct Insert {
    path: String,
    place: Place,
    position: Position,
    body: Block,
    guards: Guards,
}

enum Place {
    File,
    Line(usize),
    Anchor(Choice),
}

/// An anchor, and which of its lines is meant.
struct Choice {
    anchor: matching::Anchor,
    occurrence: Option<usize>,
    expect: Option<usize>,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let (path, guards) = (args.target().to_owned(), Guards::check(args));
    let position = if args.has("POSITION") {
        args.choice("POSITION", &POSITIONS)
    } else {
        Some(Position::After)
    };
    let body = args.required_block(BlockKind::Body);
    if body.as_ref().is_some_and(|body| body.0.is_empty()) {
        return args.problem("The body is empty");
    }
    let place = match position {
        Some(Position::Start | Position::End) => Place::File,
        _ if args.has("LINE") => Place::Line(args.number("LINE", 1..=usize::MAX)?),
        _ if args.has("ANCHOR") => {
            let (occurrence, expect) =
                (args.number("OCCURRENCE", 1..=usize::MAX), args.number("EXPECT", 0..=usize::MAX));
            Place::Anchor(Choice { anchor: matching::Anchor::check(args)?, occurrence, expect })
        }
        _ => position.and_then(|_| {
            args.lacks("a place: LINE, ANCHOR, POSITION: start or end, or a path::symbol")
        })?,
    };
    Some(Box::new(Insert { path, place, position: position?, body: body?, guards }))
}

impl Op for Insert {
    fn effect(&self) -> Effect {
        Effect::Edits
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let file = editing::open(cx, &self.path)?;
        let whole = 0..file.text.as_str().len();
        let beside = match &self.place {
            Place::File => whole,
            Place::Line(1) if whole.is_empty() => {
                cx.workspace.check_fresh(&file, Some(LineRange::one(1))).map(|()| whole)?
            }
            Place::Line(line) => editing::numbered_span(cx, &file, LineRange::one(*line))?,
            Place::Anchor(choice) => file.text.span(LineRange::one(choice.line(
                cx,
                &file,
                LineRange::new(1, usize::MAX),
            )?)),
        };
        let at = if matches!(self.position, Position::Before | Position::Start) {
            beside.start
        } else {
            beside.end
        };
        let first = file.text.line_at(at);
        let lines = LineRange::new(first, first + count_newlines(&self.body.0) - 1);
        self.guards.apply(
            cx,
            file,
            &[Edit::new(at..at, &self.body.0)],
            format!("inserted as {}", lines.phrase()),
        )
    }

    fn numbered_lines(&self) -> Option<(&str, LineRange)> {
        if let Place::Line(line) = self.place {
            Some((&self.path, LineRange::one(line)))
        } else {
            None
        }
    }
}

impl Choice {
    fn line(&self, cx: &mut Context, file: &TextFile, within: LineRange) -> Result<usize, Failure> {
        let lines = self.anchor.lines(cx, file, within)?;
        let expected = self
            .expect
            .or(self.occurrence.map_or(Some(1), |_| None))
            .filter(|&expected| expected > 0);
        let hint = match (lines.get(self.occurrence.unwrap_or(1) - 1), expected) {
            (_, Some(expected)) if expected != lines.len() && self.expect.is_some() => {
                format!("EXPECT asked for {}.", count(expected, "match"))
            }
            (_, Some(expected)) if expected != lines.len() => {
                "Use a longer anchor, or add OCCURRENCE: n.".into()
            }
            (Some(&line), _) => return Ok(line),
            (None, _) => "There is no such OCCURRENCE.".into(),
        };
        Err(Failure {
            status: Status::Ambiguous,
            ..matching::several(cx, file, "The anchor", lines.iter().copied()).hint(hint)
        })
    }
}
