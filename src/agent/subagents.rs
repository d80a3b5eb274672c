//! Runs subagents side by side. Each is a whole agent on a bus of its own, whose front end is its
//! parent: that logs its events as its own, wrapped, and passes the user's commands on.

use std::collections::{BTreeMap, HashMap};
use std::future::poll_fn;
use std::task::Poll;

use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;

use super::{Agent, AgentConfig, Turn};
use crate::agent_io::{Abort, AgentIo, Answer, Received};
use crate::bus::{
    self, Action, Check, Command, CommandId, Decider, Delta, Ending, Event, Finish, FrontEnd,
    Intervention, Observation, Status, StopReason,
};
use crate::context::Author;
use crate::executor::{ActionContext, Environment};
use crate::model_session::ModelSession;
use crate::plain;
use crate::policy::Policy;
use crate::tools::ToolKind;
use crate::workspace::{ProjectPath, Version};

const MOST_AT_ONCE: usize = 8;

/// What a subagent is to do, for the call `id`.
pub struct Task {
    pub id: String,
    pub text: String,
}

/// How a subagent has ended.
#[derive(Default)]
pub struct Report {
    number: u32,
    steps: u32,
    /// Its answer, or else the last thing that it said.
    pub words: String,
    /// What the user has told it, which the parent has to know too.
    said: Vec<String>,
    /// How its turn ended, with the message for that.
    pub end: Option<(Ending, String)>,
    /// Each file that it has changed, as it found it.
    pub found: BTreeMap<ProjectPath, Option<Version>>,
    /// Whether it has changed others, which the log only names or counts.
    pub has_unlisted: bool,
    /// Its latest check, unless it has changed files since.
    pub check: Option<Check>,
    /// The longest that a check has taken, where it has ended by itself.
    pub check_ms: Option<u64>,
    /// Whether what has ended it is no fault of the model, and would end the next try too.
    pub has_server_failed: bool,
}

/// A subagent as its parent sees it.
struct Subagent {
    id: String,
    bus: FrontEnd,
    /// The user's commands that it has been passed, and has not answered yet.
    passed_on: HashMap<CommandId, Answer>,
    /// An event that asks for the user, who is busy with another subagent. Its later ones wait too.
    held: Option<Event>,
    report: Report,
}

/// The subagents that are at work.
struct Group {
    members: Vec<Subagent>,
    /// The one that has the user's attention, and whether that is at a stop and not in a review.
    attended: Option<(usize, bool)>,
    is_cancelled: bool,
    /// Why the parent's turn ends too.
    abort: Option<Abort>,
}

/// The tasks among `later` that can start now: nothing that is ahead of them changes a file or stops.
pub fn startable(later: &[Action], io: &AgentIo) -> Vec<Task> {
    let kinds = later.iter().map(|action| (action, ToolKind::of(&action.tool)));
    let harmless = kinds.take_while(|(action, kind)| {
        kind.is_some_and(|kind| {
            kind.only_looks()
                || matches!(kind, ToolKind::Subagent | ToolKind::Plan | ToolKind::Fetch)
        }) && !io.inbox.debugger.would_stop(&action.tool, &[], false)
    });
    let task = |(action, _): (&Action, _)| {
        let text = Some(action.target().trim()).filter(|text| !text.is_empty())?;
        Some(Task { id: action.id.clone(), text: text.into() })
    };
    harmless
        .filter(|(_, kind)| *kind == Some(ToolKind::Subagent))
        .filter_map(task)
        .take(MOST_AT_ONCE - 1)
        .collect()
}

/// Runs `tasks` to their ends, and gives the report on each by the id of its call.
pub async fn run(
    context: &mut ActionContext<'_>,
    model: &ModelSession,
    policy: &Policy,
    tasks: Vec<Task>,
) -> Result<HashMap<String, Report>, Abort> {
    let (io, running, mut members) = (&mut *context.io, FuturesUnordered::new(), Vec::new());
    for (number, Task { id, text }) in (io.journal.conversation().latest.subagent + 1..).zip(tasks)
    {
        let (bus, agent) = start(io, context.environment, model, policy, number);
        running.push(agent.work_on(text, None));
        members.push(Subagent::new(number, id, bus));
    }
    supervise(context, model, members, running).await
}

/// Runs the agent behind `bus`, which has that number and works for that call, to the end of its `work`.
pub async fn run_one(
    context: &mut ActionContext<'_>,
    model: &ModelSession,
    (number, id): (u32, String),
    bus: FrontEnd,
    work: LocalBoxFuture<'static, ()>,
) -> Result<Report, Abort> {
    let members = vec![Subagent::new(number, id, bus)];
    let reports = supervise(context, model, members, FuturesUnordered::from_iter([work])).await?;
    Ok(reports.into_values().next().unwrap_or_default())
}

