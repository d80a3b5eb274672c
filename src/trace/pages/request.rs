//! A request's body for reading. It goes by the shapes that the providers share, and shows whatever
//! else there is as JSON.

use std::ops::Range;
use std::time::Duration;

use memchr::memmem;
use serde_json::{Map, Value};
use similar::TextDiff;

use crate::page::{Block, Body, Mood};
use crate::plain;
use crate::trace::{Request, StepRecord};

/// An export shows only the first lines of a message that is longer than this.
const LONG_MESSAGE: usize = 4000;
const LINES_OF_LONG_MESSAGE: usize = 4;
/// How each provider's messages begin.
const MESSAGE_STARTS: [&str; 2] = [r#"{"role":"#, r#"{"type":"function_call"#];

pub fn bytes(body: &str) -> Block {
    Block::text(format!("The body, exactly as it was sent: {} bytes", body.len()), body)
}

pub fn readable(body: &str) -> Vec<Block> {
    blocks_of(serde_json::from_str(body).unwrap_or_default())
}

fn blocks_of(body: Map<String, Value>) -> Vec<Block> {
    let (mut settings, mut blocks, mut tools) = (Vec::new(), Vec::new(), Vec::new());
    for (name, value) in body {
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
    [Block::new("Settings", Body::Facts(settings))].into_iter().chain(blocks).collect()
}

fn tool(tool: &Value) -> String {
    let mut fields = tool.get("function").unwrap_or(tool).as_object().cloned().unwrap_or_default();
    let [name, description] = ["name", "description"]
        .map(|key| fields.shift_remove(key).map(|value| flat(&value)).unwrap_or_default());
    let mut text = format!("{name}: {description}");
    let schema = fields
        .shift_remove("parameters")
        .or_else(|| fields.shift_remove("input_schema"))
        .unwrap_or_default();
    let is_required = |name: &str| {
        schema["required"].as_array().is_some_and(|all| all.iter().any(|listed| listed == name))
    };
    for (name, about) in schema["properties"].as_object().into_iter().flatten() {
        let words = about
            .as_object()
            .into_iter()
            .flat_map(Map::values)
            .map(|value| value.as_str().map_or(value.to_string(), String::from));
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
        .map(|value| flat(&value))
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
        Value::Object(fields) => fields.iter().map(field).filter(|line| !line.is_empty()).collect(),
        other => return other.to_string(),
    };
    lines.join("\n")
}

/// What differs between the request of `step` and the one before.
pub fn changes(step: StepRecord) -> anyhow::Result<Vec<Block>> {
    let mut before = std::iter::successors(step.before(), |later| later.before());
    let earlier = before.find(|step| step.sent().is_some()).map(StepRecord::request).transpose()?;
    let request = step.request_after(earlier.as_ref())?;
    let Some(earlier) = earlier else {
        let text = "There is none before it to compare it with.";
        return Ok(vec![Block::text("The first request", text)]);
    };
    let sides = [&earlier, &request].map(|side| readable(&side.body.read()));
    Ok(comparison(&earlier, &request, sides))
}

/// The same without the bulk of long messages, which an export shows where they arose.
pub fn changes_in_brief(earlier: &Request, request: &Request) -> Vec<Block> {
    let bodies = [earlier.body.read(), request.body.read()];
    let same = shared_messages(&bodies[0], &bodies[1]);
    let trimmed = bodies
        .each_ref()
        .map(|body| serde_json::from_str(&[&body[..same.start], &body[same.end..]].concat()).ok());
    let sides = match trimmed {
        [Some(old), Some(new)] => [old, new].map(blocks_of),
        _ => bodies.map(|body| readable(&body)),
    };
    comparison(earlier, request, sides.map(|blocks| blocks.into_iter().map(abridged).collect()))
}

/// The bytes of the messages that both bodies start with, but for the last of them.
/// A quotation mark in a message's text is escaped, so no text is taken for the start of one.
fn shared_messages(one: &str, other: &str) -> Range<usize> {
    let shared = &one.as_bytes()[..plain::shared_start(one, other)];
    let first = memmem::find(shared, MESSAGE_STARTS[0].as_bytes()).unwrap_or(shared.len());
    let last = MESSAGE_STARTS.iter().fold(first, |last, start| {
        last + memmem::rfind(&shared[last..], start.as_bytes()).unwrap_or(0)
    });
    first..last
}

fn abridged(mut block: Block) -> Block {
    let is_instructions = plain::is_listed("system developer instructions", &block.title);
    if let Body::Text(text) = &mut block.body
        && text.len() > LONG_MESSAGE
        && !is_instructions
    {
        // Only whole lines are kept, as a secret that is cut short might not be masked.
        let lines = text.split_inclusive('\n').take(LINES_OF_LONG_MESSAGE);
        let start: String = lines.take_while(|line| line.len() <= 200).collect();
        *text = format!("{start}… {} more bytes", text.len() - start.len());
    }
    block
}

fn comparison(earlier: &Request, request: &Request, sides: [Vec<Block>; 2]) -> Vec<Block> {
    let spelled =
        |block: Block| format!("── {} ──\n{}\n", block.title, block.body.as_text().trim_end());
    let [old, new] = sides.map(|blocks| blocks.into_iter().map(spelled).collect::<String>());
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
    let (step, earlier, body) = (earlier.step, earlier.body.read(), request.body.read());
    let shared = plain::shared_start(&earlier, &body);
    let facts = [
        ("Size", format!("{} bytes, after {}", body.len(), earlier.len())),
        (
            "Same start",
            format!("{shared} bytes, {}% of this request", shared * 100 / body.len().max(1)),
        ),
    ];
    vec![
        Block::new(
            format!("Against the request of step {step}"),
            Body::Facts(facts.map(|(name, value)| (name.into(), value)).into()),
        ),
        match diff.unified_diff().context_radius(2).to_string() {
            text if text.is_empty() => Block::text("What differs", "Nothing."),
            text => Block::new("What differs", Body::Code("diff", text)),
        },
    ]
}
