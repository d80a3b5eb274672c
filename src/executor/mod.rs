//! Carries out one action: runs its tool, gets what that proposes approved, does it, and records the observation.

mod action;
mod after_write;
mod approval;
mod batch;
mod budget;
mod check;
mod command;
mod commit;
mod copy;
mod fetch;
pub mod hooks;
mod jobs;
mod offers;
mod permit;
mod pictures;
mod reply;
mod report;
mod running;
mod skills;
mod snapshot;
mod watch;
mod write;

pub use action::{ActionContext, EarlyEnd, Environment};
pub use approval::{Approver, PolicyApprover};
pub use batch::{Draft, draft, review as review_together, take as take_reviewed};
pub use budget::Budget;
pub use check::{CheckRun, run_check};
pub use command::ask_to_run;
pub use commit::{commit, plan_commit};
pub use copy::Copy;
pub use permit::{Permit, permit};
pub use report::diff;
pub use running::{run_tool, start_reads};
pub use snapshot::Snapshot;
pub use watch::record_effects;

use crate::agent_io::{Abort, AgentIo, Journal};
use crate::bus::{Command, Delta, Detail, Event, Observation, Progress, Status};
use crate::extensions::{Places, Programs, Report};
use crate::mcp::{Failure, Servers, Setting};
use crate::policy::{Caller, Ruling};
use crate::tools::{Audience, Outcome, ToolSet, hint_of_ignored};
use crate::workspace::Scratch;
use fetch::Pages;
use offers::ServerInstructions;
use reply::ReplyState;

/// One agent's tools, with the jobs and the MCP servers that are behind them.
pub struct Executor {
    environment: Environment,
    servers: Servers,
    tools: ToolSet,
    instructions: ServerInstructions,
    reply: ReplyState,
    pages: Pages,
}

impl Executor {
    /// Starts the MCP servers in the background.
    pub fn new(environment: Environment, journal: &Journal) -> Self {
        let servers = start_servers(&environment, journal);
        Self {
            environment,
            servers,
            tools: ToolSet::default(),
            instructions: ServerInstructions::default(),
            reply: ReplyState::default(),
            pages: Pages::default(),
        }
    }

    /// Loads the hooks and the servers again, as the user has trusted some or signed in. All servers start afresh.
    pub fn reload(&mut self, journal: &Journal) {
        let Environment { services, settings, programs, .. } = &mut self.environment;
        *programs = Programs::load(
            &Places::new(&services.workspace, settings),
            settings,
            &mut Report::default(),
        );
        self.servers = start_servers(&self.environment, journal);
        (self.tools, self.instructions) = Default::default();
    }

    /// The text of the prompt `name` of an MCP server.
    pub async fn server_prompt(
        &mut self,
        io: &mut AgentIo,
        server: &str,
        name: &str,
        words: &[String],
    ) -> Result<String, Abort> {
        self.connect(io).await?;
        let text = io.inbox.unless_cancelled(self.servers.prompt(server, name, words)).await?;
        text.map_err(|failure| Abort::Failed(failure.into_text()))
    }

    /// The text of a resource of an MCP server, or why there is none.
    pub async fn resource(
        &mut self,
        io: &mut AgentIo,
        server: &str,
        uri: &str,
    ) -> Result<Result<String, String>, Abort> {
        self.connect(io).await?;
        let answer = io.inbox.unless_cancelled(self.servers.read(server, uri)).await?;
        Ok(answer.map(|answer| answer.text).map_err(Failure::into_text))
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    pub fn tools(&self) -> &ToolSet {
        &self.tools
    }

    /// Leaves it only the tools of a subagent.
    pub fn limit_to_reading(&mut self) {
        self.tools.audience = Audience::Subagent;
    }

    pub fn is_subagent(&self) -> bool {
        self.tools.audience == Audience::Subagent
    }

    /// Waits for the MCP servers that are still starting, and adds their tools. That happens once,
    /// ahead of the first request: a changed list would cost the server its prompt cache.
    pub async fn connect(&mut self, io: &mut AgentIo) -> Result<(), Abort> {
        if self.servers.is_starting() {
            io.journal.show(Delta::Connecting);
        }
        let offered = io.inbox.unless_cancelled(self.servers.offers()).await?;
        offers::take_up(offered, &mut self.tools, &mut self.instructions, &mut io.journal);
        Ok(())
    }

    /// Puts the instructions of the MCP servers in the system prompt.
    pub fn record_instructions(&self, io: &mut AgentIo) -> Result<(), Abort> {
        self.instructions.record(&mut io.journal)
    }

    /// Records what jobs have written, and which of them have ended, since this was last called.
    pub fn report_jobs(&self, io: &mut AgentIo) -> Result<(), Abort> {
        if self.is_subagent() {
            return Ok(());
        }
        watch::record_effects(&mut io.journal, self.environment.services.change_log.job_effects());
        let ended = self.environment.jobs.newly_ended().into_iter();
        io.journal.record_all(ended.map(|(id, how)| Event::JobEnded { id, how }))
    }

    /// Gets ready for the calls of a reply. It `is_resumed` if the session broke off in their review.
    pub fn begin_reply(&mut self, io: &AgentIo, is_resumed: bool) {
        let earlier_messages = io.inbox.message_count();
        self.reply = ReplyState { earlier_messages, is_resumed, ..ReplyState::default() };
    }

    /// Drops what is left of a reply that was cut short, or of an external agent's last request.
    pub fn forget_reply(&mut self) {
        self.reply = ReplyState::default();
    }

    /// Returns the context for an action of `caller`, whose observation may take about `budget` bytes.
    pub fn begin<'a>(
        &'a mut self,
        io: &'a mut AgentIo,
        approver: &'a mut dyn Approver,
        snapshot: &'a mut Snapshot,
        caller: Caller,
        budget: usize,
    ) -> ActionContext<'a> {
        let Self { environment, servers, tools, reply, pages, .. } = self;
        ActionContext {
            io,
            approver,
            environment,
            tools,
            servers,
            snapshot,
            reply,
            pages,
            ruled: None,
            ignored: Vec::new(),
            caller,
            tool_use: None,
            must_ask: false,
            budget,
        }
    }

    /// Ends the MCP servers and the jobs, and names the jobs that the user wants left running.
    pub async fn shut_down(self) -> Vec<String> {
        let left_running = self.environment.jobs.shut_down().await;
        if !self.is_subagent() {
            // If this fails, the jobs' last writes are left as they are.
            let _ = self.environment.services.change_log.record_job_changes();
            Scratch::of(&self.environment.services.workspace).inspect(Scratch::tidy);
        }
        left_running
    }
}

