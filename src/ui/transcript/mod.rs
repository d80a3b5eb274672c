//! A session as the screen shows it: the words and the layout for its [`Timeline`]. A live session
//! and a past one go through the same code.

mod call;
mod chat;
mod chat_events;
mod diff_layout;
mod enclosing;
mod entry;
mod looks;
mod meter;
mod pending;
mod preview;
mod section;
mod sides;
mod step;
mod subagent;

pub use call::{Call, Standing};
pub use chat::{Block, Chat, Note, Tone};
pub use diff_layout::{Cell, DiffLayout, FileBand, LayoutRow, Sign, View};
pub use entry::Entry;
pub use meter::Meter;
pub use pending::Pending;
pub use preview::Preview;
pub use section::Section;
pub use step::Step;
pub use subagent::Subagent;

pub use crate::bus::Kind;

use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::bus::{
    Cause, Delta, Ending, Event, Fork, Goal, Home, ModelInfo, Progress, Proposal, Query, Undone,
};
use crate::locale::t;
use crate::plain;
use crate::timeline::{ContextUse, Place, Proposed, Timeline};

/// What the agent is doing.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Activity {
    #[default]
    Idle,
    /// The request is out, and nothing has come back.
    Waiting,
    /// The server says that it is loading the model.
    Loading,
    /// The request has failed, and will be sent again by then.
    Retrying(Instant),
    Summarising,
    Checkpointing,
    RunningHooks(String),
    Connecting,
    StartingAgent,
    /// `api_key_command` is running.
    Unlocking,
    /// The model waits for an answer from the user.
    Asking,
    Thinking,
    Running,
    Review,
    /// The agent has stopped. This names what comes next.
    Paused(String),
}

/// All that the panes and the status bar show of one session.
#[derive(Default)]
pub struct Transcript {
    pub id: Option<String>,
    pub model: Option<ModelInfo>,
    pub activity: Activity,
    pub chat: Chat,
    /// The sections of each step of the timeline.
    pub steps: Vec<Step>,
    pub meter: Meter,
    pub plan: Vec<Goal>,
    /// The change that the model is writing now.
    pub preview: Option<Preview>,
    /// The session that it was forked from.
    pub fork: Option<Fork>,
    /// The latest answer.
    pub answer: String,
    /// The latest step for which the model was asked.
    pub latest_asked: Option<u32>,
    /// Whether the ledger may know of an undo that the timeline has no mark for.
    pub may_be_undone: bool,
    subagents: Vec<Subagent>,
    home: Home,
    timeline: Timeline,
    /// The sections that the next step opens with.
    next_step: Step,
    /// The step whose proposals the diff pane shows while none is selected.
    featured: Option<usize>,
    /// The latest step that proposed a change or made one.
    latest_change: Option<usize>,
}

impl Transcript {
    /// Creates the transcript of a stored session that the agent goes on with.
    pub fn resumed(events: Vec<Event>) -> Self {
        let mut transcript = Self::default();
        for event in events {
            transcript.apply(event);
        }
        transcript.may_be_undone = true;
        transcript
    }

    /// Creates the transcript of a stored session, which may break off in the middle of a turn.
    pub fn of(events: Vec<Event>) -> Self {
        let mut transcript = Self::resumed(events);
        if transcript.activity != Activity::Idle {
            let message = t!("chat-log-ends");
            transcript.apply(Event::End { ending: Ending::Stopped, message, reason: None });
        }
        transcript
    }

    /// Whether the model or a tool is at work, as opposed to waiting for the user.
    pub fn is_working(&self) -> bool {
        use Activity::{Asking, Idle, Paused, Review};
        !matches!(self.activity, Idle | Review | Asking | Paused(_))
    }

    /// Returns the thought behind the latest action. A file's content may come a step after it.
    pub fn thought(&self) -> String {
        if let Some(subagent) = self.waiting_subagent() {
            return t!("review-of-subagent", number = subagent.number, task = subagent.task())
                + " "
                + &subagent.transcript.thought();
        }
        let has_asked = |step: &&Step| step.sections.iter().any(|part| part.kind == Kind::Asked);
        let asked = self.steps.iter().rev().skip(1).take_while(has_asked);
        self.steps.last().into_iter().chain(asked).find_map(Step::thought).unwrap_or_default()
    }

