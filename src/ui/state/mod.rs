//! The state of the main screen: the prompt, the reviews, the panes, and what they know of the agent.

pub mod agent;
pub mod approvals;
pub mod composer;
pub mod gate;
pub mod layout;
pub mod review_keys;
pub mod session;
pub mod stop_keys;

use std::cell::{RefCell, RefMut};

use super::jobs::Jobs;
use super::keymap::{Flag, KeyContext, Pane, shared};
use super::layer::Context;
use super::panes::stop::StopPane;
use super::panes::welcome::Welcome;
use super::text::Scroll;
use super::transcript::Activity;
use crate::bus::Stop;
use crate::config::Appearance;
use crate::locale;
use agent::{AgentState, Awaited};
use approvals::Approvals;
use composer::Composer;
use gate::Gate;
use layout::Layout;
use session::SessionView;

pub struct State {
    pub composer: Composer,
    pub approvals: Approvals,
    pub layout: Layout,
    pub agent: AgentState,
    pub jobs: Jobs,
    pub live: SessionView,
    /// A past session that is shown in place of the live one.
    pub past: Option<SessionView>,
    pub welcome: Welcome,
    pub stop_pane: RefCell<StopPane>,
    pub look: Appearance,
    pub has_editor: bool,
}

/// The part of the main screen that gets the keys while no layer is open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Focus {
    Prompt,
    Pane(Pane),
    Review,
    Stop,
}

impl State {
    pub fn shown(&self) -> &SessionView {
        self.past.as_ref().unwrap_or(&self.live)
    }

    pub fn shown_mut(&mut self) -> &mut SessionView {
        self.past.as_mut().unwrap_or(&mut self.live)
    }

    pub fn shows_welcome(&self) -> bool {
        self.past.is_none() && self.live.transcript.chat.blocks.is_empty()
    }

    /// Applies the language, and writes the welcome text for the current status.
    pub fn refresh_welcome(&mut self) {
        locale::speak(self.look.language);
        let dry_run = self.approvals.is_dry_run();
        self.welcome.rewrite(self.agent.status.has_model, self.agent.status.approve, dry_run);
    }

    /// Whether a turn is running. That counts from the command that starts it, so that Esc works at
    /// once, up to the event that ends it, which comes after the agent has reported being idle.
    pub fn is_busy(&self) -> bool {
        self.agent.awaits(Awaited::Turn)
            || self.agent.status.is_busy
            || self.live.transcript.activity != Activity::Idle
    }

    /// What the agent is doing. It is busy before the first event of a turn says with what.
    pub fn activity(&self) -> &Activity {
        match &self.live.transcript.activity {
            Activity::Idle if self.is_busy() => &Activity::Loading,
            activity => activity,
        }
    }

    /// Whether the model or a tool is at work, as opposed to waiting for the user.
    pub fn is_working(&self) -> bool {
        self.live.transcript.is_working() || *self.activity() == Activity::Loading
    }

    /// The stop that the diff pane shows.
    pub fn stop(&self) -> Option<&Stop> {
        let is_shown = self.past.is_none() && self.approvals.current().is_none();
        self.live.transcript.unsent().stop.filter(|_| is_shown)
    }

    pub fn focus(&self) -> Focus {
        match self.layout.focus() {
            pane if self.past.is_some() => Focus::Pane(pane),
            Pane::Chat => Focus::Prompt,
            Pane::Diff if self.approvals.gate() == Gate::Open => Focus::Review,
            Pane::Diff if self.stop().is_some() => Focus::Stop,
            pane => Focus::Pane(pane),
        }
    }

    pub fn scroll(&self, pane: Pane) -> RefMut<'_, Scroll> {
        match pane {
            Pane::Chat if self.shows_welcome() => self.welcome.scroll(),
            Pane::Diff if self.stop().is_some() => {
                RefMut::map(self.stop_pane.borrow_mut(), StopPane::scroll)
            }
            _ => self.shown().scroll(pane),
        }
    }

    /// What a layer may read of this state.
    pub fn context(&self) -> Context<'_> {
        Context {
            live: &self.live.transcript,
            past: self.past.as_ref().map(|past| &past.transcript),
            jobs: &self.jobs,
            is_busy: self.is_busy(),
        }
    }

    /// The keys that are active while no layer is open.
    pub fn bindings(&self) -> KeyContext {
        let review = self.approvals.current();
        let keys = match (self.focus(), review) {
            (Focus::Prompt, _) => self.composer.bindings(),
            (Focus::Review, Some(review)) => review_keys::of(review, self.has_editor),
            (Focus::Stop, _) => stop_keys::of(&self.live.transcript.unsent()),
            (Focus::Pane(Pane::Chat), _) => shared::CHAT.context(),
            (Focus::Pane(Pane::Trace), _) => shared::TRACE.context(),
            (Focus::Pane(Pane::Diff) | Focus::Review, _) => shared::DIFF.context(),
        };
        self.with_status(keys)
            .with(Flag::PastSession, self.past.is_some())
            .with(Flag::HasSteps, !self.shown().transcript.steps.is_empty())
            .with(Flag::StepExpanded, self.shown().is_step_expanded())
            .with(Flag::OwnReview, review.is_some_and(|review| review.plan().is_some()))
    }

    /// Adds the flags that hold in every keymap.
    pub fn with_status(&self, keys: KeyContext) -> KeyContext {
        let is_live = self.past.is_none();
        let is_unanswered = self.live.transcript.is_open() && self.agent.status.has_model;
        let review_waits = match self.approvals.gate() {
            Gate::Shut => false,
            Gate::Open => !is_live || self.layout.focus() == Pane::Chat,
            _ => true,
        };
        keys.with(Flag::Busy, self.is_busy())
            .with(Flag::Paused, is_live && matches!(self.activity(), Activity::Paused(_)))
            .with(Flag::Stopped, self.stop().is_some())
            .with(Flag::Unanswered, is_live && is_unanswered)
            .with(Flag::PromptEmpty, self.composer.prompt().is_empty())
            .with(Flag::ReviewWaits, review_waits)
            .with(Flag::JobWaits, self.jobs.waiting().is_some())
    }
}
