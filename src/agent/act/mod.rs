//! One action: run the tool, get a decision on what it proposes, carry that out, and observe.

mod after_write;
mod decide;
mod execute;
mod jobs;
mod report;
mod watch;
mod write;

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

pub(super) use report::restoration;

use super::debugger::Trouble;
use super::stop::Release;
use super::{Abort, Agent};
use crate::bus::{Action, Change, Command, Event, Goal, Progress, Proposal, Run};
fn is_unfinished(text: &str) -> bool {
    ["Not done: ", "Stopped: the ", "The user stopped it"]
        .iter()
        .any(|start| text.lines().take(2).any(|line| line.starts_with(start)))
}
use crate::plain;
use crate::tools::{self, Call, Context, Outcome, Refusal, Tool};
use crate::undo::{ChangeLog, Origin};

/// In bytes. Between these, one observation may take about a quarter of the window.
const BUDGETS: (usize, usize) = (2 << 10, 32 << 10);

/// The log keeps this much of an output that is too long for an observation.
const UNCUT_BYTES: usize = 1 << 20;

/// The text of an observation, for an action that succeeded or one that did not.
type Observed = Result<String, String>;

pub(super) const SKIPPED: &str = "Not done: the user skipped this call.";
const CANCELLED: &str = "Not done: the user cancelled.";
const SET_ASIDE: &str = "Not done: the user stopped it, and asks you to think again.";
const AT_BREAKPOINT: &str = "Not done: the user has a breakpoint here.";

/// What an action that is on record comes to.
pub(super) enum Deed {
    Call(Call),
    Write(Change),
    Execute(Run),
}

impl Agent {
    /// `calls` is how many its reply has.
    pub(super) async fn act(&mut self, id: String, call: Call, calls: usize) -> Result<(), Abort> {
        let action = Action { id, tool: call.name.into(), args: call.args.clone() };
        match self.journal.record(Event::Action(action)) {
            Ok(()) => self.see_through(Deed::Call(call), calls).await,
            Err(abort) => self.observe(Err(abort)),
        }
    }

    pub(super) async fn see_through(&mut self, deed: Deed, calls: usize) -> Result<(), Abort> {
        // The results of one reply have to fit in the window together.
        let budget = (self.budget() * 3 / 2 / calls.max(1)).clamp(BUDGETS.0 / 4, self.budget());
        let outcome = match deed {
            Deed::Call(call) => self.perform(call, budget).await,
            Deed::Write(change) => self.write(change, Vec::new(), budget).await,
            Deed::Execute(run) => self.execute(run, budget).await,
        };
        let latest = self.journal.conversation().exchange();
        let edited =
            latest.and_then(|it| it.edited.as_deref()).map(|it| plain::clip(it, budget / 4));
        let owned_up = |text: String| match &edited {
            Some(arguments) if !is_unfinished(&text) => {
                format!("The user changed the arguments to {arguments}\n{text}")
            }
            _ => text,
        };
        let outcome = outcome.map(|observed| observed.map(owned_up).map_err(owned_up));
        self.observe(outcome)
    }

    /// Every action gets its observation, also when the turn is cancelled or the log fails. Only
    /// one that is left in review does not, as that comes back when the session is resumed.
    fn observe(&mut self, outcome: Result<Observed, Abort>) -> Result<(), Abort> {
        let (observed, abort) = match outcome {
            Ok(observed) => (observed, Ok(())),
            Err(Abort::Left) => return Err(Abort::Left),
            Err(abort @ Abort::GaveUp(_)) => (Ok("The turn is over.".into()), Err(abort)),
            Err(Abort::Cancelled) => (Err(CANCELLED.into()), Ok(())),
            Err(Abort::Again) => (Err(SET_ASIDE.into()), Err(Abort::Again)),
            Err(abort @ Abort::Guard(_)) => (Err(AT_BREAKPOINT.into()), Err(abort)),
            Err(abort @ Abort::Failed(_)) => {
                (Err("Stopped: the session could not be saved.".into()), Err(abort))
            }
        };
        let latest = self.journal.conversation().exchange();
        let is_declined =
            latest.and_then(|it| it.decision).is_some_and(|(verdict, _)| !verdict.lets_through());
        if let Some(failure) =
            observed.as_ref().err().filter(|it| !is_declined && !is_unfinished(it))
        {
            self.inbox.debugger.notice(Trouble::Error, failure);
        }
        let ok = observed.is_ok();
        let (Ok(text) | Err(text)) = observed;
        let recorded = self.journal.record(Event::Observation(if ok {
            crate::bus::Observation::ok(text)
        } else {
            crate::bus::Observation::failed(text)
        }));
        abort.and(recorded)
    }

