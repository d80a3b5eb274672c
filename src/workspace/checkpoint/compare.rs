//! What has changed between two checkpoints.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, SystemTime};

use blake3::Hash;

use super::Checkpoints;
use super::listing::{self, Entry, Gap, Holds};
use super::survey::identity;
use crate::workspace::{Blob, FileChange, ProjectPath, Version};

/// How far a file's times may lag behind the clock.
const CLOCK_TICK: Duration = Duration::from_millis(15);

#[derive(Default)]
pub struct Difference {
    pub files: Vec<FileChange>,
    /// Paths that were changed or removed, and that the earlier checkpoint cannot bring back.
    pub beyond: Vec<String>,
    /// Those of them that are gone, each with its identity.
    gone: Vec<(ProjectPath, u64)>,
}

impl Difference {
    pub fn unknown() -> Self {
        Self { beyond: vec!["what commands did with no checkpoint".into()], ..Self::default() }
    }
}

impl Checkpoints {
    /// From the checkpoint `before`, after which a program `began`, to now.
    pub fn since(&self, before: Hash, began: SystemTime) -> io::Result<Difference> {
        let mut difference = Difference::default();
        match self.take().map(|after| after.root) {
            Ok(Some(after)) => self.compare(None, [Some(before), Some(after)], &mut difference)?,
            // The command has filled the project, or the disk.
            Ok(None) | Err(_) => {
                self.look_at(None, before, &mut difference)?;
                difference
                    .beyond
                    .push("any new files, as no second checkpoint could be taken".into());
            }
        }
        self.spare_heirs(&mut difference);
        self.spare_immigrants(&mut difference, began);
        Ok(difference)
    }

    /// After `mv ../report.txt .`, an undo that removed the new file would lose the only copy. Such a
    /// file is older than the command.
    fn spare_immigrants(&self, difference: &mut Difference, began: SystemTime) {
        let contents = |side: fn(&FileChange) -> &Option<Version>| -> HashSet<_> {
            difference
                .files
                .iter()
                .flat_map(side)
                .filter_map(|version| version.content.hash())
                .collect()
        };
        let (lost, gained) = (contents(|file| &file.before), contents(|file| &file.after));
        let is_known = |among: &HashSet<Hash>, it: &Version| {
            it.content.hash().is_some_and(|hash| among.contains(&hash))
        };
        // One that is gone without a trace may be that file, moved and then changed.
        let mut deleted = difference
            .files
            .iter()
            .filter(|file| file.after.is_none())
            .flat_map(|file| &file.before);
        if deleted.any(|old| old.is_file() && !is_known(&gained, old)) {
            return;
        }
        difference.files.retain(|file| {
            let is_older = || {
                let metadata = self.workspace.root().join(&file.path).symlink_metadata();
                metadata.is_ok_and(|it| {
                    it.nlink() == 1 && it.created().is_ok_and(|born| born + CLOCK_TICK < began)
                })
            };
            let moved_in = file.before.is_none()
                && file.after.iter().any(|new| new.is_file() && !is_known(&lost, new))
                && is_older();
            difference
                .beyond
                .extend(moved_in.then(|| format!("{} (moved in from elsewhere)", file.path)));
            !moved_in
        });
    }

    /// After `mv .env settings` or `gzip huge.log`, an undo that removed the new file would lose all
    /// that is left of one that it cannot bring back.
    fn spare_heirs(&self, difference: &mut Difference) {
        if difference.gone.is_empty() {
            return;
        }
        let name = |path: &ProjectPath| path.as_str().rsplit('/').next().unwrap_or("").to_owned();
        let by_name: HashMap<_, _> =
            difference.gone.iter().map(|(path, _)| (name(path), path)).collect();
        let by_identity: HashMap<_, _> =
            difference.gone.iter().map(|(path, identity)| (*identity, path)).collect();
        let mut heirs = HashSet::new();
        difference.files.retain(|file| {
            let metadata = self.workspace.root().join(&file.path).symlink_metadata();
            let moved = metadata.ok().and_then(|it| by_identity.get(&identity(&it)));
            let own = name(&file.path);
            let packed = || own.match_indices('.').find_map(|(end, _)| by_name.get(&own[..end]));
            let source = moved.or_else(packed).filter(|_| file.before.is_none());
            if let Some(source) = source {
                difference
                    .beyond
                    .push(format!("{} (may be all that is left of {source})", file.path));
                heirs.insert(file.path.clone());
            }
            source.is_none() && !file.path.folders().any(|folder| heirs.contains(&folder))
        });
    }

