//! Unified diffs, with git's headers. Counts are only consulted where the lines alone have two meanings.

use super::{Destination, FileChange, Hunk, PatchError, Sign, Update};

const NO_FILE: &str = "/dev/null";

pub(super) fn is_begin(lines: &[&str]) -> bool {
    lines.first().is_some_and(|line| line.starts_with("diff --git ")) || names(lines).is_some()
}

/// The names on a `---` and `+++` pair that a hunk follows, or that can be nothing else.
fn names<'a>(lines: &[&'a str]) -> Option<(&'a str, &'a str)> {
    let [old, new, rest @ ..] = lines else { return None };
    let has_hunk = || rest.iter().take(3).find(|line| !line.is_empty()).is_some_and(|line| line.starts_with("@@"));
    old.strip_prefix("--- ").zip(new.strip_prefix("+++ ")).filter(|(old, new)| has_hunk() || are_one_name(old, new))
}

/// The old and the new lines that a hunk's header promises.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Counts(pub usize, pub usize);

impl Counts {
    /// With the first old line.
    pub fn of_header(line: &str) -> Option<(usize, Counts)> {
        let mut words = line.strip_prefix("@@")?.split_whitespace();
        let mut range = |sign| {
            let range = words.next()?.strip_prefix(sign)?.trim_end_matches('@');
            let (start, count) = range.split_once(',').unwrap_or((range, "1"));
            start.parse::<usize>().ok().zip(count.parse().ok())
        };
        let (old, new) = (range('-')?, range('+')?);
        Some((old.0, Counts(old.1, new.1)))
    }

    /// What is still to come after `line`.
    pub fn after(self, line: &str) -> Counts {
        let takes = |other_sign| usize::from(!line.starts_with(['\\', other_sign]));
        Counts(self.0.saturating_sub(takes('+')), self.1.saturating_sub(takes('-')))
    }
}

/// One file's part of a diff.
#[derive(Default)]
struct Section<'a> {
    header: &'a str,
    git_name: Option<String>,
    names: Option<(String, String)>,
    source: Option<String>,
    destination: Option<Destination>,
    created: bool,
    deleted: bool,
    executable: Option<bool>,
    hunks: Vec<Hunk>,
}

pub(super) fn parse(mut rest: &[&str]) -> Result<Vec<FileChange>, PatchError> {
    let mut sections: Vec<Section> = Vec::new();
    while let Some(&line) = rest.first() {
        let mut taken = 1;
        match (line.strip_prefix("diff --git "), names(rest), sections.last_mut()) {
            (Some(pair), ..) => sections.push(Section { header: line, git_name: git_name(pair), ..Section::default() }),
            (_, Some((old, new)), open) => {
                let names = Some((name(old), name(new)));
                match open.filter(|open| open.names.is_none() && open.hunks.is_empty() && open.takes(old, new)) {
                    Some(open) => open.names = names,
                    None => sections.push(Section { header: line, names, ..Section::default() }),
                }
                taken = 2;
            }
            (.., Some(section)) if line.starts_with("@@") => {
                let (hunk, length) = hunk(rest);
                section.hunks.push(hunk);
                taken = length;
            }
            _ if super::Format::starting(rest).is_some() => {
                return Err(PatchError::at("mixes two formats", line));
            }
            (.., Some(section)) => section.read_header(line)?,
            (.., None) if line.starts_with("@@") => {
                return Err(PatchError::at("has a hunk with no --- and +++ lines above it", line));
            }
            (.., None) => {}
        }
        rest = &rest[taken..];
    }
    let mut changes = sections.into_iter().map(Section::change).collect::<Result<Vec<_>, _>>()?;
    // git's copies are of files as they were before the diff.
    changes.sort_by_key(|change| {
        !matches!(change, FileChange::Update(Update { destination: Some(Destination::Copy(_)), .. }))
    });
    Ok(changes)
}

/// The hunk that `lines` start with, and how many of them it takes.
fn hunk(lines: &[&str]) -> (Hunk, usize) {
    let header = Counts::of_header(lines[0]);
    // With no old lines, the number is that of the line before.
    let start = header.map(|(first, counts)| if counts.0 == 0 { first } else { first.saturating_sub(1) });
    let (mut hunk, mut to_come, mut length) = (Hunk { start, ..Hunk::default() }, header.map(|(_, counts)| counts), 1);
    while let Some(&line) = lines.get(length) {
        let is_full = to_come == Some(Counts(0, 0));
        let is_header =
            names(&lines[length..]).is_some_and(|(old, new)| to_come != Some(Counts(1, 1)) || are_one_name(old, new));
        let is_trailer = is_full
            && (line == "-- " || ["diff ", "Index: ", "Only in ", "```"].iter().any(|start| line.starts_with(start)));
        if line.starts_with("@@") || line.starts_with("diff --git ") || is_header || is_trailer {
            break;
        }
        match (line.starts_with("\\ "), hunk.lines.last()) {
            (false, _) => hunk.push(line),
            (true, Some((Sign::Added, _))) => hunk.final_newline = Some(false),
            (true, Some((Sign::Removed, _))) => hunk.final_newline = hunk.final_newline.or(Some(true)),
            (true, _) => {}
        }
        hunk.at_end |= line.starts_with("\\ ");
        (to_come, length) = (to_come.map(|counts| counts.after(line)), length + 1);
    }
    hunk.drop_empty_end();
    (hunk, length)
}

fn are_one_name(old: &str, new: &str) -> bool {
    old == NO_FILE || new == NO_FILE || (old.starts_with("a/") && new.starts_with("b/"))
}

