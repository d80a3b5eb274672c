//! Carries out one action: runs its tool, gets what that proposes approved, does it, and records the observation.

mod action;
mod approval;
mod command;
mod hooks;
mod jobs;
mod report;
mod snapshot;
mod watch;
mod write;

use std::sync::Arc;

pub use action::{ActionContext, EarlyEnd, Environment};
pub use approval::{Approver, PolicyApprover};
pub use report::diff;
pub use snapshot::Snapshot;

use crate::agent_io::{Abort, AgentIo};
use crate::bus::{Command, Delta, Detail, Event, Observation, Progress, Proposal};
use crate::mcp::Servers;
use crate::policy::Caller;
use crate::tools::{self, Call, Context, Outcome, Refusal, RemoteTool, ToolSet};

/// One agent's tools, with the jobs and the MCP servers that are behind them.
pub struct Executor {
    environment: Environment,
    servers: Servers,
    tools: ToolSet,
}

impl Executor {
    /// Starts the MCP servers in the background.
    pub fn new(environment: Environment) -> Self {
        let Environment { settings, services, jobs, .. } = &environment;
        let servers = Servers::start(
            settings.mcp.clone(),
            services.workspace.root().into(),
            jobs.owner().clone(),
        );
        Self { environment, servers, tools: ToolSet::default() }
    }

    pub fn environment(&self) -> &Environment {
        &self.environment
    }

    pub fn tools(&self) -> &ToolSet {
        &self.tools
    }

    /// Waits for the MCP servers that are still starting, and adds their tools. That happens once,
    /// ahead of the first request: a changed list would cost the server its prompt cache.
    pub async fn connect(&mut self, io: &mut AgentIo) -> Result<(), Abort> {
        if self.servers.is_starting() {
            io.journal.show(Delta::Connecting);
        }
        for (server, listed) in io.inbox.unless_cancelled(self.servers.tools()).await? {
            match listed {
                Ok(tools) => self.tools.add_remote(tools.into_iter().map(|tool| RemoteTool {
                    server: server.clone(),
                    name: tool.name.into(),
                    description: tool.description.unwrap_or_default().into(),
                    schema: Arc::unwrap_or_clone(tool.input_schema),
                })),
                Err(cause) => io.journal.record_result(Event::Warning {
                    text: format!(
                        "This session goes without the MCP server {server}, which {cause}"
                    ),
                }),
            }
        }
        Ok(())
    }

    /// Records what jobs have written, and which of them have ended, since this was last called.
    pub fn report_jobs(&self, io: &mut AgentIo) -> Result<(), Abort> {
        watch::record_effects(&mut io.journal, self.environment.services.change_log.job_effects());
        let ended = self.environment.jobs.newly_ended().into_iter();
        io.journal.record_all(ended.map(|(id, how)| Event::JobEnded { id, how }))
    }

    /// Does all of an action that is on record, with no stop on the way.
    pub async fn execute(
        &mut self,
        context: &mut ActionContext<'_>,
        call: Call,
    ) -> Result<(), Abort> {
        let result = async {
            let outcome = self.run_tool(context, call).await?;
            self.carry_out(context, outcome).await
        };
        let result = result.await;
        context.observe(result)
    }

    /// Runs the tool, which changes nothing. A read outside the project or of a likely secret is approved first.
    pub async fn run_tool(
        &self,
        context: &mut ActionContext<'_>,
        call: Call,
    ) -> Result<Outcome, EarlyEnd> {
        context.io.inbox.check()?;
        let Environment { services, settings, jobs, .. } = &self.environment;
        let known = &context.io.journal.conversation().known;
        let is_unread = |given: &&str| {
            services.workspace.resolve(given).is_ok_and(|path| !known.contains_key(path.as_str()))
        };
        let exposed = call.tool.reads().or(call.tool.probes().filter(is_unread));
        let question = exposed.and_then(|path| tools::read_approval(&services.workspace, path));
        let mut approved_read = None;
        if let Some(question @ Proposal::Read { path, .. }) = &question {
            let ruling = context.rule(question)?;
            context.approve(ruling, question).await?;
            approved_read = Some(path.into());
        }
        let conversation = context.io.journal.conversation();
        let tool_context = Context {
            session: context.io.journal.session().into(),
            recalled: call.tool.reads().and_then(|path| conversation.outputs.get(path)).cloned(),
            spool: call.tool.reads().and_then(|path| jobs.spool(path)),
            is_manual: context.caller == Caller::Manual,
            seen: conversation.known_to_reply(),
            moved: conversation.turn().next().map(|step| step.moved.clone()).unwrap_or_default(),
            approved_read,
            command_timeout_seconds: settings.command_timeout.as_secs(),
            ..Context::new(services, context.budget)
        };
        let outcome = context.io.inbox.unless_cancelled(call.run(tool_context)).await?;
        outcome.map_err(|Refusal(text)| EarlyEnd::failed(text))
    }

    /// Does what a tool has come to. A change or a command is approved first.
    pub async fn carry_out(
        &mut self,
        context: &mut ActionContext<'_>,
        outcome: Outcome,
    ) -> Result<Observation, EarlyEnd> {
        let environment = &self.environment;
        Ok(match outcome {
            Outcome::Text(text) => Observation::ok(text),
            Outcome::Hits(text, hits) => Observation::ok(text).with_detail(Detail::Hits { hits }),
            Outcome::Lines(text, seen) => {
                context.io.journal.record(Event::Seen(seen))?;
                Observation::ok(text)
            }
            Outcome::Change { change, repairs } => {
                write::apply(environment, context, change, repairs).await?
            }
            Outcome::Command(run) => {
                command::run(environment, &mut self.servers, context, run).await?
            }
            Outcome::Job(call) => match jobs::input_for(environment, &call)? {
                Some(input) => command::run(environment, &mut self.servers, context, input).await?,
                None => jobs::inspect(environment, context, &call).await?,
            },
            Outcome::Plan(items) => {
                let done = items.iter().filter(|goal| goal.status == Progress::Done).count();
                let text = format!("The plan is set: {done} of {} done.", items.len());
                context.io.journal.record(Event::Plan { items })?;
                Observation::ok(text)
            }
            Outcome::Question(text) => ask_user(context, text).await?,
            Outcome::GiveUp(reason) => return Err(Abort::GaveUp(reason).into()),
        })
    }

    /// Ends the MCP servers and the jobs, and names the jobs that the user wants left running.
    pub async fn shut_down(self) -> Vec<String> {
        let left_running = self.environment.jobs.shut_down().await;
        // If this fails, the jobs' last writes are left as they are.
        let _ = self.environment.services.change_log.record_job_changes();
        left_running
    }
}

async fn ask_user(context: &mut ActionContext<'_>, text: String) -> Result<Observation, Abort> {
    if !context.approver.is_attended() {
        return Ok(Observation::failed(
            "Nobody is there to answer. Go by your best judgement and say what you assumed, or give up.",
        ));
    }
    context.io.journal.record(Event::Question { text })?;
    let reply = |command| if let Command::Reply(text) = command { Some(text) } else { None };
    let text = context.io.inbox.wait_for(reply).await?;
    Ok(Observation::ok(format!("The user answers: {text}")).with_detail(Detail::Answer { text }))
}
