//! One step's request: from the conversation to what the reply asks for, through whatever goes
//! wrong on the way.

use std::sync::Arc;
use std::time::Instant;

use super::debugger::Trouble;
use super::excerpt::REWRITE_BYTES;
use super::live::Live;
use super::protocol::Protocol;
use super::reading::{self, Intent};
use super::retry::{Patience, Wait};
use super::{Abort, Agent, attach, briefing, context, restorations};
use crate::bus::{Delta, Event, Finish, Reply};
use crate::config::ProtocolChoice;
use crate::model::{ModelError, Remedy, Request, StreamChunk};

/// Overflows of one request that are answered by shrinking.
const SHRINKS: u32 = 3;

struct Attempt {
    reply: Reply,
    /// What the user has been shown of it.
    said: String,
    outcome: Result<Result<(), ModelError>, Abort>,
}

impl Agent {
    /// Takes step `nth` of the turn, up to the point where something is to be done. If the user has
    /// just asked for it `again`, there is no stop ahead of it.
    pub(super) async fn ask(
        &mut self,
        nth: u32,
        again: bool,
    ) -> Result<(Vec<Intent>, Finish), Abort> {
        let step = self.journal.conversation().steps.saturating_add(1);
        self.inbox.check()?;
        if let Some(why) = self.inbox.debugger.reason(None, &[]).filter(|_| !again) {
            match self.stop(None, why).await {
                Err(Abort::Again) => self.ask_again()?,
                other => drop(other?),
            }
        }
        self.settle_tools().await?;
        self.inbox.check()?;
        for text in self.inbox.messages() {
            self.mentions.extend(attach::mentions(&text));
            self.journal.record(Event::Message { text })?;
        }
        self.adopt_permissions()?;
        self.log_effects(self.change_log.job_effects());
        self.jobs
            .newly_ended()
            .into_iter()
            .try_for_each(|(id, how)| self.journal.record(Event::JobEnded { id, how }))?;
        self.adopt_switch().await?;
        self.prepare(nth == 1 || !self.has_inquired).await?;
        self.mind_memory().await?;
        self.journal.record(Event::Request { step, nth, limit: self.settings.max_steps })?;

        let Attempt { reply, said, outcome } = self.persist().await?;
        let finish = reply.finish;
        let Some(intents) = self.understand(reply)? else {
            if finish == Finish::Cancelled && !said.trim().is_empty() {
                self.journal.record(Event::Remark { text: said })?;
            }
            outcome??;
            return Err(Abort::Guard(
                "the provider's content filter ended the reply; reword the prompt".into(),
            ));
        };
        self.look_for_snapshot().await;
        Ok((intents, finish))
    }

    /// Records `reply`, and gives what it asks for if it came whole.
    pub(super) fn understand(&mut self, reply: Reply) -> Result<Option<Vec<Intent>>, Abort> {
        let whole = matches!(reply.finish, Finish::Complete | Finish::Length);
        let conversation = self.journal.conversation();
        let mut reading = whole.then(|| {
            reading::read(&reply, self.protocol().0, conversation.steps, conversation.awaited())
        });
        if let Some(reading) = &mut reading {
            self.look_over(reading);
            self.place_edit(reading);
        }
        self.journal.record(Event::Reply(reply))?;
        let Some(reading) = reading else {
            return Ok(None);
        };
        let repairs = reading.repairs.phrases();
        for repair in &repairs {
            self.inbox.debugger.notice(Trouble::Repair, repair);
        }
        let events = [
            (!reading.thought.is_empty()).then_some(Event::Thought { text: reading.thought }),
            (!reading.remark.is_empty()).then_some(Event::Remark { text: reading.remark }),
            (!reading.repairs.is_empty()).then_some(Event::Repaired { repairs }),
        ];
        events.into_iter().flatten().try_for_each(|event| self.journal.record(event))?;
        Ok(Some(reading.intents))
    }

    /// Settles who is asked and how, and makes the conversation fit. A server that has said nothing
    /// of the model so far is asked again if `inquire`.
    async fn prepare(&mut self, inquire: bool) -> Result<(), Abort> {
        if self.facts.as_ref().map_or(inquire, |facts| facts.provisional) {
            let fresh = self.inbox.unless_cancelled(self.client.facts()).await?;
            (self.facts, self.has_inquired) = (fresh.or(self.facts.take()), true);
        }
        let model = self.model_info();
        if self.journal.conversation().model.as_ref() != Some(&model) {
            self.journal.record(Event::Model(model))?;
        } else if inquire {
            self.journal.show(Delta::Model(model));
        }
        let unbriefed =
            self.journal.conversation().prompt().filter(|prompt| prompt.briefing.is_none());
        if let Some(prompt) = unbriefed.filter(|_| self.protocol().0 != Protocol::Native) {
            let (workspace, task) = (Arc::clone(&self.workspace), prompt.text.clone());
            let budget = self.budget() / 2;
            let whole_file = if self.is_small() { REWRITE_BYTES.min(budget) } else { budget };
            let limits = briefing::Limits { budget, whole_file };
            let briefing =
                tokio::task::spawn_blocking(move || briefing::brief(&workspace, &task, limits));
            let (briefing, seen) = self.inbox.unless_cancelled(briefing).await?.unwrap_or_default();
            if self.is_small() && !briefing.excerpted.is_empty() {
                self.forgo_map()?;
            }
            self.settle_map(true).await?;
            self.journal.record(Event::Briefing(briefing))?;
            seen.into_iter().try_for_each(|seen| self.journal.record(Event::Seen(seen)))?;
        } else {
            self.settle_map(self.protocol().0 != Protocol::Native).await?;
        }
        self.attach().await?;
        self.settle_instructions(inquire)?;
        let (session, conversation) = (self.journal.session(), self.journal.conversation());
        for restoration in
            restorations::untold(conversation, session, &self.change_log, &self.workspace)
        {
            self.journal.record(Event::Restored(restoration))?;
        }
        let told = self.journal.conversation().conventions.len();
        self.make_room().await?;
        // What went with a masked prompt is told again.
        if self.journal.conversation().conventions.len() < told {
            self.looked_in.clear();
        }
        self.settle_instructions(false)
    }

