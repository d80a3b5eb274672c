//! The attempts summed up: as tables, as JSON and as JUnit XML.

use std::num::NonZeroU16;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::attempt::{Attempt, Score, Trial, way};
use crate::locale::padded;
use crate::plain;
use crate::timeline::Tally;

/// The results of an evaluation.
#[derive(Serialize)]
pub struct Report {
    suite: String,
    /// Whether every attempt was made, and no server failed.
    pub complete: bool,
    summary: Vec<Row>,
    attempts: Vec<Attempt>,
    /// The exit status for the signal that ended the evaluation, if one did.
    #[serde(skip)]
    pub signal_status: Option<u8>,
}

/// The results of one model under one protocol. An attempt that the server failed counts only in
/// `errors`.
#[derive(Serialize)]
struct Row {
    model: String,
    protocol: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<NonZeroU16>,
    solved: usize,
    tried: usize,
    errors: usize,
    /// The 95% interval of the share solved.
    interval: Option<[f64; 2]>,
    /// The share of replies that needed no repair.
    well_formed: Option<f64>,
    /// The mean for an attempt, as are the next three.
    repairs: Option<f64>,
    steps: Option<f64>,
    tokens: Option<f64>,
    seconds: Option<f64>,
    /// The total in dollars.
    cost: Option<f64>,
}

/// Wilson's score interval at 95%, which holds for few attempts and at either end.
fn interval(solved: usize, tried: usize) -> [f64; 2] {
    const Z: f64 = 1.96;
    let (count, share) = (tried as f64, solved as f64 / tried as f64);
    let reach = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    [-reach, reach]
        .map(|by| ((share + Z * Z / (2.0 * count) + by) / (1.0 + Z * Z / count)).clamp(0.0, 1.0))
}

/// Splits `attempts` into those of each model and protocol.
fn by_variant(attempts: &[Attempt]) -> impl Iterator<Item = &[Attempt]> {
    attempts.chunk_by(|a, b| a.trial.model == b.trial.model && a.trial.way() == b.trial.way())
}

fn count(attempts: &[Attempt], score: Score) -> usize {
    attempts.iter().filter(|attempt| attempt.result == score).count()
}

impl Row {
    fn new(attempts: &[Attempt]) -> Self {
        let (solved, errors) = (count(attempts, Score::Solved), count(attempts, Score::Error));
        let tried = attempts.len() - errors;
        let scored = attempts.iter().filter(|attempt| attempt.result != Score::Error);
        let total = |of: fn(&Tally) -> f64| scored.clone().map(|attempt| of(&attempt.tally)).sum();
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let mean = |sum| ratio(sum, tried as f64);
        let replies = total(|tally| tally.replies.into());
        Self {
            model: attempts[0].trial.model.clone(),
            protocol: attempts[0].trial.protocol.clone(),
            attempts: attempts[0].trial.attempts,
            solved,
            tried,
            errors,
            interval: (tried > 0).then(|| interval(solved, tried)),
            well_formed: ratio(total(|tally| tally.well_formed.into()), replies),
            repairs: mean(total(|tally| tally.repairs.into())),
            steps: mean(total(|tally| tally.steps.into())),
            tokens: mean(total(|tally| (tally.input_tokens + tally.output_tokens) as f64)),
            seconds: mean(scored.clone().map(|attempt| attempt.seconds).sum()),
            cost: attempts.iter().filter_map(|attempt| attempt.tally.cost).reduce(|a, b| a + b),
        }
    }

    fn cells(&self) -> Vec<String> {
        let figure = |value: Option<f64>, digits: usize, unit: &str| {
            value.map_or("-".into(), |value| format!("{value:.digits$}{unit}"))
        };
        let range = |[low, high]: [f64; 2]| format!("{:.0}–{:.0}%", low * 100.0, high * 100.0);
        let errors =
            (self.errors > 0).then(|| format!(", {}", plain::counted(self.errors, "error")));
        vec![
            self.model.clone(),
            way(&self.protocol, self.attempts),
            format!("{}/{}{}", self.solved, self.tried, errors.unwrap_or_default()),
            self.interval.map_or("-".into(), range),
            figure(self.well_formed.map(|share| share * 100.0), 0, "%"),
            figure(self.repairs, 1, ""),
            figure(self.steps, 1, ""),
            figure(self.tokens, 0, ""),
            figure(self.seconds, 1, " s"),
            self.cost.map_or(String::new(), |cost| format!("${cost:.4}")),
        ]
    }
}

