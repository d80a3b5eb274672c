//! Thought / Action / Action Input / Final Answer, for a model with no tool calls of its own.

use serde_json::{Value, json};

use super::placed::Placed;
use crate::bus::ToolCall;
use crate::model::{Message, Request, Section, SectionKind};
use crate::plain::fenced;
use crate::tools::{ToolEntry, ToolSet};

const INSTRUCTIONS: &str = include_str!("../../assets/prompts/text.md");

/// No stop string is sent: it would cut a file that has a line starting "Observation:". The stream
/// is ended from our side instead, once the model starts to make a result up.
pub fn opening(tools: &ToolSet) -> Request {
    let lines = Vec::from_iter(tools.all().map(ToolEntry::line)).join("\n");
    let system = vec![Section::new(SectionKind::Tools, INSTRUCTIONS.replace("{tools}", &lines))];
    Request { system, ..Request::default() }
}

/// A step goes back in the form that was asked for, since models copy their own earlier replies.
pub fn messages(placed: &Placed) -> Vec<Message> {
    let step = placed.step;
    let acts = !step.exchanges.is_empty() || step.awaits.is_some();
    let thought = if acts && !step.text.is_empty() { &step.text } else { &step.thought };
    let mut lines = Vec::from_iter((!thought.is_empty()).then(|| format!("Thought: {thought}")));
    lines.extend(step.exchanges.iter().map(|exchange| action(&exchange.call)));
    lines.extend(
        step.awaits
            .iter()
            .map(|path| format!("Action: write_file\nAction Input: {}", json!({ "path": path }))),
    );
    if !acts && !step.text.is_empty() {
        lines.push(format!("Final Answer: {}", step.text));
    }
    placed.as_turns(placed.content().unwrap_or(lines.join("\n")), "Observation: ")
}

fn action(call: &ToolCall) -> String {
    let mut arguments: serde_json::Map<_, _> =
        serde_json::from_str(&call.arguments).unwrap_or_default();
    let content = (call.name == "write_file")
        .then(|| arguments.shift_remove("content"))
        .flatten()
        .map(|content| format!("\n{}", fenced(content.as_str().unwrap_or(""))));
    format!(
        "Action: {}\nAction Input: {}{}",
        call.name,
        Value::Object(arguments),
        content.unwrap_or_default()
    )
}
