//! What the agent does while the user types, so that their prompt does not wait for it.

use std::time::Duration;

use tokio::sync::watch;

use super::models::Models;
use crate::agent_io::{Abort, Journal};
use crate::bus::Delta;
use crate::context::ContextManager;
use crate::model_session::ModelSession;
use crate::tools::ToolSet;

/// What stands in a rehearsed prompt where the model is to stop reading.
const MARKER: &str = "\u{e000}end of draft\u{e000}";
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
            journal.show(Delta::Model(info));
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
    let conversation = journal.conversation().clone();
    let conversation = context.rehearse(conversation, model, (draft, MARKER), plan_mode).await?;
    journal.masked_request(&model.backend().render(&model.request(&conversation)))
}
