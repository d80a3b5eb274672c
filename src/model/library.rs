//! Gets a model into Ollama: from its registry, or from files.

use std::path::Path;
use std::time::Duration;

use anyhow::Context;
use futures_util::TryStreamExt;
use reqwest::Method;
use serde_json::{Value, json};
use tokio::time::timeout;
use tokio_util::io::ReaderStream;

use super::client::send;
use super::frames::{Frames, parse};
use super::{Client, Fault, Framing, ModelError, text_of};
use crate::bus::ProgressHandle;

/// How long Ollama may send nothing. Converting a large model is silent for a long time.
const IDLE_TIMEOUT: Duration = Duration::from_secs(1800);

impl Client {
    /// Pulls the model from Ollama's registry. Ollama resumes an earlier try.
    pub async fn pull(&self, progress: &ProgressHandle) -> Result<(), ModelError> {
        self.stream_progress("api/pull", json!({"model": self.endpoint().model}), progress).await
    }

    /// Creates the model from uploaded files. `files` maps each name to the digest that it was
    /// uploaded under.
    pub async fn create(
        &self,
        files: Value,
        quantize: Option<&str>,
        progress: &ProgressHandle,
    ) -> Result<(), ModelError> {
        self.stream_progress(
            "api/create",
            json!({"model": self.endpoint().model, "files": files, "quantize": quantize}),
            progress,
        )
        .await
    }

    pub async fn upload(
        &self,
        file: &Path,
        name: &str,
        digest: &str,
        progress: &ProgressHandle,
    ) -> anyhow::Result<()> {
        let explained = |fault| ModelError::new(fault, self.endpoint());
        let request = |method| self.bare(method, &format!("api/blobs/{digest}")).map_err(explained);
        // Sending one that it has breaks the pipe.
        if send(request(Method::HEAD)?).await.is_ok() {
            return Ok(());
        }
        let opened = tokio::fs::File::open(file)
            .await
            .with_context(|| format!("cannot read {}", file.display()))?;
        let (total, mut done, progress) = (opened.metadata().await?.len(), 0, progress.clone());
        let doing = format!("Handing {name} to Ollama");
        let chunks = ReaderStream::with_capacity(opened, 1 << 20).inspect_ok(move |chunk| {
            done += chunk.len() as u64;
            progress.set(&doing, done, total);
        });
        let request = request(Method::POST)?.header(reqwest::header::CONTENT_LENGTH, total);
        Ok(send(request.body(reqwest::Body::wrap_stream(chunks)))
            .await
            .map(drop)
            .map_err(explained)?)
    }

    async fn stream_progress(
        &self,
        path: &str,
        body: Value,
        progress: &ProgressHandle,
    ) -> Result<(), ModelError> {
        let work = async {
            let silent = |_| Fault::CutShort("it has gone silent".into());
            let sending = send(self.request(path, Some(body.to_string()))?);
            let response = timeout(IDLE_TIMEOUT, sending).await.map_err(silent)??;
            let mut frames = Frames::of(response, Framing::JsonLines);
            while let Some(frame) = timeout(IDLE_TIMEOUT, frames.next()).await.map_err(silent)?? {
                let frame = parse(&frame)?;
                let [done, total] =
                    ["completed", "total"].map(|field| frame[field].as_u64().unwrap_or(0));
                progress.set(text_of(&frame["status"]), done, total);
                if frame["status"] == "success" {
                    return Ok(());
                }
            }
            Err(Fault::closed())
        };
        work.await.map_err(|fault| ModelError::new(fault, self.endpoint()))
    }
}
