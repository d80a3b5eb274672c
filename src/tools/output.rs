//! The texts that a model reads by a path such as `output:12.1`, and that are no files.

use std::io;

use crate::plain;
use crate::process::Spool;

/// What an `output:` path leads to.
pub enum SavedOutput {
    /// A result that has been masked in the conversation. It was short enough to show whole.
    Masked(String),
    /// All that a command or a server has printed.
    Spooled(Spool),
}

impl SavedOutput {
    /// What the model is shown for a read of `limit` lines of `path`, from line `first`.
    pub(super) fn read(
        &self,
        path: &str,
        first: usize,
        limit: usize,
        budget: usize,
    ) -> io::Result<String> {
        match self {
            Self::Masked(text) if first == 1 && limit == usize::MAX && text.len() <= budget => {
                Ok(text.clone())
            }
            Self::Masked(text) => {
                let lines = Vec::from_iter(text.lines().skip(first - 1).take(limit));
                let (last, total) = (first - 1 + lines.len(), text.lines().count());
                Ok(format!(
                    "{path} (lines {first}-{last} of {total})\n{}",
                    plain::ends(&lines.join("\n"), budget)
                ))
            }
            Self::Spooled(spool) => Ok(format!("{path} {}", spool.part(first, limit, budget)?)),
        }
    }
}
