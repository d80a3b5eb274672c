//! What the user's own commands gave, until the model has been told.

use super::step::Exchange;
use crate::plain;

/// Earlier output is cut so that all of it, with the latest, takes about this much.
const BYTES: usize = 6000;
/// The most commands that the model is told of. The oldest are left out.
const MOST: usize = 20;
const LINE_BYTES: usize = 500;
const GAP: &str = "[The start of this output is left out.]";

/// The reports on the user's own commands, oldest first.
#[derive(Clone, Default)]
pub struct Reports(Vec<Report>);

#[derive(Clone)]
struct Report {
    /// The tool and its arguments.
    call: String,
    result: String,
}

impl Reports {
    /// Adds a report, which is kept whole, and shortens the earlier ones.
    pub fn add(&mut self, exchange: &Exchange) {
        self.fit(BYTES.saturating_sub(exchange.result.len()));
        let call = format!("{} {}", exchange.call.name, exchange.call.arguments);
        self.0.push(Report { call, result: exchange.result.clone() });
    }

    /// Shortens reports that went with a request that failed. They must not go on failing every request by their size.
    pub fn shortened(mut self) -> Self {
        self.fit(BYTES);
        self
    }

    pub fn followed_by(mut self, mut later: Self) -> Self {
        self.0.append(&mut later.0);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn text(&self) -> String {
        let worded = |report: &Report| {
            format!("I ran {} myself. It gave:\n{}\n\n", report.call, report.result)
        };
        self.0.iter().map(worded).collect()
    }

    /// Each keeps its command and its first line, which says how it ended, and then as many of its
    /// last lines as fit in the `room` that the later ones leave.
    fn fit(&mut self, mut room: usize) {
        self.0.drain(..self.0.len().saturating_sub(MOST));
        for Report { call, result } in self.0.iter_mut().rev() {
            let (status, output) = result.split_once('\n').unwrap_or((result, ""));
            if result.len() > room.max(LINE_BYTES) {
                let tail = &output[output.ceil_char_boundary(output.len().saturating_sub(room))..];
                let whole_lines = tail.split_once('\n').map_or(tail, |(_, rest)| rest);
                *result = format!("{}\n{GAP}\n{whole_lines}", plain::clip(status, LINE_BYTES));
            }
            if call.len() > room.max(LINE_BYTES) {
                *call = plain::clip(call, LINE_BYTES).into();
            }
            room = room.saturating_sub(call.len() + result.len());
        }
    }
}
