//! COPY and MOVE: files and folders, byte for byte.

use forge_core::bundle::Args;
use forge_core::wording::{count, some_of};
use forge_core::workspace::{Kind, ProjectPath};
use forge_core::{Action, Context, Directive, Effect, Failure, Op, Outcome, Spec, Status, Target};

pub const COPY: Spec = Spec {
    name: "COPY",
    summary: "Copy a file or a folder.",
    target: Target::Required("a path"),
    directives: &[
        Directive::new("TO", "path", "The new path. If it ends in `/`, a file keeps its name in that folder."),
        Directive::flag("OVERWRITE", "Replace files that are in the way."),
    ],
    blocks: &[],
    help: include_str!("copy.md"),
    extension: false,
    check: |args| check(args, false),
};

pub const MOVE: Spec = Spec {
    name: "MOVE",
    summary: "Move or rename a file or a folder.",
    help: include_str!("move.md"),
    extension: true,
    check: |args| check(args, true),
    ..COPY
};

pub struct Transfer {
    pub from: String,
    pub to: String,
    pub overwrite: bool,
    pub moves: bool,
}

fn check(args: &mut Args, moves: bool) -> Option<Box<dyn Op>> {
    let (from, overwrite) = (args.target().to_owned(), args.is_on("OVERWRITE"));
    Some(Box::new(Transfer { from, to: args.required_text("TO")?, overwrite, moves }))
}

impl Op for Transfer {
    fn effect(&self) -> Effect {
        Effect::Edits
    }

    fn action(&self) -> Option<Action> {
        Some(Action::Paths(vec![self.from.clone(), self.to.clone()]))
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let workspace = &mut *cx.workspace;
        let from = if self.moves { workspace.resolve_link(&self.from)? } else { workspace.resolve(&self.from)? };
        let kind = workspace.existing(&from)?;
        let into_folder = self.to.ends_with('/') && kind != Kind::Folder;
        let to =
            workspace.resolve(&if into_folder { format!("{}{}", self.to, from.name()) } else { self.to.clone() })?;
        let into_itself =
            |path: &ProjectPath| Failure::new(Status::InvalidPath, format!("{path} cannot go onto or into itself"));
        if to.is_within(&from) {
            return Err(into_itself(&from));
        }

        let sources = workspace.walk_everything(&from)?;
        let (mut clashes, mut files) = (Vec::new(), 0);
        for (source, kind) in sources.iter().filter(|(_, kind)| *kind != Kind::Folder) {
            let target = source.rebase(&from, &to);
            // Moving a link onto what it points to would leave only the link.
            let is_own_target =
                *kind == Kind::Link && workspace.resolve(&source.to_string()).is_ok_and(|real| real == target);
            if target.is_within(&from) || is_own_target {
                return Err(into_itself(source));
            }
            files += 1;
            match workspace.kind(&target)? {
                Some(Kind::Folder) => {
                    return Err(Failure::new(Status::Exists, format!("{target} is a folder"))
                        .hint(format!("To put it inside, use TO: {target}/")));
                }
                Some(_) => clashes.push(target),
                None => {}
            }
        }
        if !clashes.is_empty() && !self.overwrite {
            return Err(Failure::new(Status::Exists, format!("Already there: {}", some_of(clashes, 10)))
                .hint("Add OVERWRITE: yes to replace what is there."));
        }
        clashes.iter().try_for_each(|path| workspace.check_overwritable(path))?;
        for (source, _) in sources.iter().filter(|(source, _)| !source.rebase(&from, &to).is_root()) {
            workspace.copy(source, &source.rebase(&from, &to))?;
        }
        if self.moves {
            workspace.remove(&from)?;
        }
        let what = if kind == Kind::Folder { format!(" {}", count(files, "file")) } else { String::new() };
        let replacing =
            if clashes.is_empty() { String::new() } else { format!(", replacing {}", count(clashes.len(), "file")) };
        Ok(Outcome::new(format!("{}{what} to {to}{replacing}", if self.moves { "moved" } else { "copied" })))
    }
}