    fn compare(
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
        let mut pairs: BTreeMap<&str, [Option<Entry>; 2]> = BTreeMap::new();
        for (side, listing) in listings.iter().enumerate() {
            listing::entries(listing)
                .for_each(|it| pairs.entry(it.name).or_default()[side] = Some(it));
        }
        for (name, [old, new]) in pairs.into_iter().filter(|(_, [old, new])| old != new) {
            let path = ProjectPath::within(folder, name);
            match (old, old.map(|it| it.holds), new.map(|it| it.holds)) {
                (None, _, Some(Holds::Gap(Gap::Large, _))) => {
                    into.beyond.push(format!("{path} (new)"))
                }
                (_, Some(Holds::Gap(Gap::Own, _)), _) | (None, _, Some(Holds::Gap(..))) => {}
                // It has only come into view, because an ignore file changed.
                (_, Some(Holds::Gap(Gap::Ignored, was)), Some(Holds::Content(_)))
                    if self
                        .workspace
                        .root()
                        .join(&path)
                        .symlink_metadata()
                        .is_ok_and(|it| identity(&it) == was) => {}
                (_, Some(Holds::Gap(_, identity)), None) => {
                    into.beyond.push(format!("{path} (removed or moved)"));
                    into.gone.push((path, identity));
                }
                (_, Some(Holds::Gap(..)), _) => into.beyond.push(path.to_string()),
                (Some(old), _, Some(Holds::Gap(..))) => self.look_at_entry(path, old, into)?,
                _ => {
                    let (before, after) = (old.and_then(version), new.and_then(version));
                    if before != after {
                        into.files.push(FileChange::between(path.clone(), before, after));
                    }
                    self.compare(Some(&path), [old, new].map(|it| it?.inside()), into)?;
                }
            }
        }
        Ok(())
    }

    /// Holds what was covered before, and is no longer, against the disk itself.
    fn look_at(
        &self,
        folder: Option<&ProjectPath>,
        before: Hash,
        into: &mut Difference,
    ) -> io::Result<()> {
        let listing = listing::fetch(&self.store, Some(before))?;
        let mut entries = listing::entries(&listing);
        entries.try_for_each(|old| {
            self.look_at_entry(ProjectPath::within(folder, old.name), old, into)
        })
    }

    fn look_at_entry(
        &self,
        path: ProjectPath,
        old: Entry,
        into: &mut Difference,
    ) -> io::Result<()> {
        let Some(before) = version(old) else {
            return Ok(());
        };
        match self.workspace.version(&path) {
            Ok(after) if after.as_ref() == Some(&before) => {}
            Ok(after) => {
                let file = FileChange::between(path.clone(), Some(before), after);
                // With no room for this, an undo can still put the file back, and saves it then.
                let _ = self.store.save(std::slice::from_ref(&file));
                into.files.push(file.bare());
            }
            Err(_) => into.beyond.push(path.to_string()),
        }
        old.inside().map_or(Ok(()), |inside| self.look_at(Some(&path), inside, into))
    }
}

fn version(entry: Entry) -> Option<Version> {
    match entry.holds {
        _ if entry.inside().is_some() => Some(Version::folder(entry.mode)),
        Holds::Content(hash) => Some(Version { content: Blob::named(hash), mode: entry.mode }),
        Holds::Gap(..) => None,
    }
}
