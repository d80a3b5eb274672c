//! A terminal for one command. With one, programs show their colours and their prompts, and do not
//! hold their output back.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::io::FdFlags;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, LocalModes, Winsize};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

/// The terminal's rows and columns while nobody is attached.
pub const SIZE: (u16, u16) = (40, 160);

/// The master side of a pseudo-terminal.
pub struct Pty(AsyncFd<OwnedFd>);

impl Pty {
    /// Opens a terminal, and also returns the command's end of it and that end's path.
    pub fn open() -> io::Result<(Self, File, PathBuf)> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
        rustix::io::fcntl_setfd(&master, FdFlags::CLOEXEC)?;
        pty::grantpt(&master)?;
        pty::unlockpt(&master)?;
        let name = PathBuf::from(OsStr::from_bytes(pty::ptsname(&master, Vec::new())?.as_bytes()));
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let other_end = rustix::fs::open(&name, flags, Mode::empty())?;
        rustix::io::ioctl_fionbio(&master, true)?;
        #[allow(
            deprecated,
            reason = "it is unsound only for a type that can change its descriptor"
        )]
        let pty = Self(AsyncFd::new(master)?);
        pty.resize(SIZE);
        Ok((pty, other_end.into(), name))
    }

    pub fn resize(&self, (ws_row, ws_col): (u16, u16)) {
        let size = Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 };
        let _ = termios::tcsetwinsize(&self.0, size);
    }

    /// Reads output. It returns 0 once nobody has the other end open.
    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        let read = |master: &OwnedFd| Ok(rustix::io::read(master, &mut *buffer)?);
        self.0.async_io(Interest::READABLE, read).await.unwrap_or(0)
    }

    /// Gives `take` what is still to come, for at most `time`. It does not wait on the runtime, which
    /// takes a terminal that has once hung up to be ready for ever.
    pub async fn drain(&self, buffer: &mut [u8], time: Duration, mut take: impl FnMut(&[u8])) {
        let deadline = Instant::now() + time;
        while Instant::now() < deadline {
            match rustix::io::read(&self.0, &mut *buffer) {
                Ok(count @ 1..) => take(&buffer[..count]),
                Err(rustix::io::Errno::AGAIN) => tokio::time::sleep(time / 40).await,
                _ => return,
            }
        }
    }

    pub async fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.0.async_io(Interest::WRITABLE, |master| Ok(rustix::io::write(master, bytes)?)).await
    }

    /// Whether it hands over whole lines, and whether it echoes.
    pub fn modes(&self) -> (bool, bool) {
        let modes =
            termios::tcgetattr(&self.0).map_or(LocalModes::all(), |settings| settings.local_modes);
        (modes.contains(LocalModes::ICANON), modes.contains(LocalModes::ECHO))
    }

    /// A blocking copy of the descriptor, for another process to go on reading.
    pub fn hand_over(&self) -> io::Result<OwnedFd> {
        rustix::io::ioctl_fionbio(&self.0, false)?;
        self.0.get_ref().try_clone()
    }
}
