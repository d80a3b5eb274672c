//! Every key, what it does, and when. The help and the hints are made from this same table, so
//! they list only what would really happen.

mod bindings;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::review::Purpose;
use super::text::Motion;
use crate::bus::Point;
use bindings::bindings;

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
    Debug(DebugAct),
    Inspecting(InspectAct),
    Browsing(BrowseAct),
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DebugAct {
    Pause,
    /// From a stop, or with a turn that ended unanswered.
    Go {
        stepping: bool,
    },
    /// Gives the keyboard to the stop.
    Focus,
    EditCall,
    EditObservation,
    Note,
    Skip,
    Again,
    Model,
    NewLine,
    Submit,
    Inspect,
    Rewind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InspectAct {
    Page(usize),
    TurnPage(isize),
    Step(isize),
    Block(isize),
    Copy { whole: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BrowseAct {
    Open,
    Resume,
    Compare,
    Filter,
    Scope,
    Copy,
    Delete,
    Confirm,
    Spare,
}

/// What takes the whole screen, with keys of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Inspector,
    Browser,
    /// The browser asks whether to delete a session.
    Deleting,
    Comparison,
    Rewriting,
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
    /// The help, a menu, the jobs or a view is open.
    pub overlay: bool,
    pub view: Option<View>,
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
    /// The agent has stopped ahead of this.
    pub stop: Option<Point>,
    /// The stop has the keyboard.
    pub in_stop: bool,
    /// There is a reply of this turn, and an observation that the model has not had.
    pub replied: bool,
    pub observed: bool,
    /// No turn runs, and the latest ended unanswered.
    pub open: bool,
    pub has_steps: bool,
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
    fn reads(&self) -> bool {
        self.view != Some(View::Browser)
    }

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
