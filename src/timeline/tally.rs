//! The counts of steps, errors, tokens and cost, for one step or for several together.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::bus::{Ending, Event, Finish, Price, Status};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub steps: u32,
    /// The replies that came whole.
    pub replies: u32,
    /// Those of them that needed no repair and no correction.
    pub well_formed: u32,
    pub repairs: u32,
    /// Failed actions, unusable replies, failed requests and turns. A declined action is no error.
    pub errors: u32,
    /// The tokens of every request, including failed ones and those for a summary.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The cost in dollars.
    pub cost: Option<f64>,
}

impl Tally {
    /// Counts an event of the one step that this is the tally of.
    pub(super) fn count(&mut self, event: &Event, price: Option<Price>) {
        if let Some(usage) = event.usage() {
            self.input_tokens += u64::from(usage.input);
            self.output_tokens += u64::from(usage.output);
            self.add_cost(usage.cost_at(price));
        }
        match event {
            Event::Request { .. } => self.steps = 1,
            Event::Reply(reply) => {
                self.replies = u32::from(matches!(reply.finish, Finish::Complete | Finish::Length));
                self.well_formed = self.replies;
            }
            Event::Repaired { repairs } => {
                self.repairs += repairs.len() as u32;
                self.well_formed = 0;
            }
            Event::Discarded { .. } => self.well_formed = 0,
            Event::Correction { .. } => {
                self.errors += 1;
                self.well_formed = 0;
            }
            Event::Observation(observation) => {
                self.errors += u32::from(observation.status == Status::Failed)
            }
            Event::Retry { .. } | Event::End { ending: Ending::Failed, .. } => self.errors += 1,
            _ => {}
        }
    }

    fn add_cost(&mut self, cost: Option<f64>) {
        if let Some(cost) = cost {
            *self.cost.get_or_insert(0.0) += cost;
        }
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens + self.output_tokens
    }
}

impl<'a> Sum<&'a Self> for Tally {
    fn sum<I: Iterator<Item = &'a Self>>(tallies: I) -> Self {
        let mut sum = Self::default();
        for tally in tallies {
            sum.steps += tally.steps;
            sum.replies += tally.replies;
            sum.well_formed += tally.well_formed;
            sum.repairs += tally.repairs;
            sum.errors += tally.errors;
            sum.input_tokens += tally.input_tokens;
            sum.output_tokens += tally.output_tokens;
            sum.add_cost(tally.cost);
        }
        sum
    }
}
