//! Where each key, paste and click goes.
//!
//! A key first passes the [`Burst`](burst::Burst), which tells typing from deliberate keys. Then
//! the search, the top layer or the main screen gets it, whichever comes first.

use std::time::Instant;

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::App;
use crate::bus::Command;
use crate::plain;
use crate::ui::burst::{self, Handling, Role};
use crate::ui::keymap::{DebugAction, KeyAction, Letters, Pane, PromptAction};
use crate::ui::layer::{Effect, Io, Owner};
use crate::ui::layers::browser::Browser;
use crate::ui::layers::help::Help;
use crate::ui::layers::search::Search;
use crate::ui::layers::{jobs, menu};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::state::Focus;
use crate::ui::state::gate::Gate;
use crate::ui::text::Motion;
use crate::ui::{debugger, slash};

const PASTE_LIMIT: usize = 1 << 20;

fn character(input: &Input) -> Option<char> {
    if let Input::Key(key) = input { burst::character(*key) } else { None }
}

// Telling typing from deliberate keys.
impl App {
    /// Takes all that was read from the terminal at `at`.
    pub fn inputs(&mut self, batch: &[Input], at: Instant) {
        if batch.iter().any(|input| matches!(input, Input::Key(_) | Input::Paste(_))) {
            self.state.composer.draft_mut().set_aside();
        }
        self.release_held_key(at);
        for run in batch.chunk_by(|one, next| character(one).and(character(next)).is_some()) {
            let text: String = run.iter().filter_map(character).collect();
            if self.is_unmarked_paste(&text, at) {
                self.paste(text, false, at);
                continue;
            }
            for input in run {
                match input {
                    Input::Key(key) => self.press(*key, at),
                    Input::Paste(text) => self.paste(text.clone(), true, at),
                    other => self.input(other.clone()),
                }
            }
        }
        self.complete();
        self.state.composer.draft_mut().touch();
    }

    /// When [`Self::tick`] next has something to do.
    pub fn deadline(&self) -> Option<Instant> {
        let (gate, draft) = (self.state.approvals.gate(), self.state.composer.draft());
        let deadlines = [gate.deadline(), draft.deadline(), self.keyboard.burst.deadline()];
        deadlines.into_iter().flatten().min()
    }

