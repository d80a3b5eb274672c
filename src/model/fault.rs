//! What went wrong with a request, as it was seen.

use std::time::Duration;

use serde_json::Value;

/// How long a server may be silent, and the setting that says so.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Silence {
    pub limit: Duration,
    pub setting: &'static str,
}

/// A transport or protocol failure.
#[derive(Debug, PartialEq)]
pub(super) enum Fault {
    Unreachable(String),
    /// The server said no: with a status, or in the middle of a reply.
    Refused {
        status: Option<u16>,
        words: String,
        /// How long to wait, from `Retry-After`, or for ever if the server says not to try again.
        wait: Option<Duration>,
    },
    CutShort(String),
    /// The start of a body that is not in the provider's format.
    Garbled(String),
    Silent(Silence),
    TooLong(String),
}

impl Fault {
    /// The error that `body` holds, in any of the shapes that servers use. `status` and `wait` come
    /// from the head of the response.
    pub fn within(body: &Value, status: Option<u16>, wait: Option<Duration>) -> Option<Self> {
        // Gemini puts it in a list.
        let error = body.get(0).unwrap_or(body).get("error").filter(|error| !error.is_null())?;
        let words = match error.get("message").unwrap_or(error) {
            Value::String(words) => words.clone(),
            other => other.to_string(),
        };
        // Some servers say what kind of error it is only beside the words.
        let kind = [&error["code"], &error["type"]].into_iter().find_map(Value::as_str);
        let words = match (kind, &error["n_ctx"]) {
            (_, Value::Number(window)) => format!("{words} (the context size is {window})"),
            (Some(kind), _) if !kind.starts_with("invalid_request") => format!("{words} ({kind})"),
            _ => words,
        };
        // Under a 200, a gateway gives the real status as the code.
        let code = error["code"].as_u64().and_then(|code| code.try_into().ok());
        let status = status.or(code.filter(|code| (400..600).contains(code)));
        Some(Self::Refused { status, words, wait })
    }

    pub fn closed() -> Self {
        Self::CutShort("the server closed the stream".into())
    }

    /// The fault for a stop reason which says that the reply is not to be used.
    pub fn given_up(reason: &str) -> Self {
        Self::CutShort(format!("the server gave up on it ({reason})"))
    }
}

/// The innermost error, which is the one that says something: "Connection refused".
pub fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    let cause = error.to_string();
    cause.split(" (os error").next().unwrap_or(&cause).into()
}
