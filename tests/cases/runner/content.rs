//! A file as a case describes it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::encode::encode;
use crate::project::{Entry, system};

pub type Files = BTreeMap<PathBuf, Content>;

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Content {
    Plain(String),
    Link {
        symlink: PathBuf,
    },
    Described {
        text: Option<String>,
        hex: Option<String>,
        encoding: Option<String>,
        repeat: Option<usize>,
        mode: Option<String>,
    },
}

impl Content {
    pub fn bytes(&self) -> Vec<u8> {
        match self {
            Content::Plain(text) => text.clone().into(),
            Content::Described { hex: Some(hex), .. } => {
                (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap()).collect()
            }
            Content::Described { text, encoding, repeat, .. } => {
                encode(&text.as_ref().unwrap().repeat(repeat.unwrap_or(1)), encoding.as_deref())
            }
            Content::Link { .. } => panic!("a link has no bytes"),
        }
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Content::Link { .. })
    }

    pub fn has_mode(&self) -> bool {
        matches!(self, Content::Described { mode: Some(_), .. })
    }

    pub fn entry(&self, old: Option<&Entry>) -> Entry {
        let mode = match (self, old) {
            (Content::Link { symlink }, _) => return Entry::Link(symlink.clone()),
            (Content::Described { mode: Some(mode), .. }, _) => u32::from_str_radix(mode, 8).unwrap(),
            (_, Some(Entry::File { mode, .. })) => *mode,
            _ => 0o644,
        };
        Entry::File { bytes: self.bytes(), mode }
    }
}

pub fn lay_out(folder: &Path, files: &Files) {
    fs::create_dir_all(folder).unwrap();
    for (name, content) in files {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content.entry(None) {
            Entry::Link(target) => system::symlink(&target, &path),
            Entry::File { bytes, mode } => {
                fs::write(&path, bytes).unwrap();
                system::set_mode(&path, mode);
            }
            Entry::Folder { .. } => unreachable!(),
        }
    }
}
