//! One stored session: its events, and the timeline that they make.

use std::collections::BTreeSet;

use anyhow::Context;

use crate::bus::{Event, Fork, Home, LazyText, Segment, Sent};
use crate::config::KnownSecrets;
use crate::plain;
use crate::secrets::{Secret, Secrets};
use crate::session::{Archive, Stamped, requests};
use crate::timeline::{Step, Timeline};
use crate::undo::RewindPoint;

pub struct Trace {
    pub id: String,
    pub home: Home,
    pub fork: Option<Fork>,
    pub events: Vec<Stamped>,
    /// The secrets that are known now, and those that were when it ran and stand in its files.
    pub keys: Secrets,
    /// The files whose lines an export leaves out.
    pub(super) withheld: BTreeSet<String>,
    timeline: Timeline,
    /// The number of each `masked` or `summarised` event, and the index of the step that it was for.
    shrinkings: Vec<(usize, usize)>,
}

/// A step of a stored session, with access to its events.
#[derive(Clone, Copy)]
pub struct StepRecord<'a> {
    pub recording: &'a Trace,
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
    pub fn open(archive: &Archive, id: &str) -> anyhow::Result<Self> {
        Self::load(archive, id).map(Self::folded)
    }

    /// Reads the events. It has no steps until it is [`Self::folded`], so they can be masked first.
    pub(super) fn load(archive: &Archive, id: &str) -> anyhow::Result<Self> {
        let id = archive.find(id)?;
        let events = archive.load(&id)?;
        let (home, fork) = match events.first().map(|line| &line.event) {
            Some(Event::Session { home, fork, .. }) => (home.clone(), fork.clone()),
            _ => Default::default(),
        };
        let mut keys = KnownSecrets::all();
        for line in &events {
            if let Event::KeyAt { file, bytes } = &line.event {
                let key = file.bytes().and_then(|all| str::from_utf8(all.get(bytes.clone())?).ok());
                keys.extend(Secret::of_key(key.unwrap_or("")));
            }
        }
        let (withheld, timeline, shrinkings) = Default::default();
        Ok(Self { id, home, fork, events, keys, withheld, timeline, shrinkings })
    }

    pub(super) fn folded(mut self) -> Self {
        for line in &self.events {
            self.timeline.apply(&line.event, line.at);
        }
        for (index, step) in self.timeline.steps().iter().enumerate() {
            let is_shrinking = |&&at: &&usize| {
                matches!(self.events[at].event, Event::Masked { .. } | Event::Summarised { .. })
            };
            self.shrinkings.extend(step.events.iter().filter(is_shrinking).map(|&at| (at, index)));
        }
        self
    }

    pub fn steps(
        &self,
    ) -> impl DoubleEndedIterator<Item = StepRecord<'_>> + ExactSizeIterator + Clone {
        (0..self.timeline.steps().len()).map(|index| StepRecord { recording: self, index })
    }

    /// The step with this number, or else the latest.
    pub fn step(&self, number: Option<u32>) -> anyhow::Result<StepRecord<'_>> {
        let is_wanted = |step: &StepRecord| number.is_none_or(|number| number == step.number());
        self.steps().rfind(is_wanted).with_context(|| {
            let steps = plain::counted(self.steps().len(), "step");
            format!("session {} has {steps}, counted from 1.", self.id)
        })
    }

    /// The events of one step, or else all of them.
    pub fn events_of<'a>(&'a self, step: Option<StepRecord<'a>>) -> Vec<&'a Stamped> {
        step.map_or_else(|| self.events.iter().collect(), |step| step.events().collect())
    }

    /// The events that no step has, as no request followed them.
    pub fn tail(&self) -> impl Iterator<Item = &Stamped> {
        self.timeline.next_step().events.iter().map(|&at| &self.events[at])
    }

    pub fn end(&self) -> RewindPoint {
        RewindPoint { at: self.events.last().map_or(0, |last| last.at), step: u32::MAX }
    }
}

