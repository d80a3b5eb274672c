//! The agent: a loop of thought, action and observation, and the commands that start it.

mod attempts;
mod check;
mod commit;
mod external;
mod focus;
mod guard;
mod idle;
mod models;
mod outcome;
mod pause;
mod prompt;
mod request;
mod resume;
mod step_limit;
mod subagents;
mod watch;

use std::collections::HashMap;
use std::sync::Arc;

use serde_json::{Map, Value};

pub use request::record_reply;

use crate::agent_io::{Abort, AgentIo, Breakpoint, Debugger, Inbox, Journal, Received, Trouble};
use crate::bus::{
    Action, AgentEnd, AgentStatus, Command, Ending, Event, Expansion, Finish, Reply, Run,
    StopReason, Unusable, ends_in_plan_mode,
};
use crate::config::{LONGEST_WAIT_SECONDS, Settings};
use crate::context::{self, Author, ContextManager};
use crate::executor::{
    self, Approver, Budget, EarlyEnd, Environment, Executor, PolicyApprover, Snapshot,
};
use crate::extensions::Programs;
use crate::external::ExternalAgent;
use crate::locale::t;
use crate::lsp::LanguageServers;
use crate::model::Backend;
use crate::policy::{Caller, Policy};
use crate::process::{Jobs, Sandbox};
use crate::protocol::Intent;
use crate::services::Services;
use crate::session::Log;
use crate::tools::{Call, Outcome, ToolKind, output_budget};
use external::External;
use guard::Guard;
use idle::Idle;
use models::Models;
use request::Step;
use resume::Unfinished;
use step_limit::Listener;
use subagents::{Report, Task};
use watch::Watcher;

/// What an agent is made from.
pub struct AgentConfig {
    pub services: Services,
    pub settings: Settings,
    pub programs: Programs,
    pub policy: Policy,
    /// The sandbox that confines the commands which run without approval.
    pub sandbox: Option<Sandbox>,
    /// The model. With none, the agent can only call tools and run commands for the user.
    pub backend: Option<Box<dyn Backend>>,
    /// The agent that runs in place of the built-in loop and its model.
    pub external: Option<ExternalAgent>,
    /// Who writes its prompts.
    pub author: Author,
    pub step_mode: bool,
    pub breakpoints: Vec<Breakpoint>,
    pub log: Log,
    /// The events of the session that this one goes on from.
    pub events: Vec<Event>,
}

pub struct Agent {
    io: AgentIo,
    models: Models,
    external: Option<External>,
    context: ContextManager,
    approver: PolicyApprover,
    executor: Executor,
    /// The review that was open when the session broke off.
    unfinished: Option<Unfinished>,
    /// How the session has begun, until its hooks have been told.
    session_start: Option<&'static str>,
    watcher: Option<Watcher>,
}

/// What lasts for one turn.
#[derive(Default)]
struct Turn {
    guard: Guard,
    snapshot: Snapshot,
    /// The reply's edits had come to a review when the session broke off, so they are asked for in any mode.
    resumes_review: bool,
    /// Whether the model has been told that this step is its last.
    is_last_step: bool,
    /// What the subagents of the reply's later calls have come to, by the ids of those.
    reports: HashMap<String, Report>,
}

/// What follows a step.
#[derive(PartialEq)]
enum Next {
    Step,
    /// A step that the user has just asked for, and that needs no stop ahead of it.
    StepAgain,
    Answered,
}

