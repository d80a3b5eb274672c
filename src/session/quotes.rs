//! Keeps a large result from being logged twice. The request that carries it to the model names
//! its observation in place of repeating it.

use memchr::memmem;

use super::LARGE_TEXT;
use crate::bus::{Event, LazyText, Segment, Sent};

/// The large results since the latest step's request, each with the id of its call.
/// It has to be given all the events of one log, in order.
#[derive(Default)]
pub struct Quotes {
    results: Vec<(String, LazyText)>,
}

impl Quotes {
    /// Returns `event` with quotes in place of results, or `None` if it is to be logged as it is.
    pub fn pack(&mut self, event: &Event) -> Option<Event> {
        let packed = match event {
            Event::Sent(sent) if !self.results.is_empty() => {
                let mut body = sent.body.clone();
                for (id, result) in &self.results {
                    let escaped = escaped(result).unwrap_or_default();
                    body = body.into_iter().flat_map(|part| quote(part, id, &escaped)).collect();
                }
                Some(Event::Sent(Sent { body, ..sent.clone() }))
            }
            _ => None,
        };
        self.note(event);
        packed
    }

    /// Puts the results back into an event that was read from the log, without loading them.
    pub fn unpack(&mut self, event: &mut Event) {
        if let Event::Sent(sent) = event {
            for segment in &mut sent.body {
                if let Segment::Quote { result: id, bytes } = segment
                    && let Some((_, result)) = self.results.iter().find(|(known, _)| known == id)
                {
                    let result = result.clone();
                    *segment = Segment::Text(LazyText::deferred(*bytes, move || escaped(&result)));
                }
            }
        }
        self.note(event);
    }

    fn note(&mut self, event: &Event) {
        match event {
            Event::Observation(observation) if observation.text.len() >= LARGE_TEXT => {
                self.results.retain(|(id, _)| *id != observation.id);
                self.results.push((observation.id.clone(), observation.text.clone()));
            }
            Event::Sent(sent) if !sent.aside => self.results.clear(),
            _ => {}
        }
    }
}

/// `text` as it stands between the quotation marks of a JSON string.
fn escaped(text: &LazyText) -> Option<String> {
    Some(serde_json::to_string(text).ok()?.strip_prefix('"')?.strip_suffix('"')?.into())
}

/// Splits `segment` around the `escaped` result of the call `id`, if it holds that.
fn quote(segment: Segment, id: &str, escaped: &str) -> Vec<Segment> {
    let Segment::Text(text) = &segment else { return vec![segment] };
    let text = text.read();
    let Some(start) = memmem::find(text.as_bytes(), escaped.as_bytes()) else {
        return vec![segment.clone()];
    };
    let spelled = |text: &str| (!text.is_empty()).then(|| Segment::Text(text.into()));
    let quote = Segment::Quote { result: id.into(), bytes: escaped.len() };
    let parts = [spelled(&text[..start]), Some(quote), spelled(&text[start + escaped.len()..])];
    parts.into_iter().flatten().collect()
}
