//! Lines that match a text or a regex, as ripgrep finds them.

use std::path::Path;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, Encoding, Searcher, SearcherBuilder, sinks};

use super::reading::read;
use super::search::{FileHits, Findings, Gap, Hit, Scope};
use crate::workspace::FileError;

/// A file with a longer line than this is searched only up to it.
const LONGEST_LINE: usize = 16 << 20;

/// A compiled text or regex query.
pub struct TextQuery {
    pub matcher: RegexMatcher,
    /// Whether it is matched against the decoded text, so that `.` matches a byte that is not
    /// UTF-8.
    decodes: bool,
    beyond_ascii: bool,
}

/// Whether `query` asks for characters that a file in an older encoding has other bytes for.
pub fn is_beyond_ascii(query: &str, is_regex: bool) -> bool {
    let escapes = [r"\p", r"\P", r"\u", r"\U", r"\x"];
    !query.is_ascii() || is_regex && escapes.iter().any(|escape| query.contains(escape))
}

impl TextQuery {
    /// Compiles `query`. A query in lower case ignores case.
    pub fn new(query: &str, is_regex: bool) -> Result<Self, grep_regex::Error> {
        Self::with_case(query, is_regex, None)
    }

    /// Like [`Self::new`], unless `ignore_case` says otherwise.
    pub fn with_case(
        query: &str,
        is_regex: bool,
        ignore_case: Option<bool>,
    ) -> Result<Self, grep_regex::Error> {
        let matcher = RegexMatcherBuilder::new()
            .fixed_strings(!is_regex)
            .case_smart(ignore_case.is_none())
            .case_insensitive(ignore_case == Some(true))
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(query)?;
        let names_bytes = is_regex && query.contains("(?-u");
        let beyond_ascii = is_beyond_ascii(query, is_regex) && !names_bytes;
        Ok(Self { matcher, decodes: beyond_ascii || is_regex && !names_bytes, beyond_ascii })
    }

    pub fn searcher(&self) -> Searcher {
        SearcherBuilder::new()
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(LONGEST_LINE))
            .encoding(Encoding::new("utf-8").ok().filter(|_| self.decodes))
            .build()
    }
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
                let sink = sinks::Bytes(|line, _| {
                    file.add(Hit { line: line as usize, ..Hit::default() });
                    Ok(file.count % 4096 != 0 || !(self.stop)())
                });
                // A file that cannot be read must not hide the matches in the others.
                if searcher.search_path(&matcher, path, sink).is_err() {
                    file.gap = Some(Gap::Unread);
                } else if undecoded.iter().any(|sign| is_legacy(&mut searcher, sign, path)) {
                    file.gap = Some(Gap::Legacy);
                }
                Some(file)
            }
        })
    }
}
