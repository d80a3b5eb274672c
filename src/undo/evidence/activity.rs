//! When a program wrote, and how much, as the system reports it for all of its processes together.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use crate::os;

/// How far a file's times may lag behind the clock, and a counter behind the write.
const MARGIN: Duration = Duration::from_millis(15);
/// The most bursts that are kept. Beyond that, neighbours are merged.
const MAX_BURSTS: usize = 4096;

/// A program's write counters, as totals since it began.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Sample {
    /// Bytes written to anything but its own terminal: files, but also pipes.
    pub written: u64,
    /// Bytes of pages that it has made dirty. This also counts what it changes through a memory map.
    pub dirtied: u64,
    /// Whether one of its processes is watching for file changes.
    pub is_watching: bool,
}

/// A program's writes over time. Clones share one log, which the sampler fills and undo reads.
#[derive(Clone, Default)]
pub struct Activity(Arc<Mutex<Log>>);

#[derive(Default)]
struct Log {
    /// Takes a sample. It is set for as long as the program runs.
    probe: Option<Probe>,
    /// The latest sample and its time. `None` if any sample could not be taken.
    latest: Option<(SystemTime, Sample)>,
    bursts: Vec<Burst>,
    /// Whether it has watched for file changes, or is otherwise known to be long-lived.
    is_server: bool,
}

type Probe = Box<dyn Fn() -> Option<Sample> + Send>;

/// The writes between two samples that differ.
struct Burst {
    from: SystemTime,
    to: SystemTime,
    writes: Writes,
}

/// What a program wrote in some period.
#[derive(Clone, Copy)]
pub(super) struct Writes {
    pub bytes: u64,
    pub has_dirtied: bool,
}

/// The writes of all of `bursts` together.
fn total(bursts: &[Burst]) -> Writes {
    let bytes = bursts.iter().map(|burst| burst.writes.bytes).fold(0, u64::saturating_add);
    Writes { bytes, has_dirtied: bursts.iter().any(|burst| burst.writes.has_dirtied) }
}

/// Whether the file system of `folder` is one that is known to have dirty pages counted.
pub(super) fn counts_dirty_pages(folder: &Path) -> bool {
    const EXT4_XFS_BTRFS: [u32; 3] = [0xef53, 0x5846_5342, 0x9123_683e];
    let kind = rustix::fs::statfs(folder).map(|system| system.f_type as u32);
    cfg!(target_os = "linux") && kind.is_ok_and(|kind| EXT4_XFS_BTRFS.contains(&kind))
}

impl Activity {
    /// That of a program which people go on working beside, from its start.
    pub fn of_server() -> Self {
        Self(Arc::new(Mutex::new(Log { is_server: true, ..Log::default() })))
    }

    pub(in crate::undo) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Notes that the program has started, and that `probe` can sample it.
    pub fn begin(&self, probe: Probe) {
        let mut log = os::lock(&self.0);
        log.probe = Some(probe);
        log.latest = Some((SystemTime::UNIX_EPOCH, Sample::default()));
    }

    /// Takes a sample now, if the program is running.
    pub fn sample(&self) {
        let log = &mut *os::lock(&self.0);
        let Some((probe, (from, earlier))) = log.probe.as_ref().zip(log.latest) else { return };
        let at = SystemTime::now();
        log.latest = probe().map(|sample| (at, sample));
        let Some((_, sample)) = log.latest else { return };
        log.is_server |= sample.is_watching;
        // A total dips while a process is being waited for, and that must not hide a write.
        let bytes = sample.written.abs_diff(earlier.written);
        let writes = Writes { bytes, has_dirtied: sample.dirtied != earlier.dirtied };
        if bytes > 0 || writes.has_dirtied {
            log.bursts.push(Burst { from, to: SystemTime::now(), writes });
        }
        if log.bursts.len() > MAX_BURSTS {
            let join = |pair: &[Burst]| {
                Some(Burst { from: pair.first()?.from, to: pair.last()?.to, writes: total(pair) })
            };
            log.bursts = log.bursts.chunks(2).filter_map(join).collect();
        }
    }

    /// Takes the last sample, and notes that the program has ended.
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

    pub(super) fn is_server(&self) -> bool {
        os::lock(&self.0).is_server
    }

    /// What the program wrote between `from` and `to`, or a little more. `None` if that is unknown.
    pub(super) fn between(&self, from: SystemTime, to: SystemTime) -> Option<Writes> {
        let log = os::lock(&self.0);
        log.latest?;
        let first = log.bursts.partition_point(|burst| burst.to + MARGIN < from);
        let later = &log.bursts[first..];
        let count = later.iter().take_while(|burst| burst.from <= to + MARGIN).count();
        Some(total(&later[..count]))
    }
}
