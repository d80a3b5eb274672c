//! One message for the user that gives the cause of a failure and what to try.

use super::Fault;
use super::fault::Silence;
use super::remedy::{OVERFLOW, Remedy, remedy};
use crate::config::{Endpoint, Provider};
use crate::plain;

/// A failed request, with its cause and what to try.
#[derive(Debug, thiserror::Error)]
#[error("{cause}. {advice}")]
pub struct ModelError {
    pub remedy: Remedy,
    pub cause: String,
    /// Whether any other request would have failed too.
    pub is_outage: bool,
    advice: String,
}

impl ModelError {
    /// A failure of a back end that is no server.
    pub fn other(remedy: Remedy, cause: String) -> Self {
        Self { remedy, cause, is_outage: false, advice: "Try again.".into() }
    }

    pub(super) fn new(fault: Fault, endpoint: &Endpoint) -> Self {
        let (cause, advice) = explain(&fault, endpoint);
        let is_outage = match fault {
            Fault::Unreachable(_) | Fault::Silent(_) => true,
            Fault::Refused { status, .. } => matches!(status, Some(401..=404 | 429 | 502..)),
            Fault::CutShort(_) | Fault::Garbled(_) | Fault::TooLong(_) => false,
        };
        Self { remedy: remedy(&fault, endpoint), cause, is_outage, advice }
    }
}

/// The cause, and what to try.
fn explain(fault: &Fault, endpoint: &Endpoint) -> (String, String) {
    // Only the origin: the rest of an address may hold a password or a token.
    let server = endpoint.base.origin().ascii_serialization();
    // Servers quote a key that they reject.
    let quote = |words: &str| match &endpoint.key {
        Some(key) if key.len() > 3 => plain::one_line(&words.replace(key, "[key]"), 400),
        _ => plain::one_line(words, 400),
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
        Some(401 | 403) => match endpoint.withheld {
            Some("API_KEY") => "No key was sent: API_KEY is meant for the address in BASE_URL. Name this server's key with api_key_env beside base_url in the config file.".into(),
            Some(name) => format!(
                "No key was sent: {name} is meant for another address. Put this server's key in API_KEY, or name its variable with api_key_env beside base_url in the config file."
            ),
            None => format!("No key was sent: set {key_variable}."),
        },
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
