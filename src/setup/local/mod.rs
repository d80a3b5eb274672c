//! Sets up a model on the engine that stepglass runs itself. Nothing is fetched that the user has not
//! agreed to: a step that would need more gives a form that asks for it.

mod archive;
pub(super) mod forms;
mod install;
mod weights;

use std::sync::Arc;
use std::time::Instant;

use anyhow::{bail, ensure};

pub use archive::take_engine;

use super::Setup;
use crate::bus::{Consent, Delta, SetupOutcome};
use crate::config::{Provider, Server};
use crate::download::Refused;
use crate::engine::catalogue::{self, Entry};
use crate::engine::program::{self, Abilities};
use crate::engine::{self, Engine, Library, Lookup, Machine, Model, Started};
use crate::locale::t;
use crate::problem::Problem;

/// One try at setting up a model.
struct Attempt<'a> {
    setup: &'a Setup,
    library: Library,
    machine: Machine,
    consent: Consent,
    has_installed: bool,
    /// What has failed on the way, each as a sentence with no full stop.
    failures: Vec<String>,
}

impl Setup {
    /// Gets the model called `name` and an engine, tests them, and saves the choice.
    pub(super) async fn set_up_local(
        &self,
        name: &str,
        consent: Consent,
    ) -> anyhow::Result<SetupOutcome> {
        ensure!(!name.is_empty(), t!("setup-no-name"));
        let (library, machine) = (Library::of(&self.settings), Machine::measure().await);
        let mut attempt = Attempt {
            setup: self,
            library,
            machine,
            consent,
            has_installed: false,
            failures: Vec::new(),
        };
        match (attempt.run(name).await, catalogue::find(name)) {
            (Err(error), Some(entry)) if error.is::<Refused>() => {
                attempt.offer_next(entry, error).await
            }
            (outcome, _) => outcome,
        }
    }

    /// Starts the engine for `model`, and has it answer. Gives the time of that, in words.
    pub async fn try_local(&self, model: Model) -> anyhow::Result<(Started, String)> {
        let endpoint = self.endpoint(&Server::usual(Provider::Local), &model.name)?;
        let (name, engine) = (model.name.clone(), Engine::new(model, &self.settings));
        let progress = self.progress.clone();
        engine.report_to(Arc::new(move |delta| {
            if let Delta::Engine(Some(preparation)) = delta {
                progress.set(&preparation.activity(), 0, 0);
            }
        }));
        let (began, started) = (Instant::now(), engine.start().await?);
        let backend = engine::backend_on(engine, endpoint, &self.settings);
        let tested = self.ask_once(&*backend, &name, began).await;
        backend.shut_down().await;
        Ok((started, tested?))
    }
}

