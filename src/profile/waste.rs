//! Finds the results that show a file as it no longer is, or that the model had already.

use std::collections::{HashMap, HashSet};

use crate::bus::{Event, Item, Seen, Share};
use crate::conversation::{Conversation, Exchange};
use crate::tools::ToolKind;

/// A result that is shorter than this may well come twice, and costs next to nothing.
const SMALLEST_REPEAT: usize = 200;

#[derive(Default)]
pub struct Reads {
    /// For each file, the hash that it was last seen with, and the results that show that version.
    fresh: HashMap<String, (String, Vec<Item>)>,
    /// The step since which each result has been stale.
    stale: HashMap<Item, u32>,
    repeated: HashSet<Item>,
    /// Whether the model had all the lines that the open call has shown, once that has shown any.
    had_all: Option<bool>,
}

impl Reads {
    pub fn mark(&self, share: &mut Share) {
        let Some(item) = &share.item else { return };
        share.stale_since = self.stale.get(item).copied();
        share.is_repeated = self.repeated.contains(item);
    }

    /// Takes an event that `conversation` does not have yet.
    pub fn apply(&mut self, event: &Event, conversation: &Conversation) {
        let step = conversation.latest.step;
        let call = conversation.turn().next().map_or(0, |step| step.exchanges.len() as u32);
        let item = Item::Result { step, call };
        let is_read = |exchange: &Exchange| exchange.kind().is_some_and(ToolKind::only_looks);
        match event {
            Event::Action(_) => self.had_all = None,
            Event::Changed { change, .. } => {
                change.files.iter().for_each(|file| self.outdate(file.path.as_str(), step))
            }
            Event::Seen(seen) => {
                if self.fresh.get(&seen.path).is_some_and(|(hash, _)| *hash != seen.hash) {
                    self.outdate(&seen.path, step);
                }
                if conversation.exchange().is_some_and(is_read) {
                    let had =
                        conversation.known.get(&seen.path).is_some_and(|known| covers(known, seen));
                    self.had_all = Some(had && self.had_all != Some(false));
                    let fresh = self.fresh.entry(seen.path.clone());
                    fresh.or_insert((seen.hash.clone(), Vec::new())).1.push(item);
                }
            }
            Event::Observation(observation) if observation.text.len() >= SMALLEST_REPEAT => {
                let text = observation.text.read();
                let mut earlier = conversation.all_steps().flat_map(|step| &step.exchanges);
                if self.had_all == Some(true) || earlier.any(|exchange| exchange.result == text) {
                    self.repeated.insert(item);
                }
            }
            _ => {}
        }
    }

    fn outdate(&mut self, path: &str, step: u32) {
        let reads = self.fresh.remove(path).into_iter().flat_map(|(_, reads)| reads);
        self.stale.extend(reads.map(|item| (item, step)));
    }
}

fn covers(known: &Seen, seen: &Seen) -> bool {
    known.hash == seen.hash
        && known.lines.start <= seen.lines.start
        && seen.lines.end <= known.lines.end
}
