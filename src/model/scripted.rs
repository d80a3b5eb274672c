//! A back end with no server, whose replies come from a function. The tour and the tests use it.

use std::time::Duration;

use futures_util::future::LocalBoxFuture;

use super::backend::{Backend, Capabilities, Identity};
use super::builder::{StreamChunk, Watch};
use super::error::ModelError;
use super::remedy::Remedy;
use super::request::Request;
use crate::bus::Reply;

/// A reply arrives at about the pace of a model: after a pause, three characters at a time.
const FIRST_TOKEN: Duration = Duration::from_millis(300);
const PACE: Duration = Duration::from_millis(25);

type Script = dyn Fn(Request) -> Result<Reply, ModelError> + Send;

pub struct Scripted {
    name: String,
    capabilities: Capabilities,
    script: Box<Script>,
}

impl Scripted {
    pub fn new(
        name: &str,
        capabilities: Capabilities,
        script: impl Fn(Request) -> Result<Reply, ModelError> + Send + 'static,
    ) -> Self {
        Self { name: name.into(), capabilities, script: Box::new(script) }
    }
}

impl Backend for Scripted {
    fn identity(&self) -> Identity {
        Identity { provider: "scripted".into(), model: self.name.clone(), is_local: false }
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
        _: bool,
        reply: &'a mut Reply,
        watch: Watch<'a>,
    ) -> LocalBoxFuture<'a, Result<(), ModelError>> {
        Box::pin(async move {
            let request = serde_json::from_str(&body)
                .map_err(|error| ModelError::other(Remedy::None, error.to_string()))?;
            let whole = (self.script)(request)?;
            tokio::time::sleep(FIRST_TOKEN).await;
            let calls = whole.calls.iter().enumerate().flat_map(|(index, call)| {
                pieces(&call.arguments).map(move |arguments| StreamChunk::Call {
                    index,
                    name: &call.name,
                    arguments,
                })
            });
            let words = pieces(&whole.thinking)
                .map(StreamChunk::Thinking)
                .chain(pieces(&whole.text).map(StreamChunk::Text));
            for chunk in words.chain(calls) {
                watch(chunk);
                tokio::time::sleep(PACE).await;
            }
            *reply = Reply { first_token_ms: FIRST_TOKEN.as_millis() as u64, ..whole.clone() };
            Ok(())
        })
    }
}

fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let piece;
        (piece, text) = text.split_at(text.char_indices().nth(3).map_or(text.len(), |(at, _)| at));
        Some(piece).filter(|piece| !piece.is_empty())
    })
}
