//! The loop: ask the model, act on its reply, and go round until it answers.

mod act;
mod ask;
mod briefing;
mod context;
mod conversation;
mod draft;
mod guard;
mod inbox;
mod journal;
mod live;
mod memory;
mod parse;
mod protocol;
mod reading;
mod retry;
mod rewrite;
mod setup;

use std::sync::Arc;

use crate::bus::{AgentEnd, Command, Delta, Ending, Event, Finish, ModelInfo, Reply};
use crate::code::Map;
use crate::config::Settings;
use crate::history::History;
use crate::mcp::Servers;
use crate::model::{Client, Facts, ModelError};
use crate::policy::Policy;
use crate::process::{Jobs, Sandbox};
use crate::session::Log;
use crate::tools::{self, Call, Repairs};
use crate::workspace::Workspace;
use context::Counter;
use guard::{Finding, Guard};
use inbox::Inbox;
use journal::Journal;
use protocol::{Protocol, Refused};
use reading::Intent;

/// What an agent is made from.
pub struct Parts {
    pub settings: Settings,
    pub step_mode: bool,
    pub policy: Policy,
    /// For the commands that run unasked.
    pub sandbox: Option<Sandbox>,
    pub workspace: Arc<Workspace>,
    pub history: Arc<History>,
    pub map: Arc<Map>,
    pub log: Log,
    /// The events of the session that this one goes on from.
    pub events: Vec<Event>,
}

/// One call, made by the user in place of a model.
pub struct Errand {
    pub tool: String,
    pub arguments: serde_json::Map<String, serde_json::Value>,
}

pub struct Agent {
    settings: Settings,
    step_mode: bool,
    policy: Policy,
    sandbox: Option<Sandbox>,
    workspace: Arc<Workspace>,
    history: Arc<History>,
    map: Arc<Map>,
    jobs: Jobs,
    servers: Servers,
    by_hand: bool,
    client: Client,
    /// `None` until the server has said.
    facts: Option<Facts>,
    refused: Refused,
    /// What an overflow has shown the window to be, in tokens as we count them.
    found_window: Option<u32>,
    counter: Counter,
    journal: Journal,
    inbox: Inbox,
}

/// Why a turn ends without an answer.
enum Stop {
    Cancelled,
    /// The cause, as part of a sentence.
    Guard(String),
    Failed(String),
    /// With the model's reason.
    GaveUp(String),
}

