//! What a finished reply asks for. It is read the same way under every protocol, because models
//! stray from the one that they were given.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::Protocol;
use super::parse::{self, Flaw, Parsed, Written};
use crate::bus::{Finish, Reply, ToolCall};
use crate::tools::{Call, Invalid, Repair, Repairs, ToolSet};

#[derive(Default)]
pub struct ParsedReply {
    pub thought: String,
    pub remark: String,
    pub repairs: Repairs,
    /// What it asks for, in order. There is always something.
    pub intents: Vec<Intent>,
}

pub enum Intent {
    Answer(String),
    /// A valid call, with its id.
    Call(String, Call),
    /// A write of this file, whose content is still to be asked for, or asked for again with an objection.
    Write(String, Option<Objection>),
    /// What to tell the model of its reply, or of one call in it.
    Fault(String, Option<ToolCall>),
}

/// What is wrong with the content that the model gave for a file.
pub struct Objection {
    /// For the model.
    pub text: String,
    /// The content leaves out definitions that the file has.
    pub is_omission: bool,
}

impl Objection {
    pub(super) fn new(text: String) -> Self {
        Self { text, is_omission: false }
    }
}

/// Reads the reply to step `step`. `awaited` is the file whose content the model was asked for.
pub fn read(
    reply: &Reply,
    protocol: Protocol,
    tools: &ToolSet,
    step: u32,
    awaited: Option<&str>,
) -> ParsedReply {
    let at_limit = reply.finish == Finish::Length;
    let mut reading = ParsedReply::default();
    let mut ids = Ids { step, taken: HashSet::new() };
    if !reply.calls.is_empty() {
        let parsed = parse::parse(&reply.text, false, tools);
        (reading.thought, reading.remark) = (parsed.thought, parsed.said);
        for call in &reply.calls {
            let call = ToolCall { id: ids.unique(&call.id), ..call.clone() };
            let intent = native(call, at_limit, tools, &mut reading.repairs);
            reading.intents.push(intent);
        }
        return reading;
    }

    let block = awaited
        .and_then(|path| Some((path, parse::file_block(&reply.text, path, at_limit, tools)?)));
    let parsed = match block {
        Some((path, Ok(content))) => {
            let named =
                Map::from_iter([("path".into(), path.into()), ("content".into(), content.into())]);
            let write = Written { name: "write_file".into(), unnamed: Vec::new(), named };
            Parsed { calls: vec![write], ..Parsed::default() }
        }
        Some((path, Err(Flaw::Malformed(cause)))) => {
            let objection = Objection::new(format!(
                "That was not written: {cause}. Write only {path}, in one code block."
            ));
            return ParsedReply {
                intents: vec![Intent::Write(path.into(), Some(objection))],
                ..reading
            };
        }
        Some((_, Err(flaw))) => Parsed { flaw: Some(flaw), ..Parsed::default() },
        None => parse::parse(&reply.text, at_limit, tools),
    };
    if let Some(path) =
        awaited.filter(|_| parsed.calls.is_empty() && parsed.flaw.is_none() && !parsed.answered)
    {
        return ParsedReply { intents: vec![Intent::Write(path.into(), None)], ..reading };
    }
    (reading.thought, reading.repairs) = (parsed.thought, parsed.repairs);
    if protocol == Protocol::Native && !parsed.calls.is_empty() {
        reading.repairs.note(Repair::CallAsText);
    }
    let only = parsed.calls.len() == 1 && parsed.flaw.is_none() && protocol != Protocol::Native;
    for written in parsed.calls {
        let id = ids.unique("");
        let shown = written
            .unnamed
            .first()
            .filter(|value| value.is_object())
            .cloned()
            .unwrap_or(json!(written.named));
        let shown =
            ToolCall { id: id.clone(), name: written.name.clone(), arguments: shown.to_string() };
        reading.intents.push(match check(written, tools, &mut reading.repairs) {
            Ok(call) => Intent::Call(id, call),
            Err(Invalid { lacks_content: Some(path), .. }) if only => Intent::Write(path, None),
            Err(Invalid { text, .. }) => Intent::Fault(text, Some(shown)),
        });
    }
    let fault = |text: String| Intent::Fault(text, None);
    match parsed.flaw {
        Some(flaw) => reading
            .intents
            .push(fault(format!("Your last call did not run: {}", explain(&flaw, at_limit)))),
        None if !reading.intents.is_empty() => reading.remark = parsed.said,
        None if !parsed.said.is_empty() => reading.intents.push(Intent::Answer(parsed.said)),
        None if protocol == Protocol::Text => {
            reading.intents.push(fault(
                "Your reply had no Action and no Final Answer. Give one of them.".into(),
            ));
        }
        None => reading
            .intents
            .push(fault("Your reply was empty. Call a tool, or answer the user.".into())),
    }
    if protocol == Protocol::Schema {
        // The schema itself offers this name.
        reading.repairs.remove(&Repair::alias("create_file", "write_file"));
    }
    reading
}

