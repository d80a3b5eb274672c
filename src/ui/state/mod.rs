//! The state of the main screen: the prompt, the reviews, the panes, and what they know of the agent.

pub mod agent;
pub mod approvals;
pub mod composer;
pub mod layout;
pub mod review_keys;
pub mod session;
pub mod stop_keys;

use std::cell::{RefCell, RefMut};

use super::jobs::Jobs;
use super::keymap::{Flag, KeyContext, Pane, shared};
use super::launch::Launch;
use super::layer::Context;
use super::panes::stop::StopPane;
use super::panes::welcome::Welcome;
use super::panes::{Canvas, Panel};
use super::review::Review;
use super::text::Scroll;
use super::transcript::{Activity, Tone, Transcript};
use crate::bus::{AgentStatus, CommandSender, Event, Stop};
use crate::config::Appearance;
use crate::locale;
use agent::{AgentState, Awaited};
use approvals::{Approvals, Gate};
use composer::Composer;
use layout::Layout;
use session::SessionView;

/// The parts of the main screen. The public ones are independent of each other, and each guards its
/// own fields. Only `App` ever has this mutably.
pub struct State {
    pub composer: Composer,
    pub approvals: Approvals,
    pub layout: Layout,
    pub agent: AgentState,
    pub jobs: Jobs,
    pub live: SessionView,
    /// A past session that is shown in place of the live one.
    past: Option<SessionView>,
    welcome: Welcome,
    stop_pane: RefCell<StopPane>,
    look: Appearance,
    has_editor: bool,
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
    pub fn new(launch: Launch, commands: CommandSender) -> Self {
        let Launch { approve, plan: plan_mode, is_tour, .. } = launch;
        let has_model = launch.model.is_some();
        let status =
            AgentStatus { approve, plan_mode, has_model, reads_ahead: false, is_busy: false };
        let fold = if has_model { Transcript::resumed } else { Transcript::of };
        let mut transcript = fold(launch.history);
        let agent =
            launch.model.as_ref().and_then(|model| Some(model.agent.as_ref()?.name.clone()));
        transcript.model = launch.model;
        let draft = launch.draft.filter(|_| !is_tour);
        let mut state = Self {
            composer: Composer::new(launch.prompts, draft, launch.commands),
            approvals: Approvals::new(launch.dry_run),
            layout: Layout::default(),
            agent: AgentState::new(commands, status),
            jobs: Jobs::default(),
            live: SessionView::new(transcript),
            past: None,
            welcome: Welcome::new((!is_tour).then_some(launch.project), agent),
            stop_pane: RefCell::default(),
            look: launch.look,
            has_editor: launch.editor.is_some(),
        };
        for notice in launch.notices {
            state.announce(Tone::Warning, notice);
        }
        state.refresh_welcome();
        state
    }

    pub fn look(&self) -> Appearance {
        self.look
    }

    pub fn set_look(&mut self, look: Appearance) {
        locale::set_language(look.language);
        self.look = look;
        self.refresh_welcome();
    }

    pub fn has_editor(&self) -> bool {
        self.has_editor
    }

    /// Whether another agent stands in for the built-in loop.
    pub fn has_external_agent(&self) -> bool {
        self.live.transcript.model.as_ref().is_some_and(|model| model.agent.is_some())
    }

    pub fn shows_past(&self) -> bool {
        self.past.is_some()
    }

    /// Shows a `past` session, or else the live one, and focuses `pane`.
    pub fn show(&mut self, past: Option<Vec<Event>>, pane: Pane) {
        self.live.enter(self.live.transcript.pending().subagent);
        self.past = past.map(|events| SessionView::new(Transcript::of(events)));
        self.layout.focus_on(pane);
    }

    /// Makes the session with these events the live one.
    pub fn open_session(&mut self, events: Vec<Event>) {
        let mut transcript = Transcript::resumed(events);
        transcript.model = self.live.transcript.model.take();
        self.live = SessionView::new(transcript);
        self.stop_pane.take();
        self.welcome.remarks.clear();
        self.refresh_welcome();
    }

    pub fn shown(&self) -> &SessionView {
        self.past.as_ref().unwrap_or(&self.live)
    }

    pub fn shown_mut(&mut self) -> &mut SessionView {
        self.past.as_mut().unwrap_or(&mut self.live)
    }

    pub fn shows_welcome(&self) -> bool {
        self.past.is_none() && self.live.transcript.chat.blocks.is_empty()
    }

