//! Ollama's own `/api/chat`. Unlike its OpenAI-compatible endpoint, it can set the context window.

mod window;

use serde_json::{Value, json};

use super::capabilities::{Dialect, Reasoning};
use super::json::{count_of, items_of, limit_of, text_of, without_nulls};
use super::order::in_strict_order;
use super::request::{Content, Message, Request, ToolSpec};
use super::{Api, Capabilities, Fault, Framing, Probe, Reader, ReplyBuilder, arguments_object};
use crate::bus::{Adaptation, ToolCall};
use crate::config::{Endpoint, Think};

pub(super) struct Ollama;

impl Api for Ollama {
    fn chat_path(&self) -> &'static str {
        "api/chat"
    }

    fn path_for(&self, body: &str) -> &'static str {
        if body.starts_with(r#"{"raw":true"#) { "api/generate" } else { self.chat_path() }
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

    fn body(&self, endpoint: &Endpoint, model: &Capabilities, request: &Request) -> Value {
        let system = json!({"role": "system", "content": request.system_text()});
        let raw = raw_prompt(request).filter(|_| model.has_closed_chatml);
        let mut body = without_nulls(json!({
            "raw": raw.is_some().then_some(true),
            "model": endpoint.model,
            "stream": true,
            "think": think(&endpoint.model, &model.reasoning, request),
            // Left to itself, Ollama silently drops the oldest messages, the task among them.
            "truncate": false,
            "shift": false,
            "options": without_nulls(json!({
                "num_ctx": request.window.or(model.dialect.is_self_hosted().then_some(window::SMALLEST)),
                "num_predict": request.output_limit(),
                "temperature": request.temperature(),
                "seed": request.seed,
                "stop": request.stop.as_ref().map(|stop| [stop]),
                "repeat_penalty": request.greedy.then_some(1),
            })),
            "format": request.schema,
            "tools": request.tools_as(ToolSpec::as_function),
        }));
        if let Some(prompt) = raw {
            body["prompt"] = prompt.into();
            return body;
        }
        let messages = in_strict_order(&request.messages, |_| None);
        body["messages"] =
            [system].into_iter().chain(messages.iter().map(|each| message(each))).collect();
        body
    }

    fn optional_fields(&self) -> &'static [&'static str] {
        &["think", "truncate", "shift"]
    }

    fn reader(&self) -> Box<dyn Reader> {
        Box::new(Self)
    }

    fn probes(&self, endpoint: &Endpoint) -> Vec<Probe> {
        vec![show(&endpoint.model), Probe::get("api/tags"), Probe::get("api/ps")]
    }

    fn loading(&self, endpoint: &Endpoint) -> Option<Probe> {
        // A request that differs in `shift` would have the model loaded again.
        let body = json!({"model": endpoint.model, "stream": false, "shift": false});
        Some(Probe { path: "api/generate".into(), body: Some(body) })
    }

    fn capabilities(&self, endpoint: &Endpoint, answers: &[Value]) -> Capabilities {
        let [shown, installed, running] = answers else { return Capabilities::default() };
        let (entry, loaded) =
            (listed(installed, &endpoint.model), listed(running, &endpoint.model));
        let is_in_cloud = entry.is_some_and(is_forwarded)
            || is_forwarded(shown)
            || endpoint.model.ends_with("cloud")
            || endpoint.base.host_str() == Some("ollama.com");
        let (trained, bytes) =
            (trained_window(shown), entry.and_then(|model| model["size"].as_u64()));
        let own = window::users_own(endpoint, shown, loaded);
        let fixed =
            endpoint.extras.body.get("options").and_then(|options| limit_of(&options["num_ctx"]));
        let window = match is_in_cloud {
            true => trained,
            false => Some(
                window::for_coding(endpoint, shown, bytes)
                    .max(own.unwrap_or(0))
                    .min(trained.unwrap_or(u32::MAX)),
            ),
        };
        let is_at_rest = !is_in_cloud && entry.is_some() && loaded.is_none();
        Capabilities {
            native_tools: has_capability(shown, "tools"),
            can_see: has_capability(shown, "vision"),
            reasoning: Reasoning {
                is_able: has_capability(shown, "thinking"),
                ..Reasoning::default()
            },
            dialect: if is_in_cloud { Dialect::Plain } else { Dialect::Desktop },
            window: fixed.or(window),
            spare_window: Some(own.unwrap_or(0).max(window::SMALLEST))
                .filter(|&spare| fixed.is_none() && Some(spare) < window),
            largest_window: fixed.or(trained),
            // Ollama's cloud holds a reply to no schema.
            constrains: !is_in_cloud,
            has_closed_chatml: is_closed_chatml(text_of(&shown["template"])),
            wants_loading: is_at_rest && own.or(fixed).is_none() && window < trained,
            bytes_to_load: bytes.filter(|_| is_at_rest),
            quantization: quantization(shown).map(String::from),
            size: shown["details"]["parameter_size"].as_str().and_then(super::size::billions),
            ..Capabilities::default()
        }
    }
}

