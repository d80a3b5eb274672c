//! Reads a finished reply. It is read the same way under every protocol, because models stray from
//! the one that they were given.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use serde_json::{Value, json};

use super::intent::{Intent, Objection, ParsedReply};
use super::parse::{self, Flaw, Parsed};
use super::rewrite::Rewriter;
use super::{Protocol, focused};
use crate::bus::{Event, Finish, Reply, ToolCall};
use crate::conversation::Conversation;
use crate::plain;
use crate::tools::{RawCall, Repair, Repairs, ToolKind, ToolSet};
use crate::workspace::Workspace;

/// Turns replies into intents, in the light of their conversation and of the project's files.
pub struct ReplyReader {
    protocol: Protocol,
    tools: ToolSet,
    rewriter: Rewriter,
}

impl ReplyReader {
    /// `budget` is how many bytes of a file the model may be shown at once.
    pub fn new(protocol: Protocol, files: Arc<Workspace>, tools: ToolSet, budget: usize) -> Self {
        Self { protocol, tools, rewriter: Rewriter { workspace: files, budget } }
    }

    /// What `reply` says and asks for. It answers the latest request of `conversation`.
    pub fn parse(&self, reply: &Reply, conversation: &Conversation) -> ParsedReply {
        let step = conversation.latest.step;
        if let Some(focus) = conversation.focus().filter(|_| !self.is_step(reply)) {
            let workspace = &self.rewriter.workspace;
            return focused::read(workspace, conversation, focus, reply, call_id(step, 1));
        }
        let mut parsed = read(reply, self.protocol, &self.tools, step, conversation.awaited());
        parsed.is_unfocused = conversation.focus().is_some();
        self.rewriter.validate(conversation, &mut parsed);
        self.rewriter.place_edit(conversation, &mut parsed);
        parsed
    }

    /// Whether `reply` is a call or an answer in the form of a protocol, whatever was asked for.
    fn is_step(&self, reply: &Reply) -> bool {
        let is_marked = ["{", "<", "Thought:", "Action:", "Final Answer:"]
            .iter()
            .any(|start| reply.text.trim_start().starts_with(start));
        let parsed = is_marked.then(|| parse::parse(&reply.text, false, &self.tools));
        let is_call = |call: &RawCall| self.tools.find(&call.name).is_some();
        !reply.calls.is_empty()
            || parsed.is_some_and(|it| it.answered || it.calls.iter().any(is_call))
    }

    /// What `reply` asks for, where it is the latest in `conversation` already.
    pub fn parse_again(&self, reply: &Reply, conversation: &Conversation) -> ParsedReply {
        let awaited = conversation.turn().nth(1).and_then(|step| step.awaits.as_deref());
        read(reply, self.protocol, &self.tools, conversation.latest.step, awaited)
    }

    /// The events that ask the model for the content of `path`, or tell it why it cannot write that.
    pub fn content_request(
        &self,
        conversation: &Conversation,
        path: String,
        objection: Option<Objection>,
    ) -> Vec<Event> {
        self.rewriter.request(conversation, &path, objection)
    }
}

/// The text of a reply, without the thinking that it may begin with.
pub fn words_of(text: &str) -> String {
    parse::parse(text, false, ToolSet::built_in()).said
}

/// Reads the reply to step `step`. `awaited` is the file whose content the model was asked for.
pub(super) fn read(
    reply: &Reply,
    protocol: Protocol,
    tools: &ToolSet,
    step: u32,
    awaited: Option<&str>,
) -> ParsedReply {
    if !reply.calls.is_empty() {
        return read_native(reply, tools, step);
    }
    let at_limit = reply.finish == Finish::Length;
    let Parsed { thought, mut said, calls, flaw, mut repairs, .. } = match awaited {
        None => parse::parse(&reply.text, at_limit, tools),
        Some(path) => match parse_content(&reply.text, path, at_limit, tools) {
            Ok(parsed) => parsed,
            Err(objection) => {
                let intents = vec![Intent::Write(path.into(), objection)];
                return ParsedReply { intents, ..ParsedReply::default() };
            }
        },
    };
    repairs.note_if(protocol == Protocol::Native && !calls.is_empty(), Repair::CallAsText);
    let may_defer = calls.len() == 1 && flaw.is_none() && protocol != Protocol::Native;
    let mut intents = Vec::new();
    for (number, call) in (1..).zip(calls) {
        let object = call.unnamed.first().filter(|value| value.is_object());
        let arguments = object.unwrap_or(&json!(call.named)).to_string();
        let shown = ToolCall { id: call_id(step, number), name: call.name.clone(), arguments };
        let checked = check(call, &shown.id, may_defer, tools, &mut repairs);
        intents.push(checked.unwrap_or_else(|text| Intent::Fault(text, Some(shown))));
    }
    if let Some(flaw) = flaw {
        let text = format!("Your last call did not run: {}", flaw.explain(at_limit));
        intents.push(Intent::Fault(text, None));
        said.clear();
    } else if intents.is_empty() {
        intents.push(answer(std::mem::take(&mut said), protocol, at_limit));
    }
    if protocol == Protocol::Schema {
        // The schema itself offers this name.
        repairs.remove(&Repair::alias("create_file", "write_file"));
    }
    ParsedReply { thought, remark: said, repairs, intents, is_unfocused: false }
}

