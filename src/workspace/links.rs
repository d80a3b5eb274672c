//! Hard links. Those inside the project change together, and one outside it is never written.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::Mutex;

use itertools::Itertools;

use super::change::HardLinks;
use super::{Change, FileChange, ProjectPath, Workspace};
use crate::os;

/// A device and an inode on it.
pub(super) type Inode = (u64, u64);

impl Workspace {
    /// The inode of the file at `path` and the number of its names, if it has several.
    pub(super) fn shared_inode(&self, path: &ProjectPath) -> Option<(Inode, u64)> {
        let file = self.absolute(path).symlink_metadata().ok()?;
        (file.is_file() && file.nlink() > 1).then(|| ((file.dev(), file.ino()), file.nlink()))
    }

    /// Like [`Self::shared_inode`], for a file that a change does not delete.
    fn written_inode(&self, file: &FileChange) -> Option<(Inode, u64)> {
        file.after.as_ref().and_then(|_| self.shared_inode(&file.path))
    }

    /// Fills in the hard links of each file that `change` rewrites. A file that it rewrites under
    /// several names is left in it once.
    pub fn note_hard_links(&self, change: &mut Change) {
        let inodes = change.files.iter().filter_map(|file| self.written_inode(file));
        let names = self.names_of(inodes.collect());
        let mut written = HashMap::new();
        change.files.retain_mut(|file| {
            let Some((inode, count)) = self.written_inode(file) else { return true };
            let inside = names.get(&inode).cloned().unwrap_or_default();
            file.links = HardLinks {
                outside: count.saturating_sub(inside.len().max(1) as u64),
                inside: inside.into_iter().filter(|name| *name != file.path).collect(),
            };
            written.insert(inode, file.after.clone()).is_none_or(|first| first != file.after)
        });
    }

    /// Adds to `accepted`, a part of `reviewed`, the same change for each hard link that was named there.
    pub fn with_hard_links(&self, mut accepted: Change, reviewed: &Change) -> Change {
        let shown: HashMap<_, _> = reviewed.files.iter().map(|file| (&file.path, file)).collect();
        let mut twins = Vec::new();
        for file in &accepted.files {
            let named = shown.get(&file.path).into_iter().flat_map(|file| &file.links.inside);
            for twin in named.filter(|twin| !shown.contains_key(twin)) {
                let inode = self.shared_inode(twin);
                if inode.is_some() && inode == self.shared_inode(&file.path) {
                    let links = HardLinks::default();
                    twins.push(FileChange { path: twin.clone(), links, ..file.clone() });
                }
            }
        }
        accepted.files.extend(twins);
        accepted
    }

    /// Notes, for each of `files`, how many of its hard links are not among them and so would be
    /// cut.
    pub fn note_cut_links(&self, files: &mut [FileChange]) {
        let inodes = Vec::from_iter(files.iter().map(|file| self.written_inode(file)));
        let written = inodes.iter().flatten().counts_by(|(inode, _)| *inode);
        for (file, shared) in files.iter_mut().zip(inodes) {
            if let Some((inode, count)) = shared {
                file.links.outside = count.saturating_sub(written[&inode] as u64);
            }
        }
    }

    /// The names in the project of each of the `wanted` inodes.
    fn names_of(&self, wanted: HashMap<Inode, u64>) -> HashMap<Inode, Vec<ProjectPath>> {
        let (found, total) = (Mutex::new(Vec::new()), wanted.values().sum::<u64>());
        let visit = |path: &Path, relative: &Path| {
            let inode = path.symlink_metadata().ok().map(|file| (file.dev(), file.ino()));
            let inode = inode.filter(|inode| wanted.contains_key(inode));
            let mut found = os::lock(&found);
            found.extend(inode.zip(relative.to_str().map(ProjectPath::new)));
            (found.len() as u64) < total
        };
        if !wanted.is_empty() {
            // A name that cannot be found counts as one outside the project.
            let _ = self.visit(&ProjectPath::top(), None, true, || visit);
        }
        os::lock(&found).drain(..).sorted().into_group_map()
    }
}
