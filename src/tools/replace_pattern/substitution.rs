//! Modes text and regex: replaces every match in one file, as sed would.

use regex::bytes::{Regex, RegexBuilder};

use crate::code::{self, TOO_LARGE};
use crate::syntax::Stop;
use crate::tools::Refusal;
use crate::tools::search_code::invalid_regex;
use crate::workspace::{FILE_LIMIT, Text};

/// A compiled query with its replacement.
pub struct Substitution {
    pattern: Regex,
    replacement: Vec<Piece>,
}

/// A piece of the replacement.
enum Piece {
    Text(String),
    Group(usize),
}

impl Substitution {
    /// Compiles `query`. If it is a regex, `$1`, `${1}`, `${name}` and `\1` in `replacement` are
    /// groups, and `$$` is a dollar. Any other `$` is itself: the regex crate would take `$name` for
    /// a group, and silently put nothing there.
    pub fn new(query: &str, replacement: &str, is_regex: bool) -> Result<Self, Refusal> {
        if query.is_empty() {
            return Err(Refusal("The query is empty.".into()));
        }
        let source = if is_regex { query } else { &regex::escape(&query.replace("\r\n", "\n")) };
        let pattern = RegexBuilder::new(source).multi_line(true).build().map_err(invalid_regex)?;
        let references =
            regex::Regex::new(r"\$\$|\\[\\nt]|[$\\](\d+)|\$\{(\w+)\}").map_err(invalid_regex)?;
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for found in references.captures_iter(replacement).take_while(|_| is_regex) {
            let whole = found.get_match();
            let name = found.get(1).or(found.get(2)).map(|group| group.as_str());
            let named = pattern.capture_names().position(|known| known == name);
            let piece = match name.map(|name| name.parse().ok().or(named)) {
                None => Piece::Text(whole.as_str()[1..].replace('n', "\n").replace('t', "\t")),
                Some(Some(group)) if group < pattern.captures_len() => Piece::Group(group),
                Some(Some(group)) => {
                    let why =
                        format!("The query has no group {group}. Write $$ for a dollar sign.");
                    return Err(Refusal(why));
                }
                Some(None) => continue,
            };
            pieces.extend([Piece::Text(replacement[copied..whole.start()].into()), piece]);
            copied = whole.end();
        }
        pieces.push(Piece::Text(replacement[copied..].into()));
        Ok(Self { pattern, replacement: pieces })
    }

    /// `text` with every match replaced, or `None` if nothing matches. The error is for the model.
    pub fn apply(&self, text: &Text, stop: Stop) -> Result<Option<Text>, &'static str> {
        let ((plain, original), query) = (text.without_returns(), self.pattern.as_str());
        // With a mask, `.` and `[^"]` match bytes that are not UTF-8 too.
        let is_masked = !text.is_unicode() && !query.contains("(?-u");
        let masked = is_masked.then(|| code::masked(&plain, '\x1a'));
        let searched = masked.as_ref().map_or(&plain[..], String::as_bytes);
        let (mut splicer, mut new, mut size) = (None, Vec::new(), 0);
        // Where the matches start and end, if that could be inside a character.
        let mut edges: Vec<u32> = Vec::new();
        let follows_high_byte = |edge: &usize| {
            !text.is_unicode() && !text.body()[edge.saturating_sub(1)..*edge].is_ascii()
        };
        // As in sed, `\s+$` stays within its line. Only a query that names a newline can match one.
        let spans =
            ["\n", "\\n", "(?s", "\\s\\S", "\\A", "\\z"].iter().any(|sign| query.contains(sign));
        let mut start = 0;
        for stretch in searched.split(|&byte| byte == b'\n' && !spans) {
            for found in self.pattern.captures_iter(stretch) {
                let whole = found.get_match();
                // `^` and `$` match after the last newline too, where there is no line.
                if start + whole.start() == plain.len() && matches!(plain[..], [] | [.., b'\n']) {
                    break;
                } else if stop() {
                    return Err("The query takes too long to match there.");
                }
                new.clear();
                for piece in &self.replacement {
                    let bytes = match piece {
                        Piece::Text(text) => text.as_bytes(),
                        Piece::Group(group) => {
                            &plain[start..][found.get(*group).map_or(0..0, |group| group.range())]
                        }
                    };
                    size += bytes.len() as u64;
                    if size > FILE_LIMIT {
                        return Err(TOO_LARGE);
                    }
                    new.extend(bytes);
                }
                let ends = [original(start + whole.start()), original(start + whole.end())];
                edges.extend(ends.into_iter().filter(follows_high_byte).map(|edge| edge as u32));
                splicer.get_or_insert_with(|| text.splicer()).replace(ends[0]..ends[1], &new);
            }
            start += stretch.len() + 1;
        }
        let Some(after) = splicer.map(|splicer| splicer.finish()) else { return Ok(None) };
        let refusal = self.replacement.iter().find_map(|piece| match piece {
            Piece::Text(new) => text.refuses(new),
            Piece::Group(_) => None,
        });
        if let Some(cause) = refusal {
            Err(cause)
        } else if text.may_split_character(edges.into_iter().map(|edge| edge as usize)) {
            Err("It is not UTF-8, and a match may lie in the middle of one of its characters.")
        } else if text.is_unicode() && !after.is_unicode() {
            Err("A match lies in the middle of one of its characters.")
        } else {
            Ok(Some(after))
        }
    }
}
