//! The project as ops see it: the disk, with staged changes laid over it. Nothing else writes project files.

mod apply;
mod change;
mod checkpoints;
mod commit;
mod content;
mod disk;
mod edit;
mod path;
mod protected;
mod report;
mod secret_files;
mod snapshot;
mod stage;
mod trail;
mod verdict;
mod walk;

use std::collections::{BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::prelude::*;

pub use change::{Change, ChangeKind, Kind, Node};
pub use checkpoints::Restoration;
pub use content::TextFile;
pub(crate) use disk::Stamp;
pub use path::ProjectPath;
pub(crate) use snapshot::Item;
pub use snapshot::Snapshot;
pub use walk::{Skip, Walk};

use crate::environment::Environment;
use crate::failure::Failure;
use crate::hash::Hash;
use crate::history::{History, Lock, RunKey};
use crate::secrets::Secrets;
use content::Content;
use disk::{Disk, Meta};
use stage::{Stage, Undo};
use trail::Step;

pub struct Workspace<'a> {
    env: &'a Environment,
    history: Result<&'a History, Failure>,
    /// Only a run that has its turn can commit.
    turn: Option<Turn<'a>>,
    disk: Disk,
    own_paths: Vec<ProjectPath>,
    secrets: Secrets,
    secret_files: Mutex<BTreeSet<ProjectPath>>,
    stage: Stage,
    /// The number of the op that is running, and how to take back what it has staged.
    op: usize,
    undo: Vec<Undo>,
    steps: Vec<Step>,
    /// The net effect of this run on the disk so far.
    committed: Vec<Change>,
    /// Where to find content that has been hashed, but that history may not have.
    located: Mutex<HashMap<Hash, Content>>,
    /// Each op looks at every folder above its path, so those are remembered until the disk changes.
    real_folders: Mutex<HashMap<ProjectPath, Meta>>,
    /// For suggestions only, so it need not be current.
    all_files: OnceLock<Vec<ProjectPath>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Turn<'a> {
    pub lock: &'a Lock,
    pub run: RunKey,
}

impl<'a> Workspace<'a> {
    /// One that can be read but never committed, until the engine gives it its turn.
    pub fn open(env: &'a Environment, history: Result<&'a History, Failure>) -> Result<Self, Failure> {
        let workspace = Workspace {
            env,
            history,
            turn: None,
            disk: Disk::open(&env.root).map_err(|error| Failure::io("The project's folder", error))?,
            own_paths: path::own_paths(env),
            secrets: Secrets::new(env.mask_secrets, &env.secret_values),
            secret_files: Mutex::default(),
            stage: Stage::default(),
            op: 0,
            undo: Vec::new(),
            steps: Vec::new(),
            committed: Vec::new(),
            located: Mutex::default(),
            real_folders: Mutex::default(),
            all_files: OnceLock::new(),
        };
        workspace.learn_secret_files();
        Ok(workspace)
    }

    pub fn secrets(&self) -> &Secrets {
        &self.secrets
    }

    pub fn history(&self) -> Result<&'a History, Failure> {
        self.history.clone()
    }

    pub(crate) fn take_turn(&mut self, turn: Turn<'a>) {
        self.turn = Some(turn);
    }

    pub(crate) fn turn(&self) -> Option<Turn<'a>> {
        self.turn
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Maps on all cores, unless there are so few items that starting the threads would cost more.
fn spread<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync + Send) -> Vec<R> {
    if items.len() > 2 { items.par_iter().map(work).collect() } else { items.iter().map(work).collect() }
}
