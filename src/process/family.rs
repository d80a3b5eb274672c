//! The processes that a command has started, found through Linux's `/proc`. Elsewhere there is only
//! the command's process group.

use std::collections::HashSet;
use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// In every command's environment, so that one that leaves its session and its parent is still known.
pub const MARK: &str = "STEPGLASS_COMMAND";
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
        let (now, count) =
            (jiff::Timestamp::now().as_millisecond(), COUNT.fetch_add(1, Ordering::Relaxed));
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

struct Process {
    id: i32,
    parent: i32,
    session: i32,
    is_running: bool,
}

fn process(id: i32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
    let fields = String::from_utf8_lossy(stat.rsplit(|&byte| byte == b')').next()?).into_owned();
    let [state, parent, _, session] = Vec::from_iter(fields.split_whitespace().take(4))[..] else {
        return None;
    };
    let process = Process {
        id,
        parent: parent.parse().ok()?,
        session: session.parse().ok()?,
        is_running: "RD".contains(state),
    };
    (state != "Z").then_some(process)
}

fn processes() -> Vec<Process> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| process(entry.file_name().to_str()?.parse().ok()?)).collect()
}

/// Those in the session of `leader`, those whose [`MARK`] `is_ours`, and all their descendants.
pub fn members(leader: Option<u32>, is_ours: Option<&dyn Fn(&str) -> bool>) -> Vec<i32> {
    let all = processes();
    let is_marked = |id: i32| {
        let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
        let mut marks = environment.split(|&byte| byte == 0).filter_map(|variable| {
            str::from_utf8(variable).ok()?.strip_prefix(MARK)?.strip_prefix('=')
        });
        marks.any(|mark| is_ours.is_some_and(|is_ours| is_ours(mark)))
    };
    let is_root = |process: &&Process| {
        leader == Some(process.session as u32) || (is_ours.is_some() && is_marked(process.id))
    };
    let mut found: HashSet<i32> = all.iter().filter(is_root).map(|process| process.id).collect();
    loop {
        let children = Vec::from_iter(
            all.iter()
                .filter(|process| found.contains(&process.parent) && !found.contains(&process.id)),
        );
        if children.is_empty() {
            return found.into_iter().collect();
        }
        found.extend(children.iter().map(|process| process.id));
    }
}

/// Whether a process in the session of `leader` has lost its parent, so that no other will wait for it.
pub fn has_orphan(leader: u32, members: &[i32]) -> bool {
    let has_orphan =
        |process: Process| process.id as u32 != leader && !members.contains(&process.parent);
    members.contains(&(leader as i32))
        && members.iter().filter_map(|&id| process(id)).any(has_orphan)
}

pub fn signal(leader: Option<u32>, members: &[i32], signal: Signal) {
    if let Some(group) = leader.and_then(|id| Pid::from_raw(id as i32)) {
        let _ = kill_process_group(group, signal);
    }
    members
        .iter()
        .filter_map(|&id| Pid::from_raw(id))
        .for_each(|pid| _ = kill_process(pid, signal));
}

/// Gives whether there were any. They may be starting others meanwhile, so it looks again.
pub fn kill(leader: Option<u32>, is_ours: Option<&dyn Fn(&str) -> bool>) -> bool {
    let mut killed = HashSet::new();
    for _ in 0..10 {
        let fresh =
            Vec::from_iter(members(leader, is_ours).into_iter().filter(|&id| killed.insert(id)));
        signal(leader, &fresh, Signal::KILL);
        if fresh.is_empty() {
            break;
        }
    }
    !killed.is_empty()
}

/// What the processes in the session of `leader` are doing.
#[derive(PartialEq)]
pub enum ProcessState {
    Working,
    /// One is blocked in reading the terminal.
    Reading,
    /// One waits for any of several files, which may include the terminal; or there is no telling.
    Listening,
    Resting,
}

pub fn process_state(leader: u32) -> ProcessState {
    let mut session = processes();
    session.retain(|process| process.session as u32 == leader);
    let about = |process: &Process, name: &str| {
        fs::read_to_string(format!("/proc/{}/{name}", process.id)).unwrap_or_default()
    };
    let reads = |process: &Process| {
        let call = about(process, "syscall");
        let file = call.strip_prefix(READ)?.strip_prefix(" 0x")?.split(' ').next()?;
        let target = fs::read_link(format!(
            "/proc/{}/fd/{}",
            process.id,
            u32::from_str_radix(file, 16).ok()?
        ))
        .ok()?;
        Some(target.starts_with("/dev/pts") || target.starts_with("/dev/tty"))
    };
    let listens = |process: &Process| {
        let place = about(process, "wchan");
        place.len() < 2
            || place == "wait_woken"
            || WAITS_FOR_A_FILE.iter().any(|call| place.contains(call))
    };
    if session.iter().any(|process| reads(process) == Some(true)) {
        ProcessState::Reading
    } else if session.iter().any(|process| process.is_running) {
        ProcessState::Working
    } else if session.is_empty() || session.iter().any(listens) {
        ProcessState::Listening
    } else {
        ProcessState::Resting
    }
}
