//! What the latest turn has done to the files, all in all.

use std::collections::{BTreeMap, BTreeSet};

use crate::bus::{Change, Restoration};
use crate::workspace::Version;

#[derive(Clone, Default)]
pub struct Changes {
    /// Each file as the turn found it, and as it is now.
    files: BTreeMap<String, (Option<Version>, Option<Version>)>,
    /// Changed files that the log only names.
    ignored: BTreeSet<String>,
    /// Changed files that the log only counts.
    pub unlisted: usize,
}

impl Changes {
    pub(super) fn add(&mut self, change: &Change, ignored: &[String], unlisted: usize) {
        self.ignored.extend(ignored.iter().cloned());
        self.unlisted = self.unlisted.saturating_add(unlisted);
        for file in change.listed().map(|(_, file)| file.bare()) {
            self.files.entry(file.path.to_string()).or_insert((file.before, None)).1 = file.after;
        }
    }

    pub(super) fn restore(&mut self, restoration: &Restoration) {
        for (path, version) in &restoration.files {
            self.ignored.remove(path);
            if let Some((_, now)) = self.files.get_mut(path) {
                now.clone_from(version);
            }
        }
    }

    /// Those that are not as the turn found them, in order.
    pub fn paths(&self) -> Vec<String> {
        let changed = self.files.iter().filter(|(_, (found, now))| found != now);
        let paths = BTreeSet::from_iter(changed.map(|(path, _)| path).chain(&self.ignored));
        paths.into_iter().cloned().collect()
    }
}
