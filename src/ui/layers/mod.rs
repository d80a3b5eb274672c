//! The views that open over the main screen, and the stack that holds them.

pub mod browser;
pub mod comparison;
pub mod help;
pub mod inspector;
pub mod jobs;
pub mod menu;
pub mod rewrite;
pub mod search;
pub mod setup;

use std::any::Any;

use super::keymap::{Keymap, shared};
use super::layer::{Effect, Layer, Owner};

/// The keymaps of all layers, which the user's own keys are checked against.
#[rustfmt::skip]
pub static KEYMAPS: &[&Keymap] = &[
    &shared::READER, &browser::KEYMAP, &browser::DELETING, &help::KEYMAP, &inspector::KEYMAP, &jobs::LIST,
    &jobs::ATTACHED, &menu::KEYMAP, &rewrite::KEYMAP, &search::TYPING, &search::CONFIRMED, &setup::KEYMAP,
];

/// The open layers, with the top one last.
#[derive(Default)]
pub struct Stack {
    layers: Vec<(Owner, Box<dyn Layer>)>,
    opened: u64,
}

impl Stack {
    pub fn push(&mut self, layer: Box<dyn Layer>) {
        self.opened += 1;
        self.layers.push((Owner::Layer(self.opened), layer));
    }

    /// Closes the layers that `picks` takes, and returns what they leave to be done.
    pub fn close(&mut self, picks: impl Fn(Owner) -> bool) -> Vec<Effect> {
        let closed = self.layers.extract_if(.., |(owner, _)| picks(*owner));
        closed.filter_map(|(_, mut layer)| layer.close()).collect()
    }

    pub fn top(&self) -> Option<&dyn Layer> {
        self.layers.last().map(|(_, layer)| layer.as_ref())
    }

    /// The top layer, if it is a `T`.
    pub fn top_as<T: Layer>(&self) -> Option<&T> {
        (self.top()? as &dyn Any).downcast_ref()
    }

    pub fn top_owner(&self) -> Option<Owner> {
        self.layers.last().map(|(owner, _)| *owner)
    }

    pub fn get_mut(&mut self, wanted: Owner) -> Option<&mut dyn Layer> {
        self.iter_mut().find(|(owner, _)| *owner == wanted).map(|(_, layer)| layer)
    }

    pub fn top_mut(&mut self) -> Option<(Owner, &mut dyn Layer)> {
        self.iter_mut().next_back()
    }

    pub fn iter_mut(&mut self) -> impl DoubleEndedIterator<Item = (Owner, &mut dyn Layer)> {
        self.layers.iter_mut().map(|(owner, layer)| (*owner, layer.as_mut()))
    }
}
