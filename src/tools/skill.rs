use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};

/// Load one of the listed skills, ahead of a task that its description fits.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LoadSkill {
    name: String,
}

impl Tool for LoadSkill {
    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        Ok(Outcome::Skill(self.name.trim().trim_start_matches('/').into()))
    }
}
