//! What goes into the model's context besides its own steps, and what leaves it when the window fills.

mod attachments;
mod briefing;
mod compaction;
mod instructions;
mod pictures;
mod restorations;
mod summary;
mod surroundings;

use std::sync::Arc;
use std::time::Duration;

pub use compaction::{compact_now, shrink_after_overflow};
pub use pictures::Author;

use crate::agent_io::{Abort, AgentIo, in_background};
use crate::bus::Event;
use crate::code::Map;
use crate::config::Settings;
use crate::conversation::Conversation;
use crate::locate::REWRITE_BYTES;
use crate::model_session::ModelSession;
use crate::protocol::Protocol;
use crate::services::Services;
use instructions::ProjectInstructions;

/// The longest that a first prompt waits for the map.
const MAP_PATIENCE: Duration = Duration::from_millis(300);
const LARGEST_MAP: usize = 4000;

/// Prepares the conversation for each request.
pub struct ContextManager {
    services: Services,
    instructions: ProjectInstructions,
    /// The map of the project, while it is being built for a session's first request.
    map: Option<Arc<Map>>,
    omissions: pictures::Omissions,
    author: Author,
    command_timeout: Duration,
}

impl ContextManager {
    pub fn new(services: Services, settings: &Settings, author: Author) -> Self {
        let instructions = ProjectInstructions::new(Arc::clone(&services.workspace), settings);
        Self {
            services,
            instructions,
            map: None,
            omissions: pictures::Omissions::default(),
            author,
            command_timeout: settings.command_timeout,
        }
    }

    /// Starts to map the project in the background for a new session, so that its first prompt does not wait for that.
    pub fn start_map_if_needed(&mut self, conversation: &Conversation) {
        if conversation.needs_map() {
            self.start_map();
        }
    }

    fn start_map(&mut self) -> Arc<Map> {
        let start = || {
            let (map, workspace) = (Arc::<Map>::default(), Arc::clone(&self.services.workspace));
            let building = Arc::clone(&map);
            // A thread of the runtime's pool would wake an idle process when it expires. Without any thread the map is empty.
            let _ = std::thread::Builder::new().spawn(move || building.build(&workspace));
            map
        };
        Arc::clone(self.map.get_or_insert_with(start))
    }

    /// Brings the conversation up to date for the next request, and makes it fit the window.
    /// The files of instructions are read again if `is_first_step`.
    pub async fn prepare(
        &mut self,
        io: &mut AgentIo,
        model: &ModelSession,
        is_first_step: bool,
    ) -> Result<(), Abort> {
        // A small model under a schema runs few commands, and every token slows it down.
        let wants_surroundings = !(model.is_small() && model.protocol() == Protocol::Schema);
        let (workspace, timeout) = (Arc::clone(&self.services.workspace), self.command_timeout);
        let look = |io: &AgentIo| {
            wants_surroundings
                .then(|| surroundings::look(io.journal.conversation(), &workspace, timeout))?
        };
        let looking = is_first_step.then(|| look(io)).flatten();
        self.describe_project(io, model).await?;
        surroundings::record(io, looking).await?;
        if self.author != Author::Model {
            attachments::attach(io, &self.services, model, self.author).await?;
        }
        self.instructions.update(io, model.output_budget(), is_first_step)?;
        let untold =
            restorations::untold(io.journal.conversation(), io.journal.session(), &self.services);
        io.journal.record_all(untold.into_iter().map(Event::Restored))?;
        if compaction::compact_if_needed(io, model).await? {
            // The instructions that went with a masked prompt are told again.
            self.instructions.restate(io, model.output_budget())?;
            surroundings::record(io, look(io)).await?;
        }
        self.omissions.report(io, model)
    }

    /// Gives a session its map, and each prompt for a model with no native tools its briefing.
    async fn describe_project(
        &mut self,
        io: &mut AgentIo,
        model: &ModelSession,
    ) -> Result<(), Abort> {
        let is_briefed = model.protocol() != Protocol::Native;
        let prompt = io.journal.conversation().prompt();
        let unbriefed = prompt.filter(|prompt| is_briefed && prompt.briefing.is_none());
        let Some(task) = unbriefed.map(|prompt| prompt.text.clone()) else {
            return self.add_map(io, model, true).await;
        };
        let budget = model.output_budget() / 2;
        let whole_file = if model.is_small() { REWRITE_BYTES.min(budget) } else { budget };
        let (workspace, limits) =
            (Arc::clone(&self.services.workspace), briefing::Limits { budget, whole_file });
        let (briefing, seen) =
            io.blocking(move || briefing::brief(&workspace, &task, limits)).await?;
        // Beside the very definition to change, a map would be a third of a small model's prompt,
        // and would name only other places.
        self.add_map(io, model, !model.is_small() || briefing.excerpted.is_empty()).await?;
        io.journal.record(Event::Briefing(briefing))?;
        io.journal.record_all(seen.into_iter().map(Event::Seen))
    }

    /// Settles the map ahead of a session's first request. A later change would cost the server its prompt cache.
    async fn add_map(
        &mut self,
        io: &mut AgentIo,
        model: &ModelSession,
        is_wanted: bool,
    ) -> Result<(), Abort> {
        let conversation = io.journal.conversation();
        if !conversation.needs_map() {
            return Ok(());
        }
        let mut text = String::new();
        if is_wanted {
            let task = conversation.prompt().map(|prompt| prompt.text.clone()).unwrap_or_default();
            // At three bytes to a token, a twelfth of the window.
            let budget =
                model.window().map_or(LARGEST_MAP, |tokens| LARGEST_MAP.min(tokens as usize / 4));
            // A model that is briefed has the text of a few files, and needs no map of them.
            let trivial =
                if model.protocol() == Protocol::Native { 0 } else { briefing::MOST_SHOWN };
            let map = self.start_map();
            text = in_background(move || map.render(&task, budget, MAP_PATIENCE, trivial)).await?;
        }
        self.stop_map();
        io.journal.record(Event::Map { text })
    }

    fn stop_map(&mut self) {
        if let Some(map) = self.map.take() {
            map.abandon();
        }
    }
}

impl Drop for ContextManager {
    fn drop(&mut self) {
        self.stop_map();
    }
}
