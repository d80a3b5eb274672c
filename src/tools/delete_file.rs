use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::workspace::{Change, FileChange, FileError, ProjectPath};

/// Delete a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteFile {
    path: String,
}

impl Tool for DeleteFile {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        // Resolved whole, a link's path would name its target, which is not what was asked for.
        let given = Path::new(&self.path);
        let path = match given
            .parent()
            .and_then(Path::to_str)
            .zip(given.file_name().and_then(|it| it.to_str()))
        {
            Some((folder, name)) => {
                ProjectPath::within(Some(&context.workspace.resolve(folder)?), name)
            }
            None => context.workspace.resolve(&self.path)?,
        };
        let before =
            context.workspace.version(&path)?.ok_or(FileError::Missing(path.to_string()))?;
        if before.is_folder() {
            return Err(Refusal(format!(
                "{path} is a folder. Delete its files, or use a command."
            )));
        }
        context.workspace.check_writable(&path)?;
        Ok(Outcome::change(Change {
            files: vec![FileChange::between(path, Some(before), None).compared()],
        }))
    }
}
