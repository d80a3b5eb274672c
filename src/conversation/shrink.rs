//! The ways to make a conversation smaller: to mask old reasoning and old results, and to put notes in
//! place of old steps.

use std::collections::HashMap;

use serde_json::Value;

use super::knowledge::shorten;
use super::{Conversation, Curation, Entry, Exchange, Prompt, Source, Step, users_words};
use crate::bus::{Item, is_masked};
use crate::model::without_reasoning;
use crate::plain;
use crate::tools::ToolKind;

/// How much of the feedback on a reply is left once it is masked.
const MASKED_BYTES: usize = 240;
/// How much of the end of a command's output is always left. A test run has its verdict there.
const END_BYTES: usize = 160;

impl Conversation {
    /// How many entries lie at or before step `through`.
    pub fn extent(&self, through: u32) -> usize {
        let reached = |entry: &Entry| entry.step().is_some_and(|step| step.number <= through);
        self.entries.iter().rposition(reached).map_or(0, |last| last + 1)
    }

    /// Drops the reasoning of the steps up to `through` and, `with_signatures`, all else that their
    /// server has wanted back.
    pub(super) fn mask_reasoning(&mut self, through: u32, with_signatures: bool) {
        let mut edited = false;
        for step in self.entries.iter_mut().filter_map(Entry::try_as_step_mut) {
            step.prefix_changed |= edited;
            if step.number <= through {
                let kept =
                    if with_signatures { Value::Null } else { without_reasoning(&step.opaque) };
                edited |= kept != step.opaque;
                step.opaque = kept;
                step.reasoning_tokens = 0;
            }
        }
    }

    pub(super) fn mask(&mut self, through: u32, keep: usize) {
        let extent = self.extent(through);
        let (mut edited, mut is_detached) = (false, false);
        // The pictures of the latest prompt are a part of the task, so they stay.
        let task = self.entries.iter().rposition(Entry::is_prompt);
        for (index, entry) in self.entries.iter_mut().enumerate() {
            match entry {
                Entry::Prompt(prompt) if index < extent => {
                    let (had_attachments, had_briefing) = prompt.drop_files();
                    is_detached |= had_attachments;
                    edited |= is_detached || had_briefing;
                }
                Entry::Step(step) => {
                    step.prefix_changed |= edited;
                    edited |= index < extent && step.mask(keep, &mut self.outputs, &self.curation);
                }
                Entry::Prompt(_) | Entry::Summary(_) => {}
            }
            edited |=
                index < extent && keep == 0 && Some(index) != task && entry.mask_pictures(u32::MAX);
        }
        if is_detached {
            self.instructions.forget_attached();
        }
        self.recompute_known();
    }

    pub(super) fn summarise(&mut self, through: u32, text: &str, room: usize) {
        self.keep_answers(self.extent(through));
        let mut later = self.entries.split_off(self.extent(through));
        let latest_notices = match self.entries.last_mut() {
            Some(Entry::Step(step)) => std::mem::take(&mut step.notices),
            _ => Vec::new(),
        };
        let goes_on = !later.iter().any(Entry::is_prompt);
        self.entries.retain(Entry::is_prompt);
        self.mask_pictures(u32::MAX);
        for prompt in self.prompts_mut() {
            prompt.detach();
            // They would stand ahead of the notes on the steps that they are about.
            prompt.notices.clear();
        }
        self.instructions.forget_attached();
        users_words::fit(self.prompts_mut().collect(), through, goes_on, room);
        self.entries.retain(|entry| {
            entry
                .try_as_prompt_ref()
                .is_some_and(|prompt| !prompt.text.is_empty() || !prompt.sequel().is_empty())
        });
        for step in later.iter_mut().filter_map(Entry::try_as_step_mut) {
            step.prefix_changed = true;
        }
        // These are too important to be left to the notes.
        let mut text = text.to_owned();
        text.extend((!self.plan.is_empty()).then_some("\n\nYour plan:"));
        text.extend(self.plan.iter().map(|goal| format!("\n{}", goal.describe())));
        text.extend(latest_notices.iter().map(|notice| format!("\n\n{notice}")));
        text.extend(self.curation.kept_through(through));
        self.entries.push(Entry::Summary(text));
        self.entries.append(&mut later);
        self.recompute_known();
    }
}

