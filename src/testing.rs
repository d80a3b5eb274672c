//! What the unit tests share.

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(0x57e9), failure_persistence: None, ..Config::default() }
}
