//! The project's paths that are most like a few typed letters.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

use crate::os;
use crate::workspace::{ProjectPath, Workspace};

const FRESH_FOR: Duration = Duration::from_secs(3);
const MAX_PATHS: usize = 50;

/// The files and folders, with when they were listed.
#[derive(Default)]
pub struct Paths(Mutex<Option<(Instant, Vec<String>)>>);

impl Paths {
    /// The paths that match `typed`, best first. A folder ends in a slash.
    pub fn like(&self, typed: &str, workspace: &Workspace) -> anyhow::Result<Vec<String>> {
        let mut held = os::lock(&self.0);
        let fresh = held.take().filter(|(when, _)| when.elapsed() < FRESH_FOR && !typed.is_empty());
        let (_, all) = held.insert(match fresh {
            Some(fresh) => fresh,
            None => list(workspace).map(|all| (Instant::now(), all))?,
        });
        let pattern =
            Pattern::new(typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let mut hits = pattern.match_list(&*all, &mut Matcher::new(Config::DEFAULT.match_paths()));
        hits.sort_by_key(|(path, _)| *path != typed);
        Ok(hits.into_iter().take(MAX_PATHS).map(|(path, _)| path.clone()).collect())
    }
}

/// All files and folders, with hidden, deep and long ones last.
fn list(workspace: &Workspace) -> anyhow::Result<Vec<String>> {
    let files = workspace.files(&ProjectPath::top(), None)?;
    let mut all = Vec::from_iter(files.flat_map(|path| path.into_os_string().into_string()));
    let folders = all.iter().flat_map(|path| path.match_indices('/').map(|(at, _)| &path[..=at]));
    all.extend(Vec::from_iter(BTreeSet::from_iter(folders).into_iter().map(String::from)));
    let depth = |path: &String| path.trim_end_matches('/').matches('/').count();
    all.sort_by_cached_key(|path| (path.starts_with('.'), depth(path), path.len()));
    Ok(all)
}
