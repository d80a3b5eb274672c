//! All that the agent and a front end know of each other: commands one way, events the other.
//!
//! The channels are unbounded so that neither side ever waits for the other. What flows through
//! them is bounded at its source: a reply has a size limit, and command output is sampled.

mod action;
mod context;
mod debug;
mod delta;
mod event;
mod job;
mod lazy_text;
mod note;
mod observation;
mod proposal;
mod query;
mod reply;
mod sent;
mod setup;
mod turn;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use action::Action;
pub use context::{Briefing, Goal, ModelInfo, Progress, ProtocolReason, Restoration, Seen};
pub use debug::{Control, DebuggerState, Intervention, Point, Stop, Switch};
pub use delta::{Delta, Side};
pub use event::{Ending, Event, Fork};
pub use job::{Colour, JobCommand, JobState, JobView, StyledLine, TextStyle};
pub use lazy_text::LazyText;
pub use note::Kind;
pub use observation::{CommandState, Detail, Hit, Observation, Status, is_masked};
pub use proposal::{Choice, Decider, Decision, Proposal, ReadReason, Run, Target, Verdict};
pub use query::{
    Comparison, Digest, Filter, Place, Query, QueryResult, Rewind, Search, SessionSummary,
};
pub use reply::{Finish, Reply, ToolCall, Usage};
pub use sent::{Segment, Sent, TokenBreakdown};
pub use setup::{Form, InputKind, Offer, ProgressHandle, SetupOutcome, SetupStep};
pub use turn::{AgentStatus, Outcome, StopReason, TurnState, ends_in_plan_mode};

pub use crate::config::{Approve, Price, ProtocolChoice};
pub use crate::undo::{Cause, Home, RestoreKind, RestorePlan};
pub use crate::workspace::{Blob, CONTEXT, Change, DiffRow, FileChange, Part, edits};

#[derive(Debug, PartialEq)]
pub enum Command {
    Prompt(String),
    /// Answers the proposal with its id. One for any other id is rejected.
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
    Control(Control),
    Switch(Switch),
    /// At a stop.
    Intervene(Intervention),
    /// Goes on from a stop.
    Continue,
    /// Goes on with a turn that ended unanswered, with no new prompt.
    Proceed,
    /// Leaves this session for that one, or else for a new one.
    Open(Option<String>),
    /// The user's own command, to run now.
    Shell(String),
    /// Calls a tool as the model would, and asks no model.
    CallTool {
        tool: String,
        arguments: serde_json::Map<String, serde_json::Value>,
    },
    /// Whether the model may only read. It counts from the next proposal on.
    SetPlanMode(bool),
    /// Summarises the conversation now.
    Compact,
    Cancel,
}

/// Commands are numbered from 1, in the order in which they are sent.
pub type CommandId = u64;

pub struct CommandSender {
    sender: UnboundedSender<(CommandId, Command)>,
    sent: CommandId,
}

impl CommandSender {
    /// Gives the id that the command's [`Delta::Answered`] will have. If the agent is gone, its events end instead.
    pub fn send(&mut self, command: Command) -> CommandId {
        self.sent += 1;
        let _ = self.sender.send((self.sent, command));
        self.sent
    }
}

/// Closing either end means "stop": the agent cancels its turn and exits.
pub struct FrontEnd {
    pub commands: CommandSender,
    pub events: UnboundedReceiver<Event>,
}

pub struct AgentEnd {
    pub commands: UnboundedReceiver<(CommandId, Command)>,
    pub events: UnboundedSender<Event>,
}

pub fn connect() -> (FrontEnd, AgentEnd) {
    let (commands, agent_commands) = unbounded_channel();
    let (agent_events, events) = unbounded_channel();
    let agent = AgentEnd { commands: agent_commands, events: agent_events };
    (FrontEnd { commands: CommandSender { sender: commands, sent: 0 }, events }, agent)
}
