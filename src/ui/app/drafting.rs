//! The draft: all that is typed and that the model has not had, kept so that a crash loses none.

use std::time::{Duration, Instant};

use super::{App, Overlay};

/// Keys that come this soon after the launch were typed blind, as the start of a new prompt.
const TYPE_AHEAD: Duration = Duration::from_millis(150);

#[derive(Default)]
pub struct Draft {
    /// As it was last kept.
    kept: String,
    pub(super) is_stale: bool,
    /// What an earlier process left, until it is in the prompt.
    pub(super) left_over: Option<String>,
    /// When that goes into the prompt unasked, if no key comes first.
    pub(super) returns_at: Option<Instant>,
}

impl Draft {
    pub(super) fn left_over(text: String, now: Instant) -> Self {
        let returns_at = Some(now + TYPE_AHEAD);
        Self { kept: text.clone(), is_stale: false, left_over: Some(text), returns_at }
    }

    /// What was left over waits to be recalled.
    pub fn is_set_aside(&self) -> bool {
        self.left_over.is_some() && self.returns_at.is_none()
    }
}

impl App {
    pub(super) fn bring_back_draft(&mut self) {
        self.draft.returns_at = None;
        if let Some(text) = self.draft.left_over.take() {
            self.prompt.restore(&text);
            self.notice = Some("This draft is from last time.".into());
        }
    }

    /// The draft, if it has changed.
    pub fn changed_draft(&mut self) -> Option<&str> {
        if !std::mem::take(&mut self.draft.is_stale)
            || self.is_password_awaited()
            || self.tour.is_some()
        {
            return None;
        }
        let stray =
            if let Some(Overlay::Setup(pane)) = &self.overlay { pane.stray() } else { None };
        let earlier = self.typing.recalled.iter().map(|(_, earlier)| earlier);
        let unseen = self.draft.left_over.iter().chain(&self.queued).chain(earlier);
        let parts = unseen.cloned().chain([self.prompt.text()]).chain(stray);
        let text = Vec::from_iter(parts.filter(|it| !it.is_empty())).join("\n");
        (std::mem::replace(&mut self.draft.kept, text) != self.draft.kept)
            .then_some(&self.draft.kept)
    }
}
