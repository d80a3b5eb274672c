//! A running command, as the user sees it and steers it. None of this is logged.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Colour {
    Indexed(u8),
    Rgb(u8, u8, u8),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ink {
    pub colour: Option<Colour>,
    pub bold: bool,
    pub dim: bool,
}

pub type InkedLine = Vec<(Ink, String)>;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum JobState {
    #[default]
    Running,
    /// For input. If that is `hidden`, the terminal does not echo it.
    Waiting { hidden: bool },
    /// How, in words.
    Ended(String),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct JobView {
    /// Counts all commands.
    pub serial: u32,
    /// Counts those that the model knows as jobs.
    pub id: Option<u32>,
    pub pid: u32,
    pub command: String,
    pub state: JobState,
    /// The agent's current action is waiting for it.
    pub is_awaited: bool,
    /// It is to outlive stepglass.
    pub stays: bool,
    pub tail: Vec<InkedLine>,
    /// While the user is attached, what it has written to its terminal since the last view.
    pub raw: Vec<u8>,
}

#[derive(Debug, PartialEq)]
pub enum JobCommand {
    Attach { rows: u16, columns: u16 },
    Detach,
    Keys(Vec<u8>),
    Stop,
    Stay(bool),
}
