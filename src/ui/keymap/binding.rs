//! Bindings, the keymaps that list them, and the lookup of a key.

use std::sync::OnceLock;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use itertools::Itertools;

use super::action::KeyAction;
use super::layout::{latin, latin_chord, plain_chord};
use crate::locale;
use crate::ui::text::Styled;
use crate::ui::theme;

pub type Key = (KeyCode, KeyModifiers);

/// The keys from the user's config. They replace the default keys of their action everywhere.
pub(super) static USER_KEYS: OnceLock<Vec<(KeyAction, Vec<Key>)>> = OnceLock::new();

pub const fn key(code: KeyCode) -> Key {
    (code, KeyModifiers::NONE)
}

pub const fn letter(letter: char) -> Key {
    key(KeyCode::Char(letter))
}

pub const fn control(letter: char) -> Key {
    (KeyCode::Char(letter), KeyModifiers::CONTROL)
}

/// A fact that a binding can depend on. Conditions are data, so that the check for conflicts can
/// tell exactly whether two bindings ever apply together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flag {
    // These describe the agent and the main screen, and hold in every keymap.
    Busy,
    /// The engine is loading or reading, which it may do while the agent is idle.
    ReadsAhead,
    /// The agent is at a stop, or is waiting for free memory.
    Paused,
    Stopped,
    /// No turn is running, and the latest one ended without an answer.
    Unanswered,
    PromptEmpty,
    /// A proposal is waiting, and does not have the keyboard.
    ReviewWaits,
    JobWaits,

    // The three panes set these.
    PastSession,
    HasSteps,
    StepExpanded,
    /// The panes show a subagent.
    InSubagent,
    /// The user opened the review, as with `/undo`.
    OwnReview,

    // A review sets these.
    SeveralHunks,
    SeveralFiles,
    HasEditor,
    HasOffer,
    HasErrors,
    OffersServer,

    // A stop sets these.
    BeforeAction,
    HasReply,
    HasObservation,

    // The jobs view sets this.
    JobRuns,
}

/// The keys for one action, and the conditions under which they apply.
pub struct Binding {
    pub(super) default_keys: &'static [Key],
    pub(super) action: KeyAction,
    /// The id of its description in the help. The attribute `hint` is its label in a row of hints.
    pub message: &'static str,
    when: &'static [Flag],
    unless: &'static [Flag],
    yields: bool,
}

pub const fn bind(keys: &'static [Key], action: KeyAction, message: &'static str) -> Binding {
    Binding { default_keys: keys, action, message, when: &[], unless: &[], yields: false }
}

impl Binding {
    /// Makes the binding apply only when all of `flags` are set.
    pub const fn when(self, flags: &'static [Flag]) -> Self {
        Self { when: flags, ..self }
    }

    /// Makes the binding apply only when none of `flags` is set.
    pub const fn unless(self, flags: &'static [Flag]) -> Self {
        Self { unless: flags, ..self }
    }

    /// Makes the binding give up its key if the user's config has it for something else. A config
    /// that an earlier release took must not be refused for a key that is new since.
    pub const fn yielding(self) -> Self {
        Self { yields: true, ..self }
    }

    /// Whether there is any set of flags under which both bindings apply.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        !self.when.iter().any(|flag| other.unless.contains(flag))
            && !other.when.iter().any(|flag| self.unless.contains(flag))
    }
}

/// What an unbound character does in a keymap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Letters {
    /// Letters are commands here, so it belongs to no text field.
    Commands,
    Text,
    /// It goes to a running command.
    Terminal,
}

/// The bindings of one part of the screen. The first binding that has a key and applies takes it.
pub struct Keymap {
    tables: &'static [&'static [Binding]],
    /// Its bindings come after those of `tables`.
    parent: Option<&'static Keymap>,
    letters: Letters,
}

impl Keymap {
    pub const fn new(letters: Letters, tables: &'static [&'static [Binding]]) -> Self {
        Self { tables, parent: None, letters }
    }

    /// A keymap in which `tables` come before the bindings of this one.
    pub const fn extend(&'static self, tables: &'static [&'static [Binding]]) -> Self {
        Self { tables, parent: Some(self), letters: self.letters }
    }

    /// This keymap with no flag set.
    pub fn context(&'static self) -> KeyContext {
        KeyContext { keymap: self, flags: 0 }
    }

    pub fn bindings(&'static self) -> impl Iterator<Item = &'static Binding> {
        std::iter::successors(Some(self), |keymap| keymap.parent)
            .flat_map(|keymap| keymap.tables.iter().copied().flatten())
    }

    /// The keys of `binding`. A letter from the user's config does not count where letters are text.
    pub(super) fn keys(
        &'static self,
        binding: &Binding,
    ) -> impl Iterator<Item = &'static Key> + use<> {
        let remapped =
            USER_KEYS.get().into_iter().flatten().find(|(action, _)| *action == binding.action);
        let bars_letters = remapped.is_some() && self.letters == Letters::Text;
        let keys = remapped.map_or(binding.default_keys, |(_, keys)| keys);
        let is_taken = move |key| {
            let mut takers =
                USER_KEYS.get().into_iter().flatten().filter(|(_, keys)| keys.contains(key));
            takers.any(|(action, _)| self.bindings().any(|other| other.action == *action))
        };
        let yields = binding.yields;
        keys.iter()
            .filter(move |key| !(bars_letters && is_printable(key) || yields && is_taken(*key)))
    }
}

