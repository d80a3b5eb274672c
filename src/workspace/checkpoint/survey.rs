//! Walks the project and looks at each file's metadata, without reading any. This is nearly all
//! that a checkpoint of an unchanged project costs.
//!
//! The `ignore` crate's walker would not say what it passes over, and a checkpoint has to: a file
//! that was only left out before a command must not be taken for one that the command made.

use std::ffi::OsString;
use std::fs::{self, DirEntry, Metadata};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::listing::Gap;
use super::{Checkpoints, MAX_DEPTH, rebuildable};
use crate::git::{Repository, Tracked};
use crate::os;
use crate::workspace::ignores::Rules;
use crate::workspace::version::{self, FILE, FOLDER, LINK};
use crate::workspace::{below, home_folder};

pub const MAX_FILES: u64 = 250_000;
/// The most files in one ignored folder. With more it is left out, so that a data set does not slow
/// every command.
pub const MAX_IGNORED_FILES: u64 = 10_000;
/// The most subfolders of such a folder that are each tried on their own.
const MAX_CROWDED_SUBFOLDERS: usize = 8;
/// The size above which a file is left out before the whole project goes without a checkpoint.
const ORDINARY_BYTES: u64 = 32 << 20;
/// A file that changed more recently could change again within one tick of its timestamps.
const STABLE_MS: i64 = 50;
const STABLE_MS_WITH_WHOLE_SECONDS: i64 = 2500;

/// One directory entry that the walk found.
pub struct WalkEntry {
    pub name: String,
    pub mode: u32,
    /// Whether git ignores it, and tracks nothing of it.
    pub is_ignored: bool,
    pub seen: EntryKind,
}

/// The kind of an entry, with what the walk learnt of it.
pub enum EntryKind {
    /// A file or a link.
    File(File),
    /// A folder's entries, in order of name.
    Folder(Vec<WalkEntry>),
    /// Something that is left out, with its [`identity`].
    Gap(Gap, u64),
}

/// What the metadata of a file or a link says.
#[derive(Clone, Copy)]
pub struct File {
    /// A hash of the metadata. It changes whenever the file does, once that `is_stable`.
    pub stamp: u64,
    pub is_stable: bool,
    pub size: u64,
    pub inode: u64,
    /// The [`identity`] of one that is ignored or unusually large, and so may be left out for lack of room.
    pub optional: Option<u64>,
}

/// How git and a checkpoint regard what is in a folder, unless git tracks it.
#[derive(Clone, Copy)]
enum IgnoreState<'a> {
    Ordinary,
    /// An ignored folder, with the count of the entries in the topmost one.
    Ignored(&'a AtomicU64),
    /// An ignored folder with too many files. Those directly in it are covered, and so is each of its
    /// subfolders that is small enough, if it `has_few`.
    Crowded {
        has_few: bool,
    },
    Rebuildable,
}

/// What a folder inherits from those above it.
#[derive(Clone, Copy)]
struct Place<'a> {
    rules: &'a Rules<'a>,
    /// The top of the nearest repository, and what that tracks.
    repository: Option<(&'a Path, &'a OnceLock<Arc<Tracked>>)>,
    ignore_state: IgnoreState<'a>,
    depth: usize,
}

/// A walk that is under way, with the files and bytes that it has counted.
struct Walk<'a> {
    checkpoints: &'a Checkpoints,
    /// The only folder to cover, if not all.
    only: Option<&'a Path>,
    /// The home folder, if the project holds it.
    home: Option<&'a Path>,
    started_ms: i64,
    files: AtomicU64,
    bytes: AtomicU64,
}

impl Checkpoints {
    /// Walks the project. If a repository is over the limits, it tries the current subfolder alone,
    /// and returns `None` if that is too.
    pub(super) fn survey(&self) -> Option<Vec<WalkEntry>> {
        let whole = (!self.is_narrowed.load(Relaxed)).then(|| self.walk_within(None)).flatten();
        whole.or_else(|| {
            let only = Some(&*self.current).filter(|only| *only != self.workspace.root())?;
            self.is_narrowed.store(true, Relaxed);
            self.walk_within(Some(only))
        })
    }

    fn walk_within(&self, only: Option<&Path>) -> Option<Vec<WalkEntry>> {
        let (root, top) = (self.workspace.root(), self.workspace.top());
        let home = home_folder().filter(|home| home.starts_with(root));
        let walk = Walk {
            checkpoints: self,
            only,
            home: home.as_deref(),
            started_ms: jiff::Timestamp::now().as_millisecond(),
            files: 0.into(),
            bytes: 0.into(),
        };
        let (rules, tracked) = (Rules::above(root, top), OnceLock::new());
        let repository = self.workspace.repository().map(|_| (top, &tracked));
        let place =
            Place { rules: &rules, repository, ignore_state: IgnoreState::Ordinary, depth: 0 };
        let mut found = walk.folder(root, place).filter(|_| !walk.is_over())?;
        let room = self.limits.tree.saturating_sub(walk.bytes.into_inner());
        leave_out_largest(&mut found, room.min(self.limits.tree / 2));
        Some(found)
    }
}

