//! What one source of settings says. Flags and the file share this type, so they share their names.

use std::collections::BTreeMap;
use std::fmt;
use std::io;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

use super::McpServer;
use crate::shell::Prefix;

const LARGEST_FILE: u64 = 1 << 20;

#[derive(Args, Clone, Debug, Default, Deserialize)]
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

    #[arg(skip)]
    pub commands: Commands,

    #[arg(skip)]
    pub after_write: Vec<AfterWrite>,

    #[arg(skip)]
    pub checkpoints: Checkpoints,

    #[arg(skip)]
    pub review: Review,

    #[arg(skip)]
    pub mcp: BTreeMap<String, McpServer>,

    /// By the model's name.
    #[arg(skip)]
    pub prices: BTreeMap<String, Price>,
}

/// In dollars for a million tokens.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    #[serde(deserialize_with = "amount")]
    pub input: f64,
    #[serde(deserialize_with = "amount")]
    pub output: f64,
    pub cached: Option<f64>,
    pub cache_write: Option<f64>,
}

fn amount<'a, D: serde::Deserializer<'a>>(given: D) -> Result<f64, D::Error> {
    let amount = Some(f64::deserialize(given)?).filter(|it| it.is_finite() && *it >= 0.0);
    amount.ok_or(serde::de::Error::custom("a price is a number of dollars, 0 or more"))
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Commands {
    pub allow: Vec<Prefix>,
    pub sandbox: Option<bool>,
    pub writable: Vec<PathBuf>,
}

/// Commands for the files that a change has written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AfterWrite {
    pub glob: Glob,
    pub format: Option<String>,
    pub lint: Option<String>,
}

/// In the syntax of .gitignore.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(ignore::gitignore::Gitignore);

impl TryFrom<String> for Glob {
    type Error = ignore::Error;

    fn try_from(glob: String) -> Result<Self, Self::Error> {
        ignore::gitignore::GitignoreBuilder::new("")
            .add_line(None, glob.trim_start_matches("./"))?
            .build()
            .map(Self)
    }
}

impl Glob {
    pub fn matches(&self, relative: &str) -> bool {
        self.0.matched_path_or_any_parents(relative, false).is_ignore()
    }
}

/// In MiB.
#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Checkpoints {
    pub largest_file: Option<u64>,
    pub largest_tree: Option<u64>,
}

#[derive(Clone, Debug, Default, Deserialize, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    pub command: Option<String>,
    /// In seconds.
    pub timeout: Option<NonZeroU64>,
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

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Approve {
    #[default]
    None,
    Edits,
    All,
}

impl Approve {
    pub const ALL: [Self; 3] = [Self::None, Self::Edits, Self::All];

    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Edits => "edits",
            Self::All => "all",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::None => "every change and command is asked for",
            Self::Edits => "changes go ahead unasked, and commands are asked for",
            Self::All => "changes and commands go ahead unasked",
        }
    }
}

impl ProtocolChoice {
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, true).ok()
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Native => "native",
            Self::Text => "text",
            Self::Schema => "schema",
        }
    }
}

impl fmt::Display for Provider {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.to_possible_value().ok_or(fmt::Error)?;
        formatter.write_str(value.get_name())
    }
}

/// `None` if there is no such file.
pub(super) fn read_text(path: &Path) -> anyhow::Result<Option<String>> {
    let is_plausible = path.metadata().map_or(true, |it| it.is_file() && it.len() <= LARGEST_FILE);
    ensure!(is_plausible, "{} is not a regular file of up to 1 MiB. Remove it.", path.display());
    match std::fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(anyhow!("{} is not UTF-8. Save it as UTF-8.", path.display()))
        }
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

impl Layer {
    /// A file that does not exist says nothing.
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        Self::parse(&read_text(path)?.unwrap_or_default(), path)
    }

    /// What this file and a `weaker` one say together.
    pub(super) fn over(self, mut weaker: Self) -> Self {
        // An address and a model are only meant for the provider that they were written with.
        if self.base_url.is_some() || self.provider.is_some_and(|it| it != weaker.server()) {
            weaker.model = weaker.model.clone().filter(|_| self.server() == weaker.server());
            weaker.base_url = None;
        }
        let (timeouts, fallback) = (self.timeouts, weaker.timeouts);
        Self {
            provider: self.provider.or(weaker.provider.filter(|_| self.base_url.is_none())),
            base_url: self.base_url.or(weaker.base_url),
            model: self.model.or(weaker.model),
            protocol: self.protocol.or(weaker.protocol),
            context: self.context.or(weaker.context),
            max_steps: self.max_steps.or(weaker.max_steps),
            approve: self.approve.or(weaker.approve),
            max_output: self.max_output.or(weaker.max_output),
            timeouts: Timeouts {
                first_token: timeouts.first_token.or(fallback.first_token),
                between_tokens: timeouts.between_tokens.or(fallback.between_tokens),
                command: timeouts.command.or(fallback.command),
                server_start: timeouts.server_start.or(fallback.server_start),
            },
            retries: self.retries.or(weaker.retries),
            min_free_memory: self.min_free_memory.or(weaker.min_free_memory),
            commands: Commands {
                allow: [self.commands.allow, weaker.commands.allow].concat(),
                sandbox: self.commands.sandbox.or(weaker.commands.sandbox),
                writable: [self.commands.writable, weaker.commands.writable].concat(),
            },
            after_write: [self.after_write, weaker.after_write].concat(),
            checkpoints: Checkpoints {
                largest_file: self.checkpoints.largest_file.or(weaker.checkpoints.largest_file),
                largest_tree: self.checkpoints.largest_tree.or(weaker.checkpoints.largest_tree),
            },
            review: weaker.review,
            mcp: weaker.mcp.into_iter().chain(self.mcp).collect(),
            prices: weaker.prices.into_iter().chain(self.prices).collect(),
        }
    }

    fn server(&self) -> Provider {
        self.provider.unwrap_or_else(|| super::endpoint::implied(self.base_url.as_ref()))
    }

    pub(super) fn parse(text: &str, path: &Path) -> anyhow::Result<Self> {
        toml::from_str(text).map_err(|error| {
            // Not the error's own display, which quotes the line: that may hold a key.
            let start = error.span().map_or(0, |span| span.start);
            let line = crate::plain::line_at(text.as_bytes(), start);
            anyhow!(
                "{}, line {line}: {}. Mend or remove that line; config.example.toml shows every setting.",
                path.display(),
                error.message().trim_end()
            )
        })
    }
}