impl Agent {
    /// The loop. It asks the model for a step and carries that out, until the model answers.
    async fn run_loop(&mut self, turn: &mut Turn) -> Result<(), Abort> {
        let is_resumed = self.unfinished.is_some();
        let mut next = self.finish_review(turn).await?;
        if is_resumed {
            self.watch_step().await?;
        }
        for nth in 1..=self.settings().max_steps {
            if next == Next::Step {
                pause::before_request(&mut self.io, &mut self.models, &self.approver).await?;
            }
            self.catch_up(turn).await?;
            let (limit, listener) = (self.settings().max_steps, self.listener());
            let focusing = &self.io.journal.conversation().current.focusing;
            turn.is_last_step = (focusing.is_left || focusing.samples.is_empty())
                && step_limit::remind(&mut self.io.journal, nth, limit, listener)?;

            // Thought: the model sees the conversation so far, and replies.
            turn.snapshot.start();
            let (model, is_attended) = (self.models.current()?, self.approver.is_attended());
            let step = request::next_step(&mut self.io, model, &mut self.context, nth, is_attended)
                .await?;
            turn.snapshot.finish_if_ready(&mut self.io).await;
            turn.guard.count_step();

            // Action and observation: each call is approved and run, and its result joins the conversation.
            next = self.act_on(step, turn).await?;
            self.watch_step().await?;
            if next == Next::Step
                && let Some(text) = self.focused_answer().await?
            {
                next = self.conclude(text, Finish::Complete, turn).await?;
            }
            if next == Next::Answered {
                return Ok(());
            }
        }
        let is_focused = !self.io.journal.conversation().current.focusing.is_left;
        Err(Abort::Stopped(
            self.failed_check().filter(|_| is_focused).unwrap_or(StopReason::StepLimit),
        ))
    }

    fn listener(&self) -> Listener {
        match self.approver.is_attended() {
            _ if self.executor.is_subagent() => Listener::Parent,
            true => Listener::User,
            false => Listener::Script,
        }
    }

    /// Takes in all that has happened since the last step: the user's words and settings, and what jobs did.
    async fn catch_up(&mut self, turn: &mut Turn) -> Result<(), Abort> {
        self.executor.connect(&mut self.io).await?;
        self.executor.record_instructions(&mut self.io)?;
        self.io.inbox.check()?;
        self.take_messages(turn).await?;
        let io = &mut self.io;
        io.journal.record_all(io.inbox.take_interventions().into_iter().map(Event::Intervened))?;
        self.approver.update_permissions(io)?;
        self.executor.report_jobs(io)?;
        self.models.apply_pending_switches(io).await?;
        self.models.current()?.offer(self.executor.tools().clone());
        Ok(())
    }

    /// Does what a reply asks for, and has the guard judge that.
    async fn act_on(
        &mut self,
        Step { intents, finish, flaw }: Step,
        turn: &mut Turn,
    ) -> Result<Next, Abort> {
        let (mut has_acted, calls) = (intents.is_empty(), intents.len());
        let actions = Vec::from_iter(intents.iter().filter_map(Intent::action));
        let mut remaining = &actions[..];
        self.executor.begin_reply(&self.io, std::mem::take(&mut turn.resumes_review));
        turn.reports.clear();
        let may_go_on = turn.is_last_step && self.listener() == Listener::User;
        for intent in intents {
            let journal = &mut self.io.journal;
            match intent {
                // It says where it stands, and the turn stays open.
                Intent::Answer(text) if may_go_on => {
                    return journal.record(Event::Remark { text }).map(|()| Next::Step);
                }
                Intent::Answer(text) => return self.conclude(text, finish, turn).await,
                Intent::Choice(label) => {
                    return journal.record(Event::Chosen { label }).map(|()| Next::Step);
                }
                Intent::Discard(defect) => {
                    return journal.record(Event::Discarded { defect }).map(|()| Next::Step);
                }
                Intent::Fault(text, call) => {
                    self.io.inbox.debugger.notice(Trouble::Error, &text);
                    journal.record(Event::Correction { text, call })?
                }
                Intent::Write(path, objection) => {
                    let reader = self.models.current()?.reply_reader();
                    let events = reader.content_request(journal.conversation(), path, objection);
                    journal.record_all(events)?
                }
                Intent::Call(_, call) => match self.act(call, &mut remaining, calls, turn).await {
                    Err(Abort::AskAgain) => {
                        return pause::ask_again(&mut self.io.journal).map(|()| Next::StepAgain);
                    }
                    Err(Abort::GaveUp(words)) => {
                        turn.guard.note_step(&self.io.journal);
                        if !turn.is_last_step {
                            return Err(Abort::GaveUp(words));
                        }
                        turn.guard.last_words = words;
                        return Ok(Next::Step);
                    }
                    other => has_acted = other.map(|()| true)?,
                },
            }
        }
        self.io.inbox.check()?;
        turn.guard.judge(&mut self.io.journal, (!has_acted).then_some(flaw)).map(|()| Next::Step)
    }

