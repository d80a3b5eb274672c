//! The keymaps of the prompt and the panes, and the tables that other keymaps build on.

use crossterm::event::KeyCode::{self, BackTab, Down, End, F, Home, Left, Right, Up};
use crossterm::event::KeyModifiers;

use super::action::KeyAction::{Back, Debug, Move, Prompt};
use super::action::{DebugAction, KeyAction, PromptAction, ReviewAction};
use super::binding::Flag::*;
use super::binding::{
    Binding, Key, Keymap, Letters, bind, control, is_printable, key, letter, name,
};
use crate::ui::text::Motion;

pub const ESC: Key = key(KeyCode::Esc);
pub const ENTER: Key = key(KeyCode::Enter);
pub const TAB: Key = key(KeyCode::Tab);
pub const NEW_LINE: &[Key] =
    &[control('j'), (KeyCode::Enter, KeyModifiers::ALT), (KeyCode::Enter, KeyModifiers::SHIFT)];
const UP: &[Key] = &[key(Up), letter('k')];
const DOWN: &[Key] = &[key(Down), letter('j')];

pub static PROMPT: Keymap =
    Keymap::new(Letters::Text, &[TYPING, ESCAPE, AGENT, WAITING, MAIN, PAGING, GLOBAL]);
/// What the panes have in common. A pane puts its own tables and [`ESCAPE`] before it.
#[rustfmt::skip]
pub static PANE: Keymap = Keymap::new(Letters::Commands, &[AGENT, WAITING, SCROLLING, PAGING, SEARCH, IN_PANE, MAIN, GLOBAL]);
/// The chat has the keyboard only in a past session, which has no prompt.
pub static CHAT: Keymap = PANE.extend(&[ESCAPE, STEPS]);
pub static TRACE: Keymap = PANE.extend(&[ON_STEP, ESCAPE, IN_TRACE, STEPS, COPY]);
pub static DIFF: Keymap = PANE.extend(&[DIFF_VIEW, ESCAPE, STEPS, COPY]);
/// For a layer that lies over the panes, which keep those of their keys that need no focus.
pub static POPUP: Keymap =
    Keymap::new(Letters::Commands, &[CLOSE, AGENT, WAITING, SCROLLING, PAGING, HELP, GLOBAL]);
/// For a layer that takes the whole screen and is only read.
pub static READER: Keymap =
    Keymap::new(Letters::Commands, &[SCROLLING, PAGING, SEARCH, CLOSE, IN_READER, HELP, SUSPEND]);
/// For a layer that takes the whole screen with a list and a text field.
pub static LIST: Keymap = Keymap::new(Letters::Text, &[IN_LIST, PAGING, CLOSE, SUSPEND]);

/// The name of the key that does `action` at the prompt, whether or not it applies right now.
pub fn usual_key(action: KeyAction) -> String {
    let bindings = PROMPT.bindings().filter(|binding| binding.action == action);
    let keys = bindings.flat_map(|binding| PROMPT.keys(binding));
    keys.min_by_key(|key| is_printable(key)).map(name).unwrap_or_default()
}

#[rustfmt::skip]
static TYPING: &[Binding] = &[
    bind(&[ENTER], KeyAction::STEP, "run to the next stop").hint("step").when(&[Stopped, PromptEmpty]),
    bind(&[ENTER], KeyAction::Send, "add this note").when(&[Stopped]),
    bind(&[ENTER], KeyAction::Send, "send"),
    bind(NEW_LINE, Prompt(PromptAction::NewLine), "add a line"),
    bind(&[TAB], Debug(DebugAction::Focus), "edit, skip or ask again").hint("step in").when(&[Stopped]),
    bind(&[key(Up)], Prompt(PromptAction::Recall(-1)), "previous prompt"),
    bind(&[key(Down)], Prompt(PromptAction::Recall(1)), "next prompt"),
    bind(&[control('r')], Prompt(PromptAction::SearchHistory), "search the prompt history"),
    bind(&[(KeyCode::Char('e'), KeyModifiers::ALT)], Prompt(PromptAction::Editor), "write the prompt in your editor (also Ctrl+X Ctrl+E)"),
    bind(&[control('s')], KeyAction::Search, "search this pane").hint("search"),
    bind(&[key(Home)], Move(Motion::Top), "go to the start").when(&[PromptEmpty]),
    bind(&[key(End)], Move(Motion::Bottom), "go to the end").when(&[PromptEmpty]),
    bind(&[letter('?'), key(F(1))], KeyAction::Help, "show this help").when(&[PromptEmpty]),
    bind(&[key(F(1))], KeyAction::Help, "show this help"),
];

#[rustfmt::skip]
pub static ESCAPE: &[Binding] = &[
    bind(&[ESC], KeyAction::Review(ReviewAction::Close), "close without changing anything").hint("close").when(&[OwnReview]).unless(&[PastSession]),
    bind(&[ESC], KeyAction::Cancel, "cancel").when(&[Busy]).unless(&[PastSession]),
];

/// The keys that pause the agent and let it continue.
#[rustfmt::skip]
pub static AGENT: &[Binding] = &[
    bind(&[control('g'), key(F(10))], KeyAction::STEP, "run to the next stop").hint("step").when(&[Stopped]),
    bind(&[key(F(5))], KeyAction::CONTINUE, "continue to the next breakpoint").hint("continue").when(&[Stopped]),
    bind(&[control('g'), key(F(5))], KeyAction::CONTINUE, "continue").when(&[Paused]),
    bind(&[key(F(5))], KeyAction::CONTINUE, "continue the unanswered turn").hint("continue").when(&[Unanswered]).unless(&[Busy]),
    bind(&[control('g'), key(F(10))], KeyAction::STEP, "step through the unanswered turn").hint("step").when(&[Unanswered]).unless(&[Busy]),
    bind(&[control('g')], Debug(DebugAction::Pause), "pause before the next request or action").hint("pause").when(&[Busy]),
];

