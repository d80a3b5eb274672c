//! Reads the result of a call block by block, so that an odd one costs only itself.

use itertools::Itertools;
use serde_json::Value;

/// The keys that MCP gives a result.
const RESULT_KEYS: [&str; 5] = ["content", "structuredContent", "isError", "resultType", "_meta"];

/// What a tool has given.
pub struct Answer {
    pub text: String,
    /// Its pictures, in base 64.
    pub images: Vec<String>,
}

impl From<String> for Answer {
    fn from(text: String) -> Self {
        Self { text, images: Vec::new() }
    }
}

impl Answer {
    /// The texts and the images of `result`, with a note for each block of another type. Its
    /// structured content follows, unless the texts only repeat that.
    pub(super) fn of(result: &Value) -> Self {
        let blocks = match &result["content"] {
            Value::Array(blocks) => blocks,
            Value::Null => &[][..],
            only => std::slice::from_ref(only),
        };
        let (mut pieces, mut images) = (Vec::new(), Vec::new());
        for block in blocks {
            if let Some(image) = image_in(block) {
                images.push(image.to_owned());
            } else if let Some(text) = text_in(block) {
                pieces.push(text);
            } else {
                let kind = block["type"].as_str().unwrap_or("content");
                pieces.push(format!("[{kind}, not shown]"));
            }
        }
        if let Some(structured) = structured_in(result).filter(|it| !is_repeated(it, &pieces)) {
            pieces.retain(|piece| !piece.trim().is_empty());
            pieces.push(structured.to_string());
        }
        match pieces.iter().filter(|piece| !piece.is_empty()).join("\n") {
            text if text.is_empty() && images.is_empty() => {
                String::from("Done, with no result.").into()
            }
            text => Self { text, images },
        }
    }
}

/// The structured content of `result`, or all of it if it has a form of the server's own.
fn structured_in(result: &Value) -> Option<&Value> {
    let is_foreign = result.as_object().is_none_or(|fields| {
        result["content"].is_null() && fields.keys().any(|key| !RESULT_KEYS.contains(&&**key))
    });
    let places = [Some(&result["structuredContent"]), is_foreign.then_some(result)];
    places.into_iter().flatten().find(|value| !value.is_null())
}

/// Whether `texts` say all that `structured` does. The Python SDK wraps a value that is no object, and gives each item
/// of a list a text of its own.
fn is_repeated(structured: &Value, texts: &[String]) -> bool {
    let says = |text: &String, value: &Value| {
        value == text || serde_json::from_str(text).is_ok_and(|it: Value| it == *value)
    };
    let only =
        structured.as_object().filter(|fields| fields.len() == 1).and_then(|it| it.values().next());
    let is_listed = |items: &Vec<Value>| {
        items.len() == texts.len()
            && !items.is_empty()
            && texts.iter().zip(items).all(|(text, item)| says(text, item))
    };
    texts.iter().any(|text| says(text, structured) || only.is_some_and(|value| says(text, value)))
        || only.and_then(Value::as_array).is_some_and(is_listed)
}

/// The base 64 in `block`, if that is an image or an embedded resource that holds one.
fn image_in(block: &Value) -> Option<&str> {
    let resource = &block["resource"];
    let is_image = resource["mimeType"].as_str().is_some_and(|kind| kind.starts_with("image/"))
        || resource["uri"].as_str().is_some_and(crate::picture::has_picture_ending);
    match block["type"].as_str()? {
        "image" => block["data"].as_str(),
        _ => resource["blob"].as_str().filter(|_| is_image),
    }
}

fn text_in(block: &Value) -> Option<String> {
    let places = [block, &block["text"], &block["resource"]["text"], &block["uri"]];
    match (places.into_iter().find_map(Value::as_str), &block["text"]) {
        (Some(text), _) => Some(text.into()),
        // Some libraries leave out a text that is empty.
        (None, Value::Null) => (block["type"] == "text").then(String::new),
        (None, other) => Some(other.to_string()),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn whatever_a_result_says_is_kept() {
        let text = |text: Value| json!({"type": "text", "text": text});
        let beside = |blocks: Value| json!({"content": blocks, "structuredContent": {"a": 1}});
        for (result, expected) in [
            (beside(json!([text("".into())])), r#"{"a":1}"#),
            (beside(json!([text(" \n".into()), {"type": "text"}])), r#"{"a":1}"#),
            (beside(json!([{"type": "audio"}])), "[audio, not shown]\n{\"a\":1}"),
            (beside(json!([text("hi".into())])), "hi\n{\"a\":1}"),
            (beside(Value::Null), r#"{"a":1}"#),
            (json!({"content": ["hi", text(7.into()), 7]}), "hi\n7\n[content, not shown]"),
            (json!({"content": "hi"}), "hi"),
            (
                json!({"content": [text("One.".into())], "structuredContent": {"a": 1}}),
                "One.\n{\"a\":1}",
            ),
            (
                json!({"content": [text("{ \"a\": 1 }".into())], "structuredContent": {"a": 1}}),
                "{ \"a\": 1 }",
            ),
            (
                json!({"content": [text("1".into()), text("b".into())], "structuredContent": {"result": [1, "b"]}}),
                "1\nb",
            ),
            (json!({"toolResult": 7}), r#"{"toolResult":7}"#),
            (json!({"content": [text("".into())]}), "Done, with no result."),
            (json!({"content": null, "structuredContent": null}), "Done, with no result."),
        ] {
            assert_eq!(Answer::of(&result).text, expected, "{result}");
        }
    }
}
