//! What a search found, as the model is shown it.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use grep_matcher::Matcher;
use grep_regex::RegexMatcher;
use grep_searcher::sinks;

use super::Outcome;
use crate::bus;
use crate::code::{self, FileHits, Findings, Hit, Scope, TextQuery};
use crate::plain;

pub const NEAREST_TIME: Duration = Duration::from_secs(1);
const LINE_BYTES: usize = 240;
const LINES_BEFORE: usize = 3;
const LINES_AFTER: usize = 1;
/// More hits than this are summed up: of one line each, and with the lines around them.
const FEW: (usize, usize) = (20, 8);
const FILES_NAMED: usize = 40;
const LINES_NAMED: usize = 12;

/// The text of a search's result, with the places where it shows code.
pub struct Report {
    text: String,
    hits: Vec<bus::Hit>,
}

/// The rows that show one hit. Its text starts with a line break.
pub struct Excerpt {
    text: String,
    /// Its rows are counted from the excerpt's first.
    hit: bus::Hit,
}

impl Report {
    pub fn new(summary: String) -> Self {
        Self { text: summary, hits: Vec::new() }
    }

    pub fn push(&mut self, words: &str) {
        self.text.push_str(words);
    }

    pub fn add(&mut self, Excerpt { text, hit }: Excerpt) {
        let first = self.text.matches('\n').count() + 1 + hit.path.matches('\n').count();
        let rows = first..first + hit.rows.len();
        self.hits.push(bus::Hit { rows, marked: first + hit.marked, ..hit });
        self.text.push_str(&text);
    }

    pub fn finish(self, found: &Findings) -> Outcome {
        Outcome::Hits(self.text + &unsearched(found), self.hits)
    }
}

impl Excerpt {
    /// The matching line alone: `src/a.py:12: code`.
    pub fn of_line(path: &Path, line: usize, code: &str) -> Self {
        let path = path.display().to_string();
        let lead = format!("{path}:{line}: ");
        let hit = bus::Hit { path, rows: 0..1, marked: 0, column: lead.len() };
        Self { text: format!("\n{lead}{code}"), hit }
    }

    /// A heading, and then the `shown` ones of a file's `lines`, counted from 1, with a sign at `line`.
    pub fn of_lines(
        path: &Path,
        line: usize,
        defines: bool,
        lines: &[&str],
        shown: RangeInclusive<usize>,
    ) -> Self {
        let path = path.display().to_string();
        let mut text = format!("\n{path}:{line}{}", if defines { " (definition)" } else { "" });
        let digits = shown.end().to_string().len();
        let numbers = (*shown.start()).max(1)..lines.len().min(*shown.end()) + 1;
        for number in numbers.clone() {
            let sign = if number == line { '>' } else { '|' };
            let code = plain::clip(lines[number - 1], LINE_BYTES);
            text.push_str(&format!("\n{number:>digits$} {sign} {code}"));
        }
        let marked = 1 + line.saturating_sub(numbers.start);
        let hit = bus::Hit { path, rows: 0..1 + numbers.len(), marked, column: digits + 2 };
        Self { text, hit }
    }

    /// Keeps at most `bytes` after the heading, counting `note`, which goes below the code.
    pub fn clipped(mut self, note: &str, bytes: usize) -> Self {
        let heading = self.text[1..].find('\n').map_or(self.text.len(), |end| end + 1);
        let body = self.text.split_off(heading) + note;
        self.text.push_str(&plain::clip(&body, bytes));
        self.hit.rows.end = self.hit.rows.end.min(self.text.matches('\n').count());
        self
    }
}

pub struct Listing<'a> {
    pub root: &'a Path,
    /// That of a search for text, whose hits take one line each.
    pub query: Option<&'a TextQuery>,
    pub budget: usize,
}

pub fn nearest(scope: &Scope, name: &str, time: Duration) -> String {
    match scope.nearest(name, time).as_slice() {
        [] => String::new(),
        names => format!(" The nearest names: {}.", names.join(", ")),
    }
}

/// A line for each reason why files may have hits that were not found.
pub fn unsearched(found: &Findings) -> String {
    let lists = [
        ("The file or a pattern did not parse, so search these as text", &found.unparsed),
        ("Too large or unreadable, so not searched to the end", &found.passed_over),
        ("Not UTF-8, so text that is not ASCII cannot be matched there", &found.legacy),
    ];
    let filled = lists.into_iter().filter(|(_, files)| !files.is_empty());
    filled.map(|(cause, files)| format!("\n{cause}: {}", plain::join_truncated(files, 5))).collect()
}

