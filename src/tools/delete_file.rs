use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::workspace::{Change, FileChange, FileError};

/// Delete a file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteFile {
    pub(super) path: String,
}

impl Tool for DeleteFile {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let path = context.workspace.resolve_entry(&self.path)?;
        let before = context.workspace.version(&path)?;
        if before.as_ref().ok_or(FileError::Missing(path.to_string()))?.is_folder() {
            let advice = "Delete its files, or use a command.";
            return Err(Refusal(format!("{path} is a folder. {advice}")));
        }
        context.workspace.check_writable(&path)?;
        let file = FileChange::between(path, before, None).compared();
        Ok(Outcome::change(Change { files: vec![file] }))
    }
}
