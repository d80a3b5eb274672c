//! The attempts summed up: as tables, as JSON and as JUnit XML.

use itertools::Itertools;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::attempt::{Attempt, Score};
use crate::cli::print::escape_markup;
use crate::locale::padded;
use crate::plain;

#[derive(Serialize)]
pub struct Report<'a> {
    suite: &'a str,
    /// Whether every attempt was made, and no server failed.
    complete: bool,
    pub summary: Vec<Row<'a>>,
    attempts: &'a [Attempt],
}

/// One model under one protocol. An attempt that the server failed counts only in `errors`.
#[derive(Serialize)]
pub struct Row<'a> {
    model: &'a str,
    protocol: &'a str,
    pub solved: usize,
    pub tried: usize,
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
    #[serde(skip)]
    attempts: Vec<&'a Attempt>,
}

/// Wilson's score interval at 95%, which holds for few attempts and at either end.
fn interval(solved: usize, tried: usize) -> [f64; 2] {
    const Z: f64 = 1.96;
    let (count, share) = (tried as f64, solved as f64 / tried as f64);
    let reach = Z * (share * (1.0 - share) / count + Z * Z / (4.0 * count * count)).sqrt();
    [-reach, reach]
        .map(|by| ((share + Z * Z / (2.0 * count) + by) / (1.0 + Z * Z / count)).clamp(0.0, 1.0))
}

