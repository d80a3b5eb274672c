//! The keys of a stop.

use crossterm::event::KeyCode;

use crate::bus::Point;
use crate::ui::keymap::DebugAction::*;
use crate::ui::keymap::Flag::{BeforeAction, HasObservation, HasReply};
use crate::ui::keymap::KeyAction::{self, Debug};
use crate::ui::keymap::shared::{ENTER, ESCAPE, ON_STEP, PANE, STEPS};
use crate::ui::keymap::{KeyContext, Keymap, bind, key, letter};
use crate::ui::transcript::Unsent;

#[rustfmt::skip]
pub static KEYMAP: Keymap = PANE.extend(&[&[
    bind(&[ENTER, letter('s')], KeyAction::STEP, "run to the next stop").hint("step"),
    bind(&[key(KeyCode::F(5)), letter('c')], KeyAction::CONTINUE, "continue to the next breakpoint").hint("continue"),
    bind(&[letter('e')], Debug(EditCall), "edit the call's arguments").hint("edit call").when(&[BeforeAction]),
    bind(&[letter('o')], Debug(EditObservation), "edit an observation before the model gets it").hint("edit observation").when(&[HasObservation]),
    bind(&[letter('x')], Debug(Skip), "skip this action").hint("skip").when(&[BeforeAction]),
    bind(&[letter('a')], Debug(AskAgain), "discard the latest reply and ask again").hint("ask again").when(&[HasReply]),
    bind(&[letter('n')], Debug(Note), "add a note for the model").hint("note"),
    bind(&[letter('m')], Debug(SwitchModel), "switch the model or protocol").hint("model"),
], ON_STEP, ESCAPE, STEPS]);

/// The keys that are active while the stop has the keyboard.
pub fn of(unsent: &Unsent) -> KeyContext {
    KEYMAP
        .context()
        .with(BeforeAction, unsent.stop.is_some_and(|stop| stop.before == Point::Action))
        .with(HasReply, !unsent.calls.is_empty() || !unsent.told.is_empty())
        .with(HasObservation, unsent.calls.iter().any(|call| call.result().is_some()))
}
