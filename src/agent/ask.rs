//! One request to the model: from the conversation to what the reply asks for.

use std::time::Instant;

use super::live::Live;
use super::protocol::Intent;
use super::{Agent, Stop};
use crate::bus::{Event, Finish, Reply};
use crate::config::ProtocolChoice;
use crate::model::ModelError;

impl Agent {
    /// Takes step `nth` of the turn, up to the point where something is to be done.
    pub(super) async fn ask(&mut self, nth: u32) -> Result<(Vec<Intent>, Finish), Stop> {
        if self.facts.is_none() && nth == 1 {
            self.facts = self.inbox.unless_cancelled(self.client.facts()).await?;
        }
        let step = self.journal.conversation().steps.saturating_add(1);
        self.pause(|| format!("step {step}")).await?;
        self.announce_model()?;
        let limit = self.settings.max_steps;
        self.journal.record(Event::Request { step, nth, limit })?;

        let mut attempt = self.attempt().await;
        if let Ok(Err(error)) = &attempt.outcome
            && error.refuses_tools()
            && self.settings.protocol == ProtocolChoice::Auto
            && !self.tools_refused
        {
            self.tools_refused = true;
            self.announce_model()?;
            attempt = self.attempt().await;
        }

        let Attempt { mut reply, said, outcome } = attempt;
        if outcome.is_err() {
            reply.finish = Finish::Cancelled;
        }
        let finish = reply.finish;
        let whole = matches!(finish, Finish::Complete | Finish::Length);
        let reading = whole.then(|| self.protocol().0.read(&reply, step));
        self.journal.record(Event::Reply(reply))?;
        let Some(reading) = reading else {
            if finish == Finish::Cancelled && !said.trim().is_empty() {
                self.journal.record(Event::Remark { text: said })?;
            }
            outcome??;
            return Err(Stop::Guard(
                "The provider's content filter ended the reply, and nothing in it was run. \
                 Reword the prompt, or try another model."
                    .into(),
            ));
        };
        if !reading.thought.is_empty() {
            self.journal.record(Event::Thought { text: reading.thought })?;
        }
        if !reading.remark.is_empty() {
            self.journal.record(Event::Remark { text: reading.remark })?;
        }
        Ok((reading.intents, finish))
    }

    fn announce_model(&mut self) -> Result<(), Stop> {
        let model = self.model_info();
        if self.journal.conversation().model.as_ref() == Some(&model) {
            return Ok(());
        }
        self.journal.record(Event::Model(model))
    }

    async fn attempt(&mut self) -> Attempt {
        let (protocol, _) = self.protocol();
        let mut request = protocol.request(self.journal.conversation());
        request.window = self.window();
        let most = self.facts.as_ref().and_then(|facts| facts.max_output);
        request.max_output = self.settings.max_output.or(most);

        let mut reply = Reply::default();
        let show = |delta| self.journal.show(delta);
        let mut live = Live::new(protocol, &self.workspace, &show);
        let sent = Instant::now();
        let mut watch = |piece: crate::model::Piece| live.take(piece);
        let stream = self.client.stream(&request, &mut reply, &mut watch);
        let outcome = self.inbox.unless_cancelled(stream).await;
        reply.total_ms = sent.elapsed().as_millis() as u64;
        Attempt { reply, said: live.said(), outcome }
    }
}

struct Attempt {
    reply: Reply,
    /// What the user has been shown of it.
    said: String,
    outcome: Result<Result<(), ModelError>, Stop>,
}
