//! Why a request failed, and one message for the user that gives the cause and what to try.

use std::fmt;
use std::time::Duration;

use serde_json::Value;

use crate::config::{Endpoint, Provider};
use crate::plain;

#[derive(Debug)]
pub(super) enum Fault {
    Unreachable(String),
    /// The server said no: with a status, or in the middle of a reply.
    Refused {
        status: Option<u16>,
        words: String,
    },
    CutShort(String),
    /// The start of a body that is not in the provider's format.
    Garbled(String),
    Silent {
        waited: Duration,
        setting: &'static str,
    },
    TooLong(String),
}

impl Fault {
    /// The error that `body` holds, in any of the shapes that servers use.
    pub fn within(body: &Value, status: Option<u16>) -> Option<Self> {
        let error = body.get("error").filter(|error| !error.is_null())?;
        let words = match error.get("message").unwrap_or(error) {
            Value::String(words) => words.clone(),
            other => other.to_string(),
        };
        Some(Self::Refused { status, words })
    }
}

#[derive(Debug, thiserror::Error)]
pub struct ModelError {
    fault: Fault,
    message: String,
}

impl fmt::Display for ModelError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl ModelError {
    pub(super) fn new(fault: Fault, endpoint: &Endpoint) -> Self {
        let message = explain(&fault, endpoint);
        Self { fault, message }
    }

    pub fn refuses_tools(&self) -> bool {
        let Fault::Refused { words, .. } = &self.fault else {
            return false;
        };
        let signs = ["does not support tools", "--enable-auto-tool-choice", "requires --jinja"];
        signs.iter().any(|sign| words.contains(sign))
    }
}

fn explain(fault: &Fault, endpoint: &Endpoint) -> String {
    // Only the origin: the rest of an address may hold a password or a token.
    let server = endpoint.base.origin().ascii_serialization();
    // Servers quote a key that they reject.
    let quote = |words: &str| match &endpoint.key {
        Some(key) if key.len() > 3 => plain::gist(&words.replace(key, "[key]"), 400),
        _ => plain::gist(words, 400),
    };
    match fault {
        Fault::Unreachable(cause) if endpoint.provider == Provider::Ollama => format!(
            "Cannot reach Ollama at {server}: {cause}. Start it with `ollama serve`, or check \
             OLLAMA_HOST, --base-url and --provider."
        ),
        Fault::Unreachable(cause) => format!(
            "Cannot reach {server}: {cause}. Check that the server is running and that \
             --base-url is right."
        ),
        Fault::Refused { status, words } => {
            let heading = match status {
                Some(status) => format!("answered {status}"),
                None => "reported an error".into(),
            };
            let quoted = quote(words);
            let colon = if quoted.is_empty() { "" } else { ": " };
            let advice = advice(*status, &words.to_lowercase(), endpoint);
            format!("{server} {heading}{colon}{}. {advice}", quoted.trim_end_matches('.'))
        }
        Fault::CutShort(cause) => format!(
            "The reply from {server} ended early: {cause}. Nothing in it was run. Try again; \
             if it keeps happening, look at the server's log."
        ),
        Fault::Garbled(start) => format!(
            "{server} did not answer with a stream in the {} format. Check --provider and \
             --base-url. It sent: {}",
            endpoint.provider,
            plain::clip(&quote(start), 120)
        ),
        Fault::Silent { waited, setting } => format!(
            "{server} sent nothing for {} s. Try again, or raise timeouts.{setting} in the \
             config file.",
            waited.as_secs()
        ),
        Fault::TooLong(limit) => format!(
            "The reply went past the limit of {limit}, and nothing in it was run. Ask for less \
             at a time."
        ),
    }
}

fn advice(status: Option<u16>, words: &str, endpoint: &Endpoint) -> String {
    let Endpoint { model, key_variable, .. } = endpoint;
    let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
    let no_such_model = says(&["model"])
        && (status == Some(404)
            || says(&["not found", "not exist", "invalid model", "unknown model"]));
    match status {
        Some(401 | 403) if endpoint.key.is_some() => format!("Check the key in {key_variable}."),
        Some(401 | 403) => format!("No key was sent: set {key_variable}."),
        _ if no_such_model && endpoint.provider == Provider::Ollama => {
            format!("Get it with `ollama pull {model}`, or give --model a name from `ollama list`.")
        }
        _ if no_such_model => format!("Check that --model {model} is a name that this server has."),
        _ if says(&["does not support tools"]) => "Use --protocol text or auto.".into(),
        _ if says(&["context", "too long"]) => {
            "The conversation does not fit: raise --context, or start a new session.".into()
        }
        Some(300..=308 | 404 | 405) => format!("Check --base-url, --provider and --model {model}."),
        Some(402) => "Check the account's credit.".into(),
        Some(408 | 429 | 500..) | None => "Wait a moment and try again.".into(),
        Some(_) => "Check --provider, --model and --protocol.".into(),
    }
}

/// The innermost error, which is the one that says something: "Connection refused".
pub(super) fn root_cause(mut error: &dyn std::error::Error) -> String {
    while let Some(source) = error.source() {
        error = source;
    }
    let cause = error.to_string();
    cause.split(" (os error").next().unwrap_or(&cause).into()
}
