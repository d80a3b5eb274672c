//! Crash recovery. A write or a command leaves a note, locked by its process, while it is under
//! way. An unlocked note was left by a crash, and is entered in the ledger as far as it got.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Context;

use super::ChangeLog;
use super::attribute::subtract;
use super::ledger::{self, UNFINISHED};
use super::record::{Cause, Mark, Record, Run};
use crate::locale::t;
use crate::os;
use crate::workspace::checkpoint::{Uncovered, UncoveredKind};
use crate::workspace::{FileChange, Version, list, private_temporary};

const PENDING: &str = "pending";
/// A file that changed later than this after a command was last seen running is the user's work.
const GRACE_SECONDS: i64 = 3;

/// How far a file's times may lag behind the clock.
const CLOCK_TICK: Duration = Duration::from_millis(15);

/// A locked note of a write or a command that is under way.
pub struct Pending {
    file: File,
    path: PathBuf,
}

impl Pending {
    pub fn touch(&self) {
        let _ = self.file.set_modified(SystemTime::now());
    }

    /// When the note was last touched, by the file system's clock.
    pub fn last_touched(&self) -> io::Result<SystemTime> {
        self.file.metadata()?.modified()
    }

    pub fn end(self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The paths of the notes that a project has.
pub fn notes(project_folder: &Path) -> Vec<PathBuf> {
    let paths = os::list_dir(project_folder.join(PENDING)).map(|entry| entry.path());
    paths.filter(|path| path.extension() == Some("json".as_ref())).collect()
}

impl ChangeLog {
    /// Leaves a note of `record`, and returns once it would survive a power cut.
    pub(super) fn begin(&self, record: &Record) -> io::Result<Pending> {
        let folder = self.folder.join(PENDING);
        let path = folder.join(format!("{}.json", record.id));
        let draft = private_temporary(&path, &serde_json::to_vec(record)?)?;
        let _ = draft.as_file().try_lock();
        draft.as_file().sync_data()?;
        let file = draft.persist(&path)?;
        File::open(folder)?.sync_all()?;
        Ok(Pending { file, path })
    }

    /// Cleans up after any crash, and returns notices for the user. `prefix` is the prefix of a
    /// command's name in them: `/` or `stepglass `.
    pub fn recover(&self, prefix: &str) -> anyhow::Result<Vec<String>> {
        let mut notices = Vec::new();
        for path in notes(&self.folder) {
            let Ok(file) = File::open(&path) else { continue };
            if matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
                continue;
            }
            let pending = Pending { file, path };
            let entered = self.records()?;
            let is_new = |noted: &Record| entered.iter().all(|known| known.id != noted.id);
            if let Some(record) = ledger::read(&pending.path)?.pop().filter(is_new) {
                let failed = "cannot record a change that a crash cut short";
                let changed = self.enter(record, &pending, &entered).context(failed)?;
                notices.extend(changed.map(|files| t!("undo-crash-command", files, prefix)));
            }
            pending.end();
        }
        if self.folder.join(UNFINISHED).exists() {
            let unfinished = self.records()?.pop().filter(|record| record.unfinished);
            notices.extend(unfinished.map(|record| self.unfinished_notice(&record, prefix)));
        }
        Ok(notices)
    }

    /// Enters the `record` of a crash in the ledger, which so far has those `entered`. For a command
    /// that changed files, it returns their names.
    fn enter(
        &self,
        mut record: Record,
        pending: &Pending,
        entered: &[Record],
    ) -> io::Result<Option<String>> {
        let Some(root) = record.root() else {
            let files = record.files();
            self.workspace.sweep(&files, &record.id);
            record.unfinished = !files.iter().all(|file| self.is_written(file));
            return self.append(&record).map(|()| None);
        };
        let (began, last_seen) = (record.time(), pending.file.metadata()?.mtime() + GRACE_SECONDS);
        let metadata = |file: &FileChange| self.absolute(&file.path).symlink_metadata();
        let is_later = |file: &FileChange| {
            metadata(file).is_ok_and(|found| found.ctime() > last_seen && !found.is_dir())
        };
        let is_moved_in = |file: &&FileChange| {
            let born = metadata(file).and_then(|found| found.created());
            let is_new = file.before.is_none() && !file.is_folder();
            is_new && born.is_ok_and(|born| born + CLOCK_TICK < began)
        };
        let after = self.checkpoints().take().ok();
        let mut difference = self.checkpoints().compare(root, Some(began), after.as_ref())?;
        let since = entered.partition_point(|earlier| earlier.at < record.at);
        subtract(&mut difference.files, &entered[since..], |_| false);
        let (later, files): (Vec<_>, Vec<_>) = difference.files.into_iter().partition(is_later);
        if files.is_empty() {
            return Ok(None);
        }
        let ignored = difference.ignored.into_iter().map(|path| (path, Mark::Ignored));
        let moved = files.iter().filter(is_moved_in).map(|file| (file.path.clone(), Mark::MovedIn));
        let later =
            later.into_iter().map(|file| Uncovered::at(UncoveredKind::AfterCrash, file.path));
        let uncovered = difference.uncovered.into_iter().chain(later).collect();
        let marks = ignored.chain(moved).collect();
        record.program = Some(Run { marks, uncovered, ..Run::default() });
        record.set_files(&files);
        self.append(&record)?;
        Ok(Some(list(files.iter().map(|file| self.name(&file.path)))))
    }

    fn is_written(&self, file: &FileChange) -> bool {
        let found = self.workspace.version(&file.path);
        found.is_ok_and(|found| Version::alike(found.as_ref(), file.after.as_ref()))
    }

    fn unfinished_notice(&self, record: &Record, prefix: &str) -> String {
        let files = Vec::from_iter(record.files().into_iter().filter(|file| !file.is_folder()));
        let written = files.iter().filter(|file| self.is_written(file)).count();
        let (cause, back) = match record.cause {
            Cause::Undo => ("undo", "redo"),
            Cause::Redo => ("redo", "undo"),
            _ => ("change", "undo"),
        };
        t!("undo-crash-write", cause, written, count = files.len(), prefix, back)
    }
}
