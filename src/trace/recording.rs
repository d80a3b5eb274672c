//! One session's log, cut into steps.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use anyhow::Context;

use crate::bus::{Event, Fork, Home, ModelInfo, Point, Reply, Sent, Stop, Usage};
use crate::config::KnownSecrets;
use crate::plain;
use crate::secrets::{Secret, Secrets};
use crate::session::{Archive, Stamped};
use crate::undo::Moment;

pub struct Trace {
    pub id: String,
    pub home: Home,
    pub fork: Option<Fork>,
    pub events: Vec<Stamped>,
    /// Those that are set now, and those that were when it ran and stand in its files.
    pub keys: Secrets,
    spans: Vec<Span>,
    /// Each `masked` or `summarised` event.
    shrinkings: Vec<usize>,
    /// The latest two bodies that were asked for, by their events, so that an export need not go back to step 1 for each.
    restored: Mutex<BTreeMap<usize, Sent>>,
}

/// Indices of events.
#[derive(Clone)]
struct Span {
    number: u32,
    /// It starts with what led up to the request, such as the prompt.
    whole: Range<usize>,
    request: usize,
    prompt: usize,
    model: usize,
}

#[derive(Clone, Copy)]
pub struct StepRecord<'a> {
    pub recording: &'a Trace,
    index: usize,
}

/// After a reply, these belong to the next step.
fn leads_on(event: &Event) -> bool {
    matches!(
        event,
        Event::Prompt { .. }
            | Event::Forked { .. }
            | Event::Paused(Stop { before: Point::Request, .. })
            | Event::Message { .. }
            | Event::JobEnded { .. }
            | Event::Model(_)
            | Event::Conventions { .. }
            | Event::Attached { .. }
            | Event::Planning { .. }
            | Event::Masked { .. }
            | Event::Sent(_)
    )
}

impl Trace {
    pub fn open(archive: &Archive, id: &str) -> anyhow::Result<Self> {
        let id = archive.find(id)?;
        let events = archive.load(&id)?;
        let (home, fork, spans, shrinkings, restored) = Default::default();
        let mut recording = Self {
            id,
            home,
            fork,
            events: Vec::new(),
            keys: KnownSecrets::all(),
            spans,
            shrinkings,
            restored,
        };
        let (mut next, mut prompt, mut model, mut in_request) = (Some(1), 0, 0, false);
        for (index, Stamped { event, .. }) in events.iter().enumerate() {
            if leads_on(event) && !in_request {
                next.get_or_insert(index);
            }
            match event {
                Event::Session { home, fork, .. } => {
                    (recording.home, recording.fork) = (home.clone(), fork.clone())
                }
                Event::Prompt { .. } => {
                    (prompt, in_request, next) = (index, false, next.or(Some(index)))
                }
                Event::Model(_) => model = index,
                Event::Reply(_) => in_request = false,
                Event::Masked { .. } | Event::Summarised { .. } => recording.shrinkings.push(index),
                Event::KeyAt { file, bytes } => {
                    let key =
                        file.bytes().and_then(|it| str::from_utf8(it.get(bytes.clone())?).ok());
                    recording.keys.extend(Secret::of_key(key.unwrap_or("")));
                }
                Event::Request { step, .. } => {
                    let whole = next.take().unwrap_or(index)..index;
                    recording.spans.push(Span {
                        number: *step,
                        whole,
                        request: index,
                        prompt,
                        model,
                    });
                    in_request = true;
                }
                _ => {}
            }
            if let Some(span) = recording.spans.last_mut().filter(|_| next.is_none()) {
                (span.whole.end, span.model) = (index + 1, model);
            }
        }
        Ok(Self { events, ..recording })
    }

    pub fn steps(
        &self,
    ) -> impl DoubleEndedIterator<Item = StepRecord<'_>> + ExactSizeIterator + Clone {
        (0..self.spans.len()).map(|index| StepRecord { recording: self, index })
    }

    /// The latest, if none is named.
    pub fn step(&self, number: Option<u32>) -> anyhow::Result<StepRecord<'_>> {
        self.steps().rfind(|step| number.is_none_or(|it| it == step.number())).with_context(|| {
            format!(
                "session {} has {}, counted from 1.",
                self.id,
                plain::counted(self.spans.len(), "step")
            )
        })
    }

    /// What follows the last step.
    pub fn tail(&self) -> &[Stamped] {
        &self.events[self.spans.last().map_or(1, |span| span.whole.end)..]
    }

    pub fn end(&self) -> Moment {
        Moment { at: self.events.last().map_or(0, |last| last.at), step: u32::MAX }
    }
}

