//! What might make a failed request succeed. Servers agree on little but their words, so those decide.

use std::time::Duration;

use super::fault::Fault;
use crate::config::{Endpoint, Provider};

// Each of these is a list of phrases for `mentions`.
const TOOLS: &str = "tools|tool use|tool call|tool choice|function call";
const UNSUPPORTED: &str = "not support|unsupported|not enabled|unrecognized|not permitted|\
    requires --|no endpoints";
pub(super) const OVERFLOW: &str = "context limit|context length|context_length|context size|\
    context window|prompt is too long|too many tokens|maximum number of tokens";
const TEMPORARY: &str = "overload|rate limit|rate_limit|unavailable|server_error|api_error|\
    runner|eof|timeout";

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

/// Whether `words` hold any of `phrases`, which have `|` between them. Both are in lower case.
pub(super) fn mentions(words: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| words.contains(phrase))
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
    let says = |phrases| mentions(&words, phrases);
    let is_ollama = endpoint.provider == Provider::Ollama;
    match status {
        Some(401..=403) => Remedy::None,
        // Ollama could not read what the model wrote. It quotes that, so no other word here counts.
        _ if says("error parsing tool call|invalid tool call arguments") => Remedy::Retry(wait),
        _ if says("reasoning_effort") => Remedy::None,
        _ if says(TOOLS) && says(UNSUPPORTED) => Remedy::DropTools,
        Some(413) => Remedy::Shrink(None),
        _ if status != Some(429) && says(OVERFLOW) => Remedy::Shrink(window_in(&words)),
        Some(400 | 422 | 500) if says("schema|response_format|grammar") => Remedy::DropSchema,
        Some(503) if says("loading") && wait.is_none() => Remedy::AwaitLoading,
        // Not "billing": Gemini says that of a limit that lifts within the minute.
        Some(429) if says("insufficient_quota|spend") && wait.is_none() => Remedy::None,
        // Ollama answers 500 to requests that can never work, such as for a model that does not fit.
        Some(500) if is_ollama && !says("runner|eof") => Remedy::None,
        Some(408 | 409 | 429 | 500 | 502..=504 | 520..=529) => Remedy::Retry(wait),
        None if says(TEMPORARY) => Remedy::Retry(None),
        _ => Remedy::None,
    }
}

/// The window that an overflow error names: "maximum context length is 8192", "> 8192 maximum".
fn window_in(words: &str) -> Option<u32> {
    let leads = ["context length is ", "context size is ", "tokens > "];
    let (_, after) = leads.iter().find_map(|lead| words.split_once(lead))?;
    after.split(|ch: char| !ch.is_ascii_digit()).next()?.parse().ok().filter(|&window| window > 0)
}