    /// There is at most one stop for an action: ahead of the tool or, where only its result shows that
    /// a breakpoint applies, ahead of the decision.
    async fn perform(&mut self, mut call: Call, budget: usize) -> Result<Observed, Abort> {
        self.inbox.check()?;
        let given = ["path", "cwd"].iter().filter_map(|name| call.args.get(*name)?.as_str());
        let paths = Vec::from_iter(
            given.flat_map(|path| self.workspace.resolve(path)).map(|it| it.to_string()),
        );
        let (name, mut has_stopped) = (call.name, false);
        let mut why = self.inbox.debugger.reason(Some(name), &paths);
        let outcome = loop {
            if let Some(why) = why.take() {
                has_stopped = true;
                match self.stop(Some(name), why).await? {
                    Release::Run => {}
                    Release::RunInstead(edited) => call = edited,
                    Release::Skip => return Ok(Err(SKIPPED.into())),
                }
            }
            let outcome = self.run_tool(name, call.tool, budget).await?;
            if let (Ok(Outcome::Change { change, repairs }), false) = (&outcome, has_stopped) {
                for repair in repairs.phrases() {
                    self.inbox.debugger.notice(Trouble::Repair, &repair);
                }
                let paths = Vec::from_iter(change.files.iter().map(|file| file.path.to_string()));
                why = self.inbox.debugger.reason(None, &paths);
            }
            if why.is_none() {
                break outcome;
            }
            // The files may change during the stop, so the tool runs again after it.
            call = Call::of(name, &call.args).map_err(Abort::Failed)?;
        };
        Ok(match outcome {
            Ok(Outcome::Text(text)) => Ok(text),
            Ok(Outcome::Hits(text, _)) => Ok(text),
            Ok(Outcome::Lines(text, seen)) => {
                self.journal.record(Event::Seen(seen)).map(|()| Ok(text))?
            }
            Ok(Outcome::Change { change, repairs }) => {
                self.write(change, repairs.phrases(), budget).await?
            }
            Ok(Outcome::Command(run)) => self.execute(run, budget).await?,
            Ok(Outcome::Job(call)) => self.attend_to(call, budget).await?,
            Ok(Outcome::Plan(items)) => self.adopt_plan(items)?,
            Ok(Outcome::Question(text)) => self.ask_user(text).await?,
            Ok(Outcome::GiveUp(reason)) => return Err(Abort::GaveUp(reason)),
            Err(Refusal(text)) => Err(text),
        })
    }

    pub(super) async fn run_tool(
        &mut self,
        name: &str,
        tool: Box<dyn Tool>,
        budget: usize,
    ) -> Result<Result<Outcome, Refusal>, Abort> {
        let recalled =
            tool.reads().and_then(|path| self.journal.conversation().outputs.get(path)).cloned();
        let mut cleared = None;
        let is_unread = |given: &&str| {
            self.workspace
                .resolve(given)
                .is_ok_and(|path| !self.journal.conversation().known.contains_key(path.as_str()))
        };
        let exposed = tool.reads().or(tool.probes().filter(is_unread));
        if let Some(question) = exposed.and_then(|path| tools::clearance(&self.workspace, path)) {
            let decision = self.decide(question.clone()).await?;
            match question {
                Proposal::Read { path, .. } if decision.verdict.lets_through() => {
                    cleared = Some(path.into())
                }
                _ => return Ok(Err(Refusal(report::refusal(&question, &decision)))),
            }
        }
        let cancelled = CancellationToken::new();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let context = Context {
            workspace: Arc::clone(&self.workspace),
            change_log: Arc::clone(&self.change_log),
            session: self.journal.session().into(),
            budget,
            recalled,
            spool: tool.reads().and_then(|path| self.jobs.spool(path)),
            by_hand: self.by_hand,
            seen: self.journal.conversation().known_to_reply(),
            moved: self
                .journal
                .conversation()
                .turn()
                .next()
                .map(|step| step.moved.clone())
                .unwrap_or_default(),
            cleared,
            command_timeout_seconds: self.settings.command_timeout.as_secs(),
            cancelled,
        };
        let running = tokio::task::spawn_blocking(move || {
            let mut outcome = tool.run(&context);
            if let Ok(Outcome::Change { change, .. }) = &mut outcome {
                crate::code::note_impact(&context.workspace, change);
            }
            outcome
        });
        let outcome = self.inbox.unless_cancelled(running).await?;
        Ok(outcome.unwrap_or_else(|crash| Err(Refusal(format!("{name} failed: {crash}")))))
    }

    fn adopt_plan(&mut self, items: Vec<Goal>) -> Result<Observed, Abort> {
        let done = items.iter().filter(|goal| goal.status == Progress::Done).count();
        let text = format!("The plan is set: {done} of {} done.", items.len());
        self.journal.record(Event::Plan { items }).map(|()| Ok(text))
    }

    async fn ask_user(&mut self, text: String) -> Result<Observed, Abort> {
        if !self.policy.attended {
            return Ok(Err("Nobody is there to answer. Go by your best judgement and say what you assumed, or give up.".into()));
        }
        self.journal.record(Event::Question { text })?;
        let reply = |command| if let Command::Reply(text) = command { Some(text) } else { None };
        Ok(Ok(format!("The user answers: {}", self.inbox.wait_for(reply).await?)))
    }

    pub(super) fn budget(&self) -> usize {
        let window = self.window().map_or(usize::MAX, |tokens| tokens as usize);
        window.clamp(BUDGETS.0, BUDGETS.1)
    }

    pub(super) fn origin(&self) -> Origin {
        let conversation = self.journal.conversation();
        Origin {
            session: self.journal.session().into(),
            turn: conversation.turns,
            step: conversation.steps,
            task: plain::one_line(conversation.prompt().map_or("", |prompt| &prompt.text), 120),
        }
    }

    /// Starts `work` on a thread where it may block. It goes on even if nobody waits for it.
    pub(super) fn in_change_log<T, F>(
        &self,
        work: F,
    ) -> impl Future<Output = Result<T, Abort>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&ChangeLog) -> T + Send + 'static,
    {
        let change_log = Arc::clone(&self.change_log);
        let running = tokio::task::spawn_blocking(move || work(&change_log));
        async { running.await.map_err(|crash| Abort::Failed(crash.to_string())) }
    }
}
