//! The agent's status, why a turn has stopped, and what it has done.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Approve;
use crate::locale::t;
use crate::plain;

/// How many files of each kind the words for an [`Outcome`] name.
const NAMED: usize = 12;

/// The agent's modes, as it will apply them to the next proposal, and whether it can take a prompt.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AgentStatus {
    pub approve: Approve,
    pub plan_mode: bool,
    pub has_model: bool,
    /// Whether the model can make use of [`super::Command::Draft`].
    pub reads_ahead: bool,
    pub is_busy: bool,
}

/// The limit or the guard that has stopped a turn.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum StopReason {
    StepLimit,
    AnswerCutOff,
    /// The turn has cost `spent` dollars, which is `limit` or more.
    CostLimit {
        spent: f64,
        limit: f64,
    },
    /// There is a limit on cost, and no price to reckon with.
    NoPrice {
        model: String,
    },
    ContentFilter {
        /// The server's own words.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        detail: String,
    },
    UnusableReplies {
        count: u32,
        #[serde(default)]
        last: Unusable,
    },
    Repeating,
    Failures {
        count: u32,
    },
    LowMemory {
        free: u64,
    },
    /// The check fails, and has in so many `runs`.
    CheckFailed {
        runs: u32,
    },
    /// The try that came `closest` can be traced as `session`.
    NoTryPassed {
        tries: u32,
        closest: u32,
        session: String,
    },
    /// An external agent has broken off its turn, as some do after a rejection.
    AgentStopped,
    /// A hook has ended the turn.
    Hook {
        why: String,
    },
    // A headless run has nobody to wait for at a breakpoint.
    Breakpoint {
        why: String,
    },
}

/// Why a reply could not be used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unusable {
    #[default]
    Malformed,
    Empty,
    /// It ran into the length limit, in its reasoning or in a call.
    CutOff,
}

/// Shows the reason as a part of a sentence.
impl fmt::Display for StopReason {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&match self {
            Self::StepLimit => t!("stopped-at-step-limit"),
            Self::AnswerCutOff => t!("stopped-at-length-limit"),
            Self::CostLimit { spent, limit } => t!(
                "stopped-at-cost-limit",
                spent = plain::dollars(*spent),
                limit = plain::dollars(*limit)
            ),
            Self::NoPrice { model } => t!("stopped-without-price", model),
            Self::ContentFilter { detail } if detail.is_empty() => t!("stopped-by-filter"),
            Self::ContentFilter { detail } => t!("stopped-by-filter-because", detail),
            Self::UnusableReplies { count, last: Unusable::Malformed } => {
                t!("stopped-by-unusable-replies", count)
            }
            Self::UnusableReplies { count, last: Unusable::Empty } => {
                t!("stopped-by-empty-replies", count)
            }
            Self::UnusableReplies { count, last: Unusable::CutOff } => {
                t!("stopped-by-cut-off-replies", count)
            }
            Self::CheckFailed { runs } => t!("stopped-by-check", runs),
            Self::NoTryPassed { tries, closest, session } => {
                t!("stopped-without-winner", tries, closest, session)
            }
            Self::Hook { why } => t!("stopped-by-hook", why = why.trim_end_matches('.')),
            Self::AgentStopped => t!("stopped-by-agent"),
            Self::Repeating => t!("stopped-by-repeats"),
            Self::Failures { count } => t!("stopped-by-failures", count),
            Self::LowMemory { free } => t!("stopped-by-low-memory", free = plain::size(*free)),
            Self::Breakpoint { why } => why.trim_end_matches('.').into(),
        })
    }
}

/// What a turn has done to the files, by the record and not by the model's words.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    /// The files that are not as the turn found them.
    pub changed: Vec<String>,
    /// How many further files its commands changed.
    pub more: usize,
    /// The files that the prompt names and that are as the turn found them.
    pub unchanged: Vec<String>,
    /// Whether the answer has come after edits that no test has seen.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub untested: bool,
}

impl Outcome {
    pub fn describe(&self) -> String {
        let listed = &self.changed[..self.changed.len().min(NAMED)];
        let changed = match (listed.join(", "), self.more.saturating_add(self.changed.len())) {
            (_, 0) => t!("outcome-no-file"),
            (names, count) if count == listed.len() => t!("outcome-files", names),
            (names, count) => t!("outcome-many-files", count, names),
        };
        let changed =
            if self.untested { changed + "\n" + &t!("outcome-untested") } else { changed };
        match plain::join_truncated(&self.unchanged, NAMED).as_str() {
            "" => changed,
            names => changed + "\n" + &t!("outcome-unchanged", names),
        }
    }
}
