use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{Context, Outcome, Refusal, Tool, spelling};
use crate::bus::{Goal, Progress};
use crate::plain;

const MAX_GOALS: usize = 30;
const GOAL_BYTES: usize = 200;

/// Set the whole plan, for a task of several parts.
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
        goals.map(Outcome::Plan).ok_or(Refusal(
            r#"Give each item as {"text": "…", "status": "todo" | "doing" | "done"}."#.into(),
        ))
    }
}

/// Reads one item of a plan. Models bring the shapes of other agents' plans, and Markdown's.
fn goal(item: &Value) -> Option<Goal> {
    let field = |names: &[&str]| names.iter().find_map(|name| item.get(name));
    let given = field(&["text", "step", "content", "title", "task", "goal", "description", "name"])
        .unwrap_or(item)
        .as_str()?;
    let given = given.trim().trim_start_matches("- ");
    let (mark, text) = given
        .strip_prefix('[')
        .and_then(|rest| rest.split_once(']'))
        .filter(|parts| parts.0.len() < 2)
        .unwrap_or(("", given));
    let status_word = field(&["status", "state", "done", "completed"])
        .map_or(mark.into(), |status| status.to_string().replace('"', ""));
    let status = match spelling::squashed(&status_word).as_str() {
        "" | "todo" | "pending" | "open" | "notstarted" | "false" | "null" | "blocked" => {
            Progress::Todo
        }
        "doing" | "inprogress" | "active" | "current" | "started" | ">" | "~" => Progress::Doing,
        "done" | "completed" | "complete" | "finished" | "true" | "x" => Progress::Done,
        _ => return None,
    };
    Some(Goal { text: plain::one_line(text, GOAL_BYTES), status })
        .filter(|goal| !goal.text.is_empty())
}
