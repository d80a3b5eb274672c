//! Tells the project's own modules from installed ones, by the names of its files and packages.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::occurrence::Module;
use crate::code::reading::read_lossy;
use crate::syntax;

/// The names of the project's own modules and packages.
#[derive(Default)]
pub struct Modules {
    /// The name of every source file without its extension, and of every folder on the way to one.
    names: HashSet<String>,
    /// The names that Python can import with nothing ahead of them.
    python_roots: HashSet<String>,
    /// The project's packages, as Cargo.toml, go.mod and package.json name them.
    packages: HashSet<String>,
    /// The crates that a Cargo.toml depends on.
    crates: HashSet<String>,
}

/// The name of a file or folder, up to its first dot.
fn stem(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()?.split('.').next()
}

/// The names by which other files import the file at `path`.
pub fn names_of(path: &Path) -> impl Iterator<Item = &str> {
    let stands_for_folder = matches!(stem(path), Some("__init__" | "index" | "mod"))
        || path.extension().is_some_and(|extension| extension == "go");
    let folder = path.parent().and_then(|folder| folder.file_name()?.to_str());
    stem(path).into_iter().chain(folder.filter(|_| stands_for_folder))
}

impl Modules {
    /// Collects the names from `files`, which are relative to `root`.
    pub fn of(root: &Path, files: &[PathBuf]) -> Self {
        let markers = files.iter().filter(|file| file.ends_with("__init__.py"));
        let python_packages: HashSet<&Path> = markers.filter_map(|file| file.parent()).collect();
        let is_root = |folder: &Path| folder == "" || !python_packages.contains(folder);
        let mut modules = Self::default();
        for file in files {
            modules.read_manifest(&root.join(file));
            let is_python = file.extension().is_some_and(|extension| extension == "py");
            for part in file.ancestors().filter(|_| syntax::code_language(file).is_some()) {
                modules.names.extend(stem(part).map(String::from));
                if is_python && part.parent().is_some_and(is_root) {
                    modules.python_roots.extend(stem(part).map(String::from));
                }
            }
        }
        modules
    }

    /// Notes the package that the file at `path` declares, if it is a manifest.
    fn read_manifest(&mut self, path: &Path) {
        if path.ends_with("Cargo.toml") {
            let manifest: toml::Table = read_lossy(path).parse().unwrap_or_default();
            let name = |section| manifest.get(section)?.get("name")?.as_str();
            self.packages
                .extend(name("lib").or(name("package")).map(|name| name.replace('-', "_")));
            let sections = manifest.iter().filter(|(section, _)| section.ends_with("dependencies"));
            let crates = sections.filter_map(|(_, crates)| crates.as_table()).flatten();
            self.crates.extend(crates.map(|(name, _)| name.replace('-', "_")));
        } else if path.ends_with("go.mod") {
            let manifest = read_lossy(path);
            let name = manifest.lines().find_map(|line| line.strip_prefix("module "));
            self.packages.extend(name.map(|name| name.trim().into()));
        } else if path.ends_with("package.json") {
            let manifest: serde_json::Value = read_lossy(path).parse().unwrap_or_default();
            self.packages.extend(manifest["name"].as_str().map(String::from));
        }
    }

    /// Whether the project has a source file or a folder of source files called `name`.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn is_in_package(&self, path: &str) -> bool {
        let mut rests = self.packages.iter().filter_map(|package| path.strip_prefix(package));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// Resolves a Python import such as `a.b` or `.b`.
    pub fn python(&self, path: &str) -> Module {
        let root = path.split('.').next().unwrap_or("");
        let name = path.rsplit('.').next().unwrap_or("").into();
        Module { name, is_outside: !root.is_empty() && !self.python_roots.contains(root) }
    }

    /// Resolves a JavaScript import such as `'./a/b.js'`, with its quotes.
    pub fn javascript(&self, quoted: &str) -> Module {
        let path = quoted.trim_matches(['\'', '"', '`']);
        let is_inside = path.starts_with(['.', '/', '~', '#', '$'])
            || path.starts_with("@/")
            || self.is_in_package(path)
            || path.split_once('/').is_some_and(|(root, rest)| {
                self.has(root.trim_start_matches('@'))
                    && self.has(rest.split(['/', '.']).next().unwrap_or(""))
            });
        let name = path.rsplit('/').next().and_then(|name| name.split('.').next()).unwrap_or("");
        Module { name: name.into(), is_outside: !is_inside }
    }

    /// Resolves a Rust path such as `a::b`, in a file whose text is `source`.
    pub fn rust(&self, path: &str, source: &str) -> Module {
        let mut parts = path.split("::").map(str::trim).filter(|part| !part.is_empty());
        let root = parts.next().unwrap_or("");
        let is_crate = matches!(root, "std" | "core" | "alloc") || self.crates.contains(root);
        let is_inside = matches!(root, "" | "crate" | "self" | "super")
            || root.starts_with(char::is_uppercase)
            || self.packages.contains(root)
            || [' ', '{', ';'].iter().any(|next| source.contains(&format!("mod {root}{next}")))
            || self.has(root) && !is_crate;
        Module { name: parts.last().unwrap_or(root).into(), is_outside: !is_inside }
    }

    /// Resolves a Go import such as `"example.com/a/b"`, with its quotes.
    pub fn go(&self, quoted: &str) -> Module {
        let path = quoted.trim_matches(['"', '`']);
        let name = path.rsplit('/').next().unwrap_or("");
        let is_inside = self.is_in_package(path)
            || self.packages.is_empty() && path.contains('.') && self.has(name);
        Module { name: name.into(), is_outside: !is_inside }
    }

    /// Resolves a Java import such as `a.b.C`, or a member of that.
    pub fn java(&self, path: &str) -> Module {
        let class = path.split('.').find(|part| part.starts_with(char::is_uppercase)).unwrap_or("");
        let is_standard = path.starts_with("java.") || path.starts_with("javax.");
        Module { name: class.into(), is_outside: is_standard || !self.has(class) }
    }
}
