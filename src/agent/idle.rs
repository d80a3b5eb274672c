//! What the agent does while the user types, so that their prompt does not wait for it.

use std::time::Duration;

use tokio::sync::watch;

use super::focus;
use super::models::Models;
use crate::agent_io::{Abort, Journal};
use crate::bus::{Delta, Event, Focus, Wanted};
use crate::context::ContextManager;
use crate::conversation::Conversation;
use crate::focus::Move;
use crate::locate;
use crate::model_session::ModelSession;
use crate::tools::ToolSet;

/// What stands in a rehearsed prompt where the model is to stop reading.
const MARKER: &str = "\u{e000}end of draft\u{e000}";
/// A draft of so many words that leads to no short question is taken not to come to one.
const SETTLED_WORDS: usize = 8;
/// The least time between two rehearsals.
const PAUSE: Duration = Duration::from_millis(300);

/// The parts of an idle agent, but for its inbox.
pub struct Idle<'a> {
    pub journal: &'a mut Journal,
    pub models: &'a mut Models,
    pub context: &'a mut ContextManager,
    pub tools: &'a ToolSet,
    pub drafts: watch::Receiver<Option<String>>,
    pub plan_mode: bool,
}

impl Idle<'_> {
    /// Asks what the model can do, and then has it read ahead as the draft grows. It is to be dropped.
    pub async fn work(self) -> std::convert::Infallible {
        let Self { journal, models, context, tools, mut drafts, plan_mode } = self;
        if let Some(info) = models.probe_once().await {
            journal.show(Delta::Model(info.into()));
        }
        let mut latest = None;
        while let Ok(model) = models.current()
            && drafts.changed().await.is_ok()
        {
            model.offer(tools.clone());
            let draft = drafts.borrow_and_update().clone();
            let body = match draft {
                Some(draft) => rehearse(journal, model, context, &draft, plan_mode).await.ok(),
                None => None,
            };
            if body.is_none() || body != latest {
                model.backend().read_ahead(body.clone().map(|body| (body, MARKER)));
                latest = body;
            }
            tokio::time::sleep(PAUSE).await;
        }
        std::future::pending().await
    }
}

/// The request that `draft` would lead to, with the marker in it.
async fn rehearse(
    journal: &mut Journal,
    model: &ModelSession,
    context: &mut ContextManager,
    draft: &str,
    plan_mode: bool,
) -> Result<String, Abort> {
    let questioned = match plan_mode {
        true => None,
        false => question_for(journal.conversation(), model, context, draft).await?,
    };
    let conversation = match questioned {
        Some(conversation) => conversation,
        None => {
            context
                .rehearse(journal.conversation().clone(), model, (draft, MARKER), plan_mode)
                .await?
        }
    };
    journal.masked_request(&model.backend().render(&model.request(&conversation)))
}

/// `conversation` with the short question that `draft` would lead to. A draft of a few words may yet come to one.
async fn question_for(
    conversation: &Conversation,
    model: &ModelSession,
    context: &ContextManager,
    draft: &str,
) -> Result<Option<Conversation>, Abort> {
    let mut conversation = conversation.clone();
    conversation.apply(&Event::Prompt { text: draft.into() });
    let Some(planning) = focus::plan(context.workspace(), &conversation, model) else {
        return Ok(None);
    };
    let words = draft.trim_start().rsplit_once(' ').map_or("", |(words, _)| words);
    let known = match planning.await? {
        Move::Ask(focus) => {
            let start = focus.question.rfind(words).filter(|_| !words.is_empty());
            start.map_or("", |start| &focus.question[..start + words.len()]).into()
        }
        _ if draft.split_whitespace().count() < SETTLED_WORDS && !locate::is_question(draft) => {
            String::new()
        }
        _ => return Ok(None),
    };
    let (wanted, question) = (Wanted::Choice { options: Vec::new() }, known + MARKER);
    let mut events = context.instructions_for(&conversation, model);
    events.push(Event::Focused(Focus { wanted, question, opening: String::new(), seed: None }));
    events.iter().for_each(|event| conversation.apply(event));
    Ok(Some(conversation))
}
