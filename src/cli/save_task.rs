//! `stepglass save-task`: a recorded turn becomes a task in a suite.

use std::collections::HashSet;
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

    /// Any step of the turn [default: the latest]
    #[arg(long, value_name = "N")]
    step: Option<u32>,

    /// The task's name [default: the session's id and the turn's first step]
    #[arg(long)]
    name: Option<String>,
}

impl SaveTask {
    pub fn execute(self, flags: &Flags) -> anyhow::Result<u8> {
        let home = Project::open(&flags.options())?;
        let (recording, _) = Trace::export(&home.folders, &self.id)?;
        let step = recording.step(self.step)?;
        let name = self.name.unwrap_or(format!(
            "{}-{}",
            recording.id,
            step.turn().next().unwrap_or(step).number()
        ));
        let is_plain = |character: char| character.is_alphanumeric() || "-_".contains(character);
        ensure!(
            !name.is_empty() && name.chars().all(is_plain),
            "a task's name is also the name of its folder. Use only letters, digits, - and _."
        );
        ensure!(
            !self.check.trim().is_empty(),
            "--check is empty. Give a command that exits 0 once the task is done."
        );
        let file = suite_file(&self.suite);
        let folder = file.with_file_name(&name);
        ensure!(
            folder.symlink_metadata().is_err(),
            "{} exists. Give another --name.",
            folder.display()
        );
        let known = file.exists().then(|| Suite::read(&file)).transpose()?;
        ensure!(
            known.iter().flat_map(|suite| &suite.tasks).all(|task| task.name != name),
            "the suite has a task {name}. Give another --name."
        );

        let mut task = toml_edit::Table::new();
        for (key, value) in [
            ("name", name.as_str()),
            ("from", &name),
            ("prompt", step.task()),
            ("check", &self.check),
        ] {
            task[key] = toml_edit::value(value);
        }
        let entry = format!("\n[[task]]\n{task}");
        if flags.dry_run {
            return Ok(print::finish(format!(
                "Would add this to {}, and its files to {}:{entry}",
                file.display(),
                folder.display()
            )));
        }
        let scratch = Scratch::new(&home, Path::new(""))?;
        let mut notes = Vec::from_iter(scratch.fill_for(&home, step)?);
        // A suite in the project is left out, or each task would hold all those before it, and their checks.
        let earlier =
            known.iter().flat_map(|suite| &suite.tasks).filter_map(|task| task.from.as_ref());
        let in_copy = |path: &PathBuf| {
            let inside = home.workspace.resolve(path.to_str()?).ok()?;
            Some(scratch.root().join(scratch.project.workspace.resolve(inside.as_str()).ok()?))
        };
        for place in
            earlier.chain([&file]).filter_map(in_copy).filter(|place| place != scratch.root())
        {
            let _ = std::fs::remove_file(&place).or_else(|_| std::fs::remove_dir_all(&place));
        }
        let secrets = remove_private_files(&scratch.project.workspace, &recording)?;
        notes.extend((!secrets.is_empty()).then(|| {
            format!("Left out, as likely to hold secrets: {}", plain::join_truncated(&secrets, 8))
        }));
        let failed = |path: &Path| format!("cannot write {}", path.display());
        home.change_log
            .checkpoints()
            .copy(scratch.checkpoint_of(scratch.root())?, scratch.root(), &folder)
            .with_context(|| failed(&folder))?;
        let opened = std::fs::File::options().create(true).append(true).open(&file);
        opened
            .and_then(|mut opened| opened.write_all(entry.as_bytes()))
            .with_context(|| failed(&file))?;
        for notice in &notes {
            print::notice(notice);
        }
        let (file, folder) = (file.display(), folder.display());
        Ok(print::finish(format!(
            "Saved the task {name} in {file}, and its files in {folder}. Ignored files were left out.\nTo run it: stepglass eval {file} --only {name}\n"
        )))
    }
}

/// Removes from `copy` what a snapshot has and a suite must not: ignored files, and files that are or
/// hold secrets. Gives the paths of the latter.
fn remove_private_files(copy: &Workspace, recording: &Trace) -> anyhow::Result<Vec<String>> {
    let unignored = |workspace: &Workspace| -> anyhow::Result<HashSet<PathBuf>> {
        Ok(workspace.files(&ProjectPath::top(), None)?.collect())
    };
    // Only the project itself has git's index, and the ignore rules from outside its folder.
    let project = Workspace::open(recording.home.project.as_ref()).ok();
    let in_project = project.as_ref().map(unignored).transpose()?.unwrap_or_default();
    let (in_copy, mut secrets) = (unignored(copy)?, Vec::new());
    for entry in ignore::WalkBuilder::new(copy.root()).standard_filters(false).build() {
        let entry = entry?;
        let (place, path) = (entry.path(), entry.path().strip_prefix(copy.root())?);
        if !entry.file_type().is_some_and(|kind| kind.is_file()) {
            continue;
        }
        let is_still_there =
            project.as_ref().is_some_and(|project| project.root().join(path).is_file());
        let wanted = if is_still_there { &in_project } else { &in_copy };
        if !wanted.contains(path) {
            std::fs::remove_file(place)?;
        } else if copy.is_secret(path) || !recording.keys.places(&std::fs::read(place)?).is_empty()
        {
            std::fs::remove_file(place)?;
            secrets.push(path.display().to_string());
        }
    }
    Ok(secrets)
}
