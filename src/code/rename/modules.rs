//! Tells the project's own modules from installed ones, by the names of its files and packages.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::occurrence::Module;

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

/// The names by which other files import the file at `path`.
pub fn names_of(path: &Path) -> impl Iterator<Item = &str> {
    let stem = path.file_name().and_then(|name| name.to_str()?.split('.').next());
    let stands_for_folder = matches!(stem, Some("__init__" | "index" | "mod"))
        || path.extension().is_some_and(|extension| extension == "go");
    let folder = path.parent().and_then(|folder| folder.file_name()?.to_str());
    stem.into_iter().chain(folder.filter(|_| stands_for_folder))
}

fn package_name(file: &str, text: &str) -> Option<String> {
    match file {
        "Cargo.toml" => {
            let manifest: toml::Table = text.parse().ok()?;
            let name = |section| manifest.get(section)?.get("name")?.as_str();
            Some(name("lib").or(name("package"))?.replace('-', "_"))
        }
        "go.mod" => Some(text.lines().find_map(|line| line.strip_prefix("module "))?.trim().into()),
        _ => Some(
            serde_json::from_str::<serde_json::Value>(text).ok()?.get("name")?.as_str()?.into(),
        ),
    }
}

fn dependencies(manifest: &str) -> Vec<String> {
    let manifest: toml::Table = manifest.parse().unwrap_or_default();
    let sections = manifest.iter().filter(|(section, _)| section.ends_with("dependencies"));
    let names = sections.filter_map(|(_, crates)| crates.as_table()).flat_map(toml::Table::keys);
    names.map(|name| name.replace('-', "_")).collect()
}

impl Modules {
    /// Collects the names from `files`, which are relative to `root`.
    pub fn of(root: &Path, files: &[PathBuf]) -> Self {
        let python_packages: HashSet<_> = files
            .iter()
            .filter(|file| file.ends_with("__init__.py"))
            .filter_map(|file| file.parent())
            .collect();
        let mut modules = Self::default();
        for file in files {
            if let Some(name @ ("Cargo.toml" | "go.mod" | "package.json")) =
                file.file_name().and_then(|name| name.to_str())
            {
                let text = crate::code::read(&root.join(file)).unwrap_or_default();
                modules.packages.extend(package_name(name, &text.lossy()));
                modules.crates.extend(dependencies(&text.lossy()));
            } else if crate::syntax::code_language(file).is_some() {
                let is_python = file.extension().is_some_and(|extension| extension == "py");
                for part in file.ancestors() {
                    let Some(name) =
                        part.file_name().and_then(|name| name.to_str()?.split('.').next())
                    else {
                        continue;
                    };
                    modules.names.insert(name.into());
                    if is_python
                        && part.parent().is_some_and(|folder| {
                            folder == Path::new("") || !python_packages.contains(folder)
                        })
                    {
                        modules.python_roots.insert(name.into());
                    }
                }
            }
        }
        modules
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn is_in_package(&self, path: &str) -> bool {
        self.packages.iter().any(|package| {
            path.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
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
        let is_inside = matches!(root, "" | "crate" | "self" | "super")
            || root.starts_with(char::is_uppercase)
            || self.packages.contains(root)
            || [' ', '{', ';'].iter().any(|next| source.contains(&format!("mod {root}{next}")))
            || self.has(root)
                && !matches!(root, "std" | "core" | "alloc")
                && !self.crates.contains(root);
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
        let is_outside =
            path.starts_with("java.") || path.starts_with("javax.") || !self.has(class);
        Module { name: class.into(), is_outside }
    }
}
