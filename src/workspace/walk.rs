//! The project's files as git would see them, whether or not it is a repository: those that are not
//! ignored, and those that git tracks although they are. stepglass's own data is never among them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::iter::{once, once_with};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ignore::overrides::Override;
use ignore::{DirEntry, WalkBuilder, WalkState};
use unicode_normalization::UnicodeNormalization;

use super::{FileError, ProjectPath, Workspace, below, globs};
use crate::git::{Repository, Tracked};
use crate::plain;

/// The longest glob in bytes. Braces are compiled by recursion.
const LONGEST_GLOB: usize = 1000;

impl Workspace {
    /// The regular files at or below `start`, relative to the project. They come in order of name, but
    /// for those that are tracked and ignored, or drafted, which come last. Links are not followed.
    ///
    /// `glob` is in .gitignore syntax, and may be relative to the project or to `start`.
    pub fn files(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
    ) -> Result<impl Iterator<Item = PathBuf> + use<'_>, FileError> {
        self.files_or_everything(start, glob, false)
    }

    /// Like [`Self::files`], or else `everything` but `.git`.
    pub fn files_or_everything(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
        everything: bool,
    ) -> Result<impl Iterator<Item = PathBuf> + use<'_>, FileError> {
        let walk = Arc::new(Walk::new(self, start, glob, everything)?);
        let sorted = |mut pass: WalkBuilder| pass.sort_by_file_name(Ord::cmp).build().flatten();
        let entries = Arc::clone(&walk).passes().flat_map(sorted);
        let is_wanted = |path: &&ProjectPath| {
            let absolute = self.absolute(path);
            absolute.starts_with(&walk.start) && walk.matches(&absolute, path.as_ref())
        };
        let present = self
            .drafts
            .iter()
            .filter(|(_, draft)| draft.as_ref().is_some_and(super::Version::is_file))
            .map(|(path, _)| path);
        let drafted = Vec::from_iter(present.filter(is_wanted).map(|path| path.as_str().into()));
        let on_disk = entries.filter_map(move |entry| walk.take(&entry).map(Path::to_owned));
        let is_drafted = |path: &Path| {
            let name = path.to_str().filter(|_| !self.drafts.is_empty());
            name.is_some_and(|name| self.drafts.contains_key(&ProjectPath::new(name)))
        };
        Ok(on_disk.filter(move |path| !is_drafted(path)).chain(drafted))
    }

    /// Visits the files of [`Self::files`], or `everything` but `.git`, in parallel and in no
    /// order. Each thread gets its own `visitor`, which is given the absolute and the relative path
    /// and says whether to go on.
    pub fn visit<V: FnMut(&Path, &Path) -> bool + Send>(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
        everything: bool,
        mut visitor: impl FnMut() -> V,
    ) -> Result<(), FileError> {
        let walk = &Arc::new(Walk::new(self, start, glob, everything)?);
        let has_quit = &AtomicBool::new(false);
        for pass in Arc::clone(walk).passes() {
            pass.build_parallel().run(|| {
                let mut visit = visitor();
                Box::new(move |entry| {
                    let Ok(entry) = entry else { return WalkState::Continue };
                    if walk.take(&entry).is_none_or(|relative| visit(entry.path(), relative)) {
                        return WalkState::Continue;
                    }
                    has_quit.store(true, Relaxed);
                    WalkState::Quit
                })
            });
            if has_quit.load(Relaxed) {
                break;
            }
        }
        Ok(())
    }
}

