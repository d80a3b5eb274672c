//! A suite of tasks, read and checked. docs/eval.md describes the file.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU64;
use std::path::{Component, Path, PathBuf};

use anyhow::{anyhow, ensure};
use serde::Deserialize;
use toml::de::DeTable;

use crate::config::read_utf8;
use crate::plain::line_at;

const BUNDLED: &str = include_str!("../../assets/suite.toml");
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    #[serde(skip)]
    pub name: String,
    #[serde(default, rename = "task")]
    pub tasks: Vec<Task>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub name: String,
    pub prompt: String,
    pub check: String,
    #[serde(default)]
    pub tags: Vec<String>,
    /// The folder whose files the task starts with. `files` go on top.
    pub from: Option<PathBuf>,
    #[serde(default)]
    pub files: BTreeMap<String, String>,
    /// Whether the task fails if any file changes.
    #[serde(default)]
    pub read_only: bool,
    pub timeout: Option<NonZeroU64>,
    pub check_timeout: Option<NonZeroU64>,
    /// The paths that are put back as they were ahead of the check.
    #[serde(default)]
    pub restore: Vec<String>,
}

/// The file of the suite at `given`. A folder stands for the `suite.toml` in it.
pub fn suite_file(given: &Path) -> PathBuf {
    let is_folder = given.is_dir() || !given.exists() && given.extension().is_none();
    if is_folder { given.join("suite.toml") } else { given.into() }
}

impl Suite {
    /// Loads the suite that the user has named. Unless `only` is empty, it keeps just the tasks with
    /// one of those names or tags.
    pub fn load(given: &Path, only: &[String]) -> anyhow::Result<Self> {
        let Self { name, mut tasks } = match given.as_os_str() == "bundled" {
            true => Self::parse(BUNDLED, given)?,
            false => Self::read(&suite_file(given))?,
        };
        ensure!(!tasks.is_empty(), "{name}, line 1: there is no [[task]]. docs/eval.md shows one.");
        let matches = |task: &Task, word: &String| task.name == *word || task.tags.contains(word);
        for word in only {
            let is_known = tasks.iter().any(|task| matches(task, word));
            ensure!(is_known, "no task in {name} has the name or tag {word:?}.");
        }
        tasks.retain(|task| only.is_empty() || only.iter().any(|word| matches(task, word)));
        Ok(Self { name, tasks })
    }

    pub fn read(file: &Path) -> anyhow::Result<Self> {
        let name = file.display();
        ensure!(
            file.exists(),
            "there is no suite {name}. `bundled` names the one that is built in."
        );
        // A check is a shell script, which a carriage return would break.
        Self::parse(&read_utf8(file, MAX_FILE_BYTES)?.replace("\r\n", "\n"), file)
    }

    fn parse(text: &str, file: &Path) -> anyhow::Result<Self> {
        let error_at = |offset: Option<usize>, cause: String| {
            let line = line_at(text.as_bytes(), offset.unwrap_or(0));
            anyhow!("{}, line {line}: {cause}", file.display())
        };
        let Self { mut tasks, .. } = toml::from_str(text).map_err(|error: toml::de::Error| {
            let mut cause = error.message().trim_end().to_owned();
            if cause.contains("map, expected a string") {
                cause += r#". A file's name needs quotes: files."a.py" = "…""#;
            }
            error_at(error.span().map(|span| span.start), cause)
        })?;
        let (folder, mut names) = (file.with_file_name("."), HashSet::new());
        for (index, task) in tasks.iter_mut().enumerate() {
            if let Some((keys, cause)) = task.flaw(&folder, &names) {
                return Err(error_at(offset_of(text, index, &keys), cause));
            }
            names.insert(task.name.clone());
            task.from = task.from.as_ref().map(|from| folder.join(from));
        }
        Ok(Self { name: file.display().to_string(), tasks })
    }
}

impl Task {
    /// Finds what is wrong with a task of the suite in `folder`: the keys that lead to the value,
    /// and the cause.
    fn flaw(&self, folder: &Path, earlier_names: &HashSet<String>) -> Option<(Vec<&str>, String)> {
        let Self { name, prompt, check, from, files, .. } = self;
        let required = [("name", name), ("prompt", prompt), ("check", check)];
        if let Some((key, _)) = required.iter().find(|(_, value)| value.trim().is_empty()) {
            Some((vec![*key], format!("`{key}` is empty")))
        } else if earlier_names.contains(name) {
            Some((vec!["name"], format!("an earlier task is also called {name:?}")))
        } else if let Some((path, cause)) = bad_path(files) {
            Some((vec!["files", path], format!("{path:?} {cause}")))
        } else if let Some(path) = self.restore.iter().find(|path| !is_inside(path)) {
            Some((vec!["restore"], format!("{path:?} is not a path inside the task's folder")))
        } else {
            let from = from.as_ref().filter(|from| !folder.join(from).is_dir())?;
            let cause = format!("`from` names no folder: {from:?}. It is relative to the suite.");
            Some((vec!["from"], cause))
        }
    }
}

/// Where in the suite's `text` the value stands that `keys` lead to, within the task at `index`.
fn offset_of(text: &str, index: usize, keys: &[&str]) -> Option<usize> {
    let suite = DeTable::parse(text).ok()?;
    let task = suite.get_ref().get("task")?.get_ref().get(index)?;
    Some(keys.iter().try_fold(task, |value, key| value.get_ref().get(*key))?.span().start)
}

fn is_inside(path: &str) -> bool {
    let mut parts =
        Path::new(path).components().filter(|part| *part != Component::CurDir).peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)))
}

/// Finds a path that cannot be one of a task's files, and the reason.
fn bad_path(files: &BTreeMap<String, String>) -> Option<(&str, &'static str)> {
    let mut sorted = Vec::new();
    for path in files.keys().map(String::as_str) {
        let mut parts = Vec::from_iter(Path::new(path).components());
        parts.retain(|part| *part != Component::CurDir);
        if !is_inside(path) || path.ends_with('/') {
            return Some((path, "is not the path of a file inside the task's folder"));
        }
        sorted.push((parts, path));
    }
    // In this order, what is inside a file comes straight after it.
    sorted.sort();
    let [_, (_, path)] =
        sorted.array_windows().find(|[(above, _), (parts, _)]| parts.starts_with(above))?;
    Some((*path, "is another of the task's files, or inside one"))
}
