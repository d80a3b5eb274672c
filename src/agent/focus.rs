//! Asks a small model its short questions, in place of the conversation.

use std::sync::Arc;

use super::Agent;
use crate::agent_io::{Abort, in_background};
use crate::bus::Focus;
use crate::conversation::{Conversation, SampleResult};
use crate::focus::{self, Conditions, Move};
use crate::locate;
use crate::model_session::ModelSession;
use crate::picture;
use crate::workspace::Workspace;

/// Works out in the background what the latest turn of `conversation` does next.
pub fn plan(
    workspace: &Arc<Workspace>,
    conversation: &Conversation,
    model: &ModelSession,
) -> Option<impl Future<Output = Result<Move, Abort>> + use<>> {
    let turn = &conversation.current.focusing;
    let has_picture =
        || locate::words(&turn.task).iter().any(|it| picture::has_picture_ending(it.text));
    if !model.is_focused() || turn.is_left || has_picture() {
        return None;
    }
    let conditions = Conditions {
        has_tools: !model.is_small(),
        can_begin_reply: model.can_begin_reply(),
        steps: model.max_steps() as usize,
        is_first_turn: conversation.entries.iter().filter(|entry| entry.is_prompt()).count() <= 1,
    };
    let (workspace, turn) = (Arc::clone(workspace), turn.clone());
    Some(in_background(move || match focus::next(&workspace, &turn, conditions) {
        Move::Ask(focus) if !conditions.can_begin_reply => {
            Move::Ask(Focus { opening: String::new(), ..*focus }.into())
        }
        other => other,
    }))
}

impl Agent {
    /// The answer that ends the turn, if its short questions have come to a change or a refusal and nothing is left to ask.
    pub(super) async fn focused_answer(&mut self) -> Result<Option<String>, Abort> {
        let conversation = self.io.journal.conversation();
        let last = conversation.current.focusing.samples.last().map(|sample| &sample.result);
        let is_settled = matches!(last, Some(SampleResult::Written | SampleResult::Declined(_)));
        if !is_settled || self.io.inbox.message_count() > 0 {
            return Ok(None);
        }
        let Some(planning) = plan(self.context.workspace(), conversation, self.models.current()?)
        else {
            return Ok(None);
        };
        let planned = self.io.inbox.unless_cancelled(planning).await??;
        Ok(if let Move::Answer(text) = planned { Some(text) } else { None })
    }
}
