//! The tour's guide, which goes by what the user has done so far.

use super::keymap::{DebugAction, KeyAction, ReviewAction, usual_key};
use super::layers::Stack;
use super::layers::blame::Blame;
use super::layers::inspector::Inspector;
use super::state::{Focus, State};
use crate::locale::t;

#[derive(Default)]
pub struct Tour {
    has_inspected: bool,
    has_blamed: bool,
    has_seen_undo: bool,
}

impl Tour {
    /// Notes how far the user has come.
    pub fn observe(&mut self, state: &State, layers: &Stack) {
        self.has_inspected |= layers.top_as::<Inspector>().is_some() && !state.is_busy();
        self.has_blamed |= layers.top_as::<Blame>().is_some();
        self.has_seen_undo |= state.approvals.current().is_some_and(|open| open.plan().is_some());
    }

    /// The stage of the tour, and what to do at it.
    pub fn guidance(&self, state: &State, layers: &Stack) -> (u8, String) {
        let transcript = &state.live.transcript;
        let has_focus = |focus| layers.top().is_none() && state.focus() == focus;
        let can_undo = transcript.has_written() && !self.has_seen_undo;
        let inspect = usual_key(KeyAction::Debug(DebugAction::Inspect));
        let [accept, reject] = [true, false].map(|accepts| {
            let key = state.bindings().key_for(KeyAction::Review(ReviewAction::Decide(accepts)));
            key.map(|(name, _)| name).unwrap_or_default()
        });
        match state.approvals.current().map(|review| review.plan().is_some()) {
            _ if layers.top_as::<Inspector>().is_some() => (4, t!("guide-inspector")),
            _ if layers.top_as::<Blame>().is_some() => (5, t!("guide-blame-page")),
            Some(is_undo) if !has_focus(Focus::Review) => {
                (if is_undo { 6 } else { 3 }, t!("guide-tab"))
            }
            Some(true) => (6, t!("guide-accept-undo", accept)),
            Some(false) => (3, t!("guide-decide", accept, reject)),
            None if state.is_busy() => (2, t!("guide-watch")),
            None if transcript.steps.is_empty() => {
                (1, t!("guide-send", send = usual_key(KeyAction::Send)))
            }
            None if !self.has_inspected => (4, t!("guide-inspect", inspect)),
            None if can_undo && !has_focus(Focus::Prompt) => {
                (5 + u8::from(self.has_blamed), t!("guide-to-prompt"))
            }
            None if can_undo && !self.has_blamed => (5, t!("guide-blame")),
            None if can_undo => (6, t!("guide-undo")),
            None => (6, t!("guide-end", quit = usual_key(KeyAction::Quit))),
        }
    }
}
