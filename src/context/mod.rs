//! What goes into the model's context besides its own steps, and what leaves it when the window fills.

mod attachments;
mod briefing;
mod compaction;
mod instructions;
mod pictures;
mod project_map;
mod restorations;
mod skills;
mod summary;
mod surroundings;

use std::sync::Arc;
use std::time::Duration;

pub use compaction::{compact_now, shrink_after_overflow};
pub use pictures::Author;

use crate::agent_io::{Abort, AgentIo, in_background};
use crate::bus::{Briefing, Event, Seen, Surroundings};
use crate::config::Settings;
use crate::conversation::Conversation;
use crate::extensions::Places;
use crate::locate::REWRITE_BYTES;
use crate::model_session::ModelSession;
use crate::protocol::Protocol;
use crate::services::Services;
use crate::workspace::Workspace;
use instructions::ProjectInstructions;
use project_map::ProjectMap;

/// Prepares the conversation for each request.
pub struct ContextManager {
    services: Services,
    instructions: ProjectInstructions,
    map: ProjectMap,
    omissions: pictures::Omissions,
    author: Author,
    command_timeout: Duration,
}

impl ContextManager {
    pub fn new(services: Services, settings: &Settings, author: Author) -> Self {
        let instructions =
            ProjectInstructions::new(Places::new(&services.workspace, settings), settings);
        Self {
            map: ProjectMap::new(Arc::clone(&services.workspace)),
            services,
            instructions,
            omissions: pictures::Omissions::default(),
            author,
            command_timeout: settings.command_timeout,
        }
    }

    /// Starts to map the project in the background for a new session, so that its first prompt does not wait for that.
    pub fn start_map_if_needed(&mut self, conversation: &Conversation) {
        if conversation.needs_map() {
            self.map.start();
        }
    }

    /// Brings the conversation up to date for the next request, and makes it fit the window.
    /// The files of instructions are read again if `is_first_step`.
    pub async fn prepare(
        &mut self,
        io: &mut AgentIo,
        model: &ModelSession,
        is_first_step: bool,
    ) -> Result<(), Abort> {
        let looking = is_first_step.then(|| self.look(io.journal.conversation(), model)).flatten();
        self.describe_project(io, model).await?;
        surroundings::record(io, looking).await?;
        if self.author != Author::Model {
            attachments::attach(io, &self.services, model, self.author).await?;
        }
        self.instructions.update(io, model, is_first_step)?;
        if is_first_step {
            let (places, conversation) = (&self.instructions.places, io.journal.conversation());
            io.journal.record_all(skills::events(places, conversation, model.window()))?;
        }
        self.tell_of_undos(io)?;
        if compaction::compact_if_needed(io, model).await? {
            // The instructions that went with a masked prompt are told again.
            self.instructions.restate(io, model)?;
            surroundings::record(io, self.look(io.journal.conversation(), model)).await?;
        }
        self.omissions.report(io, model)
    }

    /// Records what an external agent is told along with a prompt. It finds its own instructions, and reads files itself.
    pub async fn prepare_for_external(&mut self, io: &mut AgentIo) -> Result<(), Abort> {
        pictures::attach(io, &self.services.workspace, None, self.author).await?;
        note_plan_mode(io)?;
        self.tell_of_undos(io)
    }

    fn tell_of_undos(&self, io: &mut AgentIo) -> Result<(), Abort> {
        let untold =
            restorations::untold(io.journal.conversation(), io.journal.session(), &self.services);
        io.journal.record_all(untold.into_iter().map(Event::Restored))
    }

    /// Brings up to date what a short question needs, which is the user's instructions.
    pub fn prepare_question(
        &mut self,
        io: &mut AgentIo,
        model: &ModelSession,
    ) -> Result<(), Abort> {
        self.instructions.update_outer(&mut io.journal, model)
    }

    /// The events that bring the instructions in the system prompt of `conversation` up to date.
    pub fn instructions_for(
        &self,
        conversation: &Conversation,
        model: &ModelSession,
    ) -> Vec<Event> {
        self.instructions.outer(conversation, model)
    }

