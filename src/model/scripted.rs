//! A back end with no server, whose replies come from a function. The tour and the tests use it.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use super::builder::{StreamChunk, Watch};
use super::{Backend, Capabilities, Contents, Identity, ModelError, Remedy, Request};
use crate::bus::{Reply, ToolCall};

/// A reply arrives at about the pace of a model: after a pause, three characters at a time.
const FIRST_TOKEN: Duration = Duration::from_millis(300);
const PACE: Duration = Duration::from_millis(25);

type Script = dyn Fn(Request) -> Result<Reply, ModelError> + Send + Sync;

#[derive(Clone)]
pub struct Scripted {
    name: String,
    capabilities: Capabilities,
    script: Arc<Script>,
}

impl Scripted {
    pub fn new(
        name: &str,
        capabilities: Capabilities,
        script: impl Fn(Request) -> Result<Reply, ModelError> + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), capabilities, script: Arc::new(script) }
    }
}

impl Backend for Scripted {
    fn identity(&self) -> Identity {
        let (model, server) = (self.name.clone(), self.name.clone());
        Identity { provider: "scripted".into(), model, server, is_local: false }
    }

    fn capabilities(&self) -> LocalBoxFuture<'_, Option<Capabilities>> {
        Box::pin(async { Some(self.capabilities.clone()) })
    }

    fn render(&self, request: &Request) -> String {
        serde_json::json!(request).to_string()
    }

    fn stream<'a>(
        &'a self,
        body: String,
        _: Contents,
        reply: &'a mut Reply,
        watch: Watch<'a>,
    ) -> LocalBoxFuture<'a, Result<(), ModelError>> {
        Box::pin(async move {
            let request = serde_json::from_str(&body)
                .map_err(|error| ModelError::other(Remedy::None, error.to_string()))?;
            let whole = (self.script)(request)?;
            tokio::time::sleep(FIRST_TOKEN).await;
            let mut chunks = Vec::from_iter(pieces(&whole.thinking).map(StreamChunk::Thinking));
            chunks.extend(pieces(&whole.text).map(StreamChunk::Text));
            for (index, ToolCall { name, arguments, .. }) in whole.calls.iter().enumerate() {
                let chunk = |arguments| StreamChunk::Call { index, name, arguments };
                chunks.extend(pieces(arguments).map(chunk));
            }
            for chunk in chunks {
                watch(chunk);
                tokio::time::sleep(PACE).await;
            }
            *reply = Reply { first_token_ms: FIRST_TOKEN.as_millis() as u64, ..whole };
            Ok(())
        })
    }
}

/// Cuts `text` into pieces of three characters.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.char_indices().nth(3).map_or(text.len(), |(at, _)| at));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
