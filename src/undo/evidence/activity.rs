//! When a program wrote, and how much, as the system reports it for all of its processes together.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crate::os;

/// A file's times may lag behind the clock, and a count behind the write.
const MARGIN: Duration = Duration::from_millis(15);
/// Past this many bursts, neighbours are joined.
const MOST_BURSTS: usize = 4096;

/// The totals since the program began.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Sample {
    /// Bytes written to anything but its own terminal: files, but also pipes.
    pub written: u64,
    /// Bytes of pages that it has made dirty. This also counts what it changes through a memory map.
    pub dirtied: u64,
    /// One of its processes waits for files to change.
    pub is_watching: bool,
}

/// Shared between whoever takes the samples and whoever judges by them.
#[derive(Clone, Default)]
pub struct Activity(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    /// Takes a sample. It is there for as long as the program runs.
    probe: Option<Probe>,
    /// The latest, with its time. `None` unless every sample so far could be taken.
    latest: Option<(SystemTime, Sample)>,
    bursts: Vec<Burst>,
    has_watched: bool,
}

type Probe = Box<dyn Fn() -> Option<Sample> + Send>;

/// The time between two samples that differ.
#[derive(Clone, Copy)]
struct Burst {
    from: SystemTime,
    to: SystemTime,
    written: u64,
    has_dirtied: bool,
}

/// What a program did in some stretch of time.
#[derive(Clone, Copy)]
pub(super) struct Writes {
    pub bytes: u64,
    pub has_dirtied: bool,
}

/// Whether the file system of `folder` is one that is known to have dirty pages counted.
#[cfg(target_os = "linux")]
pub(super) fn counts_dirty_pages(folder: &Path) -> bool {
    const EXT4_XFS_BTRFS: [u32; 3] = [0xef53, 0x5846_5342, 0x9123_683e];
    rustix::fs::statfs(folder).is_ok_and(|system| EXT4_XFS_BTRFS.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
pub(super) fn counts_dirty_pages(_: &Path) -> bool {
    false
}

impl Activity {
    /// The program has just been started.
    pub fn begin(&self, probe: Probe) {
        let mut log = os::lock(&self.0);
        (log.probe, log.latest) = (Some(probe), Some((SystemTime::UNIX_EPOCH, Sample::default())));
    }

    pub fn sample(&self) {
        let log = &mut *os::lock(&self.0);
        let Some((probe, (from, earlier))) = log.probe.as_ref().zip(log.latest) else { return };
        let at = SystemTime::now();
        log.latest = probe().map(|sample| (at, sample));
        let Some((_, sample)) = log.latest else { return };
        log.has_watched |= sample.is_watching;
        // A total dips while a process is being waited for, and that must not hide a write.
        let written = sample.written.abs_diff(earlier.written);
        let has_dirtied = sample.dirtied != earlier.dirtied;
        if written > 0 || has_dirtied {
            log.bursts.push(Burst { from, to: SystemTime::now(), written, has_dirtied });
        }
        if log.bursts.len() > MOST_BURSTS {
            let join = |one: Burst, next: Burst| Burst {
                to: next.to,
                written: one.written.saturating_add(next.written),
                has_dirtied: one.has_dirtied || next.has_dirtied,
                ..one
            };
            let pairs = log.bursts.chunks(2);
            log.bursts = pairs.filter_map(|pair| pair.iter().copied().reduce(join)).collect();
        }
    }

    pub fn end(&self) {
        self.sample();
        os::lock(&self.0).probe = None;
    }

    pub fn is_running(&self) -> bool {
        os::lock(&self.0).probe.is_some()
    }

    /// Whether it may have written anything since `time`.
    pub fn is_active_since(&self, time: SystemTime) -> bool {
        os::lock(&self.0).bursts.last().is_some_and(|burst| burst.to > time)
    }

    pub(super) fn has_watched(&self) -> bool {
        os::lock(&self.0).has_watched
    }

    /// What it did between `from` and `to`, or a little more. `None` if that is not known.
    pub(super) fn between(&self, from: SystemTime, to: SystemTime) -> Option<Writes> {
        let log = os::lock(&self.0);
        log.latest?;
        let first = log.bursts.partition_point(|burst| burst.to + MARGIN < from);
        let within = log.bursts[first..].iter().take_while(|burst| burst.from <= to + MARGIN);
        Some(within.fold(Writes { bytes: 0, has_dirtied: false }, |sum, burst| Writes {
            bytes: sum.bytes.saturating_add(burst.written),
            has_dirtied: sum.has_dirtied || burst.has_dirtied,
        }))
    }
}