/// Reads a reply whose calls the server has picked out.
fn read_native(reply: &Reply, tools: &ToolSet, step: u32) -> ParsedReply {
    let Parsed { thought, said, .. } = parse::parse(&reply.text, false, tools);
    let (mut intents, mut repairs, mut ids) = (Vec::new(), Repairs::default(), HashSet::new());
    for (number, call) in (1..).zip(&reply.calls) {
        let spare_ids = (number..).map(|number| call_id(step, number));
        let mut choices = [call.id.clone()].into_iter().chain(spare_ids);
        let id = choices.find(|id| !id.is_empty() && ids.insert(id.clone())).unwrap_or_default();
        let name = plain::one_line(&call.name, 80);
        let at_limit = reply.finish == Finish::Length;
        // A tool that takes free text gets a patch with no JSON around it.
        let arguments = match call.arguments.trim_start().starts_with("*** Begin Patch") {
            true => Ok(json!({ "patch": call.arguments })),
            false => parse::arguments(&call.arguments, &mut repairs),
        };
        let checked = match arguments {
            Ok(value) => check(RawCall::with(&call.name, value), &id, false, tools, &mut repairs),
            Err(flaw) => Err(format!("{name} did not run: {}", flaw.explain(at_limit))),
        };
        let fault = |text| Intent::Fault(text, Some(ToolCall { id, ..call.clone() }));
        intents.push(checked.unwrap_or_else(fault));
    }
    ParsedReply { thought, remark: said, repairs, intents, is_unfocused: false }
}

/// Parses a reply that was asked for the content of `path`. If it gives neither that nor another
/// step, it is to be asked again, and the error has any objection to tell it.
fn parse_content(
    text: &str,
    path: &str,
    at_limit: bool,
    tools: &ToolSet,
) -> Result<Parsed, Option<Objection>> {
    let parsed = match parse::file_content(text, path, at_limit, tools) {
        Ok(None) => parse::parse(text, at_limit, tools),
        Ok(Some(content)) => {
            let write = RawCall::with("write_file", json!({"path": path, "content": content}));
            Parsed { calls: vec![write], ..Parsed::default() }
        }
        Err(Flaw::Malformed(cause)) => {
            let text =
                format!("That was not written: {cause}. Write only {path}, in one code block.");
            return Err(Some(Objection { text, is_omission: false }));
        }
        Err(flaw) => Parsed { flaw: Some(flaw), ..Parsed::default() },
    };
    let is_step = !parsed.calls.is_empty() || parsed.flaw.is_some() || parsed.answered;
    if is_step { Ok(parsed) } else { Err(None) }
}

/// The intent of a reply that has no call.
fn answer(said: String, protocol: Protocol, at_limit: bool) -> Intent {
    let fault = match protocol {
        _ if !said.is_empty() => return Intent::Answer(said),
        _ if at_limit => {
            "Your reply reached the length limit inside its thinking. Think less, then act or answer."
        }
        Protocol::Text => "Your reply had no Action and no Final Answer. Give one of them.",
        _ => "Your reply was empty. Call a tool, or answer the user.",
    };
    Intent::Fault(fault.into(), None)
}

/// Checks one call. One object given alone is its arguments, also when it is wrapped once more or
/// encoded twice. With `may_defer`, a write may leave its content for a step of its own.
fn check(
    mut call: RawCall,
    id: &str,
    may_defer: bool,
    tools: &ToolSet,
    repairs: &mut Repairs,
) -> Result<Intent, String> {
    let failed = |flaw: Flaw| format!("The call did not run: {}", flaw.explain(false));
    match call.unnamed.as_slice() {
        [Value::Null] => call.unnamed.clear(),
        [Value::String(text)] if text.trim_start().starts_with('{') => {
            repairs.note(Repair::DoubleEncoded);
            call.unnamed = vec![parse::arguments(text, repairs).map_err(failed)?];
        }
        _ => {}
    }
    parse::flatten(&mut call).map_err(failed)?;
    if let Ok((key, Value::Object(inner))) = call.named.iter().exactly_one()
        && ["arguments", "args", "parameters", "input"].contains(&key.as_str())
        && tools.find(&call.name).is_none_or(|tool| tool.is_wrapper(key, inner))
    {
        repairs.note(Repair::WrappedArguments);
        call.named = inner.clone();
    }
    let (tool, fitted) = tools.repair(call, repairs)?;
    let lacks_content = tool.kind == ToolKind::Write && fitted.args.len() == 1;
    match fitted.args.get("path").and_then(Value::as_str) {
        Some(path) if lacks_content && may_defer => Ok(Intent::Write(path.into(), None)),
        _ => Ok(Intent::Call(id.into(), tool.call(fitted)?)),
    }
}

/// The id for a call that came with none. `number` is its place in the reply, from 1.
fn call_id(step: u32, number: usize) -> String {
    format!("call_{step}_{number}")
}
