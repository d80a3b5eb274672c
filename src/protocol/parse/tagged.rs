//! Calls in the tags that model families are trained on. They reach us as text when a server's own
//! parser misses them, or when a model prefers its habit to our protocol.

use super::fence;
use super::flaw::Flaw;
use super::literal::insert;
use super::name::name_at;
use super::parsed::Written;
use super::reader::{Reader, Took};
use crate::tools::Repair;

/// Each is followed by JSON, by a name and its arguments, or by one of the tags below.
const OPENERS: [&str; 9] = [
    "<tool_call>",
    "<tool_calls>",
    "<function_call>",
    "<|tool_call|>",
    "<|python_tag|>",
    "[TOOL_CALLS]",
    "<｜tool▁call▁begin｜>",
    "<|tool_call_begin|>",
    "<|tool_call_start|>",
];
/// Between a name and its arguments.
const SEPARATORS: [&str; 3] = ["[ARGS]", "<｜tool▁sep｜>", "<|tool_call_argument_begin|>"];
/// They only group calls or end a message.
const WRAPPERS: [&str; 10] = [
    "<｜tool▁calls▁begin｜>",
    "<｜DSML｜tool_calls>",
    "<｜DSML｜function_calls>",
    "<function_calls>",
    "<minimax:tool_call>",
    "<|tool_calls_section_begin|>",
    "<|start|>assistant",
    "<|end|>",
    "<|im_end|>",
    "<|eot_id|>",
];

/// A call as elements: how the call's opens, how an argument's opens and closes, how the call's closes.
struct Elements {
    call: &'static str,
    argument: &'static str,
    argument_end: &'static str,
    call_end: &'static str,
}

const ELEMENTS: [Elements; 3] = [
    Elements {
        call: "<function=",
        argument: "<parameter=",
        argument_end: "</parameter>",
        call_end: "</function>",
    },
    Elements {
        call: "<invoke name=",
        argument: "<parameter name=",
        argument_end: "</parameter>",
        call_end: "</invoke>",
    },
    Elements {
        call: "<｜DSML｜invoke name=",
        argument: "<｜DSML｜parameter name=",
        argument_end: "</｜DSML｜parameter>",
        call_end: "</｜DSML｜invoke>",
    },
];
const GLM: Elements = Elements {
    call: "",
    argument: "<arg_key>",
    argument_end: "</arg_value>",
    call_end: "</tool_call>",
};

fn past<'a>(text: &'a str, tags: &[&str]) -> Option<&'a str> {
    tags.iter().find_map(|tag| text.strip_prefix(tag))
}

pub fn opens(text: &str) -> bool {
    past(text, &OPENERS).is_some()
        || ELEMENTS.iter().any(|elements| text.starts_with(elements.call))
}

impl<'a> Reader<'a> {
    pub(super) fn tagged(&mut self) -> Took {
        let text = self.rest;
        if !text.starts_with(['<', '[']) && !text.starts_with(" to=functions.") {
            return Ok(false);
        }
        if let Some(rest) = past(text, &WRAPPERS) {
            self.rest = rest;
            return Ok(true);
        } else if past(text, &["<|channel|>", " to=functions."]).is_some() {
            return self.harmony();
        } else if !opens(text) {
            return Ok(false);
        }
        self.note_opening();
        if let Some(elements) = ELEMENTS.iter().find(|elements| text.starts_with(elements.call)) {
            let (name, rest) = name_at(&text[elements.call.len()..]);
            match rest.strip_prefix('>') {
                Some(rest) => self.elements(name, rest, elements)?,
                None if rest.is_empty() => return Err(Flaw::CutOff),
                None => return Ok(false),
            }
        } else if !past(text, &OPENERS).map_or(Ok(false), |body| self.body(body))? {
            return Ok(false);
        }
        self.in_thought = false;
        self.parsed.repairs.note(Repair::ModelTags);
        Ok(true)
    }

