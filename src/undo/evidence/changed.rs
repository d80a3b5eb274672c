//! What the disk says of one file that changed while a program ran.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::workspace::checkpoint::Difference;
use crate::workspace::{Blob, FileChange, ProjectPath, Store, Version};

/// A file that was last written this soon after its creation was written in one go.
const AT_ONCE: Duration = Duration::from_millis(10);

/// A changed file, with the metadata that hints at who wrote it.
pub struct Changed<'a> {
    pub file: &'a FileChange,
    /// The absolute path.
    pub path: PathBuf,
    pub is_ignored: bool,
    /// Whether it has hard links, and so may have been written under another name.
    pub is_linked: bool,
    pub size: u64,
    /// When it was last written, if its content was written in this time and not only moved.
    pub written_at: Option<SystemTime>,
    pub is_written_at_once: bool,
    /// Whether it is older than its name, so that most of its content may not have been written.
    is_moved: bool,
    store: &'a Store,
    cost: OnceCell<Cost>,
}

/// How much writing a change takes.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    /// The fewest bytes that its writer must have written.
    pub bytes: u64,
    pub is_binary: bool,
    pub has_same_size: bool,
    /// Whether the change only appends or truncates.
    pub keeps_start: bool,
}

impl<'a> Changed<'a> {
    /// Describes each file in `difference`, which is what changed below `top` after `began`. The
    /// metadata of `overwritten` files is ignored, as they have been written again since.
    pub fn all(
        difference: &'a Difference,
        overwritten: &HashSet<ProjectPath>,
        (top, store): (&Path, &'a Store),
        began: SystemTime,
    ) -> Vec<Self> {
        let hash = |side: &Option<Version>| side.as_ref()?.content.hash();
        let old: HashSet<_> =
            difference.files.iter().filter_map(|file| hash(&file.before)).collect();
        let describe = |file: &'a FileChange| {
            let path = top.join(&file.path);
            let metadata = path.symlink_metadata().ok();
            let metadata =
                metadata.filter(|found| found.is_file() && !overwritten.contains(&file.path));
            let is_fresh = hash(&file.after).is_some_and(|new| !old.contains(&new));
            let modified = metadata.as_ref().and_then(|metadata| metadata.modified().ok());
            let written_at =
                modified.filter(|&time| is_fresh && time >= began && time <= SystemTime::now());
            let born = metadata.as_ref().and_then(|metadata| metadata.created().ok());
            Self {
                file,
                path,
                is_ignored: difference.ignored.contains(&file.path),
                is_linked: metadata.as_ref().is_some_and(|metadata| metadata.nlink() > 1),
                size: metadata.map_or(0, |metadata| metadata.len()),
                written_at,
                is_written_at_once: born
                    .zip(written_at)
                    .is_some_and(|(born, at)| at < born + AT_ONCE),
                is_moved: file.before.is_none() && born.is_some_and(|born| born < began),
                store,
                cost: OnceCell::new(),
            }
        };
        difference.files.iter().map(describe).collect()
    }

    pub fn is_new(&self) -> bool {
        self.file.before.is_none()
    }

    pub fn is_deleted(&self) -> bool {
        self.file.after.is_none()
    }

    /// How much writing the change took. It is zero where that cannot be told.
    pub fn cost(&self) -> Cost {
        let content = |side: &Option<Version>| match side {
            Some(version) if version.is_file() => self.store.fetch_small(&version.content),
            _ => Some(Blob::new(Vec::new())),
        };
        let work_out = || {
            self.written_at.filter(|_| !self.is_moved && !self.is_linked)?;
            let (old, new) = (content(&self.file.before)?, content(&self.file.after)?);
            let (old, new) = (old.bytes()?, new.bytes()?);
            // A file can be emptied, or filled with zeros, without a write. Hardly a program cuts text short so.
            let differs = |(at, byte): &(usize, &u8)| **byte != *old.get(*at).unwrap_or(&0);
            let differing = new.iter().enumerate().filter(differs).count();
            let is_binary = new.contains(&0);
            Some(Cost {
                bytes: differing.max(usize::from(!new.is_empty() && !is_binary)) as u64,
                is_binary,
                has_same_size: old.len() == new.len(),
                keeps_start: !self.is_new() && (new.starts_with(old) || old.starts_with(new)),
            })
        };
        *self.cost.get_or_init(|| work_out().unwrap_or_default())
    }
}
