//! A failed request as the user is told of it: its cause, and what to try.

use super::fault::Fault;
use super::remedy::{OVERFLOW, Remedy, mentions, remedy};
use crate::config::{Endpoint, Provider};
use crate::locale::t;
use crate::plain;

/// A failed request. Its texts are for the user, in the user's language.
#[derive(Debug, thiserror::Error)]
#[error("{}", t!("model-error", cause = &self.cause, advice = &self.advice))]
pub struct ModelError {
    pub remedy: Remedy,
    pub cause: String,
    /// What the user can try.
    pub advice: String,
    /// Whether any other request would have failed too.
    pub is_outage: bool,
}

impl ModelError {
    /// A failure of a back end that is not a server.
    pub fn other(remedy: Remedy, cause: String) -> Self {
        Self { remedy, cause, advice: t!("model-try-again"), is_outage: false }
    }

    pub(super) fn new(fault: &Fault, endpoint: &Endpoint) -> Self {
        let is_outage = match fault {
            Fault::Unreachable(_) | Fault::Silent(_) => true,
            Fault::Refused { status, .. } => matches!(status, Some(401..=404 | 429 | 502..)),
            Fault::CutShort(_) | Fault::Garbled(_) | Fault::TooLong(_) => false,
        };
        let (cause, advice) = (cause(fault, endpoint), advice(fault, endpoint));
        Self { remedy: remedy(fault, endpoint), cause, advice, is_outage }
    }
}

fn cause(fault: &Fault, endpoint: &Endpoint) -> String {
    let server = endpoint.origin();
    // Servers quote a key that they reject.
    let quote = |words: &str| match &endpoint.key {
        Some(key) if key.len() > 3 => plain::one_line(&words.replace(key, "[key]"), 400),
        _ => plain::one_line(words, 400),
    };
    let is_ollama = endpoint.provider == Provider::Ollama;
    match fault {
        Fault::Unreachable(cause) if is_ollama && !cause.contains("certificate") => {
            t!("model-ollama-unreachable", server, cause)
        }
        Fault::Unreachable(cause) => t!("model-unreachable", server, cause),
        Fault::Refused { status, words, .. } => {
            let heading = match status {
                Some(status) => t!("model-answered", server, status = *status),
                None => t!("model-reported", server),
            };
            let quoted = quote(words);
            let colon = if quoted.is_empty() { "" } else { ": " };
            format!("{heading}{colon}{}", quoted.trim_end_matches('.'))
        }
        Fault::CutShort(cause) => t!("model-cut-short", server, cause),
        Fault::Garbled(body) => {
            let start = plain::clip(&quote(body), 120).into_owned();
            t!("model-garbled", server, format = endpoint.provider.to_string(), start)
        }
        Fault::Silent(silence) => t!("model-silent", server, seconds = silence.limit.as_secs()),
        Fault::TooLong(limit) => t!("model-too-long", limit),
    }
}

fn advice(fault: &Fault, endpoint: &Endpoint) -> String {
    let is_ollama = endpoint.provider == Provider::Ollama;
    match fault {
        Fault::Unreachable(cause) if cause.contains("certificate") => t!("model-name-the-ca"),
        Fault::Unreachable(_) if is_ollama => t!("model-ollama-unreachable.advice"),
        Fault::Unreachable(_) if endpoint.is_local() => t!("model-check-server"),
        Fault::Unreachable(_) => t!("model-check-network"),
        Fault::Refused { wait: Some(wait), .. } if (1..u64::MAX).contains(&wait.as_secs()) => {
            t!("model-wait-as-asked", seconds = wait.as_secs())
        }
        Fault::Refused { status, words, .. } => advice_on_refusal(*status, words, endpoint),
        Fault::CutShort(_) => t!("model-cut-short.advice"),
        Fault::Garbled(_) => t!("model-garbled.advice"),
        Fault::Silent(silence) => t!("model-silent.advice", setting = silence.setting),
        Fault::TooLong(_) => t!("model-too-long.advice"),
    }
}

fn advice_on_refusal(status: Option<u16>, words: &str, endpoint: &Endpoint) -> String {
    let Endpoint { provider, model, key_variable: variable, .. } = endpoint;
    let words = words.to_lowercase();
    let says = |phrases| mentions(&words, phrases);
    let is_missing = status == Some(404) || says("not found|not exist|invalid model|unknown model");
    let no_such_model = is_missing && says("model");
    match status {
        Some(401 | 403) => match endpoint.withheld {
            _ if endpoint.key.is_some() => t!("model-check-key", variable),
            Some("API_KEY") => t!("model-generic-key-withheld"),
            Some(variable) => t!("model-key-withheld", variable),
            None => t!("model-no-key", variable),
        },
        _ if no_such_model && *provider == Provider::Ollama => t!("model-pull-it", model),
        _ if no_such_model => t!("model-check-name", model),
        _ if says("does not support tools") => t!("model-use-text-protocol"),
        _ if says("/responses|responses api|reasoning_effort") => t!("model-use-responses"),
        _ if says(OVERFLOW) || status == Some(413) => t!("model-overflow"),
        Some(300..=308 | 404 | 405) => t!("model-check-address", model),
        Some(402) => t!("model-check-credit"),
        Some(408 | 429 | 500..) | None => t!("model-wait"),
        Some(_) => t!("model-check-flags"),
    }
}
