//! When the engine runs. It is started on first need, reads ahead while the user types, and is let go when idle.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::bail;
use tokio::sync::OnceCell;
use tokio::task::JoinHandle;

use super::arguments::Plan;
use super::cache::Cache;
use super::gauge::Gauge;
use super::lease::Lease;
use super::program::{self, Abilities};
use super::server::Server;
use super::{Library, Machine, Model, digest};
use crate::config::{LONGEST_WAIT_SECONDS, Settings};
use crate::gguf::Header;
use crate::locale::t;
use crate::model::Reporter;
use crate::os;
use crate::problem::Problem;
use crate::workspace::create_private_folder;

const USUAL_IDLE_SECONDS: u64 = 600;
/// How long there has to be no request before the cache is saved in passing.
const PAUSE: Duration = Duration::from_secs(2);
/// A cache takes hundreds of MiB, so in passing it is saved only if it stands for so much reading.
const WORTH_SAVING_IN_PASSING: Duration = Duration::from_secs(30);
const WORTH_SAVING: Duration = Duration::from_millis(500);
const SAVE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the end of stepglass waits for the cache to be saved.
const LAST_SAVE_TIMEOUT: Duration = Duration::from_secs(4);

/// What is known of a model without starting it.
pub(super) struct Facts {
    pub header: Header,
    pub window: u32,
    bytes: u64,
    machine: Machine,
}

/// Which program runs the model, and why those ahead of it do not.
#[derive(Default)]
pub struct Started {
    /// It is `None` if the engine was running already.
    pub program: Option<PathBuf>,
    pub passed_over: Vec<String>,
}

/// What goes on in the background: reading ahead, and then waiting to be idle.
#[derive(Default)]
struct Background {
    task: Option<JoinHandle<()>>,
    is_reading: bool,
    /// The request to read next, and the marker at which to stop.
    draft: Option<(String, &'static str)>,
    /// How many requests are under way.
    requests: usize,
}

/// One model, and the engine that runs it when it is needed.
pub struct Engine {
    pub(super) model: Model,
    pub(super) gauge: Gauge,
    settings: Settings,
    facts: OnceCell<Facts>,
    server: tokio::sync::Mutex<Option<Arc<Server>>>,
    background: Mutex<Background>,
}

/// A request that is under way. While there is one, nothing goes on in the background.
pub(super) struct Busy(Arc<Engine>);

impl Engine {
    pub fn new(model: Model, settings: &Settings) -> Arc<Self> {
        let pace = Library::of(settings).caches().join(format!("{}.pace", digest(&model.name)));
        let (facts, server, background) = Default::default();
        let (gauge, settings) = (Gauge::new(pace), settings.clone());
        Arc::new(Self { model, gauge, settings, facts, server, background })
    }

    pub fn report_to(&self, reporter: Reporter) {
        self.gauge.reporter.get_or_init(|| reporter);
    }

    pub(super) async fn facts(&self) -> anyhow::Result<&Facts> {
        let find = async || {
            let model = self.model.clone();
            let (header, bytes) = tokio::task::spawn_blocking(move || model.inspect()).await??;
            let machine = Machine::measure().await;
            let fitting = || machine.window(bytes, header.bytes_per_token);
            let window = self.settings.context.unwrap_or_else(fitting);
            let window = window.min(header.window.unwrap_or(u32::MAX));
            Ok(Facts { header, window, bytes, machine })
        };
        self.facts.get_or_try_init(find).await
    }

    /// Fails if the model cannot be run on this machine by any engine.
    pub async fn check_model(&self) -> anyhow::Result<()> {
        let Facts { header, bytes, machine, .. } = self.facts().await?;
        if header.is_pooled {
            let cause = t!("engine-cannot-chat", model = &self.model.name);
            bail!(Problem::new(cause, t!("engine-no-such-model.fix")));
        }
        Ok(machine.ensure_fits(&self.model.name, *bytes)?)
    }

    /// Starts the engine, unless it is running.
    pub async fn start(self: &Arc<Self>) -> anyhow::Result<Started> {
        let mut started = Started::default();
        let outcome = self.server(&mut started).await;
        self.gauge.clear();
        outcome.map(|_| started)
    }

    async fn server(self: &Arc<Self>, started: &mut Started) -> anyhow::Result<Arc<Server>> {
        let mut server = self.server.lock().await;
        match server.take().filter(|server| server.is_alive()) {
            Some(running) => Ok(Arc::clone(server.insert(running))),
            None => Ok(Arc::clone(server.insert(Arc::new(self.launch(started).await?)))),
        }
    }

