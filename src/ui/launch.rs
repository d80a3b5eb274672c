//! What the screen is started with.

use std::sync::Arc;

use crate::bus::{Approve, Event, ModelInfo, Query, QueryResult, TrustQuestion};
use crate::config::Appearance;
use crate::extensions::Commands;

/// What the screen knows before the first event.
#[derive(Default)]
pub struct Launch {
    pub project: String,
    pub is_tour: bool,
    pub plan: bool,
    pub look: Appearance,
    pub model: Option<ModelInfo>,
    pub approve: Approve,
    pub dry_run: bool,
    /// The command of the user's editor.
    pub editor: Option<String>,
    /// What the user has to know before they begin.
    pub notices: Vec<String>,
    pub history: Vec<Event>,
    /// A read-only session that is shown first.
    pub past: Option<Vec<Event>>,
    /// The prompts that were sent in this project, with the latest last.
    pub prompts: Vec<String>,
    pub draft: Option<String>,
    pub commands: Commands,
    /// What the user is asked to trust before they begin.
    pub questions: Vec<TrustQuestion>,
}

/// Text that the user has typed, to be stored so that it is not lost.
pub enum Kept<'a> {
    Draft(&'a str),
    Sent(&'a str),
}

/// Answers queries about past work. It may block.
pub type QueryService = Arc<dyn Fn(Query) -> anyhow::Result<QueryResult> + Send + Sync>;
