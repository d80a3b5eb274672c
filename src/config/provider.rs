//! The kinds of model server, and what each goes by when nothing else is said. How to speak to
//! one is in `model`.

use clap::ValueEnum;
use reqwest::Url;
use serde::Deserialize;

use super::vendor::Vendor;

/// The variable for a key that a gateway to Anthropic wants as a bearer token.
pub(super) const BEARER_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";

/// A kind of model server.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Provider {
    Ollama,
    Openai,
    OpenaiResponses,
    Anthropic,
    Local,
}

/// A provider's usual address and environment variables.
pub(super) struct ProviderDefaults {
    pub address: &'static str,
    pub address_variable: &'static str,
    pub key_variables: &'static [&'static str],
    /// Variables that each stand for a header: the variable, the header, and what leads its value.
    pub header_variables: &'static [(&'static str, &'static str, &'static str)],
    /// The variable that holds further headers, one to a line.
    pub headers_variable: Option<&'static str>,
    /// The API path for an address that has none.
    pub path: &'static str,
    /// What people paste at the end of an address, and the client would add again.
    pub endings: &'static [&'static str],
}

impl Provider {
    /// The provider for an `address` when none is named. If the address does not say, that is
    /// Ollama until the server has been asked.
    pub(super) fn implied_by(address: &str) -> Self {
        Self::shown_by(address).unwrap_or(Self::Ollama)
    }

    /// The provider that the ending, the host or the path of `address` shows, if any does.
    pub(super) fn shown_by(address: &str) -> Option<Self> {
        let address = address.trim().trim_matches(['"', '\'']);
        let whole =
            if address.contains("://") { address.into() } else { format!("http://{address}") };
        let Ok(url) = Url::parse(&whole) else {
            // Only Ollama has forms such as `:11434`.
            return Some(if address.contains("/v1") { Self::Openai } else { Self::Ollama });
        };
        let (host, path) = (url.host_str()?, url.path().trim_end_matches('/'));
        let is_version = |part: &str| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..]);
        Some(match host {
            _ if let Some(provider) = Self::named_by_ending(path) => provider,
            _ if path.ends_with("/api/chat") || path.ends_with("/api/generate") => Self::Ollama,
            "api.anthropic.com" => Self::Anthropic,
            // Only this endpoint shows reasoning there, and the newest models take tools at no other.
            "api.openai.com" => Self::OpenaiResponses,
            _ if Vendor::at(host).is_some() => Self::Openai,
            _ if path.split('/').any(|part| is_version(part) || part == "openai") => Self::Openai,
            _ if host == "ollama.com" || url.port() == Some(super::OLLAMA_PORT) => Self::Ollama,
            _ => return None,
        })
    }

    /// The hosted kind of API whose endpoint `address` ends in, if it ends in one.
    pub(super) fn named_by_ending(address: &str) -> Option<Self> {
        let path = address.split('?').next()?.trim_end_matches('/');
        let endings = [
            ("/chat/completions", Self::Openai),
            ("/responses", Self::OpenaiResponses),
            ("/messages", Self::Anthropic),
            ("/anthropic", Self::Anthropic),
            ("/anthropic/v1", Self::Anthropic),
        ];
        endings
            .into_iter()
            .find_map(|(ending, provider)| path.ends_with(ending).then_some(provider))
    }

    /// Whether the two are reached at the same address, with the same key.
    pub(super) fn shares_server_with(self, other: Self) -> bool {
        self.defaults().address == other.defaults().address
    }

    pub(super) fn defaults(self) -> ProviderDefaults {
        match self {
            Self::Ollama => ProviderDefaults {
                address: "127.0.0.1",
                address_variable: "OLLAMA_HOST",
                key_variables: &[],
                header_variables: &[],
                headers_variable: None,
                path: "",
                endings: &["/api/chat", "/api/generate", "/api", "/v1"],
            },
            Self::Openai | Self::OpenaiResponses => ProviderDefaults {
                address: "https://api.openai.com",
                address_variable: "OPENAI_BASE_URL",
                key_variables: &["OPENAI_API_KEY"],
                header_variables: &[
                    ("OPENAI_ORG_ID", "openai-organization", ""),
                    ("OPENAI_PROJECT_ID", "openai-project", ""),
                ],
                headers_variable: None,
                path: "/v1",
                endings: &["/chat/completions", "/responses"],
            },
            // The engine is on a Unix socket, so this address is never contacted.
            Self::Local => ProviderDefaults {
                address: "http://localhost",
                address_variable: "",
                key_variables: &[],
                header_variables: &[],
                headers_variable: None,
                path: "/v1",
                endings: &[],
            },
            Self::Anthropic => ProviderDefaults {
                address: "https://api.anthropic.com",
                address_variable: "ANTHROPIC_BASE_URL",
                key_variables: &["ANTHROPIC_API_KEY", BEARER_VARIABLE],
                header_variables: &[(BEARER_VARIABLE, "authorization", "Bearer ")],
                headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
                path: "",
                endings: &["/v1/messages", "/v1"],
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Provider::{self, Anthropic, Ollama, Openai, OpenaiResponses};

    #[test]
    fn an_address_from_a_providers_documentation_shows_its_kind() {
        for (address, expected) in [
            ("https://api.deepseek.com", Some(Openai)),
            ("https://api.deepseek.com/anthropic", Some(Anthropic)),
            ("https://api.anthropic.com", Some(Anthropic)),
            ("https://api.anthropic.com/v1/chat/completions", Some(Openai)),
            ("https://h/v1/messages", Some(Anthropic)),
            ("https://api.openai.com/v1", Some(OpenaiResponses)),
            ("https://a.openai.azure.com/openai/responses?api-version=1", Some(OpenaiResponses)),
            ("https://h/openai/deployments/prod?api-version=1", Some(Openai)),
            ("https://generativelanguage.googleapis.com/v1beta/openai/", Some(Openai)),
            ("https://h/api/paas/v4", Some(Openai)),
            ("https://ollama.com", Some(Ollama)),
            ("http://h:11434/v1", Some(Openai)),
            ("h:11434", Some(Ollama)),
            (":8000", Some(Ollama)),
            ("https://v1.example.com", None),
            ("http://localhost:1234", None),
        ] {
            assert_eq!(Provider::shown_by(address), expected, "{address}");
        }
    }
}
