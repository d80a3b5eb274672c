//! The state, as far as it decides which keys are active.

use super::{App, Overlay};
use crate::bus::Proposal;
use crate::ui::gate::Gate;
use crate::ui::jobs;
use crate::ui::keymap::{Deciding, Pane, Situation};
use crate::ui::panes::completion::Kind;
use crate::ui::review::Review;
use crate::ui::transcript::Activity;

impl App {
    pub fn situation(&self) -> Situation {
        let bare = self.overlay.is_none();
        Situation {
            overlay: !bare,
            view: self.overlay.as_ref().and_then(Overlay::view),
            menu: matches!(self.overlay, Some(Overlay::Menu(_))),
            jobs: matches!(self.overlay, Some(Overlay::Jobs)),
            completing: bare
                && self
                    .typing
                    .completion
                    .as_ref()
                    .is_some_and(|it| !it.items.is_empty() || it.kind == Kind::ChangeLog),
            search: self.search.as_ref().map(|it| it.is_settled),
            attached: self.jobs.attached.is_some(),
            job_runs: self.jobs.current().is_some_and(|job| !jobs::has_ended(job)),
            ..self.situation_below(bare)
        }
    }

    /// As it would be with no overlay, unless the panes are not `reachable`.
    pub(super) fn situation_below(&self, reachable: bool) -> Situation {
        let activity = &self.live.transcript.activity;
        let past = self.past.is_some();
        let unsent = self.live.transcript.unsent();
        let stop = unsent.stop.filter(|_| !past && self.review.is_none());
        let in_diff = reachable && self.focus == Pane::Diff;
        let focused = self.review.as_ref().filter(|_| in_diff && !past && self.gate == Gate::Open);
        let deciding = |review: &Review| match review.proposal {
            _ if review.is_whole() => Deciding::Whole,
            _ if review.plan().is_some() => Deciding::Past,
            Proposal::Change(_) => Deciding::Change,
            Proposal::Command(_) => Deciding::Command,
            Proposal::Read { .. } => Deciding::Read,
        };
        Situation {
            typing: reachable && !past && self.focus == Pane::Chat,
            prompt_empty: self.prompt.is_empty(),
            in_trace: reachable && self.focus == Pane::Trace,
            expanded: self.past.as_ref().unwrap_or(&self.live).trace.is_expanded(),
            past,
            busy: *activity != Activity::Idle,
            paused: matches!(activity, Activity::Paused(_)) && !past,
            review_waits: match self.gate {
                Gate::Shut => false,
                Gate::Open => past || self.focus == Pane::Chat,
                _ => true,
            },
            deciding: focused.map(deciding),
            entering: focused.and_then(|review| Some(review.entry.as_ref()?.purpose)),
            own_review: reachable && self.review.iter().any(|review| review.plan().is_some()),
            several_hunks: focused.is_some_and(|review| review.parts.len() > 1),
            several_files: focused.is_some_and(Review::has_several_files),
            has_editor: self.has_editor,
            in_diff: in_diff && stop.is_none(),
            stop: stop.map(|stop| stop.before),
            in_stop: in_diff && stop.is_some(),
            replied: !unsent.calls.is_empty() || !unsent.told.is_empty(),
            observed: unsent.calls.iter().any(|call| call.observation.is_some()),
            open: *activity == Activity::Idle
                && self.live.transcript.is_open()
                && self.has_model()
                && !past,
            has_steps: !self.past.as_ref().unwrap_or(&self.live).transcript.steps.is_empty(),
            job_waits: self.jobs.waiting().is_some(),
            ..Situation::default()
        }
    }
}
