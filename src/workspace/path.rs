//! Paths inside the project, and where a path that the model gave really leads.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{FileError, Workspace};
use crate::plain;

const LINK_LIMIT: usize = 40;
const LENGTH_LIMIT: usize = 4096;
/// The most folders in a path. A write takes time that is quadratic in their number.
const DEPTH_LIMIT: usize = 256;

/// A path inside the project, relative to it, with no link in it. The project is `.`. It has no `..`,
/// unless [`Self::relative_to`] has put some at its start.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ProjectPath(String);

impl ProjectPath {
    /// Wraps a path that is known to be normal already. An empty one is the top.
    pub fn new(path: &str) -> Self {
        Self(if path.is_empty() { "." } else { path }.into())
    }

    pub fn top() -> Self {
        Self::new(".")
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The entry called `name` in this folder. It may itself be a link.
    pub fn join(&self, name: &str) -> Self {
        Self(if self.0 == "." { name.into() } else { format!("{self}/{name}") })
    }

    /// The folders on the way to this path, from the top.
    pub fn folders(&self) -> impl Iterator<Item = Self> {
        self.0.match_indices('/').map(|(end, _)| Self(self.0[..end].into()))
    }

    /// The components of the path. The top has none.
    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.split('/').filter(|name| !matches!(*name, "" | "."))
    }

    /// The last component.
    pub fn name(&self) -> &str {
        self.names().last().unwrap_or(".")
    }

    /// Converts a path that is relative to `subfolder` to one that is relative to the top.
    pub fn below(&self, subfolder: &Self) -> Self {
        let mut names = Vec::from_iter(subfolder.names());
        for name in self.names() {
            match names.last() {
                Some(&last) if name == ".." && last != ".." => drop(names.pop()),
                _ => names.push(name),
            }
        }
        Self::new(&names.join("/"))
    }

    /// Converts a path that is relative to the top to one that is relative to `subfolder`. It
    /// starts with `..` if it is outside that.
    pub fn relative_to(&self, subfolder: &Self) -> Self {
        let pairs = self.names().zip(subfolder.names());
        let shared = pairs.take_while(|(name, other)| name == other).count();
        let upwards = subfolder.names().skip(shared).map(|_| "..");
        Self::new(&upwards.chain(self.names().skip(shared)).join("/"))
    }

    /// Whether the path starts with `..`.
    pub fn leads_up(&self) -> bool {
        self.names().next() == Some("..")
    }
}

impl AsRef<Path> for ProjectPath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

impl fmt::Display for ProjectPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Workspace {
    /// Where `given` really leads, if that is inside the project. It need not exist yet.
    pub fn resolve(&self, given: &str) -> Result<ProjectPath, FileError> {
        let named = || plain::clip(given, 200).into_owned();
        let invalid = |cause: &str| FileError::Io(named(), io::Error::other(cause));
        if given.len() > LENGTH_LIMIT {
            return Err(invalid("the path is too long"));
        }
        if given.contains(char::is_control) {
            return Err(invalid("the path holds a control character"));
        }
        // No shell expands it here, and a folder called `~` in the project is never what was meant.
        if given == "~" || given.starts_with("~/") {
            return Err(FileError::Outside(named()));
        }
        let resolved = follow_links(&self.root, given.as_ref());
        let resolved = resolved.ok_or_else(|| invalid("its links loop"))?;
        match resolved.strip_prefix(&self.root).map_err(|_| FileError::Outside(named()))?.to_str() {
            Some(path) if path.matches('/').count() > DEPTH_LIMIT => {
                Err(invalid(&format!("the path is over {DEPTH_LIMIT} folders deep")))
            }
            Some(path) => Ok(ProjectPath::new(path)),
            None => Err(invalid("it leads to a name that is not UTF-8")),
        }
    }