    /// False if the tag is only mentioned.
    fn body(&mut self, body: &'a str) -> Took {
        let body = fence::inside(body);
        let body = body.strip_prefix("function<｜tool▁sep｜>").unwrap_or(body);
        if body.trim_start_matches(['[', ' ', '\n']).starts_with('{') {
            self.rest = body;
            while self.rest.starts_with(['{', '[']) && !self.rest.starts_with("[TOOL") {
                let blob = self.literal(self.rest)?;
                if !self.blobs(blob) {
                    return Err(Flaw::Malformed("its JSON names no tool".into()));
                }
                self.rest = self.rest.trim_start_matches(|character: char| {
                    character.is_whitespace() || ";,`".contains(character)
                });
            }
            return Ok(true);
        } else if opens(body) {
            self.rest = body;
            return Ok(true);
        }
        let (name, rest) = name_at(body);
        // Kimi numbers its calls, and Mistral may give an id.
        let rest = rest
            .trim_start_matches(|character: char| character == ':' || character.is_ascii_digit())
            .trim_start();
        let rest = rest
            .strip_prefix("[CALL_ID]")
            .map_or(rest, |id| id.trim_start_matches(char::is_alphanumeric));
        let arguments = fence::inside(past(rest, &SEPARATORS).unwrap_or(rest));
        if arguments.is_empty() && (self.lead_in().is_none() || self.at_limit) {
            return Err(Flaw::CutOff);
        } else if name.is_empty() {
            return Ok(false);
        } else if arguments.starts_with('(') {
            self.function_calls(body)?;
        } else if arguments.starts_with(['{', '"'])
            || arguments.starts_with(GLM.argument)
            || arguments.starts_with(GLM.call_end)
        {
            self.elements(name, arguments, &GLM)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// The arguments of a call whose name has been read: JSON, or an element each.
    fn elements(&mut self, name: &str, text: &'a str, elements: &Elements) -> Result<(), Flaw> {
        let mut call = Written { name: name.into(), ..Written::default() };
        self.rest = text.trim_start();
        if self.rest.starts_with(['{', '"']) {
            call.unnamed.push(self.literal(self.rest)?);
            self.rest = fence::past_close(self.rest, true);
            self.add(call);
            return Ok(());
        }
        let is_end = |text: &str| past(text, &[elements.call_end, "</tool_call>"]).is_some();
        while !is_end(self.rest) {
            let tag = self.rest.strip_prefix(elements.argument).ok_or(Flaw::CutOff)?;
            let (key, _) = name_at(tag);
            let (_, value) = tag.split_once('>').ok_or(Flaw::CutOff)?;
            let value = value.trim_start().strip_prefix("<arg_value>").unwrap_or(value);
            // The closing tag may be part of the text. The real one is followed by more of the call.
            let after = |at: usize| value[at + elements.argument_end.len()..].trim_start();
            let mut ends = value.match_indices(elements.argument_end).map(|(at, _)| at);
            let end = ends
                .find(|&at| is_end(after(at)) || after(at).starts_with(elements.argument))
                .ok_or(Flaw::CutOff)?;
            let mut text = &value[..end];
            if text.matches(elements.argument).count() > text.matches(elements.argument_end).count()
            {
                return Err(Flaw::Malformed(format!(
                    "an argument lacks its {}",
                    elements.argument_end
                )));
            } else if elements.call == "<function=" {
                text = text.strip_prefix('\n').unwrap_or(text);
                text = text.strip_suffix('\n').unwrap_or(text);
            }
            insert(&mut call.named, key.into(), text.into())?;
            self.rest = after(end);
        }
        self.add(call);
        Ok(())
    }

    /// One message of gpt-oss: a header, `<|message|>`, and a body.
    fn harmony(&mut self) -> Took {
        let near = &self.rest[..self.rest.floor_char_boundary(200)];
        let Some((header, _)) = near.split_once("<|message|>") else {
            return if self.lead_in().is_none() { Err(Flaw::CutOff) } else { Ok(false) };
        };
        let body = &self.rest[header.len() + "<|message|>".len()..];
        if let Some((_, recipient)) =
            header.split_once("to=").filter(|(_, recipient)| !recipient.starts_with("assistant"))
        {
            self.parsed.repairs.note(Repair::ModelTags);
            self.elements(name_at(recipient).0, body, &GLM)?;
            return Ok(true);
        } else if !self.parsed.calls.is_empty() {
            self.drop_invention();
            return Ok(true);
        }
        let (text, rest) = body.split_once("<|end|>").unwrap_or((body, ""));
        let text = text.split("<|return|>").next().unwrap_or(text);
        self.rest = rest;
        if header.contains("analysis") {
            self.parsed.thought.push_str(text);
        } else {
            self.parsed.said.push_str(text);
        }
        Ok(true)
    }
}
