//! Reads a value as models write them: JSON, or the JavaScript or Python that they drift into.
//!
//! It mends only what has one meaning. A string is never closed for the model, and no backslash is
//! dropped from an escape that JSON does not have.

use serde_json::{Map, Value};

use super::marker;
use super::parsed::{Flaw, insert, malformed};
use super::text::{is_identifier, split_line, split_run, strip_any};
use crate::plain;
use crate::tools::{RawCall, Repair, Repairs};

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

/// The arguments of a native call, which servers pass on as the model wrote them.
pub fn arguments(text: &str, repairs: &mut Repairs) -> Result<Value, Flaw> {
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    let mut literal = Literal::new(text, repairs);
    let value = literal.value()?;
    if literal.rest.trim().is_empty() { Ok(value) } else { malformed("text follows its arguments") }
}

/// A reader of values, with the text that it has not read yet.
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

    /// Reads `a, b="c"` into `call`, and returns what follows. The list ends at a closing bracket if
    /// it is `bracketed`, and otherwise after the last named argument.
    pub fn arguments(mut self, call: &mut RawCall, bracketed: bool) -> Result<&'a str, Flaw> {
        loop {
            let is_last = !call.named.is_empty() && keyword(self.rest.trim_start()).is_none();
            if (bracketed && self.take(&[")"])) || (!bracketed && is_last) {
                return Ok(self.rest);
            }
            self.skip_blanks();
            match keyword(self.rest) {
                Some((name, rest)) => {
                    self.rest = rest;
                    insert(&mut call.named, name.into(), self.nested(1)?)?;
                }
                None if call.named.is_empty() => call.unnamed.push(self.nested(1)?),
                None => return self.unexpected(),
            }
            if let Some(rest) = self.rest.trim_start_matches(' ').strip_prefix([',', '，']) {
                self.rest = rest;
            } else if bracketed && !self.rest.trim_start().starts_with(')') {
                return self.unexpected();
            }
        }
    }

    fn nested(&mut self, depth: usize) -> Result<Value, Flaw> {
        if depth > DEPTH_LIMIT {
            malformed(format!("it is nested more than {DEPTH_LIMIT} deep"))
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
                    self.unquoted("_-")?.into()
                }
            };
            if !self.take(&[":", "：", "="]) {
                return self.unexpected();
            }
            insert(&mut members, key, self.nested(depth)?)?;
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

    /// Moves past the comma after an item, which only the last one before `close` may lack.
    fn separator(&mut self, close: char) -> Result<(), Flaw> {
        let comma = self.take(&[",", "，"]);
        self.skip_blanks();
        let closes = self.rest.starts_with(close);
        self.repairs.note_if(comma && closes, Repair::TrailingComma);
        if comma || closes { Ok(()) } else { self.unexpected() }
    }

    /// Reads a value that has no quotes or brackets.
    fn word(&mut self) -> Result<Value, Flaw> {
        let word = self.unquoted("_-+./*")?;
        if let Ok(value) = serde_json::from_str(word) {
            return Ok(value);
        }
        let (value, repair) = match word {
            "True" | "False" => ((word == "True").into(), Repair::PythonLiteral),
            "None" | "undefined" => (Value::Null, Repair::PythonLiteral),
            _ if !word.contains(char::is_alphanumeric) && word != "." => {
                return malformed(format!("`{word}` stands where a value should"));
            }
            _ => (word.into(), Repair::UnquotedValue),
        };
        self.repairs.note(repair);
        Ok(value)
    }

    /// Reads a string, if one starts here.
    fn string(&mut self) -> Result<Option<String>, Flaw> {
        self.skip_blanks();
        let is_raw = strip_any(self.rest, &["r\"", "r'"]).is_some();
        let start = &self.rest[usize::from(is_raw)..];
        let quotes = QUOTES.into_iter().find(|(open, _)| start.starts_with(open));
        let Some((open, close)) = quotes else { return Ok(None) };
        self.repairs.note_if(open != "\"" || is_raw, Repair::OtherQuotes);
        let inside = &start[open.len()..];
        let mut characters = inside.char_indices();
        let written = loop {
            match characters.next().ok_or(Flaw::CutOff)? {
                (_, '\\') => drop(characters.next()),
                (at, _) if inside[at..].starts_with(close) => break &inside[..at],
                _ => {}
            }
        };
        self.rest = &inside[written.len() + close.len()..];
        if !is_raw && has_doubtful_path(written) {
            return malformed("a backslash in a Windows path must be written \\\\");
        }
        Ok(Some(if is_raw { written.into() } else { unescape(written, close, self.repairs) }))
    }

    /// Reads a word of letters, digits and `signs`.
    fn unquoted(&mut self, signs: &str) -> Result<&'a str, Flaw> {
        let (word, rest) =
            split_run(self.rest, |next| next.is_alphanumeric() || signs.contains(next));
        self.rest = rest;
        if word.is_empty() { self.unexpected() } else { Ok(word) }
    }

    /// Moves past one of `signs`, if one comes next.
    fn take(&mut self, signs: &[&str]) -> bool {
        self.skip_blanks();
        let rest = strip_any(self.rest, signs);
        self.rest = rest.unwrap_or(self.rest);
        rest.is_some()
    }

    /// Moves past blanks and comments.
    fn skip_blanks(&mut self) {
        loop {
            let (blank, next) = split_run(self.rest, char::is_whitespace);
            self.rest = next;
            if blank.is_empty() || strip_any(next, &["//", "# "]).is_none() {
                return;
            }
            // It may be the inside of a string that an unescaped quote has ended.
            let (comment, rest) = split_line(next);
            if comment.contains(['"', '\'']) && !blank.contains('\n') {
                return;
            }
            self.repairs.note(Repair::Comment);
            self.rest = rest;
        }
    }

    /// Fails at the text that comes next.
    fn unexpected<T>(&self) -> Result<T, Flaw> {
        match plain::one_line(self.rest.trim(), 24).as_str() {
            "" => Err(Flaw::CutOff),
            near => malformed(format!(
                "it goes wrong at `{near}`. A quote inside a string must be written \\\""
            )),
        }
    }
}

