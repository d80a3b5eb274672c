//! The names in the project that are most like one that is not in it.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use itertools::Itertools;
use regex::bytes::{Regex, RegexBuilder};

use super::names::is_name_byte;
use super::reading::read;
use super::search::Scope;
use crate::os;

const OFFERED: usize = 5;
/// How many files are searched even after the time limit.
const MIN_FILES: usize = 100;
const MAX_WEIGHED: usize = 20_000;
const LONGEST_NAME: usize = 80;
/// The least likeness, from 0 to 1, of a name that is offered.
const MIN_LIKENESS: f64 = 0.6;

impl Scope<'_> {
    /// The names most like `name` that are found within `time`, nearest first.
    pub fn nearest(&self, name: &str, time: Duration) -> Vec<String> {
        let Some(finder) = either_end(name) else { return Vec::new() };
        let (deadline, visited) = (Instant::now() + time, AtomicUsize::new(0));
        let is_late = || visited.fetch_add(1, Relaxed) > MIN_FILES && Instant::now() > deadline;
        let stop = || (self.stop)() || is_late();
        let names = Mutex::new(HashSet::new());
        let collect = |path: &Path| {
            let text = read(path)?;
            let ends = finder.find_iter(text.body()).take(MAX_WEIGHED);
            let found: HashSet<_> =
                ends.filter_map(|end| name_at(text.body(), end.start())).collect();
            if !found.is_empty() && !self.is_withheld(path) {
                let mut names = os::lock(&names);
                let room = MAX_WEIGHED.saturating_sub(names.len());
                names.extend(found.into_iter().take(room).map(String::from));
            }
            None
        };
        let _ = Scope { start: self.start.clone(), stop: &stop, ..*self }.search_files(|| collect);
        let names = os::lock(&names);
        let mut scored = Vec::from_iter(names.iter().map(|other| (likeness(name, other), other)));
        scored.retain(|&(likeness, other)| likeness >= MIN_LIKENESS && other != name);
        scored.sort_by_key(|&(_, other)| (other.len(), other));
        scored.sort_by(|(one, _), (other, _)| other.total_cmp(one));
        scored.into_iter().take(OFFERED).map(|(_, name)| name.clone()).collect()
    }
}

/// A regex for the first and the last few letters of `name`. A slip seldom spoils both ends.
fn either_end(name: &str) -> Option<Regex> {
    let letters: Vec<char> = name.replace('_', "").chars().collect();
    let reach = (letters.len() / 2).clamp(2, 4).min(letters.len());
    let spelled = |end: &[char]| end.iter().map(|ch| regex::escape(&ch.to_string())).join("_?");
    let ends = [&letters[..reach], &letters[letters.len() - reach..]].map(spelled);
    let finder = RegexBuilder::new(&ends.join("|")).case_insensitive(true).build();
    finder.ok().filter(|_| (3..LONGEST_NAME).contains(&letters.len()))
}

/// The name that the byte at `offset` is part of.
fn name_at(body: &[u8], offset: usize) -> Option<&str> {
    let is_in_name = |byte: &&u8| is_name_byte(**byte);
    let ahead = body[..offset].iter().rev().take(LONGEST_NAME).take_while(is_in_name).count();
    let behind = body[offset..].iter().take(LONGEST_NAME).take_while(is_in_name).count();
    str::from_utf8(&body[offset - ahead..offset + behind]).ok()
}

/// How alike two names are, whatever their case and underscores: `getUser` is `get_user`.
fn likeness(wanted: &str, other: &str) -> f64 {
    let [wanted, other] = [wanted, other].map(|name| name.replace('_', "").to_lowercase());
    let is_most_of_it = wanted.contains(&other) && 2 * other.len() > wanted.len();
    let overlaps = other.len() > 3 && (other.contains(&wanted) || is_most_of_it);
    let likeness = strsim::normalized_damerau_levenshtein(&wanted, &other);
    if overlaps { likeness.max(MIN_LIKENESS) } else { likeness }
}
