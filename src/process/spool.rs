//! All the plain text that a command has printed: the end of it in memory, and the rest in a file
//! with no name, which goes when stepglass does.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;

use super::verdict::Verdict;
use crate::plain;

/// The least output that stays in memory. It is more than any observation takes.
const RECENT: usize = 64 << 10;
const MAX_STORED: u64 = 256 << 20;

/// A command's plain output. Clones share the file.
#[derive(Clone, Default)]
pub struct Spool {
    /// Where the file is made, once one is needed. With none, only the start and the end are kept.
    folder: Option<PathBuf>,
    file: Option<Arc<File>>,
    /// How many bytes are in the file.
    stored: u64,
    /// The first bytes, once they have left `recent`.
    first: Vec<u8>,
    recent: Vec<u8>,
    end: Mark,
    /// What its lines say of tests.
    pub(super) verdict: Verdict,
}

/// A place between two lines.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Mark {
    bytes: u64,
    lines: usize,
}

/// A reader with its own position, as the file is shared.
struct Stored<'a>(&'a Spool, u64);

impl Read for Stored<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(spool, at) = *self;
        let recent_start = spool.end.bytes - spool.recent.len() as u64;
        let room = buffer.len().min(spool.stored.saturating_sub(at) as usize);
        let count = match (&spool.file, at.checked_sub(recent_start)) {
            (_, Some(offset)) => {
                spool.recent.get(offset as usize..).unwrap_or_default().read(buffer)?
            }
            (Some(file), None) if room > 0 => file.read_at(&mut buffer[..room], at)?,
            _ => spool.first.get(at as usize..).unwrap_or_default().read(buffer)?,
        };
        self.1 += count as u64;
        Ok(count)
    }
}

impl Spool {
    pub fn in_folder(folder: PathBuf) -> Self {
        Self { folder: Some(folder), ..Self::default() }
    }

    pub fn end(&self) -> Mark {
        self.end
    }

    pub(super) fn push(&mut self, line: &str) {
        self.verdict.read(line);
        self.recent.extend(line.as_bytes());
        self.end.bytes += line.len() as u64;
        self.end.lines += usize::from(line.ends_with('\n'));
        if self.recent.len() <= 2 * RECENT {
            return;
        }
        let at = self.end.bytes - self.recent.len() as u64;
        let older: Vec<u8> = self.recent.drain(..self.recent.len() - RECENT).collect();
        if at == 0 {
            let file = self.folder.as_ref().and_then(|folder| tempfile::tempfile_in(folder).ok());
            self.file = file.map(Arc::new);
            self.first = older[..RECENT / 4].to_vec();
        }
        let has_room = at == self.stored && at < MAX_STORED;
        if has_room && self.file.iter().any(|file| file.write_all_at(&older, at).is_ok()) {
            self.stored += older.len() as u64;
        }
    }

    /// What follows `from`, in about `budget` bytes: a third from the start, and the rest from the end,
    /// where errors are. `name` is the path under which the model can read the gap.
    pub fn excerpt(&self, from: Mark, budget: usize, name: Option<&str>) -> String {
        let read = |at: u64, count: usize| {
            let mut bytes = Vec::new();
            let _ = Stored(self, at).take(count as u64).read_to_end(&mut bytes);
            bytes
        };
        let length = self.end.bytes - from.bytes;
        if length <= budget as u64 {
            return String::from_utf8_lossy(&read(from.bytes, budget)).into();
        }
        let head = read(from.bytes, budget / 3);
        let tail = read(self.end.bytes - (budget * 2 / 3) as u64, budget);
        let head = &head[..memchr::memrchr(b'\n', &head).unwrap_or(head.len())];
        let tail =
            &tail[memchr::memchr(b'\n', tail.trim_ascii_end()).map_or(0, |newline| newline + 1)..];
        let line = from.lines + memchr::memchr_iter(b'\n', head).count() + 2;
        let way =
            name.map(|name| format!(". read_file with the path {name} and offset {line} shows it"));
        let gap = plain::size(length - (head.len() + tail.len()) as u64);
        let [head, tail] = [head, tail].map(String::from_utf8_lossy);
        format!("{head}\n[… {gap} left out{} …]\n{tail}", way.unwrap_or_default())
    }

    /// Up to `limit` lines from line `first`, counted from 1, under a heading.
    pub fn part(&self, first: usize, limit: usize, budget: usize) -> io::Result<String> {
        let mut reader = BufReader::with_capacity(RECENT, Stored(self, 0));
        let total = self.end.lines;
        for _ in 1..first.min(total + 1) {
            // What follows was not kept.
            if reader.skip_until(b'\n')? == 0 {
                break;
            }
        }
        let (mut text, mut count) = (Vec::new(), 0);
        while count < limit
            && text.len() < budget
            && (&mut reader).take(budget as u64).read_until(b'\n', &mut text)? > 0
        {
            count += 1;
        }
        if count > 0 {
            let (last, text) = (first + count - 1, String::from_utf8_lossy(&text));
            return Ok(format!("(lines {first}-{last} of {total})\n{}", text.trim_end()));
        }
        Err(io::Error::other(match first > total {
            true => format!("That output has only {}.", plain::counted(total, "line")),
            false => {
                format!("Only the first {} of that output was kept.", plain::size(self.stored))
            }
        }))
    }
}