impl Attempt<'_> {
    async fn run(&mut self, name: &str) -> anyhow::Result<SetupOutcome> {
        let setup = self.setup;
        let model = match Model::look_up(name, &self.library)? {
            Lookup::Here(model) => {
                Engine::new(model.clone(), &setup.settings).check_model().await?;
                if !self.has_engine().await? {
                    return Ok(self.ask_for_engine(&model.name));
                }
                model
            }
            Lookup::OnHub { name, source, entry } => {
                entry.map_or(Ok(()), |entry| self.machine.ensure_fits(&name, entry.bytes()))?;
                if let (Some(entry), Consent::Nothing) = (entry, self.consent) {
                    return Ok(self.ask_for(&name, entry.download, Vec::new()));
                }
                let source = weights::find(&source, &setup.progress).await?;
                self.machine.ensure_fits(&name, weights::gguf_bytes(&source))?;
                if self.consent == Consent::Nothing {
                    return Ok(self.ask_for(&name, source.bytes(), Vec::new()));
                }
                ensure!(!setup.dry_run, t!("setup-no-download"));
                weights::ensure_room(&source, &self.library)?;
                if !self.has_engine().await? {
                    return Ok(self.ask_for_engine(&name));
                }
                weights::get(&source, &name, &self.library, &setup.progress).await?
            }
        };
        let (started, time) = match setup.try_local(model.clone()).await {
            // The engines that were here may be too old for the model.
            Err(error) if !self.has_installed && error.is::<Problem>() => {
                self.failures = vec![error.downcast::<Problem>()?.cause];
                if !self.install().await? {
                    return Ok(self.ask_for_engine(&model.name));
                }
                setup.try_local(model.clone()).await?
            }
            tried => tried?,
        };
        let mut notes = std::mem::take(&mut self.failures);
        notes.extend(started.passed_over);
        notes.extend(
            started.program.map(|path| t!("setup-engine-is", program = path.to_string_lossy())),
        );
        let notes = itertools::Itertools::unique(notes.into_iter())
            .map(|note| t!("setup-sentence", note) + "\n");
        setup.choose(Server::usual(Provider::Local), model.name, time, notes.collect())
    }

    /// Says whether there is an engine that can run, after installing one if need be and the user agrees.
    async fn has_engine(&mut self) -> anyhow::Result<bool> {
        for candidate in program::candidates(&self.setup.settings) {
            let program = candidate.path.to_string_lossy();
            self.setup.progress.set(&t!("setup-trying", program = &*program), 0, 0);
            match Abilities::of(&candidate).await {
                Ok(_) => return Ok(true),
                Err(cause) => self.failures.push(t!("engine-fails", program, cause)),
            }
        }
        self.install().await
    }

    /// Installs an engine, or says that the user has not agreed to that.
    async fn install(&mut self) -> anyhow::Result<bool> {
        if self.consent < Consent::ModelAndEngine {
            return Ok(false);
        }
        ensure!(!self.setup.dry_run, t!("setup-no-download"));
        if !install::any(self.setup, &self.machine, &mut self.failures).await? {
            bail!(Problem::new(self.failures.join(". "), t!("setup-no-engine")));
        }
        self.has_installed = true;
        Ok(true)
    }

    /// The form that asks to download a model of `bytes`.
    fn ask_for(&self, name: &str, bytes: u64, notes: Vec<String>) -> SetupOutcome {
        let lacks_engine = program::candidates(&self.setup.settings).is_empty();
        let local = forms::Local {
            settings: &self.setup.settings,
            library: &self.library,
            machine: &self.machine,
            lacks_engine,
        };
        SetupOutcome::Form(local.confirmation(name, Some(bytes), notes))
    }

    fn ask_for_engine(&self, name: &str) -> SetupOutcome {
        let notes = self.failures.iter().map(|note| t!("setup-sentence", note)).collect();
        let local = forms::Local {
            settings: &self.setup.settings,
            library: &self.library,
            machine: &self.machine,
            lacks_engine: true,
        };
        SetupOutcome::Form(local.confirmation(name, None, notes))
    }

    /// Offers the next model after the `refused` one that the hub serves, or that is here.
    async fn offer_next(
        &self,
        refused: &Entry,
        error: anyhow::Error,
    ) -> anyhow::Result<SetupOutcome> {
        let later = catalogue::all().iter().skip_while(|entry| entry.name != refused.name).skip(1);
        for entry in later.filter(|entry| entry.suits(&self.machine)) {
            let bytes = match Model::look_up(&entry.name, &self.library)? {
                Lookup::Here(_) => 0,
                Lookup::OnHub { source, .. } => {
                    match weights::find(&source, &self.setup.progress).await {
                        Err(error) if error.is::<Refused>() => continue,
                        found => found?.bytes(),
                    }
                }
            };
            let cause = error.root_cause().to_string();
            let note = t!("setup-refused", refused = &refused.name, cause, model = &entry.name);
            return Ok(self.ask_for(&entry.name, bytes, vec![note]));
        }
        Err(error.context(t!("setup-all-refused")))
    }
}
