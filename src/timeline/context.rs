//! How full the context window is. The status bar and the inspector both show this figure.

use crate::bus::Event;

/// The size of one request.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ContextUse {
    pub tokens: u32,
    /// Whether the server has counted them. Otherwise they are an estimate.
    pub is_counted: bool,
    /// The size of the window that it was sent to, if that is known.
    pub window: Option<u32>,
}

impl ContextUse {
    /// Returns the share of the window. Only an empty request takes 0%.
    pub fn percent(self) -> Option<u32> {
        let window = self.window.filter(|&window| window > 0)?;
        let percent = (100.0 * f64::from(self.tokens) / f64::from(window)).round() as u32;
        Some(percent.max(self.tokens.min(1)))
    }
}

/// Measures each request: by an estimate when it goes out, and by the server's count once that comes.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Gauge {
    estimate: u32,
    /// The latest count over the estimate of the same request. It corrects the next estimates, so
    /// that the figure does not swing between the two at each step.
    scale: Option<f64>,
}

impl Gauge {
    /// Returns the size of the latest request, if `event` says anything new about it.
    pub fn measure(&mut self, event: &Event, window: Option<u32>) -> Option<ContextUse> {
        match event {
            Event::Sent(sent) if !sent.aside => {
                self.estimate = sent.fill.total();
                let tokens = (f64::from(self.estimate) * self.scale.unwrap_or(1.0)).round() as u32;
                Some(ContextUse { tokens, is_counted: false, window })
            }
            // A count far below the estimate is of something else, such as only the uncached part.
            Event::Reply(reply) if reply.usage.input > self.estimate / 3 => {
                let tokens = reply.usage.input;
                self.scale =
                    (self.estimate > 0).then(|| f64::from(tokens) / f64::from(self.estimate));
                Some(ContextUse { tokens, is_counted: true, window })
            }
            Event::Model(_) => {
                self.scale = None;
                None
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bus::{Reply, Sent, TokenBreakdown, Usage};

    #[test]
    fn an_estimate_is_corrected_by_the_last_count_and_a_count_of_a_part_is_ignored() {
        let sent = |history| {
            let fill = TokenBreakdown { history, ..TokenBreakdown::default() };
            Event::Sent(Sent { fill, ..Sent::default() })
        };
        let reply = |input| {
            Event::Reply(Reply { usage: Usage { input, ..Usage::default() }, ..Reply::default() })
        };
        let mut gauge = Gauge::default();
        let percents = [sent(2100), reply(1400), sent(3000), reply(0), reply(50)]
            .map(|event| gauge.measure(&event, Some(10_000)).and_then(ContextUse::percent));
        assert_eq!(percents, [Some(21), Some(14), Some(20), None, None]);
    }
}
