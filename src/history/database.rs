//! A database and its journal are one thing: they go back together to one moment, or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;

use super::History;
use super::record::Record;
use crate::workspace::{Covered, FileChange, ProjectPath, Version};

/// What SQLite and DuckDB add to a database's name for its journal.
const JOURNALS: [&str; 3] = ["-wal", "-journal", ".wal"];
/// SQLite's index of its journal. It is made again from that, so it is removed and never restored.
const INDEX: &str = "-shm";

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

/// The first bytes of the file at `path`, or none if there is no such file.
fn header(path: &Path) -> Vec<u8> {
    let mut header = Vec::new();
    if let Some(Ok(file)) = path.is_file().then(|| std::fs::File::open(path)) {
        let _ = file.take(16).read_to_end(&mut header);
    }
    header
}

/// An empty journal says as much as none.
fn content(version: Option<&Version>) -> Option<blake3::Hash> {
    version?.content.hash().filter(|hash| *hash != blake3::hash(b""))
}

impl History {
    /// The databases that any of the `changed` paths belong to.
    pub(super) fn databases<T>(&self, changed: &BTreeMap<ProjectPath, T>) -> Vec<Database> {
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
