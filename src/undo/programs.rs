//! The programs that are being watched for changes to the project.

use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

use super::Effects;
use super::evidence::{Activity, CommandLine, Sources};
use super::record::{Cause, Origin};
use crate::git;
use crate::workspace::Checkpoint;

/// A program that is about to run.
#[derive(Clone)]
pub struct Program {
    pub origin: Origin,
    pub cause: Cause,
    /// Its command line and the folder that it runs in, if it is a shell's.
    pub command: Option<(String, PathBuf)>,
    /// Its writes, which are sampled while it runs.
    pub activity: Activity,
}

/// A program that has been started.
pub(super) struct Started {
    pub program: Program,
    pub line: CommandLine,
    pub sources: Sources,
    /// When it went into the background, if it has.
    pub job_since: Option<SystemTime>,
}

/// The time since a checkpoint.
pub(super) struct Window {
    pub before: Checkpoint,
    /// When it began, by the file system's clock where that is known.
    pub began: SystemTime,
    pub ledger_length: u64,
    pub git: Option<git::State>,
}

/// The running jobs, and what has been found out about them.
#[derive(Default)]
pub(super) struct Programs {
    pub jobs: Vec<Started>,
    /// The window that is open while there are jobs and no command is being watched.
    pub background: Option<Window>,
    /// The latest turn in which a program ran.
    pub turn: Origin,
    /// When the programs of that turn ran. A file that was created then is the turn's own.
    pub run_times: Vec<Range<SystemTime>>,
    /// The effects that have not been reported yet.
    pub effects: Vec<Effects>,
}

impl Programs {
    pub fn is_own(&self, file: &std::fs::Metadata) -> bool {
        file.created().is_ok_and(|born| self.run_times.iter().any(|run| run.contains(&born)))
    }
}
