//! The project's files. Nothing else in stepglass writes to them.
//!
//! Every path is resolved before it is judged, and a file that is read whole or written is then
//! opened through a handle on the project folder, so a link that changes in between cannot lead out.

mod binary_patch;
mod blob;
mod caches;
mod change;
pub mod checkpoint;
mod globs;
mod hunk;
mod ignores;
mod jsonl;
mod links;
mod merge;
mod moves;
mod partial;
mod passed_over;
mod patch;
mod path;
mod private;
mod replica;
mod rows;
mod scratch;
mod secret;
mod series;
mod store;
#[cfg(test)]
mod tests;
mod text;
mod version;
mod walk;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata, MetadataExt};

pub use blob::Blob;
pub use change::{Change, FileChange, Part, list};
pub use checkpoint::{Checkpoint, Checkpoints, Limits};
pub use globs::{alternatives, escaped};
pub use hunk::CONTEXT;
pub use jsonl::Jsonl;
pub use passed_over::PassedOver;
pub use path::ProjectPath;
pub use private::{
    create_private_folder, open_private, own_folders, private_temporary, write_private,
};
pub use replica::{Replica, private_temp_folder, remove};
pub use rows::DiffRow;
pub use scratch::Scratch;
pub use secret::is_likely_secret;
pub use series::{Series, Share};
pub use store::Store;
pub use text::Text;
pub use text::diff::{Edit, edits, origins};
pub use text::lines::LineIndex;
pub use version::Version;
pub use walk::endless_ignore_file;
pub use write::ApplyError;

use crate::git::Repository;
use crate::{os, plain};

/// The largest file that can be read or edited.
pub const FILE_LIMIT: u64 = 16 << 20;
/// The largest file that can be put in the store, and so the largest that can be deleted.
const KEEP_LIMIT: u64 = 256 << 20;

/// Why a file cannot be read or written. The messages are for the model, which gets them as
/// observations.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    #[error("{0} is outside the project. Use a path relative to the project folder.")]
    Outside(String),
    #[error("{0} does not exist. Use list_files or search_code to find the right path.")]
    Missing(String),
    #[error("{0} is a folder. Use list_files to see what it holds.")]
    Folder(String),
    #[error("{0} is not a folder.")]
    NotFolder(String),
    #[error("{0} is not a regular file.")]
    Special(String),
    #[error("{0} is a binary file, not text.")]
    Binary(String),
    #[error("{0} is too large ({size}; the limit is {limit}). search_code can still look in it.", size = plain::size(*.1), limit = plain::size(FILE_LIMIT))]
    TooLargeToRead(String, u64),
    #[error("{0} would be too large ({size}; the limit is {limit}). Split it, or make it with a command.", size = plain::size(*.1), limit = plain::size(FILE_LIMIT))]
    TooLargeToWrite(String, u64),
    #[error("{0} is too large to keep for an undo ({size}; the limit is {limit}). Only a command can change it.", size = plain::size(*.1), limit = plain::size(KEEP_LIMIT))]
    TooLargeToKeep(String, u64),
    #[error("{0} is read-only, so nothing was written.")]
    ReadOnly(String),
    #[error("{0} was saved by someone else just as it was to be written, and was left alone.")]
    Changed(String),
    #[error("the checkpoint could not be saved, so nothing was written: {0}")]
    Unsaved(io::Error),
    #[error(
        "{0} is a pipe or a device, so there is no telling which files are ignored. Remove it."
    )]
    IgnoreFile(String),
    #[error("{0} is in stepglass's own data folder, which is never searched or listed.")]
    OwnData(String),
    #[error("{0} is not a valid glob: {1}")]
    Glob(String, String),
    #[error("{0}: {1}")]
    Io(String, io::Error),
}

/// Wraps an I/O error with `what` it happened to.
fn io_error(what: impl ToString) -> impl FnOnce(io::Error) -> FileError {
    move |error| FileError::Io(what.to_string(), error)
}

/// The process's umask. It can only be read by setting it, so that is done once, before any other
/// thread runs.
static UMASK: std::sync::LazyLock<u32> = std::sync::LazyLock::new(|| {
    let mask = rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o077));
    rustix::process::umask(mask);
    mask.as_raw_mode() as _
});

/// A handle on the project folder, through which its files are read and written.
pub struct Workspace {
    /// The folder's absolute path, with no links in it.
    root: PathBuf,
    folder: Dir,
    umask: u32,
    /// The repository that `root` is the top of, or a subfolder of.
    repository: Option<Arc<Repository>>,
    /// What is read in place of the disk, for a tool that builds on changes which are not written yet.
    drafts: BTreeMap<ProjectPath, Option<Version>>,
}

