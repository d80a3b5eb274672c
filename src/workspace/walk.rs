//! The project's files as git would see them, whether or not it is a repository: those that are not
//! ignored, and those that git tracks although they are. stepglass's own data is never among them.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};
use unicode_normalization::UnicodeNormalization;

use super::{FileError, ProjectPath, Workspace};
use crate::git::Tracked;
use crate::plain;

/// The longest glob in bytes. Braces are compiled by recursion.
const LONGEST_GLOB: usize = 1000;

impl Workspace {
    /// The regular files at or below `start`, relative to the project. They come in order of name, but
    /// for those that are tracked and ignored, which come last. Links are not followed.
    ///
    /// `glob` is in .gitignore syntax, and may be relative to the project or to `start`.
    pub fn files(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
    ) -> Result<impl Iterator<Item = PathBuf> + use<'_>, FileError> {
        let (walk, filter) = self.walk(start, glob)?;
        let sorted = |mut walk: WalkBuilder| walk.sort_by_file_name(Ord::cmp).build().flatten();
        let missed = Arc::new(Missed::new(self));
        let (seen, top) = (Arc::clone(&missed), filter.top.clone());
        let usual = sorted(walk).inspect(move |entry| seen.cross_off(entry));
        let rest = std::iter::once_with(move || missed.walk(&top)).flatten().flat_map(sorted);
        Ok(usual.chain(rest).filter_map(move |entry| filter.take(&entry).map(Path::to_owned)))
    }

    /// Visits the files of [`Self::files`], or `everything` but `.git`, in parallel and in no
    /// order. Each thread gets its own `visitor`, which is given the absolute and the relative path
    /// and says whether to go on.
    pub fn visit<V>(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
        everything: bool,
        mut visitor: impl FnMut() -> V,
    ) -> Result<(), FileError>
    where
        V: FnMut(&Path, &Path) -> bool + Send,
    {
        let (mut walk, filter) = self.walk(start, glob)?;
        let missed = (!everything).then(|| Missed::new(self));
        if everything {
            let is_wanted = not_private();
            walk = WalkBuilder::new(&filter.top);
            walk.standard_filters(false).filter_entry(is_wanted);
        }
        let has_quit = AtomicBool::new(false);
        let mut run = |walk: WalkBuilder| {
            walk.build_parallel().run(|| {
                let (mut visit, filter, missed, has_quit) =
                    (visitor(), &filter, &missed, &has_quit);
                Box::new(move |entry| {
                    let Ok(entry) = entry else { return WalkState::Continue };
                    if let Some(missed) = missed {
                        missed.cross_off(&entry);
                    }
                    if filter.take(&entry).is_none_or(|relative| visit(entry.path(), relative)) {
                        return WalkState::Continue;
                    }
                    has_quit.store(true, Relaxed);
                    WalkState::Quit
                })
            })
        };
        run(walk);
        let missed = missed.as_ref().filter(|_| !has_quit.load(Relaxed));
        if let Some(rest) = missed.and_then(|missed| missed.walk(&filter.top)) {
            run(rest);
        }
        Ok(())
    }

    fn walk(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
    ) -> Result<(WalkBuilder, Filter<'_>), FileError> {
        if self.metadata(start)?.is_none() {
            return Err(FileError::Missing(start.to_string()));
        }
        let top = self.absolute(start);
        let glob = glob.map(|glob| glob.trim_start_matches("./")).unwrap_or("");
        if glob.len() > LONGEST_GLOB {
            let cause = format!("it is over {LONGEST_GLOB} bytes long");
            return Err(FileError::Glob(plain::one_line(glob, 80), cause));
        } else if let Some(file) = top.ancestors().find_map(endless_ignore_file) {
            return Err(FileError::IgnoreFile(file.display().to_string()));
        } else if own_data().is_some_and(|data| top.starts_with(data)) {
            return Err(FileError::OwnData(top.display().to_string()));
        }
        let matcher = OverrideBuilder::new(".")
            .add(&String::from_iter(glob.nfc()))
            .and_then(|builder| builder.build())
            .map_err(|error| FileError::Glob(glob.into(), error.to_string()))?;
        // Only a repository has an edge at which to stop looking upwards for ignore files.
        let in_repository = self.repository.is_some();
        let mut walk = WalkBuilder::new(&top);
        if !in_repository {
            walk.current_dir(&self.root).add_ignore(self.root.join(".gitignore"));
        }
        let is_wanted = not_private();
        walk.hidden(false).require_git(in_repository).parents(in_repository);
        walk.filter_entry(move |entry| is_wanted(entry) && !has_endless_ignore_file(entry));
        Ok((walk, Filter { root: &self.root, top, matcher, is_plain: !glob.contains('*') }))
    }
}

