//! A request as the log holds it: only what the one before it lacks. So a log grows with the steps,
//! although each request repeats the whole conversation.

use serde::{Deserialize, Serialize};

use super::LazyText;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    /// The BLAKE3 hash of the whole body.
    pub hash: String,
    pub body: Vec<Segment>,
    /// The bytes of the body at which a reference stands for the base 64 of a picture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<usize>,
    #[serde(default)]
    pub fill: TokenBreakdown,
    /// Whether it asks for a summary or a commit message, and is no step. It borrows nothing, and nothing borrows from it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub aside: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Segment {
    Text(LazyText),
    /// The offset and the length of some bytes of the body before.
    Copy(usize, usize),
    /// The text of the observation with this id, escaped for JSON. Only a line of the log has one.
    Quote {
        result: String,
        bytes: usize,
    },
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
    pub pictures: u32,
}

impl TokenBreakdown {
    pub fn total(self) -> u32 {
        let Self { instructions, conventions, tools, map, history, observations, pictures } = self;
        let parts = [instructions, conventions, tools, map, history, observations, pictures];
        parts.into_iter().fold(0, u32::saturating_add)
    }
}
