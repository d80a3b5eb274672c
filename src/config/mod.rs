//! Flags, environment and the two files, resolved into one checked value.

mod address;
mod chords;
mod commands;
mod edit;
mod endpoint;
mod file;
mod keys;
mod layer;
mod look;
mod mcp;
mod parse;
mod project;
mod provider;
mod theme;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use clap::ValueEnum;
use itertools::Itertools;

pub use address::OLLAMA_PORT;
pub use chords::{Chords, KeyAction};
pub use commands::Template;
pub use edit::{allow, save_model};
pub use endpoint::{Endpoint, Server};
pub use file::{read_prose, read_utf8};
pub use keys::KnownSecrets;
pub use layer::{AfterWrite, Approve, Commands, Glob, Layer, Price, ProtocolChoice};
pub use look::Appearance;
pub use mcp::{McpServer, Transport};
pub use project::{PROJECT_FILE, ProjectFile};
pub use provider::Provider;
pub use theme::{ColorDepth, Notify, Theme};

use crate::os;
use crate::workspace::Limits;

/// The upper limit of every timeout: one day.
pub const LONGEST_WAIT_SECONDS: u64 = 86_400;

/// All settings, with defaults filled in.
#[derive(Clone)]
pub struct Settings {
    /// The model to use, or `None` until one is named.
    pub endpoint: Option<Endpoint>,
    pub protocol: ProtocolChoice,
    pub context: Option<u32>,
    pub max_output: Option<u32>,
    pub max_steps: u32,
    pub approve: Approve,
    pub first_token_timeout: Duration,
    pub between_tokens_timeout: Duration,
    pub command_timeout: Duration,
    pub server_start_timeout: Duration,
    pub retries: u32,
    /// The free memory, in bytes, below which a local model is not asked.
    pub min_free_memory: u64,
    pub commands: Commands,
    pub after_write: Vec<AfterWrite>,
    pub checkpoints: Limits,
    pub reviewer: Option<String>,
    pub reviewer_timeout: Duration,
    pub mcp: BTreeMap<String, McpServer>,
    pub config_file: PathBuf,
    pub data_folder: PathBuf,
    /// Warnings about settings that are ignored.
    pub notices: Vec<String>,
    pub prices: BTreeMap<String, Price>,
    pub look: Appearance,
    pub keys: BTreeMap<KeyAction, Chords>,
    pub profile: Option<String>,
    /// The file that replaces the system prompt, and its text.
    pub system_prompt: Option<(PathBuf, String)>,
    sources: Sources,
}

/// The raw settings, from which another model's endpoint can be resolved.
#[derive(Clone)]
struct Sources {
    flags: Layer,
    file: Layer,
    /// [`Server::is_new`], of the server that `flags` name.
    is_new: bool,
    /// Whether `API_KEY` was meant for a server other than this one.
    blocks_generic_key: bool,
}

impl Sources {
    fn endpoint(&self) -> anyhow::Result<Option<Endpoint>> {
        let lookup = |name: &str| {
            std::env::var(name).ok().filter(|_| !self.blocks_generic_key || name != "API_KEY")
        };
        Endpoint::resolve(&self.flags, &lookup, &self.file, self.is_new)
    }
}

/// Where this user's settings and sessions live.
#[derive(Clone)]
pub struct Folders {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl Folders {
    pub fn find() -> anyhow::Result<Self> {
        let folders =
            crate::workspace::own_folders().context("cannot find your home folder. Set HOME.")?;
        Ok(Self { config: folders.config_dir().into(), data: folders.data_dir().into() })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Notes the secrets of the user's settings, for a command that needs nothing else from them
    /// and has to work while they are broken.
    pub fn note_secrets(&self) {
        if let Ok(file) = Layer::read(&self.config_file()) {
            KnownSecrets::note_settings(&file);
        }
    }
}

/// Puts the chosen profile over `file`. One that a flag names beats the environment, as flags do.
fn with_profile(flags: &mut Layer, file: Layer) -> anyhow::Result<Layer> {
    let asked =
        flags.profile.clone().or(os::env_var("STEPGLASS_PROFILE")).filter(|name| !name.is_empty());
    let Some(name) = asked.clone().or(file.profile.clone()) else {
        return Ok(file);
    };
    let profile = file.profiles.get(&name).cloned().with_context(|| {
        let known =
            if file.profiles.is_empty() { "none".into() } else { file.profiles.keys().join(", ") };
        format!("there is no [profiles.{name}] in the config file. It has: {known}.")
    })?;
    let file = Layer { profile: Some(name), ..profile.clone() }.over(file);
    if asked.is_some() && flags.provider.is_none_or(|provider| provider == file.server()) {
        flags.provider = (profile.provider.is_some() || profile.base_url.is_some())
            .then(|| file.server())
            .or(flags.provider);
        flags.base_url = flags.base_url.take().or(profile.base_url);
        flags.model = flags.model.take().or(profile.model);
    }
    Ok(file)
}

fn duration(seconds: Option<NonZeroU64>, default: u64) -> Duration {
    Duration::from_secs(seconds.map_or(default, u64::from).min(LONGEST_WAIT_SECONDS))
}

impl Settings {
    /// The endpoint for `NAME` on the configured server, or for `PROVIDER:NAME`.
    pub fn endpoint_of(&self, model: &str) -> anyhow::Result<Endpoint> {
        let mut sources = self.sources.clone();
        let current = self.endpoint.as_ref().map(|endpoint| endpoint.provider);
        let named = model
            .split_once(':')
            .and_then(|(provider, name)| Some((Provider::from_str(provider, false).ok()?, name)));
        sources.flags.model = Some(named.map_or(model, |(_, name)| name).into());
        let resolve = |sources: &Sources| sources.endpoint()?.context("the model has no name");
        let home = resolve(&sources)?;
        match named.map(|(provider, _)| provider).or(current) {
            // --base-url was meant for the other provider.
            Some(provider) if provider != home.provider => resolve(&Sources {
                flags: Layer { provider: Some(provider), base_url: None, ..sources.flags },
                file: sources.file.without_unbound_key(),
                is_new: false,
                blocks_generic_key: home.key_variable == "API_KEY" && home.key.is_some(),
            }),
            _ => Ok(home),
        }
    }

