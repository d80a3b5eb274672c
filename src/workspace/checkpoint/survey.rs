//! Walks the project and looks at each file's metadata, without reading any. This is nearly all
//! that a checkpoint of an unchanged project costs.
//!
//! The `ignore` crate's walker would not say what it passes over, and a checkpoint has to: a file
//! that was only ignored before a command must not be taken for one that the command made.

use std::fs::{self, DirEntry};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::Checkpoints;
use super::listing::Gap;
use crate::workspace::version::{self, FILE, FOLDER, LINK};

pub const MOST_FILES: u64 = 250_000;
pub const DEEPEST: usize = 100;
/// A file that changed more recently could change again within one tick of its timestamps.
const SETTLED_MS: i64 = 50;
const SETTLED_MS_WITH_WHOLE_SECONDS: i64 = 2500;

pub struct Found {
    pub name: String,
    pub mode: u32,
    pub seen: Seen,
}

pub enum Seen {
    /// A file or a link. Its `stamp` changes whenever it does, once it has `settled`.
    File {
        stamp: u64,
        size: u64,
        settled: bool,
    },
    /// In order of name.
    Folder(Vec<Found>),
    Gap(Gap, u64),
}

/// The ignore files that bear on one folder, strongest first.
struct Rules<'a> {
    own: Vec<Gitignore>,
    outer: Option<&'a Rules<'a>>,
}

struct Survey<'a> {
    checkpoints: &'a Checkpoints,
    started_ms: i64,
    files: AtomicU64,
    bytes: AtomicU64,
}

impl Checkpoints {
    /// `None` if the project is over the limits.
    pub(super) fn survey(&self) -> Option<Vec<Found>> {
        let root = self.workspace.root();
        let started_ms = jiff::Timestamp::now().as_millisecond();
        let survey = Survey { checkpoints: self, started_ms, files: 0.into(), bytes: 0.into() };
        // Only a repository has an edge at which to stop looking upwards for ignore files.
        let is_top = |folder: &Path| folder.join(".git").exists();
        let above = root.ancestors().position(is_top).unwrap_or(0);
        let folders = root.ancestors().skip(1).take(above);
        let own = folders.flat_map(|folder| rules_of(folder, true, is_top(folder))).collect();
        survey.folder(root, &Rules { own, outer: None }, 0).filter(|_| !survey.is_over())
    }
}

impl Survey<'_> {
    fn is_over(&self) -> bool {
        self.files.load(Relaxed) > MOST_FILES
            || self.bytes.load(Relaxed) > self.checkpoints.limits.tree
            || self.checkpoints.abandoned.load(Relaxed)
    }

    fn folder(&self, path: &Path, outer: &Rules, depth: usize) -> Option<Vec<Found>> {
        if self.is_over() || depth > DEEPEST {
            return None;
        }
        let named = |entry: DirEntry| (entry.file_name(), entry);
        let listed = fs::read_dir(path).ok()?.take(MOST_FILES as usize + 1);
        let mut entries: Vec<_> = listed.map(|it| it.map(named)).collect::<Result<_, _>>().ok()?;
        entries.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        self.files.fetch_add(entries.len() as u64, Relaxed);
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let is_top = has(".git");
        let rules = Rules {
            own: rules_of(path, has(".gitignore"), is_top),
            outer: Some(outer).filter(|_| !is_top),
        };
        let found: Vec<Found> = entries
            .into_par_iter()
            .filter_map(|(name, entry)| {
                let metadata = match entry.metadata() {
                    Err(error) if error.kind() == std::io::ErrorKind::NotFound => return None,
                    other => other.ok(),
                };
                let seen = match &metadata {
                    Some(metadata) if name.to_str().is_some() => {
                        self.look(&path.join(&name), metadata, &rules, depth)
                    }
                    _ => Seen::Gap(Gap::Unreadable, 0),
                };
                let name = name.into_string().unwrap_or_else(|name| name.to_string_lossy().into());
                Some(Found { name, mode: metadata.map_or(0, |it| it.mode()), seen })
            })
            .collect();
        let size = |found: &Found| if let Seen::File { size, .. } = found.seen { size } else { 0 };
        self.bytes.fetch_add(found.iter().map(size).sum(), Relaxed);
        Some(found)
    }

    fn look(&self, path: &Path, metadata: &fs::Metadata, rules: &Rules, depth: usize) -> Seen {
        let (size, changed) = (metadata.len(), (metadata.ctime(), metadata.ctime_nsec()));
        let mut hasher = DefaultHasher::new();
        (path.as_os_str(), metadata.ino(), size, metadata.mtime(), metadata.mtime_nsec(), changed)
            .hash(&mut hasher);
        let stamp = hasher.finish();
        let gap = match version::kind(metadata.mode()) {
            _ if path.as_os_str().as_encoded_bytes().ends_with(b"/.git") => Gap::Git,
            FOLDER if path == self.checkpoints.own => Gap::Own,
            _ if rules.ignore(path, metadata.is_dir()) => Gap::Ignored,
            FOLDER => match self.folder(path, rules, depth + 1) {
                Some(inside) => return Seen::Folder(inside),
                None => Gap::Unreadable,
            },
            FILE if size > self.checkpoints.limits.file => Gap::Large,
            FILE | LINK => {
                let age = self.started_ms
                    - changed.0.saturating_mul(1000).saturating_add(changed.1 / 1_000_000);
                let settled =
                    age > if changed.1 == 0 { SETTLED_MS_WITH_WHOLE_SECONDS } else { SETTLED_MS };
                return Seen::File { stamp, size, settled };
            }
            _ => Gap::Unreadable,
        };
        Seen::Gap(gap, identity(metadata))
    }
}

/// Stays the same when a file or folder is moved, and not when a file is written.
pub fn identity(metadata: &fs::Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    let content = (!metadata.is_dir()).then(|| (metadata.len(), metadata.modified().ok()));
    (metadata.ino(), metadata.created().ok(), content).hash(&mut hasher);
    hasher.finish()
}

impl Rules<'_> {
    fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let all =
            std::iter::successors(Some(self), |rules| rules.outer).flat_map(|rules| &rules.own);
        let mut verdicts = all.map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// `is_top` if `folder` is the top of a repository.
fn rules_of(folder: &Path, has_gitignore: bool, is_top: bool) -> Vec<Gitignore> {
    let read = |name: &str| {
        let mut builder = GitignoreBuilder::new(folder);
        // Opening a named pipe would wait for a writer.
        Some(folder.join(name)).filter(|it| it.is_file()).and_then(|it| builder.add(it));
        builder.build().ok()
    };
    let mut rules = Vec::from_iter(has_gitignore.then(|| read(".gitignore")).flatten());
    if is_top {
        rules.extend(read(".git/info/exclude"));
        rules.push(GitignoreBuilder::new(folder).build_global().0);
    }
    rules.retain(|rules| !rules.is_empty());
    rules
}