    pub fn author(&self) -> Author {
        self.author
    }

    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.services.workspace
    }

    /// What `conversation` would come to if `draft` were sent, as far as that is likely to hold while the
    /// user types on. `marker` stands where that ends. Nothing is recorded.
    pub async fn rehearse(
        &mut self,
        mut conversation: Conversation,
        model: &ModelSession,
        (draft, marker): (&str, &str),
        plan_mode: bool,
    ) -> Result<Conversation, Abort> {
        let is_briefed = model.protocol() != Protocol::Native;
        let briefed = match is_briefed {
            true => Some(self.brief(draft.into(), model).await?.0),
            false => None,
        };
        // Until the draft names a file or a symbol, each word may bring other files.
        let briefing = briefed.filter(|briefing| briefing.targets().next().is_some());
        let is_settled = briefing.is_some() || !is_briefed;
        let words =
            draft.trim_start().rsplit_once(' ').filter(|_| is_settled).map_or("", |it| it.0);
        conversation.apply(&Event::Prompt { text: format!("{words}{marker}") });
        let is_mapped = (is_settled || model.protocol() == Protocol::Text)
            && wants_map(model, briefing.as_ref());
        let mut events = Vec::from_iter(self.map.event(&conversation, model, is_mapped).await?);
        events.extend(briefing.map(Event::Briefing));
        if let Some(looking) = self.look(&conversation, model) {
            events.push(Event::Surroundings(looking.await));
        }
        let is_switched = plan_mode != conversation.instructions.plan_mode;
        events.extend(is_switched.then_some(Event::Planning { on: plan_mode }));
        events.extend(self.instructions_for(&conversation, model));
        events.extend(skills::events(&self.instructions.places, &conversation, model.window()));
        events.iter().for_each(|event| conversation.apply(event));
        Ok(conversation)
    }

    /// Starts to find out what is new to `conversation` of where the model works.
    fn look(
        &self,
        conversation: &Conversation,
        model: &ModelSession,
    ) -> Option<impl Future<Output = Surroundings> + use<>> {
        // A small model under a schema runs few commands, and every token slows it down.
        let is_wanted = !(model.is_small() && model.protocol() == Protocol::Schema);
        is_wanted.then(|| {
            surroundings::look(conversation, &self.services.workspace, self.command_timeout)
        })?
    }

    fn brief(
        &self,
        task: String,
        model: &ModelSession,
    ) -> impl Future<Output = Result<(Briefing, Vec<Seen>), Abort>> + use<> {
        let budget = model.output_budget() / 2;
        let whole_file = if model.is_small() { REWRITE_BYTES.min(budget) } else { budget };
        let (workspace, limits) =
            (Arc::clone(&self.services.workspace), briefing::Limits { budget, whole_file });
        in_background(move || briefing::brief(&workspace, &task, limits))
    }

    /// Gives a session its map, and each prompt for a model with no native tools its briefing.
    async fn describe_project(
        &mut self,
        io: &mut AgentIo,
        model: &ModelSession,
    ) -> Result<(), Abort> {
        let is_briefed = model.protocol() != Protocol::Native;
        let prompt = io.journal.conversation().prompt();
        let (briefing, seen) = match prompt.filter(|prompt| is_briefed && prompt.briefing.is_none())
        {
            Some(prompt) => {
                let briefing = self.brief(prompt.text.clone(), model);
                Some(io.inbox.unless_cancelled(briefing).await??).unzip()
            }
            None => (None, None),
        };
        let is_mapped = wants_map(model, briefing.as_ref());
        let map = self.map.event(io.journal.conversation(), model, is_mapped).await?;
        self.map.stop();
        let seen = seen.into_iter().flatten().map(Event::Seen);
        io.journal.record_all(map.into_iter().chain(briefing.map(Event::Briefing)).chain(seen))
    }
}

/// Beside the very definition to change, a map would be a third of a small model's prompt, and would name
/// only other places.
fn wants_map(model: &ModelSession, briefing: Option<&Briefing>) -> bool {
    !model.is_small() || briefing.is_none_or(|briefing| briefing.excerpted.is_empty())
}

/// Tells the model if plan mode has begun or ended.
fn note_plan_mode(io: &mut AgentIo) -> Result<(), Abort> {
    let on = io.inbox.status().plan_mode;
    let is_switched = on != io.journal.conversation().instructions.plan_mode;
    io.journal.record_all(is_switched.then_some(Event::Planning { on }))
}
