//! Sends requests and streams replies, the same way for every provider.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, join_all};
use reqwest::{Method, RequestBuilder, Response, header};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::adapt::{Refusal, omit_refused};
use super::backend::{Backend, Identity};
use super::builder::{ReplyBuilder, Watch};
use super::capabilities::{Capabilities, Dialect};
use super::fault::{Fault, Silence, root_cause};
use super::frames::Frames;
use super::json::{decode, text_of};
use super::remedy::for_matching;
use super::stream::{Timing, receive};
use super::{Api, Contents, ModelError, Probe, Reader, Request, wait};
use crate::bus::{Adaptation, Finish, Reply};
use crate::config::{Endpoint, OLLAMA_PORT, Provider, Settings};
use crate::{os, process};

const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// The most bytes of a body that is not streamed, such as an error or the answer to a probe.
const DOCUMENT_LIMIT: usize = 16 << 20;
/// How many times `timeouts.first_token` a server may be silent while it holds something back.
const HOLDING_BACK: u32 = 3;

/// The back end for a model on an HTTP server.
pub struct Client {
    /// The HTTP client. It is built for the first request. If that fails, as where there are no
    /// certificates, every request says why.
    http: OnceLock<Result<reqwest::Client, String>>,
    given: Endpoint,
    /// The endpoint as it has turned out to be, if the given one was a guess.
    detected: OnceLock<Endpoint>,
    /// The latest key, which `api_key_command` may have renewed.
    key: Mutex<Option<String>>,
    /// What the server has said of the model, once it has.
    known: Mutex<Option<Capabilities>>,
    first_token: Silence,
    between_tokens: Silence,
    /// What sees each frame of a reply, besides its reader.
    observer: Option<Observer>,
}

type Observer = Box<dyn Fn(&Value) + Send + Sync>;

/// A reader whose frames an observer sees first.
struct Observed<'a>(Box<dyn Reader>, Option<&'a Observer>);

impl Reader for Observed<'_> {
    fn read(&mut self, frame: &Value, reply: &mut ReplyBuilder) -> Result<(), Fault> {
        self.1.inspect(|observe| observe(frame));
        reply.note_tokens(frame);
        self.0.read(frame, reply)
    }

    fn end(&mut self, reply: &mut ReplyBuilder) {
        self.0.end(reply);
    }
}

/// What came of a probe.
pub(super) enum Answer {
    /// The body, which is null if it is not JSON.
    Given(Value),
    /// The server was too busy, failed, or is still loading its model.
    Busy,
    /// The server is not up, or did not answer in time.
    Unheard,
}

impl Answer {
    pub fn into_value(self) -> Value {
        if let Self::Given(value) = self { value } else { Value::Null }
    }
}

impl Client {
    pub fn new(endpoint: Endpoint, settings: &Settings) -> Self {
        Self {
            http: OnceLock::new(),
            key: Mutex::new(endpoint.key.clone()),
            given: endpoint,
            detected: OnceLock::new(),
            known: Mutex::default(),
            first_token: Silence { limit: settings.first_token_timeout, setting: "first_token" },
            between_tokens: Silence {
                limit: settings.between_tokens_timeout,
                setting: "between_tokens",
            },
            observer: None,
        }
    }

    /// Takes the model to be as `model` says, without asking the server.
    pub fn assume(&self, model: Capabilities) {
        *os::lock(&self.known) = Some(model);
    }

    /// A client for the same model that sends by `http`, and shows each frame of a reply to `observer`.
    pub fn through(&self, http: reqwest::Client, observer: Observer) -> Self {
        Self {
            http: OnceLock::from(Ok(http)),
            given: self.given.clone(),
            detected: OnceLock::new(),
            key: Mutex::default(),
            known: Mutex::new(os::lock(&self.known).clone()),
            observer: Some(observer),
            ..*self
        }
    }

    pub(super) fn endpoint(&self) -> &Endpoint {
        self.detected.get().unwrap_or(&self.given)
    }

