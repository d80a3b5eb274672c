//! From no model to one that answers: finding servers, listing, testing and saving, pulling and importing.
//! Each step leads to a form or to a choice, and no front end knows more of it than that.

mod download;
mod forms;
mod import;
mod source;

use std::time::{Duration, Instant};

use anyhow::{Context, anyhow, bail, ensure};
use futures_util::future::join_all;

pub use forms::{NO_SERVER, fit, how_to_get_ollama};
pub use import::Import;

use crate::bus::{InputKind, ProgressHandle, Reply, SetupOutcome, SetupStep};
use crate::config::{Endpoint, OLLAMA_PORT, Provider, Server, Settings, save_model};
use crate::model::{Backend, Client, ListedModel, Message, Request, Section, SectionKind};
use crate::{plain, process};

/// The time limit for a local server that may not be there.
const SHORT_TIMEOUT: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(15);
/// The default addresses of llama-server and LM Studio.
const USUAL_ADDRESSES: [&str; 2] = ["http://127.0.0.1:8080/v1", "http://127.0.0.1:1234/v1"];

/// Carries out the steps of the set-up.
pub struct Setup {
    pub settings: Settings,
    pub progress: ProgressHandle,
    /// Whether nothing is to be saved, pulled or imported.
    pub dry_run: bool,
}

/// A server, and what came of asking it for its models.
pub struct ServerListing {
    pub server: Server,
    pub address: String,
    pub is_local: bool,
    pub models: anyhow::Result<Vec<ListedModel>>,
}

impl Setup {
    pub async fn take(&self, step: SetupStep) -> anyhow::Result<SetupOutcome> {
        let outcome = self.progress.cancelled.run_until_cancelled(self.advance(step)).await;
        outcome.context("Stopped. A download goes on from here next time.")?
    }

    async fn advance(&self, step: SetupStep) -> anyhow::Result<SetupOutcome> {
        let form = match (step, self.settings.server()) {
            (SetupStep::Switch, Some(server)) => {
                forms::models(self.survey(server, true).await?, false)
            }
            (SetupStep::Start, Some(server)) => {
                forms::start(vec![self.survey(server, true).await?], true)
            }
            (SetupStep::Start | SetupStep::Search | SetupStep::Switch, _) => {
                forms::start(self.search().await, false)
            }
            (SetupStep::Models(server), _) => forms::models(self.survey(server, true).await?, true),
            (SetupStep::Ask(entry), _) => forms::question(entry),
            (SetupStep::Given(entry, text), _) => return self.given(entry, text.trim()).await,
            (SetupStep::Tour, _) => bail!("Run: stepglass tour"),
        };
        Ok(SetupOutcome::Form(form))
    }

    async fn given(&self, entry: InputKind, text: &str) -> anyhow::Result<SetupOutcome> {
        let (server, model) = match entry {
            InputKind::Address => {
                return Ok(SetupOutcome::Form(forms::models(
                    self.survey_address(text).await?,
                    true,
                )));
            }
            InputKind::ModelForNow(server) => {
                return Ok(SetupOutcome::Chosen(
                    server,
                    text.into(),
                    format!("{text} answers from here on. /setup keeps a choice."),
                ));
            }
            InputKind::Model(server) => (server, text.into()),
            InputKind::Pull(server) => {
                self.pull(&server, text).await.map(|()| (server, text.into()))?
            }
            InputKind::Import(server) => self
                .import(&server, &Import { source: text.into(), ..Import::default() })
                .await
                .map(|name| (server, name))?,
        };
        let time = plain::span(self.test(&server, &model).await?.as_millis() as u64);
        let file = &self.settings.config_file;
        let said = match self.dry_run {
            true => format!("{model} answered in {time}. Nothing is saved in a dry run."),
            false => {
                save_model(file, self.settings.profile.as_deref(), &self.endpoint(&server, &model)?)
                    .map(|()| format!("{model} answered in {time}. Saved in {}.", file.display()))?
            }
        };
        Ok(SetupOutcome::Chosen(server, model, said))
    }

    fn endpoint(&self, server: &Server, model: &str) -> anyhow::Result<Endpoint> {
        let mut settings = self.settings.clone();
        settings.switch_to(server);
        Ok(Endpoint { model: model.into(), ..settings.endpoint_of("any")? })
    }

    /// A client for `model` on `server`. A key goes only to a server that the user has `named`.
    pub async fn client(
        &self,
        server: &Server,
        model: &str,
        named: bool,
    ) -> anyhow::Result<Client> {
        let mut endpoint = self.endpoint(server, model)?;
        if !named {
            endpoint.key = None;
            endpoint.key_command = None;
        }
        Ok(Client::new(process::resolve_key(endpoint).await?, &self.settings))
    }

