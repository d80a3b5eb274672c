//! Records every change that stepglass makes to one project, across sessions, and takes changes
//! back. All writes go through here: the old content is saved and the intent is noted before a file
//! is touched.
//!
//! Inside this module a path is relative to the top of the project. What goes in and comes out is
//! relative to the folder that stepglass works in, and starts with `..` where it has to.

mod attribute;
mod branches;
mod chain;
mod database;
mod evidence;
mod keep;
mod ledger;
mod pending;
mod plan;
mod programs;
mod project;
mod prune;
mod record;
mod reverse;
mod rewind;
#[cfg(test)]
mod tests;
mod turns;
mod watch;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub use evidence::{Activity, Sample};
pub use plan::{RestoreKind, RestorePlan};
pub use programs::Program;
pub use project::{Home, ProjectId};
pub use prune::Pruning;
pub use record::{Cause, Origin};
pub use rewind::RewindPoint;
pub use watch::Watch;

use crate::git;
use crate::workspace::{
    Change, Checkpoints, FileChange, FileError, Jsonl, Limits, Store, Version, Workspace,
    WriteError, open_private,
};
use record::{Mark, Record};

/// One project's record of changes. It applies new ones, and plans undo, redo and rewind.
pub struct ChangeLog {
    /// The workspace at the top of the project.
    workspace: Arc<Workspace>,
    project: ProjectId,
    /// The project's folder inside stepglass's data folder.
    folder: PathBuf,
    ledger: Jsonl<Record>,
    store: Store,
    checkpoints: Checkpoints,
    /// The file that a stepglass locks while it writes to any project.
    write_lock: PathBuf,
    /// A shared lock on the store, so that nothing is pruned while this process relies on it.
    store_in_use: OnceLock<Option<File>>,
    restorations: Mutex<ledger::Restorations>,
    programs: Mutex<programs::Programs>,
}

/// The result of writing a change.
pub struct Applied {
    /// The change that was really made, from what was on disk to what is there now.
    pub change: Change,
    /// The files that someone else had changed meanwhile.
    pub merged: Vec<String>,
}

/// The files that one program changed, to be shown to the user.
pub struct Effects {
    pub cause: Cause,
    pub change: Change,
    /// How many more files there are than `change` lists.
    pub more: usize,
    /// The ignored files that it changed. Their content is not for the log.
    pub ignored: Vec<String>,
}

/// Why a change was not written, or only in part.
#[derive(Debug, thiserror::Error)]
pub enum ApplyError {
    /// Someone else changed the same lines. It holds their change to each file in conflict.
    #[error("Nothing was written: {} changed meanwhile, at the same lines.", paths(&.0.files))]
    Conflict(Change),
    #[error(transparent)]
    Untouched(#[from] FileError),
    #[error(
        "{0}. Only some files were written: `stepglass finish` writes the rest, and `stepglass undo` takes them back."
    )]
    Partway(FileError),
}

/// The changes that `session`, and any undo of its work, made to its project, in order. Ignored
/// files that a program changed are left out. The paths are relative to `home`.
pub fn written_by(session: &str, data: &Path, home: &Home) -> Vec<FileChange> {
    let records = ledger::read(&home.folder(data).join(ledger::LEDGER)).unwrap_or_default();
    let own = Vec::from_iter(
        records.into_iter().flatten().filter(|record| record.origin.session == session),
    );
    let rewind =
        own.iter().find(|record| record.cause == Cause::Rewind).map(|record| record.origin.turn);
    let (mut files, mut left_out) = (Vec::new(), std::collections::HashSet::new());
    for record in own.iter().filter(|record| Some(record.origin.turn) != rewind) {
        for mut file in record.files() {
            match record.mark(&file.path) {
                Some(Mark::Ignored) => _ = left_out.insert(file.path),
                Some(Mark::OtherWriter) => {}
                _ if record.cause.is_restore() && left_out.contains(&file.path) => {}
                _ => {
                    if let Some(subfolder) = &home.subfolder {
                        file.path = file.path.relative_to(subfolder);
                    }
                    files.push(file);
                }
            }
        }
    }
    files
}

fn paths(files: &[FileChange]) -> String {
    crate::plain::join_truncated(&Vec::from_iter(files.iter().map(|file| file.path.to_string())), 8)
}

