//! The screen's one owner: the main screen, the layers over it, and the I/O that they have asked for.
//! Keys pass through `typing` and `input` to become `actions`, and the agent's events come in through
//! `events`. All end in effects, which this file applies. Nothing here waits or touches the terminal.

mod actions;
mod events;
mod input;
mod typing;

use std::cell::RefMut;
use std::collections::VecDeque;
use std::time::Instant;

use crossterm::event::KeyEvent;

use super::burst::Burst;
use super::keymap::{KeyContext, Pane};
use super::launch::Launch;
use super::layer::{Effect, Io, Owner, Placement, Response};
use super::layers::Stack;
use super::layers::search::Search;
use super::layers::setup::Setup;
use super::layers::trust::Trust;
use super::panes::Seen;
use super::state::agent::Awaited;
use super::state::session::ViewSettings;
use super::state::{Focus, State};
use super::text::Scroll;
use super::tour::Tour;
use super::transcript::Tone;
use crate::bus::{Command, CommandSender, LspCommand, Query, SetupStep};
use crate::locale::t;

/// The whole state of the screen.
pub struct App {
    state: State,
    layers: Stack,
    search: Option<Search>,
    tour: Option<Tour>,
    /// A message that is shown until the next key.
    notice: Option<String>,
    keyboard: Keyboard,
    rewinding: Rewinding,
    outbox: VecDeque<(Owner, Io)>,
}

/// What the latest input means for the next.
#[derive(Default)]
struct Keyboard {
    burst: Burst,
    /// The zoom and the panes as they were before the burst, in case it turns out to be text.
    before_burst: Option<(bool, ViewSettings)>,
    /// The last key was Ctrl+X, at the prompt.
    in_chord: bool,
    /// The key that last interrupted a turn, and when.
    interruption: Option<(KeyEvent, Instant)>,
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
    /// Whether its turn goes on at once.
    goes_on: bool,
}