    /// Asks `server` for its chat models.
    pub async fn survey(&self, server: Server, named: bool) -> anyhow::Result<ServerListing> {
        let mut survey = self.survey_all(server, named).await?;
        if let Ok(models) = &mut survey.models {
            models.retain(|model| model.can_talk);
        }
        Ok(survey)
    }

    async fn survey_all(&self, server: Server, named: bool) -> anyhow::Result<ServerListing> {
        let client = self.client(&server, "NAME", named).await?;
        let address = client.endpoint().base.origin().ascii_serialization();
        let is_local = client.endpoint().is_local();
        self.progress.set(&format!("Asking {address} for its models"), 0, 0);
        let models = client.models(if named { TIMEOUT } else { SHORT_TIMEOUT }).await;
        Ok(ServerListing { server, address, is_local, models: models.map_err(anyhow::Error::from) })
    }

    /// Asks a typed address for its models. An address does not always say which kind of server it
    /// is, so two may be tried.
    async fn survey_address(&self, address: &str) -> anyhow::Result<ServerListing> {
        let first = self.survey(Server::at(address.into()), true).await?;
        if first.models.is_ok()
            || first.server.provider != Provider::Ollama
            || !address.contains("://") && first.address.ends_with(&format!(":{OLLAMA_PORT}"))
        {
            return Ok(first);
        }
        let address = if address.contains("://") { address.into() } else { first.address };
        let server = Server { provider: Provider::Openai, address: Some(address), is_new: true };
        self.survey(server, true).await
    }

    /// The servers on this machine that answer. STEPGLASS_LOCAL_SERVERS lists other places to look.
    pub async fn search(&self) -> Vec<ServerListing> {
        let servers = match std::env::var("STEPGLASS_LOCAL_SERVERS") {
            Ok(list) => Vec::from_iter(
                list.split([',', ' '])
                    .filter(|address| !address.is_empty())
                    .map(|address| Server::at(address.into())),
            ),
            Err(_) => [Server::usual(Provider::Ollama)]
                .into_iter()
                .chain(USUAL_ADDRESSES.map(|address| Server::at(address.into())))
                .collect(),
        };
        let surveys = join_all(servers.into_iter().map(|server| self.survey(server, false))).await;
        surveys.into_iter().flatten().filter(|survey| survey.models.is_ok()).collect()
    }

    /// Sends one real request, and gives how long that took.
    pub async fn test(&self, server: &Server, model: &str) -> anyhow::Result<Duration> {
        ensure!(!model.is_empty(), "Give a model's name.");
        self.progress.set(
            &format!("Testing {model} with one request. Loading it may take a minute."),
            0,
            0,
        );
        let (client, began) = (self.client(server, model, true).await?, Instant::now());
        // Ollama would load the model again for a turn with another window.
        let window =
            self.settings.context.or(client.capabilities().await.and_then(|facts| facts.window));
        let messages = vec![Message::user("Reply with the word OK.")];
        let request = Request {
            system: vec![Section::new(SectionKind::Instructions, "Be brief.")],
            messages,
            window,
            max_output: Some(16),
            ..Request::default()
        };
        client.stream(client.render(&request), false, &mut Reply::default(), &mut |_| None).await?;
        Ok(began.elapsed())
    }

    /// The Ollama that is set, or else the usual one.
    pub fn ollama(&self) -> Server {
        self.settings
            .server()
            .filter(|server| server.provider == Provider::Ollama)
            .unwrap_or(Server::usual(Provider::Ollama))
    }

    /// Checks that Ollama answers, and returns all its models.
    async fn reach_ollama(&self, server: &Server) -> anyhow::Result<Vec<ListedModel>> {
        ensure!(!self.dry_run, "Nothing is downloaded in a dry run.");
        let survey = self.survey_all(server.clone(), true).await?;
        ensure!(survey.models.is_ok(), forms::finding(&survey));
        survey.models
    }

    pub async fn pull(&self, server: &Server, model: &str) -> anyhow::Result<()> {
        self.reach_ollama(server).await?;
        self.client(server, model, true).await?.pull(&self.progress).await.map_err(|error| {
            let advice = match error.cause.contains("does not exist") {
                true => "Check the name at ollama.com/library.",
                false => "Try again, and it goes on from there. Where the registry is slow or blocked, import the model instead: stepglass setup import SOURCE",
            };
            anyhow!("{}. {advice}", error.cause)
        })
    }
}
