//! The loop: ask the model, act on its reply, and go round until it answers.

mod act;
mod ask;
mod attach;
mod briefing;
mod by_hand;
mod context;
mod conventions;
mod conversation;
mod debugger;
mod draft;
mod guard;
mod halt;
mod inbox;
mod journal;
mod live;
mod memory;
mod parse;
mod protocol;
mod reading;
mod replay;
mod resume;
mod retry;
mod rewrite;
mod setup;
mod snapshot;

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

pub use by_hand::Errand;
pub use debugger::Breakpoint;
pub use replay::{Difference, Replayed};

use crate::bus::{AgentEnd, Decision, Delta, Ending, Event, Finish, ModelInfo};
use crate::code::Map;
use crate::config::Settings;
use crate::history::History;
use crate::mcp::Servers;
use crate::model::{Client, Facts, ModelError};
use crate::policy::Policy;
use crate::process::{Jobs, Sandbox};
use crate::session::Log;
use crate::tools;
use crate::workspace::Workspace;
use context::Counter;
use debugger::{Debugger, Trouble};
use guard::{Finding, Guard};
use inbox::{Inbox, Work};
use journal::Journal;
use protocol::{Protocol, Refused};
use reading::Intent;
use resume::Unfinished;
use snapshot::Snapshot;