/// The keys that lead to whatever is waiting for the user.
#[rustfmt::skip]
static WAITING: &[Binding] = &[
    bind(&[TAB], KeyAction::FocusReview, "review the waiting proposal").when(&[ReviewWaits]),
    bind(&[control('t')], KeyAction::Jobs, "type into the command that is waiting").hint("type into it").when(&[JobWaits]),
    bind(&[control('t')], KeyAction::Jobs, "show jobs and the running command").hint("jobs"),
];

#[rustfmt::skip]
static MAIN: &[Binding] = &[
    bind(&[TAB], KeyAction::NextPane(1), "next pane"),
    bind(&[key(BackTab)], KeyAction::NextPane(-1), "previous pane"),
    bind(&[key(F(2))], KeyAction::Zoom, "zoom in or out"),
    bind(&[key(F(3))], KeyAction::ApprovalMode, "choose the approval mode"),
    bind(&[key(F(4))], Debug(DebugAction::Inspect), "inspect the step").hint("inspect"),
];

#[rustfmt::skip]
static GLOBAL: &[Binding] = &[
    bind(&[control('o')], KeyAction::Sessions, "browse past sessions"),
    bind(&[control('c'), control('d')], KeyAction::Quit, "quit (or type exit)").when(&[PromptEmpty]),
    bind(&[control('c')], Prompt(PromptAction::Clear), "clear the prompt (Ctrl+Y restores it)"),
    bind(&[control('z')], KeyAction::Suspend, "suspend (fg resumes)"),
    bind(&[control('l')], KeyAction::Redraw, "redraw the screen"),
];

#[rustfmt::skip]
static IN_PANE: &[Binding] = &[
    bind(&[letter('z'), key(F(2))], KeyAction::Zoom, "zoom in or out"),
    bind(&[ESC], Back, "back to the live session").when(&[PastSession]),
    bind(&[ESC], Back, "back to the prompt"),
    bind(&[letter('?'), key(F(1))], KeyAction::Help, "show this help"),
];

/// The keys that the trace shares with a stop.
#[rustfmt::skip]
pub static ON_STEP: &[Binding] = &[
    bind(&[letter('i')], Debug(DebugAction::Inspect), "inspect the step").hint("inspect").when(&[HasSteps]),
    bind(&[letter('r')], Debug(DebugAction::Rewind), "rewind to before the step").hint("rewind").when(&[HasSteps]),
    bind(&[ESC], Back, "back to the prompt").when(&[Stopped]).unless(&[StepExpanded]),
];

#[rustfmt::skip]
static IN_TRACE: &[Binding] = &[
    bind(&[ENTER, ESC], KeyAction::Expand, "back to all steps").when(&[StepExpanded]),
    bind(&[ENTER], KeyAction::Expand, "show the step in full").hint("in full"),
    bind(UP, KeyAction::NextStep(-1), "select the previous step").unless(&[StepExpanded]),
    bind(DOWN, KeyAction::NextStep(1), "select the next step").unless(&[StepExpanded]),
];

pub static STEPS: &[Binding] = &[
    bind(&[key(Left), letter('h')], KeyAction::NextStep(-1), "previous step"),
    bind(&[key(Right), letter('l')], KeyAction::NextStep(1), "next step"),
];

pub static DIFF_VIEW: &[Binding] = &[
    bind(&[letter('v')], KeyAction::SideBySide, "switch between side by side and unified")
        .hint("sides"),
    bind(&[letter('+'), letter('=')], KeyAction::MoreContext(1), "more context").hint("context"),
    bind(&[letter('-')], KeyAction::MoreContext(-1), "less context"),
];

#[rustfmt::skip]
static COPY: &[Binding] = &[
    bind(&[letter('y')], KeyAction::Copy, "copy the step or its change").hint("copy").when(&[HasSteps]).unless(&[ReviewWaits, OwnReview]),
];

static SCROLLING: &[Binding] = &[
    bind(UP, Move(Motion::Rows(-1)), "scroll up"),
    bind(DOWN, Move(Motion::Rows(1)), "scroll down"),
    bind(&[key(Home), letter('g')], Move(Motion::Top), "go to the start"),
    bind(&[key(End), letter('G')], Move(Motion::Bottom), "go to the end"),
    bind(&[control('u')], Move(Motion::Rows(-10)), "scroll up ten rows"),
    bind(&[control('d')], Move(Motion::Rows(10)), "scroll down ten rows"),
];

pub static PAGING: &[Binding] = &[
    bind(&[key(KeyCode::PageUp)], Move(Motion::Pages(-1)), "page up"),
    bind(&[key(KeyCode::PageDown)], Move(Motion::Pages(1)), "page down"),
];

static IN_LIST: &[Binding] = &[
    bind(&[key(Up)], Move(Motion::Rows(-1)), "up"),
    bind(&[key(Down)], Move(Motion::Rows(1)), "down"),
    bind(&[key(F(1))], KeyAction::Help, "show this help"),
];

pub static SEARCH: &[Binding] =
    &[bind(&[letter('/'), control('s')], KeyAction::Search, "search this pane").hint("search")];
pub static CLOSE: &[Binding] = &[bind(&[ESC, control('c')], Back, "close")];
static IN_READER: &[Binding] = &[bind(&[letter('q'), key(F(4))], Back, "close")];
static HELP: &[Binding] = &[bind(&[letter('?'), key(F(1))], KeyAction::Help, "show this help")];
static SUSPEND: &[Binding] = &[bind(&[control('z')], KeyAction::Suspend, "suspend (fg resumes)")];
