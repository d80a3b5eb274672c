use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Outcome, Refusal, Tool, spelling};
use crate::bus::{Goal, Progress};
use crate::plain;

const MAX_GOALS: usize = 30;
const GOAL_BYTES: usize = 200;
const SHAPE: &str = r#"Give each item as {"text": "…", "status": "todo" | "doing" | "done"}."#;

/// Set the whole plan.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UpdatePlan {
    #[schemars(with = "Vec<Goal>")]
    items: Vec<Value>,
}

impl Tool for UpdatePlan {
    fn run(&self, _: &Context) -> Result<Outcome, Refusal> {
        if self.items.len() > MAX_GOALS {
            return Err(Refusal(format!("A plan has at most {MAX_GOALS} items.")));
        }
        let goals = self.items.iter().map(goal).collect::<Option<_>>();
        goals.map(Outcome::Plan).ok_or(Refusal(SHAPE.into()))
    }
}

/// Reads one item of a plan. Models bring the shapes of other agents' plans, and Markdown's.
fn goal(item: &Value) -> Option<Goal> {
    let field = |names: &str| names.split(' ').find_map(|name| item.get(name));
    let given = field("text step content title task goal description name").unwrap_or(item);
    let given = given.as_str()?.trim().trim_start_matches("- ");
    let checkbox = given.strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let (mark, text) = checkbox.filter(|(mark, _)| mark.len() < 2).unwrap_or(("", given));
    let status = field("status state done completed").map(|word| word.to_string().replace('"', ""));
    let status = match spelling::squashed(status.as_deref().unwrap_or(mark)).as_str() {
        "" | "todo" | "pending" | "open" | "notstarted" | "false" | "null" | "blocked" => {
            Progress::Todo
        }
        "doing" | "inprogress" | "active" | "current" | "started" | ">" | "~" => Progress::Doing,
        "done" | "completed" | "complete" | "finished" | "true" | "x" | "cancelled" | "skipped" => {
            Progress::Done
        }
        _ => return None,
    };
    let text = plain::one_line(text, GOAL_BYTES);
    (!text.is_empty()).then_some(Goal { text, status })
}