/// The name in `name=` or `name:`, and what follows.
pub fn keyword(text: &str) -> Option<(&str, &str)> {
    let (name, rest) = split_run(text, is_identifier);
    let rest = rest.trim_start_matches(' ').strip_prefix(['=', ':'])?;
    (!name.is_empty() && marker::at(text).is_none()).then_some((name, rest))
}

/// Whether `written` has a path such as `C:\Users\new`. Its first backslash is plainly one, so its `\n` may be too.
fn has_doubtful_path(written: &str) -> bool {
    let is_doubtful = |path: &str| {
        let is_no_escape = |first: char| first.is_ascii_alphabetic() && !"nrtbfu".contains(first);
        let rest = path.split([' ', '"', '\'']).next().unwrap_or("");
        let goes_on = |part: &str| part.starts_with(['n', 't', 'r']) && part.len() > 1;
        path.starts_with(is_no_escape) && rest.split('\\').skip(1).any(goes_on)
    };
    written.split(":\\").skip(1).any(is_doubtful)
}

/// `written` as the inside of a JSON string, if it is a valid one.
pub fn json_string(written: &str) -> Option<String> {
    serde_json::from_str(&format!("\"{written}\"")).ok()
}

/// The text that `written` stands for between two `quote`s.
fn unescape(written: &str, quote: &str, repairs: &mut Repairs) -> String {
    if let (Some(text), "\"") = (json_string(written), quote) {
        return text;
    }
    repairs.note_if(written.contains(['\n', '\t']), Repair::RawWhitespace);
    // Beside a bare apostrophe, an escaped one is the code's own.
    let apostrophes_escaped =
        quote == "'" || written.matches('\'').count() == written.matches("\\'").count();
    let mut text = String::with_capacity(written.len());
    let mut rest = written;
    while let Some((before, after)) = rest.split_once('\\') {
        let escape = &rest[before.len()..];
        let decode = |length| Some((json_string(escape.get(..length)?)?, length));
        let decoded = match after.chars().next() {
            Some('\'') if apostrophes_escaped => Some(("'".into(), 2)),
            Some('`') if quote == "`" => Some(("`".into(), 2)),
            // In a string that is not JSON anyway, these are a regex's or LaTeX's, not controls.
            Some('b' | 'f') => None,
            Some('u') => decode(6).or_else(|| decode(12)),
            _ => decode(2),
        };
        repairs.note_if(decoded.is_none(), Repair::StrayBackslash);
        let (decoded, length) = decoded.unwrap_or(("\\".into(), 1));
        text.extend([before, &decoded]);
        rest = &escape[length..];
    }
    text + rest
}
