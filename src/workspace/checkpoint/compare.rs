//! What has changed between two checkpoints.

use std::collections::BTreeMap;
use std::io;

use blake3::Hash;

use super::Checkpoints;
use super::listing::{self, Entry, Gap, Holds};
use crate::workspace::{Blob, FileChange, ProjectPath, Version};

#[derive(Default)]
pub struct Difference {
    pub files: Vec<FileChange>,
    /// Paths that were changed or removed, and that the earlier checkpoint cannot bring back.
    pub beyond: Vec<String>,
}

impl Checkpoints {
    /// From the checkpoint `before` to now.
    pub fn since(&self, before: Hash) -> io::Result<Difference> {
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
        Ok(difference)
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
                (_, Some(Holds::Gap(Gap::Own, _)), _) | (None, _, Some(Holds::Gap(..))) => {}
                // It has only come into view, because an ignore file changed.
                (_, Some(Holds::Gap(Gap::Ignored, _)), Some(Holds::Content(_))) => {}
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
