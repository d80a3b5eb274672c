//! What a search found, as the model is shown it.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::Duration;

use grep_matcher::Matcher;
use grep_searcher::sinks;
use itertools::Itertools;

use super::Outcome;
use crate::bus;
use crate::code::{self, FileHits, Findings, Gap, Hit, Scope, TextQuery};
use crate::plain;

/// How long to look for names like one that was not found.
pub const NEAREST_TIME: Duration = Duration::from_secs(1);
const LINE_BYTES: usize = 240;
/// The lines that are shown with a hit in code, unless others are asked for.
const AROUND_CODE: Around = Around { before: 3, after: 1 };
/// For each so many bytes of budget, as many hits again are shown whole.
const BYTES_FOR_FEW: usize = 3 << 10;
/// More matching lines of text than this are summed up, in the smallest budget.
const FEW_LINES: usize = 20;
/// The same for hits in code.
const FEW_HITS: usize = 8;
const FILES_NAMED: usize = 40;
const LINES_NAMED: usize = 12;

/// How many lines are shown around a hit.
#[derive(Clone, Copy)]
pub struct Around {
    pub before: usize,
    pub after: usize,
}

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

    /// Ends the report with a line for each reason why files may have hits that were not found.
    pub fn finish(mut self, found: &Findings) -> Outcome {
        for (gap, files) in &found.gaps {
            let cause = match gap {
                Gap::Unparsed => "The file or a pattern did not parse, so search these as text",
                Gap::Unread => "Too large or unreadable, so not searched to the end",
                Gap::Legacy => "Not UTF-8, so text that is not ASCII cannot be matched there",
            };
            self.push(&format!("\n{cause}: {}", plain::join_truncated(files, 5)));
        }
        Outcome::Hits(self.text, self.hits)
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

    /// A heading, and then the `shown` ones of a file's `lines`, counted from 1, with a sign at `hit`.
    pub fn of_lines(path: &Path, hit: Hit, lines: &[&str], shown: RangeInclusive<usize>) -> Self {
        let (path, line) = (path.display().to_string(), hit.line);
        let mut text = format!("\n{path}:{line}{}", if hit.defines { " (definition)" } else { "" });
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

/// A sentence that offers the names most like `name`, or nothing if there are none.
pub fn nearest(scope: &Scope, name: &str, time: Duration) -> String {
    match scope.nearest(name, time).as_slice() {
        [] => String::new(),
        names => format!(" The nearest names: {}.", names.join(", ")),
    }
}

/// The best hits: definitions first, then the project's own code, and a hit of each file ahead of a second of any.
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

fn heading(found: &Findings, remark: &str) -> Report {
    let place = match found.files.as_slice() {
        [only] => only.path.display().to_string(),
        several => plain::counted(several.len(), "file"),
    };
    Report::new(format!("{} in {place}{remark}", plain::counted(found.count(), "match")))
}

/// Reports only how many hits each file has.
pub fn files(found: &Findings, remark: &str, budget: usize) -> Report {
    let (mut report, mut files) = (heading(found, remark), found.files.iter());
    while report.text.len() < budget
        && let Some(file) = files.next()
    {
        report.push(&format!("\n{}: {}", file.path.display(), file.count));
    }
    if files.len() > 0 {
        report.push(&format!("\nand {} more files", files.len()));
    }
    report
}

/// Reports the hits under `root` in about `budget` bytes, with a `remark` in the first line. Those of
/// a text `query` take one line each, unless some are wanted `around` them.
pub fn report(
    found: &Findings,
    remark: &str,
    root: &Path,
    (query, around): (Option<&TextQuery>, Option<Around>),
    budget: usize,
) -> Report {
    let (count, few) = (found.count(), if query.is_some() { FEW_LINES } else { FEW_HITS });
    let (mut report, most) = (heading(found, remark), few * (budget / BYTES_FOR_FEW).clamp(1, 10));
    let mut best = ranked(found, if count > most { few * 5 / 8 } else { most });
    best.sort_by_key(|(file, hit)| (!hit.defines, &file.path, hit.line));
    let mut excerpts = Vec::new();
    for (path, group) in &best.iter().chunk_by(|(file, _)| &file.path) {
        let hits = Vec::from_iter(group.map(|(_, hit)| *hit));
        let in_context = around
            .or(query.is_none().then_some(AROUND_CODE))
            .and_then(|around| surroundings(root, path, &hits, around));
        excerpts.extend(
            in_context
                .or_else(|| Some(matching_lines(root, path, &hits, query?)))
                .into_iter()
                .flatten(),
        );
    }
    let size: usize = excerpts.iter().map(|excerpt| excerpt.text.len()).sum();
    let is_whole = count <= most && size <= budget;
    if !is_whole {
        sum_up(found, &mut report, budget / 2);
    }
    for excerpt in excerpts {
        if is_whole || report.text.len() + excerpt.text.len() <= budget {
            report.add(excerpt);
        }
    }
    report.push(if is_whole {
        ""
    } else {
        "\n[For others, narrow the query, or the search with path or glob.]"
    });
    report
}

/// Adds a line for each file until `budget` is spent, for when there are too many hits to show.
fn sum_up(found: &Findings, report: &mut Report, budget: usize) {
    let mut files = found.files.iter().sorted_by_key(|file| (!file.defines(), Reverse(file.count)));
    for file in files.by_ref().take(FILES_NAMED) {
        let lines = file.hits.iter().take(LINES_NAMED).map(|hit| hit.line).join(", ");
        let more = if file.count > LINES_NAMED { ", …" } else { "" };
        report.push(&format!("\n{}: {} (at {lines}{more})", file.path.display(), file.count));
        if report.text.len() > budget {
            break;
        }
    }
    if files.len() > 0 {
        report.push(&format!("\nand {} more files", files.len()));
    }
    report.push("\nThe best:");
}

/// Shows each of the `hits` in one file with the lines round it, unless the file is too large to read.
fn surroundings(root: &Path, path: &Path, hits: &[Hit], around: Around) -> Option<Vec<Excerpt>> {
    let text = code::read(&root.join(path))?;
    let text = text.lossy();
    let (lines, mut shown) = (Vec::from_iter(text.lines()), 0);
    let excerpt = |(index, &hit): (usize, &Hit)| {
        // No line is shown twice.
        let next = hits.get(index + 1).map(|next| next.line).filter(|&next| next > hit.line);
        let first = hit.line.saturating_sub(around.before).max(shown + 1).min(hit.line);
        shown = (hit.line + around.after).min(next.map_or(usize::MAX, |next| next - 1));
        Excerpt::of_lines(path, hit, &lines, first..=shown)
    };
    Some(hits.iter().enumerate().map(excerpt).collect())
}

/// Shows the line of each of the `hits` in one file, which may be far too large to read whole.
fn matching_lines(root: &Path, path: &Path, hits: &[Hit], query: &TextQuery) -> Vec<Excerpt> {
    let (file, mut excerpts) = (root.join(path), Vec::new());
    let is_legacy = LazyCell::new(|| code::read(&file).is_none_or(|text| !text.is_unicode()));
    let sink = sinks::Lossy(|number, line| {
        let number = number as usize;
        if hits.iter().any(|hit| hit.line == number) {
            let line = around_match(line.lines().next().unwrap_or("").trim_end(), query);
            let note = if line.contains('\u{fffd}') && *is_legacy { " [not UTF-8]" } else { "" };
            excerpts.push(Excerpt::of_line(path, number, &(line + note)));
        }
        Ok(hits.iter().any(|hit| hit.line > number))
    });
    let _ = query.searcher().search_path(
        query.own_matcher(&file).unwrap_or(&query.matcher),
        &file,
        sink,
    );
    excerpts
}

/// Cuts a long line to the part round its first match.
fn around_match(line: &str, query: &TextQuery) -> String {
    match query.matcher.find(line.as_bytes()) {
        Ok(Some(found)) if found.end() > LINE_BYTES => {
            let start = line.floor_char_boundary(found.start().saturating_sub(LINE_BYTES / 4));
            format!("…{}", plain::clip(&line[start..], LINE_BYTES))
        }
        _ => plain::clip(line, LINE_BYTES).into(),
    }
}
