//! What the model is to keep to: the system prompt, plan mode, and each AGENTS.md that applies.
//!
//! The user's own file and those from the repository's top down to the project are read at each turn,
//! and go in the system prompt. One further down is told once the model has touched a file below it,
//! and as a message, since a new system prompt would cost the server its prompt cache.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::ensure;

use crate::agent_io::{Abort, AgentIo, Journal};
use crate::bus::Event;
use crate::config::{Settings, read_prose};
use crate::conversation::{Conversation, Step};
use crate::locale::t;
use crate::plain;
use crate::workspace::{Workspace, is_likely_secret};

/// The names of a file of instructions. In each folder, the first that exists counts.
const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

pub struct ProjectInstructions {
    workspace: Arc<Workspace>,
    /// The file that replaces the built-in system prompt, and its text. Both are empty if there is none.
    system_prompt: (PathBuf, String),
    config_folder: PathBuf,
    /// The folders of the project that have been looked in during this turn.
    looked_in: HashSet<PathBuf>,
}

/// A folder that may hold a file of instructions.
struct Source<'a> {
    folder: &'a Path,
    /// What goes before a file's name, where the user or the model is told of it.
    label: &'a str,
    /// A file that may have come with a clone has to stay inside this folder.
    within: Option<&'a Path>,
    nested: bool,
}

impl ProjectInstructions {
    pub fn new(workspace: Arc<Workspace>, settings: &Settings) -> Self {
        Self {
            workspace,
            system_prompt: settings.system_prompt.clone().unwrap_or_default(),
            config_folder: settings.config_file.with_file_name(""),
            looked_in: HashSet::new(),
        }
    }

    /// Tells the model of whatever has changed. A file is cut to `budget` bytes.
    pub fn update(
        &mut self,
        io: &mut AgentIo,
        budget: usize,
        is_first_step: bool,
    ) -> Result<(), Abort> {
        let on = io.inbox.status().plan_mode;
        if on != io.journal.conversation().instructions.plan_mode {
            io.journal.record(Event::Planning { on })?;
        }
        if is_first_step {
            self.looked_in.clear();
            let events = self.outer(io.journal.conversation(), budget);
            io.journal.record_all(events)?;
        }
        self.load_nested(&mut io.journal, budget)
    }

    /// Tells the model again of whatever has left its context.
    pub fn restate(&mut self, io: &mut AgentIo, budget: usize) -> Result<(), Abort> {
        self.looked_in.clear();
        self.update(io, budget, false)
    }

    /// The events that bring the system prompt of `conversation` up to date.
    pub fn outer(&self, conversation: &Conversation, budget: usize) -> Vec<Event> {
        let ((path, text), mut events) = (&self.system_prompt, Vec::new());
        if conversation.instructions.system != *text {
            let (path, text) = (path.display().to_string(), text.clone());
            events.push(Event::SystemPrompt { path, text });
        }
        let own =
            Source { folder: &self.config_folder, label: "your own ", within: None, nested: false };
        events.extend(self.load(conversation, own, budget));
        // A home folder may be a repository of dotfiles, which the project is no part of.
        let (root, home) =
            (self.workspace.root(), std::env::home_dir().and_then(|home| home.canonicalize().ok()));
        let mut below_home = root.ancestors().take_while(|folder| Some(*folder) != home.as_deref());
        let top = below_home.find(|folder| folder.join(".git").exists()).unwrap_or(root);
        let folders = Vec::from_iter(root.ancestors().take_while(|folder| folder.starts_with(top)));
        for (up, folder) in folders.into_iter().enumerate().rev() {
            let source =
                Source { folder, label: &"../".repeat(up), within: Some(top), nested: false };
            events.extend(self.load(conversation, source, budget));
        }
        events
    }

    fn load_nested(&mut self, journal: &mut Journal, budget: usize) -> Result<(), Abort> {
        let (root, conversation) = (self.workspace.root(), journal.conversation());
        // Once the top is among the folders looked in, only the latest step can add to them.
        let is_first =
            self.looked_in.insert(PathBuf::new()) || conversation.turn().next().is_none();
        let earlier = is_first.then(|| conversation.known.keys()).into_iter().flatten();
        let paths = earlier.chain(conversation.turn().take(1).flat_map(Step::touched));
        let is_new = |folder: &&Path| {
            folder.is_relative()
                && folder.file_name().is_some()
                && !self.looked_in.contains(*folder)
        };
        let above = paths.flat_map(|path| Path::new(path).ancestors().skip(1));
        for folder in BTreeSet::from_iter(above.filter(is_new).map(PathBuf::from)) {
            let (place, label) = (root.join(&folder), format!("{}/", folder.display()));
            let source = Source { folder: &place, label: &label, within: Some(root), nested: true };
            journal.record_all(self.load(journal.conversation(), source, budget))?;
            self.looked_in.insert(folder);
        }
        Ok(())
    }

    fn load(&self, conversation: &Conversation, source: Source, budget: usize) -> Vec<Event> {
        let mut events = Vec::new();
        let chosen = NAMES.into_iter().find(|name| source.folder.join(name).exists());
        for name in NAMES {
            let path = format!("{}{name}", source.label);
            let read =
                (chosen == Some(name)).then(|| self.read(&source.folder.join(name), source.within));
            let whole = match read.transpose() {
                Ok(text) => text.unwrap_or_default(),
                Err(error) => {
                    let text =
                        t!("instructions-not-loaded", path = &path, cause = format!("{error:#}"));
                    events.push(Event::Warning { text });
                    String::new()
                }
            };
            let text = plain::clip(whole.trim(), budget).into_owned();
            let known = conversation.instructions.files.iter().find(|known| known.path == path);
            if known.map_or("", |known| &known.text) == text {
                continue;
            } else if text != whole.trim() {
                let size = plain::size(budget as u64);
                events.push(Event::Warning { text: t!("instructions-cut", size, path = &path) });
            }
            events.push(Event::Conventions { path, text, nested: source.nested });
        }
        events
    }

    fn read(&self, file: &Path, within: Option<&Path>) -> anyhow::Result<String> {
        let real = file.canonicalize().unwrap_or_default();
        let stays_inside = |top| real.strip_prefix(top).is_ok_and(|path| !is_likely_secret(path));
        let relative = file.strip_prefix(self.workspace.root());
        let is_secret = relative.is_ok_and(|path| self.workspace.is_secret(path));
        ensure!(
            within.is_none_or(stays_inside) && !is_secret,
            "it is a link that leads out of the project, or to a likely secret"
        );
        read_prose(file)
    }
}
