//! What a checkpoint leaves out, in words.

use itertools::Itertools;

use super::LeftOut;
use super::listing::Gap;
use crate::locale::{self, t};
use crate::plain;

/// How many paths of each kind are named.
const NAMED: usize = 4;
/// The kinds of gap that are named, each with the id of its message.
const KINDS: [(Gap, &str); 5] = [
    (Gap::Large, "coverage-large"),
    (Gap::Rebuildable, "coverage-rebuildable"),
    (Gap::Private, "coverage-private"),
    (Gap::Elsewhere, "coverage-elsewhere"),
    (Gap::Unreadable, "coverage-unreadable"),
];

/// Describes what undo does not cover. The paths nearest to the top are named first.
pub(super) fn describe(left_out: &[LeftOut]) -> String {
    let mut parts = Vec::new();
    for (gap, id) in KINDS {
        let own = left_out.iter().filter(|entry| entry.gap == gap);
        let paths = own
            .sorted_by_cached_key(|entry| entry.path.names().count())
            .map(|entry| format!("{}{}", entry.path, if entry.is_folder { "/" } else { "" }));
        let paths = plain::join_truncated(&paths.collect_vec(), NAMED);
        parts.extend((!paths.is_empty()).then(|| format!("{} ({paths})", locale::text(id))));
    }
    parts.extend(left_out.iter().any(|entry| entry.gap == Gap::Git).then(|| ".git".into()));
    t!("coverage-gaps", count = parts.len(), gaps = parts.join(", "))
}
