//! The figures in the status bar.

use std::time::{Duration, Instant};

use crate::bus::{Delta, Event, Price, Reply};

/// The estimate for text that no server has counted yet.
const BYTES_PER_TOKEN: usize = 4;
/// Over less time than this a rate is noise.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(200);

#[derive(Default)]
pub struct Meter {
    /// How many more steps the latest turn may take.
    pub steps_left: u32,
    /// When the current request or action began.
    pub since: Option<Instant>,
    /// The share of the latest request that was read from the server's cache.
    pub cached_percent: Option<u32>,
    /// What the session has cost, in dollars, if that is known of any request.
    pub cost: Option<f64>,
    price: Option<Price>,
    /// When this reply's first piece came, and its bytes so far.
    streaming: Option<(Instant, usize)>,
    last_rate: Option<f64>,
}

impl Meter {
    pub fn apply(&mut self, event: &Event) {
        if let Some(cost) = event.usage().and_then(|usage| usage.cost_at(self.price)) {
            *self.cost.get_or_insert(0.0) += cost;
        }
        match event {
            Event::Model(model) => self.price = model.price,
            Event::Request { nth, limit, .. } => {
                self.steps_left = limit.saturating_sub(*nth);
                self.since = Some(Instant::now());
            }
            Event::Decision { .. } | Event::Action(_) => self.since = Some(Instant::now()),
            Event::Live(Delta::Received(bytes @ 1..)) => {
                self.streaming.get_or_insert_with(|| (Instant::now(), 0)).1 += bytes;
            }
            Event::Reply(reply) => self.count(reply),
            Event::End { .. } => self.since = None,
            _ => {}
        }
    }

    /// Replaces the estimates with the figures of a finished reply.
    fn count(&mut self, reply: &Reply) {
        let streamed = self.streaming.take().map_or(0, |(_, bytes)| bytes / BYTES_PER_TOKEN);
        let tokens = if reply.usage.output > 0 { reply.usage.output as usize } else { streamed };
        let writing = Duration::from_millis(reply.total_ms.saturating_sub(reply.first_token_ms));
        // Where a server holds a reply back until it is whole, only the total says anything.
        let total = Duration::from_millis(reply.total_ms.max(1));
        let time = if writing < SHORTEST_SAMPLE || reply.thinking_hidden { total } else { writing };
        if tokens > 0 {
            self.last_rate = Some(tokens as f64 / time.as_secs_f64());
        }
        if reply.usage.input > 0 {
            // Once a cache has been used, a request that missed it is worth seeing.
            self.cached_percent = reply.usage.cached_percent().or(self.cached_percent.and(Some(0)));
        }
    }

    pub fn tokens_per_second(&self) -> Option<f64> {
        match self.streaming {
            Some((since, bytes)) if since.elapsed() > SHORTEST_SAMPLE => {
                Some((bytes / BYTES_PER_TOKEN) as f64 / since.elapsed().as_secs_f64())
            }
            _ => self.last_rate,
        }
    }
}
