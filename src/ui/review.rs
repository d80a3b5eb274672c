//! A review under way: what has been decided so far, part by part. Nothing leaves it until the last
//! part is decided, so any decision can be changed until then.

use super::panes::prompt::Prompt;
use crate::bus::{
    Cause, Change, Choice, Decider, Decision, FileChange, Part, Proposal, RestorePlan, Rewind,
};

pub enum Subject {
    /// A proposal of the agent, with its id.
    Proposal(u64),
    /// A plan that the user asked for, and the rewind that it is part of, if any.
    Plan(Box<RestorePlan>, Option<Rewind>),
}

pub struct Review {
    pub subject: Subject,
    /// The proposal, with the user's edits and splits.
    pub proposal: Proposal,
    pub parts: Vec<Slot>,
    pub current: usize,
    /// Counts the edits and splits.
    pub revision: usize,
    pub entry: Option<Entry>,
    pub guarded: bool,
    /// The parts and the current one, as they were before keys that may turn out to be text.
    saved: Option<(Vec<Slot>, usize)>,
}

#[derive(Clone)]
pub struct Slot {
    pub part: Part,
    pub choice: Option<Choice>,
    edited: bool,
}

impl Slot {
    fn set(&mut self, choice: Choice) {
        self.choice = Some(if choice.takes() && self.edited { Choice::Edited } else { choice });
    }
}

/// Text that the user is typing about the current part.
pub struct Entry {
    pub purpose: Purpose,
    pub field: Prompt,
    /// Why the text was refused.
    pub error: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Comment,
    Hunk,
    Command,
    Prefix,
}

impl Review {
    pub fn of_proposal(id: u64, proposal: Proposal, guarded: bool) -> Self {
        Self { guarded, ..Self::new(Subject::Proposal(id), proposal) }
    }

    /// Creates the review of a plan. Changes that can be reverted are shown as they were made.
    pub fn of_plan(plan: RestorePlan, rewind: Option<Rewind>) -> Self {
        let shown = if plan.cause == Cause::TakeBack {
            plan.change.reversed()
        } else {
            plan.change.clone()
        };
        Self::new(Subject::Plan(Box::new(plan), rewind), Proposal::Change(shown))
    }

    fn new(subject: Subject, proposal: Proposal) -> Self {
        let mut parts = match &proposal {
            Proposal::Change(change) => change.parts(),
            Proposal::Command(_) | Proposal::Read { .. } => Vec::new(),
        };
        parts.resize(parts.len().max(1), Part { file: 0, hunk: 0 });
        let parts =
            parts.into_iter().map(|part| Slot { part, choice: None, edited: false }).collect();
        Self {
            subject,
            proposal,
            parts,
            current: 0,
            revision: 0,
            entry: None,
            guarded: false,
            saved: None,
        }
    }

    pub fn save(&mut self) {
        self.saved = Some((self.parts.clone(), self.current));
    }

    /// Takes back the moves and the choices since [`Self::save`].
    pub fn restore(&mut self) {
        if let Some(saved) = self.saved.take() {
            (self.parts, self.current) = saved;
        }
    }

    /// The id of the agent's proposal, if the review is of one.
    pub fn id(&self) -> Option<u64> {
        match self.subject {
            Subject::Proposal(id) => Some(id),
            Subject::Plan(..) => None,
        }
    }

    pub fn plan(&self) -> Option<&RestorePlan> {
        match &self.subject {
            Subject::Plan(plan, _) => Some(plan),
            Subject::Proposal(_) => None,
        }
    }

    /// Whether this is an undo or the like, which is applied whole or not at all.
    pub fn is_whole(&self) -> bool {
        self.plan().is_some_and(|plan| plan.cause != Cause::TakeBack)
    }

    pub fn change(&self) -> Option<&Change> {
        match &self.proposal {
            Proposal::Change(change) => Some(change),
            Proposal::Command(_) | Proposal::Read { .. } => None,
        }
    }

    pub fn part(&self) -> Part {
        self.parts[self.current].part
    }

    pub fn file(&self) -> Option<&FileChange> {
        self.change()?.files.get(self.part().file)
    }