impl ChangeLog {
    /// Opens the log of `project`. Nothing is created until something is saved.
    pub fn new(
        workspace: &Arc<Workspace>,
        project: ProjectId,
        data: &Path,
        limits: Limits,
    ) -> io::Result<Self> {
        let whole = match *project.subfolder() == crate::workspace::ProjectPath::top() {
            true => Arc::clone(workspace),
            false => Arc::new(workspace.whole()?),
        };
        let (folder, current) = (project.folder(), workspace.root());
        let index = folder.join("index");
        Ok(Self {
            checkpoints: Checkpoints::new(Arc::clone(&whole), current, data, index, limits),
            workspace: whole,
            project,
            ledger: Jsonl::at(folder.join(ledger::LEDGER)),
            folder,
            store: Store::at(data),
            write_lock: data.join("write.lock"),
            store_in_use: OnceLock::new(),
            restorations: Mutex::default(),
            programs: Mutex::default(),
        })
    }

    pub fn project(&self) -> &ProjectId {
        &self.project
    }

    pub fn checkpoints(&self) -> &Checkpoints {
        self.use_store();
        &self.checkpoints
    }

    /// Takes a checkpoint, and gives the part of it that is in the current folder.
    pub fn snapshot(&self) -> Option<blake3::Hash> {
        self.checkpoints().part(self.checkpoints().take().ok()?.root?, self.project.subfolder())
    }

    /// Makes the checkpoint under way end soon, unfinished.
    pub fn abandon_checkpoints(&self) {
        self.checkpoints.abandon();
    }

    fn use_store(&self) {
        self.store_in_use.get_or_init(|| {
            // If this fails, so does whatever is saved next, and that says why.
            let _ = self.project.save(self.git_state().and_then(|git| git.commit));
            // Some network file systems have no locks.
            self.store.lock_file().ok().filter(|file| file.lock_shared().is_ok())
        });
    }

    /// Waits until no other stepglass is writing, and holds the lock until the result is dropped.
    fn lock_writes(&self) -> Option<File> {
        open_private(&self.write_lock).ok().filter(|file| file.lock().is_ok())
    }

    fn git_state(&self) -> Option<git::State> {
        self.workspace.repository()?.state()
    }

    /// `files` with their paths made relative to the current folder.
    fn relative(&self, mut files: Vec<FileChange>) -> Change {
        for file in &mut files {
            file.path = file.path.relative_to(self.project.subfolder());
        }
        Change { files }
    }

    /// Like [`Self::relative`], with the content and hunks that are needed to show the files.
    fn shown(&self, mut files: Vec<FileChange>) -> Change {
        self.store.fill(&mut files);
        self.relative(files.into_iter().map(FileChange::compared).collect())
    }

    /// Writes `change`, keeping whatever else has been saved to its files since it was drawn up.
    pub fn apply(
        &self,
        origin: &Origin,
        cause: Cause,
        change: &Change,
    ) -> Result<Applied, ApplyError> {
        self.apply_as(Record::new(origin, cause, &[]), change)
    }

    fn apply_as(&self, mut record: Record, change: &Change) -> Result<Applied, ApplyError> {
        self.use_store();
        record.git = self.git_state();
        let _writing = self.lock_writes();
        let (mut files, mut merged, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
        for given in &change.files {
            let mut file = given.clone();
            file.path = file.path.below(self.project.subfolder());
            let found = self.workspace.version(&file.path)?;
            if found == file.before {
                files.push(file);
                continue;
            }
            if record.cause == Cause::Edit {
                self.workspace.check_writable(&file.path)?;
            }
            let between =
                |before, after| FileChange::between(file.path.clone(), before, after).compared();
            match file.merged_into(found.as_ref(), &self.store) {
                Ok(after) => {
                    let alike = Version::alike(found.as_ref(), file.before.as_ref());
                    merged.extend((!alike && !file.is_folder()).then(|| given.path.to_string()));
                    files.extend((after != found).then(|| between(found, after)));
                }
                Err(_) => conflicts.push(between(file.before.clone(), found)),
            }
        }
        if !conflicts.is_empty() {
            return Err(ApplyError::Conflict(self.relative(conflicts)));
        }
        let files = self.workspace.arrange(files)?;
        self.workspace.keep(&files, &self.store)?;
        record.set_files(&files);
        let pending = self.begin(&record).map_err(FileError::Unsaved)?;
        let outcome = match self.workspace.apply(&files, &record.id, &self.store) {
            Ok(()) => Ok(Applied { change: self.relative(files), merged }),
            Err(WriteError::Untouched(error)) => {
                pending.end();
                return Err(error.into());
            }
            Err(WriteError::Partway(error)) => Err(ApplyError::Partway(error)),
        };
        record.unfinished = outcome.is_err();
        // If the ledger has no room, the note stays, and the next start enters it.
        if self.append(&record).is_ok() {
            pending.end();
        }
        outcome
    }
}
