//! Flags, environment and the two files, resolved into one checked value.

mod address;
mod appearance;
mod attempts;
mod choice;
mod chords;
mod edit;
mod endpoint;
mod extras;
mod file;
mod known_secrets;
mod layer;
mod local;
mod lsp;
mod mcp;
mod parse;
mod price;
mod project;
mod provider;
mod scripts;
mod think;
mod vendor;

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use clap::ValueEnum;
use itertools::Itertools;

pub use address::OLLAMA_PORT;
pub use appearance::{Appearance, ColorDepth, Notify, Theme};
pub use attempts::Attempts;
pub use chords::{Chords, KeyAction};
pub use edit::{allow, save_engine, save_model};
pub use endpoint::{Endpoint, Server};
pub use extras::Extras;
pub use file::{prose_up_to, read_prose, read_utf8};
pub use known_secrets::KnownSecrets;
pub use layer::{AfterWrite, Approve, Commands, Glob, Host, Layer, ProtocolChoice};
pub use local::Local;
pub use lsp::LspServer;
pub use mcp::{McpServer, Remote, Transport, program_and_arguments};
pub use price::{Dollars, Price};
pub use project::{PROJECT_FILE, ProjectFile};
pub use provider::Provider;
pub use scripts::Scripts;
pub use think::Think;

use crate::os;
use crate::problem::Problem;
use crate::workspace::{Limits, own_folders};

/// The upper limit of every timeout: one day.
pub const LONGEST_WAIT_SECONDS: u64 = 86_400;

/// All settings, with defaults filled in.
#[derive(Clone)]
pub struct Settings {
    /// The model to use, or `None` until one is named.
    pub endpoint: Option<Endpoint>,
    /// The external agent, as the user has named it.
    pub agent: Option<String>,
    pub protocol: ProtocolChoice,
    pub think: Think,
    pub context: Option<u32>,
    pub max_output: Option<u32>,
    pub max_steps: u32,
    /// The most dollars for one turn.
    pub max_cost: Option<f64>,
    /// The command that says whether a task is done.
    pub check: Option<String>,
    /// The command that runs after each step that changes files.
    pub watch: Option<String>,
    /// The most tries for a task that has a check.
    pub attempts: u32,
    pub check_timeout: Duration,
    pub approve: Approve,
    pub first_token_timeout: Duration,
    pub between_tokens_timeout: Duration,
    /// The longest wait that a server may ask for.
    pub rate_limit_timeout: Duration,
    pub command_timeout: Duration,
    pub server_start_timeout: Duration,
    pub retries: u32,
    /// The free memory, in bytes, below which a local model is not asked.
    pub min_free_memory: u64,
    pub commands: Commands,
    pub allowed_hosts: Vec<Host>,
    pub after_write: Vec<AfterWrite>,
    pub checkpoints: Limits,
    pub reviewer: Option<String>,
    pub reviewer_timeout: Duration,
    pub mcp: BTreeMap<String, McpServer>,
    pub lsp: BTreeMap<String, LspServer>,
    pub local: Local,
    pub config_file: PathBuf,
    pub data_folder: PathBuf,
    /// [`Folders::home`].
    pub home_folder: Option<PathBuf>,
    /// The files and folders of extensions that are not read.
    pub skip: Vec<PathBuf>,
    /// The file with the user's answers on the project's hooks, servers and imports.
    pub trust_file: PathBuf,
    /// Warnings about settings that are ignored.
    pub notices: Vec<String>,
    pub prices: BTreeMap<String, Price>,
    pub look: Appearance,
    pub keys: BTreeMap<KeyAction, Chords>,
    pub profile: Option<String>,
    /// The file that replaces the system prompt, and its text.
    pub system_prompt: Option<(PathBuf, String)>,
    /// The raw settings, from which another model's endpoint can be resolved.
    flags: Layer,
    file: Layer,
    /// [`Server::is_new`], of the server that `flags` name.
    is_new_server: bool,
}

/// Where this user's settings and sessions live.
#[derive(Clone)]
pub struct Folders {
    pub config: PathBuf,
    pub data: PathBuf,
    /// Where other agents keep the user's files, unless those are not to be read.
    pub home: Option<PathBuf>,
}

