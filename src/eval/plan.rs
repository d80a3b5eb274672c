//! What an evaluation is to try.

use std::num::{NonZeroU16, NonZeroU64};

use itertools::{Itertools, chain, iproduct};

use super::suite::Suite;
use crate::config::{Endpoint, ProtocolChoice, Settings};
use crate::external::ExternalAgent;
use crate::host::{self, Options, Project};

/// The tasks and models of an evaluation, and the limits of each attempt.
pub struct Plan {
    /// The project whose settings apply. Its files are not touched.
    pub home: Project,
    pub options: Options,
    pub suite: Suite,
    pub variants: Vec<Variant>,
    pub repeats: NonZeroU16,
    /// The time limit in seconds, for a task that sets none.
    pub timeout: NonZeroU64,
    /// How many attempts are made at once.
    pub jobs: NonZeroU16,
}

/// What works on the tasks.
#[derive(Clone)]
pub enum Solver {
    Model(Box<Endpoint>),
    Agent(ExternalAgent),
}

/// One model under one protocol, with one number of tries.
pub struct Variant {
    /// The model as the user named it.
    pub model: String,
    pub solver: Solver,
    pub protocol: ProtocolChoice,
    /// The most tries. With a number, the model is given the task's check.
    pub attempts: Option<NonZeroU16>,
}

impl Variant {
    pub fn of_agent(agent: ExternalAgent) -> anyhow::Result<Self> {
        agent.check_installed()?;
        let model = chain([&agent.given], &agent.model).join(" ");
        Ok(Self {
            model,
            solver: Solver::Agent(agent.for_scratch_copy()),
            protocol: ProtocolChoice::Auto,
            attempts: None,
        })
    }

    pub fn protocol_name(&self) -> &'static str {
        if let Solver::Agent(_) = self.solver { "acp" } else { self.protocol.name() }
    }

    /// Pairs each model with each protocol. An empty list stands for what `settings` say. A model's
    /// variants come together, so that a local server loads it once.
    pub fn all(
        settings: &Settings,
        models: &[String],
        protocols: &[ProtocolChoice],
        attempts: &[NonZeroU16],
    ) -> anyhow::Result<Vec<Self>> {
        let mut endpoints = Vec::new();
        if models.is_empty() {
            let endpoint = host::endpoint(settings)?;
            endpoints.push((endpoint.model.clone(), endpoint));
        }
        for name in models.iter().map(|name| name.trim()).unique() {
            endpoints.push((name.into(), host::with_key(settings.endpoint_of(name)?)?));
        }
        let protocols = if protocols.is_empty() { &[settings.protocol] } else { protocols };
        let counts =
            attempts.iter().unique().copied().map(Some).chain(attempts.is_empty().then_some(None));
        let all =
            iproduct!(endpoints, protocols.iter().unique_by(|protocol| protocol.name()), counts);
        Ok(all
            .map(|((model, endpoint), &protocol, attempts)| Self {
                model,
                solver: Solver::Model(endpoint.into()),
                protocol,
                attempts,
            })
            .collect())
    }
}

impl Plan {
    pub fn attempt_count(&self) -> usize {
        self.variants.len() * self.suite.tasks.len() * usize::from(self.repeats.get())
    }

    /// Hashes all that the results depend on. `sources` are the checkpoints of the tasks' folders.
    pub(super) fn hash(&self, sources: &[Option<blake3::Hash>]) -> blake3::Hash {
        let Self { home, options, suite, variants, repeats, timeout, .. } = self;
        let servers =
            Vec::from_iter(variants.iter().map(|Variant { model, solver, protocol, attempts }| {
                let server = if let Solver::Model(it) = solver {
                    Some((it.provider, it.base.as_str()))
                } else {
                    None
                };
                (model, server, protocol, attempts)
            }));
        let Settings { context, system_prompt, max_output, max_steps, approve, commands, .. } =
            &home.settings;
        let modes = (options.plan_mode, options.sandbox);
        let limits = (
            context,
            system_prompt,
            max_output,
            max_steps,
            approve,
            commands,
            modes,
            timeout,
            repeats,
        );
        let version = env!("CARGO_PKG_VERSION");
        blake3::hash(
            format!("{version} {:?} {sources:?} {servers:?} {limits:?}", suite.tasks).as_bytes(),
        )
    }
}
