//! The names in the project that are most like one that is not in it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use itertools::Itertools;
use regex::bytes::RegexBuilder;

use super::{FileResult, Scope, is_name_byte};
use crate::os;

const OFFERED: usize = 5;
/// How many files are searched even after the time limit.
const MIN_FILES: usize = 100;
const MAX_WEIGHED: usize = 20_000;
const LONGEST_NAME: usize = 80;

/// `name` in lower case and with no underscores, so that `getUser` is near `get_user`.
fn folded(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}

impl Scope<'_> {
    /// The names most like `name` that are found within `time`, nearest first.
    pub fn nearest(&self, name: &str, time: Duration) -> Vec<String> {
        let letters: Vec<char> = name.replace('_', "").chars().collect();
        // A slip seldom spoils both ends of a name.
        let reach = (letters.len() / 2).clamp(2, 4).min(letters.len());
        let ends = [&letters[..reach], &letters[letters.len() - reach..]]
            .map(|end| end.iter().map(|letter| regex::escape(&letter.to_string())).join("_?"));
        let finder = RegexBuilder::new(&ends.join("|")).case_insensitive(true).build();
        let Some(finder) = finder.ok().filter(|_| (3..LONGEST_NAME).contains(&letters.len()))
        else {
            return Vec::new();
        };
        let (deadline, names) = (Instant::now() + time, Mutex::new(HashSet::new()));
        let result = AtomicUsize::new(0);
        let stop = || {
            (self.stop)() || (result.fetch_add(1, Relaxed) > MIN_FILES && Instant::now() > deadline)
        };
        let collect = |path: &Path| {
            let text = super::read(path).unwrap_or_default();
            let mut found = HashSet::new();
            for at in finder.find_iter(text.body()).map(|found| found.start()).take(MAX_WEIGHED) {
                let reach = |bytes: &mut dyn Iterator<Item = &u8>| {
                    bytes.take(LONGEST_NAME).take_while(|&&byte| is_name_byte(byte)).count()
                };
                let (ahead, behind) = text.body().split_at(at);
                found.insert(
                    &text.body()
                        [at - reach(&mut ahead.iter().rev())..at + reach(&mut behind.iter())],
                );
            }
            // The words of a private key are no names.
            let is_secret = || {
                path.strip_prefix(self.workspace.root())
                    .is_ok_and(|inside| self.workspace.is_secret(inside))
            };
            if found.is_empty() || self.cleared != Some(path) && is_secret() {
                return FileResult::Skipped;
            }
            let mut names = os::lock(&names);
            let room = MAX_WEIGHED.saturating_sub(names.len());
            names.extend(found.into_iter().flat_map(str::from_utf8).take(room).map(String::from));
            FileResult::Skipped
        };
        let _ = Scope { start: self.start.clone(), stop: &stop, ..*self }.search_files(|| collect);
        let wanted = folded(name);
        let likeness = |other: &str| {
            let other = folded(other);
            let contains = other.len() > 3
                && (other.contains(&wanted)
                    || wanted.contains(&other) && 2 * other.len() > wanted.len());
            strsim::normalized_damerau_levenshtein(&wanted, &other).max(if contains {
                0.6
            } else {
                0.0
            })
        };
        let names = names.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter();
        let mut weighed: Vec<_> = names
            .filter(|other| other != name)
            .map(|other| (likeness(&other), other))
            .filter(|scored| scored.0 >= 0.6)
            .collect();
        weighed.sort_by(|one, other| {
            other
                .0
                .total_cmp(&one.0)
                .then_with(|| (one.1.len(), &one.1).cmp(&(other.1.len(), &other.1)))
        });
        weighed.into_iter().take(OFFERED).map(|(_, name)| name).collect()
    }
}
