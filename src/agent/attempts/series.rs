//! Makes the tries of one turn, one after the other.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::tampering;
use crate::agent::subagents::{self, Report};
use crate::agent::{Agent, AgentConfig};
use crate::agent_io::{Abort, in_background};
use crate::bus::{self, Approve, Cause, Change, Check, Ending, Event, FrontEnd, Run, Target, Try};
use crate::config::KnownSecrets;
use crate::context::Author;
use crate::conversation::Conversation;
use crate::executor::Copy;
use crate::executor::{self, ActionContext, EarlyEnd, PolicyApprover};
use crate::locale::t;
use crate::model_session::ModelSession;
use crate::plain;
use crate::policy::Policy;
use crate::undo::Origin;
use crate::workspace::Store;

/// What all the tries of a turn have in common.
pub struct Series {
    pub(super) check: String,
    pub(super) most: u32,
    pub(super) prompt: String,
    /// The conversation ahead of the prompt.
    pub(super) earlier: Conversation,
    pub(super) author: Author,
}

/// A try that has ended.
pub(super) struct Finished {
    pub(super) result: Try,
    pub(super) change: Change,
    pub(super) answer: String,
    /// Whether it has taken the prompt for a question, and changed nothing.
    pub(super) is_mere_answer: bool,
}

impl Series {
    /// Adds tries to `tries` until one wins. It ends with an observation if the user does not want any.
    pub(super) async fn make_tries(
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
            let has_leftovers = has_unlisted || copy.is_named_in(&change);
            if has_leftovers && check.as_ref().is_some_and(|check| check.passed) {
                check = Some(self.check_afresh(context, &change).await?);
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
            } else if has_leftovers && number < self.most {
                copy = copy_project(context).await?;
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
            to: Target::Tries,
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
        (settings.lsp, settings.attempts, settings.watch) = Default::default();
        settings.check = Some(copy.redirected(&self.check));
        let approve = if policy.approve == Approve::None { Approve::Edits } else { policy.approve };
        let policy =
            Policy { approve, workspace: Arc::clone(&copy.services.workspace), ..policy.clone() };
        let mut programs = context.environment.programs.for_subagent();
        for hook in &mut programs.hooks {
            hook.folder = copy.redirected(&hook.folder.to_string_lossy()).into();
        }
        let config = AgentConfig {
            programs,
            services: copy.services.clone(),
            settings: settings.clone(),
            // No language server is offered for the copy.
            policy: Policy { attended: false, ..policy.clone() },
            sandbox: Some(copy.sandbox.clone()),
            backend: None,
            external: None,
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
