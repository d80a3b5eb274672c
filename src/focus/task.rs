//! What the wording of a prompt says of the one change that it asks for.

use std::collections::HashSet;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::locate;
use crate::plain::{self, is_listed};

/// The most of a prompt that is looked at, and the most that the model is given.
const READ_BYTES: usize = 16 << 10;
const TOLD_BYTES: usize = 900;
/// A value after one of these is one that the code is to have.
const AHEAD_OF_VALUE: &str = "to be as into return raise throw read use accept default print than";
/// These may stand between such a word and its value.
const FILLERS: &str = "a an the of value string number";
/// A name after one of these is a means, and not the thing to change.
const AHEAD_OF_MEANS: &str = "use uses using call calls calling with like than by via through";
const AHEAD_OF_SUBJECT: &str = "in of to for from make fix give let have change rename update on";
const BEHIND_SUBJECT: &str = "should must is does doesn returns raises throws fails crashes gives \
    needs has always never now in";
pub const ARROWS: [&str; 5] = ["->", "-->", "=>", "→", "⇒"];
pub const COMMON: &str = "the and for that this with from when should not but are its has have make \
    fix change instead function method class file code return returns into also please which there \
    them then than was will can all any one use used does gives default bug";

/// A frame of a Python traceback with its line of code, a place as other languages print it, and an error's message.
static PATTERNS: LazyLock<Option<[Regex; 4]>> = LazyLock::new(|| {
    let patterns = [
        r#"File "([^"\n]+)", line (\d+)(?:, in (\S+))?(?:\n {4,}(.+))?"#,
        r"([\w@./-]+\.[A-Za-z]\w{0,3}):(\d+)",
        r"(?:Error|Exception|error|panic): +(.{8,200})",
        r#"(?:^|[^\w])(?:'([^'\n]+)'|"([^"\n]+)"|`([^`\n]+)`|“([^”\n]+)”|‘([^’\n]+)’)"#,
    ];
    patterns.map(Regex::new).into_iter().collect::<Result<Vec<_>, _>>().ok()?.try_into().ok()
});

/// A place that an error names.
pub struct Frame {
    pub path: String,
    /// The line, counted from 0.
    pub line: usize,
    pub function: Option<String>,
    pub code: Option<String>,
}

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
    /// The tokens on either side, in lower case. They are empty at the ends, and beside a file's name.
    /// An arrow ahead of it counts as "to".
    pub before: String,
    pub after: String,
}

pub struct Task {
    /// What the model is given of it.
    pub told: String,
    /// The prompt without its fenced blocks and tracebacks.
    pub prose: String,
    pub tokens: Vec<Token>,
    /// The innermost comes first.
    pub frames: Vec<Frame>,
    /// The quotations, and the messages of errors.
    pub phrases: Vec<String>,
    /// Every word of the prompt.
    pub words: HashSet<String>,
}

impl Task {
    pub fn new(prompt: &str) -> Self {
        let prompt = plain::ends(prompt.trim(), READ_BYTES).replace('\r', "");
        let frames = frames(&prompt);
        let is_of_traceback = |line: &&str| {
            !frames.is_empty() && line.starts_with(['\t', ' ']) || line.starts_with("Traceback (")
        };
        let without_frames =
            |text: &str| text.lines().filter(|line| !is_of_traceback(line)).join("\n");
        let prose = without_frames(&locate::prose(&prompt));
        let tokens = tokens(&prose);
        let quotes = tokens.iter().filter(|token| token.is_quoted).map(|token| token.text.clone());
        let messages = PATTERNS.iter().flat_map(|[.., message, _]| message.captures_iter(&prompt));
        let phrases = quotes.chain(messages.map(|found| found[1].trim().to_owned())).take(16);
        let told = match frames.is_empty() {
            true => prompt.clone(),
            false => without_frames(&prompt).lines().filter(|it| !it.starts_with("```")).join("\n"),
        };
        Self {
            told: plain::ends(&told, TOLD_BYTES).into(),
            phrases: phrases.unique().collect(),
            words: plain::words(&prompt).map(String::from).collect(),
            prose,
            tokens,
            frames,
        }
    }