fn own_data() -> Option<PathBuf> {
    super::own_folders()?.data_dir().canonicalize().ok()
}

/// A filter that leaves out `.git` and stepglass's own data.
fn not_private() -> impl Fn(&DirEntry) -> bool + Send + Sync + 'static {
    let data = own_data().unwrap_or_default().into_os_string();
    move |entry| entry.file_name() != ".git" && entry.path().as_os_str() != data
}

/// The files that git tracks and that a walk has not come to.
struct Missed {
    top: PathBuf,
    tracked: Arc<Tracked>,
    is_seen: Vec<AtomicBool>,
}

impl Missed {
    fn new(workspace: &Workspace) -> Self {
        let tracked = workspace.repository().map(|git| git.tracked()).unwrap_or_default();
        let is_seen = tracked.paths().iter().map(|_| false.into()).collect();
        Self { top: workspace.top().into(), tracked, is_seen }
    }

    fn cross_off(&self, entry: &DirEntry) {
        let relative = super::below(&self.top, entry.path());
        if let Some(position) = self.tracked.position(relative) {
            self.is_seen[position].store(true, Relaxed);
        }
    }

    /// A walk from `start` over just those files, if there are any. It still honours `.ignore` files,
    /// which are there to hide tracked files from searches.
    fn walk(&self, start: &Path) -> Option<WalkBuilder> {
        let prefix = super::below(&self.top, start);
        let mut wanted = HashSet::new();
        for (path, is_seen) in self.tracked.paths().iter().zip(&self.is_seen) {
            if !is_seen.load(Relaxed) && path.starts_with(prefix) {
                let path = self.top.join(OsStr::from_bytes(path));
                let below_start = |step: &&Path| *step != start && step.starts_with(start);
                wanted.extend(path.ancestors().take_while(below_start).map(Path::to_owned));
            }
        }
        let (is_wanted, mut walk) = (not_private(), WalkBuilder::new(start));
        let has_any = !wanted.is_empty();
        walk.hidden(false).git_ignore(false).git_exclude(false).git_global(false);
        walk.filter_entry(move |entry| {
            wanted.contains(entry.path()) && is_wanted(entry) && !has_endless_ignore_file(entry)
        });
        has_any.then_some(walk)
    }
}

fn has_endless_ignore_file(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
        && endless_ignore_file(entry.path()).is_some()
}

/// An ignore file in `folder` that is a pipe or a device. The walker would wait for ever on a pipe,
/// and fill the memory from `/dev/zero`.
fn endless_ignore_file(folder: &Path) -> Option<PathBuf> {
    let is_endless = |file: &PathBuf| {
        file.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
            && !file.canonicalize().is_ok_and(|target| target == Path::new("/dev/null"))
    };
    [".gitignore", ".ignore"].into_iter().map(|name| folder.join(name)).find(is_endless)
}

/// Applies a glob to the results of a walk. Given to the walker itself, it would bring ignored
/// files back.
struct Filter<'a> {
    root: &'a Path,
    top: PathBuf,
    matcher: Override,
    /// Whether the glob has no `*`. `src` means all below it, but `src/*` does not.
    is_plain: bool,
}

impl Filter<'_> {
    /// Its path in the project, if it is a file that is wanted.
    fn take<'e>(&self, entry: &'e DirEntry) -> Option<&'e Path> {
        let relative = entry
            .path()
            .strip_prefix(self.root)
            .ok()
            .filter(|_| entry.file_type().is_some_and(|kind| kind.is_file()))?;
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
        (matches(relative) || entry.path().strip_prefix(&self.top).is_ok_and(matches))
            .then_some(relative)
    }
}
