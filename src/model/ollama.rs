//! Ollama's own `/api/chat`. Unlike its OpenAI-compatible endpoint, it can set the context window.

use serde_json::{Value, json};

use super::json::{count_of, items_of, limit_of, text_of, without_nulls};
use super::request::{Content, Message, Request, ToolSpec};
use super::{Api, Capabilities, Fault, Framing, Probe, ReplyBuilder, arguments_object};
use crate::bus::{Finish, ToolCall};
use crate::config::Endpoint;

/// The context window when none is set. Ollama's own default, 4,096 on most machines, is too small
/// for real work, and a model's full length can take more memory than the model.
const DEFAULT_WINDOW: u32 = 16_384;

pub(super) struct Ollama;

impl Api for Ollama {
    fn chat_path(&self) -> &'static str {
        "api/chat"
    }

    fn listing(&self) -> (&'static str, &'static str) {
        ("api/tags", "models")
    }

    fn details(&self, model: &str) -> Option<Probe> {
        Some(show(model))
    }

    fn framing(&self) -> Framing {
        Framing::JsonLines
    }

    fn body(&self, endpoint: &Endpoint, request: &Request) -> Value {
        let system = json!({"role": "system", "content": request.system_text()});
        let mut body = without_nulls(json!({
            "model": endpoint.model,
            "stream": true,
            // Left to itself, Ollama silently drops the oldest messages, the task among them.
            "truncate": false,
            "shift": false,
            "options": without_nulls(json!({
                "num_ctx": request.window.unwrap_or(DEFAULT_WINDOW),
                "num_predict": request.max_output,
                "temperature": request.greedy.then_some(0),
                "repeat_penalty": request.greedy.then_some(1),
            })),
            "format": request.schema,
            "tools": request.tools_as(ToolSpec::as_function),
        }));
        body["messages"] =
            [system].into_iter().chain(request.messages.iter().map(message)).collect();
        body
    }

    fn read(&self, frame: &Value, builder: &mut ReplyBuilder) -> Result<(), Fault> {
        let message = &frame["message"];
        builder.thinking(text_of(&message["thinking"]));
        builder.text(text_of(&message["content"]));
        for call in items_of(&message["tool_calls"]) {
            let name = text_of(&call["function"]["name"]);
            let index = builder.start_call(None, text_of(&call["id"]), name)?;
            builder.arguments(index, &call["function"]["arguments"]);
        }
        if frame["done"] == true {
            builder.ended = true;
            let reply = &mut *builder.reply;
            let cut = frame["done_reason"] == "length";
            reply.finish = if cut { Finish::Length } else { Finish::Complete };
            if !reply.calls.is_empty() && !reply.thinking.is_empty() {
                // Under the name that chat completions use, which the context budget counts.
                reply.opaque = json!({"reasoning_content": reply.thinking});
            }
            reply.usage.input = count_of(&frame["prompt_eval_count"]).unwrap_or(0);
            reply.usage.output = count_of(&frame["eval_count"]).unwrap_or(0);
        }
        Ok(())
    }

    fn probes(&self, endpoint: &Endpoint) -> Vec<Probe> {
        vec![show(&endpoint.model), Probe::get("api/tags"), Probe::get("api/ps")]
    }

    fn capabilities(&self, endpoint: &Endpoint, answers: &[Value]) -> Capabilities {
        let [answer, installed, running] = answers else {
            return Capabilities::default();
        };
        let entry = listed(installed, &endpoint.model);
        let on_disk = entry.filter(|entry| !is_forwarded(entry));
        let to_load = on_disk.filter(|_| listed(running, &endpoint.model).is_none());
        let trained = trained_window(answer);
        Capabilities {
            native_tools: has_capability(answer, "tools"),
            window: Some(trained.unwrap_or(DEFAULT_WINDOW).min(DEFAULT_WINDOW)),
            largest_window: trained,
            // Ollama's cloud holds a reply to no schema.
            constrains: entry.is_none_or(|entry| !is_forwarded(entry)),
            bytes_to_load: to_load.and_then(|model| model["size"].as_u64()),
            quantization: quantization(answer).map(String::from),
            ..Capabilities::default()
        }
    }
}

fn show(model: &str) -> Probe {
    Probe { path: "api/show".into(), body: Some(json!({ "model": model })) }
}

/// Whether an answer of `/api/show` lists the capability `name`, or `None` if it has no such list.
pub(super) fn has_capability(shown: &Value, name: &str) -> Option<bool> {
    Some(shown["capabilities"].as_array()?.iter().any(|capability| capability == name))
}

pub(super) fn quantization(model: &Value) -> Option<&str> {
    model["details"]["quantization_level"]
        .as_str()
        .filter(|&level| !matches!(level, "" | "unknown"))
}

/// The window that a model was trained for, from an answer of `/api/show`.
pub(super) fn trained_window(shown: &Value) -> Option<u32> {
    let about = &shown["model_info"];
    limit_of(&about[format!("{}.context_length", text_of(&about["general.architecture"]))])
}

/// The entry for `model` in an answer from `/api/tags` or `/api/ps`.
pub(super) fn listed<'a>(list: &'a Value, model: &str) -> Option<&'a Value> {
    let plain = |name: &str| name.trim_end_matches(":latest").to_lowercase();
    items_of(&list["models"]).iter().find(|entry| plain(text_of(&entry["name"])) == plain(model))
}

pub(super) fn is_forwarded(entry: &Value) -> bool {
    entry.get("remote_host").is_some()
}

fn with_images(mut message: Value, content: &Content) -> Value {
    message["content"] = content.text().into();
    if content.images().next().is_some() {
        message["images"] = content.images().map(|image| image.data.as_str()).collect();
    }
    message
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(content) => with_images(json!({"role": "user"}), content),
        Message::Assistant { text, calls, opaque, .. } => {
            let call = |call: &ToolCall| {
                let function = json!({"name": call.name, "arguments": arguments_object(call)});
                json!({"id": call.id, "function": function})
            };
            let mut message = json!({"role": "assistant", "content": text});
            // A model's template shows it its own thinking for the calls of the current turn.
            if let Some(thinking) = opaque.get("reasoning_content") {
                message["thinking"] = thinking.clone();
            }
            if !calls.is_empty() {
                message["tool_calls"] = calls.iter().map(call).collect();
            }
            message
        }
        Message::Result { id, tool, content, .. } => {
            with_images(json!({"role": "tool", "tool_call_id": id, "tool_name": tool}), content)
        }
    }
}