    /// Whether the prose has one of the words in `list`, in any case.
    pub fn says(&self, list: &str) -> bool {
        self.tokens.iter().any(|it| !it.is_quoted && is_listed(list, &it.text.to_lowercase()))
    }

    /// The numbers, quotations and names that the code is to have afterwards.
    pub fn values(&self) -> Vec<&str> {
        let (mut values, mut is_due) = (Vec::new(), false);
        for token in &self.tokens {
            let lower = token.text.to_lowercase();
            if (is_due || token.before == "to")
                && (token.is_value() || self.prose.contains(&format!(" .{}", token.text)))
            {
                values.push(token.text.as_str());
            }
            let leads = is_listed(AHEAD_OF_VALUE, &lower) && !is_listed("not never", &token.before);
            is_due = !token.is_quoted && (leads || is_due && is_listed(FILLERS, &lower));
        }
        values
    }

    /// How surely the prompt means the definition called `name` as the thing to change, from 0 to 100.
    pub fn names(&self, name: &str) -> u32 {
        let weight = |(index, token): (usize, &Token)| {
            let opens = token.before.is_empty();
            let is_subject = opens && !locate::is_change_verb(&token.text)
                || is_listed(AHEAD_OF_SUBJECT, &token.before)
                || is_listed(BEHIND_SUBJECT, &token.after) && !is_listed("the a an", &token.before);
            let weight: u32 = match token.is_marked {
                true if token.is_string => 20,
                true if is_listed(AHEAD_OF_MEANS, &token.before) => 50,
                true => 100,
                false if is_subject && !is_listed(COMMON, name) => 75,
                false => 20,
            };
            // The subject tends to come first.
            weight - index.min(10) as u32
        };
        let mentions = self.tokens.iter().enumerate().filter(|(_, token)| token.is_name(name));
        let is_framed = self.frames.first().is_some_and(|it| it.function.as_deref() == Some(name));
        mentions.map(weight).chain(is_framed.then_some(70)).max().unwrap_or(0)
    }

    /// The stems of the words that say what the code is about.
    pub fn stems(&self) -> Vec<String> {
        let words = self.tokens.iter().flat_map(|token| plain::name_words(&token.text));
        let telling = words.filter(|word| word.len() > 2 && !is_listed(COMMON, word));
        telling.map(|word| stem(&word)).unique().take(64).collect()
    }
}

impl Token {
    /// Whether it is `name`, or a quotation such as `Cart.add()` that has it.
    pub fn is_name(&self, name: &str) -> bool {
        let is_code = self.is_quoted && !self.text.contains(' ');
        self.text == name || is_code && plain::words(&self.text).any(|word| word == name)
    }

    fn is_value(&self) -> bool {
        self.is_quoted
            || self.text.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit())
            || is_listed("True False None null undefined nil", &self.text)
            || self.text.ends_with("Error")
            || self.text.ends_with("Exception")
    }
}

/// The start of a word, which its inflections share.
pub fn stem(word: &str) -> String {
    let endings = ["ing", "ed", "es", "s", "e"];
    let bare =
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|it| it.len() > 2));
    bare.unwrap_or(word).chars().take(7).collect()
}

fn frames(prompt: &str) -> Vec<Frame> {
    let Some([python, other, ..]) = &*PATTERNS else { return Vec::new() };
    let frame = |found: regex::Captures| {
        let text = |group| found.get(group).map(|it| it.as_str().trim().to_owned());
        let line = found[2].parse::<usize>().ok()?.saturating_sub(1);
        Some(Frame { path: text(1)?, line, function: text(3), code: text(4) })
    };
    let mut frames = Vec::from_iter(python.captures_iter(prompt).filter_map(frame));
    frames.reverse();
    frames.extend(other.captures_iter(prompt).filter_map(frame));
    frames.truncate(32);
    frames
}

fn tokens(prose: &str) -> Vec<Token> {
    let quotes = PATTERNS.iter().flat_map(|[.., quote]| quote.captures_iter(prose));
    let quotes = quotes.filter_map(|found| found.iter().skip(1).flatten().next());
    let (mut spans, mut start) = (Vec::new(), 0);
    for quote in quotes.map(|it| it.range()).chain(std::iter::once(prose.len()..prose.len())) {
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
