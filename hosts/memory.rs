//! Standing instructions: `AGENTS.md` or `CLAUDE.md`, in the project and in Forge's home.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use forge_core::wording::size;
use forge_core::{Environment, Project, Text};

use crate::skills;

const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];
const LARGEST_FILE: u64 = 1 << 20;

/// The name of the file of instructions in `folder`.
pub fn file_in(folder: &Path) -> Option<&'static str> {
    NAMES.into_iter().find(|name| folder.join(name).is_file())
}

/// What an assistant is told besides the primer: the user's own instructions, and which skills there are. Each part
/// keeps to a quarter of the budget. The project's instructions come in the first packet, as any file would.
pub fn briefing(env: &Environment) -> String {
    let personal = file_in(&env.home).map(|name| match read_text(&env.home.join(name)) {
        Ok(text) => format!("My standing instructions, for every project:\n{}\n", text.trim()),
        Err(why) => {
            format!("My standing instructions ({name} in Forge's home) were left out: {why}.\n")
        }
    });
    let fitted = |part: String| {
        let part = Project::open(env).mask(&part);
        match part.split_at_checked(part.floor_char_boundary(env.budget / 4)) {
            Some((kept, rest)) if !rest.is_empty() => {
                format!("\n{kept}\n[{} left out]\n", size(rest.len() as u64))
            }
            _ => format!("\n{part}"),
        }
    };
    personal.into_iter().chain(skills::catalogue(env)).map(fitted).collect()
}

pub fn read_text(file: &Path) -> Result<String, String> {
    if !file.is_file() {
        return Err("there is no such file".into());
    }
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes));
    if read.map_err(|error| error.kind().to_string())? as u64 > LARGEST_FILE {
        return Err(format!("it is over {}", size(LARGEST_FILE)));
    }
    Ok(Text::decode(bytes).ok_or("it is not text")?.as_str().to_owned())
}
