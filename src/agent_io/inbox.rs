//! Commands from the front end. Whatever the agent waits for, it waits here, so a cancel always
//! gets through. Every command is answered exactly once.

use std::collections::VecDeque;

use tokio::sync::mpsc::UnboundedSender;
use tokio::sync::mpsc::error::TryRecvError;
use tokio::sync::watch;

use super::abort::Abort;
use super::debugger::Debugger;
use crate::bus::{AgentEnd, AgentStatus, Command, CommandId, Delta, Event, Intervention, Switch};
use crate::locale::t;
use crate::lsp::LanguageServers;
use crate::process::Jobs;
use crate::shell::Prefix;

/// A command that has not been answered yet.
pub struct Received {
    pub command: Command,
    pub answer: Answer,
}

/// The duty to answer a command. If it is dropped, the command is answered as rejected.
pub struct Answer {
    id: CommandId,
    result: Option<Result<(), String>>,
    front_end: UnboundedSender<Event>,
}

impl Answer {
    pub fn give(mut self, result: Result<(), String>) {
        self.result = Some(result);
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        let result = self.result.take().unwrap_or_else(|| Err(t!("command-not-now")));
        let _ = self.front_end.send(Event::Live(Delta::Answered { id: self.id, result }));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Cancellation {
    ByUser,
    FrontEndGone,
}

pub struct Inbox {
    bus: AgentEnd,
    status: AgentStatus,
    /// Why the turn is cancelled. It lasts to the end of the turn, so that no later action of the same reply runs.
    cancellation: Option<Cancellation>,
    /// Model switches that wait for the next step, and commands that wait for a switch.
    deferred: VecDeque<Received>,
    /// The command prefixes that the user has allowed since the last ruling, and whether for good.
    allowed: Vec<(Prefix, bool)>,
    /// The same for hosts.
    allowed_hosts: Vec<(String, bool)>,
    /// What the user has said since the last step.
    messages: Vec<String>,
    /// What the user has dropped or pinned since the last step.
    interventions: Vec<Intervention>,
    /// The pictures for the next prompt, each with its name and in base 64.
    pictures: Vec<(String, String)>,
    /// Whether an external agent does the work, whose requests stepglass cannot stop or change.
    pub is_external: bool,
    /// The prompt that the user is typing.
    draft: watch::Sender<Option<String>>,
    jobs: Jobs,
    language_servers: LanguageServers,
    pub debugger: Debugger,
}

impl Inbox {
    pub fn new(
        bus: AgentEnd,
        status: AgentStatus,
        jobs: Jobs,
        language_servers: LanguageServers,
        debugger: Debugger,
    ) -> Self {
        let _ = bus.events.send(Event::Live(Delta::Status(status)));
        let (deferred, allowed, allowed_hosts, messages) = Default::default();
        Self {
            bus,
            status,
            cancellation: None,
            deferred,
            allowed,
            allowed_hosts,
            messages,
            interventions: Vec::new(),
            pictures: Vec::new(),
            is_external: false,
            draft: watch::Sender::default(),
            jobs,
            language_servers,
            debugger,
        }
    }

    pub fn status(&self) -> AgentStatus {
        self.status
    }

    /// Follows the prompt that the user is typing.
    pub fn drafts(&self) -> watch::Receiver<Option<String>> {
        self.draft.subscribe()
    }

    /// Changes the status, and tells the front end if that makes a difference.
    pub fn update_status(&mut self, change: impl FnOnce(&mut AgentStatus)) {
        let before = self.status;
        change(&mut self.status);
        if self.status != before {
            let _ = self.bus.events.send(Event::Live(Delta::Status(self.status)));
        }
    }

    pub fn begin_turn(&mut self) {
        self.cancellation = None;
        self.messages.clear();
        self.update_status(|status| status.is_busy = true);
    }

    pub fn end_turn(&mut self) {
        self.debugger.end_turn();
        self.pictures.clear();
        self.update_status(|status| status.is_busy = false);
    }

    /// Drops the prefixes that were allowed only for the session that is being left.
    pub fn leave_session(&mut self) {
        self.allowed.retain(|(_, for_good)| *for_good);
        self.allowed_hosts.retain(|(_, for_good)| *for_good);
    }

    /// Whether the front end has gone without cancelling.
    pub fn is_detached(&self) -> bool {
        self.cancellation == Some(Cancellation::FrontEndGone)
    }

    pub fn take_allowed(&mut self) -> Vec<(Prefix, bool)> {
        std::mem::take(&mut self.allowed)
    }

    pub fn take_allowed_hosts(&mut self) -> Vec<(String, bool)> {
        std::mem::take(&mut self.allowed_hosts)
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancellation.is_some()
    }

    /// How many messages of the user wait for the next step.
    pub fn message_count(&self) -> usize {
        self.messages.len()
    }

    pub fn take_messages(&mut self) -> Vec<String> {
        std::mem::take(&mut self.messages)
    }

    pub fn take_pictures(&mut self) -> Vec<(String, String)> {
        std::mem::take(&mut self.pictures)
    }

    pub fn take_interventions(&mut self) -> Vec<Intervention> {
        std::mem::take(&mut self.interventions)
    }

    /// The earliest model switch that is waiting.
    pub fn take_switch(&mut self) -> Option<(Switch, Answer)> {
        let is_switch = |received: &Received| matches!(received.command, Command::Switch(_));
        match self.deferred.remove(self.deferred.iter().position(is_switch)?)? {
            Received { command: Command::Switch(switch), answer } => Some((switch, answer)),
            _ => None,
        }
    }

    /// The next command for an idle agent, or `None` once the front end is gone.
    pub async fn next_when_idle(&mut self) -> Option<Received> {
        loop {
            let received = self.deferred_or_next().await?;
            if let Some(unhandled) = self.handle_at_once(received) {
                return Some(unhandled);
            }
        }
    }

    /// The next command at a debugger's stop. A message does not wait for the next step there.
    pub async fn next_at_stop(&mut self) -> Result<Received, Abort> {
        while self.cancellation.is_none() {
            let unhandled = match self.deferred_or_next().await {
                Some(message @ Received { command: Command::Say(_), .. }) => Some(message),
                other => other.and_then(|received| self.handle_at_once(received)),
            };
            if let Some(unhandled) = unhandled {
                return Ok(unhandled);
            }
        }
        Err(Abort::Cancelled)
    }

    /// Takes in the commands that have arrived, and fails if the turn has been cancelled.
    pub fn check(&mut self) -> Result<(), Abort> {
        while self.cancellation.is_none() {
            let received = match self.bus.commands.try_recv() {
                Err(TryRecvError::Empty) => return Ok(()),
                other => self.open(other.ok()),
            };
            drop(received.and_then(|received| self.handle_in_turn(received)));
        }
        Err(Abort::Cancelled)
    }

    /// Waits for the first command that `pick` takes.
    pub async fn wait_for<T>(&mut self, pick: impl Fn(Command) -> Option<T>) -> Result<T, Abort> {
        while self.cancellation.is_none() {
            let unhandled = self.next().await.and_then(|received| self.handle_in_turn(received));
            if let Some(Received { command, answer }) = unhandled
                && let Some(picked) = pick(command)
            {
                answer.give(Ok(()));
                return Ok(picked);
            }
        }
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

    /// Like [`Self::unless_cancelled`], but a command that arrives meanwhile is kept and not rejected.
    pub async fn deferring_commands<T>(
        &mut self,
        work: impl Future<Output = T>,
    ) -> Result<T, Abort> {
        let mut work = std::pin::pin!(work);
        while self.cancellation.is_none() {
            tokio::select! {
                biased;
                received = self.next() => {
                    let unhandled = received.and_then(|received| self.handle_at_once(received));
                    self.deferred.extend(unhandled);
                }
                done = &mut work => return Ok(done),
            }
        }
        self.deferred.clear();
        Err(Abort::Cancelled)
    }

    async fn deferred_or_next(&mut self) -> Option<Received> {
        match self.deferred.pop_front() {
            None => self.next().await,
            deferred => deferred,
        }
    }

    /// The next command, with nothing done about it. It is `None` once the front end is gone.
    pub async fn next(&mut self) -> Option<Received> {
        let sent = self.bus.commands.recv().await;
        self.open(sent)
    }

    /// Pairs a command with the duty to answer it. `sent` is `None` if the front end is gone.
    fn open(&mut self, sent: Option<(CommandId, Command)>) -> Option<Received> {
        let Some((id, command)) = sent else {
            self.cancellation.get_or_insert(Cancellation::FrontEndGone);
            return None;
        };
        let answer = Answer { id, result: None, front_end: self.bus.events.clone() };
        Some(Received { command, answer })
    }

    /// Handles a command that is valid in the course of a turn, and gives back any other.
    pub fn handle_in_turn(&mut self, received: Received) -> Option<Received> {
        if self.is_external && received.command.needs_own_loop() {
            return self.handle_at_once(received);
        } else if matches!(received.command, Command::Switch(_) | Command::Reload) {
            self.deferred.push_back(received);
            return None;
        } else if let Command::Intervene(intervention) = &received.command
            && intervention.is_of_item()
        {
            self.interventions.push(intervention.clone());
            received.answer.give(Ok(()));
            return None;
        }
        self.handle_at_once(received)
    }

    /// Handles a command that is valid whatever the agent is doing, and gives back any other.
    fn handle_at_once(&mut self, Received { command, answer }: Received) -> Option<Received> {
        let mut result = Ok(());
        match command {
            _ if self.is_external && command.needs_own_loop() => result = Err(t!("agent-cannot")),
            Command::Attach { name, base64 } => self.pictures.push((name, base64)),
            Command::Approve(approve) => self.update_status(|status| status.approve = approve),
            Command::SetPlanMode(on) => self.update_status(|status| status.plan_mode = on),
            Command::Allow { prefix, for_good } => self.allowed.push((prefix, for_good)),
            Command::AllowHost { host, for_good } => self.allowed_hosts.push((host, for_good)),
            Command::Say(text) => self.messages.push(text),
            Command::Draft(text) => drop(self.draft.send_replace(text)),
            Command::Job(serial, command) => self.jobs.handle_command(serial, command),
            Command::Lsp(command) => result = self.language_servers.handle_command(command),
            Command::Control(control) => result = self.debugger.handle_command(control),
            Command::Cancel => self.cancellation = Some(Cancellation::ByUser),
            command => return Some(Received { command, answer }),
        }
        answer.give(result);
        None
    }
}
