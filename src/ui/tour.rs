//! The tour's guide, which goes by what the user has done so far.

use super::keymap::{DebugAction, KeyAction, ReviewAction, usual_key};
use super::layers::Stack;
use super::layers::inspector::Inspector;
use super::state::{Focus, State};

pub const TASK: &str = "The cart's total is wrong. Fix it.";

#[derive(Default)]
pub struct Tour {
    has_inspected: bool,
    has_seen_undo: bool,
}

fn is_inspecting(layers: &Stack) -> bool {
    layers.top_as::<Inspector>().is_some()
}

fn shows_undo(state: &State) -> bool {
    state.approvals.current().is_some_and(|review| review.plan().is_some())
}

impl Tour {
    /// Notes how far the user has come.
    pub fn observe(&mut self, state: &State, layers: &Stack) {
        self.has_inspected |= is_inspecting(layers) && !state.is_busy();
        self.has_seen_undo |= shows_undo(state);
    }

    /// The stage of the tour, and what to do at it.
    pub fn guidance(&self, state: &State, layers: &Stack) -> (u8, String) {
        let steps = &state.live.transcript.steps;
        let has_written = state.live.transcript.has_written();
        let (focus, is_undo) = (layers.top().is_none().then(|| state.focus()), shows_undo(state));
        let [send, inspect, quit] =
            [KeyAction::Send, KeyAction::Debug(DebugAction::Inspect), KeyAction::Quit]
                .map(usual_key);
        let [accept, reject] = [true, false].map(|accept| {
            let hint = state.bindings().hint(KeyAction::Review(ReviewAction::Decide(accept)));
            hint.map(|(key, _)| key).unwrap_or_default()
        });
        match state.approvals.current() {
            _ if is_inspecting(layers) => (4, "1 to 8 turn the pages, and 3 is the request byte for byte. ← and → change the step. Esc closes this.".into()),
            Some(_) if focus != Some(Focus::Review) => (if is_undo { 5 } else { 3 }, "A change is waiting for you. Press Tab to review it.".into()),
            Some(_) if is_undo => (5, format!("An undo is previewed like any change. Press {accept} to put the file back.")),
            Some(_) => (3, format!("Nothing is written until you decide. Press {accept} to accept this change, or {reject} to reject it.")),
            None if state.is_busy() => (2, "Each thought, action and observation appears in the trace as it happens.".into()),
            None if steps.is_empty() => (1, format!("No model runs here: the replies are recorded. The screen and the tools are real, on a scratch project. Press {send} to send the task.")),
            None if !self.has_inspected => (4, format!("Tab goes to the trace, where ↑ and ↓ select a step. Then press {inspect} to inspect it.")),
            None if has_written && !self.has_seen_undo && focus != Some(Focus::Prompt) => (5, "Press Esc to go back to the prompt.".into()),
            None if has_written && !self.has_seen_undo => (5, "Now type /undo and press Enter.".into()),
            None => (5, format!("That is all: trace, review, inspector and undo. {quit} ends the tour.")),
        }
    }
}
