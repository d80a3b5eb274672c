use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};

/// Ask the user something that you cannot find out.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskUser {
    question: String,
}

impl Tool for AskUser {
    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        match self.question.trim() {
            "" => Err(Refusal("The question is empty.".into())),
            question => Ok(Outcome::Question(question.into())),
        }
    }
}
