//! Records every change that stepglass makes to one project, across sessions, and takes changes
//! back. All writes go through here: the old content is saved and the intent is noted before a file
//! is touched.
//!
//! Inside this module a path is relative to the top of the project. What goes in and comes out is
//! relative to the folder that stepglass works in, and starts with `..` where it has to.

mod attribute;
mod authors;
mod branches;
mod chain;
mod commit;
mod database;
mod evidence;
mod history;
mod keep;
mod ledger;
mod past;
mod pending;
mod plan;
mod project;
mod prune;
mod reach;
mod record;
mod restore;
mod reverse;
#[cfg(test)]
mod tests;
mod turns;
mod undone;
mod watch;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

pub use attribute::{Effects, Program};
pub use commit::{CommitPlan, CommitScope};
pub use evidence::{Activity, Sample};
pub use history::Restored;
pub use history::written_by;
pub use past::{Authorship, FilesThen, Past, Versions, Write};
pub use plan::RestorePlan;
pub use project::{Home, ProjectId};
pub use prune::Pruning;
pub use record::{Cause, Origin};
pub use restore::{RestoreKind, RewindPoint};
pub use undone::{Fate, Undone, fates_of_sessions};
pub use watch::{Watch, Writer};

use crate::git;
pub use crate::workspace::ApplyError;
use crate::workspace::{
    Change, Checkpoints, FileChange, FileError, Jsonl, Limits, ProjectPath, Store, Version,
    Workspace, open_private,
};
use record::Record;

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
    /// The undos, redos and take-backs in the part of the ledger that has been read for them.
    restorations: Mutex<ledger::Excerpt>,
    programs: Mutex<attribute::Programs>,
}

/// The result of writing a change.
pub struct Applied {
    /// The change that was really made, from what was on disk to what is there now.
    pub change: Change,
    /// The files that someone else had changed meanwhile.
    pub merged: Vec<String>,
}

impl ChangeLog {
    /// Opens the log of `project`. Nothing is created until something is saved.
    pub fn new(
        workspace: &Arc<Workspace>,
        project: ProjectId,
        data: &Path,
        limits: Limits,
    ) -> io::Result<Self> {
        let whole = match *project.subfolder() == ProjectPath::top() {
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

    /// Notes the project, and keeps the store from being pruned while this process lives.
    fn use_store(&self) {
        self.store_in_use.get_or_init(|| {
            // If this fails, so does whatever is saved next, and that says why.
            let _ = self.project.save(self.git_state());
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

    /// The absolute path of a file of the project.
    fn absolute(&self, path: &ProjectPath) -> PathBuf {
        self.workspace.root().join(path)
    }

    /// A path as the user sees it, from the current folder.
    fn name(&self, path: &ProjectPath) -> String {
        path.relative_to(self.project.subfolder()).to_string()
    }

    /// `files` with their paths made relative to the current folder.
    fn relative(&self, mut files: Vec<FileChange>) -> Change {
        for file in &mut files {
            file.path = file.path.relative_to(self.project.subfolder());
            file.moved
                .iter_mut()
                .for_each(|moved| moved.from = moved.from.relative_to(self.project.subfolder()));
        }
        Change { files }
    }

    /// Like [`Self::relative`], with the content and hunks that are needed to show the files.
    fn shown(&self, mut files: Vec<FileChange>) -> Change {
        self.store.fill(&mut files);
        self.relative(files.into_iter().map(FileChange::compared).collect()).with_moves()
    }

    /// Writes `change`, keeping whatever else has been saved to its files since it was drawn up.
    pub fn apply(
        &self,
        origin: &Origin,
        cause: Cause,
        change: &Change,
    ) -> Result<Applied, ApplyError> {
        self.apply_as(Record::new(origin, cause), change)
    }

    fn apply_as(&self, mut record: Record, change: &Change) -> Result<Applied, ApplyError> {
        self.use_store();
        record.git = self.git_state();
        let _writing = self.lock_writes();
        let (mut files, mut merged, mut conflicts) = (Vec::new(), Vec::new(), Vec::new());
        for given in &change.files {
            let mut file = given.clone();
            file.path = file.path.below(self.project.subfolder());
            file.moved
                .iter_mut()
                .for_each(|moved| moved.from = moved.from.below(self.project.subfolder()));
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
        let outcome = self.workspace.apply(&files, &record.id, &self.store);
        record.unfinished = outcome.is_err();
        // If the ledger has no room, the note stays, and the next start enters it.
        if matches!(outcome, Err(ApplyError::Untouched(_))) || self.append(&record).is_ok() {
            pending.end();
        }
        outcome.map(|()| Applied { change: self.relative(files), merged })
    }
}