impl<'a> Report<'a> {
    pub fn new(suite: &'a str, attempts: &'a [Attempt], complete: bool) -> Self {
        let is_alike = |one: &Attempt, other: &Attempt| {
            (&one.trial.model, &one.trial.protocol) == (&other.trial.model, &other.trial.protocol)
        };
        let row = |all: &'a [Attempt]| {
            let tried = Vec::from_iter(all.iter().filter(|attempt| attempt.result != Score::Error));
            let sum =
                |of: fn(&Attempt) -> f64| tried.iter().map(|attempt| of(attempt)).sum::<f64>();
            let mean = |of| (!tried.is_empty()).then(|| sum(of) / tried.len() as f64);
            let solved = tried.iter().filter(|attempt| attempt.result == Score::Solved).count();
            Row {
                model: &all[0].trial.model,
                protocol: &all[0].trial.protocol,
                solved,
                tried: tried.len(),
                errors: all.len() - tried.len(),
                interval: (!tried.is_empty()).then(|| interval(solved, tried.len())),
                well_formed: Some(
                    sum(|attempt| attempt.tally.well_formed.into())
                        / sum(|attempt| attempt.tally.replies.into()),
                )
                .filter(|share| share.is_finite()),
                repairs: mean(|attempt| attempt.tally.repairs.into()),
                steps: mean(|attempt| attempt.tally.steps.into()),
                tokens: mean(|attempt| {
                    (attempt.tally.input_tokens + attempt.tally.output_tokens) as f64
                }),
                seconds: mean(|attempt| attempt.seconds),
                cost: all.iter().filter_map(|attempt| attempt.tally.cost).reduce(|a, b| a + b),
                attempts: all.iter().collect(),
            }
        };
        Self { suite, complete, summary: attempts.chunk_by(is_alike).map(row).collect(), attempts }
    }

    pub fn tables(&self) -> String {
        let attempt = |attempt: &Attempt| {
            let (trial, tally) = (&attempt.trial, &attempt.tally);
            vec![
                attempt.session.clone().unwrap_or("-".into()),
                trial.task.clone(),
                trial.model.clone(),
                trial.protocol.clone(),
                tally.steps.to_string(),
                format!("{:.1} s", attempt.seconds),
                attempt.verdict(),
            ]
        };
        let figure = |value: Option<f64>, digits: usize, unit: &str| {
            value.map_or("-".into(), |value| format!("{value:.digits$}{unit}"))
        };
        let row = |row: &Row| {
            let errors = if row.errors > 0 {
                format!(", {}", plain::counted(row.errors, "error"))
            } else {
                String::new()
            };
            vec![
                row.model.into(),
                row.protocol.into(),
                format!("{}/{}{errors}", row.solved, row.tried),
                row.interval.map_or("-".into(), |[low, high]| {
                    format!("{:.0}–{:.0}%", low * 100.0, high * 100.0)
                }),
                figure(row.well_formed.map(|share| share * 100.0), 0, "%"),
                figure(row.repairs, 1, ""),
                figure(row.steps, 1, ""),
                figure(row.tokens, 0, ""),
                figure(row.seconds, 1, " s"),
                row.cost.map_or(String::new(), |cost| format!("${cost:.4}")),
            ]
        };
        let cost = if self.summary.iter().any(|row| row.cost.is_some()) { "cost" } else { "" };
        format!(
            "{}\n{}\nThe interval is at 95%. Repairs, steps, tokens and time are means for an attempt.\n\
             To open an attempt: stepglass trace SESSION\n",
            table(
                &["session", "task", "model", "protocol", "steps", "time", "result"],
                self.attempts.iter().map(attempt)
            ),
            table(
                &[
                    "model",
                    "protocol",
                    "solved",
                    "interval",
                    "well-formed",
                    "repairs",
                    "steps",
                    "tokens",
                    "time",
                    cost
                ],
                self.summary.iter().map(row)
            ),
        )
    }

    pub fn junit(&self) -> String {
        let counts = |attempts: &[&Attempt]| {
            let count = |score| attempts.iter().filter(|attempt| attempt.result == score).count();
            let time: f64 = attempts.iter().map(|attempt| attempt.seconds).sum();
            format!(
                r#"tests="{}" failures="{}" errors="{}" time="{time:.3}""#,
                attempts.len(),
                count(Score::Failed),
                count(Score::Error)
            )
        };
        let mut xml = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {}>\n",
            escape_markup(self.suite),
            counts(&Vec::from_iter(self.attempts))
        );
        for row in &self.summary {
            let class = escape_markup(&format!("{} {}", row.model, row.protocol));
            xml += &format!("  <testsuite name=\"{class}\" {}>\n", counts(&row.attempts));
            for attempt in &row.attempts {
                let repeat = if attempt.trial.repeat > 1 {
                    format!(" #{}", attempt.trial.repeat)
                } else {
                    String::new()
                };
                xml += &format!(
                    "    <testcase classname=\"{class}\" name=\"{}{repeat}\" time=\"{:.3}\">\n",
                    escape_markup(&attempt.trial.task),
                    attempt.seconds
                );
                let tag = if attempt.result == Score::Error { "error" } else { "failure" };
                if attempt.result != Score::Solved {
                    xml += &format!(
                        "      <{tag} message=\"{}\">{}</{tag}>\n",
                        escape_markup(&attempt.verdict()),
                        escape_markup(&attempt.cause)
                    );
                }
                xml.extend(attempt.session.iter().map(|id| {
                    format!(
                        "      <system-out>stepglass trace {}</system-out>\n",
                        escape_markup(id)
                    )
                }));
                xml += "    </testcase>\n";
            }
            xml += "  </testsuite>\n";
        }
        xml + "</testsuites>\n"
    }
}

impl Attempt {
    /// The result on one line, with the first and last line of its cause.
    pub fn verdict(&self) -> String {
        let mut lines = self.cause.lines().filter(|line| !line.trim().is_empty());
        let cause = lines
            .next()
            .into_iter()
            .chain(lines.next_back())
            .map(|line| plain::one_line(line, 160))
            .join(": ");
        match self.result {
            Score::Solved => "solved".into(),
            Score::Failed => format!("failed ({cause})"),
            Score::Error => format!("error ({cause})"),
        }
    }
}

fn table(heading: &[&str], rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows = [heading.iter().map(|title| title.to_string()).collect()].into_iter().chain(rows);
    let rows: Vec<Vec<String>> = rows
        .map(|row: Vec<String>| {
            row.iter().map(|cell| plain::visible(&plain::one_line(cell, 400)).into()).collect()
        })
        .collect();
    let widths = Vec::from_iter(
        (0..heading.len())
            .map(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0)),
    );
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, width)| padded(cell, width + 2)).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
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
