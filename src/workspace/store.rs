//! File contents by hash, outside the project. Sessions, checkpoints and undo all share it.
//!
//! A large file is cut into chunks at places that its content decides, and stored as their list. So a
//! change to a few of its bytes adds one chunk, and it never has to be in memory whole.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use blake3::{Hash, Hasher};
use fastcdc::v2020::StreamCDC;

use super::{Blob, FILE_LIMIT, FileChange, open_private, write_private};
use crate::os;

/// Up to this many new files are synced one by one. For more, syncing the whole disk is quicker.
pub(super) const SYNCED_SINGLY: usize = 64;
/// How much of one change is fetched to be shown. The rest is shown by name.
const SHOWN_BYTES: u64 = 64 << 20;
const GENERATION: &str = "generation";
/// The extension of a list of chunks.
const CHUNKS: &str = "chunks";
const SMALLEST_CHUNK: usize = 16 << 10;
const USUAL_CHUNK: usize = 64 << 10;
/// Content of up to this size is stored whole.
const LARGEST_CHUNK: usize = 128 << 10;

/// The content-addressed store in stepglass's data folder.
#[derive(Clone)]
pub struct Store {
    folder: Arc<Path>,
}

/// How what the store already has under a name is checked before it is relied on.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Check {
    Size,
    /// Compares every byte. This is for the last copy of something.
    Content,
}

/// Some additions to the store. Until it is flushed, a power cut may leave them short.
pub(super) struct Batch<'a> {
    store: &'a Store,
    check: Check,
    new_files: Mutex<Vec<PathBuf>>,
}

/// Flushes all writes to the disk that holds `folder`.
pub(super) fn sync_disk(folder: &Path) -> io::Result<()> {
    let _folder = File::open(folder)?;
    #[cfg(target_os = "linux")]
    rustix::fs::syncfs(_folder)?;
    #[cfg(not(target_os = "linux"))]
    rustix::fs::sync();
    Ok(())
}

fn missing() -> io::Error {
    io::Error::other("its earlier content is missing from the store")
}

impl Batch<'_> {
    /// Saves all that `content` gives, and returns its hash.
    pub fn put(&self, mut content: impl Read) -> io::Result<Hash> {
        let mut start = Vec::with_capacity(SMALLEST_CHUNK);
        let length = content.by_ref().take(LARGEST_CHUNK as u64 + 1).read_to_end(&mut start)?;
        if length <= LARGEST_CHUNK {
            return self.put_chunk(&start);
        }
        let (mut whole, mut list) = (Hasher::new(), String::new());
        let content = start.as_slice().chain(content);
        for chunk in StreamCDC::new(content, SMALLEST_CHUNK, USUAL_CHUNK, LARGEST_CHUNK) {
            let bytes = chunk?.data;
            whole.update(&bytes);
            list.push_str(&format!("{} {}\n", self.put_chunk(&bytes)?, bytes.len()));
        }
        let hash = whole.finalize();
        let path = self.store.path(hash).with_extension(CHUNKS);
        self.write(path, list.as_bytes(), Check::Content).map(|()| hash)
    }

    fn put_chunk(&self, bytes: &[u8]) -> io::Result<Hash> {
        let hash = blake3::hash(bytes);
        self.write(self.store.path(hash), bytes, self.check).map(|()| hash)
    }

    /// Writes one file of the store, unless it is there already and passes the `check`.
    fn write(&self, path: PathBuf, bytes: &[u8], check: Check) -> io::Result<()> {
        let is_there = path.metadata().is_ok_and(|saved| saved.len() == bytes.len() as u64)
            && (check == Check::Size || fs::read(&path).is_ok_and(|saved| saved == bytes));
        if !is_there {
            write_private(&path, bytes)?;
            os::lock(&self.new_files).push(path);
        }
        Ok(())
    }

    /// Returns once all that was put would survive a power cut.
    pub fn flush(self) -> io::Result<()> {
        let new = os::lock(&self.new_files);
        match new.len() {
            0 => return Ok(()),
            1..=SYNCED_SINGLY => new.iter().try_for_each(|path| File::open(path)?.sync_data())?,
            _ => sync_disk(&self.store.folder)?,
        }
        File::open(&self.store.folder)?.sync_all()
    }
}

