//! Gets a user from no model to one that answers: finds servers, and lists, tests, saves, pulls and
//! imports models. Each step leads to a form or to a choice, and a front end knows no more than that.

mod forms;
mod import;
mod listing;
mod local;

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use futures_util::future::join_all;

pub use import::Import;
pub use listing::{Fit, how_to_get_ollama};
pub use local::take_engine;

use crate::bus::{Consent, Finish, Form, InputKind, ProgressHandle, SetupOutcome, SetupStep};
use crate::config::{Endpoint, OLLAMA_PORT, Provider, Server, Settings, save_model};
use crate::download::Source;
use crate::engine::{Library, Machine, program};
use crate::locale::t;
use crate::model::{
    Backend, Client, ListedModel, Message, Request, Section, SectionKind, StreamChunk,
};
use crate::{plain, process};
use listing::ServerListing;

/// The time limit for a local server that may not be there.
const SHORT_TIMEOUT: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(15);
/// The default addresses of llama-server, now and in older releases, and of LM Studio.
const USUAL_ADDRESSES: &str =
    "http://127.0.0.1:9931/v1 http://127.0.0.1:8080/v1 http://127.0.0.1:1234/v1";
/// The most tokens of a test's reply. OpenAI refuses a limit that hidden reasoning uses up.
const TEST_TOKENS: u32 = 2048;
/// How many pieces of a reply show that a model works.
const TEST_CHUNKS: usize = 16;
/// What stands for the model in an error about a list of models.
const ANY_MODEL: &str = "NAME";

/// Carries out the steps of the set-up.
pub struct Setup {
    pub settings: Settings,
    pub progress: ProgressHandle,
    /// Whether nothing is to be saved, pulled or imported.
    pub dry_run: bool,
}

impl Setup {
    /// Carries out `step`, unless the user stops it first.
    pub async fn take(&self, step: SetupStep) -> anyhow::Result<SetupOutcome> {
        let outcome = self.progress.cancelled.run_until_cancelled(self.advance(step)).await;
        outcome.context(t!("setup-stopped"))?
    }

    async fn advance(&self, step: SetupStep) -> anyhow::Result<SetupOutcome> {
        let is_local = |server: &Server| server.provider == Provider::Local;
        let configured =
            self.settings.endpoint.as_ref().filter(|it| it.provider == Provider::Local);
        let configured = configured.map(|endpoint| &*endpoint.model);
        let form = match (step, self.settings.server()) {
            (SetupStep::Switch, Some(server)) if is_local(&server) => {
                self.local_form(|local| local.switch()).await
            }
            (SetupStep::Start, Some(server)) if is_local(&server) => forms::start(
                &[],
                true,
                Some(self.local_form(|local| local.form(configured, false)).await),
            ),
            (SetupStep::Models(server), _) if is_local(&server) => {
                self.local_form(|local| local.form(configured, true)).await
            }
            (SetupStep::Switch, Some(server)) => forms::models(self.list(server).await?, false),
            (SetupStep::Start, Some(server)) => {
                forms::start(&[self.list(server).await?], true, None)
            }
            (SetupStep::Start | SetupStep::Search | SetupStep::Switch, _) => {
                let listings = self.search().await;
                let local = match listings.is_empty() {
                    true => Some(self.local_form(|local| local.form(None, false)).await),
                    false => None,
                };
                forms::start(&listings, false, local)
            }
            (SetupStep::Local(model, consent), _) => {
                return self.set_up_local(&model, consent).await;
            }
            (SetupStep::Models(server), _) => forms::models(self.list(server).await?, true),
            (SetupStep::Ask(entry), _) => forms::question(entry),
            (SetupStep::Given(entry, text), _) => return self.take_input(entry, text.trim()).await,
            (SetupStep::Tour, _) => bail!("Run: stepglass tour"),
        };
        Ok(SetupOutcome::Form(form))
    }

    async fn local_form(&self, make: impl FnOnce(local::forms::Local) -> Form) -> Form {
        let (library, machine) = (&Library::of(&self.settings), &Machine::measure().await);
        let lacks_engine = program::candidates(&self.settings).is_empty();
        make(local::forms::Local { settings: &self.settings, library, machine, lacks_engine })
    }

    async fn take_input(&self, entry: InputKind, text: &str) -> anyhow::Result<SetupOutcome> {
        let (model, server) = match entry {
            InputKind::Address => {
                return Ok(SetupOutcome::Form(forms::models(self.list_at(text).await?, true)));
            }
            InputKind::ModelForNow(server) => {
                let message = t!("setup-switched", model = text);
                return Ok(SetupOutcome::Chosen(server, text.into(), message));
            }
            InputKind::Model(server) if server.provider == Provider::Local => {
                return self.set_up_local(text, Consent::Nothing).await;
            }
            InputKind::Model(server) => (text.into(), server),
            InputKind::Pull(server) => (self.pull(&server, text).await?, server),
            InputKind::Import(server) => {
                let import = Import { source: text.into(), ..Import::default() };
                (self.import(&server, &import).await?, server)
            }
        };
        let time = self.test(&server, &model).await?;
        self.choose(server, model, time, String::new())
    }

    /// Saves the choice of a model that has answered in `time`. `notes` go ahead of the message.
    fn choose(
        &self,
        server: Server,
        model: String,
        time: String,
        notes: String,
    ) -> anyhow::Result<SetupOutcome> {
        let message = if self.dry_run {
            t!("setup-not-saved", model = &model, time)
        } else {
            let Settings { config_file, profile, .. } = &self.settings;
            save_model(config_file, profile.as_deref(), &self.endpoint(&server, &model)?)?;
            t!("setup-saved", model = &model, time, file = config_file.display().to_string())
        };
        Ok(SetupOutcome::Chosen(server, model, notes + &message))
    }