    pub fn has_several_files(&self) -> bool {
        self.parts.first().map(|slot| slot.part.file)
            != self.parts.last().map(|slot| slot.part.file)
    }

    /// Decides the current part, and moves on to the next that is undecided.
    pub fn decide(&mut self, choice: Choice) {
        if self.is_whole() {
            return self.decide_rest(&choice);
        }
        self.parts[self.current].set(choice);
        let mut onwards = (self.current..self.parts.len()).chain(0..self.current);
        self.current =
            onwards.find(|&index| self.parts[index].choice.is_none()).unwrap_or(self.current);
    }

    pub fn decide_rest(&mut self, choice: &Choice) {
        for slot in self.parts.iter_mut().filter(|slot| slot.choice.is_none()) {
            slot.set(choice.clone());
        }
    }

    pub fn move_by(&mut self, by: isize) {
        self.current = self.current.saturating_add_signed(by).min(self.parts.len() - 1);
    }

    /// Moves to the first part of the next file, or of the previous one.
    pub fn move_by_file(&mut self, by: isize) {
        let first_of = |file| self.parts.partition_point(|slot| slot.part.file < file);
        self.current = match by {
            ..0 => first_of(self.parts[first_of(self.part().file).saturating_sub(1)].part.file),
            _ => Some(first_of(self.part().file + 1))
                .filter(|&next| next < self.parts.len())
                .unwrap_or(self.current),
        };
    }

    /// Splits the current hunk. Returns false if it is a single run of lines already.
    pub fn split(&mut self) -> bool {
        let Part { file, hunk } = self.part();
        let Proposal::Change(change) = &mut self.proposal else {
            return false;
        };
        let Some(count @ 2..) = change.files.get_mut(file).map(|file| file.split(hunk)) else {
            return false;
        };
        let piece = Slot { choice: None, ..self.parts[self.current].clone() };
        self.parts.splice(self.current..=self.current, vec![piece; count]);
        for (slot, part) in self.parts.iter_mut().zip(change.parts()) {
            slot.part = part;
        }
        self.revision += 1;
        true
    }

    /// What there is to edit of the current part: a name that tells its language, and its text.
    pub fn draft(&self) -> Option<(Purpose, String, String)> {
        match (&self.subject, &self.proposal) {
            (Subject::Plan(..), _) | (_, Proposal::Read { .. }) => None,
            (_, Proposal::Command(run)) => {
                Some((Purpose::Command, "command.sh".into(), run.command.clone()))
            }
            (_, Proposal::Change(_)) => {
                let file = self.file()?;
                Some((Purpose::Hunk, file.path.to_string(), file.draft(self.part().hunk)?))
            }
        }
    }

    /// Accepts the current part as `text`, in the place of its [`Self::draft`].
    pub fn redraft(&mut self, text: &str) -> Result<(), &'static str> {
        let Part { file, hunk } = self.part();
        let changes = match &mut self.proposal {
            Proposal::Command(run) => {
                let text = text.trim_end_matches(['\n', '\r']);
                std::mem::replace(&mut run.command, text.into()).trim_end() != text.trim_end()
            }
            Proposal::Change(change) => {
                let file = change.files.get_mut(file).ok_or("This has no text to edit.")?;
                let Some(edited) = file.redrafted(hunk, text)? else {
                    // It is back to what the file has.
                    self.decide(Choice::Rejected);
                    return Ok(());
                };
                std::mem::replace(file, edited).after != file.after
            }
            Proposal::Read { .. } => false,
        };
        self.parts[self.current].edited |= changes;
        self.revision += 1;
        self.decide(Choice::Accepted);
        Ok(())
    }

    /// The choice for each part, or `None` while one is undecided.
    pub fn choices(&self) -> Option<Vec<Choice>> {
        self.parts.iter().map(|slot| slot.choice.clone()).collect()
    }

    pub fn into_decision(self, id: u64, choices: Vec<Choice>) -> Decision {
        Decision::of_parts(id, Decider::User, choices, (self.revision > 0).then_some(self.proposal))
    }
}
