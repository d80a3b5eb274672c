//! What git knows of a repository: where its top is, which files it tracks, and where its branch and
//! stash stand. Only git's plumbing is run. It changes nothing, and the programs that a repository's
//! config could start are turned off. Without git, or with a broken repository, nothing is known.

mod contents;
mod guarded;

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

pub use contents::Entry;
pub use guarded::Guarded;

use crate::os;

/// The variables that keep a partial clone from fetching an object that it lacks.
const NO_FETCH: [(&str, &str); 2] = [("GIT_ALLOW_PROTOCOL", ""), ("GIT_NO_LAZY_FETCH", "1")];

/// The files of which at least one changes whenever the [`State`] does.
const STATE_FILES: &str =
    "HEAD logs/HEAD index refs/stash logs/refs/stash packed-refs reftable/tables.list";

/// What git leaves in its folder while a command is unfinished.
const UNFINISHED: [(&str, &str); 5] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
];

/// A git repository, with cached answers to questions about it.
pub struct Repository {
    top: PathBuf,
    tracked: Cached<Arc<Tracked>>,
    state: Cached<Option<State>>,
}

/// The position of a repository's HEAD and stash.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct State {
    /// The current branch, or `None` if HEAD is detached.
    pub branch: Option<String>,
    /// The current commit, or `None` before the first one.
    pub commit: Option<String>,
    /// The length of HEAD's reflog, which also grows when a reset or a stash leaves HEAD where it was.
    pub moves: u64,
    /// The commit of each stash entry, latest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub stashes: Vec<String>,
    /// The command that has stopped halfway, such as `merge`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unfinished: Option<String>,
}

/// The paths in git's index, relative to the top and sorted by their bytes.
#[derive(Default)]
pub struct Tracked(Vec<Box<[u8]>>);

/// A value with the stamp of the files that it was worked out from.
struct Cached<T>(Mutex<Option<(u64, T)>>);

impl<T: Clone> Cached<T> {
    fn get(&self, stamp: u64, load: impl FnOnce() -> T) -> T {
        let mut cached = os::lock(&self.0);
        cached.take_if(|(known, _)| *known != stamp);
        cached.get_or_insert_with(|| (stamp, load())).1.clone()
    }
}

impl Repository {
    /// The repository whose `.git` is in `top`.
    pub fn at(top: &Path) -> Self {
        Self { top: top.into(), tracked: Cached(None.into()), state: Cached(None.into()) }
    }

    pub fn top(&self) -> &Path {
        &self.top
    }

    pub fn tracked(&self) -> Arc<Tracked> {
        self.tracked.get(self.stamp("index"), || {
            let listed = self.run(&["ls-files", "-z", "--cached"]).unwrap_or_default();
            let paths = listed.split(|&byte| byte == 0).filter(|path| !path.is_empty());
            Arc::new(Tracked(paths.map(Box::from).collect()))
        })
    }

    pub fn state(&self) -> Option<State> {
        let state = self.state.get(self.stamp(STATE_FILES), || {
            let first = |arguments: &[&str]| self.lines(arguments).into_iter().next();
            let branch = first(&["symbolic-ref", "-q", "--short", "HEAD"]);
            let commit = first(&["rev-parse", "-q", "--verify", "HEAD"]);
            branch.as_ref().or(commit.as_ref())?;
            let moves = first(&["rev-list", "-g", "--count", "HEAD", "--"]);
            let moves = moves.and_then(|count| count.parse().ok()).unwrap_or(0);
            let stashes = self.lines(&["rev-list", "-g", "refs/stash", "--"]);
            Some(State { branch, commit, moves, stashes, unfinished: None })
        })?;
        let folder = self.git_folder();
        let unfinished = UNFINISHED.iter().find(|(name, _)| folder.join(name).exists());
        Some(State { unfinished: unfinished.map(|(_, command)| (*command).into()), ..state })
    }

    /// The current branch, or `None` if HEAD is detached.
    pub fn branch(&self) -> Option<String> {
        match small_text(&self.git_folder().join("HEAD"))?
            .trim()
            .strip_prefix("ref: refs/heads/")?
        {
            // A repository with a reftable has only this stand-in there.
            ".invalid" => self.state()?.branch,
            branch => Some(branch.into()),
        }
    }

    /// Whether `git status` lists anything, or `None` if git does not say.
    pub fn is_dirty(&self) -> Option<bool> {
        let inherited = ["PATH", "HOME", "XDG_CONFIG_HOME"]
            .into_iter()
            .filter_map(|name| Some((name.into(), os::env_var(name)?)));
        let git = self.guarded(&self.top, inherited.collect())?;
        // A submodule has filters of its own, which have not been turned off.
        Some(!git.output(&["status", "--porcelain", "--ignore-submodules=dirty"])?.is_empty())
    }

