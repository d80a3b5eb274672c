//! What HEAD and the index hold at some paths, and what the latest commits say.

use std::collections::{HashMap, HashSet};

use super::{Repository, is_hash};

/// The most paths on one command line.
const PATHS_AT_ONCE: usize = 100;

/// What a commit or the index has at one path.
#[derive(Clone, PartialEq)]
pub struct Entry {
    /// The kind and the permissions, as git keeps them.
    pub mode: u32,
    pub object: String,
    /// Whether it is one side of a conflict in the index.
    pub is_unmerged: bool,
}

impl Repository {
    /// The files among `paths` that `commit` has.
    pub fn committed(&self, commit: &str, paths: &[&str]) -> Option<HashMap<String, Entry>> {
        let listed = is_hash(commit).then(|| self.list(&["ls-tree", "-r", commit], paths))??;
        let entry = |line: &str| {
            let (mode, _, object, path) = fields(line)?;
            Some((path, Entry { mode, object: object.into(), is_unmerged: false }))
        };
        listed.split_terminator('\0').map(entry).collect()
    }

    /// The files among `paths` that the index has.
    pub fn staged(&self, paths: &[&str]) -> Option<HashMap<String, Entry>> {
        let entry = |line: &str| {
            let (mode, object, stage, path) = fields(line)?;
            Some((path, Entry { mode, object: object.into(), is_unmerged: stage != "0" }))
        };
        self.list(&["ls-files", "--stage"], paths)?.split_terminator('\0').map(entry).collect()
    }

    /// The files among `paths` that are ignored and not tracked.
    pub fn ignored(&self, paths: &[&str]) -> Option<HashSet<String>> {
        let listed =
            self.list(&["ls-files", "--others", "--ignored", "--exclude-standard"], paths)?;
        Some(listed.split_terminator('\0').map(String::from).collect())
    }

    pub fn content(&self, entry: &Entry) -> Option<Vec<u8>> {
        is_hash(&entry.object).then(|| self.run(&["cat-file", "blob", &entry.object]))?
    }

    /// The subjects of the latest `count` commits that are no merges, latest first.
    pub fn subjects(&self, count: usize) -> Vec<String> {
        let most = format!("--max-count={count}");
        let lines = self.lines(&["rev-list", &most, "--no-merges", "--format=>%s", "HEAD", "--"]);
        lines.iter().filter_map(|line| line.strip_prefix('>')).map(String::from).collect()
    }

    /// Runs a `command` that lists some of `paths`, each with a NUL after it.
    fn list(&self, command: &[&str], paths: &[&str]) -> Option<String> {
        let (name, flags) = command.split_first()?;
        let mut listed = Vec::new();
        for some in paths.chunks(PATHS_AT_ONCE) {
            let start = ["--literal-pathspecs", name, "-z"];
            listed.extend(self.run(&[&start, flags, &["--"], some].concat())?);
        }
        Some(String::from_utf8_lossy(&listed).into())
    }
}

/// Splits a line of a listing into its mode, two more words and its path.
fn fields(line: &str) -> Option<(u32, &str, &str, String)> {
    let (about, path) = line.split_once('\t')?;
    let (mode, rest) = about.split_once(' ')?;
    let (second, third) = rest.split_once(' ')?;
    Some((u32::from_str_radix(mode, 8).ok()?, second, third, path.into()))
}
