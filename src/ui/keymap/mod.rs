//! Every key, what it does, and when. The help and the hints are made from this same table, so
//! they list only what would really happen.

mod bindings;
mod remap;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::review::Purpose;
use super::text::Motion;
use crate::bus::Point;
#[cfg(test)]
pub use bindings::all_help;
use bindings::bindings;
pub use remap::remap;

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
    Editor,
    /// A row up or down in the prompt and, past its edge, through the earlier ones.
    Recall(isize),
    SearchHistory,
    Completing(ListAct),
    SettingUp(ListAct),
    Search,
    /// To the next match or the one before.
    Seek(isize),
    SettleSearch,
    CloseSearch,
    Copy,
    Suspend,
    Redraw,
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

impl Act {
    /// Whether it only moves about or changes the view, so that its letter need not wait for a pause.
    pub fn only_looks(self) -> bool {
        matches!(
            self,
            Self::InReview(ReviewAct::Hunk(_) | ReviewAct::File(_))
                | Self::Inspecting(_)
                | Self::Move(_)
                | Self::Step(_)
                | Self::Search
                | Self::Seek(_)
                | Self::SwitchSides
                | Self::Widen(_)
                | Self::Zoom
                | Self::Help
                | Self::Back
        )
    }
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
pub enum ListAct {
    Move(isize),
    /// Into the prompt.
    TokenBreakdown,
    Take,
    Leave,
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
    /// One that is only read.
    Reading,
    Rewriting,
    Setup,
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
    pub completing: bool,
    /// A search is open, and whether its text is settled.
    pub search: Option<bool>,
}

impl Situation {
    fn reads(&self) -> bool {
        !matches!(self.view, Some(View::Browser | View::Setup))
    }

    /// A letter is text just now.
    pub fn takes_text(&self) -> bool {
        self.typing
            || self.entering.is_some()
            || !self.reads()
            || self.view == Some(View::Rewriting)
            || self.search == Some(false)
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
    let shifted =
        (event.code == KeyCode::Enter).then(|| winner((event.code, event.modifiers), situation));
    shifted.flatten().or_else(|| winner(pressed, situation)).map(|binding| binding.act)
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

/// What the help says of `key` just now.
pub fn meaning(key: KeyCode, situation: &Situation) -> Option<&'static str> {
    winner((key, KeyModifiers::NONE), situation)?.help.rsplit('|').next()
}

/// The key for `act` at the prompt, whenever it applies.
pub fn usual_key(act: Act) -> String {
    let situation = Situation { typing: true, ..Situation::default() };
    let keys =
        bindings(&situation).filter(|it| it.act == act).flat_map(|it| remap::keys(it, &situation));
    keys.min_by_key(|key| remap::is_printable(key)).map(name).unwrap_or_default()
}

fn reaching(binding: &'static Binding, situation: &Situation) -> impl Iterator<Item = String> {
    let wins =
        move |key: &&Key| winner(**key, situation).is_some_and(|it| std::ptr::eq(it, binding));
    remap::keys(binding, situation).filter(wins).map(name)
}

fn winner(key: Key, situation: &Situation) -> Option<&'static Binding> {
    bindings(situation).find(|binding| {
        (binding.when)(situation) && remap::keys(binding, situation).any(|it| *it == key)
    })
}

fn name(&(code, modifiers): &Key) -> String {
    let held = [
        (KeyModifiers::CONTROL, "Ctrl+"),
        (KeyModifiers::ALT, "Alt+"),
        (KeyModifiers::SHIFT, "Shift+"),
    ];
    let held: String = held.iter().filter(|it| modifiers.contains(it.0)).map(|it| it.1).collect();
    let name = match code {
        KeyCode::Char(letter) if !held.is_empty() && letter != ' ' => {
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
    held + name
}
