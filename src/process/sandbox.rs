//! Confines where a command may write, with Linux's Landlock.
//!
//! Landlock binds the thread that asks for it, and all that the thread starts. So a command is
//! started from a thread of its own, and stepglass itself stays free.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

/// The devices that ordinary programs write to. Semaphores and shared memory are files in `/dev/shm`.
/// A new terminal appears in `/dev/pts`, and Landlock cannot tell it from those that are there already.
const DEVICES: &str = "/dev/null /dev/zero /dev/full /dev/shm /dev/tty /dev/ptmx /dev/pts";

/// The folders in which a command may write.
#[derive(Clone)]
pub struct Sandbox {
    /// It is `None` for a copy on a system that can confine nothing.
    writable: Option<Vec<PathBuf>>,
    /// For a scratch copy, the variables that keep a program inside it.
    variables: Option<Vec<(&'static str, OsString)>>,
}

impl Sandbox {
    /// A sandbox that allows writes in `writable`, or `None` if this system cannot enforce it.
    pub fn new(mut writable: Vec<PathBuf>) -> Option<Self> {
        writable.push(std::env::temp_dir());
        Self::only(writable)
    }

    fn only(mut writable: Vec<PathBuf>) -> Option<Self> {
        writable.extend(DEVICES.split(' ').map(PathBuf::from));
        let sandbox = Self { writable: Some(writable), variables: None };
        sandbox.within(|| Ok(())).is_ok().then_some(sandbox)
    }

    /// The sandbox of a scratch copy. The temp folder is not in it, as the project may be there.
    pub fn of_copy(writable: Vec<PathBuf>, variables: Vec<(&'static str, OsString)>) -> Self {
        Self {
            writable: Self::only(writable).and_then(|it| it.writable),
            variables: Some(variables),
        }
    }

    pub fn is_of_copy(&self) -> bool {
        self.variables.is_some()
    }

    pub fn is_enforced(&self) -> bool {
        self.writable.is_some()
    }

    pub(super) fn variables(&self) -> Vec<(&'static str, OsString)> {
        self.variables.clone().unwrap_or_default()
    }

    /// Calls `start` on a thread that is confined.
    pub(super) fn within<T: Send>(
        &self,
        start: impl FnOnce() -> io::Result<T> + Send,
    ) -> io::Result<T> {
        let Some(writable) = &self.writable else { return start() };
        std::thread::scope(|scope| {
            let confined = || Self::confine_this_thread(writable).and_then(|()| start());
            let thread = std::thread::Builder::new().spawn_scoped(scope, confined)?;
            thread.join().map_err(|_| io::Error::other("the sandbox could not be set up"))?
        })
    }

    #[cfg(target_os = "linux")]
    fn confine_this_thread(writable: &[PathBuf]) -> io::Result<()> {
        use landlock::{ABI, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus};

        // Before its third version (Linux 6.2) Landlock let any file be truncated.
        let writing = AccessFs::from_write(ABI::V3);
        let restrict = || {
            let rules = landlock::path_beneath_rules(writable, writing);
            Ruleset::default().handle_access(writing)?.create()?.add_rules(rules)?.restrict_self()
        };
        match restrict().map_err(io::Error::other)?.ruleset {
            RulesetStatus::FullyEnforced => Ok(()),
            _ => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    #[cfg(not(target_os = "linux"))]
    fn confine_this_thread(_: &[PathBuf]) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
