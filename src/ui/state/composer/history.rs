//! The prompts that were sent in this project.

use std::collections::HashSet;

use crate::ui::panes::prompt::Prompt;

#[derive(Default)]
pub struct History {
    /// The prompts, with the latest last.
    prompts: Vec<String>,
    /// The index of the prompt that is shown, and what was typed before it was recalled.
    recalled: Option<(usize, String)>,
}

impl History {
    pub fn new(prompts: Vec<String>) -> Self {
        Self { prompts, recalled: None }
    }

    /// Adds a prompt, unless it repeats the latest. Returns whether it was added.
    pub fn add(&mut self, text: &str) -> bool {
        let is_new = self.prompts.last().is_none_or(|last| last != text);
        self.prompts.extend(is_new.then(|| text.into()));
        is_new
    }

    /// Whether `prompt` shows a recalled prompt that has not been edited.
    pub fn is_shown_in(&self, prompt: &Prompt) -> bool {
        self.recalled.as_ref().is_some_and(|(index, _)| self.prompts[*index] == prompt.text())
    }

    /// The text that a recalled prompt has displaced.
    pub fn displaced(&self) -> Option<&String> {
        self.recalled.as_ref().map(|(_, displaced)| displaced)
    }

    pub fn take_displaced(&mut self) -> Option<String> {
        self.recalled.take().map(|(_, displaced)| displaced)
    }

    /// Puts an earlier or a later prompt into `prompt`. Returns false if there is none.
    pub fn recall(&mut self, by: isize, prompt: &mut Prompt) -> bool {
        let from = self.recalled.as_ref().map_or(self.prompts.len(), |(index, _)| *index);
        let Some(to) = from.checked_add_signed(by).filter(|&to| to <= self.prompts.len()) else {
            return false;
        };
        // An edit of a recalled prompt is not lost either.
        let edited = (!self.is_shown_in(prompt)).then(|| prompt.text());
        let parts = self.take_displaced().into_iter().chain(edited);
        let displaced = Vec::from_iter(parts.filter(|text| !text.is_empty())).join("\n");
        prompt.set(self.prompts.get(to).unwrap_or(&displaced));
        self.recalled = (to < self.prompts.len()).then_some((to, displaced));
        true
    }

    /// The distinct prompts that contain every word of `typed`, with the latest first.
    pub fn search(&self, typed: &str) -> impl Iterator<Item = &String> {
        let (typed, mut seen) = (typed.to_lowercase(), HashSet::new());
        self.prompts.iter().rev().filter(move |&text| {
            let lower = text.to_lowercase();
            typed.split_whitespace().all(|word| lower.contains(word)) && seen.insert(text)
        })
    }
}
