//! A stop for the user, and what they do during it.

use super::inbox::Work;
use super::{Abort, Agent};
use crate::bus::{Delta, Ending, Event, Intervention, Point, Stop};
use crate::config::Endpoint;
use crate::model::Client;
use crate::tools::Call;

/// How a stop ahead of an action ends, if the step goes on.
pub enum Release {
    Run,
    /// The user has edited the call.
    RunInstead(Call),
    Skip,
}

impl Agent {
    /// Waits for the user ahead of a call of `tool`, or else ahead of the next request.
    pub(super) async fn stop(&mut self, tool: Option<&str>, why: String) -> Result<Release, Abort> {
        if !self.policy.attended {
            return Err(Abort::Guard(why));
        }
        let steps = self.journal.conversation().steps;
        let (before, step) = if tool.is_some() {
            (Point::Action, steps)
        } else {
            (Point::Request, steps.saturating_add(1))
        };
        self.journal.record(Event::Paused(Stop { before, step, why }))?;
        let mut release = Release::Run;
        let outcome = loop {
            let intervention = match self.inbox.at_stop().await? {
                Work::Continue => break Ok(release),
                Work::Intervene(intervention) => intervention,
                Work::Switch | Work::Turn(_) | Work::Open(_) | Work::Shell(_) | Work::Compact => {
                    self.adopt_switch().await?;
                    continue;
                }
            };
            let vetted = match (&intervention, tool) {
                (Intervention::Skip, Some(_)) => {
                    self.journal.record(Event::Intervened(intervention))?;
                    break Ok(Release::Skip);
                }
                (Intervention::Again { .. }, _)
                    if self.journal.conversation().turn().next().is_some() =>
                {
                    break Err(Abort::Again);
                }
                (Intervention::Call { args }, Some(tool)) => Call::of(tool, args).map(|call| {
                    let args = call.args.clone();
                    release = Release::RunInstead(call);
                    Intervention::Call { args }
                }),
                (Intervention::Observation { id, .. }, _)
                    if self.journal.conversation().is_unsent(id) =>
                {
                    Ok(intervention)
                }
                (Intervention::Note { .. }, _) => Ok(intervention),
                _ => Err("That cannot be done at this stop.".into()),
            };
            match vetted {
                Ok(intervention) => {
                    if let Intervention::Note { text } = &intervention {
                        self.mentions.extend(super::attach::mentions(text));
                    }
                    self.journal.record(Event::Intervened(intervention))?
                }
                Err(objection) => self.journal.show(Delta::CommandRejected(objection)),
            }
        };
        self.journal.record(Event::Continued).and(outcome)
    }

    /// A reply that has had an effect stays, or the model would not know of that.
    pub(super) fn ask_again(&mut self) -> Result<(), Abort> {
        let withdrawn =
            self.journal.conversation().turn().next().is_some_and(|step| !step.had_effect());
        self.journal.record(Event::Intervened(Intervention::Again { withdrawn }))
    }

    /// Runs the command that prints the key, if there is one. Between turns the front end waits for
    /// that as it would for a turn, so that Esc can end it. The inner error is for the user.
    async fn unlock(&mut self, endpoint: Endpoint) -> Result<anyhow::Result<Endpoint>, Abort> {
        if endpoint.key_command.is_none() {
            return Ok(Ok(endpoint));
        } else if !self.in_turn {
            self.inbox.begin_turn();
            self.journal.show(Delta::Unlocking);
        }
        let unlocking = crate::process::resolve_key(endpoint);
        let unlocked = self.inbox.unless_cancelled_keeping_commands(unlocking).await;
        if !self.in_turn {
            let (ending, message) = match &unlocked {
                Ok(Ok(_)) => (Ending::Answered, String::new()),
                Ok(Err(error)) => (Ending::Failed, format!("{error:#}")),
                Err(_) => (Ending::Cancelled, String::new()),
            };
            self.journal.send(Event::End { ending, message });
        }
        unlocked
    }

    /// Turns to the model and the protocol that the user has asked for, if they have.
    pub(super) async fn adopt_switch(&mut self) -> Result<(), Abort> {
        for switch in self.inbox.switches() {
            switch.server.iter().for_each(|server| self.settings.turn_to(server));
            let endpoint = match switch.model.map(|model| self.settings.endpoint_of(&model)) {
                Some(Ok(endpoint)) => Some(self.unlock(endpoint).await?),
                other => other,
            };
            match endpoint.transpose() {
                Ok(None) => {}
                Ok(Some(endpoint)) => {
                    self.client = Client::new(endpoint.clone(), &self.settings);
                    self.settings.endpoint = Some(endpoint);
                    (self.facts, self.found_window, self.refused, self.counter) =
                        Default::default();
                    self.has_inquired = false;
                    self.journal.refresh_keys();
                }
                Err(error) => {
                    self.journal.show(Delta::CommandRejected(format!("{error:#}")));
                    continue;
                }
            }
            self.settings.protocol = switch.protocol.unwrap_or(self.settings.protocol);
            self.journal.show(Delta::Model(self.model_info()));
            if self.in_turn {
                let to = format!(
                    "{}, protocol {}",
                    self.client.endpoint().model,
                    self.settings.protocol.name()
                );
                self.journal.record(Event::Intervened(Intervention::Switch { to }))?;
            }
        }
        Ok(())
    }
}
