//! What each bound key does on the main screen.

use super::App;
use crate::bus::Command;
use crate::locale::t;
use crate::ui::keymap::{KeyAction, Pane, PromptAction, ReviewAction};
use crate::ui::layer::{Effect, Io, Owner};
use crate::ui::layers::browser::Browser;
use crate::ui::layers::help::Help;
use crate::ui::layers::search::Search;
use crate::ui::layers::{jobs, menu};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::state::Focus;
use crate::ui::state::approvals::Gate;
use crate::ui::{debugger, slash};

impl App {
    /// Gives an action its usual meaning, which is the one that it has on the main screen.
    pub(super) fn act(&mut self, action: KeyAction) {
        let state = &mut self.state;
        let pane = state.layout.focus();
        let has_editor = state.has_editor();
        let approve = state.agent.status().approve;
        match action {
            KeyAction::Send => self.submit(),
            KeyAction::Cancel if !state.is_busy() && state.agent.preparation.is_some() => {
                state.agent.send(Owner::App, Command::Draft(None))
            }
            KeyAction::Cancel | KeyAction::Interrupt => {
                self.end_reviews();
                self.state.agent.send(Owner::App, Command::Cancel);
            }
            KeyAction::Quit => self.outbox.push_back((Owner::App, Io::Quit)),
            KeyAction::Suspend => self.outbox.push_back((Owner::App, Io::Suspend)),
            KeyAction::Redraw => self.outbox.push_back((Owner::App, Io::Redraw)),
            KeyAction::Help => self.open_help(),
            KeyAction::Sessions => self.perform_one(Owner::App, Effect::open(Browser::default())),
            KeyAction::Jobs => {
                // What is in the prompt may be the password, typed in the wrong place.
                if state.jobs.awaits_password() && !state.composer.prompt().is_empty() {
                    state.composer.prompt_mut().clear();
                }
                self.perform_one(Owner::App, jobs::open(&self.state.jobs));
            }
            KeyAction::ApprovalMode => self.perform_one(Owner::App, menu::approval_modes(approve)),
            KeyAction::Search => {
                state.layout.show_focused();
                self.search = Some(Search::default());
                if let Some(mut scroll) = self.scroll(pane) {
                    scroll.found = None;
                }
            }
            KeyAction::NextMatch(by) => self.next_match(by),
            KeyAction::Confirm if let Some(search) = &mut self.search => search.confirm(),
            KeyAction::LineBreak => _ = self.type_in_field(Typed::Paste("\n")),
            KeyAction::Back if self.search.is_some() => self.search = None,
            KeyAction::Back => match self.layers.top_mut() {
                Some((top, _)) => self.close_layers(|layer| layer == top),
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
            // The trace has a selection, which moves in place of its scroll position.
            KeyAction::Move(motion) if pane != Pane::Trace || self.layers.top().is_some() => {
                _ = self.shift(pane, motion)
            }
            KeyAction::FocusReview => {
                state.approvals.open_gate();
                self.show_live(Pane::Diff);
            }
            KeyAction::Prompt(action) => {
                // A password that was typed in the wrong place must not be stored.
                let keeps = action == PromptAction::Clear && !state.jobs.awaits_password();
                let kept = if keeps { state.composer.shelve() } else { Vec::new() };
                let effect = state.composer.handle(action, has_editor);
                self.perform(Owner::Composer, kept.into_iter().chain(effect));
            }
            KeyAction::Completion(action) => {
                let effect = state.composer.handle_completion(action);
                self.perform(Owner::Composer, effect);
            }
            KeyAction::Review(ReviewAction::Close) if state.approvals.current().is_some() => {
                self.end_reviews()
            }
            KeyAction::Review(ReviewAction::TakeOffer) => {
                let effects = state.approvals.current().map(|review| review.take_offer());
                self.perform(Owner::Approvals, effects.unwrap_or_default());
            }
            KeyAction::Review(action) => {
                let effects = state.approvals.update(|review| review.handle(action, has_editor));
                self.perform(Owner::Approvals, effects);
            }
            KeyAction::Debug(action) => {
                self.perform(Owner::App, debugger::handle(action, &self.state))
            }
            // What is left changes the view of a pane, or has a meaning only in a layer.
            other => {
                let notice = state.shown_mut().handle(other);
                self.perform(Owner::App, notice);
            }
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
                self.notice = Some(t!("notice-password"));
                return;
            }
            None if self.state.composer.prompt().is_command() => {
                Some(slash::shell(whole.trim()[1..].trim(), &self.state))
            }
            command => command,
        };
        match command {
            None => self.perform_one(Owner::Composer, Effect::SendToModel),
            Some(Err(error)) => self.notice = Some(error),
            Some(Ok(effects)) => {
                *self.state.composer.prompt_mut() = Prompt::default();
                self.perform(Owner::App, effects);
            }
        }
        // It goes first, as what the prompt did may end the process.
        if let Some(remember) = self.state.composer.submitted(whole) {
            self.outbox.push_front((Owner::Composer, remember));
        }
    }

    /// Brings the completion list up to date.
    pub(super) fn complete(&mut self) {
        let has_keyboard = self.focus() == Some(Focus::Prompt) && self.search.is_none();
        let query = self.state.composer.complete(has_keyboard, slash::list);
        self.perform(Owner::Composer, query);
    }

    /// Lists the keys of the top layer, or of the main screen if only a popup lies over that.
    fn open_help(&mut self) {
        if self.is_on_main_screen() {
            self.close_layers(|_| true);
        }
        self.state.composer.complete(false, slash::list);
        self.layers.push(Box::new(Help::new(self.bindings(), self.focus() == Some(Focus::Prompt))));
    }

    /// Moves to another match of the search. With `by` 0, it does so only if the text has changed.
    pub(super) fn next_match(&mut self, by: isize) {
        let Some(text) = self.search.as_mut().and_then(|search| search.next_text(by)) else {
            return;
        };
        if self.focus() == Some(Focus::Pane(Pane::Trace)) {
            self.state.shown_mut().search_trace(&text, by);
        } else if let Some(mut scroll) = self.scroll(self.state.layout.focus()) {
            scroll.seek(&text, by);
        }
    }
}
