//! Chat completions, as OpenAI defined them and as the compatible servers really speak them.

use serde_json::{Value, json};

use super::builder::{Kept, ReplyBuilder};
use super::json::{count_of, items_of, text_of, without_nulls};
use super::request::{Image, Message, Request, ToolSpec};
use super::{Api, Capabilities, Fault, Probe, listing, local};
use crate::bus::{Finish, ToolCall, Usage};
use crate::config::Endpoint;

/// How the names of OpenAI's reasoning models start, also behind a gateway.
const REASONING: [&str; 5] = ["gpt-5", "gpt-6", "o1", "o3", "o4"];
/// Models that take tools at this endpoint only with reasoning turned off.
const TOOLS_WITHOUT_REASONING: [&str; 2] = ["gpt-5.6", "gpt-6-sol"];
const LONGEST_ID: usize = 40;

pub(super) struct OpenAi;

impl Api for OpenAi {
    fn chat_path(&self) -> &'static str {
        "chat/completions"
    }

    fn body(&self, endpoint: &Endpoint, request: &Request) -> Value {
        let mut messages = vec![json!({"role": "system", "content": request.system_text()})];
        messages.extend(request.messages.iter().map(|each| message(each, endpoint)));
        // DeepSeek wants the key on every message with calls, also where another model made them.
        let has_reasoning = messages.iter().any(|sent| sent.get("reasoning_content").is_some());
        if has_reasoning || endpoint.model.contains("deepseek") {
            for sent in messages.iter_mut().filter(|sent| sent.get("tool_calls").is_some()) {
                sent["reasoning_content"] = text_of(&sent["reasoning_content"]).into();
            }
        }
        // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
        let max_output = if is_strict(endpoint) { "max_completion_tokens" } else { "max_tokens" };
        let format = |schema| json!({"type": "json_schema", "json_schema": {"name": "step", "schema": schema}});
        let cannot_reason =
            !request.tools.is_empty() && is_named(endpoint, &TOOLS_WITHOUT_REASONING);
        let mut body = without_nulls(json!({
            "model": endpoint.model,
            "stream": true,
            "stream_options": {"include_usage": true},
            (max_output): request.max_output,
            "temperature": request.greedy.then_some(0),
            "response_format": request.schema.as_ref().map(format),
            "reasoning_effort": cannot_reason.then_some("none"),
            "tools": request.tools_as(ToolSpec::as_function),
        }));
        body["messages"] = messages.into();
        body
    }

    fn read(&self, frame: &Value, builder: &mut ReplyBuilder) -> Result<(), Fault> {
        let choice = &frame["choices"][0];
        let delta = &choice["delta"];
        read_reasoning(delta, builder);
        read_content(&delta["content"], builder);
        builder.text(text_of(&delta["refusal"]));
        for call in items_of(&delta["tool_calls"]) {
            let (id, name) = (text_of(&call["id"]), text_of(&call["function"]["name"]));
            let index = builder.call_for(call["index"].as_u64(), id, name)?;
            builder.arguments(index, &call["function"]["arguments"]);
            if let Some(extra) = call.get("extra_content") {
                builder.reply.opaque["extra_content"][index.to_string()] = builder.kept.copy(extra);
            }
        }
        let reply = &mut *builder.reply;
        reply.finish = match text_of(&choice["finish_reason"]) {
            "" => reply.finish,
            "length" => Finish::Length,
            "content_filter" => Finish::Filtered,
            reason @ ("error" | "abort" | "aborted" | "insufficient_system_resource") => {
                return Err(Fault::given_up(reason));
            }
            _ => Finish::Complete,
        };
        let usage = &frame["usage"];
        if let Some(input) = count_of(&usage["prompt_tokens"]) {
            reply.usage.input = input;
            reply.usage.cost = usage["cost"].as_f64();
            reply.usage.output = count_of(&usage["completion_tokens"]).unwrap_or(0);
            read_cache(&usage["prompt_tokens_details"], &mut reply.usage);
        }
        Ok(())
    }

    fn probes(&self, endpoint: &Endpoint) -> Vec<Probe> {
        let mut probes = Vec::new();
        // OpenAI's own list says nothing of windows.
        if !is_openai(endpoint) {
            probes.push(Probe::get("models"));
            if endpoint.base.path().ends_with("/v1") {
                probes.extend(local::probes("../"));
            }
        }
        probes
    }

    fn capabilities(&self, endpoint: &Endpoint, answers: &[Value]) -> Capabilities {
        let models = answers.first().map_or(&[][..], |list| items_of(&list["data"]));
        let model = models.iter().find(|model| model["id"] == *endpoint.model);
        let local = local::capabilities(endpoint, answers);
        let window = local.window.or(model.and_then(listing::window));
        Capabilities { window, largest_window: window, ..local }
    }
}

