//! SEARCH: lines that match, in path order.

mod code;
mod report;
mod scope;
mod text;

use forge_core::bundle::Args;
use forge_core::{Action, Context, Directive, Effect, Failure, Op, Outcome, Spec, Target};

use crate::project;
use code::Criteria;
pub use scope::Scope;
use text::{Pattern, Style};

pub const SPEC: Spec = Spec {
    name: "SEARCH",
    summary: "Find text, or where a name is defined or used.",
    target: Target::Optional,
    directives: &[
        Directive::new("QUERY", "text", "What to find, when the header is only a path."),
        Directive::choice("MATCH", &STYLES, "`fuzzy` wants all the words, in any order; `ast` searches syntax."),
        Directive::new("DEFINES", "name", "Where it is defined."),
        Directive::new("CALLS", "name", "Where it is called."),
        Directive::new("IMPORTS", "name", "Where this module or name is imported."),
        Directive::new("ASSIGNS", "name", "Where it is assigned to."),
        Directive::flag("CASE", "Tell upper from lower case."),
        Directive::count("CONTEXT", 0..=20, "Lines to show on each side of a hit."),
        Directive::count("LIMIT", 1..=usize::MAX, "The most hits; 80 by default."),
        Directive::new("GLOB", "pattern", "Only these files; with `!`, all but these. Commas separate several."),
        Directive::new("EXT", "py, md", "Only these extensions."),
        Directive::new("FILTER", "text", "Only paths that hold this."),
        Directive::new("EXCLUDE", "a, b", "No path that holds one of these."),
        Directive::flag("ACTIVE_ONLY", "Leave out `archive`, `packed` and `workspaces` folders."),
    ],
    blocks: &[],
    help: include_str!("search.md"),
    extension: false,
    check,
};

/// A search of syntax has no style.
const STYLES: [(&str, Option<Style>); 4] =
    [("exact", Some(Style::Exact)), ("fuzzy", Some(Style::Fuzzy)), ("regex", Some(Style::Regex)), ("ast", None)];

struct Search {
    path: String,
    /// The words or names, for the row.
    sought: String,
    query: Query,
    scope: Scope,
    extent: Extent,
}

enum Query {
    Text(Pattern),
    Code(Criteria),
}

#[derive(Clone, Copy)]
struct Extent {
    context: usize,
    limit: usize,
}

fn check(args: &mut Args) -> Option<Box<dyn Op>> {
    let usual = if Criteria::are_given(args) { None } else { Some(Style::Exact) };
    let (style, case) = (args.choice("MATCH", &STYLES).unwrap_or(usual), args.is_on("CASE"));
    let context = args.count("CONTEXT").unwrap_or(0);
    let extent = Extent { context, limit: args.count("LIMIT").unwrap_or(80) };
    let scope = Scope::check(args);

    let header = args.target().to_owned();
    let (path, query) = match split(&header) {
        _ if args.has("QUERY") => (header.as_str(), args.text("QUERY")?),
        Some((path, query)) => (path, query.to_owned()),
        None if style.is_none() => (header.as_str(), String::new()),
        None => (".", header.clone()),
    };
    let sought = if query.is_empty() { Criteria::names(args) } else { query.clone() };
    let query = match (style, unquote(query.trim())) {
        (None, name) => Query::Code(Criteria::check(args, name, case)?),
        (Some(_), "") => {
            return args.lacks("something to find: `SEARCH words`, or `SEARCH path FOR words`");
        }
        (Some(style), words) => {
            Query::Text(Pattern::new(words, style, case).map_or_else(|why| args.problem_in("QUERY", why), Some)?)
        }
    };
    Some(Box::new(Search { path: path.trim().to_owned(), sought, query, scope, extent }))
}

/// The path and the query of a header that has a keyword between them.
fn split(header: &str) -> Option<(&str, &str)> {
    let is_one_quote = unquote(header) != header && !unquote(header).contains(&header[..1]);
    let by_keyword =
        header.split_once(" FOR ").or_else(|| header.rsplit_once(" IN ").map(|(query, path)| (path, query)));
    by_keyword.filter(|_| !is_one_quote).or_else(|| Some((".", header.strip_prefix("FOR ")?)))
}

fn unquote(text: &str) -> &str {
    ['"', '\''].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

impl Op for Search {
    fn effect(&self) -> Effect {
        Effect::Reads
    }

    fn action(&self) -> Option<Action> {
        let path = if self.path.is_empty() { "." } else { &self.path };
        Some(Action::Search { path: path.to_owned(), sought: self.sought.clone() })
    }

    fn run(&self, cx: &mut Context) -> Result<Outcome, Failure> {
        let start = cx.workspace.resolve(&self.path)?;
        cx.workspace.existing(&start)?;
        let walk = cx.workspace.walk(&start);
        let files: Vec<_> = walk.files().filter(|path| self.scope.admits(path)).collect();
        let (message, mut section) = match &self.query {
            Query::Text(pattern) => text::search(cx, pattern, &files, self.extent),
            Query::Code(criteria) => code::search(cx, criteria, &files, self.extent),
        };
        project::skipped(&walk).into_iter().for_each(|note| section.add_note(note));
        Ok(Outcome::new(message).show(section))
    }
}
