//! stepglass's own files. What they hold is the user's source code, so nobody else may read them.

use std::fs::{DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use directories::ProjectDirs;
use tempfile::NamedTempFile;

/// Where the config is kept, and where sessions, ledgers and the store are.
pub fn own_folders() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "stepglass")
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// A file beside `path` that holds `bytes`, for the user alone. Dropped, it is removed.
pub fn private_temporary(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().unwrap_or(path);
    let mut file = NamedTempFile::new_in(folder)
        .or_else(|_| create_private_folder(folder).and_then(|()| NamedTempFile::new_in(folder)))?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

/// Replaces the file at `path` with `bytes`, atomically.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    private_temporary(path, bytes)?.persist(path)?;
    Ok(())
}

/// Opens `path` for appending or locking, and makes it and its folder if need be.
pub fn open_private(path: &Path) -> io::Result<File> {
    create_private_folder(path.parent().unwrap_or(path))?;
    File::options().create(true).append(true).mode(0o600).open(path)
}
