//! Picks the string values out of JSON that is still arriving.
//!
//! It reads each byte once. A partial-JSON parser would start again from the top for every token,
//! which makes a long write quadratic.

#[derive(Debug)]
pub struct Field<'a> {
    pub key: &'a str,
    /// The next part of the value, unescaped.
    pub text: &'a str,
    pub complete: bool,
}

#[derive(Default)]
pub struct Scanner {
    key: String,
    /// A colon has come since the last string, so the next one is a value.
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

    /// Gives whatever of `json` lies past the end of the outermost object.
    pub fn push<'a>(&mut self, json: &'a str, emit: &mut impl FnMut(Field)) -> &'a str {
        let mut text = String::new();
        for (at, character) in json.char_indices() {
            if self.finished {
                return &json[at..];
            } else if !self.in_string {
                match character {
                    '"' => self.open(),
                    ':' => self.is_value = true,
                    ',' | '[' => self.is_value = false,
                    '{' => (self.is_value, self.depth) = (false, self.depth + 1),
                    '}' => {
                        (self.finished, self.depth) =
                            (self.depth <= 1, self.depth.saturating_sub(1))
                    }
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
                (self.in_string, self.is_value) = (false, false);
            } else {
                text.push(character);
            }
        }
        if !text.is_empty() {
            self.deliver(&mut text, false, emit);
        }
        ""
    }

    fn open(&mut self) {
        self.in_string = true;
        if !self.is_value {
            self.key.clear();
        }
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

/// `None` while more of the sequence may come. One that is no escape stands for itself.
fn unescape(escape: &str) -> Option<String> {
    match serde_json::from_str(&format!("\"{escape}\"")) {
        Ok(decoded) => Some(decoded),
        Err(_) => {
            let unicode =
                escape.bytes().all(|byte| byte.is_ascii_hexdigit() || b"\\u".contains(&byte));
            let pending =
                escape == "\\" || (escape.starts_with("\\u") && unicode && escape.len() < 12);
            (!pending).then(|| escape.into())
        }
    }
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