impl Folders {
    pub fn find() -> anyhow::Result<Self> {
        let folders =
            own_folders().ok_or(Problem::new("cannot find your home folder", "Set HOME."))?;
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        Ok(Self { config: folders.config_dir().into(), data: folders.data_dir().into(), home })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Notes the secrets of the user's settings, for a command that needs nothing else from them
    /// and has to work while they are broken.
    pub fn note_secrets(&self) {
        KnownSecrets::note_settings(&Layer::read(&self.config_file()).unwrap_or_default());
    }
}

/// Puts the chosen profile over `file`. One that a flag names beats the environment, as flags do.
fn with_profile(flags: &mut Layer, file: Layer) -> anyhow::Result<Layer> {
    let asked = flags.profile.clone().or(os::env_var("STEPGLASS_PROFILE"));
    let asked = asked.filter(|name| !name.is_empty());
    let Some(name) = asked.clone().or(file.profile.clone()) else { return Ok(file) };
    let Some(profile) = file.profiles.get(&name).cloned() else {
        let known = file.profiles.keys().join(", ");
        let fix = format!("It has: {}.", if known.is_empty() { "none" } else { &known });
        bail!(Problem::new(format!("there is no [profiles.{name}] in the config file"), fix));
    };
    let file = Layer { profile: Some(name), ..profile.clone() }.over(file);
    if asked.is_some() && flags.provider.is_none_or(|provider| provider == file.provider()) {
        // An address that shows no provider leaves that to be found out.
        let is_open = profile.provider.is_none()
            && profile
                .base_url
                .as_deref()
                .is_some_and(|address| Provider::shown_by(address).is_none())
            && os::env_var("MODEL_NAME").and(os::env_var("BASE_URL")).is_none();
        flags.provider =
            flags.provider.or((profile.names_server() && !is_open).then(|| file.provider()));
        flags.base_url = flags.base_url.take().or(profile.base_url);
        flags.model = flags.model.take().or(profile.model);
    }
    Ok(file)
}

fn read_system_prompt(path: &Path) -> anyhow::Result<(PathBuf, String)> {
    let text = read_prose(path).context("system_prompt")?;
    let empty = format!("the system prompt in {} is empty", path.display());
    ensure!(!text.trim().is_empty(), Problem::new(empty, "Write one, or leave the setting out."));
    Ok((path.into(), text))
}

fn duration(seconds: Option<NonZeroU64>, default: u64) -> Duration {
    Duration::from_secs(seconds.map_or(default, u64::from).min(LONGEST_WAIT_SECONDS))
}

impl Settings {
    /// Whether the user has set `max_steps`. An external agent has a limit of its own otherwise.
    pub fn has_step_limit(&self) -> bool {
        self.flags.max_steps.or(self.file.max_steps).is_some()
    }

    /// The endpoint for `NAME` on the configured server, or for `PROVIDER:NAME`.
    pub fn endpoint_of(&self, model: &str) -> anyhow::Result<Endpoint> {
        const NO_NAME: &str = "the model has no name";
        let split = model.split_once(':');
        let named =
            split.and_then(|(start, name)| Some((Provider::from_str(start, false).ok()?, name)));
        let (provider, name) = named.unzip();
        let provider = provider.or(self.endpoint.as_ref().map(|endpoint| endpoint.provider));
        let flags = Layer { model: Some(name.unwrap_or(model).into()), ..self.flags.clone() };
        let home = Endpoint::resolve(&flags, &os::env_var, &self.file, self.is_new_server)?;
        let home = home.context(NO_NAME)?;
        if provider.is_none_or(|provider| provider == home.provider) {
            return Ok(home);
        }
        // --base-url was meant for the configured provider, and so was API_KEY if that one uses it.
        let flags = Layer { provider, base_url: None, ..flags };
        let is_taken = home.key_variable == "API_KEY" && home.key.is_some();
        let lookup = |name: &str| os::env_var(name).filter(|_| !is_taken || name != "API_KEY");
        Endpoint::resolve(&flags, &lookup, &self.file.without_unbound_key(), false)?
            .context(NO_NAME)
    }

    /// The server that a flag, the environment or a file names.
    pub fn server(&self) -> Option<Server> {
        let names_one = self.flags.names_server() || self.file.names_server();
        let is_set = names_one || self.endpoint.is_some() || os::env_var("OLLAMA_HOST").is_some();
        let provider = self.endpoint_of("any").ok().filter(|_| is_set)?.provider;
        Some(Server { provider, address: self.flags.base_url.clone(), is_new: self.is_new_server })
    }

    /// Makes `server` the one on which model names are resolved.
    pub fn switch_to(&mut self, server: &Server) {
        let provider = self.endpoint_of("any").ok().map(|endpoint| endpoint.provider);
        if provider != Some(server.provider) || self.flags.base_url != server.address {
            self.file = self.file.without_unbound_key();
        } else if self.endpoint_of("any").is_ok_and(|endpoint| endpoint.alternative.is_some()) {
            // The provider was not chosen with the server, and is still to be found out.
            self.endpoint = None;
            return;
        }
        self.flags.provider = Some(server.provider);
        self.flags.base_url = server.address.clone();
        self.is_new_server = server.is_new;
        self.endpoint = None;
    }

