//! One stored session: its events, and the timeline that they make.

use anyhow::{Context, Result};
use itertools::Itertools;

use super::withheld::Withheld;
use crate::bus::{Event, Fork, Home, LazyText, Segment, Sent};
use crate::config::KnownSecrets;
use crate::locale::t;
use crate::plain;
use crate::secrets::{Secret, Secrets};
use crate::session::{Archive, Stamped, requests};
use crate::timeline::{Step, Tally, Timeline, ToolCall};
use crate::undo::RewindPoint;

/// A stored session.
#[derive(Default)]
pub struct Trace {
    pub id: String,
    pub home: Home,
    pub fork: Option<Fork>,
    pub events: Vec<Stamped>,
    /// The secrets that are known now, and those that were when it ran and stand in its files.
    pub secrets: Secrets,
    /// The files whose lines an export leaves out.
    pub withheld: Withheld,
    timeline: Timeline,
    /// The number of each `masked` or `summarised` event, after that of the step that it was for.
    compactions: Vec<(u32, usize)>,
}

/// A step of a stored session, with access to its events.
#[derive(Clone, Copy)]
pub struct StepRecord<'a> {
    pub trace: &'a Trace,
    index: usize,
}

/// The body of one step's request.
#[derive(Clone)]
pub struct Request {
    pub step: u32,
    pub body: LazyText,
    /// The number of its `sent` event.
    event: usize,
}

impl Trace {
    /// Opens a session or, by an `id` such as `3fa2.1`, one of its subagents.
    pub fn open(archive: &Archive, id: &str) -> Result<Self> {
        let (session, subagent) = split_id(id);
        Self::load(archive, session)?.folded_or(subagent)
    }

    /// Folds it, or else gives its `subagent` with that number.
    pub(super) fn folded_or(self, subagent: Option<u32>) -> Result<Self> {
        let Some(number) = subagent else { return Ok(self.folded()) };
        self.subagent(number, self.events.iter())
            .with_context(|| format!("session {} has no subagent {number}.", self.id))
    }

    /// The trace of the subagent with this `number`, if `events` have any of its own.
    fn subagent<'a>(&self, number: u32, events: impl Iterator<Item = &'a Stamped>) -> Option<Self> {
        let own = |line: &Stamped| match &line.event {
            Event::Subagent { number: own, event, .. } if *own == number => {
                Some(Stamped { event: (**event).clone(), at: line.at })
            }
            _ => None,
        };
        let events =
            Some(Vec::from_iter(events.filter_map(own))).filter(|events| !events.is_empty())?;
        let (id, home, secrets) =
            (format!("{}.{number}", self.id), self.home.clone(), self.secrets.clone());
        Some(Self { id, home, secrets, events, ..Self::default() }.folded())
    }

    /// Fails if it is imported, or a subagent's, which cannot be rewound or replayed apart from its session.
    pub fn check_is_session(&self) -> Result<()> {
        if let Some(Event::Session { imported: Some(imported), .. }) =
            self.events.first().map(|line| &line.event)
        {
            anyhow::bail!(imported.refusal(&self.id));
        }
        let (session, subagent) = split_id(&self.id);
        anyhow::ensure!(
            subagent.is_none(),
            "{} is a subagent. Use its session, {session}.",
            self.id
        );
        Ok(())
    }

    /// Reads the events. It has no steps until it is [`Self::folded`], so they can be masked first.
    pub(super) fn load(archive: &Archive, id: &str) -> Result<Self> {
        let id = archive.find(id)?;
        let events = archive.load(&id)?;
        let (home, fork) = match events.first().map(|line| &line.event) {
            Some(Event::Session { home, fork, .. }) => (home.clone(), fork.clone()),
            _ => Default::default(),
        };
        let mut secrets = KnownSecrets::all();
        for line in &events {
            if let Event::KeyAt { file, bytes } = &line.event {
                let key = file.bytes().and_then(|all| str::from_utf8(all.get(bytes.clone())?).ok());
                secrets.extend(Secret::of_key(key.unwrap_or("")));
            }
        }
        Ok(Self { id, home, fork, events, secrets, ..Self::default() })
    }

    fn folded(mut self) -> Self {
        for line in &self.events {
            self.timeline.apply(&line.event, line.at);
        }
        for step in self.timeline.steps() {
            for &at in &step.events {
                if let Event::Masked { .. }
                | Event::PicturesMasked { .. }
                | Event::Summarised { .. } = self.events[at].event
                {
                    self.compactions.push((step.number, at));
                }
            }
        }
        self
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    pub fn steps(&self) -> impl DoubleEndedIterator<Item = StepRecord<'_>> + Clone {
        (0..self.timeline.steps().len()).map(|index| StepRecord { trace: self, index })
    }

    /// Returns the step with this number, or else the latest.
    pub fn step(&self, number: Option<u32>) -> Result<StepRecord<'_>> {
        let is_wanted = |step: &StepRecord| number.is_none_or(|number| number == step.number());
        self.steps().rfind(is_wanted).with_context(|| {
            let steps = plain::counted(self.timeline.steps().len(), "step");
            format!("session {} has {steps}, counted from 1.", self.id)
        })
    }

    /// Returns the latest step whose request was sent.
    pub fn latest_asked(&self) -> Option<StepRecord<'_>> {
        self.steps().rfind(|step| step.sent().is_some())
    }

    /// Returns the step with this number, if there is a number.
    pub fn step_if_given(&self, number: Option<u32>) -> Result<Option<StepRecord<'_>>> {
        number.map(|_| self.step(number)).transpose()
    }

    /// Returns the events of one step, or else all of them.
    pub fn events_of<'a>(&'a self, step: Option<StepRecord<'a>>) -> Vec<&'a Stamped> {
        step.map_or_else(|| self.events.iter().collect(), |step| step.events().collect())
    }

    /// Returns the events that no step has, as no request followed them.
    pub fn tail(&self) -> impl Iterator<Item = &Stamped> {
        self.timeline.next_step().events.iter().map(|&at| &self.events[at])
    }
}

