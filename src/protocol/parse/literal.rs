//! Reads a value as models write them: JSON, or the JavaScript or Python that they drift into.
//!
//! It mends only what has one meaning. A string is never closed for the model, and no backslash is
//! dropped from an escape that JSON does not have.

use serde_json::{Map, Value};

use super::flaw::Flaw;
use crate::tools::{Repair, Repairs};

const DEPTH_LIMIT: usize = 32;
const QUOTES: [(&str, &str); 7] = [
    ("\"\"\"", "\"\"\""),
    ("'''", "'''"),
    ("\"", "\""),
    ("'", "'"),
    ("`", "`"),
    ("“", "”"),
    ("‘", "’"),
];

/// Arguments in call syntax: those with no name, and those with one.
pub type Arguments = (Vec<Value>, Map<String, Value>);

pub struct Literal<'a, 'r> {
    pub rest: &'a str,
    repairs: &'r mut Repairs,
}

impl<'a, 'r> Literal<'a, 'r> {
    pub fn new(rest: &'a str, repairs: &'r mut Repairs) -> Self {
        Self { rest, repairs }
    }

    pub fn value(&mut self) -> Result<Value, Flaw> {
        self.nested(0)
    }

    /// `a, b="c")` up to and past the bracket or, if there is none to `close`, the end of the line.
    pub fn arguments(&mut self, close: Option<&str>) -> Result<Arguments, Flaw> {
        let (mut unnamed, mut named) = (Vec::new(), Map::new());
        loop {
            let ended = match close {
                Some(close) => self.take(&[close]),
                None => !named.is_empty() && keyword(self.rest.trim_start()).is_none(),
            };
            if ended {
                return Ok((unnamed, named));
            }
            self.skip_blanks();
            match keyword(self.rest) {
                Some((name, rest)) => {
                    self.rest = rest;
                    let value = self.nested(1)?;
                    insert(&mut named, name.into(), value)?;
                }
                None if named.is_empty() => unnamed.push(self.nested(1)?),
                None => return Err(self.unexpected()),
            }
            let line = self.rest.trim_start_matches(' ');
            match line.strip_prefix([',', '，']) {
                Some(rest) => self.rest = rest,
                None if close.is_some_and(|close| !line.trim_start().starts_with(close)) => {
                    return Err(self.unexpected());
                }
                None => {}
            }
        }
    }

    fn nested(&mut self, depth: usize) -> Result<Value, Flaw> {
        if depth > DEPTH_LIMIT {
            Err(Flaw::Malformed(format!("it is nested more than {DEPTH_LIMIT} deep")))
        } else if self.take(&["{"]) {
            self.object(depth + 1)
        } else if self.take(&["["]) {
            self.array(depth + 1)
        } else if let Some(text) = self.string()? {
            Ok(text.into())
        } else {
            self.word()
        }
    }

    fn object(&mut self, depth: usize) -> Result<Value, Flaw> {
        let mut members = Map::new();
        while !self.take(&["}"]) {
            let key = match self.string()? {
                Some(key) => key,
                None => {
                    self.repairs.note(Repair::UnquotedKey);
                    self.run(|character| character.is_alphanumeric() || "_-".contains(character))?
                        .into()
                }
            };
            if !self.take(&[":", "：", "="]) {
                return Err(self.unexpected());
            }
            let value = self.nested(depth)?;
            insert(&mut members, key, value)?;
            if self.rest.trim_start().starts_with("</tool_call>") {
                self.repairs.note(Repair::UnclosedBrace);
                break;
            }
            self.separator('}')?;
        }
        Ok(members.into())
    }

    fn array(&mut self, depth: usize) -> Result<Value, Flaw> {
        let mut items = Vec::new();
        while !self.take(&["]"]) {
            items.push(self.nested(depth)?);
            self.separator(']')?;
        }
        Ok(items.into())
    }

    fn separator(&mut self, close: char) -> Result<(), Flaw> {
        let comma = self.take(&[",", "，"]);
        self.skip_blanks();
        match (comma, self.rest.starts_with(close)) {
            (false, false) => return Err(self.unexpected()),
            (true, true) => self.repairs.note(Repair::TrailingComma),
            _ => {}
        }
        Ok(())
    }

    fn word(&mut self) -> Result<Value, Flaw> {
        let word =
            self.run(|character| character.is_alphanumeric() || "_-+./*".contains(character))?;
        if let Ok(value) = serde_json::from_str(word) {
            return Ok(value);
        }
        let (value, repair) = match word {
            "True" | "False" => ((word == "True").into(), Repair::PythonLiteral),
            "None" | "undefined" => (Value::Null, Repair::PythonLiteral),
            _ if !word.contains(char::is_alphanumeric) && word != "." => {
                return Err(Flaw::Malformed(format!("`{word}` stands where a value should")));
            }
            _ => (word.into(), Repair::UnquotedValue),
        };
        self.repairs.note(repair);
        Ok(value)
    }

