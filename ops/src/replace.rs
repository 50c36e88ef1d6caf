//! REPLACE: part of a file.

use forge_core::bundle::{Args, Block, BlockKind};
use forge_core::workspace::TextFile;
use forge_core::{Action, Context, Directive, Edit, Effect, Failure, LineRange, Op, Outcome, Spec, Target};

use crate::editing::{self, ALLOW_BROKEN, Guards};
use crate::matching::{ALL, OCCURRENCE, Substitution};
use crate::symbols;

pub const SPEC: Spec = Spec {
    name: "REPLACE",
    summary: "Change part of a file: quoted text, a range of lines, or a symbol.",
    target: Target::Required("a path"),
    directives: &[Directive::new("LINES", "a-b", "The lines that BODY replaces."), OCCURRENCE, ALL, ALLOW_BROKEN],
    blocks: &[BlockKind::Old, BlockKind::New, BlockKind::Body],
    help: include_str!("replace.md"),
    extension: false,
    check,
};

struct Replace {
    path: String,
    form: Replacement,
    guards: Guards,
}

pub enum Replacement {
    Lines(LineRange, Block),
    Text(Substitution),
    /// Without a body, the symbol is removed.
    Symbol(String, Option<Block>),
}

impl Replacement {
    /// The edits, and a phrase for where they are.
    pub fn find(&self, cx: &mut Context, file: &TextFile) -> Result<(Vec<Edit>, String), Failure> {
        match self {
            Replacement::Lines(lines, body) => {
                Ok((vec![Edit::new(editing::numbered_span(cx, file, *lines)?, &body.0)], lines.phrase()))
            }
            Replacement::Symbol(name, body) => symbols::edit(cx, file, name, |outline, symbol| match body {
                Some(body) => outline.replace(symbol, &body.0),
                None => outline.delete(symbol),
            }),
            Replacement::Text(substitution) => substitution.find(cx, file).map(|found| (found.edits, found.place)),
        }
    }
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let guards = Guards::check(args);
    let (path, symbol) = symbols::split_target(args)?;
    let form = if let Some(name) = symbol {
        if args.has_block(BlockKind::Old) {
            return args.problem("OLD and NEW work on a whole file: leave out the `::` and the name");
        }
        let body = args.required_block(BlockKind::Body)?;
        if body.0.trim().is_empty() {
            return args.problem("The body is empty. To remove a symbol, use DELETE");
        }
        Replacement::Symbol(name, Some(body))
    } else if args.has_block(BlockKind::Old) || args.has_block(BlockKind::New) {
        let (old, new) = (args.required_block(BlockKind::Old), args.required_block(BlockKind::New));
        Replacement::Text(Substitution::check(args, old?, new?)?)
    } else if args.has("LINES") {
        let (lines, body) = (args.parsed("LINES"), args.required_block(BlockKind::Body));
        if body.as_ref().is_some_and(|body| body.0.is_empty()) {
            return args.problem("The body is empty. To remove lines, use DELETE");
        }
        Replacement::Lines(lines?, body?)
    } else {
        return args.lacks("OLD and NEW blocks; or LINES, or a path::symbol, with a BODY block");
    };
    Some(Box::new(Replace { path, form, guards }))
}

impl Op for Replace {
    fn effect(&self) -> Effect {
        Effect::Edits
    }

    fn action(&self) -> Option<Action> {
        Some(Action::path(&self.path))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let file = editing::open(cx, &self.path)?;
        // Once a kept comment stands above it, a fence no longer surrounds the whole edit.
        if let Replacement::Symbol(_, Some(body)) = &self.form {
            self.guards.check_damage(&file.path, "", &body.0)?;
        }
        let (edits, place) = self.form.find(cx, &file)?;
        self.guards.apply(cx, file, &edits, format!("replaced {place}"))
    }

    fn numbered_lines(&self) -> Option<(&str, LineRange)> {
        if let Replacement::Lines(lines, _) = self.form { Some((&self.path, lines)) } else { None }
    }
}