impl Report {
    pub(super) fn new(suite: &str, attempts: Vec<Attempt>, signal_status: Option<u8>) -> Self {
        let complete = signal_status.is_none() && count(&attempts, Score::Error) == 0;
        let summary = by_variant(&attempts).map(Row::new).collect();
        Self { suite: suite.into(), complete, summary, attempts, signal_status }
    }

    /// Whether the evaluation is complete, and each model solved at least `percent` of its attempts
    /// under each protocol.
    pub fn passes(&self, percent: usize) -> bool {
        self.complete && self.summary.iter().all(|row| row.solved * 100 >= row.tried * percent)
    }

    pub fn tables(&self) -> String {
        let cells = |attempt: &Attempt| {
            let (Trial { task, model, .. }, protocol) =
                (attempt.trial.clone(), attempt.trial.way());
            let session = attempt.session.clone().unwrap_or("-".into());
            let (steps, time) = (attempt.tally.steps, format!("{:.1} s", attempt.seconds));
            vec![session, task, model, protocol, steps.to_string(), time, attempt.verdict()]
        };
        let headings = "session task model protocol steps time result";
        let attempts = table(headings, self.attempts.iter().map(cells));
        let cost = if self.summary.iter().any(|row| row.cost.is_some()) { "cost" } else { "" };
        let headings = "model protocol solved interval well-formed repairs steps tokens time";
        let summary = table(&format!("{headings} {cost}"), self.summary.iter().map(Row::cells));
        format!(
            "{attempts}\n{summary}\nThe interval is at 95%. Repairs, steps, tokens and time are means for an attempt.\n\
             To open an attempt: stepglass trace SESSION\n"
        )
    }

    /// The report as JUnit XML. `escape` makes a text safe to put in markup.
    pub fn junit(&self, escape: fn(&str) -> String) -> String {
        let totals = |attempts: &[Attempt]| {
            let (failures, errors) =
                (count(attempts, Score::Failed), count(attempts, Score::Error));
            let time: f64 = attempts.iter().map(|attempt| attempt.seconds).sum();
            let tests = attempts.len();
            format!(r#"tests="{tests}" failures="{failures}" errors="{errors}" time="{time:.3}""#)
        };
        let mut xml = String::from("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");
        xml +=
            &format!("<testsuites name=\"{}\" {}>\n", escape(&self.suite), totals(&self.attempts));
        for (row, attempts) in self.summary.iter().zip(by_variant(&self.attempts)) {
            let class = escape(&format!("{} {}", row.model, way(&row.protocol, row.attempts)));
            xml += &format!("  <testsuite name=\"{class}\" {}>\n", totals(attempts));
            for attempt @ Attempt { trial, result, seconds, .. } in attempts {
                let name = match trial.repeat {
                    1 => escape(&trial.task),
                    repeat => format!("{} #{repeat}", escape(&trial.task)),
                };
                xml += &format!(
                    "    <testcase classname=\"{class}\" name=\"{name}\" time=\"{seconds:.3}\">\n"
                );
                if *result != Score::Solved {
                    let tag = if *result == Score::Error { "error" } else { "failure" };
                    let (verdict, cause) = (escape(&attempt.verdict()), escape(&attempt.cause));
                    xml += &format!("      <{tag} message=\"{verdict}\">{cause}</{tag}>\n");
                }
                if let Some(id) = attempt.session.as_deref().map(escape) {
                    xml += &format!("      <system-out>stepglass trace {id}</system-out>\n");
                }
                xml += "    </testcase>\n";
            }
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>\n"
    }
}

/// Lays out `rows` in columns. `headings` has one word for each column.
fn table(headings: &str, rows: impl Iterator<Item = Vec<String>>) -> String {
    let printable = |cell: &String| plain::visible(&plain::one_line(cell, 400)).into_owned();
    let mut all = vec![Vec::from_iter(headings.split(' ').map(String::from))];
    all.extend(rows.map(|row| row.iter().map(printable).collect()));
    let width = |column: usize| all.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths = Vec::from_iter((0..all[0].len()).map(width));
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| padded(cell, width + 2));
        format!("{}\n", String::from_iter(cells).trim_end())
    };
    all.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_interval_is_wilsons() {
        let percent = |solved, tried| {
            super::interval(solved, tried).map(|bound| (bound * 1000.0).round() / 10.0)
        };
        assert_eq!(
            [percent(0, 10), percent(5, 10), percent(29, 30)],
            [[0.0, 27.8], [23.7, 76.3], [83.3, 99.4]]
        );
    }
}
