//! Makes a rendered request give different replies, and reads how sure the model was of each token.

use serde_json::{Value, json};

use super::json::{items_of, text_of};
use crate::bus::Token;

/// The temperature for a request that took the likeliest token, as that would always get the same reply.
pub const SAMPLING_TEMPERATURE: f64 = 0.8;
const ALTERNATIVES: usize = 3;

/// The object of `body` that has the settings for sampling.
fn settings(body: &mut Value) -> &mut Value {
    if body["options"].is_object() { &mut body["options"] } else { body }
}

pub fn is_greedy(body: &Value) -> bool {
    body.get("options").unwrap_or(body)["temperature"].as_f64() == Some(0.0)
}

/// Makes `body` that of the sample with this `number`.
pub fn vary(body: &mut Value, number: u32) {
    let is_greedy = is_greedy(body);
    let Value::Object(settings) = settings(body) else { return };
    if is_greedy {
        settings.insert("temperature".into(), SAMPLING_TEMPERATURE.into());
    }
    if let Some(seed) = settings.get_mut("seed") {
        *seed = seed.as_u64().unwrap_or(0).wrapping_add(number.into()).into();
    }
}

pub fn ask_for_probabilities(body: &mut Value) {
    let Value::Object(fields) = body else { return };
    if !fields.contains_key("input") {
        fields.insert("logprobs".into(), true.into());
    } else if let Value::Array(parts) = fields.entry("include").or_insert(json!([])) {
        parts.push("message.output_text.logprobs".into());
    }
    fields.insert("top_logprobs".into(), (ALTERNATIVES + 1).into());
}

/// The tokens that a frame gives probabilities for. The servers differ only in where they put the list.
pub(super) fn tokens_in(frame: &Value) -> impl Iterator<Item = Token> {
    let is_repeat = text_of(&frame["type"]).ends_with(".done");
    let listed = frame.get("logprobs").unwrap_or(&frame["choices"][0]["logprobs"]["content"]);
    let read = |item: &Value| {
        Some((text_of(&item["token"]).to_owned(), item["logprob"].as_f64()?.min(0.0).exp() as f32))
    };
    items_of(listed).iter().filter(move |_| !is_repeat).filter_map(move |item| {
        let (text, probability) = read(item)?;
        let others = items_of(&item["top_logprobs"]).iter().filter_map(read);
        let alternatives = others.filter(|(other, _)| *other != text).take(ALTERNATIVES).collect();
        Some(Token { text, probability, alternatives })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_servers_probabilities_are_read_once() {
        let list = json!([{"token": "a", "logprob": -0.7, "top_logprobs": [{"token": "a", "logprob": -0.7}, {"token": "b", "logprob": 0}]}]);
        let frames = [
            json!({"logprobs": list}),
            json!({"choices": [{"logprobs": {"content": list}}]}),
            json!({"type": "response.output_text.delta", "logprobs": list}),
            json!({"type": "response.output_text.done", "logprobs": list}),
            json!({"logprobs": [{"token": 1}, null], "choices": 3}),
        ];
        let tokens = Vec::from_iter(frames.iter().flat_map(tokens_in));
        assert_eq!(tokens.len(), 3);
        assert!(
            tokens.iter().all(|it| (it.probability - 0.497).abs() < 0.01
                && it.alternatives == [("b".into(), 1.0)])
        );
    }

    #[test]
    fn only_a_request_that_would_repeat_itself_is_changed() {
        let varied = |mut body: Value| {
            vary(&mut body, 2);
            body
        };
        assert_eq!(varied(json!({"model": "m"})), json!({"model": "m"}));
        assert_eq!(
            varied(json!({"options": {"temperature": 0}})),
            json!({"options": {"temperature": 0.8}})
        );
        assert_eq!(
            varied(json!({"temperature": 0.3, "seed": 5})),
            json!({"temperature": 0.3, "seed": 7})
        );
    }
}
