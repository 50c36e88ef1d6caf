//! Searching syntax: where a name is defined, called, imported or assigned to.

use forge_core::Context;
use forge_core::bundle::Args;
use forge_core::output::Section;
use forge_core::wording::count;
use forge_core::workspace::ProjectPath;

use super::report::{Hit, Report};
use super::{Extent, unquote};
use crate::lang::{LineIndex, Role, Sought, Symbol};
use crate::symbols::{self, Source};

/// The directives, each with the role of a use that it seeks; a definition has none.
const CRITERIA: [(&str, Option<Role>); 4] =
    [("DEFINES", None), ("CALLS", Some(Role::Call)), ("IMPORTS", Some(Role::Import)), ("ASSIGNS", Some(Role::Assign))];

/// A line is a hit if it meets any of them.
pub struct Criteria {
    wanted: Vec<(Option<Role>, Sought)>,
    exact_case: bool,
}

impl Criteria {
    pub fn are_given(args: &Args) -> bool {
        CRITERIA.iter().any(|(name, _)| args.has(name))
    }

    /// The names that the directives give, before they are checked.
    pub fn names(args: &Args) -> String {
        CRITERIA.iter().filter_map(|(name, _)| args.peek(name)).collect::<Vec<_>>().join(", ")
    }

    /// A `query` is one more name whose definition is sought.
    pub fn check(args: &mut Args, query: &str, exact_case: bool) -> Option<Criteria> {
        if query.is_empty() && !Self::are_given(args) {
            return args.lacks("a name to find: DEFINES, CALLS, IMPORTS or ASSIGNS");
        }
        let sought = |name: &str| Sought::new(unquote(name), exact_case).ok_or("expected a name");
        let mut wanted: Vec<_> =
            CRITERIA.iter().filter_map(|(name, role)| Some((*role, args.value(name, sought)?))).collect();
        if !query.is_empty() {
            wanted.push((None, sought(query).ok().or_else(|| args.problem_in("QUERY", "Expected a name to find"))?));
        }
        Some(Criteria { wanted, exact_case })
    }

    fn hits(&self, source: &Source) -> Vec<Hit> {
        let (outline, lines) = (source.outline, LineIndex::new(source.outline.text()));
        let mut places = Vec::new();
        for (role, sought) in &self.wanted {
            match *role {
                None => places.extend(outline.symbols().filter(|it| sought.is(it)).map(|it| (it.name_at, Some(it)))),
                Some(role) => {
                    let uses = outline.references(role).filter(|it| sought.is_used_by(it));
                    places.extend(uses.map(|it| (it.at, outline.context_of(it.at))));
                }
            }
        }
        places.sort_by_key(|(at, _)| *at);
        places.dedup_by_key(|(at, _)| lines.line(*at));
        let hit = |(at, symbol): (_, Option<&Symbol>)| Hit {
            line: lines.line(at),
            at,
            symbol: symbol.map(|it| it.label.clone()),
        };
        places.into_iter().map(hit).collect()
    }
}

/// The op's message, and its hits.
pub fn search(cx: &mut Context, criteria: &Criteria, files: &[&ProjectPath], extent: Extent) -> (String, Section) {
    let mention = symbols::any_of(criteria.wanted.iter().map(|(_, sought)| sought.word()), criteria.exact_case);
    let scan = symbols::scan(cx, files, mention.as_ref(), |source| {
        Some((source.path.clone(), criteria.hits(source))).filter(|(_, hits)| !hits.is_empty())
    });
    let mut report = Report::new(extent);
    for (path, hits) in scan.found {
        match (report.room() > 0).then(|| cx.workspace.open_text(&path)) {
            Some(Ok(file)) => {
                report.add(&path, cx.workspace.view(&file).as_str(), hits);
                cx.workspace.glimpsed(&file);
            }
            // It has gone since the scan.
            Some(Err(_)) => {}
            None => report.count(&path, hits.len()),
        }
    }
    let (message, mut section) = report.finish(&format!("{} of code", count(scan.files, "file")));
    scan.note.into_iter().for_each(|note| section.add_note(note));
    (format!("{message}; matched by name"), section)
}
