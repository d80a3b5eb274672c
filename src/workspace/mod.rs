//! The project's files. Nothing else in stepglass writes to them.
//!
//! Every path is resolved before it is judged, and a file that is read whole or written is then
//! opened through a handle on the project folder, so a link that changes in between cannot lead out.

mod blob;
mod change;
mod path;
mod text;
mod walk;
mod write;

use std::io::{self, Read};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;

pub use blob::Blob;
pub use change::{Change, DiffRow, FileChange};
pub use path::ProjectPath;
pub use text::Text;

use crate::plain;

/// The largest file that can be read or changed.
pub const FILE_LIMIT: u64 = 4 << 20;

/// Worded for the model, which gets these as observations.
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
    #[error(
        "{path} is too large ({}; the limit is {}). Use search_code to find lines in it.",
        plain::size(*bytes),
        plain::size(FILE_LIMIT)
    )]
    TooLarge { path: String, bytes: u64 },
    #[error("{0} is read-only, so nothing was written.")]
    ReadOnly(String),
    #[error("{0} changed after this edit was proposed, so nothing was written. Read it again.")]
    Changed(String),
    #[error("{0} is not a valid glob: {1}")]
    Glob(String, String),
    #[error("{0}: {1}")]
    Io(String, io::Error),
}

pub struct Workspace {
    /// Absolute, with no links in it.
    root: PathBuf,
    folder: Dir,
}

impl Workspace {
    pub fn open(root: &Path) -> io::Result<Self> {
        let root = root.canonicalize()?;
        let folder = Dir::open_ambient_dir(&root, cap_std::ambient_authority())?;
        Ok(Self { root, folder })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path` really leads, if that is inside the project. It need not exist yet.
    pub fn resolve(&self, path: &str) -> Result<ProjectPath, FileError> {
        path::resolve(&self.root, path)
    }

    /// The absolute path of a folder that exists inside the project.
    pub fn existing_folder(&self, path: &ProjectPath) -> Result<PathBuf, FileError> {
        match self.metadata(path)? {
            Some(metadata) if metadata.is_dir() => Ok(self.absolute(path)),
            Some(_) => Err(FileError::NotFolder(path.to_string())),
            None => Err(FileError::Missing(path.to_string())),
        }
    }

    /// A text file that must exist.
    pub fn read(&self, path: &ProjectPath) -> Result<Text, FileError> {
        self.read_if_present(path)?.ok_or_else(|| FileError::Missing(path.to_string()))
    }

    pub fn read_if_present(&self, path: &ProjectPath) -> Result<Option<Text>, FileError> {
        let decode =
            |bytes: Vec<u8>| Text::decode(&bytes).ok_or(FileError::Binary(path.to_string()));
        self.bytes(path)?.map(decode).transpose()
    }

    fn bytes(&self, path: &ProjectPath) -> Result<Option<Vec<u8>>, FileError> {
        let Some(metadata) = self.metadata(path)? else {
            return Ok(None);
        };
        if metadata.is_dir() {
            return Err(FileError::Folder(path.to_string()));
        }
        // Opening a named pipe would wait for a writer.
        if !metadata.is_file() {
            return Err(FileError::Special(path.to_string()));
        }
        within_limit(path, metadata.len())?;
        let mut bytes = Vec::new();
        self.folder
            .open(path)
            .and_then(|file| file.take(FILE_LIMIT + 1).read_to_end(&mut bytes))
            .map_err(|error| FileError::Io(path.to_string(), error))?;
        within_limit(path, bytes.len() as u64)?;
        Ok(Some(bytes))
    }

    fn absolute(&self, path: &ProjectPath) -> PathBuf {
        self.root.join(path).components().collect()
    }

    fn metadata(&self, path: &ProjectPath) -> Result<Option<cap_std::fs::Metadata>, FileError> {
        match self.folder.metadata(path) {
            Ok(metadata) => Ok(Some(metadata)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(FileError::Io(path.to_string(), error)),
        }
    }
}

fn within_limit(path: &ProjectPath, bytes: u64) -> Result<(), FileError> {
    if bytes > FILE_LIMIT {
        let path = path.to_string();
        return Err(FileError::TooLarge { path, bytes });
    }
    Ok(())
}