    /// Writes the welcome text for the current status and language.
    pub fn refresh_welcome(&mut self) {
        let AgentStatus { has_model, approve, .. } = self.agent.status();
        self.welcome.rewrite(has_model, approve, self.approvals.is_dry_run());
    }

    /// Adds a line to the chat, or above the welcome text while that is shown.
    pub fn announce(&mut self, tone: Tone, text: String) {
        if !self.shows_welcome() {
            return self.live.transcript.chat.note(tone, &text);
        }
        self.welcome.remarks.push((tone, text));
        self.refresh_welcome();
    }

    /// The review that the diff pane shows.
    pub fn review(&self) -> Option<&Review> {
        self.approvals.current().filter(|_| self.past.is_none())
    }

    /// Draws a pane that shows no review. `keys` are for the hints at a stop.
    pub fn draw_pane(&self, canvas: &mut Canvas, panel: &Panel, pane: Pane, keys: KeyContext) {
        match (pane, self.stop()) {
            (Pane::Diff, Some(stop)) => {
                let hints = stop_keys::hints(keys, panel.size().0);
                let pending = self.live.transcript.pending();
                self.stop_pane.borrow_mut().draw(canvas, panel, stop, &pending, hints);
            }
            (Pane::Chat, _) if self.shows_welcome() => self.welcome.draw(canvas, panel),
            _ if self.shows_past() || self.live.subagent().is_some() => {
                self.shown().draw(canvas, panel, pane, &[])
            }
            _ => self.live.draw(canvas, panel, pane, self.composer.queued()),
        }
    }

    /// Whether a turn is running. That counts from the command that starts it, so that Esc works at
    /// once, up to the event that ends it, which comes after the agent has reported being idle.
    pub fn is_busy(&self) -> bool {
        self.agent.awaits(Awaited::Turn)
            || self.agent.status().is_busy
            || self.live.transcript.activity != Activity::Idle
    }

    /// What the agent is doing. It is busy before the first event of a turn says with what.
    pub fn activity(&self) -> &Activity {
        match &self.live.transcript.activity {
            Activity::Idle if self.is_busy() => &Activity::Waiting,
            activity => activity,
        }
    }

    /// Whether the model or a tool is at work, as opposed to waiting for the user.
    pub fn is_working(&self) -> bool {
        self.live.transcript.is_working() || *self.activity() == Activity::Waiting
    }

    /// The stop that the diff pane shows.
    pub fn stop(&self) -> Option<&Stop> {
        let is_shown = self.past.is_none() && self.approvals.current().is_none();
        self.live.transcript.pending().stop.filter(|_| is_shown)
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
        let (live, shown) = (&self.live.transcript, self.shown().current());
        Context {
            live,
            shown,
            shows_past: self.shows_past(),
            subagent: self.shown().subagent(),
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
            (Focus::Stop, _) => stop_keys::of(&self.live.transcript.pending()),
            (Focus::Pane(Pane::Chat), _) => shared::CHAT.context(),
            (Focus::Pane(Pane::Trace), _) => shared::TRACE.context(),
            (Focus::Pane(Pane::Diff) | Focus::Review, _) => shared::DIFF.context(),
        };
        self.with_status(keys)
            .with(Flag::PastSession, self.past.is_some())
            .with(Flag::HasSteps, !self.shown().current().steps.is_empty())
            .with(Flag::InSubagent, self.shown().subagent().is_some())
            .with(Flag::StepExpanded, self.shown().is_step_expanded())
            .with(Flag::OwnReview, review.is_some_and(|review| review.plan().is_some()))
    }

    /// Adds the flags that hold in every keymap.
    pub fn with_status(&self, keys: KeyContext) -> KeyContext {
        let is_live = self.past.is_none();
        let is_unanswered = self.live.transcript.is_open() && self.agent.status().has_model;
        let review_waits = match self.approvals.gate() {
            Gate::Shut => false,
            Gate::Open => !is_live || self.layout.focus() == Pane::Chat,
            _ => true,
        };
        keys.with(Flag::Busy, self.is_busy())
            .with(Flag::ReadsAhead, self.agent.preparation.is_some())
            .with(Flag::Paused, is_live && matches!(self.activity(), Activity::Paused(_)))
            .with(Flag::Stopped, self.stop().is_some())
            .with(Flag::Unanswered, is_live && is_unanswered)
            .with(Flag::PromptEmpty, self.composer.prompt().is_empty())
            .with(Flag::ReviewWaits, review_waits)
            .with(Flag::JobWaits, self.jobs.waiting().is_some())
    }
}
