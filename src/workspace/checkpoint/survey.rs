//! Walks the project and looks at each file's metadata, without reading any. This is nearly all
//! that a checkpoint of an unchanged project costs.
//!
//! The `ignore` crate's walker would not say what it passes over, and a checkpoint has to: a file
//! that was only left out before a command must not be taken for one that the command made.

use std::fs::{self, DirEntry, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::listing::Gap;
use super::{Checkpoints, DEEPEST, rebuildable};
use crate::git::{Repository, Tracked};
use crate::os;
use crate::workspace::ignores::Rules;
use crate::workspace::version::{self, FILE, FOLDER, LINK};
use crate::workspace::{below, home_folder};

pub const MOST_FILES: u64 = 250_000;
/// In one ignored folder. With more it is left out, so that a data set does not slow every command.
pub const MOST_IGNORED_FILES: u64 = 10_000;
/// Subfolders of such a folder that are each tried on their own.
const FEW: usize = 8;
/// A larger file is left out sooner than have the whole project go without a checkpoint.
const ORDINARY_BYTES: u64 = 32 << 20;
/// A file that changed more recently could change again within one tick of its timestamps.
const SETTLED_MS: i64 = 50;
const SETTLED_MS_WITH_WHOLE_SECONDS: i64 = 2500;

pub struct Found {
    pub name: String,
    pub mode: u32,
    /// git ignores it, and tracks nothing of it.
    pub is_ignored: bool,
    pub seen: Seen,
}

pub enum Seen {
    /// A file or a link.
    File(File),
    /// In order of name.
    Folder(Vec<Found>),
    /// With its [`identity`].
    Gap(Gap, u64),
}

#[derive(Clone, Copy)]
pub struct File {
    /// It changes whenever the file does, once that `is_settled`.
    pub stamp: u64,
    pub is_settled: bool,
    pub size: u64,
    pub inode: u64,
    /// The [`identity`] of one that is ignored or unusually large, and so may be left out for lack of room.
    pub optional: Option<u64>,
}

/// How git and a checkpoint regard what is in a folder, unless git tracks it.
#[derive(Clone, Copy)]
enum Standing<'a> {
    Ordinary,
    /// With the count of the entries in the topmost ignored folder.
    Ignored(&'a AtomicU64),
    /// An ignored folder with too many files. Those directly in it are covered, and so is each of its
    /// subfolders that is small enough, if it `has_few`.
    Crowded {
        has_few: bool,
    },
    Rebuildable,
}

#[derive(Clone, Copy)]
struct Place<'a> {
    rules: &'a Rules<'a>,
    /// The top of the nearest repository, and what that tracks.
    repository: Option<(&'a Path, &'a OnceLock<Arc<Tracked>>)>,
    standing: Standing<'a>,
    depth: usize,
}

struct Survey<'a> {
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
    /// `None` if the project is over the limits. Of a repository that is, it tries the current subfolder alone.
    pub(super) fn survey(&self) -> Option<Vec<Found>> {
        let whole = (!self.is_narrowed.load(Relaxed)).then(|| self.survey_of(None)).flatten();
        whole.or_else(|| {
            let only = Some(&*self.current).filter(|only| *only != self.workspace.root())?;
            self.is_narrowed.store(true, Relaxed);
            self.survey_of(Some(only))
        })
    }

    fn survey_of(&self, only: Option<&Path>) -> Option<Vec<Found>> {
        let (root, top) = (self.workspace.root(), self.workspace.top());
        let home = home_folder().filter(|home| home.starts_with(root));
        let survey = Survey {
            checkpoints: self,
            only,
            home: home.as_deref(),
            started_ms: jiff::Timestamp::now().as_millisecond(),
            files: 0.into(),
            bytes: 0.into(),
        };
        let (rules, tracked) = (Rules::above(root, top), OnceLock::new());
        let repository = self.workspace.repository().map(|_| (top, &tracked));
        let place = Place { rules: &rules, repository, standing: Standing::Ordinary, depth: 0 };
        let mut found = survey.folder(root, place).filter(|_| !survey.is_over())?;
        let room = self.limits.tree.saturating_sub(survey.bytes.into_inner());
        leave_out_largest(&mut found, room.min(self.limits.tree / 2));
        Some(found)
    }
}

