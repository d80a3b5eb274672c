//! The queue of reviews. Only the first is shown, and its keys count only once the gate is open.

use std::collections::VecDeque;
use std::time::Instant;

use super::gate::Gate;
use crate::bus::{Cause, Choice, Command, Proposal, Query, RestorePlan};
use crate::shell::{self, Prefix};
use crate::ui::keymap::{KeyAction, ReviewAction};
use crate::ui::layer::Effect;
use crate::ui::layers::menu;
use crate::ui::panes::Seen;
use crate::ui::panes::prompt::{Prompt, Typed};
use crate::ui::review::{Entry, Purpose, Review, Subject};
use crate::ui::transcript::Tone;

pub struct Approvals {
    queue: VecDeque<Review>,
    /// The gate of the first review.
    gate: Gate,
    dry_run: bool,
    /// The last key would have dropped decisions, and the user has been warned.
    has_warned: bool,
}

impl Approvals {
    pub fn new(dry_run: bool) -> Self {
        Self { queue: VecDeque::new(), gate: Gate::Shut, dry_run, has_warned: false }
    }

    pub fn current(&self) -> Option<&Review> {
        self.queue.front()
    }

    pub fn gate(&self) -> Gate {
        self.gate
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// Notes a key or a paste, which stops the gate from opening by itself.
    pub fn disturb(&mut self) {
        self.gate.disturb();
    }

    pub fn open_gate(&mut self) {
        self.gate.open();
    }

    /// Takes in what a frame showed of the review.
    pub fn drawn(&mut self, seen: &Seen, is_prompt_empty: bool, now: Instant) {
        let Some(review) = self.queue.front_mut() else {
            return;
        };
        review.current = seen.nearest_part.unwrap_or(review.current);
        match seen.is_too_small {
            true => self.gate = Gate::Unseen,
            false => self.gate.drawn(seen.shows_diff, is_prompt_empty, now),
        }
    }

    /// Queues a review. It replaces one of the same proposal, and any that the user opened.
    /// Returns whether it is now the current one.
    pub fn push(&mut self, review: Review) -> bool {
        let stays = |other: &Review| other.id().is_some() && other.id() != review.id();
        if self.current().is_none_or(|current| !stays(current)) {
            self.gate = Gate::Fresh;
        }
        self.queue.retain(stays);
        self.queue.push_back(review);
        self.queue.len() == 1
    }

    /// Drops the review of a proposal that has been decided.
    pub fn remove(&mut self, id: u64) -> Option<Effect> {
        let index = self.queue.iter().position(|review| review.id() == Some(id))?;
        self.queue.remove(index);
        (index == 0).then(|| self.advance())
    }

    pub fn clear(&mut self) -> Effect {
        self.queue.clear();
        self.advance()
    }

    /// Sets the gate for the next review, after the current one has left the queue.
    fn advance(&mut self) -> Effect {
        let next = if self.queue.is_empty() { Gate::Shut } else { Gate::Fresh };
        self.has_warned = false;
        Effect::ReviewEnded { had_keyboard: std::mem::replace(&mut self.gate, next) == Gate::Open }
    }

    /// Whether to warn instead of doing `action`: the first time in a row that it would drop decisions.
    pub fn warns_of(&mut self, action: KeyAction) -> bool {
        let mut parts = self.current().into_iter().flat_map(|review| &review.parts);
        let drops = matches!(action, KeyAction::Cancel | KeyAction::Quit)
            && parts.any(|part| part.choice.is_some());
        !std::mem::replace(&mut self.has_warned, drops) && drops
    }

    /// Remembers the choices, ahead of keys that may turn out to be text.
    pub fn save(&mut self) {
        if let Some(review) = self.queue.front_mut() {
            review.save();
        }
    }

    /// Takes back the moves and choices since [`Self::save`].
    pub fn restore(&mut self) {
        if let Some(review) = self.queue.front_mut() {
            review.restore();
        }
    }

    /// Marks a decision in the review, but sends nothing.
    pub fn mark(&mut self, action: ReviewAction) {
        match (self.queue.front_mut(), action) {
            (Some(review), ReviewAction::Decide(accept)) => review.decide(choice(accept)),
            (Some(review), ReviewAction::DecideRest(accept)) => review.decide_rest(&choice(accept)),
            _ => {}
        }
    }

    /// Types into the review's text field. Returns false if none is open.
    pub fn type_in(&mut self, typed: Typed) -> bool {
        let entry = self.queue.front_mut().and_then(|review| review.entry.as_mut());
        entry.map(|entry| entry.field.type_in(typed)).is_some()
    }

    pub fn handle(&mut self, action: ReviewAction, has_editor: bool) -> Vec<Effect> {
        let Some(review) = self.queue.front_mut() else {
            return Vec::new();
        };
        match action {
            ReviewAction::Decide(_) | ReviewAction::DecideRest(_) => self.mark(action),
            ReviewAction::NextHunk(by) => review.move_by(by),
            ReviewAction::NextFile(by) => review.move_by_file(by),
            ReviewAction::Split if review.split() => {}
            ReviewAction::Split => {
                return vec![Effect::notice("This hunk cannot be split further.")];
            }
            ReviewAction::Comment => {
                let earlier = match &review.parts[review.current].choice {
                    Some(Choice::Comment(comment)) => comment.as_str(),
                    _ => "",
                };
                review.entry = Some(entry(review, Purpose::Comment, earlier));
            }
            ReviewAction::Edit | ReviewAction::EditInPlace => match review.draft() {
                None => return vec![Effect::notice("There is no text here to edit.")],
                Some((_, name, text)) if action == ReviewAction::Edit && has_editor => {
                    return vec![Effect::Edit { name, text }];
                }
                Some((purpose, _, text)) => review.entry = Some(entry(review, purpose, &text)),
            },
            ReviewAction::Allow => {
                let Some(last) = commands(review).and_then(|mut commands| commands.pop()) else {
                    return vec![Effect::notice(
                        "A command with $, > or similar shell syntax cannot be allowed by prefix.",
                    )];
                };
                review.entry = Some(entry(review, Purpose::Prefix, &suggested(&last)));
            }
            ReviewAction::NewLine => _ = self.type_in(Typed::Paste("\n")),
            ReviewAction::SubmitEntry => {
                if let Some(menu) = submit_entry(review) {
                    return vec![menu];
                }
            }
            ReviewAction::CancelEntry => review.entry = None,
            ReviewAction::Close => return vec![self.clear()],
        }
        self.conclude()
    }

    /// Takes the text that came back from the user's editor.
    pub fn edited(&mut self, outcome: anyhow::Result<String>) -> Vec<Effect> {
        let (Some((purpose, _, draft)), Some(review)) =
            (self.current().and_then(Review::draft), self.queue.front_mut())
        else {
            return Vec::new();
        };
        match outcome {
            Err(error) => vec![Effect::error(&error)],
            Ok(text) if text.trim().is_empty() || text.lines().eq(draft.lines()) => {
                vec![Effect::notice("Nothing was edited, so the proposal is unchanged.")]
            }
            Ok(text) => {
                // Text that cannot be taken as it is stays at hand, to be corrected in place.
                if let Err(error) = review.redraft(&text) {
                    let error = Some(error.into());
                    review.entry = Some(Entry { error, ..entry(review, purpose, &text) });
                }
                self.conclude()
            }
        }
    }

    /// Sends the current review off, if all of it is decided.
    fn conclude(&mut self) -> Vec<Effect> {
        let Some(choices) = self.current().and_then(Review::choices) else {
            return Vec::new();
        };
        let outcome = self.queue.pop_front().map(|review| outcome(review, choices, self.dry_run));
        outcome.into_iter().chain([self.advance()]).collect()
    }
}

/// What comes of a review whose parts are all decided.
fn outcome(review: Review, choices: Vec<Choice>, dry_run: bool) -> Effect {
    let (plan, rewind) = match review.subject {
        Subject::Proposal(id) => {
            return Effect::Send(Command::Decide(review.into_decision(id, choices)));
        }
        Subject::Plan(plan, rewind) => (*plan, rewind),
    };
    let takes_back = plan.cause == Cause::TakeBack;
    let writes: Vec<bool> = choices.iter().map(|choice| choice.takes() != takes_back).collect();
    match (rewind, review.proposal) {
        _ if !writes.contains(&true) => Effect::notice("Nothing was changed."),
        _ if dry_run => {
            Effect::Note(Tone::Quiet, "This is a dry run, so nothing was written.".into())
        }
        (Some(rewind), _) => Effect::AskAfterTurn(Query::Rewind(rewind, plan)),
        (None, Proposal::Change(shown)) if takes_back => {
            let change = shown.reversed().only(&writes);
            Effect::Ask(Query::CarryOut(RestorePlan { change, ..plan }))
        }
        (None, _) => Effect::Ask(Query::CarryOut(plan)),
    }
}

/// Applies the text in the review's field, or leaves it there with an error. A prefix opens a menu.
fn submit_entry(review: &mut Review) -> Option<Effect> {
    let entry = review.entry.take()?;
    let text = entry.field.text();
    let outcome = match entry.purpose {
        Purpose::Comment => {
            let comment = Some(text.trim().to_owned()).filter(|comment| !comment.is_empty());
            review.decide(comment.map_or(Choice::Rejected, Choice::Comment));
            Ok(None)
        }
        Purpose::Hunk | Purpose::Command if text.trim().is_empty() => {
            Err("The text is empty. Press Esc to go back.".into())
        }
        Purpose::Hunk | Purpose::Command => {
            review.redraft(&format!("{text}\n")).map(|()| None).map_err(String::from)
        }
        Purpose::Prefix => Prefix::try_from(text).and_then(|prefix| {
            match commands(review).iter().flatten().any(|command| prefix.starts(command)) {
                true => Ok(Some(menu::allow(&prefix))),
                false => Err("The command does not start with these words.".into()),
            }
        }),
    };
    outcome.unwrap_or_else(|error| {
        review.entry = Some(Entry { error: Some(error), ..entry });
        None
    })
}

fn choice(accept: bool) -> Choice {
    if accept { Choice::Accepted } else { Choice::Rejected }
}

fn entry(review: &Review, purpose: Purpose, text: &str) -> Entry {
    let mut field = Prompt::holding(text);
    if let Some(file) = review.file().filter(|_| purpose == Purpose::Hunk) {
        field.go_to_line(file.lead(review.part().hunk));
    }
    Entry { purpose, field, error: None }
}

fn commands(review: &Review) -> Option<Vec<Vec<String>>> {
    match &review.proposal {
        Proposal::Command(run) => {
            shell::simple_commands(&run.command).filter(|_| run.to.is_shell())
        }
        Proposal::Change(_) | Proposal::Read { .. } => None,
    }
}

/// Suggests the whole command as the prefix: it is easier to widen a rule than to notice one that is too wide.
fn suggested(words: &[String]) -> String {
    let quoted = |word: &String| match word
        .chars()
        .all(|character| character.is_alphanumeric() || "-_./:=".contains(character))
    {
        true if !word.is_empty() => word.clone(),
        _ if word.contains('\'') => format!("\"{word}\""),
        _ => format!("'{word}'"),
    };
    Vec::from_iter(words.iter().map(quoted)).join(" ")
}
