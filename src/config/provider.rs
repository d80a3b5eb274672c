//! The kinds of model server, and what each goes by when nothing else is said. How to speak to
//! one is in `model`.

use clap::ValueEnum;
use serde::Deserialize;

/// A kind of model server.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, ValueEnum, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Provider {
    Ollama,
    Openai,
    OpenaiResponses,
    Anthropic,
}

/// A provider's usual address and environment variables.
pub(super) struct ProviderDefaults {
    pub address: &'static str,
    pub address_variable: &'static str,
    pub key_variable: Option<&'static str>,
    /// The API path for an address that has none.
    pub path: &'static str,
    /// What people paste at the end of an address, and the client would add again.
    pub endings: &'static [&'static str],
}

impl Provider {
    /// The provider for an `address` when none is named: one with an API path is a chat-completions server.
    pub(super) fn implied_by(address: &str) -> Self {
        let has_api_path =
            ["/v1", "/api/v", "/chat/completions"].iter().any(|path| address.contains(path));
        if has_api_path { Self::Openai } else { Self::Ollama }
    }

    pub(super) fn defaults(self) -> ProviderDefaults {
        match self {
            Self::Ollama => ProviderDefaults {
                address: "127.0.0.1",
                address_variable: "OLLAMA_HOST",
                key_variable: None,
                path: "",
                endings: &["/api/chat", "/api", "/v1"],
            },
            Self::Openai | Self::OpenaiResponses => ProviderDefaults {
                address: "https://api.openai.com",
                address_variable: "OPENAI_BASE_URL",
                key_variable: Some("OPENAI_API_KEY"),
                path: "/v1",
                endings: &["/chat/completions", "/responses"],
            },
            Self::Anthropic => ProviderDefaults {
                address: "https://api.anthropic.com",
                address_variable: "ANTHROPIC_BASE_URL",
                key_variable: Some("ANTHROPIC_API_KEY"),
                path: "",
                endings: &["/v1/messages", "/v1"],
            },
        }
    }
}
