//! Every key, what it does, and when. The help and the hints are made from this same table, so
//! they list only what would really happen.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::review::Purpose;
use super::text::Motion;
use Act::{InReview, OnJobs};
use Deciding::{Change, Command, Past, Read, Whole};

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
    /// Gives the keyboard to the proposal that waits.
    Review,
    InReview(ReviewAct),
    SwitchSides,
    Widen(isize),
    Modes,
    OnJobs(JobAct),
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReviewAct {
    Decide(bool),
    DecideRest(bool),
    Edit,
    EditInPlace,
    Comment,
    Split,
    Allow,
    Hunk(isize),
    File(isize),
    Close,
    NewLine,
    Submit,
    Abandon,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum JobAct {
    Open,
    Attach,
    Detach,
    Stop,
    Stay,
}

/// What the review that has the keyboard is of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Deciding {
    Change,
    Command,
    Read,
    /// What a turn has changed.
    Past,
    /// An undo or the like.
    Whole,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Situation {
    /// The help, the picker or a menu is open.
    pub overlay: bool,
    pub picker: bool,
    pub menu: bool,
    pub jobs: bool,
    /// The keys go to a command, unless it has ended.
    pub attached: bool,
    pub job_runs: bool,
    pub job_waits: bool,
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
    pub deciding: Option<Deciding>,
    /// Text is being typed in the review.
    pub entering: Option<Purpose>,
    /// The review is one that the user opened.
    pub own_review: bool,
    pub several_hunks: bool,
    pub several_files: bool,
    pub has_editor: bool,
    pub in_diff: bool,
}

impl Situation {
    fn decides(&self, among: &[Deciding]) -> bool {
        self.deciding.is_some_and(|deciding| among.contains(&deciding))
    }
}

type Key = (KeyCode, KeyModifiers);

struct Binding {
    keys: &'static [Key],
    act: Act,
    /// What a hint says and, after any `|`, what the help says instead.
    help: &'static str,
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
    bind(&[ENTER], OnJobs(JobAct::Attach), "attach|attach, and type into it", |it| it.jobs && it.job_runs),
    bind(&[letter('x')], OnJobs(JobAct::Stop), "stop", |it| it.jobs && it.job_runs),
    bind(&[letter('L')], OnJobs(JobAct::Stay), "leave running on exit", |it| it.jobs && it.job_runs),
    bind(&[control('t')], Act::Back, "close", |it| it.jobs),
    bind(&[control('t')], OnJobs(JobAct::Open), "type into it|type into the command that waits", |it| it.job_waits),
    bind(&[control('t')], OnJobs(JobAct::Open), "jobs|the jobs, and the command that runs", |_| true),
    bind(&[ENTER], Act::Open, "choose", |it| it.menu),
    bind(&[letter('y')], InReview(ReviewAct::Decide(true)), "accept", |it| it.decides(&[Change, Command, Read])),
    bind(&[letter('n')], InReview(ReviewAct::Decide(false)), "reject", |it| it.decides(&[Change, Command, Read])),
    bind(&[letter('a')], InReview(ReviewAct::DecideRest(true)), "all|accept all that remain", |it| it.decides(&[Change])),
    bind(&[letter('d')], InReview(ReviewAct::DecideRest(false)), "none|reject all that remain", |it| it.decides(&[Change])),
    bind(&[letter('a')], InReview(ReviewAct::Decide(true)), "accept", |it| it.decides(&[Command, Read])),
    bind(&[letter('d')], InReview(ReviewAct::Decide(false)), "reject", |it| it.decides(&[Command, Read])),
    bind(&[letter('y')], InReview(ReviewAct::Decide(true)), "keep|keep this hunk", |it| it.decides(&[Past])),
    bind(&[letter('n')], InReview(ReviewAct::Decide(false)), "take back|take this hunk back", |it| it.decides(&[Past])),
    bind(&[letter('a')], InReview(ReviewAct::DecideRest(true)), "keep the rest|keep all that remain, and finish", |it| it.decides(&[Past])),
    bind(&[letter('d')], InReview(ReviewAct::DecideRest(false)), "take back the rest|take back all that remain", |it| it.decides(&[Past])),
    bind(&[letter('y'), letter('a')], InReview(ReviewAct::Decide(true)), "write all this", |it| it.decides(&[Whole])),
    bind(&[letter('n'), letter('d')], InReview(ReviewAct::Decide(false)), "leave it", |it| it.decides(&[Whole])),
    bind(&[letter('e')], InReview(ReviewAct::Edit), "edit|edit it in your editor, and accept that", |it| it.decides(&[Change, Command]) && it.has_editor),
    bind(&[letter('e'), letter('i')], InReview(ReviewAct::Edit), "edit|edit it here, and accept that", |it| it.decides(&[Change, Command]) && !it.has_editor),
    bind(&[letter('i')], InReview(ReviewAct::EditInPlace), "edit here|edit it here, and accept that", |it| it.decides(&[Change, Command])),
    bind(&[letter('c')], InReview(ReviewAct::Comment), "comment|reject it, and tell the model why", |it| it.decides(&[Change, Command, Read])),
    bind(&[letter('p')], InReview(ReviewAct::Allow), "allow…|let commands that start so run unasked", |it| it.decides(&[Command])),
    bind(&[letter('s')], InReview(ReviewAct::Split), "split|split the hunk into smaller ones", |it| it.decides(&[Change, Past])),
    bind(&[letter('j'), letter('J'), key(KeyCode::Right)], InReview(ReviewAct::Hunk(1)), "next|next hunk", |it| it.deciding.is_some() && it.several_hunks),
    bind(&[letter('k'), letter('K'), key(KeyCode::Left)], InReview(ReviewAct::Hunk(-1)), "back|hunk before, also to change a decision", |it| it.deciding.is_some() && it.several_hunks),
    bind(&[letter(']')], InReview(ReviewAct::File(1)), "file|next file", |it| it.deciding.is_some() && it.several_files),
    bind(&[letter('[')], InReview(ReviewAct::File(-1)), "file before", |it| it.deciding.is_some() && it.several_files),
    bind(&[letter('v')], Act::SwitchSides, "sides|side by side, or unified", |it| it.in_diff && !it.decides(&[Command, Read])),
    bind(&[letter('+'), letter('=')], Act::Widen(1), "context|more context", |it| it.in_diff && !it.decides(&[Command, Read])),
    bind(&[letter('-')], Act::Widen(-1), "less context", |it| it.in_diff && !it.decides(&[Command, Read])),
    bind(&[ESC], InReview(ReviewAct::Close), "close|close, and change nothing", |it| it.own_review && !it.past),
    bind(&[TAB], Act::Review, "review what is waiting", |it| it.review_waits),
    bind(&[control('g'), key(KeyCode::F(5))], Act::Continue, "go on", |it| it.paused),
    bind(&[ESC], Act::Cancel, "cancel", |it| it.busy && !it.past),
    bind(&[ENTER], Act::Send, "send", |it| it.typing),
    bind(&[control('j'), (KeyCode::Enter, KeyModifiers::ALT)], Act::NewLine, "add a line", |it| it.typing),
    bind(&[ENTER, ESC], Act::Expand, "back to all steps", |it| it.in_trace && it.expanded),
    bind(&[ENTER], Act::Expand, "show the step in full", |it| it.in_trace),
    bind(&[key(KeyCode::Left), letter('h')], Act::Step(-1), "step before", |it| !it.typing && !it.overlay && it.deciding.is_none()),
    bind(&[key(KeyCode::Right), letter('l')], Act::Step(1), "step after", |it| !it.typing && !it.overlay && it.deciding.is_none()),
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
    bind(&[key(KeyCode::F(3))], Act::Modes, "choose what goes ahead unasked", |it| !it.overlay),
    bind(&[control('o')], Act::Sessions, "open a past session", |_| true),
    bind(&[ESC], Act::Back, "back to this session", |it| it.past),
    bind(&[ESC], Act::Back, "back to the prompt", |it| !it.typing),
    bind(&[letter('?'), key(KeyCode::F(1))], Act::Help, "these keys", |it| !it.typing || it.prompt_empty),
    bind(&[key(KeyCode::F(1))], Act::Help, "these keys", |_| true),
    bind(&[control('c'), control('d')], Act::Quit, "leave (or type exit)", |it| it.prompt_empty),
    bind(&[control('c')], Act::ClearPrompt, "clear the prompt; Ctrl+Y brings it back", |_| true),
];

/// While text is typed in a review these are all the keys that are not text.
#[rustfmt::skip]
static ENTRY_BINDINGS: &[Binding] = &[
    bind(&[control('s')], InReview(ReviewAct::Submit), "accept as edited", |it| it.entering == Some(Purpose::Hunk)),
    bind(&[ENTER], InReview(ReviewAct::NewLine), "add a line", |it| it.entering == Some(Purpose::Hunk)),
    bind(&[ENTER, control('s')], InReview(ReviewAct::Submit), "run it", |it| it.entering == Some(Purpose::Command)),
    bind(&[ENTER, control('s')], InReview(ReviewAct::Submit), "reject with this comment", |it| it.entering == Some(Purpose::Comment)),
    bind(&[ENTER], InReview(ReviewAct::Submit), "go on", |_| true),
    bind(&[control('j'), (KeyCode::Enter, KeyModifiers::ALT)], InReview(ReviewAct::NewLine), "add a line", |it| it.entering != Some(Purpose::Prefix)),
    bind(&[ESC, control('c')], InReview(ReviewAct::Abandon), "back", |_| true),
];

/// All other keys go to the command. Terminals send Ctrl+] as Ctrl+5.
#[rustfmt::skip]
static ATTACHED_BINDINGS: &[Binding] = &[
    bind(&[ESC], OnJobs(JobAct::Detach), "close", |it| !it.job_runs),
    bind(&[control('t')], OnJobs(JobAct::Open), "to the command that waits", |it| !it.job_runs && it.job_waits),
    bind(&[control('t'), control(']'), control('5')], OnJobs(JobAct::Detach), "detach; all other keys go to the command", |_| true),
];

fn bindings(situation: &Situation) -> impl Iterator<Item = &'static Binding> + use<> {
    match situation.entering {
        _ if situation.attached => ATTACHED_BINDINGS.iter(),
        Some(_) => ENTRY_BINDINGS.iter(),
        None => BINDINGS.iter(),
    }
}

