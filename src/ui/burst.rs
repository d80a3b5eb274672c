//! Tells typing from deliberate keys, where letters are commands. A burst is a run of keys with no
//! pause between any two. A letter that would decide or start something counts only if it is a
//! burst by itself, so it is held until the pause after it. Otherwise the whole burst is text.

use std::time::{Duration, Instant};

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::keymap::KeyAction;

/// The pause that ends a burst. It is halfway between slow typing, a letter every 200 ms, and quick decisions, three a second.
pub const PAUSE: Duration = Duration::from_millis(267);
/// A long paste arrives in pieces, at most this far apart.
const PASTE_GAP: Duration = Duration::from_millis(50);

/// What a key would do if it were pressed by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// It goes into the text field that has the keyboard.
    Text,
    /// A character that only moves about or changes the view.
    Move(char),
    /// A character that means nothing here.
    Unbound(char),
    /// A character that decides or starts something.
    Command(char, KeyAction),
    /// Backspace or Delete.
    Erase,
    Enter,
    /// Enter, where it lets the agent go on.
    Resume,
    Other,
}

/// What is to be done with a key.
#[derive(Debug, PartialEq)]
pub enum Handling {
    Pass,
    /// It waits for [`Burst::release`].
    Hold,
    /// The burst was this text, which ends with the key.
    Type(String),
    /// The burst before the key was this text, and the key counts as itself.
    TypeThenPass(String),
    Ignore,
}

#[derive(Default)]
enum State {
    #[default]
    Quiet,
    /// These characters have been carried out, and may yet turn out to begin a word.
    Moving(String),
    Holding(char, KeyAction),
    Typing,
    Pasting,
}

#[derive(Default)]
pub struct Burst {
    state: State,
    /// When the latest key was read from the terminal.
    last_key: Option<Instant>,
}

impl Burst {
    /// Takes a key that was read at `at`. Call [`Self::release`] with that time first.
    pub fn key(&mut self, role: Role, at: Instant) -> Handling {
        use {Handling::*, Role::*, State::*};
        let (state, handling) = match (self.take_state(at), role) {
            (Holding(first, _), Move(next) | Unbound(next) | Command(next, _)) => {
                (Typing, Type(format!("{first}{next}")))
            }
            (Holding(first, _), Enter | Resume) => (Typing, Type(format!("{first}\n"))),
            (Holding(first, _), Other) => (Quiet, TypeThenPass(first.into())),
            (Holding(first, _), Text | Erase) => (Typing, TypeThenPass(first.into())),
            (Moving(text), Move(next)) => (Moving(format!("{text}{next}")), Pass),
            (Moving(text), Unbound(next) | Command(next, _)) => {
                (Typing, Type(format!("{text}{next}")))
            }
            (Moving(text), Erase) => (Typing, TypeThenPass(text)),
            (Typing | Pasting, Command(next, _)) => (Typing, Type(next.into())),
            (Typing | Pasting, Resume) => (Typing, Ignore),
            (Typing | Pasting, Enter | Erase) | (_, Text) => (Typing, Pass),
            (Quiet, Command(first, action)) => (Holding(first, action), Hold),
            (_, Move(first) | Unbound(first)) => (Moving(first.into()), Pass),
            (_, Enter | Resume | Erase | Other) => (Quiet, Pass),
        };
        self.state = state;
        handling
    }

    /// Takes a paste that was read at `at`. Gives the characters before it, which were text too.
    pub fn paste(&mut self, is_marked: bool, at: Instant) -> String {
        let before = self.take_state(at);
        self.state = if is_marked { State::Quiet } else { State::Pasting };
        match before {
            State::Moving(text) => text,
            State::Holding(first, _) => first.into(),
            State::Quiet | State::Typing | State::Pasting => String::new(),
        }
    }

    /// Whether what is read at `at` is more of an unmarked paste.
    pub fn is_pasting(&self, at: Instant) -> bool {
        matches!(self.state, State::Pasting) && self.is_within(PASTE_GAP, at)
    }

    /// Whether a key at `at` follows characters that may have to be taken back.
    pub fn is_unsettled(&self, at: Instant) -> bool {
        matches!(self.state, State::Moving(_) | State::Holding(..)) && self.is_within(PAUSE, at)
    }

    /// The character that is held, and what it is to do.
    pub fn held(&self) -> Option<(char, KeyAction)> {
        let State::Holding(character, action) = self.state else { return None };
        Some((character, action))
    }

    /// When the key that is held counts, if no other comes first.
    pub fn deadline(&self) -> Option<Instant> {
        Some(self.held().and(self.last_key)? + PAUSE)
    }

    /// Gives up the key that is held, if the pause after it is over.
    pub fn release(&mut self, now: Instant) -> Option<(char, KeyAction)> {
        let held = self.held().filter(|_| !self.is_within(PAUSE, now))?;
        self.state = State::Quiet;
        Some(held)
    }

    /// The terminal went unread until `now`, so the pause after a held key has to begin anew.
    pub fn prolong(&mut self, now: Instant) {
        if self.held().is_some() {
            self.last_key = Some(now);
        }
    }

