//! What a checkpoint leaves out, in words.

use super::Limits;
use super::listing::Gap;
use super::survey::{EntryKind, MAX_FILES, WalkEntry};
use crate::plain;
use crate::workspace::version::{self, FOLDER};

const NAMED: usize = 4;

/// Describes what undo does not cover. `found` is `None` for a project over the limits.
pub fn describe(found: Option<&[WalkEntry]>, limits: Limits) -> String {
    let Some(found) = found else {
        return format!(
            "No checkpoint: this folder holds over {} or {MAX_FILES} files, so undo cannot take back what a command does.",
            plain::size(limits.tree)
        );
    };
    let mut gaps = Vec::new();
    collect(found, &mut Vec::new(), &mut gaps);
    gaps.sort_by_cached_key(|(_, path)| path.trim_end_matches('/').matches('/').count());
    let kinds = [
        (Gap::Large, "what is too large"),
        (Gap::Rebuildable, "dependency and build trees"),
        (Gap::Private, "hidden and secret files in your home folder"),
        (Gap::Elsewhere, "the rest of this large repository"),
        (Gap::Unreadable, "unreadable or special files"),
    ];
    let mut parts = Vec::new();
    for (kind, words) in kinds {
        let paths: Vec<_> =
            gaps.iter().filter(|(gap, _)| *gap == kind).map(|(_, path)| path.clone()).collect();
        parts.extend(
            (!paths.is_empty())
                .then(|| format!("{words} ({})", plain::join_truncated(&paths, NAMED))),
        );
    }
    parts.extend(gaps.iter().any(|(gap, _)| *gap == Gap::Git).then(|| ".git".into()));
    let joint = if parts.is_empty() { "" } else { " or " };
    format!("Undo does not cover {}{joint}anything outside the project.", parts.join(", "))
}

fn collect<'a>(found: &'a [WalkEntry], above: &mut Vec<&'a str>, gaps: &mut Vec<(Gap, String)>) {
    for entry in found {
        above.push(&entry.name);
        match &entry.seen {
            EntryKind::File(_) => {}
            EntryKind::Folder(inside) => collect(inside, above, gaps),
            EntryKind::Gap(gap, _) => {
                let slash = if version::kind(entry.mode) == FOLDER { "/" } else { "" };
                gaps.push((*gap, above.join("/") + slash));
            }
        }
        above.pop();
    }
}
