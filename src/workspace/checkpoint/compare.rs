//! What has changed between two checkpoints.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::{Instant, SystemTime};

use blake3::Hash;
use serde::{Deserialize, Serialize};

use super::listing::{self, Gap, ListingEntry, Stored};
use super::rebuildable::{self, Search};
use super::survey::identity;
use super::{Checkpoint, Checkpoints};
use crate::workspace::{FileChange, ProjectPath, below};

/// The files that differ between two checkpoints, and the changes that neither covers.
#[derive(Default)]
pub struct Difference {
    pub files: Vec<FileChange>,
    /// The paths among `files` that git ignores.
    pub ignored: BTreeSet<ProjectPath>,
    pub uncovered: Vec<Uncovered>,
    /// The folders that only the earlier checkpoint left out. The listings do not show what changed in them.
    revealed: Vec<(Gap, ProjectPath)>,
}

impl Difference {
    /// What is known of a program that ran with no checkpoint.
    pub fn unknown() -> Self {
        Self { uncovered: vec![Uncovered::Everything], ..Self::default() }
    }
}

/// A change that the earlier checkpoint cannot take back.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Uncovered {
    New {
        path: ProjectPath,
    },
    Changed {
        path: ProjectPath,
    },
    Removed {
        path: ProjectPath,
    },
    /// A dependency or build tree was removed, or something in one was changed.
    Rebuildable {
        path: ProjectPath,
    },
    /// A build's output or a cache was written, as by any run of the tests.
    Built {
        path: ProjectPath,
    },
    /// There was no time to look through this tree.
    Unchecked {
        path: ProjectPath,
    },
    /// It changed after stepglass was killed, so it is taken for the user's work.
    AfterCrash {
        path: ProjectPath,
    },
    /// The project was too large for a checkpoint before the program ran.
    Everything,
    /// The program filled the project or the disk.
    NewFiles,
    /// An entry of ledger 1, which had only words.
    Described {
        text: String,
    },
}

impl Uncovered {
    pub fn path_mut(&mut self) -> Option<&mut ProjectPath> {
        match self {
            Self::New { path }
            | Self::Changed { path }
            | Self::Removed { path }
            | Self::Rebuildable { path }
            | Self::Built { path }
            | Self::Unchecked { path }
            | Self::AfterCrash { path } => Some(path),
            Self::Everything | Self::NewFiles | Self::Described { .. } => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::New { path } => format!("{path} (new)"),
            Self::Changed { path } | Self::Rebuildable { path } | Self::Built { path } => {
                path.to_string()
            }
            Self::Removed { path } => format!("{path} (removed or moved)"),
            Self::Unchecked { path } => format!("{path} (too large to check)"),
            Self::AfterCrash { path } => format!("{path} (changed after the crash)"),
            Self::Everything => "what commands did with no checkpoint".into(),
            Self::NewFiles => "any new files, as no second checkpoint could be taken".into(),
            Self::Described { text } => text.clone(),
        }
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
        let mut difference = Difference::default();
        let Some((after, root)) = after.and_then(|after| Some((after, after.root?))) else {
            self.compare_with_disk(None, before, &mut difference)?;
            difference.uncovered.push(Uncovered::NewFiles);
            return Ok(difference);
        };
        self.compare_folders(None, [Some(before), Some(root)], &mut difference)?;
        let deadline = Instant::now() + rebuildable::TIMEOUT;
        for (gap, tree) in after.trees.iter().chain(&std::mem::take(&mut difference.revealed)) {
            difference
                .uncovered
                .extend(since.and_then(|since| self.change_in(*gap, tree, since, deadline)));
        }
        Ok(difference)
    }

    fn change_in(
        &self,
        gap: Gap,
        tree: &ProjectPath,
        began: SystemTime,
        deadline: Instant,
    ) -> Option<Uncovered> {
        let root = self.workspace.root();
        let Search::Changed(changed) =
            rebuildable::first_change(&root.join(tree), began, deadline)?
        else {
            return Some(Uncovered::Unchecked { path: tree.clone() });
        };
        let path = ProjectPath::within(None, &String::from_utf8_lossy(below(root, &changed)));
        Some(match gap {
            _ if rebuildable::is_build_output(path.as_ref()) => Uncovered::Built { path },
            Gap::Rebuildable => Uncovered::Rebuildable { path },
            _ => Uncovered::Changed { path },
        })
    }

