//! The prompt, and all that the user has written and the model has not acted on yet.

pub mod completer;
mod draft;
mod history;

use crossterm::event::{KeyCode, KeyModifiers};

use crate::bus::{Command, Ending, Event, Intervention};
use crate::extensions::Commands;
use crate::locale::t;
use crate::ui::keymap::{CompletionAction, KeyAction, KeyContext, PromptAction, shared};
use crate::ui::layer::{Effect, Io};
use crate::ui::panes::completion::{Completion, Item};
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::transcript::Activity;
use completer::Completer;
use draft::Draft;
use history::History;

type ListCommands = fn(&str, &Commands) -> Vec<Item>;

#[derive(Default)]
pub struct Composer {
    prompt: Prompt,
    history: History,
    completer: Completer,
    draft: Draft,
    pub commands: Commands,
    /// The messages that were sent while a turn ran, and that the model has not had yet.
    queued: Vec<String>,
    /// This turn's prompt, until the model has done something with it.
    unanswered: Option<String>,
    /// The user has replied to the model's latest question.
    has_replied: bool,
}

impl Composer {
    pub fn new(history: Vec<String>, draft: Option<String>, commands: Commands) -> Self {
        let draft = draft.map(Draft::left_over).unwrap_or_default();
        Self { history: History::new(history), draft, commands, ..Self::default() }
    }

    pub fn prompt(&self) -> &Prompt {
        &self.prompt
    }

    pub fn prompt_mut(&mut self) -> &mut Prompt {
        &mut self.prompt
    }

    pub fn draft(&self) -> &Draft {
        &self.draft
    }

    pub fn draft_mut(&mut self) -> &mut Draft {
        &mut self.draft
    }

    pub fn queued(&self) -> &[String] {
        &self.queued
    }

    pub fn completion(&self) -> Option<&Completion> {
        self.completer.list()
    }

    pub fn bindings(&self) -> KeyContext {
        if self.completion().is_some() { &completer::KEYMAP } else { &shared::PROMPT }.context()
    }

    pub fn handle(&mut self, action: PromptAction, has_editor: bool) -> Option<Effect> {
        match action {
            PromptAction::NewLine => self.prompt.insert("\n"),
            PromptAction::Clear => self.prompt.clear(),
            PromptAction::Recall(by) => return self.recall(by),
            PromptAction::SearchHistory => {
                self.completer.search_history(&self.prompt, &self.history)
            }
            PromptAction::Editor if has_editor => {
                let edit = Io::Edit { name: "prompt.md".into(), text: self.prompt.text() };
                return Some(Effect::Io(edit));
            }
            PromptAction::Editor => return Some(Effect::Notice(t!("composer-no-editor"))),
        }
        None
    }

    /// Handles a key of the completion list.
    pub fn handle_completion(&mut self, action: CompletionAction) -> Option<Effect> {
        self.completer.handle(action, &mut self.prompt).then_some(Effect::Key(KeyAction::Send))
    }

    pub fn type_in(&mut self, typed: Typed) -> Option<Effect> {
        match typed {
            Typed::Paste(text) => self.prompt.paste(text),
            Typed::Key(key) => match (key.code, key.modifiers) {
                (KeyCode::Char('p'), KeyModifiers::CONTROL) => return self.recall(-1),
                (KeyCode::Char('n'), KeyModifiers::CONTROL) => return self.recall(1),
                _ => self.prompt.edit(key),
            },
        }
        None
    }

    fn recall(&mut self, by: isize) -> Option<Effect> {
        if !self.history.is_shown_in(&self.prompt) && self.prompt.go_by_row(by) {
            return None;
        } else if by < 0
            && let Some(notice) = self.restore_draft()
        {
            return Some(notice);
        }
        if self.history.recall(by, &mut self.prompt) {
            self.completer.dismiss(&self.prompt);
        }
        None
    }

    /// Puts the draft that an earlier process left into the prompt, if there is one.
    pub fn restore_draft(&mut self) -> Option<Effect> {
        self.prompt.restore(&self.draft.take_left_over()?);
        Some(Effect::Notice(t!("composer-draft-restored")))
    }

    /// Brings the completion list up to date. `commands` lists the slash commands for a word.
    pub fn complete(&mut self, has_keyboard: bool, commands: ListCommands) -> Option<Effect> {
        let prompt = has_keyboard.then_some(&self.prompt);
        let commands = |word: &str| commands(word, &self.commands);
        self.completer.update(prompt, &self.history, commands).map(Effect::Ask)
    }

