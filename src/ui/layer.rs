//! The contract between the parts of the screen. A handler changes only its own part, and returns
//! [`Effect`]s for everything else. `App` applies them, and leaves the [`Io`] to the runner.

use std::any::Any;
use std::cell::RefMut;

use ratatui::layout::{Position, Rect};

use super::alert::Alert;
use super::jobs::Jobs;
use super::keymap::{KeyAction, KeyContext, shared};
use super::panes::Canvas;
use super::panes::prompt::Typed;
use super::text::{Scroll, Styled};
use super::transcript::{Tone, Transcript};
use crate::bus::{Command, Event, Query, QueryResult};
use crate::config::Appearance;
use crate::locale::t;

/// Something that a handler wants done outside its own part of the screen.
pub enum Effect {
    /// Sends a command to the agent.
    Send(Command),
    /// Starts a query. Its result goes to the part that asked.
    Ask(Query),
    Io(Io),
    /// Does what a key does on the main screen.
    Key(KeyAction),
    /// Shows a message until the next key.
    Notice(String),
    /// Adds a line to the chat.
    Note(Tone, String),
    /// Reports a success in the chat, or above the welcome text while that is shown.
    Announce(String),
    /// Gives a warning in the same place.
    Warn(String),
    /// Opens a layer in place of all others.
    Open(Box<dyn Layer>),
    /// Opens a layer over the top one, to which closing it returns.
    Push(Box<dyn Layer>),
    /// Closes the layer that returned this effect.
    Close,
    /// Gives the keyboard to the stop.
    FocusStop,
    /// Closes all layers and any past session, and focuses the prompt.
    ReturnToPrompt,
    InsertInPrompt(String),
    /// Sends the prompt to the model, even if it looks like a command.
    SendToModel,
    /// Scrolls the panes to the turn that is about to begin.
    FollowTurn,
    /// Tells the panes that the current review is over.
    ReviewEnded {
        had_keyboard: bool,
    },
    /// Selects the step with this index in the trace.
    SelectStep(usize),
    /// Selects a call in the trace, by its number and that of its step, and gives that pane the keyboard.
    SelectCall {
        step: u32,
        call: u32,
    },
    /// Shows the first change of the step with this number in the diff pane.
    SelectChange(u32),
    /// Shows a past session, read only.
    ShowPast(Vec<Event>),
    /// Selects the entry of the trace that has one of these texts, of which an earlier one is better.
    SelectHit(Vec<String>),
    /// Continues the session with this id.
    Resume(String),
    SetLook(Appearance),
}

impl Effect {
    pub fn error(error: &anyhow::Error) -> Self {
        Self::Notice(format!("{error:#}"))
    }

    pub fn open(layer: impl Layer) -> Self {
        Self::Open(Box::new(layer))
    }

    /// Copies `text` to the clipboard. `name` says what it is.
    pub fn copy(name: String, text: String) -> Self {
        match text.is_empty() {
            true => Self::Notice(t!("copy-nothing")),
            false => Self::Io(Io::Copy { name, text }),
        }
    }
}

/// Work for the runner, which does all of the screen's I/O.
#[derive(Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "only a few wait at a time")]
pub enum Io {
    Ask(Query),
    /// Opens `text` in the user's editor, in a file whose name ends like `name`.
    Edit {
        name: String,
        text: String,
    },
    Copy {
        name: String,
        text: String,
    },
    /// Adds a prompt to the stored history.
    Remember(String),
    Ring(Alert),
    /// Lends the terminal to another stepglass, which runs this subcommand.
    Run(&'static str),
    Suspend,
    Redraw,
    Quit,
}

/// The part of the screen that gets the result of a query or of the editor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    App,
    Composer,
    Approvals,
    /// The layer with this id. Ids are never reused.
    Layer(u64),
}

/// What comes back to an [`Owner`] from outside the screen.
#[allow(clippy::large_enum_variant, reason = "it is passed once, and never stored")]
pub enum Response {
    Query(anyhow::Result<QueryResult>),
    Editor(anyhow::Result<String>),
    /// The agent refused a command, for this reason.
    Rejected(String),
    /// A frame had room for a terminal of this many rows and columns.
    TerminalSize(u16, u16),
}

/// The part of the screen that a layer covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    FullScreen,
    /// The layer takes the place of the chat and the prompt.
    ChatColumn,
    /// The layer lies over the panes. Typing closes it and goes to the prompt.
    Popup,
}

/// What a layer may read of the rest of the screen.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub live: &'a Transcript,
    /// The session on screen, which is the live one or a past one.
    pub shown: &'a Transcript,
    pub shows_past: bool,
    /// The number of the subagent, if what is shown is one's.
    pub subagent: Option<u32>,
    pub jobs: &'a Jobs,
    pub is_busy: bool,
}

/// What a layer is drawn from, besides its own state.
pub struct Scene<'a> {
    pub area: Rect,
    pub context: Context<'a>,
    /// Gives the hints for as many of these actions as fit in a width.
    pub hints: &'a dyn Fn(&[KeyAction], usize) -> Styled,
}

/// A view that lies over the main screen. The top layer gets all keys.
pub trait Layer: Any {
    /// Draws the layer, and returns the caret if it has one.
    fn draw(&self, canvas: &mut Canvas, scene: &Scene) -> Option<Position>;

    fn placement(&self) -> Placement {
        Placement::FullScreen
    }

    /// The keys that are active in the layer right now.
    fn bindings(&self, _context: Context) -> KeyContext {
        shared::READER.context()
    }

    /// Handles a bound key. [`Effect::Key`] gives an action its usual meaning.
    fn handle(&mut self, action: KeyAction, _context: Context) -> Vec<Effect> {
        vec![Effect::Key(action)]
    }

    /// Handles a paste or an unbound key. Returns `None` if the layer takes no text.
    fn type_in(&mut self, _typed: Typed) -> Option<Vec<Effect>> {
        None
    }

    /// The position that the wheel, a search and the motion keys move. A layer with a selection has
    /// none, and gets them as [`KeyAction::Move`].
    fn scroll(&self) -> Option<RefMut<'_, Scroll>> {
        None
    }

    /// Handles an event from the agent, before the transcript has it.
    fn update(&mut self, _event: &Event, _context: Context) -> Option<Effect> {
        None
    }

    /// Returns the request that the layer wants to make now. It is called after every change.
    fn poll(&mut self) -> Option<Effect> {
        None
    }

    /// Takes the result of a query, of the editor or of a command that the layer started.
    fn receive(&mut self, _response: Response, _context: Context) -> Vec<Effect> {
        Vec::new()
    }

    /// Cleans up when the layer closes, for whatever reason.
    fn close(&mut self) -> Option<Effect> {
        None
    }
}
