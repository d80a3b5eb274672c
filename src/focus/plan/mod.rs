//! Decides what a small model is asked next. That depends only on the project and on the turn so far.

mod addition;
mod candidate;
mod guess;
mod intent;
mod operations;
mod question;
mod rank;
mod relevance;
mod rename;
mod rewrite;
mod search;
mod view;

use itertools::Itertools;
pub use relevance::{has_in_string, has_number};
pub use view::{is_about_comments, shown, whole};

use super::task::Task;
use crate::bus::{Decider, Extent, Focus, Piece, Site, Wanted};
use crate::conversation::{Focusing, SampleResult};
use crate::locale::t;
use crate::workspace::Workspace;
use operations::Operation;
use rewrite::Target;

/// How many samples in a row may be discarded.
const MOST_SAMPLES: usize = 6;

/// What a turn does next.
pub enum Move {
    Ask(Box<Focus>),
    /// It ends with this answer.
    Answer(String),
    /// No sample was fit to be shown.
    GiveUp(String),
    /// The model gets the whole conversation, and its tools.
    Leave,
}

/// What the plan depends on besides the turn.
#[derive(Clone, Copy)]
pub struct Conditions {
    /// Whether the model has a chance with the whole conversation and a long file.
    pub has_tools: bool,
    pub is_first_turn: bool,
    /// Whether the server has the model go on from the first words of a reply.
    pub can_begin_reply: bool,
    /// The most steps of one try.
    pub steps: usize,
}

/// All that the next move follows from.
struct Planner<'a> {
    workspace: &'a Workspace,
    turn: &'a Focusing,
    task: Task,
    conditions: Conditions,
}

pub fn next(workspace: &Workspace, turn: &Focusing, conditions: Conditions) -> Move {
    let planner = Planner { workspace, turn, task: Task::new(&turn.task), conditions };
    let Some(last) = turn.samples.last() else {
        return if intent::is_one_change(&planner.task, conditions.is_first_turn) {
            planner.search()
        } else {
            Move::Leave
        };
    };
    match (&last.result, last.focus.piece(), last.is_overtaken) {
        (SampleResult::Other, ..) | (SampleResult::Written, _, true) => Move::Leave,
        (SampleResult::FailedCheck(_), None, _) => Move::Leave,
        (SampleResult::Declined(Decider::User), _, false) => Move::Answer(t!("focus-rejected")),
        (SampleResult::Declined(_), _, false) => Move::Answer(t!("focus-not-written")),
        (SampleResult::Written, None, _) => Move::Answer(describe_call(&last.focus)),
        (SampleResult::Written, Some(piece), _)
            if turn.failed().next().is_some() || !planner.task.says("and") =>
        {
            Move::Answer(describe(piece))
        }
        _ if turn.failed().next().is_some() => {
            Target::after_failure(&planner).map_or(Move::Leave, |target| planner.rewrite(&target))
        }
        (SampleResult::Discarded(_), Some(piece), false)
            if let Some(target) = Target::again(workspace, piece) =>
        {
            planner.rewrite(&target)
        }
        _ => planner.search(),
    }
}

impl Planner<'_> {
    /// Finds what is to be done, or has the model choose that, and asks for its code.
    fn search(&self) -> Move {
        let Self { workspace, turn, task, conditions } = self;
        let found = search::search(workspace, task);
        let mut operations = operations::possible(workspace, task, &found, conditions.has_tools);
        let written = turn.samples.iter().filter(|sample| sample.result == SampleResult::Written);
        let written = Vec::from_iter(written.filter_map(|sample| sample.focus.piece()));
        if let Some(last) = written.last() {
            let is_due =
                |it: &candidate::Candidate| written.iter().all(|done| done.site.name != it.name());
            operations.retain_mut(|operation| match operation {
                Operation::Rewrite(listed)
                    if listed.iter().any(|it| it.name() == last.site.name) =>
                {
                    listed.retain(is_due);
                    !listed.is_empty()
                }
                _ => false,
            });
            if operations.is_empty() {
                return Move::Answer(written.into_iter().map(describe).join(" "));
            }
        }
        let chosen = turn.since_news().iter().find_map(|sample| match &sample.result {
            SampleResult::Chosen(label) => Some(label),
            _ => None,
        });
        let operation = match (chosen, operations.as_slice()) {
            (_, [only]) => Some(only),
            (Some(label), all) => all.iter().find(|it| it.alternative().label == *label),
            (None, [_, ..]) if turn.since_news().is_empty() => {
                return Move::Ask(question::choice(task, &operations).into());
            }
            (None, _) => None,
        };
        match operation {
            Some(Operation::Rewrite(listed)) if let Some(first) = listed.first() => {
                self.rewrite(&Target::of(first, task))
            }
            Some(Operation::Add(addition)) => {
                self.out_of_samples(&addition.piece(), true).unwrap_or_else(|| {
                    Move::Ask(question::addition(task, addition, self.seed(1)).into())
                })
            }
            _ => Move::Leave,
        }
    }

    /// The seed of the next sample, of which the first few, one for each of so many `views`, need none.
    fn seed(&self, views: usize) -> Option<u32> {
        let Focusing { samples, try_number, .. } = self.turn;
        let is_varied = self.turn.asked() >= views || *try_number > 1;
        is_varied.then(|| try_number.wrapping_mul(1000).wrapping_add(samples.len() as u32))
    }

    /// What to do if too many samples for `piece` have been discarded in a row.
    fn out_of_samples(&self, piece: &Piece, is_long: bool) -> Option<Move> {
        let (site, count) = (piece.site.describe(), self.turn.discarded().count());
        let (_, last) = self.turn.discarded().next().filter(|_| count >= MOST_SAMPLES)?;
        Some(match self.turn.failed().next() {
            Some(_) => Move::Answer(describe(piece)),
            None if self.conditions.has_tools || !is_long => Move::Leave,
            None => Move::GiveUp(t!("focus-given-up", site, count, defect = last.describe())),
        })
    }
}

/// Says what has been written, and no more: nothing has shown that it is right.
fn describe(piece: &Piece) -> String {
    // An answer is Markdown, in which `__init__` would be a bold word.
    let quoted = |site: String| if site.contains("__") { format!("`{site}`") } else { site };
    match piece.extent {
        Extent::Addition => t!("focus-added", site = quoted(piece.site.describe())),
        _ => {
            let line = piece.first_line();
            t!(
                "focus-changed",
                site = quoted(Site { lines: line..line, ..piece.site.clone() }.describe())
            )
        }
    }
}

/// The same for a choice that has needed no code.
fn describe_call(focus: &Focus) -> String {
    let Wanted::Choice { options } = &focus.wanted else { return String::new() };
    let calls = options.iter().filter(|option| option.call.is_some());
    t!("focus-done", what = calls.map(|option| &option.label).join(", or "))
}
