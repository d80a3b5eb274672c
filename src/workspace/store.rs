//! File contents by hash, outside the project. Sessions, checkpoints and undo all share it.

use std::collections::HashSet;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use blake3::Hash;
use tempfile::NamedTempFile;

use super::{Blob, FILE_LIMIT, FileChange};

/// Up to this many new files are synced one by one. For more, syncing the whole disk is quicker.
pub(super) const SYNCED_SINGLY: usize = 64;
/// How much of one change is fetched to be shown. The rest is shown by name.
const SHOWN_BYTES: u64 = 64 << 20;
const GENERATION: &str = "generation";

#[derive(Clone)]
pub struct Store {
    folder: Arc<Path>,
}

/// What stepglass keeps is the user's source code, so nobody else may read it.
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

/// All that has been written to the disk that holds `folder`.
pub(super) fn sync_disk(folder: &Path) -> io::Result<()> {
    let _folder = File::open(folder)?;
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(_folder)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    Ok(())
}

impl Store {
    /// Nothing is created until something is saved.
    pub fn at(data_folder: &Path) -> Self {
        Self { folder: data_folder.join("store").into() }
    }

    fn path(&self, hash: Hash) -> PathBuf {
        self.folder.join(hash.to_hex().as_str())
    }

    fn size_of(&self, hash: Hash) -> Option<u64> {
        self.path(hash).metadata().ok().map(|it| it.len())
    }

    /// Gives whether it was new. Until a [`Self::flush`], a power cut may leave it short.
    pub(super) fn put(&self, hash: Hash, bytes: &[u8]) -> io::Result<bool> {
        if self.size_of(hash) == Some(bytes.len() as u64) {
            return Ok(false);
        }
        private_temporary(&self.path(hash), bytes)?.persist(self.path(hash))?;
        Ok(true)
    }

    pub(super) fn flush(&self, new: &[Hash]) -> io::Result<()> {
        if new.is_empty() {
            return Ok(());
        }
        let folder = File::open(&self.folder)?;
        if new.len() > SYNCED_SINGLY {
            sync_disk(&self.folder)?;
        } else {
            new.iter().try_for_each(|&hash| File::open(self.path(hash))?.sync_data())?;
        }
        folder.sync_all()
    }

    /// Saves the bytes that `files` have at hand, and returns once they would survive a power cut.
    pub fn save(&self, files: &[FileChange]) -> io::Result<()> {
        let mut new = Vec::new();
        for version in files.iter().flat_map(FileChange::versions) {
            if let (Some(hash), Some(bytes)) = (version.content.hash(), version.content.bytes())
                && self.mend(hash, bytes)?
            {
                new.push(hash);
            }
        }
        self.flush(&new)
    }

    /// As [`Self::put`], for the last copy of something: what the store has is not taken on trust.
    pub(super) fn mend(&self, hash: Hash, bytes: &[u8]) -> io::Result<bool> {
        if fs::read(self.path(hash)).is_ok_and(|saved| saved != bytes) {
            fs::remove_file(self.path(hash))?;
        }
        self.put(hash, bytes)
    }

    /// `blob` with its bytes.
    pub fn fetch(&self, blob: &Blob) -> io::Result<Blob> {
        if blob.bytes().is_some() {
            return Ok(blob.clone());
        }
        let read = blob.hash().and_then(|hash| fs::read(self.path(hash)).ok());
        let gone = || io::Error::other("its earlier content is missing from the store");
        read.map(Blob::new).filter(|found| found == blob).ok_or_else(gone)
    }

    /// The same, unless it is too large to show.
    pub(super) fn to_show(&self, blob: &Blob) -> Option<Blob> {
        self.size_of(blob.hash()?).filter(|&size| size <= FILE_LIMIT)?;
        self.fetch(blob).ok()
    }

    /// Saves something that is not the last copy of any of the user's work.
    pub fn add(&self, blob: &Blob) -> io::Result<()> {
        blob.hash()
            .zip(blob.bytes())
            .map_or(Ok(()), |(hash, bytes)| self.put(hash, bytes).map(drop))
    }

    /// Gives `files` the bytes that it takes to show them, as far as the store has them.
    pub fn fill(&self, files: &mut [FileChange]) {
        let mut room = SHOWN_BYTES;
        for version in files.iter_mut().flat_map(|it| it.before.iter_mut().chain(&mut it.after)) {
            let size = version.content.hash().and_then(|hash| self.size_of(hash));
            if let Some(size) = size.filter(|&size| size <= FILE_LIMIT.min(room))
                && let Ok(content) = self.fetch(&version.content)
            {
                (version.content, room) = (content, room - size);
            }
        }
    }

    /// Changes whenever content may have left the store, so that nobody goes on believing it is there.
    pub(super) fn generation(&self) -> io::Result<Hash> {
        let path = self.folder.join(GENERATION);
        if !path.exists() {
            let seed = format!("{} {}\n", jiff::Timestamp::now(), std::process::id());
            private_temporary(&path, seed.as_bytes())?.persist(&path)?;
        }
        Ok(blake3::hash(&fs::read(path)?))
    }

    /// The file that everyone who adds to the store locks as shared, and pruning as its own.
    pub fn lock_file(&self) -> io::Result<File> {
        create_private_folder(&self.folder)?;
        let path = self.folder.with_extension("lock");
        File::options().create(true).append(true).mode(0o600).open(path)
    }

    /// Each file in the store that is not one of `kept`, with the room that it takes on the disk.
    pub fn others(&self, kept: &HashSet<Hash>) -> io::Result<Vec<(PathBuf, u64)>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            other => other?,
        };
        let other = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok().filter(|name| name != GENERATION)?;
            let is_kept = name.parse().is_ok_and(|hash| kept.contains(&hash));
            (!is_kept).then_some((entry.path(), entry.metadata().ok()?.blocks() * 512))
        };
        Ok(entries.flatten().filter_map(other).collect())
    }

    /// Removes some of what [`Self::others`] gave.
    pub fn remove(&self, others: &[(PathBuf, u64)]) -> io::Result<()> {
        let generation = self.folder.join(GENERATION);
        if generation.exists() {
            fs::remove_file(generation)?;
        }
        others.iter().try_for_each(|(path, _)| fs::remove_file(path))
    }
}