impl<'a> StepRecord<'a> {
    /// What the timeline knows of it.
    pub fn step(self) -> &'a Step {
        &self.recording.timeline.steps()[self.index]
    }

    pub fn number(self) -> u32 {
        self.step().number
    }

    pub fn moment(self) -> RewindPoint {
        RewindPoint { at: self.recording.events[self.step().request].at, step: self.number() }
    }

    pub fn events(self) -> impl Iterator<Item = &'a Stamped> {
        self.step().events.iter().map(|&at| &self.recording.events[at])
    }

    /// Every event of the session up to its request.
    pub fn past(self) -> &'a [Stamped] {
        &self.recording.events[..self.step().request]
    }

    pub fn before(self) -> Option<Self> {
        Some(Self { index: self.index.checked_sub(1)?, ..self })
    }

    /// The steps that follow the same prompt.
    pub fn turn(self) -> impl Iterator<Item = Self> + Clone {
        let turn = self.recording.timeline.turn_of(self.index);
        let steps = turn.map_or(self.index..self.index + 1, |turn| turn.steps.clone());
        steps.map(move |index| Self { index, ..self })
    }

    /// The number of the event that began its turn.
    fn prompt(self) -> usize {
        self.recording.timeline.turn_of(self.index).map_or(0, |turn| turn.prompt)
    }

    pub fn task(self) -> &'a str {
        match &self.recording.events[self.prompt()].event {
            Event::Prompt { text } => text,
            _ => "",
        }
    }

    /// The checkpoint that its turn began from.
    pub fn snapshot(self) -> Option<blake3::Hash> {
        snapshot_in(&self.recording.events[self.prompt() + 1..])
    }

    /// Each masking or summary in the session, with the step whose request it was done for.
    pub fn shrinkings(self) -> impl Iterator<Item = (u32, &'a Event)> {
        let Trace { events, timeline, shrinkings, .. } = self.recording;
        shrinkings.iter().map(|&(at, step)| (timeline.steps()[step].number, &events[at].event))
    }

    /// Its latest attempt, and then every request before that.
    fn chain(self) -> impl Iterator<Item = (usize, &'a Sent)> {
        let events = &self.recording.events[..self.step().sent.map_or(0, |at| at + 1)];
        events.iter().enumerate().rev().filter_map(|(index, line)| match &line.event {
            Event::Sent(sent) if !sent.aside => Some((index, sent)),
            _ => None,
        })
    }

    pub fn sent(self) -> Option<&'a Sent> {
        self.chain().next().map(|(_, sent)| sent)
    }

    /// The request that its reply answers.
    pub fn request(self) -> anyhow::Result<Request> {
        self.request_after(None)
    }

    /// The same, but sooner, as it need not go back further than an `earlier` one.
    pub fn request_after(self, earlier: Option<&Request>) -> anyhow::Result<Request> {
        let step = self.number();
        let event = (self.step().sent)
            .with_context(|| format!("the log holds no request for step {step}: none was sent."))?;
        let known = earlier.map(|earlier| Sent {
            body: vec![Segment::Text(earlier.body.clone())],
            ..Sent::default()
        });
        let unknown =
            self.chain().take_while(|(at, _)| earlier.is_none_or(|earlier| *at > earlier.event));
        let body = requests::restore(unknown.map(|(_, sent)| sent).chain(&known));
        let body = body.with_context(|| format!("the request of step {step} is lost, as a line of the log that it draws on is damaged."))?;
        Ok(Request { step, body: body.into(), event })
    }
}

/// The checkpoint of the turn, or of the part of one, that `events` are the rest of.
pub fn snapshot_in(events: &[Stamped]) -> Option<blake3::Hash> {
    let mut turn = events.iter().take_while(|line| {
        !matches!(line.event, Event::Prompt { .. } | Event::Resumed | Event::Forked { .. })
    });
    turn.find_map(|line| match &line.event {
        Event::Snapshot { root } => root.parse().ok(),
        _ => None,
    })
}
