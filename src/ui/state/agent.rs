//! What the screen knows of the agent's status.

use crate::bus::{Approve, Command, DebuggerState, Ending};

#[derive(Clone, Copy, PartialEq)]
pub enum ModelState {
    Missing,
    /// The agent has been asked to switch to its first model, and may yet refuse.
    Awaited,
    Ready,
}

pub struct AgentState {
    approve: Approve,
    plan_mode: bool,
    model: ModelState,
    is_busy: bool,
    pub debugger: DebuggerState,
}

impl AgentState {
    pub fn new(approve: Approve, plan_mode: bool, has_model: bool, is_busy: bool) -> Self {
        let model = if has_model { ModelState::Ready } else { ModelState::Missing };
        Self { approve, plan_mode, model, is_busy, debugger: DebuggerState::default() }
    }

    pub fn approve(&self) -> Approve {
        self.approve
    }

    pub fn plan_mode(&self) -> bool {
        self.plan_mode
    }

    pub fn model(&self) -> ModelState {
        self.model
    }

    pub fn has_model(&self) -> bool {
        self.model == ModelState::Ready
    }

    pub fn is_busy(&self) -> bool {
        self.is_busy
    }

    /// Notes a command that is on its way to the agent.
    pub fn sent(&mut self, command: &Command) {
        match command {
            Command::Approve(mode) => self.approve = *mode,
            Command::SetPlanMode(is_on) => self.plan_mode = *is_on,
            Command::Switch(_) if !self.has_model() => self.model = ModelState::Awaited,
            // Busy from now on, not from the agent's first event: Esc must work in between.
            Command::Prompt(_) | Command::Proceed | Command::Shell(_) | Command::Compact => {
                self.is_busy = true
            }
            _ => {}
        }
    }

    pub fn set_busy(&mut self, is_busy: bool) {
        self.is_busy = is_busy;
    }

    pub fn model_ready(&mut self) {
        self.model = ModelState::Ready;
    }

    pub fn opened(&mut self, in_plan_mode: bool) {
        self.plan_mode |= in_plan_mode;
    }

    /// Returns false if the ending only says that the first model's key has been fetched.
    pub fn end_turn(&mut self, ending: Ending) -> bool {
        if self.model == ModelState::Awaited && ending != Ending::Answered {
            self.model = ModelState::Missing;
        }
        self.model != ModelState::Awaited
    }
}
