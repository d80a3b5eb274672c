//! The files in which what the engine has read outlasts it: one for each model and project.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::Itertools;

use super::digest;
use crate::os;

/// The most bytes of all saved caches together. The latest is kept whatever its size.
const MOST_BYTES: u64 = 4 << 30;
/// A file that is half written and older than this has been left by a process that was killed.
const LONGEST_SAVE: Duration = Duration::from_secs(60);

pub(super) struct Cache {
    folder: PathBuf,
    /// What the names of this model's files start with.
    model: String,
    project: String,
}

impl Cache {
    pub fn new(folder: PathBuf, model: &Path, project: &Path) -> Self {
        let state = model.metadata().map(|metadata| (metadata.len(), metadata.modified().ok()));
        Self { folder, model: digest((model, state.ok())), project: digest(project) }
    }

    fn name(&self) -> String {
        format!("{}-{}.kv", self.model, self.project)
    }

    /// The files with this ending, the latest first, each with its time and size.
    fn files(&self, ending: &str) -> impl Iterator<Item = (SystemTime, String, u64)> {
        let file = |entry: fs::DirEntry| {
            let (name, metadata) = (entry.file_name().into_string().ok()?, entry.metadata().ok()?);
            name.ends_with(ending).then_some((metadata.modified().ok()?, name, metadata.len()))
        };
        os::list_dir(&self.folder).filter_map(file).sorted().rev()
    }

    /// The file to start from: this project's, or else the latest of this model, which has the same opening.
    pub fn best(&self) -> Option<String> {
        let names = self.files(".kv").map(|(_, name, _)| name);
        names.filter(|name| name.starts_with(&self.model)).min_by_key(|name| *name != self.name())
    }

    /// The file for the engine to save to, if the disk has room to spare.
    pub fn draft(&self) -> Option<String> {
        let is_stale = |time: &SystemTime| time.elapsed().is_ok_and(|age| age > LONGEST_SAVE);
        self.files(".part")
            .filter(|(time, ..)| is_stale(time))
            .for_each(|(_, name, _)| self.remove(&name));
        let has_room = os::free_disk(&self.folder) > Some(MOST_BYTES);
        let is_there = has_room && crate::workspace::create_private_folder(&self.folder).is_ok();
        is_there.then(|| format!("{}-{}.part", self.model, std::process::id()))
    }

    /// Makes the `draft` this project's file, and removes the oldest files beyond the limit.
    pub fn keep(&self, draft: &str) {
        let _ = fs::rename(self.folder.join(draft), self.folder.join(self.name()));
        let mut bytes = 0;
        let excess = self.files(".kv").filter(|(_, name, size)| {
            bytes += size;
            bytes > MOST_BYTES && *name != self.name()
        });
        excess.for_each(|(_, name, _)| self.remove(&name));
    }

    pub fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.folder.join(name));
    }
}
