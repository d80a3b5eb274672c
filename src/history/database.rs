//! A database and its journal are one thing: they go back together to one moment, or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;

use super::History;
use super::record::Record;
use crate::workspace::{Covered, FileChange, ProjectPath, Version};

/// What SQLite and DuckDB add to a database's name for its journal.
const JOURNALS: [&str; 3] = ["-wal", "-journal", ".wal"];
/// SQLite's index of its journal. It is made again from that, so it is removed and never restored.
const INDEX: &str = "-shm";
const SQLITE_HEADER: &[u8; 16] = b"SQLite format 3\0";

pub struct Database(ProjectPath);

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

/// An empty journal says as much as none.
fn content(version: Option<&Version>) -> Option<blake3::Hash> {
    version?.content.hash().filter(|hash| *hash != blake3::hash(b""))
}

impl History {
    /// The databases that any of the `changed` paths belong to.
    pub(super) fn databases<T>(&self, changed: &BTreeMap<ProjectPath, T>) -> Vec<Database> {
        let on_disk = |path: &ProjectPath| self.workspace.root().join(path);
        let is_sqlite = |path: &ProjectPath| {
            let mut header = [0; SQLITE_HEADER.len()];
            on_disk(path).is_file()
                && std::fs::File::open(on_disk(path))
                    .is_ok_and(|mut file| file.read_exact(&mut header).is_ok())
                && header == *SQLITE_HEADER
        };
        let main = |path: &ProjectPath| {
            let mut suffixes = JOURNALS.into_iter().chain([INDEX]);
            let stem = suffixes.find_map(|suffix| path.as_str().strip_suffix(suffix));
            let stem = stem.map(|stem| ProjectPath::within(None, stem));
            stem.filter(|stem| changed.contains_key(stem) || on_disk(stem).is_file())
        };
        let has_journal = |path: &ProjectPath| {
            Database(path.clone()).members().skip(1).any(|journal| on_disk(&journal).is_file())
        };
        let mains = changed.keys().filter_map(|path| {
            main(path).or_else(|| (is_sqlite(path) || has_journal(path)).then(|| path.clone()))
        });
        BTreeSet::from_iter(mains).into_iter().map(Database).collect()
    }

    /// What takes `database` back through the `chains` of its files' changes, latest first. `None`
    /// unless all of it is just as they left it. `first` is the earliest record that changed it.
    pub(super) fn reversed_database(
        &self,
        database: &Database,
        chains: &BTreeMap<ProjectPath, Vec<FileChange>>,
        first: &Record,
    ) -> Option<Vec<FileChange>> {
        let (mut files, mut is_as_left, mut is_back) = (Vec::new(), true, true);
        for path in database.members() {
            let found = self.workspace.version(&path).ok()?;
            let (left, earlier) = match chains.get(&path) {
                _ if path == database.member(INDEX) => (found.clone(), None),
                Some(chain) => {
                    let follows = |pair: &[FileChange]| {
                        content(pair[0].after.as_ref()) == content(pair[1].before.as_ref())
                    };
                    is_as_left &= chain.windows(2).all(follows);
                    (chain.first()?.before.clone(), chain.last()?.after.clone())
                }
                None => {
                    let unchanged = self.before(first, &path, &found)?;
                    (unchanged.clone(), unchanged)
                }
            };
            is_as_left &= content(found.as_ref()) == content(left.as_ref());
            is_back &= path == database.member(INDEX)
                || content(found.as_ref()) == content(earlier.as_ref());
            files.extend(
                (found != earlier).then(|| FileChange::between(path, found, earlier).bare()),
            );
        }
        match (is_as_left, is_back) {
            (true, _) => Some(files),
            (false, is_back) => is_back.then(Vec::new),
        }
    }

    /// What stood at `path` before `record`, if that is known. An undo has no checkpoint, and took
    /// care of all the files that there were.
    fn before(
        &self,
        record: &Record,
        path: &ProjectPath,
        found: &Option<Version>,
    ) -> Option<Option<Version>> {
        let Some(root) = &record.checkpoint else {
            let is_journal = JOURNALS.iter().any(|suffix| path.as_str().ends_with(suffix));
            return Some(found.clone().filter(|_| !is_journal));
        };
        let path = record.subfolder.as_ref().map_or(path.clone(), |folder| path.seen_from(folder));
        match self.checkpoints.covered(root.parse().ok()?, &path) {
            Covered::Yes(version) => Some(version),
            Covered::Rebuildable | Covered::No => None,
        }
    }
}
