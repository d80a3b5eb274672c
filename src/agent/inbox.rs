//! Commands from the front end. Whatever the agent waits for, it waits here, so a cancel always
//! gets through.

use std::collections::VecDeque;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::sync::mpsc::error::TryRecvError;

use super::Abort;
use super::debugger::Debugger;
use crate::bus::{Command, Intervention, Switch};
use crate::process::Jobs;

pub enum Work {
    /// With its prompt, unless the latest turn is to go on.
    Turn(Option<String>),
    Open(Option<String>),
    Shell(String),
    Compact,
    Switch,
    Intervene(Intervention),
    Continue,
}

pub struct Inbox {
    commands: UnboundedReceiver<Command>,
    /// Those that came while a switch of models was under way, and are to follow it.
    kept: VecDeque<Command>,
    /// Stays set to the end of the turn, so that no later action of the same reply runs.
    cancelled: bool,
    by_request: bool,
    /// These may come at any time, and wait here until the agent next rules on something.
    permissions: Vec<Command>,
    /// These wait for the next step.
    messages: Vec<String>,
    switches: Vec<Switch>,
    /// What is meant for one of these goes there at once.
    jobs: Jobs,
    pub debugger: Debugger,
}

impl Inbox {
    pub fn new(commands: UnboundedReceiver<Command>, jobs: Jobs, debugger: Debugger) -> Self {
        let (permissions, messages, switches) = Default::default();
        Self {
            commands,
            kept: VecDeque::new(),
            cancelled: false,
            by_request: false,
            permissions,
            messages,
            switches,
            jobs,
            debugger,
        }
    }

    pub fn switches(&mut self) -> Vec<Switch> {
        std::mem::take(&mut self.switches)
    }

    /// The front end has gone, and not because the user cancelled.
    pub fn is_deserted(&self) -> bool {
        self.commands.is_closed() && !self.by_request
    }

    pub fn permissions(&mut self) -> Vec<Command> {
        std::mem::take(&mut self.permissions)
    }

    /// What the user allowed in one session does not count in the next. If that `is_planning`, it stays so.
    pub fn leave_session(&mut self, is_planning: bool) {
        self.permissions.retain(|command| match command {
            Command::Allow { for_good, .. } => *for_good,
            Command::SetPlanMode(_) => !is_planning,
            _ => true,
        });
    }

    async fn next(&mut self) -> Option<Command> {
        match self.kept.pop_front() {
            None => self.commands.recv().await,
            kept => kept,
        }
    }

    /// `command`, unless it is one that is kept for later.
    fn sort(&mut self, command: Command) -> Option<Command> {
        match command {
            Command::Approve(_) | Command::Allow { .. } | Command::SetPlanMode(_) => {
                self.permissions.push(command)
            }
            Command::Say(text) => self.messages.push(text),
            Command::Job(serial, command) => self.jobs.obey(serial, command),
            Command::Switch(switch) => self.switches.push(switch),
            Command::Control(control) => self.debugger.obey(control),
            Command::Cancel => (self.cancelled, self.by_request) = (true, true),
            other => return Some(other),
        }
        None
    }

    pub fn messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    /// Between turns. `None` once the front end is gone.
    pub async fn work(&mut self) -> Option<Work> {
        while self.switches.is_empty() {
            let command = self.next().await?;
            match self.sort(command) {
                Some(Command::Prompt(text)) => return Some(Work::Turn(Some(text))),
                Some(Command::Proceed) => return Some(Work::Turn(None)),
                Some(Command::Open(id)) => return Some(Work::Open(id)),
                Some(Command::Shell(command)) => return Some(Work::Shell(command)),
                Some(Command::Compact) => return Some(Work::Compact),
                // Left over from an earlier turn.
                _ => {}
            }
        }
        Some(Work::Switch)
    }

    /// At a stop, where a message and a switch are dealt with at once.
    pub async fn at_stop(&mut self) -> Result<Work, Abort> {
        while !self.cancelled {
            match self.next().await {
                Some(Command::Say(text)) => {
                    return Ok(Work::Intervene(Intervention::Note { text }));
                }
                Some(command) => match self.sort(command) {
                    Some(Command::Intervene(intervention)) => {
                        return Ok(Work::Intervene(intervention));
                    }
                    Some(Command::Continue) => return Ok(Work::Continue),
                    _ if !self.switches.is_empty() => return Ok(Work::Switch),
                    _ => {}
                },
                None => self.cancelled = true,
            }
        }
        Err(Abort::Cancelled)
    }

    pub fn begin_turn(&mut self) {
        (self.cancelled, self.by_request) = (false, false);
        self.messages.clear();
    }

    /// Fails if the turn has been cancelled by now.
    pub fn check(&mut self) -> Result<(), Abort> {
        while !self.cancelled {
            match self.commands.try_recv() {
                Err(TryRecvError::Disconnected) => self.cancelled = true,
                Ok(command) => drop(self.sort(command)),
                Err(TryRecvError::Empty) => return Ok(()),
            }
        }
        Err(Abort::Cancelled)
    }

    /// The first command that `pick` takes.
    pub async fn wait_for<T>(&mut self, pick: impl Fn(Command) -> Option<T>) -> Result<T, Abort> {
        while !self.cancelled {
            match self.next().await {
                None => self.cancelled = true,
                Some(command) => {
                    if let Some(picked) = self.sort(command).and_then(&pick) {
                        return Ok(picked);
                    }
                }
            }
        }
        Err(Abort::Cancelled)
    }

    /// As [`Self::unless_cancelled`], for work that the front end may not know to be under way.
    pub async fn unless_cancelled_keeping_commands<T>(
        &mut self,
        work: impl Future<Output = T>,
    ) -> Result<T, Abort> {
        let mut work = std::pin::pin!(work);
        while !self.cancelled {
            tokio::select! {
                biased;
                command = self.commands.recv() => match command.map(|command| self.sort(command)) {
                    Some(unsorted) => self.kept.extend(unsorted),
                    None => self.cancelled = true,
                },
                done = &mut work => return Ok(done),
            }
        }
        self.kept.clear();
        Err(Abort::Cancelled)
    }

    /// Runs `work`, and drops it if the turn is cancelled first.
    pub async fn unless_cancelled<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Abort> {
        tokio::select! {
            biased;
            cancelled = self.wait_for(|_| None) => cancelled,
            done = work => Ok(done),
        }
    }
}
