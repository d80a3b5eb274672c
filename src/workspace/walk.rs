//! The project's files as git would see them, whether or not it is a repository.

use std::path::{Path, PathBuf};

use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder, WalkState};

use super::{FileError, ProjectPath, Workspace};
use crate::plain;

/// In bytes. Braces are compiled by recursion.
const LONGEST_GLOB: usize = 1000;

impl Workspace {
    /// The regular files at or below `start`, relative to the project and in order of name.
    /// Ignored files and `.git` are left out, and links are not followed.
    ///
    /// `glob` is in .gitignore syntax, and may be relative to the project or to `start`.
    pub fn files(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
    ) -> Result<impl Iterator<Item = PathBuf> + use<'_>, FileError> {
        let (mut walk, filter) = self.walk(start, glob)?;
        let entries = walk.sort_by_file_name(Ord::cmp).build().flatten();
        Ok(entries.filter_map(move |entry| filter.take(&entry).map(Path::to_owned)))
    }

    /// The same files, or `everything` but `.git`, in no order and on every core. Each thread gets a
    /// `visitor` of its own, which is given the absolute and the relative path, and says whether to go on.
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
        if everything {
            walk = WalkBuilder::new(&filter.top);
            walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git");
        }
        walk.build_parallel().run(|| {
            let (mut visit, filter) = (visitor(), &filter);
            Box::new(move |entry| {
                match entry
                    .iter()
                    .all(|it| filter.take(it).is_none_or(|relative| visit(it.path(), relative)))
                {
                    true => WalkState::Continue,
                    false => WalkState::Quit,
                }
            })
        });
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
            return Err(FileError::Glob(plain::gist(glob, 80), cause));
        } else if let Some(file) = top.ancestors().find_map(endless_ignore_file) {
            return Err(FileError::IgnoreFile(file.display().to_string()));
        }
        let matcher = OverrideBuilder::new(".")
            .add(glob)
            .and_then(|builder| builder.build())
            .map_err(|error| FileError::Glob(glob.into(), error.to_string()))?;
        // Only a repository has an edge at which to stop looking upwards for ignore files.
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        let mut walk = WalkBuilder::new(&top);
        if !in_repository {
            walk.current_dir(&self.root).add_ignore(self.root.join(".gitignore"));
        }
        walk.hidden(false).require_git(in_repository).parents(in_repository).filter_entry(
            |entry| {
                let is_folder = entry.file_type().is_some_and(|it| it.is_dir());
                entry.file_name() != ".git"
                    && !(is_folder && endless_ignore_file(entry.path()).is_some())
            },
        );
        Ok((walk, Filter { root: &self.root, top, matcher, is_plain: !glob.contains('*') }))
    }
}

/// The walker would wait for ever on a pipe, and fill the memory from a link to `/dev/zero`.
fn endless_ignore_file(folder: &Path) -> Option<PathBuf> {
    let is_endless = |file: &PathBuf| {
        file.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
            && !file.canonicalize().is_ok_and(|it| it == Path::new("/dev/null"))
    };
    [".gitignore", ".ignore"].into_iter().map(|name| folder.join(name)).find(is_endless)
}

/// Given to the walker itself, a glob would bring ignored files back.
struct Filter<'a> {
    root: &'a Path,
    top: PathBuf,
    matcher: Override,
    /// `src` means all below it, but `src/*` does not.
    is_plain: bool,
}

impl Filter<'_> {
    /// Its path in the project, if it is a file that is wanted.
    fn take<'e>(&self, entry: &'e DirEntry) -> Option<&'e Path> {
        let relative = entry
            .path()
            .strip_prefix(self.root)
            .ok()
            .filter(|_| entry.file_type().is_some_and(|it| it.is_file()))?;
        let matches = |path: &Path| {
            let mut folders = path.ancestors().skip(1).filter(|it| *it != Path::new(""));
            !self.matcher.matched(path, false).is_ignore()
                || (self.is_plain
                    && folders.any(|it| self.matcher.matched(it, true).is_whitelist()))
        };
        (matches(relative) || entry.path().strip_prefix(&self.top).is_ok_and(matches))
            .then_some(relative)
    }
}