impl Survey<'_> {
    fn is_over(&self) -> bool {
        self.files.load(Relaxed) > MOST_FILES
            || self.bytes.load(Relaxed) > self.checkpoints.limits.tree
            || self.checkpoints.abandoned.load(Relaxed)
    }

    fn folder(&self, path: &Path, outer: Place) -> Option<Vec<Found>> {
        let (count, most) = match outer.standing {
            Standing::Ignored(count) => (count, MOST_IGNORED_FILES),
            Standing::Ordinary | Standing::Crowded { .. } | Standing::Rebuildable => {
                (&self.files, MOST_FILES)
            }
        };
        if self.is_over() || outer.depth > DEEPEST || count.load(Relaxed) > most {
            return None;
        }
        let named = |entry: DirEntry| (entry.file_name(), entry);
        let listed = fs::read_dir(path).ok()?.take(MOST_FILES as usize + 1);
        let mut entries: Vec<_> = listed.map(|it| it.map(named)).collect::<Result<_, _>>().ok()?;
        entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        count.fetch_add(entries.len() as u64, Relaxed);
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let (is_top, tracked) = (has(".git"), OnceLock::new());
        let rules = outer.rules.within(path, has(".gitignore"), is_top);
        let repository = if is_top { Some((path, &tracked)) } else { outer.repository };
        let place = Place { rules: &rules, repository, depth: outer.depth + 1, ..outer };
        let found: Vec<Found> = entries
            .into_par_iter()
            .filter_map(|(name, entry)| {
                let metadata = match entry.metadata() {
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => return None,
                    other => other.ok(),
                };
                let (seen, is_ignored) = match (&metadata, name.to_str()) {
                    (Some(metadata), Some(name)) => {
                        self.look(&path.join(name), name, metadata, place)
                    }
                    _ => (Seen::Gap(Gap::Unreadable, 0), false),
                };
                let name = name.into_string().unwrap_or_else(|name| name.to_string_lossy().into());
                Some(Found { name, mode: metadata.map_or(0, |it| it.mode()), is_ignored, seen })
            })
            .collect();
        let required = found.iter().map(|found| match found.seen {
            Seen::File(File { size, optional: None, .. }) => size,
            _ => 0,
        });
        self.bytes.fetch_add(required.sum(), Relaxed);
        Some(found)
    }

    /// Also says whether git ignores it.
    fn look(&self, path: &Path, name: &str, metadata: &Metadata, place: Place) -> (Seen, bool) {
        let (kind, count) = (version::kind(metadata.mode()), AtomicU64::new(0));
        let matches_rule = !matches!(place.standing, Standing::Ordinary)
            || place.rules.ignore(path, kind == FOLDER);
        let is_ignored = matches_rule && !self.is_tracked(path, place);
        let standing = match place.standing {
            _ if !matches_rule => Standing::Ordinary,
            Standing::Rebuildable => Standing::Rebuildable,
            _ if kind == FOLDER
                && rebuildable::is_tree(path, name, || place.rules.ignore(path, true)) =>
            {
                Standing::Rebuildable
            }
            Standing::Ordinary | Standing::Crowded { .. } => Standing::Ignored(&count),
            ignored => ignored,
        };
        let is_elsewhere = |only: &Path| !path.starts_with(only) && !only.starts_with(path);
        let gap = match kind {
            _ if name == ".git" => Gap::Git,
            FOLDER if path == self.checkpoints.own => Gap::Own,
            _ if self.only.is_some_and(is_elsewhere) => Gap::Elsewhere,
            _ if self.is_private(path, name) => Gap::Private,
            _ if is_ignored && matches!(standing, Standing::Rebuildable) => Gap::Rebuildable,
            FOLDER
                if is_ignored && matches!(place.standing, Standing::Crowded { has_few: false }) =>
            {
                Gap::Large
            }
            FOLDER => match self.subfolder(path, Place { standing, ..place }, &count) {
                Ok(inside) => return (Seen::Folder(inside), is_ignored),
                Err(gap) => gap,
            },
            FILE if metadata.len() > self.checkpoints.limits.file => Gap::Large,
            FILE | LINK => return (Seen::File(self.file(path, metadata, is_ignored)), is_ignored),
            _ => Gap::Unreadable,
        };
        (Seen::Gap(gap, identity(metadata)), is_ignored)
    }

    /// `count` is in `place` if this is the topmost ignored folder.
    fn subfolder(&self, path: &Path, place: Place, count: &AtomicU64) -> Result<Vec<Found>, Gap> {
        let crowded = || os::lock(&self.checkpoints.crowded);
        let is_ignored = matches!(place.standing, Standing::Ignored(_));
        if !(is_ignored && crowded().contains(path)) {
            let inside = self.folder(path, place);
            if count.load(Relaxed) <= MOST_IGNORED_FILES {
                return inside.ok_or(Gap::Unreadable);
            }
            crowded().insert(path.into());
        }
        let entries = fs::read_dir(path).map_err(|_| Gap::Unreadable)?.flatten();
        let is_folder = |entry: DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
        let kinds = Vec::from_iter(entries.take(MOST_IGNORED_FILES as usize + 1).map(is_folder));
        let standing = if kinds.len() as u64 <= MOST_IGNORED_FILES {
            let folders = kinds.iter().filter(|is_folder| **is_folder).count();
            // Each of them may take a long count, so this goes only one level down.
            let is_outermost = !path.parent().is_some_and(|parent| crowded().contains(parent));
            Standing::Crowded { has_few: folders <= FEW && is_outermost }
        } else if self.is_tracked(path, place) {
            Standing::Rebuildable
        } else {
            return Err(Gap::Large);
        };
        self.folder(path, Place { standing, ..place }).ok_or(Gap::Unreadable)
    }

    fn is_tracked(&self, path: &Path, place: Place) -> bool {
        let Some((top, tracked)) = place.repository else { return false };
        let tracked = tracked.get_or_init(|| match self.checkpoints.workspace.repository() {
            Some(own) if own.top() == top => own.tracked(),
            _ => Repository::at(top).tracked(),
        });
        tracked.reaches(below(top, path))
    }

    /// A home folder keeps credentials in more hidden places than any list could name.
    fn is_private(&self, path: &Path, name: &str) -> bool {
        self.home.is_some_and(|home| {
            let is_settings = name.starts_with('.') || ["Library", "snap"].contains(&name);
            let workspace = &self.checkpoints.workspace;
            is_settings && path.parent() == Some(home)
                || workspace.is_secret(path.strip_prefix(workspace.root()).unwrap_or(path))
        })
    }

    fn file(&self, path: &Path, metadata: &Metadata, is_ignored: bool) -> File {
        let (size, changed) = (metadata.len(), (metadata.ctime(), metadata.ctime_nsec()));
        let mut hasher = DefaultHasher::new();
        (path.as_os_str(), metadata.ino(), size, metadata.mtime(), metadata.mtime_nsec(), changed)
            .hash(&mut hasher);
        let age =
            self.started_ms - changed.0.saturating_mul(1000).saturating_add(changed.1 / 1_000_000);
        let tick = if changed.1 == 0 { SETTLED_MS_WITH_WHOLE_SECONDS } else { SETTLED_MS };
        File {
            stamp: hasher.finish(),
            is_settled: age > tick,
            size,
            inode: metadata.ino(),
            optional: (is_ignored || size > ORDINARY_BYTES).then(|| identity(metadata)),
        }
    }
}

/// Leaves out optional files, the largest first, until the others fit in `room` bytes.
fn leave_out_largest(found: &mut [Found], mut room: u64) {
    fn collect<'a>(found: &'a mut [Found], into: &mut Vec<(u64, u64, &'a mut Seen)>) {
        for Found { seen, .. } in found {
            match *seen {
                Seen::Folder(ref mut inside) => collect(inside, into),
                Seen::File(File { size, optional: Some(identity), .. }) => {
                    into.push((size, identity, seen))
                }
                Seen::File(_) | Seen::Gap(..) => {}
            }
        }
    }
    let mut optional = Vec::new();
    collect(found, &mut optional);
    optional.sort_by_key(|(size, ..)| *size);
    for (size, identity, seen) in optional {
        match room.checked_sub(size) {
            Some(rest) => room = rest,
            None => *seen = Seen::Gap(Gap::Large, identity),
        }
    }
}

/// Stays the same when a file or folder is moved, and not when a file is written.
pub fn identity(metadata: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    let content = (!metadata.is_dir()).then(|| (metadata.len(), metadata.modified().ok()));
    (metadata.ino(), metadata.created().ok(), content).hash(&mut hasher);
    hasher.finish()
}