pub fn act(event: KeyEvent, situation: &Situation) -> Option<Act> {
    // Shift is in the character already, or in BackTab.
    let pressed = (event.code, event.modifiers - KeyModifiers::SHIFT);
    winner(pressed, situation).map(|binding| binding.act)
}

/// Each binding that can be reached, with the names of the keys that reach it.
pub fn active(situation: &Situation) -> Vec<(String, &'static str)> {
    let named = |binding: &'static Binding| {
        let names: Vec<String> = reaching(binding, situation).collect();
        (!names.is_empty())
            .then(|| (names.join(" "), binding.help.rsplit('|').next().unwrap_or("")))
    };
    bindings(situation).filter_map(named).collect()
}

/// The first key that does `act` just now, and what it is said to do.
pub fn hint(act: Act, situation: &Situation) -> Option<(String, &'static str)> {
    let mut bindings = bindings(situation).filter(|binding| binding.act == act);
    bindings.find_map(|binding| {
        Some((reaching(binding, situation).next()?, binding.help.split('|').next()?))
    })
}

fn reaching(binding: &'static Binding, situation: &Situation) -> impl Iterator<Item = String> {
    let wins =
        move |key: &&Key| winner(**key, situation).is_some_and(|it| std::ptr::eq(it, binding));
    binding.keys.iter().filter(wins).map(name)
}

fn winner(key: Key, situation: &Situation) -> Option<&'static Binding> {
    bindings(situation).find(|binding| binding.keys.contains(&key) && (binding.when)(situation))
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
