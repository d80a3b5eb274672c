//! A tool's description and schema, derived from its argument type and cut to what a model needs.

use itertools::Itertools;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

const MAX_DEPTH: usize = 4;

/// The description of the tool whose arguments are a `T`, the schema that is offered, and
/// the one that has the hidden arguments too.
pub(super) fn describe<T: JsonSchema>() -> (String, Value, Value) {
    let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
    let full = settings.into_generator().into_root_schema_for::<T>().to_value();
    (one_line(&full["description"]), shape(&full, false), shape(&full, true))
}

/// Keeps only the types, the choices and the descriptions of `full`.
///
/// An optional argument is one that is left out. Saying that it may also be null costs tokens, and
/// some servers refuse a list of types.
fn shape(full: &Value, with_hidden: bool) -> Value {
    let mut kept = json!({ "type": full["type"].get(0).unwrap_or(&full["type"]) });
    if let Some(choices) = full["enum"].as_array() {
        kept["enum"] = choices.iter().filter(|choice| !choice.is_null()).cloned().collect();
    }
    if let Some(items) = full.get("items") {
        kept["items"] = shape(items, with_hidden);
    }
    if let Some(fields) = full["properties"].as_object() {
        let described = |(name, field): (&String, &Value)| {
            let mut kept = shape(field, with_hidden);
            if let Some(description) = field.get("description") {
                kept["description"] = one_line(description).into();
            }
            (name.clone(), kept)
        };
        let fields =
            fields.iter().filter(|(_, field)| with_hidden || field.get("hidden").is_none());
        kept["properties"] = Map::from_iter(fields.map(described)).into();
        kept["required"] = full.get("required").cloned().unwrap_or(json!([]));
    }
    kept
}

/// Describes `schema` in one line, as in `{"path": string, "limit"?: integer}`.
/// `depth` is how far inside a tool's arguments `schema` is.
pub(super) fn signature(schema: &Value, depth: usize) -> String {
    let required = schema["required"].as_array();
    let argument = |(name, field): (&String, &Value)| {
        let needed = required.is_some_and(|names| names.iter().any(|required| required == name));
        format!("\"{name}\"{}: {}", if needed { "" } else { "?" }, signature(field, depth + 1))
    };
    if let Some(forms) = schema["anyOf"].as_array() {
        return forms.iter().map(|form| signature(form, depth)).join(" | ");
    }
    match (schema["enum"].as_array(), schema.get("items"), schema["properties"].as_object()) {
        (Some(choices), ..) => choices.iter().map(Value::to_string).join(" | "),
        (_, Some(items), _) if depth < MAX_DEPTH => format!("[{}]", signature(items, depth + 1)),
        (.., Some(fields)) if depth < MAX_DEPTH => {
            format!("{{{}}}", fields.iter().map(argument).join(", "))
        }
        _ => schema["type"].as_str().unwrap_or("any").into(),
    }
}

fn one_line(description: &Value) -> String {
    description.as_str().unwrap_or("").replace('\n', " ")
}
