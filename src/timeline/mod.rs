//! The one fold of events into turns, steps and tool calls. The screen, the inspector, the exports
//! and the tally all read it, so they agree on where each event belongs.

mod call;
mod context;
mod fates;
mod step;
mod tally;
#[cfg(test)]
mod tests;
mod timing;

use std::ops::Range;
use std::sync::Arc;

pub use call::{Proposed, ToolCall};
pub use context::ContextUse;
pub use step::{Cost, Step};
pub use tally::Tally;

use crate::bus::{Event, HookEvent, HookRun, Intervention, ModelInfo, Point, Stop, TurnState};

/// A session, as far as its events have been applied. It numbers them from 0.
#[derive(Debug, Default, PartialEq)]
pub struct Timeline {
    id: Option<String>,
    /// The sessions that it stems from, each after the number of steps that were taken until the fork.
    forks: Vec<(usize, String)>,
    turns: Vec<Turn>,
    steps: Vec<Step>,
    gauge: context::Gauge,
    /// What has led up to the next request so far.
    next: Step,
    model: Option<Arc<ModelInfo>>,
    stop: Option<Stop>,
    /// The id of the review that has no decision yet, and whether the user is asked.
    review: Option<(u64, bool)>,
    state: TurnState,
    /// Whether anything has happened since the latest turn ended.
    is_running: bool,
    /// Whether a request has gone out since the latest prompt or fork.
    in_step: bool,
    event_count: usize,
    latest_place: Place,
    latest_time: i64,
}

/// A prompt and the steps that follow it.
#[derive(Debug, PartialEq)]
pub struct Turn {
    /// The number of the prompt's event.
    pub prompt: usize,
    /// Its part of [`Timeline::steps`].
    pub steps: Range<usize>,
}

/// The step that an event belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Place {
    /// The step whose request went out last.
    Latest,
    /// The step whose request is still to come.
    #[default]
    Next,
}

