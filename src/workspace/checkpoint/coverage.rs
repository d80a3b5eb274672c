//! What a checkpoint leaves out, and which of that is worth a warning before a command.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::LeftOut;
use super::listing::Gap;
use crate::locale::{self, t};
use crate::plain;

/// How many paths of each kind are named.
const NAMED: usize = 4;
/// The kinds of gap that somebody would miss, each with the id of its message.
const KINDS: [(Gap, &str); 4] = [
    (Gap::Large, "coverage-large"),
    (Gap::Private, "coverage-private"),
    (Gap::Elsewhere, "coverage-elsewhere"),
    (Gap::Unreadable, "coverage-unreadable"),
];

/// What a command may change.
#[derive(Clone, Default, PartialEq)]
pub struct Reach {
    /// Whether it may write any file of the project.
    pub is_anywhere: bool,
    /// The files and folders that it names, from the top of the project.
    pub paths: Vec<PathBuf>,
    /// Whether it changes git's history, refs or config.
    pub has_history: bool,
    /// Whether it shows that it changes something outside the project.
    pub has_outside: bool,
}

impl Reach {
    /// The reach of a program of which nothing is known.
    pub fn unknown() -> Self {
        Self { is_anywhere: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn includes(&self, left_out: &LeftOut) -> bool {
        let own: &Path = left_out.path.as_ref();
        // Sockets and pipes lie about in many projects, and hold nothing.
        self.is_anywhere && left_out.gap != Gap::Unreadable
            || self.paths.iter().any(|path| path.starts_with(own) || own.starts_with(path))
    }
}

/// Names what undo does not cover of `reach`, or is empty. The paths nearest to the top come first.
pub(super) fn describe(left_out: &[LeftOut], reach: &Reach) -> String {
    let mut parts = Vec::new();
    for (gap, id) in KINDS {
        let own = left_out.iter().filter(|entry| entry.gap == gap && reach.includes(entry));
        let paths = own
            .sorted_by_cached_key(|entry| entry.path.names().count())
            .map(|entry| format!("{}{}", entry.path, if entry.is_folder { "/" } else { "" }));
        let paths = plain::join_truncated(&paths.collect_vec(), NAMED);
        parts.extend((!paths.is_empty()).then(|| format!("{} ({paths})", locale::text(id))));
    }
    parts.extend(reach.has_history.then(|| t!("coverage-history")));
    parts.extend(reach.has_outside.then(|| t!("coverage-outside")));
    if parts.is_empty() { String::new() } else { t!("coverage-gaps", gaps = parts.join(", ")) }
}
