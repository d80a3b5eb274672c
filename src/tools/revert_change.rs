use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::locale::Language;

/// Take back your latest change to files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RevertChange {
    #[schemars(extend("hidden" = true))]
    step: Option<u32>,
}

impl Tool for RevertChange {
    fn can_be_drafted(&self) -> bool {
        false
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let step = self.step.filter(|&step| step > 0);
        let plan = context.change_log.plan_revert(&context.session, step);
        let plan = plan.map_err(|error| Refusal(format!("{error:#}")))?;
        let step = plan.origin.step;
        let refusal = if !plan.conflicts.is_empty() {
            let files = crate::plain::join_truncated(&plan.conflicts, 8);
            format!(
                "Step {step} cannot be taken back: {files} changed again since, at the same lines. Edit it instead."
            )
        } else if !plan.in_use.is_empty() || plan.change.files.is_empty() && !plan.kept.is_empty() {
            format!(
                "Step {step} cannot be taken back. {}.",
                plan.left_alone(Language::English).join(". ")
            )
        } else if plan.change.files.is_empty() {
            format!("Nothing of what step {step} changed is still there.")
        } else {
            return Ok(Outcome::change(plan.change));
        };
        Err(Refusal(refusal))
    }
}