impl Blob {
    /// Makes the blob read its bytes from `store` when they are first needed, unless they are too many to show.
    pub fn load_from(&mut self, store: &Store) {
        let (store, name) = (store.clone(), self.without_bytes());
        self.load_with(Box::new(move || store.fetch_small(&name)));
    }
}

impl Store {
    /// The store in `data_folder`. Nothing is created until something is saved.
    pub fn at(data_folder: &Path) -> Self {
        Self { folder: data_folder.join("store").into() }
    }

    fn path(&self, hash: Hash) -> PathBuf {
        self.folder.join(hash.to_hex().as_str())
    }

    /// The chunks of the content `hash`, each with its size. Content that is stored whole is its own only chunk.
    fn chunks(&self, hash: Hash) -> Option<Vec<(Hash, u64)>> {
        let Ok(list) = fs::read_to_string(self.path(hash).with_extension(CHUNKS)) else {
            return Some(vec![(hash, self.path(hash).metadata().ok()?.len())]);
        };
        let parse = |line: &str| {
            let (hash, size) = line.split_once(' ')?;
            Some((hash.parse().ok()?, size.parse().ok()?))
        };
        list.lines().map(parse).collect()
    }

    fn size_of(&self, blob: &Blob) -> Option<u64> {
        let sizes = self.chunks(blob.hash()?)?.into_iter().map(|(_, size)| size);
        Some(sizes.fold(0, u64::saturating_add))
    }

