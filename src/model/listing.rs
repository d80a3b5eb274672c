//! The models that a server has, with whatever it says of each.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;

use super::client::{document, send};
use super::json::decode;
use super::{Client, Fault, ModelError, items_of, limit_of, ollama};

/// The most models whose details are fetched, as each costs a request.
const MAX_DETAILED: usize = 60;
/// Words in the names of models that cannot hold a conversation.
const OTHER_KINDS: &str = "embed whisper tts dall-e moderation rerank transcribe";

/// One model in a server's list.
#[derive(Default)]
pub struct ListedModel {
    pub name: String,
    pub bytes: Option<u64>,
    pub quantization: Option<String>,
    pub window: Option<u32>,
    /// Whether the server passes its requests on to another machine.
    pub is_forwarded: bool,
    /// Whether it is a chat model, and not one for embeddings, speech or pictures.
    pub can_talk: bool,
}

impl Client {
    pub async fn models(&self, time_limit: Duration) -> Result<Vec<ListedModel>, ModelError> {
        self.list(time_limit).await.map_err(|fault| ModelError::new(fault, self.endpoint()))
    }

    async fn list(&self, time_limit: Duration) -> Result<Vec<ListedModel>, Fault> {
        let (path, field) = self.api.listing();
        let body = document(send(self.request(path, None)?.timeout(time_limit)).await?).await;
        let answer = decode(&body).unwrap_or_default();
        let entries = items_of(answer.get(field).ok_or(Fault::Garbled(body))?);
        let details = entries
            .iter()
            .take(MAX_DETAILED)
            .map(|entry| async { self.inquire(self.api.details(name_of(entry)?)?).await });
        let details = join_all(details).await;
        let details = details
            .into_iter()
            .map(Option::unwrap_or_default)
            .chain(std::iter::repeat(Value::Null));
        Ok(entries
            .iter()
            .zip(details)
            .filter_map(|(entry, details)| listed(entry, &details))
            .collect())
    }
}

fn name_of(entry: &Value) -> Option<&str> {
    entry["id"].as_str().or(entry["name"].as_str())
}

/// The window that an entry of a list gives, as vLLM, OpenRouter, Groq, Anthropic and llama-server put it.
pub(super) fn window(entry: &Value) -> Option<u32> {
    let places = [
        "/max_model_len",
        "/context_length",
        "/context_window",
        "/max_input_tokens",
        "/meta/n_ctx",
    ];
    places.iter().find_map(|place| limit_of(entry.pointer(place)?))
}

fn listed(entry: &Value, details: &Value) -> Option<ListedModel> {
    let name = name_of(entry)?;
    let cannot_talk = match details["capabilities"].as_array() {
        Some(all) => !all.iter().any(|capability| capability == "completion"),
        None => OTHER_KINDS.split(' ').any(|kind| name.to_lowercase().contains(kind)),
    };
    let trained = limit_of(&entry["meta"]["n_ctx_train"]).or(ollama::trained_window(details));
    let in_name = name
        .split(['-', '.', ':', '@'])
        .find(|part| matches!(part.as_bytes(), [b'Q' | b'q', b'2'..=b'8', b'_', ..]));
    Some(ListedModel {
        can_talk: !cannot_talk,
        name: name.into(),
        bytes: entry["size"].as_u64().or(entry["meta"]["size"].as_u64()),
        quantization: entry["details"]["quantization_level"]
            .as_str()
            .filter(|level| !matches!(*level, "" | "unknown"))
            .or(in_name)
            .map(String::from),
        window: window(entry).or(trained),
        is_forwarded: ollama::is_forwarded(entry) || name.ends_with("cloud"),
    })
}
