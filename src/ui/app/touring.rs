//! The tour's guide, which goes by what the user has done so far.

use super::{App, Overlay};
use crate::ui::keymap::{Act, DebugAct, ReviewAct, usual_key};

pub const TASK: &str = "The cart's total is wrong. Fix it.";

#[derive(Default)]
pub struct Tour {
    has_inspected: bool,
    has_seen_undo: bool,
}

impl App {
    /// The stage, and what to do at it.
    pub fn guidance(&mut self) -> Option<(u8, String)> {
        self.tour.as_ref()?;
        let (situation, is_inspecting) =
            (self.situation(), matches!(self.overlay, Some(Overlay::Inspector(_))));
        let has_written = self.live.transcript.has_written();
        let tour = self.tour.as_mut()?;
        tour.has_inspected |= is_inspecting && !situation.busy;
        tour.has_seen_undo |= situation.own_review;
        let [send, inspect, quit, accept, reject] = [
            Act::Send,
            Act::Debug(DebugAct::Inspect),
            Act::Quit,
            Act::InReview(ReviewAct::Decide(true)),
            Act::InReview(ReviewAct::Decide(false)),
        ]
        .map(|act| match act {
            Act::InReview(_) => {
                crate::ui::keymap::hint(act, &situation).map(|it| it.0).unwrap_or_default()
            }
            _ => usual_key(act),
        });
        Some(match &self.review {
            _ if is_inspecting => (4, "1 to 8 turn the pages, and 3 is the request byte for byte. ← and → change the step. Esc closes this.".into()),
            Some(_) if situation.deciding.is_none() => (if situation.own_review { 5 } else { 3 }, "A change waits for you. Tab goes to it.".into()),
            Some(_) if situation.own_review => (5, format!("An undo is previewed like any change. Press {accept} to put the file back.")),
            Some(_) => (3, format!("Nothing is written until you decide. Press {accept} to accept this change, or {reject} to reject it.")),
            None if situation.busy => (2, "Each thought, action and observation appears in the trace as it happens.".into()),
            None if !situation.has_steps => (1, format!("No model runs here: the replies are recorded. The screen and the tools are real, on a scratch project. Press {send} to send the task.")),
            None if !tour.has_inspected => (4, format!("Tab goes to the trace, where ↑ and ↓ select a step. Then press {inspect} to inspect it.")),
            None if has_written && !tour.has_seen_undo && !situation.typing => (5, "Press Esc to go back to the prompt.".into()),
            None if has_written && !tour.has_seen_undo => (5, "Now type /undo and press Enter.".into()),
            None => (5, format!("That is all: trace, review, inspector and undo. {quit} ends the tour.")),
        })
    }
}
