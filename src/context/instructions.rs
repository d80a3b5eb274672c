//! What the model is to keep to: the system prompt, plan mode, and each file of instructions that applies.
//!
//! The user's own files and those from the repository's top down to the project are read at each turn, and go in
//! the system prompt. One that is for some paths is told once the model has touched such a file, and as a message,
//! since a new system prompt would cost the server its prompt cache.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::agent_io::{Abort, AgentIo, Journal};
use crate::bus::Event;
use crate::config::Settings;
use crate::conversation::{Conversation, Step};
use crate::extensions::{Entry, InstructionFile, Instructions, Places};
use crate::locale::t;
use crate::model_session::ModelSession;
use crate::plain;

/// The most bytes of all the files together, if the window is not known.
const USUAL_ROOM: usize = 256 << 10;

pub struct ProjectInstructions {
    pub places: Places,
    /// The file that replaces the built-in system prompt, and its text. Both are empty if there is none.
    system_prompt: (PathBuf, String),
    /// The files as this turn has read them.
    found: Option<Instructions>,
    /// The files and folders of the project that have been looked at during this turn.
    looked_at: HashSet<PathBuf>,
    /// Each warning is given once.
    warned: HashSet<String>,
}

impl ProjectInstructions {
    pub fn new(places: Places, settings: &Settings) -> Self {
        let system_prompt = settings.system_prompt.clone().unwrap_or_default();
        Self {
            places,
            system_prompt,
            found: None,
            looked_at: HashSet::new(),
            warned: HashSet::new(),
        }
    }

    /// Tells the model of whatever has changed.
    pub fn update(
        &mut self,
        io: &mut AgentIo,
        model: &ModelSession,
        is_first_step: bool,
    ) -> Result<(), Abort> {
        super::note_plan_mode(io)?;
        if is_first_step || self.found.is_none() {
            self.update_outer(&mut io.journal, model)?;
        }
        self.tell_by_path(&mut io.journal, model)
    }

    /// Reads the files afresh, and brings the system prompt up to date.
    pub fn update_outer(
        &mut self,
        journal: &mut Journal,
        model: &ModelSession,
    ) -> Result<(), Abort> {
        let found = Instructions::outer(&self.places);
        let events = self.events_for(&found, journal.conversation(), model);
        self.found = Some(found);
        self.looked_at.clear();
        self.record(journal, events)
    }

    /// Tells the model again of whatever has left its context.
    pub fn restate(&mut self, io: &mut AgentIo, model: &ModelSession) -> Result<(), Abort> {
        self.looked_at.clear();
        self.update(io, model, false)
    }

    /// The events that would bring the system prompt of `conversation` up to date.
    pub fn outer(&self, conversation: &Conversation, model: &ModelSession) -> Vec<Event> {
        self.events_for(&Instructions::outer(&self.places), conversation, model)
    }

    fn events_for(
        &self,
        found: &Instructions,
        conversation: &Conversation,
        model: &ModelSession,
    ) -> Vec<Event> {
        let ((path, text), mut events) = (&self.system_prompt, Vec::new());
        if conversation.instructions.system != *text {
            let (path, text) = (path.display().to_string(), text.clone());
            events.push(Event::SystemPrompt { path, text });
        }
        let files =
            Vec::from_iter(found.files.iter().filter(|file| file.scope.patterns.is_empty()));
        let known = conversation.instructions.files.iter().filter(|known| !known.nested);
        let gone = known.filter(|known| files.iter().all(|file| file.label != known.path));
        events.extend(gone.map(|known| Event::Conventions {
            path: known.path.clone(),
            text: String::new(),
            nested: false,
            paths: Vec::new(),
        }));
        // All of them together take up to about three eighths of the window.
        let mut room = model
            .window()
            .map_or(USUAL_ROOM, |tokens| tokens as usize * 3 / 2)
            .max(model.output_budget());
        for file in files {
            events.extend(tell(file, conversation, room.min(model.output_budget())));
            room = room.saturating_sub(file.text.len().min(model.output_budget()));
        }
        events
    }

    /// Tells of the files that are for the paths which the model has newly touched.
    fn tell_by_path(&mut self, journal: &mut Journal, model: &ModelSession) -> Result<(), Abort> {
        let (Some(found), conversation) = (&mut self.found, journal.conversation()) else {
            return Ok(());
        };
        // Once the top is among those looked at, only the latest step can add to them.
        let is_first =
            self.looked_at.insert(PathBuf::new()) || conversation.turn().next().is_none();
        let earlier = is_first.then(|| conversation.known.keys()).into_iter().flatten();
        let paths =
            earlier.chain(conversation.turn().take(1).flat_map(Step::touched)).map(Path::new);
        let paths = BTreeSet::from_iter(
            paths.filter(|it| it.is_relative() && self.looked_at.insert(it.into())),
        );
        let folders = BTreeSet::from_iter(paths.iter().flat_map(|path| path.ancestors().skip(1)));
        for folder in folders
            .into_iter()
            .filter(|it| it.file_name().is_some() && self.looked_at.insert(it.into()))
        {
            found.add_nested(folder);
        }
        let paths =
            Vec::from_iter(paths.iter().map(|path| self.places.workspace.root().join(path)));
        let due =
            found.files.iter().filter(|file| paths.iter().any(|path| file.scope.covers(path)));
        let events = due.flat_map(|file| tell(file, conversation, model.output_budget())).collect();
        self.record(journal, events)
    }

    /// Records `events`, and the warnings about files that are not loaded.
    fn record(&mut self, journal: &mut Journal, events: Vec<Event>) -> Result<(), Abort> {
        let entries = self.found.iter().flat_map(|found| &found.report.entries);
        let warnings = entries.filter_map(Entry::complaint).map(|text| Event::Warning { text });
        let is_new = |event: &Event| !matches!(event, Event::Warning { text } if !self.warned.insert(text.clone()));
        journal.record_all(warnings.chain(events).filter(is_new))
    }
}

/// The events that give the model up to `room` bytes of `file`, unless it has them.
fn tell(file: &InstructionFile, conversation: &Conversation, room: usize) -> Vec<Event> {
    let (path, paths) = (file.label.clone(), file.scope.patterns.clone());
    let text = if room == 0 { String::new() } else { plain::clip(&file.text, room).into_owned() };
    let warning = match room {
        0 => Some(t!("instructions-no-room", path = &path)),
        _ => (text != file.text)
            .then(|| t!("instructions-cut", size = plain::size(room as u64), path = &path)),
    };
    let known = conversation.instructions.files.iter().find(|known| known.path == path);
    let is_new = known
        .map_or(!text.is_empty(), |known| known.text != text || known.nested == paths.is_empty());
    let told = is_new.then(|| Event::Conventions { path, text, nested: !paths.is_empty(), paths });
    warning.map(|text| Event::Warning { text }).into_iter().chain(told).collect()
}