    /// Joins the engine of another stepglass, or else starts the first that works.
    async fn launch(self: &Arc<Self>, started: &mut Started) -> anyhow::Result<Server> {
        self.check_model().await?;
        let (library, facts) = (Library::of(&self.settings), self.facts().await?);
        let (engine, began) = (Arc::clone(self), Instant::now());
        let converting = move |done, total| engine.gauge.converting(began, done, total);
        let model = self.model.file(&library, converting).await?;
        create_private_folder(&library.caches())?;
        let window_bytes = facts.header.bytes_per_token.saturating_mul(facts.window.into());
        let plan = Plan {
            model,
            is_sparse_or_recurrent: facts.header.is_sparse_or_recurrent,
            window: facts.window,
            threads: facts.machine.threads,
            spare_mebibytes: facts
                .machine
                .spare_mebibytes(facts.bytes.saturating_add(window_bytes)),
            caches: library.caches(),
            users_own: self.settings.local.args.clone().unwrap_or_default(),
        };
        let real = plan.model.canonicalize().ok();
        let link = library.running().join(digest((
            real,
            plan.window,
            &plan.users_own,
            &self.settings.local.engine,
        )));
        let project = std::env::current_dir().unwrap_or_default();
        let ready = |lease| {
            let cache = Cache::new(library.caches(), &plan.model, &project);
            Server::when_ready(lease, cache, self.settings.first_token_timeout)
        };
        self.gauge.loading(facts.bytes);
        let began = Instant::now();
        if let Some(lease) = Lease::join(&link)
            && let Ok(server) = ready(lease).await
        {
            return Ok(server);
        }
        let run = async |program| {
            let abilities = Abilities::of(program).await?;
            let start = |is_cautious| {
                Lease::start(&link, program, |socket| {
                    plan.arguments(&abilities, is_cautious, socket)
                })
                .map_err(|error| error.to_string())
            };
            let cause = match ready(start(false)?).await {
                Ok(server) => return Ok((server, None)),
                Err(cause) if began.elapsed() > self.settings.first_token_timeout => {
                    return Err(cause);
                }
                Err(cause) => cause,
            };
            Ok::<_, String>((ready(start(true)?).await?, Some(cause)))
        };
        let candidates = program::candidates(&self.settings);
        for candidate in &candidates {
            let program = candidate.path.to_string_lossy();
            match run(candidate).await {
                Ok((server, untuned)) => {
                    self.gauge.loaded(began.elapsed());
                    started.program = Some(candidate.path.clone());
                    started.passed_over.extend(untuned.map(|cause| t!("engine-untuned", cause)));
                    return Ok(server);
                }
                Err(cause) => started.passed_over.push(t!("engine-fails", program, cause)),
            }
        }
        let cause = if candidates.is_empty() {
            t!("engine-absent")
        } else {
            started.passed_over.join(". ")
        };
        bail!(Problem::new(
            cause,
            t!("engine-none-works", model = crate::shell::quoted(&self.model.name))
        ))
    }

    /// Marks a request as under way, until the result is dropped.
    pub(super) fn begin_request(self: &Arc<Self>) -> Busy {
        let mut background = os::lock(&self.background);
        background.requests += 1;
        background.draft = None;
        // One that reads may be loading the model, which the request needs.
        if !background.is_reading {
            background.stop();
        }
        Busy(Arc::clone(self))
    }

    /// Reads `draft` next, or stops reading.
    pub(super) fn read_ahead(self: &Arc<Self>, draft: Option<(String, &'static str)>) {
        let mut background = os::lock(&self.background);
        if background.requests > 0 {
            return;
        }
        if draft.is_none() || !background.is_reading {
            background.stop();
            self.gauge.clear();
            background.is_reading = draft.is_some();
            let runtime = tokio::runtime::Handle::try_current().ok();
            background.task = runtime.map(|runtime| runtime.spawn(Arc::clone(self).work()));
        }
        background.draft = draft;
    }

    /// Reads the drafts as they come. Then it waits, and lets the engine go. A failure is left for a request to report.
    async fn work(self: Arc<Self>) {
        let next = || {
            let mut background = os::lock(&self.background);
            background.is_reading = background.draft.is_some();
            background.draft.take()
        };
        while let Some((body, marker)) = next() {
            if let Ok(server) = self.server(&mut Started::default()).await
                && let Some(prompt) = server.prompt_up_to(body, marker).await
            {
                server.read(&prompt, &self.gauge).await;
            }
            self.gauge.clear();
        }
        let idle = self.settings.local.idle.map_or(USUAL_IDLE_SECONDS, u64::from);
        let idle = Duration::from_secs(idle.min(LONGEST_WAIT_SECONDS));
        tokio::time::sleep(PAUSE.min(idle)).await;
        self.save(WORTH_SAVING_IN_PASSING, SAVE_TIMEOUT).await;
        tokio::time::sleep(idle.saturating_sub(PAUSE)).await;
        self.save(WORTH_SAVING, SAVE_TIMEOUT).await;
        self.server.lock().await.take();
    }

    async fn save(&self, least: Duration, limit: Duration) {
        let server = self.server.lock().await.clone();
        if let Some(server) = server.filter(|_| self.gauge.take_unsaved(least)) {
            server.save(limit).await;
        }
    }

    /// Ends the work in the background, which would keep the engine until it is idle.
    pub(super) fn stop_background(&self) {
        os::lock(&self.background).stop();
    }

    /// Saves what the engine has read, and lets it go.
    pub async fn shut_down(&self) {
        self.stop_background();
        self.save(WORTH_SAVING, LAST_SAVE_TIMEOUT).await;
        self.server.lock().await.take();
        // The task that was stopped may hold the engine until it is polled.
        tokio::task::yield_now().await;
    }
}

impl Background {
    fn stop(&mut self) {
        self.is_reading = false;
        self.task.take().inspect(JoinHandle::abort);
    }
}

impl Busy {
    /// The running engine, with nothing else of ours in its way.
    pub async fn server(&self) -> anyhow::Result<Arc<Server>> {
        let server = self.0.server(&mut Started::default()).await;
        self.0.stop_background();
        self.0.gauge.clear();
        server
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        os::lock(&self.0.background).requests -= 1;
        self.0.read_ahead(None);
    }
}
