//! The draft: everything typed that the model has not had, stored so that a crash loses none of it.

use std::time::{Duration, Instant};

/// Keys that come this soon after the launch were typed blind, as the start of a new prompt.
const TYPE_AHEAD: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Draft {
    /// The text that was last stored.
    stored: String,
    may_have_changed: bool,
    /// The draft that an earlier process left, until it is in the prompt.
    left_over: Option<String>,
    /// When `left_over` goes into the prompt by itself, if no key comes first.
    returns_at: Option<Instant>,
}

impl Draft {
    /// Starts from the draft that an earlier process left.
    pub fn left_over(text: String) -> Self {
        let returns_at = Some(Instant::now() + TYPE_AHEAD);
        Self { stored: text.clone(), may_have_changed: false, left_over: Some(text), returns_at }
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.returns_at
    }

    /// Keeps the left-over draft out of the prompt until the user recalls it.
    pub fn set_aside(&mut self) {
        self.returns_at = None;
    }

    pub fn is_set_aside(&self) -> bool {
        self.left_over.is_some() && self.returns_at.is_none()
    }

    pub fn take_left_over(&mut self) -> Option<String> {
        self.returns_at = None;
        self.left_over.take()
    }

    /// Notes that the text may have changed.
    pub fn touch(&mut self) {
        self.may_have_changed = true;
    }

    /// Returns the text to store, if it has changed. `parts` is called only after a [`Self::touch`].
    pub fn changed(&mut self, parts: impl FnOnce() -> Vec<String>) -> Option<&str> {
        let parts = std::mem::take(&mut self.may_have_changed).then(parts)?;
        let all = self.left_over.iter().cloned().chain(parts);
        let text = Vec::from_iter(all.filter(|part| !part.is_empty())).join("\n");
        (std::mem::replace(&mut self.stored, text) != self.stored).then_some(&self.stored)
    }
}
