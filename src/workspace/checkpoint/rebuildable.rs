//! Dependency and build trees. Where git ignores one, no checkpoint copies it, as a tool can make it again.

use std::fs::{self, DirEntry};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use rayon::prelude::*;

use crate::os;
use crate::plain::is_listed;

const DEPENDENCIES: &str = "node_modules bower_components jspm_packages .pnpm-store .yarn .venv venv \
    site-packages __pypackages__ .eggs .pixi vendor Pods Carthage deps elm-stuff .terraform";
/// Folders that a build or a test run writes in.
const BUILDS: &str = "target build _build .build dist dist-newstyle obj DerivedData .gradle .stack-work \
    .dart_tool zig-cache .zig-cache zig-out .next .nuxt .output .svelte-kit .angular .turbo .vite \
    .parcel-cache .cache .ccache __pycache__ .pytest_cache .mypy_cache .ruff_cache .hypothesis .tox \
    .nox .direnv .nyc_output coverage htmlcov";
/// How long the trees are looked through after one command.
pub const TIMEOUT: Duration = Duration::from_secs(2);

/// Whether a folder called `name` holds what a tool can make again.
pub fn is_rebuildable(name: &str) -> bool {
    is_listed(DEPENDENCIES, name) || is_build(name)
}

fn is_build(name: &str) -> bool {
    is_listed(BUILDS, name) || name.starts_with("cmake-build-") || name.ends_with(".egg-info")
}

/// Whether the folder at `path` can be rebuilt, judged by its name or by a marker file that its
/// tool leaves. A name that is an ordinary word counts only if the folder `has_own_rule` that
/// ignores it.
pub fn is_tree(path: &Path, name: &str, has_own_rule: impl Fn() -> bool) -> bool {
    let is_word = name.bytes().all(|byte| byte.is_ascii_alphabetic());
    let marks = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta", "CMakeCache.txt"];
    is_rebuildable(name) && (!is_word || has_own_rule())
        || marks.iter().any(|mark| path.join(mark).exists())
}

/// Whether `path` is a build's output or a cache, or is in one.
pub fn is_build_output(path: &Path) -> bool {
    path.iter().filter_map(|name| name.to_str()).any(is_build)
}

/// The result of searching a tree for changes.
pub enum Search {
    /// A file that was written, or a folder from which something was removed.
    Changed(PathBuf),
    OutOfTime,
}

/// The first sign that something at or below `path` has changed `since`.
pub fn first_change(path: &Path, since: SystemTime, deadline: Instant) -> Option<Search> {
    let since = since.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let since = (since.as_secs() as i64, i64::from(since.subsec_nanos()));
    search(path, &path.symlink_metadata().ok()?, since, deadline, 0)
}

fn search(
    path: &Path,
    metadata: &fs::Metadata,
    since: (i64, i64),
    deadline: Instant,
    depth: usize,
) -> Option<Search> {
    let is_changed = |metadata: &fs::Metadata| (metadata.ctime(), metadata.ctime_nsec()) >= since;
    let mut inside = None;
    if metadata.is_dir() && depth < super::MAX_DEPTH {
        if Instant::now() > deadline {
            return Some(Search::OutOfTime);
        }
        let entries: Vec<DirEntry> = os::list_dir(path).collect();
        inside = entries.par_iter().find_map_any(|entry| {
            let metadata =
                entry.metadata().ok().filter(|found| found.is_dir() || is_changed(found))?;
            search(&entry.path(), &metadata, since, deadline, depth + 1)
        });
    }
    inside.or_else(|| is_changed(metadata).then(|| Search::Changed(path.into())))
}
