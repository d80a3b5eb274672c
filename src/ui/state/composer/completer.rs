//! Keeps the list above the prompt in step with what is typed, and completes from it.

use crossterm::event::KeyCode::{Down, Up};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};

use super::history::History;
use crate::bus::Query;
use crate::ui::keymap::shared::{ENTER, ESC, PROMPT, TAB};
use crate::ui::keymap::{CompletionAction, KeyAction, Keymap, bind, control, key};
use crate::ui::panes::completion::{Completion, Item, Kind};
use crate::ui::panes::prompt::Prompt;

const MOST_PROMPTS: usize = 200;

/// The keys of the list. While it is open they hide those of the prompt, the user's own included.
#[rustfmt::skip]
pub static KEYMAP: Keymap = PROMPT.extend(&[&[
    bind(&[ENTER], KeyAction::Completion(CompletionAction::Choose), "key-choose"),
    bind(&[TAB], KeyAction::Completion(CompletionAction::Complete), "key-complete"),
    bind(&[key(Up), control('p')], KeyAction::Completion(CompletionAction::Move(-1)), "key-up"),
    bind(&[key(Down), control('n'), control('r')], KeyAction::Completion(CompletionAction::Move(1)), "key-down"),
    bind(&[ESC, control('c')], KeyAction::Completion(CompletionAction::Close), "key-close"),
]]);

#[derive(Default)]
pub struct Completer {
    list: Option<Completion>,
    /// The word for which the user closed the list.
    dismissed: Option<(Kind, String)>,
    /// A query for paths is running.
    is_asking: bool,
}

impl Completer {
    /// The list, if there is one to show.
    pub fn list(&self) -> Option<&Completion> {
        self.list.as_ref().filter(|list| !list.items.is_empty() || list.kind == Kind::History)
    }

    pub fn search_history(&mut self, prompt: &Prompt, history: &History) {
        self.list = Some(history_list(prompt.text(), history));
    }

    /// Keeps the list closed until the word at the caret changes.
    pub fn dismiss(&mut self, prompt: &Prompt) {
        self.dismissed = self.word(prompt);
    }

    /// Brings the list up to date. `prompt` is `None` while it does not have the keyboard.
    pub fn update(
        &mut self,
        prompt: Option<&Prompt>,
        history: &History,
        commands: impl Fn(&str) -> Vec<Item>,
    ) -> Option<Query> {
        let wanted = prompt.and_then(|prompt| self.word(prompt));
        self.dismissed.take_if(|dismissed| Some(&*dismissed) != wanted.as_ref());
        let old = self.list.take();
        let (kind, word) = wanted.filter(|_| self.dismissed.is_none())?;
        let list = match (kind, old.filter(|old| old.kind == kind)) {
            (_, Some(same)) if same.word == word => same,
            (Kind::Path, old) => new_list(kind, old.map_or(Vec::new(), |old| old.items), word),
            (Kind::Command, _) => new_list(kind, most_like(&word, commands(&word)), word),
            (Kind::History, _) => history_list(word, history),
        };
        let list = self.list.insert(list);
        (list.is_stale && !std::mem::replace(&mut self.is_asking, true))
            .then(|| Query::Paths(list.word.clone()))
    }

    /// Takes the paths that a query found for `word`.
    pub fn set_paths(&mut self, word: &str, paths: Vec<String>) {
        self.is_asking = false;
        if let Some(list) = self.list.as_mut().filter(|list| list.kind == Kind::Path) {
            list.items = paths.into_iter().map(item).collect();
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
        let sends = action == CompletionAction::Choose && kind != Kind::History;
        match (kind, chosen.map(|item| &item.text)) {
            (Kind::History, Some(text)) => prompt.set(text),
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
            (Kind::Command | Kind::Path, _) if action == CompletionAction::Complete => {
                return false;
            }
            _ => {}
        }
        self.dismiss(prompt);
        sends
    }

    /// The word at the caret, if a list can complete it.
    fn word(&self, prompt: &Prompt) -> Option<(Kind, String)> {
        let before = Some(prompt.before_caret()).filter(|before| before.len() <= 10_000)?;
        let ends_word =
            |sign: char| sign.is_whitespace() || !sign.is_ascii() && !sign.is_alphanumeric();
        let last = before.rsplit(ends_word).next()?;
        if self.list.as_ref().is_some_and(|list| list.kind == Kind::History) {
            return Some((Kind::History, prompt.text()));
        } else if last.starts_with('/') && !last[1..].contains('/') && prompt.text() == last {
            return Some((Kind::Command, last.into()));
        } else if prompt.is_command() {
            return None;
        }
        let quoted = before.rfind("@\"").map(|at| &before[at + 1..]);
        let is_address = |ahead: &str| ahead.ends_with(|sign: char| sign.is_ascii_alphanumeric());
        let bare = last.rsplit_once('@').filter(|(ahead, _)| !is_address(ahead));
        let path = quoted.filter(|path| !path[1..].contains('"')).or(bare.map(|(_, path)| path))?;
        Some((Kind::Path, path.into()))
    }
}

fn item(text: String) -> Item {
    Item { text, ..Item::default() }
}

/// Creates a list. One of paths is stale until a query has filled it.
fn new_list(kind: Kind, items: Vec<Item>, word: String) -> Completion {
    Completion { kind, word, items, selected: 0, is_stale: kind == Kind::Path }
}

fn history_list(word: String, history: &History) -> Completion {
    let items = history.search(&word).take(MOST_PROMPTS).cloned().map(item).collect();
    new_list(Kind::History, items, word)
}

/// The `items` that match `word` fuzzily, with those that start with it first.
fn most_like(word: &str, mut items: Vec<Item>) -> Vec<Item> {
    let pattern = Pattern::new(word, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
    let mut matcher = Matcher::new(Config::DEFAULT);
    items.retain(|item| !pattern.match_list([&item.text], &mut matcher).is_empty());
    items.sort_by_key(|item| (item.text != word, !item.text.starts_with(word)));
    items
}
