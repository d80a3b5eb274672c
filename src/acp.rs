//! The messages of the Agent Client Protocol, which is JSON-RPC 2.0 with one message a line.
//! `external` speaks it as a client, and `acp_server` as an agent.

use serde_json::{Value, json};

pub const VERSION: u64 = 1;
/// A message may hold a large file twice, or several pictures.
pub const LONGEST_LINE: u64 = 64 << 20;
const LONGEST_ID: usize = 1024;

pub enum Message {
    Request { id: Value, method: String, params: Value },
    Notification { method: String, params: Value },
    Response { id: Value, result: Result<Value, Error> },
}

#[derive(Debug)]
pub struct Error {
    pub code: i64,
    pub message: String,
}

impl Error {
    pub const NOT_JSON: i64 = -32700;
    pub const NOT_A_MESSAGE: i64 = -32600;
    pub const NO_SUCH_METHOD: i64 = -32601;
    pub const BAD_PARAMS: i64 = -32602;
    pub const FAILED: i64 = -32603;
    pub const NOT_SIGNED_IN: i64 = -32000;
    pub const NOT_FOUND: i64 = -32002;

    pub fn new(code: i64, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }

    pub fn no_such_method(method: &str) -> Self {
        Self::new(
            Self::NO_SUCH_METHOD,
            format!("stepglass has no method {}.", crate::plain::clip(method, 200)),
        )
    }

    /// Agents often put the cause in `data`, and only the name of the code in `message`.
    fn read(error: &Value) -> Self {
        let (message, data) = (error["message"].as_str().unwrap_or(""), &error["data"]);
        let message = if data.is_null() { message.into() } else { format!("{message} {data}") };
        Self { code: error["code"].as_i64().unwrap_or(Self::FAILED), message }
    }
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        Self::new(Self::FAILED, format!("{error:#}"))
    }
}

impl Message {
    pub fn parse(line: &[u8]) -> Result<Self, Error> {
        let value = crate::json::parse(line).map_err(|error| {
            Error::new(Error::NOT_JSON, format!("The line is not JSON: {error}."))
        })?;
        let mut fields =
            if let Value::Object(fields) = value { fields } else { Default::default() };
        let [id, method, params, result, error] =
            ["id", "method", "params", "result", "error"].map(|name| fields.remove(name));
        let params = params.unwrap_or_default();
        // A response repeats the id, so that has to be small.
        let id = id.map(|id| match id {
            Value::Number(_) => id,
            Value::String(ref text) if text.len() <= LONGEST_ID => id,
            _ => Value::Null,
        });
        match (id, method, result, error.filter(|error| !error.is_null())) {
            (Some(id), Some(Value::String(method)), ..) => Ok(Self::Request { id, method, params }),
            (None, Some(Value::String(method)), ..) => Ok(Self::Notification { method, params }),
            (Some(id), None, _, Some(error)) => {
                Ok(Self::Response { id, result: Err(Error::read(&error)) })
            }
            (Some(id), None, Some(result), None) => Ok(Self::Response { id, result: Ok(result) }),
            _ => Err(Error::new(Error::NOT_A_MESSAGE, "The line is no JSON-RPC message.")),
        }
    }

    pub fn into_line(self) -> String {
        let mut message = match self {
            Self::Request { id, method, params } => {
                json!({"id": id, "method": method, "params": params})
            }
            Self::Notification { method, params } => json!({"method": method, "params": params}),
            Self::Response { id, result: Ok(result) } => json!({"id": id, "result": result}),
            Self::Response { id, result: Err(Error { code, message }) } => {
                json!({"id": id, "error": {"code": code, "message": message}})
            }
        };
        message["jsonrpc"] = "2.0".into();
        format!("{message}\n")
    }
}

/// How stepglass names itself to the other side.
pub fn implementation() -> Value {
    json!({"name": "stepglass", "version": env!("CARGO_PKG_VERSION")})
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}
