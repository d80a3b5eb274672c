//! The short questions that a small model has been asked in this turn, and what came of them.

use crate::bus::{
    Cause, Check, Decider, Defect, Event, Finish, Focus, Intervention, Piece, Status,
};

#[derive(Clone, Default)]
pub struct Focusing {
    /// The prompt, and what the user has said since.
    pub task: String,
    /// The question that the next reply answers.
    pub pending: Option<Focus>,
    pub samples: Vec<Sample>,
    /// Whether the model has had the whole conversation in this turn.
    pub is_left: bool,
    /// Which try the turn is, or 0.
    pub try_number: u32,
}

/// A question with its reply.
#[derive(Clone)]
pub struct Sample {
    pub focus: Focus,
    pub reply: String,
    /// Whether that has ended by itself, and not at the limit.
    pub is_whole: bool,
    pub result: SampleResult,
    /// Whether the user has said something since the question.
    pub is_overtaken: bool,
}

#[derive(Clone, PartialEq)]
pub enum SampleResult {
    /// Nothing has come of it yet, or the turn broke off there.
    Open,
    Chosen(String),
    Discarded(Defect),
    Written,
    /// It was written, and then the user's check failed.
    FailedCheck(Check),
    /// The user or the policy has not let it through.
    Declined(Decider),
    /// Its tool has failed, or it was a step of the ordinary kind.
    Other,
}

impl Focusing {
    /// The samples since the user has last said something.
    pub fn since_news(&self) -> &[Sample] {
        let latest = self.samples.iter().rposition(|sample| sample.is_overtaken);
        &self.samples[latest.map_or(0, |latest| latest + 1)..]
    }

    /// How many of those were of code, and are not in the file for good.
    pub fn asked(&self) -> usize {
        let recent =
            self.since_news().iter().rev().take_while(|it| it.result != SampleResult::Written);
        recent.filter(|sample| sample.focus.piece().is_some()).count()
    }

    /// Those that have just been discarded in a row, the latest first.
    pub fn discarded(&self) -> impl Iterator<Item = (&Sample, &Defect)> {
        self.since_news().iter().rev().map_while(|sample| match &sample.result {
            SampleResult::Discarded(defect) => Some((sample, defect)),
            _ => None,
        })
    }

    /// The code that has failed its check, the latest first.
    pub fn failed(&self) -> impl Iterator<Item = (&Piece, &Check)> {
        self.samples.iter().rev().filter_map(|sample| match &sample.result {
            SampleResult::FailedCheck(check) => Some((sample.focus.piece()?, check)),
            _ => None,
        })
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::Prompt { text } => self.task.clone_from(text),
            Event::Message { text } | Event::Intervened(Intervention::Note { text }) => {
                self.hear(text)
            }
            Event::Focused(focus) => self.pending = Some(focus.clone()),
            Event::End { .. } | Event::Forked { .. } | Event::Resumed => self.pending = None,
            Event::Reply(reply) => match self.pending.take() {
                Some(focus) if matches!(reply.finish, Finish::Complete | Finish::Length) => {
                    let is_whole = reply.finish == Finish::Complete;
                    let (reply, result) = (reply.text.clone(), SampleResult::Open);
                    self.samples.push(Sample {
                        focus,
                        reply,
                        is_whole,
                        result,
                        is_overtaken: false,
                    });
                }
                Some(_) => {}
                None => self.is_left = true,
            },
            Event::Decision(decision) => {
                decision.comments().for_each(|comment| self.hear(comment));
                if !decision.verdict.allows_effect() {
                    self.settle(SampleResult::Declined(decision.by));
                }
            }
            Event::Trying { number, .. } => self.try_number = *number,
            Event::Checked(check) if !check.passed => {
                if let Some(last) =
                    self.samples.last_mut().filter(|it| it.result == SampleResult::Written)
                {
                    last.result = SampleResult::FailedCheck(check.clone());
                }
            }
            Event::Chosen { label } => self.settle(SampleResult::Chosen(label.clone())),
            Event::Discarded { defect } => self.settle(SampleResult::Discarded(defect.clone())),
            Event::Changed { by: Cause::Edit, .. } => self.settle(SampleResult::Written),
            Event::Observation(observation) if observation.status != Status::Cancelled => {
                self.settle(SampleResult::Other)
            }
            Event::Unfocused | Event::Correction { .. } => self.is_left = true,
            _ => {}
        }
    }

    fn hear(&mut self, words: &str) {
        self.task.extend(["\n", words]);
        self.samples.last_mut().into_iter().for_each(|sample| sample.is_overtaken = true);
    }

    fn settle(&mut self, result: SampleResult) {
        if let Some(sample) = self.samples.last_mut().filter(|it| it.result == SampleResult::Open) {
            sample.result = result;
        }
    }
}
