//! Where each key, paste and click goes.

use crossterm::event::{Event as Input, KeyCode, KeyEvent, KeyModifiers};

use super::{App, Effect, Overlay, PANES};
use crate::bus::{Command, JobCommand};
use crate::plain;
use crate::ui::gate::Gate;
use crate::ui::keymap::{self, Act};
use crate::ui::panes::menu::Menu;
use crate::ui::panes::prompt::Prompt;
use crate::ui::panes::search::Search;

const PASTE_LIMIT: usize = 1 << 20;

impl App {
    /// Takes an input that counts as it is. Those from the terminal go through [`Self::inputs`].
    pub fn input(&mut self, input: Input) {
        // What was typed after the key that opens the editor was meant for the editor.
        if matches!(self.effects.last(), Some(Effect::Edit { .. })) {
            return;
        }
        match input {
            Input::Key(key) => {
                self.notice = None;

                self.gate.disturb();
                if !matches!(key.code, KeyCode::Char(_)) {
                    self.complete();
                }
                let opens_chord = self.situation().typing
                    && (key.code, key.modifiers) == (KeyCode::Char('x'), KeyModifiers::CONTROL);
                let in_chord = std::mem::replace(&mut self.typing.in_chord, opens_chord);
                match keymap::act(key, &self.situation()) {
                    _ if in_chord && key.code == KeyCode::Char('e') => self.open_editor(),
                    Some(act) if self.would_drop_decisions(act) => {
                        self.notice = Some("Press it again to drop your decisions.".into());
                    }
                    Some(act) => self.act(act),
                    None => self.type_key(key),
                }
            }
            Input::Paste(text) if text.len() > PASTE_LIMIT => {
                self.gate.disturb();
                let limit = plain::size(PASTE_LIMIT as u64);
                self.notice = Some(format!("Not pasted: over {limit}. Name a file instead."));
            }
            Input::Paste(text) => {
                self.gate.disturb();
                if let Some(Overlay::Browser(browser)) = &mut self.overlay {
                    // Text is no answer to whether a session is to be deleted.
                    browser.doomed = None;
                }
                if let Some(attached) = &self.jobs.attached {
                    return self.tell_job(attached.serial, JobCommand::Keys(text.into()));
                } else if let Some(field) = self.field() {
                    field.insert(&text);
                } else {
                    self.return_to_prompt();
                    self.prompt.paste(&text);
                }
            }
            Input::Mouse(mouse) => self.point(mouse),
            Input::FocusGained | Input::FocusLost => {
                self.is_watched = Some(input == Input::FocusGained)
            }
            _ => {}
        }
        self.seek(0);
        self.refresh();
    }

    /// A character that means nothing where the focus is goes to the prompt, and takes the focus
    /// along: the rest of a sentence must not be read as review keys.
    fn type_key(&mut self, key: KeyEvent) {
        let printable = matches!(key.code, KeyCode::Char(_))
            && (key.modifiers - KeyModifiers::SHIFT).is_empty();
        if let Some(attached) = &self.jobs.attached {
            return self.tell_job(attached.serial, JobCommand::Keys(attached.bytes(key)));
        } else if let Some(field) = self.field() {
            return field.edit(key);
        } else if self.search.take().is_some() {
            // It closes the search, and then counts unless it would decide or start something.
            match keymap::act(key, &self.situation()) {
                Some(Act::InReview(_)) => return,
                Some(act) if printable && !act.only_looks() => return,
                Some(act) => return self.act(act),
                None => {}
            }
        }
        if printable
            && self.past.is_none()
            && self.situation().view.is_none()
            && !self.situation().typing
        {
            self.return_to_prompt();
        }
        match (key.code, key.modifiers) {
            _ if !self.situation().typing => {}
            (KeyCode::Char('p'), KeyModifiers::CONTROL) => self.recall(-1),
            (KeyCode::Char('n'), KeyModifiers::CONTROL) => self.recall(1),
            _ => self.prompt.edit(key),
        }
    }

    pub(super) fn act(&mut self, act: Act) {
        let steps = self.board().transcript.steps.len();
        match act {
            Act::Send => self.submit(),
            Act::NewLine => self.prompt.insert("\n"),
            Act::ClearPrompt => self.prompt.clear(),
            Act::Editor => self.open_editor(),
            Act::Recall(by) => self.recall(by),
            Act::SearchHistory => self.search_history(),
            Act::Completing(act) => self.act_in_completion(act),
            Act::SettingUp(act) => self.act_in_setup(act),
            Act::Search => {
                self.search = Some(Search::default());
                self.front = self.focus;
                self.scroll(self.focus).into_iter().for_each(|scroll| scroll.found = None);
            }
            Act::Seek(by) => self.seek(by),
            Act::SettleSearch => self.search.iter_mut().for_each(|search| search.is_settled = true),
            Act::CloseSearch => self.search = None,
            Act::Copy => self.copy(),
            Act::Suspend => self.effects.push(Effect::Suspend),
            Act::Redraw => self.effects.push(Effect::Redraw),
            Act::Quit => self.effects.push(Effect::Quit),
            Act::Cancel => {
                self.end_review();
                self.tell(Command::Cancel);
            }
            Act::Debug(act) => self.debug(act),
            Act::Inspecting(act) => self.act_in_inspector(act),
            Act::Browsing(act) => self.act_in_browser(act),
            Act::InReview(act) => self.act_on_review(act),
            Act::OnJobs(act) => self.act_on_jobs(act),
            Act::SwitchSides => self.board().diff.switch_sides(),
            Act::Widen(by) => self.board().diff.widen(by),
            Act::Modes => self.overlay = Some(Overlay::Menu(Menu::of_modes(self.approve))),
            Act::Review => self.open_review(),
            Act::Cycle(by) => {
                // In a review Tab leads from the prompt to the diff, so the round goes the other way.
                let by = if self.gate == Gate::Open { -by } else { by };
                self.focus_on(PANES[(self.focus as isize + by).rem_euclid(3) as usize]);
            }
            Act::Move(motion) => self.shift(motion),
            Act::Step(by) => self.board().trace.select(by, steps),
            Act::Expand => self.board().trace.toggle(steps),
            Act::Zoom => self.zoomed = !self.zoomed,
            Act::Help => self.toggle_help(),
            Act::Sessions => self.browse(),
            Act::Open => match self.overlay.take() {
                Some(Overlay::Menu(menu)) => self.pick(menu.chosen()),
                other => self.overlay = other,
            },
            Act::Back if self.overlay.is_some() => self.close_overlay(),
            Act::Back => {
                self.zoomed = false;
                self.return_to_prompt();
            }
        }
    }

    /// Where text goes, if that is not into the prompt.
    pub(super) fn field(&mut self) -> Option<&mut Prompt> {
        let is_entering = self.situation().entering.is_some();
        if let Some(search) = self.search.as_mut().filter(|it| !it.is_settled) {
            return Some(&mut search.field);
        }
        match &mut self.overlay {
            Some(overlay) => overlay.pane()?.field(),
            None => Some(&mut self.review.as_mut().filter(|_| is_entering)?.entry.as_mut()?.field),
        }
    }
}