impl App {
    pub fn new(mut launch: Launch, commands: CommandSender) -> Self {
        let (questions, past) = (std::mem::take(&mut launch.questions), launch.past.take());
        let mut app = Self {
            tour: launch.is_tour.then(Tour::default),
            state: State::new(launch, commands),
            layers: Stack::default(),
            search: None,
            notice: None,
            keyboard: Keyboard::default(),
            rewinding: Rewinding::default(),
            outbox: VecDeque::new(),
        };
        if app.tour.is_some() {
            app.state.composer.prompt_mut().insert(&t!("guide-task"));
        }
        if !questions.is_empty() {
            app.layers.push(Box::new(Trust::new(questions)));
        }
        if past.is_some() {
            app.state.show(past, Pane::Trace);
        } else if !app.state.agent.status().has_model && app.state.shows_welcome() {
            app.layers.push(Box::new(Setup::new(SetupStep::Start)));
        }
        app.poll_layers();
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

    /// Has the agent take up what another stepglass has trusted, or signed in to.
    pub fn reload(&mut self) {
        self.state.agent.send(Owner::App, Command::Reload);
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

    /// Takes the next piece of I/O that the runner is to do, and who asked for it.
    pub fn next_io(&mut self) -> Option<(Owner, Io)> {
        self.outbox.pop_front()
    }

    /// Returns the draft if it has changed and may be stored. A model that reads ahead is told of it.
    pub fn changed_draft(&mut self) -> Option<String> {
        if self.tour.is_some() || self.state.jobs.awaits_password() {
            return None;
        }
        let stray = || self.layers.top_as::<Setup>()?.stray();
        let draft = self.state.composer.changed_draft(stray)?.to_owned();
        if self.state.agent.status().reads_ahead && !self.state.is_busy() {
            let typed = self.state.composer.prompt().text();
            let start = typed.trim_start();
            if !start.is_empty() && !start.starts_with(['/', '!']) && !"exit".starts_with(start) {
                self.state.agent.send(Owner::App, Command::Draft(Some(typed)));
            }
        }
        Some(draft)
    }

    /// Takes in what a frame showed.
    pub fn drawn(&mut self, seen: Seen, now: Instant) {
        self.state.approvals.drawn(&seen, self.state.composer.prompt().is_empty(), now);
        self.state.layout.drawn(seen.areas, seen.held);
        if let Some(((rows, columns), (owner, _))) = seen.terminal_size.zip(self.layers.top_mut()) {
            self.receive(owner, Response::TerminalSize(rows, columns));
        }
    }

    /// Closes the layers that `picks` takes.
    pub fn close_layers(&mut self, picks: impl Fn(Owner) -> bool) {
        let effects = self.layers.close(picks);
        self.perform(Owner::App, effects);
    }

    /// Lets the review's check, the marks of undone work, the top layer and the tour catch up, after any change.
    fn poll_layers(&mut self) {
        let check = self.state.approvals.next_check();
        self.perform(Owner::Approvals, check);
        let undone = self.state.shown_mut().transcript.next_query();
        self.perform(Owner::App, undone.map(Effect::Ask));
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
                if let (Command::Lsp(LspCommand::Enable { .. }), Some(review)) =
                    (&command, state.approvals.current_mut())
                {
                    review.checks.renew();
                }
                state.agent.send(owner, command)
            }
            Effect::Ask(Query::Rewind(rewind, plan)) => {
                self.rewinding.goes_on = !rewind.then.is_empty();
                let query = Query::Rewind(rewind, plan);
                // A rewind from a stop has to end the turn first.
                if state.is_busy() {
                    self.rewinding.query = Some(query);
                    state.agent.send(owner, Command::Cancel);
                } else {
                    self.outbox.push_back((owner, Io::Ask(query)));
                }
            }
            Effect::Ask(query) => self.outbox.push_back((owner, Io::Ask(query))),
            Effect::Io(io) => self.outbox.push_back((owner, io)),
            Effect::Key(action) => self.act(action),
            Effect::Notice(text) => self.notice = Some(text),
            Effect::Note(tone, text) => state.live.transcript.chat.note(tone, &text),
            Effect::Announce(text) => state.announce(Tone::Good, text),
            Effect::Warn(text) => state.announce(Tone::Warning, text),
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
                let activity = state.activity().clone();
                let awaits_model = state.agent.awaits(Awaited::FirstModel);
                let effects = match state.agent.status().has_model || awaits_model {
                    true => state.composer.send(&activity, awaits_model),
                    false => vec![Effect::open(Setup::new(SetupStep::Start))],
                };
                let is_message = matches!(effects[..], [Effect::Send(Command::Say(_))]);
                self.perform(Owner::Composer, effects);
                if is_message
                    && self.state.approvals.current().is_some_and(|review| review.id().is_some())
                {
                    let effects = self.state.approvals.update(|review| {
                        review.leave_rest_unasked();
                        None
                    });
                    self.perform(Owner::Approvals, effects);
                }
            }
            Effect::FollowTurn => {
                state.live.follow();
                self.end_reviews();
            }
            Effect::ReviewEnded { had_keyboard } => {
                if had_keyboard && !state.shows_past() && state.layout.focus() == Pane::Diff {
                    state.layout.focus_on(Pane::Chat);
                }
                state.layout.show_focused();
                self.show_review();
            }
            Effect::SelectStep(index) => state.shown_mut().select_step(index),
            Effect::SelectCall { step, call } => {
                state.shown_mut().select_call(step, Some(call));
                state.layout.focus_on(Pane::Trace);
            }
            Effect::SelectChange(step) => {
                state.shown_mut().select_call(step, None);
                state.layout.focus_on(Pane::Diff);
            }
            Effect::SelectHit(texts) => {
                state.shown_mut().select_hit(&texts);
                state.layout.focus_on(Pane::Trace);
            }
            Effect::ShowPast(events) => {
                state.show(Some(events), Pane::Trace);
                self.close_layers(|_| true);
            }
            Effect::Resume(id) if state.live.transcript.id.as_ref() == Some(&id) => {
                self.show_live(Pane::Chat)
            }
            Effect::Resume(_) if !state.agent.status().has_model => {
                self.notice = Some(t!("notice-resume-no-model"))
            }
            Effect::Resume(_) if state.is_busy() => self.notice = Some(t!("notice-busy")),
            Effect::Resume(id) => state.agent.send(owner, Command::Open(Some(id))),
            Effect::SetLook(look) => state.set_look(look),
        }
    }

    /// Closes all that hides the live session, and focuses `pane`.
    fn show_live(&mut self, pane: Pane) {
        self.close_layers(|_| true);
        self.search = None;
        self.state.show(None, pane);
    }

    /// Brings the diff pane forward for a review that has become the current one.
    fn show_review(&mut self) {
        if self.state.approvals.current().is_some() {
            self.state.live.diff().reset();
        }
        if self.state.review().is_some() {
            self.state.layout.bring_forward(Pane::Diff);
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
