use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::workspace::Text;

/// Create a file, with any missing folders, or replace all of its content.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteFile {
    path: String,
    content: String,
    /// Refuse if the file exists
    create_only: Option<bool>,
}

impl Tool for WriteFile {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        if self.path.ends_with('/') {
            return Err(Refusal("The path names a folder. Give the file's name too.".into()));
        }
        let path = context.workspace.resolve(&self.path)?;
        let before = context.workspace.read_if_present(&path)?;
        let after = match &before {
            None => Text::default().rewritten(&self.content),
            Some(_) if self.create_only == Some(true) => {
                return Err(Refusal(format!("{path} already exists.")));
            }
            Some(before) => before.rewritten(&self.content),
        };
        super::propose(path, before.as_ref(), &after, &self.content)
    }
}
