use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::bus::Proposal;
use crate::workspace::{Change, FileChange};

/// Delete a text file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeleteFile {
    path: String,
}

impl Tool for DeleteFile {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let path = context.workspace.resolve(&self.path)?;
        // Resolved, the path names the link's target, which is not what was asked for.
        if PathBuf::from_iter(context.workspace.root().join(&self.path).components()).is_symlink() {
            return Err(Refusal(format!("That is a link to {path}. Remove it with a command.")));
        }
        let before = context.workspace.read(&path)?;
        let files = vec![FileChange::new(path, Some(&before), None)?];
        Ok(Outcome::Propose(Proposal::Change(Change { files })))
    }
}
