//! Every key, what it does, and when. The help and the hints are made from this same table, so
//! they list only what would really happen.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::text::Motion;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pane {
    Chat,
    Trace,
    Diff,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Send,
    NewLine,
    ClearPrompt,
    Quit,
    Cancel,
    Continue,
    Decide(bool),
    DecideAll(bool),
    Review,
    Cycle(isize),
    Move(Motion),
    Step(isize),
    Expand,
    Zoom,
    Help,
    Sessions,
    Open,
    /// Leaves the topmost of: an overlay, a full step, a past session, a pane.
    Back,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Situation {
    /// The help or the picker is open.
    pub overlay: bool,
    pub picker: bool,
    /// The prompt has the keyboard.
    pub typing: bool,
    pub prompt_empty: bool,
    pub in_trace: bool,
    pub expanded: bool,
    pub past: bool,
    pub busy: bool,
    pub paused: bool,
    /// A proposal waits, and has not got the keyboard.
    pub review_waits: bool,
    pub deciding: bool,
    /// The proposal is a change, not a command.
    pub of_change: bool,
}

type Key = (KeyCode, KeyModifiers);

pub struct Binding {
    keys: &'static [Key],
    pub act: Act,
    pub help: &'static str,
    when: fn(&Situation) -> bool,
}

const fn key(code: KeyCode) -> Key {
    (code, KeyModifiers::NONE)
}

const fn letter(letter: char) -> Key {
    key(KeyCode::Char(letter))
}

const fn control(letter: char) -> Key {
    (KeyCode::Char(letter), KeyModifiers::CONTROL)
}

const fn bind(
    keys: &'static [Key],
    act: Act,
    help: &'static str,
    when: fn(&Situation) -> bool,
) -> Binding {
    Binding { keys, act, help, when }
}

const ESC: Key = key(KeyCode::Esc);
const ENTER: Key = key(KeyCode::Enter);
const TAB: Key = key(KeyCode::Tab);
const UP: &[Key] = &[key(KeyCode::Up), letter('k')];
const DOWN: &[Key] = &[key(KeyCode::Down), letter('j')];

/// The first binding that has the key and applies takes it.
#[rustfmt::skip]
static BINDINGS: &[Binding] = &[
    bind(&[ESC, control('c')], Act::Back, "close", |it| it.overlay),
    bind(&[ENTER], Act::Open, "open the session", |it| it.picker),
    bind(&[letter('y')], Act::Decide(true), "accept", |it| it.deciding),
    bind(&[letter('n')], Act::Decide(false), "reject", |it| it.deciding),
    bind(&[letter('a')], Act::DecideAll(true), "accept all", |it| it.deciding && it.of_change),
    bind(&[letter('d')], Act::DecideAll(false), "reject all", |it| it.deciding && it.of_change),
    bind(&[TAB], Act::Review, "review what is waiting", |it| it.review_waits),
    bind(&[control('g'), key(KeyCode::F(5))], Act::Continue, "go on", |it| it.paused),
    bind(&[ESC], Act::Cancel, "cancel", |it| it.busy && !it.past),
    bind(&[ENTER], Act::Send, "send", |it| it.typing),
    bind(&[control('j'), (KeyCode::Enter, KeyModifiers::ALT)], Act::NewLine, "add a line", |it| it.typing),
    bind(&[ENTER, ESC], Act::Expand, "back to all steps", |it| it.in_trace && it.expanded),
    bind(&[ENTER], Act::Expand, "show the step in full", |it| it.in_trace),
    bind(&[key(KeyCode::Left), letter('h')], Act::Step(-1), "step before", |it| !it.typing && !it.overlay && !it.deciding),
    bind(&[key(KeyCode::Right), letter('l')], Act::Step(1), "step after", |it| !it.typing && !it.overlay && !it.deciding),
    bind(UP, Act::Step(-1), "select the step before", |it| it.in_trace && !it.expanded),
    bind(DOWN, Act::Step(1), "select the step after", |it| it.in_trace && !it.expanded),
    bind(UP, Act::Move(Motion::Rows(-1)), "scroll up", |it| !it.typing),
    bind(DOWN, Act::Move(Motion::Rows(1)), "scroll down", |it| !it.typing),
    bind(&[key(KeyCode::Up)], Act::Move(Motion::Rows(-1)), "scroll up", |it| it.prompt_empty),
    bind(&[key(KeyCode::Down)], Act::Move(Motion::Rows(1)), "scroll down", |it| it.prompt_empty),
    bind(&[key(KeyCode::PageUp)], Act::Move(Motion::Pages(-1)), "page up", |_| true),
    bind(&[key(KeyCode::PageDown)], Act::Move(Motion::Pages(1)), "page down", |_| true),
    bind(&[key(KeyCode::Home)], Act::Move(Motion::Top), "to the start", |it| !it.typing || it.prompt_empty),
    bind(&[key(KeyCode::End)], Act::Move(Motion::Bottom), "to the end, and follow", |it| !it.typing || it.prompt_empty),
    bind(&[TAB], Act::Cycle(1), "next pane", |it| !it.overlay),
    bind(&[key(KeyCode::BackTab)], Act::Cycle(-1), "previous pane", |it| !it.overlay),
    bind(&[letter('z'), key(KeyCode::F(2))], Act::Zoom, "zoom in or out", |it| !it.typing && !it.overlay),
    bind(&[key(KeyCode::F(2))], Act::Zoom, "zoom in or out", |it| it.typing),
    bind(&[control('o')], Act::Sessions, "open a past session", |_| true),
    bind(&[ESC], Act::Back, "back to this session", |it| it.past),
    bind(&[ESC], Act::Back, "back to the prompt", |it| !it.typing),
    bind(&[letter('?'), key(KeyCode::F(1))], Act::Help, "these keys", |it| !it.typing || it.prompt_empty),
    bind(&[key(KeyCode::F(1))], Act::Help, "these keys", |_| true),
    bind(&[control('c'), control('d')], Act::Quit, "leave (or type exit)", |it| it.prompt_empty),
    bind(&[control('c')], Act::ClearPrompt, "clear the prompt; Ctrl+Y brings it back", |_| true),
];

