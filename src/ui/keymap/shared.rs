//! The keymaps of the prompt and the panes, and the tables that other keymaps build on.

use crossterm::event::KeyCode::{self, BackTab, Down, End, F, Home, Left, Right, Up};
use crossterm::event::KeyModifiers;

use super::action::KeyAction::{Back, Debug, Move, Prompt};
use super::action::{DebugAction, KeyAction, PromptAction, ReviewAction};
use super::binding::Flag::*;
use super::binding::{self, Binding, Key, Keymap, Letters, bind, control, key, letter};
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
pub static TRACE: Keymap = PANE.extend(&[IN_SUBAGENT, ON_STEP, ESCAPE, IN_TRACE, STEPS, COPY]);
pub static DIFF: Keymap = PANE.extend(&[DIFF_VIEW, ESCAPE, STEPS, COPY]);
/// The keys of a layer that lies over the panes. Those of their keys that need no focus still work.
pub static POPUP: Keymap =
    Keymap::new(Letters::Commands, &[CLOSE, AGENT, WAITING, SCROLLING, PAGING, HELP, GLOBAL]);
/// The keys of a layer that takes the whole screen and is only read.
pub static READER: Keymap =
    Keymap::new(Letters::Commands, &[SCROLLING, PAGING, SEARCH, CLOSE, IN_READER, HELP, SUSPEND]);
/// The keys of a layer that takes the whole screen with a list and a text field.
pub static LIST: Keymap = Keymap::new(Letters::Text, &[IN_LIST, PAGING, CLOSE, SUSPEND]);

/// The name of the key that does `action` at the prompt, whether or not it applies right now.
pub fn usual_key(action: KeyAction) -> String {
    let bindings = PROMPT.bindings().filter(|binding| binding.action == action);
    let keys = bindings.flat_map(|binding| PROMPT.keys(binding));
    keys.min_by_key(|key| binding::is_printable(key)).map(binding::name).unwrap_or_default()
}

static TYPING: &[Binding] = &[
    bind(&[ENTER], KeyAction::STEP, "key-step").when(&[Stopped, PromptEmpty]),
    bind(&[ENTER], KeyAction::Send, "key-add-note").when(&[Stopped]),
    bind(&[ENTER], KeyAction::Send, "key-send"),
    bind(NEW_LINE, Prompt(PromptAction::NewLine), "key-new-line"),
    bind(&[TAB], Debug(DebugAction::Focus), "key-focus-stop").when(&[Stopped]),
    bind(&[key(Up)], Prompt(PromptAction::Recall(-1)), "key-previous-prompt"),
    bind(&[key(Down)], Prompt(PromptAction::Recall(1)), "key-next-prompt"),
    bind(&[control('r')], Prompt(PromptAction::SearchHistory), "key-history"),
    bind(&[(KeyCode::Char('e'), KeyModifiers::ALT)], Prompt(PromptAction::Editor), "key-editor"),
    bind(&[control('s')], KeyAction::Search, "key-search"),
    bind(&[key(Home)], Move(Motion::Top), "key-top").when(&[PromptEmpty]),
    bind(&[key(End)], Move(Motion::Bottom), "key-bottom").when(&[PromptEmpty]),
    bind(&[letter('?'), key(F(1))], KeyAction::Help, "key-help").when(&[PromptEmpty]),
    bind(&[key(F(1))], KeyAction::Help, "key-help"),
];

#[rustfmt::skip]
pub static ESCAPE: &[Binding] = &[
    bind(&[ESC], KeyAction::Review(ReviewAction::Close), "key-close-review").when(&[OwnReview]).unless(&[PastSession]),
    bind(&[ESC], KeyAction::Cancel, "key-cancel").when(&[Busy]).unless(&[PastSession]),
    bind(&[ESC], KeyAction::Cancel, "key-stop-engine").when(&[ReadsAhead]).unless(&[PastSession, Busy]),
    bind(&[control('c')], KeyAction::Review(ReviewAction::Close), "key-close-review").when(&[OwnReview, PromptEmpty]).unless(&[PastSession]),
    bind(&[control('c')], KeyAction::Interrupt, "key-interrupt").when(&[Busy]).unless(&[PastSession]),
];

/// The keys that pause the agent and let it continue.
#[rustfmt::skip]
pub static AGENT: &[Binding] = &[
    bind(&[control('g'), key(F(10))], KeyAction::STEP, "key-step").when(&[Stopped]),
    bind(&[key(F(5))], KeyAction::CONTINUE, "key-to-breakpoint").when(&[Stopped]),
    bind(&[control('g'), key(F(5))], KeyAction::CONTINUE, "key-continue").when(&[Paused]),
    bind(&[key(F(5))], KeyAction::CONTINUE, "key-continue-turn").when(&[Unanswered]).unless(&[Busy]),
    bind(&[control('g'), key(F(10))], KeyAction::STEP, "key-step-turn").when(&[Unanswered]).unless(&[Busy]),
    bind(&[control('g')], Debug(DebugAction::Pause), "key-pause").when(&[Busy]),
];

/// The keys that lead to whatever is waiting for the user.
static WAITING: &[Binding] = &[
    bind(&[TAB], KeyAction::FocusReview, "key-focus-review").when(&[ReviewWaits]),
    bind(&[control('t')], KeyAction::Jobs, "key-answer-job").when(&[JobWaits]),
    bind(&[control('t')], KeyAction::Jobs, "key-jobs"),
];

static MAIN: &[Binding] = &[
    bind(&[TAB], KeyAction::NextPane(1), "key-next-pane"),
    bind(&[key(BackTab)], KeyAction::NextPane(-1), "key-previous-pane"),
    bind(&[key(F(2))], KeyAction::Zoom, "key-zoom"),
    bind(&[key(F(3))], KeyAction::ApprovalMode, "key-approval-mode"),
    bind(&[key(F(4))], Debug(DebugAction::Inspect), "key-inspect"),
];

