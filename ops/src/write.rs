//! WRITE: a whole file.

use forge_core::bundle::{Args, Block, BlockKind};
use forge_core::wording::count;
use forge_core::{Action, Context, Directive, Effect, Failure, Op, Outcome, Spec, Status, Target, count_newlines};

use crate::editing::{ALLOW_BROKEN, Guards};

pub const SPEC: Spec = Spec {
    name: "WRITE",
    summary: "Create a file, or replace all of one.",
    target: Target::Required("a path"),
    directives: &[Directive::new("CONFIRM", "overwrite", "Replace a file that has other content."), ALLOW_BROKEN],
    blocks: &[BlockKind::Body],
    help: include_str!("write.md"),
    extension: false,
    check,
};

struct Write {
    path: String,
    body: Block,
    confirmed: bool,
    guards: Guards,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let (path, confirmed, guards) = (args.target().to_owned(), args.confirmed(), Guards::check(args));
    if path.ends_with('/') || path.contains("::") {
        return args.problem("WRITE takes the path of a file. For one symbol, use REPLACE");
    }
    Some(Box::new(Write { path, confirmed, guards, body: args.required_block(BlockKind::Body)? }))
}

impl Op for Write {
    fn effect(&self) -> Effect {
        Effect::Edits
    }

    fn action(&self) -> Option<Action> {
        Some(Action::path(&self.path))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let (path, body) = (cx.workspace.resolve(&self.path)?, &self.body.0);
        cx.workspace.check_writable(&path)?;
        let lines = count(count_newlines(body), "line");
        if cx.workspace.kind(&path)?.is_none() {
            self.guards.create(cx, &path, body)?;
            return Ok(Outcome::new(format!("created, {lines}")));
        }

        let file = cx.workspace.open_text(&path)?;
        if file.text.as_str() == body {
            return Ok(Outcome::new("no change: the file already reads so"));
        }
        if !self.confirmed {
            let message = format!("{path} exists, with other content ({})", count(file.text.line_count(), "line"));
            return Err(Failure::new(Status::Confirm, message)
                .hint("Add CONFIRM: overwrite, or change part of it with REPLACE."));
        }
        cx.workspace.check_fresh(&file, None)?;
        self.guards.check_damage(&path, file.text.as_str(), body)?;
        let had_final_newline = file.text.has_final_newline();
        cx.workspace.overwrite(file, body, self.guards.allow_broken)?;
        if !had_final_newline {
            cx.workspace.set_final_newline(cx.workspace.open_text(&path)?, true)?;
        }
        Ok(Outcome::new(format!("overwritten, {lines}")))
    }
}
