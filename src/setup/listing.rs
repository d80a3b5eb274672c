//! What a server has said of its models.

use crate::config::{Provider, Server};
use crate::locale::t;
use crate::memory::Memory;
use crate::model::{ListedModel, ModelError};

/// A server, and what came of asking it for its models.
pub struct ServerListing {
    pub server: Server,
    /// The server's origin, which holds no password or token.
    pub address: String,
    pub is_local: bool,
    pub answer: Result<Vec<ListedModel>, ModelError>,
}

/// Whether a model fits in this machine's memory.
#[derive(Clone, Copy, PartialEq)]
pub enum Fit {
    Now,
    OnceFreed,
    TooLarge,
}

impl ServerListing {
    pub fn answers(&self) -> bool {
        self.answer.is_ok()
    }

    pub fn is_ollama(&self) -> bool {
        self.server.provider == Provider::Ollama
    }

    /// The models that can hold a conversation.
    pub fn models(&self) -> impl Iterator<Item = &ListedModel> {
        self.answer.iter().flatten().filter(|model| model.can_chat)
    }

    /// How `model` fits in `memory`, if it runs on this machine. A fifth is added for its context,
    /// and a GPU is not counted.
    pub fn fit(&self, model: &ListedModel, memory: Option<Memory>) -> Option<Fit> {
        let bytes = model.bytes.filter(|_| self.is_local && !model.is_forwarded)?;
        match bytes.saturating_add(bytes / 5) {
            needed if needed <= memory?.free => Some(Fit::Now),
            needed if needed <= memory?.total => Some(Fit::OnceFreed),
            _ => Some(Fit::TooLarge),
        }
    }

    /// A sentence saying that the local Ollama does not answer, if that is so.
    pub fn absent_ollama(&self) -> Option<String> {
        let is_absent = !self.answers() && self.is_local && self.is_ollama();
        is_absent.then(|| t!("setup-ollama-absent", address = &self.address))
    }

    /// Says how many models the server has, or why it gave no list and what to do.
    pub fn summary(&self) -> String {
        let (address, count) = (&self.address, self.models().count());
        match (&self.answer, self.absent_ollama()) {
            (Ok(_), _) if self.is_ollama() => t!("setup-ollama-has", address, count),
            (Ok(_), _) => t!("setup-server-has", address, count),
            (_, Some(problem)) => t!("setup-problem", problem, fix = how_to_get_ollama()),
            (Err(error), None) => error.to_string(),
        }
    }
}

pub fn how_to_get_ollama() -> String {
    let is_installed = crate::process::is_installed("ollama");
    if is_installed { t!("setup-start-ollama") } else { t!("setup-install-ollama") }
}