    /// Carries out `call`, the first of the `remaining` actions, and records its observation.
    /// `calls` is how many its reply has.
    async fn act(
        &mut self,
        call: Call,
        remaining: &mut &[Action],
        calls: usize,
        turn: &mut Turn,
    ) -> Result<(), Abort> {
        let Self { io, models, approver, executor, .. } = self;
        let conversation = io.journal.conversation();
        let budget = Budget {
            window: models.current()?.window(),
            prompt: conversation.spending.prompt,
            calls,
        };
        let own_budget = budget.next(conversation);
        let is_subagent = call.kind == ToolKind::Subagent;
        let policy = is_subagent
            .then(|| approver.update_permissions(io).map(|()| approver.policy().clone()))
            .transpose()?;
        let mut context =
            executor.begin(io, approver, &mut turn.snapshot, Caller::Model, own_budget);
        context.note_ignored(&call);
        if own_budget == budget.whole() && remaining.len() > 1 {
            executor::start_reads(&mut context, remaining, own_budget);
        }
        match executor::review_together(&mut context, remaining).await {
            // After a cancel each call still needs its observation.
            Ok(()) | Err(Abort::Cancelled) => {}
            Err(abort) => return Err(abort),
        }
        let Some(action) = remaining.split_off_first() else { return Ok(()) };
        context.look_ahead(remaining);
        let outcome = match context.io.journal.record(Event::Action(action.clone())) {
            Ok(()) if let Some(report) = turn.reports.remove(&action.id) => {
                Err(EarlyEnd::Observed(report.observation(&context)))
            }
            Ok(()) => match executor::take_reviewed(&mut context, &action.id) {
                Some(outcome) => outcome,
                None => pause::run_tool(&mut context, models, call).await,
            },
            Err(abort) => Err(abort.into()),
        };
        let outcome = match (outcome, policy) {
            (Ok(Outcome::Task(text)), Some(policy)) => {
                let mut tasks = vec![Task { id: action.id.clone(), text }];
                // A hook has to see a call before it runs.
                let later = if context.environment.has_hooks_for("Task Agent subagent") {
                    &[]
                } else {
                    *remaining
                };
                tasks.extend(subagents::startable(later, context.io));
                Err(match subagents::run(&mut context, models.current()?, &policy, tasks).await {
                    Ok(reports) => {
                        turn.reports = reports;
                        EarlyEnd::Observed(
                            turn.reports
                                .remove(&action.id)
                                .unwrap_or_default()
                                .observation(&context),
                        )
                    }
                    Err(abort) => abort.into(),
                })
            }
            (other, _) => other,
        };
        executor::carry_out(&mut context, outcome).await
    }

    /// Asks the user again about the proposal at which the session broke off, and goes on with its reply.
    async fn finish_review(&mut self, turn: &mut Turn) -> Result<Next, Abort> {
        let Self { io, models, approver, executor, unfinished, .. } = self;
        approver.update_permissions(io)?;
        let Some(unfinished) = unfinished.take() else { return Ok(Next::Step) };
        executor.connect(io).await?;
        let model = models.current()?;
        model.offer(executor.tools().clone());
        let budget = model.output_budget();
        turn.resumes_review = unfinished.has_joint_review;
        let mut context = executor.begin(io, approver, &mut turn.snapshot, Caller::Resumed, budget);
        let intents = unfinished.finish(&mut context, &model.reply_reader()).await?;
        self.act_on(Step { intents, finish: Finish::Complete, flaw: Unusable::Malformed }, turn)
            .await
    }

