//! The agent's status as it has reported it, and the commands that it has not answered yet.

use std::collections::BTreeMap;

use crate::bus::{
    AgentStatus, Command, CommandId, CommandSender, DebuggerState, Preparation, ServerStatus,
};
use crate::ui::layer::Owner;

/// What the screen is waiting for while a command is unanswered.
#[derive(Clone, Copy, PartialEq)]
pub enum Awaited {
    /// The start of a turn.
    Turn,
    /// The switch to the first model, which the agent may yet refuse.
    FirstModel,
    Nothing,
}

/// The screen's link to the agent.
pub struct AgentState {
    commands: CommandSender,
    status: AgentStatus,
    debugger: DebuggerState,
    /// What the engine is doing ahead of a reply.
    pub preparation: Option<Preparation>,
    /// What has come of starting each MCP server.
    pub servers: Vec<ServerStatus>,
    unanswered: BTreeMap<CommandId, (Owner, Awaited)>,
}

impl AgentState {
    pub fn new(commands: CommandSender, status: AgentStatus) -> Self {
        Self {
            commands,
            status,
            debugger: DebuggerState::default(),
            preparation: None,
            servers: Vec::new(),
            unanswered: BTreeMap::new(),
        }
    }

    pub fn status(&self) -> AgentStatus {
        self.status
    }

    pub fn debugger(&self) -> &DebuggerState {
        &self.debugger
    }

    pub fn awaits(&self, wanted: Awaited) -> bool {
        self.unanswered.values().any(|(_, awaited)| *awaited == wanted)
    }

    /// Sends a command for `owner`. The channel is unbounded, so this never waits.
    pub fn send(&mut self, owner: Owner, command: Command) {
        let awaited = match command {
            Command::Prompt(_) | Command::Proceed | Command::Shell(_) | Command::Compact => {
                Awaited::Turn
            }
            Command::Commit { .. } | Command::Expand(_) => Awaited::Turn,
            Command::Switch(_) if !self.status.has_model => Awaited::FirstModel,
            _ => Awaited::Nothing,
        };
        self.unanswered.insert(self.commands.send(command), (owner, awaited));
    }

    pub fn set_status(&mut self, status: AgentStatus) {
        self.status = status;
    }

    /// Takes the debugger's new state. Returns whether the breakpoints have changed.
    pub fn set_debugger(&mut self, debugger: DebuggerState) -> bool {
        std::mem::replace(&mut self.debugger, debugger).breakpoints != self.debugger.breakpoints
    }

    /// Notes the answer to a command. Returns who sent it, and what for.
    pub fn answered(&mut self, id: CommandId) -> Option<(Owner, Awaited)> {
        self.unanswered.remove(&id)
    }
}
