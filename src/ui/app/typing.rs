//! Tells typing from deliberate keys. All input from the terminal first passes the
//! [`Burst`](burst::Burst) here, which may hold a key back or turn it into text.

use std::time::{Duration, Instant};

use crossterm::event::{Event as Input, KeyCode, KeyEvent};

use super::App;
use crate::locale::t;
use crate::ui::burst::{self, Handling, Role};
use crate::ui::keymap::{DebugAction, KeyAction, Letters, Pane, ReviewAction};
use crate::ui::layer::Owner;
use crate::ui::layers::browser::Browser;
use crate::ui::state::Focus;

/// For this long after it has interrupted a turn, a key that is pressed again is meant for that turn.
const AFTERSHOCK: Duration = Duration::from_millis(750);

fn character(input: &Input) -> Option<char> {
    if let Input::Key(key) = input { burst::character(*key) } else { None }
}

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
        let draft = self.state.composer.draft().deadline();
        let deadlines = [self.state.approvals.deadline(), draft, self.keyboard.burst.deadline()];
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
        if is_due(self.state.approvals.deadline()) {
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
            self.restore_review();
            let key = KeyCode::Char(character).into();
            if self.bindings().action(key) == Some(action) {
                self.input(Input::Key(key));
            }
        }
    }

    /// Whether `text`, which was read at once, is a paste that the terminal did not mark as one.
    fn is_unmarked_paste(&self, text: &str, at: Instant) -> bool {
        let keys = self.bindings();
        let first = text.chars().next().filter(|_| keys.letters() != Letters::Terminal);
        let Some(first) = first.map(KeyCode::Char) else { return false };
        let takes_text = self.takes_text();
        let takes_line = takes_text || keys.action(first.into()) == Some(KeyAction::Search);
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

    /// Whether `key` was meant for a turn that it has just ended. Notes a key that is about to end one.
    fn repeats_interruption(&mut self, key: KeyEvent, at: Instant) -> bool {
        if self.bindings().action(key) == Some(KeyAction::Interrupt) {
            self.keyboard.interruption = Some((key, at));
            return false;
        }
        self.keyboard.interruption.take_if(|(last, then)| *last != key || at >= *then + AFTERSHOCK);
        self.keyboard.interruption.is_some()
    }

    fn press(&mut self, key: KeyEvent, at: Instant) {
        if self.repeats_interruption(key, at) {
            self.notice = Some(t!("notice-interrupted"));
            return;
        }
        let role = self.role(key);
        if matches!(role, Role::Move(_) | Role::Unbound(_) | Role::Command(..))
            && !self.keyboard.burst.is_unsettled(at)
        {
            let view = (self.state.layout.is_zoomed(), self.state.shown().settings());
            self.keyboard.before_burst = Some(view);
            if let Some(review) = self.state.approvals.current_mut() {
                review.save();
            }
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
                // A decision is shown at once, and sent only when the key is released.
                if let Role::Command(_, KeyAction::Review(action)) = role
                    && matches!(action, ReviewAction::Decide(_) | ReviewAction::DecideRest(_))
                    && let Some(review) = self.state.approvals.current_mut()
                {
                    review.handle(action, false);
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

    /// What `key` would do if it were pressed by itself.
    fn role(&self, key: KeyEvent) -> Role {
        let is_at_proposal = self.state.approvals.current().is_some() && self.search.is_none();
        let keys = self.bindings();
        match (burst::character(key), keys.action(key)) {
            (Some('\r'), Some(KeyAction::Debug(DebugAction::Continue { .. }))) => Role::Resume,
            (Some('\r'), _) => Role::Enter,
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

    fn restore_review(&mut self) {
        if let Some(review) = self.state.approvals.current_mut() {
            review.restore();
        }
    }

    /// Takes back what the characters of `text` did as keys, and types them.
    fn retype(&mut self, text: String) {
        if let Some((is_zoomed, settings)) = self.keyboard.before_burst.take() {
            self.state.layout.set_zoomed(is_zoomed);
            self.state.shown_mut().restore(settings);
        }
        self.restore_review();
        self.notice = None;
        if self.layers.top_as::<Browser>().is_none() {
            self.show_live(Pane::Chat);
        }
        self.input(Input::Paste(text));
    }
}
