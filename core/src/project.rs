//! A host's one way to a project's files, history and secrets.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::engine::{self, Options, Outdated, Plan, Preview};
use crate::environment::Environment;
use crate::failure::Failure;
use crate::history::{Document, History, HistoryError, StoredRun, create_private_folder};
use crate::reader::Reader;
use crate::run::{ChangedFile, Run};
use crate::secrets::Secrets;
use crate::text::Text;
use crate::workspace::{Change, Node, Workspace};

/// A root with its history and its secrets. Opening one writes nothing, and clones are cheap.
#[derive(Clone)]
pub struct Project {
    env: Environment,
}

/// What an undo does where later edits overlap the ones that it takes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnConflict {
    Refuse,
    Overwrite,
}

/// What a sound history holds.
pub struct HistorySize {
    pub runs: usize,
    pub bytes: u64,
}

impl Project {
    pub fn open(env: &Environment) -> Project {
        Project { env: env.clone() }
    }

    pub fn env(&self) -> &Environment {
        &self.env
    }

    /// The same project in an environment that differs in, say, its observer or its budget.
    pub fn with(&self, adjust: impl FnOnce(&mut Environment)) -> Project {
        let mut project = self.clone();
        adjust(&mut project.env);
        project
    }

    pub fn run(&self, plan: &Plan, options: &Options) -> Run {
        self.undelivered(plan.execute(&self.env, options))
    }

    /// A dry run, which takes no lock and stores nothing.
    pub fn preview(&self, plan: &Plan, options: &Options) -> Preview {
        plan.preview(&self.env, options)
    }

    /// Runs only if the edits still come out as `approved` showed them.
    pub fn run_approved(&self, plan: &Plan, options: &Options, approved: &Preview) -> Result<Run, Outdated> {
        plan.execute_approved(&self.env, options, approved).map(|run| self.undelivered(run))
    }

    /// The run in which nothing happens, because the person or the host said no.
    pub fn refuse(&self, plan: &Plan, options: &Options, reason: &str) -> Run {
        plan.refuse(&self.env, options, reason)
    }

    /// The run in which only inspection happens, because no one can approve the rest.
    pub fn only_inspect(&self, plan: &Plan, options: &Options, reason: &str) -> Run {
        self.undelivered(plan.only_inspect(&self.env, options, reason))
    }

    /// Records that the run's packet has reached `reader`, who now knows the lines in it.
    pub fn delivered(&self, _reader: &Reader, run: &Run) -> Result<(), HistoryError> {
        if run.refreshed.is_empty() {
            return Ok(());
        }
        let history = History::open(&self.env)?;
        run.shown.iter().try_for_each(|(path, hash)| history.set_seen(path, Some(*hash)))
    }

    /// Finishes any run that died, as the next run would, and says what became of each.
    pub fn recover(&self) -> Vec<String> {
        engine::recover(&self.env)
    }

    /// The stored runs, newest first.
    pub fn log(&self) -> Result<Vec<StoredRun>, HistoryError> {
        History::peek(&self.env)?.runs()
    }

    /// The run with this id; for `latest`, the last that changed files.
    pub fn find_run(&self, id: &str) -> Result<StoredRun, Failure> {
        History::peek(&self.env)?.find_run(id)
    }

    /// The run that an undo would revert. One that died counts only after [`Project::recover`].
    pub fn next_undo(&self) -> Result<Option<StoredRun>, HistoryError> {
        Ok(History::peek(&self.env)?.undo_and_redo()?.0)
    }

    /// The undo that a redo would revert.
    pub fn next_redo(&self) -> Result<Option<StoredRun>, HistoryError> {
        Ok(History::peek(&self.env)?.undo_and_redo()?.1)
    }

    /// Reverts the runs with these ids in turn, all or nothing, for the person: no path is protected from them, and
    /// no reader learns of it, so the assistant's line numbers for those files go stale.
    pub fn revert(&self, ids: &[impl AsRef<str>], on_conflict: OnConflict, options: &Options) -> Run {
        let confirm = match on_conflict {
            OnConflict::Refuse => "",
            OnConflict::Overwrite => "CONFIRM: overwrite\n",
        };
        let bundle: String = ids.iter().map(|id| format!("REVERT {}\n{confirm}", id.as_ref())).collect();
        let project = self.with(|env| env.protected = None);
        let options = Options { atomic: ids.len() > 1, delivered: false, ..options.clone() };
        project.run(&Plan::new(bundle.as_bytes(), &project.env), &options)
    }

    /// Empty, if the run has no such document.
    pub fn document(&self, run: &StoredRun, document: Document) -> Result<String, HistoryError> {
        History::peek(&self.env)?.document(run.key, document)
    }

