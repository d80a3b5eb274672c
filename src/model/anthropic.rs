//! Anthropic's Messages API.
//!
//! Thinking blocks must go back unchanged and in their place among the others, so a reply's
//! `opaque` is the list of its blocks: thinking and text whole, and a marker for each call.

use std::collections::HashMap;

use reqwest::RequestBuilder;
use serde_json::{Value, json};

use super::json::{count_of, items_of, limit_of, text_of, without_nulls};
use super::request::{Image, Message, Request, ToolSpec};
use super::{Api, Capabilities, Fault, Probe, ReplyBuilder, arguments_object, local};
use crate::bus::{Finish, Reply, ToolCall, Usage};
use crate::config::Endpoint;

/// The API version that the compatible servers were written against. Anthropic still serves it.
const VERSION: &str = "2023-06-01";
/// The output limit when none is set. The field is required, and thinking counts against it.
const DEFAULT_MAX_OUTPUT: u32 = 32_000;

pub(super) struct Anthropic;

impl Api for Anthropic {
    fn chat_path(&self) -> &'static str {
        "v1/messages"
    }

    fn listing(&self) -> (&'static str, &'static str) {
        ("v1/models?limit=1000", "data")
    }

    fn authorize(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        let request = request.header("anthropic-version", VERSION);
        match key {
            Some(key) => request.header("x-api-key", key),
            None => request,
        }
    }

    fn body(&self, endpoint: &Endpoint, request: &Request) -> Value {
        let format =
            |schema| json!({"format": {"type": "json_schema", "schema": safe_schema(schema)}});
        let tool = |tool: &ToolSpec| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema});
        let mut body = without_nulls(json!({
            "model": endpoint.model,
            "stream": true,
            "max_tokens": request.max_output.unwrap_or(DEFAULT_MAX_OUTPUT),
            "system": request.system_text(),
            "cache_control": {"type": "ephemeral"},
            "output_config": request.schema.as_ref().map(format),
            "tools": request.tools_as(tool),
        }));
        body["messages"] = messages(&request.messages);
        body
    }

    fn read(&self, frame: &Value, builder: &mut ReplyBuilder) -> Result<(), Fault> {
        match text_of(&frame["type"]) {
            "message_start" => read_usage(&frame["message"]["usage"], &mut builder.reply.usage),
            "content_block_start" => start_block(frame, builder)?,
            "content_block_delta" => extend_block(frame, builder)?,
            "message_delta" => {
                let reply = &mut *builder.reply;
                let earlier = reply.finish;
                read_usage(&frame["usage"], &mut reply.usage);
                reply.finish = match text_of(&frame["delta"]["stop_reason"]) {
                    "" => reply.finish,
                    "max_tokens" | "model_context_window_exceeded" => Finish::Length,
                    "refusal" => Finish::Filtered,
                    reason @ "schema_enforcement_failed" => return Err(Fault::given_up(reason)),
                    _ => Finish::Complete,
                };
                if earlier == Finish::Broken && reply.finish != earlier {
                    finish_blocks(reply);
                }
            }
            "message_stop" => builder.ended = true,
            _ => {}
        }
        Ok(())
    }

    fn probes(&self, endpoint: &Endpoint) -> Vec<Probe> {
        let mut probes = vec![Probe::get(format!("v1/models/{}", endpoint.model))];
        if endpoint.base.scheme() == "http" {
            probes.extend(local::probes(""));
        }
        probes
    }

    fn capabilities(&self, endpoint: &Endpoint, answers: &[Value]) -> Capabilities {
        let stated = |field: &str| limit_of(answers.first()?.get(field)?);
        let local = local::capabilities(endpoint, answers);
        Capabilities {
            // The local servers take no schema at this endpoint.
            constrains: false,
            window: stated("max_input_tokens").or(local.window),
            largest_window: stated("max_input_tokens").or(local.largest_window),
            max_output: stated("max_tokens").map(|most| most.min(DEFAULT_MAX_OUTPUT)),
            ..local
        }
    }
}

/// Updates `usage` from a frame. Counts are totals so far. One that is left out stays as it was.
fn read_usage(counts: &Value, usage: &mut Usage) {
    let count = |field: &str| count_of(&counts[field]);
    usage.cached = count("cache_read_input_tokens").unwrap_or(usage.cached);
    usage.cache_written = count("cache_creation_input_tokens").unwrap_or(usage.cache_written);
    usage.output = count("output_tokens").unwrap_or(usage.output);
    if let Some(fresh) = count("input_tokens") {
        usage.input = fresh.saturating_add(usage.cache_written).saturating_add(usage.cached);
    }
}

fn start_block(frame: &Value, builder: &mut ReplyBuilder) -> Result<(), Fault> {
    let block = &frame["content_block"];
    if block["type"] == "tool_use" {
        let (id, name) = (text_of(&block["id"]), text_of(&block["name"]));
        let index = builder.start_call(frame["index"].as_u64(), id, name)?;
        builder.arguments(index, &Value::Null);
    }
    builder.thinking(text_of(&block["thinking"]));
    builder.text(text_of(&block["text"]));
    builder.keep(block);
    Ok(())
}

