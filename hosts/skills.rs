//! Skills: folders with a `SKILL.md`, listed by description and loaded by name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use forge_core::bundle::Problem;
use forge_core::wording::{clip, escape, some_of};
use forge_core::{Environment, Failure, Project, Status};

use crate::memory::read_text;

const MAIN_FILE: &str = "SKILL.md";
const PROJECT_FOLDERS: [&str; 4] = [".forge/skills", ".agents/skills", ".claude/skills", "skills"];
const LONGEST_DESCRIPTION: usize = 300;

/// Each skill's real folder, by name. The project's skill wins over a namesake in Forge's home.
pub fn find_all(env: &Environment) -> BTreeMap<String, PathBuf> {
    // A project's links must not lead an assistant to files outside it.
    let own = PROJECT_FOLDERS.iter().flat_map(|folder| skills_in(&env.root.join(folder)));
    let own = own.filter(|(_, folder)| folder.starts_with(&env.root) && *folder != env.root);
    let mut skills = BTreeMap::new();
    for (name, folder) in own.chain(skills_in(&env.home.join("skills"))) {
        skills.entry(name).or_insert(folder);
    }
    skills
}

fn skills_in(parent: &Path) -> Vec<(String, PathBuf)> {
    let skill = |entry: std::fs::DirEntry| {
        let is_word = |name: &String| name.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let name = entry.file_name().into_string().ok().filter(is_word)?;
        let folder = entry.path().canonicalize().ok()?;
        folder.join(MAIN_FILE).is_file().then(|| (name.to_lowercase(), folder))
    };
    parent.read_dir().into_iter().flatten().flatten().filter_map(skill).collect()
}

pub fn catalogue(env: &Environment) -> Option<String> {
    let row = |(name, folder): (String, PathBuf)| {
        let about = read(env, &folder, MAIN_FILE).map_or_else(|why| format!("({why})"), |text| description(&text));
        format!("- {name}: {}\n", clip(&escape(&about), LONGEST_DESCRIPTION))
    };
    let rows: String = find_all(env).into_iter().map(row).collect();
    let heading = "Skills. When one fits the task, first load it with `FORGE skill NAME`; \
                   `FORGE skill NAME/FILE` shows a file that it mentions.";
    (!rows.is_empty()).then(|| format!("{heading}\n{rows}"))
}

/// `wanted` is a skill's name, or `NAME/FILE` for another file in its folder.
pub fn load(env: &Environment, wanted: &str) -> Result<String, Failure> {
    let (name, file) = wanted.split_once('/').unwrap_or((wanted, MAIN_FILE));
    let skills = find_all(env);
    let folder = skills.get(&name.to_lowercase()).ok_or_else(|| {
        let known = if skills.is_empty() { "none".into() } else { some_of(skills.keys(), 30) };
        Failure::new(Status::NotFound, format!("There is no skill {name}")).hint(format!("Skills here: {known}."))
    })?;
    read(env, folder, file).map_err(|why| Failure::new(Status::NotFound, format!("{name}/{file}: {why}")))
}

fn read(env: &Environment, folder: &Path, file: &str) -> Result<String, String> {
    let real = folder.join(file).canonicalize().ok().filter(|real| real.starts_with(folder));
    let real = real.ok_or("there is no such file in the skill's folder")?;
    let text = read_text(&real)?;
    Ok(Project::open(env)
        .with_secrets(|secrets| secrets.view(Path::new(file), secrets.view(&real, &text).as_str()).into_string()))
}

/// Reads `/NAME` as `FORGE skill NAME`, and any other line as an alias.
pub fn expand(line: &str, env: &Environment) -> Result<Option<String>, Problem> {
    match line.strip_prefix('/').filter(|name| find_all(env).contains_key(&name.to_lowercase())) {
        Some(name) => Ok(Some(format!("FORGE skill {name}\n"))),
        None => forge_ops::expand_alias(line, env),
    }
}

/// The `description` of the front matter, or else the first line of the text.
fn description(text: &str) -> String {
    let (front, body) = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---")).unwrap_or(("", text));
    let mut lines = front.lines();
    let Some(first) = lines.find_map(|line| line.strip_prefix("description:")) else {
        let mut lines = body.lines().map(|line| line.trim_start_matches('#').trim());
        return lines.find(|line| !line.is_empty()).unwrap_or_default().to_owned();
    };
    let first = Some(first).filter(|first| !first.trim_start().starts_with(['>', '|']));
    let more = lines.take_while(|line| line.is_empty() || line.starts_with(' '));
    let words: Vec<_> = first.into_iter().chain(more).flat_map(str::split_whitespace).collect();
    let joined = words.join(" ");
    let unquoted = ['"', '\''].into_iter().find_map(|quote| joined.strip_prefix(quote)?.strip_suffix(quote));
    unquoted.unwrap_or(&joined).to_owned()
}

#[cfg(test)]
mod tests {
    use super::description;

    #[test]
    fn a_description_is_read_as_people_write_it() {
        for text in [
            "---\nname: x\ndescription: Cut a release\n---\nBody",
            "---\ndescription: \"Cut a release\"\nname: x\n---\n",
            "---\ndescription: >-\n  Cut a\n  release\nname: x\n---\n",
            "---\nname: x\n---\n\n# Cut a release\nBody",
            "Cut a release",
        ] {
            assert_eq!(description(text), "Cut a release");
        }
    }
}