impl Subagent {
    fn new(number: u32, id: String, bus: FrontEnd) -> Self {
        let report = Report { number, ..Report::default() };
        Self { id, bus, passed_on: HashMap::new(), held: None, report }
    }
}

async fn supervise(
    context: &mut ActionContext<'_>,
    model: &ModelSession,
    members: Vec<Subagent>,
    mut running: FuturesUnordered<LocalBoxFuture<'static, ()>>,
) -> Result<HashMap<String, Report>, Abort> {
    let io = &mut *context.io;
    let mut group = Group { members, attended: None, is_cancelled: false, abort: None };
    while group.members.iter().any(|member| member.report.end.is_none()) {
        tokio::select! {
            biased;
            received = io.inbox.next(), if !io.inbox.is_cancelled() => group.pass_on(received, io),
            (index, event) = group.next_event() => group.take(index, event, io),
            Some(()) = running.next() => {}
        }
        group.abort = group.abort.or(context.approver.update_permissions(io).err());
        // What they spend counts for the turn, which stops ahead of its next request.
        if io.inbox.is_cancelled()
            || group.abort.is_some()
            || model.check_cost(&io.journal).is_err()
        {
            group.cancel();
        }
    }
    while running.next().await.is_some() {}
    let reports = group.members.into_iter().map(|member| (member.id, member.report));
    group.abort.map_or(Ok(reports.collect()), Err)
}

/// Makes the subagent with this `number`.
fn start(
    parent: &AgentIo,
    environment: &Environment,
    model: &ModelSession,
    policy: &Policy,
    number: u32,
) -> (FrontEnd, Box<Agent>) {
    let (front_end, agent_end) = bus::connect();
    let config = AgentConfig {
        services: environment.services.clone(),
        settings: environment.settings.clone(),
        programs: environment.programs.for_subagent(),
        policy: Policy { is_read_only: true, plan_mode: false, ..policy.clone() },
        sandbox: None,
        backend: None,
        external: None,
        author: Author::Model,
        step_mode: false,
        breakpoints: Vec::new(),
        log: parent.journal.log_of_subagent(number),
        events: Vec::new(),
    };
    let mut agent = Box::new(Agent::new(config, agent_end));
    agent.executor.limit_to_reading();
    agent.models.adopt(model.for_subagent());
    agent.io.journal.inherit(&parent.journal, number);
    agent.io.inbox.debugger.inherit(&parent.inbox.debugger);
    (front_end, agent)
}

impl Agent {
    /// Runs a subagent's one turn. `preface` follows its prompt.
    pub(super) fn work_on(
        mut self: Box<Self>,
        text: String,
        preface: Option<Event>,
    ) -> LocalBoxFuture<'static, ()> {
        Box::pin(async move {
            let mut turn = Turn::default();
            self.io.inbox.begin_turn();
            let result = match self
                .io
                .journal
                .record_all([Event::Prompt { text }].into_iter().chain(preface))
            {
                Ok(()) => self.run_loop(&mut turn).await,
                unlogged => unlogged,
            };
            self.end_turn(result, &turn.guard);
            self.executor.shut_down().await;
        })
    }
}

impl Group {
    /// The next event of any member. Only one at a time gets through with a question for the user.
    async fn next_event(&mut self) -> (usize, Event) {
        poll_fn(|waker| {
            for (index, member) in self
                .members
                .iter_mut()
                .enumerate()
                .filter(|(_, member)| member.report.end.is_none())
            {
                let event = match member.held.take().map_or_else(
                    || member.bus.events.poll_recv(waker),
                    |held| Poll::Ready(Some(held)),
                ) {
                    Poll::Pending => continue,
                    Poll::Ready(event) => event.unwrap_or(Event::End {
                        ending: Ending::Failed,
                        message: String::new(),
                        reason: None,
                    }),
                };
                if !asks_user(&event) || self.attended.is_none_or(|(attended, _)| attended == index)
                {
                    return Poll::Ready((index, event));
                }
                member.held = Some(event);
            }
            Poll::Pending
        })
        .await
    }

