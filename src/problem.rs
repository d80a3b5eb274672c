//! An error that says how to fix it.

/// A failure and its fix. They are kept apart, as `stepglass doctor` shows each on its own line.
#[derive(Debug, thiserror::Error)]
#[error("{cause}. {fix}")]
pub struct Problem {
    /// What is wrong, with no full stop.
    pub cause: String,
    pub fix: String,
}

impl Problem {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into() }
    }
}
