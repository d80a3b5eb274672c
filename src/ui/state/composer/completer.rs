//! Keeps the list above the prompt in step with what is typed, and completes from it.

use crossterm::event::KeyCode::{Down, Up};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

use super::history::History;
use crate::bus::Query;
use crate::locale::tr;
use crate::ui::keymap::shared::{ENTER, ESC, PROMPT, TAB};
use crate::ui::keymap::{
    CompletionAction, KeyAction, Keymap, PromptAction, bind, control, key, usual_key,
};
use crate::ui::panes::completion::{Completion, Item, Kind};
use crate::ui::panes::prompt::Prompt;

const MOST_PROMPTS: usize = 200;

pub const fn action(action: CompletionAction) -> KeyAction {
    KeyAction::Prompt(PromptAction::Completion(action))
}

/// While the list is open these keys hide those of the prompt, the user's own included.
#[rustfmt::skip]
pub static KEYMAP: Keymap = PROMPT.extend(&[&[
    bind(&[ENTER], action(CompletionAction::Choose), "choose"),
    bind(&[TAB], action(CompletionAction::Complete), "complete"),
    bind(&[key(Up), control('p')], action(CompletionAction::Move(-1)), "up"),
    bind(&[key(Down), control('n'), control('r')], action(CompletionAction::Move(1)), "down"),
    bind(&[ESC], action(CompletionAction::Close), "close"),
]]);

/// A slash command or a template, as the list describes it.
pub struct CommandInfo {
    /// The first name is the one that is listed.
    pub names: Vec<String>,
    pub arguments: &'static str,
    pub description: String,
    /// The action whose key does the same.
    pub action: Option<KeyAction>,
}

#[derive(Default)]
pub struct Completer {
    commands: Vec<CommandInfo>,
    list: Option<Completion>,
    /// The word for which the user closed the list.
    dismissed: Option<(Kind, String)>,
    /// A query for paths is running.
    is_asking: bool,
}

impl Completer {
    pub fn new(commands: Vec<CommandInfo>) -> Self {
        Self { commands, ..Self::default() }
    }

    /// The list, if there is one to show.
    pub fn list(&self) -> Option<&Completion> {
        self.list.as_ref().filter(|list| !list.items.is_empty() || list.kind == Kind::History)
    }

    pub fn search_history(&mut self, prompt: &Prompt, history: &History) {
        self.list = Some(self.new_list(Kind::History, prompt.text(), history));
    }

    /// Keeps the list closed until the word at the caret changes.
    pub fn dismiss(&mut self, prompt: &Prompt) {
        self.dismissed = self.word(prompt);
    }

    /// Brings the list up to date. `prompt` is `None` while it does not have the keyboard.
    pub fn update(&mut self, prompt: Option<&Prompt>, history: &History) -> Option<Query> {
        let wanted = prompt.and_then(|prompt| self.word(prompt));
        self.dismissed.take_if(|dismissed| Some(&*dismissed) != wanted.as_ref());
        let old = self.list.take();
        let (kind, word) = wanted.filter(|_| self.dismissed.is_none())?;
        let list = match old.filter(|old| old.kind == kind) {
            Some(same) if same.word == word => same,
            Some(old) if kind == Kind::Path => {
                Completion { word, selected: 0, is_stale: true, ..old }
            }
            _ => self.new_list(kind, word, history),
        };
        let list = self.list.insert(list);
        (list.is_stale && !std::mem::replace(&mut self.is_asking, true))
            .then(|| Query::Paths(list.word.clone()))
    }

    /// Takes the paths that a query found for `word`.
    pub fn set_paths(&mut self, word: &str, paths: Vec<String>) {
        self.is_asking = false;
        if let Some(list) = self.list.as_mut().filter(|list| list.kind == Kind::Path) {
            list.items = paths.into_iter().map(|text| Item { text, ..Item::default() }).collect();
            list.selected = 0;
            list.is_stale = list.word != word;
        }
    }