impl<'a> StepRecord<'a> {
    /// Returns what the timeline knows of it.
    pub fn step(self) -> &'a Step {
        &self.trace.timeline.steps()[self.index]
    }

    pub fn number(self) -> u32 {
        self.step().number
    }

    pub fn moment(self) -> RewindPoint {
        RewindPoint { at: self.trace.events[self.step().request].at, step: self.number(), call: 0 }
    }

    pub fn events(self) -> impl Iterator<Item = &'a Stamped> {
        self.step().events.iter().map(|&at| &self.trace.events[at])
    }

    /// Returns the subagents that worked for it, each with its number.
    pub fn subagents(self) -> Vec<(u32, Trace)> {
        let numbers = self.events().filter_map(|line| {
            if let Event::Subagent { number, .. } = line.event { Some(number) } else { None }
        });
        numbers
            .sorted()
            .dedup()
            .filter_map(|number| Some((number, self.trace.subagent(number, self.events())?)))
            .collect()
    }

    /// Returns every event of the session up to its request.
    pub fn past(self) -> &'a [Stamped] {
        &self.trace.events[..self.step().request]
    }

    /// Returns its call with this number, counted from 1.
    pub fn call(self, number: u32) -> Result<&'a ToolCall> {
        let calls = &self.step().calls;
        calls.get((number as usize).wrapping_sub(1)).with_context(|| {
            let calls = plain::counted(calls.len(), "call");
            format!("step {} has {calls}, counted from 1.", self.number())
        })
    }

    /// Returns the session that it was taken in, which is another for a step from before a fork.
    pub fn session(self) -> &'a str {
        self.trace.timeline.session_of(self.index).unwrap_or(&self.trace.id)
    }

    /// Returns the steps after it.
    pub fn later(self) -> impl Iterator<Item = Self> {
        self.trace.steps().skip(self.index + 1)
    }

    /// Returns the steps before it, the latest first.
    pub fn earlier(self) -> impl Iterator<Item = Self> {
        (0..self.index).rev().map(move |index| Self { index, ..self })
    }

    /// Returns the steps that follow the same prompt.
    pub fn turn(self) -> impl Iterator<Item = Self> + Clone {
        let turn = self.trace.timeline.turn_of(self.index);
        let steps = turn.map_or(self.index..self.index + 1, |turn| turn.steps.clone());
        steps.map(move |index| Self { index, ..self })
    }

    /// Returns the number of the event that began its turn.
    fn prompt(self) -> usize {
        self.trace.timeline.turn_of(self.index).map_or(0, |turn| turn.prompt)
    }

    pub fn task(self) -> &'a str {
        let mut events = self.trace.events[self.prompt()..].iter().map(|stamped| &stamped.event);
        let Some(Event::Prompt { text: typed }) = events.next() else { return "" };
        let mut early =
            events.take_while(|event| !matches!(event, Event::Prompt { .. } | Event::Sent(_)));
        early
            .find_map(
                |event| if let Event::Expanded { text, .. } = event { Some(text) } else { None },
            )
            .unwrap_or(typed)
    }

    /// Returns the checkpoint that its turn began from.
    pub fn snapshot(self) -> Option<blake3::Hash> {
        snapshot_in(&self.trace.events[self.prompt() + 1..])
    }

    /// Returns each masking or summary in the session, with the step whose request it was done for.
    pub fn compactions(self) -> impl DoubleEndedIterator<Item = (u32, &'a Event)> {
        self.trace.compactions.iter().map(|&(step, at)| (step, &self.trace.events[at].event))
    }

    /// Returns the latest attempt at its request.
    pub fn sent(self) -> Option<&'a Sent> {
        self.step().sent.and_then(|at| step_request(&self.trace.events[at]))
    }

    /// Returns the request that its reply answers.
    pub fn request(self) -> Result<Request> {
        self.request_after(None)
    }

    /// Like [`Self::request`], but faster, as it need not go back further than an `earlier` one.
    pub fn request_after(self, earlier: Option<&Request>) -> Result<Request> {
        let step = self.number();
        if let Some(agent) = self.step().agent() {
            anyhow::bail!(t!("agent-no-request", step, agent = &agent.name));
        }
        let event = (self.step().sent)
            .with_context(|| format!("the log holds no request for step {step}: none was sent."))?;
        let known = earlier.map(|earlier| Sent {
            body: vec![Segment::Text(earlier.body.clone())],
            ..Sent::default()
        });
        let first_unknown = earlier.map_or(0, |earlier| earlier.event + 1);
        let unknown = self.trace.events.get(first_unknown..=event).into_iter().flatten();
        let body = requests::restore(unknown.rev().filter_map(step_request).chain(&known));
        let body = body.with_context(|| format!("the request of step {step} is lost, as a line of the log that it draws on is damaged."))?;
        Ok(Request { step, body: body.into(), event })
    }
}

