//! The project's files as git would see them, whether or not it is a repository.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::overrides::OverrideBuilder;

use super::{FileError, ProjectPath, Workspace};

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
        if self.metadata(start)?.is_none() {
            return Err(FileError::Missing(start.to_string()));
        }
        let top = self.absolute(start);
        // Given to the walker, a glob would bring ignored files back.
        let glob = glob.map(|glob| glob.trim_start_matches("./")).unwrap_or("");
        // `src` means all below it, but `src/*` does not.
        let glob_is_plain = !glob.contains('*');
        let filter = OverrideBuilder::new(".")
            .add(glob)
            .and_then(|builder| builder.build())
            .map_err(|error| FileError::Glob(glob.into(), error.to_string()))?;
        // Only a repository has an edge at which to stop looking upwards for ignore files.
        let in_repository = self.root.ancestors().any(|folder| folder.join(".git").exists());
        let mut walk = WalkBuilder::new(&top);
        if !in_repository {
            walk.current_dir(&self.root).add_ignore(self.root.join(".gitignore"));
        }
        let walk = walk
            .hidden(false)
            .require_git(in_repository)
            .parents(in_repository)
            .filter_entry(|entry| entry.file_name() != ".git")
            .sort_by_file_name(Ord::cmp)
            .build();
        Ok(walk.flatten().filter_map(move |entry| {
            let relative = entry.path().strip_prefix(&self.root).ok()?;
            let below = entry.path().strip_prefix(&top).ok()?;
            let matches = |path: &Path| {
                let mut folders = path.ancestors().skip(1).filter(|it| *it != Path::new(""));
                !filter.matched(path, false).is_ignore()
                    || (glob_is_plain && folders.any(|it| filter.matched(it, true).is_whitelist()))
            };
            let wanted = entry.file_type()?.is_file() && (matches(relative) || matches(below));
            wanted.then(|| relative.to_owned())
        }))
    }
}