    fn endpoint(&self, server: &Server, model: &str) -> anyhow::Result<Endpoint> {
        let mut settings = self.settings.clone();
        settings.switch_to(server);
        Ok(Endpoint { model: model.into(), ..settings.endpoint_of(ANY_MODEL)? })
    }

    /// A client for `model` on a server that the user has chosen, with that server's key.
    pub async fn client(&self, server: &Server, model: &str) -> anyhow::Result<Client> {
        Ok(Client::new(process::resolve_key(self.endpoint(server, model)?).await?, &self.settings))
    }

    /// Asks a server that the user has chosen for its models.
    pub async fn list(&self, server: Server) -> anyhow::Result<ServerListing> {
        let endpoint = process::resolve_key(self.endpoint(&server, ANY_MODEL)?).await?;
        Ok(self.ask(server, endpoint, TIMEOUT).await)
    }

    async fn ask(&self, server: Server, endpoint: Endpoint, limit: Duration) -> ServerListing {
        let (address, is_local) = (endpoint.origin(), endpoint.is_local());
        self.progress.set(&t!("setup-listing", address = &address), 0, 0);
        let answer = Client::new(endpoint, &self.settings).models(limit).await;
        ServerListing { server, address, is_local, answer }
    }

    /// Asks a typed address for its models. An address does not always say which kind of server it
    /// is, so two may be tried.
    async fn list_at(&self, address: &str) -> anyhow::Result<ServerListing> {
        let first = self.list(Server::at(address)).await?;
        let has_scheme = address.contains("://");
        let is_ollamas_port = !has_scheme && first.address.ends_with(&format!(":{OLLAMA_PORT}"));
        if first.answers() || !first.is_ollama() || is_ollamas_port {
            return Ok(first);
        }
        let address = if has_scheme { address } else { &first.address };
        self.list(Server { provider: Provider::Openai, ..Server::at(address) }).await
    }

    /// Finds the servers on this machine that answer, or those that STEPGLASS_LOCAL_SERVERS lists.
    /// The user has chosen none of them, so none gets a key.
    pub async fn search(&self) -> Vec<ServerListing> {
        let listed = std::env::var("STEPGLASS_LOCAL_SERVERS").ok();
        let ollama = listed.is_none().then(|| Server::usual(Provider::Ollama));
        let addresses = listed.as_deref().unwrap_or(USUAL_ADDRESSES).split([',', ' ']);
        let others = addresses.filter(|address| !address.is_empty()).map(Server::at);
        let asking = ollama.into_iter().chain(others).filter_map(|server| {
            let endpoint = self.endpoint(&server, ANY_MODEL).ok()?.anonymous();
            Some(self.ask(server, endpoint, SHORT_TIMEOUT))
        });
        join_all(asking).await.into_iter().filter(ServerListing::answers).collect()
    }

    /// Sends one real request, and returns how long that took, in words.
    pub async fn test(&self, server: &Server, model: &str) -> anyhow::Result<String> {
        ensure!(!model.is_empty(), t!("setup-no-name"));
        self.ask_once(&self.client(server, model).await?, model, Instant::now()).await
    }

    async fn ask_once(
        &self,
        backend: &dyn Backend,
        model: &str,
        began: Instant,
    ) -> anyhow::Result<String> {
        self.progress.set(&t!("setup-testing", model), 0, 0);
        let capabilities = backend.capabilities().await.unwrap_or_default();
        let window = self.settings.context.or(capabilities.window);
        let limits = [window.map(|tokens| tokens / 2), capabilities.max_output];
        let request = Request {
            system: vec![Section::new(SectionKind::Instructions, "Be brief.")],
            messages: vec![Message::user("Reply with the word OK.")],
            // Ollama would load the model again for a turn with another window.
            window,
            max_output: Some(limits.into_iter().flatten().fold(TEST_TOKENS, u32::min)),
            ..Request::default()
        };
        let mut chunks = 0;
        let watch = &mut |_: StreamChunk| {
            chunks += 1;
            (chunks >= TEST_CHUNKS).then_some(Finish::Length)
        };
        crate::model::ask(backend, request, watch).await?;
        Ok(plain::span(began.elapsed().as_millis() as u64))
    }

    /// The Ollama that is configured, or else the usual one.
    pub fn ollama(&self) -> Server {
        let configured =
            self.settings.server().filter(|server| server.provider == Provider::Ollama);
        configured.unwrap_or(Server::usual(Provider::Ollama))
    }

    /// Checks that Ollama answers, and returns all its models.
    async fn reach_ollama(&self, server: &Server) -> anyhow::Result<Vec<ListedModel>> {
        ensure!(!self.dry_run, t!("setup-no-download"));
        let listing = self.list(server.clone()).await?;
        ensure!(listing.answers(), listing.summary());
        Ok(listing.answer?)
    }

    /// Pulls a model from Ollama's registry, and returns its name.
    pub async fn pull(&self, server: &Server, model: &str) -> anyhow::Result<String> {
        self.reach_ollama(server).await?;
        self.client(server, model).await?.pull(&self.progress).await?;
        Ok(model.into())
    }

    /// Imports a model into Ollama, and returns its name.
    pub async fn import(&self, server: &Server, import: &Import) -> anyhow::Result<String> {
        let known = self.reach_ollama(server).await?;
        let source = Source::find(&import.source).await?;
        // Only a name that the user gives replaces a model.
        let name = import.name.clone().unwrap_or_else(|| import::free_name(&source.name, &known));
        let downloads = self.settings.data_folder.join("downloads");
        import.run(source, &self.client(server, &name).await?, &downloads, &self.progress).await?;
        Ok(name)
    }
}
