//! A request's body for reading. It goes by the shapes that the providers share, and shows whatever
//! else there is as JSON.

use std::time::Duration;

use serde_json::{Map, Value};
use similar::TextDiff;

use crate::bus::{Block, Body, Mood};
use crate::plain;
use crate::trace::StepRecord;

pub fn bytes(body: String) -> Block {
    Block::text(format!("The body, exactly as it was sent: {} bytes", body.len()), body)
}

pub fn readable(body: &str) -> Vec<Block> {
    let (mut settings, mut blocks, mut tools) = (Vec::new(), Vec::new(), Vec::new());
    for (name, value) in serde_json::from_str::<Map<_, _>>(body).unwrap_or_default() {
        match (name.as_str(), &value) {
            ("messages" | "input", Value::Array(items)) => blocks.extend(items.iter().map(message)),
            ("system" | "instructions", Value::String(text)) => {
                blocks.push(Block::text(name, text))
            }
            ("tools", Value::Array(all)) => tools = all.iter().map(tool).collect(),
            _ if value.to_string().len() > 200 => {
                blocks.push(Block::new(name, Body::Code("json", format!("{value:#}"))))
            }
            _ => settings.push((name, value.to_string())),
        }
    }
    blocks.extend(
        (!tools.is_empty())
            .then(|| Block::text(plain::counted(tools.len(), "tool"), tools.join("\n"))),
    );
    [Block::new("Settings", Body::Capabilities(settings))].into_iter().chain(blocks).collect()
}

fn tool(tool: &Value) -> String {
    let mut fields = tool.get("function").unwrap_or(tool).as_object().cloned().unwrap_or_default();
    let [name, description] = ["name", "description"]
        .map(|key| fields.shift_remove(key).map(|it| flat(&it)).unwrap_or_default());
    let mut text = format!("{name}: {description}");
    let schema = fields
        .shift_remove("parameters")
        .or_else(|| fields.shift_remove("input_schema"))
        .unwrap_or_default();
    let is_required = |name: &str| {
        schema["required"].as_array().is_some_and(|all| all.iter().any(|it| it == name))
    };
    for (name, about) in schema["properties"].as_object().into_iter().flatten() {
        let words = about
            .as_object()
            .into_iter()
            .flat_map(Map::values)
            .map(|it| it.as_str().map_or(it.to_string(), String::from));
        text += &format!(
            "\n    {name}{}: {}",
            if is_required(name) { "" } else { "?" },
            Vec::from_iter(words).join(", ")
        );
    }
    text
}

fn message(message: &Value) -> Block {
    let mut fields = message.as_object().cloned().unwrap_or_default();
    let role = fields
        .shift_remove("role")
        .or_else(|| fields.shift_remove("type"))
        .map(|it| flat(&it))
        .unwrap_or_default();
    let mood = match role.as_str() {
        "user" => Mood::User,
        "assistant" | "function_call" => Mood::Action,
        _ => Mood::Plain,
    };
    Block::text(role, flat(&Value::Object(fields))).in_mood(mood)
}

/// Text as it is, and the rest as `name: value`.
fn flat(value: &Value) -> String {
    let field = |(name, value): (&String, &Value)| match name.as_str() {
        "content" | "text" | "output" | "tool_calls" | "function" => flat(value),
        _ if value == "" => String::new(),
        _ => format!("{name}: {}", value.as_str().map_or(value.to_string(), String::from)),
    };
    let lines: Vec<String> = match value {
        Value::String(text) => return text.clone(),
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(flat).collect(),
        Value::Object(fields) => fields.iter().map(field).filter(|it| !it.is_empty()).collect(),
        other => return other.to_string(),
    };
    lines.join("\n")
}

pub fn changes(step: StepRecord) -> anyhow::Result<Vec<Block>> {
    let body = step.request()?;
    let Some(before) =
        std::iter::successors(step.before(), |it| it.before()).find(|it| it.sent().is_some())
    else {
        return Ok(vec![Block::text(
            "The first request",
            "There is none before it to compare it with.",
        )]);
    };
    let earlier = before.request()?;
    let spelled =
        |block: Block| format!("── {} ──\n{}\n", block.title, block.body.as_text().trim_end());
    let [old, new] =
        [&earlier, &body].map(|body| readable(body).into_iter().map(spelled).collect::<String>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
    let shared = plain::shared_start(&earlier, &body);
    let facts = [
        ("Size", format!("{} bytes, after {}", body.len(), earlier.len())),
        (
            "Same start",
            format!("{shared} bytes, {}% of this request", shared * 100 / body.len().max(1)),
        ),
    ];
    Ok(vec![
        Block::new(
            format!("Against the request of step {}", before.number()),
            Body::Capabilities(facts.map(|(name, value)| (name.into(), value)).into()),
        ),
        match diff.unified_diff().context_radius(2).to_string() {
            text if text.is_empty() => Block::text("What differs", "Nothing."),
            text => Block::new("What differs", Body::Code("diff", text)),
        },
    ])
}