    /// What the run did to the project, in path order.
    pub fn changes(&self, run: &StoredRun) -> Result<Vec<Change>, HistoryError> {
        History::peek(&self.env)?.changes(run.key)
    }

    /// The net effect of the runs with these ids, and how many of them history no longer holds.
    pub fn net_changes(&self, ids: &[String]) -> Result<(Vec<Change>, usize), HistoryError> {
        let stored: Vec<_> = self.log()?.into_iter().filter(|run| ids.contains(&run.id)).collect();
        let mut changes = Vec::new();
        for run in stored.iter().rev() {
            changes.extend(self.changes(run)?);
        }
        Ok((Change::net(&[], &changes), ids.len().saturating_sub(stored.len())))
    }

    /// A unified diff for each change worth telling, with its secrets masked.
    pub fn diff(&self, changes: &[Change]) -> Result<Vec<String>, Failure> {
        self.inspect(|workspace| Change::notable(changes).map(|change| workspace.unified_diff(change)).collect())?
    }

    /// Each change worth telling, as a packet lists it.
    pub fn describe(&self, changes: &[Change]) -> Result<Vec<ChangedFile>, Failure> {
        self.inspect(|workspace| workspace.describe(changes, false))
    }

    /// One side of a change, unmasked; `None` for a folder, or a file that is binary or too large.
    pub fn text_at(&self, node: Node) -> Result<Option<Arc<Text>>, Failure> {
        self.inspect(|workspace| workspace.text_at(node))?
    }

    /// Whether a bundle that names this path would find something there.
    pub fn has_path(&self, name: &str) -> bool {
        let kind = self.inspect(|workspace| workspace.kind(&workspace.resolve(name)?));
        matches!(kind, Ok(Ok(Some(_))))
    }

    /// `text` as a packet would show it.
    pub fn mask(&self, text: &str) -> String {
        self.with_secrets(|secrets| secrets.mask(text).into_owned())
    }

    /// For masking many texts with the secrets as they are now.
    pub fn with_secrets<T>(&self, work: impl FnOnce(&Secrets) -> T) -> T {
        let history = History::peek(&self.env).map_err(Failure::from);
        match Workspace::open(&self.env, history.as_ref().map_err(Clone::clone)) {
            Ok(workspace) => work(workspace.secrets()),
            Err(_) => work(&Secrets::new(self.env.mask_secrets, &self.env.secret_values)),
        }
    }

    /// Adds to a log that a host keeps with the project, such as a conversation. It is durable on return.
    pub fn append_record(&self, topic: &str, name: &str, record: &impl Serialize) -> Result<(), HistoryError> {
        History::open(&self.env)?.append_record(topic, name, record)
    }

    /// Oldest first.
    pub fn records<T: DeserializeOwned>(&self, topic: &str, name: &str) -> Result<Vec<T>, HistoryError> {
        History::peek(&self.env)?.records(topic, name)
    }

    /// The one that was written to last comes first.
    pub fn record_names(&self, topic: &str) -> Result<Vec<String>, HistoryError> {
        History::peek(&self.env)?.record_names(topic)
    }

    /// A place for a host's own file beside the history, in a folder that only the user can read.
    pub fn private_file(&self, name: &str) -> io::Result<PathBuf> {
        let file = self.history_file().with_file_name(name);
        file.parent().map(create_private_folder).transpose()?;
        Ok(file)
    }

    /// It does not exist until the first run is stored.
    pub fn history_file(&self) -> PathBuf {
        History::file(&self.env)
    }

    /// Reads the whole history, and fails if any of it is damaged.
    pub fn check_history(&self) -> Result<HistorySize, HistoryError> {
        let history = History::peek(&self.env)?;
        history.verify()?;
        let files = self.history_file().with_file_name("").read_dir().into_iter().flatten().flatten();
        let bytes = files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum();
        Ok(HistorySize { runs: history.runs()?.len(), bytes })
    }

    /// Holds back what the packet makes fresh until it is delivered.
    fn undelivered(&self, mut run: Run) -> Run {
        if let Some(history) = run.refreshed.first().and_then(|_| History::open(&self.env).ok()) {
            for path in &run.refreshed {
                run.shown.extend(history.seen(path).ok().flatten().map(|hash| (path.clone(), hash)));
                let _ = history.make_stale(path);
            }
        }
        run
    }

    fn inspect<T>(&self, work: impl FnOnce(&Workspace) -> T) -> Result<T, Failure> {
        let history = History::peek(&self.env).map_err(Failure::from);
        let workspace = Workspace::open(&self.env, history.as_ref().map_err(Clone::clone))?;
        Ok(work(&workspace))
    }
}
