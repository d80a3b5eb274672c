//! Calls with no marker or tag: a JSON object that names its tool, or `tool(arguments)`.

use serde_json::{Map, Value};

use super::cursor::{Cursor, Took};
use super::marker;
use super::name::name_at;
use super::parsed::{Flaw, malformed};
use super::text::head;
use crate::plain::is_listed;
use crate::tools::{RawCall, ToolSet};

/// The keys under which models give a tool's name, best first.
const NAME_KEYS: &str = "action tool tool_name function name";
/// The keys under which models give a tool's arguments, best first.
const INPUT_KEYS: &str =
    "action_input arguments args parameters params input tool_input actionInput";

/// Whether `text` starts like a call. Only the start counts, so that
/// a call that breaks off is not taken for prose.
pub fn looks_like_call(text: &str, tools: &ToolSet) -> bool {
    let is_tool = |name: &str| tools.find(name).is_some_and(|tool| tool.name == name);
    let text = text.strip_prefix('[').unwrap_or(text).trim_start();
    let Some(object) = text.strip_prefix('{') else {
        let (name, _) = name_at(text);
        return text.strip_prefix(name).is_some_and(|rest| rest.starts_with('(')) && is_tool(name);
    };
    let words =
        head(object, 200).split(|next: char| !next.is_alphanumeric() && !"_.-".contains(next));
    match Vec::from_iter(words.filter(|word| !word.is_empty())).as_slice() {
        ["thought" | "tool_calls" | "final_answer" | "action_input" | "arguments", ..] => true,
        ["type", "function", ..] | ["id", _, "type", "function", ..] => true,
        ["function", "name", ..] => true,
        [key, name, next @ ..] if is_listed(NAME_KEYS, key) => {
            is_tool(name) || next.iter().take(2).any(|word| is_listed(INPUT_KEYS, word))
        }
        _ => false,
    }
}

/// Whether `text` starts with a JSON object, or with a list of them.
pub fn starts_with_object(text: &str) -> bool {
    text.trim_start_matches(['[', ' ', '\n']).starts_with('{')
}

impl<'a> Cursor<'a> {
    /// Reads the calls that a line starts with, unless prose goes on after them.
    pub(super) fn bare(&mut self) -> Took {
        let starts = |first: char| first == '{' || first == '[' || first.is_ascii_lowercase();
        let may_be_call = self.rest.starts_with(starts) && looks_like_call(self.rest, self.tools);
        if !may_be_call || !self.announces_call() {
            return Ok(false);
        }
        let (start, earlier) = (self.rest, self.parsed.calls.len());
        let is_call = if starts_with_object(start) {
            let json = self.literal(start)?;
            self.add_json(json)
        } else {
            self.function_calls(start)?;
            true
        };
        self.rest = self.rest.trim_start_matches([';', ',']);
        let next = self.rest.trim_start();
        // Prose that goes on after it is about the call.
        let ends = next.is_empty()
            || next.starts_with(['<', '}'])
            || looks_like_call(next, self.tools)
            || marker::at(next).is_some();
        if !(is_call && ends) {
            self.parsed.calls.truncate(earlier);
            let length = (start.len() - self.rest.len()).max(1);
            self.rest = start;
            self.take_text(length);
        }
        Ok(true)
    }

    /// Reads the JSON that `text` starts with, which has to hold calls or an answer.
    pub(super) fn json_calls(&mut self, text: &'a str) -> Took {
        let json = self.literal(text)?;
        if self.add_json(json) { Ok(true) } else { malformed("its JSON names no tool") }
    }

    /// Takes the calls or the answer in `json`, and returns whether it held any.
    fn add_json(&mut self, json: Value) -> bool {
        let mut object = match json {
            Value::Array(items) => {
                return !items.is_empty() && items.into_iter().all(|json| self.add_json(json));
            }
            Value::Object(object) => object,
            _ => return false,
        };
        if let Some(Value::String(thought)) = object.shift_remove("thought") {
            self.parsed.thought.push_str(&thought);
        }
        let is_nested =
            |key: &&str| matches!(object.get(*key), Some(Value::Object(_) | Value::Array(_)));
        let wrapper = ["tool_calls", "function", "action"].into_iter().find(is_nested);
        if let Some(inner) = wrapper.and_then(|key| object.shift_remove(key)) {
            return self.add_json(inner);
        }
        let Some(Value::String(name)) = take(&mut object, NAME_KEYS) else {
            let Some(text) = take(&mut object, "final_answer answer") else { return false };
            self.add(RawCall::with("answer", text));
            return true;
        };
        let input = take(&mut object, INPUT_KEYS);
        if let Some(input) = &input {
            // This is a tool's definition, not a call of it.
            if input.get("properties").is_some() && input["type"] == "object" {
                return false;
            }
            // Anything else beside the input may be an argument that was put in the wrong place.
            object.retain(|key, _| !is_listed("id type index call_id", key));
        }
        self.add(RawCall { name, unnamed: Vec::from_iter(input), named: object });
        true
    }

    /// Reads `a(…)` or `[a(…), b(…)]`.
    pub(super) fn function_calls(&mut self, text: &'a str) -> Result<(), Flaw> {
        self.rest = text;
        while let (name, rest) = name_at(self.rest.trim_start_matches(','))
            && let Some(arguments) = rest.strip_prefix('(').filter(|_| !name.is_empty())
        {
            let mut call = RawCall::new(name);
            self.call_syntax(&mut call, arguments)?;
            self.add(call);
        }
        self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
        Ok(())
    }
}

/// Removes the first of `keys` that `object` has, and returns its value.
fn take(object: &mut Map<String, Value>, keys: &str) -> Option<Value> {
    keys.split(' ').find_map(|key| object.shift_remove(key))
}
