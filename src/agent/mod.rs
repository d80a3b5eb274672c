//! The agent: what it is made of, and how it takes work from the front end. `turn` has the loop.

mod act;
mod ask;
mod attach;
mod briefing;
mod by_hand;
mod context;
mod conventions;
mod conversation;
mod counter;
mod debugger;
mod excerpt;
mod facts;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod guard;
mod inbox;
mod journal;
mod live;
mod memory;
mod named;
mod opening;
mod outcome;
mod parse;
mod preview;
mod protocol;
mod reading;
mod replay;
mod restorations;
mod resume;
mod retry;
mod rewrite;
mod snapshot;
mod stop;
mod summary;
mod turn;

use std::collections::{HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

pub use by_hand::Errand;
pub use debugger::Breakpoint;
pub use replay::{Difference, Replayed};

use crate::bus::{AgentEnd, Decision, Delta, Event};
use crate::code::Map;
use crate::config::Settings;
use crate::mcp::Servers;
use crate::model::{Capabilities, Client, ModelError};
use crate::policy::Policy;
use crate::process::{Jobs, Sandbox};
use crate::session::Log;
use crate::undo::ChangeLog;

use crate::workspace::Workspace;
use counter::Counter;
use debugger::Debugger;
use guard::Guard;
use inbox::{Inbox, Work};
use journal::Journal;
use protocol::Refused;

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
    pub change_log: Arc<ChangeLog>,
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
    change_log: Arc<ChangeLog>,
    map: Arc<Map>,
    jobs: Jobs,
    servers: Servers,
    by_hand: bool,
    client: Client,
    /// `None` until the server has said.
    facts: Option<Capabilities>,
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
enum Abort {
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

impl From<ModelError> for Abort {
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
            change_log: parts.change_log,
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
                    Some(_) => drop(self.adopt_switch().await),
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
}
