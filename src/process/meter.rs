//! Samples how much a program's processes have written, so that undo can tell its files from the user's.
//! Only Linux reports that. Elsewhere just the program's start and end are noted.

use std::fs::{self, File};
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use process_wrap::tokio::ChildWrapper;
use tokio::io::unix::AsyncFd;
use tokio::time::{Instant, timeout_at};

use super::{Exit, family};
use crate::os;
use crate::undo::{Activity, Sample};

/// The shortest and the longest pause between samples. The pause grows with the program's age.
const PAUSES: (Duration, Duration) = (Duration::from_millis(50), Duration::from_secs(1));
/// How many of a process's open files are looked at.
const MAX_DESCRIPTORS: usize = 128;

/// Samples one program's writes. When dropped, it notes that the program has ended.
pub struct Meter {
    activity: Activity,
    /// The counters, with a descriptor that becomes readable when the program's first process
    /// exits.
    counters: Option<(Arc<Counters>, AsyncFd<OwnedFd>)>,
    began: Instant,
    sample_at: Instant,
}

struct Counters {
    leader: u32,
    /// The leader's `/proc/PID/io`. It is opened early, as only root may open it after the process
    /// exits.
    leader_io: File,
    /// What the program wrote to stepglass.
    printed: AtomicU64,
    /// The final sample, taken after the leader has exited and before it is waited for.
    last: OnceLock<Option<Sample>>,
}

impl Meter {
    /// Starts to sample `leader`, which has just been started in a session of its own.
    pub fn start(leader: Option<u32>, activity: Option<&Activity>) -> Self {
        let open = |leader: u32| {
            let leader_io = File::open(format!("/proc/{leader}/io")).ok()?;
            let counters = Counters { leader, leader_io, printed: 0.into(), last: OnceLock::new() };
            Some((Arc::new(counters), exit_signal(leader)?))
        };
        let counters = leader.filter(|_| activity.is_some()).and_then(open);
        let (activity, began) = (activity.cloned().unwrap_or_default(), Instant::now());
        let probed = counters.as_ref().map(|(counters, _)| Arc::clone(counters));
        activity.begin(Box::new(move || probed.as_ref()?.sample()));
        Self { activity, counters, began, sample_at: began + PAUSES.0 }
    }

    /// Notes bytes that the program wrote to stepglass, and so to no file.
    pub fn add_printed(&self, bytes: usize) {
        self.printed().add(bytes)
    }

    /// The same for another task, which reads the program's output.
    pub fn printed(&self) -> Printed {
        Printed(self.counters.as_ref().map(|(counters, _)| Arc::clone(counters)))
    }

    /// Takes samples until `child` exits, and only then reaps it, as its counts go with it. This can
    /// be cancelled and called again.
    pub async fn wait(&mut self, child: &mut dyn ChildWrapper) -> io::Result<Exit> {
        if let Some((counters, exit)) = &self.counters {
            while timeout_at(self.sample_at, exit.readable()).await.is_err() {
                self.activity.sample();
                let pause = (self.began.elapsed() / 20).clamp(PAUSES.0, PAUSES.1);
                self.sample_at = Instant::now() + pause;
            }
            counters.last.get_or_init(|| counters.totals());
        }
        child.inner_mut().wait().await.map(Exit::from)
    }
}

/// Counts the bytes that a program has written to stepglass.
pub struct Printed(Option<Arc<Counters>>);

impl Printed {
    pub fn add(&self, bytes: usize) {
        self.0.iter().for_each(|counters| _ = counters.printed.fetch_add(bytes as u64, Relaxed));
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.activity.end();
    }
}

impl Counters {
    fn sample(&self) -> Option<Sample> {
        let totals = self.last.get().copied().unwrap_or_else(|| self.totals())?;
        let written = totals.written.saturating_sub(self.printed.load(Relaxed));
        Some(Sample { written, ..totals })
    }

    /// Sums the counters of all the program's processes. A process's counts include those of the
    /// children that it has waited for.
    fn totals(&self) -> Option<Sample> {
        let mut own = [0; 512];
        let length = self.leader_io.read_at(&mut own, 0).ok()?;
        let mut totals = Sample::default();
        add(&mut totals, str::from_utf8(&own[..length]).ok()?)?;
        let members = family::members(Some(self.leader), None);
        // What it writes last would be counted nowhere.
        if family::has_orphan(self.leader, &members) {
            return None;
        }
        for id in members {
            totals.is_watching |= is_watching(id);
            match fs::read_to_string(format!("/proc/{id}/io")) {
                Ok(counts) if id as u32 != self.leader => add(&mut totals, &counts)?,
                // It runs as another user, and may be writing anything.
                Err(error) if error.kind() == io::ErrorKind::PermissionDenied && is_alive(id) => {
                    return None;
                }
                _ => {}
            }
        }
        Some(totals)
    }
}

/// Adds the `counts` of one `/proc/PID/io` to `totals`.
fn add(totals: &mut Sample, counts: &str) -> Option<()> {
    let count =
        |name: &str| counts.lines().find_map(|line| line.strip_prefix(name)?.parse::<u64>().ok());
    totals.written = totals.written.saturating_add(count("wchar: ")?);
    totals.dirtied = totals.dirtied.saturating_add(count("write_bytes: ")?);
    Some(())
}

/// Whether the process is alive. One that is exiting has no command line any more.
fn is_alive(id: i32) -> bool {
    !family::proc_file(id, "cmdline").is_empty()
}

/// Whether the process watches files for changes.
fn is_watching(id: i32) -> bool {
    let descriptors = os::list_dir(format!("/proc/{id}/fd")).take(MAX_DESCRIPTORS);
    descriptors.flat_map(|entry| entry.path().read_link()).any(|to| to == *"anon_inode:inotify")
}

/// A descriptor that becomes readable when the process exits.
#[cfg(target_os = "linux")]
fn exit_signal(id: u32) -> Option<AsyncFd<OwnedFd>> {
    use rustix::process::{Pid, PidfdFlags, pidfd_open};

    let descriptor = pidfd_open(Pid::from_raw(id as i32)?, PidfdFlags::empty()).ok()?;
    #[allow(deprecated, reason = "it is unsound only for a type that can change its descriptor")]
    AsyncFd::new(descriptor).ok()
}

#[cfg(not(target_os = "linux"))]
fn exit_signal(_: u32) -> Option<AsyncFd<OwnedFd>> {
    None
}
