use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};

/// End the task as failed, if it cannot be done.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GiveUp {
    reason: String,
}

impl Tool for GiveUp {
    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        Ok(Outcome::GiveUp(self.reason.trim().into()))
    }
}
