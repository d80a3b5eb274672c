use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};

/// Give a wide search to a read-only agent, and get only its answer. It sees nothing but the task.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Subagent {
    task: String,
}

impl Tool for Subagent {
    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        match self.task.trim() {
            "" => Err(Refusal("The task is empty.".into())),
            task => Ok(Outcome::Task(task.into())),
        }
    }
}
