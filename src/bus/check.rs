//! The user's own check, and the tries that are made until it passes.

use serde::{Deserialize, Serialize};

use super::TestRun;
use crate::locale::t;

/// One run of the check.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Check {
    pub command: String,
    pub passed: bool,
    /// How it has ended, in English.
    pub ending: String,
    /// How long it has taken, unless it ran out of time.
    pub total_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestRun>,
    /// What matters of its output, if it has failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
    /// Whether the shell could not start it, which is nothing for a model to mend.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unrunnable: bool,
}

/// A run of the watched command, on the files as a step left them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Watched {
    pub step: u32,
    #[serde(flatten)]
    pub check: Check,
    /// Whether it fails, and had passed before that step.
    pub turned_red: bool,
}

impl Watched {
    /// Its verdict and, on further lines, what matters of a failure.
    pub fn describe(&self) -> String {
        let Self { step, check, turned_red } = self;
        let (command, verdict) = (crate::plain::one_line(&check.command, 60), check.verdict());
        if check.unrunnable {
            return t!("watch-unrunnable", command, why = check.output.trim());
        }
        let first = match turned_red {
            true => t!("watch-turned-red", step = *step, command, verdict),
            false => t!("watch-result", step = *step, command, verdict),
        };
        format!("{first}\n{}", check.output).trim_end().into()
    }
}

/// What has come of one try, in a scratch copy.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Try {
    /// Which try it is, counted from 1.
    pub number: u32,
    /// The id under which its steps can be traced.
    pub session: String,
    /// Its change, such as `a.py +3 −1`.
    pub summary: String,
    /// Its last check, if it got so far.
    pub check: Option<Check>,
    /// The files of the check itself that it has changed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tampered: Vec<String>,
}

impl Check {
    /// Whether it has passed and, if not, how it has failed.
    pub fn verdict(&self) -> String {
        match (self.passed, self.tests.filter(|tests| tests.failed > 0)) {
            (true, _) => t!("check-passed"),
            (false, Some(tests)) => t!("check-failed", how = tests.describe()),
            (false, None) => t!("check-failed", how = self.ending.to_lowercase()),
        }
    }

    /// What the model is told of a failure.
    pub fn for_model(&self) -> String {
        let Self { command, ending, output, .. } = self;
        format!("The user's check `{command}` fails. {ending}.\n{output}")
    }
}

impl Try {
    /// The name of the action that stands for all tries, and of the one that proposes the winner.
    pub const TOOL: &str = "attempts";
    pub const WINNER_TOOL: &str = "apply_try";

    pub fn has_passed(&self) -> bool {
        self.check.as_ref().is_some_and(|check| check.passed)
    }

    pub fn describe(&self) -> String {
        let change =
            if self.summary.is_empty() { t!("try-no-change") } else { self.summary.clone() };
        let mut verdict = self.check.as_ref().map_or_else(|| t!("try-unchecked"), Check::verdict);
        if !self.tampered.is_empty() {
            verdict = t!("try-tampered", verdict, files = self.tampered.join(", "));
        }
        t!("try-result", number = self.number, verdict, change)
    }
}
