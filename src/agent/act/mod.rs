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

use super::{Agent, Stop};
use crate::bus::{Action, Command, Event, Goal, Progress, Proposal};
use crate::history::{History, Origin};
use crate::plain;
use crate::tools::{self, Call, Context, Outcome, Refusal};

/// In bytes. Between these, one observation may take about a quarter of the window.
const BUDGETS: (usize, usize) = (2 << 10, 32 << 10);

/// The text of an observation, for an action that succeeded or one that did not.
type Observed = Result<String, String>;

impl Agent {
    /// Every action gets its observation, also when the turn is cancelled or the log fails.
    /// `calls` is how many its reply has.
    pub(super) async fn act(&mut self, id: String, call: Call, calls: usize) -> Result<(), Stop> {
        // The results of one reply have to fit in the window together.
        let budget = (self.budget() * 3 / 2 / calls).clamp(BUDGETS.0 / 4, self.budget());
        let (observed, stop) = match self.perform(id, call, budget).await {
            Ok(observed) => (observed, Ok(())),
            Err(stop @ Stop::GaveUp(_)) => (Ok("The turn is over.".into()), Err(stop)),
            Err(Stop::Cancelled) => (Err("Not done: the user cancelled.".into()), Ok(())),
            Err(stop) => (Err("Stopped: the session could not be saved.".into()), Err(stop)),
        };
        let ok = observed.is_ok();
        let (Ok(text) | Err(text)) = observed;
        let recorded = self.journal.record(Event::Observation { ok, text });
        stop.and(recorded)
    }

    async fn perform(&mut self, id: String, call: Call, budget: usize) -> Result<Observed, Stop> {
        let Call { name, args, tool } = call;
        self.journal.record(Event::Action(Action { id, tool: name.into(), args }))?;
        self.pause(|| name.into()).await?;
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
                _ => return Ok(Err(report::refusal(&question, &decision))),
            }
        }
        let cancelled = CancellationToken::new();
        let _cancel_on_drop = cancelled.clone().drop_guard();
        let context = Context {
            workspace: Arc::clone(&self.workspace),
            history: Arc::clone(&self.history),
            session: self.journal.session().into(),
            budget,
            recalled,
            spool: tool.reads().and_then(|path| self.jobs.spool(path)),
            by_hand: self.by_hand,
            seen: self.journal.conversation().known.clone(),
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
        match self.inbox.unless_cancelled(running).await? {
            Ok(Ok(Outcome::Text(text))) => Ok(Ok(text)),
            Ok(Ok(Outcome::Lines(text, seen))) => {
                self.journal.record(Event::Seen(seen)).map(|()| Ok(text))
            }
            Ok(Ok(Outcome::Change { change, notes })) => self.write(change, notes, budget).await,
            Ok(Ok(Outcome::Command(run))) => self.execute(run, budget).await,
            Ok(Ok(Outcome::Job(call))) => self.attend_to(call, budget).await,
            Ok(Ok(Outcome::Plan(items))) => self.adopt_plan(items),
            Ok(Ok(Outcome::Question(text))) => self.ask_user(text).await,
            Ok(Ok(Outcome::GiveUp(reason))) => Err(Stop::GaveUp(reason)),
            Ok(Err(Refusal(text))) => Ok(Err(text)),
            Err(crash) => Ok(Err(format!("{name} failed: {crash}"))),
        }
    }

    fn adopt_plan(&mut self, items: Vec<Goal>) -> Result<Observed, Stop> {
        let done = items.iter().filter(|goal| goal.status == Progress::Done).count();
        let text = format!("The plan is set: {done} of {} done.", items.len());
        self.journal.record(Event::Plan { items }).map(|()| Ok(text))
    }

    async fn ask_user(&mut self, text: String) -> Result<Observed, Stop> {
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

    fn origin(&self) -> Origin {
        let conversation = self.journal.conversation();
        Origin {
            session: self.journal.session().into(),
            turn: conversation.turns,
            step: conversation.steps,
            task: plain::gist(conversation.prompt().map_or("", |prompt| &prompt.text), 120),
        }
    }

    /// Starts `work` on a thread where it may block. It goes on even if nobody waits for it.
    fn in_history<T, F>(&self, work: F) -> impl Future<Output = Result<T, Stop>> + use<T, F>
    where
        T: Send + 'static,
        F: FnOnce(&History) -> T + Send + 'static,
    {
        let history = Arc::clone(&self.history);
        let running = tokio::task::spawn_blocking(move || work(&history));
        async { running.await.map_err(|crash| Stop::Failed(crash.to_string())) }
    }
}
