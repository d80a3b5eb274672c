//! Why a request failed, and one message for the user that gives the cause and what to try.

use std::time::Duration;

use serde_json::Value;

use super::stream::Silence;
use crate::config::{Endpoint, Provider};
use crate::plain;

const UNSUPPORTED: [&str; 7] = [
    "not support",
    "unsupported",
    "not enabled",
    "unrecognized",
    "not permitted",
    "requires --",
    "no endpoints",
];
const OVERFLOW: [&str; 7] = [
    "context length",
    "context_length",
    "context size",
    "context window",
    "prompt is too long",
    "too many tokens",
    "maximum number of tokens",
];

#[derive(Debug, PartialEq)]
pub(super) enum Fault {
    Unreachable(String),
    /// The server said no: with a status, or in the middle of a reply.
    Refused {
        status: Option<u16>,
        words: String,
        /// From `Retry-After`, or for ever if the server says not to try again.
        wait: Option<Duration>,
    },
    CutShort(String),
    /// The start of a body that is not in the provider's format.
    Garbled(String),
    Silent(Silence),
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
        // Some servers say what kind of error it is only beside the words.
        let kind = [&error["code"], &error["type"]].into_iter().find_map(Value::as_str);
        let words = match (kind, &error["n_ctx"]) {
            (_, Value::Number(window)) => format!("{words} (the context size is {window})"),
            (Some(kind), _) if !kind.starts_with("invalid_request") => format!("{words} ({kind})"),
            _ => words,
        };
        // Under a 200, a gateway gives the real status as the code.
        let code = super::count_of(&error["code"]).and_then(|code| code.try_into().ok());
        Some(Self::refused(status.or(code.filter(|code| (400..600).contains(code))), words))
    }

    pub fn refused(status: Option<u16>, words: String) -> Self {
        Self::Refused { status, words, wait: None }
    }

    pub fn closed() -> Self {
        Self::CutShort("the server closed the stream".into())
    }

    pub fn waiting(mut self, asked: Option<Duration>) -> Self {
        if let Self::Refused { wait, .. } = &mut self {
            *wait = asked;
        }
        self
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{cause}. {advice}")]
pub struct ModelError {
    pub remedy: Remedy,
    pub cause: String,
    advice: String,
}

/// What might make the same request succeed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    None,
    /// After a while, which the server may have named.
    Retry(Option<Duration>),
    /// A server on this machine is not listening yet.
    AwaitStart,
    AwaitLoading,
    /// The prompt does not fit. The server may have said what would.
    Shrink(Option<u32>),
    DropTools,
    DropSchema,
}

impl ModelError {
    pub(super) fn new(fault: Fault, endpoint: &Endpoint) -> Self {
        let (cause, advice) = explain(&fault, endpoint);
        Self { remedy: remedy(&fault, endpoint), cause, advice }
    }
}

fn remedy(fault: &Fault, endpoint: &Endpoint) -> Remedy {
    let (status, words, wait) = match fault {
        Fault::Unreachable(cause) if endpoint.is_local() && cause.contains("refused") => {
            return Remedy::AwaitStart;
        }
        Fault::Unreachable(cause) if cause.contains("reset") => return Remedy::Retry(None),
        Fault::CutShort(_) => return Remedy::Retry(None),
        Fault::Refused { status, words, wait } => (*status, words.to_lowercase(), *wait),
        _ => return Remedy::None,
    };
    let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
    match status {
        Some(401..=403) => Remedy::None,
        _ if says(&["reasoning_effort"]) => Remedy::None,
        _ if says(&["tools", "tool use", "tool call", "tool choice", "function call"])
            && says(&UNSUPPORTED) =>
        {
            Remedy::DropTools
        }
        Some(413) => Remedy::Shrink(None),
        _ if status != Some(429) && says(&OVERFLOW) => Remedy::Shrink(window_in(&words)),
        Some(400 | 422 | 500) if says(&["schema", "response_format", "grammar"]) => {
            Remedy::DropSchema
        }
        Some(503) if says(&["loading"]) && wait.is_none() => Remedy::AwaitLoading,
        Some(429) if says(&["insufficient_quota", "spend", "billing"]) && wait.is_none() => {
            Remedy::None
        }
        // Ollama answers 500 to requests that can never work, such as for a model that does not fit.
        Some(500) if endpoint.provider == Provider::Ollama && !says(&["runner", "eof"]) => {
            Remedy::None
        }
        Some(408 | 409 | 429 | 500 | 502..=504 | 520..=529) => Remedy::Retry(wait),
        None if says(&[
            "overload",
            "rate limit",
            "rate_limit",
            "unavailable",
            "server_error",
            "api_error",
            "runner",
            "eof",
            "timeout",
        ]) =>
        {
            Remedy::Retry(None)
        }
        _ => Remedy::None,
    }
}

