//! How a run went, in numbers.

use serde::{Deserialize, Serialize};

use crate::bus::{Ending, Event, Finish, Price, Status};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    pub steps: u32,
    /// Those that came whole.
    pub replies: u32,
    /// Those of them that needed no repair and no correction.
    pub well_formed: u32,
    pub repairs: u32,
    /// Failed actions, unusable replies, failed requests and turns. What was declined is none.
    pub errors: u32,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// In dollars.
    pub cost: Option<f64>,
    #[serde(skip)]
    price: Option<Price>,
    #[serde(skip)]
    is_unblemished: bool,
}

impl Tally {
    pub fn apply(&mut self, event: &Event) {
        if let Some(usage) = event.usage() {
            self.input_tokens += u64::from(usage.input);
            self.output_tokens += u64::from(usage.output);
            self.cost = self.cost.into_iter().chain(usage.cost_at(self.price)).reduce(|a, b| a + b);
        }
        match event {
            Event::Model(model) => self.price = model.price,
            Event::Request { .. } => self.steps += 1,
            Event::Reply(reply) => {
                self.is_unblemished = matches!(reply.finish, Finish::Complete | Finish::Length);
                self.replies += u32::from(self.is_unblemished);
                self.well_formed += u32::from(self.is_unblemished);
            }
            Event::Repaired { repairs } => self.repairs += repairs.len() as u32,
            Event::Observation(observation) => {
                self.errors += u32::from(observation.status == Status::Failed)
            }
            Event::Correction { .. }
            | Event::Retry { .. }
            | Event::End { ending: Ending::Failed, .. } => self.errors += 1,
            _ => {}
        }
        if matches!(event, Event::Repaired { .. } | Event::Correction { .. }) {
            self.well_formed -= u32::from(std::mem::take(&mut self.is_unblemished));
        }
    }
}
