//! The words, numbers and quotations of a prompt, with what their spelling and their neighbours say of them.

use std::sync::LazyLock;

use regex::Regex;

use crate::locate;
use crate::plain::{self, is_listed};

pub const ARROWS: [&str; 5] = ["->", "-->", "=>", "→", "⇒"];

/// A word, a number or a quotation of the prompt's prose.
pub struct Token {
    pub text: String,
    pub is_quoted: bool,
    /// Whether it is quoted as a string is, and not as a name.
    pub is_string: bool,
    /// Whether it is written as a name from the code is.
    pub is_marked: bool,
    /// Whether a bracket follows it.
    pub is_called: bool,
    /// Whether a dot and another name follow it, so that it names a type or a module.
    pub is_qualifier: bool,
    /// Whether it stands in the brackets of a call or an index, as the data of an example does.
    pub is_argument: bool,
    /// The tokens on either side, in lower case. They are empty at the ends, and beside a file's name.
    /// An arrow ahead of it counts as "to".
    pub before: String,
    pub after: String,
}

impl Token {
    /// Whether it is `name`, or a quotation such as `Cart.add()` that has it.
    pub fn is_name(&self, name: &str) -> bool {
        let is_code = !self.text.contains(' ');
        let is_called = || !self.is_string && self.text.contains(&format!("{name}("));
        self.text == name
            || self.is_quoted
                && plain::words(&self.text).any(|word| word == name)
                && (is_code || is_called())
    }

    pub fn is_number(&self) -> bool {
        self.text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn is_value(&self) -> bool {
        self.is_quoted
            || self.is_number()
            || is_listed("True False None null undefined nil", &self.text)
            || self.text.ends_with("Error")
            || self.text.ends_with("Exception")
    }
}

pub fn tokens(prose: &str) -> Vec<Token> {
    let (mut spans, mut start) = (Vec::new(), 0);
    for quote in locate::quotations(prose).chain(std::iter::once(prose.len()..prose.len())) {
        spans.extend(words_in(prose, start..quote.start).map(|word| (word, false)));
        start = quote.end;
        spans.extend((!quote.is_empty()).then_some((quote, true)));
    }
    spans.truncate(400);
    // A file's name says nothing of a function that is called alike.
    let is_in_file_name = |span: &std::ops::Range<usize>| {
        let is_apart = |sign: char| !sign.is_ascii_alphanumeric() && !"_./-".contains(sign);
        let ahead = prose[..span.start].rsplit(is_apart).next().unwrap_or("");
        let behind = prose[span.end..].split(is_apart).next().unwrap_or("");
        locate::is_file_name([ahead, &prose[span.clone()], behind].concat().trim_end_matches('.'))
    };
    let is_word =
        |(span, is_quoted): &(std::ops::Range<usize>, bool)| *is_quoted || !is_in_file_name(span);
    let lower = |index: usize| {
        spans
            .get(index)
            .filter(|it| is_word(it))
            .map_or(String::new(), |(span, _)| prose[span.clone()].to_lowercase())
    };
    let token = |(index, (span, is_quoted)): (usize, &(std::ops::Range<usize>, bool))| {
        let (ahead, text, behind) =
            (&prose[..span.start], &prose[span.clone()], &prose[span.end..]);
        let gap =
            spans.get(index.wrapping_sub(1)).map_or("", |(last, _)| &prose[last.end..span.start]);
        let gap = gap.trim_matches(|sign: char| sign.is_whitespace() || "`'\"()".contains(sign));
        let before = if ARROWS.contains(&gap) { "to".into() } else { lower(index.wrapping_sub(1)) };
        let after = lower(index + 1);
        let opens_sentence = index == 0 || ahead.trim_end_matches(' ').ends_with(['.', '?', '\n']);
        let is_qualifier = behind
            .strip_prefix('.')
            .is_some_and(|rest| rest.starts_with(|it: char| it.is_alphabetic() || it == '_'));
        let is_dotted = ahead.ends_with(['.', ':', '#']) && index > 0 || is_qualifier;
        let is_called = behind.starts_with('(');
        let is_introduced = [&before, &after].iter().any(|word| locate::is_kind_of_symbol(word))
            && !is_listed(
                "a an the new this that which to in for called named",
                &text.to_lowercase(),
            );
        let is_marked = *is_quoted
            || is_called
            || is_dotted
            || is_introduced
            || text.contains(|sign: char| sign == '_' || sign.is_ascii_digit())
            || text.chars().skip(usize::from(opens_sentence)).any(char::is_uppercase);
        Token {
            text: text.into(),
            is_quoted: *is_quoted,
            is_string: *is_quoted
                && !ahead.ends_with('`')
                && (text.len() < 3 || prose.contains('`')),
            is_marked,
            is_called,
            is_qualifier,
            is_argument: is_in_call(ahead),
            before,
            after,
        }
    };
    spans.iter().enumerate().filter(|(_, it)| is_word(it)).map(token).collect()
}

/// Where the names and the numbers are in that `part` of `text`. A number keeps its points and its sign.
fn words_in(
    text: &str,
    part: std::ops::Range<usize>,
) -> impl Iterator<Item = std::ops::Range<usize>> {
    static WORD: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"(?-u:\B-)?[0-9]+(?:\.[0-9]+)*(?-u:\b)|[A-Za-z0-9_]+").ok());
    let (start, part) = (part.start, text.get(part).unwrap_or(""));
    let found = WORD.iter().flat_map(move |word| word.find_iter(part));
    found.map(move |word| start + word.start()..start + word.end())
}

/// Whether the line that `ahead` ends in has an open bracket that follows a name.
fn is_in_call(ahead: &str) -> bool {
    let (mut open, mut previous) = (Vec::new(), ' ');
    for sign in ahead.rsplit('\n').next().unwrap_or("").chars() {
        match sign {
            '(' | '[' => open.push(previous.is_alphanumeric()),
            ')' | ']' => _ = open.pop(),
            _ => {}
        }
        previous = sign;
    }
    open.contains(&true)
}