fn extend_block(frame: &Value, builder: &mut ReplyBuilder) -> Result<(), Fault> {
    let delta = &frame["delta"];
    let field = match text_of(&delta["type"]) {
        "text_delta" => "text",
        "thinking_delta" => "thinking",
        "signature_delta" => "signature",
        "input_json_delta" => {
            let index = builder.call_for(frame["index"].as_u64(), "", "")?;
            builder.arguments(index, &delta["partial_json"]);
            return Ok(());
        }
        _ => return Ok(()),
    };
    builder.thinking(text_of(&delta["thinking"]));
    builder.text(text_of(&delta["text"]));
    let position = frame["index"].as_u64().unwrap_or(0) as usize;
    if let Some(block) = builder.reply.opaque.get_mut(position) {
        builder.kept.append(&mut block[field], text_of(&delta[field]));
    }
    Ok(())
}

/// Completes a reply once its last block has come. A call with no streamed arguments has those of
/// its start. Without thinking, the blocks say nothing that the reply does not.
fn finish_blocks(reply: &mut Reply) {
    let blocks = items_of(&reply.opaque);
    let starts = blocks.iter().filter(|block| block["type"] == "tool_use");
    for (call, start) in reply.calls.iter_mut().zip(starts) {
        if call.arguments.is_empty() && start["input"].is_object() {
            call.arguments = start["input"].to_string();
        }
    }
    if !blocks.iter().any(|block| text_of(&block["type"]).ends_with("thinking")) {
        reply.opaque = Value::Null;
    }
}

fn image(Image { media_type, data }: &Image) -> Value {
    json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": data}})
}

/// Converts the conversation to Anthropic's messages. Results and the prompt that follows them
/// share one user message, results first.
fn messages(messages: &[Message]) -> Value {
    let mut turns: Vec<(&str, Vec<Value>)> = Vec::new();
    let mut ids = Ids::default();
    for message in messages {
        let (role, blocks) = match message {
            Message::User(content) => {
                let text = json!({"type": "text", "text": content.text()});
                ("user", content.images().map(image).chain([text]).collect())
            }
            // A signature holds only while all before it is unchanged.
            Message::Assistant { text, calls, opaque, prefix_changed } => {
                let opaque = if *prefix_changed { &Value::Null } else { opaque };
                ids.count(calls);
                ("assistant", assistant_blocks(text, calls, opaque, &ids))
            }
            Message::Result { id, ok, content, .. } => {
                let result = json!({"type": "tool_result", "tool_use_id": ids.safe(id), "content": content.to_json("text", image), "is_error": !ok});
                ("user", vec![result])
            }
        };
        match turns.last_mut() {
            Some((last, earlier)) if *last == role => earlier.extend(blocks),
            _ => turns.push((role, blocks)),
        }
    }
    let turn = |(role, content): (&str, Vec<Value>)| json!({"role": role, "content": content});
    turns.into_iter().map(turn).collect()
}

fn assistant_blocks(text: &str, calls: &[ToolCall], opaque: &Value, ids: &Ids) -> Vec<Value> {
    let mut calls = calls.iter().map(|call| {
        json!({"type": "tool_use", "id": ids.safe(&call.id), "name": call.name, "input": arguments_object(call)})
    });
    let restore = |block: &Value| {
        if block["type"] == "tool_use" { calls.next() } else { Some(block.clone()) }
    };
    let mut blocks = match items_of(opaque) {
        [] => vec![json!({"type": "text", "text": text})],
        sent => sent.iter().filter_map(restore).collect(),
    };
    blocks.extend(calls);
    blocks.retain(|block| block["type"] != "text" || !text_of(&block["text"]).trim().is_empty());
    blocks
}

/// How many calls so far have had each id. Another provider may use one again in every reply, or
/// put characters in it that this one refuses.
#[derive(Default)]
struct Ids<'a>(HashMap<&'a str, usize>);

impl<'a> Ids<'a> {
    fn count(&mut self, calls: &'a [ToolCall]) {
        for call in calls {
            *self.0.entry(&call.id).or_default() += 1;
        }
    }

    /// The id to send for the latest call with `id`.
    fn safe(&self, id: &str) -> String {
        let safe = id.replace(|ch: char| !ch.is_ascii_alphanumeric() && ch != '-', "_");
        match self.0.get(id) {
            Some(uses @ 2..) => format!("{safe}-{uses}"),
            _ => safe,
        }
    }
}

/// Returns `schema` without the keywords that are refused here, and with every object closed.
fn safe_schema(schema: &Value) -> Value {
    let entry = |(keyword, value): (&String, &Value)| {
        let value = match keyword.as_str() {
            "type" | "const" | "enum" | "required" | "description" => value.clone(),
            "items" => safe_schema(value),
            "anyOf" | "allOf" => items_of(value).iter().map(safe_schema).collect(),
            "properties" => {
                value.as_object()?.iter().map(|(name, field)| (name, safe_schema(field))).collect()
            }
            _ => return None,
        };
        Some((keyword.clone(), value))
    };
    let mut safe: Value = schema.as_object().into_iter().flatten().filter_map(entry).collect();
    if safe["type"] == "object" {
        safe["additionalProperties"] = false.into();
    }
    safe
}