    /// Does what has become due by `now` with no key pressed.
    pub fn tick(&mut self, now: Instant) {
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|deadline| deadline <= now);
        self.release_held_key(now);
        if is_due(self.state.composer.draft().deadline()) {
            let notice = self.state.composer.restore_draft();
            self.perform(Owner::Composer, notice);
        }
        if is_due(self.state.approvals.gate().deadline()) {
            // Keys that are meant for a search must not be read as decisions.
            match self.search.is_some() {
                true => self.state.approvals.disturb(),
                false => self.act(KeyAction::FocusReview),
            }
        }
    }

    pub fn burst(&self) -> &burst::Burst {
        &self.keyboard.burst
    }

    /// Notes that the terminal went unread until `now`, which was therefore no pause in the typing.
    pub fn prolong_burst(&mut self, now: Instant) {
        self.keyboard.burst.prolong(now);
    }

    /// Whether a letter is text right now.
    pub fn takes_text(&self) -> bool {
        self.bindings().letters() != Letters::Commands || self.focus() == Some(Focus::Prompt)
    }

    /// Carries out the held key, if the pause after it is over and it still means the same.
    fn release_held_key(&mut self, now: Instant) {
        if let Some((character, action)) = self.keyboard.burst.release(now) {
            self.state.approvals.restore();
            let key = KeyCode::Char(character).into();
            if self.bindings().action(key) == Some(action) {
                self.input(Input::Key(key));
            }
        }
    }

    fn is_unmarked_paste(&self, text: &str, at: Instant) -> bool {
        let (keys, takes_text) = (self.bindings(), self.takes_text());
        let Some(first) = text.chars().next().filter(|_| keys.letters() != Letters::Terminal)
        else {
            return false;
        };
        let takes_line =
            takes_text || keys.action(KeyCode::Char(first).into()) == Some(KeyAction::Search);
        let is_at_risk =
            !takes_text || self.state.approvals.current().is_some() || self.state.stop().is_some();
        self.keyboard.burst.is_pasting(at) || is_at_risk && burst::is_paste(text, takes_line)
    }

    fn paste(&mut self, text: String, is_marked: bool, at: Instant) {
        let before = self.keyboard.burst.paste(is_marked, at);
        if !before.is_empty() {
            self.retype(before);
        }
        self.input(Input::Paste(text));
    }

    fn press(&mut self, key: KeyEvent, at: Instant) {
        let role = self.role(key);
        if matches!(role, Role::Move(_) | Role::Unbound(_) | Role::Command(..))
            && !self.keyboard.burst.is_unsettled(at)
        {
            let view = (self.state.layout.is_zoomed(), self.state.shown().settings());
            self.keyboard.before_burst = Some(view);
            self.state.approvals.save();
        }
        match self.keyboard.burst.key(role, at) {
            Handling::Pass => {
                self.input(Input::Key(key));
                if matches!(role, Role::Move(_) | Role::Unbound(_)) && self.takes_text() {
                    // It has opened a field or gone into one, so there is nothing left to take back.
                    self.keyboard.burst.key(Role::Text, at);
                }
            }
            Handling::Hold => {
                self.notice = None;
                self.state.approvals.disturb();
                if let Role::Command(_, KeyAction::Review(action)) = role {
                    self.state.approvals.mark(action);
                }
            }
            Handling::Type(text) => self.retype(text),
            Handling::TypeThenPass(text) => {
                self.retype(text);
                self.input(Input::Key(key));
            }
            Handling::Ignore => self.state.approvals.disturb(),
        }
    }

    fn role(&self, key: KeyEvent) -> Role {
        let is_at_proposal = self.state.approvals.current().is_some() && self.search.is_none();
        let keys = self.bindings();
        match (burst::character(key), keys.action(key)) {
            (Some('\r'), action) => Role::Enter {
                resumes: matches!(action, Some(KeyAction::Debug(DebugAction::Continue { .. }))),
            },
            (Some(_), None) | (Some('\n'), _) if self.takes_text() => Role::Text,
            (Some('\t'), _) => Role::Other,
            (Some(character), None) => Role::Unbound(character),
            // At a proposal, a slash is as likely to begin a command or a path.
            (Some(character), Some(KeyAction::Search)) if is_at_proposal => {
                Role::Command(character, KeyAction::Search)
            }
            (Some(character), Some(action)) if action.is_navigation() => Role::Move(character),
            (Some(character), Some(action)) => Role::Command(character, action),
            (None, _) if matches!(key.code, KeyCode::Backspace | KeyCode::Delete) => Role::Erase,
            (None, _) => Role::Other,
        }
    }

    /// Takes back what the characters of `text` did as keys, and types them.
    fn retype(&mut self, text: String) {
        if let Some((is_zoomed, settings)) = self.keyboard.before_burst.take() {
            self.state.layout.set_zoomed(is_zoomed);
            self.state.shown_mut().restore(settings);
        }
        self.state.approvals.restore();
        self.notice = None;
        if self.layers.top_as::<Browser>().is_none() {
            self.show_live(Pane::Chat);
        }
        self.input(Input::Paste(text));
    }
}

// Routing input that counts as it is.
impl App {
    /// Takes one input with no regard to timing. Input from the terminal goes through [`Self::inputs`].
    pub fn input(&mut self, input: Input) {
        // What was typed after the key that opens the editor was meant for the editor.
        if matches!(self.outbox.back(), Some(Io::Edit { .. })) {
            return;
        }
        match input {
            Input::Key(key) => self.key(key),
            Input::Paste(text) => {
                self.state.approvals.disturb();
                if text.len() > PASTE_LIMIT {
                    let limit = plain::size(PASTE_LIMIT as u64);
                    self.notice = Some(format!("Not pasted: over {limit}. Name a file instead."));
                } else if !self.type_in_field(Typed::Paste(&text)) {
                    self.show_live(Pane::Chat);
                    self.state.composer.type_in(Typed::Paste(&text));
                }
            }
            Input::Mouse(mouse) => self.mouse(mouse),
            Input::FocusGained => self.keyboard.is_watched = Some(true),
            Input::FocusLost => self.keyboard.is_watched = Some(false),
            Input::Resize(..) => {}
        }
        self.next_match(0);
        self.settle();
    }

    fn key(&mut self, key: KeyEvent) {
        self.notice = None;
        self.state.approvals.disturb();
        if !matches!(key.code, KeyCode::Char(_)) {
            self.complete();
        }
        let opens_chord = self.focus() == Some(Focus::Prompt)
            && (key.code, key.modifiers) == (KeyCode::Char('x'), KeyModifiers::CONTROL);
        let in_chord = std::mem::replace(&mut self.keyboard.in_chord, opens_chord);
        match self.bindings().action(key) {
            _ if in_chord && key.code == KeyCode::Char('e') => {
                self.act(KeyAction::Prompt(PromptAction::Editor))
            }
            Some(action) if self.state.approvals.warns_of(action) => {
                self.notice = Some("Press it again to discard your decisions.".into());
            }
            Some(action) => self.dispatch(action),
            None => self.type_key(key),
        }
    }