/// Definitions first, then the project's own code, and a hit of each file ahead of a second of any.
pub fn ranked(found: &Findings, most: usize) -> Vec<(&FileHits, Hit)> {
    let mut all = Vec::new();
    for file in &found.files {
        let is_peripheral = code::is_peripheral(&file.path);
        let kept = file.hits.iter().enumerate().filter(|(nth, hit)| hit.defines || *nth < most);
        all.extend(kept.map(|(nth, hit)| ((!hit.defines, is_peripheral, nth), file, *hit)));
    }
    all.sort_by_key(|(rank, ..)| *rank);
    all.into_iter().take(most).map(|(_, file, hit)| (file, hit)).collect()
}

impl Listing<'_> {
    pub fn of(&self, found: &Findings) -> Report {
        let (count, few) = (found.count(), if self.query.is_some() { FEW.0 } else { FEW.1 });
        let place = match found.files.as_slice() {
            [only] => only.path.display().to_string(),
            several => plain::counted(several.len(), "file"),
        };
        let mut report = Report::new(format!("{} in {place}", plain::counted(count, "match")));
        let mut best = ranked(found, if count > few { few * 5 / 8 } else { few });
        best.sort_by_key(|(file, hit)| (!hit.defines, &file.path, hit.line));
        let entries = self.entries(&best);
        let size: usize = entries.iter().map(|entry| entry.text.len()).sum();
        let is_whole = count <= few && size <= self.budget;
        if !is_whole {
            self.sum_up(found, &mut report.text);
        }
        for entry in entries {
            if is_whole || report.text.len() + entry.text.len() <= self.budget {
                report.add(entry);
            }
        }
        if !is_whole {
            report.push("\n[For others, narrow the search with path or glob.]");
        }
        report
    }

    /// Adds a line for each file, for when there are too many hits to show.
    fn sum_up(&self, found: &Findings, text: &mut String) {
        let mut files: Vec<_> = found.files.iter().collect();
        files.sort_by_key(|file| {
            (!file.hits.iter().any(|hit| hit.defines), std::cmp::Reverse(file.count))
        });
        let mut named = 0;
        for file in files.iter().take(FILES_NAMED) {
            let lines =
                Vec::from_iter(file.hits.iter().take(LINES_NAMED).map(|hit| hit.line.to_string()))
                    .join(", ");
            let more = if file.count > LINES_NAMED { ", …" } else { "" };
            text.push_str(&format!("\n{}: {} (at {lines}{more})", file.path.display(), file.count));
            named += 1;
            if text.len() > self.budget / 2 {
                break;
            }
        }
        text.extend(
            (named < files.len()).then(|| format!("\nand {} more files", files.len() - named)),
        );
        text.push_str("\nThe best:");
    }

    fn entries(&self, hits: &[(&FileHits, Hit)]) -> Vec<Excerpt> {
        let mut entries = Vec::new();
        for group in hits.chunk_by(|one, next| one.0.path == next.0.path) {
            let (name, path) = (&group[0].0.path, self.root.join(&group[0].0.path));
            if let Some(query) = self.query {
                let lines = matching_lines(&path, query, group[group.len() - 1].1.line);
                let is_legacy = lines.values().any(|line| line.contains('\u{fffd}'))
                    && code::read(&path).is_none_or(|text| !text.is_unicode());
                entries.extend(group.iter().filter_map(|(_, hit)| {
                    let line = lines.get(&hit.line)?;
                    let note =
                        if is_legacy && line.contains('\u{fffd}') { " [not UTF-8]" } else { "" };
                    Some(Excerpt::of_line(name, hit.line, &format!("{line}{note}")))
                }));
                continue;
            }
            let text = code::read(&path).unwrap_or_default();
            let text = text.lossy();
            let lines: Vec<&str> = text.lines().collect();
            entries.extend(group.iter().map(|(_, Hit { line, defines, .. })| {
                let shown = line.saturating_sub(LINES_BEFORE)..=line + LINES_AFTER;
                Excerpt::of_lines(name, *line, *defines, &lines, shown)
            }));
        }
        entries
    }
}

/// Up to line `last`. The file may be far too large to read whole.
fn matching_lines(path: &Path, query: &TextQuery, last: usize) -> BTreeMap<usize, String> {
    let mut lines = BTreeMap::new();
    let sink = sinks::Lossy(|number, line| {
        lines.insert(number as usize, excerpt(line.trim_end(), &query.matcher));
        Ok((number as usize) < last)
    });
    let _ = query.searcher().search_path(&query.matcher, path, sink);
    lines
}

/// A long line is cut to the part round its first match.
fn excerpt(line: &str, matcher: &RegexMatcher) -> String {
    let found = matcher.find(line.as_bytes()).ok().flatten();
    match found.filter(|found| found.end() > LINE_BYTES) {
        Some(found) => {
            let start = line.floor_char_boundary(found.start().saturating_sub(LINE_BYTES / 4));
            format!("…{}", plain::clip(&line[start..], LINE_BYTES))
        }
        None => plain::clip(line, LINE_BYTES).into(),
    }
}
