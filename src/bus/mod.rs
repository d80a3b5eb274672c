//! All that the agent and a front end know of each other: commands one way, events the other.
//!
//! The channels are unbounded so that neither side ever waits for the other. What flows through
//! them is bounded at its source: a reply has a size limit, and command output is sampled.

mod event;
mod job;
mod proposal;
mod reply;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use event::{Action, Briefing, Delta, Ending, Event, Goal, ModelInfo, Progress, Seen, Side};
pub use job::{Colour, Ink, InkedLine, JobCommand, JobState, JobView};
pub use proposal::{Choice, Decider, Decision, Proposal, Run, Target, Verdict};
pub use reply::{Finish, Reply, ToolCall, Usage};

pub use crate::config::Approve;
pub use crate::history::{Cause, Plan, Wish};
pub use crate::workspace::{CONTEXT, Change, DiffRow, FileChange, Part, edits};

#[derive(Debug, PartialEq)]
pub enum Command {
    Prompt(String),
    /// Answers the proposal with its id. One for any other id is ignored.
    Decide(Decision),
    /// Counts from the next proposal on.
    Approve(Approve),
    /// Lets commands that start so run unasked.
    Allow {
        prefix: crate::shell::Prefix,
        for_good: bool,
    },
    /// For the model, at its next step. If the turn ends first, it is dropped.
    Say(String),
    /// Answers the model's question.
    Reply(String),
    /// For the command with this serial.
    Job(u32, JobCommand),
    /// Goes on from a stop in step mode.
    Continue,
    Cancel,
}

/// Closing either end means "stop": the agent cancels its turn and exits.
pub struct FrontEnd {
    pub commands: UnboundedSender<Command>,
    pub events: UnboundedReceiver<Event>,
}

pub struct AgentEnd {
    pub commands: UnboundedReceiver<Command>,
    pub events: UnboundedSender<Event>,
}

pub fn connect() -> (FrontEnd, AgentEnd) {
    let (commands, agent_commands) = unbounded_channel();
    let (agent_events, events) = unbounded_channel();
    let agent = AgentEnd { commands: agent_commands, events: agent_events };
    (FrontEnd { commands, events }, agent)
}

/// Something about past work. It is answered even while a turn runs, or with no model.
#[derive(Debug, PartialEq)]
pub enum Query {
    Sessions,
    Trace(String),
    Plan(Wish),
    CarryOut(Plan),
    StoreSize,
}

#[derive(Debug)]
pub enum Found {
    Sessions(Vec<SessionSummary>),
    Trace(Vec<Event>),
    Plan(Plan),
    /// For the user.
    Said(String),
}

#[derive(Clone, Debug)]
pub struct SessionSummary {
    pub id: String,
    pub project: String,
    /// The first prompt.
    pub task: String,
    pub updated: jiff::Timestamp,
}

impl SessionSummary {
    pub fn local_time(&self) -> String {
        let local = self.updated.to_zoned_datetime(jiff::tz::TimeZone::system());
        local.strftime("%Y-%m-%d %H:%M").to_string()
    }
}
