//! Sends a request outside any session, to see what the model would do. Nothing is logged, and nothing runs.

use serde_json::Value;

use super::ModelSession;
use crate::bus::Reply;
use crate::config::KnownSecrets;
use crate::conversation::Conversation;
use crate::model::{Dialect, ModelError, Request, sampling};
use crate::protocol::LiveReply;
use crate::secrets::JsonMasker;

/// A request that is sent several times.
pub struct Resend {
    pub request: Request,
    /// Its body as the log has it, if that is to be sent, with the bytes of its pictures.
    pub logged: Option<String>,
}

impl ModelSession {
    pub fn is_self_hosted(&self) -> bool {
        self.capabilities.dialect.is_self_hosted()
    }

    /// The body of `resend`, with its secrets masked.
    pub fn body_of(&self, Resend { request, logged }: &Resend) -> anyhow::Result<Value> {
        let rendered = || {
            let (body, places) = request.references.unmarked(self.backend.render(request));
            crate::picture::with_bytes(body.clone(), &places, request.references.pictures())
                .unwrap_or(body)
        };
        let mut body = serde_json::from_str(&logged.clone().unwrap_or_else(rendered))?;
        JsonMasker::default().mask(&KnownSecrets::all(), &mut body);
        Ok(body)
    }

    /// Gets the sample with this `number` for the next step of `conversation`.
    pub async fn sample(
        &mut self,
        resend: &mut Resend,
        conversation: &Conversation,
        number: u32,
    ) -> anyhow::Result<Result<Reply, ModelError>> {
        let mut backoff = self.backoff();
        loop {
            let mut body = self.body_of(resend)?;
            sampling::vary(&mut body, number);
            // OpenAI has none for a model that reasons, and an unknown server might be any.
            let has_probabilities = self.is_self_hosted()
                || self.capabilities.dialect == Dialect::OpenAi
                    && self.capabilities.reasoning.is_able != Some(true);
            let asks = has_probabilities && !self.refused.probabilities;
            if asks {
                sampling::ask_for_probabilities(&mut body);
            }
            let (mut reply, contents) = (Reply::default(), resend.request.contents());
            let mut live = LiveReply::new(
                self.protocol(),
                conversation.awaited(),
                &self.workspace,
                &self.tools,
                &|_| {},
            )
            .answering(conversation.focus());
            let outcome = self
                .backend
                .stream(body.to_string(), contents, &mut reply, &mut |chunk| live.take(chunk))
                .await;
            match outcome {
                Ok(()) => return Ok(Ok(reply)),
                Err(error) if !reply.is_empty() => return Ok(Err(error)),
                Err(error) if let Some(wait) = backoff.next(error.remedy) => wait.sleep().await,
                Err(error) if asks && !error.is_outage => self.refused.probabilities = true,
                Err(error) => match self
                    .backend
                    .adaptation(&resend.request, &error)
                    .filter(|_| resend.logged.is_none())
                {
                    Some(adaptation) => resend.request.adaptations.push(adaptation),
                    None => return Ok(Err(error)),
                },
            }
        }
    }
}
