//! Lines that match a text or a regex, as ripgrep finds them.

use std::path::Path;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};

use super::{FileHits, Findings, Hit, Looked, Scope};
use crate::workspace::FileError;

/// A file with a longer line than this is searched only up to it.
const LONGEST_LINE: usize = 16 << 20;

/// A query in lower case ignores case.
pub fn text_matcher(query: &str, is_regex: bool) -> Result<RegexMatcher, grep_regex::Error> {
    let mut builder = RegexMatcherBuilder::new();
    builder
        .fixed_strings(!is_regex)
        .case_smart(true)
        .multi_line(true)
        .crlf(true)
        .line_terminator(Some(b'\n'))
        .build(query)
}

impl Scope<'_> {
    pub fn text(&self, matcher: &RegexMatcher) -> Result<Findings, FileError> {
        self.gather(|| {
            let mut builder = SearcherBuilder::new();
            let mut searcher = builder
                .binary_detection(BinaryDetection::quit(0))
                .heap_limit(Some(LONGEST_LINE))
                .build();
            let matcher = matcher.clone();
            move |path: &Path| {
                let mut file = FileHits::default();
                let sink = sinks::Bytes(|line, _| {
                    file.add(Hit::at(line as usize));
                    Ok(file.count % 4096 != 0 || !(self.stop)())
                });
                // A file that cannot be read must not hide the matches in the others.
                match searcher.search_path(&matcher, path, sink) {
                    Ok(()) => Looked::Into(file),
                    Err(_) => Looked::Partly(file),
                }
            }
        })
    }
}