fn native(call: ToolCall, at_limit: bool, tools: &ToolSet, repairs: &mut Repairs) -> Intent {
    let checked = match parse::arguments(&call.arguments, repairs) {
        Ok(value) => check(
            Written { name: call.name.clone(), unnamed: vec![value], named: Map::new() },
            tools,
            repairs,
        ),
        Err(flaw) => Err(format!(
            "{} did not run: {}",
            crate::plain::one_line(&call.name, 80),
            explain(&flaw, at_limit)
        )
        .into()),
    };
    match checked {
        Ok(valid) => Intent::Call(call.id, valid),
        Err(invalid) => Intent::Fault(invalid.text, Some(call)),
    }
}

/// One object given alone is the arguments, also when it is wrapped once more or encoded twice.
fn check(mut written: Written, tools: &ToolSet, repairs: &mut Repairs) -> Result<Call, Invalid> {
    let failed = |flaw| format!("The call did not run: {}", explain(&flaw, false));
    if written.unnamed == [Value::Null] {
        written.unnamed.clear();
    }
    if let [only] = written.unnamed.as_mut_slice()
        && let Some(text) = only.as_str().filter(|text| text.trim_start().starts_with('{'))
    {
        repairs.note(Repair::DoubleEncoded);
        *only = parse::arguments(text, repairs).map_err(failed)?;
    }
    written.flatten().map_err(failed)?;
    let Written { name, unnamed, mut named } = written;
    if let [(key, Value::Object(inner))] = Vec::from_iter(&named).as_slice()
        && ["arguments", "args", "parameters", "input"].contains(&key.as_str())
        && tools.find(&name).is_none_or(|tool| tool.is_wrapper(key, inner))
    {
        repairs.note(Repair::WrappedArguments);
        named = inner.clone();
    }
    tools.check(&name, unnamed, named, repairs)
}

fn explain(flaw: &Flaw, at_limit: bool) -> String {
    match flaw {
        Flaw::CutOff if at_limit => {
            "it was cut off at the length limit. Do less in one call.".into()
        }
        Flaw::CutOff => "it is cut off before its end. Send it again, whole.".into(),
        Flaw::Malformed(cause) => {
            format!("{cause}. Send it again, with its arguments as one JSON object.")
        }
        Flaw::OnlyThinking => {
            "your reply ended inside its thinking. Think less, then act or answer.".into()
        }
    }
}

struct Ids {
    step: u32,
    taken: HashSet<String>,
}

impl Ids {
    /// `given`, unless it is empty or another call of this reply has it.
    fn unique(&mut self, given: &str) -> String {
        let usable = !given.is_empty() && !self.taken.contains(given);
        let id = if usable {
            given.into()
        } else {
            format!("call_{}_{}", self.step, self.taken.len() + 1)
        };
        self.taken.insert(id.clone());
        id
    }
}
