//! What one source of settings says. Flags and the file share this type, so they share their names.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use merge::Merge;
use merge::option::overwrite_none;
use merge::vec::append;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use strum::IntoStaticStr;

use super::extras::{HeaderName, merge_fields};
use super::{
    Appearance, Attempts, Chords, ColorDepth, Dollars, KeyAction, Local, LspServer, McpServer,
    Notify, Price, Provider, Theme, Think,
};
use crate::locale::{Language, t};
use crate::shell::Prefix;

#[derive(Args, Clone, Debug, Default, Deserialize, Merge)]
#[serde(default, deny_unknown_fields)]
#[merge(strategy = overwrite_none)]
pub struct Layer {
    /// The kind of model server; openai is for any OpenAI-compatible one, and local needs none [default: ollama]
    #[arg(long, global = true)]
    pub provider: Option<Provider>,

    /// The server's address, if it is not the provider's usual one
    #[arg(long, global = true, value_name = "URL")]
    pub base_url: Option<String>,

    /// The model's name on that server; for local, also a GGUF file or a folder
    #[arg(long, global = true, value_name = "NAME")]
    pub model: Option<String>,

    /// Run another agent in place of the built-in loop: claude, codex, gemini, opencode, or any command that speaks ACP
    #[arg(long, global = true, value_name = "NAME|COMMAND")]
    pub agent: Option<String>,

    /// How the model calls tools: by the server's own feature (native), in plain text, or as JSON held to a schema [default: auto]
    #[arg(long, global = true)]
    pub protocol: Option<ProtocolChoice>,

    /// How much the model reasons; auto shows whatever reasoning the model can show [default: auto]
    #[arg(long, global = true)]
    pub think: Option<Think>,

    /// The size of the model's context window [default: what the server says]
    #[arg(long, global = true, value_name = "TOKENS", value_parser = positive)]
    pub context: Option<NonZeroU32>,

    /// The maximum number of requests to the model for one prompt [default: 30]
    #[arg(long, global = true, value_name = "N", value_parser = positive)]
    pub max_steps: Option<NonZeroU32>,

    /// End a turn once it has cost this much
    #[arg(long, global = true, value_name = "DOLLARS", allow_negative_numbers = true)]
    pub max_cost: Option<Dollars>,

    /// Run this after the model's changes, unasked; a failure goes back to the model
    #[arg(long, global = true, value_name = "COMMAND")]
    pub check: Option<String>,

    /// Run this in a scratch copy after each step that changes files, and mark the step green or red
    #[arg(long, global = true, value_name = "COMMAND")]
    pub watch: Option<String>,

    /// With --check: make up to N tries in a scratch copy, and propose the first that passes; `eval` compares a list such as 1,8
    #[arg(long, global = true, value_name = "N")]
    pub attempts: Option<Attempts>,

    /// What to approve without asking: nothing, file edits, or edits and commands [default: none]
    #[arg(long, global = true)]
    pub approve: Option<Approve>,

    /// Use the settings under [profiles.NAME] in the config file
    #[arg(long, global = true, value_name = "NAME")]
    pub profile: Option<String>,

    /// A file whose text replaces the system prompt
    #[arg(long, global = true, value_name = "FILE")]
    pub system_prompt: Option<PathBuf>,

    /// The colour theme [default: dark, unless COLORFGBG names a light background]
    #[arg(long, global = true)]
    pub theme: Option<Theme>,

    /// How many colours the terminal has [default: from TERM, COLORTERM and NO_COLOR]
    #[arg(long, global = true)]
    pub colors: Option<ColorDepth>,

    /// The language of the screen, `setup` and `doctor` [default: from the locale]
    #[arg(long, global = true, alias = "lang", ignore_case = true)]
    pub language: Option<Language>,

    #[arg(skip)]
    pub mouse: Option<bool>,

    #[arg(skip)]
    pub notify: Option<Notify>,

    #[arg(skip)]
    #[merge(strategy = add_missing)]
    pub keys: BTreeMap<KeyAction, Chords>,

    #[arg(skip)]
    #[merge(strategy = add_missing)]
    pub profiles: BTreeMap<String, Layer>,

    /// The variable that holds the key.
    #[arg(skip)]
    pub api_key_env: Option<String>,

    /// The command that prints the key.
    #[arg(skip)]
    pub api_key_command: Option<String>,

    #[arg(skip)]
    #[merge(strategy = add_missing)]
    pub headers: BTreeMap<HeaderName, String>,

