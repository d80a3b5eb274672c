//! The text protocol, for a model with no tool calls of its own.

use serde_json::Value;

use crate::agent::conversation::Step;
use crate::bus::ToolCall;
use crate::model::{Message, ToolSpec};

const INSTRUCTIONS: &str = include_str!("../../../assets/prompts/text.md");

/// Ends a reply where the model would start to invent the result.
pub const STOP: &[&str] = &["\nObservation:"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    /// Ahead of any marker.
    Opening,
    Thought,
    Action,
    Input,
    Observation,
    Answer,
}

const MARKERS: [(&str, Section); 5] = [
    ("Thought:", Section::Thought),
    ("Action:", Section::Action),
    ("Action Input:", Section::Input),
    ("Observation:", Section::Observation),
    ("Final Answer:", Section::Answer),
];

/// Tells the sections of a reply apart, as it streams or all at once. A marker counts only at the
/// start of a line, and nothing counts after an answer or an invented observation.
pub struct Splitter {
    section: Section,
    /// The start of a line, held back while it may yet turn out to be a marker.
    held: Option<String>,
}

pub enum Part<'a> {
    Start(Section),
    Text(Section, &'a str),
}

impl Default for Splitter {
    fn default() -> Self {
        Self { section: Section::Opening, held: Some(String::new()) }
    }
}

impl Splitter {
    pub fn push(&mut self, mut text: &str, emit: &mut impl FnMut(Part)) {
        while let Some(first) = text.chars().next() {
            let Some(held) = &mut self.held else {
                let (line, rest) = text.split_at(text.find('\n').map_or(text.len(), |at| at + 1));
                self.pass(line, emit);
                text = rest;
                continue;
            };
            held.push(first);
            text = &text[first.len_utf8()..];
            let start = held.trim_start_matches(' ');
            if let Some(&(_, section)) = MARKERS.iter().find(|(marker, _)| *marker == start) {
                (self.section, self.held) = (section, None);
                emit(Part::Start(section));
            } else if held.len() > 32 || !MARKERS.iter().any(|(it, _)| it.starts_with(start)) {
                self.flush(emit);
            }
        }
    }

    pub fn flush(&mut self, emit: &mut impl FnMut(Part)) {
        if let Some(held) = self.held.take() {
            self.pass(&held, emit);
        }
    }

    fn pass(&mut self, text: &str, emit: &mut impl FnMut(Part)) {
        emit(Part::Text(self.section, text));
        if text.ends_with('\n') && !matches!(self.section, Section::Answer | Section::Observation) {
            self.held = Some(String::new());
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Parsed {
    pub thought: String,
    pub calls: Vec<ToolCall>,
    pub answer: String,
}

pub fn parse(reply: &str) -> Parsed {
    let mut parsed = Parsed::default();
    let (mut opening, mut marked) = (String::new(), false);
    let mut take = |part: Part| match (part, parsed.calls.last_mut()) {
        (Part::Start(section), _) => {
            marked = true;
            if section == Section::Action {
                parsed.calls.push(ToolCall::default());
            }
        }
        (Part::Text(Section::Opening, text), _) => opening.push_str(text),
        (Part::Text(Section::Thought, text), _) => parsed.thought.push_str(text),
        (Part::Text(Section::Action, text), Some(call)) => call.name.push_str(text),
        (Part::Text(Section::Input, text), Some(call)) => call.arguments.push_str(text),
        // An answer after an action claims a result that the model has not seen.
        (Part::Text(Section::Answer, text), None) => parsed.answer.push_str(text),
        (Part::Text(..), _) => {}
    };
    let mut splitter = Splitter::default();
    splitter.push(reply, &mut take);
    splitter.flush(&mut take);
    for call in &mut parsed.calls {
        call.name = call.name.trim().into();
    }
    if marked {
        parsed.thought = (opening + &parsed.thought).trim().into();
        parsed.answer = parsed.answer.trim().into();
    } else {
        parsed.answer = opening.trim().into();
    }
    parsed
}

pub fn instructions(tools: &[ToolSpec]) -> String {
    let lines: Vec<_> = tools.iter().map(signature).collect();
    INSTRUCTIONS.replace("{tools}", &lines.join("\n"))
}

/// `- name {"path": string, "limit"?: integer}: what it does`
fn signature(tool: &ToolSpec) -> String {
    let required = tool.schema["required"].as_array();
    let argument = |(name, field): (&String, &Value)| {
        let needed = required.is_some_and(|names| names.iter().any(|it| it == name));
        let mark = if needed { "" } else { "?" };
        let kind = match field["enum"].as_array() {
            Some(choices) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
            None => field["type"].as_str().unwrap_or("").into(),
        };
        format!("\"{name}\"{mark}: {kind}")
    };
    let fields = tool.schema["properties"].as_object().into_iter().flatten();
    let arguments: Vec<_> = fields.map(argument).collect();
    format!("- {} {{{}}}: {}", tool.name, arguments.join(", "), tool.description)
}

/// A step goes back in the form that was asked for, since models copy their own earlier replies.
pub fn messages(step: &Step) -> Vec<Message> {
    let mut lines = Vec::new();
    let thought =
        if step.exchanges.is_empty() || step.said.is_empty() { &step.thought } else { &step.said };
    if !thought.is_empty() {
        lines.push(format!("Thought: {thought}"));
    }
    for ToolCall { name, arguments, .. } in step.exchanges.iter().map(|it| &it.call) {
        lines.push(format!("Action: {name}\nAction Input: {arguments}"));
    }
    if step.exchanges.is_empty() && !step.said.is_empty() {
        lines.push(format!("Final Answer: {}", step.said));
    }
    let reply = (!lines.is_empty()).then(|| Message::Assistant {
        text: lines.join("\n"),
        calls: Vec::new(),
        opaque: Value::Null,
    });
    let results = step.exchanges.iter().map(|it| &it.result).chain(&step.correction);
    let observations = results.map(|result| Message::User(format!("Observation: {result}")));
    reply.into_iter().chain(observations).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn actions_are_read_in_order_up_to_an_invented_observation() {
        let parsed = parse(
            "Thought: Look.\nAction: a\nAction Input: {\n}\nAction: b\nAction Input: 1\n\
             Observation: fine\nAction: c\nFinal Answer: Done.",
        );
        let calls: Vec<_> =
            parsed.calls.iter().map(|it| (&*it.name, it.arguments.trim())).collect();
        assert_eq!(calls, [("a", "{\n}"), ("b", "1")]);
        assert_eq!((&*parsed.thought, &*parsed.answer), ("Look.", ""));
    }

    #[test]
    fn a_step_inside_an_answer_is_no_call() {
        let parsed = parse("Final Answer: Like so:\nAction: a\nAction Input: {}");
        assert!(parsed.calls.is_empty());
        assert_eq!(parsed.answer, "Like so:\nAction: a\nAction Input: {}");
    }

    #[test]
    fn prose_with_no_marker_is_an_answer() {
        assert_eq!(parse("Act now.\nThough").answer, "Act now.\nThough");
    }
}