    /// The files that a stash entry holds changes to, tracked or not. `None` if git no longer has it.
    pub fn stashed_paths(&self, stash: &str) -> Option<HashSet<String>> {
        let [base, untracked] = ["^1", "^3"].map(|parent| format!("{stash}{parent}"));
        let changed = ["diff-tree", "-r", "-z", "--name-only", &base, stash];
        let mut listed = is_hash(stash).then(|| self.run(&changed))??;
        let untracked = self.run(&["ls-tree", "-r", "-z", "--name-only", &untracked]);
        listed.extend(untracked.unwrap_or_default());
        Some(String::from_utf8_lossy(&listed).split_terminator('\0').map(String::from).collect())
    }

    pub fn has_commit(&self, commit: &str) -> bool {
        is_hash(commit) && self.run(&["cat-file", "-e", commit]).is_some()
    }

    pub fn is_ancestor(&self, earlier: &str, later: &str) -> bool {
        is_hash(earlier)
            && is_hash(later)
            && self.run(&["merge-base", "--is-ancestor", earlier, later]).is_some()
    }

    /// The repository's git folder. In a linked work tree or a submodule, `.git` is a file that
    /// names the real folder.
    fn git_folder(&self) -> PathBuf {
        let dot_git = self.top.join(".git");
        let pointer = small_text(&dot_git);
        let named = pointer.as_deref().and_then(|text| text.strip_prefix("gitdir:"));
        named.map_or(dot_git, |folder| self.top.join(folder.trim()))
    }

    /// The folder with what all work trees share, such as the stash and `info/exclude`.
    pub fn common_folder(&self) -> PathBuf {
        let own = self.git_folder();
        small_text(&own.join("commondir")).map_or(own.clone(), |common| own.join(common.trim()))
    }

    /// A hash that changes when one of git's files with these space-separated `names` does.
    fn stamp(&self, names: &str) -> u64 {
        let mut hasher = DefaultHasher::new();
        for folder in [self.git_folder(), self.common_folder()] {
            for name in names.split(' ') {
                let file = folder.join(name).metadata().ok();
                file.map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
                    .hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    fn lines(&self, arguments: &[&str]) -> Vec<String> {
        let output = self.run(arguments).unwrap_or_default();
        String::from_utf8_lossy(&output).lines().map(String::from).collect()
    }

    /// Runs git, and returns its output if it succeeds.
    fn run(&self, arguments: &[&str]) -> Option<Vec<u8>> {
        if !self.git_folder().join("HEAD").is_file() {
            return None;
        }
        let inherited =
            ["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let output = Command::new("git")
            .env_clear()
            .envs(inherited)
            .envs(NO_FETCH)
            .arg("-C")
            .arg(&self.top)
            .args(["--git-dir=.git", "--work-tree=.", "--no-optional-locks"])
            .args(["-c", "core.fsmonitor=false"])
            .args(arguments)
            .stdin(Stdio::null())
            .stderr(Stdio::null())
            .output()
            .ok()?;
        output.status.success().then_some(output.stdout)
    }
}

/// Whether `text` is a commit hash. Text from a ledger must not pass for an option.
fn is_hash(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn small_text(path: &Path) -> Option<String> {
    path.metadata().ok().filter(|file| file.is_file() && file.len() < 64 << 10)?;
    std::fs::read_to_string(path).ok()
}

impl State {
    /// The first eight digits of the current commit.
    pub fn short_commit(&self) -> String {
        self.commit.iter().flat_map(|commit| commit.chars()).take(8).collect()
    }
}

impl Tracked {
    pub fn paths(&self) -> &[Box<[u8]>] {
        &self.0
    }

    pub fn position(&self, path: &[u8]) -> Option<usize> {
        self.0.binary_search_by(|known| (**known).cmp(path)).ok()
    }

    /// Whether `path` is tracked, or is a folder with something tracked in it.
    pub fn reaches(&self, path: &[u8]) -> bool {
        let folder = [path, b"/"].concat();
        let next = self.0.get(self.0.partition_point(|known| **known < *folder));
        self.position(path).is_some() || next.is_some_and(|known| known.starts_with(&folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_not_taken_for_one_whose_name_starts_alike() {
        let paths = ["lib-x/a", "lib.rs", "lib/use.py", "libs/b"];
        let tracked = Tracked(paths.iter().map(|path| path.as_bytes().into()).collect());
        for path in ["lib", "lib.rs", "lib/use.py", "libs"] {
            assert!(tracked.reaches(path.as_bytes()), "{path}");
        }
        for path in ["li", "lib/use", "lib-", "z"] {
            assert!(!tracked.reaches(path.as_bytes()), "{path}");
        }
    }
}