/// The bytes of `path` that follow `folder`, which it starts with. This is much quicker than `strip_prefix`.
fn below<'a>(folder: &Path, path: &'a Path) -> &'a [u8] {
    let rest = path.as_os_str().as_encoded_bytes().get(folder.as_os_str().len()..);
    rest.map_or(&[], |rest| rest.strip_prefix(b"/").unwrap_or(rest))
}

/// The user's home folder, with no links in its path.
fn home_folder() -> Option<PathBuf> {
    std::env::home_dir()?.canonicalize().ok()
}

impl Workspace {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        let folder = Dir::open_ambient_dir(&root, cap_std::ambient_authority())?;
        let top = ignores::repository_top(&root, home_folder().as_deref());
        let repository = top.map(|top| Arc::new(Repository::at(top)));
        Ok(Self { root, folder, umask: *UMASK, repository, drafts: BTreeMap::new() })
    }

    /// The project as its files would read after `series`.
    pub fn after(&self, series: &Series) -> io::Result<Self> {
        let (root, repository) = (self.root.clone(), self.repository.clone());
        let (folder, mut drafts) = (self.folder.try_clone()?, self.drafts.clone());
        drafts.extend(series.results());
        Ok(Self { root, folder, umask: self.umask, repository, drafts })
    }

    pub fn repository(&self) -> Option<&Repository> {
        self.repository.as_deref()
    }

    /// The top of its repository, or else its own folder.
    pub fn top(&self) -> &Path {
        self.repository().map_or(&self.root, Repository::top)
    }

    /// The path of this folder below [`Self::top`].
    pub fn subfolder(&self) -> ProjectPath {
        ProjectPath::new(&String::from_utf8_lossy(below(self.top(), &self.root)))
    }

    /// The top of the repository that the project would be a part of, if it had no `.git` of its own.
    pub fn enclosing_repository(&self) -> Option<&Path> {
        ignores::repository_top(self.repository()?.top().parent()?, home_folder().as_deref())
    }

    /// The workspace at [`Self::top`].
    pub fn whole(&self) -> io::Result<Self> {
        Ok(Self { repository: self.repository.clone(), ..Self::open(self.top())? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The absolute path of a folder that exists inside the project.
    pub fn existing_folder(&self, path: &ProjectPath) -> Result<PathBuf, FileError> {
        match self.metadata(path)? {
            Some(metadata) if metadata.is_dir() => Ok(self.absolute(path)),
            Some(_) => Err(FileError::NotFolder(path.to_string())),
            None => Err(FileError::Missing(path.to_string())),
        }
    }

    /// Where `path` really leads, inside the project or not. A leading `~` is the home folder.
    pub fn locate(&self, path: &str) -> Option<PathBuf> {
        path::follow_links(&self.root, &os::expand_home(path.as_ref()))
    }

    /// Reads a text file that must exist.
    pub fn read(&self, path: &ProjectPath) -> Result<Text, FileError> {
        self.read_if_present(path)?.ok_or_else(|| FileError::Missing(path.to_string()))
    }

    /// Reads a text file, or returns `None` if there is no such file.
    pub fn read_if_present(&self, path: &ProjectPath) -> Result<Option<Text>, FileError> {
        if let Some(draft) = self.drafts.get(path) {
            let text = |draft: &Version| draft.text().ok_or(FileError::Binary(path.to_string()));
            return draft.as_ref().map(text).transpose();
        }
        let Some(metadata) = self.metadata(path)? else { return Ok(None) };
        let bytes = self.bytes(path, &metadata)?;
        Text::decode(&bytes).map(Some).ok_or_else(|| FileError::Binary(path.to_string()))
    }

    /// Opens the file at `path` for reading, if it is a regular one.
    pub fn open_regular(&self, path: &ProjectPath) -> Option<std::fs::File> {
        self.metadata(path).ok()?.filter(Metadata::is_file)?;
        Some(self.folder.open(path).ok()?.into_std())
    }

    /// What stands at `path` now. No link is followed, neither there nor on the way.
    pub fn version(&self, path: &ProjectPath) -> Result<Option<Version>, FileError> {
        if let Some(draft) = self.drafts.get(path) {
            return Ok(draft.clone());
        }
        // A draft brings the folders that it needs.
        let mut inside = self
            .drafts
            .range(path.join("")..)
            .take_while(|(draft, _)| draft.as_ref().starts_with(path));
        if inside.any(|(_, draft)| draft.is_some()) && !self.absolute(path).exists() {
            return Ok(Some(Version::folder(0o777 & !self.umask)));
        }
        let reachable = self.real_folders(path).count() == path.folders().count();
        let Some(metadata) = reachable.then(|| self.metadata(path)).transpose()?.flatten() else {
            return Ok(None);
        };
        let size = metadata.len();
        let content = match metadata.file_type() {
            kind if kind.is_dir() => Blob::new(Vec::new()),
            kind if kind.is_symlink() => {
                let target = self.folder.read_link_contents(path).map_err(io_error(path))?;
                Blob::new(target.into_os_string().into_vec())
            }
            kind if kind.is_file() && size > FILE_LIMIT => self.large_content(path, size)?,
            _ => Blob::new(self.bytes(path, &metadata)?),
        };
        Ok(Some(Version { content, mode: metadata.mode() }))
    }

    /// The names of all that is in `folder`, in order.
    pub fn names_in(&self, folder: &ProjectPath) -> BTreeSet<OsString> {
        let mut names =
            BTreeSet::from_iter(os::list_dir(self.absolute(folder)).map(|entry| entry.file_name()));
        for (path, draft) in &self.drafts {
            let mut below = path.as_ref().strip_prefix(folder).into_iter().flatten();
            match (below.next(), draft) {
                (Some(name), Some(_)) => _ = names.insert(name.into()),
                (Some(name), None) if below.next().is_none() => _ = names.remove(name),
                _ => {}
            }
        }
        names
    }

    /// Hashes a file that is too large to hold in memory.
    fn large_content(&self, path: &ProjectPath, size: u64) -> Result<Blob, FileError> {
        if size > KEEP_LIMIT {
            return Err(FileError::TooLargeToKeep(path.to_string(), size));
        }
        let mut hasher = blake3::Hasher::new();
        let file = self.folder.open(path).map_err(io_error(path))?;
        hasher.update_reader(file.take(KEEP_LIMIT + 1)).map_err(io_error(path))?;
        Ok(Blob::named(hasher.finalize()).sized(hasher.count()))
    }

    /// The change that turns the file at `path` from `before` into `after`.
    pub fn change(
        &self,
        path: ProjectPath,
        before: Option<&Text>,
        after: &Text,
    ) -> Result<FileChange, FileError> {
        let bytes = after.encode();
        if bytes.len() as u64 > FILE_LIMIT {
            return Err(FileError::TooLargeToWrite(path.to_string(), bytes.len() as u64));
        }
        Text::decode(&bytes).ok_or_else(|| FileError::Binary(path.to_string()))?;
        self.check_writable(&path)?;
        let permissions = match self.drafts.get(&path) {
            Some(Some(draft)) => draft.permissions(),
            _ => self.metadata(&path)?.map_or(0o666 & !self.umask, |found| found.mode() & 0o7777),
        };
        let version = |bytes| Version::file(Blob::new(bytes), permissions);
        let before = before.map(Text::encode).map(version);
        Ok(FileChange::between(path, before, Some(version(bytes))).compared())
    }

    /// Fails for a read-only file. A rename would succeed on it, but its owner wants it left alone.
    pub fn check_writable(&self, path: &ProjectPath) -> Result<(), FileError> {
        if self.metadata(path)?.is_some_and(|metadata| metadata.permissions().readonly()) {
            return Err(FileError::ReadOnly(path.to_string()));
        }
        Ok(())
    }

    /// Reads a regular file of up to [`FILE_LIMIT`] bytes.
    fn bytes(&self, path: &ProjectPath, metadata: &Metadata) -> Result<Vec<u8>, FileError> {
        let check = |size| match size {
            ..=FILE_LIMIT => Ok(()),
            _ => Err(FileError::TooLargeToRead(path.to_string(), size)),
        };
        if metadata.is_dir() {
            return Err(FileError::Folder(path.to_string()));
        } else if !metadata.is_file() {
            // Opening a named pipe would wait for a writer.
            return Err(FileError::Special(path.to_string()));
        }
        check(metadata.len())?;
        let mut bytes = Vec::new();
        let file = self.folder.open(path).map_err(io_error(path))?;
        file.take(FILE_LIMIT + 1).read_to_end(&mut bytes).map_err(io_error(path))?;
        check(bytes.len() as u64).map(|()| bytes)
    }

    fn absolute(&self, path: &ProjectPath) -> PathBuf {
        self.root.join(path).components().collect()
    }

    /// The folders on the way to `path`, from the top, as far as they are folders and not links.
    fn real_folders(&self, path: &ProjectPath) -> impl Iterator<Item = ProjectPath> {
        path.folders().take_while(|folder| {
            self.folder.symlink_metadata(folder).is_ok_and(|found| found.is_dir())
        })
    }

    fn metadata(&self, path: &ProjectPath) -> Result<Option<Metadata>, FileError> {
        os::if_found(self.folder.symlink_metadata(path)).map_err(io_error(path))
    }
}