/// The window that an overflow error names: "maximum context length is 8192", "> 8192 maximum".
fn window_in(words: &str) -> Option<u32> {
    let after = ["context length is ", "context size is ", "tokens > "]
        .iter()
        .find_map(|sign| words.split_once(sign))?
        .1;
    after.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok().filter(|&window| window > 0)
}

/// The cause, and what to try.
fn explain(fault: &Fault, endpoint: &Endpoint) -> (String, String) {
    // Only the origin: the rest of an address may hold a password or a token.
    let server = endpoint.base.origin().ascii_serialization();
    // Servers quote a key that they reject.
    let quote = |words: &str| match &endpoint.key {
        Some(key) if key.len() > 3 => plain::gist(&words.replace(key, "[key]"), 400),
        _ => plain::gist(words, 400),
    };
    match fault {
        Fault::Unreachable(cause) if cause.contains("certificate") => (
            format!("Cannot reach {server}: {cause}"),
            "For a private CA, name its PEM file in SSL_CERT_FILE or CURL_CA_BUNDLE.".into(),
        ),
        Fault::Unreachable(cause) if endpoint.provider == Provider::Ollama => (
            format!("Cannot reach Ollama at {server}: {cause}"),
            "Start it with `ollama serve`, or check OLLAMA_HOST, --base-url and --provider.".into(),
        ),
        Fault::Unreachable(cause) => (
            format!("Cannot reach {server}: {cause}"),
            match endpoint.is_local() {
                true => "Check that the server is running and that --base-url is right.".into(),
                false => "Check the network, any proxy variables, and --base-url.".into(),
            },
        ),
        Fault::Refused { status, words, wait } => {
            let heading = match status {
                Some(status) => format!("answered {status}"),
                None => "reported an error".into(),
            };
            let quoted = quote(words);
            let colon = if quoted.is_empty() { "" } else { ": " };
            let advice = match wait {
                Some(wait) if (1..u64::MAX).contains(&wait.as_secs()) => {
                    format!("It asks for a wait of {} s: try again then.", wait.as_secs())
                }
                _ => advice(*status, &words.to_lowercase(), endpoint),
            };
            (format!("{server} {heading}{colon}{}", quoted.trim_end_matches('.')), advice)
        }
        Fault::CutShort(cause) => (
            format!("The reply from {server} ended early: {cause}"),
            "Nothing in it was run. Try again; if it keeps happening, look at the server's log."
                .into(),
        ),
        Fault::Garbled(start) => (
            format!(
                "{server} did not answer with a stream in the {} format, but with: {}",
                endpoint.provider,
                plain::clip(&quote(start), 120)
            ),
            "Check --provider and --base-url.".into(),
        ),
        Fault::Silent(Silence { limit, setting }) => (
            format!("{server} sent nothing for {} s", limit.as_secs()),
            format!("Try again, or raise timeouts.{setting} in the config file."),
        ),
        Fault::TooLong(limit) => (
            format!("The reply went past the limit of {limit}, and nothing in it was run"),
            "Ask for less at a time.".into(),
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
            format!("Get it with `ollama pull {model}`, or choose another with `stepglass setup`.")
        }
        _ if no_such_model => format!("Check that --model {model} is a name that this server has."),
        _ if says(&["does not support tools"]) => "Use --protocol text or auto.".into(),
        _ if says(&["/responses", "responses api", "reasoning_effort"]) => {
            "Use --provider openai-responses.".into()
        }
        _ if says(&OVERFLOW) || status == Some(413) => {
            "The conversation does not fit: raise --context, or start a new session.".into()
        }
        Some(300..=308 | 404 | 405) => format!("Check --base-url, --provider and --model {model}."),
        Some(402) => "Check the account's credit.".into(),
        Some(408 | 429 | 500..) | None => "Wait a moment and try again.".into(),
        Some(_) => "Check --provider, --model and --protocol.".into(),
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