    /// Handles a key of the list. Returns whether the prompt is to be sent.
    pub fn handle(&mut self, action: CompletionAction, prompt: &mut Prompt) -> bool {
        if let (CompletionAction::Move(by), Some(list)) = (action, &mut self.list) {
            let count = list.items.len().max(1) as isize;
            list.selected = (list.selected as isize + by).rem_euclid(count) as usize;
            return false;
        }
        let Some(Completion { kind, word, items, selected, is_stale }) = self.list.take() else {
            return false;
        };
        let chosen = items.get(selected).filter(|_| action != CompletionAction::Close && !is_stale);
        let mut sends = action == CompletionAction::Choose;
        match (kind, chosen.map(|item| &item.text)) {
            (Kind::History, chosen) => {
                if let Some(text) = chosen {
                    prompt.set(text);
                }
                sends = false;
            }
            (Kind::Command, Some(name)) if sends => prompt.set(name),
            (Kind::Command, Some(name)) => prompt.set(&format!("{name} ")),
            (Kind::Path, Some(path)) if !sends || *path != word => {
                let completed = match path.contains(char::is_whitespace) {
                    true => format!("\"{path}\" "),
                    false if path.ends_with('/') && !sends => path.clone(),
                    false => format!("{path} "),
                };
                prompt.retype(word.chars().count(), &completed);
                return false;
            }
            _ if action == CompletionAction::Complete => return false,
            _ => {}
        }
        self.dismiss(prompt);
        sends
    }

    /// The word at the caret, if a list can complete it.
    fn word(&self, prompt: &Prompt) -> Option<(Kind, String)> {
        let before = Some(prompt.before_caret()).filter(|before| before.len() <= 10_000)?;
        let ends_word = |character: char| {
            character.is_whitespace() || !character.is_ascii() && !character.is_alphanumeric()
        };
        let last = before.rsplit(ends_word).next()?;
        if self.list.as_ref().is_some_and(|list| list.kind == Kind::History) {
            return Some((Kind::History, prompt.text()));
        } else if last.starts_with('/') && !last[1..].contains('/') && prompt.text() == last {
            return Some((Kind::Command, last.into()));
        } else if prompt.is_command() {
            return None;
        }
        let quoted = before.rfind("@\"").map(|at| &before[at + 1..]);
        let bare = last.rsplit_once('@').filter(|(ahead, _)| {
            !ahead.ends_with(|character: char| character.is_ascii_alphanumeric())
        });
        let path = quoted.filter(|path| !path[1..].contains('"')).or(bare.map(|(_, path)| path))?;
        Some((Kind::Path, path.into()))
    }

    fn new_list(&self, kind: Kind, word: String, history: &History) -> Completion {
        let item = |text: &String| Item { text: text.clone(), ..Item::default() };
        let items = match kind {
            Kind::Command => self.commands_like(&word),
            Kind::History => history.search(&word).take(MOST_PROMPTS).map(item).collect(),
            Kind::Path => Vec::new(),
        };
        Completion { kind, word, items, selected: 0, is_stale: kind == Kind::Path }
    }

    fn commands_like(&self, word: &str) -> Vec<Item> {
        let item = |command: &CommandInfo| {
            let names = command.names.iter();
            let name = names.min_by_key(|name| (*name != word, !name.starts_with(word)));
            Item {
                text: name.cloned().unwrap_or_default(),
                arguments: command.arguments,
                meaning: tr(&command.description).into(),
                key: command.action.map(usual_key).unwrap_or_default(),
            }
        };
        let pattern =
            Pattern::new(word, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let mut matcher = Matcher::new(Config::DEFAULT);
        let mut items: Vec<Item> = self.commands.iter().map(item).collect();
        items.retain(|item| !pattern.match_list([&item.text], &mut matcher).is_empty());
        items.sort_by_key(|item| (item.text != word, !item.text.starts_with(word)));
        items
    }
}
