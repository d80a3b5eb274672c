//! The folder outside the repository that the model has for throwaway files.

use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::{ApplyError, Change, FileChange, ProjectPath, Store, Workspace};

/// A project's scratch folder. Every session of the project has the same one, so naming it costs
/// no prompt cache. It is in the temp folder, where a sandboxed command can write too.
#[derive(Clone)]
pub struct Scratch(PathBuf);

impl Scratch {
    /// Names the folder. There is none if the temp folder is a part of the project.
    pub fn of(project: &Workspace) -> Option<Self> {
        let user = rustix::process::getuid().as_raw();
        let key = blake3::hash(format!("{user} {}", project.root().display()).as_bytes()).to_hex();
        let path = std::env::temp_dir().canonicalize().ok()?.join(format!("scratch-{}", &key[..8]));
        (!path.starts_with(project.top()) && path.to_str().is_some()).then_some(Self(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Makes the folder if need be, and opens it. That fails if somebody else can get into it.
    pub fn open(&self) -> Option<Workspace> {
        let _ = std::fs::DirBuilder::new().mode(0o700).create(&self.0);
        let found = self.0.symlink_metadata().ok()?;
        let is_private =
            found.uid() == rustix::process::getuid().as_raw() && found.mode() & 0o077 == 0;
        (found.is_dir() && is_private).then(|| Workspace::open(&self.0).ok())?
    }

    /// Removes the folder if nothing is in it.
    pub fn tidy(&self) {
        let _ = std::fs::remove_dir(&self.0);
    }

    /// Whether `given` leads into it, from `project`.
    pub fn holds(&self, given: &str, project: &Workspace) -> bool {
        project.locate(given).is_some_and(|place| place.starts_with(&self.0))
    }

    /// Gives the files of a `change` in this folder their absolute paths, by which a review names them.
    pub fn name_fully(&self, change: &mut Change) {
        for file in &mut change.files {
            file.path = ProjectPath::new(&self.0.join(&file.path).to_string_lossy());
        }
    }

    /// Writes a `change` with such paths. It is no part of the project, so undo does not know of it.
    pub fn write(&self, change: &Change, store: &Store) -> Result<(), ApplyError> {
        let outside = |path: &dyn ToString| super::FileError::Outside(path.to_string());
        let folder = self.open().ok_or_else(|| outside(&self.0.display()))?;
        let inside = |file: &FileChange| {
            let path = file.path.as_ref().strip_prefix(&self.0).map_err(|_| outside(&file.path))?;
            Ok(FileChange { path: ProjectPath::new(&path.to_string_lossy()), ..file.clone() })
        };
        let files = folder
            .arrange(change.files.iter().map(inside).collect::<Result<_, super::FileError>>()?)?;
        folder.keep(&files, store)?;
        folder.apply(&files, &format!("{:08x}", fastrand::u32(..)), store)
    }
}

impl Change {
    /// Whether it is to files in the [`Scratch`] folder.
    pub fn is_scratch(&self) -> bool {
        self.files.iter().any(|file| file.path.as_ref().is_absolute())
    }
}