    /// Gives a bound key to the top layer, unless there is none or the search has the keyboard.
    fn dispatch(&mut self, action: KeyAction) {
        match self.layers.top_mut().filter(|_| self.search.is_none()) {
            Some((owner, layer)) => {
                let effects = layer.handle(action, self.state.context());
                self.perform(owner, effects);
            }
            None => self.act(action),
        }
    }

    /// Handles a key that is not bound. A character that no field takes goes to the prompt, and
    /// takes the focus along: the rest of a sentence must not be read as review keys.
    fn type_key(&mut self, key: KeyEvent) {
        let is_printable = matches!(key.code, KeyCode::Char(_))
            && (key.modifiers - KeyModifiers::SHIFT).is_empty();
        if self.type_in_field(Typed::Key(key)) {
            return;
        } else if self.search.take().is_some() {
            // It closes the search, and then counts unless it would decide or start something.
            match self.bindings().action(key) {
                Some(KeyAction::Review(_)) => return,
                Some(action) if is_printable && !action.is_navigation() => return,
                Some(action) => return self.dispatch(action),
                None => {}
            }
        }
        let is_elsewhere = self.focus() != Some(Focus::Prompt);
        if is_printable && is_elsewhere && self.state.past.is_none() && self.is_on_main_screen() {
            self.show_live(Pane::Chat);
        }
        if self.focus() == Some(Focus::Prompt) {
            let effect = self.state.composer.type_in(Typed::Key(key));
            self.perform(Owner::Composer, effect);
        }
    }

    /// Types into the search, the top layer or the review. Returns false if none of them takes text.
    fn type_in_field(&mut self, typed: Typed) -> bool {
        if self.search.as_mut().is_some_and(|search| search.type_in(typed)) {
            return true;
        }
        let Some((owner, layer)) = self.layers.top_mut() else {
            return self.state.focus() == Focus::Review && self.state.approvals.type_in(typed);
        };
        layer.type_in(typed).map(|effects| self.perform(owner, effects)).is_some()
    }

    /// Gives an action its usual meaning, which is the one that it has on the main screen.
    pub(super) fn act(&mut self, action: KeyAction) {
        let state = &mut self.state;
        let pane = state.layout.focus();
        match action {
            KeyAction::Send => self.submit(),
            KeyAction::Cancel => {
                self.end_reviews();
                self.perform_one(Owner::App, Effect::Send(Command::Cancel));
            }
            KeyAction::Quit => self.outbox.push_back(Io::Quit),
            KeyAction::Suspend => self.outbox.push_back(Io::Suspend),
            KeyAction::Redraw => self.outbox.push_back(Io::Redraw),
            KeyAction::Help => self.open_help(),
            KeyAction::Sessions => self.perform_one(Owner::App, Effect::open(Browser::default())),
            KeyAction::Jobs => {
                // What is in the prompt may be the password, typed in the wrong place.
                if state.jobs.awaits_password() && !state.composer.prompt().is_empty() {
                    state.composer.prompt_mut().clear();
                }
                self.perform_one(Owner::App, jobs::open(&self.state.jobs));
            }
            KeyAction::ApprovalMode => {
                self.perform_one(Owner::App, menu::approval_modes(self.state.agent.status.approve))
            }
            KeyAction::Search => {
                state.layout.show_focused();
                self.search = Some(Search::default());
                if let Some(mut scroll) = self.scroll(pane) {
                    scroll.found = None;
                }
            }
            KeyAction::NextMatch(by) => self.next_match(by),
            KeyAction::ConfirmSearch => {
                if let Some(search) = &mut self.search {
                    search.confirm();
                }
            }
            KeyAction::CloseSearch => self.search = None,
            KeyAction::Back => match self.layers.top_owner() {
                Some(top) => self.close_layers(|layer| layer == top),
                None => {
                    state.layout.set_zoomed(false);
                    self.show_live(Pane::Chat);
                }
            },
            KeyAction::Copy => self.perform_one(Owner::App, self.state.shown().copy(pane)),
            KeyAction::Zoom => state.layout.set_zoomed(!state.layout.is_zoomed()),
            KeyAction::NextPane(by) => {
                // In a review Tab leads from the prompt to the diff, so the round goes the other way.
                state.layout.focus_next(if state.approvals.gate() == Gate::Open { -by } else { by })
            }
            KeyAction::Move(motion) => self.shift(motion),
            KeyAction::NextStep(by) => state.shown_mut().select_next_step(by),
            KeyAction::Expand => state.shown_mut().toggle_expanded(),
            KeyAction::SideBySide => state.shown().diff().switch_sides(),
            KeyAction::MoreContext(by) => state.shown().diff().widen(by),
            KeyAction::FocusReview => {
                state.approvals.open_gate();
                self.show_live(Pane::Diff);
            }
            KeyAction::Prompt(action) => {
                let effect = state.composer.handle(action, state.has_editor);
                self.perform(Owner::Composer, effect);
            }
            KeyAction::Review(action) => {
                let effects = state.approvals.handle(action, state.has_editor);
                self.perform(Owner::Approvals, effects);
            }
            KeyAction::Debug(action) => {
                self.perform(Owner::App, debugger::handle(action, &self.state))
            }
            // Only a layer binds these.
            KeyAction::Confirm
            | KeyAction::LineBreak
            | KeyAction::Inspector(_)
            | KeyAction::Browser(_)
            | KeyAction::Job(_) => {}
        }
    }

