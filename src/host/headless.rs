//! One command for an agent with nobody at the keyboard.

use std::thread::JoinHandle;

use tokio::time::{Duration, Instant, sleep, sleep_until};

use super::thread::start_agent;
use crate::agent::AgentConfig;
use crate::bus::{Command, Delta, Event, FrontEnd, Preparation};
use crate::signal::Termination;

const TICK: Duration = Duration::from_millis(500);

/// An agent that has been given one command, and whose events are read up to its end.
pub struct HeadlessRun {
    bus: FrontEnd,
    agent: JoinHandle<Vec<String>>,
    /// When the turn is cancelled, if it has not ended by then.
    deadline: Option<Instant>,
    /// The exit status for the signal that has cancelled the turn.
    signal_status: Option<u8>,
    has_ended: bool,
    preparation: Option<Preparation>,
    is_preparation_shown: bool,
    /// What shows the engine's progress, again and again, and then that it is over.
    pub show: fn(Option<Preparation>),
}

impl HeadlessRun {
    pub fn start(
        config: AgentConfig,
        command: Command,
        deadline: Option<Instant>,
    ) -> anyhow::Result<Self> {
        let (mut bus, agent) = start_agent(config)?;
        bus.commands.send(command);
        Ok(Self {
            bus,
            agent,
            deadline,
            signal_status: None,
            has_ended: false,
            preparation: None,
            is_preparation_shown: false,
            show: |_| {},
        })
    }

    /// The next event that is logged, up to and including the turn's end. A signal cancels the turn.
    pub async fn next_event(&mut self, termination: &mut Termination) -> Option<Event> {
        while !self.has_ended {
            tokio::select! {
                event = self.bus.events.recv() => match event? {
                    Event::Live(Delta::Engine(preparation)) => self.preparation = preparation,
                    Event::Live(_) => {}
                    event => {
                        self.has_ended = matches!(event, Event::End { .. });
                        return Some(event);
                    }
                },
                () = sleep(TICK), if self.preparation.is_some() => {}
                status = termination.status() => {
                    self.signal_status = Some(status);
                    self.cancel();
                }
                Some(()) = async { sleep_until(self.deadline?).await; Some(()) } => {
                    self.deadline = None;
                    self.cancel();
                }
            }
            if self.preparation.is_some() || self.is_preparation_shown {
                self.is_preparation_shown = self.preparation.is_some();
                (self.show)(self.preparation);
            }
        }
        None
    }

    /// Gives the agent another command, once its turn has ended.
    pub fn go_on(&mut self, command: Command) {
        self.has_ended = false;
        self.bus.commands.send(command);
    }

    pub fn cancel(&mut self) {
        self.bus.commands.send(Command::Cancel);
    }

    /// Waits for the agent to exit. Gives the exit status for a signal, if one has cancelled the turn.
    pub fn finish(self) -> Option<u8> {
        drop(self.bus);
        let _ = self.agent.join();
        self.signal_status
    }
}
