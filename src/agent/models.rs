//! Which model the agent asks, and the user's switches to another.

use std::sync::Arc;

use crate::agent_io::{Abort, AgentIo, Answer};
use crate::bus::{Delta, Ending, Event, Intervention, ModelInfo, Switch};
use crate::config::{Endpoint, Settings};
use crate::locale::t;
use crate::model::Backend;
use crate::model_session::ModelSession;
use crate::workspace::Workspace;

/// The model that an agent asks, if it has one.
pub struct Models {
    /// `None` until a model has been chosen.
    current: Option<ModelSession>,
    /// The settings, with the server and the protocol that were chosen last.
    settings: Settings,
    workspace: Arc<Workspace>,
}

impl Models {
    pub fn new(
        backend: Option<Box<dyn Backend>>,
        settings: Settings,
        workspace: Arc<Workspace>,
    ) -> Self {
        let current = backend
            .map(|backend| ModelSession::new(backend, settings.clone(), Arc::clone(&workspace)));
        Self { current, settings, workspace }
    }

    pub fn current(&mut self) -> Result<&mut ModelSession, Abort> {
        self.current.as_mut().ok_or_else(|| Abort::Failed(t!("error-no-model")))
    }

    /// Takes over a model that another agent has come to know.
    pub fn adopt(&mut self, model: ModelSession) {
        self.current = Some(model);
    }

    /// Asks the server about the current model, unless that has been done.
    pub async fn probe_once(&mut self) -> Option<ModelInfo> {
        let model = self.current.as_mut().filter(|model| !model.has_probed())?;
        model.probe().await;
        Some(model.info())
    }

    pub async fn apply_pending_switches(&mut self, io: &mut AgentIo) -> Result<(), Abort> {
        while let Some((switch, answer)) = io.inbox.take_switch() {
            self.switch(io, switch, answer).await?;
        }
        Ok(())
    }

    /// Turns to the model, the protocol and the level of reasoning that the user has asked for.
    pub async fn switch(
        &mut self,
        io: &mut AgentIo,
        switch: Switch,
        answer: Answer,
    ) -> Result<(), Abort> {
        if let Some(server) = &switch.server {
            self.settings.switch_to(server);
        }
        if let Some(model) = &switch.model {
            let endpoint = match self.settings.endpoint_of(model) {
                Ok(endpoint) => resolve_key(io, endpoint).await,
                Err(error) => Err(Abort::Failed(format!("{error:#}"))),
            };
            match endpoint.and_then(|endpoint| self.connect(io, endpoint)) {
                Ok(()) => {}
                Err(Abort::Failed(cause)) => {
                    answer.give(Err(cause));
                    return Ok(());
                }
                Err(abort) => {
                    answer.give(Err(t!("command-cancelled")));
                    return Err(abort);
                }
            }
        }
        self.settings.protocol = switch.protocol.unwrap_or(self.settings.protocol);
        self.settings.think = switch.think.unwrap_or(self.settings.think);
        if let Some(model) = &mut self.current {
            model.set_think(self.settings.think);
            model.set_protocol(self.settings.protocol);
            let info = model.info();
            let to = match switch.think {
                Some(think) => format!("think {}", think.name()),
                None => format!("{}, protocol {}", info.name, self.settings.protocol.name()),
            };
            io.journal.show(Delta::Model(info.into()));
            if io.inbox.status().is_busy {
                io.journal.record(Event::Intervened(Intervention::Switch { to }))?;
            }
        }
        answer.give(Ok(()));
        Ok(())
    }

    fn connect(&mut self, io: &mut AgentIo, endpoint: Endpoint) -> Result<(), Abort> {
        let backend = crate::engine::backend(endpoint.clone(), &self.settings)
            .map_err(|error| Abort::Failed(format!("{error:#}")))?;
        backend.report_to(Arc::new(io.journal.deltas()));
        let reads_ahead = backend.reads_ahead();
        self.settings.endpoint = Some(endpoint);
        self.current =
            Some(ModelSession::new(backend, self.settings.clone(), Arc::clone(&self.workspace)));
        io.journal.refresh_keys();
        io.inbox
            .update_status(|status| (status.has_model, status.reads_ahead) = (true, reads_ahead));
        Ok(())
    }
}

/// Runs the command that prints the key, if there is one. Between turns the front end waits for
/// that as it would for a turn, so that Esc can end it.
async fn resolve_key(io: &mut AgentIo, endpoint: Endpoint) -> Result<Endpoint, Abort> {
    if endpoint.key_command.is_none() {
        return Ok(endpoint);
    }
    let is_between_turns = !io.inbox.status().is_busy;
    if is_between_turns {
        io.inbox.begin_turn();
        io.journal.show(Delta::Unlocking);
    }
    let resolved = io.inbox.deferring_commands(crate::process::resolve_key(endpoint)).await;
    let resolved =
        resolved.and_then(|resolved| resolved.map_err(|error| Abort::Failed(format!("{error:#}"))));
    if is_between_turns {
        let (ending, message) = match &resolved {
            Ok(_) => (Ending::Answered, String::new()),
            Err(Abort::Failed(cause)) => (Ending::Failed, cause.clone()),
            Err(_) => (Ending::Cancelled, String::new()),
        };
        io.inbox.end_turn();
        io.journal.send(Event::End { ending, message, reason: None });
    }
    resolved
}
