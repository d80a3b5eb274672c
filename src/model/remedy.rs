//! What might make a failed request succeed. Servers agree on little but their words, so those decide.

use std::time::Duration;

use super::Fault;
use crate::config::{Endpoint, Provider};

const UNSUPPORTED: [&str; 7] = [
    "not support",
    "unsupported",
    "not enabled",
    "unrecognized",
    "not permitted",
    "requires --",
    "no endpoints",
];
pub(super) const OVERFLOW: [&str; 8] = [
    "context limit",
    "context length",
    "context_length",
    "context size",
    "context window",
    "prompt is too long",
    "too many tokens",
    "maximum number of tokens",
];

/// What to do before a failed request is sent again.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Remedy {
    None,
    /// Try again after a while, which the server may have named.
    Retry(Option<Duration>),
    /// A server on this machine is not listening yet.
    AwaitStart,
    AwaitLoading,
    /// The prompt does not fit. The server may have said what would.
    Shrink(Option<u32>),
    DropTools,
    DropSchema,
}

pub(super) fn remedy(fault: &Fault, endpoint: &Endpoint) -> Remedy {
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
        // Ollama could not read what the model wrote. It quotes that, so no other word here counts.
        _ if says(&["error parsing tool call", "invalid tool call arguments"]) => {
            Remedy::Retry(wait)
        }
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
        // Not "billing": Gemini says that of a limit that lifts within the minute.
        Some(429) if says(&["insufficient_quota", "spend"]) && wait.is_none() => Remedy::None,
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
    after.split(|ch: char| !ch.is_ascii_digit()).next()?.parse().ok().filter(|&window| window > 0)
}
