//! A session as the screen knows it: a fold over its events, with no I/O. A live session and a past
//! one go through the same code.

mod chat;
mod hits;
mod meter;
mod preview;
mod sheet;
mod step;
mod telling;
mod unsent;

pub use chat::{Block, Chat, Tone};
pub use hits::is_context;
pub use meter::Meter;
pub use preview::Preview;
pub use sheet::{Cell, Sheet, SheetRow, Sign, View};
pub use step::{Kind, Proposed, Section, Step};
pub use unsent::{Call, Unsent};

use std::time::{Duration, Instant};

use crate::bus::{
    Delta, Ending, Event, Fork, Goal, Intervention, ModelInfo, Progress, Proposal, TurnState,
};
use crate::plain;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Activity {
    #[default]
    Idle,
    /// The request is out, and nothing has come back.
    Loading,
    /// The request has failed, and will be sent again by then.
    Retrying(Instant),
    Summarising,
    Checkpointing,
    Connecting,
    /// `api_key_command` is running.
    Unlocking,
    /// The model waits for an answer from the user.
    Asking,
    Thinking,
    Running,
    Review,
    /// Ahead of this.
    Paused(String),
}

#[derive(Default)]
pub struct Transcript {
    pub id: Option<String>,
    pub model: Option<ModelInfo>,
    pub activity: Activity,
    pub chat: Chat,
    pub steps: Vec<Step>,
    pub meter: Meter,
    pub plan: Vec<Goal>,
    /// The change that the model is writing now.
    pub preview: Option<Preview>,
    /// The latest step that proposed a change or, until one has, a command.
    pub featured: Option<usize>,
    pub unsent: Unsent,
    /// Where it came from.
    pub fork: Option<Fork>,
    /// The latest turn has no answer.
    pub is_open: bool,
    /// For copying.
    pub answer: String,
    turn: TurnState,
    /// The latest step for which the model was asked.
    pub latest_asked: Option<u32>,
    has_change: bool,
    /// What the next step opens with.
    upcoming: Step,
    /// The last of `steps` belongs to this turn.
    in_step: bool,
}

impl Transcript {
    /// A stored session that the agent goes on with.
    pub fn resumed(events: Vec<Event>) -> Self {
        let mut transcript = Self::default();
        events.into_iter().for_each(|event| transcript.apply(event));
        transcript
    }

    /// A stored session, which may break off in the middle of a turn.
    pub fn of(events: Vec<Event>) -> Self {
        let mut transcript = Self::resumed(events);
        if transcript.activity != Activity::Idle {
            let message = "The log ends here, in the middle of the turn.".into();
            transcript.apply(Event::End { ending: Ending::Stopped, message });
        }
        transcript
    }

    /// The model or a tool is at work, as opposed to the user being waited for.
    pub fn is_working(&self) -> bool {
        !matches!(
            self.activity,
            Activity::Idle | Activity::Review | Activity::Asking | Activity::Paused(_)
        )
    }

    /// The thought behind the latest action. A file's content may come a step after it.
    pub fn thought(&self) -> String {
        let asked = self
            .steps
            .iter()
            .rev()
            .skip(1)
            .take_while(|it| it.sections.iter().any(|it| it.kind == Kind::Asked));
        self.steps.last().into_iter().chain(asked).find_map(Step::thought).unwrap_or_default()
    }

