//! The tool that searches for text, a pattern or a symbol.

use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;

use super::hits::{self, Report};
use super::{Context, Outcome, Refusal, Tool};
use crate::code::{self, Findings, PATTERN_HELP, Patterns, Scope, TextQuery};
use crate::plain;

/// How long a search for text looks for the nearest names, or an eighth of its own time if that is more.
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
        let is_empty = self.query.trim_matches('\n').is_empty();
        if is_empty || mode != Mode::Ast && self.query.contains('\n') {
            return Err(Refusal("The query must be one line, and not empty.".into()));
        } else if not_inside.is_some() && mode != Mode::Ast {
            return Err(Refusal("`not_inside` works only in mode ast.".into()));
        }
        let (workspace, start) = context.readable(self.path.as_deref().unwrap_or("."))?;
        let stop = || context.cancelled.is_cancelled();
        let (glob, cleared) = (self.glob.as_deref(), context.approved_read.as_deref());
        let scope = Scope { start, glob, cleared, ..Scope::of(&workspace, &stop) };
        let began = Instant::now();
        let is_text = matches!(mode, Mode::Text | Mode::Regex);
        let query = is_text.then(|| TextQuery::new(&self.query, mode == Mode::Regex));
        let query = query.transpose().map_err(invalid_regex)?;
        let found = match &query {
            Some(query) => scope.text(query)?,
            None if mode == Mode::Symbol => scope.symbols(&[code::last_name(&self.query)])?,
            None => scope.pattern(&Patterns::new(&self.query, not_inside).map_err(Refusal)?)?,
        };
        if mode == Mode::Ast && found.searched == 0 && found.gaps.is_empty() {
            let query = plain::one_line(&self.query, 200);
            return Err(Refusal(format!(
                "`{query}` is not a valid pattern in the language of any file there. {PATTERN_HELP}"
            )));
        }
        let time = if is_text { NEAREST_TIME.max(began.elapsed() / 8) } else { hits::NEAREST_TIME };
        let report = match found.files.is_empty() {
            true => Report::new(self.nothing_found(mode, &scope, &found, time)),
            false => hits::report(&found, workspace.root(), query.as_ref(), context.budget),
        };
        Ok(report.finish(&found))
    }
}

impl SearchCode {
    /// Says what was searched, with the nearest names that can be found within `time`.
    fn nothing_found(&self, mode: Mode, scope: &Scope, found: &Findings, time: Duration) -> String {
        let (kind, files) = match mode {
            Mode::Text => ("text", "file"),
            Mode::Regex => ("regex", "file"),
            Mode::Ast => ("pattern", "source file"),
            Mode::Symbol => ("symbol", "source file"),
        };
        let mut text = format!("No match for the {kind} `{}`", plain::one_line(&self.query, 200));
        let outer = self.not_inside.iter().map(|outer| plain::one_line(outer, 200));
        text.extend(outer.map(|outer| format!(" outside `{outer}`")));
        text.push_str(&format!(" in {}", plain::counted(found.searched, files)));
        text.extend(self.path.iter().map(|path| format!(" in {path}")));
        text.extend(self.glob.iter().map(|glob| format!(" matching {glob}")));
        text.push('.');
        text.push_str(&hits::nearest(scope, code::longest_name(&self.query).unwrap_or(""), time));
        if mode == Mode::Ast {
            let hint = " `()` matches only a call with no arguments, and `($$$)` any.";
            text +=
                &format!("\n{PATTERN_HELP}{}", if self.query.contains("()") { hint } else { "" });
        }
        text
    }
}
