//! Calls with no marker or tag: a JSON object that names its tool, or `tool(arguments)`.

use serde_json::{Map, Value};

use super::flaw::Flaw;
use super::literal::Literal;
use super::name::{is_answer, name_at};
use super::parsed::Written;
use super::reader::{Reader, Took};
use crate::tools::{Repair, ToolSet};

const NAME_KEYS: [&str; 5] = ["action", "tool", "tool_name", "function", "name"];
const INPUT_KEYS: [&str; 8] = [
    "action_input",
    "arguments",
    "args",
    "parameters",
    "params",
    "input",
    "tool_input",
    "actionInput",
];

/// Whether `text` starts like a call. Only the start counts, so that
/// a call that breaks off is not taken for prose.
pub fn looks_like_call(text: &str, tools: &ToolSet) -> bool {
    let text = text.strip_prefix('[').unwrap_or(text).trim_start();
    let Some(object) = text.strip_prefix('{') else {
        let (name, rest) = name_at(text);
        let exact = text.starts_with(name) && text[name.len()..].starts_with('(');
        return exact
            && tools.find(name).is_some_and(|tool| tool.name == name)
            && rest.starts_with('(');
    };
    let head = &object[..object.floor_char_boundary(200)];
    let words: Vec<&str> = head
        .split(|character: char| !character.is_alphanumeric() && !"_.-".contains(character))
        .filter(|word| !word.is_empty())
        .collect();
    match words.as_slice() {
        ["thought" | "tool_calls" | "final_answer", ..] | ["type", "function", ..] => true,
        [key, ..] if INPUT_KEYS[..2].contains(key) => true,
        ["id", _, "type", "function", ..] | ["function", "name", ..] => true,
        [key, name, next @ ..] if NAME_KEYS.contains(key) => {
            let exact = tools.find(name).is_some_and(|tool| tool.name == *name);
            exact || next.iter().take(2).any(|word| INPUT_KEYS.contains(word))
        }
        _ => false,
    }
}

impl<'a> Reader<'a> {
    pub(super) fn bare(&mut self) -> Took {
        let starts = |first: char| first == '{' || first == '[' || first.is_ascii_lowercase();
        if !self.rest.starts_with(starts)
            || !looks_like_call(self.rest, self.tools)
            || !self.announces_call()
        {
            return Ok(false);
        }
        let (start, earlier) = (self.rest, self.parsed.calls.len());
        let is_call = if start.trim_start_matches(['[', ' ', '\n']).starts_with('{') {
            let blob = self.literal(start)?;
            self.blobs(blob)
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
            || super::marker::at(next).is_some();
        if !(is_call && ends) {
            self.parsed.calls.truncate(earlier);
            let length = (start.len() - self.rest.len()).max(1);
            self.rest = start;
            self.text(length);
        }
        Ok(true)
    }

    /// Takes the calls, or the answer, in `blob`. False if it holds neither.
    pub(super) fn blobs(&mut self, blob: Value) -> bool {
        let mut object = match blob {
            Value::Array(blobs) => {
                return !blobs.is_empty() && blobs.into_iter().all(|blob| self.blobs(blob));
            }
            Value::Object(object) => object,
            _ => return false,
        };
        if let Some(Value::String(thought)) = object.shift_remove("thought") {
            self.parsed.thought.push_str(&thought);
        }
        let wrapper = ["tool_calls", "function", "action"].into_iter().find(|key| {
            object.get(*key).is_some_and(|inner| inner.is_object() || inner.is_array())
        });
        if let Some(inner) = wrapper.and_then(|key| object.shift_remove(key)) {
            return self.blobs(inner);
        }
        let Some(Value::String(name)) = take(&mut object, &NAME_KEYS) else {
            let Some(text) = take(&mut object, &["final_answer", "answer"]) else { return false };
            self.add(Written { name: "answer".into(), unnamed: vec![text], ..Written::default() });
            return true;
        };
        let call = match take(&mut object, &INPUT_KEYS) {
            // A tool's definition, not a call of it.
            Some(input) if input.get("properties").is_some() && input["type"] == "object" => {
                return false;
            }
            Some(input) => {
                // Anything else beside the input may be an argument that was put in the wrong place.
                object.retain(|key, _| !["id", "type", "index", "call_id"].contains(&key.as_str()));
                Written { name, unnamed: vec![input], named: object }
            }
            None => Written { name, unnamed: Vec::new(), named: object },
        };
        self.add(call);
        true
    }

    pub(super) fn add(&mut self, call: Written) {
        if !is_answer(&call.name) {
            return self.parsed.calls.push(call);
        }
        let inner = |value: &Value| {
            value.as_object().and_then(|object| object.values().next()).unwrap_or(value).clone()
        };
        let text = call.unnamed.iter().chain(call.named.values()).map(inner).next();
        if self.parsed.calls.is_empty() {
            self.answer(&text.map_or(String::new(), |text| {
                text.as_str().map_or(text.to_string(), String::from)
            }));
        }
    }

    /// Reads the arguments of `tool(…)`. `arguments` is what follows the opening bracket.
    pub(super) fn call_syntax(
        &mut self,
        call: &mut Written,
        arguments: &'a str,
    ) -> Result<(), Flaw> {
        self.parsed.repairs.note(Repair::FunctionSyntax);
        let mut literal = Literal::new(arguments, &mut self.parsed.repairs);
        (call.unnamed, call.named) = literal.arguments(Some(")"))?;
        self.rest = literal.rest;
        self.check_ending()
    }

    /// `a(…)` or `[a(…), b(…)]`.
    pub(super) fn function_calls(&mut self, text: &'a str) -> Result<(), Flaw> {
        self.rest = text;
        while let (name, rest) = name_at(self.rest.trim_start_matches(','))
            && let Some(arguments) = rest.strip_prefix('(').filter(|_| !name.is_empty())
        {
            let mut call = Written { name: name.into(), ..Written::default() };
            self.call_syntax(&mut call, arguments)?;
            self.add(call);
        }
        self.rest = self.rest.strip_prefix(']').unwrap_or(self.rest);
        Ok(())
    }
}

fn take(object: &mut Map<String, Value>, keys: &[&str]) -> Option<Value> {
    keys.iter().find_map(|key| object.shift_remove(*key))
}