    fn is_within(&self, gap: Duration, at: Instant) -> bool {
        self.last_key.is_some_and(|last_key| at < last_key + gap)
    }

    /// Notes a key at `at`, and gives the state that it meets.
    fn take_state(&mut self, at: Instant) -> State {
        let goes_on = self.is_within(PAUSE, at);
        self.last_key = Some(at);
        if goes_on { std::mem::take(&mut self.state) } else { State::Quiet }
    }
}

/// The character that `key` stands for in a text. Terminals send a line feed as Ctrl+J, and some
/// spell a return and a tab in the same way.
pub fn character(key: KeyEvent) -> Option<char> {
    match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (KeyCode::Char(character), KeyModifiers::NONE) => Some(character),
        (KeyCode::Enter, KeyModifiers::NONE) => Some('\r'),
        (KeyCode::Char('j'), KeyModifiers::CONTROL) => Some('\n'),
        (KeyCode::Char('m'), KeyModifiers::CONTROL) => Some('\r'),
        (KeyCode::Tab, KeyModifiers::NONE) | (KeyCode::Char('i'), KeyModifiers::CONTROL) => {
            Some('\t')
        }
        _ => None,
    }
}

/// Some terminals do not mark a paste. Whether `text`, which was read at once, is one whose line
/// breaks or tabs must not count as keys. Where a line is `awaited`, Enter may end a single one.
pub fn is_paste(text: &str, awaited: bool) -> bool {
    let body = text.strip_suffix('\r').unwrap_or(text);
    let has_tab = body.contains('\t') && body.chars().filter(|&other| other != '\t').count() > 1;
    let is_line = body.len() < text.len() && !body.trim().is_empty();
    body.contains('\r') || body.contains('\n') && text.len() > 1 || has_tab || is_line && !awaited
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ui::keymap::ReviewAction;

    const ACCEPT: KeyAction = KeyAction::Review(ReviewAction::Decide(true));

    /// Presses `keys` `gap` ms apart in a review, and gives those that counted and what was typed.
    fn outcome(keys: &str, gap: u64) -> (String, String) {
        let (mut burst, mut at) = (Burst::default(), Instant::now());
        let (mut counted, mut typed) = (String::new(), String::new());
        for key in keys.chars() {
            at += Duration::from_millis(gap);
            counted.extend(burst.release(at).map(|(held, _)| held));
            let role = match key {
                _ if !typed.is_empty() => Role::Text,
                'y' | 'n' | 'a' | 'd' => Role::Command(key, ACCEPT),
                'j' | 'k' => Role::Move(key),
                '\r' => Role::Enter,
                _ => Role::Unbound(key),
            };
            match burst.key(role, at) {
                Handling::Pass if role == Role::Text => typed.push(key),
                Handling::Pass => counted.push(key),
                Handling::Type(text) | Handling::TypeThenPass(text) => typed += &text,
                Handling::Hold | Handling::Ignore => {}
            }
        }
        counted.extend(burst.release(at + PAUSE).map(|(held, _)| held));
        assert_eq!(burst.deadline(), None);
        (counted, typed)
    }

    #[test]
    fn a_word_is_text_and_keys_with_pauses_count() {
        for gap in [0, 30, 200, 250] {
            assert_eq!(outcome("and", gap), ("".into(), "and".into()));
            assert_eq!(outcome("a b", gap), ("".into(), "a b".into()));
            assert_eq!(outcome("y\r", gap), ("".into(), "y\n".into()));
            assert_eq!(outcome("kjay", gap), ("kj".into(), "kjay".into()));
            assert_eq!(outcome("jjkj\r", gap), ("jjkj\r".into(), "".into()));
        }
        assert_eq!(outcome("ynjy", 300), ("ynjy".into(), "".into()));
    }

    #[test]
    fn typing_that_runs_on_into_a_question_does_not_answer_it() {
        let start = Instant::now();
        for (role, handling) in [
            (Role::Command('y', ACCEPT), Handling::Type("y".into())),
            (Role::Resume, Handling::Ignore),
        ] {
            let mut burst = Burst::default();
            burst.key(Role::Text, start);
            burst.key(Role::Enter, start + PAUSE / 2);
            assert_eq!(burst.key(role, start + PAUSE), handling);
        }
    }

    #[test]
    fn time_in_which_no_key_could_be_read_is_no_pause() {
        let (mut burst, start) = (Burst::default(), Instant::now());
        burst.key(Role::Command('a', ACCEPT), start);
        let later = start + 10 * PAUSE;
        burst.prolong(later);
        assert_eq!((burst.release(later), burst.deadline()), (None, Some(later + PAUSE)));
    }

    #[test]
    fn line_breaks_and_tabs_inside_a_text_make_it_a_paste() {
        for text in ["a\rb", "\ry", "\r\r", "y\n", "a\ty", "\tyes"] {
            assert!(is_paste(text, true), "{text:?}");
        }
        for text in ["\r", "\n", "\t\t\t", "\ty", "\t\r", "jjj"] {
            assert!(!is_paste(text, false), "{text:?}");
        }
        assert!(is_paste("yes\r", false) && !is_paste("yes\r", true));
    }
}
