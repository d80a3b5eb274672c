//! The whole project as it is at one moment, put in the store so that what a command does to it can
//! be found out and taken back. It is one hash: a folder is stored as a list of its entries, so two
//! checkpoints share all that did not change. git is neither needed nor touched.

mod compare;
mod copy;
mod coverage;
mod index;
mod listing;
mod survey;

use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use blake3::Hash;
use rayon::prelude::*;
use rustix::fs::OFlags;

pub use compare::Difference;
pub use listing::reachable;

use super::version::{self, LINK};
use super::{Store, Workspace};
use index::Index;
use listing::{Entry, Gap, Holds};
use survey::{Found, Seen};

#[derive(Clone, Copy)]
pub struct Limits {
    /// In bytes. A larger file is left out.
    pub file: u64,
    /// In bytes. A larger project gets no checkpoint.
    pub tree: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file: 32 << 20, tree: 2 << 30 }
    }
}

pub struct Checkpoint {
    /// `None` if the project is over the limits.
    pub root: Option<Hash>,
    /// What it does not cover, for the user.
    pub coverage: String,
}

pub struct Checkpoints {
    workspace: Arc<Workspace>,
    store: Store,
    limits: Limits,
    /// stepglass's own data, which a project such as the home folder contains.
    own: PathBuf,
    index_path: PathBuf,
    index: Mutex<Option<Index>>,
    abandoned: AtomicBool,
}

/// What saving one folder gave.
#[derive(Default)]
struct Saved {
    /// For the index.
    known: Vec<(u64, Hash)>,
    /// Not yet flushed.
    new: Vec<Hash>,
}

impl Checkpoints {
    pub fn new(
        workspace: Arc<Workspace>,
        data: &Path,
        index_path: PathBuf,
        limits: Limits,
    ) -> Self {
        let limits = Limits { file: limits.file.min(super::KEEP_LIMIT), ..limits };
        let own = super::path::followed(workspace.root(), data).unwrap_or(data.into());
        let (index, abandoned) = Default::default();
        Self { workspace, store: Store::at(data), limits, own, index_path, index, abandoned }
    }

    /// Makes the one under way, and every later one, fail soon.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    /// What one taken now would not cover. It reads no file, and waits for no other checkpoint.
    pub fn coverage(&self) -> String {
        coverage::describe(self.survey().as_deref(), self.limits)
    }

    /// Returns once it would survive a power cut.
    pub fn take(&self) -> io::Result<Checkpoint> {
        let mut index = self.index.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(mut found) = self.survey() else {
            return Ok(Checkpoint { root: None, coverage: coverage::describe(None, self.limits) });
        };
        let generation = self.store.generation()?;
        index.take_if(|index| index.generation != generation);
        let index = index.get_or_insert_with(|| Index::load(&self.index_path, generation));
        let (root, saved) = self.save_folder(self.workspace.root(), &mut found, index)?;
        self.store.flush(&saved.new)?;
        index.replace(saved.known, &self.index_path);
        Ok(Checkpoint { root: Some(root), coverage: coverage::describe(Some(&found), self.limits) })
    }

    fn save_folder(
        &self,
        path: &Path,
        found: &mut [Found],
        index: &Index,
    ) -> io::Result<(Hash, Saved)> {
        let save = |found: &mut Found| self.save_entry(path, found, index);
        let results: Vec<_> = found.par_iter_mut().map(save).collect::<io::Result<_>>()?;
        let (mut bytes, mut saved) = (Vec::new(), Saved::default());
        for (found, (holds, more)) in found.iter().zip(results) {
            Entry { name: &found.name, mode: found.mode, holds }.write(&mut bytes);
            saved.known.extend(more.known);
            saved.new.extend(more.new);
        }
        let hash = blake3::hash(&bytes);
        let key = index::key(hash);
        if index.get(key) != Some(hash) && self.store.put(hash, &bytes)? {
            saved.new.push(hash);
        }
        saved.known.push((key, hash));
        Ok((hash, saved))
    }

    fn save_entry(
        &self,
        folder: &Path,
        found: &mut Found,
        index: &Index,
    ) -> io::Result<(Holds, Saved)> {
        let (stamp, size, settled) = match &mut found.seen {
            Seen::Folder(inside) => {
                let (hash, saved) = self.save_folder(&folder.join(&found.name), inside, index)?;
                return Ok((Holds::Content(hash), saved));
            }
            Seen::Gap(gap, stamp) => return Ok((Holds::Gap(*gap, *stamp), Saved::default())),
            Seen::File { stamp, size, settled } => (*stamp, *size, *settled),
        };
        let mut saved = Saved::default();
        let hash = match index.get(stamp) {
            Some(hash) => hash,
            None if self.abandoned.load(Ordering::Relaxed) => {
                return Err(io::ErrorKind::Interrupted.into());
            }
            None => {
                let Ok(bytes) = read(&folder.join(&found.name), found.mode, size) else {
                    found.seen = Seen::Gap(Gap::Unreadable, stamp);
                    return Ok((Holds::Gap(Gap::Unreadable, stamp), saved));
                };
                let hash = blake3::hash(&bytes);
                saved.new.extend(self.store.put(hash, &bytes)?.then_some(hash));
                hash
            }
        };
        saved.known.extend(settled.then_some((stamp, hash)));
        Ok((Holds::Content(hash), saved))
    }
}

fn read(path: &Path, mode: u32, size: u64) -> io::Result<Vec<u8>> {
    if version::kind(mode) == LINK {
        return Ok(path.read_link()?.into_os_string().into_vec());
    }
    // It may have become a pipe or a link since it was seen.
    let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits() as i32;
    let file = std::fs::File::options().read(true).custom_flags(flags).open(path)?;
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(super::KEEP_LIMIT).read_to_end(&mut bytes)?;
    Ok(bytes)
}