    pub fn apply(&mut self, event: Event) {
        self.meter.apply(&event);
        self.converse(&event);
        self.unsent.apply(&event);
        self.track(&event);
        match event {
            Event::Session { id, fork, .. } => {
                (self.id, self.fork) = (Some(id), fork.or(self.fork.take()))
            }
            Event::Forked { .. } => {
                self.in_step = false;
                self.preface(Kind::Intervention, &event.describe());
            }
            Event::Intervened(Intervention::Observation { .. } | Intervention::Note { .. })
                if !self.steps.is_empty() =>
            {
                self.steps.last_mut().into_iter().for_each(|step| step.apply(event.clone()))
            }
            Event::Intervened(intervention) if !self.in_step => {
                self.preface(Kind::Intervention, &intervention.describe())
            }
            Event::Prompt { text } => {
                self.upcoming.task = Some(plain::one_line(&text, 300));
                self.in_step = false;
                if self.plan.iter().all(|goal| goal.status == Progress::Done) {
                    self.plan.clear();
                }
            }
            Event::Plan { items } => self.plan = items,
            Event::Message { text } => self.preface(Kind::You, &text),
            Event::Model(model) => {
                self.preface(
                    Kind::Model,
                    &format!("{}, {} protocol: {}", model.name, model.protocol, model.reason),
                );
                self.model = Some(model);
            }
            Event::Briefing(briefing) => {
                self.preface(Kind::Context, &format!("{}\n{}", briefing.describe(), briefing.text))
            }
            Event::Masked { .. }
            | Event::Summarised { .. }
            | Event::Restored { .. }
            | Event::Map { .. }
            | Event::Conventions { .. }
            | Event::SystemPrompt { .. }
            | Event::Attached { .. }
            | Event::JobEnded { .. } => self.preface(Kind::Context, &event.describe()),
            Event::Planning { .. } => self.preface(Kind::Setting, &event.describe()),
            Event::Mode { .. } if !self.in_step => self.preface(Kind::Setting, &event.describe()),
            Event::Request { step: number, .. } => {
                self.upcoming.number = number;
                self.steps.push(std::mem::take(&mut self.upcoming));
                self.in_step = true;
            }
            Event::Live(Delta::Model(model)) => self.model = Some(model),
            Event::Live(Delta::Preview { path, first_line, whole }) => {
                self.preview = Some(Preview::new(path, first_line, whole));
            }
            Event::Live(Delta::PreviewText(side, text)) => {
                self.preview.iter_mut().for_each(|preview| preview.push(side, &text));
            }
            event => {
                if let Some(step) = self.steps.last_mut().filter(|_| self.in_step) {
                    step.apply(event);
                }
            }
        }
    }

    /// Notes something that bears on the request under way, or else on the next.
    fn preface(&mut self, kind: Kind, note: &str) {
        let current = self.steps.last_mut().filter(|step| self.in_step && step.cost.is_none());
        current.unwrap_or(&mut self.upcoming).add(kind, note);
    }

    fn track(&mut self, event: &Event) {
        self.turn.apply(event);
        self.is_open = self.turn.is_open();
        match event {
            Event::Answer { text } => self.answer.clone_from(text),
            Event::Request { step, .. } if !self.turn.is_by_hand() => {
                self.latest_asked = Some(*step)
            }
            _ => {}
        }
        self.activity = match event {
            Event::Prompt { .. }
            | Event::Resumed
            | Event::Continued
            | Event::Request { .. }
            | Event::Summarised { .. }
            | Event::SummaryFailed { .. }
            | Event::ContentAsked { .. }
            | Event::Retry { loading: true, .. } => Activity::Loading,
            Event::Retry { wait_ms, .. } => {
                Activity::Retrying(Instant::now() + Duration::from_millis(*wait_ms.min(&(1 << 32))))
            }
            Event::Live(Delta::Summarising) => Activity::Summarising,
            Event::Live(Delta::Connecting) => Activity::Connecting,
            Event::Live(Delta::Unlocking) => Activity::Unlocking,
            Event::Question { .. } => Activity::Asking,
            Event::Live(Delta::Checkpointing) => Activity::Checkpointing,
            Event::Live(Delta::Received(_)) => Activity::Thinking,
            Event::Live(Delta::WaitingForMemory) => Activity::Paused("the next request".into()),
            Event::Paused(stop) => Activity::Paused(self.unsent.next(stop)),
            Event::Proposal { waits: true, .. } => Activity::Review,
            Event::Action(_)
            | Event::Proposal { .. }
            | Event::Decision(_)
            | Event::Live(Delta::Output(_))
            | Event::Observation(_) => Activity::Running,
            Event::End { .. } | Event::Forked { .. } => Activity::Idle,
            _ => return,
        };
        if !matches!(event, Event::Action(_) | Event::Live(_)) {
            self.preview = None;
        }
        if let Event::Proposal { proposal, .. } = event {
            let is_change = matches!(proposal, Proposal::Change(_));
            if is_change || !self.has_change {
                (self.featured, self.has_change) = (self.steps.len().checked_sub(1), is_change);
            }
        }
    }
}
