//! Sends requests and streams replies, the same way for every provider.

use std::net::IpAddr;
use std::time::{Duration, Instant};

use reqwest::{Method, RequestBuilder, Response, Url, header};
use serde_json::Value;
use tokio::time::timeout;

use super::error::root_cause;
use super::frames::Frames;
use super::{Api, Assembly, Facts, Fault, ModelError, Piece, Request};
use crate::bus::{Finish, Reply};
use crate::config::{Endpoint, OLLAMA_PORT, Provider, Settings};
use crate::plain;

const CONNECT_TIME: Duration = Duration::from_secs(10);
const INQUIRY_TIME: Duration = Duration::from_secs(5);
const REPLY_LIMIT: usize = 8 << 20;
/// For a body that is not streamed: an error, or the answer to an inquiry.
const DOCUMENT_LIMIT: usize = 2 << 20;

pub struct Client {
    http: Http,
    api: &'static dyn Api,
    first_token: Duration,
    between_tokens: Duration,
}

pub(super) struct Http {
    /// If it could not be built, as where there are no certificates, every request says why.
    client: Result<reqwest::Client, String>,
    pub endpoint: Endpoint,
}

impl Http {
    /// A request for `path` below the base address.
    pub fn request(&self, method: Method, path: &str) -> Result<RequestBuilder, Fault> {
        let client = self.client.clone().map_err(Fault::Unreachable)?;
        let mut url = self.endpoint.base.clone();
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        Ok(client.request(method, url))
    }
}

impl Client {
    pub fn new(endpoint: Endpoint, settings: &Settings) -> Self {
        // It fails only if one is installed already.
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but it builds anywhere"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("stepglass/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIME)
            // A redirect leads to an address that the user did not choose.
            .redirect(reqwest::redirect::Policy::none());
        if is_loopback(&endpoint.base) {
            builder = builder.no_proxy();
        }
        if endpoint.base.scheme() == "http" {
            // Loading the system's certificates is slow, and fails where there are none.
            builder = builder.tls_certs_only([]);
        }
        let client = builder.build().map_err(|error| root_cause(&error));
        Self {
            api: super::api(endpoint.provider),
            http: Http { client, endpoint },
            first_token: settings.first_token_timeout,
            between_tokens: settings.between_tokens_timeout,
        }
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.http.endpoint
    }

    /// `None` if the server could not say just now, and is worth asking again.
    pub async fn facts(&self) -> Option<Facts> {
        let Some(inquiry) = self.api.inquiry(&self.http) else {
            return Some(Facts::default());
        };
        let response = self.authorized(inquiry).timeout(INQUIRY_TIME).send().await.ok()?;
        let status = response.status();
        let answer: Value = serde_json::from_slice(&document(response).await).unwrap_or_default();
        let model_missing = super::text_of(&answer["error"]).contains(&self.endpoint().model);
        (status != 503 && !model_missing).then(|| self.api.facts(&answer))
    }

    /// Fills `reply` as it arrives. To cancel, drop the future: `reply` keeps what had come.
    pub async fn stream(
        &self,
        request: &Request,
        reply: &mut Reply,
        watch: &mut dyn FnMut(Piece),
    ) -> Result<(), ModelError> {
        let outcome = self.exchange(request, reply, watch).await;
        outcome.map_err(|fault| {
            reply.finish = Finish::Broken;
            ModelError::new(fault, self.endpoint())
        })
    }

    async fn exchange(
        &self,
        request: &Request,
        reply: &mut Reply,
        watch: &mut dyn FnMut(Piece),
    ) -> Result<(), Fault> {
        let sent = Instant::now();
        let mut silence = (self.first_token, "first_token");
        let silent = |(waited, setting)| Fault::Silent { waited, setting };
        let response = timeout(silence.0, self.send(request)).await;
        let response = response.map_err(|_| silent(silence))??;
        let mut frames = Frames::new(response, self.api.framing());

        let received = std::cell::Cell::new(0);
        let mut count = |piece: Piece| {
            let (Piece::Text(text) | Piece::Thinking(text) | Piece::Call { arguments: text, .. }) =
                piece;
            received.set(received.get() + text.len());
            watch(piece);
        };
        let mut assembly = Assembly::new(reply, &mut count);
        while !assembly.ended {
            let frame = match timeout(silence.0, frames.next()).await {
                Ok(Ok(Some(frame))) if frame.trim() != "[DONE]" => frame,
                Ok(Ok(_)) => break,
                // Only the token counts can still be missing.
                _ if assembly.reply.finish != Finish::Broken => break,
                Ok(Err(fault)) => return Err(fault),
                Err(_) => return Err(silent(silence)),
            };
            let earlier = received.get();
            self.api.read(&parse(&frame)?, &mut assembly)?;
            if received.get() > REPLY_LIMIT {
                return Err(Fault::TooLong(plain::size(REPLY_LIMIT as u64)));
            } else if earlier == 0 && received.get() > 0 {
                assembly.reply.first_token_ms = sent.elapsed().as_millis() as u64;
                if request.tools.is_empty() || !self.holds_calls_back() {
                    silence = (self.between_tokens, "between_tokens");
                }
            }
        }
        match assembly.reply.finish {
            Finish::Broken if frames.stray.is_empty() => {
                Err(Fault::CutShort("the server closed the stream".into()))
            }
            Finish::Broken => parse(&frames.stray).and(Err(Fault::Garbled(frames.stray))),
            _ => Ok(()),
        }
    }

    async fn send(&self, request: &Request) -> Result<Response, Fault> {
        let post = self.http.request(Method::POST, self.api.chat_path())?;
        let post = post.header(header::CONTENT_TYPE, "application/json");
        let body = self.api.body(self.endpoint(), request).to_string();
        let response =
            self.authorized(post).body(body).send().await.map_err(|error| {
                match error.is_connect() {
                    true => Fault::Unreachable(root_cause(&error)),
                    false => Fault::CutShort(root_cause(&error)),
                }
            })?;
        if response.status().is_success() {
            return Ok(response);
        }
        let status = Some(response.status().as_u16());
        let body = document(response).await;
        let words = String::from_utf8_lossy(&body).into_owned();
        let stated = Fault::within(&serde_json::from_slice(&body).unwrap_or_default(), status);
        Err(stated.unwrap_or(Fault::Refused { status, words }))
    }

    /// Ollama sends nothing while the model writes a call, at any of its endpoints.
    fn holds_calls_back(&self) -> bool {
        let endpoint = self.endpoint();
        endpoint.provider == Provider::Ollama || endpoint.base.port() == Some(OLLAMA_PORT)
    }

    fn authorized(&self, request: RequestBuilder) -> RequestBuilder {
        self.api.authorize(request, self.endpoint().key.as_deref())
    }
}

fn parse(frame: &str) -> Result<Value, Fault> {
    match serde_json::from_str(frame.trim_end()) {
        Ok(value) => Fault::within(&value, None).map_or(Ok(value), Err),
        Err(error) if error.is_eof() => Err(Fault::CutShort("its last chunk is incomplete".into())),
        Err(_) => Err(Fault::Garbled(frame.into())),
    }
}

/// As much of a body as comes, up to a limit.
async fn document(mut response: Response) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < DOCUMENT_LIMIT
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend(chunk);
    }
    body
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or("").trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}
