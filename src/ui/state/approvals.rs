//! The queue of reviews. Only the first is shown, and its keys count only once the gate is open.
//!
//! A proposal takes the keyboard only when the prompt is empty and it has been on
//! screen for half a second with no key pressed; otherwise it waits for Tab. So a key that was
//! meant for something else never decides anything, and nothing is decided unseen.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::bus::Command;
use crate::ui::keymap::KeyAction;
use crate::ui::layer::Effect;
use crate::ui::panes::Seen;
use crate::ui::review::Review;

const QUIET: Duration = Duration::from_millis(500);

/// How far the first review is from having the keyboard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gate {
    /// Nothing waits, or the answer has been sent.
    Shut,
    /// A proposal has come, and no frame or key has since.
    Fresh,
    /// It is not on screen, so not even Tab opens the gate.
    Unseen,
    OpensAt(Instant),
    WaitsForTab,
    Open,
}

/// The reviews that wait for the user, in order.
pub struct Approvals {
    queue: VecDeque<Review>,
    /// The gate of the first review.
    gate: Gate,
    dry_run: bool,
    /// The last key would have dropped decisions, and the user has been warned.
    has_warned: bool,
    /// How many checks have been asked of the language servers.
    checks: u64,
}

impl Approvals {
    pub fn new(dry_run: bool) -> Self {
        Self { queue: VecDeque::new(), gate: Gate::Shut, dry_run, has_warned: false, checks: 0 }
    }

    pub fn current(&self) -> Option<&Review> {
        self.queue.front()
    }

    /// The current review. Changing it this way sends nothing, even if all of it is then decided.
    pub fn current_mut(&mut self) -> Option<&mut Review> {
        self.queue.front_mut()
    }

    /// The request for the errors of the current review, if it has changed since the last.
    pub fn next_check(&mut self) -> Option<Effect> {
        let check = self.queue.front_mut()?.next_check(self.checks + 1)?;
        self.checks += 1;
        Some(Effect::Send(Command::Lsp(check)))
    }

    pub fn gate(&self) -> Gate {
        self.gate
    }

    /// When the gate opens by itself, if no key comes first.
    pub fn deadline(&self) -> Option<Instant> {
        if let Gate::OpensAt(deadline) = self.gate { Some(deadline) } else { None }
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run
    }

    /// Notes a key or a paste, which stops the gate from opening by itself.
    pub fn disturb(&mut self) {
        self.gate = match self.gate {
            Gate::Fresh => Gate::Unseen,
            Gate::OpensAt(_) => Gate::WaitsForTab,
            unchanged => unchanged,
        };
    }

    /// Opens the gate, provided that the review is on screen.
    pub fn open_gate(&mut self) {
        if matches!(self.gate, Gate::OpensAt(_) | Gate::WaitsForTab) {
            self.gate = Gate::Open;
        }
    }

    /// Takes in what a frame showed of the review.
    pub fn drawn(&mut self, seen: &Seen, is_prompt_empty: bool, now: Instant) {
        let Some(review) = self.queue.front_mut() else { return };
        review.go_to(seen.nearest_part.unwrap_or(review.current()));
        self.gate = match self.gate {
            _ if seen.is_too_small => Gate::Unseen,
            Gate::Fresh | Gate::OpensAt(_) if !seen.shows_diff => Gate::Unseen,
            Gate::Fresh if is_prompt_empty => Gate::OpensAt(now + QUIET),
            Gate::Fresh | Gate::Unseen if seen.shows_diff => Gate::WaitsForTab,
            unchanged => unchanged,
        };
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
        let mut parts = self.current().into_iter().flat_map(Review::parts);
        let drops = matches!(action, KeyAction::Cancel | KeyAction::Quit)
            && parts.any(|part| part.choice.is_some());
        !std::mem::replace(&mut self.has_warned, drops) && drops
    }

    /// Lets `change` work on the current review, and sends that off if all of it is then decided.
    pub fn update(&mut self, change: impl FnOnce(&mut Review) -> Option<Effect>) -> Vec<Effect> {
        if let Some(effect) = self.current_mut().and_then(change) {
            return vec![effect];
        }
        let is_decided =
            |review: &mut Review| review.parts().iter().all(|part| part.choice.is_some());
        let decided = self.queue.pop_front_if(is_decided);
        decided.map_or(Vec::new(), |review| vec![review.into_outcome(self.dry_run), self.advance()])
    }
}
