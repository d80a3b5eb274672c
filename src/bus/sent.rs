//! A request as the log holds it: only what the one before it lacks. So a log grows with the steps,
//! although each request repeats the whole conversation.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::Event;

/// A shorter run is cheaper to spell out than to point at.
const SHORTEST_COPY: usize = 32;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    /// BLAKE3, of the whole body.
    pub hash: String,
    pub body: Vec<Segment>,
    #[serde(default)]
    pub fill: TokenBreakdown,
    /// It asks for a summary, and is no step. It borrows nothing, and nothing borrows from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub aside: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Segment {
    Text(String),
    /// From this offset in the body before, this many bytes.
    Copy(usize, usize),
}

/// What a request is made of, in tokens as stepglass guesses them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TokenBreakdown {
    pub instructions: u32,
    pub conventions: u32,
    pub tools: u32,
    pub map: u32,
    pub history: u32,
    pub observations: u32,
}

impl Segment {
    fn len(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Copy(_, length) => *length,
        }
    }
}

impl Sent {
    pub fn new(body: &str, earlier: &str, fill: TokenBreakdown) -> Self {
        let shared = crate::plain::shared_start(body, earlier);
        // Both are JSON, so what they share ends where an object does.
        let (mut places, mut at) = (HashMap::new(), shared);
        for piece in earlier[shared..].split_inclusive('}') {
            places.entry(piece).or_insert(at);
            at += piece.len();
        }
        let mut stretches = Vec::from_iter((shared > 0).then_some(Segment::Copy(0, shared)));
        for piece in body[shared..].split_inclusive('}') {
            let place = places.get(piece).filter(|_| piece.len() >= SHORTEST_COPY);
            match (stretches.last_mut(), place) {
                (Some(Segment::Copy(start, length)), _)
                    if earlier[*start + *length..].starts_with(piece) =>
                {
                    *length += piece.len()
                }
                (_, Some(&start)) => stretches.push(Segment::Copy(start, piece.len())),
                (Some(Segment::Text(text)), None) => text.push_str(piece),
                (_, None) => stretches.push(Segment::Text(piece.into())),
            }
        }
        let hash = blake3::hash(body.as_bytes()).to_string();
        Self { hash, body: stretches, fill, aside: false }
    }

    /// The body of the latest step's request among `events`.
    pub fn latest(events: &[Event]) -> Option<String> {
        Self::restore(events.iter().rev().filter_map(|event| match event {
            Event::Sent(sent) if !sent.aside => Some(sent),
            _ => None,
        }))
    }

    /// The body of the first of `chain`, which goes back from there. `None` if a link is damaged.
    pub fn restore<'a>(chain: impl IntoIterator<Item = &'a Self>) -> Option<String> {
        /// Above any window, and no harm to allocate for a damaged line.
        const LARGEST: usize = 1 << 30;
        let mut chain = chain.into_iter().peekable();
        let wanted = *chain.peek()?;
        let size = wanted.body.iter().try_fold(0usize, |sum, it| sum.checked_add(it.len()));
        let mut bytes = vec![0; size.filter(|&size| size <= LARGEST)?];
        // Each is where it goes in `bytes`, where it starts in the body at hand, and its length.
        let mut missing = vec![(0, 0, bytes.len())];
        while !missing.is_empty() {
            let stretches = &chain.next()?.body;
            let add = |end: &mut usize, it: &Segment| {
                end.checked_add(it.len()).inspect(|sum| *end = *sum)
            };
            let ends: Vec<usize> = stretches.iter().scan(0, add).collect();
            for (mut to, mut from, mut left) in std::mem::take(&mut missing) {
                while left > 0 {
                    let index = ends.partition_point(|&end| end <= from);
                    let (stretch, end) = (stretches.get(index)?, *ends.get(index)?);
                    let (offset, count) = (stretch.len() - (end - from), left.min(end - from));
                    match stretch {
                        Segment::Text(text) => bytes[to..to + count]
                            .copy_from_slice(&text.as_bytes()[offset..offset + count]),
                        Segment::Copy(start, _) => {
                            missing.push((to, start.checked_add(offset)?, count))
                        }
                    }
                    (to, from, left) = (to + count, from + count, left - count);
                }
            }
        }
        let is_whole = blake3::hash(&bytes).to_hex().as_str() == wanted.hash;
        String::from_utf8(bytes).ok().filter(|_| is_whole)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_change_near_the_start_does_not_store_the_rest_again() {
        let messages: String =
            (0..500).map(|n| format!(r#"{{"role":"user","content":"message {n}"}},"#)).collect();
        let [one, two] = ["a", "bb"]
            .map(|schema| format!(r#"{{"format":{{"x":"{schema}"}},"messages":[{messages}]}}"#));
        assert!(
            serde_json::to_string(&Sent::new(&two, &one, TokenBreakdown::default()).body)
                .unwrap()
                .len()
                < 100
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_body_comes_back(bodies in prop::collection::vec("(a{40}\\}|中{12}\\}|丫|\\}|b){0,12}", 1..6)) {
            let (mut chain, mut earlier) = (Vec::new(), "");
            for body in &bodies {
                chain.push(Sent::new(body, earlier, TokenBreakdown::default()));
                prop_assert_eq!(Sent::restore(chain.iter().rev()), Some(body.clone()));
                earlier = body;
            }
        }

        #[test]
        fn a_damaged_chain_gives_nothing(start in prop_oneof![1..50usize, Just(usize::MAX)], length in prop_oneof![0..50usize, Just(usize::MAX)]) {
            let first = Sent::new("{\"one\":1}", "", TokenBreakdown::default());
            let damaged = Sent { body: vec![Segment::Copy(start, length)], ..first.clone() };
            prop_assert_eq!(Sent::restore([&damaged, &first]), None);
        }
    }
}
