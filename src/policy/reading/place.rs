//! Where a command runs, and which paths it may read from there.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::Environment;
use crate::bus::ReadReason;
use crate::config::Folders;
use crate::policy::folders;
use crate::workspace::{Workspace, endless_ignore_file, is_likely_secret};

/// The most entries of a tree that are looked at. A search of more needs approval.
const MAX_ENTRIES: usize = 200_000;

/// Why a read of `given` needs approval, with where that really leads. `None` if it needs none.
pub fn read_reason(workspace: &Workspace, given: &str) -> Option<(PathBuf, ReadReason)> {
    let place = workspace.locate(given)?;
    let is_named_so =
        || Path::new(given).file_name().is_some_and(|name| is_likely_secret(name.as_ref()));
    let is_secret = |inside: &Path| {
        // Judged as a folder too, since that is what a search may be given.
        is_likely_secret(&inside.join("_"))
            || (workspace.is_secret(inside) || is_named_so()) && place.is_file()
    };
    let is_own_data = || own_data().is_some_and(|data| place.starts_with(data));
    let reason = match place.strip_prefix(workspace.root()) {
        Err(_) => ReadReason::Outside,
        Ok(inside) if is_secret(inside) || is_own_data() => ReadReason::Secret,
        Ok(_) => return None,
    };
    Some((place, reason))
}

/// stepglass's data folder. It has copies of other projects' files, and all that was said in their sessions.
fn own_data() -> Option<PathBuf> {
    Folders::find().ok()?.data.canonicalize().ok()
}

/// What one command is judged against.
pub struct Place<'a> {
    pub folder: &'a Path,
    pub workspace: &'a Workspace,
    pub environment: &'a Environment,
    /// Whether an earlier command of the line may have changed what git would show.
    pub has_git_moved: bool,
}

impl Place<'_> {
    /// Where `path` leads, if that is in the project.
    pub fn inside(&self, path: &str) -> Option<PathBuf> {
        // A link in `/proc` leads somewhere else for each process that follows it.
        let is_relative_to_reader =
            |step: PathBuf| step.starts_with("/proc") || step.starts_with("/dev/fd");
        if folders::has_tilde(path) || folders::steps(path, self.folder).any(is_relative_to_reader)
        {
            return None;
        }
        let real = folders::locate(path, self.folder, self.workspace)?;
        real.starts_with(self.workspace.root()).then_some(real)
    }

    /// Whether the name, the size and the like of `path` may be shown.
    pub fn may_name(&self, path: &str) -> bool {
        self.inside(path).is_some()
    }

    /// Whether the content of `path` may be shown. A pipe or a device might never end.
    pub fn may_read(&self, path: &str) -> bool {
        let is_open = |real: PathBuf| {
            let is_special = real.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
            let given = self.folder.join(path);
            // An earlier command of the line may be about to make it.
            let will_be_secret = !real.exists()
                && given.file_name().is_some_and(|name| is_likely_secret(name.as_ref()));
            !is_special
                && !will_be_secret
                && given.to_str().is_some_and(|given| read_reason(self.workspace, given).is_none())
        };
        path == "/dev/null" || self.inside(path).is_some_and(is_open)
    }

    /// Whether the content of the file at the absolute `path`, which has no link in it, may be shown.
    pub fn is_open_file(&self, path: &Path) -> bool {
        path.strip_prefix(self.workspace.root())
            .is_ok_and(|inside| !self.workspace.is_secret(inside))
    }

    /// Whether all may be shown that a program reads at or below `path`. `shape` makes a walk go where
    /// the program would, and `is_read` picks the files. It follows no link unless the program `follows` them.
    pub fn may_search(
        &self,
        path: &str,
        follows: bool,
        shape: impl FnOnce(&mut WalkBuilder),
        mut is_read: impl FnMut(&DirEntry) -> bool,
    ) -> bool {
        let start = self.inside(path).filter(|start| start.is_dir());
        let Some(start) = start.filter(|_| self.may_read(path)) else { return self.may_read(path) };
        if start.ancestors().any(|folder| endless_ignore_file(folder).is_some()) {
            return false;
        }
        let (mut walk, data) = (WalkBuilder::new(start), own_data());
        shape(walk.follow_links(follows));
        let is_open = |(count, entry): (usize, DirEntry)| {
            let real =
                if follows { entry.path().canonicalize().ok() } else { Some(entry.path().into()) };
            let (Some(real), Some(kind)) = (real, entry.file_type()) else { return false };
            let is_private = data.as_ref().is_some_and(|data| real.starts_with(data));
            if count > MAX_ENTRIES || is_private || !real.starts_with(self.workspace.root()) {
                false
            } else if kind.is_file() {
                !is_read(&entry) || self.is_open_file(&real) && self.is_open_file(entry.path())
            } else {
                // A program that follows links also opens pipes and devices.
                kind.is_dir() || !follows
            }
        };
        walk.build().flatten().enumerate().all(is_open)
    }
}