/// What an agent is made from.
pub struct Parts {
    pub settings: Settings,
    pub step_mode: bool,
    pub breakpoints: Vec<Breakpoint>,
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

pub struct Agent {
    settings: Settings,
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
    has_inquired: bool,
    refused: Refused,
    /// What an overflow has shown the window to be, in tokens as we count them.
    found_window: Option<u32>,
    counter: Counter,
    journal: Journal,
    inbox: Inbox,
    in_turn: bool,
    snapshot: Snapshot,
    unfinished: Option<Unfinished>,
    /// The files that the user has named with an @ since the latest request.
    mentions: Vec<String>,
    /// For conventions, in this turn.
    looked_in: HashSet<PathBuf>,
    /// In a replay, the decisions on the current action.
    recorded: Option<VecDeque<Decision>>,
}

/// Why a turn ends without an answer.
enum Stop {
    Cancelled,
    /// The cause, as part of a sentence.
    Guard(String),
    Failed(String),
    /// With the model's reason.
    GaveUp(String),
    /// The user has left in the middle of a review. The turn stays open for them.
    Left,
    /// Only the step ends: the user wants the model asked anew.
    Again,
}

#[derive(PartialEq)]
enum Next {
    Answered,
    Step,
    /// A step that the user has just asked for.
    Again,
}

impl From<ModelError> for Stop {
    fn from(error: ModelError) -> Self {
        Self::Failed(error.to_string())
    }
}

impl Agent {
    pub fn new(parts: Parts, client: Client, bus: AgentEnd) -> Self {
        let journal = Journal::new(parts.log, &parts.events, bus.events.clone());
        let debugger = Debugger::new(parts.step_mode, parts.breakpoints, bus.events.clone());
        let jobs =
            Jobs::new(parts.settings.data_folder.clone(), journal.conversation().jobs, bus.events);
        Self {
            map: parts.map,
            servers: Servers::new(parts.settings.mcp.clone(), parts.workspace.root().into()),
            by_hand: false,
            settings: parts.settings,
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
            inbox: Inbox::new(bus.commands, jobs.clone(), debugger),
            has_inquired: false,
            in_turn: false,
            snapshot: Snapshot::Settled,
            unfinished: Unfinished::find(&parts.events),
            recorded: None,
            mentions: Vec::new(),
            looked_in: HashSet::new(),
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
        self.map.abandon();
        self.jobs.shut_down().await
    }

    async fn take_prompts(&mut self) {
        loop {
            let has_model = self.settings.endpoint.is_some();
            if has_model && self.unfinished.is_some() {
                self.turn(None).await;
            }
            tokio::select! {
                biased;
                work = self.inbox.work() => match work {
                    Some(Work::Turn(prompt)) => self.turn(prompt).await,
                    Some(Work::Open(id)) => self.open(id.as_deref()),
                    Some(Work::Shell(command)) => self.interlude(Some(command)).await,
                    Some(Work::Compact) => self.interlude(None).await,
                    Some(_) => drop(self.adopt_switch()),
                    None => return,
                },
                // Done while the user types, so that the first prompt does not wait for it.
                facts = self.client.facts(), if has_model && !self.has_inquired => {
                    (self.facts, self.has_inquired) = (facts, true);
                    self.journal.show(Delta::Model(self.model_info()));
                }
            }
        }
    }

    /// With no prompt, the latest turn goes on.
    async fn turn(&mut self, prompt: Option<String>) {
        if prompt.is_none() && !self.journal.conversation().is_open() {
            let message = "There is no unanswered turn to go on with. Send a prompt.".into();
            return self.journal.send(Event::End { ending: Ending::Stopped, message });
        }
        self.inbox.begin_turn();
        (self.in_turn, self.snapshot) = (true, Snapshot::Wanted);
        let mut guard = Guard::default();
        let outcome = self.work(prompt, &mut guard).await;
        if !matches!(outcome, Err(Stop::Left)) {
            self.settle_snapshot().await;
        }
        self.in_turn = false;
        self.inbox.debugger.end_turn();
        self.end_turn(outcome, &guard);
    }

    /// The user's own command, or else a summary.
    async fn interlude(&mut self, command: Option<String>) {
        self.inbox.begin_turn();
        let outcome = match command {
            Some(command) => self.run_typed(command).await,
            None => self.compact().await,
        };
        self.end_turn(outcome, &Guard::default());
    }

    fn end_turn(&mut self, outcome: Result<(), Stop>, guard: &Guard) {
        let (ending, message) = match outcome {
            Ok(()) => (Ending::Answered, String::new()),
            Err(Stop::Left) => return,
            Err(Stop::Cancelled | Stop::Again) => (Ending::Cancelled, String::new()),
            Err(Stop::Guard(cause)) => (Ending::Stopped, guard.report(&cause)),
            Err(Stop::GaveUp(reason)) => (
                Ending::Failed,
                guard.surrender(&reason, self.journal.conversation().turn().next()),
            ),
            Err(Stop::Failed(message)) => (Ending::Failed, message),
        };
        self.journal.close(Event::End { ending, message });
    }

    async fn work(&mut self, prompt: Option<String>, guard: &mut Guard) -> Result<(), Stop> {
        self.mentions = prompt.as_deref().map(attach::mentions).unwrap_or_default();
        self.journal.record(prompt.map_or(Event::Resumed, |text| Event::Prompt { text }))?;
        self.adopt_permissions()?;
        let mut again = false;
        if let Some(unfinished) = self.unfinished.take() {
            let intents = self.finish(unfinished).await?;
            again = self.follow(intents, Finish::Complete, guard).await? == Next::Again;
        }
        self.tell_of_restorations()?;
        for nth in 1..=self.settings.max_steps {
            let (intents, finish) = self.ask(nth, again).await?;
            guard.steps += 1;
            match self.follow(intents, finish, guard).await? {
                Next::Answered => return Ok(()),
                next => again = next == Next::Again,
            }
        }
        Err(Stop::Guard("there was no answer within the step limit (--max-steps)".into()))
    }

    /// Does what a reply asks for, and has the guard judge that.
    async fn follow(
        &mut self,
        intents: Vec<Intent>,
        finish: Finish,
        guard: &mut Guard,
    ) -> Result<Next, Stop> {
        let (mut acted, calls) = (intents.is_empty(), intents.len());
        for intent in intents {
            match intent {
                Intent::Answer(text) => {
                    return self.answer(text, finish, guard).map(|()| Next::Answered);
                }
                Intent::Fault(text, call) => {
                    self.inbox.debugger.notice(Trouble::Error, &text);
                    self.journal.record(Event::Correction { text, call })?
                }
                Intent::Write(path, objection) => self
                    .content_request(path, objection)
                    .into_iter()
                    .try_for_each(|event| self.journal.record(event))?,
                Intent::Call(id, call) => match self.act(id, call, calls).await {
                    Err(Stop::Again) => return self.ask_again().map(|()| Next::Again),
                    other => acted = other.map(|()| true)?,
                },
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
        Ok(Next::Step)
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
            price: self.settings.prices.get(&endpoint.model).copied(),
            mcp_tools: tools::all().filter(|it| it.is_remote).map(|it| it.name.into()).collect(),
        }
    }
}
