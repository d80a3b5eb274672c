//! Flat memory, in one long life.

use std::fs;

use rustix::process::Pid;

/// In KiB. The open session is held whole: by the agent, by the screen, and by the inspector.
const GROWTH_PER_STEP: usize = 12;
/// In KiB, for what is loaded once but at any time, such as a language's syntax.
const ALLOWANCE: usize = 16 << 10;

/// A step, and the KiB of heap and stacks that were resident at it.
#[derive(Default)]
pub struct Memory(Vec<(usize, usize)>);

impl Memory {
    pub fn sample(&mut self, step: usize, pid: Pid) {
        let status = fs::read_to_string(format!("/proc/{}/status", pid.as_raw_nonzero()));
        let resident = status.unwrap_or_default().lines().find_map(|line| {
            line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok()
        });
        self.0.extend(resident.map(|bytes| (step, bytes)));
    }

    pub fn steps(&self) -> usize {
        self.0.last().map_or(0, |sample| sample.0)
    }

    /// The first fifth warms up. Of each, the least counts, so that an open view does not.
    pub fn assert_flat(&self) {
        let least =
            |fifth: &[(usize, usize)]| *fifth.iter().rev().min_by_key(|sample| sample.1).unwrap();
        let floors = Vec::from_iter(self.0.chunks(self.0.len().div_ceil(5)).map(least));
        let ((early, before), (late, after)) = (floors[1], floors[floors.len() - 1]);
        let (steps, growth) = (late - early, after.saturating_sub(before));
        let peak = self.0.iter().map(|sample| sample.1).max().unwrap();
        println!("memory as (step, KiB): {floors:?}, {} KiB a step, peak {peak}", growth / steps);
        assert!(growth <= ALLOWANCE + GROWTH_PER_STEP * steps, "memory grew by {growth} KiB");
    }
}
