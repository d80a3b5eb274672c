//! A running command, as the user sees it and steers it. None of this is logged.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Colour {
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TextStyle {
    pub colour: Option<Colour>,
    pub bold: bool,
    pub dim: bool,
}

pub type StyledLine = Vec<(TextStyle, String)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum JobState {
    #[default]
    Running,
    /// It waits for input. If that is `hidden`, the terminal does not echo it.
    Waiting { hidden: bool },
    /// It has ended. The text says how, in the user's language.
    Ended(String),
}

/// A snapshot of a command, for the screen.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobView {
    /// Its number among all commands.
    pub serial: u32,
    /// Its number among those that the model knows as jobs.
    pub id: Option<u32>,
    pub pid: u32,
    pub command: String,
    pub state: JobState,
    /// Whether the agent's current action is waiting for it.
    pub is_awaited: bool,
    /// Whether it is to outlive stepglass.
    pub stays: bool,
    pub tail: Vec<StyledLine>,
    /// While the user is attached, what it has written to its terminal since the last view.
    pub raw: Vec<u8>,
}

/// What the user can do to a running command.
#[derive(Debug, PartialEq)]
pub enum JobCommand {
    Attach { rows: u16, columns: u16 },
    Detach,
    Keys(Vec<u8>),
    Stop,
    Stay(bool),
}