/// A name without its date, and without git's quoting.
fn name(text: &str) -> String {
    let (text, date) = text.split_once('\t').map_or((text.trim(), ""), |(text, date)| (text.trim(), date));
    // This is how `diff -N` writes a file that is not there.
    if date.starts_with("1970-01-01") || date.starts_with("1969-12-31") {
        return NO_FILE.into();
    }
    let Some(quoted) = text.strip_prefix('"').and_then(|text| text.strip_suffix('"')) else {
        return text.into();
    };
    let (mut bytes, mut rest) = (Vec::new(), quoted.as_bytes());
    while let Some((&first, after)) = rest.split_first() {
        let (byte, after) = match (first, after) {
            (b'\\', [a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..]) => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, after)
            }
            (b'\\', [b't', after @ ..]) => (b'\t', after),
            (b'\\', [b'n', after @ ..]) => (b'\n', after),
            (b'\\', [escaped, after @ ..]) => (*escaped, after),
            _ => (first, after),
        };
        bytes.push(byte);
        rest = after;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The name in `a/name b/name`, with whatever prefixes, if it is the same on both sides.
fn git_name(pair: &str) -> Option<String> {
    let (old, new) = pair.trim_end().split_at_checked(pair.trim_end().len() / 2)?;
    let (old, new) = (name(old), name(new));
    let bare = |name: &str| name.split_once('/').map(|(_, bare)| bare.to_owned());
    if old == new { Some(old) } else { bare(&old).filter(|old| bare(&new).as_ref() == Some(old)) }
}

fn without_prefixes(old: String, new: String) -> (String, String) {
    let (bare_old, bare_new) = (old.strip_prefix("a/").unwrap_or(&old), new.strip_prefix("b/").unwrap_or(&new));
    let has_prefixes = old != new && (are_one_name(&old, &new) || bare_old == bare_new);
    if has_prefixes { (bare_old.into(), bare_new.into()) } else { (old, new) }
}

impl Section<'_> {
    /// Whether a `---` and `+++` pair is this git header's own, and not the next file's.
    fn takes(&self, old: &str, new: &str) -> bool {
        let own = self.git_name.as_ref().or(self.source.as_ref());
        own.is_none_or(|own| [old, new].iter().any(|given| name(given).ends_with(own)))
    }

    fn read_header(&mut self, line: &str) -> Result<(), PatchError> {
        let value = |key: &str| line.strip_prefix(key).map(name);
        if let Some(mode) = value("new file mode ").or_else(|| value("new mode ")) {
            if !mode.starts_with("100") {
                return Err(PatchError::at("makes a link or a submodule, which PATCH cannot", line));
            }
            self.executable = Some(mode.ends_with("755"));
        }
        self.created |= line.starts_with("new file mode ");
        self.deleted |= line.starts_with("deleted file mode ");
        self.source = value("rename from ").or_else(|| value("copy from ")).or(self.source.take());
        let destination =
            value("rename to ").map(Destination::Move).or_else(|| value("copy to ").map(Destination::Copy));
        self.destination = destination.or(self.destination.take());
        match line {
            _ if line.starts_with("Binary files ") || line == "GIT binary patch" => {
                Err(PatchError::at("changes a binary file, which PATCH cannot", line))
            }
            _ if line.starts_with(['+', '-']) && !["--", "+++ "].iter().any(|start| line.starts_with(start)) => {
                Err(PatchError::at("has a changed line with no @@ above it", line))
            }
            _ => Ok(()),
        }
    }

    fn change(self) -> Result<FileChange, PatchError> {
        let is_git_style = self.names.as_ref().is_some_and(|(old, new)| are_one_name(old, new));
        let known = self.git_name.filter(|_| self.destination.is_none()).or(self.source.clone());
        let side = |given: String| known.clone().filter(|_| given != NO_FILE).unwrap_or(given);
        let given = self.names.map(|(old, new)| without_prefixes(old, new)).map(|(old, new)| (side(old), side(new)));
        let names = given.or(known.clone().zip(known));
        let (old, new) = names.ok_or_else(|| PatchError::at("does not name its file", self.header))?;
        let all = |sign| self.hunks.iter().flat_map(move |hunk| hunk.without(sign));
        if self.created || old == NO_FILE {
            if self.hunks.iter().flat_map(|hunk| &hunk.lines).any(|(sign, _)| *sign == Sign::Removed) {
                return Err(PatchError::at("removes lines from a file that it creates", self.header));
            }
            let final_newline = self.hunks.last().and_then(|hunk| hunk.final_newline).unwrap_or(true);
            let lines = all(Sign::Removed).flat_map(|line| [line, "\n"]).collect();
            return Ok(FileChange::Create {
                path: new,
                lines,
                final_newline,
                executable: self.executable == Some(true),
            });
        }
        if self.deleted || new == NO_FILE {
            return Ok(FileChange::Delete { path: old, shown: Some(all(Sign::Added).map(String::from).collect()) });
        }
        let other =
            (old != new).then_some(new).map(if is_git_style { Destination::Move } else { Destination::OtherName });
        let (path, destination) = (self.source.unwrap_or(old), self.destination.or(other));
        if self.hunks.is_empty() && destination.is_none() && self.executable.is_none() {
            return Err(PatchError::at("has no hunk for a file", self.header));
        }
        Ok(FileChange::Update(Update { path, destination, executable: self.executable, hunks: self.hunks }))
    }
}
