//! A folder's tree.

use std::collections::{BTreeMap, HashMap};

use forge_core::output::Section;
use forge_core::wording::{count, escape, size, some_of};
use forge_core::workspace::{Kind, ProjectPath, Walk, Workspace};
use forge_core::{Context, Failure, Outcome};
use rayon::prelude::*;

use crate::lang::Language;
use crate::project;

/// A larger file is listed by its size, which is the more useful figure and costs no reading.
const LARGEST_COUNTED: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub struct Extent {
    pub depth: usize,
    pub limit: usize,
}

impl Default for Extent {
    fn default() -> Extent {
        Extent { depth: 1, limit: 80 }
    }
}

pub fn tree(cx: &Context, folder: &ProjectPath, Extent { depth, limit }: Extent) -> Result<Outcome, Failure> {
    let (workspace, top) = (&*cx.workspace, folder.depth());
    let walk = workspace.walk(folder);
    let in_reach = walk.found.iter().enumerate().map(|(index, (path, _))| (path.depth() - top, index));
    let mut rows: Vec<_> = in_reach.filter(|(level, _)| (1..=depth.saturating_add(1)).contains(level)).collect();
    // Over the limit, the upper levels stay whole and each folder keeps its first rows.
    let mut places: HashMap<_, usize> = HashMap::new();
    rows.sort_by_cached_key(|&(level, index)| {
        (level, *places.entry(walk.found[index].0.as_path().parent()).and_modify(|place| *place += 1).or_default())
    });
    let unlisted = rows.len().saturating_sub(limit);
    rows.truncate(limit);
    rows.sort_by_key(|(_, index)| *index);

    let row = |&(level, index): &(usize, usize)| {
        format!("{}{}\n", "  ".repeat(level - 1), escape(&describe(workspace, &walk, index)))
    };
    let mut section = if folder.is_root() { facts(cx, &walk) } else { Section::default() };
    section = section.quote(rows.par_iter().map(row).collect::<String>());
    if unlisted > 0 {
        section.add_note(format!("{} not listed: raise LIMIT, or MAP a folder.", count(unlisted, "more row")));
    }
    project::skipped(&walk).into_iter().for_each(|note| section.add_note(note));
    Ok(Outcome::new(format!("{}; a file's figure is its lines", count(walk.files().count(), "file"))).show(section))
}

fn describe(workspace: &Workspace, walk: &Walk, index: usize) -> String {
    let (path, kind) = &walk.found[index];
    let (name, bytes) = (path.name(), || workspace.size(path).unwrap_or(0));
    match kind {
        Kind::Folder => {
            let under = walk.found[index..].iter().take_while(|(inner, _)| inner.is_within(path));
            format!("{name}/ ({})", count(under.filter(|(_, kind)| *kind == Kind::File).count(), "file"))
        }
        Kind::Link => {
            format!("{name} -> {}", workspace.link_target(path).unwrap_or_default().display())
        }
        Kind::Special => format!("{name} (not a regular file)"),
        Kind::File => match (bytes() <= LARGEST_COUNTED).then(|| workspace.open_text(path).ok()).flatten() {
            Some(file) => format!("{name} {}", file.text.line_count()),
            None => format!("{name} ({})", size(bytes())),
        },
    }
}

fn facts(cx: &Context, walk: &Walk) -> Section {
    // Other files are counted by their extension, after the languages.
    let mut kinds: BTreeMap<_, usize> = BTreeMap::new();
    for extension in walk.files().filter_map(|path| path.as_path().extension()) {
        *kinds.entry(extension).or_default() += 1;
    }
    let mut named: BTreeMap<_, usize> = BTreeMap::new();
    for (extension, files) in kinds {
        let extension = format!(".{}", extension.display());
        let language = Language::of(&format!("file{extension}"), "").map(|language| language.name.to_owned());
        *named.entry((language.is_none(), language.unwrap_or(extension))).or_default() += files;
    }
    let mut kinds: Vec<_> = named.into_iter().collect();
    kinds.sort_by_key(|((is_other, _), files)| (*is_other, std::cmp::Reverse(*files)));
    let languages = Some(some_of(kinds.iter().map(|((_, kind), files)| format!("{kind} {files}")), 6))
        .filter(|list| !list.is_empty());
    let root = &cx.env.root;
    let facts = [
        ("Languages", languages),
        ("Git branch", project::git_branch(root)),
        ("Test command", project::test_command(root)),
    ];
    facts
        .into_iter()
        .filter_map(|(name, fact)| Some(format!("{name}: {}", fact?)))
        .fold(Section::default(), Section::note)
}