    fn compare_folders(
        &self,
        folder: Option<&ProjectPath>,
        hashes: [Option<Hash>; 2],
        into: &mut Difference,
    ) -> io::Result<()> {
        if hashes[0] == hashes[1] {
            return Ok(());
        }
        let listings =
            [listing::fetch(&self.store, hashes[0])?, listing::fetch(&self.store, hashes[1])?];
        let mut pairs: BTreeMap<&str, [Option<ListingEntry>; 2]> = BTreeMap::new();
        for (side, listing) in listings.iter().enumerate() {
            for entry in listing::entries(listing) {
                pairs.entry(entry.name).or_default()[side] = Some(entry);
            }
        }
        for (name, [old, new]) in pairs.into_iter().filter(|(_, [old, new])| old != new) {
            let path = ProjectPath::within(folder, name);
            let is_untouched = |was: u64| {
                let now = self.workspace.absolute(&path).symlink_metadata();
                now.is_ok_and(|now| identity(&now) == was)
            };
            match (old, old.map(|entry| entry.stored), new.map(|entry| entry.stored)) {
                (None, _, Some(Stored::Gap(Gap::Large | Gap::Elsewhere | Gap::Private, _))) => {
                    into.uncovered.push(Uncovered::New { path })
                }
                (_, Some(Stored::Gap(Gap::Own, _)), _)
                | (None, _, Some(Stored::Gap(..)))
                | (_, Some(Stored::Gap(Gap::Rebuildable, _)), Some(Stored::Gap(..))) => {}
                // It has only come into view, as when an ignore file changes.
                (_, Some(Stored::Gap(gap, was)), Some(_)) if is_untouched(was) => {
                    into.revealed.extend(new.and_then(|new| new.inside()).map(|_| (gap, path)));
                }
                (_, Some(Stored::Gap(Gap::Rebuildable, _)), _) => {
                    into.uncovered.push(Uncovered::Rebuildable { path })
                }
                (_, Some(Stored::Gap(..)), None) => {
                    into.uncovered.push(Uncovered::Removed { path })
                }
                (_, Some(Stored::Gap(..)), _) => into.uncovered.push(Uncovered::Changed { path }),
                (Some(old), _, Some(Stored::Gap(..))) => {
                    self.compare_entry_with_disk(path, old, into)?
                }
                _ => {
                    let [before, after] = [old, new].map(|entry| entry?.version());
                    if before != after {
                        into.files.push(FileChange::between(path.clone(), before, after));
                        if old.iter().chain(&new).all(|entry| entry.is_ignored) {
                            into.ignored.insert(path.clone());
                        }
                    }
                    self.compare_folders(
                        Some(&path),
                        [old, new].map(|entry| entry?.inside()),
                        into,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Compares a folder that only the earlier checkpoint covers with the disk itself.
    fn compare_with_disk(
        &self,
        folder: Option<&ProjectPath>,
        before: Hash,
        into: &mut Difference,
    ) -> io::Result<()> {
        let listing = listing::fetch(&self.store, Some(before))?;
        let mut entries = listing::entries(&listing);
        entries.try_for_each(|old| {
            self.compare_entry_with_disk(ProjectPath::within(folder, old.name), old, into)
        })
    }

    fn compare_entry_with_disk(
        &self,
        path: ProjectPath,
        old: ListingEntry,
        into: &mut Difference,
    ) -> io::Result<()> {
        let Some(before) = old.version() else {
            return Ok(());
        };
        match self.workspace.version(&path) {
            Ok(after) if after.as_ref() == Some(&before) => {}
            Ok(after) => {
                let file = FileChange::between(path.clone(), Some(before), after);
                // With no room for this, an undo can still put the file back, and saves it then.
                let _ = self.store.save(std::slice::from_ref(&file));
                into.files.push(file.bare());
                into.ignored.extend(old.is_ignored.then(|| path.clone()));
            }
            Err(_) => into.uncovered.push(Uncovered::Changed { path: path.clone() }),
        }
        old.inside().map_or(Ok(()), |inside| self.compare_with_disk(Some(&path), inside, into))
    }
}
