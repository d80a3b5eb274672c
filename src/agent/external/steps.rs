//! Cuts what an agent says into steps. The protocol has none, so a step is its words and the calls that follow them.

use serde_json::Value;
use tokio::time::Instant;

use super::Relay;
use crate::agent_io::Abort;
use crate::bus::{Delta, Event, Finish, ModelInfo, Reply, StopReason};
use crate::external::Failure;
use crate::json::Lenient;

/// The most words of one step, as of any reply.
const REPLY_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Steps {
    /// How many steps and prompts the turn has had.
    count: u32,
    pub prompts: u32,
    /// What has come and is not in the log yet.
    reply: Reply,
    /// The ids of the latest message and the latest thought.
    messages: [String; 2],
    /// When the latest step began, until its reply is in the log.
    began: Option<Instant>,
    /// Whether the user has been told of a line that was no message.
    pub has_warned: bool,
    /// Whether the latest step has calls that the watched command has not been told of.
    pub is_unwatched: bool,
}

impl Steps {
    /// Begins a paragraph if the next words are of another message than the last of their kind, as after a call that is not told of.
    pub fn note_message(&mut self, id: &str, is_thought: bool) {
        let latest = &mut self.messages[usize::from(is_thought)];
        let text = if is_thought { &mut self.reply.thinking } else { &mut self.reply.text };
        if latest != id && !text.is_empty() {
            text.push_str("\n\n");
        }
        id.clone_into(latest);
    }

    pub fn check_room(&self) -> Result<(), Failure> {
        if self.reply.text.len() + self.reply.thinking.len() > REPLY_BYTES {
            Err(Failure::TooLarge)
        } else {
            Ok(())
        }
    }
}

impl Relay<'_> {
    pub(super) fn begin_step(&mut self) -> Result<(), Abort> {
        let (settings, journal) =
            (&self.own.executor.environment().settings, &mut self.own.io.journal);
        let limit = if settings.has_step_limit() { settings.max_steps } else { u32::MAX };
        if self.steps.count >= limit {
            return Err(Abort::Stopped(StopReason::StepLimit));
        }
        (self.steps.count, self.steps.began) = (self.steps.count + 1, Some(Instant::now()));
        let step = journal.conversation().latest.step.saturating_add(1);
        journal.record(Event::Request { step, nth: self.steps.count, limit })?;
        self.turn.guard.count_step();
        let Reply { thinking, text, .. } = &self.steps.reply;
        [Delta::Thought(thinking.clone()), Delta::Text(text.clone())]
            .into_iter()
            .filter(|_| !self.steps.reply.is_empty())
            .for_each(|delta| journal.show(delta));
        Ok(())
    }

    /// Begins the next step, if the latest has had its calls and none of those is still open.
    pub(super) async fn move_on(&mut self) -> Result<(), Abort> {
        if self.steps.began.is_some() || self.calls.is_open() || self.interruption.is_some() {
            return Ok(());
        }
        self.watch_step().await?;
        self.begin_step()
    }

    /// Takes note of the latest step, once its calls are over.
    pub(super) async fn watch_step(&mut self) -> Result<(), Abort> {
        if !std::mem::take(&mut self.steps.is_unwatched) {
            return Ok(());
        }
        self.turn.guard.note_step(&self.own.io.journal);
        self.own.watch_step().await
    }

    pub(super) async fn add_words(&mut self, words: &str, is_thought: bool) -> Result<(), Abort> {
        if self.interruption.as_ref().is_some_and(|it| it.abort.is_none()) || words.is_empty() {
            return Ok(());
        }
        self.move_on().await?;
        let (Steps { reply, began, .. }, journal) = (&mut self.steps, &self.own.io.journal);
        if let Some(began) = began {
            if reply.is_empty() {
                reply.first_token_ms = began.elapsed().as_millis() as u64;
            }
            journal.show(Delta::Received(words.len()));
            journal.show(if is_thought {
                Delta::Thought(words.into())
            } else {
                Delta::Text(words.into())
            });
        }
        (if is_thought { &mut reply.thinking } else { &mut reply.text }).push_str(words);
        Ok(())
    }

    /// The protocol tells how full the window is, which is taken for the size of the request.
    pub(super) fn note_usage(&mut self, update: &Value) -> Result<(), Abort> {
        let usage = &mut self.steps.reply.usage;
        usage.input = update["used"].count();
        if let Some(spent) =
            update["cost"]["amount"].as_f64().filter(|_| update["cost"]["currency"] == "USD")
        {
            *usage.cost.get_or_insert(0.0) +=
                (spent - std::mem::replace(&mut self.external.spent, spent)).max(0.0);
        }
        let (journal, window) =
            (&mut self.own.io.journal, Some(update["size"].count()).filter(|size| *size > 0));
        let known = journal
            .conversation()
            .model
            .clone()
            .filter(|model| window.is_some() && model.window != window);
        journal.record_all(known.map(|model| Event::Model(ModelInfo { window, ..model })))
    }

    /// Logs the reply of the latest step, unless that has been done, and gives its words.
    fn record_reply(&mut self, finish: Finish) -> Result<String, Abort> {
        let Some(began) = self.steps.began.take() else { return Ok(String::new()) };
        let reply = Reply {
            finish,
            total_ms: began.elapsed().as_millis() as u64,
            ..std::mem::take(&mut self.steps.reply)
        };
        let text = reply.text.trim().to_owned();
        self.own.io.journal.record(Event::Reply(reply)).map(|()| text)
    }

    /// Logs the words that lead up to a call.
    pub(super) fn record_remark(&mut self, finish: Finish) -> Result<(), Abort> {
        let text = self.record_reply(finish)?;
        self.own.io.journal.record_all((!text.is_empty()).then_some(Event::Remark { text }))
    }

    /// Ends the last step of an exchange. Its words are the answer if it has come to an end of its own.
    pub(super) fn end_step(&mut self, finish: Finish) -> Result<String, Abort> {
        if self.steps.began.is_none() && !self.steps.reply.is_empty() {
            // These words came while a call was open. At the limit of steps they are left out.
            let _ = self.begin_step();
        }
        match finish {
            Finish::Complete | Finish::Length => self.record_reply(finish),
            _ => self.record_remark(finish).map(|()| String::new()),
        }
    }
}
