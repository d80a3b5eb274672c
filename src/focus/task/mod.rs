//! What the wording of a prompt says of the one change that it asks for.

mod errors;
mod token;

use std::collections::HashSet;
use std::sync::LazyLock;

pub use errors::Frame;
use itertools::Itertools;
use regex::Regex;
pub use token::{ARROWS, Token};

use crate::locate;
use crate::plain::{self, is_listed};

/// The most of a prompt that is looked at, and the most that the model is given.
const READ_BYTES: usize = 16 << 10;
const TOLD_BYTES: usize = 900;
/// A value after one of these is one that the code is to have.
const AHEAD_OF_VALUE: &str =
    "to be as into return raise throw read say use accept default print than";
/// These may stand between such a word and its value.
const FILLERS: &str = "a an the of value string number";
/// A name after one of these is a means, and not the thing to change.
const AHEAD_OF_MEANS: &str = "use uses using call calls calling with like than by via through";
const AHEAD_OF_SUBJECT: &str = "make fix give let have change rename update";
/// A plain word beside one of these may be a name, or just a word.
const PREPOSITIONS: &str = "in of to for from on";
const BEHIND_SUBJECT: &str = "should must is does doesn returns raises throws fails crashes gives \
    needs always never";
pub const COMMON: &str = "the and for that this with from when should not but are its has have make \
    fix change instead function method class file code return returns into also please which there \
    them then than was will can all any one use used does gives default bug";

/// Each of these is a name in many a project, and hardly ever meant as one unless it is marked.
const SMALL_WORDS: &str = "a am as at be by do go if in is it me my no of on or so to up us we \
    has the two three some each first last";
/// A task with one of these is about the wording of a message.
const ABOUT_TEXT: &str = "message text wording reword rephrase typo spelling spelled spelt misspelled \
    append mention capital";

/// A later clause that says what is to stay, and a word with hyphens or slashes in it or a sign ahead of it.
static PATTERNS: LazyLock<Option<[Regex; 2]>> = LazyLock::new(|| {
    let patterns = [
        r"(?i)[.;,]\s+(?:and |but |please )?(?:leave|no need|I(?:'ll| will) (?:do|update|handle)|(?:don't|do not) (?:touch|change|bother))\b(?:[^.;,\n]|\.\S)*",
        r"(?:^|\s)((?:--|\.)[A-Za-z][\w-]+|[A-Za-z]\w*(?:[-/]\w+)+)",
    ];
    patterns.map(Regex::new).into_iter().collect::<Result<Vec<_>, _>>().ok()?.try_into().ok()
});

pub struct Task {
    /// What the model is given of it.
    pub told: String,
    /// The prompt without its fenced blocks, its tracebacks and what it says is to stay.
    pub prose: String,
    pub tokens: Vec<Token>,
    /// The innermost comes first.
    pub frames: Vec<Frame>,
    /// The quotations, and the messages of errors.
    pub phrases: Vec<String>,
    /// Every word of the prompt.
    pub words: HashSet<String>,
    /// Each run of two to four words, joined and in lower case, as in `poolsize`.
    spelled: HashSet<String>,
}

impl Task {
    pub fn new(prompt: &str) -> Self {
        let prompt = plain::ends(prompt.trim(), READ_BYTES).replace('\r', "");
        let frames = errors::frames(&prompt);
        let is_of_traceback = |line: &&str| {
            !frames.is_empty() && line.starts_with(['\t', ' ']) || line.starts_with("Traceback (")
        };
        let without_frames =
            |text: &str| text.lines().filter(|line| !is_of_traceback(line)).join("\n");
        let mut prose = without_frames(&locate::prose(&prompt));
        if let Some([aside, _]) = &*PATTERNS {
            let kept = |found: &regex::Captures| {
                if found[0].contains("anything") { found[0].to_owned() } else { String::new() }
            };
            prose = aside.replace_all(&prose, kept).into();
        }
        let tokens = token::tokens(&prose);
        let quotes = tokens.iter().filter(|token| token.is_quoted).map(|token| token.text.clone());
        let phrases = quotes.chain(errors::messages(&prompt)).take(16);
        let told = match frames.is_empty() {
            true => prompt.clone(),
            false => without_frames(&prompt).lines().filter(|it| !it.starts_with("```")).join("\n"),
        };
        Self {
            told: plain::ends(&told, TOLD_BYTES).into(),
            phrases: phrases.unique().collect(),
            words: plain::words(&prompt).map(String::from).collect(),
            spelled: spelled(&tokens),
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
            let is_further =
                token.is_quoted && is_listed("and or", &token.before) && !values.is_empty();
            if (is_due || is_further || token.before == "to")
                && (token.is_value() || self.prose.contains(&format!(" .{}", token.text)))
            {
                values.push(token.text.as_str());
            }
            let leads = is_listed(AHEAD_OF_VALUE, &lower)
                && !is_listed("not never well rather", &token.before)
                || lower == "it" && token.before == "make";
            is_due = !token.is_quoted && (leads || is_due && is_listed(FILLERS, &lower));
        }
        values
    }

