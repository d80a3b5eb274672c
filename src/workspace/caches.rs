//! The files that tools keep for themselves. Undo covers them like any other, but nobody wants to read them.

use std::path::Path;

use super::{ProjectPath, Workspace};
use crate::plain::is_listed;

const NAMES: &str = "__pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .pytype .pyre .tox \
    .nox .benchmarks .ipynb_checkpoints .coverage .eslintcache .stylelintcache .nyc_output .parcel-cache \
    .turbo .vite .sass-cache node_modules .gradle .dart_tool .zig-cache .rspec_status .phpunit.cache \
    .phpunit.result.cache .DS_Store";
const ENDINGS: [&str; 4] = [".pyc", ".pyo", ".tsbuildinfo", ".egg-info"];
/// The files by which a tool marks a folder as its own.
const MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

impl ProjectPath {
    /// Whether its name, or that of a folder on the way, is one that caches have.
    pub fn is_named_as_cache(&self) -> bool {
        self.names()
            .any(|name| is_listed(NAMES, name) || ENDINGS.iter().any(|end| name.ends_with(end)))
    }
}

impl Workspace {
    /// Whether `path` is a cache or a part of one, by its name or a mark in a folder on the way.
    /// What git tracks never is.
    pub fn is_cache(&self, path: &ProjectPath) -> bool {
        let is_marked = |folder: ProjectPath| {
            MARKS.iter().any(|mark| self.root.join(&folder).join(Path::new(mark)).is_file())
        };
        let is_tracked = || {
            let whole = path.below(&self.subfolder());
            self.repository().is_some_and(|git| git.tracked().reaches(whole.as_str().as_bytes()))
        };
        (path.is_named_as_cache() || path.folders().chain([path.clone()]).any(is_marked))
            && !is_tracked()
    }
}
