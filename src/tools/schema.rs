//! A tool's description and schema, derived from its argument type and cut to what a model needs.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

pub(super) fn describe<T: JsonSchema>() -> (String, Value) {
    let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let full = settings.into_generator().into_root_schema_for::<T>().to_value();
    let fields = full["properties"].as_object().into_iter().flatten();
    let properties: Map<_, _> = fields.map(|(name, it)| (name.clone(), trim(it))).collect();
    let required = full.get("required").cloned().unwrap_or(json!([]));
    let schema = json!({"type": "object", "properties": properties, "required": required});
    (one_line(&full["description"]), schema)
}

/// An optional argument is one that is left out. Saying that it may also be null costs tokens, and
/// some servers refuse a list of types.
fn trim(field: &Value) -> Value {
    let kind = field["type"].get(0).unwrap_or(&field["type"]);
    let mut trimmed = json!({ "type": kind });
    if let Some(choices) = field["enum"].as_array() {
        trimmed["enum"] = choices.iter().filter(|it| !it.is_null()).cloned().collect();
    }
    if let Some(description) = field.get("description") {
        trimmed["description"] = one_line(description).into();
    }
    if let Some(mark) = field.get("hidden") {
        trimmed["hidden"] = mark.clone();
    }
    trimmed
}

/// Without the arguments marked `hidden`, which a tool takes only to explain its refusal.
pub(super) fn offered(schema: &Value) -> Value {
    let mut schema = schema.clone();
    if let Some(fields) = schema["properties"].as_object_mut() {
        fields.retain(|_, field| field.get("hidden").is_none());
    }
    schema
}

pub(super) fn signature(schema: &Value) -> String {
    let required = schema["required"].as_array();
    let argument = |(name, field): (&String, &Value)| {
        let needed = required.is_some_and(|names| names.iter().any(|it| it == name));
        let mark = if needed { "" } else { "?" };
        let kind = match field["enum"].as_array() {
            Some(choices) => choices.iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
            None => field["type"].as_str().unwrap_or("").into(),
        };
        format!("\"{name}\"{mark}: {kind}")
    };
    let fields = schema["properties"].as_object().into_iter().flatten();
    format!("{{{}}}", fields.map(argument).collect::<Vec<_>>().join(", "))
}

fn one_line(description: &Value) -> String {
    description.as_str().unwrap_or("").replace('\n', " ")
}
