//! The ledger: a project's changes as an append-only file with one record a line.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;

use super::record::{Record, VERSION};
use crate::workspace::Jsonl;

pub const LEDGER: &str = "changes.jsonl";
/// A marker file that exists while the last record is unfinished, so that start-up need not read
/// the ledger.
pub const UNFINISHED: &str = "unfinished";

/// Records that have been read from a ledger.
#[derive(Default)]
pub struct Excerpt {
    pub records: Vec<Record>,
    /// The offset up to which the ledger has been read.
    pub end: u64,
    pub is_last_line_damaged: bool,
}

/// Reads the ledger at `path`, and skips damaged lines.
pub fn read(path: &Path) -> anyhow::Result<Vec<Record>> {
    Ok(read_from(path, 0)?.records)
}

/// Like [`read`], from byte `start` on.
pub fn read_from(path: &Path, start: u64) -> anyhow::Result<Excerpt> {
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
    let is_known = lines.iter().all(|line| version(line) <= Some(VERSION));
    ensure!(is_known, "{} was written by a newer stepglass. Upgrade to use it.", path.display());
    let is_last_line_damaged = lines.last().is_some_and(Result::is_err);
    let records = lines.into_iter().flatten().map(Record::migrated).collect();
    Ok(Excerpt { records, end, is_last_line_damaged })
}