pub(super) fn read_cache(details: &Value, usage: &mut Usage) {
    usage.cached = count_of(&details["cached_tokens"]).unwrap_or(0);
    usage.cache_written = count_of(&details["cache_write_tokens"]).unwrap_or(0);
}

fn is_named(endpoint: &Endpoint, starts: &[&str]) -> bool {
    starts.iter().any(|start| endpoint.model.starts_with(start))
}

fn is_openai(endpoint: &Endpoint) -> bool {
    endpoint.base.host_str() == Some("api.openai.com")
}

/// Whether the request ends up at OpenAI, which refuses much that the compatible servers take.
fn is_strict(endpoint: &Endpoint) -> bool {
    is_openai(endpoint) || is_named(endpoint, &REASONING)
}

/// Reads the reasoning in a delta. DeepSeek wants `reasoning_content` back even when it was empty;
/// OpenRouter wants its details.
fn read_reasoning(delta: &Value, builder: &mut ReplyBuilder) {
    if let Some(text) = delta["reasoning_content"].as_str() {
        builder.kept.append(&mut builder.reply.opaque["reasoning_content"], text);
        builder.thinking(text);
    } else {
        builder.thinking(text_of(&delta["reasoning"]));
    }
    for detail in items_of(&delta["reasoning_details"]) {
        match &mut builder.reply.opaque["reasoning_details"] {
            Value::Array(details) => add_detail(details, detail, &mut builder.kept),
            slot => *slot = json!([builder.kept.copy(detail)]),
        }
    }
}

/// Merges a fragment into the reasoning details. A detail streams in fragments, the last with a
/// signature that holds only for the whole text.
fn add_detail(details: &mut Vec<Value>, fragment: &Value, kept: &mut Kept) {
    let field = text_of(&fragment["type"]).strip_prefix("reasoning.");
    let goes_on = |last: &&mut Value| {
        ["type", "index"].iter().all(|key| last[key] == fragment[key])
            && text_of(&last["signature"]).is_empty()
    };
    let last = details.last_mut().filter(goes_on);
    let (Some(field @ ("text" | "summary")), Some(last)) = (field, last) else {
        return details.push(kept.copy(fragment));
    };
    kept.append(&mut last[field], text_of(&fragment[field]));
    for key in ["signature", "id", "format"] {
        if text_of(&last[key]).is_empty() && !text_of(&fragment[key]).is_empty() {
            last[key] = kept.copy(&fragment[key]);
        }
    }
}

/// Reads the content of a delta. Mistral's reasoning models send a list of parts where others send
/// a string.
fn read_content(content: &Value, builder: &mut ReplyBuilder) {
    builder.text(text_of(content));
    for part in items_of(content) {
        for thought in items_of(&part["thinking"]) {
            builder.thinking(text_of(&thought["text"]));
        }
        builder.text(text_of(&part["text"]));
    }
}

/// A call id that the server accepts. Another provider's id may be longer than OpenAI takes. Other
/// servers get theirs back as it was: some keep a signature in it.
pub(super) fn safe_id(id: &str, longest: usize, endpoint: &Endpoint) -> String {
    match id.len() > longest && is_strict(endpoint) {
        true => blake3::hash(id.as_bytes()).to_hex()[..32].into(),
        false => id.into(),
    }
}

fn image(image: &Image) -> Value {
    json!({"type": "image_url", "image_url": {"url": image.data_url()}})
}

fn message(message: &Message, endpoint: &Endpoint) -> Value {
    match message {
        Message::User(content) => {
            json!({"role": "user", "content": content.to_json("text", image)})
        }
        Message::Assistant { text, calls, .. } if calls.is_empty() => {
            json!({"role": "assistant", "content": text})
        }
        Message::Assistant { text, calls, opaque, .. } => {
            let call = |(index, call): (usize, &ToolCall)| {
                let function = json!({"name": call.name, "arguments": call.arguments});
                let mut sent = json!({"id": safe_id(&call.id, LONGEST_ID, endpoint), "type": "function", "function": function});
                if let Some(extra) = opaque["extra_content"].get(index.to_string()) {
                    sent["extra_content"] = extra.clone();
                }
                sent
            };
            let calls: Value = calls.iter().enumerate().map(call).collect();
            let mut message = json!({"role": "assistant", "content": text, "tool_calls": calls});
            for field in ["reasoning_content", "reasoning_details"] {
                if let Some(reasoning) = opaque.get(field) {
                    message[field] = reasoning.clone();
                }
            }
            message
        }
        Message::Result { id, content, .. } => {
            json!({"role": "tool", "tool_call_id": safe_id(id, LONGEST_ID, endpoint), "content": content.text()})
        }
    }
}
