//! Every change that stepglass has made to one project, whichever session made it, and the only way
//! that one is made: what it replaces is saved, and what is about to happen is noted, before it does.

mod ledger;
mod pending;
mod plan;
mod prune;
mod rewind;
mod watch;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

pub use ledger::{Cause, Origin};
pub use plan::{Plan, Wish};
pub use prune::Pruning;
pub use rewind::Moment;
pub use watch::Watch;

use crate::workspace::{
    Change, Checkpoints, FileChange, FileError, Limits, Store, Version, Workspace, WriteError,
};
use ledger::Record;

pub struct History {
    workspace: Arc<Workspace>,
    store: Store,
    checkpoints: Checkpoints,
    folder: PathBuf,
    /// Locked, so that nothing is pruned while this process may be counting on it.
    store_in_use: OnceLock<Option<File>>,
}

pub struct Landed {
    /// From what was on the disk to what is now.
    pub change: Change,
    /// The files that someone else had changed meanwhile.
    pub merged: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum LandError {
    /// With what someone else has done to each file in conflict.
    #[error("Nothing was written: {} changed meanwhile, at the same lines.", paths(&.0.files))]
    Conflict(Change),
    #[error(transparent)]
    Untouched(#[from] FileError),
    #[error(
        "{0}. Only some files were written: `stepglass finish` writes the rest, and `stepglass undo` takes them back."
    )]
    Partway(FileError),
}

/// Where stepglass keeps what it knows of the project at `root`.
pub fn project_folder(data: &Path, root: &Path) -> PathBuf {
    let name = blake3::hash(root.as_os_str().as_encoded_bytes()).to_hex();
    data.join("projects").join(&name[..16])
}

/// What `session` and any undo of its work did to the project at `root`, in order.
pub fn written_by(session: &str, data: &Path, root: &Path) -> Vec<FileChange> {
    let records =
        ledger::read(&project_folder(data, root).join(ledger::LEDGER)).unwrap_or_default();
    let own =
        Vec::from_iter(records.into_iter().flatten().filter(|it| it.origin.session == session));
    let rewind = own.iter().find(|it| it.cause == Cause::Rewind).map(|it| it.origin.turn);
    own.iter().filter(|it| Some(it.origin.turn) != rewind).flat_map(Record::files).collect()
}

fn paths(files: &[FileChange]) -> String {
    crate::plain::some_of(&Vec::from_iter(files.iter().map(|file| file.path.to_string())), 8)
}

impl History {
    /// Nothing is created until something is saved.
    pub fn new(workspace: Arc<Workspace>, data: &Path, limits: Limits) -> Self {
        let folder = project_folder(data, workspace.root());
        Self::with_ledger_in(folder, workspace, data, limits)
    }

    /// For a scratch project, whose ledger goes when it does.
    pub fn with_ledger_in(
        folder: PathBuf,
        workspace: Arc<Workspace>,
        data: &Path,
        limits: Limits,
    ) -> Self {
        let checkpoints =
            Checkpoints::new(Arc::clone(&workspace), data, folder.join("index"), limits);
        Self {
            workspace,
            store: Store::at(data),
            checkpoints,
            folder,
            store_in_use: OnceLock::new(),
        }
    }

    pub fn checkpoints(&self) -> &Checkpoints {
        self.use_store();
        &self.checkpoints
    }

    /// Makes the checkpoint under way end soon, unfinished.
    pub fn abandon_checkpoints(&self) {
        self.checkpoints.abandon();
    }

    fn use_store(&self) {
        // Some network file systems have no locks.
        self.store_in_use
            .get_or_init(|| self.store.lock_file().ok().filter(|it| it.lock_shared().is_ok()));
    }

    /// Writes `change`, keeping whatever else has been saved to its files since it was drawn up.
    pub fn land(
        &self,
        origin: &Origin,
        cause: Cause,
        change: &Change,
    ) -> Result<Landed, LandError> {
        self.use_store();
        let (mut files, mut merged, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
        for file in &change.files {
            let found = self.workspace.version(&file.path)?;
            if found == file.before {
                files.push(file.clone());
                continue;
            }
            if cause == Cause::Edit {
                self.workspace.check_writable(&file.path)?;
            }
            let between =
                |before, after| FileChange::between(file.path.clone(), before, after).compared();
            match file.merged_into(found.as_ref(), &self.store) {
                Ok(after) => {
                    let alike = Version::alike(found.as_ref(), file.before.as_ref());
                    merged.extend((!alike && !file.is_folder()).then(|| file.path.to_string()));
                    files.extend((after != found).then(|| between(found, after)));
                }
                Err(_) => conflicts.push(between(file.before.clone(), found)),
            }
        }
        if !conflicts.is_empty() {
            return Err(LandError::Conflict(Change { files: conflicts }));
        }
        let files = self.workspace.arrange(files)?;
        self.workspace.keep(&files, &self.store)?;
        let mut record = Record::new(origin, cause, &files);
        let pending = self.begin(&record).map_err(FileError::Unsaved)?;
        let outcome = match self.workspace.apply(&files, &record.id, &self.store) {
            Ok(()) => Ok(Landed { change: Change { files }, merged }),
            Err(WriteError::Untouched(error)) => {
                pending.end();
                return Err(error.into());
            }
            Err(WriteError::Partway(error)) => Err(LandError::Partway(error)),
        };
        record.unfinished = outcome.is_err();
        // If the ledger has no room, the note stays, and the next start enters it.
        if self.append(&record).is_ok() {
            pending.end();
        }
        outcome
    }
}