    /// Like [`Self::resolve`], but a link at the end of `given` is not followed.
    pub fn resolve_entry(&self, given: &str) -> Result<ProjectPath, FileError> {
        let path = Some(Path::new(given)).filter(|_| given.len() <= LENGTH_LIMIT);
        let parts = path.and_then(|path| path.parent()?.to_str().zip(path.file_name()?.to_str()));
        let Some((folder, name)) = parts else { return self.resolve(given) };
        let folder = self.resolve(folder)?;
        let stored = stored_name(&self.root.join(&folder), name.as_ref());
        Ok(folder.join(stored.to_str().unwrap_or(name)))
    }
}

/// Where `path` leads from `root` once all links are followed. `None` if they loop.
pub(super) fn follow_links(root: &Path, path: &Path) -> Option<PathBuf> {
    let mut resolved = root.to_owned();
    follow(&mut resolved, path, &mut 0).map(|()| resolved)
}

/// Walks `path` from `at`. Unlike `canonicalize` it goes on past parts that do not exist, and
/// follows a dangling link to where a write through it would land.
fn follow(at: &mut PathBuf, path: &Path, links: &mut usize) -> Option<()> {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(at.pop()),
            Component::RootDir | Component::Prefix(_) => at.push(component),
            Component::Normal(name) => {
                at.push(stored_name(at, name));
                if let Ok(target) = at.read_link() {
                    *links += 1;
                    if *links > LINK_LIMIT {
                        return None;
                    }
                    at.pop();
                    follow(at, &target, links)?;
                }
            }
        }
    }
    Some(())
}

/// `name` as `folder` spells it. An accent may be one character with its letter or two, as macOS
/// writes it, and nobody can see which. An entry with exactly that name comes first.
fn stored_name(folder: &Path, name: &OsStr) -> OsString {
    let other_form = || {
        let wanted = name.to_str().filter(|name| !name.is_ascii())?;
        folder.join(name).symlink_metadata().err()?;
        let names = folder.read_dir().ok()?.flatten().map(|entry| entry.file_name());
        names.filter(|name| name.to_str().is_some_and(|name| name.nfd().eq(wanted.nfd()))).min()
    };
    other_form().unwrap_or_else(|| name.into())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn paths_are_judged_by_where_they_lead() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        let root = top.join("app");
        std::fs::create_dir_all(root.join("src")).unwrap();
        symlink("src/real.rs", root.join("alias")).unwrap();
        symlink(&top, root.join("up")).unwrap();
        symlink("../absent", root.join("dangling")).unwrap();
        symlink("loop", root.join("loop")).unwrap();

        let workspace = Workspace::open(&root).unwrap();
        let absolute = format!("{}/src/a.rs", root.display());
        for (given, expected) in [
            ("", "."),
            ("./src/../new/a.rs", "new/a.rs"),
            ("alias", "src/real.rs"),
            ("up/app/b", "b"),
            (&absolute, "src/a.rs"),
        ] {
            assert_eq!(workspace.resolve(given).unwrap().as_str(), expected);
        }
        let sibling = format!("{}-old/a", root.display());
        for given in ["..", "new/../../a", "up/a", "dangling", "~/a", &sibling] {
            let outcome = workspace.resolve(given);
            assert!(matches!(outcome, Err(FileError::Outside(_))), "{given}");
        }
        for given in ["loop", "a\0b", "a\nb", &"a/".repeat(300), &"a".repeat(5000)] {
            assert!(matches!(workspace.resolve(given), Err(FileError::Io(..))));
        }
    }

    #[test]
    fn a_path_goes_from_the_top_to_a_subfolder_and_back() {
        let path = ProjectPath::new;
        for (whole, subfolder, seen) in [
            ("a.py", ".", "a.py"),
            ("api/v1/a.py", "api", "v1/a.py"),
            ("api-old/a.py", "api/v1", "../../api-old/a.py"),
            ("api", "api", "."),
            ("api", "api/v1", ".."),
        ] {
            assert_eq!(path(whole).relative_to(&path(subfolder)), path(seen));
            assert_eq!(path(seen).below(&path(subfolder)), path(whole));
        }
    }
}