impl Prompt {
    /// Drops all that goes with its text, and says whether there were any attachments and any briefing.
    pub(super) fn drop_files(&mut self) -> (bool, bool) {
        self.shown.clear();
        let briefing = self.briefing.as_mut().map(|briefing| {
            briefing.shown.clear();
            std::mem::take(&mut briefing.text)
        });
        (self.detach(), briefing.is_some_and(|text| !text.is_empty()))
    }

    /// Drops the files and the output that went ahead of it, and says whether there were any.
    fn detach(&mut self) -> bool {
        self.shown.retain(|shown| shown.source != Source::Attachment);
        let (attached, reports) =
            (std::mem::take(&mut self.attached), std::mem::take(&mut self.reports));
        !attached.is_empty() || !reports.is_empty()
    }
}

impl Step {
    /// Cuts each long result to `keep` bytes, and says whether anything was masked.
    fn mask(
        &mut self,
        keep: usize,
        outputs: &mut HashMap<String, String>,
        curation: &Curation,
    ) -> bool {
        let mut edited = false;
        let is_long = |exchange: &Exchange| {
            is_masked(exchange.result.len(), keep)
                && (keep > 0 || exchange.kind() != Some(ToolKind::Ask))
        };
        let is_pinned = |index: usize| {
            curation
                .pinned
                .contains_key(&Item::Result { step: self.number, call: index as u32 + 1 })
        };
        for (index, exchange) in self
            .exchanges
            .iter_mut()
            .enumerate()
            .filter(|(index, exchange)| is_long(exchange) && !is_pinned(*index))
        {
            let (heading, end) = exchange.ends(keep);
            // The first line names the file, and the last one is cut. More lead an edited call's result.
            let kept = heading.matches('\n').count().saturating_sub(1);
            let kept = if exchange.edited.is_some() { 0 } else { kept };
            shorten(&mut self.shown, &Source::Result(index), kept);
            // Running a command again is no way to read what it said.
            let path = format!("output:{}.{}", self.number, index + 1);
            let is_saved = exchange.decision.is_some()
                || matches!(exchange.kind(), Some(ToolKind::Job | ToolKind::Subagent));
            let way_back = if is_saved {
                format!("read_file with the path {path} shows it")
            } else if keep > 0 {
                let lines = heading.lines().count().saturating_sub(1);
                format!("that was {lines} lines, so ask for the rest in smaller parts")
            } else {
                "repeat the call to see it".into()
            };
            let note = format!(
                "\n[The {} is masked; {way_back}.]",
                if end.is_empty() { "rest" } else { "middle" }
            );
            exchange.masked = Some(heading.len()..heading.len() + note.len());
            let whole = std::mem::replace(&mut exchange.result, format!("{heading}{note}{end}"));
            edited |= whole != exchange.result;
            if is_saved {
                outputs.entry(path).or_insert(whole);
            }
        }
        let told = self.feedback.iter_mut().enumerate();
        for (index, told) in told.filter(|(_, told)| told.len() > 2 * MASKED_BYTES) {
            shorten(&mut self.shown, &Source::Feedback(index), 0);
            *told = plain::clip(told.lines().next_back().unwrap_or(""), MASKED_BYTES).into();
            edited = true;
        }
        edited
    }
}

impl Exchange {
    /// The start and the end that are left of the result, if it is cut to `keep` bytes. The end has its
    /// own line break. The text of a file keeps only its start, as the model reads on from there.
    fn ends(&self, keep: usize) -> (String, String) {
        let note = self.masked.clone().filter(|note| self.result.get(note.clone()).is_some());
        let (start, end) = note.map_or((&*self.result, &*self.result), |note| {
            (&self.result[..note.start], &self.result[note.end..])
        });
        let is_output = self.kind().is_none_or(ToolKind::runs_program);
        let room = match keep {
            _ if self.kind().is_some_and(ToolKind::only_looks) => 0,
            0 if !is_output => 0,
            _ => (keep * 2 / 3).max(END_BYTES),
        };
        let heading = match keep.saturating_sub(room) {
            bytes if keep == 0 || room > 0 && bytes < 100 => {
                plain::clip(start.lines().next().unwrap_or(""), 100)
            }
            bytes => plain::clip(start, bytes),
        };
        let (whole, tail) = (end.trim_end(), plain::tail(end.trim_end(), room));
        let lines = tail
            .split_once('\n')
            .filter(|_| tail.len() < whole.len())
            .map_or(tail, |(_, lines)| lines);
        let end = lines.trim_start_matches('\n');
        (heading.into(), if end.is_empty() { String::new() } else { format!("\n{end}") })
    }
}
