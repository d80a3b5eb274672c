//! Sends requests and streams replies, the same way for every provider.

use std::sync::OnceLock;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all};
use reqwest::{Method, RequestBuilder, Response, header};
use serde_json::Value;
use tokio::time::timeout;

use super::builder::Watch;
use super::fault::Silence;
use super::frames::Frames;
use super::json::decode;
use super::stream::{Timing, receive};
use super::{
    Api, Backend, Capabilities, Fault, Identity, ModelError, Probe, ReplyBuilder, Request,
    root_cause,
};
use crate::bus::{Finish, Reply};
use crate::config::{Endpoint, OLLAMA_PORT, Provider, Settings};

const INQUIRY_TIME: Duration = Duration::from_secs(5);
/// For a body that is not streamed: an error, or the answer to an inquiry.
const DOCUMENT_LIMIT: usize = 16 << 20;

pub struct Client {
    /// It is built for the first request. If that fails, as where there are no certificates, every request says why.
    http: OnceLock<Result<reqwest::Client, String>>,
    endpoint: Endpoint,
    pub(super) api: &'static dyn Api,
    first_token: Duration,
    between_tokens: Duration,
}

impl Client {
    pub fn new(endpoint: Endpoint, settings: &Settings) -> Self {
        Self {
            api: super::api(endpoint.provider),
            http: OnceLock::new(),
            endpoint,
            first_token: settings.first_token_timeout,
            between_tokens: settings.between_tokens_timeout,
        }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    async fn probe_all(&self) -> Option<Capabilities> {
        let probes = self.api.probes(&self.endpoint).into_iter();
        let answers = join_all(probes.map(|probe| self.inquire(probe))).await;
        // One that hangs must not cost us what the others said.
        let heard = answers.is_empty() || answers.iter().any(Option::is_some);
        let answers: Vec<Value> = answers.into_iter().map(Option::unwrap_or_default).collect();
        let model_missing =
            answers.iter().any(|it| super::text_of(&it["error"]).contains(&self.endpoint.model));
        let loading = answers.iter().any(|it| it["error"]["code"] == 503);
        (heard && !model_missing && !loading)
            .then(|| self.api.capabilities(&self.endpoint, &answers))
    }

    pub(super) async fn inquire(&self, probe: Probe) -> Option<Value> {
        let request = self.request(&probe.path, probe.body.map(|it| it.to_string())).ok()?;
        let response =
            request.timeout(INQUIRY_TIME).send().await.ok().filter(|it| it.status() != 503)?;
        Some(decode(&document(response).await).unwrap_or_default())
    }

    async fn exchange(
        &self,
        body: String,
        offers_tools: bool,
        builder: ReplyBuilder<'_>,
    ) -> Result<(), Fault> {
        let first_token = Silence { limit: self.first_token, setting: "first_token" };
        let after_output = match offers_tools && self.holds_calls_back() {
            true => first_token,
            false => Silence { limit: self.between_tokens, setting: "between_tokens" },
        };
        let timing =
            Timing { sent: tokio::time::Instant::now(), before_output: first_token, after_output };
        let sending = send(self.request(self.api.chat_path(), Some(body))?);
        let response =
            timeout(first_token.limit, sending).await.or(Err(Fault::Silent(first_token)))??;
        receive(self.api, Frames::of(response, self.api.framing()), builder, timing).await
    }

    /// Ollama sends nothing while the model writes a call, at any of its endpoints.
    fn holds_calls_back(&self) -> bool {
        let endpoint = self.endpoint();
        endpoint.provider == Provider::Ollama || endpoint.base.port() == Some(OLLAMA_PORT)
    }

    /// For `path` below the base address: a POST of `body`, or else a GET.
    pub(super) fn request(
        &self,
        path: &str,
        body: Option<String>,
    ) -> Result<RequestBuilder, Fault> {
        match body {
            Some(body) => Ok(self
                .bare(Method::POST, path)?
                .header(header::CONTENT_TYPE, "application/json")
                .body(body)),
            None => self.bare(Method::GET, path),
        }
    }

    pub(super) fn bare(&self, method: Method, path: &str) -> Result<RequestBuilder, Fault> {
        let build =
            || crate::http::client(&self.endpoint.base).map_err(|error| format!("{error:#}"));
        let http = self.http.get_or_init(build).clone().map_err(Fault::Unreachable)?;
        let mut url = self.endpoint.base.clone();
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
        Identity {
            provider: provider.to_string(),
            model: model.clone(),
            is_local: self.endpoint.is_local(),
        }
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
            let outcome = self.exchange(body, offers_tools, ReplyBuilder::new(reply, watch)).await;
            outcome.map_err(|fault| {
                reply.finish = Finish::Broken;
                ModelError::new(fault, &self.endpoint)
            })
        })
    }
}

pub(super) async fn send(request: RequestBuilder) -> Result<Response, Fault> {
    let response =
        request.send().await.map_err(|error| match error.is_connect() || error.is_timeout() {
            true => Fault::Unreachable(root_cause(&error)),
            false => Fault::CutShort(root_cause(&error)),
        })?;
    if response.status().is_success() {
        return Ok(response);
    }
    let status = Some(response.status().as_u16());
    let wait = retry_after(response.headers());
    let body = document(response).await;
    let stated = Fault::within(&decode(&body).unwrap_or_default(), status);
    Err(stated.unwrap_or(Fault::refused(status, body)).waiting(wait))
}

fn retry_after(headers: &header::HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name)?.to_str().ok();
    if text("x-should-retry") == Some("false") {
        return Some(Duration::MAX);
    }
    let number = |name| text(name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date =
            jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text("retry-after")?).ok()?;
        Some(date.duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let seconds = number("retry-after-ms")
        .map(|ms| ms / 1000.0)
        .or(number("retry-after"))
        .or_else(until_date)?;
    Duration::try_from_secs_f64(seconds.max(0.0)).ok()
}

/// As much of a body as comes, up to a limit.
pub(super) async fn document(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < DOCUMENT_LIMIT
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    String::from_utf8_lossy(&body).into()
}
