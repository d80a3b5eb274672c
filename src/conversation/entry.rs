//! The items that a conversation is a list of.

use super::reports::Reports;
use super::shown::ShownLines;
use super::step::Step;
use crate::bus::{Briefing, PlacedPicture};

/// One item of a conversation.
#[derive(Clone, strum::EnumIs, strum::EnumTryAs)]
pub enum Entry {
    Prompt(Prompt),
    /// The notes that stand in place of steps that are gone.
    Summary(String),
    Step(Step),
}

/// What the user asked for, with all that goes with it.
#[derive(Clone, Default)]
pub struct Prompt {
    pub text: String,
    /// The number of the step that follows it.
    pub first_step: u32,
    pub briefing: Option<Briefing>,
    /// The files and instructions that go ahead of it.
    pub(super) attached: String,
    pub pictures: Vec<PlacedPicture>,
    pub(super) reports: Reports,
    /// Notes on undos and redos, which follow it.
    pub notices: Vec<String>,
    pub(super) shown: Vec<ShownLines>,
    /// What the user has said in the course of its turn.
    pub(super) additions: Vec<Addition>,
    /// The model's answer to it, if that has been summarised and the next prompt may refer to it.
    pub(super) answer: String,
}

/// A message, a comment in a review, or the answer to a question.
#[derive(Clone)]
pub(super) struct Addition {
    /// The step that it came in or after.
    pub step: u32,
    pub text: String,
    /// Whether that step is gone, so that it goes with the prompt.
    pub is_shown: bool,
}

impl Prompt {
    /// The output of the user's own commands, and what is attached.
    pub fn preface(&self) -> String {
        self.reports.text() + &self.attached
    }

    /// What a summary has kept of its turn word for word.
    pub fn sequel(&self) -> String {
        let shown = self.additions.iter().filter(|addition| addition.is_shown);
        let answer =
            (!self.answer.is_empty()).then(|| format!("\n\n(You answered: {})", self.answer));
        shown.map(|addition| format!("\n\n{}", addition.text)).chain(answer).collect()
    }

    /// Whether `path` is attached as a picture, and so is named to be looked at and not to be changed.
    pub fn has_picture(&self, path: &str) -> bool {
        self.pictures.iter().any(|placed| placed.picture.name == path)
    }
}

impl Entry {
    /// The step, if this is one and it is not empty.
    pub fn step(&self) -> Option<&Step> {
        self.try_as_step_ref().filter(|step| !step.is_empty())
    }
}
