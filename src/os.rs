//! Small wrappers over the standard library, for the cases that it leaves to the caller.

use std::fs::{self, DirEntry, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::OFlags;

/// The value of an environment variable, unless it is unset or blank.
pub fn env_var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// The path in an environment variable, unless that is unset or blank.
pub fn env_path(name: &str) -> Option<PathBuf> {
    env_var(name).map(|path| expand_home(path.as_ref()))
}

/// The folder in which other programs keep their caches, by the custom of Linux.
pub fn cache_folder() -> PathBuf {
    env_path("XDG_CACHE_HOME").unwrap_or_else(|| expand_home("~/.cache".as_ref()))
}

/// The bytes that the user may still write on the disk that has `path`, which need not exist.
pub fn free_disk(path: &Path) -> Option<u64> {
    let disk = path.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok())?;
    Some(disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// The bytes of all the files at or below `path`. Links are not followed.
pub fn bytes_below(path: &Path) -> u64 {
    let entries = ignore::WalkBuilder::new(path).standard_filters(false).build().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok().filter(|it| it.is_file()))
        .map(|it| it.len())
        .sum()
}

/// Whether `TERM` fails to name a terminal that obeys escape codes.
pub fn is_terminal_dumb() -> bool {
    env_var("TERM").is_none_or(|name| name.starts_with("dumb") || name == "unknown")
}

/// `path` with a leading `~` replaced by the home folder.
pub fn expand_home(path: &Path) -> PathBuf {
    let below = path.strip_prefix("~").ok().zip(std::env::home_dir());
    below.map_or(path.into(), |(below, home)| home.join(below))
}

/// A path as it was typed, without the quotes that a file gets when it is dragged into a terminal.
pub fn unquoted(typed: &str) -> &str {
    typed.trim().trim_matches(['"', '\''])
}

/// An absolute `path` with no `..` in it. Other links stay: the hub's cache has a file's name only in one.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut folders = path.ancestors().filter(|folder| folder.ends_with(".."));
    let resolved = folders
        .next()
        .and_then(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    resolved.as_deref().unwrap_or(path).components().collect()
}

/// The entries of `folder` that can be read. A missing folder has none.
pub fn list_dir<P: AsRef<Path>>(folder: P) -> impl Iterator<Item = DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Opens `path` for reading if it is a regular file. A plain open of a named pipe would block.
pub fn open_regular(path: &Path, flags: OFlags) -> io::Result<File> {
    let flags = (flags | OFlags::NONBLOCK).bits() as i32;
    let file = File::options().read(true).custom_flags(flags).open(path)?;
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

/// `path` as it is from `folder` if it is below that, and else as it is.
pub fn relative<'a>(path: &'a str, folder: &Path) -> &'a str {
    let inside = Path::new(path).strip_prefix(folder).ok().and_then(Path::to_str);
    inside.filter(|inside| !inside.is_empty()).unwrap_or(path)
}

/// Reads up to `most` bytes from the start of a regular file.
pub fn read_start(path: &Path, most: usize) -> Option<Vec<u8>> {
    // Merely opening a device can have an effect.
    let file = path.is_file().then(|| open_regular(path, OFlags::empty()))?.ok()?;
    let mut start = Vec::with_capacity(most);
    file.take(most as u64).read_to_end(&mut start).ok().map(|_| start)
}

/// Turns the error for a missing file into `None`.
pub fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Locks `mutex`, even if another thread panicked while it held it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
