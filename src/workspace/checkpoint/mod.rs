//! The whole project as it is at one moment, put in the store so that what a command does to it can
//! be found out and taken back. It is one hash: a folder is stored as a list of its entries, so two
//! checkpoints share all that did not change. git is not needed.

mod compare;
mod copy;
mod coverage;
mod index;
mod listing;
mod rebuildable;
mod survey;

use std::collections::HashSet;
use std::io::{self, Read};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use blake3::Hash;
use rayon::prelude::*;
use rustix::fs::OFlags;

pub use compare::{Difference, Uncovered};
pub use listing::{Covered, reachable, some_files};
pub use rebuildable::is_rebuildable;

use super::store::{Check, Unflushed};
use super::version::{self, FOLDER, LINK};
use super::{ProjectPath, Store, Workspace};
use crate::os;
use index::Index;
use listing::{Gap, ListingEntry, Stored};
use survey::{EntryKind, WalkEntry};

/// Folders that are nested deeper than this are left out.
const MAX_DEPTH: usize = 100;

/// How much a checkpoint may hold.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The largest file in bytes. A larger one is left out.
    pub file: u64,
    /// The largest project in bytes. A larger one gets no checkpoint.
    pub tree: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file: super::KEEP_LIMIT, tree: 2 << 30 }
    }
}

/// The project at one moment.
#[derive(Clone, Default)]
pub struct Checkpoint {
    /// The hash of the top listing, or `None` if the project is over the limits.
    pub root: Option<Hash>,
    /// What it does not cover, for the user.
    pub coverage: String,
    /// When the walk for it began.
    pub began: Option<SystemTime>,
    /// The inodes of the files that it covers, sorted.
    inodes: Vec<u64>,
    /// The trees that it leaves out.
    trees: Vec<(Gap, ProjectPath)>,
}

impl Checkpoint {
    /// Whether the file with this inode was among those that it covers, under whatever name.
    pub fn has_inode(&self, inode: u64) -> bool {
        self.inodes.binary_search(&inode).is_ok()
    }

    fn note(&mut self, folder: Option<&ProjectPath>, found: &[WalkEntry]) {
        for entry in found {
            let path = || ProjectPath::within(folder, &entry.name);
            match &entry.seen {
                EntryKind::File(file) => self.inodes.push(file.inode),
                EntryKind::Folder(inside) => self.note(Some(&path()), inside),
                EntryKind::Gap(gap @ Gap::Rebuildable, _) => self.trees.push((*gap, path())),
                EntryKind::Gap(gap @ Gap::Large, _) if version::kind(entry.mode) == FOLDER => {
                    self.trees.push((*gap, path()))
                }
                EntryKind::Gap(..) => {}
            }
        }
    }
}

/// Takes and compares the checkpoints of one project.
pub struct Checkpoints {
    workspace: Arc<Workspace>,
    /// The folder in it that the user is working in.
    current: PathBuf,
    /// Whether the whole project proved too large, so that only `current` is covered.
    is_narrowed: AtomicBool,
    /// The ignored folders that have been found to hold too many files.
    crowded: Mutex<HashSet<PathBuf>>,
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
    /// New entries for the index.
    known: Vec<(u64, Hash)>,
    new: Unflushed,
}

impl Checkpoints {
    pub fn new(
        workspace: Arc<Workspace>,
        current: &Path,
        data: &Path,
        index_path: PathBuf,
        limits: Limits,
    ) -> Self {
        let limits = Limits { file: limits.file.min(super::KEEP_LIMIT), ..limits };
        let own = super::path::follow_links(workspace.root(), data).unwrap_or(data.into());
        Self {
            workspace,
            current: current.into(),
            is_narrowed: false.into(),
            crowded: Mutex::default(),
            store: Store::at(data),
            limits,
            own,
            index_path,
            index: Mutex::default(),
            abandoned: false.into(),
        }
    }

    /// What the checkpoint `root` has for `path`.
    pub fn covered(&self, root: Hash, path: &ProjectPath) -> Covered {
        listing::find(&self.store, root, path).map_or(Covered::No, |(covered, _)| covered)
    }

    /// The part of the checkpoint `root` that is in the `folder`, as a checkpoint of its own.
    pub fn part(&self, root: Hash, folder: &ProjectPath) -> Option<Hash> {
        listing::find(&self.store, root, folder).ok()?.1
    }

