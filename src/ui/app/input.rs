//! Where each key, paste and click goes: to the search, the top layer or the main screen, whichever
//! comes first.

use crossterm::event::{
    Event as Input, KeyCode, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind,
};
use ratatui::layout::Position;

use super::App;
use crate::locale::t;
use crate::plain;
use crate::ui::keymap::{self, KeyAction, Letters, Pane, PromptAction};
use crate::ui::layer::{Io, Owner};
use crate::ui::panes::prompt::Typed;
use crate::ui::pasted;
use crate::ui::state::Focus;
use crate::ui::text::Motion;

const PASTE_LIMIT: usize = 1 << 20;

impl App {
    /// Takes one input with no regard to timing. Input from the terminal goes through [`Self::inputs`].
    pub fn input(&mut self, input: Input) {
        // What was typed after the key that opens the editor was meant for the editor, and what was
        // typed after the one that quits was meant for the shell.
        if self.outbox.iter().any(|(_, io)| matches!(io, Io::Edit { .. } | Io::Quit)) {
            return;
        }
        match input {
            Input::Key(key) => self.key(key),
            Input::Paste(text) => {
                self.state.approvals.disturb();
                let text = pasted::decode(&text);
                if text.len() > PASTE_LIMIT {
                    let limit = plain::size(PASTE_LIMIT as u64);
                    self.notice = Some(t!("notice-paste-limit", limit));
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
        self.poll_layers();
    }

    fn key(&mut self, key: KeyEvent) {
        self.notice = None;
        self.state.approvals.disturb();
        if !matches!(key.code, KeyCode::Char(_)) {
            self.complete();
        }
        let chord = keymap::plain_chord(key);
        let opens_chord = self.focus() == Some(Focus::Prompt)
            && (chord.code, chord.modifiers) == (KeyCode::Char('x'), KeyModifiers::CONTROL);
        let in_chord = std::mem::replace(&mut self.keyboard.in_chord, opens_chord);
        let is_e = matches!(chord.code, KeyCode::Char(letter) if keymap::latin(letter) == 'e');
        let keys = self.bindings();
        let usual =
            |action| if action == KeyAction::Interrupt { KeyAction::Cancel } else { action };
        match keys.action(key) {
            _ if in_chord && is_e => self.act(KeyAction::Prompt(PromptAction::Editor)),
            Some(action) if self.state.approvals.warns_of(usual(action)) => {
                self.notice = Some(t!("decide-discard"));
            }
            Some(action) => self.dispatch(action),
            None if keys.letters() == Letters::Terminal => self.type_key(keymap::latin_chord(key)),
            None => self.type_key(chord),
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
        if is_printable && is_elsewhere && !self.state.shows_past() && self.is_on_main_screen() {
            self.show_live(Pane::Chat);
        }
        if self.focus() == Some(Focus::Prompt) {
            let effect = self.state.composer.type_in(Typed::Key(key));
            self.perform(Owner::Composer, effect);
        }
    }

    /// Types into the search, the top layer or the review. Returns false if none of them takes text.
    pub(super) fn type_in_field(&mut self, typed: Typed) -> bool {
        if self.search.as_mut().is_some_and(|search| search.type_in(typed)) {
            return true;
        }
        let Some((owner, layer)) = self.layers.top_mut() else {
            return self.state.focus() == Focus::Review
                && self.state.approvals.current_mut().is_some_and(|review| review.type_in(typed));
        };
        layer.type_in(typed).map(|effects| self.perform(owner, effects)).is_some()
    }

    /// The wheel scrolls what is under it. A click moves the focus as Tab would, and decides nothing.
    fn mouse(&mut self, mouse: MouseEvent) {
        let under = self.state.layout.pane_at(Position::new(mouse.column, mouse.row));
        let rows = match mouse.kind {
            MouseEventKind::ScrollUp => -3,
            MouseEventKind::ScrollDown => 3,
            MouseEventKind::Down(MouseButton::Left) if self.layers.top().is_none() => {
                self.search = None;
                return match under {
                    Some(Pane::Diff) if self.state.review().is_some() => {
                        self.act(KeyAction::FocusReview)
                    }
                    Some(pane) => self.state.layout.focus_on(pane),
                    None => {}
                };
            }
            _ => return,
        };
        if !self.shift(under.unwrap_or(self.state.layout.focus()), Motion::Rows(rows)) {
            self.dispatch(KeyAction::Move(Motion::Rows(rows.signum())));
        }
    }

    /// Scrolls the top layer, or else `pane`. Returns false if the layer does not scroll.
    pub(super) fn shift(&self, pane: Pane, motion: Motion) -> bool {
        self.scroll(pane).map(|mut scroll| scroll.shift(motion)).is_some()
    }
}