fn start_servers(environment: &Environment, journal: &Journal) -> Servers {
    let Environment { services, settings, programs, jobs, .. } = environment;
    let (project, data) = (services.workspace.root().into(), settings.data_folder.clone());
    let (setting, show) =
        (Setting { project, data, owner: jobs.owner().clone() }, journal.deltas());
    Servers::start(programs.servers.clone(), setting, move |status| show(Delta::Server(status)))
}

/// Does what a tool has come to, and records the observation. A change or a command is approved first.
pub async fn carry_out(
    context: &mut ActionContext<'_>,
    outcome: Result<Outcome, EarlyEnd>,
) -> Result<(), Abort> {
    let (result, sequel) = take_effect(context, outcome).await;
    context.observe(result).and(sequel)
}

/// Does what a tool has come to, and all that follows it. Gives what is to be observed, and whether the turn goes on.
pub async fn take_effect(
    context: &mut ActionContext<'_>,
    outcome: Result<Outcome, EarlyEnd>,
) -> (Result<Observation, EarlyEnd>, Result<(), Abort>) {
    let mut result = async { perform(context, outcome?).await }.await;
    let (Ok(observation) | Err(EarlyEnd::Observed(observation))) = &mut result else {
        return (result, Ok(()));
    };
    if let Some(ruled) = context.ruled.take() {
        ruled.annotate(observation);
    }
    let sequel = async {
        hooks::after_call(context, observation).await?;
        write::follow_up(context, observation).await
    };
    // After a cancel the other calls of the reply still need their observations.
    let sequel =
        sequel.await.or_else(|abort| if abort == Abort::Cancelled { Ok(()) } else { Err(abort) });
    if !context.ignored.is_empty() && observation.status.is_finished() {
        observation.add_line(&hint_of_ignored(&context.ignored));
    }
    (result, sequel)
}

async fn perform(
    context: &mut ActionContext<'_>,
    outcome: Outcome,
) -> Result<Observation, EarlyEnd> {
    Ok(match outcome {
        Outcome::Text(text) => Observation::ok(text),
        Outcome::Hits(text, hits) => Observation::ok(text).with_detail(Detail::Hits { hits }),
        Outcome::Lines(text, seen) => {
            skills::note_read(context, &seen, &text)?;
            context.io.journal.record(Event::Seen(seen))?;
            Observation::ok(text)
        }
        Outcome::Picture(picture) => {
            if let Some(warning) = picture.warning() {
                context.io.journal.warn_anyway(warning);
            }
            let observation = Observation::ok(picture.label());
            Observation { pictures: vec![picture], ..observation }
        }
        Outcome::Change { change, repairs } => write::apply(context, change, repairs).await?,
        Outcome::Command(run) if run.to.is_web() => fetch::resume(context, run).await?,
        Outcome::Command(run) => command::run(context, run).await?,
        Outcome::Fetch(wanted) => fetch::fetch(context, wanted, None).await?,
        // The agent's loop takes a model's task before it gets here.
        Outcome::Task(_) => {
            Observation::failed("Only a model can start a subagent. Use `stepglass run --plan`.")
        }
        Outcome::Job(call) => match jobs::input_for(context.environment, &call)? {
            Some(input) => command::run(context, input).await?,
            None => jobs::inspect(context, &call).await?,
        },
        Outcome::Plan(items) => {
            let done = items.iter().filter(|goal| goal.status == Progress::Done).count();
            let text = format!("The plan is set: {done} of {} done.", items.len());
            context.io.journal.record(Event::Plan { items })?;
            Observation::ok(text)
        }
        Outcome::Skill(name) => skills::load(context, &name).await?,
        Outcome::Question(text) => ask_user(context, text).await?,
        Outcome::GiveUp(reason) => return Err(Abort::GaveUp(reason).into()),
    })
}

async fn ask_user(context: &mut ActionContext<'_>, text: String) -> Result<Observation, Abort> {
    if !context.approver.is_attended() {
        return Ok(Observation::failed(
            "Nobody is there to answer. Go by your best judgement and say what you assumed, or give up.",
        ));
    }
    if context.must_hold_back(Ruling::AskUser) {
        return Ok(Observation::new(Status::Skipped, report::UNASKED));
    }
    context.io.journal.record(Event::Question { text })?;
    let reply = |command| if let Command::Reply(text) = command { Some(text) } else { None };
    let text = context.io.inbox.wait_for(reply).await?;
    Ok(Observation::ok(format!("The user answers: {text}")).with_detail(Detail::Answer { text }))
}
