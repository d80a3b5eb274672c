//! Model servers. Each kind is one [`Api`], which only translates; [`Client`] does the HTTP.
//!
//! A new kind is a file here, its line in [`api`], and its name and habits in [`Provider`].

mod anthropic;
mod builder;
mod client;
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
mod pace;
mod recorded;
mod remedy;
mod responses;
mod stream;

use reqwest::RequestBuilder;
use serde_json::Value;

pub use builder::{CALL_LIMIT, StreamChunk};
pub use client::Client;
pub use error::ModelError;
pub use fault::root_cause;
pub use listing::Listed;
pub use remedy::Remedy;

use crate::bus::ToolCall;
use crate::config::{Endpoint, Provider};
use builder::ReplyBuilder;
use fault::Fault;
use frames::Framing;
use json::{count_of, items_of, limit_of, text_of};

trait Api: Send + Sync {
    /// Below the base address.
    fn chat_path(&self) -> &'static str;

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

    fn authorize(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    fn body(&self, endpoint: &Endpoint, request: &Request) -> Value;

    /// Takes one frame of the streamed reply.
    fn read(&self, frame: &Value, reply: &mut ReplyBuilder) -> Result<(), Fault>;

    /// What to ask the server about the model. It is all asked at once, and none of it need work.
    fn probes(&self, endpoint: &Endpoint) -> Vec<Probe>;

    /// `answers` has one for each inquiry, null where there was none.
    fn facts(&self, endpoint: &Endpoint, answers: &[Value]) -> Capabilities;
}

struct Probe {
    path: String,
    /// With one it is a POST.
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
        Provider::Openai => &openai::OpenAi,
        Provider::OpenaiResponses => &responses::Responses,
        Provider::Anthropic => &anthropic::Anthropic,
    }
}

/// What a server says of a model. Many say nothing.
#[derive(Clone, Debug, Default)]
pub struct Capabilities {
    pub native_tools: Option<bool>,
    /// It is known to hold a reply to any JSON Schema.
    pub constrains: bool,
    /// The server will know better once the model is loaded.
    pub provisional: bool,
    /// Memory that the model will take and does not hold yet.
    pub bytes_to_load: Option<u64>,
    /// The window to use unless the user sets one.
    pub window: Option<u32>,
    /// The most that the user can set it to.
    pub largest_window: Option<u32>,
    pub max_output: Option<u32>,
    pub quantization: Option<String>,
}

/// One request, in no provider's shape.
#[derive(Default)]
pub struct Request {
    pub system: String,
    /// The first is the user's, and no two of the user's are adjacent.
    pub messages: Vec<Message>,
    pub tools: Vec<ToolSpec>,
    /// The reply must be JSON of this shape.
    pub schema: Option<Value>,
    /// Take the likeliest token, and do not penalise repeats: code is full of them.
    pub greedy: bool,
    pub window: Option<u32>,
    pub max_output: Option<u32>,
}

#[derive(Debug, PartialEq)]
pub enum Message {
    User(String),
    Assistant {
        text: String,
        /// Their arguments are valid JSON objects.
        calls: Vec<ToolCall>,
        opaque: Value,
        /// Something ahead of it in the conversation has changed since the model wrote it.
        displaced: bool,
    },
    /// One for each call, straight after the message that made it.
    Result {
        id: String,
        tool: String,
        ok: bool,
        text: String,
    },
}

impl Message {
    pub fn assistant(text: String) -> Self {
        Self::Assistant { text, calls: Vec::new(), opaque: Value::Null, displaced: false }
    }
}

pub struct ToolSpec {
    pub name: &'static str,
    pub description: String,
    pub schema: Value,
}

impl ToolSpec {
    /// The shape that OpenAI began and Ollama follows.
    fn as_function(&self) -> Value {
        serde_json::json!({
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": self.schema},
        })
    }
}

fn arguments_object(call: &ToolCall) -> Value {
    Value::Object(serde_json::from_str(&call.arguments).unwrap_or_default())
}
