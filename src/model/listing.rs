//! The models that a server has, with whatever it says of each.

use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::client::{document, send};
use super::json::decode;
use super::{Client, Fault, Inquiry, ModelError, items_of, limit_of, ollama, text_of};
use crate::config::Provider;

/// Ollama is asked for the details of this many.
const MOST_SHOWN: usize = 60;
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
        let provider = self.endpoint().provider;
        let (path, field) = match provider {
            Provider::Ollama => ("api/tags", "models"),
            Provider::Anthropic => ("v1/models", "data"),
            Provider::Openai | Provider::OpenaiResponses => ("models", "data"),
        };
        let (http, request) = self.request(path, None)?.timeout(patience).build_split();
        let mut request = request.map_err(|error| Fault::Unreachable(error.to_string()))?;
        if provider == Provider::Anthropic {
            request.url_mut().query_pairs_mut().append_pair("limit", "1000");
        }
        let body = document(send(reqwest::RequestBuilder::from_parts(http, request)).await?).await;
        let answer = decode(&body).unwrap_or_default();
        let entries = items_of(answer.get(field).ok_or(Fault::Garbled(body))?);
        let details = match provider {
            Provider::Ollama => {
                let show = |entry: &Value| {
                    self.inquire(Inquiry {
                        path: "api/show".into(),
                        body: Some(json!({"model": entry["name"]})),
                    })
                };
                join_all(entries.iter().take(MOST_SHOWN).map(show)).await
            }
            _ => Vec::new(),
        };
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

fn listed(entry: &Value, details: &Value) -> Option<Listed> {
    let name = entry["id"].as_str().or(entry["name"].as_str())?;
    let cannot_talk = match details["capabilities"].as_array() {
        Some(all) => !all.iter().any(|it| it == "completion"),
        None => OTHER_KINDS.split(' ').any(|kind| name.to_lowercase().contains(kind)),
    };
    let about = &details["model_info"];
    let trained = &about[format!("{}.context_length", text_of(&about["general.architecture"]))];
    let windows = [
        "/max_model_len",
        "/context_length",
        "/context_window",
        "/max_input_tokens",
        "/meta/n_ctx",
        "/meta/n_ctx_train",
    ];
    let in_name = name
        .split(['-', '.', ':', '@'])
        .find(|it| matches!(it.as_bytes(), [b'Q' | b'q', b'2'..=b'8', b'_', ..]));
    Some(Listed {
        can_talk: !cannot_talk,
        name: name.into(),
        bytes: entry["size"].as_u64().or(entry["meta"]["size"].as_u64()),
        quantization: entry["details"]["quantization_level"]
            .as_str()
            .filter(|it| !it.is_empty())
            .or(in_name)
            .map(String::from),
        window: windows
            .iter()
            .filter_map(|place| entry.pointer(place))
            .chain([trained])
            .find_map(limit_of),
        is_forwarded: ollama::is_forwarded(entry) || name.ends_with("cloud"),
    })
}
