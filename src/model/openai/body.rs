//! Writes a request for a chat completion, and asks for reasoning and caching in the server's dialect.

use serde_json::{Value, json};

use super::messages::messages;
use crate::bus::Adaptation;
use crate::config::Think;
use crate::model::capabilities::{Dialect, Effort, budget};
use crate::model::json::without_nulls;
use crate::model::request::{Request, ToolSpec};
use crate::model::{Capabilities, catalogue};

pub(super) const OPTIONAL_FIELDS: &[&str] = &[
    "stream_options",
    "stream_options.include_usage",
    "temperature",
    "seed",
    "stop",
    "reasoning_effort",
    "reasoning",
    "reasoning.effort",
    "thinking",
    "chat_template_kwargs",
    "extra_body",
    "extra_body.google",
    "extra_body.google.thinking_config",
    "extra_body.google.thinking_config.include_thoughts",
    "extra_body.google.thinking_config.thinking_level",
    "extra_body.google.thinking_config.thinking_budget",
    "cache_control",
    "session_id",
    "prompt_cache_key",
    "messages.*.reasoning",
    "messages.*.reasoning_content",
    "messages.*.reasoning_details",
    "messages.*.tool_calls.*.extra_content",
];

pub(super) fn body(name: &str, model: &Capabilities, request: &Request) -> Value {
    // OpenAI's reasoning models refuse the old name, and Ollama ignores the new one.
    let has_new_name = (model.dialect == Dialect::OpenAi) != request.has(&Adaptation::RenameLimit);
    let limit = if has_new_name { "max_completion_tokens" } else { "max_tokens" };
    let format =
        |schema| json!({"type": "json_schema", "json_schema": {"name": "step", "schema": schema}});
    let key_for = |dialect| request.cache_key.as_ref().filter(|_| model.dialect == dialect);
    // The others cache unasked.
    let is_claude =
        catalogue::plain_name(name).starts_with("claude") && !model.dialect.is_self_hosted();
    let mut body = json!({
        "model": name,
        "stream": true,
        "stream_options": {"include_usage": true},
        (limit): request.output_limit(),
        "temperature": request.temperature(),
        "seed": request.seed,
        "stop": request.stop.as_ref().map(|stop| [stop]),
        "cache_control": (is_claude && request.cache_key.is_some()).then(|| json!({"type": "ephemeral"})),
        "session_id": key_for(Dialect::OpenRouter),
        "prompt_cache_key": key_for(Dialect::OpenAi),
    });
    if let (Some(fields), Value::Object(more)) =
        (body.as_object_mut(), reasoning(name, model, request))
    {
        fields.extend(more);
    }
    body["response_format"] = request.schema.as_ref().map(format).into();
    body["tools"] = request.tools_as(ToolSpec::as_function).into();
    body["messages"] = messages(name, model, request).into();
    without_nulls(body)
}

/// The fields that ask for reasoning.
fn reasoning(name: &str, model: &Capabilities, request: &Request) -> Value {
    let known = &model.reasoning;
    let excludes_tools = known.excludes_tools == Some(true) && known.is_mandatory != Some(true);
    if !request.tools.is_empty()
        && (excludes_tools || request.has(&Adaptation::NoReasoningWithTools))
    {
        return json!({"reasoning_effort": Effort::None});
    }
    let Some(think) = request.think.filter(|_| known.is_able != Some(false)) else {
        return Value::Null;
    };
    let effort = known.effort(think, |level| request.avoids(level));
    let is_off = think == Think::Off && known.is_mandatory != Some(true);
    match model.dialect {
        Dialect::OpenRouter if is_off => json!({"reasoning": {"enabled": false}}),
        Dialect::OpenRouter => {
            json!({"reasoning": effort.map_or(json!({"enabled": true}), |effort| json!({"effort": effort}))})
        }
        Dialect::Gemini => gemini(name, think, effort),
        Dialect::DeepSeek if is_off => json!({"thinking": {"type": "disabled"}}),
        Dialect::DeepSeek => {
            json!({"thinking": effort.map(|_| json!({"type": "enabled"})), "reasoning_effort": effort})
        }
        // Some templates reason only if they are told to.
        Dialect::Template => json!({
            "chat_template_kwargs": without_nulls(json!({"enable_thinking": !is_off, "reasoning_effort": effort.filter(|_| !is_off)})),
            "reasoning_effort": effort,
        }),
        Dialect::Desktop if think == Think::Auto && known.is_off_by_default == Some(true) => {
            json!({"reasoning_effort": Effort::Medium})
        }
        Dialect::Plain | Dialect::OpenAi | Dialect::Desktop => json!({"reasoning_effort": effort}),
    }
}

/// Gemini takes a level or a budget beside `include_thoughts`, and then refuses `reasoning_effort`.
fn gemini(name: &str, think: Think, effort: Option<Effort>) -> Value {
    let mut config = json!({"include_thoughts": true});
    match effort {
        None => {}
        Some(Effort::None) => return json!({"reasoning_effort": effort}),
        Some(_) if name.contains("gemini-2") => {
            config["thinking_budget"] = budget(think).max(budget(Think::Low) / 4).into()
        }
        Some(Effort::Xhigh | Effort::Max) => config["thinking_level"] = json!(Effort::High),
        Some(level) => config["thinking_level"] = json!(level),
    }
    json!({"extra_body": {"google": {"thinking_config": config}}})
}
