//! The full screen. It knows the bus, and nothing of the agent behind it.

mod alert;
mod app;
mod burst;
mod checks;
mod debugger;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod hints;
mod inputs;
mod intake;
mod jobs;
mod keymap;
mod launch;
mod layer;
mod layers;
mod markdown;
mod palette;
mod panes;
mod pasted;
mod review;
mod room;
mod run;
mod screen;
mod slash;
mod state;
mod status_bar;
mod terminal;
#[cfg(test)]
mod tests;
mod text;
mod theme;
mod tour;
mod transcript;

use std::collections::BTreeMap;
use std::path::Path;

pub use launch::{Kept, Launch};
pub use run::run;
pub use slash::is_own_command;

use crate::config::{Chords, KeyAction};
use keymap::{Keymap, shared};
use state::{review_keys, stop_keys};

/// Installs the keys from the config `file`. Fails if one of them would have two meanings.
pub fn remap(keys: &BTreeMap<KeyAction, Chords>, file: &Path) -> anyhow::Result<()> {
    keymap::remap(keys, file, &keymaps())
}

/// Every keymap, except that of the completion list, which hides the prompt's keys on purpose.
fn keymaps() -> Vec<&'static Keymap> {
    let main = [&shared::PROMPT, &shared::CHAT, &shared::TRACE, &shared::DIFF, &stop_keys::KEYMAP];
    [&main, review_keys::KEYMAPS, review_keys::ENTRIES, layers::KEYMAPS].concat()
}