impl Reader for Ollama {
    fn read(&mut self, frame: &Value, builder: &mut ReplyBuilder) -> Result<(), Fault> {
        let message = &frame["message"];
        builder.thinking(text_of(&message["thinking"]));
        builder.text(text_of(message.get("content").unwrap_or(&frame["response"])));
        for call in items_of(&message["tool_calls"]) {
            let index = builder.start_call(
                None,
                text_of(&call["id"]),
                text_of(&call["function"]["name"]),
            )?;
            match &call["function"]["arguments"] {
                Value::Null => builder.arguments(index, ""),
                Value::String(text) => builder.arguments(index, text),
                whole => builder.arguments(index, &whole.to_string()),
            }
        }
        if frame["done"] == true {
            builder.ended = true;
            let reply = &mut *builder.reply;
            if !reply.calls.is_empty() && !reply.thinking.is_empty() {
                reply.opaque = json!({"reasoning_content": reply.thinking});
            }
            reply.usage.input = count_of(&frame["prompt_eval_count"]).unwrap_or(0);
            reply.usage.output = count_of(&frame["eval_count"]).unwrap_or(0);
            builder.finish(text_of(&frame["done_reason"]))?;
            builder.complete();
        }
        Ok(())
    }
}

/// Whether `template` is ChatML with no case for the last message. Ollama gives an imported model such a one.
fn is_closed_chatml(template: &str) -> bool {
    let has = |sign: &&str| template.contains(sign);
    has(&"<|im_start|>") && !["$last", ".Response", "think"].iter().any(has)
}

/// `request` in ChatML, if it is one question and the first words of its reply.
fn raw_prompt(request: &Request) -> Option<String> {
    let [Message::User(question), Message::Assistant { text, .. }] = request.messages.as_slice()
    else {
        return None;
    };
    let (system, question) = (request.system_text(), question.text());
    Some(format!(
        "<|im_start|>system\n{system}<|im_end|>\n<|im_start|>user\n{question}<|im_end|>\n<|im_start|>assistant\n{text}"
    ))
}

/// The `think` field. Most models take only true or false, and gpt-oss only a level.
fn think(name: &str, reasoning: &Reasoning, request: &Request) -> Value {
    let has_refused_level = request
        .adaptations
        .iter()
        .any(|change| matches!(change, Adaptation::Avoid { value, .. } if value != "max"));
    match (request.think, reasoning.is_able) {
        (None, _) | (_, Some(false)) | (Some(Think::Auto), None) => Value::Null,
        (Some(Think::Off), _) if name.contains("gpt-oss") => "low".into(),
        (Some(Think::Off), _) => false.into(),
        (Some(think), _) if think == Think::Auto || has_refused_level => true.into(),
        (Some(Think::Max), _) if request.avoids("max") => "high".into(),
        (Some(think), _) => think.name().into(),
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
    !text_of(&entry["remote_host"]).is_empty()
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
            if let Some(thinking) = opaque.get("reasoning_content").filter(|text| *text != "") {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_template_that_would_close_a_begun_reply_is_rendered_here() {
        let closed = "{{- range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant";
        assert!(is_closed_chatml(closed) && !is_closed_chatml(&format!("{closed}{{{{ $last }}}}")));
        let messages = vec![Message::user("Why?"), Message::assistant("As".into())];
        let prompt = raw_prompt(&Request { messages, ..Request::default() }).unwrap();
        assert!(prompt.ends_with("user\nWhy?<|im_end|>\n<|im_start|>assistant\nAs"), "{prompt}");
    }
}