/// Splits an `id` into that of a session and the number of a subagent, if it has one.
pub(super) fn split_id(id: &str) -> (&str, Option<u32>) {
    let split = id
        .rsplit_once('.')
        .and_then(|(session, number)| Some((session, Some(number.parse().ok()?))));
    split.unwrap_or((id, None))
}

/// Returns the request in `line`, unless it is only for a summary.
fn step_request(line: &Stamped) -> Option<&Sent> {
    match &line.event {
        Event::Sent(sent) if !sent.aside => Some(sent),
        _ => None,
    }
}

/// Adds up the figures of `steps`, and returns them with their total time in words.
pub fn totals<'a>(steps: impl Iterator<Item = StepRecord<'a>> + Clone) -> (Tally, String) {
    let time = steps.clone().map(|step| step.step().timing.total()).fold(0, u64::saturating_add);
    (steps.map(|step| &step.step().tally).sum(), plain::span(time))
}

/// Returns the checkpoint of the turn, or of the part of one, that `events` are the rest of.
pub fn snapshot_in(events: &[Stamped]) -> Option<blake3::Hash> {
    let mut turn = events.iter().take_while(|line| {
        !matches!(line.event, Event::Prompt { .. } | Event::Resumed | Event::Forked { .. })
    });
    turn.find_map(|line| match &line.event {
        Event::Snapshot { root } => root.parse().ok(),
        _ => None,
    })
}
