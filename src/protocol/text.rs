//! Thought / Action / Action Input / Final Answer, for a model with no tool calls of its own.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::turns::StepInTurn;
use crate::bus::ToolCall;
use crate::model::{Message, Request, Section, SectionKind};
use crate::plain::fenced;
use crate::tools::{ToolEntry, ToolKind, ToolSet};

const INSTRUCTIONS: &str = include_str!("../../assets/prompts/text.md");

/// The start of a request, which describes the format and the tools.
///
/// No stop string is sent: it would cut a file that has a line starting "Observation:". The stream
/// is ended from our side instead, once the model starts to make a result up.
pub fn opening(tools: &ToolSet) -> Request {
    let text = INSTRUCTIONS.replace("{tools}", &tools.offered().map(ToolEntry::line).join("\n"));
    Request { system: vec![Section::new(SectionKind::Tools, text)], ..Request::default() }
}

/// Shows a step in the form that was asked for, since models copy their own earlier replies.
pub fn messages(turn: &StepInTurn) -> Vec<Message> {
    let step = turn.step;
    let acts = !step.exchanges.is_empty() || step.awaits.is_some();
    let thought = if acts && !step.text.is_empty() { &step.text } else { &step.thought };
    let mut lines = Vec::from_iter((!thought.is_empty()).then(|| format!("Thought: {thought}")));
    lines.extend(step.exchanges.iter().map(|exchange| action(&exchange.call)));
    if let Some(path) = &step.awaits {
        lines.push(format!("Action: write_file\nAction Input: {}", json!({ "path": path })));
    } else if !acts && !step.text.is_empty() {
        lines.push(format!("Final Answer: {}", step.text));
    }
    turn.messages(&lines, "Observation: ")
}

/// Spells out a call. A file's content goes in a fence after it.
fn action(ToolCall { name, arguments, .. }: &ToolCall) -> String {
    let mut arguments: Map<_, _> = serde_json::from_str(arguments).unwrap_or_default();
    let is_write = ToolKind::of(name) == Some(ToolKind::Write);
    let content = is_write.then(|| arguments.shift_remove("content")).flatten();
    let block = content.map(|content| format!("\n{}", fenced(content.as_str().unwrap_or(""))));
    format!(
        "Action: {name}\nAction Input: {}{}",
        Value::Object(arguments),
        block.unwrap_or_default()
    )
}