    pub(super) fn api(&self) -> &'static dyn Api {
        super::api(self.endpoint().provider)
    }

    /// Finds out what kind of server it is, if nothing has said so yet.
    pub(super) async fn detect(&self) {
        if let Some(alternative) = &self.given.alternative
            && self.detected.get().is_none()
            && let Some(endpoint) = self.ask_for_kind(alternative).await
        {
            self.detected.get_or_init(|| endpoint);
        }
    }

    async fn probe_all(&self) -> Option<Capabilities> {
        self.detect().await;
        let (api, endpoint) = (self.api(), self.endpoint());
        let answers =
            join_all(api.probes(endpoint).into_iter().map(|probe| self.probe(probe))).await;
        // One that hangs must not cost us what the others said.
        let is_heard =
            answers.is_empty() || answers.iter().any(|answer| matches!(answer, Answer::Given(_)));
        // One that hangs every time must not hold up every step, so it is asked only once more.
        let is_first_time = os::lock(&self.known).is_none();
        let is_busy = answers.first().is_some_and(|answer| {
            matches!(answer, Answer::Busy) || matches!(answer, Answer::Unheard) && is_first_time
        });
        let answers = Vec::from_iter(answers.into_iter().map(Answer::into_value));
        let is_missing = |error: &Value| text_of(error).contains(&endpoint.model);
        if !is_heard || answers.iter().map(|answer| &answer["error"]).any(is_missing) {
            return None;
        }
        let mut model = api.capabilities(endpoint, &answers);
        model.provisional |= is_busy;
        Some(os::lock(&self.known).insert(model).clone())
    }

    pub(super) async fn probe(&self, probe: Probe) -> Answer {
        self.probe_within(probe, PROBE_TIMEOUT).await
    }

    async fn probe_within(&self, probe: Probe, limit: Duration) -> Answer {
        let Ok(request) = self.request(&probe.path, probe.body.map(|body| body.to_string())) else {
            return Answer::Unheard;
        };
        let Ok(response) = request.timeout(limit).send().await else { return Answer::Unheard };
        match response.status().as_u16() {
            408 | 429 | 500 | 502.. => Answer::Busy,
            _ => Answer::Given(decode(&document(response).await).unwrap_or_default()),
        }
    }

    fn model(&self) -> Capabilities {
        let known = os::lock(&self.known).clone();
        known.unwrap_or_else(|| self.guess())
    }

    /// What the model's name and address say of it, with no word from the server.
    fn guess(&self) -> Capabilities {
        let unanswered = vec![Value::Null; self.api().probes(self.endpoint()).len()];
        self.api().capabilities(self.endpoint(), &unanswered)
    }

    /// The body for `request`, with the user's own fields.
    fn body(&self, model: &Capabilities, request: &Request) -> Value {
        let mut model = model.clone();
        model.reasoning.is_mandatory =
            model.reasoning.is_mandatory.max(request.avoids("off").then_some(true));
        let mut body = self.api().body(self.endpoint(), &model, request);
        omit_refused(&mut body, self.api().optional_fields(), request);
        self.endpoint().extras.add_to(&mut body);
        body
    }

    fn timing(&self, offers_tools: bool) -> Timing {
        let (endpoint, model) = (self.endpoint(), self.model());
        let limit = (self.first_token.limit * HOLDING_BACK).max(self.between_tokens.limit);
        let holding_back = Silence { limit, ..self.first_token };
        // These send nothing while the model writes a call. Ollama does so at any of its endpoints.
        let sends_calls_whole = endpoint.provider == Provider::Ollama
            || endpoint.base.port() == Some(OLLAMA_PORT)
            || model.dialect == Dialect::Gemini;
        // Nothing at all comes from OpenAI's chat endpoint while the model reasons.
        let reasons_unseen = endpoint.provider == Provider::Openai
            && model.dialect == Dialect::OpenAi
            && model.reasoning.is_able == Some(true);
        Timing {
            sent: Instant::now(),
            before_output: if reasons_unseen { holding_back } else { self.first_token },
            after_output: if offers_tools && sends_calls_whole {
                self.first_token
            } else {
                self.between_tokens
            },
            holding_back,
        }
    }

    /// Sends a chat request, and reads its reply into `builder`.
    async fn chat(
        &self,
        mut body: String,
        offers_tools: bool,
        builder: ReplyBuilder<'_>,
    ) -> Result<(), Fault> {
        let (api, endpoint, timing) = (self.api(), self.endpoint(), self.timing(offers_tools));
        if !endpoint.extras.body.is_empty() {
            // The log has a mask for a key among the user's fields, and their server needs the key.
            let mut unmasked =
                serde_json::from_str(&body).map_err(|error| Fault::Garbled(error.to_string()))?;
            endpoint.extras.add_to(&mut unmasked);
            body = unmasked.to_string();
        }
        let path = api.path_for(&body);
        let post = async |body| {
            let sending =
                timeout(timing.before_output.limit, send(self.request(path, Some(body))?));
            sending.await.or(Err(Fault::Silent(timing.before_output)))?
        };
        let spare = endpoint.key_command.is_some().then(|| body.clone());
        let response = match (post(body).await, spare) {
            (Err(Fault::Refused { status: Some(401), .. }), Some(body))
                if self.renew_key().await =>
            {
                post(body).await?
            }
            (outcome, _) => outcome?,
        };
        let mut reader = Observed(api.reader(), self.observer.as_ref());
        receive(&mut reader, Frames::of(response, api.framing()), builder, timing).await
    }

    /// Runs `api_key_command` again, as a token from it may have expired. Says whether that gave another key.
    async fn renew_key(&self) -> bool {
        let Some(command) = &self.given.key_command else { return false };
        let Ok(fresh) = process::fresh_key(command).await else { return false };
        os::lock(&self.key).replace(fresh.clone()) != Some(fresh)
    }

    /// Builds a request for `path` below the base address: a POST of the JSON `body`, or else a GET.
    pub(super) fn request(
        &self,
        path: &str,
        body: Option<String>,
    ) -> Result<RequestBuilder, Fault> {
        let Some(body) = body else { return self.bare(Method::GET, path) };
        let json = [(header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"))];
        Ok(self.bare(Method::POST, path)?.headers(json.into_iter().collect()).body(body))
    }

    /// Builds a request for `path` below the base address, with all headers and no body.
    pub(super) fn bare(&self, method: Method, path: &str) -> Result<RequestBuilder, Fault> {
        let endpoint = self.endpoint();
        let mut url = endpoint.base.clone();
        let build = || crate::http::client(&url).map_err(|error| format!("{error:#}"));
        let http = self.http.get_or_init(build).clone().map_err(Fault::Unreachable)?;
        let (path, query) = path.split_once('?').unwrap_or((path, ""));
        if !query.is_empty() {
            url.set_query(Some(&url.query().map_or(query.into(), |own| format!("{own}&{query}"))));
        }
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        let mut request = http.request(method, url);
        for (name, value) in self.api().headers() {
            request = request.header(*name, *value);
        }
        if let Some(key) = &*os::lock(&self.key) {
            for (name, lead) in endpoint.key_headers() {
                request = request.header(*name, format!("{lead}{key}"));
            }
        }
        // The user's headers replace any of the same name.
        Ok(request.headers(endpoint.extras.headers.clone()))
    }
}

impl Backend for Client {
    fn identity(&self) -> Identity {
        let endpoint = self.endpoint();
        Identity {
            provider: endpoint.provider.to_string(),
            model: endpoint.model.clone(),
            server: format!("{} {} at {}", endpoint.provider, endpoint.model, endpoint.origin()),
            is_local: endpoint.is_local(),
        }
    }

    fn capabilities(&self) -> LocalBoxFuture<'_, Option<Capabilities>> {
        Box::pin(self.probe_all())
    }

    fn assumed(&self) -> Capabilities {
        match self.endpoint().provider {
            // Ollama always says, so it is not up yet or lacks the model.
            Provider::Ollama => {
                Capabilities { dialect: self.guess().dialect, ..Capabilities::default() }
            }
            _ => self.guess(),
        }
    }

    fn load(&self) -> LocalBoxFuture<'_, ()> {
        Box::pin(async {
            if let Some(probe) = self.api().loading(self.endpoint()) {
                self.probe_within(probe, self.first_token.limit).await;
            }
        })
    }

    fn render(&self, request: &Request) -> String {
        self.body(&self.model(), request).to_string()
    }

    fn stream<'a>(
        &'a self,
        body: String,
        contents: Contents,
        reply: &'a mut Reply,
        watch: Watch<'a>,
    ) -> LocalBoxFuture<'a, Result<(), ModelError>> {
        Box::pin(async move {
            let outcome =
                self.chat(body, contents.has_tools, ReplyBuilder::new(reply, watch)).await;
            outcome.map_err(|fault| {
                reply.finish = Finish::Broken;
                ModelError::of_request(&fault, self.endpoint(), contents)
            })
        })
    }

    fn adaptation(&self, request: &Request, error: &ModelError) -> Option<Adaptation> {
        let model = error.is_objection.then(|| self.model())?;
        let refusal = Refusal {
            words: &for_matching(&error.words, self.endpoint()),
            remedy: error.remedy,
            request,
            optional: self.api().optional_fields(),
            users_own: &self.endpoint().extras.body,
            render: &|request| self.body(&model, request),
        };
        refusal.adaptation()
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
    let (status, wait) = (response.status().as_u16(), wait::in_headers(response.headers()));
    Err(Fault::refusal(&document(response).await, Some(status), wait))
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
