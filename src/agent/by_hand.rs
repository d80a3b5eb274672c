//! Turns in which no model is asked for a step: a tool called by hand, the user's own command, a summary.

use serde_json::{Map, Value};

use super::act::Deed;
use super::summary::Need;
use super::{Abort, Agent};
use crate::bus::{Action, Event, Finish, Reply, Run};
use crate::config::LONGEST_WAIT_SECONDS;
use crate::tools::Call;

/// One call, made by the user in place of a model.
pub struct Errand {
    pub tool: String,
    pub arguments: Map<String, Value>,
}

impl Agent {
    /// Gives the id for its call.
    fn begin_by_hand(&mut self, text: String) -> Result<String, Abort> {
        let step = self.journal.conversation().steps.saturating_add(1);
        let opening = [
            Event::Prompt { text },
            Event::ByHand,
            Event::Request { step, nth: 1, limit: self.settings.max_steps },
            Event::Reply(Reply { finish: Finish::Complete, ..Reply::default() }),
        ];
        opening.into_iter().try_for_each(|event| self.journal.record(event))?;
        Ok(format!("call_{step}_1"))
    }

    pub(super) async fn run_errand(
        &mut self,
        Errand { tool, arguments }: Errand,
    ) -> Result<(), Abort> {
        self.by_hand = true;
        let text = format!("by hand: {tool} {}", serde_json::json!(arguments));
        self.settle_tools().await?;
        let call = Call::of(&tool, &arguments).map_err(Abort::Failed)?;
        let id = self.begin_by_hand(text)?;
        self.act(id, call, 1).await
    }

    /// It is checkpointed like any other, so undo takes it back.
    pub(super) async fn run_typed(&mut self, command: String) -> Result<(), Abort> {
        let id = self.begin_by_hand(format!("!{command}"))?;
        let args = Map::from_iter([("command".into(), command.clone().into())]);
        self.journal.record(Event::Action(Action { id, tool: "execute_command".into(), args }))?;
        let folder = self.workspace.root().to_string_lossy().into();
        self.policy.is_typed = true;
        let outcome = self
            .see_through(
                Deed::Execute(Run {
                    command,
                    folder,
                    timeout_seconds: LONGEST_WAIT_SECONDS,
                    ..Run::default()
                }),
                1,
            )
            .await;
        self.policy.is_typed = false;
        outcome
    }

    pub(super) async fn compact(&mut self) -> Result<(), Abort> {
        let latest =
            self.journal.conversation().entries.iter().rev().find_map(|it| Some(it.step()?.number));
        let through = latest.ok_or(Abort::Failed("There is no step to summarise.".into()))?;
        self.summarise(through, self.window().unwrap_or(32_768), Need::Asked).await
    }
}
