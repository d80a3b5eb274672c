//! `--attempts`: tries from one start in a scratch copy, until one passes the check. Each is a whole agent,
//! whose events are logged as a subagent's are. Only the winner's change is proposed for the project.

mod copy;
mod tampering;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Map, json};

use super::subagents::{self, Report};
use super::{Agent, AgentConfig, Turn};
use crate::agent_io::{Abort, in_background};
use crate::bus::{
    self, Action, Approve, Cause, Change, Check, Ending, Event, FrontEnd, Observation, Run, Status,
    StopReason, Try,
};
use crate::config::KnownSecrets;
use crate::context::Author;
use crate::conversation::Conversation;
use crate::executor::{self, ActionContext, Approver, EarlyEnd, PolicyApprover};
use crate::locale::t;
use crate::locate;
use crate::model_session::ModelSession;
use crate::plain;
use crate::policy::{Caller, Policy};
use crate::tools::{Outcome, Repairs};
use crate::undo::Origin;
use crate::workspace::Store;
use copy::Copy;

/// What all the tries of a turn have in common.
pub struct Series {
    check: String,
    most: u32,
    prompt: String,
    /// The conversation ahead of the prompt.
    earlier: Conversation,
    author: Author,
}

/// A try that has ended.
struct Finished {
    result: Try,
    change: Change,
    answer: String,
    /// Whether it has taken the prompt for a question, and changed nothing.
    is_mere_answer: bool,
}

impl Agent {
    /// The tries to make for `prompt`, or for the turn that goes on, if it is to have several.
    pub(super) fn series_for(&self, prompt: Option<&str>) -> Option<Series> {
        let (settings, status) = (self.settings(), self.io.inbox.status());
        let conversation = self.io.journal.conversation();
        let open = conversation.prompt().filter(|_| self.unfinished.is_none());
        let prompt = prompt.or(open.map(|open| open.text.as_str()))?;
        let may_write = !status.plan_mode && !self.approver.policy().dry_run;
        // A question may be a polite task. Where edits are reviewed, nothing is lost if it is.
        let is_question =
            status.approve == Approve::None && locate::is_question(&locate::prose(prompt));
        let is_due = settings.attempts > 1 && may_write && !is_question;
        Some(Series {
            check: settings.check.clone().filter(|_| is_due)?,
            most: settings.attempts,
            prompt: prompt.into(),
            earlier: conversation.clone(),
            author: self.context.author(),
        })
    }

    /// Makes the tries, and proposes the winner. If the user does not want them, the turn is an ordinary one.
    pub(super) async fn run_series(
        &mut self,
        series: Series,
        turn: &mut Turn,
    ) -> Result<(), Abort> {
        self.approver.update_permissions(&mut self.io)?;
        let model = self.models.current()?;
        model.refresh(&mut self.io, true).await?;
        model.announce(&mut self.io.journal, true)?;
        let (model, policy) = (model.clone(), self.approver.policy().clone());
        let args = Map::from_iter([
            ("command".into(), json!(series.check)),
            ("tries".into(), json!(series.most)),
        ]);
        let budget = self.begin_users_action(Try::TOOL, args)?;
        turn.guard.count_step();
        let Self { io, approver, executor, .. } = self;
        executor.begin_reply(io, false);
        let mut context = executor.begin(io, approver, &mut turn.snapshot, Caller::Model, budget);
        let mut tries = Vec::new();
        let made = series.make_tries(&mut context, &model, &policy, &mut tries).await;
        let is_declined = matches!(made, Err(EarlyEnd::Observed(_)));
        let table = || {
            let passed = tries.iter().filter(|it| it.result.has_passed()).count();
            Observation::ok(format!("{passed} of {} tries in a scratch copy passed.", tries.len()))
        };
        executor::carry_out(
            &mut context,
            Err(made.map_or_else(|end| end, |()| EarlyEnd::Observed(table()))),
        )
        .await?;
        self.io.inbox.check()?;
        if is_declined {
            return self.run_loop(turn).await;
        }
        if let Some(only) = tries.last().filter(|it| it.is_mere_answer) {
            return self.io.journal.record(Event::Answer { text: only.answer.clone() });
        }
        let passed = || tries.iter().filter(|it| it.result.has_passed());
        let doubtful = passed().next().filter(|_| self.approver.is_attended());
        match passed().find(|it| it.result.tampered.is_empty()).or(doubtful) {
            Some(winner) => self.propose(winner, budget, turn).await,
            None => Err(Abort::Stopped(no_winner(&tries))),
        }
    }

