//! A suite of tasks, read and checked. docs/eval.md describes the file.

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroU64;
use std::path::{Component, Path, PathBuf};

use anyhow::{anyhow, ensure};
use serde::Deserialize;
use toml::Spanned;

use crate::config::read_utf8;
use crate::plain::line_at;

const BUNDLED: &str = include_str!("../../../assets/suite.toml");
const MAX_FILE_BYTES: u64 = 16 << 20;

pub struct Suite {
    pub name: String,
    pub tasks: Vec<Task>,
}

#[derive(Clone, Debug)]
pub struct Task {
    pub name: String,
    pub prompt: String,
    pub check: String,
    pub tags: Vec<String>,
    /// The folder whose files it starts with. `files` go on top.
    pub from: Option<PathBuf>,
    pub files: BTreeMap<String, String>,
    /// Whether the task fails if any file changes.
    pub read_only: bool,
    pub timeout: Option<NonZeroU64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    #[serde(default)]
    task: Vec<WrittenTask>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenTask {
    name: Spanned<String>,
    prompt: Spanned<String>,
    check: Spanned<String>,
    #[serde(default)]
    tags: Vec<String>,
    from: Option<Spanned<String>>,
    #[serde(default)]
    files: BTreeMap<Spanned<String>, String>,
    #[serde(default)]
    read_only: bool,
    timeout: Option<NonZeroU64>,
}

/// The file of the suite at `given`. A folder stands for the `suite.toml` in it.
pub fn suite_file(given: &Path) -> PathBuf {
    let is_folder = given.is_dir() || !given.exists() && given.extension().is_none();
    if is_folder { given.join("suite.toml") } else { given.into() }
}

impl Suite {
    pub fn find(given: &Path) -> anyhow::Result<Self> {
        let suite = match given.as_os_str() == "bundled" {
            true => Self::parse(BUNDLED, given)?,
            false => Self::read(&suite_file(given))?,
        };
        ensure!(
            !suite.tasks.is_empty(),
            "{}, line 1: there is no [[task]]. docs/eval.md shows one.",
            suite.name
        );
        Ok(suite)
    }

    pub fn read(file: &Path) -> anyhow::Result<Self> {
        ensure!(
            file.exists(),
            "there is no suite {}. `bundled` names the one that is built in.",
            file.display()
        );
        let text = read_utf8(file, MAX_FILE_BYTES)?;
        // A check is a shell script, which a carriage return would break.
        Self::parse(&text.replace("\r\n", "\n"), file)
    }

    fn parse(text: &str, file: &Path) -> anyhow::Result<Self> {
        let fault = |at: usize, cause: &str| {
            anyhow!("{}, line {}: {cause}", file.display(), line_at(text.as_bytes(), at))
        };
        let written: Written = toml::from_str(text).map_err(|error| {
            let hint = if error.message().contains("map, expected a string") {
                r#". A file's name needs quotes: files."a.py" = "…""#
            } else {
                ""
            };
            fault(
                error.span().map_or(0, |span| span.start),
                &format!("{}{hint}", error.message().trim_end()),
            )
        })?;
        let (mut tasks, mut names) = (Vec::new(), HashSet::new());
        for WrittenTask { name, prompt, check, tags, from, files, read_only, timeout } in
            written.task
        {
            for (key, value) in [("name", &name), ("prompt", &prompt), ("check", &check)] {
                ensure!(
                    !value.get_ref().trim().is_empty(),
                    fault(value.span().start, &format!("`{key}` is empty"))
                );
            }
            ensure!(
                names.insert(name.get_ref().clone()),
                fault(
                    name.span().start,
                    &format!("an earlier task is also called {:?}", name.get_ref())
                )
            );
            check_paths(files.keys()).map_err(|(path, cause)| {
                fault(path.span().start, &format!("{:?} {cause}", path.get_ref()))
            })?;
            let locate = |from: Spanned<String>| match file.with_file_name(".").join(from.get_ref())
            {
                folder if folder.is_dir() => Ok(folder),
                _ => Err(fault(
                    from.span().start,
                    &format!(
                        "`from` names no folder: {:?}. It is relative to the suite.",
                        from.get_ref()
                    ),
                )),
            };
            tasks.push(Task {
                from: from.map(locate).transpose()?,
                name: name.into_inner(),
                prompt: prompt.into_inner(),
                check: check.into_inner(),
                files: files
                    .into_iter()
                    .map(|(path, content)| (path.into_inner(), content))
                    .collect(),
                tags,
                read_only,
                timeout,
            });
        }
        Ok(Self { name: file.display().to_string(), tasks })
    }
}

/// Fails with a path that cannot be one of a task's files, and the reason.
fn check_paths<'a>(
    paths: impl Iterator<Item = &'a Spanned<String>>,
) -> Result<(), (&'a Spanned<String>, &'static str)> {
    let mut sorted = Vec::new();
    for path in paths {
        let parts =
            Path::new(path.get_ref()).components().filter(|part| *part != Component::CurDir);
        let parts = Vec::from_iter(parts);
        let is_inside = parts.iter().all(|part| matches!(part, Component::Normal(_)));
        if parts.is_empty() || !is_inside || path.get_ref().ends_with('/') {
            return Err((path, "is not the path of a file inside the task's folder"));
        }
        sorted.push((parts, path));
    }
    // In this order, what is inside a file comes straight after it.
    sorted.sort();
    match sorted.array_windows().find(|[(above, _), (parts, _)]| parts.starts_with(above)) {
        Some([_, (_, path)]) => Err((*path, "is another of the task's files, or inside one")),
        None => Ok(()),
    }
}
