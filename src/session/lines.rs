//! Reads the lines of a log a few at a time, and leaves their large texts in the file.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use super::LARGE_TEXT;
use crate::bus::{Event, LazyText, Segment};

/// How many bytes of a log are in memory at once while it is read.
const BATCH_BYTES: usize = 1 << 20;

pub struct LogLines {
    file: Arc<File>,
    reader: BufReader<Arc<File>>,
    offset: u64,
}

pub struct Line {
    pub bytes: Vec<u8>,
    file: Arc<File>,
    offset: u64,
}

impl LogLines {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = Arc::new(File::open(path)?);
        Ok(Self { reader: BufReader::with_capacity(64 << 10, Arc::clone(&file)), file, offset: 0 })
    }

    /// The next lines, or `None` at the end of the log.
    pub fn next_batch(&mut self) -> io::Result<Option<Vec<Line>>> {
        let (mut lines, end) = (Vec::new(), self.offset + BATCH_BYTES as u64);
        while self.offset < end {
            let mut bytes = Vec::new();
            let length @ 1.. = self.reader.read_until(b'\n', &mut bytes)? else { break };
            lines.push(Line { bytes, file: Arc::clone(&self.file), offset: self.offset });
            self.offset += length as u64;
        }
        Ok(Some(lines).filter(|lines| !lines.is_empty()))
    }
}

impl Line {
    /// Drops the large texts of `event`, which is this line's. They are read again on demand,
    /// which is safe because a line never changes, and works even after the log is deleted.
    pub fn defer_texts(&self, event: &mut Event) {
        for (index, text) in texts(event).into_iter().enumerate() {
            if text.len() >= LARGE_TEXT {
                let (file, offset, length) =
                    (Arc::clone(&self.file), self.offset, self.bytes.len());
                *text = LazyText::deferred(text.len(), move || {
                    let mut line = vec![0; length];
                    file.read_exact_at(&mut line, offset).ok()?;
                    let mut event = serde_json::from_slice(&line).ok()?;
                    Some(texts(&mut event).get(index)?.read().into_owned())
                });
            }
        }
    }
}

/// The texts of `event` that need not stay in memory.
fn texts(event: &mut Event) -> Vec<&mut LazyText> {
    match event {
        Event::Observation(observation) => vec![&mut observation.text],
        Event::Sent(sent) => {
            Vec::from_iter(sent.body.iter_mut().filter_map(|segment| match segment {
                Segment::Text(text) => Some(text),
                Segment::Copy(..) | Segment::Quote { .. } => None,
            }))
        }
        _ => Vec::new(),
    }
}
