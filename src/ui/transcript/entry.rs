//! What one line of the trace stands for: a call with the sections around it, or a step with no call.

use std::ops::Range;

use super::{Call, Kind, Section, Standing, Step, Transcript};

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub step: &'a Step,
    pub step_index: usize,
    /// Which of its step's entries it is, counted from 0.
    pub place: usize,
    pub call: Option<Call<'a>>,
}

impl<'a> Entry<'a> {
    pub fn sections(self) -> &'a [Section] {
        let all = &self.step.sections;
        let before = |place| all.partition_point(|section| section.place < place);
        &all[before(self.place)..before(self.place + 1)]
    }

    /// Whether it has `text`, which is in lower case.
    pub fn contains(self, text: &str) -> bool {
        let mut sections = self.sections().iter().filter(|section| section.kind != Kind::Raw);
        sections.any(|section| section.text().to_lowercase().contains(text))
    }

    /// Whether the user's, the model's or a tool's words in it have `text`, as a search of sessions goes by those.
    fn says(self, text: &str) -> bool {
        let task = self.step.task.iter().filter(|_| self.place == 0).cloned();
        let is_said = |section: &&Section| !matches!(section.kind, Kind::Raw | Kind::Context);
        let mut texts = task.chain(self.sections().iter().filter(is_said).map(Section::text));
        texts.any(|own| own.to_lowercase().contains(text))
    }

    /// Whether its call or its tests failed, its reply could not be used, or its request failed.
    pub fn has_error(self) -> bool {
        self.call.is_some_and(|call| matches!(call.standing(), Standing::Bad | Standing::Doubtful))
            || self.sections().iter().any(Section::is_error)
    }
}

impl Transcript {
    pub fn entry_count(&self) -> usize {
        self.steps.last().map_or(0, |last| last.first_entry + last.entry_count())
    }

    /// Returns the entry with this index among those of the whole session.
    pub fn entry(&self, index: usize) -> Option<Entry<'_>> {
        let step_index =
            self.steps.partition_point(|step| step.first_entry <= index).checked_sub(1)?;
        let step = self.steps.get(step_index)?;
        let place = Some(index - step.first_entry).filter(|&place| place < step.entry_count())?;
        Some(Entry { step, step_index, place, call: self.call(step_index, place) })
    }

    /// Finds the first entry that has one of `texts`, of which an earlier one is better. Returns it and that text.
    pub fn find_hit(&self, texts: &[String]) -> Option<(usize, String)> {
        texts.iter().filter(|text| !text.is_empty()).map(|text| text.to_lowercase()).find_map(
            |text| {
                let says =
                    |&index: &usize| self.entry(index).is_some_and(|entry| entry.says(&text));
                Some(((0..self.entry_count()).find(says)?, text))
            },
        )
    }

    /// Returns the indices of the entries of the step with this index.
    pub fn entries_of(&self, step: usize) -> Range<usize> {
        let range = |step: &Step| step.first_entry..step.first_entry + step.entry_count();
        self.steps.get(step).map_or(0..0, range)
    }

    /// Returns a call, by the index of its step and its place in that.
    pub fn call(&self, step: usize, place: usize) -> Option<Call<'_>> {
        let call = self.timeline.steps().get(step)?.calls.get(place)?;
        let is_open = self.timeline.open_call().is_some_and(|open| std::ptr::eq(open, call));
        Some(Call { call, facts: self.steps.get(step)?.calls.get(place)?, is_open })
    }
}
