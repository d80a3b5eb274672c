//! git's ignore rules, and which repository a folder belongs to.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::git::Repository;

/// The ignore files that bear on one folder, strongest first.
pub struct Rules<'a> {
    own: Vec<Gitignore>,
    outer: Option<&'a Rules<'a>>,
}

impl<'a> Rules<'a> {
    /// The rules of the folders above `folder`, up to the `top` of its repository.
    pub fn above(folder: &Path, top: &Path) -> Self {
        let above = folder.ancestors().skip(1).take_while(|above| above.starts_with(top));
        Self { own: above.flat_map(|above| read(above, true, above == top)).collect(), outer: None }
    }

    /// These rules with those of `folder` added. At the top of a repository only its own count.
    pub fn within(&'a self, folder: &Path, has_gitignore: bool, is_top: bool) -> Self {
        Self { own: read(folder, has_gitignore, is_top), outer: Some(self).filter(|_| !is_top) }
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let all =
            std::iter::successors(Some(self), |rules| rules.outer).flat_map(|rules| &rules.own);
        let mut verdicts = all.map(|rules| rules.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

fn read(folder: &Path, has_gitignore: bool, is_top: bool) -> Vec<Gitignore> {
    let parse = |file: &Path| {
        let mut builder = GitignoreBuilder::new(folder);
        // Opening a named pipe would wait for a writer.
        if file.is_file() {
            builder.add(file);
        }
        builder.build().ok()
    };
    let mut rules = Vec::new();
    if has_gitignore {
        rules.extend(parse(&folder.join(".gitignore")));
    }
    if is_top {
        rules.extend(parse(&Repository::at(folder).common_folder().join("info/exclude")));
        rules.push(GitignoreBuilder::new(folder).build_global().0);
    }
    rules.retain(|rules| !rules.is_empty());
    rules
}

/// The top of the repository that `folder` is a part of. A repository that ignores `folder` does not
/// count, and neither does one in the `home` folder or above it: that holds dotfiles, not the projects below it.
pub fn repository_top<'a>(folder: &'a Path, home: Option<&Path>) -> Option<&'a Path> {
    let top = folder.ancestors().find(|above| above.join(".git").exists())?;
    let mut below = folder.ancestors().take_while(|above| *above != top);
    let is_apart = top != folder
        && (super::below(top, folder).utf8_chunks().any(|chunk| !chunk.invalid().is_empty())
            || home.is_some_and(|home| home.starts_with(top))
            || below.any(|step| Rules::above(step, top).ignore(step, true)));
    (!is_apart).then_some(top)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_belongs_to_the_nearest_repository_that_wants_it() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path();
        for folder in [".git", "code/plain", "code/repo/.git", "code/repo/src", "code/repo/tmp/x"] {
            std::fs::create_dir_all(home.join(folder)).unwrap();
        }
        std::fs::write(home.join("code/repo/.gitignore"), "/tmp/\n").unwrap();
        for (folder, top) in [
            ("", Some("")),
            ("code/plain", None),
            ("code/repo", Some("code/repo")),
            ("code/repo/src", Some("code/repo")),
            ("code/repo/tmp/x", None),
        ] {
            let (folder, top) = (home.join(folder), top.map(|top| home.join(top)));
            assert_eq!(repository_top(&folder, Some(home)), top.as_deref(), "{folder:?}");
        }
    }
}
