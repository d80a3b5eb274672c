//! What a walk leaves out, so that a search or a listing can say so.

use std::collections::HashSet;
use std::path::Path;

use super::ignores::Rules;
use super::walk::{Walk, own_data};
use super::{ProjectPath, Workspace, below, is_likely_secret};
use crate::os;

/// Through how many entries a quick look goes, and a thorough one.
const QUICK: usize = 2000;
const THOROUGH: usize = 20_000;
/// A look that runs out of entries has still seen all that is less deep.
const DEPTHS: [usize; 3] = [usize::MAX, 3, 1];

/// Paths in the project, the shallowest first, and with a glob the files ahead of the folders. A folder's ends in a slash.
#[derive(Debug, Default, PartialEq)]
pub struct PassedOver {
    pub ignored: Vec<String>,
    pub links: Vec<String>,
    /// The files that are listed, and that a search leaves out by their names.
    pub secrets: Vec<String>,
    /// Whether one of the ignored folders holds installed packages or a build.
    pub has_bulk: bool,
    /// Whether there was too much to look at all of it.
    pub is_partial: bool,
}

impl Workspace {
    /// Whether git's rules ignore `path`, or a folder that it is in.
    pub fn is_ignored(&self, path: &ProjectPath) -> bool {
        path.folders().chain([path.clone()]).any(|step| {
            let place = self.absolute(&step);
            Rules::above(&place, self.top()).ignore(&place, place.is_dir())
        })
    }

    /// What [`Self::files`] leaves out that `glob` might have matched. Caches that hold no source are not named.
    pub fn passed_over(
        &self,
        start: &ProjectPath,
        glob: Option<&str>,
        is_thorough: bool,
    ) -> PassedOver {
        let Ok(walk) = Walk::new(self, start, glob, false) else { return PassedOver::default() };
        let mut found = PassedOver::default();
        for depth in DEPTHS {
            if self.look(&walk, depth, if is_thorough { THOROUGH } else { QUICK }, &mut found) {
                break;
            }
            found.is_partial = true;
        }
        let rank = |name: &String| {
            (
                glob.is_some() && name.ends_with('/'),
                Path::new(name).components().count(),
                name.clone(),
            )
        };
        for list in [&mut found.ignored, &mut found.links, &mut found.secrets] {
            list.sort_by_cached_key(rank);
            list.dedup();
        }
        found
    }

    /// Adds what `walk` leaves out down to `depth` and among its first `most` entries. Says whether those were all.
    fn look(&self, walk: &Walk, depth: usize, most: usize, found: &mut PassedOver) -> bool {
        let pass = walk.first_pass().max_depth(Some(depth)).sort_by_file_name(Ord::cmp).build();
        let entries = Vec::from_iter(pass.flatten().take(most));
        let visited: HashSet<&Path> = entries.iter().map(|entry| entry.path()).collect();
        let end = entries.get(most - 1).map(|last| last.path());
        let is_folder =
            |entry: &&ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
        let folders = entries.iter().filter(is_folder).filter(|folder| folder.depth() < depth);
        let mut children = Vec::from_iter(
            folders
                .flat_map(|folder| os::list_dir(folder.path()))
                .map(|child| (child.path(), child)),
        );
        children.retain(|(path, _)| end.is_none_or(|end| path.as_path() <= end));
        let data = own_data();
        for (path, child) in children {
            let (Ok(kind), Ok(relative)) = (child.file_type(), path.strip_prefix(self.root()))
            else {
                continue;
            };
            let is_tracked = || {
                walk.tracked.position(below(self.top(), &path)).is_some()
                    && !has_own_ignore_file(&path)
            };
            let list = match visited.contains(path.as_path()) || is_tracked() {
                true if kind.is_symlink() => &mut found.links,
                true if kind.is_file() && is_likely_secret(relative) => &mut found.secrets,
                true => continue,
                false => &mut found.ignored,
            };
            let (name, is_folder) = (ProjectPath::new(&relative.to_string_lossy()), path.is_dir());
            let is_private = child.file_name() == ".git" || data.as_ref() == Some(&path);
            let is_trivial = name.is_named_as_cache() && name.name() != "node_modules";
            if !is_private && !is_trivial && (is_folder || walk.matches(&path, relative)) {
                list.push(format!("{name}{}", if is_folder { "/" } else { "" }));
                found.has_bulk |= kind.is_dir() && self.is_cache(&name);
            }
        }
        end.is_none()
    }
}

/// Whether an `.ignore` file bears on `path`. Unlike git's rules, it hides tracked files too.
fn has_own_ignore_file(path: &Path) -> bool {
    path.ancestors().skip(1).any(|folder| folder.join(".ignore").is_file())
}
