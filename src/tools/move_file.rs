use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::workspace::{Change, FileChange, FileError, ProjectPath, Version, is_likely_secret};

/// The most that one move holds. All of it is read, and kept for an undo.
const MOST_FILES: usize = 2000;
const MOST_BYTES: u64 = 256 << 20;

/// Move or rename a file or folder.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MoveFile {
    path: String,
    to: String,
}

impl Tool for MoveFile {
    fn probes(&self) -> Option<&str> {
        Some(&self.path)
    }

    fn works_in_scratch(&self) -> bool {
        false
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        change(context, &self.path, &self.to, None).map(Outcome::change)
    }
}

/// The change that moves `from` to `to`, or into it if that is a folder. A file may be `edited` on its way.
pub(super) fn change(
    context: &Context,
    from: &str,
    to: &str,
    mut edited: Option<Version>,
) -> Result<Change, Refusal> {
    let workspace = &context.workspace;
    let (from, mut target) = (workspace.resolve_entry(from)?, workspace.resolve_entry(to)?);
    let version =
        |path: &ProjectPath| workspace.version(path)?.ok_or(FileError::Missing(path.to_string()));
    let is_folder = version(&from)?.is_folder();
    if to.ends_with('/') && !is_folder
        || workspace.version(&target)?.is_some_and(|found| found.is_folder())
    {
        target = target.join(from.name());
    }
    if workspace.version(&target)?.is_some() {
        return Err(Refusal(format!(
            "Not moved: {target} exists already. Delete it first, if it is to be replaced."
        )));
    } else if from == ProjectPath::top() || target.as_ref().starts_with(&from) {
        return Err(Refusal(format!("Not moved: {target} is inside {from}.")));
    }
    let (mut files, mut pending, mut bytes) = (Vec::new(), vec![(from.clone(), target)], 0);
    while let Some((old, new)) = pending.pop() {
        let found = version(&old)?;
        bytes += found.content.size().unwrap_or(0);
        if files.len() / 2 + pending.len() > MOST_FILES
            || bytes > MOST_BYTES
            || context.cancelled.is_cancelled()
        {
            return Err(Refusal(format!(
                "{from} holds too much to review and undo. Move it with a command."
            )));
        } else if is_likely_secret(old.as_ref())
            && !is_likely_secret(new.as_ref())
            && context.approved_read.is_none()
        {
            return Err(Refusal(format!(
                "Not moved: {old} is likely to hold secrets, and its new name would not show that. Use a command."
            )));
        }
        for name in found.is_folder().then(|| workspace.names_in(&old)).into_iter().flatten() {
            let name = name.into_string().map_err(|name| {
                Refusal(format!("Not moved: the name {name:?} is not UTF-8. Use a command."))
            })?;
            pending.push((old.join(&name), new.join(&name)));
        }
        files.extend(FileChange::moving(old, new, found.clone(), edited.take().unwrap_or(found)));
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    Ok(Change { files })
}
