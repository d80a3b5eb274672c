//! Restores a database and its journals together, to one moment, or not at all.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use super::ChangeLog;
use super::chain::{Chain, Chains};
use super::record::Record;
use crate::workspace::{Covered, FileChange, ProjectPath, Version};

/// The suffixes that SQLite and DuckDB add to a database's name for its journal.
const JOURNALS: [&str; 3] = ["-wal", "-journal", ".wal"];
/// SQLite's index of its journal. It is made again from that, so it is removed and never restored.
const INDEX: &str = "-shm";

/// A database file, by its path. Its journals lie beside it.
pub struct Database(ProjectPath);

/// The changes that would take a database back.
pub struct Rollback {
    pub files: Vec<FileChange>,
    /// Whether every file is as the records left it, and was saved before they ran.
    pub is_as_left: bool,
    /// Whether the database is already as it was before the records.
    pub is_done: bool,
}

impl Database {
    fn member(&self, suffix: &str) -> ProjectPath {
        ProjectPath::within(None, &format!("{}{suffix}", self.0))
    }

    pub fn path(&self) -> &ProjectPath {
        &self.0
    }

    pub fn members(&self) -> impl Iterator<Item = ProjectPath> {
        [""].into_iter().chain(JOURNALS).chain([INDEX]).map(|suffix| self.member(suffix))
    }
}

/// The first bytes of the file at `path`, or none if there is no such file.
fn header(path: &Path) -> Vec<u8> {
    let mut header = Vec::new();
    if let Some(Ok(file)) = path.is_file().then(|| std::fs::File::open(path)) {
        let _ = file.take(16).read_to_end(&mut header);
    }
    header
}

/// The hash of a version's content. An empty journal counts as no journal.
fn content(version: &Option<Version>) -> Option<blake3::Hash> {
    version.as_ref()?.content.hash().filter(|hash| *hash != blake3::hash(b""))
}

impl ChangeLog {
    /// The databases that any of the `changed` paths belong to.
    pub(super) fn databases(&self, changed: &Chains) -> Vec<Database> {
        let main = |path: &ProjectPath| {
            let mut suffixes = JOURNALS.into_iter().chain([INDEX]);
            let stem = suffixes.find_map(|suffix| path.as_str().strip_suffix(suffix));
            Database(stem.map_or(path.clone(), |stem| ProjectPath::within(None, stem)))
        };
        let on_disk = |path: &ProjectPath| self.workspace.root().join(path);
        let is_database = |database: &Database| match header(&on_disk(&database.0)) {
            header if header.is_empty() => {
                let log = database.member("-wal");
                changed.contains_key(&database.0)
                    && (changed.contains_key(&log) || on_disk(&log).is_file())
            }
            header => header == b"SQLite format 3\0" || header.get(8..12) == Some(b"DUCK"),
        };
        let mains = changed.keys().map(main).filter(is_database).map(|database| database.0);
        BTreeSet::from_iter(mains).into_iter().map(Database).collect()
    }

    /// Plans the rollback of `database`. `chains` holds its files' changes, already reversed.
    pub(super) fn roll_back(&self, database: &Database, chains: &Chains) -> Rollback {
        let mut rollback = Rollback { files: Vec::new(), is_as_left: true, is_done: true };
        let first = chains.values().map(|chain| chain.first).min_by_key(|record| record.at);
        for path in database.members() {
            let Ok(found) = self.workspace.version(&path) else {
                return Rollback { files: Vec::new(), is_as_left: false, is_done: false };
            };
            let mut earlier = None;
            if path != database.member(INDEX) {
                let left;
                (left, earlier) = match chains.get(&path).and_then(Chain::sum) {
                    Some(sum) => (sum.before, sum.after),
                    None => match first
                        .map(|first| self.unchanged_member(first, &path, database, &found))
                    {
                        Some(Covered::Yes(version)) => (version.clone(), version),
                        _ => {
                            rollback.is_as_left = false;
                            (None, found.clone().filter(|_| path == database.0))
                        }
                    },
                };
                let follows =
                    |pair: &[FileChange]| content(&pair[0].after) == content(&pair[1].before);
                rollback.is_as_left &= content(&found) == content(&left)
                    && chains.get(&path).is_none_or(|chain| chain.changes.windows(2).all(follows));
                rollback.is_done &= content(&found) == content(&earlier);
            }
            if found != earlier {
                rollback.files.push(FileChange::between(path, found, earlier).bare());
            }
        }
        rollback
    }

    /// The version of `path` before `record`, which did not change it. An undo has no checkpoint,
    /// but it dealt with every journal that existed.
    fn unchanged_member(
        &self,
        record: &Record,
        path: &ProjectPath,
        database: &Database,
        found: &Option<Version>,
    ) -> Covered {
        let Some(root) = record.checkpoint.as_ref().and_then(|root| root.parse().ok()) else {
            return Covered::Yes(found.clone().filter(|_| *path == database.0));
        };
        let path =
            record.subfolder.as_ref().map_or(path.clone(), |folder| path.relative_to(folder));
        self.checkpoints.covered(root, &path)
    }
}
