//! How many tries a task gets.

use std::num::NonZeroU16;
use std::str::FromStr;

use serde::Deserialize;

/// One number of tries or, for an evaluation, several to compare.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(from = "NonZeroU16")]
pub struct Attempts(pub Vec<NonZeroU16>);

impl From<NonZeroU16> for Attempts {
    fn from(count: NonZeroU16) -> Self {
        Self(vec![count])
    }
}

impl FromStr for Attempts {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let counts = text.split(',').map(|count| count.trim().parse().ok()).collect::<Option<_>>();
        counts.map(Self).ok_or("give a whole number from 1 to 65535")
    }
}
