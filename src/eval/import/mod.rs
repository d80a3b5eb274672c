//! Turns the checkout of a public benchmark into a suite, without its solutions. docs/eval.md lists the traps.

mod exercism;
mod humanevalfix;
mod quixbugs;

use std::fs;
use std::path::Path;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use toml_edit::{Array, ArrayOfTables, DocumentMut, Table, value};

/// The largest file of a benchmark that is read.
const LARGEST_FILE: u64 = 16 << 20;

#[derive(Clone, Copy, ValueEnum)]
pub enum Benchmark {
    /// bigcode-project/octopack
    Humanevalfix,
    /// jkoppel/QuixBugs
    Quixbugs,
    /// Aider-AI/polyglot-benchmark
    Exercism,
}

/// A task of a benchmark.
struct Imported {
    /// Its language and its name, which are also the way to its folder.
    language: &'static str,
    name: String,
    prompt: String,
    check: String,
    check_seconds: i64,
    files: Vec<File>,
    /// The paths that are put back before each check. One that it does not have is removed.
    restore: Vec<String>,
    /// Whether it is in the fixed sample.
    is_sampled: bool,
}

struct File {
    path: String,
    content: Vec<u8>,
    is_executable: bool,
}

impl File {
    fn new(path: impl Into<String>, content: impl Into<Vec<u8>>) -> Self {
        Self { path: path.into(), content: content.into(), is_executable: false }
    }

    /// The file at `path` below `folder`.
    fn read(folder: &Path, path: &str) -> anyhow::Result<Self> {
        use std::os::unix::fs::PermissionsExt;

        let (file, failed) =
            (folder.join(path), || format!("cannot read {}", folder.join(path).display()));
        let metadata = file.symlink_metadata().with_context(failed)?;
        ensure!(
            metadata.is_file() && metadata.len() <= LARGEST_FILE,
            "{}: it is no file of up to 16 MiB",
            failed()
        );
        let is_executable = metadata.permissions().mode() & 0o100 != 0;
        Ok(Self { is_executable, ..Self::new(path, fs::read(&file).with_context(failed)?) })
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(&self.content).trim_start_matches('\u{feff}').replace("\r\n", "\n")
    }
}

/// The names in `folder`, in order. It has none if it does not exist.
fn names_in(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names =
        Vec::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
    names.sort();
    names
}

/// Writes the suite for the `checkout` of `benchmark` to the new folder `suite`, and gives the number of its tasks.
pub fn import(
    benchmark: Benchmark,
    checkout: &Path,
    suite: &Path,
    dry_run: bool,
) -> anyhow::Result<usize> {
    let is_free = !suite.exists() || suite.is_dir() && names_in(suite).is_empty();
    ensure!(is_free, "{} exists already. Name a new folder for the suite.", suite.display());
    let (tasks, repository) = match benchmark {
        Benchmark::Humanevalfix => (humanevalfix::tasks(checkout)?, "bigcode-project/octopack"),
        Benchmark::Quixbugs => (quixbugs::tasks(checkout)?, "jkoppel/QuixBugs"),
        Benchmark::Exercism => (exercism::tasks(checkout)?, "Aider-AI/polyglot-benchmark"),
    };
    ensure!(
        !tasks.is_empty(),
        "{} has no tasks of that benchmark. Name a checkout of {repository}.",
        checkout.display()
    );
    if !dry_run {
        write(&tasks, repository, suite)
            .with_context(|| format!("cannot write {}", suite.display()))?;
    }
    Ok(tasks.len())
}

/// The suite's file comes last, so that a folder which was left half done is no suite.
fn write(tasks: &[Imported], repository: &str, suite: &Path) -> std::io::Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let mut tables = ArrayOfTables::new();
    for task in tasks {
        let from = format!("{}/{}", task.language, task.name);
        for File { path, content, is_executable } in &task.files {
            let file = suite.join(&from).join(path);
            fs::create_dir_all(file.parent().unwrap_or(&file))?;
            fs::write(&file, content)?;
            if *is_executable {
                fs::set_permissions(&file, fs::Permissions::from_mode(0o755))?;
            }
        }
        let sample = task.is_sampled.then(|| format!("{}-sample", task.language));
        let mut table = Table::new();
        table["name"] = value(format!("{}-{}", task.language, task.name));
        table["tags"] = value(Array::from_iter([task.language.into()].into_iter().chain(sample)));
        table["prompt"] = value(&task.prompt);
        table["from"] = value(from);
        table["check"] = value(&task.check);
        table["check_timeout"] = value(task.check_seconds);
        table["restore"] = value(Array::from_iter(&task.restore));
        tables.push(table);
    }
    let mut document = DocumentMut::new();
    document["task"] = toml_edit::Item::ArrayOfTables(tables);
    let heading =
        format!("# Imported from {repository}, whose authors and licence these tasks keep.\n\n");
    fs::write(suite.join("suite.toml"), heading + &document.to_string())
}
