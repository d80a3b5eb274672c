//! What one source of settings says. Flags and the file share this type, so they share their names.

use std::fmt;
use std::io;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::Path;

use anyhow::{Context, anyhow};
use clap::{Args, ValueEnum};
use serde::Deserialize;

#[derive(Args, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    /// The kind of server; openai is any chat-completions server [default: ollama]
    #[arg(long, global = true)]
    pub provider: Option<Provider>,

    /// The server's address, if it is not the provider's usual one
    #[arg(long, global = true, value_name = "URL")]
    pub base_url: Option<String>,

    /// The model's name on that server
    #[arg(long, global = true, value_name = "NAME")]
    pub model: Option<String>,

    /// How the model calls tools [default: auto]
    #[arg(long, global = true)]
    pub protocol: Option<ProtocolChoice>,

    /// The context window [default: from the server]
    #[arg(long, global = true, value_name = "TOKENS", value_parser = positive)]
    pub context: Option<NonZeroU32>,

    /// Requests to the model in one turn [default: 30]
    #[arg(long, global = true, value_name = "N", value_parser = positive)]
    pub max_steps: Option<NonZeroU32>,

    /// What goes ahead without asking [default: none]
    #[arg(long, global = true)]
    pub approve: Option<Approve>,

    #[arg(skip)]
    pub max_output: Option<NonZeroU32>,

    #[arg(skip)]
    pub timeouts: Timeouts,

    #[arg(skip)]
    pub retries: Option<u32>,

    #[arg(skip)]
    pub min_free_memory: Option<u64>,
}

fn positive(given: &str) -> Result<NonZeroU32, &'static str> {
    given.parse().or(Err("it must be a whole number, 1 or more"))
}

/// In seconds.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Timeouts {
    pub first_token: Option<NonZeroU64>,
    pub between_tokens: Option<NonZeroU64>,
    pub command: Option<NonZeroU64>,
    pub server_start: Option<u64>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    Ollama,
    Openai,
    OpenaiResponses,
    Anthropic,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum ProtocolChoice {
    #[default]
    Auto,
    Native,
    Text,
    Schema,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Approve {
    #[default]
    None,
    Edits,
    All,
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().ok_or(fmt::Error)?;
        formatter.write_str(value.get_name())
    }
}

impl Layer {
    /// A file that does not exist says nothing.
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        let text = match std::fs::read_to_string(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                return Err(anyhow!("{} is not UTF-8. Save it as UTF-8.", path.display()));
            }
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        toml::from_str(&text).map_err(|error| {
            // Not the error's own display, which quotes the line: that may hold a key.
            let start = error.span().map_or(0, |span| span.start);
            let line = text.bytes().take(start).filter(|&it| it == b'\n').count() + 1;
            anyhow!(
                "{}, line {line}: {}. Mend or remove that line; config.example.toml shows every setting.",
                path.display(),
                error.message().trim_end()
            )
        })
    }
}
