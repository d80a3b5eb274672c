//! Models. An agent asks a [`Backend`]. [`Client`] is the one for HTTP servers, and has an [`Api`] for each
//! kind of server, which only translates.
//!
//! A new kind is a file here, its line in [`api`], and its name and defaults in [`Provider`].

mod adapt;
mod anthropic;
mod arguments;
mod backend;
mod builder;
mod capabilities;
mod catalogue;
mod client;
mod detect;
mod error;
mod fault;
mod frames;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod json;
mod library;
mod listing;
mod local;
mod ollama;
mod openai;
mod order;
mod pace;
mod remedy;
mod request;
mod responses;
pub mod sampling;
mod scripted;
pub mod size;
mod stream;
#[cfg(test)]
mod tests;
mod wait;

use serde_json::Value;

pub use backend::{Backend, Identity, Reporter, ask};
pub use builder::{CALL_LIMIT, StreamChunk, Watch};
pub use capabilities::{Capabilities, Dialect, Reasoning};
pub use client::Client;
pub use error::ModelError;
pub use fault::root_cause;
pub use listing::ListedModel;
pub use remedy::Remedy;
pub use request::{
    Content, Contents, Image, Message, Part, Request, Section, SectionKind, ToolSpec,
    without_reasoning,
};
pub use scripted::Scripted;

use crate::bus::ToolCall;
use crate::config::{Endpoint, Provider};
use builder::ReplyBuilder;
use fault::Fault;
use frames::Framing;

/// The wire format of one kind of server.
trait Api: Send + Sync {
    /// The path of a chat request, below the base address.
    fn chat_path(&self) -> &'static str;

    /// The path that the request with this `body` goes to.
    fn path_for(&self, _body: &str) -> &'static str {
        self.chat_path()
    }

    /// The path that lists the models, which may have a query, and the field that has the list.
    fn listing(&self) -> (&'static str, &'static str) {
        ("models", "data")
    }

    /// What to ask of a listed model, if the list says too little.
    fn details(&self, _model: &str) -> Option<Probe> {
        None
    }

    fn framing(&self) -> Framing {
        Framing::ServerSentEvents
    }

    /// The headers that every request needs, besides the key.
    fn headers(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    fn body(&self, endpoint: &Endpoint, model: &Capabilities, request: &Request) -> Value;

    /// The paths of the fields in a body that a request works without, with `*` for each item of a list.
    fn optional_fields(&self) -> &'static [&'static str];

    fn reader(&self) -> Box<dyn Reader>;

    /// The request that loads the model and asks nothing of it.
    fn loading(&self, _endpoint: &Endpoint) -> Option<Probe> {
        None
    }

    /// What to ask the server about the model. It is all asked at once, and none of it need work.
    fn probes(&self, endpoint: &Endpoint) -> Vec<Probe>;

    /// Reads the answers to the probes. There is one for each, and it is null where none came.
    fn capabilities(&self, endpoint: &Endpoint, answers: &[Value]) -> Capabilities;
}

/// Reads the frames of one streamed reply.
trait Reader {
    fn read(&mut self, frame: &Value, reply: &mut ReplyBuilder) -> Result<(), Fault>;

    /// Completes the reply once no more frames will come, whether or not it is whole.
    fn end(&mut self, _reply: &mut ReplyBuilder) {}
}

/// A request that asks a server about itself or a model.
struct Probe {
    path: String,
    /// The body of a POST, or `None` for a GET.
    body: Option<Value>,
}

impl Probe {
    fn get(path: impl Into<String>) -> Self {
        Self { path: path.into(), body: None }
    }
}

fn api(provider: Provider) -> &'static dyn Api {
    match provider {
        Provider::Ollama => &ollama::Ollama,
        Provider::Openai | Provider::Local => &openai::OpenAi,
        Provider::OpenaiResponses => &responses::Responses,
        Provider::Anthropic => &anthropic::Anthropic,
    }
}

fn arguments_object(call: &ToolCall) -> Value {
    Value::Object(arguments::object(&call.arguments).unwrap_or_default())
}
