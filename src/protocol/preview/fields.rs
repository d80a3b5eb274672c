//! Picks the string values out of JSON that is still arriving.
//!
//! It reads each byte once. A partial-JSON parser would start again from the top for every token,
//! which makes a long write quadratic.

use crate::protocol::parse::json_string;

/// A piece of a string value, with its key.
#[derive(Debug)]
pub struct Field<'a> {
    pub key: &'a str,
    /// The next part of the value, unescaped.
    pub text: &'a str,
    pub complete: bool,
}

/// A place in the JSON.
#[derive(Default)]
pub struct Scanner {
    key: String,
    /// Whether a colon has come since the last string, so the next one is a value.
    is_value: bool,
    in_string: bool,
    /// An escape sequence that is not yet whole.
    escape: String,
    depth: usize,
    finished: bool,
}

impl Scanner {
    pub fn finished() -> Self {
        Self { finished: true, ..Self::default() }
    }

    pub fn in_string(&self) -> bool {
        self.in_string
    }

    /// Reads more JSON, and returns whatever of it lies past the end of the outermost object.
    pub fn push<'a>(&mut self, json: &'a str, emit: &mut impl FnMut(Field)) -> &'a str {
        let mut text = String::new();
        for (at, character) in json.char_indices() {
            if self.finished {
                return &json[at..];
            } else if !self.in_string {
                match character {
                    '"' if self.is_value => self.in_string = true,
                    '"' => {
                        self.in_string = true;
                        self.key.clear();
                    }
                    ':' => self.is_value = true,
                    ',' | '[' => self.is_value = false,
                    '{' => {
                        self.is_value = false;
                        self.depth += 1;
                    }
                    '}' if self.depth <= 1 => self.finished = true,
                    '}' => self.depth -= 1,
                    _ => {}
                }
            } else if !self.escape.is_empty() || character == '\\' {
                self.escape.push(character);
                if let Some(decoded) = unescape(&self.escape) {
                    text.push_str(&decoded);
                    self.escape.clear();
                }
            } else if character == '"' {
                self.deliver(&mut text, true, emit);
                self.in_string = false;
                self.is_value = false;
            } else {
                text.push(character);
            }
        }
        if !text.is_empty() {
            self.deliver(&mut text, false, emit);
        }
        ""
    }

    fn deliver(&mut self, text: &mut String, complete: bool, emit: &mut impl FnMut(Field)) {
        if self.is_value {
            emit(Field { key: &self.key, text, complete });
        } else {
            self.key.push_str(text);
        }
        text.clear();
    }
}

/// Decodes an escape sequence. `None` while more of it may come. One that is no escape stands for itself.
fn unescape(escape: &str) -> Option<String> {
    let is_hex = escape.bytes().all(|byte| byte.is_ascii_hexdigit() || b"\\u".contains(&byte));
    let pending = escape == "\\" || (escape.starts_with("\\u") && is_hex && escape.len() < 12);
    json_string(escape).or_else(|| (!pending).then(|| escape.into()))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn content(chunks: impl Iterator<Item = String>) -> String {
        let (mut scanner, mut content) = (Scanner::default(), String::new());
        for chunk in chunks {
            scanner.push(&chunk, &mut |field| {
                content.extend((field.key == "content").then_some(field.text));
            });
        }
        content
    }

    #[test]
    fn surrogate_pairs_and_false_escapes_come_through() {
        let json = r#"{"n": 1, "content": "\ud83d\ude00\u4e2d\d"}"#;
        assert_eq!(content(json.chars().map(String::from)), "😀中\\d");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_split_gives_the_value(value in "[a\"\\\\\n\u{1}:,{中😀]{0,30}", size in 1..9usize) {
            let json = serde_json::json!({"path": "content", "content": value}).to_string();
            let characters: Vec<char> = json.chars().collect();
            prop_assert_eq!(content(characters.chunks(size).map(String::from_iter)), value);
        }
    }
}
