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
    trimmed
}

fn one_line(description: &Value) -> String {
    description.as_str().unwrap_or("").replace('\n', " ")
}