    /// Takes an `event` of the member with this `index` into the parent's journal.
    fn take(&mut self, index: usize, event: Event, io: &mut AgentIo) {
        let Subagent { id, passed_on, report, .. } = &mut self.members[index];
        match &event {
            _ if asks_user(&event) => {
                self.attended = Some((index, matches!(event, Event::Paused(_))))
            }
            Event::Decision(_)
            | Event::Reviewed(_)
            | Event::Observation(_)
            | Event::Continued
            | Event::End { .. } => _ = self.attended.take_if(|(attended, _)| *attended == index),
            _ => {}
        }
        match &event {
            Event::Request { step, .. } => report.steps = *step,
            Event::Intervened(Intervention::Note { text }) => report.said.push(text.clone()),
            Event::Decision(decision) if decision.by == Decider::User => {
                report.said.extend(decision.comments().map(String::from))
            }
            Event::Changed { change, more, ignored, .. } => {
                report.has_unlisted |= *more > 0 || !ignored.is_empty();
                report.check = None;
                for file in &change.files {
                    report.found.entry(file.path.clone()).or_insert_with(|| file.before.clone());
                }
            }
            Event::Checked(check) => {
                report.check_ms = report.check_ms.max(check.total_ms);
                report.check = Some(check.clone());
            }
            Event::Reply(reply) => report.has_server_failed = reply.finish == Finish::Broken,
            Event::Remark { text } | Event::Answer { text } => report.words.clone_from(text),
            Event::End { ending, message, reason } => {
                report.end =
                    Some((*ending, reason.as_ref().map_or(message.clone(), StopReason::to_string)));
                // Nobody is there to go on from it, in this agent or in the parent.
                let breakpoint =
                    reason.clone().filter(|reason| matches!(reason, StopReason::Breakpoint { .. }));
                self.abort = self.abort.take().or(breakpoint.map(Abort::Stopped));
            }
            _ => {}
        }
        match event {
            Event::Live(Delta::Answered { id, result }) => {
                _ = passed_on.remove(&id).map(|answer| answer.give(result))
            }
            Event::Live(
                Delta::Status(_) | Delta::DebuggerState(_) | Delta::Job(_) | Delta::Lsp(_),
            ) => {}
            Event::Live(delta) => io.journal.show(Delta::Subagent(report.number, Box::new(delta))),
            event => {
                let recorded = io.journal.record(Event::Subagent {
                    number: report.number,
                    id: id.clone(),
                    event: Box::new(event),
                });
                self.abort = self.abort.take().or(recorded.err());
            }
        }
    }

    /// Gives a command of the user to the member that waits for it, or else to the parent. A setting holds for all.
    fn pass_on(&mut self, received: Option<Received>, io: &mut AgentIo) {
        let Some(received) = received else { return };
        // A drop or a pin is of the parent's context.
        let is_of_item = matches!(&received.command, Command::Intervene(it) if it.is_of_item());
        match (&received.command, self.attended.filter(|_| !is_of_item)) {
            (
                Command::Decide(_) | Command::Reply(_) | Command::Continue | Command::Intervene(_),
                Some((index, _)),
            )
            | (Command::Say(_), Some((index, true))) => {
                let member = &mut self.members[index];
                member
                    .passed_on
                    .insert(member.bus.commands.send(received.command), received.answer);
            }
            (command, _) => {
                for member in &mut self.members {
                    setting(command).map(|copy| member.bus.commands.send(copy));
                }
                io.inbox.handle_in_turn(received);
            }
        }
    }

    fn cancel(&mut self) {
        if !std::mem::replace(&mut self.is_cancelled, true) {
            self.members
                .iter_mut()
                .for_each(|member| _ = member.bus.commands.send(Command::Cancel));
        }
    }
}

fn asks_user(event: &Event) -> bool {
    matches!(
        event,
        Event::Proposal { waits: true, .. }
            | Event::Review { waits: true, .. }
            | Event::Question { .. }
            | Event::Paused(_)
    )
}

/// A subagent's copy of `command`, if that changes a setting. Only the parent saves one.
fn setting(command: &Command) -> Option<Command> {
    Some(match command {
        Command::Approve(approve) => Command::Approve(*approve),
        Command::Control(control) => Command::Control(control.clone()),
        Command::AllowHost { host, .. } => {
            Command::AllowHost { host: host.clone(), for_good: false }
        }
        _ => return None,
    })
}

impl Report {
    /// What the parent's model is told.
    pub fn observation(self, context: &ActionContext<'_>) -> Observation {
        let (number, steps) = (self.number, plain::counted(self.steps as usize, "step"));
        let words = context.environment.jobs.capped(&self.words, context.budget);
        let last_words = if words.is_empty() {
            String::new()
        } else {
            format!("\nThe last that it said: {words}")
        };
        let mut observation = match self.end.unwrap_or((Ending::Failed, String::new())) {
            (Ending::Answered, _) => {
                Observation::ok(format!("Subagent {number} answers after {steps}:\n{words}"))
            }
            (Ending::Cancelled, _) => Observation::new(
                Status::Cancelled,
                format!("Subagent {number} was stopped after {steps}.{last_words}"),
            ),
            (_, why) => Observation::failed(format!(
                "Subagent {number} has no answer after {steps}: {}{last_words}",
                plain::one_line(&why, 400)
            )),
        };
        for words in self.said {
            observation.add_line(&format!("The user told the subagent: {words}"));
        }
        observation
    }
}
