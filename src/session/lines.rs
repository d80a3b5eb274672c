//! Reads the lines of a log a batch at a time, and leaves their large texts in the file.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::migrate::Migration;
use super::{LARGE_TEXT, Stamped};
use crate::bus::{Event, LazyText, Segment};

/// How many bytes of a log are in memory at once while it is read.
const BATCH_BYTES: u64 = 1 << 20;

/// Shows `visit` each event of the log at `path`, in order and in today's format. A line is skipped
/// if `parse` makes no event of it.
pub fn read(
    path: &Path,
    parse: impl Fn(&[u8]) -> Option<Stamped> + Sync,
    mut visit: impl FnMut(Stamped),
) -> io::Result<()> {
    let file = Arc::new(File::open(path)?);
    let mut reader = BufReader::with_capacity(64 << 10, &*file);
    let (mut migration, mut offset) = (Migration::default(), 0);
    // A search already has a log on each thread of the pool, so its batches are not split.
    let least_per_thread = if rayon::current_thread_index().is_some() { usize::MAX } else { 1 };
    while !reader.fill_buf()?.is_empty() {
        let (mut batch, end) = (Vec::new(), offset + BATCH_BYTES);
        while offset < end {
            let mut line = Vec::new();
            let length @ 1.. = reader.read_until(b'\n', &mut line)? else { break };
            batch.push((offset, line));
            offset += length as u64;
        }
        let lines = batch.into_par_iter().with_min_len(least_per_thread);
        let parsed = lines.filter_map(|(start, line)| Some((parse(&line)?, start, line.len())));
        for (mut stamped, start, length) in parsed.collect::<Vec<_>>() {
            migration.apply(&mut stamped.event);
            defer_texts(&mut stamped.event, &file, start, length);
            visit(stamped);
        }
    }
    Ok(())
}

/// Drops the large texts of `event`, whose line has that `start` and `length` in `file`. They are read
/// again on demand, which is safe because a line never changes, and works even after the log is deleted.
fn defer_texts(event: &mut Event, file: &Arc<File>, start: u64, length: usize) {
    for (index, text) in texts(event).into_iter().enumerate() {
        if text.len() >= LARGE_TEXT {
            let file = Arc::clone(file);
            *text = LazyText::deferred(text.len(), move || {
                let mut line = vec![0; length];
                file.read_exact_at(&mut line, start).ok()?;
                let mut event = serde_json::from_slice(&line).ok()?;
                Some(texts(&mut event).get(index)?.read().into_owned())
            });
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
