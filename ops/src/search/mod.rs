//! SEARCH: lines that match, in path order.

mod scope;
mod text;

use forge_core::bundle::Args;
use forge_core::{Context, Directive, Effect, Failure, Op, Outcome, Spec, Target};

use crate::project;
use scope::Scope;
use text::{Pattern, Style};

pub const SPEC: Spec = Spec {
    name: "SEARCH",
    summary: "Find text, or where a name is defined or used.",
    target: Target::Optional,
    directives: &[
        Directive::new("QUERY", "text", "What to find, when the header is only a path."),
        Directive::new("MATCH", "exact|fuzzy|regex", "`fuzzy` wants all the words, in any order."),
        Directive::new("CASE", "yes", "Tell upper from lower case."),
        Directive::new("CONTEXT", "0-20", "Lines to show on each side of a hit."),
        Directive::new("LIMIT", "n", "The most hits; 80 by default."),
        Directive::new(
            "GLOB",
            "pattern",
            "Only these files; with `!`, all but these. Commas separate several.",
        ),
        Directive::new("EXT", "py, md", "Only these extensions."),
        Directive::new("FILTER", "text", "Only paths that hold this."),
        Directive::new("EXCLUDE", "a, b", "No path that holds one of these."),
        Directive::new(
            "ACTIVE_ONLY",
            "yes",
            "Leave out `archive`, `packed` and `workspaces` folders.",
        ),
    ],
    blocks: &[],
    help: include_str!("search.md"),
    extension: false,
    check,
};

struct Search {
    path: String,
    pattern: Pattern,
    scope: Scope,
    extent: Extent,
}

#[derive(Clone, Copy)]
struct Extent {
    context: usize,
    limit: usize,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let styles = [("exact", Style::Exact), ("fuzzy", Style::Fuzzy), ("regex", Style::Regex)];
    let (style, case) =
        (args.choice("MATCH", &styles).unwrap_or(Style::Exact), args.flag("CASE").unwrap_or(false));
    let context = args.number("CONTEXT", 0..=usize::MAX).unwrap_or(0).min(20);
    let extent = Extent { context, limit: args.number("LIMIT", 1..=usize::MAX).unwrap_or(80) };
    let scope = Scope::check(args);

    let header = args.target().to_owned();
    let (path, query) =
        if args.has("QUERY") { (header.as_str(), args.text("QUERY")?) } else { split(&header) };
    let query = unquote(query.trim());
    if query.is_empty() {
        return args.lacks("something to find: `SEARCH words`, or `SEARCH path FOR words`");
    }
    let pattern =
        Pattern::new(query, style, case).map_or_else(|why| args.problem_in("QUERY", why), Some)?;
    Some(Box::new(Search { path: path.trim().to_owned(), pattern, scope, extent }))
}

/// The path and the query of a header.
fn split(header: &str) -> (&str, String) {
    let is_one_quote = unquote(header) != header && !unquote(header).contains(&header[..1]);
    let by_keyword = header
        .split_once(" FOR ")
        .or_else(|| header.rsplit_once(" IN ").map(|(query, path)| (path, query)));
    let (path, query) = by_keyword
        .filter(|_| !is_one_quote)
        .unwrap_or((".", header.strip_prefix("FOR ").unwrap_or(header)));
    (path, query.to_owned())
}

fn unquote(text: &str) -> &str {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
        .unwrap_or(text)
}

impl Op for Search {
    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let start = cx.workspace.resolve(&self.path)?;
        cx.workspace.existing(&start)?;
        let walk = cx.workspace.walk(&start);
        let files: Vec<_> = walk.files().filter(|path| self.scope.admits(path)).collect();
        let (message, mut section) = text::search(cx, &self.pattern, &files, self.extent);
        project::skipped(&walk).into_iter().for_each(|note| section.add_note(note));
        Ok(Outcome::new(message).show(section))
    }
}
