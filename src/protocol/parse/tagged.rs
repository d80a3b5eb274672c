//! Calls in the tags that model families are trained on. They reach us as text when a server's own
//! parser misses them, or when a model prefers its habit to our protocol.

use super::cursor::{Cursor, Took};
use super::name::name_at;
use super::parsed::{Flaw, Parsed, insert, malformed};
use super::text::{head, split_run, strip_any};
use super::{bare, fence};
use crate::tools::{RawCall, Repair};

/// The tags that open a call. Each is followed by JSON, by a name and its arguments, or by one of the tags below.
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
/// The tags between a name and its arguments.
const SEPARATORS: [&str; 3] = ["[ARGS]", "<｜tool▁sep｜>", "<|tool_call_argument_begin|>"];
/// The tags that only group calls or end a message.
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

/// The tags of a format in which a call and each of its arguments are elements.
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

/// Whether `text` starts with a tag that opens a call.
pub fn opens(text: &str) -> bool {
    strip_any(text, &OPENERS).is_some()
        || ELEMENTS.iter().any(|elements| text.starts_with(elements.call))
}

impl<'a> Cursor<'a> {
    /// Reads a tag of a model's own, with the calls that it opens.
    pub(super) fn tagged(&mut self) -> Took {
        let text = self.rest;
        if !text.starts_with(['<', '[']) && !text.starts_with(" to=functions.") {
            return Ok(false);
        } else if let Some(rest) = strip_any(text, &WRAPPERS) {
            self.rest = rest;
            return Ok(true);
        } else if strip_any(text, &["<|channel|>", " to=functions."]).is_some() {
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
        } else if !strip_any(text, &OPENERS).map_or(Ok(false), |body| self.body(body))? {
            return Ok(false);
        }
        self.in_thought = false;
        self.parsed.repairs.note(Repair::ModelTags);
        Ok(true)
    }

    /// Reads what follows one of the [`OPENERS`]. It reads nothing if the tag is only mentioned.
    fn body(&mut self, body: &'a str) -> Took {
        let body = fence::inside(body);
        let body = body.strip_prefix("function<｜tool▁sep｜>").unwrap_or(body);
        if opens(body) {
            self.rest = body;
            return Ok(true);
        } else if bare::starts_with_object(body) {
            self.rest = body;
            while self.rest.starts_with(['{', '[']) && !self.rest.starts_with("[TOOL") {
                self.json_calls(self.rest)?;
                (_, self.rest) =
                    split_run(self.rest, |next| next.is_whitespace() || ";,`".contains(next));
            }
            return Ok(true);
        }
        let (name, rest) = name_at(body);
        // Kimi numbers its calls, and Mistral may give an id.
        let rest = split_run(rest, |next| next == ':' || next.is_ascii_digit()).1.trim_start();
        let id = rest.strip_prefix("[CALL_ID]");
        let rest = id.map_or(rest, |id| id.trim_start_matches(char::is_alphanumeric));
        let arguments = fence::inside(strip_any(rest, &SEPARATORS).unwrap_or(rest));
        if arguments.is_empty() && (self.lead_in().is_none() || self.at_limit) {
            return Err(Flaw::CutOff);
        } else if name.is_empty() {
            return Ok(false);
        } else if arguments.starts_with('(') {
            self.function_calls(body)?;
        } else if strip_any(arguments, &["{", "\"", GLM.argument, GLM.call_end]).is_some() {
            self.elements(name, arguments, &GLM)?;
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Reads the arguments of a call whose name has been read: JSON, or an element each.
    fn elements(&mut self, name: &str, text: &'a str, elements: &Elements) -> Result<(), Flaw> {
        let mut call = RawCall::new(name);
        self.rest = text.trim_start();
        if self.rest.starts_with(['{', '"']) {
            call.unnamed.push(self.literal(self.rest)?);
            self.rest = fence::past_close(self.rest, true);
            self.add(call);
            return Ok(());
        }
        let is_end = |text: &str| strip_any(text, &[elements.call_end, "</tool_call>"]).is_some();
        let Elements { argument, argument_end, .. } = *elements;
        while !is_end(self.rest) {
            let tag = self.rest.strip_prefix(argument).ok_or(Flaw::CutOff)?;
            let (key, _) = name_at(tag);
            let (_, value) = tag.split_once('>').ok_or(Flaw::CutOff)?;
            let value = value.trim_start().strip_prefix("<arg_value>").unwrap_or(value);
            // The closing tag may be part of the text. The real one is followed by more of the call.
            let split = |(at, _)| (&value[..at], value[at + argument_end.len()..].trim_start());
            let mut ends = value.match_indices(argument_end).map(split);
            let end = ends.find(|(_, after)| is_end(after) || after.starts_with(argument));
            let (mut text, after) = end.ok_or(Flaw::CutOff)?;
            if text.matches(argument).count() > text.matches(argument_end).count() {
                return malformed(format!("an argument lacks its {argument_end}"));
            } else if elements.call == "<function=" {
                text = text.strip_prefix('\n').unwrap_or(text);
                text = text.strip_suffix('\n').unwrap_or(text);
            }
            insert(&mut call.named, key.into(), text.into())?;
            self.rest = after;
        }
        self.add(call);
        Ok(())
    }

    /// Reads one message of gpt-oss: a header, `<|message|>`, and a body.
    fn harmony(&mut self) -> Took {
        let Some((header, _)) = head(self.rest, 200).split_once("<|message|>") else {
            return if self.lead_in().is_none() { Err(Flaw::CutOff) } else { Ok(false) };
        };
        let body = &self.rest[header.len() + "<|message|>".len()..];
        let recipient = header.split_once("to=").map(|(_, recipient)| recipient);
        if let Some(recipient) = recipient.filter(|name| !name.starts_with("assistant")) {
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
        let Parsed { thought, said, .. } = &mut self.parsed;
        let part = if header.contains("analysis") { thought } else { said };
        part.push_str(text);
        Ok(true)
    }
}
