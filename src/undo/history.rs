//! The records of one project: reading them from its ledgers, and adding to them.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use anyhow::{Context, ensure};
use itertools::Itertools;

use super::ledger::{LEDGER, UNFINISHED, read, read_from};
use super::record::{Cause, Mark, Record};
use super::turns::Turns;
use super::{ChangeLog, Home};
use crate::locale::t;
use crate::os;
use crate::workspace::{Change, FileChange, ProjectPath, open_private};

/// The changes that `session`, and any undo of its work, made to its project, in order. Ignored
/// files that a program changed are left out. The paths are relative to `home`.
pub fn written_by(session: &str, data: &Path, home: &Home) -> Vec<FileChange> {
    let mut records = read(&home.folder(data).join(LEDGER)).unwrap_or_default();
    records.retain(|record| record.origin.session == session);
    let rewind = records.iter().find(|record| record.cause == Cause::Rewind);
    let rewind_turn = rewind.map(|record| record.origin.turn);
    let subfolder = home.subfolder.clone().unwrap_or(ProjectPath::top());
    let (mut files, mut ignored) = (Vec::new(), HashSet::new());
    for record in records.iter().filter(|record| Some(record.origin.turn) != rewind_turn) {
        for mut file in record.files() {
            match record.mark(&file.path) {
                Some(Mark::Ignored) => _ = ignored.insert(file.path),
                Some(Mark::OtherWriter) => {}
                _ if record.cause.is_restore() && ignored.contains(&file.path) => {}
                _ => {
                    file.path = file.path.relative_to(&subfolder);
                    files.push(file);
                }
            }
        }
    }
    files
}

/// An undo, a redo or a take-back.
pub struct Restored {
    pub cause: Cause,
    /// The start of the prompt whose work it is about.
    pub task: String,
    pub change: Change,
}

impl ChangeLog {
    /// Every record of the project.
    pub(super) fn records(&self) -> anyhow::Result<Vec<Record>> {
        self.with_parts(read(self.ledger.path())?)
    }

    /// The records to plan from. It first records what jobs have written, and fails if the latest record
    /// is damaged.
    pub(super) fn current_records(&self) -> anyhow::Result<Vec<Record>> {
        self.record_job_changes().context("cannot record what a job has written")?;
        let excerpt = read_from(self.ledger.path(), 0)?;
        let path = self.ledger.path().display().to_string();
        ensure!(!excerpt.is_last_line_damaged, t!("undo-ledger-damaged", path));
        self.with_parts(excerpt.records)
    }

    /// Merges the records of subfolders' ledgers into the project's `own`, by time.
    fn with_parts(&self, own: Vec<Record>) -> anyhow::Result<Vec<Record>> {
        let mut parts = Vec::new();
        for (path, subfolder) in self.project.part_ledgers() {
            parts.extend(read(&path)?.into_iter().map(|record| record.below(subfolder)));
        }
        parts.sort_by_key(|record| record.at);
        Ok(own.into_iter().merge_by(parts, |record, part| record.at <= part.at).collect())
    }

    /// The records that were appended after the ledger had that `length`. It waits for any write
    /// that is under way.
    pub(super) fn records_after(&self, length: u64) -> Vec<Record> {
        let _writes = self.lock_writes();
        read_from(self.ledger.path(), length).unwrap_or_default().records
    }

    /// The undos, redos and take-backs of `session`'s work, after the first `known`. It reads only
    /// what is new in the ledger.
    pub fn restorations(&self, session: &str, known: usize) -> Vec<Restored> {
        let mut seen = os::lock(&self.restorations);
        // A last line that does not parse may still be being written.
        if let Ok(mut new) = read_from(self.ledger.path(), seen.end)
            && !new.is_last_line_damaged
        {
            if seen.end == 0 {
                seen.records.clear();
                new.records = self.with_parts(new.records).unwrap_or_default();
            }
            new.records.retain(|record| record.cause.is_restore() && record.has_files());
            seen.records.extend(new.records);
            seen.end = new.end;
        }
        let own = seen.records.iter().filter(|record| record.origin.session == session);
        let restored = |record: &Record| Restored {
            cause: record.cause,
            task: record.origin.task.clone(),
            change: self.shown(record.files()),
        };
        own.skip(known).map(restored).collect()
    }

    /// The prompt of each turn of `sessions` that has not been undone, with the files that it changed.
    pub fn standing(&self, sessions: &[&str]) -> Vec<(String, Vec<String>)> {
        let records =
            read(self.ledger.path()).and_then(|own| self.with_parts(own)).unwrap_or_default();
        let describe = |turn: &Vec<&Record>| {
            let origin =
                &turn.first().filter(|first| sessions.contains(&&*first.origin.session))?.origin;
            let work =
                turn.iter().filter(|record| record.is_work() && record.cause != Cause::Rewind);
            let files = work.flat_map(|record| {
                record
                    .files()
                    .into_iter()
                    .filter(|file| record.mark(&file.path) != Some(Mark::Ignored))
            });
            let files = files.filter(|file| !file.is_folder() && !file.path.is_named_as_cache());
            let names = Vec::from_iter(files.map(|file| self.name(&file.path)).unique());
            (!names.is_empty()).then(|| (origin.task.clone(), names))
        };
        Turns::of(&records).done.iter().filter_map(describe).collect()
    }

    /// Adds `record` to the ledger, and returns once it would survive a power cut.
    pub(super) fn append(&self, record: &Record) -> io::Result<()> {
        if record.unfinished {
            open_private(&self.folder.join(UNFINISHED))?;
        }
        self.ledger.append(record)?.sync_data()?;
        if !record.unfinished {
            let _ = fs::remove_file(self.folder.join(UNFINISHED));
        }
        Ok(())
    }
}
