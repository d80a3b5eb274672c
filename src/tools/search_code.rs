use grep_matcher::Matcher;
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Context, Outcome, Refusal, Tool};
use crate::plain;
use crate::workspace::is_likely_secret;

const LINE_BYTES: usize = 240;
/// A file with a longer line than this is searched only up to it.
const LONGEST_LINE: usize = 16 << 20;

/// Find lines in the project's files. A query in lower case ignores case.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SearchCode {
    query: String,
    path: Option<String>,
    glob: Option<String>,
    /// Default: text
    mode: Option<Mode>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Text,
    Regex,
}

impl Tool for SearchCode {
    fn reads(&self) -> Option<&str> {
        self.path.as_deref()
    }

    fn run(&self, context: &Context) -> Result<Outcome, Refusal> {
        let matcher = self.matcher()?;
        let (workspace, start) = context.readable(self.path.as_deref().unwrap_or("."))?;
        // A secret is searched only if it is the very file that the user has allowed.
        let is_open = |path: &std::path::PathBuf| {
            !is_likely_secret(path) || context.cleared == Some(workspace.root().join(path))
        };
        let mut searcher = SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(LONGEST_LINE))
            .build();
        let (mut searched, mut matches, mut shown) = (0, 0, 0);
        let mut files_with_matches = Vec::new();
        let mut listing = String::new();
        let going = || !context.cancelled.is_cancelled();
        for path in
            workspace.files(&start, self.glob.as_deref())?.take_while(|_| going()).filter(is_open)
        {
            let earlier = matches;
            let sink = sinks::Lossy(|number, line| {
                matches += 1;
                if listing.len() < context.budget {
                    shown += 1;
                    let line = excerpt(line.trim_end(), &matcher);
                    listing.push_str(&format!("\n{}:{number}: {line}", path.display()));
                }
                Ok(going())
            });
            // A file that cannot be read must not hide the matches in the others.
            if searcher.search_path(&matcher, workspace.root().join(&path), sink).is_ok() {
                searched += 1;
            }
            if matches > earlier {
                files_with_matches.push(path);
            }
        }

        let place = match files_with_matches.as_slice() {
            [] => return Ok(Outcome::Text(self.nothing_found(searched))),
            [only] => only.display().to_string(),
            several => plain::counted(several.len(), "file"),
        };
        if let more @ 1.. = matches - shown {
            listing.push_str(&format!("\n[{more} more. Narrow the search with path or glob.]"));
        }
        let count = plain::counted(matches, "match");
        Ok(Outcome::Text(format!("{count} in {place}{listing}")))
    }
}

impl SearchCode {
    fn matcher(&self) -> Result<RegexMatcher, Refusal> {
        if self.query.is_empty() || self.query.contains('\n') {
            return Err(Refusal("The query must be one line, and not empty.".into()));
        }
        RegexMatcherBuilder::new()
            .fixed_strings(self.mode != Some(Mode::Regex))
            .case_smart(true)
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(&self.query)
            .map_err(|error| {
                let cause = plain::clip(&error.to_string(), 400).into_owned();
                Refusal(format!("The query is not a valid regex: {cause}"))
            })
    }

    fn nothing_found(&self, searched: usize) -> String {
        let kind = if self.mode == Some(Mode::Regex) { "regex" } else { "text" };
        let (query, files) = (plain::clip(&self.query, 200), plain::counted(searched, "file"));
        format!("No match for the {kind} `{query}` in {files}.")
    }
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
