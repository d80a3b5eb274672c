//! `stepglass save-task`: a recorded turn becomes a task in a suite.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use clap::Args;

use super::{Flags, print};
use crate::eval::{Suite, suite_file};
use crate::host::{Project, Scratch};
use crate::plain;
use crate::trace::Trace;
use crate::workspace::{ProjectPath, Workspace};

#[derive(Args)]
pub struct SaveTask {
    /// The session's id from `stepglass sessions`; a prefix is enough
    id: String,

    /// The suite to add the task to; it is created if it does not exist. The turn's starting files go in a folder beside it.
    suite: PathBuf,

    /// The command that exits 0 once the task is done
    #[arg(long, value_name = "COMMAND")]
    check: String,

    /// Save the turn that this step belongs to [default: the latest step]
    #[arg(long, value_name = "N")]
    step: Option<u32>,

    /// The task's name [default: the session's id and the turn's first step]
    #[arg(long)]
    name: Option<String>,
}

impl SaveTask {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let home = Project::open(&flags.options())?;
        let trace = Trace::export(&home.folders, &self.id)?;
        let step = trace.step(self.step)?;
        let first_step = step.turn().next().unwrap_or(step).number();
        let name = self.name.unwrap_or(format!("{}-{first_step}", trace.id));
        let is_plain = |character: char| character.is_alphanumeric() || "-_".contains(character);
        ensure!(
            !name.is_empty() && name.chars().all(is_plain),
            "a task's name is also the name of its folder. Use only letters, digits, - and _."
        );
        let has_check = !self.check.trim().is_empty();
        ensure!(has_check, "--check is empty. Give a command that exits 0 once the task is done.");
        let file = suite_file(&self.suite);
        let folder = file.with_file_name(&name);
        let (file_name, folder_name) = (file.display(), folder.display());
        ensure!(folder.symlink_metadata().is_err(), "{folder_name} exists. Give another --name.");
        let earlier = if file.exists() { Suite::read(&file)?.tasks } else { Vec::new() };
        let is_new = earlier.iter().all(|task| task.name != name);
        ensure!(is_new, "the suite has a task {name}. Give another --name.");

        let mut task = toml_edit::Table::new();
        task["name"] = toml_edit::value(&name);
        task["from"] = toml_edit::value(&name);
        task["prompt"] = toml_edit::value(step.task());
        task["check"] = toml_edit::value(self.check);
        let entry = format!("\n[[task]]\n{task}");
        if flags.dry_run {
            let plan = format!("Would add this to {file_name}, and its files to {folder_name}:");
            return Ok(print::finish(plan + &entry));
        }
        let scratch = Scratch::new(&home, Path::new(""))?;
        scratch.fill_for(&home, step)?.iter().for_each(print::notice);
        // A suite in the project is left out, or each task would hold all those before it, and
        // their checks.
        let in_copy = |path: &PathBuf| {
            let inside = home.workspace.resolve(path.to_str()?).ok()?;
            Some(scratch.root().join(scratch.project.workspace.resolve(inside.as_str()).ok()?))
        };
        let of_suite = earlier.iter().filter_map(|task| task.from.as_ref()).chain([&file]);
        for place in of_suite.filter_map(in_copy).filter(|place| place != scratch.root()) {
            let _ = fs::remove_file(&place).or_else(|_| fs::remove_dir_all(&place));
        }
        let secrets = remove_private_files(&scratch.project.workspace, &trace)?;
        let checkpoint = scratch.checkpoint_of(scratch.root())?;
        let copied = home.change_log.checkpoints().copy(checkpoint, scratch.root(), &folder);
        copied.context(format!("cannot write {folder_name}"))?;
        let opened = File::options().create(true).append(true).open(&file);
        let appended = opened.and_then(|mut suite| suite.write_all(entry.as_bytes()));
        appended.context(format!("cannot write {file_name}"))?;
        if !secrets.is_empty() {
            let secrets = plain::join_truncated(&secrets, 8);
            print::notice(format!("Left out, as likely to hold secrets: {secrets}"));
        }
        Ok(print::finish(format!(
            "Saved the task {name} in {file_name}, and its files in {folder_name}. Ignored files were left out.\nTo run it: stepglass eval {file_name} --only {name}\n"
        )))
    }
}

/// Removes from `copy` what a snapshot has and a suite must not: ignored files, and files that are or
/// hold secrets. Returns the paths of the latter.
fn remove_private_files(copy: &Workspace, trace: &Trace) -> anyhow::Result<Vec<String>> {
    let unignored = |workspace: &Workspace| -> anyhow::Result<HashSet<PathBuf>> {
        Ok(workspace.files(&ProjectPath::top(), None)?.collect())
    };
    // Only the project itself has git's index, and the ignore rules from outside its folder.
    let project = Workspace::open(trace.home.project.as_ref()).ok();
    let in_project = project.as_ref().map(unignored).transpose()?.unwrap_or_default();
    let (in_copy, mut secrets) = (unignored(copy)?, Vec::new());
    for entry in ignore::WalkBuilder::new(copy.root()).standard_filters(false).build() {
        let entry = entry?;
        let (place, path) = (entry.path(), entry.path().strip_prefix(copy.root())?);
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            continue;
        }
        let still_exists = project.iter().any(|project| project.root().join(path).is_file());
        let wanted = if still_exists { &in_project } else { &in_copy };
        if !wanted.contains(path) {
            fs::remove_file(place)?;
        } else if copy.is_secret(path) || !trace.secrets.places(&fs::read(place)?).is_empty() {
            fs::remove_file(place)?;
            secrets.push(path.display().to_string());
        }
    }
    Ok(secrets)
}
