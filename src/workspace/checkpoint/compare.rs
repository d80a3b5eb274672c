//! What has changed between two checkpoints.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Instant, SystemTime};

use blake3::Hash;

use super::listing::{self, Gap, ListingEntry, Stored};
use super::rebuildable::{self, Search};
use super::survey::identity;
use super::uncovered::{Uncovered, UncoveredKind as Kind};
use super::{Checkpoint, Checkpoints, LeftOut};
use crate::workspace::{FileChange, ProjectPath, below};

/// The files that differ between two checkpoints, and the changes that neither covers.
#[derive(Default)]
pub struct Difference {
    pub files: Vec<FileChange>,
    /// The paths among `files` that git ignores.
    pub ignored: BTreeSet<ProjectPath>,
    pub uncovered: Vec<Uncovered>,
}

impl Difference {
    /// What is known of a program that ran with no checkpoint.
    pub fn unknown() -> Self {
        Self { uncovered: vec![Uncovered::new(Kind::Everything)], ..Self::default() }
    }
}

impl Checkpoints {
    /// Compares the checkpoint `before` with `after`, which is `None` if it could not be taken. The
    /// trees that they leave out are searched for changes after `since`, unless that is `None`.
    pub fn compare(
        &self,
        before: Hash,
        since: Option<SystemTime>,
        after: Option<&Checkpoint>,
    ) -> io::Result<Difference> {
        let (found, revealed) = Default::default();
        let mut comparison = Comparison { checkpoints: self, found, revealed };
        let Some((after, root)) = after.and_then(|after| Some((after, after.root?))) else {
            comparison.folder_with_disk(&ProjectPath::top(), before)?;
            comparison.found.uncovered.push(Uncovered::new(Kind::NewFiles));
            return Ok(comparison.found);
        };
        comparison.folders(&ProjectPath::top(), [Some(before), Some(root)])?;
        let mut difference = comparison.found;
        let Some(since) = since else { return Ok(difference) };
        let (root, deadline) = (self.workspace.root(), Instant::now() + rebuildable::TIMEOUT);
        let is_tree = |left_out: &&LeftOut| {
            left_out.gap == Gap::Rebuildable || left_out.gap == Gap::Large && left_out.is_folder
        };
        let trees = after.left_out.iter().filter(is_tree).chain(&comparison.revealed);
        for LeftOut { gap, path: tree, .. } in trees {
            let (kind, path) = match rebuildable::first_change(&root.join(tree), since, deadline) {
                None => continue,
                Some(Search::OutOfTime) => (Kind::Unchecked, tree.clone()),
                Some(Search::Changed(changed)) => {
                    let path = ProjectPath::new(&String::from_utf8_lossy(below(root, &changed)));
                    match gap {
                        _ if rebuildable::is_build_output(path.as_ref()) => (Kind::Built, path),
                        Gap::Rebuildable => (Kind::Rebuildable, path),
                        _ => (Kind::Changed, path),
                    }
                }
            };
            difference.uncovered.push(Uncovered::at(kind, path));
        }
        Ok(difference)
    }
}

/// A comparison that is under way.
struct Comparison<'a> {
    checkpoints: &'a Checkpoints,
    found: Difference,
    /// The folders that only the earlier checkpoint left out. The listings do not show what changed in them.
    revealed: Vec<LeftOut>,
}

impl Comparison<'_> {
    /// Compares two listings of `folder`. A side with no hash is empty.
    fn folders(&mut self, folder: &ProjectPath, [old, new]: [Option<Hash>; 2]) -> io::Result<()> {
        if old == new {
            return Ok(());
        }
        let store = &self.checkpoints.store;
        let listings = [listing::fetch(store, old)?, listing::fetch(store, new)?];
        let mut pairs: BTreeMap<&str, [Option<ListingEntry>; 2]> = BTreeMap::new();
        for (side, listing) in listings.iter().enumerate() {
            for entry in listing::entries(listing) {
                pairs.entry(entry.name).or_default()[side] = Some(entry);
            }
        }
        let mut changed = pairs.into_iter().filter(|(_, [old, new])| old != new);
        changed.try_for_each(|(name, entries)| self.entries(folder.join(name), entries))
    }

    /// Compares the two entries that `path` has, which differ.
    fn entries(&mut self, path: ProjectPath, sides: [Option<ListingEntry>; 2]) -> io::Result<()> {
        let [old, new] = sides;
        let is_untouched = |was: u64| {
            let now = self.checkpoints.workspace.absolute(&path).symlink_metadata();
            now.is_ok_and(|now| identity(&now) == was)
        };
        let kind = match sides.map(|side| side.map(|entry| entry.stored)) {
            [None, Some(Stored::Gap(Gap::Large | Gap::Elsewhere | Gap::Private, _))] => Kind::New,
            [Some(Stored::Gap(Gap::Own, _)), _]
            | [None | Some(Stored::Gap(Gap::Rebuildable, _)), Some(Stored::Gap(..))] => {
                return Ok(());
            }
            // It has only come into view, as when an ignore file changes.
            [Some(Stored::Gap(gap, was)), Some(_)] if is_untouched(was) => {
                let is_folder = new.is_some_and(|new| new.inside().is_some());
                self.revealed.extend(is_folder.then_some(LeftOut { gap, path, is_folder }));
                return Ok(());
            }
            [Some(Stored::Gap(Gap::Rebuildable, _)), _] => Kind::Rebuildable,
            [Some(Stored::Gap(..)), None] => Kind::Removed,
            [Some(Stored::Gap(..)), _] => Kind::Changed,
            [_, Some(Stored::Gap(..))] if let Some(old) = old => return self.with_disk(path, old),
            _ => {
                let [before, after] = sides.map(|entry| entry?.version());
                if before != after {
                    let is_ignored = sides.iter().flatten().all(|entry| entry.is_ignored);
                    self.found.ignored.extend(is_ignored.then(|| path.clone()));
                    self.found.files.push(FileChange::between(path.clone(), before, after));
                }
                return self.folders(&path, sides.map(|entry| entry?.inside()));
            }
        };
        self.found.uncovered.push(Uncovered::at(kind, path));
        Ok(())
    }

    /// Compares a folder that only the earlier checkpoint covers with the disk itself.
    fn folder_with_disk(&mut self, folder: &ProjectPath, before: Hash) -> io::Result<()> {
        let listing = listing::fetch(&self.checkpoints.store, Some(before))?;
        listing::entries(&listing).try_for_each(|old| self.with_disk(folder.join(old.name), old))
    }

    /// Compares an entry that only the earlier checkpoint covers with the disk itself.
    fn with_disk(&mut self, path: ProjectPath, old: ListingEntry) -> io::Result<()> {
        let Some(before) = old.version() else { return Ok(()) };
        match self.checkpoints.workspace.version(&path) {
            Ok(after) if after.as_ref() == Some(&before) => {}
            Ok(after) => {
                let file = FileChange::between(path.clone(), Some(before), after);
                // With no room for this, an undo can still put the file back, and saves it then.
                let _ = self.checkpoints.store.save(std::slice::from_ref(&file));
                self.found.files.push(file.bare());
                self.found.ignored.extend(old.is_ignored.then(|| path.clone()));
            }
            Err(_) => self.found.uncovered.push(Uncovered::at(Kind::Changed, path.clone())),
        }
        old.inside().map_or(Ok(()), |inside| self.folder_with_disk(&path, inside))
    }
}