    pub fn set_paths(&mut self, word: &str, paths: Vec<String>) {
        self.completer.set_paths(word, paths);
    }

    /// Takes the text that came back from the user's editor.
    pub fn edited(&mut self, text: &str) {
        self.draft.touch();
        self.prompt.set(text.trim_start_matches('\u{feff}').trim_end());
    }

    /// Sends the prompt: as a new turn, as the reply to a question, or as a message for the next step.
    pub fn send(&mut self, activity: &Activity, awaits_model: bool) -> Vec<Effect> {
        let (typed, is_idle) = (self.prompt.text(), *activity == Activity::Idle && !awaits_model);
        let text = match self.commands.resolve(&typed) {
            Ok(None) => typed,
            Ok(Some(expansion)) if is_idle => {
                self.prompt.take();
                self.unanswered = Some(typed);
                return vec![Effect::FollowTurn, Effect::Send(Command::Expand(expansion))];
            }
            Ok(Some(expansion)) if expansion.is_plain() => expansion.words(),
            Ok(Some(_)) => return vec![Effect::Notice(t!("notice-busy"))],
            Err(error) => return vec![Effect::Notice(error.to_string())],
        };
        self.prompt.take();
        if awaits_model {
            self.queued.push(text);
            Vec::new()
        } else if *activity == Activity::Asking && !std::mem::replace(&mut self.has_replied, true) {
            vec![Effect::Send(Command::Reply(text))]
        } else if *activity != Activity::Idle {
            self.queued.push(text.clone());
            vec![Effect::Send(Command::Say(text))]
        } else {
            vec![Effect::FollowTurn, self.start_turn(text)]
        }
    }

    fn start_turn(&mut self, text: String) -> Effect {
        self.unanswered = Some(text.clone());
        Effect::Send(Command::Prompt(text))
    }

    /// Adds `text` to the history if submitting it has taken it out of the prompt.
    pub fn submitted(&mut self, text: String) -> Option<Io> {
        let is_new = self.prompt.text() != text && text.trim() != "exit" && self.history.add(&text);
        if let Some(displaced) = self.history.take_displaced().filter(|_| self.prompt.is_empty()) {
            self.prompt.insert(&displaced);
        }
        is_new.then_some(Io::Remember(text))
    }

    /// Adds all that is typed to the history, as the prompt is about to be cleared.
    pub fn shelve(&mut self) -> Vec<Effect> {
        let typed = (!self.history.is_shown_in(&self.prompt)).then(|| self.prompt.text());
        let texts = self.history.take_displaced().into_iter().chain(typed);
        let new = texts.filter(|text| !text.trim().is_empty() && self.history.add(text));
        let mut effects = Vec::from_iter(new.map(|text| Effect::Io(Io::Remember(text))));
        if !effects.is_empty() {
            effects.push(Effect::Notice(t!("composer-cleared")));
        }
        effects
    }

    pub fn update(&mut self, event: &Event) {
        match event {
            Event::Live(_) => return,
            // A note at a stop in a subagent is for that one alone.
            Event::Subagent { event, .. } if matches!(**event, Event::Intervened(_)) => {
                return self.update(event);
            }
            Event::Action(_) | Event::Answer { .. } => self.unanswered = None,
            Event::Question { .. } => self.has_replied = false,
            Event::Message { text } | Event::Intervened(Intervention::Note { text })
                if !self.queued.is_empty() =>
            {
                // The text differs from the queued one if a secret in it was masked.
                let index = self.queued.iter().position(|queued| queued == text);
                self.queued.remove(index.unwrap_or(0));
            }
            _ => {}
        }
        self.draft.touch();
    }

    /// Sends what the model never acted on as the next turn, or after a failure puts it back.
    pub fn end_turn(&mut self, ending: Ending) -> Option<Effect> {
        let unanswered = self.unanswered.take().filter(|_| ending == Ending::Failed);
        let waiting: Vec<_> = unanswered.into_iter().chain(self.queued.drain(..)).collect();
        match ending {
            _ if waiting.is_empty() => {}
            Ending::Answered => return Some(self.start_turn(waiting.join("\n\n"))),
            _ => self.prompt.restore(&waiting.join("\n")),
        }
        None
    }

    /// Returns the draft if it has changed. `stray` gives text that was typed in the wrong field.
    pub fn changed_draft(&mut self, stray: impl FnOnce() -> Option<String>) -> Option<&str> {
        self.draft.changed(|| {
            let unseen = self.queued.iter().chain(self.history.displaced()).cloned();
            unseen.chain([self.prompt.text()]).chain(stray()).collect()
        })
    }
}
