//! Key bindings. Each part of the screen has a keymap of its own, and the help and the hints are
//! built from the keymap that is active, so they list only keys that really work.

mod action;
mod binding;
mod layout;
mod remap;
pub mod shared;

pub use action::{
    BrowserAction, CompletionAction, DebugAction, InspectorAction, KeyAction, Pane, PickerAction,
    PromptAction, ReviewAction,
};
pub use binding::{Binding, Flag, KeyContext, Keymap, Letters, bind, control, key, letter};
pub use layout::{latin, latin_chord, plain_chord};
pub use remap::{remap, value_name};
pub use shared::usual_key;
