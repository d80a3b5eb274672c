//! Finds things in source code: text, patterns of syntax, and the definitions and uses of names.
//! It only reads. A search runs on every core, and keeps no more than where its hits are.

mod definitions;
mod dependencies;
mod grouping;
mod impact;
mod macros;
mod map;
mod nearest;
mod paths;
mod pattern;
mod rename;
mod rewrite;
mod symbols;
mod text;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::fs::OFlags;

pub use definitions::{Definition, DefinitionKind, definitions};
pub use dependencies::dependencies;
pub use impact::note_impact;
pub use map::Map;
pub use paths::Paths;
pub use pattern::Patterns;
pub use rename::{Modules, Rename, Request};
pub use symbols::{has_word, last_name};
pub use text::{TextQuery, is_beyond_ascii};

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
#[derive(Clone, Copy)]
pub struct Hit {
    /// The line, counted from 1.
    pub line: usize,
    pub defines: bool,
    /// The index of the name that matched, if several were sought.
    pub name: usize,
}

#[derive(Default)]
pub struct FileHits {
    pub path: PathBuf,
    pub count: usize,
    pub hits: Vec<Hit>,
}

/// The result of a search.
#[derive(Default)]
pub struct Findings {
    /// The files with hits, in order of path.
    pub files: Vec<FileHits>,
    pub searched: usize,
    /// Files that have the text, and that could not be parsed or have no grammar.
    pub unparsed: Vec<String>,
    /// Files that are too large or unreadable, and were searched in part or not at all.
    pub passed_over: Vec<String>,
    /// Files that are not UTF-8, if the query is not all ASCII.
    pub legacy: Vec<String>,
}

/// The result of searching one file.
enum FileResult {
    /// It is not a file that this search is for.
    Skipped,
    Unparsed,
    /// It could be read only in part. It holds the hits up to there.
    Partial(FileHits),
    /// It is not UTF-8, so it may hold the query in other bytes.
    Legacy(FileHits),
    Searched(FileHits),
}

impl FileResult {
    /// The result for a source file that [`read`] refuses.
    fn unread(path: &Path) -> Self {
        match path.metadata().is_ok_and(|file| file.len() > LARGEST_SOURCE) {
            true => Self::Partial(FileHits::default()),
            false => Self::Skipped,
        }
    }
}

impl FileHits {
    fn add(&mut self, hit: Hit) {
        self.count += 1;
        if self.hits.len() < KEPT_HITS || (hit.defines && self.hits.len() < 2 * KEPT_HITS) {
            self.hits.push(hit);
        }
    }
}

impl Hit {
    fn at(line: usize) -> Self {
        Self { line, defines: false, name: 0 }
    }
}

impl Findings {
    pub fn count(&self) -> usize {
        self.files.iter().map(|file| file.count).sum()
    }
}

impl<'a> Scope<'a> {
    /// A scope over all of `workspace`.
    pub fn of(workspace: &'a Workspace, stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self {
            workspace,
            start: ProjectPath::top(),
            glob: None,
            cleared: None,
            everything: false,
            stop,
        }
    }

    /// Searches every file in parallel. Each thread gets its own `make_searcher`, which is given absolute
    /// paths.
    fn search_files<L: FnMut(&Path) -> FileResult + Send>(
        &self,
        make_searcher: impl Fn() -> L,
    ) -> Result<Findings, FileError> {
        let (findings, searched) = (Mutex::new(Findings::default()), AtomicUsize::new(0));
        let (shared, counter) = (&findings, &searched);
        self.workspace.visit(&self.start, self.glob, self.everything, || {
            let mut search = make_searcher();
            move |path: &Path, relative: &Path| {
                let lock = || os::lock(shared);
                let may_search = self.cleared == Some(path) || !is_likely_secret(relative);
                let result = if may_search { search(path) } else { FileResult::Skipped };
                // A private key is told by its content, which is read only where there are hits.
                let has_hits = matches!(&result, FileResult::Partial(file) | FileResult::Legacy(file) | FileResult::Searched(file) if file.count > 0);
                let is_withheld = has_hits && self.cleared != Some(path) && self.workspace.is_secret(relative);
                let result = if is_withheld { FileResult::Skipped } else { result };
                match result {
                    FileResult::Skipped => {}
                    FileResult::Unparsed => lock().unparsed.push(relative.display().to_string()),
                    FileResult::Partial(_) => lock().passed_over.push(relative.display().to_string()),
                    FileResult::Legacy(_) => lock().legacy.push(relative.display().to_string()),
                    FileResult::Searched(_) => _ = counter.fetch_add(1, Relaxed),
                }
                if let FileResult::Partial(file) | FileResult::Legacy(file) | FileResult::Searched(file) = result
                    && file.count > 0
                {
                    lock().files.push(FileHits { path: relative.into(), ..file });
                }
                !(self.stop)()
            }
        })?;
        let mut findings = findings.into_inner().unwrap_or_else(PoisonError::into_inner);
        findings.files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
        findings.unparsed.sort_unstable();
        findings.passed_over.sort_unstable();
        findings.legacy.sort_unstable();
        Ok(Findings { searched: searched.into_inner(), ..findings })
    }
}

/// Lets the threads of a search parse only one large file at a time, as a tree may take a hundred
/// times the room of its source.
#[derive(Default)]
struct ParseGate(Mutex<()>);

impl ParseGate {
    fn enter(&self, text: &Text) -> Option<MutexGuard<'_, ()>> {
        let is_large = text.body().len() > 256 << 10;
        is_large.then(|| os::lock(&self.0))
    }
}

/// Reads a source file. `None` for a binary file, and for one that is too large.
pub fn read(path: &Path) -> Option<Text> {
    let mut file = os::open_regular(path, OFlags::empty()).ok()?;
    let size = Some(file.metadata().ok()?.len()).filter(|&size| size <= LARGEST_SOURCE)?;
    let mut bytes = Vec::with_capacity(size as usize);
    std::io::Read::read_to_end(&mut file, &mut bytes).ok()?;
    Text::decode(&bytes)
}

/// `text` for a parser: every byte keeps its offset, and one that is not UTF-8 becomes a question
/// mark.
pub fn source(text: &Text) -> String {
    masked(text.body(), '?')
}

/// `bytes` with `mask`, which is ASCII, for each one that is not UTF-8.
pub fn masked(bytes: &[u8], mask: char) -> String {
    let mut masked = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        masked.push_str(chunk.valid());
        masked.extend(chunk.invalid().iter().map(|_| mask));
    }
    masked
}

/// Whether `path` is a test, an example or generated code, which is seldom what is sought first.
pub fn is_peripheral(path: &Path) -> bool {
    let signs = "test tests testing spec specs example examples fixtures vendor third dist min bench benches benchmarks docs doc generated";
    let path = path.to_string_lossy().to_lowercase();
    path.split(|ch: char| !ch.is_alphanumeric()).any(|word| crate::plain::is_listed(signs, word))
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| !is_name_byte(byte)).filter(|word| word.len() > 2)
}
