//! The verdict of the tests that a command has run.

use std::ops::AddAssign;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::locale::t;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TestRun {
    pub passed: u32,
    /// Those that failed, ended in an error or could not be loaded.
    pub failed: u32,
    pub skipped: u32,
    /// Whether these are packages, which is all that `go test` counts unless it is asked for more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub packages: bool,
    /// Whether a test command has printed no counts, and a pipe hides its exit status.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unknown: bool,
}

impl TestRun {
    /// Whether nothing says that any test has run.
    pub fn is_empty(self) -> bool {
        [self.passed, self.failed, self.skipped] == [0; 3]
    }

    /// The counts in words, with the failures first: `1 failed, 48 passed`.
    pub fn describe(self) -> String {
        let Self { passed, failed, skipped, packages, unknown } = self;
        let counts = [
            (failed > 0).then(|| t!("tests-failed", count = failed)),
            (passed > 0).then(|| t!("tests-passed", count = passed)),
            (skipped > 0).then(|| t!("tests-skipped", count = skipped)),
        ];
        match counts.into_iter().flatten().join(", ") {
            _ if unknown => t!("tests-unknown"),
            counts if counts.is_empty() => t!("tests-none"),
            counts if packages => t!("tests-of-packages", counts),
            counts => counts,
        }
    }
}

impl AddAssign for TestRun {
    fn add_assign(&mut self, other: Self) {
        self.passed = self.passed.saturating_add(other.passed);
        self.failed = self.failed.saturating_add(other.failed);
        self.skipped = self.skipped.saturating_add(other.skipped);
    }
}
