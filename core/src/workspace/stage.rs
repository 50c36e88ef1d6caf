//! What the ops since the last commit have asked for.

use std::collections::BTreeMap;

use super::contents::{Content, Entry};
use crate::hash::Hash;
use crate::model::{Kind, Meta, ProjectPath};

#[derive(Clone, Default)]
pub(crate) struct Stage(BTreeMap<ProjectPath, Staged>);

#[derive(Clone)]
pub(crate) struct Staged {
    /// What the disk had when the path was first staged, and its hash if it was read.
    pub base: Option<Meta>,
    pub base_hash: Option<Hash>,
    /// What the path is to hold, or `None` to delete it.
    pub now: Option<Entry>,
}

impl Staged {
    pub fn was_folder(&self) -> bool {
        self.base.is_some_and(|meta| meta.kind == Kind::Folder)
    }

    pub fn content(&self) -> Option<&Content> {
        self.now.as_ref()?.content.as_ref()
    }
}

impl Stage {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, path: &ProjectPath) -> Option<&Staged> {
        self.0.get(path)
    }

    /// In path order.
    pub fn iter(&self) -> impl Iterator<Item = (&ProjectPath, &Staged)> {
        self.0.iter()
    }

    /// With `None`, the path is no longer staged. Returns what it had.
    pub fn replace(&mut self, path: &ProjectPath, staged: Option<Staged>) -> Option<Staged> {
        match staged {
            Some(staged) => self.0.insert(path.clone(), staged),
            None => self.0.remove(path),
        }
    }

    /// What is staged to be directly in `folder`.
    pub fn children(&self, folder: &ProjectPath) -> impl Iterator<Item = (ProjectPath, Kind)> {
        let under = self.0.range(folder.clone()..).take_while(|(path, _)| path.is_within(folder));
        let direct = under.filter(|(path, _)| path.as_path().parent() == Some(folder.as_path()));
        direct.filter_map(|(path, staged)| Some((path.clone(), staged.now.as_ref()?.kind)))
    }
}
