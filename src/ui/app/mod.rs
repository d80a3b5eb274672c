//! The screen's one owner: the main screen, the layers over it, and the I/O that they have asked for.
//! Keys come in through `input` and the agent's events through `events`. Both end in effects,
//! which this file applies. Nothing here does I/O.

mod events;
mod input;

use std::cell::RefMut;
use std::collections::VecDeque;
use std::time::Instant;

use super::burst::Burst;
use super::keymap::{KeyContext, Pane};
use super::launch::Launch;
use super::layer::{Effect, Io, Owner, Placement, Response};
use super::layers::Stack;
use super::layers::search::Search;
use super::layers::setup::Setup;
use super::panes::Seen;
use super::panes::welcome::Welcome;
use super::slash;
use super::state::agent::{AgentState, Awaited};
use super::state::approvals::Approvals;
use super::state::composer::Composer;
use super::state::session::{SessionView, ViewSettings};
use super::state::{Focus, State};
use super::text::Scroll;
use super::tour::{self, Tour};
use super::transcript::{Tone, Transcript};
use crate::bus::{AgentStatus, Command, Query, SetupStep};
use crate::locale::tr;

pub struct App {
    state: State,
    layers: Stack,
    search: Option<Search>,
    tour: Option<Tour>,
    /// A message that is shown until the next key.
    notice: Option<String>,
    keyboard: Keyboard,
    rewinding: Rewinding,
    outbox: VecDeque<Io>,
}

/// What the latest input means for the next.
#[derive(Default)]
struct Keyboard {
    burst: Burst,
    /// The zoom and the panes as they were before the burst, in case it turns out to be text.
    before_burst: Option<(bool, ViewSettings)>,
    /// The last key was Ctrl+X, at the prompt.
    in_chord: bool,
    /// Whether the terminal has the user's attention, if it says.
    is_watched: Option<bool>,
}

/// The parts of a rewind that have to wait for the agent.
#[derive(Default)]
struct Rewinding {
    /// The query that starts once the turn has ended.
    query: Option<Query>,
    /// What the rewind did, to be shown once its session is open.
    report: Option<String>,
}

impl App {
    pub fn new(launch: Launch) -> Self {
        let has_model = launch.model.is_some();
        let fold = if has_model { Transcript::resumed } else { Transcript::of };
        let mut transcript = fold(launch.history);
        transcript.meter.limit = launch.max_steps;
        transcript.model = launch.model;
        let mut remarks = Vec::new();
        for notice in launch.notices {
            match transcript.chat.blocks.is_empty() {
                true => remarks.push((Tone::Warning, notice)),
                false => transcript.chat.note(Tone::Warning, &notice),
            }
        }
        let status = AgentStatus {
            approve: launch.approve,
            plan_mode: launch.plan,
            has_model,
            is_busy: false,
        };
        let draft = launch.draft.filter(|_| !launch.is_tour);
        let commands = slash::list(&launch.templates);
        let mut state = State {
            composer: Composer::new(launch.prompts, draft, commands, launch.templates),
            approvals: Approvals::new(launch.dry_run),
            layout: Default::default(),
            agent: AgentState::new(status),
            jobs: Default::default(),
            live: SessionView::new(transcript),
            past: None,
            welcome: Welcome::new((!launch.is_tour).then_some(launch.project), remarks),
            stop_pane: Default::default(),
            look: launch.look,
            has_editor: launch.editor.is_some(),
        };
        state.refresh_welcome();
        let mut layers = Stack::default();
        if launch.is_tour {
            state.composer.prompt_mut().insert(&tr(tour::TASK));
        }
        if !has_model && state.shows_welcome() {
            layers.push(Box::new(Setup::new(SetupStep::Start)));
        }
        let mut app = Self {
            state,
            layers,
            search: None,
            tour: launch.is_tour.then(Tour::default),
            notice: None,
            keyboard: Keyboard::default(),
            rewinding: Rewinding::default(),
            outbox: VecDeque::new(),
        };
        app.settle();
        app
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn layers(&self) -> &Stack {
        &self.layers
    }

    pub fn search(&self) -> Option<&Search> {
        self.search.as_ref()
    }

    pub fn notice(&self) -> Option<&str> {
        self.notice.as_deref()
    }

    pub fn set_notice(&mut self, notice: Option<String>) {
        self.notice = notice;
    }

    /// The stage of the tour and what to do at it, if this is the tour.
    pub fn guidance(&self) -> Option<(u8, String)> {
        Some(self.tour.as_ref()?.guidance(&self.state, &self.layers))
    }

    /// The part of the main screen that has the keyboard, unless a layer has it.
    pub fn focus(&self) -> Option<Focus> {
        self.layers.top().is_none().then(|| self.state.focus())
    }

    /// The keys that are active right now.
    pub fn bindings(&self) -> KeyContext {
        match (&self.search, self.layers.top()) {
            (Some(search), _) => search.bindings(),
            (None, Some(layer)) => self.state.with_status(layer.bindings(self.state.context())),
            (None, None) => self.state.bindings(),
        }
    }

    /// The scroll position of the top layer, or else of `pane`.
    pub fn scroll(&self, pane: Pane) -> Option<RefMut<'_, Scroll>> {
        self.layers.top().map_or_else(|| Some(self.state.scroll(pane)), |layer| layer.scroll())
    }

    /// Takes the next piece of I/O that the runner is to do.
    pub fn next_io(&mut self) -> Option<Io> {
        self.outbox.pop_front()
    }

    /// Returns the draft if it has changed and may be stored.
    pub fn changed_draft(&mut self) -> Option<&str> {
        if self.tour.is_some() || self.state.jobs.awaits_password() {
            return None;
        }
        self.state.composer.changed_draft(|| self.layers.top_as::<Setup>()?.stray())
    }

