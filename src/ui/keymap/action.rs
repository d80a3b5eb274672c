//! What a key can do.

use crate::ui::text::Motion;

/// One of the three panes of the main screen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pane {
    #[default]
    Chat,
    Trace,
    Diff,
}

impl Pane {
    pub const ALL: [Self; 3] = [Self::Chat, Self::Trace, Self::Diff];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum KeyAction {
    Send,
    Cancel,
    /// Cancels the turn, with a key that means something else once the turn is over.
    Interrupt,
    Quit,
    Suspend,
    Redraw,
    Help,
    Sessions,
    Jobs,
    ApprovalMode,
    Search,
    /// Goes to the next match of the search, or to the previous one.
    NextMatch(isize),
    /// Takes what is selected or typed in the search or the top layer.
    Confirm,
    /// Closes the search or the top layer, or else returns to the prompt.
    Back,
    /// Adds a line to a text field other than the prompt.
    LineBreak,
    Copy,
    Zoom,
    NextPane(isize),
    Move(Motion),
    NextStep(isize),
    NextError(isize),
    /// Shows the selected call in full, or the list of steps again.
    Expand,
    NextSubagent,
    LeaveSubagent,
    SideBySide,
    /// Shows more or fewer unchanged lines around each hunk.
    MoreContext(isize),
    /// Gives the keyboard to the proposal that is waiting.
    FocusReview,
    Prompt(PromptAction),
    Completion(CompletionAction),
    Review(ReviewAction),
    Debug(DebugAction),
    Inspector(InspectorAction),
    Browser(BrowserAction),
    Picker(PickerAction),
    StopJob,
    /// Chooses whether the selected job outlives stepglass.
    LeaveJobRunning,
    /// Answers the question whether to trust something of the project's.
    Trust(bool),
}

impl KeyAction {
    pub const STEP: Self = Self::Debug(DebugAction::Continue { stepping: true });
    pub const CONTINUE: Self = Self::Debug(DebugAction::Continue { stepping: false });

    /// Whether the action only changes the view, so that its letter need not wait for a pause.
    pub fn is_navigation(self) -> bool {
        matches!(
            self,
            Self::Review(ReviewAction::NextHunk(_) | ReviewAction::NextFile(_))
                | Self::Inspector(_)
                | Self::Picker(
                    PickerAction::ScrollPage(_)
                        | PickerAction::NextWritten(_)
                        | PickerAction::Samples(_)
                )
                | Self::Move(_)
                | Self::NextStep(_)
                | Self::NextError(_)
                | Self::Search
                | Self::NextMatch(_)
                | Self::SideBySide
                | Self::MoreContext(_)
                | Self::Zoom
                | Self::Help
                | Self::Back
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PromptAction {
    NewLine,
    Clear,
    Editor,
    /// Moves a row up or down in the prompt and, past its edge, through the history.
    Recall(isize),
    SearchHistory,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompletionAction {
    Move(isize),
    /// Puts the selected item into the prompt.
    Complete,
    /// Does the same, and runs the item if it is a command.
    Choose,
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReviewAction {
    /// Accepts the current part, or with `false` rejects it.
    Decide(bool),
    DecideRest(bool),
    Edit,
    EditInPlace,
    Comment,
    Split,
    Allow,
    /// Runs the tests, and allows them for the session.
    TakeOffer,
    /// Rejects the parts that add errors, and tells the model those.
    SendErrors,
    /// Turns on the language server that is on offer.
    UseServer,
    NextHunk(isize),
    NextFile(isize),
    /// Drops every review without a decision.
    Close,
    SubmitEntry,
    /// Rejects the current part with the comment, and goes on to the others.
    SaveComment,
    CancelEntry,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DebugAction {
    Pause,
    /// Continues from a stop, or with a turn that ended unanswered.
    Continue {
        stepping: bool,
    },
    /// Gives the keyboard to the stop.
    Focus,
    EditCall,
    EditObservation,
    Note,
    Skip,
    AskAgain,
    SwitchModel,
    Inspect,
    Rewind,
    Blame,
    Profile,
    Resample,
}

/// What the keys of blame, the profiler and the samples do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PickerAction {
    /// Scrolls the page on the selected item.
    ScrollPage(isize),
    NextWritten(isize),
    Order,
    Drop,
    Pin,
    AskAgain,
    Sample,
    Rank,
    /// Asks for more samples, or for fewer.
    Samples(i32),
    Fork,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InspectorAction {
    Page(usize),
    NextPage(isize),
    NextBlock(isize),
    Copy { whole: bool },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BrowserAction {
    Resume,
    Compare,
    Filter,
    Scope,
    Copy,
    Delete,
    CancelDelete,
}
