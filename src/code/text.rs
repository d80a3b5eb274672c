//! Lines that match a text or a regex, as ripgrep finds them.

use std::path::Path;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Encoding, Searcher, SearcherBuilder, sinks};
use itertools::Itertools;

use super::reading::read;
use super::search::{FileHits, Findings, Gap, Hit, Scope};
use crate::workspace::FileError;

/// A file with a longer line than this is searched only up to it.
const LONGEST_LINE: usize = 16 << 20;

/// A compiled text or regex query.
pub struct TextQuery {
    pub matcher: RegexMatcher,
    /// The same text as JSON spells it, if that differs. It is what a notebook has.
    in_json: Option<RegexMatcher>,
    is_multiline: bool,
    /// Whether it is matched against the decoded text, so that `.` matches a byte that is not
    /// UTF-8.
    decodes: bool,
    beyond_ascii: bool,
}

/// How a query is matched, where that is not the usual way.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub ignore_case: Option<bool>,
    /// Whether a match may span lines, even if the query names no line break.
    pub multiline: bool,
}

/// Whether `query` asks for characters that a file in an older encoding has other bytes for.
pub fn is_beyond_ascii(query: &str, is_regex: bool) -> bool {
    let escapes = [r"\p", r"\P", r"\u", r"\U", r"\x"];
    !query.is_ascii() || is_regex && escapes.iter().any(|escape| query.contains(escape))
}

impl TextQuery {
    /// Compiles `query`. A query in lower case ignores case.
    pub fn new(query: &str, is_regex: bool) -> Result<Self, grep_regex::Error> {
        Self::of(query, is_regex, Options::default())
    }

    /// Like [`Self::new`], with `options`.
    pub fn of(query: &str, is_regex: bool, options: Options) -> Result<Self, grep_regex::Error> {
        let names_break = query.contains('\n')
            || is_regex && query.replace("\\\\", "").replace("[^\\n", "").contains("\\n");
        let is_multiline = options.multiline || names_break;
        let build = |query: &str| {
            let mut builder = RegexMatcherBuilder::new();
            builder
                .case_smart(options.ignore_case.is_none())
                .case_insensitive(options.ignore_case == Some(true));
            builder.multi_line(true).crlf(true).line_terminator((!is_multiline).then_some(b'\n'));
            match is_regex {
                false if is_multiline => {
                    builder.build(&query.lines().map(regex::escape).join(r"\r?\n"))
                }
                _ => builder
                    .fixed_strings(!is_regex)
                    .dot_matches_new_line(options.multiline)
                    .build(query),
            }
        };
        let (matcher, escaped) = (build(query)?, query.replace('\\', r"\\").replace('"', "\\\""));
        let in_json = (!is_regex && escaped != query).then(|| build(&escaped)).transpose()?;
        let names_bytes = is_regex && query.contains("(?-u");
        let beyond_ascii = is_beyond_ascii(query, is_regex) && !names_bytes;
        Ok(Self {
            matcher,
            in_json,
            is_multiline,
            decodes: beyond_ascii || is_regex && !names_bytes,
            beyond_ascii,
        })
    }

    /// The matcher for the file at `path`, if it is not the usual one.
    pub fn own_matcher(&self, path: &Path) -> Option<&RegexMatcher> {
        self.in_json.as_ref().filter(|_| is_notebook(path))
    }

    pub fn searcher(&self) -> Searcher {
        SearcherBuilder::new()
            .multi_line(self.is_multiline)
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(LONGEST_LINE))
            .encoding(Encoding::new("utf-8").ok().filter(|_| self.decodes))
            .build()
    }
}

fn is_notebook(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "ipynb")
}

/// Whether the file at `path` is text that is not UTF-8. `undecoded` matches U+FFFD.
fn is_legacy(searcher: &mut Searcher, undecoded: &RegexMatcher, path: &Path) -> bool {
    let mut is_found = false;
    let sink = sinks::Bytes(|_, _| {
        is_found = true;
        Ok(false)
    });
    // A file may also hold that very character.
    searcher.search_path(undecoded, path, sink).is_ok()
        && is_found
        && read(path).is_none_or(|text| !text.is_unicode())
}

impl Scope<'_> {
    /// Finds the lines that match `query`.
    pub fn text(&self, query: &TextQuery) -> Result<Findings, FileError> {
        let undecoded = query.beyond_ascii.then(|| RegexMatcher::new("\u{fffd}").ok()).flatten();
        self.search_files(|| {
            let (mut searcher, matcher) = (query.searcher(), query.matcher.clone());
            let undecoded = undecoded.clone();
            move |path: &Path| {
                let mut file = FileHits::default();
                let sink = sinks::Bytes(|line, text| {
                    // Any short word is somewhere in the data of a notebook's pictures.
                    if is_notebook(path)
                        && text.split(|&byte| byte == b' ').any(|word| word.len() > 500)
                    {
                        return Ok(true);
                    }
                    file.add(Hit { line: line as usize, ..Hit::default() });
                    Ok(file.count % 4096 != 0 || !(self.stop)())
                });
                // A file that cannot be read must not hide the matches in the others.
                if searcher
                    .search_path(query.own_matcher(path).unwrap_or(&matcher), path, sink)
                    .is_err()
                {
                    file.gap = Some(Gap::Unread);
                } else if undecoded.iter().any(|sign| is_legacy(&mut searcher, sign, path)) {
                    file.gap = Some(Gap::Legacy);
                }
                Some(file)
            }
        })
    }
}
