//! Runs a search over the project's files in parallel, and collects its hits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use crate::os;
use crate::syntax::LARGEST_SOURCE;
use crate::workspace::{FileError, ProjectPath, Text, Workspace, is_likely_secret};

/// The most hits that are kept for one file. The rest are only counted.
const KEPT_HITS: usize = 200;

/// The files to look in.
pub struct Scope<'a> {
    pub workspace: &'a Workspace,
    pub start: ProjectPath,
    pub glob: Option<&'a str>,
    /// The one likely secret that may be looked in.
    pub cleared: Option<&'a Path>,
    /// Whether to search ignored files too.
    pub everything: bool,
    /// Says when to stop, and keep what has been found so far.
    pub stop: &'a (dyn Fn() -> bool + Sync),
}

/// One matching line.
#[derive(Clone, Copy, Default)]
pub struct Hit {
    /// The line, counted from 1.
    pub line: usize,
    pub defines: bool,
    /// The index of the name that matched, if several were sought.
    pub name: usize,
}

/// Why a file may have hits that were not found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// It has the text, and could not be parsed or has no grammar.
    Unparsed,
    /// It is too large or unreadable, and was searched in part or not at all.
    Unread,
    /// It is not UTF-8, so it may hold the query in other bytes.
    Legacy,
}

/// The result of searching one file.
#[derive(Default)]
pub struct FileHits {
    pub path: PathBuf,
    pub count: usize,
    pub hits: Vec<Hit>,
    pub(super) gap: Option<Gap>,
}

/// The result of a search.
#[derive(Default)]
pub struct Findings {
    /// The files with hits, in order of path.
    pub files: Vec<FileHits>,
    /// How many files were searched to the end.
    pub searched: usize,
    /// The other files, in order of path.
    pub gaps: BTreeMap<Gap, Vec<String>>,
}

impl FileHits {
    /// Whether one of the hits is a definition.
    pub fn defines(&self) -> bool {
        self.hits.iter().any(|hit| hit.defines)
    }

    pub(super) fn missed(gap: Gap) -> Self {
        Self { gap: Some(gap), ..Self::default() }
    }

    /// The result for a source file that could not be read. One that is binary has none.
    pub(super) fn unread(path: &Path) -> Option<Self> {
        (path.metadata().ok()?.len() > LARGEST_SOURCE).then(|| Self::missed(Gap::Unread))
    }

    pub(super) fn add(&mut self, hit: Hit) {
        self.count += 1;
        if self.hits.len() < KEPT_HITS || (hit.defines && self.hits.len() < 2 * KEPT_HITS) {
            self.hits.push(hit);
        }
    }
}

impl Findings {
    pub fn count(&self) -> usize {
        self.files.iter().map(|file| file.count).sum()
    }

    fn add(&mut self, path: &Path, file: FileHits) {
        match file.gap {
            Some(gap) => self.gaps.entry(gap).or_default().push(path.display().to_string()),
            None => self.searched += 1,
        }
        if file.count > 0 {
            self.files.push(FileHits { path: path.into(), ..file });
        }
    }
}

impl<'a> Scope<'a> {
    /// A scope over all of `workspace`.
    pub fn of(workspace: &'a Workspace, stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        let start = ProjectPath::top();
        Self { workspace, start, glob: None, cleared: None, everything: false, stop }
    }

    /// Whether the file at `path` must not be shown. A private key is told by its content, so this
    /// is asked only where there are hits.
    pub(super) fn is_withheld(&self, path: &Path) -> bool {
        let inside = path.strip_prefix(self.workspace.root()).unwrap_or(path);
        self.cleared != Some(path) && self.workspace.is_secret(inside)
    }

    /// Searches every file in parallel. Each thread gets its own searcher, which is given absolute
    /// paths, and gives `None` for a file that the search is not for.
    pub(super) fn search_files<S: FnMut(&Path) -> Option<FileHits> + Send>(
        &self,
        make_searcher: impl Fn() -> S,
    ) -> Result<Findings, FileError> {
        let shared = &Mutex::new(Findings::default());
        self.workspace.visit(&self.start, self.glob, self.everything, || {
            let mut search = make_searcher();
            move |path: &Path, relative: &Path| {
                if (self.cleared == Some(path) || !is_likely_secret(relative))
                    && let Some(file) = search(path)
                    && (file.count == 0 || !self.is_withheld(path))
                {
                    os::lock(shared).add(relative, file);
                }
                !(self.stop)()
            }
        })?;
        let mut findings = std::mem::take(&mut *os::lock(shared));
        findings.files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        findings.gaps.values_mut().for_each(|paths| paths.sort_unstable());
        Ok(findings)
    }
}

/// Lets the threads of a search parse only one large file at a time, as a tree may take a hundred
/// times the room of its source.
#[derive(Default)]
pub struct ParseGate(Mutex<()>);

impl ParseGate {
    pub fn enter(&self, text: &Text) -> Option<MutexGuard<'_, ()>> {
        let is_large = text.body().len() > 256 << 10;
        is_large.then(|| os::lock(&self.0))
    }
}
