use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool, matching};

/// Create a file and its folders, or replace all of one that you have read.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteFile {
    pub(super) path: String,
    pub(super) content: String,
    #[schemars(extend("hidden" = true))]
    pub(super) create_only: Option<bool>,
}

impl Tool for WriteFile {
    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        if self.path.ends_with('/') {
            return Err(Refusal("The path names a folder. Give the file's name too.".into()));
        }
        let path = context.workspace.resolve(&self.path)?;
        let before = context.workspace.read_if_present(&path)?;
        if let Some(before) = &before {
            if self.create_only == Some(true) {
                return Err(Refusal(format!("{path} already exists.")));
            }
            context.workspace.check_writable(&path)?;
            context.check_overwrite(&path, before)?;
        }
        let present = before.clone().unwrap_or_default();
        let (content, repairs) = matching::of_whole_file(path.as_str(), &present, &self.content);
        let refusal = |cause: &str| Refusal(format!("{path} was not written. {cause}"));
        let after = present.rewritten(&content).map_err(refusal)?;
        present.check_unseen_kept(&after, false).map_err(|cause| refusal(&cause))?;
        context.check_secrets_kept(&present, &after, "")?;
        context.propose(path, before.as_ref(), &after, repairs)
    }
}
