//! The loop: ask the model, act on its reply, and go round until it answers.

mod act;
mod ask;
mod conversation;
mod draft;
mod inbox;
mod journal;
mod live;
mod protocol;

use std::sync::Arc;

use crate::bus::{AgentEnd, Command, Delta, Ending, Event, Finish, ModelInfo};
use crate::config::Settings;
use crate::model::{Client, Facts, ModelError};
use crate::plain;
use crate::policy::Policy;
use crate::session::Log;
use crate::workspace::Workspace;
use inbox::Inbox;
use journal::Journal;
use protocol::{Intent, Protocol};

/// Replies in a row that nothing could be made of.
const CORRECTION_LIMIT: u32 = 3;

/// What an agent is made from.
pub struct Parts {
    pub settings: Settings,
    pub step_mode: bool,
    pub policy: Policy,
    pub workspace: Workspace,
    pub log: Log,
    /// The events of the session that this one goes on from.
    pub history: Vec<Event>,
}

pub struct Agent {
    settings: Settings,
    step_mode: bool,
    policy: Policy,
    workspace: Arc<Workspace>,
    client: Client,
    /// `None` until the server has said.
    facts: Option<Facts>,
    /// The server turned native tools down, whatever it had said before.
    tools_refused: bool,
    journal: Journal,
    inbox: Inbox,
}

/// Why a turn ends without an answer.
enum Stop {
    Cancelled,
    Guard(String),
    Failed(String),
}

impl From<ModelError> for Stop {
    fn from(error: ModelError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Agent {
    pub fn new(parts: Parts, client: Client, bus: AgentEnd) -> Self {
        Self {
            settings: parts.settings,
            step_mode: parts.step_mode,
            policy: parts.policy,
            workspace: Arc::new(parts.workspace),
            client,
            facts: None,
            tools_refused: false,
            journal: Journal::new(parts.log, &parts.history, bus.events),
            inbox: Inbox::new(bus.commands),
        }
    }

    /// Takes prompts until the front end goes away.
    pub async fn serve(mut self) {
        let mut introduced = false;
        loop {
            tokio::select! {
                biased;
                prompt = self.inbox.prompt() => match prompt {
                    Some(text) => self.turn(text).await,
                    None => return,
                },
                // Done while the user types, so that the first prompt does not wait for it.
                facts = self.client.facts(), if !introduced => {
                    self.facts = facts;
                    self.journal.show(Delta::Model(self.model_info()));
                }
            }
            introduced = true;
        }
    }

    async fn turn(&mut self, prompt: String) {
        self.inbox.begin_turn();
        let (ending, message) = match self.work(prompt).await {
            Ok(()) => (Ending::Answered, String::new()),
            Err(Stop::Cancelled) => (Ending::Cancelled, String::new()),
            Err(Stop::Guard(message)) => (Ending::Stopped, message),
            Err(Stop::Failed(message)) => (Ending::Failed, message),
        };
        self.journal.close(Event::End { ending, message });
    }

    async fn work(&mut self, text: String) -> Result<(), Stop> {
        self.journal.record(Event::Prompt { text })?;
        let mut corrections = 0;
        for nth in 1..=self.settings.max_steps {
            let (intents, finish) = self.ask(nth).await?;
            corrections += 1;
            for intent in intents {
                match intent {
                    Intent::Answer(text) => return self.answer(text, finish),
                    Intent::Fault(text, call) => {
                        self.journal.record(Event::Correction { text, call })?
                    }
                    Intent::Call(id, call) => {
                        corrections = 0;
                        self.act(id, call).await?;
                    }
                }
            }
            self.inbox.check()?;
            if corrections > CORRECTION_LIMIT {
                return Err(Stop::Guard(format!(
                    "Stopped: {corrections} replies in a row could not be used. Try another \
                     --protocol, or a stronger model."
                )));
            }
        }
        Err(Stop::Guard(format!(
            "Stopped at the limit of {} with no answer. Ask it to go on, or raise --max-steps.",
            plain::counted(self.settings.max_steps as usize, "step")
        )))
    }

    fn answer(&mut self, text: String, finish: Finish) -> Result<(), Stop> {
        self.journal.record(Event::Answer { text })?;
        match finish {
            Finish::Length => Err(Stop::Guard(
                "The answer was cut off at the model's limit. Ask it to go on, or raise \
                 --context or max_output."
                    .into(),
            )),
            _ => Ok(()),
        }
    }

    /// In step mode, waits for the user ahead of `next`.
    async fn pause(&mut self, next: impl FnOnce() -> String) -> Result<(), Stop> {
        self.inbox.check()?;
        if self.step_mode {
            self.journal.show(Delta::Paused(next()));
            self.inbox.wait_for(|command| (command == Command::Continue).then_some(())).await?;
        }
        Ok(())
    }

    fn protocol(&self) -> (Protocol, &'static str) {
        let said = self.facts.as_ref().and_then(|facts| facts.native_tools);
        Protocol::choose(self.settings.protocol, said, self.tools_refused)
    }

    fn window(&self) -> Option<u32> {
        let facts = self.facts.clone().unwrap_or_default();
        let wanted = self.settings.context.or(facts.window)?;
        Some(wanted.min(facts.largest_window.unwrap_or(u32::MAX)))
    }

    fn model_info(&self) -> ModelInfo {
        let (protocol, reason) = self.protocol();
        let endpoint = self.client.endpoint();
        ModelInfo {
            provider: endpoint.provider.to_string(),
            name: endpoint.model.clone(),
            quantization: self.facts.as_ref().and_then(|it| it.quantization.clone()),
            window: self.window(),
            protocol: protocol.name().into(),
            reason: reason.into(),
        }
    }
}
