//! The tour's guide, which goes by what the user has done so far.

use super::keymap::{DebugAction, KeyAction, ReviewAction, usual_key};
use super::layers::Stack;
use super::layers::bisect::Bisect;
use super::layers::blame::Blame;
use super::layers::inspector::Inspector;
use super::layers::profiler::Profiler;
use super::layers::samples::Samples;
use super::state::{Focus, State};
use crate::locale::t;

/// The step whose recorded reply breaks the project's check.
const FAULTY_STEP: u32 = 4;

/// The stages that follow the turn, each with its number in the tour.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
enum Stage {
    #[default]
    Inspect = 4,
    Bisect,
    Blame,
    Profile,
    Resample,
    Undo,
    End,
}

#[derive(Default)]
pub struct Tour {
    next: Stage,
}

impl Stage {
    /// The stage whose page is open.
    fn shown(layers: &Stack) -> Option<Self> {
        let pages = [
            (layers.top_as::<Inspector>().is_some(), Self::Inspect),
            (layers.top_as::<Bisect>().is_some(), Self::Bisect),
            (layers.top_as::<Blame>().is_some(), Self::Blame),
            (layers.top_as::<Profiler>().is_some(), Self::Profile),
            (layers.top_as::<Samples>().is_some(), Self::Resample),
        ];
        pages.into_iter().find_map(|(is_open, stage)| is_open.then_some(stage))
    }

    fn following(self) -> Self {
        match self {
            Self::Inspect => Self::Bisect,
            Self::Bisect => Self::Blame,
            Self::Blame => Self::Profile,
            Self::Profile => Self::Resample,
            Self::Resample => Self::Undo,
            Self::Undo | Self::End => Self::End,
        }
    }

    fn explanation(self) -> String {
        match self {
            Self::Inspect => t!("guide-inspector"),
            Self::Bisect => t!("guide-bisect-page"),
            Self::Blame => t!("guide-blame-page"),
            Self::Profile => t!("guide-profile-page"),
            Self::Resample | Self::Undo | Self::End => t!("guide-resample-page"),
        }
    }
}

impl Tour {
    /// Notes how far the user has come.
    pub fn observe(&mut self, state: &State, layers: &Stack) {
        let is_undo = state.approvals.current().is_some_and(|open| open.plan().is_some());
        let shown = Stage::shown(layers).or(is_undo.then_some(Stage::Undo));
        if let Some(done) = shown.filter(|stage| *stage >= self.next && !state.is_busy()) {
            self.next = done.following();
        }
    }

    /// The stage of the tour, and what to do at it.
    pub fn guidance(&self, state: &State, layers: &Stack) -> (u8, String) {
        let transcript = &state.live.transcript;
        let has_focus = |focus| layers.top().is_none() && state.focus() == focus;
        let [accept, reject] = [true, false].map(|accepts| {
            let key = state.bindings().key_for(KeyAction::Review(ReviewAction::Decide(accepts)));
            key.map(|(name, _)| name).unwrap_or_default()
        });
        let undo = Stage::Undo as u8;
        let next = match self.next {
            Stage::Inspect => Stage::Inspect,
            _ if !transcript.has_written() => Stage::End,
            next => next,
        };
        match state.approvals.current().map(|review| review.plan().is_some()) {
            _ if let Some(stage) = Stage::shown(layers) => (stage as u8, stage.explanation()),
            Some(is_undo) if !has_focus(Focus::Review) => {
                (if is_undo { undo } else { 3 }, t!("guide-tab"))
            }
            Some(true) => (undo, t!("guide-accept-undo", accept)),
            Some(false) if transcript.has_written() => (3, t!("guide-accept-mistake", accept)),
            Some(false) => (3, t!("guide-decide", accept, reject)),
            None if state.is_busy() => (2, t!("guide-watch")),
            None if transcript.steps.is_empty() => {
                (1, t!("guide-send", send = usual_key(KeyAction::Send)))
            }
            None => (undo.min(next as u8), instruction(next, has_focus(Focus::Prompt))),
        }
    }
}

fn instruction(next: Stage, is_in_prompt: bool) -> String {
    let key = |action| usual_key(KeyAction::Debug(action));
    match next {
        Stage::Inspect => t!("guide-inspect", inspect = key(DebugAction::Inspect)),
        Stage::End => t!("guide-end", quit = usual_key(KeyAction::Quit)),
        Stage::Blame if !is_in_prompt => t!("guide-blame-found"),
        _ if !is_in_prompt => t!("guide-to-prompt"),
        Stage::Bisect => t!("guide-bisect"),
        Stage::Blame => t!("guide-blame"),
        Stage::Profile => t!("guide-profile", step = FAULTY_STEP),
        Stage::Resample => t!("guide-resample", step = FAULTY_STEP),
        Stage::Undo => t!("guide-undo"),
    }
}
