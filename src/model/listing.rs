//! The models that a server has, with whatever it says of each.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;

use super::client::{document, send};
use super::json::decode;
use super::{Client, Fault, ModelError, items_of, limit_of, ollama};

/// Details cost a request each.
const MOST_DETAILED: usize = 60;
/// In their names. Such a model cannot hold a conversation.
const OTHER_KINDS: &str = "embed whisper tts dall-e moderation rerank transcribe";

#[derive(Default)]
pub struct Listed {
    pub name: String,
    pub bytes: Option<u64>,
    pub quantization: Option<String>,
    pub window: Option<u32>,
    /// The server passes its requests on to another machine.
    pub is_forwarded: bool,
    /// It is not one for embeddings, speech or pictures.
    pub can_talk: bool,
}

impl Client {
    pub async fn models(&self, patience: Duration) -> Result<Vec<Listed>, ModelError> {
        self.list(patience).await.map_err(|fault| ModelError::new(fault, self.endpoint()))
    }

    async fn list(&self, patience: Duration) -> Result<Vec<Listed>, Fault> {
        let (path, field) = self.api.listing();
        let body = document(send(self.request(path, None)?.timeout(patience)).await?).await;
        let answer = decode(&body).unwrap_or_default();
        let entries = items_of(answer.get(field).ok_or(Fault::Garbled(body))?);
        let details = entries
            .iter()
            .take(MOST_DETAILED)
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

fn listed(entry: &Value, details: &Value) -> Option<Listed> {
    let name = name_of(entry)?;
    let cannot_talk = match details["capabilities"].as_array() {
        Some(all) => !all.iter().any(|it| it == "completion"),
        None => OTHER_KINDS.split(' ').any(|kind| name.to_lowercase().contains(kind)),
    };
    let trained = limit_of(&entry["meta"]["n_ctx_train"]).or(ollama::trained_window(details));
    let in_name = name
        .split(['-', '.', ':', '@'])
        .find(|it| matches!(it.as_bytes(), [b'Q' | b'q', b'2'..=b'8', b'_', ..]));
    Some(Listed {
        can_talk: !cannot_talk,
        name: name.into(),
        bytes: entry["size"].as_u64().or(entry["meta"]["size"].as_u64()),
        quantization: entry["details"]["quantization_level"]
            .as_str()
            .filter(|it| !matches!(*it, "" | "unknown"))
            .or(in_name)
            .map(String::from),
        window: window(entry).or(trained),
        is_forwarded: ollama::is_forwarded(entry) || name.ends_with("cloud"),
    })
}