/// A walk in two passes: first the files that are not ignored, and then the tracked files that this
/// has missed.
pub(super) struct Walk<'a> {
    workspace: &'a Workspace,
    start: PathBuf,
    /// Whether the first pass takes ignored files too.
    everything: bool,
    /// The glob. It is applied to the results, as it would make the walker bring ignored files back.
    matcher: Override,
    /// Whether the glob ends in a name or a slash. `src` and `*/` mean all below, but `src/*` does not.
    is_plain: bool,
    pub(super) tracked: Arc<Tracked>,
    /// For each tracked file, whether a pass has come to it.
    is_seen: Vec<AtomicBool>,
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        workspace: &'a Workspace,
        start: &ProjectPath,
        glob: Option<&str>,
        everything: bool,
    ) -> Result<Self, FileError> {
        workspace.metadata(start)?.ok_or_else(|| FileError::Missing(start.to_string()))?;
        let start = workspace.absolute(start);
        let glob = glob.unwrap_or("");
        if glob.len() > LONGEST_GLOB {
            let cause = format!("it is over {LONGEST_GLOB} bytes long");
            return Err(FileError::Glob(plain::one_line(glob, 80), cause));
        } else if let Some(file) = start.ancestors().find_map(endless_ignore_file) {
            return Err(FileError::IgnoreFile(file.display().to_string()));
        } else if own_data().is_some_and(|data| start.starts_with(data)) {
            return Err(FileError::OwnData(start.display().to_string()));
        }
        let matcher = globs::matcher(glob, workspace.root())
            .map_err(|error| FileError::Glob(glob.into(), error.to_string()))?;
        let repository = workspace.repository().filter(|_| !everything);
        let tracked = repository.map(Repository::tracked).unwrap_or_default();
        let is_seen = tracked.paths().iter().map(|_| false.into()).collect();
        let is_plain = !glob.rsplit('/').next().unwrap_or(glob).contains('*')
            && !glob.contains([',', ' '])
            || !glob.contains('*');
        Ok(Self { workspace, start, everything, matcher, is_plain, tracked, is_seen })
    }

    /// The passes. Each entry of the first has to go through [`Self::take`] before the second is drawn.
    fn passes(self: Arc<Self>) -> impl Iterator<Item = WalkBuilder> {
        once(self.first_pass()).chain(once_with(move || self.second_pass()).flatten())
    }

    pub(super) fn first_pass(&self) -> WalkBuilder {
        let (mut pass, root) = (walker(&self.start, |_| true), self.workspace.root());
        if self.everything {
            pass = WalkBuilder::new(&self.start);
            pass.standard_filters(false).filter_entry(not_private());
        } else if self.workspace.repository().is_none() {
            // Only a repository has an edge at which to stop looking upwards for ignore files.
            pass.current_dir(root).add_ignore(root.join(".gitignore"));
            pass.require_git(false).parents(false);
        }
        pass
    }

    /// The pass over the tracked files that have not been seen, if there are any. It still honours
    /// `.ignore` files, which are there to hide tracked files from searches.
    fn second_pass(&self) -> Option<WalkBuilder> {
        let (top, start) = (self.workspace.top(), self.start.as_path());
        let (prefix, mut wanted) = (below(top, start), HashSet::new());
        for (path, is_seen) in self.tracked.paths().iter().zip(&self.is_seen) {
            if !is_seen.load(Relaxed) && path.starts_with(prefix) {
                let path = top.join(OsStr::from_bytes(path));
                let below_start = |step: &&Path| *step != start && step.starts_with(start);
                wanted.extend(path.ancestors().take_while(below_start).map(Path::to_owned));
            }
        }
        let has_any = !wanted.is_empty();
        let mut pass = walker(start, move |entry| wanted.contains(entry.path()));
        pass.git_ignore(false).git_exclude(false).git_global(false);
        has_any.then_some(pass)
    }

    /// Notes `entry` as seen, and returns its path in the project if it is a file that the glob matches.
    fn take<'e>(&self, entry: &'e DirEntry) -> Option<&'e Path> {
        if let Some(position) = self.tracked.position(below(self.workspace.top(), entry.path())) {
            self.is_seen[position].store(true, Relaxed);
        }
        entry.file_type().filter(|kind| kind.is_file())?;
        let relative = entry.path().strip_prefix(self.workspace.root()).ok()?;
        self.matches(entry.path(), relative).then_some(relative)
    }

    /// Whether the glob matches a file, given its absolute path and its path in the project.
    pub(super) fn matches(&self, absolute: &Path, relative: &Path) -> bool {
        let matches = |path: &Path| {
            // The glob is in the composed Unicode form too.
            let name = path.to_str().filter(|name| !name.is_ascii());
            let composed = name.map(|name| PathBuf::from(String::from_iter(name.nfc())));
            let path = composed.as_deref().unwrap_or(path);
            let mut folders = path.ancestors().skip(1).filter(|folder| *folder != Path::new(""));
            !self.matcher.matched(path, false).is_ignore()
                || (self.is_plain
                    && folders.any(|folder| self.matcher.matched(folder, true).is_whitelist()))
        };
        matches(relative) || absolute.strip_prefix(&self.start).is_ok_and(matches)
    }
}

pub(super) fn own_data() -> Option<PathBuf> {
    super::own_folders()?.data_dir().canonicalize().ok()
}

/// A filter that leaves out `.git` and stepglass's own data.
fn not_private() -> impl Fn(&DirEntry) -> bool + Send + Sync + 'static {
    let data = own_data().unwrap_or_default().into_os_string();
    move |entry| entry.file_name() != ".git" && entry.path().as_os_str() != data
}

/// A walk from `start` over the entries that are `wanted`, hidden ones included. It stays out of
/// private folders, and of those with an ignore file that cannot be read to its end.
fn walker(start: &Path, wanted: impl Fn(&DirEntry) -> bool + Send + Sync + 'static) -> WalkBuilder {
    let (is_public, mut walk) = (not_private(), WalkBuilder::new(start));
    walk.hidden(false).filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        let would_hang = || is_folder && endless_ignore_file(entry.path()).is_some();
        wanted(entry) && is_public(entry) && !would_hang()
    });
    walk
}

/// An ignore file in `folder` that is a pipe or a device. The walker would wait for ever on a pipe,
/// and fill the memory from `/dev/zero`.
pub fn endless_ignore_file(folder: &Path) -> Option<PathBuf> {
    let is_endless = |file: &PathBuf| {
        file.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
            && !file.canonicalize().is_ok_and(|target| target == Path::new("/dev/null"))
    };
    [".gitignore", ".ignore", ".rgignore"]
        .into_iter()
        .map(|name| folder.join(name))
        .find(is_endless)
}
