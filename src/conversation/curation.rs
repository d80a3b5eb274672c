//! What the user has taken out of the conversation, or wants kept in it.

use std::collections::{BTreeMap, BTreeSet};

use super::instructions::InstructionFile;
use super::knowledge::shorten;
use super::{Conversation, Entry, Source};
use crate::bus::{Intervention, Item, Reply};

const LEFT_OUT: &str = "[This result has been left out.]";

#[derive(Clone, Default)]
pub struct Curation {
    pub dropped: BTreeSet<Item>,
    /// The results that no masking cuts, each as a summary is to give it.
    pub pinned: BTreeMap<Item, String>,
    /// The sample that stands for the next reply.
    pub sample: Option<Reply>,
}

impl Curation {
    /// The pinned results of the steps up to `through`, to follow a summary of those.
    pub(super) fn kept_through(&self, through: u32) -> impl Iterator<Item = &str> {
        let is_gone =
            move |item: &Item| matches!(item, Item::Result { step, .. } if *step <= through);
        self.pinned.iter().filter(move |(item, _)| is_gone(item)).map(|(_, text)| text.as_str())
    }
}

impl Conversation {
    /// The files of instructions that are a part of the system prompt.
    pub fn standing_instructions(&self) -> impl Iterator<Item = &InstructionFile> {
        let is_dropped = |path: &String| {
            self.curation.dropped.contains(&Item::Instructions { path: path.clone() })
        };
        self.instructions.files.iter().filter(move |file| !file.nested && !is_dropped(&file.path))
    }

    /// The map that goes with the next request.
    pub fn map(&self) -> Option<&String> {
        self.instructions.map.as_ref().filter(|_| !self.curation.dropped.contains(&Item::Map))
    }

    pub(super) fn curate(&mut self, intervention: &Intervention) {
        match intervention {
            Intervention::Drop { item } => self.drop_item(item),
            Intervention::Pin { item, on: false } => _ = self.curation.pinned.remove(item),
            Intervention::Pin { item: item @ Item::Result { step, call }, on: true } => {
                let own = self.all_steps().find(|own| own.number == *step);
                let exchange =
                    own.and_then(|own| own.exchanges.get((*call as usize).checked_sub(1)?));
                let text = exchange.map(|it| {
                    format!(
                        "\n\nThe result of {} {}:\n{}",
                        it.call.name,
                        crate::plain::clip(&it.call.arguments, 200),
                        it.result
                    )
                });
                self.curation.pinned.extend(text.map(|text| (item.clone(), text)));
            }
            Intervention::Sample { reply } => self.curation.sample = Some((**reply).clone()),
            _ => {}
        }
    }

    fn drop_item(&mut self, item: &Item) {
        self.curation.pinned.remove(item);
        self.curation.dropped.insert(item.clone());
        let mut is_behind = matches!(item, Item::Instructions { .. } | Item::Map);
        for entry in &mut self.entries {
            match (entry, item) {
                (Entry::Step(own), _) if is_behind => own.prefix_changed = true,
                (Entry::Step(own), Item::Result { step, call }) if own.number == *step => {
                    let index = (*call as usize).wrapping_sub(1);
                    let Some(exchange) = own.exchanges.get_mut(index) else { return };
                    (exchange.result, exchange.masked) = (LEFT_OUT.into(), None);
                    exchange.pictures.clear();
                    shorten(&mut own.shown, &Source::Result(index), 0);
                    is_behind = true;
                }
                (Entry::Prompt(prompt), Item::Attachments { step })
                    if prompt.first_step == *step =>
                {
                    prompt.drop_files();
                    prompt.pictures.clear();
                    is_behind = true;
                }
                _ => {}
            }
        }
        if matches!(item, Item::Attachments { .. }) {
            self.instructions.forget_attached();
        }
        self.recompute_known();
    }
}
