//! Which lines of which files the model has before it.
//!
//! Each [`ShownLines`] is kept in the entry that holds its text, so whatever takes an entry out of the
//! conversation takes those lines along. [`Conversation::known`] is only their sum.

use std::collections::HashMap;
use std::sync::Arc;

use super::shown::{ShownLines, Source};
use super::{Conversation, Entry, Step};
use crate::bus::{ProtocolChoice, Seen};

pub type Known = HashMap<String, Seen>;

impl Conversation {
    /// What the model knew as it wrote its latest reply: the results of that reply are yet to be sent.
    pub fn known_to_reply(&self) -> Arc<Known> {
        let is_result = |shown: &ShownLines| matches!(shown.source, Source::Result(_));
        match self.entries.last() {
            Some(Entry::Step(step)) if step.shown.iter().any(is_result) => {
                let earlier = &self.entries[..self.entries.len() - 1];
                let own = step.shown.iter().filter(|shown| !is_result(shown));
                Arc::new(self.sum(self.shown_lines(earlier).chain(own)))
            }
            _ => Arc::clone(&self.known),
        }
    }

    /// The files that the model has been shown, or has written, in this turn, and still knows whole.
    pub fn seen(&self) -> Vec<String> {
        let is_whole = |path: &&String| self.known.get(*path).is_some_and(Seen::is_whole);
        let paths = self.shown_in_turn().map(|shown| &shown.seen.path);
        paths.filter(is_whole).cloned().collect()
    }

    /// Whether the lines of `wanted` stand in this turn, in one piece and as they are now.
    pub fn shows(&self, wanted: &Seen) -> bool {
        self.shown_in_turn().any(|ShownLines { seen, source }| {
            !matches!(source, Source::Edited(_))
                && (&seen.path, &seen.hash) == (&wanted.path, &wanted.hash)
                && seen.lines.start <= wanted.lines.start
                && wanted.lines.end <= seen.lines.end
        })
    }

    /// Takes in a `seen` event, which follows the event that has its text or, for a result, precedes it.
    pub(super) fn add_shown(&mut self, seen: &Seen) {
        let mut shown = ShownLines { seen: seen.clone(), source: self.source.clone() };
        if let Source::Edited(base) = &mut shown.source {
            *base = self.known.get(&seen.path).map(|earlier| earlier.hash.clone());
        }
        let holder = match shown.source {
            Source::Briefing => self.entries.iter_mut().rfind(|entry| entry.is_prompt()),
            Source::Elsewhere => None,
            _ => self.entries.last_mut(),
        };
        let held = match holder {
            Some(Entry::Prompt(prompt)) => &mut prompt.shown,
            Some(Entry::Step(step)) => &mut step.shown,
            Some(Entry::Summary(_)) | None => return,
        };
        if !matches!(shown.source, Source::Result(_)) {
            learn(Arc::make_mut(&mut self.known), &shown);
        }
        held.push(shown);
    }

    /// Takes in the lines that the result of the latest call shows.
    pub(super) fn add_shown_by_result(&mut self) {
        let Some(Entry::Step(step)) = self.entries.last() else { return };
        let latest = Source::Result(step.exchanges.len().saturating_sub(1));
        for shown in step.shown_lines().filter(|shown| shown.source == latest) {
            learn(Arc::make_mut(&mut self.known), shown);
        }
    }

    /// Adds `known` up anew, after text has left the conversation.
    pub(super) fn recompute_known(&mut self) {
        self.known = Arc::new(self.sum(self.shown_lines(&self.entries)));
    }

    /// Forgets `shown_lines`, which have left the conversation as if the model had never had their text.
    pub(super) fn forget(&mut self, shown_lines: &[ShownLines]) {
        for shown in shown_lines {
            Arc::make_mut(&mut self.known).remove(&shown.seen.path);
        }
        if !shown_lines.is_empty() {
            self.recompute_known();
        }
    }

    /// Adds `shown_lines` up. A file whose text is gone keeps its hash, with no lines: a later change
    /// to it is still noticed.
    fn sum<'a>(&self, shown_lines: impl Iterator<Item = &'a ShownLines>) -> Known {
        let mut known = Known::new();
        for shown in shown_lines {
            learn(&mut known, shown);
        }
        for (path, seen) in self.known.iter() {
            known.entry(path.clone()).or_insert_with(|| Seen { lines: 0..0, ..seen.clone() });
        }
        known
    }

    fn shown_in_turn(&self) -> impl Iterator<Item = &ShownLines> {
        let start = self.entries.iter().rposition(Entry::is_prompt);
        self.shown_lines(&self.entries[start.unwrap_or(0)..])
    }

    /// Those of `entries` whose text goes with the next request, in order.
    fn shown_lines<'a>(
        &self,
        entries: &'a [Entry],
    ) -> impl Iterator<Item = &'a ShownLines> + use<'a> {
        let protocol = self.model.as_ref().and_then(|model| ProtocolChoice::named(&model.protocol));
        let sends_briefings = protocol != Some(ProtocolChoice::Native);
        let of_entry = |entry: &'a Entry| {
            let of_prompt = entry.try_as_prompt_ref().into_iter().flat_map(|prompt| &prompt.shown);
            of_prompt.chain(entry.try_as_step_ref().into_iter().flat_map(Step::shown_lines))
        };
        let all = entries.iter().flat_map(of_entry);
        all.filter(move |shown| sends_briefings || shown.source != Source::Briefing)
    }
}

impl Step {
    /// Returns the lines that it shows, without those of a call that broke off before its result.
    fn shown_lines(&self) -> impl Iterator<Item = &ShownLines> {
        self.shown.iter().filter(|shown| match shown.source {
            Source::Result(index) => {
                self.exchanges.get(index).is_some_and(|exchange| exchange.is_ok())
            }
            _ => true,
        })
    }
}

/// Notes that only the first `kept` lines are left of the text of `source`.
pub(super) fn shorten(shown_lines: &mut [ShownLines], source: &Source, kept: usize) {
    for ShownLines { seen, .. } in shown_lines.iter_mut().filter(|shown| shown.source == *source) {
        seen.lines.end = seen.lines.end.min(seen.lines.start.saturating_add(kept));
    }
}

/// Adds `shown` to `known`. Parts of one version of a file add up, as far as they touch.
fn learn(known: &mut Known, shown: &ShownLines) {
    let mut seen = shown.seen.clone();
    let earlier = known.get(&seen.path);
    if let Source::Edited(base) = &shown.source
        && !earlier
            .is_some_and(|earlier| earlier.is_whole() && Some(&earlier.hash) == base.as_ref())
    {
        seen.lines = 0..0;
    }
    if let Some(Seen { lines, .. }) = earlier.filter(|earlier| earlier.hash == seen.hash) {
        let touch = seen.lines.start <= lines.end && lines.start <= seen.lines.end;
        seen.lines = match touch {
            true => lines.start.min(seen.lines.start)..lines.end.max(seen.lines.end),
            false => std::cmp::max_by_key(lines.clone(), seen.lines, ExactSizeIterator::len),
        };
    }
    known.insert(seen.path.clone(), seen);
}
