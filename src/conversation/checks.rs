//! Where the latest turn stands with the user's check.

use crate::bus::{Cause, Event};
use crate::syntax;
use crate::workspace::ProjectPath;

#[derive(Clone, Default)]
pub struct Checks {
    /// Whether files have changed since it last ran.
    pub is_outdated: bool,
    /// Whether its latest run has failed.
    pub is_failing: bool,
    /// How often it has failed since the turn began or went on.
    pub failures: u32,
    /// The longest that it has taken, where it has ended by itself.
    pub longest_ms: Option<u64>,
    /// Whether code has been edited since it or any tests last ran.
    pub has_untested_edit: bool,
    /// Whether the watched command could not be run the last time.
    pub is_watch_broken: bool,
}

/// The endings of files that no test is expected to read.
const PROSE: [&str; 4] = [".md", ".txt", ".rst", ".adoc"];

impl Checks {
    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::Changed { by: Cause::Edit, change, .. } => {
                let is_prose = |name: &str| PROSE.iter().any(|ending| name.ends_with(ending));
                self.has_untested_edit |=
                    change.listed().any(|(_, file)| !is_prose(file.path.name()))
            }
            Event::Changed { by: Cause::Command | Cause::Unasked, change, .. } => {
                let is_source = |path: &ProjectPath| {
                    syntax::is_code(path.as_ref()) && !path.is_named_as_cache()
                };
                self.has_untested_edit |= change.listed().any(|(_, file)| is_source(&file.path))
            }
            Event::Watched(watched) => self.is_watch_broken = watched.check.unrunnable,
            Event::Observation(result) if result.tests().is_some() => {
                self.has_untested_edit = false
            }
            _ => {}
        }
        match event {
            Event::Changed {
                by: Cause::Edit | Cause::Command | Cause::Unasked, change, ..
            } => {
                self.is_outdated |= change.listed().any(|(_, file)| !file.path.is_named_as_cache())
            }
            Event::Checked(check) => {
                let failures = self.failures + u32::from(!check.passed);
                *self = Self {
                    is_outdated: false,
                    has_untested_edit: false,
                    is_watch_broken: self.is_watch_broken,
                    is_failing: !check.passed,
                    failures,
                    longest_ms: self.longest_ms.max(check.total_ms),
                };
            }
            Event::Trying { check_ms, .. } => self.longest_ms = *check_ms,
            // The user may have mended it meanwhile.
            Event::Resumed => {
                let (is_outdated, has_untested_edit) =
                    (self.is_outdated || self.is_failing, self.has_untested_edit);
                *self = Self { is_outdated, has_untested_edit, ..Self::default() }
            }
            _ => {}
        }
    }
}