    async fn propose(
        &mut self,
        winner: &Finished,
        budget: usize,
        turn: &mut Turn,
    ) -> Result<(), Abort> {
        let Finished { result, change, answer, .. } = winner;
        let Self { io, approver, executor, .. } = self;
        if !change.files.is_empty() {
            let id = format!("call_{}_2", io.journal.conversation().latest.step);
            let args = Map::from_iter([("name".into(), format!("try {}", result.number).into())]);
            io.journal.record(Event::Action(Action { id, tool: Try::WINNER_TOOL.into(), args }))?;
            // One that has changed the check is asked for in every mode.
            executor.begin_reply(io, !result.tampered.is_empty());
            let mut context =
                executor.begin(io, approver, &mut turn.snapshot, Caller::Model, budget);
            let outcome = Outcome::Change { change: change.clone(), repairs: Repairs::default() };
            executor::carry_out(&mut context, Ok(outcome)).await?;
            io.inbox.check()?;
            turn.guard.note_step(&io.journal);
        }
        let conversation = io.journal.conversation();
        let is_written = conversation.exchange().is_some_and(|it| {
            it.status == Status::Ok
                && it.decision.is_none_or(|(verdict, _)| verdict != bus::Verdict::Partial)
        });
        if conversation.current.focusing.task != conversation.prompt().map_or("", |it| &it.text) {
            // The user has said something of it, which the model is to hear.
            return self.run_loop(turn).await;
        }
        let unwritten = t!("try-not-written", number = result.number);
        match (is_written, approver.is_attended()) {
            (true, _) => io.journal.record(Event::Answer { text: answer.clone() }),
            (false, true) => io.journal.record(Event::Answer { text: unwritten }),
            (false, false) => Err(Abort::Failed(unwritten)),
        }
    }
}

impl Series {
    /// Adds tries to `tries` until one wins. It ends with an observation if the user does not want any.
    async fn make_tries(
        &self,
        context: &mut ActionContext<'_>,
        model: &ModelSession,
        policy: &Policy,
        tries: &mut Vec<Finished>,
    ) -> Result<(), EarlyEnd> {
        if policy.approve == Approve::None {
            executor::ask_to_run(context, self.question(context)).await?;
        }
        let mut copy = copy_project(context).await?;
        if !copy.sandbox.is_enforced() {
            context.io.journal.warn(t!("try-unconfined"))?;
        }
        let id = context
            .io
            .journal
            .conversation()
            .exchange()
            .map(|it| it.call.id.clone())
            .unwrap_or_default();
        let mut check_ms = None;
        for number in 1..=self.most {
            model.check_cost(&context.io.journal)?;
            let subagent = context.io.journal.conversation().latest.subagent + 1;
            let (bus, agent) = self.start(context, &copy, model, policy, subagent);
            let text = tries.last().map_or(String::new(), note_on);
            let work = agent.work_on(
                copy.redirected(&self.prompt),
                Some(Event::Trying { number, text, check_ms }),
            );
            let report =
                subagents::run_one(context, model, (subagent, id.clone()), bus, work).await?;
            check_ms = check_ms.max(report.check_ms);
            let Report { words, end, found, mut check, has_server_failed, has_unlisted, .. } =
                report;
            let is_unrunnable = check.as_ref().is_some_and(|check| check.unrunnable);
            let is_mere_answer =
                check.is_none() && found.is_empty() && matches!(end, Some((Ending::Answered, _)));
            match end {
                Some((Ending::Cancelled, _)) if context.io.inbox.is_cancelled() => {
                    return Err(Abort::Cancelled.into());
                }
                Some((Ending::Failed, why)) if has_server_failed || is_unrunnable => {
                    return Err(Abort::Failed(why).into());
                }
                _ => {}
            }
            let store = Store::at(&context.environment.settings.data_folder);
            let project = Arc::clone(&context.environment.services.workspace);
            let change;
            (change, copy) =
                in_background(move || (copy.take_change(found, &project, &store), copy)).await?;
            let change = change.map_err(no_copy)?;
            // What it has left in ignored files is no part of its change, and must help neither it nor the next.
            if has_unlisted || copy.is_named_in(&change) {
                if check.as_ref().is_some_and(|check| check.passed) {
                    check = Some(self.check_afresh(context, &change).await?);
                }
                if check.as_ref().is_none_or(|check| !check.passed) {
                    copy = copy_project(context).await?;
                }
            }
            let command = self.check.replace(
                &format!("{}/", context.environment.services.workspace.root().display()),
                "",
            );
            let result = Try {
                number,
                session: format!("{}.{subagent}", context.io.journal.session()),
                summary: change.summary(),
                tampered: tampering::tampered(&change, &command),
                check,
            };
            let has_won = result.has_passed() && result.tampered.is_empty();
            context
                .io
                .journal
                .record_all((!is_mere_answer).then(|| Event::Tried(result.clone())))?;
            tries.push(Finished { result, change, answer: words, is_mere_answer });
            if has_won || is_mere_answer {
                break;
            }
        }
        Ok(in_background(move || drop(copy)).await?)
    }

