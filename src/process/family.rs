//! The processes that a command has started, found through Linux's `/proc`. Elsewhere there is only
//! the command's process group.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use itertools::Itertools;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::os;

/// The variable that is in every command's environment, so that one that leaves its session and its parent is still known.
pub const MARK: &str = "STEPGLASS_COMMAND";
/// The number of the system call `read`.
const READ: &str = if cfg!(target_arch = "x86_64") { "0" } else { "63" };
const WAITS_FOR_A_FILE: [&str; 4] = ["poll", "select", "ep_poll", "epoll"];

/// Whoever starts programs, such as one agent. It marks them, so that it can end its own and no other's.
#[derive(Clone)]
pub struct Owner {
    /// What its marks start with.
    prefix: Arc<str>,
}

impl Owner {
    pub fn unique() -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let now = jiff::Timestamp::now().as_millisecond();
        let count = COUNT.fetch_add(1, Ordering::Relaxed);
        Self { prefix: format!("{}-{now}-{count}-", std::process::id()).into() }
    }

    /// The mark of its command number `serial`. Any other program has the number 0.
    pub(super) fn mark(&self, serial: u32) -> String {
        format!("{}{serial}", self.prefix)
    }

    /// Ends all that it has started, but for what has one of the `spared` marks.
    pub(super) fn sweep(&self, spared: &[&str]) {
        kill(None, Some(&|mark| mark.starts_with(&*self.prefix) && !spared.contains(&mark)));
    }
}

/// Says whether a value of [`MARK`] is one of those that are looked for.
type MarkFilter<'a> = &'a dyn Fn(&str) -> bool;

/// A process, as `/proc` shows it.
struct Process {
    id: i32,
    parent: i32,
    session: u32,
    is_running: bool,
}

impl Process {
    /// The process with this `id`, unless it has exited.
    fn find(id: i32) -> Option<Self> {
        let stat = proc_file(id, "stat");
        let (state, parent, _, session) =
            stat.rsplit(')').next()?.split_whitespace().next_tuple()?;
        let (parent, session) = (parent.parse().ok()?, session.parse().ok()?);
        (state != "Z").then_some(Self { id, parent, session, is_running: "RD".contains(state) })
    }

    fn all() -> impl Iterator<Item = Self> {
        os::list_dir("/proc")
            .filter_map(|entry| Self::find(entry.file_name().to_str()?.parse().ok()?))
    }

    /// Whether its environment has a [`MARK`] that `is_ours` accepts.
    fn is_marked(&self, is_ours: MarkFilter) -> bool {
        let environment = proc_file(self.id, "environ");
        let values = environment.split('\0').filter_map(|variable| variable.strip_prefix(MARK));
        values.filter_map(|rest| rest.strip_prefix('=')).any(is_ours)
    }

    /// Whether it is blocked in reading a terminal.
    fn reads_terminal(&self) -> Option<bool> {
        let call = proc_file(self.id, "syscall");
        let file = call.strip_prefix(READ)?.strip_prefix(" 0x")?.split(' ').next()?;
        let file = u32::from_str_radix(file, 16).ok()?;
        let target = fs::read_link(format!("/proc/{}/fd/{file}", self.id)).ok()?;
        Some(target.starts_with("/dev/pts") || target.starts_with("/dev/tty"))
    }

    /// Whether it waits for any of several files, or there is no telling.
    fn listens(&self) -> bool {
        let place = proc_file(self.id, "wchan");
        let polls = WAITS_FOR_A_FILE.iter().any(|call| place.contains(call));
        polls || place.len() < 2 || place == "wait_woken"
    }
}

/// The text of `/proc/ID/NAME`, which is empty if it cannot be read.
pub fn proc_file(id: i32, name: &str) -> String {
    String::from_utf8_lossy(&fs::read(format!("/proc/{id}/{name}")).unwrap_or_default()).into()
}

/// The processes in the session of `leader`, those whose [`MARK`] `is_ours`, and all their descendants.
pub fn members(leader: Option<u32>, is_ours: Option<MarkFilter>) -> Vec<i32> {
    let is_root = |process: &Process| {
        leader == Some(process.session) || is_ours.is_some_and(|is_ours| process.is_marked(is_ours))
    };
    let (mut found, mut others): (Vec<_>, Vec<_>) = Process::all().partition(is_root);
    let mut members = Vec::new();
    while let Some(member) = found.pop() {
        found.extend(others.extract_if(.., |other| other.parent == member.id));
        members.push(member.id);
    }
    members
}

/// Whether a process in the session of `leader` has lost its parent, so that no other will wait for it.
pub fn has_orphan(leader: u32, members: &[i32]) -> bool {
    let has_orphan =
        |process: Process| process.id as u32 != leader && !members.contains(&process.parent);
    members.contains(&(leader as i32))
        && members.iter().filter_map(|&id| Process::find(id)).any(has_orphan)
}

/// Sends `signal` to the process group of `leader`, and to `members`.
pub fn signal(leader: Option<u32>, members: &[i32], signal: Signal) {
    if let Some(group) = leader.and_then(|id| Pid::from_raw(id as i32)) {
        let _ = kill_process_group(group, signal);
    }
    for member in members.iter().filter_map(|&id| Pid::from_raw(id)) {
        let _ = kill_process(member, signal);
    }
}

/// Kills the [`members`], and returns whether there were any.
/// They may be starting others meanwhile, so it looks again.
pub fn kill(leader: Option<u32>, is_ours: Option<MarkFilter>) -> bool {
    let mut killed = HashSet::new();
    for _ in 0..10 {
        let mut fresh = members(leader, is_ours);
        fresh.retain(|&id| killed.insert(id));
        signal(leader, &fresh, Signal::KILL);
        if fresh.is_empty() {
            break;
        }
    }
    !killed.is_empty()
}

/// Whether the processes in the session of `leader` are waiting to read the terminal. `None` if
/// that may be so: one waits for any of several files, or there is no telling.
pub fn reads_terminal(leader: u32) -> Option<bool> {
    let session = Vec::from_iter(Process::all().filter(|process| process.session == leader));
    if session.iter().any(|process| process.reads_terminal() == Some(true)) {
        return Some(true);
    }
    let is_working = session.iter().any(|process| process.is_running);
    let may_read = !is_working && (session.is_empty() || session.iter().any(Process::listens));
    if may_read { None } else { Some(false) }
}