    #[arg(skip)]
    #[merge(strategy = add_missing_fields)]
    pub extra_body: Map<String, Value>,

    #[arg(skip)]
    pub max_output: Option<NonZeroU32>,

    #[arg(skip)]
    #[merge(strategy = Merge::merge)]
    pub timeouts: Timeouts,

    #[arg(skip)]
    pub retries: Option<u32>,

    #[arg(skip)]
    pub min_free_memory: Option<u64>,

    #[arg(skip)]
    #[merge(strategy = Merge::merge)]
    pub commands: Commands,

    #[arg(skip)]
    #[merge(strategy = Merge::merge)]
    pub web: Web,

    #[arg(skip)]
    #[merge(strategy = Merge::merge)]
    pub local: Local,

    #[arg(skip)]
    #[merge(strategy = append)]
    pub after_write: Vec<AfterWrite>,

    #[arg(skip)]
    #[merge(strategy = Merge::merge)]
    pub checkpoints: Checkpoints,

    #[arg(skip)]
    #[merge(strategy = Merge::merge)]
    pub review: Review,

    #[arg(skip)]
    #[merge(strategy = add_missing)]
    pub mcp: BTreeMap<String, McpServer>,

    #[arg(skip)]
    #[merge(strategy = append)]
    pub skip: Vec<PathBuf>,

    #[arg(skip)]
    #[merge(strategy = add_missing)]
    pub lsp: BTreeMap<String, LspServer>,

    /// Prices by the model's name.
    #[arg(skip)]
    #[merge(strategy = add_missing)]
    pub prices: BTreeMap<String, Price>,
}

/// The `[commands]` table.
#[derive(Clone, Debug, Default, Deserialize, Merge, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[merge(strategy = overwrite_none)]
pub struct Commands {
    #[merge(strategy = append)]
    pub allow: Vec<Prefix>,
    pub sandbox: Option<bool>,
    #[merge(strategy = append)]
    pub writable: Vec<PathBuf>,
}

/// The `[web]` table.
#[derive(Clone, Debug, Default, Deserialize, Merge, PartialEq)]
#[serde(default, deny_unknown_fields)]
pub struct Web {
    #[merge(strategy = append)]
    pub allow: Vec<Host>,
}

/// A host whose pages are fetched without approval, with or without a port.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub struct Host(pub String);

impl TryFrom<String> for Host {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = crate::http::parse_url(&format!("http://{text}"))
            .filter(|_| !text.contains(['/', '*', '@', '?', '#']));
        let url = url.ok_or(format!(
            "{text:?} is no host. Give its name alone, as in \"docs.rs\" or \"localhost:8000\""
        ))?;
        let port = text.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
        let port = port.map(|(_, port)| format!(":{port}")).unwrap_or_default();
        Ok(Self(format!("{}{port}", url.host_str().unwrap_or(""))))
    }
}

/// Commands for the files that a change has written.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AfterWrite {
    pub glob: Glob,
    pub format: Option<String>,
    pub lint: Option<String>,
}

/// A glob in the syntax of .gitignore.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(ignore::gitignore::Gitignore);

impl TryFrom<String> for Glob {
    type Error = anyhow::Error;

    fn try_from(glob: String) -> anyhow::Result<Self> {
        /// The longest glob, as an error quotes all of it ahead of its cause.
        const MAX_BYTES: usize = 1000;
        anyhow::ensure!(glob.len() <= MAX_BYTES, "a glob has up to {MAX_BYTES} bytes");
        let mut builder = ignore::gitignore::GitignoreBuilder::new("");
        Ok(Self(builder.add_line(None, glob.trim_start_matches("./"))?.build()?))
    }
}

impl Glob {
    pub fn matches(&self, relative: &str) -> bool {
        self.0.matched_path_or_any_parents(relative, false).is_ignore()
    }
}

/// The `[checkpoints]` table. Sizes are in MiB.
#[derive(Clone, Debug, Default, Deserialize, Merge, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[merge(strategy = overwrite_none)]
pub struct Checkpoints {
    pub largest_file: Option<u64>,
    pub largest_tree: Option<u64>,
}

/// The `[review]` table.
#[derive(Clone, Debug, Default, Deserialize, Merge, PartialEq)]
#[serde(default, deny_unknown_fields)]
#[merge(strategy = overwrite_none)]
pub struct Review {
    pub command: Option<String>,
    /// The reviewer's time limit in seconds.
    pub timeout: Option<NonZeroU64>,
}

fn positive(given: &str) -> Result<NonZeroU32, &'static str> {
    given.parse().or(Err("it must be a whole number, 1 or more"))
}