pub fn act(event: KeyEvent, situation: &Situation) -> Option<Act> {
    // Shift is in the character already, or in BackTab.
    let pressed = (event.code, event.modifiers - KeyModifiers::SHIFT);
    winner(pressed, situation).map(|binding| binding.act)
}

/// Each binding that can be reached, with the names of the keys that reach it.
pub fn active(situation: &Situation) -> Vec<(String, &'static Binding)> {
    let named = |binding: &'static Binding| {
        let names: Vec<String> = reaching(binding, situation).collect();
        (!names.is_empty()).then(|| (names.join(" "), binding))
    };
    BINDINGS.iter().filter_map(named).collect()
}

/// The first key that does `act` just now, and what it is said to do.
pub fn hint(act: Act, situation: &Situation) -> Option<(String, &'static str)> {
    let mut bindings = BINDINGS.iter().filter(|binding| binding.act == act);
    bindings.find_map(|binding| Some((reaching(binding, situation).next()?, binding.help)))
}

fn reaching(binding: &'static Binding, situation: &Situation) -> impl Iterator<Item = String> {
    let wins =
        move |key: &&Key| winner(**key, situation).is_some_and(|it| std::ptr::eq(it, binding));
    binding.keys.iter().filter(wins).map(name)
}

fn winner(key: Key, situation: &Situation) -> Option<&'static Binding> {
    BINDINGS.iter().find(|binding| binding.keys.contains(&key) && (binding.when)(situation))
}

fn name(&(code, modifiers): &Key) -> String {
    let name = match code {
        KeyCode::Char(letter) if modifiers == KeyModifiers::CONTROL => {
            return format!("Ctrl+{}", letter.to_ascii_uppercase());
        }
        KeyCode::Enter if modifiers == KeyModifiers::ALT => "Alt+Enter",
        KeyCode::Enter => "Enter",
        KeyCode::BackTab => "Shift+Tab",
        KeyCode::Up => "↑",
        KeyCode::Down => "↓",
        KeyCode::Left => "←",
        KeyCode::Right => "→",
        KeyCode::PageUp => "PgUp",
        KeyCode::PageDown => "PgDn",
        other => return other.to_string(),
    };
    name.into()
}
