//! Finds what in the store only older work needs. Nothing is removed unless the user says so.

use std::collections::HashSet;
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::ledger::{self, LEDGER};
use super::pending;
use super::record::Record;
use crate::os;
use crate::workspace::checkpoint::reachable;
use crate::workspace::{FileChange, Store};

/// The files of the store that a prune would remove.
pub struct Pruning {
    store: Store,
    unused: Vec<(PathBuf, u64)>,
    _lock: File,
}

impl Pruning {
    /// Finds what only work before `cutoff` needs. `kept` is the content that later sessions show,
    /// and `roots` the checkpoints that they began from. The store stays locked until the
    /// result is dropped.
    pub fn plan(
        data: &Path,
        cutoff: jiff::Timestamp,
        (mut kept, mut roots): (HashSet<blake3::Hash>, Vec<blake3::Hash>),
    ) -> anyhow::Result<Self> {
        let store = Store::at(data);
        let lock = store.lock_file().context("cannot open the store")?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            bail!("another stepglass is using the store. Close it, and try again.");
        }
        for project in os::list_dir(data.join("projects")) {
            for record in needed_records(&project.path(), cutoff)? {
                let files = record.files();
                let versions = files.iter().flat_map(FileChange::versions);
                kept.extend(versions.filter_map(|version| version.content.hash()));
                roots.extend(record.root());
            }
        }
        let mut opened = HashSet::new();
        for root in roots {
            reachable(&store, root, &mut kept, &mut opened);
        }
        let unused = store.others(&kept).context("cannot read the store")?;
        Ok(Self { store, unused, _lock: lock })
    }

    /// The number of files to remove, and their bytes.
    pub fn size(&self) -> (usize, u64) {
        (self.unused.len(), self.unused.iter().map(|(_, bytes)| bytes).sum())
    }

    pub fn execute(self) -> anyhow::Result<()> {
        self.store.remove(&self.unused).context("cannot prune the store")
    }
}

/// The records of the project in `folder` that a prune must leave usable: those that are under way,
/// and each whole turn that is unfinished or reaches past `cutoff`.
fn needed_records(folder: &Path, cutoff: jiff::Timestamp) -> anyhow::Result<Vec<Record>> {
    let mut records = ledger::read(&folder.join(LEDGER))?;
    let turn = |record: &Record| (record.origin.session.clone(), record.origin.turn);
    let recent = records.iter().filter(|record| record.at >= cutoff.as_millisecond());
    let unfinished = records.last().filter(|record| record.unfinished);
    let turns: HashSet<_> = recent.chain(unfinished).map(turn).collect();
    records.retain(|record| turns.contains(&turn(record)));
    for note in pending::notes(folder) {
        records.extend(ledger::read(&note)?);
    }
    Ok(records)
}