    pub(super) fn batch(&self, check: Check) -> Batch<'_> {
        Batch { store: self, check, new_files: Mutex::default() }
    }

    /// Saves the bytes that `files` have at hand, and returns once they would survive a power cut.
    pub fn save(&self, files: &[FileChange]) -> io::Result<()> {
        let batch = self.batch(Check::Content);
        let versions = files.iter().flat_map(FileChange::versions);
        for bytes in versions.filter_map(|version| version.content.bytes()) {
            batch.put(bytes)?;
        }
        batch.flush()
    }

    /// Saves something that is not the last copy of any of the user's work.
    pub fn add(&self, blob: &Blob) -> io::Result<()> {
        blob.bytes().map_or(Ok(()), |bytes| self.batch(Check::Size).put(bytes).map(drop))
    }

    /// Writes the bytes of `blob` to `output`. After an error, what `output` has is not to be used.
    pub(super) fn copy(&self, blob: &Blob, output: &mut impl Write) -> io::Result<()> {
        if let Some(bytes) = blob.bytes() {
            return output.write_all(bytes);
        }
        let (mut whole, mut buffer) = (Hasher::new(), vec![0; SMALLEST_CHUNK]);
        for (chunk, _) in blob.hash().and_then(|hash| self.chunks(hash)).ok_or_else(missing)? {
            let mut file = File::open(self.path(chunk)).map_err(|_| missing())?;
            while let count @ 1.. = file.read(&mut buffer)? {
                whole.update(&buffer[..count]);
                output.write_all(&buffer[..count])?;
            }
        }
        if Some(whole.finalize()) == blob.hash() { Ok(()) } else { Err(missing()) }
    }

    /// `blob` with its bytes.
    pub fn fetch(&self, blob: &Blob) -> io::Result<Blob> {
        if blob.bytes().is_some() {
            return Ok(blob.clone());
        }
        let mut bytes = Vec::new();
        self.copy(blob, &mut bytes).map(|()| blob.holding(bytes))
    }

    /// Like [`Self::fetch`], unless the content is too large to show or to merge.
    pub fn fetch_small(&self, blob: &Blob) -> Option<Blob> {
        let size = blob.size().or_else(|| self.size_of(blob))?;
        (size <= FILE_LIMIT).then(|| self.fetch(blob).ok()).flatten()
    }

    /// Loads the bytes that are needed to show `files`, as far as the store has them.
    pub fn fill(&self, files: &mut [FileChange]) {
        let mut room = SHOWN_BYTES;
        let sides = files.iter_mut().flat_map(|file| [&mut file.before, &mut file.after]);
        for version in sides.flatten() {
            let Some(size) = self.size_of(&version.content) else { continue };
            if size > FILE_LIMIT {
                version.content = version.content.sized(size);
            } else if size <= room
                && let Ok(content) = self.fetch(&version.content)
            {
                version.content = content;
                room -= size;
            }
        }
    }

    /// A token that changes whenever content may have left the store, which invalidates caches.
    pub(super) fn generation(&self) -> io::Result<Hash> {
        let path = self.folder.join(GENERATION);
        if !path.exists() {
            let seed = format!("{:032x}\n", fastrand::u128(..));
            write_private(&path, seed.as_bytes())?;
        }
        Ok(blake3::hash(&fs::read(path)?))
    }

    /// The store's lock file. Writers take a shared lock on it, and pruning an exclusive one.
    pub fn lock_file(&self) -> io::Result<File> {
        open_private(&self.folder.with_extension("lock"))
    }

    /// Each file in the store that none of `kept` needs, with the room that it takes on the disk.
    pub fn others(&self, kept: &HashSet<Hash>) -> io::Result<Vec<(PathBuf, u64)>> {
        let entries = os::if_found(fs::read_dir(&self.folder))?.into_iter().flatten();
        let chunks = kept.iter().filter_map(|&hash| self.chunks(hash)).flatten();
        let chunks: HashSet<Hash> = chunks.map(|(hash, _)| hash).collect();
        let other = |entry: fs::DirEntry| {
            let path = entry.path();
            let name = path.file_stem()?.to_str().filter(|name| *name != GENERATION)?;
            let is_kept =
                name.parse().is_ok_and(|hash| kept.contains(&hash) || chunks.contains(&hash));
            (!is_kept).then_some((path, entry.metadata().ok()?.blocks() * 512))
        };
        Ok(entries.flatten().filter_map(other).collect())
    }

    /// Removes some of what [`Self::others`] gave.
    pub fn remove(&self, others: &[(PathBuf, u64)]) -> io::Result<()> {
        os::if_found(fs::remove_file(self.folder.join(GENERATION)))?;
        others.iter().try_for_each(|(path, _)| fs::remove_file(path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_change_to_a_large_file_adds_little_and_a_prune_keeps_shared_chunks() {
        let data = tempfile::tempdir().unwrap();
        let store = Store::at(data.path());
        let used = || store.others(&HashSet::new()).unwrap().iter().map(|file| file.1).sum::<u64>();
        let mut bytes = vec![0; 2 << 20];
        fastrand::Rng::with_seed(1).fill(&mut bytes);
        let first = store.batch(Check::Size).put(&bytes[..]).unwrap();
        let before = used();
        // This moves every later byte.
        bytes.splice(1000..1000, *b"new");
        let second = store.batch(Check::Size).put(&bytes[..]).unwrap();
        assert!(used() - before < 300 << 10, "{} bytes more", used() - before);

        store.remove(&store.others(&[second].into()).unwrap()).unwrap();
        assert!(store.fetch(&Blob::named(first)).is_err());
        assert_eq!(store.fetch(&Blob::named(second)).unwrap().bytes(), Some(&bytes[..]));
    }

    #[test]
    fn a_damaged_chunk_is_noticed_and_is_mended_by_the_last_copy() {
        let data = tempfile::tempdir().unwrap();
        let (store, bytes) = (Store::at(data.path()), vec![7; 1 << 20]);
        let blob = Blob::named(store.batch(Check::Size).put(&bytes[..]).unwrap());
        let (chunk, size) = store.chunks(blob.hash().unwrap()).unwrap()[0];
        fs::write(store.path(chunk), vec![8; size as usize]).unwrap();
        assert!(store.fetch(&blob).is_err());
        store.batch(Check::Content).put(&bytes[..]).unwrap();
        assert_eq!(store.fetch(&blob).unwrap().bytes(), Some(&bytes[..]));
    }
}