    /// Makes an agent, and starts its MCP servers. It has to be called inside a runtime.
    pub fn new(config: AgentConfig, bus: AgentEnd) -> Self {
        let AgentConfig {
            services,
            settings,
            programs,
            mut policy,
            sandbox,
            backend,
            log,
            events,
            ..
        } = config;
        let journal = Journal::new(log, &events, bus.events.clone());
        let latest_job = journal.conversation().latest.job;
        let jobs = Jobs::new(settings.data_folder.clone(), latest_job, bus.events.clone());
        let Policy { approve, plan_mode, lacks_sandbox, .. } = policy;
        backend.iter().for_each(|backend| backend.report_to(Arc::new(journal.deltas())));
        let reads_ahead = backend.as_ref().is_some_and(|backend| backend.reads_ahead());
        let has_model = backend.is_some() || config.external.is_some();
        let status = AgentStatus { approve, plan_mode, has_model, reads_ahead, is_busy: false };
        let debugger = Debugger::new(
            config.step_mode,
            config.breakpoints,
            settings.watch.clone(),
            bus.events.clone(),
        );
        let (configured, owner) = (settings.lsp.clone(), jobs.owner().clone());
        let language_servers =
            LanguageServers::new(&services, configured, owner, policy.attended, bus.events.clone());
        let mut inbox = Inbox::new(bus, status, jobs.clone(), language_servers.clone(), debugger);
        inbox.is_external = config.external.is_some();
        // No sandbox reaches the commands of an external agent.
        policy.lacks_sandbox |= policy.wants_sandbox && inbox.is_external;
        let environment = Environment {
            services,
            settings,
            programs,
            jobs,
            language_servers,
            sandbox,
            lacks_sandbox,
        };
        let Environment { services, settings, jobs, .. } = &environment;
        Self {
            models: Models::new(backend, settings.clone(), Arc::clone(&services.workspace)),
            external: config.external.map(External::new),
            context: ContextManager::new(services.clone(), settings, config.author),
            approver: PolicyApprover::new(policy, settings.clone(), jobs.owner().clone()),
            unfinished: Unfinished::find(&events),
            session_start: Some(if events.is_empty() { "startup" } else { "resume" }),
            executor: Executor::new(environment, &journal),
            io: AgentIo { journal, inbox },
            watcher: None,
        }
    }

    /// Returns the parts that carry out actions, for a caller that has the replies already.
    pub fn into_parts(self) -> (AgentIo, PolicyApprover, Executor) {
        (self.io, self.approver, self.executor)
    }

    /// Takes commands until the front end goes away. Names the jobs that are left running.
    pub async fn serve(mut self) -> Vec<String> {
        loop {
            if self.io.inbox.status().has_model && self.external.is_none() {
                self.context.start_map_if_needed(self.io.journal.conversation());
                if self.unfinished.is_some() {
                    self.io.inbox.begin_turn();
                    self.run_turn(None, None).await;
                }
            }
            let Self { io: AgentIo { journal, inbox }, models, context, executor, watcher, .. } =
                &mut self;
            let (drafts, plan_mode) = (inbox.drafts(), inbox.status().plan_mode);
            let idle =
                Idle { journal, models, context, tools: executor.tools(), drafts, plan_mode };
            let received = tokio::select! {
                biased;
                received = inbox.next_when_idle() => received,
                result = Watcher::next(watcher) => {
                    self.take_watched(result);
                    continue;
                }
                never = idle.work() => match never {},
            };
            let Some(received) = received else { break };
            self.handle_command(received).await;
        }
        if let Some(watcher) = self.watcher.take() {
            watcher.stop().await;
        }
        if let Some(external) = &mut self.external {
            external.close().await;
        }
        // A subagent has only borrowed its model.
        if let (Ok(model), false) = (self.models.current(), self.executor.is_subagent()) {
            model.backend().shut_down().await;
        }
        self.executor.shut_down().await
    }

