//! Model servers. Each kind is one [`Api`], which only translates; [`Client`] does the HTTP.

mod anthropic;
mod assembly;
mod client;
mod error;
mod frames;
mod ollama;
mod openai;

use reqwest::RequestBuilder;
use serde_json::Value;

pub use assembly::Piece;
pub use client::Client;
pub use error::ModelError;

use crate::bus::ToolCall;
use crate::config::{Endpoint, Provider};
use assembly::Assembly;
use client::Http;
use error::Fault;
use frames::Framing;

trait Api: Send + Sync {
    /// Below the base address.
    fn chat_path(&self) -> &'static str;

    fn framing(&self) -> Framing;

    fn authorize(&self, request: RequestBuilder, key: Option<&str>) -> RequestBuilder {
        match key {
            Some(key) => request.bearer_auth(key),
            None => request,
        }
    }

    fn body(&self, endpoint: &Endpoint, request: &Request) -> Value;

    /// Takes one frame of the streamed reply.
    fn read(&self, frame: &Value, reply: &mut Assembly) -> Result<(), Fault>;

    /// A request for what the server knows of the model, if it is worth making.
    fn inquiry(&self, http: &Http) -> Option<RequestBuilder>;

    fn facts(&self, answer: &Value) -> Facts;
}

fn api(provider: Provider) -> &'static dyn Api {
    match provider {
        Provider::Ollama => &ollama::Ollama,
        Provider::Openai => &openai::OpenAi,
        Provider::Anthropic => &anthropic::Anthropic,
    }
}

/// What a server says of a model. Many say nothing.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub native_tools: Option<bool>,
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
    pub stop: &'static [&'static str],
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
    },
    /// One for each call, straight after the message that made it.
    Result {
        id: String,
        tool: String,
        ok: bool,
        text: String,
    },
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

fn text_of(value: &Value) -> &str {
    value.as_str().unwrap_or("")
}

fn count_of(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok()
}

fn items_of(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
