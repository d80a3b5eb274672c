//! Chooses an external agent, and says what of the settings cannot hold with one.

use anyhow::{Result, ensure};

use super::{Launched, Options, Project};
use crate::agent::AgentConfig;
use crate::bus::{Event, TrustQuestion};
use crate::extensions::{Places, Programs, agent_question};
use crate::external::ExternalAgent;
use crate::locale::t;

impl Project {
    /// The agent that the settings name or else, unless a flag names a model, the one that `history` ends with.
    pub fn external_agent(&self, options: &Options, history: &[Event]) -> Option<ExternalAgent> {
        let flags = &options.settings;
        let names_model =
            flags.model.is_some() || flags.provider.is_some() || flags.base_url.is_some();
        let model = history
            .iter()
            .rev()
            .find_map(|event| if let Event::Model(model) = event { Some(model) } else { None });
        let earlier =
            model.filter(|_| !names_model).and_then(|model| model.agent.as_ref()?.command.as_ref());
        let agent = ExternalAgent::named(
            flags.agent.as_ref().or(earlier).or(self.settings.agent.as_ref())?,
        )?;
        Some(ExternalAgent { model: flags.model.clone(), ..agent })
    }
}

/// What the user has to trust before `agent` starts.
pub fn question_on(agent: &ExternalAgent, places: &Places) -> Option<TrustQuestion> {
    agent_question(places, agent.project_files(), Some(&agent.given))
}

impl Launched {
    /// Has `agent` do the work of `config`. It runs its own hooks and servers, so stepglass runs none.
    pub fn hand_over(&mut self, agent: ExternalAgent, config: &mut AgentConfig) -> Result<()> {
        let AgentConfig { settings, policy, services, .. } = config;
        let refused = [
            ("--attempts", settings.attempts > 1),
            ("--max-cost", settings.max_cost.is_some()),
            ("--step-mode", config.step_mode),
            ("--break", !config.breakpoints.is_empty()),
        ];
        let refused = refused.iter().find(|(_, is_set)| *is_set);
        ensure!(
            refused.is_none(),
            t!("agent-no-such-setting", flag = refused.map_or("", |(flag, _)| flag))
        );
        agent.check_installed()?;
        self.programs =
            Programs { files: std::mem::take(&mut self.programs.files), ..Programs::default() };
        self.programs
            .files
            .extend(agent.project_files().iter().map(|name| services.workspace.root().join(name)));
        self.notices = Vec::from_iter(policy.wants_sandbox.then(|| t!("agent-no-sandbox")));
        // A turn says so itself if it cannot start.
        let places = Places::new(&services.workspace, settings);
        self.questions =
            Vec::from_iter(policy.attended.then(|| question_on(&agent, &places)).flatten());
        config.external = Some(agent);
        Ok(())
    }
}