    async fn handle_command(&mut self, Received { command, answer }: Received) {
        match command {
            Command::Open(id) => {
                answer.give(self.open_session(id.as_deref()).map_err(|error| format!("{error:#}")))
            }
            Command::Switch(switch) => drop(self.models.switch(&mut self.io, switch, answer).await),
            Command::Intervene(intervention) if intervention.is_of_item() => {
                self.io.journal.record_result(Event::Intervened(intervention));
                answer.give(Ok(()))
            }
            Command::Reload => {
                self.executor.reload(&self.io.journal);
                answer.give(Ok(()))
            }
            Command::Prompt(_)
            | Command::Expand(_)
            | Command::Proceed
            | Command::Compact
            | Command::Shell(_)
            | Command::Commit { .. }
            | Command::CallTool { .. } => {
                self.io.inbox.begin_turn();
                answer.give(Ok(()));
                let result = match command {
                    Command::Prompt(text) => return self.run_turn(Some(text), None).await,
                    Command::Expand(expansion) => {
                        return self.run_turn(Some(expansion.typed.clone()), Some(expansion)).await;
                    }
                    Command::Shell(line) => self.run_shell(line).await,
                    Command::CallTool { tool, arguments } => {
                        self.call_tool(&tool, &arguments).await
                    }
                    Command::Commit { scope, message } => match self.plan_commit(scope).await {
                        Ok(plan) => self.commit(plan, scope, message).await,
                        Err(Abort::Failed(why)) => return self.decline(why),
                        Err(abort) => Err(abort),
                    },
                    Command::Compact => self.compact().await,
                    _ => return self.run_turn(None, None).await,
                };
                self.end_turn(result, &Guard::default());
            }
            _ => {}
        }
    }

    /// Says why a turn does not begin. The log does not get that, as it is no part of the turn before.
    fn decline(&mut self, why: String) {
        self.io.inbox.end_turn();
        self.io.journal.send(Event::Warning { text: why });
        self.io.journal.send(Event::End {
            ending: Ending::Answered,
            message: String::new(),
            reason: None,
        });
    }

    /// Runs a turn for `prompt`, which may stand for an `expansion`. With no prompt, the latest turn goes on.
    async fn run_turn(&mut self, prompt: Option<String>, expansion: Option<Expansion>) {
        if prompt.is_none() && !self.io.journal.conversation().state.is_open() {
            self.io.inbox.end_turn();
            let (ending, message) = (Ending::Stopped, t!("turn-none-open"));
            return self.io.journal.send(Event::End { ending, message, reason: None });
        }
        let Services { workspace, change_log } = self.executor.environment().services.clone();
        let mut turn = Turn { snapshot: Snapshot::Wanted(change_log), ..Turn::default() };
        let earlier = self.ahead_of_series();
        let result = async {
            match &prompt {
                Some(text) => {
                    self.io.journal.record(Event::Prompt { text: text.clone() })?;
                    Box::pin(self.prepare_prompt(text, expansion, &mut turn)).await?
                }
                None => {
                    self.io.journal.record(Event::Resumed)?;
                    Box::pin(self.start_session(&mut turn)).await?
                }
            }
            if let Some(mut external) = self.external.take() {
                let result = Box::pin(self.run_external(&mut external, &mut turn)).await;
                self.external = Some(external);
                return result;
            }
            match earlier.and_then(|earlier| self.series_for(earlier)) {
                Some(series) => Box::pin(self.run_series(series, &mut turn)).await,
                None => self.run_loop(&mut turn).await,
            }
        };
        let result = result.await;
        if result != Err(Abort::Detached) {
            turn.snapshot.finish(&mut self.io).await;
            // A cancel ends only the wait, as the turn is over.
            let _ = self.finish_watching().await;
            outcome::record(&mut self.io, workspace, turn.guard.has_steps()).await;
        }
        self.end_turn(result, &turn.guard);
        for intervention in self.io.inbox.take_interventions() {
            self.io.journal.record_result(Event::Intervened(intervention));
        }
    }

    fn end_turn(&mut self, result: Result<(), Abort>, guard: &Guard) {
        self.io.inbox.end_turn();
        self.executor.forget_reply();
        let (ending, message, reason) = match result {
            Ok(()) => (Ending::Answered, String::new(), None),
            Err(Abort::Detached) => return,
            Err(Abort::Cancelled | Abort::AskAgain) => (Ending::Cancelled, String::new(), None),
            Err(Abort::Stopped(why)) => (Ending::Stopped, guard.describe_stop(&why), Some(why)),
            Err(Abort::GaveUp(why)) => (Ending::Failed, guard.describe_giving_up(&why), None),
            Err(Abort::Failed(message)) => (Ending::Failed, message, None),
        };
        self.io.journal.record_result(Event::End { ending, message, reason });
        crate::memory::release_free_pages();
    }

    async fn compact(&mut self) -> Result<(), Abort> {
        context::compact_now(&mut self.io, self.models.current()?).await
    }

