//! What an undo, a redo or the like would write, and the words for it. A plan holds an ordinary
//! change, so it can be previewed like any other and undone in its turn.

use std::collections::BTreeMap;

use fluent_bundle::FluentArgs;

use super::keep::Reason;
use super::record::{Cause, Origin};
use crate::locale::{self, Language, t};
use crate::plain;
use crate::workspace::checkpoint::Uncovered;
use crate::workspace::{Change, list};

/// What an undo, a redo or a rewind would write, and what it would leave alone.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RestorePlan {
    pub cause: Cause,
    pub origin: Origin,
    pub forced: bool,
    pub change: Change,
    /// Files that have been changed since at the same lines. Only a take-back has them in `change`.
    pub conflicts: Vec<String>,
    /// Databases that it cannot write, as a program has them open.
    pub in_use: Vec<String>,
    /// The files that it leaves as they are on purpose, by reason.
    pub kept: BTreeMap<Reason, Vec<String>>,
    /// The changes that no checkpoint covered, most important first.
    pub uncovered: Vec<Uncovered>,
    /// Further remarks for the user.
    pub notes: Vec<String>,
}

impl RestorePlan {
    /// A plan that writes nothing.
    pub fn nothing(cause: Cause) -> Self {
        Self { cause, ..Self::default() }
    }

    /// Why only a part of it could be written, as the end of a sentence for the command line.
    pub fn obstacle(&self) -> Option<String> {
        if !self.conflicts.is_empty() {
            return Some(t!("undo-obstacle-conflict", files = list(&self.conflicts)));
        }
        (!self.in_use.is_empty()).then(|| t!("undo-obstacle-in-use", files = list(&self.in_use)))
    }

    /// The start of the prompt of the turn that it is about.
    pub fn task(&self) -> String {
        plain::clip(&self.origin.task, 80).into()
    }

    /// A heading such as `Undo “fix the cart”`.
    pub fn title(&self) -> String {
        match self.cause {
            Cause::Undo => t!("undo-title", task = self.task()),
            Cause::Redo => t!("undo-title-redo", task = self.task()),
            Cause::Finish => t!("undo-title-finish", task = self.task()),
            Cause::Rewind => t!("undo-title-rewind", fork = &self.origin.task),
            _ => t!("undo-title-changes", task = self.task()),
        }
    }

    /// What the plan leaves alone and then its notes, a line each, for the user.
    pub fn caveats(&self) -> Vec<String> {
        [self.left_alone(locale::language()), self.notes.clone()].concat()
    }

    /// One line for each group of files that the plan leaves alone. The model gets them in English.
    pub fn left_alone(&self, language: Language) -> Vec<String> {
        let conflict = if self.cause == Cause::TakeBack { "edited" } else { "conflict" };
        let mut groups = vec![(conflict, "", &self.conflicts), ("in-use", "", &self.in_use)];
        for (reason, files) in &self.kept {
            let source = if let Reason::LastCopy(source) = reason { source } else { "" };
            groups.push((reason.as_ref(), source, files));
        }
        let uncovered = describe_uncovered(&self.uncovered, language);
        groups.push(("uncovered", "", &uncovered));
        let line = |(name, source, files): (&str, &str, &Vec<String>)| {
            let values = [("source", source), ("files", &list(files))];
            words(language, &format!("undo-left.{name}"), &values)
        };
        groups.into_iter().filter(|(.., files)| !files.is_empty()).map(line).collect()
    }
}

/// Formats a message that may go to the user in their language, or to the model in English.
pub(super) fn words(language: Language, id: &str, values: &[(&str, &str)]) -> String {
    language.format(id, Some(&FluentArgs::from_iter(values.iter().copied())))
}

/// A phrase for each of `changes`, such as `data.bin (removed or moved)`.
pub(super) fn describe_uncovered(changes: &[Uncovered], language: Language) -> Vec<String> {
    let describe = |Uncovered { kind, path, text }: &Uncovered| {
        let subject = path.as_ref().map(|path| path.as_str()).or(text.as_deref()).unwrap_or("");
        words(language, &format!("undo-uncovered.{}", kind.as_ref()), &[("path", subject)])
    };
    changes.iter().map(describe).collect()
}
