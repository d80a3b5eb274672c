//! Flags, environment and the two files, resolved into one checked value.

mod address;
mod edit;
mod endpoint;
mod keys;
mod layer;
mod mcp;
mod project;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::ValueEnum;

pub use address::OLLAMA_PORT;
pub use edit::allow;
pub use endpoint::{Endpoint, KEY_VARIABLES};
pub use keys::Keys;
pub use layer::{AfterWrite, Approve, Commands, Glob, Layer, Price, ProtocolChoice, Provider};
pub use mcp::{McpServer, Transport};
pub use project::{PROJECT_FILE, ProjectFile};

use crate::workspace::Limits;

/// No timeout can be set above a day.
pub const LONGEST_WAIT_SECONDS: u64 = 86_400;

#[derive(Clone)]
pub struct Settings {
    /// `None` until a model is named.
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
    /// In bytes.
    pub min_free_memory: u64,
    pub commands: Commands,
    pub after_write: Vec<AfterWrite>,
    pub checkpoints: Limits,
    pub reviewer: Option<String>,
    pub reviewer_timeout: Duration,
    pub mcp: BTreeMap<String, McpServer>,
    pub config_file: PathBuf,
    pub data_folder: PathBuf,
    /// What the user is to be told of settings that do not count.
    pub notices: Vec<String>,
    pub prices: BTreeMap<String, Price>,
    /// The flags and the files, from which another model's endpoint is found.
    sources: (Layer, Layer),
}

/// Where this user's settings and sessions live.
#[derive(Clone)]
pub struct Folders {
    pub config: PathBuf,
    pub data: PathBuf,
}

impl Folders {
    pub fn find() -> anyhow::Result<Self> {
        let folders = directories::ProjectDirs::from("", "", "stepglass")
            .context("cannot find your home folder. Set HOME.")?;
        Ok(Self { config: folders.config_dir().into(), data: folders.data_dir().into() })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }
}

fn wait(seconds: Option<NonZeroU64>, default: u64) -> Duration {
    Duration::from_secs(seconds.map_or(default, u64::from).min(LONGEST_WAIT_SECONDS))
}

impl Settings {
    /// For `NAME` on the server that is set, or for `PROVIDER:NAME`.
    pub fn endpoint_of(&self, model: &str) -> anyhow::Result<Endpoint> {
        let (mut flags, file) = self.sources.clone();
        let current = self.endpoint.as_ref().map(|it| it.provider);
        let named = model
            .split_once(':')
            .and_then(|(provider, name)| Some((Provider::from_str(provider, false).ok()?, name)));
        flags.model = Some(named.map_or(model, |(_, name)| name).into());
        let resolve = |flags: &Layer| {
            Endpoint::resolve(flags, &|name| std::env::var(name).ok(), &file)?
                .context("the model has no name")
        };
        let home = resolve(&flags)?;
        match named.map(|(provider, _)| provider).or(current) {
            // --base-url was meant for the other provider.
            Some(provider) if provider != home.provider => {
                resolve(&Layer { provider: Some(provider), base_url: None, ..flags })
            }
            _ => Ok(home),
        }
    }

    pub fn load(
        flags: &Layer,
        project: Option<ProjectFile>,
        folders: &Folders,
    ) -> anyhow::Result<Self> {
        let (project, notices) = project.map(ProjectFile::in_force).unwrap_or_default();
        let config_file = folders.config_file();
        let file = project.over(Layer::read(&config_file)?);
        let bytes = |mebibytes: Option<u64>, default| {
            mebibytes.map_or(default, |it| it.saturating_mul(1 << 20))
        };
        Ok(Self {
            sources: (flags.clone(), file.clone()),
            prices: file.prices.clone(),
            endpoint: Endpoint::resolve(flags, &|name| std::env::var(name).ok(), &file)?,
            protocol: flags.protocol.or(file.protocol).unwrap_or_default(),
            context: flags.context.or(file.context).map(u32::from),
            max_output: file.max_output.map(u32::from),
            max_steps: flags.max_steps.or(file.max_steps).map_or(30, u32::from),
            approve: flags.approve.or(file.approve).unwrap_or_default(),
            first_token_timeout: wait(file.timeouts.first_token, 300),
            between_tokens_timeout: wait(file.timeouts.between_tokens, 120),
            command_timeout: wait(file.timeouts.command, 120),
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
            reviewer_timeout: wait(file.review.timeout, 3600),
            mcp: file.mcp,
            config_file,
            data_folder: folders.data.clone(),
            notices,
        })
    }
}