    /// The phrases that the code may have now. What it is to have says nothing of where that goes, but in
    /// "it is shown as 'a', make it 'b'" the first quotation is the old text.
    pub fn old_phrases(&self) -> Vec<&str> {
        let values = self.values();
        let is_new_first =
            self.tokens.iter().any(|it| it.is_quoted && is_listed("not than of", &it.before));
        let phrases = self.phrases.iter().map(String::as_str).enumerate();
        let is_old = |(index, phrase): &(usize, &str)| {
            !values.contains(phrase) || *index == 0 && self.phrases.len() > 1 && !is_new_first
        };
        phrases.filter(is_old).map(|(_, phrase)| phrase).collect()
    }

    /// The words such as `x-powered-by` and `.wav` that the code may have in a string, although they are not quoted.
    pub fn old_compounds(&self) -> Vec<&str> {
        let found = PATTERNS.iter().flat_map(|[_, compound]| compound.captures_iter(&self.prose));
        let is_old = |found: &regex::Match| {
            let lead = self.prose[..found.start()].split_whitespace().next_back().unwrap_or("");
            !is_listed("to as be into use add accept", &lead.to_lowercase())
                && !self.phrases.iter().any(|it| it.eq_ignore_ascii_case(found.as_str()))
        };
        found
            .filter_map(|found| found.get(1))
            .filter(is_old)
            .map(|it| it.as_str())
            .take(8)
            .collect()
    }

    /// The numbers of several digits that the code may have now.
    pub fn old_numbers(&self) -> Vec<&str> {
        let values = self.values();
        let numbers = self.tokens.iter().filter(|it| it.is_number() && !it.is_quoted);
        let numbers = numbers.map(|token| token.text.as_str());
        numbers.filter(|it| it.len() > 1 && !values.contains(it)).unique().take(8).collect()
    }

    /// Whether it is a message itself that is to change, and not what leads to it.
    pub fn is_about_text(&self) -> bool {
        let values = self.values();
        // A message that is given twice is shown as it is and as it is to be.
        let is_restated =
            |phrase: &String| phrase.contains(' ') && self.prose.matches(phrase).count() > 1;
        self.says(ABOUT_TEXT)
            || self.phrases.iter().any(is_restated)
            || self.tokens.iter().any(|it| it.is_quoted && values.contains(&it.text.as_str()))
    }

    /// How surely the prompt means the definition called `name` as the thing to change, from 0 to 100.
    pub fn names(&self, name: &str) -> u32 {
        let weight = |(index, token): (usize, &Token)| {
            let opens = token.before.is_empty();
            let may_be_subject = opens && !locate::is_change_verb(&token.text)
                || is_subject(token)
                || is_listed(PREPOSITIONS, &token.before)
                || is_listed("has now in", &token.after) && !is_listed("the a an", &token.before);
            let weight: u32 = match token.is_marked {
                true if token.is_string => 20,
                true if is_listed(AHEAD_OF_MEANS, &token.before) => 50,
                true => 100,
                false if is_listed(SMALL_WORDS, name) => 10,
                false if may_be_subject && !is_listed(COMMON, name) => 75,
                false => 20,
            };
            // The subject tends to come first.
            weight - index.min(10) as u32
        };
        let mentions = self.tokens.iter().enumerate().filter(|(_, token)| token.is_name(name));
        let is_framed = self.frames.first().is_some_and(|it| it.function.as_deref() == Some(name));
        let words = plain::name_words(name);
        let is_spelled = words.len() > 1 && self.spelled.contains(&words.concat());
        // Two words may stand together by chance.
        let spelled = is_spelled.then_some(if words.len() > 2 { 70 } else { 55 });
        mentions.map(weight).chain(is_framed.then_some(70)).chain(spelled).max().unwrap_or(0)
    }

    /// Whether `name` occurs only as an ordinary word might.
    pub fn names_in_passing(&self, name: &str) -> bool {
        let mut mentions = self.tokens.iter().filter(|token| token.is_name(name)).peekable();
        mentions.peek().is_some() && mentions.all(|token| !token.is_marked && !is_subject(token))
    }

    /// The stems of the words that say what the code is about.
    pub fn stems(&self) -> Vec<String> {
        let words = self.tokens.iter().flat_map(|token| plain::name_words(&token.text));
        let telling = words.filter(|word| word.len() > 2 && !is_listed(COMMON, word));
        telling.map(|word| stem(&word)).unique().take(64).collect()
    }
}

fn is_subject(token: &Token) -> bool {
    is_listed(AHEAD_OF_SUBJECT, &token.before)
        || is_listed(BEHIND_SUBJECT, &token.after) && !is_listed("the a an", &token.before)
}

/// Whether `phrase` is only `name`, as `Cart.add()` is `add`.
pub fn is_own_name(phrase: &str, name: &str) -> bool {
    !phrase.contains(' ') && plain::words(phrase).last() == Some(name)
}

/// The start of a word, which its inflections share.
pub fn stem(word: &str) -> String {
    let endings = ["ing", "ed", "es", "s", "e"];
    let bare =
        endings.iter().find_map(|ending| word.strip_suffix(ending).filter(|it| it.len() > 2));
    bare.unwrap_or(word).chars().take(7).collect()
}

fn spelled(tokens: &[Token]) -> HashSet<String> {
    let is_plain = |token: &Token| !token.is_quoted && !is_listed(SMALL_WORDS, &token.text);
    let runs = (2..=4).flat_map(|length| tokens.windows(length));
    let runs = runs.filter(|run| run.iter().all(is_plain));
    runs.map(|run| run.iter().map(|token| token.text.to_lowercase()).collect()).collect()
}
