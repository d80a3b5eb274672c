//! The tool for a patch in the `*** Begin Patch` form or the unified one. It is not offered, and is
//! there for the models that write patches out of habit.

mod parse;
mod placing;

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::delete_file::DeleteFile;
use super::write_file::WriteFile;
use super::{Context, Outcome, Refusal, Repairs, Tool, missing, move_file, read_approval};
use crate::workspace::{Change, Series};
use parse::{Action, FilePatch, Hunk};

const MOST_FILES: usize = 300;

/// Apply a patch.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ApplyPatch {
    patch: String,
    /// The file, if the patch names none
    path: Option<String>,
    /// The folder that its paths start from
    cwd: Option<String>,
}

impl Tool for ApplyPatch {
    fn works_in_scratch(&self) -> bool {
        false
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let failed = |why: String| Refusal(format!("No part of the patch was applied. {why}"));
        let files = parse::patch(&self.patch, self.path.as_deref()).map_err(failed)?;
        if files.len() > MOST_FILES {
            return Err(failed(format!("It has over {MOST_FILES} files. Split it.")));
        }
        let (mut series, mut repairs) = (Series::default(), Repairs::default());
        let mut shifts = context.shifts.clone();
        for FilePatch { path, action } in files {
            let so_far =
                context.workspace.after(&series).map_err(|error| failed(error.to_string()))?;
            let (so_far, path) = (context.within(so_far, shifts.clone()), self.located(&path));
            let is_new = matches!(action, Action::Add { .. });
            let advice = || if is_new { String::new() } else { missing::advice(&so_far, &path) };
            let change = self.change(&so_far, &path, action, &mut repairs);
            let change = change.map_err(|Refusal(why)| failed(why + &advice()))?;
            shifts.add(&change, &context.seen);
            series.push(change);
        }
        match series.joined() {
            change if change.files.is_empty() => Err(Refusal("That would change nothing.".into())),
            change => Ok(Outcome::Change { change, repairs }),
        }
    }
}

impl ApplyPatch {
    fn located(&self, path: &str) -> String {
        Path::new(self.cwd.as_deref().unwrap_or("")).join(path).to_string_lossy().into()
    }

    /// What the patch does to the file at `path`.
    fn change(
        &self,
        context: &Context,
        path: &str,
        action: Action,
        all: &mut Repairs,
    ) -> Result<Change, Refusal> {
        let mut change_of = |outcome| match outcome {
            Outcome::Change { change, repairs } => {
                all.extend(repairs);
                change
            }
            _ => Change::default(),
        };
        Ok(match action {
            Action::Delete => change_of(DeleteFile { path: path.into() }.run(context)?),
            Action::Add { content, is_executable } => {
                let mut change = change_of(
                    WriteFile { path: path.into(), content, create_only: None }.run(context)?,
                );
                for version in change.files.iter_mut().filter_map(|file| file.after.as_mut()) {
                    version.mode |= if is_executable { (version.mode & 0o444) >> 2 } else { 0 };
                }
                change
            }
            Action::Update { hunks, to: None } => change_of(update(context, path, hunks)?),
            Action::Update { hunks, to: Some(to) } => {
                let edit = (!hunks.is_empty()).then(|| update(context, path, hunks)).transpose()?;
                let edited = edit.map(change_of).and_then(|mut change| change.files.pop()?.after);
                if edited.is_some()
                    && context.workspace.resolve(path)? != context.workspace.resolve_entry(path)?
                {
                    return Err(Refusal(format!(
                        "{path} is a link. Change it and move it in two patches."
                    )));
                }
                move_file::change(context, path, &self.located(&to), edited)?
            }
        })
    }
}

fn update(context: &Context, given: &str, mut hunks: Vec<Hunk>) -> Result<Outcome, Refusal> {
    let path = context.workspace.resolve(given)?;
    // Whether a hunk fits tells what is in the file, and only one read of a call can be asked for.
    if read_approval(&context.workspace, given).is_some()
        && !context.seen.contains_key(path.as_str())
    {
        return Err(Refusal(format!("{path} is likely to hold secrets. Read it first.")));
    }
    let before = context.workspace.read(&path)?;
    let shifts = context.shifts.of(path.as_str(), &context.seen);
    for hunk in &mut hunks {
        let length = hunk.old().count();
        // A hunk with no old lines names the line that it follows.
        let lead = usize::from(length > 0);
        let first = hunk.line.map(|line| line.saturating_sub(lead));
        let now = first.map(|first| shifts.follow(first..first.saturating_add(length)));
        hunk.line = now.map(|lines| lines.map_or(usize::MAX, |lines| lines.start + lead));
    }
    let refusal = |why: String| Refusal(format!("In {path}, {why}"));
    let (after, repairs) = placing::apply(&before, &hunks).map_err(refusal)?;
    before.check_unseen_kept(&after, true).map_err(refusal)?;
    let quoted = String::from_iter(hunks.iter().flat_map(Hunk::old));
    context.check_secrets_kept(&before, &after, &quoted)?;
    context.propose(path, Some(&before), &after, repairs)
}