impl Walk<'_> {
    fn is_over(&self) -> bool {
        self.files.load(Relaxed) > MAX_FILES
            || self.bytes.load(Relaxed) > self.checkpoints.limits.tree
            || self.checkpoints.abandoned.load(Relaxed)
    }

    /// The entries of the folder at `path`. `None` if it cannot be read, or a limit is reached.
    fn folder(&self, path: &Path, outer: Place) -> Option<Vec<WalkEntry>> {
        let (count, most) = match outer.ignore_state {
            IgnoreState::Ignored(count) => (count, MAX_IGNORED_FILES),
            _ => (&self.files, MAX_FILES),
        };
        if self.is_over() || outer.depth > MAX_DEPTH || count.load(Relaxed) > most {
            return None;
        }
        let named = |entry: DirEntry| (entry.file_name(), entry);
        let listed = fs::read_dir(path).ok()?.take(MAX_FILES as usize + 1);
        let mut entries: Vec<_> =
            listed.map(|entry| entry.map(named)).collect::<Result<_, _>>().ok()?;
        entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        count.fetch_add(entries.len() as u64, Relaxed);
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let (is_top, tracked) = (has(".git"), OnceLock::new());
        let rules = outer.rules.within(path, has(".gitignore"), is_top);
        let repository = if is_top { Some((path, &tracked)) } else { outer.repository };
        let place = Place { rules: &rules, repository, depth: outer.depth + 1, ..outer };
        let look_at = |(name, entry): (OsString, DirEntry)| {
            // An entry that has gone since it was listed is skipped.
            let metadata = os::if_found(entry.metadata()).transpose()?.ok();
            let (seen, is_ignored) = match metadata.as_ref().zip(name.to_str()) {
                Some((metadata, name)) => self.classify(&path.join(name), name, metadata, place),
                None => (EntryKind::Gap(Gap::Unreadable, 0), false),
            };
            let name = name.into_string().unwrap_or_else(|name| name.to_string_lossy().into());
            let mode = metadata.map_or(0, |metadata| metadata.mode());
            Some(WalkEntry { name, mode, is_ignored, seen })
        };
        let found: Vec<WalkEntry> = entries.into_par_iter().filter_map(look_at).collect();
        let required = found.iter().map(|found| match found.seen {
            EntryKind::File(File { size, optional: None, .. }) => size,
            _ => 0,
        });
        self.bytes.fetch_add(required.sum(), Relaxed);
        Some(found)
    }

    /// Classifies one entry, and says whether git ignores it.
    fn classify(
        &self,
        path: &Path,
        name: &str,
        metadata: &Metadata,
        place: Place,
    ) -> (EntryKind, bool) {
        let (kind, count) = (version::kind(metadata.mode()), AtomicU64::new(0));
        let matches_rule = !matches!(place.ignore_state, IgnoreState::Ordinary)
            || place.rules.ignore(path, kind == FOLDER);
        let is_ignored = matches_rule && !self.is_tracked(path, place);
        let is_tree = || rebuildable::is_tree(path, name, || place.rules.ignore(path, true));
        let ignore_state = match place.ignore_state {
            _ if !matches_rule => IgnoreState::Ordinary,
            IgnoreState::Rebuildable => IgnoreState::Rebuildable,
            _ if kind == FOLDER && is_tree() => IgnoreState::Rebuildable,
            IgnoreState::Ordinary | IgnoreState::Crowded { .. } => IgnoreState::Ignored(&count),
            ignored => ignored,
        };
        let is_elsewhere = |only: &Path| !path.starts_with(only) && !only.starts_with(path);
        let is_one_of_many = matches!(place.ignore_state, IgnoreState::Crowded { has_few: false });
        let gap = match kind {
            _ if name == ".git" => Gap::Git,
            FOLDER if path == self.checkpoints.own => Gap::Own,
            _ if self.only.is_some_and(is_elsewhere) => Gap::Elsewhere,
            _ if self.is_private(path, name) => Gap::Private,
            _ if is_ignored && matches!(ignore_state, IgnoreState::Rebuildable) => Gap::Rebuildable,
            FOLDER if is_ignored && is_one_of_many => Gap::Large,
            FOLDER => match self.subfolder(path, Place { ignore_state, ..place }, &count) {
                Ok(inside) => return (EntryKind::Folder(inside), is_ignored),
                Err(gap) => gap,
            },
            FILE if metadata.len() > self.checkpoints.limits.file => Gap::Large,
            FILE | LINK => {
                return (EntryKind::File(self.file(path, metadata, is_ignored)), is_ignored);
            }
            _ => Gap::Unreadable,
        };
        (EntryKind::Gap(gap, identity(metadata)), is_ignored)
    }

    /// Walks a subfolder. `count` is in `place` if this is the topmost ignored folder.
    fn subfolder(
        &self,
        path: &Path,
        place: Place,
        count: &AtomicU64,
    ) -> Result<Vec<WalkEntry>, Gap> {
        let crowded = || os::lock(&self.checkpoints.crowded);
        let is_ignored = matches!(place.ignore_state, IgnoreState::Ignored(_));
        if !(is_ignored && crowded().contains(path)) {
            let inside = self.folder(path, place);
            if count.load(Relaxed) <= MAX_IGNORED_FILES {
                return inside.ok_or(Gap::Unreadable);
            }
            crowded().insert(path.into());
        }
        let entries = fs::read_dir(path).map_err(|_| Gap::Unreadable)?.flatten();
        let is_folder = |entry: DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        let kinds = Vec::from_iter(entries.take(MAX_IGNORED_FILES as usize + 1).map(is_folder));
        let ignore_state = if kinds.len() as u64 <= MAX_IGNORED_FILES {
            let folders = kinds.iter().filter(|is_folder| **is_folder).count();
            // Each of them may take a long count, so this goes only one level down.
            let is_outermost = !path.parent().is_some_and(|parent| crowded().contains(parent));
            IgnoreState::Crowded { has_few: folders <= MAX_CROWDED_SUBFOLDERS && is_outermost }
        } else if self.is_tracked(path, place) {
            IgnoreState::Rebuildable
        } else {
            return Err(Gap::Large);
        };
        self.folder(path, Place { ignore_state, ..place }).ok_or(Gap::Unreadable)
    }

    fn is_tracked(&self, path: &Path, place: Place) -> bool {
        let Some((top, tracked)) = place.repository else { return false };
        let tracked = tracked.get_or_init(|| match self.checkpoints.workspace.repository() {
            Some(own) if own.top() == top => own.tracked(),
            _ => Repository::at(top).tracked(),
        });
        tracked.reaches(below(top, path))
    }

    /// Whether `path` may hold a home folder's credentials. Those lie in more hidden places than
    /// any list could name.
    fn is_private(&self, path: &Path, name: &str) -> bool {
        self.home.is_some_and(|home| {
            let is_settings = name.starts_with('.') || ["Library", "snap"].contains(&name);
            let workspace = &self.checkpoints.workspace;
            is_settings && path.parent() == Some(home)
                || workspace.is_secret(path.strip_prefix(workspace.root()).unwrap_or(path))
        })
    }

    fn file(&self, path: &Path, metadata: &Metadata, is_ignored: bool) -> File {
        let (size, inode) = (metadata.len(), metadata.ino());
        let (seconds, nanoseconds) = (metadata.ctime(), metadata.ctime_nsec());
        let times = (metadata.mtime(), metadata.mtime_nsec(), seconds, nanoseconds);
        let stamp = hash((path.as_os_str(), inode, size, times));
        let changed_ms = seconds.saturating_mul(1000).saturating_add(nanoseconds / 1_000_000);
        let tick = if nanoseconds == 0 { STABLE_MS_WITH_WHOLE_SECONDS } else { STABLE_MS };
        let optional = (is_ignored || size > ORDINARY_BYTES).then(|| identity(metadata));
        File { stamp, is_stable: self.started_ms - changed_ms > tick, size, inode, optional }
    }
}