    /// Runs the prompt as a command, or sends it to the model.
    fn submit(&mut self) {
        let whole = self.state.composer.prompt().text();
        let command = match slash::run(whole.trim(), &self.state) {
            _ if whole.trim().is_empty() => return,
            // It may well be the password.
            None if self.state.jobs.awaits_password() => {
                self.state.composer.prompt_mut().clear();
                self.notice =
                    Some("Not sent. Ctrl+T answers the command; Ctrl+Y restores this.".into());
                return;
            }
            None if self.state.composer.prompt().is_command() => {
                Some(slash::shell(whole.trim()[1..].trim(), &self.state))
            }
            command => command,
        };
        match command {
            None => self.perform_one(Owner::Composer, Effect::SendToModel),
            Some(Err(error)) => self.notice = Some(error.into()),
            Some(Ok(effects)) => {
                *self.state.composer.prompt_mut() = Prompt::default();
                self.perform(Owner::App, effects);
            }
        }
        // It goes first, as what the prompt did may end the process.
        if let Some(remember) = self.state.composer.submitted(whole) {
            self.outbox.push_front(remember);
        }
    }

    /// Brings the completion list up to date.
    pub(super) fn complete(&mut self) {
        let has_keyboard = self.focus() == Some(Focus::Prompt) && self.search.is_none();
        let query = self.state.composer.complete(has_keyboard);
        self.perform(Owner::Composer, query);
    }

    /// Lists the keys of the top layer, or of the main screen if only a popup lies over that.
    fn open_help(&mut self) {
        if self.is_on_main_screen() {
            self.close_layers(|_| true);
        }
        self.state.composer.complete(false);
        self.layers.push(Box::new(Help::new(self.bindings(), self.focus() == Some(Focus::Prompt))));
    }

    fn shift(&mut self, motion: Motion) {
        match (self.layers.top_mut(), self.state.layout.focus()) {
            (Some((_, layer)), _) => layer.shift(motion, self.state.context()),
            (None, Pane::Trace) => self.state.shown_mut().shift_trace(motion),
            (None, pane) => self.state.scroll(pane).shift(motion),
        }
    }

    /// Moves to another match of the search. With `by` 0, it does so only if the text has changed.
    fn next_match(&mut self, by: isize) {
        let Some(text) = self.search.as_mut().and_then(|search| search.next_text(by)) else {
            return;
        };
        if self.focus() == Some(Focus::Pane(Pane::Trace)) {
            self.state.shown_mut().search_trace(&text, by);
        } else if let Some(mut scroll) = self.scroll(self.state.layout.focus()) {
            scroll.seek(&text, by);
        }
    }

    /// The wheel scrolls what is under it. A click moves the focus as Tab would, and decides nothing.
    fn mouse(&mut self, mouse: MouseEvent) {
        let under = self.state.layout.pane_at(Position::new(mouse.column, mouse.row));
        let rows = match mouse.kind {
            MouseEventKind::ScrollUp => -3,
            MouseEventKind::ScrollDown => 3,
            MouseEventKind::Down(MouseButton::Left) if self.layers.top().is_none() => {
                self.search = None;
                let shows_review =
                    self.state.approvals.current().is_some() && self.state.past.is_none();
                return match under {
                    Some(Pane::Diff) if shows_review => self.act(KeyAction::FocusReview),
                    Some(pane) => self.state.layout.focus_on(pane),
                    None => {}
                };
            }
            _ => return,
        };
        let scroll = self.scroll(under.unwrap_or(self.state.layout.focus()));
        if scroll.map(|mut scroll| scroll.shift(Motion::Rows(rows))).is_none() {
            self.shift(Motion::Rows(rows.signum()));
        }
    }
}