/// A keymap, and the flags that are set right now.
#[derive(Clone, Copy)]
pub struct KeyContext {
    keymap: &'static Keymap,
    flags: u32,
}

impl KeyContext {
    pub fn with(self, flag: Flag, is_set: bool) -> Self {
        Self { flags: self.flags | u32::from(is_set) << flag as u32, ..self }
    }

    pub fn has(self, flag: Flag) -> bool {
        self.flags & 1 << flag as u32 != 0
    }

    pub fn letters(self) -> Letters {
        self.keymap.letters
    }

    /// What pressing a key does.
    pub fn action(self, event: KeyEvent) -> Option<KeyAction> {
        self.binding(event).map(|binding| binding.action)
    }

    /// The binding that takes a key: as it was typed, or else as the same key of a US keyboard.
    pub fn binding(self, event: KeyEvent) -> Option<&'static Binding> {
        // Only Enter is told apart by Shift. Otherwise Shift is in the character, or in BackTab.
        let find = |event: KeyEvent| self.find((event.code, event.modifiers - KeyModifiers::SHIFT));
        match event.code {
            KeyCode::Enter => self.find((event.code, event.modifiers)).or_else(|| find(event)),
            KeyCode::Char(typed) if (event.modifiers - KeyModifiers::SHIFT).is_empty() => {
                let is_command = self.letters() == Letters::Commands;
                find(event).or_else(|| self.find(letter(latin(typed))).filter(|_| is_command))
            }
            _ if event.modifiers.contains(KeyModifiers::SHIFT) => {
                [latin_chord(event), event, plain_chord(event)].into_iter().find_map(find)
            }
            _ => [event, latin_chord(event), plain_chord(event)].into_iter().find_map(find),
        }
    }

    /// The names of the keys and the description of each binding that can be reached.
    pub fn help(self) -> impl Iterator<Item = (String, String)> {
        let line =
            move |binding| (self.key_names(binding).join(" "), locale::text(binding.message));
        self.keymap.bindings().map(line).filter(|(keys, _)| !keys.is_empty())
    }

    /// The name of the first key that does `action`, and its binding.
    pub fn key_for(self, action: KeyAction) -> Option<(String, &'static Binding)> {
        let mut bindings = self.keymap.bindings().filter(|binding| binding.action == action);
        bindings.find_map(|binding| Some((self.key_names(binding).next()?, binding)))
    }

    /// A row such as `y accept  n reject`, for as many of `actions` as fit in `width`.
    pub fn hints(self, actions: &[KeyAction], width: usize) -> Styled {
        let mut row = Styled::default();
        for (key, binding) in actions.iter().filter_map(|&action| self.key_for(action)) {
            let gap = if row.text().is_empty() { "" } else { "  " };
            let label = format!(" {}", locale::text(&format!("{}.hint", binding.message)));
            let hint = Styled::new(gap, theme::TEXT).and(&key, theme::KEY).and(&label, theme::TEXT);
            if row.width() + hint.width() > width {
                break;
            }
            row = row.then(hint);
        }
        row
    }

    /// The binding that takes `key`.
    fn find(self, key: Key) -> Option<&'static Binding> {
        self.keymap.bindings().find(|binding| {
            binding.when.iter().all(|&flag| self.has(flag))
                && !binding.unless.iter().any(|&flag| self.has(flag))
                && self.keymap.keys(binding).any(|bound| *bound == key)
        })
    }

    fn key_names(self, binding: &'static Binding) -> impl Iterator<Item = String> {
        let reaches =
            move |key: &&Key| self.find(**key).is_some_and(|found| std::ptr::eq(found, binding));
        self.keymap.keys(binding).filter(reaches).map(name)
    }
}

pub(super) fn is_printable((code, modifiers): &Key) -> bool {
    matches!(code, KeyCode::Char(_)) && modifiers.is_empty()
}

/// The name of a key as the user sees it, such as `Ctrl+R`.
pub(super) fn name(&(code, modifiers): &Key) -> String {
    let held = |modifier, prefix| if modifiers.contains(modifier) { prefix } else { "" };
    let prefix = held(KeyModifiers::CONTROL, "Ctrl+").to_owned()
        + held(KeyModifiers::ALT, "Alt+")
        + held(KeyModifiers::SHIFT, "Shift+");
    let name = match code {
        KeyCode::Char(letter) if !prefix.is_empty() && letter != ' ' => {
            &letter.to_ascii_uppercase().to_string()
        }
        KeyCode::Enter => "Enter",
        KeyCode::BackTab => "Shift+Tab",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        other => &other.to_string(),
    };
    prefix + name
}
