//! One process of the engine, shared by every stepglass that wants the same model.
//!
//! The engine runs in a private folder with its socket, its log and a named pipe. Each user holds that pipe
//! open, and `assets/keeper.sh` ends the engine when the last one is gone. A link in the library leads to the folder.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::fs::OFlags;

use crate::os;
use crate::process::{Program, make_fifo};
use crate::workspace::open_private;

const SOCKET: &str = "engine.sock";
const LIFELINE: &str = "lifeline";
/// The log. Each user holds a shared lock on it, by which the last one knows that it is the last.
const LOG: &str = "log";
/// The longest folder in which ours leaves the path of the socket within the system's limit.
const LONGEST_PARENT: usize = 60;
const LONGEST_ENDING: Duration = Duration::from_secs(3);
const LOG_TAIL: u64 = 16 << 10;

/// A share in a running engine. Dropping the last one ends the engine, and waits for that.
pub(super) struct Lease {
    link: PathBuf,
    folder: PathBuf,
    lifeline: Option<File>,
    log: File,
    /// The thread that waits for the keeper, if this process has started that.
    keeper: Option<JoinHandle<()>>,
}

/// Waits until no other process is joining, starting or leaving the engine of `link`. Each takes a moment.
fn take_turn(link: &Path) -> io::Result<File> {
    let lock = open_private(&link.with_extension("lock"))?;
    let began = Instant::now();
    while lock.try_lock().is_err() && began.elapsed() < LONGEST_ENDING {
        std::thread::sleep(Duration::from_millis(2));
    }
    Ok(lock)
}

/// Opens the pipe in `folder`. To open it for writing fails unless a keeper reads it.
fn open_lifeline(folder: &Path, is_for_writing: bool) -> io::Result<File> {
    let mut options = File::options();
    options
        .read(!is_for_writing)
        .write(is_for_writing)
        .custom_flags(OFlags::NONBLOCK.bits() as i32);
    options.open(folder.join(LIFELINE))
}

fn private_folder() -> io::Result<tempfile::TempDir> {
    // The engine splits its address at commas.
    let is_fit = |parent: &PathBuf| {
        parent.is_absolute()
            && parent.to_str().is_some_and(|it| it.len() <= LONGEST_PARENT && !it.contains(','))
    };
    let mut builder = tempfile::Builder::new();
    builder.prefix("stepglass-engine-").permissions(fs::Permissions::from_mode(0o700));
    let parents = os::env_path("XDG_RUNTIME_DIR").into_iter().chain([std::env::temp_dir()]);
    let made = parents.filter(is_fit).find_map(|parent| builder.tempdir_in(parent).ok());
    made.map_or_else(|| builder.tempdir_in("/tmp"), Ok)
}

impl Lease {
    /// Joins the engine that `link` leads to, if that is running.
    pub fn join(link: &Path) -> Option<Self> {
        let _turn = take_turn(link).ok()?;
        Self::hold(link, link.read_link().ok()?).ok()
    }

    /// Starts `program`, unless another process has just started an engine. `arguments` gets the socket.
    pub fn start(
        link: &Path,
        program: &Program,
        arguments: impl FnOnce(&Path) -> Vec<OsString>,
    ) -> io::Result<Self> {
        let _turn = take_turn(link)?;
        if let Ok(lease) = link.read_link().and_then(|folder| Self::hold(link, folder)) {
            return Ok(lease);
        }
        let folder = private_folder()?;
        let path = folder.path();
        make_fifo(&path.join(LIFELINE))?;
        let (reader, log) = (open_lifeline(path, false)?, open_private(&path.join(LOG))?);
        rustix::fs::fcntl_setfl(&reader, OFlags::empty())?;
        os::if_found(fs::remove_file(link))?;
        symlink(path, link)?;
        // With no writer yet, the keeper would end the engine at once.
        let writer = open_lifeline(path, true)?;
        let log_reader = File::open(path.join(LOG))?;
        log_reader.lock_shared()?;
        let keeper = program.keep(&arguments(&path.join(SOCKET)), path, reader, log)?;
        let (link, lifeline) = (link.into(), Some(writer));
        Ok(Self { link, folder: folder.keep(), lifeline, log: log_reader, keeper: Some(keeper) })
    }

    fn hold(link: &Path, folder: PathBuf) -> io::Result<Self> {
        // Another user may have taken the name of a folder that is gone.
        let metadata = folder.symlink_metadata()?;
        if !metadata.is_dir() || metadata.uid() != rustix::process::geteuid().as_raw() {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let (lifeline, log) = (open_lifeline(&folder, true)?, File::open(folder.join(LOG))?);
        log.lock_shared()?;
        Ok(Self { link: link.into(), folder, lifeline: Some(lifeline), log, keeper: None })
    }

    /// Whether this process has started the engine.
    pub fn is_starter(&self) -> bool {
        self.keeper.is_some()
    }

    pub fn socket(&self) -> PathBuf {
        self.folder.join(SOCKET)
    }

    pub fn is_alive(&self) -> bool {
        open_lifeline(&self.folder, true).is_ok()
    }

    /// The last that the engine has printed. It can still be read once the folder is gone.
    pub fn last_output(&self) -> String {
        let length = self.log.metadata().map_or(0, |metadata| metadata.len());
        let mut tail = vec![0; length.min(LOG_TAIL) as usize];
        let _ = self.log.read_exact_at(&mut tail, length.saturating_sub(LOG_TAIL));
        String::from_utf8_lossy(&tail).into()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let turn = take_turn(&self.link);
        self.lifeline = None;
        if self.log.unlock().is_err() || self.log.try_lock().is_err() {
            return;
        }
        if self.link.read_link().is_ok_and(|folder| folder == self.folder) {
            let _ = fs::remove_file(&self.link);
        }
        drop(turn);
        let began = Instant::now();
        let is_there = || match &self.keeper {
            Some(keeper) => !keeper.is_finished(),
            None => self.is_alive(),
        };
        while is_there() && began.elapsed() < LONGEST_ENDING {
            std::thread::sleep(Duration::from_millis(2));
        }
        // A keeper that was killed has left it.
        let _ = fs::remove_dir_all(&self.folder);
    }
}