    /// Whether the latest prompt for the model has no answer.
    pub fn is_open(&self) -> bool {
        self.timeline.turn_state().is_open()
    }

    /// Whether any proposed change has been written.
    pub fn has_written(&self) -> bool {
        let calls = self.timeline.steps().iter().flat_map(|step| &step.calls);
        calls.flat_map(|call| &call.proposals).any(|proposed| proposed.written().is_some())
    }

    /// Returns what the model has not been sent yet, or the subagent if one has stopped.
    pub fn pending(&self) -> Pending<'_> {
        let stopped = self
            .waiting_subagent()
            .filter(|subagent| subagent.transcript.timeline.stop().is_some());
        let own =
            Pending::of(stopped.map_or(&self.timeline, |subagent| &subagent.transcript.timeline));
        Pending {
            subagent: stopped.map(|subagent| subagent.number),
            revision: self.timeline.event_count(),
            ..own
        }
    }

    /// Returns the size of the latest request.
    pub fn context(&self) -> Option<ContextUse> {
        self.timeline.context()
    }

    /// Returns the query for what has been undone, if that may have changed since the last.
    pub fn next_query(&mut self) -> Option<Query> {
        let is_due = std::mem::take(&mut self.may_be_undone) && self.latest_change.is_some();
        (is_due && self.id.is_some())
            .then(|| Query::Undone(self.timeline.sessions(), self.home.clone()))
    }

    /// Marks what is `undone`, if this is the session `id`.
    pub fn mark(&mut self, id: &str, undone: &Undone) {
        if self.id.as_deref() == Some(id) {
            self.timeline.mark(undone);
        }
    }

    /// Returns the proposals of the entry with this index, or else those that are most worth showing.
    pub fn proposals(&self, entry: Option<usize>) -> Vec<&Proposed> {
        if let Some(index) = entry {
            let call = self.entry(index).and_then(|entry| entry.call);
            return call.into_iter().flat_map(|call| &call.call.proposals).collect();
        }
        let step = self.featured.and_then(|index| self.timeline.steps().get(index));
        let all = step.into_iter().flat_map(|step| &step.calls).flat_map(|call| &call.proposals);
        // The commands of a step that has edits have their rows in the trace.
        let is_change = |proposed: &&Proposed| matches!(proposed.proposal, Proposal::Change(_));
        let has_change = all.clone().any(|proposed| is_change(&proposed));
        let has_written = |proposed: &&Proposed| proposed.side_effects().next().is_some();
        all.filter(|proposed| !has_change || is_change(proposed) || has_written(proposed)).collect()
    }

    pub fn apply(&mut self, event: Event) {
        let Some(event) = self.pass_to_subagent(event).map(Rc::new) else { return };
        let place = self.timeline.apply(&event, 0);
        if let Event::Watched(watched) | Event::Live(Delta::Watched(watched)) = &*event {
            let step = self.steps.iter_mut().rfind(|step| step.number == watched.step);
            if step.is_some_and(|step| step.mark(watched))
                && (watched.turned_red || watched.check.unrunnable)
            {
                let told = watched.describe();
                self.chat.note(Tone::Bad, &plain::one_line(told.lines().next().unwrap_or(""), 300));
            }
            return;
        }
        self.meter.apply(&event);
        chat_events::apply(&mut self.chat, &event, &self.timeline);
        self.show_in_trace(&event, place);
        self.update_activity(&event);
        self.update_featured(&event);
        match &*event {
            Event::Restored(_) => self.may_be_undone = true,
            Event::Session { id, fork, home, .. } => {
                self.home = home.clone();
                self.id = Some(id.clone());
                self.fork = fork.clone().or(self.fork.take());
            }
            Event::Prompt { .. } if self.plan.iter().all(|goal| goal.status == Progress::Done) => {
                self.plan.clear()
            }
            Event::Plan { items } => self.plan.clone_from(items),
            Event::Model(model) => self.model = Some(model.clone()),
            Event::Live(Delta::Model(model)) => self.model = Some(*model.clone()),
            Event::Request { step, .. } if !self.timeline.turn_state().is_by_hand() => {
                self.latest_asked = Some(*step)
            }
            Event::Answer { text } => self.answer.clone_from(text),
            Event::Live(Delta::Preview { path, first_line, whole }) => {
                self.preview = Some(Preview::new(path.clone(), *first_line, *whole));
            }
            Event::Live(Delta::PreviewText(side, text)) => {
                if let Some(preview) = &mut self.preview {
                    preview.push(*side, text);
                }
            }
            _ => {}
        }
    }

    /// A command that runs unasked has its row in the trace, so it does not displace a change. One
    /// that the user was asked about does, until the turn ends.
    fn update_featured(&mut self, event: &Event) {
        let latest = self.steps.len().checked_sub(1);
        let is_change = match event {
            Event::Proposal { proposal, .. } => matches!(proposal, Proposal::Change(_)),
            Event::Changed { by: Cause::Command, change, .. } => {
                change.files.iter().any(|file| !file.is_folder())
            }
            _ => false,
        };
        match event {
            _ if is_change => (self.featured, self.latest_change) = (latest, latest),
            Event::Proposal { waits, .. } if *waits || self.latest_change.is_none() => {
                self.featured = latest
            }
            Event::End { .. } => self.featured = self.latest_change.or(self.featured),
            _ => {}
        }
    }

    fn show_in_trace(&mut self, event: &Rc<Event>, place: Place) {
        let step = match (place, self.steps.last_mut()) {
            (Place::Latest, Some(latest)) => {
                let calls = self.timeline.steps().last().map_or(0, |step| step.calls.len());
                latest.calls.resize_with(calls, Default::default);
                latest
            }
            _ => &mut self.next_step,
        };
        step.show(event, self.timeline.open_call());
        if self.steps.len() < self.timeline.steps().len() {
            self.next_step.first_entry = self.entry_count();
            self.steps.push(std::mem::take(&mut self.next_step));
        }
        if let Some((shown, step)) = self.steps.last_mut().zip(self.timeline.steps().last()) {
            shown.number = step.number;
            shown.cost = step.cost;
        }
    }

    fn update_activity(&mut self, event: &Event) {
        self.activity = match event {
            Event::Prompt { .. }
            | Event::Resumed
            | Event::Continued
            | Event::Request { .. }
            | Event::Summarised { .. }
            | Event::SummaryFailed { .. }
            | Event::Chosen { .. }
            | Event::Discarded { .. }
            | Event::ContentAsked { .. } => Activity::Waiting,
            Event::Retry { loading: true, .. } => Activity::Loading,
            Event::Retry { wait_ms, .. } => {
                Activity::Retrying(Instant::now() + Duration::from_millis(*wait_ms.min(&(1 << 32))))
            }
            Event::Live(Delta::Summarising) => Activity::Summarising,
            Event::Live(Delta::Connecting) => Activity::Connecting,
            Event::Live(Delta::StartingAgent) => Activity::StartingAgent,
            Event::Model(_) if self.activity == Activity::StartingAgent => Activity::Waiting,
            Event::Live(Delta::Unlocking) => Activity::Unlocking,
            Event::Question { .. } => Activity::Asking,
            Event::Live(Delta::Checkpointing) => Activity::Checkpointing,
            Event::Live(Delta::RunningHooks(names)) => {
                Activity::RunningHooks(plain::one_line(names, 24))
            }
            Event::Hook(run) if run.event.is_of_tool() => Activity::Running,
            Event::Hook(_) | Event::Expanded { .. } => Activity::Waiting,
            Event::Live(Delta::Received(_)) => Activity::Thinking,
            Event::Live(Delta::WaitingForMemory) => Activity::Paused(t!("stop-pane-next-request")),
            Event::Paused(stop) => Activity::Paused(self.pending().next(stop)),
            Event::Proposal { waits: true, .. } | Event::Review { waits: true, .. } => {
                Activity::Review
            }
            Event::Action(_)
            | Event::Proposal { .. }
            | Event::Decision(_)
            | Event::Reviewed(_)
            | Event::Live(Delta::Output(_))
            | Event::Observation(_) => Activity::Running,
            Event::End { .. } | Event::Forked { .. } => Activity::Idle,
            _ => return,
        };
        if !matches!(event, Event::Action(_) | Event::Live(_)) {
            self.preview = None;
        }
    }
}
