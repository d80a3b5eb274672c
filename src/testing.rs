//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use crate::config::Folders;

/// The same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0x57e9), failure_persistence: None, ..Config::default() }
}

/// Empty folders for settings and data, which last as long as the first value.
pub fn folders() -> (TempDir, Folders) {
    let top = tempfile::tempdir().unwrap();
    let folders =
        Folders { config: top.path().join("config"), data: top.path().join("data"), home: None };
    (top, folders)
}
