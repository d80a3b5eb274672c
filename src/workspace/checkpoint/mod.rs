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
mod uncovered;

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

pub use compare::Difference;
pub use coverage::Reach;
pub use listing::{Covered, reachable, some_files};
pub use rebuildable::{is_build_output, is_rebuildable};
pub use uncovered::{Uncovered, UncoveredKind};

use super::store::{Batch, Check};
use super::version::{self, FOLDER, LINK};
use super::{ProjectPath, Store, Workspace};
use crate::locale::t;
use crate::{os, plain};
use index::Index;
use listing::{Gap, ListingEntry, Stored};
use survey::{EntryKind, MAX_FILES, WalkEntry};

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
    /// When the walk for it began.
    pub began: Option<SystemTime>,
    /// The inodes of the files that it covers, sorted.
    inodes: Vec<u64>,
    left_out: Vec<LeftOut>,
}

/// A file or folder that a checkpoint does not cover.
#[derive(Clone)]
struct LeftOut {
    gap: Gap,
    path: ProjectPath,
    is_folder: bool,
}

impl Checkpoint {
    /// Whether the file with this inode was among those that it covers, under whatever name.
    pub fn has_inode(&self, inode: u64) -> bool {
        self.inodes.binary_search(&inode).is_ok()
    }

    /// The checkpoint of what a walk has `found`, but for its `root` and time.
    fn outline(found: &[WalkEntry]) -> Self {
        let mut checkpoint = Self::default();
        checkpoint.note(&ProjectPath::top(), found);
        checkpoint.inodes.sort_unstable();
        checkpoint
    }

    /// Notes the inodes and the gaps that a walk has `found` in `folder`.
    fn note(&mut self, folder: &ProjectPath, found: &[WalkEntry]) {
        for WalkEntry { name, mode, seen, .. } in found {
            match *seen {
                EntryKind::File(file) => self.inodes.push(file.inode),
                EntryKind::Folder(ref inside) => self.note(&folder.join(name), inside),
                EntryKind::Gap(gap, _) => {
                    let is_folder = version::kind(*mode) == FOLDER;
                    self.left_out.push(LeftOut { gap, path: folder.join(name), is_folder });
                }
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

/// Puts what a walk has found into the store, but for what the index knows to be there.
struct Saver<'a> {
    batch: Batch<'a>,
    index: &'a Index,
    abandoned: &'a AtomicBool,
}

/// The entries that the next index is to have for a file or a folder.
type Known = Vec<(u64, Hash)>;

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

    /// Names what undo would not cover of `reach`, or is empty. Unless a checkpoint has just been
    /// `taken` it walks the project, but reads no file and waits for no other checkpoint.
    pub fn warning(&self, reach: &Reach, taken: Option<&Checkpoint>) -> String {
        let describe = |checkpoint: &Checkpoint| coverage::describe(&checkpoint.left_out, reach);
        let warning = match taken {
            _ if reach.is_empty() => Some(String::new()),
            Some(taken) => taken.root.map(|_| describe(taken)),
            None => self.survey().map(|found| describe(&Checkpoint::outline(&found))),
        };
        warning.unwrap_or_else(|| self.too_large())
    }

    /// Says why a project over the limits has no checkpoint.
    pub fn too_large(&self) -> String {
        t!("coverage-none", size = plain::size(self.limits.tree), files = MAX_FILES)
    }

    /// Takes a checkpoint, and returns once it would survive a power cut.
    pub fn take(&self) -> io::Result<Checkpoint> {
        let mut index = os::lock(&self.index);
        let began = Some(SystemTime::now());
        let Some(mut found) = self.survey() else { return Ok(Checkpoint::default()) };
        let generation = self.store.generation()?;
        index.take_if(|index| index.generation != generation);
        let index = index.get_or_insert_with(|| Index::load(&self.index_path, generation));
        let batch = self.store.batch(Check::Size);
        let saver = Saver { batch, index, abandoned: &self.abandoned };
        let (root, known) = saver.folder(self.workspace.root(), &mut found)?;
        saver.batch.flush()?;
        index.replace(known, &self.index_path);
        Ok(Checkpoint { root: Some(root), began, ..Checkpoint::outline(&found) })
    }
}

impl Saver<'_> {
    /// Saves all that was `found` in the folder at `path`, and then its listing.
    fn folder(&self, path: &Path, found: &mut [WalkEntry]) -> io::Result<(Hash, Known)> {
        let saved = found.par_iter_mut().map(|entry| self.entry(path, entry));
        let saved: Vec<_> = saved.collect::<io::Result<_>>()?;
        let (mut bytes, mut known) = (Vec::new(), Known::new());
        for (entry, (stored, more)) in found.iter().zip(saved) {
            let WalkEntry { ref name, mode, is_ignored, .. } = *entry;
            ListingEntry { name, mode, stored, is_ignored }.write(&mut bytes);
            known.extend(more);
        }
        let hash = blake3::hash(&bytes);
        if self.index.get(index::key(hash)) != Some(hash) {
            self.batch.put(&bytes[..])?;
        }
        known.push((index::key(hash), hash));
        Ok((hash, known))
    }

    /// Saves one entry of `folder`. A file that cannot be opened becomes a gap.
    fn entry(&self, folder: &Path, found: &mut WalkEntry) -> io::Result<(Stored, Known)> {
        let survey::File { stamp, is_stable, .. } = match &mut found.seen {
            EntryKind::Folder(inside) => {
                let (hash, known) = self.folder(&folder.join(&found.name), inside)?;
                return Ok((Stored::Content(hash), known));
            }
            EntryKind::Gap(gap, stamp) => return Ok((Stored::Gap(*gap, *stamp), Known::new())),
            EntryKind::File(file) => *file,
        };
        let hash = if let Some(hash) = self.index.get(stamp) {
            hash
        } else if self.abandoned.load(Ordering::Relaxed) {
            return Err(io::ErrorKind::Interrupted.into());
        } else if let Ok(content) = open(&folder.join(&found.name), found.mode) {
            self.batch.put(content)?
        } else {
            found.seen = EntryKind::Gap(Gap::Unreadable, stamp);
            return Ok((Stored::Gap(Gap::Unreadable, stamp), Known::new()));
        };
        Ok((Stored::Content(hash), Known::from_iter(is_stable.then_some((stamp, hash)))))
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
