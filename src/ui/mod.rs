//! The full screen. It knows the bus, and nothing of the agent behind it.

mod app;
mod burst;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod gate;
mod hints;
mod inputs;
mod intake;
mod jobs;
mod keymap;
mod markdown;
mod palette;
mod panes;
mod review;
mod run;
mod screen;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod transcript;

use std::sync::Arc;

pub use keymap::remap;
pub use run::run;

use crate::bus::{Approve, Event, ModelInfo, Query, QueryResult};
use crate::config::{Look, Template};

/// What the screen knows before the first event.
#[derive(Default)]
pub struct Launch {
    pub project: String,
    pub is_tour: bool,
    pub plan: bool,
    pub look: Look,
    pub model: Option<ModelInfo>,
    pub max_steps: u32,
    pub approve: Approve,
    pub dry_run: bool,
    /// The command of the user's editor.
    pub editor: Option<String>,
    /// What the user has to know before they begin.
    pub notices: Vec<String>,
    pub history: Vec<Event>,
    /// Those that were sent in this project, latest last.
    pub prompts: Vec<String>,
    pub draft: Option<String>,
    pub templates: Vec<Template>,
}

/// What the user has typed, and is not to lose.
pub enum Kept<'a> {
    Draft(&'a str),
    Sent(&'a str),
}

/// Answers queries about past work. It may block.
pub type QueryService = Arc<dyn Fn(Query) -> anyhow::Result<QueryResult> + Send + Sync>;
