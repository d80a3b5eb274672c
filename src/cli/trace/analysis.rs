//! The sections of an export that are about the whole session: who wrote what, and what filled the window.

use std::path::Path;

use crate::bus::Blame;
use crate::page::Block;
use crate::profile::profile;
use crate::trace::Trace;
use crate::undo::Past;

const MOST_FILES: usize = 40;
const MOST_LINES: usize = 2000;
const MOST_SHARES: usize = 30;

/// The title and the blocks of each section that has any.
pub fn sections(trace: &Trace, data: &Path) -> Vec<(String, Vec<Block>)> {
    let past = Past::of(data, &trace.home).ok();
    let blames =
        past.iter().flat_map(|past| trace.blames(past)).filter_map(|blame| lines_of(&blame));
    let blames = trace.masked(blames.take(MOST_FILES).collect());
    let profile = trace.latest_asked().map(|step| profile(trace, Some(step)).blocks(MOST_SHARES));
    let sections =
        [("Blame".into(), blames), ("Context profile".into(), profile.unwrap_or_default())];
    sections.into_iter().filter(|(_, blocks)| !blocks.is_empty()).collect()
}

/// Lists the lines that the session has written in a file, each behind its step.
fn lines_of(blame: &Blame) -> Option<Block> {
    let count = blame.written().count();
    let lines = blame.written().take(MOST_LINES);
    let mut text =
        String::from_iter(lines.map(|(line, text, author)| {
            format!("step {:<4} {line:5} │ {text}\n", author.call.step)
        }));
    text.extend((count > MOST_LINES).then(|| format!("… {} more lines\n", count - MOST_LINES)));
    (count > 0).then(|| Block::text(&blame.path, text))
}
