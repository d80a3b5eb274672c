//! All that the agent and a front end know of each other: commands one way, events the other.
//!
//! The channels are unbounded so that neither side ever waits for the other. What flows through
//! them is bounded at its source: a reply has a size limit, and command output is sampled.

mod action;
mod adaptation;
mod blame;
mod check;
mod command;
mod context;
mod debug;
mod delta;
mod diagnostics;
mod event;
mod extension;
mod focus;
mod item;
mod job;
mod lazy_text;
mod note;
mod observation;
mod preparation;
mod profile;
mod proposal;
mod query;
mod reply;
mod sampling;
mod sent;
mod setup;
mod test_run;
mod turn;
mod turn_state;

use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

pub use action::Action;
pub use adaptation::Adaptation;
pub use blame::{Author, Bisection, Blame, CallId};
pub use check::{Check, Try, Watched};
pub use command::{Command, CommandId};
pub use context::{
    AgentInfo, Briefing, Goal, ModelInfo, Progress, ProtocolReason, Restoration, Seen, Surroundings,
};
pub use debug::{Control, DebuggerState, Intervention, Point, Stop, Switch};
pub use delta::{Delta, Side};
pub use diagnostics::{CheckState, Diagnostic, LanguageServer, LspCommand, LspUpdate};
pub use event::{Ending, Event, Fork, Import};
pub use extension::{
    Expansion, HookEvent, HookRun, HookVerdict, PromptPart, SentSkill, ServerPrompt, ServerStatus,
    Skill, TrustQuestion,
};
pub use focus::{Alternative, Clue, Defect, Extent, Focus, Piece, Site, Wanted};
pub use item::Item;
pub use job::{Colour, JobCommand, JobState, JobView, StyledLine, TextStyle};
pub use lazy_text::LazyText;
pub use note::Kind;
pub use observation::{CommandState, Detail, Hit, Observation, Status, is_masked};
pub use preparation::{Preparation, Stage};
pub use profile::{CacheBreak, Order, Profile, Share};
pub use proposal::{
    Caution, Choice, Commit, Decider, Decision, Proposal, ReadReason, Run, Scope, Target, Verdict,
};
pub use query::{
    Comparison, Digest, Filter, Place, Query, QueryResult, Rewind, Search, SessionSummary,
};
pub use reply::{Finish, Reply, Token, ToolCall, Usage};
pub use sampling::{Group, Resampled, Sampling, Trial, Variant};
pub use sent::{Segment, Sent, TokenBreakdown};
pub use setup::{Consent, Form, InputKind, Offer, ProgressHandle, SetupOutcome, SetupStep};
pub use test_run::TestRun;
pub use turn::{AgentStatus, Outcome, StopReason, Unusable};
pub use turn_state::{TurnState, ends_in_plan_mode};

pub use crate::config::{Approve, Price, ProtocolChoice, Think};
pub use crate::picture::{Picture, PlacedPicture};
pub use crate::undo::{Cause, CommitScope, Fate, Home, RestoreKind, RestorePlan, Undone};
pub use crate::workspace::{Blob, CONTEXT, Change, DiffRow, FileChange, Part, edits};

/// Sends commands, and gives each its id.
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

/// A front end's side of the bus. Closing either end means "stop": the agent cancels its turn and exits.
pub struct FrontEnd {
    pub commands: CommandSender,
    pub events: UnboundedReceiver<Event>,
}

/// An agent's side of the bus.
pub struct AgentEnd {
    pub commands: UnboundedReceiver<(CommandId, Command)>,
    pub events: UnboundedSender<Event>,
}

/// Makes a bus for one agent.
pub fn connect() -> (FrontEnd, AgentEnd) {
    let (commands, agent_commands) = unbounded_channel();
    let (agent_events, events) = unbounded_channel();
    let agent = AgentEnd { commands: agent_commands, events: agent_events };
    (FrontEnd { commands: CommandSender { sender: commands, sent: 0 }, events }, agent)
}
