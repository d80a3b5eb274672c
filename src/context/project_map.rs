//! The map of the project, from when it is begun in the background to a session's first request.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::briefing::MOST_SHOWN;
use crate::agent_io::{Abort, in_background};
use crate::bus::Event;
use crate::code::Map;
use crate::conversation::Conversation;
use crate::model_session::ModelSession;
use crate::protocol::Protocol;
use crate::workspace::Workspace;

/// The longest that a first prompt waits for the map.
const PATIENCE: Duration = Duration::from_millis(300);
const LARGEST: usize = 4000;

pub struct ProjectMap {
    workspace: Arc<Workspace>,
    /// The map while it is being built, and its text once that has been asked for.
    begun: Option<Arc<(Map, OnceLock<String>)>>,
}

impl ProjectMap {
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { workspace, begun: None }
    }

    pub fn start(&mut self) -> Arc<(Map, OnceLock<String>)> {
        let start = || {
            let (begun, workspace) = (Arc::<(Map, _)>::default(), Arc::clone(&self.workspace));
            let building = Arc::clone(&begun);
            // A thread of the runtime's pool would wake an idle process when it expires. Without any thread the map is empty.
            let _ = std::thread::Builder::new().spawn(move || building.0.build(&workspace));
            begun
        };
        Arc::clone(self.begun.get_or_insert_with(start))
    }

    /// The event that settles the map, if `conversation` has yet to make its first request. A later change
    /// would cost the server its prompt cache.
    pub async fn event(
        &mut self,
        conversation: &Conversation,
        model: &ModelSession,
        is_wanted: bool,
    ) -> Result<Option<Event>, Abort> {
        if !conversation.needs_map() || !is_wanted {
            return Ok(conversation.needs_map().then(|| Event::Map { text: String::new() }));
        }
        // A model that reads ahead gets the same map whatever the task, as it reads that before the task is typed.
        let prompt = conversation.prompt().filter(|_| !model.reads_ahead());
        let task = prompt.map(|prompt| prompt.text.clone()).unwrap_or_default();
        // At three bytes to a token, a twelfth of the window.
        let budget = model.window().map_or(LARGEST, |tokens| LARGEST.min(tokens as usize / 4));
        // A model that is briefed has the text of a few files, and needs no map of them.
        let trivial = if model.protocol() == Protocol::Native { 0 } else { MOST_SHOWN };
        let begun = self.start();
        let render = move || {
            begun.1.get_or_init(|| begun.0.render(&task, budget, PATIENCE, trivial)).clone()
        };
        Ok(Some(Event::Map { text: in_background(render).await? }))
    }

    pub fn stop(&mut self) {
        if let Some(begun) = self.begun.take() {
            begun.0.abandon();
        }
    }
}

impl Drop for ProjectMap {
    fn drop(&mut self) {
        self.stop();
    }
}
