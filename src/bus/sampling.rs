//! A past request that is sent again, and its replies grouped by what they would do.

use std::collections::HashSet;

use itertools::{Itertools, chain};
use serde::Serialize;

use super::{Item, Reply};
use crate::locale::t;
use crate::page::Block;
use crate::plain;

/// What to send again, and how often.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sampling {
    pub session: String,
    pub step: u32,
    pub samples: u32,
    /// `NAME` or `PROVIDER:NAME`. With none, it is the model of that step if the configured provider is its own.
    pub model: Option<String>,
    pub without: Vec<Item>,
    /// Whether it is also sent without each large item in turn.
    pub ranks: bool,
}

impl Sampling {
    pub const USUAL_SAMPLES: u32 = 5;
    pub const MOST_SAMPLES: u32 = 100;
}

#[derive(Debug, Default, Serialize)]
pub struct Resampled {
    pub step: u32,
    pub model: String,
    /// What the step did in the session.
    pub recorded: String,
    /// The first is the one that the others are compared with. Those follow by how much they differ from it.
    pub trials: Vec<Trial>,
    /// What the samples have cost, and why there are fewer than were wanted.
    pub notes: Vec<String>,
    pub is_complete: bool,
}

/// The samples of one request.
#[derive(Debug, Default, Serialize)]
pub struct Trial {
    pub without: Vec<Item>,
    /// What it leaves out, in words.
    #[serde(skip)]
    pub label: String,
    /// The largest comes first.
    pub groups: Vec<Group>,
    /// How often chance alone would part it this far from the first trial, if it is a later one.
    pub chance: Option<f64>,
}

/// The samples that would do the same.
#[derive(Debug, Serialize)]
pub struct Group {
    pub action: String,
    pub count: u32,
    /// Whether the step did that in the session.
    pub is_recorded: bool,
    pub variants: Vec<Variant>,
}

/// The samples of a group that have the same arguments, or the same words.
#[derive(Debug, Serialize)]
pub struct Variant {
    pub count: u32,
    pub is_recorded: bool,
    /// Those arguments or words.
    pub text: String,
    /// The first of the samples.
    pub reply: Reply,
    #[serde(skip)]
    pub blocks: Vec<Block>,
}

impl Trial {
    pub fn samples(&self) -> u32 {
        self.groups.iter().map(|group| group.count).sum()
    }

    pub fn count_of(&self, action: &str) -> u32 {
        self.groups.iter().filter(|group| group.action == action).map(|group| group.count).sum()
    }

    /// Says what it leaves out, and whether its samples can carry a difference.
    pub fn heading(&self) -> String {
        let chance = self.chance.map(|chance| match chance {
            ..0.05 => t!("sample-chance", odds = (1.0 / chance.max(1e-6)).floor() as u32),
            _ => t!("sample-may-be-chance"),
        });
        chain([self.label.clone()], chance).join(": ")
    }
}

impl Group {
    /// Says how many of `samples` it has, and what those do.
    pub fn describe(&self, samples: u32) -> String {
        let counted = t!("sample-count", count = self.count, samples, action = &self.action);
        let same: u32 = self.variants.iter().filter(|it| it.is_recorded).map(|it| it.count).sum();
        match self.is_recorded {
            true if same == self.count => t!("sample-as-recorded", what = counted),
            true => t!("sample-like-recorded", what = counted, same),
            false => counted,
        }
    }

    /// Says how many samples `variant` has and, if there are others, its first line that sets it apart from them.
    pub fn describe_variant(&self, variant: &Variant) -> String {
        let mut counted = t!("sample-variant", count = variant.count);
        if variant.is_recorded {
            counted = t!("sample-as-recorded", what = counted);
        }
        let others = self.variants.iter().filter(|other| other.text != variant.text);
        let others = Vec::from_iter(others.map(|it| HashSet::<&str>::from_iter(it.text.lines())));
        let sharers = |line: &&str| others.iter().filter(|lines| lines.contains(line)).count();
        let rarest =
            variant.text.lines().filter(|line| !line.trim().is_empty()).min_by_key(sharers);
        let own = rarest.filter(|line| sharers(line) < others.len());
        chain([counted], own.map(|line| plain::one_line(line.trim(), 200))).join(": ")
    }
}
