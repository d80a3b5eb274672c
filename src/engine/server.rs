//! An engine that is running, and all that is asked of it besides replies.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use serde_json::{Value, json};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::io::StreamReader;

use super::cache::Cache;
use super::gauge::Gauge;
use super::lease::Lease;
use super::program::cause_in;
use crate::locale::t;

const ADDRESS: &str = "http://localhost";
const POLL: Duration = Duration::from_millis(20);
/// How long a keeper may take to notice that its engine has died.
const LAST_GASP: Duration = Duration::from_millis(500);
const RESTORE_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_LINE: usize = 16 << 20;

pub(super) struct Server {
    lease: Lease,
    pub http: reqwest::Client,
    cache: Cache,
}

impl Server {
    /// Waits for up to `limit` until the engine of `lease` has loaded its model. One that has just been
    /// started gets back what it had read. If it fails, this says why.
    pub async fn when_ready(lease: Lease, cache: Cache, limit: Duration) -> Result<Self, String> {
        let builder =
            crate::http::parse_url(ADDRESS).and_then(|url| crate::http::builder(&url).ok());
        // The engine closes idle connections, and one that is closing would fail a request.
        let builder = builder.map(|it| it.unix_socket(lease.socket()).pool_max_idle_per_host(0));
        let http = builder.unwrap_or_default().build().map_err(|error| error.to_string())?;
        let server = Self { lease, http, cache };
        let loading = async {
            while !server.is_healthy().await {
                if !server.is_alive() {
                    return Err(cause_in(&server.lease.last_output()));
                }
                tokio::time::sleep(POLL).await;
            }
            Ok(())
        };
        let late = |_| t!("engine-late", seconds = limit.as_secs());
        tokio::time::timeout(limit, loading).await.map_err(late)??;
        if let Some(file) = server.cache.best().filter(|_| server.lease.is_starter()) {
            // Without it the prompt is only read again.
            server.use_slot("restore", &file, RESTORE_TIMEOUT).await;
        }
        Ok(server)
    }

    async fn is_healthy(&self) -> bool {
        let response = self.http.get(format!("{ADDRESS}/health")).send().await;
        response.is_ok_and(|response| response.status().is_success())
    }

    pub fn is_alive(&self) -> bool {
        self.lease.is_alive()
    }

    /// Why the engine has died, if it has. It is to be asked when a request has failed.
    pub async fn cause_of_death(&self) -> Option<String> {
        let dying = async {
            while self.is_alive() {
                if self.is_healthy().await {
                    return None;
                }
                tokio::time::sleep(POLL).await;
            }
            Some(cause_in(&self.lease.last_output()))
        };
        tokio::time::timeout(LAST_GASP, dying).await.ok().flatten()
    }

    async fn post(&self, path: &str, body: String) -> Option<reqwest::Response> {
        let request = self.http.post(format!("{ADDRESS}/{path}"));
        let request = request.header(reqwest::header::CONTENT_TYPE, "application/json").body(body);
        request.send().await.ok()?.error_for_status().ok()
    }

    async fn use_slot(&self, action: &str, file: &str, limit: Duration) -> bool {
        let (path, body) = (format!("slots/0?action={action}"), json!({"filename": file}));
        matches!(tokio::time::timeout(limit, self.post(&path, body.to_string())).await, Ok(Some(_)))
    }

    /// Saves what the engine has read, if that takes no longer than `limit`.
    pub async fn save(&self, limit: Duration) {
        let Some(draft) = self.cache.draft() else { return };
        match self.use_slot("save", &draft, limit).await {
            true => self.cache.keep(&draft),
            false => self.cache.remove(&draft),
        }
    }

    /// The prompt that the model gets for the request in `body`, as far as `marker`.
    pub async fn prompt_up_to(&self, body: String, marker: &str) -> Option<String> {
        let answer = self.post("apply-template", body).await?.bytes().await.ok()?;
        let answer: Value = serde_json::from_slice(&answer).ok()?;
        // A space belongs to the token after it.
        Some(answer["prompt"].as_str()?.rsplit_once(marker)?.0.trim_end_matches(' ').into())
    }

    /// Has the engine read `prompt`, and write nothing. It stops exactly there, which a model that cannot
    /// step back needs if it is to go on from that place.
    pub async fn read(&self, prompt: &str, gauge: &Gauge) -> Option<()> {
        let body =
            json!({"prompt": prompt, "n_predict": 0, "stream": true, "return_progress": true});
        let bytes = self.post("completion", body.to_string()).await?.bytes_stream();
        let bytes = StreamReader::new(bytes.map_err(std::io::Error::other));
        let mut lines = FramedRead::new(bytes, LinesCodec::new_with_max_length(LONGEST_LINE));
        while let Some(line) = lines.next().await {
            if let Some(frame) = line.ok()?.strip_prefix("data: ") {
                gauge.observe(&serde_json::from_str(frame).ok()?);
            }
        }
        Some(())
    }
}
