use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};

/// Read a job's new output, send it a line, or stop it.
#[derive(Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct JobCall {
    pub id: u32,
    pub action: JobAction,
    pub text: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum JobAction {
    Output,
    Input,
    Stop,
}

impl Tool for JobCall {
    fn check(&self) -> Result<(), &'static str> {
        match (self.action, &self.text) {
            (JobAction::Input, None) => Err("missing field `text`; an empty one presses Enter"),
            _ => Ok(()),
        }
    }

    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        Ok(Outcome::Job(self.clone()))
    }
}