    /// Resolves the settings from `flags`, the environment, the project's file and the user's.
    pub fn load(
        flags: &Layer,
        project: Option<ProjectFile>,
        folders: &Folders,
    ) -> anyhow::Result<Self> {
        let (mut flags, own) = (flags.clone(), Layer::read(&folders.config_file())?);
        let is_local = |layer: &Layer| layer.provider == Some(Provider::Local);
        let may_be_local = own.profiles.values().chain([&flags, &own]).any(is_local);
        let (project, notices) =
            project.map(|project| project.effective(may_be_local)).unwrap_or_default();
        [&flags, &project, &own].into_iter().for_each(KnownSecrets::note_settings);
        let file = with_profile(&mut flags, project.over(own))?;
        let system_prompt = flags.system_prompt.as_deref().or(file.system_prompt.as_deref());
        let bytes = |mebibytes: u64| mebibytes.saturating_mul(1 << 20);
        let server_start = file.timeouts.server_start.unwrap_or(8).min(LONGEST_WAIT_SECONDS);
        let rate_limit = file.timeouts.rate_limit.unwrap_or(300).min(LONGEST_WAIT_SECONDS);
        let check = flags.check.clone().or(file.check.clone()).filter(|it| !it.trim().is_empty());
        let attempts = match flags.attempts.as_ref().or(file.attempts.as_ref()).map(|it| &it.0[..])
        {
            None => 1,
            Some([count]) => count.get().into(),
            Some(_) => {
                bail!(Problem::new("only `eval` takes a list for --attempts", "Give one number."))
            }
        };
        ensure!(
            check.is_some() || attempts == 1 || flags.attempts.is_none(),
            Problem::new(
                "--attempts needs a check to tell a good try from a bad one",
                "Add --check COMMAND."
            )
        );
        Ok(Self {
            agent: flags.agent.clone().or(file.agent.clone()),
            check,
            watch: flags.watch.clone().or(file.watch.clone()).filter(|it| !it.trim().is_empty()),
            attempts,
            check_timeout: duration(file.timeouts.check.or(file.timeouts.command), 120),
            prices: file.prices.clone(),
            look: flags.appearance(&file),
            keys: file.keys.clone(),
            profile: file.profile.clone(),
            system_prompt: system_prompt.map(read_system_prompt).transpose()?,
            endpoint: Endpoint::resolve(&flags, &os::env_var, &file, false)?,
            protocol: flags.protocol.or(file.protocol).unwrap_or_default(),
            think: flags.think.or(file.think).unwrap_or_default(),
            max_cost: flags.max_cost.or(file.max_cost).map(f64::from),
            context: flags.context.or(file.context).map(u32::from),
            max_output: file.max_output.map(u32::from),
            max_steps: flags.max_steps.or(file.max_steps).map_or(30, u32::from),
            approve: flags.approve.or(file.approve).unwrap_or_default(),
            first_token_timeout: duration(file.timeouts.first_token, 300),
            between_tokens_timeout: duration(file.timeouts.between_tokens, 120),
            rate_limit_timeout: Duration::from_secs(rate_limit),
            command_timeout: duration(file.timeouts.command, 120),
            server_start_timeout: Duration::from_secs(server_start),
            retries: file.retries.unwrap_or(4),
            min_free_memory: bytes(file.min_free_memory.unwrap_or(200)),
            commands: file.commands.clone(),
            allowed_hosts: file.web.allow.clone(),
            after_write: file.after_write.clone(),
            checkpoints: Limits {
                file: file.checkpoints.largest_file.map_or(Limits::default().file, bytes),
                tree: file.checkpoints.largest_tree.map_or(Limits::default().tree, bytes),
            },
            reviewer: file.review.command.clone().filter(|command| !command.trim().is_empty()),
            reviewer_timeout: duration(file.review.timeout, 3600),
            mcp: file.mcp.clone(),
            lsp: file.lsp.clone(),
            local: Local {
                sha256: os::env_var("STEPGLASS_ENGINE_SHA256").or(file.local.sha256.clone()),
                ..file.local.clone()
            },
            config_file: folders.config_file(),
            data_folder: folders.data.clone(),
            home_folder: folders.home.clone(),
            skip: file.skip.clone(),
            trust_file: PathBuf::new(),
            notices,
            flags,
            file,
            is_new_server: false,
        })
    }
}