/// The `[timeouts]` table, in seconds.
#[derive(Clone, Debug, Default, Deserialize, Merge)]
#[serde(default, deny_unknown_fields)]
#[merge(strategy = overwrite_none)]
pub struct Timeouts {
    pub first_token: Option<NonZeroU64>,
    pub between_tokens: Option<NonZeroU64>,
    pub rate_limit: Option<u64>,
    pub command: Option<NonZeroU64>,
    pub check: Option<NonZeroU64>,
    pub server_start: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, ValueEnum, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ProtocolChoice {
    #[default]
    Auto,
    Native,
    Text,
    Schema,
}

#[derive(
    Clone, Copy, Debug, Default, Deserialize, PartialEq, Serialize, ValueEnum, IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Approve {
    #[default]
    None,
    Edits,
    All,
}

impl Approve {
    pub const ALL: [Self; 3] = [Self::None, Self::Edits, Self::All];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What the mode means, as a clause in the user's language.
    pub fn meaning(self) -> String {
        match self {
            Self::None => t!("approve-mode-none"),
            Self::Edits => t!("approve-mode-edits"),
            Self::All => t!("approve-mode-all"),
        }
    }
}

impl ProtocolChoice {
    pub fn named(name: &str) -> Option<Self> {
        Self::from_str(name, true).ok()
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Merges two tables. A name that both have keeps its value in `stronger`.
fn add_missing<K: Ord, V>(stronger: &mut BTreeMap<K, V>, mut weaker: BTreeMap<K, V>) {
    weaker.append(stronger);
    *stronger = weaker;
}

fn add_missing_fields(stronger: &mut Map<String, Value>, mut weaker: Map<String, Value>) {
    merge_fields(&mut weaker, stronger);
    *stronger = weaker;
}

impl Layer {
    /// Merges this layer with a `weaker` one, whose values fill its gaps.
    pub(super) fn over(mut self, mut weaker: Self) -> Self {
        // An address, a key and a model are only meant for the server that they were written with.
        let has_key = self.api_key_env.is_some() || self.api_key_command.is_some();
        let changes_provider = self.provider() != weaker.provider();
        let has_own_server =
            self.base_url.is_some() || self.provider.is_some() && (has_key || changes_provider);
        weaker.provider.take_if(|_| self.base_url.is_some());
        weaker.base_url.take_if(|_| has_own_server);
        weaker.model.take_if(|_| has_own_server && changes_provider);
        self.merge(match (has_own_server, has_key) {
            (true, _) => weaker.without_key().without_extras(),
            (false, true) => weaker.without_key(),
            (false, false) => weaker,
        });
        self
    }

    /// Drops a key, headers and fields that have no server beside them. Those are for the server
    /// that the run began with.
    pub(super) fn without_unbound_key(&self) -> Self {
        if self.names_server() { self.clone() } else { self.clone().without_key().without_extras() }
    }

    fn without_key(self) -> Self {
        Self { api_key_env: None, api_key_command: None, ..self }
    }

    fn without_extras(self) -> Self {
        Self { headers: BTreeMap::new(), extra_body: Map::new(), ..self }
    }

    /// Whether it has a key or headers, which are meant for one server.
    pub(super) fn has_credentials(&self) -> bool {
        self.api_key_env.is_some() || self.api_key_command.is_some() || !self.headers.is_empty()
    }

    pub(super) fn names_server(&self) -> bool {
        self.provider.is_some() || self.base_url.is_some()
    }

    /// The provider that this layer names, or that its address implies.
    pub(super) fn named_provider(&self) -> Option<Provider> {
        self.provider.or(self.base_url.as_deref().map(Provider::implied_by))
    }

    pub(super) fn provider(&self) -> Provider {
        self.named_provider().unwrap_or(Provider::Ollama)
    }

    /// The appearance that these flags give over `file`. The environment fills the gaps.
    pub fn appearance(&self, file: &Self) -> Appearance {
        let detected = Appearance::detect();
        let no_colour = std::env::var("NO_COLOR").is_ok_and(|value| !value.is_empty());
        let no_colour = no_colour.then_some(ColorDepth::None);
        Appearance {
            theme: self.theme.or(file.theme).unwrap_or(detected.theme),
            depth: self.colors.or(no_colour).or(file.colors).unwrap_or(detected.depth),
            language: self.language.or(file.language).unwrap_or(detected.language),
            mouse: file.mouse.unwrap_or(false),
            notify: file.notify.unwrap_or_default(),
        }
    }
}
