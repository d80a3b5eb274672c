//! Marks the work that has been undone. No event says so, so the marks come from the ledger.

use super::{Proposed, Timeline};
use crate::bus::{Change, Event, Fate, Undone};

impl Timeline {
    /// Returns the sessions that its steps were taken in: those that it was forked from, and then its own.
    pub fn sessions(&self) -> Vec<String> {
        self.forks.iter().map(|(_, id)| id).chain(&self.id).cloned().collect()
    }

    /// Returns the session in which the step with this index was taken.
    pub fn session_of(&self, index: usize) -> Option<&String> {
        let fork = self.forks.iter().find(|(steps, _)| index < *steps);
        fork.map(|(_, id)| id).or(self.id.as_ref())
    }

    /// Gives each proposal that wrote something its fate, in place of any that it had.
    pub fn mark(&mut self, undone: &Undone) {
        for index in 0..self.steps.len() {
            let Some(session) = self.session_of(index).cloned() else { continue };
            let step = &mut self.steps[index];
            for proposed in step.calls.iter_mut().flat_map(|call| &mut call.proposals) {
                let files = changes(proposed).flat_map(|change| &change.files);
                let files = files.filter(|file| !file.is_folder());
                proposed.fate =
                    Fate::of(files.map(|file| undone.fate(&session, step.number, file)));
            }
        }
    }
}

/// Returns all that was written because of `proposed`.
fn changes(proposed: &Proposed) -> impl Iterator<Item = &Change> {
    proposed.written().into_iter().chain(proposed.side_effects().filter_map(Event::change))
}
