use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;

use super::hits::{self, Listing, Report};
use super::{Context, Outcome, Refusal, Tool};
use crate::code::{self, Findings, Patterns, Scope, TextQuery};
use crate::plain;

/// For finding the nearest names, unless the search itself took over eight times as long.
const NEAREST_TIME: Duration = Duration::from_millis(20);

/// Search the project's files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchCode {
    query: String,
    path: Option<String>,
    glob: Option<String>,
    /// Default text. symbol: a name's definitions and uses. ast: a code pattern such as f($A, $$$)
    mode: Option<Mode>,
    /// An ast pattern
    not_inside: Option<String>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub(super) enum Mode {
    Text,
    Regex,
    Ast,
    Symbol,
}

pub(super) fn invalid_regex(error: impl ToString) -> Refusal {
    Refusal(format!("The query is not a valid regex: {}", plain::clip(&error.to_string(), 400)))
}

impl Tool for SearchCode {
    fn reads(&self) -> Option<&str> {
        self.path.as_deref()
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let not_inside = self.not_inside.as_deref().filter(|pattern| !pattern.trim().is_empty());
        let mode = self.mode.unwrap_or(if not_inside.is_some() { Mode::Ast } else { Mode::Text });
        if self.query.trim_matches('\n').is_empty()
            || (mode != Mode::Ast && self.query.contains('\n'))
        {
            return Err(Refusal("The query must be one line, and not empty.".into()));
        } else if not_inside.is_some() && mode != Mode::Ast {
            return Err(Refusal("`not_inside` works only in mode ast.".into()));
        }
        let (workspace, start) = context.readable(self.path.as_deref().unwrap_or("."))?;
        let stop = || context.cancelled.is_cancelled();
        let scope = Scope {
            start,
            glob: self.glob.as_deref(),
            cleared: context.approved_read.as_deref(),
            ..Scope::of(&workspace, &stop)
        };
        let began = Instant::now();
        let mut query = None;
        let found = match mode {
            Mode::Text | Mode::Regex => scope.text(query.insert(
                TextQuery::new(&self.query, mode == Mode::Regex).map_err(invalid_regex)?,
            ))?,
            Mode::Ast => {
                scope.pattern(&Patterns::new(&self.query, not_inside).map_err(Refusal)?)?
            }
            Mode::Symbol => scope.symbols(&[code::last_name(&self.query)])?,
        };
        if mode == Mode::Ast && found.searched == 0 && hits::unsearched(&found).is_empty() {
            let query = plain::one_line(&self.query, 200);
            return Err(Refusal(format!(
                "`{query}` is not a valid pattern in the language of any file there. {}",
                Patterns::example()
            )));
        }
        let report = match found.files.is_empty() {
            true => Report::new(self.nothing_found(mode, &scope, &found, began.elapsed())),
            false => {
                Listing { root: workspace.root(), query: query.as_ref(), budget: context.budget }
                    .of(&found)
            }
        };
        Ok(report.finish(&found))
    }
}

impl SearchCode {
    fn nothing_found(&self, mode: Mode, scope: &Scope, found: &Findings, took: Duration) -> String {
        let (kind, files) = match mode {
            Mode::Text => ("text", "file"),
            Mode::Regex => ("regex", "file"),
            Mode::Ast => ("pattern", "source file"),
            Mode::Symbol => ("symbol", "source file"),
        };
        let mut text = format!("No match for the {kind} `{}`", plain::one_line(&self.query, 200));
        text.extend(
            self.not_inside
                .iter()
                .map(|outer| format!(" outside `{}`", plain::one_line(outer, 200))),
        );
        text.push_str(&format!(" in {}", plain::counted(found.searched, files)));
        text.extend(self.path.iter().map(|path| format!(" in {path}")));
        text.extend(self.glob.iter().map(|glob| format!(" matching {glob}")));
        text.push('.');
        let words =
            self.query.split(|letter: char| !letter.is_alphanumeric() && !"_$".contains(letter));
        let longest =
            words.filter(|word| !word.starts_with('$')).max_by_key(|word| word.len()).unwrap_or("");
        let time = if matches!(mode, Mode::Text | Mode::Regex) {
            NEAREST_TIME.max(took / 8)
        } else {
            hits::NEAREST_TIME
        };
        text.push_str(&hits::nearest(scope, longest, time));
        if mode == Mode::Ast {
            let empty = if self.query.contains("()") {
                " `()` matches only a call with no arguments, and `($$$)` any."
            } else {
                ""
            };
            text.push_str(&format!("\n{}{empty}", Patterns::example()));
        }
        text
    }
}
