//! The views that open over the main screen, and the stack that holds them.

pub mod bisect;
pub mod blame;
pub mod browser;
pub mod comparison;
pub mod cost;
pub mod extensions;
pub mod help;
pub mod inspector;
pub mod jobs;
pub mod menu;
pub mod profiler;
pub mod rewrite;
pub mod samples;
pub mod search;
pub mod setup;
pub mod trust;

use std::any::Any;

use super::keymap::{Keymap, shared};
use super::layer::{Context, Effect, Layer, Owner};
use super::text::{Motion, Styled};
use super::theme;
use crate::bus::Event;

/// The keymaps of all layers, which the user's own keys are checked against.
#[rustfmt::skip]
pub static KEYMAPS: &[&Keymap] = &[
    &shared::READER, &browser::KEYMAP, &browser::DELETING, &help::KEYMAP, &inspector::KEYMAP, &jobs::LIST,
    &jobs::ATTACHED, &menu::KEYMAP, &rewrite::KEYMAP, &search::TYPING, &search::CONFIRMED, &setup::KEYMAP,
    &setup::WITHOUT_MODEL, &trust::KEYMAP, &blame::KEYMAP, &profiler::KEYMAP, &samples::ASKING, &samples::KEYMAP,
];

/// The title of a layer, with a quieter note after it.
fn titled(title: String, note: String) -> Styled {
    Styled::new(&title, theme::STRONG).and(&format!("  {note}"), theme::DIM)
}

/// The item that `motion` selects in a list of `count`, starting at `selected`.
fn moved(selected: usize, motion: Motion, count: usize) -> usize {
    let wanted = match motion {
        Motion::Rows(rows) => selected.saturating_add_signed(rows),
        Motion::Pages(pages) => selected.saturating_add_signed(pages * 10),
        Motion::Top => 0,
        Motion::Bottom => count,
    };
    wanted.min(count.saturating_sub(1))
}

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

    pub fn top_mut(&mut self) -> Option<(Owner, &mut dyn Layer)> {
        self.layers.last_mut().map(|(owner, layer)| (*owner, layer.as_mut()))
    }

    pub fn get_mut(&mut self, wanted: Owner) -> Option<&mut dyn Layer> {
        self.layers.iter_mut().find(|(owner, _)| *owner == wanted).map(|(_, layer)| layer.as_mut())
    }

    /// Shows every layer an event from the agent, and returns what they ask for.
    pub fn update(&mut self, event: &Event, context: Context) -> Vec<(Owner, Effect)> {
        let layers = self.layers.iter_mut();
        layers.filter_map(|(owner, layer)| Some((*owner, layer.update(event, context)?))).collect()
    }
}
