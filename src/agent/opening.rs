//! What is settled once, ahead of a session's first request, and then stays as it is: a change
//! would cost the server its prompt cache.

use std::sync::Arc;
use std::time::Duration;

use super::{Abort, Agent};
use crate::bus::{Delta, Event};
use crate::tools::{self, RemoteTool};

/// The longest that a first prompt waits for the map.
const MAP_PATIENCE: Duration = Duration::from_millis(300);
const LARGEST_MAP: usize = 4000;
/// A model that is briefed has the text of this many files, and needs no map of them.
const BRIEFED_FILES: usize = 4;

impl Agent {
    pub(super) async fn settle_tools(&mut self) -> Result<(), Abort> {
        if self.servers.is_starting() {
            self.journal.show(Delta::Connecting);
        }
        let mut offered = Vec::new();
        for (server, listed) in self.inbox.unless_cancelled(self.servers.tools()).await? {
            match listed {
                Ok(tools) => offered.extend(tools.into_iter().map(|tool| RemoteTool {
                    server: server.clone(),
                    name: tool.name.into(),
                    description: tool.description.unwrap_or_default().into(),
                    schema: Arc::unwrap_or_clone(tool.input_schema),
                })),
                Err(cause) => self.journal.close(Event::Warning {
                    text: format!(
                        "This session goes without the MCP server {server}, which {cause}"
                    ),
                }),
            }
        }
        tools::offer_remote(offered);
        Ok(())
    }

    /// For a small model that is shown the very definition to change, a map would be a third of the
    /// prompt, and would name only other places.
    pub(super) fn forgo_map(&mut self) -> Result<(), Abort> {
        if self.journal.conversation().map.is_some() {
            return Ok(());
        }
        self.map.abandon();
        self.journal.record(Event::Map { text: String::new() })
    }

    pub(super) async fn settle_map(&mut self, is_briefed: bool) -> Result<(), Abort> {
        let conversation = self.journal.conversation();
        if conversation.map.is_some() || conversation.steps > 0 {
            return Ok(());
        }
        let (map, task) = (
            Arc::clone(&self.map),
            conversation.prompt().map(|it| it.text.clone()).unwrap_or_default(),
        );
        // At three bytes to a token, a twelfth of the window.
        let budget =
            self.window().map_or(LARGEST_MAP, |tokens| LARGEST_MAP.min(tokens as usize / 4));
        let trivial = if is_briefed { BRIEFED_FILES } else { 0 };
        let drawing =
            tokio::task::spawn_blocking(move || map.draw_up(&task, budget, MAP_PATIENCE, trivial));
        self.journal.record(Event::Map { text: drawing.await.unwrap_or_default() })
    }
}
