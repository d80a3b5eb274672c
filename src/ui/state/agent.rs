//! The agent's status as it has reported it, and the commands that it has not answered yet.

use crate::bus::{AgentStatus, Command, CommandId, DebuggerState};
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

pub struct AgentState {
    pub status: AgentStatus,
    pub debugger: DebuggerState,
    /// The id of the latest command. The bus numbers commands in the order in which they are sent.
    sent: CommandId,
    unanswered: Vec<(CommandId, Owner, Awaited)>,
}

impl AgentState {
    pub fn new(status: AgentStatus) -> Self {
        Self { status, debugger: DebuggerState::default(), sent: 0, unanswered: Vec::new() }
    }

    pub fn awaits(&self, wanted: Awaited) -> bool {
        self.unanswered.iter().any(|(.., awaited)| *awaited == wanted)
    }

    /// Notes a command that `owner` is sending.
    pub fn sent(&mut self, owner: Owner, command: &Command) {
        let awaited = match command {
            Command::Prompt(_) | Command::Proceed | Command::Shell(_) | Command::Compact => {
                Awaited::Turn
            }
            Command::Switch(_) if !self.status.has_model => Awaited::FirstModel,
            _ => Awaited::Nothing,
        };
        self.sent += 1;
        self.unanswered.push((self.sent, owner, awaited));
    }

    /// Notes the answer to a command. Returns who sent it, and what for.
    pub fn answered(&mut self, id: CommandId) -> Option<(Owner, Awaited)> {
        let index = self.unanswered.iter().position(|(sent, ..)| *sent == id)?;
        let (_, owner, awaited) = self.unanswered.remove(index);
        Some((owner, awaited))
    }
}
