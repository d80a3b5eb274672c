//! Takes the agent's messages, from a prompt to its response.

use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::Relay;
use crate::acp::{Error, Message};
use crate::agent_io::Abort;
use crate::bus::{Event, Goal, Progress};
use crate::external::Failure;
use crate::json::Lenient;
use crate::locale::t;

/// How often the watch of the project gets a heartbeat.
const TICK: Duration = Duration::from_millis(250);
/// How long an agent has to end its turn once it has been told to.
const CANCEL_PATIENCE: Duration = Duration::from_secs(4);
/// While a call runs, an agent may be silent for this many times as long as otherwise.
const CALL_PATIENCE: u32 = 3;

/// The agent has been told to end its turn.
pub struct Interruption {
    /// Why stepglass's own turn ends too. With none, the agent only has to be told something.
    pub abort: Option<Abort>,
    deadline: Instant,
}

impl Relay<'_> {
    /// Follows the agent up to the response with this `id`, and gives its reason for stopping.
    pub(super) async fn follow(&mut self, id: Value) -> Result<String, Abort> {
        let (mut heard, mut tick) = (Instant::now(), Instant::now());
        loop {
            if self.is_request_due() {
                self.answer_request().await.unwrap_or_else(|abort| self.interrupt(Some(abort)));
                heard = Instant::now();
                continue;
            } else if tick <= Instant::now() {
                tick = Instant::now() + TICK;
                self.watch.iter().for_each(|watch| watch.heartbeat());
            }
            let factor = if self.calls.any_is_running() { CALL_PATIENCE } else { 1 };
            let patience = self.own.settings().first_token_timeout * factor;
            if self.interruption.as_ref().is_some_and(|it| it.deadline <= Instant::now()) {
                self.external.fail(Failure::Silent(CANCEL_PATIENCE)).await;
                return self.own.io.journal.warn(t!("agent-killed")).map(|()| String::new());
            } else if heard.elapsed() >= patience {
                return Err(self.external.fail(Failure::Silent(patience)).await);
            }
            let Some(session) = &mut self.external.session else { return Err(Abort::Cancelled) };
            let is_ending = self.interruption.as_ref().is_some_and(|it| it.abort.is_some());
            let next = match is_ending {
                true => Ok(session.connection.next(tick).await),
                false => self.own.io.inbox.unless_cancelled(session.connection.next(tick)).await,
            };
            if let Some(line) = session
                .connection
                .skipped
                .take()
                .filter(|_| !std::mem::replace(&mut self.steps.has_warned, true))
            {
                self.own.io.journal.warn_anyway(t!("agent-stray-line", line));
            }
            let taken = match next {
                Ok(Ok(None)) => continue,
                Ok(Ok(Some(Message::Response { id: own, result }))) if own == id => match result {
                    Ok(result) => return Ok(result["stopReason"].text().into()),
                    // Some agents report the cancel as an error.
                    Err(_) if self.interruption.is_some() => return Ok(String::new()),
                    Err(error) => Err(Failure::Refused(error)),
                },
                Ok(Ok(Some(message))) => self.take(message).await,
                Ok(Err(failure)) => Err(failure),
                Err(cancelled) => Ok(Err(cancelled)),
            };
            match taken {
                Ok(taken) => taken.unwrap_or_else(|abort| self.interrupt(Some(abort))),
                Err(failure) => return Err(self.external.fail(failure).await),
            }
            heard = Instant::now();
        }
    }

    /// Tells the agent to end its turn. With an `abort`, stepglass's own ends too.
    pub(super) fn interrupt(&mut self, abort: Option<Abort>) {
        let interruption = self.interruption.get_or_insert_with(|| {
            self.external.session.iter().for_each(|session| session.cancel());
            Interruption { abort: None, deadline: Instant::now() + CANCEL_PATIENCE }
        });
        interruption.abort = interruption.abort.take().or(abort);
    }

    pub(super) fn respond(&self, id: Value, result: Result<Value, Error>) {
        if let Some(session) = &self.external.session {
            session.connection.send(Message::Response { id, result });
        }
    }

    /// The outer error is the agent's, and the inner one stepglass's own.
    async fn take(&mut self, message: Message) -> Result<Result<(), Abort>, Failure> {
        match message {
            Message::Request { id, method, params } if method == "session/request_permission" => {
                self.calls.ask(id, params)?
            }
            Message::Request { id, method, .. } => {
                self.respond(id, Err(Error::no_such_method(&method)))
            }
            Message::Notification { method, params } if method == "session/update" => {
                return self.take_update(&params["update"]).await;
            }
            Message::Notification { .. } | Message::Response { .. } => {}
        }
        Ok(Ok(()))
    }

    async fn take_update(&mut self, update: &Value) -> Result<Result<(), Abort>, Failure> {
        Ok(match update["sessionUpdate"].text() {
            kind @ ("agent_message_chunk" | "agent_thought_chunk") => {
                self.steps.check_room()?;
                self.steps.note_message(update["messageId"].text(), kind == "agent_thought_chunk");
                self.add_words(update["content"]["text"].text(), kind == "agent_thought_chunk")
                    .await
            }
            "tool_call" | "tool_call_update" => match self.calls.update(update)? {
                Some(index) => self.note_call(index).await,
                None => Ok(()),
            },
            "plan" => {
                let items = update["entries"].items().iter().map(goal).collect();
                self.own.io.journal.record(Event::Plan { items })
            }
            "usage_update" => self.note_usage(update),
            _ => Ok(()),
        })
    }
}

fn goal(entry: &Value) -> Goal {
    let status = match entry["status"].text() {
        "completed" => Progress::Done,
        "in_progress" => Progress::Doing,
        _ => Progress::Todo,
    };
    Goal { text: entry["content"].text().into(), status }
}