impl Timeline {
    /// Folds events whose times do not matter.
    pub fn of<'a>(events: impl IntoIterator<Item = &'a Event>) -> Self {
        let mut timeline = Self::default();
        for event in events {
            timeline.apply(event, 0);
        }
        timeline
    }

    /// Adds an event that happened `at` that many milliseconds, and says where it belongs.
    /// A `request` event makes the next step the latest.
    pub fn apply(&mut self, event: &Event, at: i64) -> Place {
        let (place, index) = (self.place_of(event), self.event_count);
        self.event_count += usize::from(!matches!(event, Event::Live(_)));
        if let Event::Session { id, .. } = event {
            self.id = Some(id.clone());
        }
        if matches!(event, Event::Live(_) | Event::Session { .. }) {
            return place;
        } else if let Event::Watched(watched) = event {
            if let Some(step) = self.steps.iter_mut().rfind(|step| step.number == watched.step) {
                step.events.push(index);
                step.watch_failure = (!watched.check.passed).then(|| watched.describe());
            }
            return place;
        }
        let elapsed = self.elapsed_until(event, at);
        let is_tool_time =
            self.stop.is_none() && self.open_call().is_some_and(|call| call.runs_until(event));
        if let Event::Model(model) = event {
            self.model = Some(Arc::new(model.clone()));
        }
        let step = match (place, self.steps.last_mut()) {
            (Place::Latest, Some(latest)) => latest,
            _ => &mut self.next,
        };
        if step.cost.is_none() {
            step.model.clone_from(&self.model);
        }
        step.timing.add(elapsed, is_tool_time);
        let window = self.model.as_ref().and_then(|model| model.window);
        step.context = self.gauge.measure(event, window).or(step.context);
        step.apply(event, index);
        self.latest_place = place;
        self.latest_time = at;
        self.advance(event, index);
        place
    }

    fn place_of(&self, event: &Event) -> Place {
        match event {
            // These are about the latest reply, also in a fork.
            Event::Intervened(Intervention::Observation { .. } | Intervention::Again { .. })
                if self.current_step().is_some() =>
            {
                Place::Latest
            }
            _ if !self.in_step => Place::Next,
            Event::Intervened(intervention) if intervention.is_of_item() => Place::Next,
            Event::Prompt { .. } | Event::Forked { .. } | Event::Request { .. } => Place::Next,
            // These bear on the request that is under way, or else on the next.
            Event::Model(_)
            | Event::SystemPrompt { .. }
            | Event::McpInstructions { .. }
            | Event::Expanded { .. }
            | Event::Skills { .. }
            | Event::Skill { sent_from: Some(_), .. }
            | Event::Hook(HookRun {
                event: HookEvent::SessionStart | HookEvent::UserPromptSubmit,
                ..
            })
            | Event::Conventions { .. }
            | Event::Attached { .. }
            | Event::Briefing(_)
            | Event::Focused(_)
            | Event::Trying { .. }
            | Event::Map { .. }
            | Event::Planning { .. }
            | Event::Message { .. }
            | Event::JobEnded { .. }
            | Event::Restored(_)
            | Event::Surroundings(_)
            | Event::StepsLeft { .. }
            | Event::Masked { .. }
            | Event::PicturesMasked { .. }
            | Event::ReasoningMasked { .. }
            | Event::Summarised { .. }
            | Event::SummaryFailed { .. }
            | Event::Sent(_)
            | Event::SideReply { .. }
            | Event::Paused(Stop { before: Point::Request, .. }) => {
                if self.awaits_reply() {
                    Place::Latest
                } else {
                    Place::Next
                }
            }
            // These go with whatever came just before.
            Event::Session { .. }
            | Event::Resumed
            | Event::ByHand
            | Event::Preparing
            | Event::Prepared
            | Event::Snapshot { .. }
            | Event::Continued
            | Event::Retry { .. }
            | Event::Adapted { .. }
            | Event::Warning { .. }
            | Event::Seen(_)
            | Event::KeyAt { .. } => self.latest_place,
            Event::Reply(_)
            | Event::Repaired { .. }
            | Event::Thought { .. }
            | Event::Remark { .. }
            | Event::ContentAsked { .. }
            | Event::Chosen { .. }
            | Event::Unfocused
            | Event::Discarded { .. }
            | Event::Correction { .. }
            | Event::Action(_)
            | Event::Paused(_)
            | Event::Intervened(_)
            | Event::Proposal { .. }
            | Event::Decision(_)
            | Event::Review { .. }
            | Event::Reviewed(_)
            | Event::Conflict { .. }
            | Event::Changed { .. }
            | Event::Diagnostics { .. }
            | Event::Question { .. }
            | Event::Plan { .. }
            | Event::Job { .. }
            | Event::FullOutput { .. }
            | Event::Observation(_)
            | Event::Mode { .. }
            | Event::Allowed { .. }
            | Event::AllowedHost { .. }
            | Event::Subagent { .. }
            | Event::Answer { .. }
            | Event::Outcome(_)
            | Event::Checked(_)
            | Event::Watched(_)
            | Event::Hook(_)
            | Event::Skill { .. }
            | Event::Tried(_)
            | Event::End { .. }
            | Event::Opened(_)
            | Event::Live(_) => Place::Latest,
        }
    }

    /// Returns the milliseconds since the previous event, unless no turn was running in between.
    fn elapsed_until(&self, event: &Event, at: i64) -> u64 {
        match event {
            Event::Prompt { .. } | Event::Resumed | Event::Forked { .. } => 0,
            _ if !self.is_running => 0,
            _ => at.saturating_sub(self.latest_time).max(0).unsigned_abs(),
        }
    }

    /// Opens or closes a turn, a step or a stop.
    fn advance(&mut self, event: &Event, index: usize) {
        self.state.apply(event);
        self.is_running = match event {
            Event::End { .. } | Event::Forked { .. } => false,
            Event::Intervened(
                Intervention::Drop { .. } | Intervention::Pin { .. } | Intervention::Sample { .. },
            ) => self.is_running,
            _ => true,
        };
        match event {
            Event::Prompt { text } => {
                self.turns.push(Turn { prompt: index, steps: self.steps.len()..self.steps.len() });
                self.next.user_texts = vec![text.clone()];
                self.in_step = false;
            }
            Event::Forked { fork, .. } => {
                self.forks.push((self.steps.len(), fork.from.clone()));
                self.in_step = false;
            }
            Event::Request { .. } => {
                self.steps.push(std::mem::take(&mut self.next));
                if let Some(turn) = self.turns.last_mut() {
                    turn.steps.end = self.steps.len();
                }
                self.in_step = true;
                self.latest_place = Place::Latest;
            }
            Event::Intervened(Intervention::Note { text }) => {
                self.next.user_texts.push(text.clone())
            }
            _ => {}
        }
        match event {
            Event::Review { id, waits, .. } => self.review = Some((*id, *waits)),
            Event::Reviewed(_) | Event::Action(_) | Event::Request { .. } | Event::End { .. } => {
                self.review = None
            }
            _ => {}
        }
        match event {
            Event::Paused(stop) => self.stop = Some(stop.clone()),
            Event::Continued
            | Event::Prompt { .. }
            | Event::Request { .. }
            | Event::End { .. }
            | Event::Forked { .. } => self.stop = None,
            _ => {}
        }
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Returns what has happened ahead of a request that has not gone out.
    pub fn next_step(&self) -> &Step {
        &self.next
    }

    /// Returns the latest step, unless a prompt has come since.
    pub fn current_step(&self) -> Option<&Step> {
        self.steps.last().filter(|_| self.turns.last().is_none_or(|turn| !turn.steps.is_empty()))
    }

    /// Returns the size of the latest request.
    pub fn context(&self) -> Option<ContextUse> {
        self.next.context.or_else(|| self.steps.iter().rev().find_map(|step| step.context))
    }

    /// Returns the turn of the step with this index.
    pub fn turn_of(&self, step: usize) -> Option<&Turn> {
        let turn = self.turns.get(self.turns.partition_point(|turn| turn.steps.end <= step));
        turn.filter(|turn| turn.steps.contains(&step))
    }

    /// Whether a turn has begun or gone on, and has not ended.
    pub fn is_running(&self) -> bool {
        self.is_running
    }

    /// Whether a request has gone out whose reply has not ended.
    pub fn awaits_reply(&self) -> bool {
        self.is_running && self.current_step().is_some_and(|step| step.cost.is_none())
    }

    /// Returns the call that has begun and has no observation yet.
    pub fn open_call(&self) -> Option<&ToolCall> {
        let latest = self.current_step()?.calls.last();
        latest.filter(|call| self.is_running && call.observation.is_none())
    }

    /// Returns the id of the review that has no decision yet, and whether it waits for the user.
    pub fn open_review(&self) -> Option<(u64, bool)> {
        self.review.filter(|_| self.is_running)
    }

    /// Returns the stop that the agent is waiting at.
    pub fn stop(&self) -> Option<&Stop> {
        self.stop.as_ref()
    }

    pub fn turn_state(&self) -> TurnState {
        self.state
    }

    pub fn event_count(&self) -> usize {
        self.event_count
    }

    /// Returns the figures of the whole session.
    pub fn tally(&self) -> Tally {
        self.steps.iter().chain([&self.next]).map(|step| &step.tally).sum()
    }
}
