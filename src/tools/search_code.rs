//! The tool that searches for text, a pattern or a symbol.

use std::time::{Duration, Instant};

use grep_matcher::Matcher;
use schemars::JsonSchema;
use serde::Deserialize;

use super::hits::{self, Around, Report};
use super::place::Place;
use super::{Context, Outcome, Refusal, Tool};
use crate::code::{self, Findings, Options, PATTERN_HELP, Patterns, Scope, TextQuery};
use crate::plain;
use crate::workspace::FileError;

/// How long a search for text looks for the nearest names, or an eighth of its own time if that is more.
const NEAREST_TIME: Duration = Duration::from_millis(20);
const MOST_CONTEXT: usize = 100;

/// Search the project's files. A query in lower case ignores case.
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
    /// Lines around each match
    context: Option<usize>,
    #[schemars(extend("hidden" = true))]
    before: Option<usize>,
    #[schemars(extend("hidden" = true))]
    after: Option<usize>,
    #[schemars(extend("hidden" = true))]
    ignore_case: Option<bool>,
    #[schemars(extend("hidden" = true))]
    files_only: Option<bool>,
    #[schemars(extend("hidden" = true))]
    multiline: Option<bool>,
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
        if is_empty || mode == Mode::Symbol && self.query.contains('\n') {
            return Err(Refusal("The query must be one line, and not empty.".into()));
        } else if not_inside.is_some() && mode != Mode::Ast {
            return Err(Refusal("`not_inside` works only in mode ast.".into()));
        }
        let mut place = Place::of(context, self.path.as_deref(), self.glob.as_deref())?;
        let (stop, began) = (|| context.cancelled.is_cancelled(), Instant::now());
        let search =
            |place: &Place| self.search(mode, not_inside, &scope_of(place, context, &stop));
        let (Search { found, query, tried, invalid }, passed_over) =
            place.look(true, search, |search| search.found.files.is_empty())?;
        if mode == Mode::Ast && found.searched == 0 && found.gaps.is_empty() {
            let query = plain::one_line(&self.query, 200);
            return Err(Refusal(format!(
                "`{query}` is not a valid pattern in the language of any file there. {PATTERN_HELP}{passed_over}"
            )));
        }
        let time = if query.is_some() {
            NEAREST_TIME.max(began.elapsed() / 8)
        } else {
            hits::NEAREST_TIME
        };
        let mut report = if found.files.is_empty() {
            let mut text =
                self.nothing_found(mode, &scope_of(&place, context, &stop), &found, time);
            text.extend(tried.map(|other| format!(" Nor is there one for it as {other}.")));
            text.extend(invalid.map(|why| format!(" As a regex it is not valid ({why}).")));
            if mode == Mode::Text
                && tried.is_none()
                && self.query.contains(['[', '+', '{', '?', '*'])
            {
                text.push_str(" For a regex, set `mode`.");
            }
            if let Err(binary @ FileError::Binary(_)) = place.workspace.read(&place.start) {
                text += &format!(" {binary}");
            }
            Report::new(text)
        } else {
            let read_as = tried.map(|other| {
                format!(", with the query read as {other}, as it had no match otherwise")
            });
            let remark = format!("{}{}", place.caveat(), read_as.unwrap_or_default());
            match self.files_only {
                Some(true) => hits::files(&found, &remark, context.budget),
                _ => hits::report(
                    &found,
                    &remark,
                    place.workspace.root(),
                    (query.as_ref(), self.around()),
                    context.budget,
                ),
            }
        };
        report.push(&passed_over);
        Ok(report.finish(&found))
    }
}

/// What a search has come to.
struct Search {
    found: Findings,
    /// The query that `found` is for, if it is a text or a regex.
    query: Option<TextQuery>,
    /// The other reading of the query, if the first had no match and that was tried.
    tried: Option<&'static str>,
    /// Why it could not be tried as a regex.
    invalid: Option<String>,
}