    /// Sends the request until it gives a reply, or nothing more can be done.
    async fn persist(&mut self) -> Result<Attempt, Abort> {
        let (mut patience, mut shrinks) = (Patience::default(), 0);
        loop {
            let attempt = self.attempt().await?;
            let Ok(Err(error)) = &attempt.outcome else {
                return Ok(attempt);
            };
            let chosen =
                Some(self.protocol().0).filter(|_| self.settings.protocol == ProtocolChoice::Auto);
            let mut wait = None;
            match (error.remedy, chosen) {
                (Remedy::DropTools, Some(Protocol::Native)) => self.refused.tools = true,
                (Remedy::DropSchema, Some(Protocol::Schema)) => self.refused.schema = true,
                (Remedy::Shrink(stated), _) if shrinks < SHRINKS => {
                    shrinks += 1;
                    if !self.narrow_window(stated).await? {
                        return Ok(attempt);
                    }
                }
                (remedy, _) => match patience.after(remedy, &self.settings) {
                    None => return Ok(attempt),
                    some => wait = some,
                },
            }
            if let Some(wait) = wait {
                self.sit_out(wait, error.remedy, error.cause.clone(), attempt.reply).await?;
            }
            self.prepare(true).await?;
        }
    }

    /// Waits before a request that failed with `reply` is sent again.
    pub(super) async fn sit_out(
        &mut self,
        wait: Wait,
        remedy: Remedy,
        cause: String,
        reply: Reply,
    ) -> Result<(), Abort> {
        if let Some(countdown) = wait.countdown {
            let (wait_ms, loading) = (countdown.as_millis() as u64, remedy == Remedy::AwaitLoading);
            self.journal.record(Event::Retry { cause, wait_ms, loading, reply })?;
        }
        self.inbox.unless_cancelled(tokio::time::sleep(wait.pause)).await
    }

    /// The server says that the request does not fit, whatever we counted. False if it cannot be
    /// made any smaller.
    async fn narrow_window(&mut self, stated: Option<u32>) -> Result<bool, Abort> {
        let (before, earlier) = (self.tokens(), self.found_window);
        self.found_window = Some(stated.unwrap_or(before).min(before));
        let shrunk = match self.make_room().await {
            Err(Abort::Cancelled) => return Err(Abort::Cancelled),
            outcome => outcome.is_ok() && self.tokens() < before,
        };
        if !shrunk {
            self.found_window = stated.or(earlier);
        }
        Ok(shrunk)
    }

    /// Having no tools of its own is the best sign we have of a small model.
    fn is_small(&self) -> bool {
        self.refused.tools || self.facts().native_tools == Some(false)
    }

    pub(super) fn request(&self) -> Request {
        let (protocol, _) = self.protocol();
        let facts = self.facts();
        let narrow_to = self.is_small().then_some(&*self.workspace);
        let mut request = protocol.request(self.journal.conversation(), narrow_to);
        request.window = self.stated_window();
        request.max_output = self.settings.max_output.or(facts.max_output);
        if protocol != Protocol::Native && facts.constrains {
            // A small model on a local server. Left alone it may write until the window is full.
            request.greedy = true;
            request.max_output = request.max_output.or(self.window().map(context::reserve));
        }
        request
    }

    async fn attempt(&mut self) -> Result<Attempt, Abort> {
        let request = self.request();
        let body = self.journal.request(&self.client.body(&request), Some(self.fill(&request)))?;
        self.begin_snapshot();
        let mut reply = Reply::default();
        let show = |delta| self.journal.show(delta);
        let awaited = self.journal.conversation().awaited();
        let mut live = Live::new(self.protocol().0, awaited, &self.workspace, &show);
        let sent = Instant::now();
        let mut watch = |piece: StreamChunk| live.take(piece);
        let stream = self.client.stream(&request, body, &mut reply, &mut watch);
        let outcome = self.inbox.unless_cancelled(stream).await;
        show(Delta::Streamed);
        reply.total_ms = sent.elapsed().as_millis() as u64;
        if outcome.is_err() {
            reply.finish = Finish::Cancelled;
        }
        let said = live.said();
        self.counter.learn(&request, reply.usage);
        Ok(Attempt { reply, said, outcome })
    }
}