static GLOBAL: &[Binding] = &[
    bind(&[control('o')], KeyAction::Sessions, "key-sessions"),
    bind(&[control('c'), control('d')], KeyAction::Quit, "key-exit").when(&[PromptEmpty]),
    bind(&[control('c')], Prompt(PromptAction::Clear), "key-clear"),
    bind(&[control('z')], KeyAction::Suspend, "key-suspend"),
    bind(&[control('l')], KeyAction::Redraw, "key-redraw"),
];

static IN_PANE: &[Binding] = &[
    bind(&[letter('z'), key(F(2))], KeyAction::Zoom, "key-zoom"),
    bind(&[ESC, control('c')], Back, "key-to-live").when(&[PastSession]),
    bind(&[ESC, control('c')], Back, "key-to-prompt"),
    bind(&[letter('?'), key(F(1))], KeyAction::Help, "key-help"),
];

/// The keys that the trace shares with a stop.
pub static ON_STEP: &[Binding] = &[
    bind(&[letter('i')], Debug(DebugAction::Inspect), "key-inspect").when(&[HasSteps]),
    bind(&[letter('r')], Debug(DebugAction::Rewind), "key-rewind")
        .when(&[HasSteps])
        .unless(&[InSubagent]),
    bind(&[ESC], Back, "key-to-prompt").when(&[Stopped]).unless(&[StepExpanded]),
];

#[rustfmt::skip]
static IN_SUBAGENT: &[Binding] = &[
    bind(&[ESC], KeyAction::LeaveSubagent, "key-leave-subagent").when(&[InSubagent]).unless(&[StepExpanded]).yielding(),
    bind(&[letter('s')], KeyAction::NextSubagent, "key-next-subagent").when(&[InSubagent]).yielding(),
];

static IN_TRACE: &[Binding] = &[
    bind(&[letter('b')], Debug(DebugAction::Blame), "key-blame").when(&[HasSteps]).yielding(),
    bind(&[letter('P')], Debug(DebugAction::Profile), "key-profile").when(&[HasSteps]).yielding(),
    bind(&[letter('S')], Debug(DebugAction::Resample), "key-resample").when(&[HasSteps]).yielding(),
    bind(&[ENTER, ESC], KeyAction::Expand, "key-collapse").when(&[StepExpanded]),
    bind(&[ENTER], KeyAction::Expand, "key-expand"),
    bind(UP, Move(Motion::Rows(-1)), "key-select-previous").unless(&[StepExpanded]),
    bind(DOWN, Move(Motion::Rows(1)), "key-select-next").unless(&[StepExpanded]),
    bind(&[letter('e')], KeyAction::NextError(1), "key-next-error").when(&[HasSteps]).yielding(),
    bind(&[letter('E')], KeyAction::NextError(-1), "key-previous-error")
        .when(&[HasSteps])
        .yielding(),
];

pub static STEPS: &[Binding] = &[
    bind(&[key(Left), letter('h')], KeyAction::NextStep(-1), "key-previous-step"),
    bind(&[key(Right), letter('l')], KeyAction::NextStep(1), "key-next-step"),
];

pub static DIFF_VIEW: &[Binding] = &[
    bind(&[letter('v')], KeyAction::SideBySide, "key-sides"),
    bind(&[letter('+'), letter('=')], KeyAction::MoreContext(1), "key-more-context"),
    bind(&[letter('-')], KeyAction::MoreContext(-1), "key-less-context"),
    bind(&[letter('b')], Debug(DebugAction::Blame), "key-blame").yielding(),
];

#[rustfmt::skip]
static COPY: &[Binding] = &[
    bind(&[letter('y')], KeyAction::Copy, "key-copy").when(&[HasSteps]).unless(&[ReviewWaits, OwnReview]),
];

static SCROLLING: &[Binding] = &[
    bind(UP, Move(Motion::Rows(-1)), "key-scroll-up"),
    bind(DOWN, Move(Motion::Rows(1)), "key-scroll-down"),
    bind(&[key(Home), letter('g')], Move(Motion::Top), "key-top"),
    bind(&[key(End), letter('G')], Move(Motion::Bottom), "key-bottom"),
    bind(&[control('u')], Move(Motion::Rows(-10)), "key-ten-up"),
    bind(&[control('d')], Move(Motion::Rows(10)), "key-ten-down"),
];

pub static PAGING: &[Binding] = &[
    bind(&[key(KeyCode::PageUp)], Move(Motion::Pages(-1)), "key-page-up"),
    bind(&[key(KeyCode::PageDown)], Move(Motion::Pages(1)), "key-page-down"),
];

static IN_LIST: &[Binding] = &[
    bind(&[key(Up)], Move(Motion::Rows(-1)), "key-up"),
    bind(&[key(Down)], Move(Motion::Rows(1)), "key-down"),
    bind(&[key(F(1))], KeyAction::Help, "key-help"),
];

pub static SEARCH: &[Binding] =
    &[bind(&[letter('/'), control('s')], KeyAction::Search, "key-search")];
pub static CLOSE: &[Binding] = &[bind(&[ESC, control('c')], Back, "key-close")];
static IN_READER: &[Binding] = &[bind(&[letter('q'), key(F(4))], Back, "key-close")];
static HELP: &[Binding] = &[bind(&[letter('?'), key(F(1))], KeyAction::Help, "key-help")];
static SUSPEND: &[Binding] = &[bind(&[control('z')], KeyAction::Suspend, "key-suspend")];