impl<'a> StepRecord<'a> {
    fn span(self) -> &'a Span {
        &self.recording.spans[self.index]
    }

    pub fn number(self) -> u32 {
        self.span().number
    }

    pub fn moment(self) -> Moment {
        Moment { at: self.recording.events[self.span().request].at, step: self.number() }
    }

    pub fn events(self) -> &'a [Stamped] {
        &self.recording.events[self.span().whole.clone()]
    }

    /// Every event of the session up to its request.
    pub fn past(self) -> &'a [Stamped] {
        &self.recording.events[..self.span().request]
    }

    /// What happened between its end and the next request.
    pub fn aftermath(self) -> &'a [Stamped] {
        let next = self.recording.spans.get(self.index + 1);
        &self.recording.events
            [self.span().whole.end..next.map_or(self.recording.events.len(), |it| it.request)]
    }

    pub fn before(self) -> Option<Self> {
        Some(Self { index: self.index.checked_sub(1)?, ..self })
    }

    /// The steps that follow the same prompt.
    pub fn turn(self) -> impl Iterator<Item = Self> + Clone {
        let (spans, prompt) = (&self.recording.spans, self.span().prompt);
        let range = spans.partition_point(|it| it.prompt < prompt)
            ..spans.partition_point(|it| it.prompt <= prompt);
        range.map(move |index| Self { index, ..self })
    }

    pub fn task(self) -> &'a str {
        match &self.recording.events[self.span().prompt].event {
            Event::Prompt { text } => text,
            _ => "",
        }
    }

    pub fn model(self) -> Option<&'a ModelInfo> {
        match &self.recording.events[self.span().model].event {
            Event::Model(model) => Some(model),
            _ => None,
        }
    }

    pub fn reply(self) -> Option<&'a Reply> {
        self.events().iter().find_map(|it| match &it.event {
            Event::Reply(reply) => Some(reply),
            _ => None,
        })
    }

    /// Of all its requests, with those that failed and the one for a summary.
    pub fn usages(self) -> impl Iterator<Item = Usage> + 'a {
        self.events().iter().filter_map(|stamped| stamped.event.usage())
    }

    /// In dollars.
    pub fn cost(self) -> Option<f64> {
        let price = self.model()?.price;
        self.usages().filter_map(|usage| usage.cost_at(price)).reduce(|sum, cost| sum + cost)
    }

    /// The checkpoint that its turn began from.
    pub fn snapshot(self) -> Option<blake3::Hash> {
        snapshot_in(&self.recording.events[self.span().prompt + 1..])
    }

    /// Each masking or summary in the session, with the step whose request it was done for.
    pub fn shrinkings(self) -> impl Iterator<Item = (u32, &'a Event)> {
        let Trace { events, spans, shrinkings, .. } = self.recording;
        shrinkings.iter().filter_map(|&index| {
            let span = spans.get(spans.partition_point(|span| span.whole.end <= index))?;
            Some((span.number, &events[index].event))
        })
    }

    /// Its latest attempt, and then every request before that, back to the event `first`.
    fn chain(self, first: usize) -> impl Iterator<Item = (usize, &'a Sent)> {
        let events =
            (first..self.span().whole.end).rev().map(move |at| (at, &self.recording.events[at]));
        events.filter_map(|(index, it)| match &it.event {
            Event::Sent(sent) if !sent.aside => Some((index, sent)),
            _ => None,
        })
    }

    pub fn sent(self) -> Option<&'a Sent> {
        self.chain(self.span().request).next().map(|(_, sent)| sent)
    }

    /// The body of the request that its reply answers.
    pub fn request(self) -> anyhow::Result<String> {
        let step = self.number();
        self.sent()
            .with_context(|| format!("the log holds no request for step {step}: none was sent."))?;
        let mut restored = self.recording.restored.lock().unwrap_or_else(PoisonError::into_inner);
        let body =
            Sent::restore(self.chain(0).map(|(index, sent)| restored.get(&index).unwrap_or(sent)));
        let body = body.with_context(|| format!("the request of step {step} is lost, as a line of the log that it draws on is damaged."))?;
        restored.extend(
            self.chain(0)
                .next()
                .map(|(index, _)| (index, Sent::new(&body, "", Default::default()))),
        );
        if restored.len() > 2 {
            restored.pop_first();
        }
        Ok(body)
    }
}

/// That of the turn, or of the part of one, that `events` are the rest of.
pub fn snapshot_in(events: &[Stamped]) -> Option<blake3::Hash> {
    let mut turn = events.iter().take_while(|it| {
        !matches!(it.event, Event::Prompt { .. } | Event::Resumed | Event::Forked { .. })
    });
    turn.find_map(|it| match &it.event {
        Event::Snapshot { root } => root.parse().ok(),
        _ => None,
    })
}
