//! What a front end can ask an agent to do.

use serde_json::{Map, Value};

use super::{
    Approve, CommitScope, Control, Decision, Expansion, Intervention, JobCommand, LspCommand,
    Switch,
};
use crate::shell::Prefix;

/// Commands are numbered from 1, in the order in which they are sent.
pub type CommandId = u64;

/// A request to the agent. Each is answered by one [`super::Delta::Answered`].
#[derive(Debug, PartialEq)]
pub enum Command {
    /// Begins a turn.
    Prompt(String),
    /// Gives the next prompt a picture that is in no file.
    Attach { name: String, base64: String },
    /// Begins a turn with a saved prompt or a skill.
    Expand(Expansion),
    /// Tells of the prompt that is being typed, so that the model can begin to read. `None` stops that.
    Draft(Option<String>),
    /// Answers the proposal with its id. One for any other id is rejected.
    Decide(Decision),
    /// Sets the approval mode, from the next proposal on.
    Approve(Approve),
    /// Lets commands that start with `prefix` run without approval.
    Allow { prefix: Prefix, for_good: bool },
    /// Lets pages of `host` be fetched without approval.
    AllowHost { host: String, for_good: bool },
    /// Gives the model a message at its next step. If the turn ends first, the message is dropped.
    Say(String),
    /// Answers the model's question.
    Reply(String),
    /// Steers the running command that has this serial.
    Job(u32, JobCommand),
    /// Asks something of the language servers. What they find comes as [`super::Delta::Lsp`].
    Lsp(LspCommand),
    /// Changes where the debugger stops.
    Control(Control),
    /// Switches to another model or protocol.
    Switch(Switch),
    /// Changes a step while the debugger has stopped it.
    Intervene(Intervention),
    /// Goes on from a stop.
    Continue,
    /// Goes on with a turn that ended unanswered, with no new prompt.
    Proceed,
    /// Leaves this session for the one with this id, or else for a new one.
    Open(Option<String>),
    /// Runs a shell command that the user has typed.
    Shell(String),
    /// Proposes a commit of what the model has changed. With no `message`, the model writes one.
    Commit { scope: CommitScope, message: Option<String> },
    /// Calls a tool as the model would, and asks no model.
    CallTool { tool: String, arguments: Map<String, Value> },
    /// Sets whether the model may only read, from the next proposal on.
    SetPlanMode(bool),
    /// Loads the hooks again, and starts the MCP servers afresh, as the user has trusted some or signed in.
    Reload,
    /// Summarises the conversation now.
    Compact,
    /// Ends the current turn.
    Cancel,
}

impl Command {
    /// Whether it bears on the requests to the model, which an external agent makes by itself.
    pub fn needs_own_loop(&self) -> bool {
        use Control::{Break, StepMode, Stepping};
        matches!(
            self,
            Self::Switch(_)
                | Self::Compact
                | Self::Intervene(_)
                | Self::Control(Stepping(true) | StepMode(true) | Break(_))
        )
    }
}