    /// Takes in what a frame showed.
    pub fn drawn(&mut self, seen: Seen, now: Instant) {
        self.state.approvals.drawn(&seen, self.state.composer.prompt().is_empty(), now);
        self.state.layout.set_areas(seen.areas);
        if let Some(((rows, columns), owner)) = seen.terminal_size.zip(self.layers.top_owner()) {
            self.respond(owner, Response::TerminalSize(rows, columns));
        }
    }

    /// Closes the layers that `picks` takes.
    pub fn close_layers(&mut self, picks: impl Fn(Owner) -> bool) {
        let effects = self.layers.close(picks);
        self.perform(Owner::App, effects);
    }

    /// Hands `response` to a layer, if that is still open.
    fn respond(&mut self, owner: Owner, response: Response) {
        if let Some(layer) = self.layers.get_mut(owner) {
            let effects = layer.receive(response, self.state.context());
            self.perform(owner, effects);
        }
    }

    /// Lets the top layer and the tour catch up, after any change.
    fn settle(&mut self) {
        if let Some((owner, layer)) = self.layers.top_mut() {
            let request = layer.poll();
            self.perform(owner, request);
        }
        if let Some(tour) = &mut self.tour {
            tour.observe(&self.state, &self.layers);
        }
    }

    /// Applies the effects that a handler of `owner` has returned, in order.
    fn perform(&mut self, owner: Owner, effects: impl IntoIterator<Item = Effect>) {
        for effect in effects {
            self.perform_one(owner, effect);
        }
    }

    fn perform_one(&mut self, owner: Owner, effect: Effect) {
        let state = &mut self.state;
        match effect {
            Effect::Send(command) => {
                state.agent.sent(owner, &command);
                self.outbox.push_back(Io::Send(command));
            }
            Effect::AskAfterTurn(query) if state.is_busy() => {
                self.rewinding.query = Some(query);
                self.perform_one(owner, Effect::Send(Command::Cancel));
            }
            Effect::Ask(query) | Effect::AskAfterTurn(query) => {
                self.outbox.push_back(Io::Ask(owner, query))
            }
            Effect::Edit { name, text } => self.outbox.push_back(Io::Edit { owner, name, text }),
            Effect::Io(io) => self.outbox.push_back(io),
            Effect::Key(action) => self.act(action),
            Effect::Notice(text) => self.notice = Some(text),
            Effect::Note(tone, text) => state.live.transcript.chat.note(tone, &text),
            Effect::Announce(text) if state.shows_welcome() => {
                state.welcome.remarks.push((Tone::Good, text));
                state.refresh_welcome();
            }
            Effect::Announce(text) => state.live.transcript.chat.note(Tone::Good, &text),
            Effect::Open(layer) => {
                self.close_layers(|_| true);
                self.layers.push(layer);
            }
            Effect::Push(layer) => self.layers.push(layer),
            Effect::Close => self.close_layers(|layer| layer == owner),
            Effect::FocusStop => state.layout.focus_stop(),
            Effect::ReturnToPrompt => self.show_live(Pane::Chat),
            Effect::InsertInPrompt(text) => state.composer.prompt_mut().insert(&text),
            Effect::SendToModel => {
                let (activity, awaits_model) =
                    (state.activity().clone(), state.agent.awaits(Awaited::FirstModel));
                let effects = match state.agent.status.has_model || awaits_model {
                    true => state.composer.send(&activity, awaits_model),
                    false => vec![Effect::open(Setup::new(SetupStep::Start))],
                };
                self.perform(Owner::Composer, effects);
            }
            Effect::FollowTurn => {
                state.live.follow();
                self.end_reviews();
            }
            Effect::ReviewEnded { had_keyboard } => {
                if had_keyboard && state.past.is_none() && state.layout.focus() == Pane::Diff {
                    state.layout.focus_on(Pane::Chat);
                }
                state.layout.show_focused();
                self.show_review();
            }
            Effect::SelectStep(index) => state.shown_mut().select_step(index),
            Effect::ShowPast(events) => {
                state.past = Some(SessionView::new(Transcript::of(events)));
                state.layout.focus_on(Pane::Trace);
                self.close_layers(|_| true);
            }
            Effect::Resume(id) => {
                let effect = resume(id, state);
                self.perform_one(owner, effect);
            }
            Effect::SetLook(look) => {
                state.look = look;
                state.refresh_welcome();
            }
        }
    }

    /// Closes all that hides the live session, and focuses `pane`.
    fn show_live(&mut self, pane: Pane) {
        self.close_layers(|_| true);
        self.search = None;
        self.state.past = None;
        self.state.layout.focus_on(pane);
    }

    /// Brings the diff pane forward for a review that has become the current one.
    fn show_review(&mut self) {
        if self.state.approvals.current().is_some() {
            self.state.live.diff().reset();
            if self.state.past.is_none() {
                self.state.layout.bring_forward(Pane::Diff);
            }
        }
    }

    fn end_reviews(&mut self) {
        let ended = self.state.approvals.clear();
        self.perform_one(Owner::Approvals, ended);
    }

    /// Whether the main screen is on top, or has only a popup over it.
    fn is_on_main_screen(&self) -> bool {
        self.layers.top().is_none_or(|layer| layer.placement() == Placement::Popup)
    }
}

/// What asking to continue the session with this id leads to.
fn resume(id: String, state: &State) -> Effect {
    if state.live.transcript.id.as_ref() == Some(&id) {
        Effect::ReturnToPrompt
    } else if !state.agent.status.has_model {
        Effect::notice("Set up a model before you resume a session.")
    } else if state.is_busy() {
        Effect::notice("A turn is running. Wait for it, or cancel it.")
    } else {
        Effect::Send(Command::Open(Some(id)))
    }
}