    /// The server that a flag, the environment or a file names.
    pub fn server(&self) -> Option<Server> {
        let Sources { flags, file, is_new, .. } = &self.sources;
        let names_one =
            [flags, file].iter().any(|layer| layer.provider.is_some() || layer.base_url.is_some());
        let is_set = names_one || self.endpoint.is_some() || os::env_var("OLLAMA_HOST").is_some();
        let provider = self.endpoint_of("any").ok().filter(|_| is_set)?.provider;
        Some(Server { provider, address: flags.base_url.clone(), is_new: *is_new })
    }

    /// Makes `server` the one on which model names are resolved.
    pub fn switch_to(&mut self, server: &Server) {
        let stays =
            self.endpoint_of("any").is_ok_and(|endpoint| endpoint.provider == server.provider)
                && self.sources.flags.base_url == server.address;
        let Sources { flags, file, is_new, .. } = &mut self.sources;
        if !stays {
            *file = file.clone().without_unbound_key();
        }
        flags.provider = Some(server.provider);
        flags.base_url = server.address.clone();
        *is_new = server.is_new;
        self.endpoint = None;
    }

    pub fn load(
        flags: &Layer,
        project: Option<ProjectFile>,
        folders: &Folders,
    ) -> anyhow::Result<Self> {
        let (project, notices) = project.map(ProjectFile::effective).unwrap_or_default();
        let config_file = folders.config_file();
        let mut flags = flags.clone();
        let own = Layer::read(&config_file)?;
        for layer in [&flags, &project, &own] {
            KnownSecrets::note_settings(layer);
        }
        let file = with_profile(&mut flags, project.over(own))?;
        let flags = &flags;
        let system_prompt =
            flags.system_prompt.as_ref().or(file.system_prompt.as_ref()).map(|path| {
                let text = read_prose(path).context("system_prompt")?;
                ensure!(
                    !text.trim().is_empty(),
                    "the system prompt in {} is empty. Write one, or leave the setting out.",
                    path.display()
                );
                Ok((path.clone(), text))
            });
        let bytes = |mebibytes: Option<u64>, default| {
            mebibytes.map_or(default, |amount| amount.saturating_mul(1 << 20))
        };
        let sources = Sources {
            flags: flags.clone(),
            file: file.clone(),
            is_new: false,
            blocks_generic_key: false,
        };
        Ok(Self {
            prices: file.prices.clone(),
            look: Appearance::resolve(flags, &file),
            keys: file.keys.clone(),
            profile: file.profile.clone(),
            system_prompt: system_prompt.transpose()?,
            endpoint: sources.endpoint()?,
            protocol: flags.protocol.or(file.protocol).unwrap_or_default(),
            context: flags.context.or(file.context).map(u32::from),
            max_output: file.max_output.map(u32::from),
            max_steps: flags.max_steps.or(file.max_steps).map_or(30, u32::from),
            approve: flags.approve.or(file.approve).unwrap_or_default(),
            first_token_timeout: duration(file.timeouts.first_token, 300),
            between_tokens_timeout: duration(file.timeouts.between_tokens, 120),
            command_timeout: duration(file.timeouts.command, 120),
            server_start_timeout: Duration::from_secs(
                file.timeouts.server_start.unwrap_or(8).min(LONGEST_WAIT_SECONDS),
            ),
            retries: file.retries.unwrap_or(4),
            min_free_memory: bytes(file.min_free_memory, 200 << 20),
            commands: file.commands,
            after_write: file.after_write,
            checkpoints: Limits {
                file: bytes(file.checkpoints.largest_file, Limits::default().file),
                tree: bytes(file.checkpoints.largest_tree, Limits::default().tree),
            },
            reviewer: file.review.command.filter(|command| !command.trim().is_empty()),
            reviewer_timeout: duration(file.review.timeout, 3600),
            mcp: file.mcp,
            config_file,
            data_folder: folders.data.clone(),
            notices,
            sources,
        })
    }
}