/// Leaves out optional files, the largest first, until the others fit in `room` bytes.
fn leave_out_largest(found: &mut [WalkEntry], mut room: u64) {
    fn collect<'a>(found: &'a mut [WalkEntry], into: &mut Vec<(u64, u64, &'a mut EntryKind)>) {
        for WalkEntry { seen, .. } in found {
            match *seen {
                EntryKind::Folder(ref mut inside) => collect(inside, into),
                EntryKind::File(File { size, optional: Some(identity), .. }) => {
                    into.push((size, identity, seen))
                }
                EntryKind::File(_) | EntryKind::Gap(..) => {}
            }
        }
    }
    let mut optional = Vec::new();
    collect(found, &mut optional);
    optional.sort_by_key(|(size, ..)| *size);
    for (size, identity, seen) in optional {
        match room.checked_sub(size) {
            Some(rest) => room = rest,
            None => *seen = EntryKind::Gap(Gap::Large, identity),
        }
    }
}

/// A hash that stays the same when a file or folder is moved, and changes when a file is written.
pub fn identity(metadata: &Metadata) -> u64 {
    let content = (!metadata.is_dir()).then(|| (metadata.len(), metadata.modified().ok()));
    hash((metadata.ino(), metadata.created().ok(), content))
}

/// A hash that is the same in every process.
fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(value)
}
