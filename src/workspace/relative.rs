//! The same file, as it is named from the top of a project and from one of its subfolders.

use std::path::Path;

use super::{ProjectPath, Workspace, below, home_folder, ignores};

impl Workspace {
    /// The top of the repository that its project would be a part of, if it had no `.git` of its own.
    pub fn enclosing_repository(&self) -> Option<&Path> {
        let around = self.repository()?.top().parent()?;
        ignores::repository_top(around, home_folder().as_deref())
    }

    /// Where it is below its [`Self::top`].
    pub fn subfolder(&self) -> ProjectPath {
        joined(String::from_utf8_lossy(below(self.top(), &self.root)).split('/'))
    }
}

fn joined<'a>(names: impl Iterator<Item = &'a str>) -> ProjectPath {
    let names = Vec::from_iter(names.filter(|name| !name.is_empty()));
    if names.is_empty() { ProjectPath::top() } else { ProjectPath::within(None, &names.join("/")) }
}

impl ProjectPath {
    fn names(&self) -> impl Iterator<Item = &str> + Clone {
        self.as_str().split('/').filter(|name| *name != ".")
    }

    /// Its last component.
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
        joined(names.into_iter())
    }

    /// Converts a path that is relative to the top to one that is relative to `subfolder`. It
    /// starts with `..` if it is outside that.
    pub fn relative_to(&self, subfolder: &Self) -> Self {
        let shared =
            self.names().zip(subfolder.names()).take_while(|(own, its)| own == its).count();
        joined(subfolder.names().skip(shared).map(|_| "..").chain(self.names().skip(shared)))
    }

    pub fn leads_up(&self) -> bool {
        self.names().next() == Some("..")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_goes_from_the_top_to_a_subfolder_and_back() {
        let path = |text: &str| ProjectPath::within(None, text);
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
