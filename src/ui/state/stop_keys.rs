//! The keys of a stop.

use crossterm::event::KeyCode;

use crate::bus::Point;
use crate::ui::keymap::DebugAction::*;
use crate::ui::keymap::Flag::{BeforeAction, HasObservation, HasReply};
use crate::ui::keymap::KeyAction::{self, Debug};
use crate::ui::keymap::shared::{ENTER, ESCAPE, ON_STEP, PANE, STEPS};
use crate::ui::keymap::{KeyContext, Keymap, bind, key, letter};
use crate::ui::text::Styled;
use crate::ui::transcript::Pending;

#[rustfmt::skip]
pub static KEYMAP: Keymap = PANE.extend(&[&[
    bind(&[ENTER, letter('s')], KeyAction::STEP, "key-step"),
    bind(&[key(KeyCode::F(5)), letter('c')], KeyAction::CONTINUE, "key-to-breakpoint"),
    bind(&[letter('e')], Debug(EditCall), "key-edit-call").when(&[BeforeAction]),
    bind(&[letter('o')], Debug(EditObservation), "key-edit-observation").when(&[HasObservation]),
    bind(&[letter('x')], Debug(Skip), "key-skip").when(&[BeforeAction]),
    bind(&[letter('a')], Debug(AskAgain), "key-ask-again").when(&[HasReply]),
    bind(&[letter('n')], Debug(Note), "key-note"),
    bind(&[letter('m')], Debug(SwitchModel), "key-model"),
], ON_STEP, ESCAPE, STEPS]);

/// The keys that are active while the stop has the keyboard.
pub fn of(pending: &Pending) -> KeyContext {
    KEYMAP
        .context()
        .with(BeforeAction, pending.stop.is_some_and(|stop| stop.before == Point::Action))
        .with(HasReply, !pending.calls.is_empty() || !pending.feedback.is_empty())
        .with(HasObservation, pending.calls.iter().any(|call| call.result().is_some()))
}

/// The hints for the keys that intervene at a stop, and for those that leave it.
pub fn hints(keys: KeyContext, width: usize) -> [Styled; 2] {
    let intervening = [EditCall, EditObservation, Skip, AskAgain, Note, SwitchModel].map(Debug);
    let going_on = [KeyAction::STEP, KeyAction::CONTINUE, Debug(Focus), Debug(Inspect)];
    let leaving = [&going_on[..], &[Debug(Rewind), KeyAction::Back, KeyAction::Cancel]].concat();
    [keys.hints(&intervening, width), keys.hints(&leaving, width)]
}
