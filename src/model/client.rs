//! Sends requests and streams replies, the same way for every provider.

use std::sync::OnceLock;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all};
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{Method, RequestBuilder, Response, header};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::backend::{Backend, Capabilities, Identity};
use super::builder::{ReplyBuilder, Watch};
use super::fault::{Fault, Silence, root_cause};
use super::frames::Frames;
use super::json::{decode, text_of};
use super::stream::{Timing, receive};
use super::{Api, ModelError, Probe, Request};
use crate::bus::{Finish, Reply};
use crate::config::{Endpoint, OLLAMA_PORT, Provider, Settings};

const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// The most bytes of a body that is not streamed, such as an error or the answer to a probe.
const DOCUMENT_LIMIT: usize = 16 << 20;

/// The back end for a model on an HTTP server.
pub struct Client {
    /// The HTTP client. It is built for the first request. If that fails, as where there are no
    /// certificates, every request says why.
    http: OnceLock<Result<reqwest::Client, String>>,
    pub(super) endpoint: Endpoint,
    pub(super) api: &'static dyn Api,
    first_token: Silence,
    between_tokens: Silence,
}

impl Client {
    pub fn new(endpoint: Endpoint, settings: &Settings) -> Self {
        Self {
            api: super::api(endpoint.provider),
            http: OnceLock::new(),
            endpoint,
            first_token: Silence { limit: settings.first_token_timeout, setting: "first_token" },
            between_tokens: Silence {
                limit: settings.between_tokens_timeout,
                setting: "between_tokens",
            },
        }
    }

    async fn probe_all(&self) -> Option<Capabilities> {
        let probes = self.api.probes(&self.endpoint).into_iter();
        let answers = join_all(probes.map(|probe| self.probe(probe))).await;
        // One that hangs must not cost us what the others said.
        let heard = answers.is_empty() || answers.iter().any(Option::is_some);
        let answers = Vec::from_iter(answers.into_iter().map(Option::unwrap_or_default));
        let is_missing = |error: &Value| text_of(error).contains(&self.endpoint.model);
        let mut errors = answers.iter().map(|answer| &answer["error"]);
        let is_unready = errors.any(|error| is_missing(error) || error["code"] == 503);
        (heard && !is_unready).then(|| self.api.capabilities(&self.endpoint, &answers))
    }

    /// Sends `probe`. The answer is null if it is not JSON, and `None` if the server is not ready.
    pub(super) async fn probe(&self, probe: Probe) -> Option<Value> {
        let request = self.request(&probe.path, probe.body.map(|body| body.to_string())).ok()?;
        let response = request.timeout(PROBE_TIMEOUT).send().await.ok();
        let response = response.filter(|response| response.status() != 503)?;
        Some(decode(&document(response).await).unwrap_or_default())
    }

    /// Sends a chat request, and reads its reply into `builder`.
    async fn chat(
        &self,
        body: String,
        offers_tools: bool,
        builder: ReplyBuilder<'_>,
    ) -> Result<(), Fault> {
        let Self { endpoint, first_token, between_tokens, .. } = self;
        // Ollama sends nothing while the model writes a call, at any of its endpoints.
        let is_ollama =
            endpoint.provider == Provider::Ollama || endpoint.base.port() == Some(OLLAMA_PORT);
        let after_output = *if offers_tools && is_ollama { first_token } else { between_tokens };
        let timing = Timing { sent: Instant::now(), before_output: *first_token, after_output };
        let sending =
            timeout(first_token.limit, send(self.request(self.api.chat_path(), Some(body))?));
        let response = sending.await.or(Err(Fault::Silent(*first_token)))??;
        receive(self.api, Frames::of(response, self.api.framing()), builder, timing).await
    }

    /// Builds a request for `path` below the base address: a POST of the JSON `body`, or else a GET.
    pub(super) fn request(
        &self,
        path: &str,
        body: Option<String>,
    ) -> Result<RequestBuilder, Fault> {
        let Some(body) = body else { return self.bare(Method::GET, path) };
        let post = self.bare(Method::POST, path)?;
        Ok(post.header(header::CONTENT_TYPE, "application/json").body(body))
    }

    /// Builds a request for `path` below the base address, with the key and no body.
    pub(super) fn bare(&self, method: Method, path: &str) -> Result<RequestBuilder, Fault> {
        let mut url = self.endpoint.base.clone();
        let build = || crate::http::client(&url).map_err(|error| format!("{error:#}"));
        let http = self.http.get_or_init(build).clone().map_err(Fault::Unreachable)?;
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        if !query.is_empty() {
            url.set_query(Some(&url.query().map_or(query.into(), |own| format!("{own}&{query}"))));
        }
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        Ok(self.api.authorize(http.request(method, url), self.endpoint.key.as_deref()))
    }
}

impl Backend for Client {
    fn identity(&self) -> Identity {
        let Endpoint { provider, model, .. } = &self.endpoint;
        let is_local = self.endpoint.is_local();
        Identity { provider: provider.to_string(), model: model.clone(), is_local }
    }

    fn capabilities(&self) -> LocalBoxFuture<'_, Option<Capabilities>> {
        Box::pin(self.probe_all())
    }

    fn render(&self, request: &Request) -> String {
        self.api.body(&self.endpoint, request).to_string()
    }

    fn stream<'a>(
        &'a self,
        body: String,
        offers_tools: bool,
        reply: &'a mut Reply,
        watch: Watch<'a>,
    ) -> LocalBoxFuture<'a, Result<(), ModelError>> {
        Box::pin(async move {
            let outcome = self.chat(body, offers_tools, ReplyBuilder::new(reply, watch)).await;
            outcome.map_err(|fault| {
                reply.finish = Finish::Broken;
                ModelError::new(&fault, &self.endpoint)
            })
        })
    }
}

/// Sends `request`. Any status but a success is a fault.
pub(super) async fn send(request: RequestBuilder) -> Result<Response, Fault> {
    let response = request.send().await.map_err(|error| match root_cause(&error) {
        cause if error.is_connect() || error.is_timeout() => Fault::Unreachable(cause),
        cause => Fault::CutShort(cause),
    })?;
    if response.status().is_success() {
        return Ok(response);
    }
    let status = Some(response.status().as_u16());
    let wait = retry_after(response.headers());
    let words = document(response).await;
    let stated = Fault::within(&decode(&words).unwrap_or_default(), status, wait);
    Err(stated.unwrap_or(Fault::Refused { status, words, wait }))
}

/// How long the server asks us to wait. That is for ever if it says not to try again.
fn retry_after(headers: &header::HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    if text("x-should-retry") == Some("false") {
        return Some(Duration::MAX);
    }
    let number = |name| text(name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date = DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let precise = number("retry-after-ms").map(|milliseconds| milliseconds / 1000.0);
    let seconds = precise.or(number("retry-after")).or_else(until_date)?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

/// Reads as much of a body as comes, up to a limit.
pub(super) async fn document(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < DOCUMENT_LIMIT
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    String::from_utf8_lossy(&body).into()
}
