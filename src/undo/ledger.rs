//! The ledger: a project's changes as an append-only file with one record a line.

use std::fs::{self};
use std::io::{self};
use std::path::Path;

use anyhow::{Context, ensure};
use itertools::Itertools;
use serde::Deserialize;

use super::ChangeLog;
use super::record::{Cause, Record, VERSION};
use crate::os;
use crate::workspace::{Change, Jsonl, open_private};

pub const LEDGER: &str = "changes.jsonl";
/// A marker file that exists while the last record is unfinished, so that start-up need not read
/// the ledger.
pub const UNFINISHED: &str = "unfinished";

/// The undos, redos and take-backs in the first `length` bytes of the ledger.
#[derive(Default)]
pub struct Restorations {
    length: u64,
    records: Vec<Record>,
}

/// Reads the ledger at `path`. A damaged line gives `None`.
pub fn read(path: &Path) -> anyhow::Result<Vec<Option<Record>>> {
    Ok(read_from(path, 0)?.0)
}

/// Like [`read`] from byte `start` on. It also returns the length of the file.
fn read_from(path: &Path, start: u64) -> anyhow::Result<(Vec<Option<Record>>, u64)> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    let failed = || format!("cannot read {}", path.display());
    let (lines, end) = Jsonl::<Record>::at(path.into()).read_from(start).with_context(failed)?;
    let version = |line: &Result<Record, Vec<u8>>| match line {
        Ok(record) => Some(record.version),
        Err(bytes) => Some(serde_json::from_slice::<Versioned>(bytes).ok()?.version),
    };
    ensure!(
        lines.iter().all(|line| version(line) <= Some(VERSION)),
        "{} was written by a newer stepglass. Upgrade to use it.",
        path.display()
    );
    Ok((lines.into_iter().map(|line| line.ok().map(Record::migrated)).collect(), end))
}

impl ChangeLog {
    pub(super) fn records(&self) -> anyhow::Result<Vec<Record>> {
        self.with_parts(read(self.ledger.path())?)
    }

    /// The records to plan from. It first records what jobs have written, and fails if the latest record
    /// is damaged.
    pub(super) fn current_records(&self) -> anyhow::Result<Vec<Record>> {
        self.record_job_changes().context("cannot record what a job has written")?;
        let path = self.ledger.path();
        let lines = read(path)?;
        ensure!(
            lines.last().is_none_or(Option::is_some),
            "the last line of {} is damaged, so the latest change is not known. Remove that line to use the earlier records.",
            path.display()
        );
        self.with_parts(lines)
    }

    /// Merges the records of subfolders' ledgers into `lines`, by time.
    fn with_parts(&self, lines: Vec<Option<Record>>) -> anyhow::Result<Vec<Record>> {
        let mut parts = Vec::new();
        for (path, subfolder) in self.project.part_ledgers() {
            parts.extend(read(&path)?.into_iter().flatten().map(|record| record.below(subfolder)));
        }
        parts.sort_by_key(|record| record.at);
        let own = lines.into_iter().flatten();
        Ok(own.merge_by(parts, |record, part| record.at <= part.at).collect())
    }

    /// The records that were appended after the ledger had that `length`.
    pub(super) fn records_after(&self, length: u64) -> Vec<Record> {
        let (lines, _) = read_from(self.ledger.path(), length).unwrap_or_default();
        lines.into_iter().flatten().collect()
    }

    /// The undos, redos and take-backs of `session`'s work, after the first `known`. It reads only
    /// what is new in the ledger.
    pub fn restorations(&self, session: &str, known: usize) -> Vec<(Cause, Change)> {
        let mut read = os::lock(&self.restorations);
        // A last line that does not parse may still be being written.
        if let Ok((lines, length)) = read_from(self.ledger.path(), read.length)
            && lines.last().is_none_or(Option::is_some)
        {
            let new = match read.length {
                0 => {
                    read.records.clear();
                    self.with_parts(lines).unwrap_or_default()
                }
                _ => lines.into_iter().flatten().collect(),
            };
            read.records.extend(
                new.into_iter().filter(|record| record.cause.is_restore() && record.has_files()),
            );
            read.length = length;
        }
        let own = read.records.iter().filter(|record| record.origin.session == session);
        own.skip(known).map(|record| (record.cause, self.shown(record.files()))).collect()
    }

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
