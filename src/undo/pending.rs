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
use crate::os;
use crate::plain;
use crate::workspace::{FileChange, Uncovered, Version, private_temporary};

pub const PENDING: &str = "pending";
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

pub fn notes(project_folder: &Path) -> Vec<PathBuf> {
    let entries = os::list_dir(project_folder.join(PENDING));
    entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "json"))
        .collect()
}

impl ChangeLog {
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
            let noted = ledger::read(&pending.path)?.pop().flatten();
            if let Some(record) =
                noted.filter(|noted| !entered.iter().any(|known| known.id == noted.id))
            {
                let failed = "cannot record a change that a crash cut short";
                notices
                    .extend(self.record_note(record, &pending, &entered, prefix).context(failed)?);
            }
            pending.end();
        }
        if self.folder.join(UNFINISHED).exists() {
            notices.extend(
                self.records()?
                    .pop()
                    .filter(|record| record.unfinished)
                    .map(|record| self.unfinished_notice(&record, prefix)),
            );
        }
        Ok(notices)
    }

    fn record_note(
        &self,
        mut record: Record,
        pending: &Pending,
        entered: &[Record],
        prefix: &str,
    ) -> io::Result<Option<String>> {
        let Some(root) = record.checkpoint.as_ref().and_then(|root| root.parse().ok()) else {
            let files = record.files();
            self.workspace.sweep(&files, &record.id);
            record.unfinished = !files.iter().all(|file| self.is_written(file));
            return self.append(&record).map(|()| None);
        };
        let last_seen = pending.file.metadata()?.mtime() + GRACE_SECONDS;
        let is_later = |file: &FileChange| {
            let metadata = self.workspace.root().join(&file.path).symlink_metadata();
            metadata.is_ok_and(|found| found.ctime() > last_seen && !found.is_dir())
        };
        let after = self.checkpoints().take().ok();
        let mut difference =
            self.checkpoints().compare(root, Some(record.time()), after.as_ref())?;
        subtract(
            &mut difference.files,
            &entered[entered.partition_point(|earlier| earlier.at < record.at)..],
            |_| false,
        );
        let (later, files): (Vec<_>, Vec<_>) = difference.files.into_iter().partition(is_later);
        let mark = |file: &FileChange| {
            let born =
                self.workspace.root().join(&file.path).symlink_metadata().ok()?.created().ok()?;
            let is_older =
                file.before.is_none() && !file.is_folder() && born + CLOCK_TICK < record.time();
            is_older.then_some((file.path.clone(), Mark::MovedIn))
        };
        let ignored = difference.ignored.into_iter().map(|path| (path, Mark::Ignored));
        let marks = ignored.chain(files.iter().filter_map(mark)).collect();
        let mut uncovered = difference.uncovered;
        uncovered.extend(later.into_iter().map(|file| Uncovered::AfterCrash { path: file.path }));
        record.set_files(&files);
        record.program = Some(Run { marks, uncovered, ..Run::default() });
        if files.is_empty() {
            return Ok(None);
        }
        self.append(&record)?;
        Ok(Some(format!(
            "stepglass was stopped while a command ran, which changed {}. `{prefix}undo` takes that turn back.",
            super::paths(&self.relative(files).files)
        )))
    }

    fn is_written(&self, file: &FileChange) -> bool {
        let found = self.workspace.version(&file.path);
        found.is_ok_and(|found| Version::alike(found.as_ref(), file.after.as_ref()))
    }

    fn unfinished_notice(&self, record: &Record, prefix: &str) -> String {
        let files = Vec::from_iter(record.files().into_iter().filter(|file| !file.is_folder()));
        let written = files.iter().filter(|file| self.is_written(file)).count();
        let (what, back) = match record.cause {
            Cause::Undo => ("An undo", "redo"),
            Cause::Redo => ("A redo", "undo"),
            _ => ("A change", "undo"),
        };
        format!(
            "{what} was cut short after {written} of {}; each is wholly old or wholly new. `{prefix}finish` writes the rest, and `{prefix}{back}` takes it back.",
            plain::counted(files.len(), "file")
        )
    }
}