impl From<ModelError> for Stop {
    fn from(error: ModelError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Agent {
    pub fn new(parts: Parts, client: Client, bus: AgentEnd) -> Self {
        let journal = Journal::new(parts.log, &parts.events, bus.events.clone());
        let jobs =
            Jobs::new(parts.settings.data_folder.clone(), journal.conversation().jobs, bus.events);
        Self {
            map: parts.map,
            servers: Servers::new(parts.settings.mcp.clone(), parts.workspace.root().into()),
            by_hand: false,
            settings: parts.settings,
            step_mode: parts.step_mode,
            policy: parts.policy,
            sandbox: parts.sandbox,
            workspace: parts.workspace,
            history: parts.history,
            client,
            facts: None,
            refused: Refused::default(),
            found_window: None,
            counter: Counter::default(),
            journal,
            inbox: Inbox::new(bus.commands, jobs.clone()),
            jobs,
        }
    }

    /// Runs the `errand`, or else takes prompts until the front end goes away. Says what is left running.
    pub async fn serve(mut self, errand: Option<Errand>) -> Vec<String> {
        self.servers.start();
        match errand {
            Some(errand) => {
                let outcome = self.run_errand(errand).await;
                self.end_turn(outcome, &Guard::default());
            }
            None => self.take_prompts().await,
        }
        self.jobs.shut_down().await
    }

    async fn run_errand(&mut self, Errand { tool, arguments }: Errand) -> Result<(), Stop> {
        self.by_hand = true;
        let text = format!("by hand: {tool} {}", serde_json::json!(arguments));
        self.settle_tools().await?;
        let call = Call::check(&tool, Vec::new(), arguments, &mut Repairs::default())
            .map_err(|it| Stop::Failed(it.text))?;
        let step = self.journal.conversation().steps.saturating_add(1);
        let reply = Reply { finish: Finish::Complete, ..Reply::default() };
        let opening = [
            Event::Prompt { text },
            Event::Request { step, nth: 1, limit: 1 },
            Event::Reply(reply),
        ];
        opening.into_iter().try_for_each(|event| self.journal.record(event))?;
        self.act(format!("call_{step}_1"), call, 1).await
    }

    async fn take_prompts(&mut self) {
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
        let mut guard = Guard::default();
        let outcome = self.work(prompt, &mut guard).await;
        self.end_turn(outcome, &guard);
    }

    fn end_turn(&mut self, outcome: Result<(), Stop>, guard: &Guard) {
        let (ending, message) = match outcome {
            Ok(()) => (Ending::Answered, String::new()),
            Err(Stop::Cancelled) => (Ending::Cancelled, String::new()),
            Err(Stop::Guard(cause)) => (Ending::Stopped, guard.report(&cause)),
            Err(Stop::GaveUp(reason)) => (
                Ending::Failed,
                guard.surrender(&reason, self.journal.conversation().turn().next()),
            ),
            Err(Stop::Failed(message)) => (Ending::Failed, message),
        };
        self.journal.close(Event::End { ending, message });
    }

    async fn work(&mut self, text: String, guard: &mut Guard) -> Result<(), Stop> {
        self.journal.record(Event::Prompt { text })?;
        self.adopt_permissions()?;
        self.tell_of_restorations()?;
        for nth in 1..=self.settings.max_steps {
            guard.steps += 1;
            let (intents, finish) = self.ask(nth).await?;
            let (mut acted, calls) = (false, intents.len());
            for intent in intents {
                match intent {
                    Intent::Answer(text) => return self.answer(text, finish, guard),
                    Intent::Fault(text, call) => {
                        self.journal.record(Event::Correction { text, call })?
                    }
                    Intent::Write(path, objection) => self.ask_for_content(path, objection)?,
                    Intent::Call(id, call) => {
                        acted = true;
                        self.act(id, call, calls).await?;
                    }
                }
            }
            self.inbox.check()?;
            let finding =
                self.journal.conversation().turn().next().map(|step| guard.after(step, acted));
            match finding {
                Some(Finding::Stop(cause)) => return Err(Stop::Guard(cause)),
                Some(Finding::Warn(text)) => {
                    self.journal.record(Event::Correction { text, call: None })?
                }
                Some(Finding::Fine) | None => {}
            }
        }
        Err(Stop::Guard("there was no answer within the step limit (--max-steps)".into()))
    }

    /// The model would otherwise build on changes that the user has undone.
    fn tell_of_restorations(&mut self) -> Result<(), Stop> {
        let conversation = self.journal.conversation();
        let session = self.journal.session();
        let untold = (conversation.turns > 1)
            .then(|| self.history.restorations(session, conversation.restorations));
        let mut texts =
            untold.into_iter().flatten().map(|(cause, change)| act::restoration(cause, &change));
        texts.try_for_each(|text| self.journal.record(Event::Restored { text }))
    }

    fn answer(&mut self, text: String, finish: Finish, guard: &Guard) -> Result<(), Stop> {
        self.journal.record(Event::Answer { text })?;
        if guard.only_failed_to_write() {
            self.journal.record(Event::Warning {
                text: "The model's edits failed, and no file was changed.".into(),
            })?;
        }
        match finish {
            Finish::Length => Err(Stop::Guard(
                "the answer was cut off at the length limit (--context, max_output)".into(),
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

    fn protocol(&self) -> (Protocol, String) {
        Protocol::choose(self.settings.protocol, &self.facts(), self.refused)
    }

    fn facts(&self) -> Facts {
        self.facts.clone().unwrap_or_default()
    }

    /// The window as the user or the server gives it.
    fn stated_window(&self) -> Option<u32> {
        let facts = self.facts();
        let wanted = self.settings.context.or(facts.window)?;
        Some(wanted.min(facts.largest_window.unwrap_or(u32::MAX)))
    }

    fn window(&self) -> Option<u32> {
        self.stated_window().into_iter().chain(self.found_window).min()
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
            reason,
            mcp_tools: tools::all().filter(|it| it.is_remote).map(|it| it.name.into()).collect(),
        }
    }
}
