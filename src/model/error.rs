//! A failed request as the user is told of it: its cause, and what to try.

use std::time::Duration;

use super::fault::Fault;
use super::remedy::{Remedy, UNSUPPORTED, for_matching, mentions, remedy};
use super::request::Contents;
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
    /// Whether a prompt that is too long could have caused it, whatever the server has said.
    pub may_be_overflow: bool,
    /// The server's own words, which are empty if it has said nothing.
    pub words: String,
    /// Whether the server objects to something in the request, which another form of it might avoid.
    pub(super) is_objection: bool,
}

impl ModelError {
    /// A failure of a back end that is not a server.
    pub fn other(remedy: Remedy, cause: String) -> Self {
        Self {
            remedy,
            cause,
            advice: t!("model-try-again"),
            is_outage: false,
            may_be_overflow: false,
            words: String::new(),
            is_objection: false,
        }
    }

    /// A failure that any other request would have met too.
    pub fn outage(remedy: Remedy, cause: String, advice: String) -> Self {
        Self { advice, is_outage: true, ..Self::other(remedy, cause) }
    }

    /// The failure of a request that is not for a reply.
    pub(super) fn new(fault: &Fault, endpoint: &Endpoint) -> Self {
        Self::of_request(fault, endpoint, Contents::default())
    }

    pub(super) fn of_request(fault: &Fault, endpoint: &Endpoint, contents: Contents) -> Self {
        let is_outage = match fault {
            Fault::Unreachable(_) | Fault::Silent(_) | Fault::Stalled(_) => true,
            Fault::Refused { status, .. } => matches!(status, Some(401..=404 | 429 | 502..)),
            Fault::CutShort(_) | Fault::BadCall(_) | Fault::Garbled(_) | Fault::TooLong(_) => false,
        };
        let remedy = remedy(fault, endpoint, contents);
        let (status, words) = match fault {
            Fault::Refused { status, words, .. } => (*status, without_key(words, endpoint)),
            Fault::BadCall(reason) => (None, reason.clone()),
            _ => (None, String::new()),
        };
        let is_of_request = matches!(fault, Fault::Refused { .. })
            && matches!(status, None | Some(400 | 404 | 422 | 500 | 501));
        // At 402 a server may say what limit on the reply the credit would cover.
        let is_objection = (is_of_request || status == Some(402))
            && match remedy {
                Remedy::None | Remedy::DropTools | Remedy::DropSchema => true,
                Remedy::Retry(_) => mentions(&for_matching(&words, endpoint), UNSUPPORTED),
                _ => false,
            };
        let is_unexplained = matches!(remedy, Remedy::None | Remedy::Retry(None));
        let may_be_overflow =
            is_unexplained && (is_of_request && status != Some(404) || *fault == Fault::closed());
        let (cause, advice) = (cause(fault, endpoint), advice(fault, remedy, endpoint));
        Self { remedy, cause, advice, is_outage, may_be_overflow, words, is_objection }
    }
}

/// Servers quote a key that they reject.
fn without_key(words: &str, endpoint: &Endpoint) -> String {
    match &endpoint.key {
        Some(key) if key.len() > 3 => words.replace(key, "[key]"),
        _ => words.into(),
    }
}

fn cause(fault: &Fault, endpoint: &Endpoint) -> String {
    let server = endpoint.origin();
    let quote = |words: &str| plain::one_line(&without_key(words, endpoint), 800);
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
        Fault::BadCall(reason) => t!("model-bad-call", server, reason),
        Fault::Stalled(time) => t!("model-stalled", server, minutes = time.as_secs() / 60),
        Fault::Garbled(body) => {
            let start = plain::clip(&quote(body), 120).into_owned();
            t!("model-garbled", server, format = endpoint.provider.to_string(), start)
        }
        Fault::Silent(silence) => t!("model-silent", server, seconds = silence.limit.as_secs()),
        Fault::TooLong(limit) => t!("model-too-long", limit),
    }
}

fn advice(fault: &Fault, remedy: Remedy, endpoint: &Endpoint) -> String {
    let is_ollama = endpoint.provider == Provider::Ollama;
    match fault {
        Fault::Unreachable(cause) if cause.contains("certificate") => t!("model-name-the-ca"),
        Fault::Unreachable(_) if is_ollama => t!("model-ollama-unreachable.advice"),
        Fault::Unreachable(_) if endpoint.provider == Provider::Local => t!("model-try-again"),
        Fault::Unreachable(_) if endpoint.is_local() => t!("model-check-server"),
        Fault::Unreachable(_) => t!("model-check-network"),
        _ if matches!(remedy, Remedy::Shrink(_)) => t!("model-overflow"),
        Fault::Refused { wait: Some(wait), .. } if let Some(time) = end_of(*wait) => {
            let (seconds, hours) = (wait.as_secs(), wait.as_secs_f64() / 3600.0);
            let wait = if hours < 1.0 {
                format!("{seconds} s")
            } else {
                format!("{seconds} s ({hours:.1} h)")
            };
            t!("model-wait-as-asked", wait, time)
        }
        Fault::Refused { status, words, .. } => advice_on_refusal(*status, words, endpoint),
        Fault::CutShort(_) => t!("model-cut-short.advice"),
        Fault::BadCall(_) | Fault::Stalled(_) => t!("model-try-again"),
        Fault::Garbled(_) => t!("model-garbled.advice"),
        Fault::Silent(silence) => t!("model-silent.advice", setting = silence.setting),
        Fault::TooLong(_) => t!("model-too-long.advice"),
    }
}

/// The local time at which `wait` is over, unless it is too short or too long to speak of.
fn end_of(wait: Duration) -> Option<String> {
    let end = jiff::Timestamp::now().checked_add(wait).ok().filter(|_| wait.as_secs() > 0)?;
    let form = if wait.as_secs() < 12 * 3600 { "%H:%M:%S" } else { "%Y-%m-%d %H:%M" };
    Some(end.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(form).to_string())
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
        _ if says("/responses|responses api") || says("reasoning_effort") && says("tools") => {
            t!("model-use-responses")
        }
        Some(400 | 422)
            if let Some(field) =
                endpoint.extras.body.keys().find(|field| words.contains(&field.to_lowercase())) =>
        {
            t!("model-check-extra-body", field)
        }
        Some(400 | 422) if says("max_tokens|max_completion_tokens|max_output_tokens") => {
            t!("model-check-max-output")
        }
        Some(300..=308 | 404 | 405) => t!("model-check-address", model),
        Some(402) => t!("model-check-credit"),
        Some(408 | 429 | 500..) | None => t!("model-wait"),
        Some(_) => t!("model-check-flags"),
    }
}