    /// Runs a command that the user has typed. It is checkpointed like any other, so undo takes it back.
    async fn run_shell(&mut self, command: String) -> Result<(), Abort> {
        let args = Map::from_iter([("command".into(), command.clone().into())]);
        let budget = self.begin_users_call(format!("!{command}"), "execute_command", args)?;
        let folder = self.executor.environment().services.workspace.root().to_string_lossy().into();
        let run = Run { command, folder, timeout_seconds: LONGEST_WAIT_SECONDS, ..Run::default() };
        let (Self { io, approver, executor, .. }, snapshot) = (self, &mut Snapshot::Done);
        let mut context = executor.begin(io, approver, snapshot, Caller::Typed, budget);
        executor::carry_out(&mut context, Ok(Outcome::Command(run))).await
    }

    /// Calls a tool for the user, as the model would.
    async fn call_tool(&mut self, tool: &str, arguments: &Map<String, Value>) -> Result<(), Abort> {
        self.executor.connect(&mut self.io).await?;
        let call = self.executor.tools().call(tool, arguments).map_err(Abort::Failed)?;
        let prompt = format!("by hand: {tool} {}", serde_json::json!(arguments));
        let budget = self.begin_users_call(prompt, &call.name, call.args.clone())?;
        let (Self { io, approver, executor, .. }, snapshot) = (self, &mut Snapshot::Done);
        let mut context = executor.begin(io, approver, snapshot, Caller::Manual, budget);
        let outcome = executor::run_tool(&mut context, call).await;
        executor::carry_out(&mut context, outcome).await
    }

    /// Records a turn in which no model is asked, up to its action. Gives the budget for the observation.
    fn begin_users_call(
        &mut self,
        text: String,
        tool: &str,
        args: Map<String, Value>,
    ) -> Result<usize, Abort> {
        self.io.journal.record_all([Event::Prompt { text }, Event::ByHand])?;
        self.begin_users_action(tool, args)
    }

    /// Records the one step of such a turn, up to its action.
    fn begin_users_action(&mut self, tool: &str, args: Map<String, Value>) -> Result<usize, Abort> {
        let id = format!("call_{}_1", self.begin_users_step()?);
        self.io.journal.record(Event::Action(Action { id, tool: tool.into(), args }))?;
        Ok(self.output_budget())
    }

    /// Records a step for which no model is asked, up to its actions. Gives its number.
    fn begin_users_step(&mut self) -> Result<u32, Abort> {
        let step = self.io.journal.conversation().latest.step.saturating_add(1);
        let reply = Event::Reply(Reply { finish: Finish::Complete, ..Reply::default() });
        self.io.journal.record_all([
            Event::Request { step, nth: 1, limit: self.settings().max_steps },
            reply,
        ])?;
        Ok(step)
    }

    /// How many bytes one observation may take.
    fn output_budget(&mut self) -> usize {
        let without_model = output_budget(self.settings().context);
        self.models.current().map_or(without_model, |model| model.output_budget())
    }

    /// Leaves this session for the one with `id`, or else for a new one.
    fn open_session(&mut self, id: Option<&str>) -> anyhow::Result<()> {
        let left = self.io.journal.session().to_owned();
        let events = self.io.journal.switch_to(id, self.external.is_none())?;
        let (entered, conversation) = (self.io.journal.session(), self.io.journal.conversation());
        // A fork goes on with the jobs that its model has started.
        let is_fork = conversation.ancestors.last().is_some_and(|(from, _)| *from == left);
        let latest_job = conversation.latest.job;
        let kept = if is_fork { latest_job } else { 0 };
        self.executor.environment().jobs.change_session(&left, entered, latest_job, kept);
        self.io.inbox.leave_session();
        self.io.inbox.update_status(|status| status.plan_mode |= ends_in_plan_mode(&events));
        self.approver.leave_session();
        self.watcher.iter_mut().for_each(|watcher| watcher.enter(&events));
        self.unfinished = Unfinished::find(&events);
        self.session_start = Some(if id.is_some() { "resume" } else { "clear" });
        self.io.journal.send(Event::Opened(events));
        Ok(())
    }

    fn settings(&self) -> &Settings {
        &self.executor.environment().settings
    }
}