    /// Makes the checkpoint under way, and every later one, fail soon.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    /// Describes what a checkpoint taken now would not cover. It reads no file, and waits for no
    /// other checkpoint.
    pub fn coverage(&self) -> String {
        coverage::describe(self.survey().as_deref(), self.limits)
    }

    /// Takes a checkpoint, and returns once it would survive a power cut.
    pub fn take(&self) -> io::Result<Checkpoint> {
        let mut index = os::lock(&self.index);
        let began = Some(SystemTime::now());
        let Some(mut found) = self.survey() else {
            let coverage = coverage::describe(None, self.limits);
            return Ok(Checkpoint { coverage, ..Checkpoint::default() });
        };
        let generation = self.store.generation()?;
        index.take_if(|index| index.generation != generation);
        let index = index.get_or_insert_with(|| Index::load(&self.index_path, generation));
        let (root, saved) = self.save_folder(self.workspace.root(), &mut found, index)?;
        self.store.flush(&saved.new)?;
        index.replace(saved.known, &self.index_path);
        let coverage = coverage::describe(Some(&found), self.limits);
        let mut checkpoint =
            Checkpoint { root: Some(root), coverage, began, ..Checkpoint::default() };
        checkpoint.note(None, &found);
        checkpoint.inodes.sort_unstable();
        Ok(checkpoint)
    }

    fn save_folder(
        &self,
        path: &Path,
        found: &mut [WalkEntry],
        index: &Index,
    ) -> io::Result<(Hash, Saved)> {
        let save = |found: &mut WalkEntry| self.save_entry(path, found, index);
        let results: Vec<_> = found.par_iter_mut().map(save).collect::<io::Result<_>>()?;
        let (mut bytes, mut saved) = (Vec::new(), Saved::default());
        for (found, (stored, more)) in found.iter().zip(results) {
            ListingEntry {
                name: &found.name,
                mode: found.mode,
                stored,
                is_ignored: found.is_ignored,
            }
            .write(&mut bytes);
            saved.known.extend(more.known);
            saved.new.extend(more.new);
        }
        let hash = blake3::hash(&bytes);
        let key = index::key(hash);
        if index.get(key) != Some(hash) {
            self.store.put(&bytes[..], Check::Size, &mut saved.new)?;
        }
        saved.known.push((key, hash));
        Ok((hash, saved))
    }

    fn save_entry(
        &self,
        folder: &Path,
        found: &mut WalkEntry,
        index: &Index,
    ) -> io::Result<(Stored, Saved)> {
        let survey::File { stamp, is_stable, .. } = match &mut found.seen {
            EntryKind::Folder(inside) => {
                let (hash, saved) = self.save_folder(&folder.join(&found.name), inside, index)?;
                return Ok((Stored::Content(hash), saved));
            }
            EntryKind::Gap(gap, stamp) => return Ok((Stored::Gap(*gap, *stamp), Saved::default())),
            EntryKind::File(file) => *file,
        };
        let mut saved = Saved::default();
        let hash = match index.get(stamp) {
            Some(hash) => hash,
            None if self.abandoned.load(Ordering::Relaxed) => {
                return Err(io::ErrorKind::Interrupted.into());
            }
            None => {
                let Ok(content) = open(&folder.join(&found.name), found.mode) else {
                    found.seen = EntryKind::Gap(Gap::Unreadable, stamp);
                    return Ok((Stored::Gap(Gap::Unreadable, stamp), saved));
                };
                self.store.put(content, Check::Size, &mut saved.new)?
            }
        };
        saved.known.extend(is_stable.then_some((stamp, hash)));
        Ok((Stored::Content(hash), saved))
    }
}

/// Opens a file's bytes, or a link's target.
fn open(path: &Path, mode: u32) -> io::Result<Box<dyn Read>> {
    if version::kind(mode) == LINK {
        return Ok(Box::new(io::Cursor::new(path.read_link()?.into_os_string().into_vec())));
    }
    // It may have become a pipe, a folder or a link since it was seen.
    Ok(Box::new(os::open_regular(path, OFlags::NOFOLLOW)?.take(super::KEEP_LIMIT)))
}