    /// Runs the check on `change` alone, in a new copy.
    async fn check_afresh(
        &self,
        context: &mut ActionContext<'_>,
        change: &Change,
    ) -> Result<Check, Abort> {
        let (copy, change) = (copy_project(context).await?, change.clone());
        let change_log = Arc::clone(&copy.services.change_log);
        let applying =
            in_background(move || change_log.apply(&Origin::default(), Cause::Edit, &change));
        applying.await?.map_err(|error| no_copy(std::io::Error::other(error.to_string())))?;
        let (command, limit) =
            (&copy.redirected(&self.check), context.environment.settings.check_timeout);
        let (folder, sandbox) = (copy.services.workspace.root(), Some(&copy.sandbox));
        executor::CheckRun { command, limit, folder, sandbox }.run(context, None).await
    }

    /// What the user is asked to allow.
    fn question(&self, context: &ActionContext<'_>) -> Run {
        let environment = context.environment;
        Run {
            command: self.check.clone(),
            folder: environment.services.workspace.root().to_string_lossy().into(),
            timeout_seconds: environment.settings.check_timeout.as_secs(),
            coverage: t!("try-consent", tries = self.most),
            ..Run::default()
        }
    }

    /// Makes the agent for one try, which is the session's subagent with this `number`.
    fn start(
        &self,
        context: &ActionContext<'_>,
        copy: &Copy,
        model: &ModelSession,
        policy: &Policy,
        number: u32,
    ) -> (FrontEnd, Box<Agent>) {
        let (front_end, agent_end) = bus::connect();
        let mut settings = context.environment.settings.clone();
        (settings.mcp, settings.lsp, settings.attempts) = Default::default();
        settings.check = Some(copy.redirected(&self.check));
        let approve = if policy.approve == Approve::None { Approve::Edits } else { policy.approve };
        let policy =
            Policy { approve, workspace: Arc::clone(&copy.services.workspace), ..policy.clone() };
        let config = AgentConfig {
            services: copy.services.clone(),
            settings: settings.clone(),
            // No language server is offered for the copy.
            policy: Policy { attended: false, ..policy.clone() },
            sandbox: Some(copy.sandbox.clone()),
            backend: None,
            author: self.author,
            step_mode: false,
            breakpoints: Vec::new(),
            log: context.io.journal.log_of_subagent(number),
            events: Vec::new(),
        };
        let mut agent = Box::new(Agent::new(config, agent_end));
        let owner = agent.executor.environment().jobs.owner().clone();
        agent.approver = PolicyApprover::new(policy, settings, owner);
        agent.models.adopt(model.for_try(&copy.services.workspace));
        agent.io.journal.go_on_from(self.earlier.clone(), number);
        agent.io.inbox.debugger.inherit(&context.io.inbox.debugger);
        (front_end, agent)
    }
}

/// Copies the project. That ends soon after the user cancels.
async fn copy_project(context: &mut ActionContext<'_>) -> Result<Copy, Abort> {
    let (workspace, settings) =
        (Arc::clone(&context.environment.services.workspace), context.environment.settings.clone());
    let is_over = Arc::new(AtomicBool::new(false));
    let stop = Arc::clone(&is_over);
    context.io.journal.show(bus::Delta::Checkpointing);
    let copying =
        in_background(move || Copy::of(&workspace, &settings, &|| stop.load(Ordering::Relaxed)));
    let copy = context.io.inbox.unless_cancelled(copying).await;
    is_over.store(true, Ordering::Relaxed);
    copy??.map_err(no_copy)
}

fn no_copy(error: std::io::Error) -> Abort {
    Abort::Failed(t!("try-no-copy", cause = error.to_string()))
}

/// What the next try is told, so that it goes another way.
fn note_on(Finished { result, change, .. }: &Finished) -> String {
    let outcome = match &result.check {
        _ if !result.tampered.is_empty() => "It changed the tests, which does not count.".into(),
        Some(check) => crate::process::essentials(&check.for_model(), 800),
        None => "It did not finish.".into(),
    };
    let diff = KnownSecrets::all().masked(&executor::diff(change, 1 << 20)).into_owned();
    let diff = if change.files.is_empty() { "nothing".into() } else { plain::clip(&diff, 1000) };
    format!(
        "(An earlier try has been taken back, so go another way. It changed:\n{diff}\n{outcome})"
    )
}

/// Names the try that has come closest: by the tests that fail, and with a change before one with none.
fn no_winner(tries: &[Finished]) -> StopReason {
    let distance = |Finished { result, change, .. }: &&Finished| {
        let tests = result.check.as_ref().and_then(|check| check.tests).filter(|it| it.failed > 0);
        let failed = tests.map(|tests| (std::cmp::Reverse(tests.passed), tests.failed));
        (!result.tampered.is_empty(), change.files.is_empty(), failed.is_none(), failed)
    };
    let closest = tries.iter().min_by_key(distance).map(|it| it.result.clone()).unwrap_or_default();
    StopReason::NoTryPassed {
        tries: tries.len() as u32,
        closest: closest.number,
        session: closest.session,
    }
}