fn scope_of<'a>(
    place: &'a Place,
    context: &'a Context,
    stop: &'a (dyn Fn() -> bool + Sync),
) -> Scope<'a> {
    let (start, glob, cleared) =
        (place.start.clone(), place.glob.as_deref(), context.approved_read.as_deref());
    Scope {
        start,
        glob,
        cleared,
        everything: place.everything,
        ..Scope::of(&place.workspace, stop)
    }
}

/// Whether `query` has more of a regex than the dots and brackets that any code has.
fn looks_like_regex(query: &str) -> bool {
    let signs = ["|", "\\", ".*", ".+", "(?", "a-z", "A-Z", "0-9", "]+", "]*", ")?"];
    // With blanks around it, a bar is a union or a pipe.
    let query = query.replace(" | ", " ");
    signs.iter().any(|sign| query.contains(sign)) || query.starts_with('^') || query.ends_with('$')
}

impl SearchCode {
    fn search(
        &self,
        mode: Mode,
        not_inside: Option<&str>,
        scope: &Scope,
    ) -> Result<Search, Refusal> {
        let found = match mode {
            Mode::Symbol => scope.symbols(&[code::last_name(&self.query)])?,
            Mode::Ast => {
                scope.pattern(&Patterns::new(&self.query, not_inside).map_err(Refusal)?)?
            }
            Mode::Text | Mode::Regex => return self.search_text(mode == Mode::Regex, scope),
        };
        Ok(Search { found, query: None, tried: None, invalid: None })
    }

    /// Searches for a text or a regex, and for the query as the other of the two if that finds nothing.
    fn search_text(&self, is_regex: bool, scope: &Scope) -> Result<Search, Refusal> {
        let options =
            Options { ignore_case: self.ignore_case, multiline: self.multiline == Some(true) };
        let query = TextQuery::of(&self.query, is_regex, options).map_err(invalid_regex)?;
        let mut search =
            Search { found: scope.text(&query)?, query: Some(query), tried: None, invalid: None };
        let others = [
            (
                is_regex && self.query.contains(['(', '[', '$', '*', '+', '?']),
                self.query.clone(),
                false,
                "plain text",
            ),
            (!is_regex && looks_like_regex(&self.query), self.query.clone(), true, "a regex"),
            (self.query.contains("\\|"), self.query.replace("\\|", "|"), true, "a regex of grep's"),
        ];
        // As a regex `a || b` would match every line.
        let is_selective = |other: &TextQuery| {
            other.matcher.is_match(b"").is_ok_and(|matches| !matches) || self.query.starts_with('^')
        };
        for (_, text, is_regex, name) in others.into_iter().filter(|(applies, ..)| *applies) {
            match TextQuery::of(&text, is_regex, options) {
                _ if !search.found.files.is_empty() => break,
                Ok(other) if is_selective(&other) => {
                    search = Search {
                        found: scope.text(&other)?,
                        query: Some(other),
                        tried: Some(name),
                        invalid: None,
                    }
                }
                Ok(_) => {}
                Err(error) => {
                    search.invalid =
                        error.to_string().lines().last().map(|line| plain::one_line(line, 200))
                }
            }
        }
        Ok(search)
    }

    /// The lines to show around each match, if any are asked for.
    fn around(&self) -> Option<Around> {
        let [before, after] = [self.before, self.after]
            .map(|lines| lines.or(self.context).unwrap_or(0).min(MOST_CONTEXT));
        (before + after > 0).then_some(Around { before, after })
    }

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
        text.push_str(if scope.everything { ", ignored ones included." } else { "." });
        text.push_str(&hits::nearest(scope, code::longest_name(&self.query).unwrap_or(""), time));
        if mode == Mode::Ast {
            let hint = " `()` matches only a call with no arguments, and `($$$)` any.";
            text +=
                &format!("\n{PATTERN_HELP}{}", if self.query.contains("()") { hint } else { "" });
        }
        text
    }
}
