//! The models that a server has, with whatever it says of each.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;

use super::client::{document, send};
use super::json::{decode, items_of, limit_of};
use super::{Client, Fault, ModelError, ollama};

/// The most models whose details are fetched, as each costs a request.
const MAX_DETAILED: usize = 60;
/// Words in the names of models that cannot hold a conversation.
const OTHER_KINDS: &str = "embed whisper tts dall-e moderation rerank transcribe";

/// One model in a server's list.
pub struct ListedModel {
    pub name: String,
    pub bytes: Option<u64>,
    pub quantization: Option<String>,
    pub window: Option<u32>,
    /// Whether the server passes its requests on to another machine.
    pub is_forwarded: bool,
    /// Whether it is a chat model, and not one for embeddings, speech or pictures.
    pub can_chat: bool,
}

impl Client {
    pub async fn models(&self, time_limit: Duration) -> Result<Vec<ListedModel>, ModelError> {
        self.list(time_limit).await.map_err(|fault| ModelError::new(&fault, &self.endpoint))
    }

    async fn list(&self, time_limit: Duration) -> Result<Vec<ListedModel>, Fault> {
        let (path, field) = self.api.listing();
        let body = document(send(self.request(path, None)?.timeout(time_limit)).await?).await;
        let answer = decode(&body).unwrap_or_default();
        let entries = items_of(answer.get(field).ok_or(Fault::Garbled(body))?);
        let models = entries.iter().enumerate().map(async |(index, entry)| {
            let name = entry["id"].as_str().or(entry["name"].as_str())?;
            let details = match self.api.details(name).filter(|_| index < MAX_DETAILED) {
                Some(probe) => Box::pin(self.probe(probe)).await.unwrap_or_default(),
                None => Value::Null,
            };
            Some(listed(name, entry, &details))
        });
        Ok(join_all(models).await.into_iter().flatten().collect())
    }
}

/// The window that an entry of a list gives, as vLLM, OpenRouter, Groq, Anthropic and llama-server put it.
pub(super) fn window(entry: &Value) -> Option<u32> {
    let fields = ["max_model_len", "context_length", "context_window", "max_input_tokens"];
    fields.iter().find_map(|field| limit_of(&entry[field])).or(limit_of(&entry["meta"]["n_ctx"]))
}

fn listed(name: &str, entry: &Value, details: &Value) -> ListedModel {
    let is_other_kind = OTHER_KINDS.split(' ').any(|kind| name.to_lowercase().contains(kind));
    let trained = limit_of(&entry["meta"]["n_ctx_train"]).or(ollama::trained_window(details));
    let is_level = |part: &&str| matches!(part.as_bytes(), [b'Q' | b'q', b'2'..=b'8', b'_', ..]);
    let in_name = name.split(['-', '.', ':', '@']).find(is_level);
    ListedModel {
        name: name.into(),
        bytes: entry["size"].as_u64().or(entry["meta"]["size"].as_u64()),
        quantization: ollama::quantization(entry).or(in_name).map(String::from),
        window: window(entry).or(trained),
        is_forwarded: ollama::is_forwarded(entry) || name.ends_with("cloud"),
        can_chat: ollama::has_capability(details, "completion").unwrap_or(!is_other_kind),
    }
}
