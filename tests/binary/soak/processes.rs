//! No orphan. What stepglass has started is known by the scratch `HOME` that it inherits, and not
//! by anything that stepglass itself keeps track of.

use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

pub struct Process {
    pid: Pid,
    command: String,
    /// It ignores a hangup, or has left its session.
    is_stubborn: bool,
}

impl Process {
    pub fn kill(&self) {
        let _ = kill_process(self.pid, Signal::KILL);
    }
}

/// A zombie has no environment, and so is not among them.
pub fn of(sandbox: &Sandbox) -> Vec<Process> {
    let home = format!("HOME={}", sandbox.home.display());
    let read = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let environment = fs::read(entry.path().join("environ")).ok()?;
        let has =
            |pair: &str| environment.split(|&byte| byte == 0).any(|byte| byte == pair.as_bytes());
        has(&home).then_some(())?;
        let command = fs::read_to_string(entry.path().join("cmdline")).ok()?.replace('\0', " ");
        Some(Process { pid, command, is_stubborn: has("SOAK_STUBBORN=1") })
    };
    fs::read_dir("/proc").unwrap().flatten().filter_map(read).collect()
}

/// After `kill -9` only a hangup is promised, so the stubborn are then ended here.
pub fn assert_none_left(sandbox: &Sandbox, was_killed: bool) {
    let mut left = Vec::new();
    let none_left = eventually(|| {
        left = of(sandbox);
        left.iter().filter(|process| was_killed && process.is_stubborn).for_each(Process::kill);
        left.is_empty()
    });
    assert!(
        none_left,
        "orphans: {:?}",
        Vec::from_iter(left.iter().map(|process| &process.command))
    );
}
