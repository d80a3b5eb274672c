//! Why a call was made, as far as the log tells: its prompt, its thought, what had been read, and the next run of tests.

use itertools::Itertools;

use super::StepRecord;
use crate::bus::Event;
use crate::locale::t;
use crate::page::{Block, BlockKind, Body};
use crate::plain;
use crate::tools::ToolKind;

const MOST_READS: usize = 12;
const TEXT_BYTES: usize = 1500;

impl StepRecord<'_> {
    /// The story of its call with this number.
    pub fn story(self, number: u32) -> Vec<Block> {
        let call = self.call(number).ok();
        let start = call.map_or(self.step().request, |call| call.first_event);
        let headline = call.map(|call| call.action.headline()).unwrap_or_default();
        let title = t!("story-call", step = self.number(), session = &self.trace.id);
        let mut blocks = vec![
            Block::text(title, headline).with_kind(BlockKind::Action),
            Block::text(t!("story-prompt"), plain::clip(self.task(), TEXT_BYTES))
                .with_kind(BlockKind::User),
            Block::text(t!("story-thought"), plain::tail(&self.thought(), TEXT_BYTES))
                .with_kind(BlockKind::Thought),
            self.reads_before(start),
            self.tests_after(start),
        ];
        blocks.retain(Block::has_body);
        self.trace.masked(blocks)
    }

    /// What the model thought and said. The content of a file may come a step after that.
    fn thought(self) -> String {
        let was_asked = |step: &Self| {
            step.events().any(|line| matches!(line.event, Event::ContentAsked { .. }))
        };
        let steps = self.earlier().take(1).filter(was_asked).chain([self]);
        let words = steps.flat_map(Self::events).filter(|line| {
            matches!(line.event, Event::Reply(_) | Event::Thought { .. } | Event::Remark { .. })
        });
        words.map(|line| line.event.describe()).filter(|text| !text.is_empty()).join("\n")
    }

    /// What its turn had put before the model ahead of the event `end`, the latest last.
    fn reads_before(self, end: usize) -> Block {
        let events = self.turn().flat_map(|step| {
            step.step()
                .events
                .iter()
                .zip(step.events())
                .map(move |(&at, line)| (step.number(), at, line))
        });
        let reads = events.filter(|(_, at, _)| *at < end).filter_map(|(step, _, line)| {
            let what = match &line.event {
                Event::Action(action)
                    if ToolKind::of(&action.tool).is_none_or(|kind| !kind.changes_files()) =>
                {
                    action.headline()
                }
                Event::Attached { .. } | Event::Briefing(_) | Event::Focused(_) => {
                    line.event.describe()
                }
                _ => return None,
            };
            Some((t!("page-step", step), plain::one_line(what.lines().next()?, 200)))
        });
        let mut reads = Vec::from_iter(reads);
        let earlier = reads.drain(..reads.len().saturating_sub(MOST_READS)).count();
        match reads.is_empty() {
            true => Block::text(t!("story-reads", earlier), t!("story-no-reads")),
            false => Block::new(t!("story-reads", earlier), Body::Facts(reads)),
        }
    }

    /// The first run of tests after the event `start`.
    fn tests_after(self, start: usize) -> Block {
        let found = [self].into_iter().chain(self.later()).find_map(|step| {
            let mut events =
                step.step().events.iter().zip(step.events()).filter(|(at, _)| **at > start);
            let (has_failed, text) = events.find_map(|(&at, line)| match &line.event {
                Event::Observation(result) => {
                    let (tests, call) = (result.tests()?, step.step().call_at(at)?);
                    Some((
                        result.shows_failure(),
                        format!("{}: {}", call.action.subject(), tests.describe()),
                    ))
                }
                Event::Checked(check) => Some((!check.passed, line.event.describe())),
                Event::Watched(watched) => Some((!watched.check.passed, watched.describe())),
                _ => None,
            })?;
            let kind = if has_failed { BlockKind::Problem } else { BlockKind::Plain };
            let title = t!("story-tests", step = step.number());
            Some(Block::text(title, plain::clip(&text, TEXT_BYTES)).with_kind(kind))
        });
        found.unwrap_or_else(|| Block::text(t!("story-untested"), t!("story-untested.text")))
    }
}
