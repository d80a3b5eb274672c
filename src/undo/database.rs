//! Restores a database and its journals together, to one moment, or not at all.

use std::collections::BTreeSet;

use super::ChangeLog;
use super::chain::{Chains, net_change};
use super::record::Record;
use crate::os;
use crate::workspace::checkpoint::Covered;
use crate::workspace::{FileChange, ProjectPath, Version};

/// The suffixes that SQLite and DuckDB add to a database's name for the files beside it.
const SUFFIXES: [&str; 4] = ["-wal", "-journal", ".wal", INDEX];
/// SQLite's index of its journal. It is made again from that, so it is removed and never restored.
const INDEX: &str = "-shm";

/// The changes that would take a database back.
#[derive(Default)]
pub struct Rollback {
    pub files: Vec<FileChange>,
    /// Whether every file is as the records left it, and was saved before they ran.
    pub is_as_left: bool,
    /// Whether the database is already as it was before the records.
    pub is_done: bool,
}

fn member(database: &ProjectPath, suffix: &str) -> ProjectPath {
    ProjectPath::new(&format!("{database}{suffix}"))
}

/// The path of `database` itself, and of each file that may lie beside it.
pub fn members(database: &ProjectPath) -> impl Iterator<Item = ProjectPath> {
    [""].into_iter().chain(SUFFIXES).map(|suffix| member(database, suffix))
}

/// The hash of a version's content. An empty journal counts as no journal.
fn content(version: &Option<Version>) -> Option<blake3::Hash> {
    version.as_ref()?.content.hash().filter(|hash| *hash != blake3::hash(b""))
}

impl ChangeLog {
    /// The databases that any of the `changed` paths belong to.
    pub(super) fn databases(&self, changed: &Chains) -> BTreeSet<ProjectPath> {
        let main_file = |path: &ProjectPath| {
            let stem = SUFFIXES.iter().find_map(|suffix| path.as_str().strip_suffix(suffix));
            stem.map_or(path.clone(), ProjectPath::new)
        };
        let is_database = |path: &ProjectPath| {
            let header = os::read_start(&self.absolute(path), 16).unwrap_or_default();
            let log = member(path, "-wal");
            let has_log = || changed.contains_key(&log) || self.absolute(&log).is_file();
            header == b"SQLite format 3\0"
                || header.get(8..12) == Some(b"DUCK")
                || header.is_empty() && changed.contains_key(path) && has_log()
        };
        changed.keys().map(main_file).filter(is_database).collect()
    }

    /// Plans the rollback of `database`. `chains` holds its files' changes, already reversed.
    pub(super) fn roll_back(&self, database: &ProjectPath, chains: &Chains) -> Rollback {
        let mut rollback = Rollback { files: Vec::new(), is_as_left: true, is_done: true };
        let first = chains.values().map(|chain| chain.first).min_by_key(|record| record.at);
        let follows = |pair: &[FileChange]| content(&pair[0].after) == content(&pair[1].before);
        for path in members(database) {
            let Ok(found) = self.workspace.version(&path) else { return Rollback::default() };
            let mut earlier = None;
            if path != member(database, INDEX) {
                let changes = chains.get(&path).map_or(&[][..], |chain| &chain.changes);
                // With nothing to go by, the database itself stays and a journal goes.
                let assumed = found.clone().filter(|_| path == *database);
                let left;
                (left, earlier) = match net_change(changes) {
                    Some(sum) => (sum.before, sum.after),
                    None => match first.map(|first| self.covered_before(first, &path)) {
                        Some(Some(Covered::Yes(saved))) => (saved.clone(), saved),
                        // An undo has no checkpoint, but it dealt with every journal that existed.
                        Some(None) => (assumed.clone(), assumed),
                        _ => {
                            rollback.is_as_left = false;
                            (None, assumed)
                        }
                    },
                };
                rollback.is_as_left &= content(&found) == content(&left);
                rollback.is_as_left &= changes.windows(2).all(follows);
                rollback.is_done &= content(&found) == content(&earlier);
            }
            if found != earlier {
                rollback.files.push(FileChange::between(path, found, earlier).bare());
            }
        }
        rollback
    }

    /// What the checkpoint of `record` has for `path`, or `None` if `record` has no checkpoint.
    fn covered_before(&self, record: &Record, path: &ProjectPath) -> Option<Covered> {
        let path = record.subfolder.as_ref().map_or(path.clone(), |top| path.relative_to(top));
        Some(self.checkpoints.covered(record.root()?, &path))
    }
}