    /// `None` if no string starts here.
    fn string(&mut self) -> Result<Option<String>, Flaw> {
        self.skip_blanks();
        let unprefixed = self.rest.strip_prefix('r').filter(|rest| rest.starts_with(['"', '\'']));
        let start = unprefixed.unwrap_or(self.rest);
        let Some((open, close)) = QUOTES.into_iter().find(|(open, _)| start.starts_with(open))
        else {
            return Ok(None);
        };
        if open != "\"" || unprefixed.is_some() {
            self.repairs.note(Repair::OtherQuotes);
        }
        let inside = &start[open.len()..];
        let mut escaped = false;
        let mut closes = |&(at, character): &(usize, char)| {
            let free = !std::mem::replace(&mut escaped, false);
            escaped = free && character == '\\';
            free && inside[at..].starts_with(close)
        };
        let (end, _) = inside.char_indices().find(|place| closes(place)).ok_or(Flaw::CutOff)?;
        self.rest = &inside[end + close.len()..];
        if unprefixed.is_none() && has_doubtful_path(&inside[..end]) {
            return Err(Flaw::Malformed(
                "a backslash in a Windows path must be written \\\\".into(),
            ));
        }
        Ok(Some(match unprefixed {
            Some(_) => inside[..end].into(),
            None => unescape(&inside[..end], close, self.repairs),
        }))
    }

    fn run(&mut self, belongs: impl Fn(char) -> bool) -> Result<&'a str, Flaw> {
        let (run, rest) = self
            .rest
            .split_at(self.rest.find(|character| !belongs(character)).unwrap_or(self.rest.len()));
        if run.is_empty() {
            return Err(self.unexpected());
        }
        self.rest = rest;
        Ok(run)
    }

    fn take(&mut self, signs: &[&str]) -> bool {
        self.skip_blanks();
        let rest = signs.iter().find_map(|sign| self.rest.strip_prefix(sign));
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    fn skip_blanks(&mut self) {
        loop {
            let next = self.rest.trim_start();
            let blank = &self.rest[..self.rest.len() - next.len()];
            if !next.starts_with("//") && !next.starts_with("# ") {
                return self.rest = next;
            }
            // It may be the inside of a string that an unescaped quote has ended.
            let (comment, rest) = next.split_at(next.find('\n').unwrap_or(next.len()));
            if blank.is_empty() || (comment.contains(['"', '\'']) && !blank.contains('\n')) {
                return self.rest = next;
            }
            self.repairs.note(Repair::Comment);
            self.rest = rest;
        }
    }

    fn unexpected(&self) -> Flaw {
        match self.rest.trim() {
            "" => Flaw::CutOff,
            rest => Flaw::Malformed(format!(
                "it goes wrong at `{}`. A quote inside a string must be written \\\"",
                crate::plain::one_line(rest, 24)
            )),
        }
    }
}

/// The name in `name=` or `name:`, and what follows.
pub fn keyword(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = text.split_at(
        text.find(|character: char| !character.is_ascii_alphanumeric() && character != '_')?,
    );
    let rest = rest.trim_start_matches(' ').strip_prefix(['=', ':'])?;
    (!name.is_empty() && super::marker::at(text).is_none()).then_some((name, rest))
}

pub fn insert(members: &mut Map<String, Value>, key: String, value: Value) -> Result<(), Flaw> {
    if members.get(&key).is_some_and(|earlier| *earlier != value) {
        return Err(Flaw::Malformed(format!(
            "`{}` is given twice",
            crate::plain::one_line(&key, 40)
        )));
    }
    members.insert(key, value);
    Ok(())
}

/// `C:\Users\new`: its first backslash is plainly one, so its `\n` may be too.
fn has_doubtful_path(written: &str) -> bool {
    let is_doubtful = |path: &str| {
        let stray = path
            .starts_with(|first: char| first.is_ascii_alphabetic() && !"nrtbfu".contains(first));
        let rest = path.split([' ', '"', '\'']).next().unwrap_or("");
        let goes_on = |part: &str| part.starts_with(['n', 't', 'r']) && part.len() > 1;
        stray && rest.split('\\').skip(1).any(goes_on)
    };
    written.split(":\\").skip(1).any(is_doubtful)
}

fn unescape(written: &str, quote: &str, repairs: &mut Repairs) -> String {
    if let (Ok(text), "\"") = (serde_json::from_str(&format!("\"{written}\"")), quote) {
        return text;
    }
    if written.contains(['\n', '\t']) {
        repairs.note(Repair::RawWhitespace);
    }
    // Beside a bare apostrophe, an escaped one is the code's own.
    let apostrophes_escaped =
        quote == "'" || written.matches('\'').count() == written.matches("\\'").count();
    let mut text = String::with_capacity(written.len());
    let mut rest = written;
    while let Some((before, after)) = rest.split_once('\\') {
        text.push_str(before);
        let escape = &rest[before.len()..];
        let decoded = |length| {
            Some((serde_json::from_str(&format!("\"{}\"", escape.get(..length)?)).ok()?, length))
        };
        let (decoded, length): (String, usize) = match after.chars().next() {
            Some('\'') if apostrophes_escaped => Some(("'".into(), 2)),
            Some('`') if quote == "`" => Some(("`".into(), 2)),
            // In a string that is not JSON anyway, these are a regex's or LaTeX's, not controls.
            Some('b' | 'f') => None,
            _ => [2, 6, 12]
                .into_iter()
                .filter(|&count| count == 2 || after.starts_with('u'))
                .find_map(decoded),
        }
        .unwrap_or_else(|| {
            repairs.note(Repair::StrayBackslash);
            ("\\".into(), 1)
        });
        text.push_str(&decoded);
        rest = &escape[length..];
    }
    text + rest
}
