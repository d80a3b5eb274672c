//! Commands from the front end. Whatever the agent waits for, it waits here, so a cancel always
//! gets through.

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::mpsc::error::TryRecvError;

use super::Stop;
use crate::bus::Command;
use crate::process::Jobs;

pub struct Inbox {
    commands: UnboundedReceiver<Command>,
    /// Stays set to the end of the turn, so that no later action of the same reply runs.
    cancelled: bool,
    /// These may come at any time, and wait here until the agent next rules on something.
    permissions: Vec<Command>,
    /// These wait for the next step.
    messages: Vec<String>,
    /// What is meant for one of these goes there at once.
    jobs: Jobs,
}

impl Inbox {
    pub fn new(commands: UnboundedReceiver<Command>, jobs: Jobs) -> Self {
        Self { commands, cancelled: false, permissions: Vec::new(), messages: Vec::new(), jobs }
    }

    pub fn permissions(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.permissions)
    }

    /// `command`, unless it is one that is kept for later.
    fn sort(&mut self, command: Command) -> Option<Command> {
        match command {
            Command::Approve(_) | Command::Allow { .. } => self.permissions.push(command),
            Command::Say(text) => self.messages.push(text),
            Command::Job(serial, command) => self.jobs.obey(serial, command),
            other => return Some(other),
        }
        None
    }

    pub fn messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    /// `None` once the front end is gone. Anything else is left over from an earlier turn.
    pub async fn prompt(&mut self) -> Option<String> {
        loop {
            let command = self.commands.recv().await?;
            if let Some(Command::Prompt(text)) = self.sort(command) {
                return Some(text);
            }
        }
    }

    pub fn begin_turn(&mut self) {
        self.cancelled = false;
        self.messages.clear();
    }

    /// Fails if the turn has been cancelled by now.
    pub fn check(&mut self) -> Result<(), Stop> {
        while !self.cancelled {
            match self.commands.try_recv() {
                Ok(Command::Cancel) | Err(TryRecvError::Disconnected) => self.cancelled = true,
                Ok(command) => drop(self.sort(command)),
                Err(TryRecvError::Empty) => return Ok(()),
            }
        }
        Err(Stop::Cancelled)
    }

    /// The first command that `pick` takes.
    pub async fn wait_for<T>(&mut self, pick: impl Fn(Command) -> Option<T>) -> Result<T, Stop> {
        while !self.cancelled {
            match self.commands.recv().await {
                Some(Command::Cancel) | None => self.cancelled = true,
                Some(command) => {
                    if let Some(picked) = self.sort(command).and_then(&pick) {
                        return Ok(picked);
                    }
                }
            }
        }
        Err(Stop::Cancelled)
    }

    /// Runs `work`, and drops it if the turn is cancelled first.
    pub async fn unless_cancelled<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Stop> {
        tokio::select! {
            biased;
            cancelled = self.wait_for(|_| None) => cancelled,
            done = work => Ok(done),
        }
    }
}
