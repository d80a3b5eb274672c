//! What the wording of a prompt shows, with no look at the project.

use std::ops::Range;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::fences::{is_fence, unfenced};
use crate::plain::{self, is_listed};

const MOST_WORDS: usize = 200;
/// A plain word beside one of these is a name from the code.
const KINDS_OF_SYMBOL: &str =
    "function method class struct enum trait interface constant def fn func";
const KINDS_OF_FILE: &str = "module file script package";
const CHANGE_VERBS: &str = "add bump change convert correct create delete edit fix implement make \
    modify move refactor remove rename replace rewrite set update write";
/// These open a question only at the start of a sentence, and elsewhere go on with a statement.
const OPENING_WORDS: &str = "which who is are does did";
const QUESTION_WORDS: &str = "what why how explain describe review \
    summarise summarize show list tell read look find check compare analyse analyze run";
/// A polite request with one of these asks for an answer, and for no change.
const TALKING_VERBS: &str = "think know see say help understand suggest recommend point walk \
    clarify confirm verify search locate take go be like prefer agree expect consider count outline";
/// A word after one of these begins a clause.
const CONNECTIVES: &str = "and then please you also now";
/// A word with one of these is taken for a file's name, even if there is no such file yet.
const EXTENSIONS: &str = "c cc cfg conf cpp cs css csv go h hpp html ini java js json jsx kt lua md \
    mjs php py rb rs sh sql swift toml ts tsx txt vue xml yaml yml";

/// A word of a prompt, with what its spelling and its neighbours say of it.
pub struct Word<'a> {
    /// The word, which may have dots, slashes and hyphens in it.
    pub text: &'a str,
    /// Whether it is written or introduced as a name from the code.
    pub is_symbol: bool,
    /// Whether it is written or introduced as the name of a module.
    pub may_be_module: bool,
    /// Whether it follows "the" or "a", as an ordinary noun does.
    pub has_article: bool,
}

impl<'a> Word<'a> {
    /// The names in the word, such as `Cart` and `add` in `Cart.add`.
    pub fn parts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.text.split('.').filter(|part| part.len() > 2 && !part.contains(['/', '-']))
    }
}

/// The first words of `task` that are over two characters long.
pub fn words(task: &str) -> Vec<Word<'_>> {
    let runs = plain::runs(task.as_bytes(), |byte| {
        byte.is_ascii_alphanumeric() || b"_./-".contains(&byte)
    });
    let spans = runs.map(|run| (run.start, task[run].trim_end_matches(['.', '-'])));
    let spans = Vec::from_iter(spans.filter(|(_, text)| !text.is_empty()).take(2 * MOST_WORDS + 1));
    let mut words = Vec::new();
    for (index, &(start, text)) in spans.iter().enumerate().filter(|(_, (_, text))| text.len() > 2)
    {
        let (ahead, behind) = (&task[..start], &task[start + text.len()..]);
        let neighbour = |index: usize| spans.get(index).map_or("", |(_, text)| text).to_lowercase();
        let (before, after) = (neighbour(index.wrapping_sub(1)), neighbour(index + 1));
        let is_beside = |kinds| is_listed(kinds, &before) || is_listed(kinds, &after);
        let opens_sentence =
            index == 0 || ahead.trim_end_matches(' ').ends_with(['.', '!', '?', '\n']);
        let has_capital = text[usize::from(opens_sentence)..].contains(char::is_uppercase);
        let is_marked =
            ahead.ends_with('`') || text.contains(['_', '.']) || behind.starts_with("::");
        let is_in_code = behind.starts_with('(') || ahead.ends_with("::");
        let is_place = text.contains('/') || before == "in";
        words.push(Word {
            text,
            is_symbol: is_marked || has_capital || is_in_code || is_beside(KINDS_OF_SYMBOL),
            may_be_module: is_marked || is_place || is_beside(KINDS_OF_FILE),
            has_article: is_listed("the a an", &before),
        });
    }
    words.truncate(MOST_WORDS);
    words
}

pub fn is_change_verb(word: &str) -> bool {
    is_listed(CHANGE_VERBS, &word.to_lowercase())
}

/// Whether `word` says what the name beside it is, as "function" does.
pub fn is_kind_of_symbol(word: &str) -> bool {
    is_listed(KINDS_OF_SYMBOL, word)
}

/// The start of `task` without its fenced blocks.
pub fn prose(task: &str) -> String {
    unfenced(&plain::clip(task, 64 << 10)).filter(|line| !is_fence(line)).collect()
}

/// Where the quotations are in `prose`, without their marks.
pub fn quotations(prose: &str) -> impl Iterator<Item = Range<usize>> {
    static QUOTATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"(?:^|[^\w])(?:'([^'\n]*)'|"([^"\n]*)"|`([^`\n]+)`|“([^”\n]+)”|‘([^’\n]+)’)"#)
            .ok()
    });
    let found = QUOTATION.iter().flat_map(|quotation| quotation.captures_iter(prose));
    found.filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range()))
}

/// `prose` in lower case, with a letter in place of each quotation, whose signs and verbs are not the user's.
fn own_words(prose: &str) -> String {
    let (mut own, mut start) = (String::new(), 0);
    for quotation in quotations(prose) {
        own.extend([&prose[start..quotation.start], "x"]);
        start = quotation.end;
    }
    (own + &prose[start..]).to_lowercase()
}

/// Whether `prose` asks only for an answer. In doubt it does not.
pub fn is_question(prose: &str) -> bool {
    let lower = own_words(prose);
    let mut sentences = lower.split(['!', '\n']).flat_map(|part| part.split(". "));
    let is_opened = sentences.any(|sentence| {
        let placed = sentence.trim().strip_prefix("in ").and_then(|it| it.split_once(", "));
        is_listed(
            OPENING_WORDS,
            plain::first_word(placed.map_or(sentence, |(_, rest)| rest).trim()).0,
        )
    });
    let (mut openers, mut asks_for_more) = (Vec::<&str>::new(), false);
    for clause in lower.split([',', ';', ':', '!', '?', '\n']).flat_map(|part| part.split(". ")) {
        let mut previous = None;
        let is_addressed =
            ["can you", "could you", "would you", "will you"].iter().any(|it| clause.contains(it));
        for word in clause.split_whitespace() {
            // In "check should take a path", the first word is a name.
            if is_listed("should must returns raises fails crashes gives", word) {
                openers.pop_if(|opener| {
                    Some(*opener) == previous && !is_listed("what why how", opener)
                });
            }
            if previous.is_none_or(|it| is_listed(CONNECTIVES, it) && (it != "you" || is_addressed))
            {
                openers.push(word);
            }
            // In "look at a.py and double the limit", the second verb is the request.
            asks_for_more |= matches!(previous, Some("and" | "then"))
                && word.chars().all(char::is_alphabetic)
                && ![QUESTION_WORDS, OPENING_WORDS, CONNECTIVES, "the its say"]
                    .iter()
                    .any(|list| is_listed(list, word));
            previous = Some(word);
        }
    }
    let has = |list: &str, chinese: &[&str]| {
        openers.iter().any(|word| is_listed(list, word))
            || chinese.iter().any(|sign| lower.contains(sign))
    };
    !is_polite_request(prose)
        && !has(CHANGE_VERBS, &["修改", "改成", "改为", "修复", "添加", "删除", "重命名"])
        && (lower.contains('？')
            || lower.split_whitespace().any(|word| word.len() > 1 && word.ends_with('?'))
            || lower.trim_end().ends_with('?')
            || !asks_for_more && (is_opened || has(QUESTION_WORDS, &["什么", "解释", "吗"])))
}

/// Whether `prose` asks for work in the form of a question, as in "could you lower …" or "would you mind renaming …".
pub fn is_polite_request(prose: &str) -> bool {
    let lower = own_words(prose);
    let words = Vec::from_iter(plain::words(&lower).take(MOST_WORDS));
    let is_about_words = |verb: &str| {
        let stem = verb.strip_suffix("ing").unwrap_or(verb);
        let forms = [verb.to_owned(), stem.into(), format!("{stem}e")];
        forms.iter().any(|form| is_listed(QUESTION_WORDS, form) || is_listed(TALKING_VERBS, form))
    };
    let is_work = |rest: &[&str]| {
        let is_filler =
            |word: &&str| is_listed("please mind just also kindly maybe quickly you we", word);
        match &rest[rest.iter().take_while(|word| is_filler(word)).count()..] {
            ["give", "me" | "us", ..] | [] => false,
            [verb, ..] => !is_about_words(verb),
        }
    };
    (0..words.len()).any(|start| match &words[start..] {
        ["any", "chance", "you" | "we", "can" | "could", rest @ ..]
        | ["be", "possible", "to", rest @ ..]
        | ["why", "don", "t", "you" | "we", rest @ ..] => is_work(rest),
        ["could", subject, "also", rest @ ..] if *subject != "i" => is_work(rest),
        [modal, "you" | "we", rest @ ..] if is_listed("can could would will", modal) => {
            is_work(rest)
                && (start == 0 || !is_listed("how why what which where when", words[start - 1]))
        }
        _ => false,
    })
}

/// The names from the code in `words`, each once.
pub fn symbol_names<'a>(words: &[Word<'a>]) -> Vec<&'a str> {
    let symbols = words.iter().filter(|word| word.is_symbol && !is_file_name(word.text));
    symbols.flat_map(Word::parts).unique().collect()
}

/// Whether `word` looks like the name of a file, even if there is no such file.
pub fn is_file_name(word: &str) -> bool {
    let Some((stem, extension)) = word.rsplit_once('.') else { return false };
    let is_product = extension == "js" && stem.starts_with(char::is_uppercase);
    match stem {
        "" => ["ignore", "rc", "config", "attributes"].iter().any(|end| extension.ends_with(end)),
        _ => is_listed(EXTENSIONS, extension) && !is_product,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_from_the_code_is_told_from_a_plain_word() {
        let task =
            "Make `echo` call flush() as Cart.add does. Keep max_len, and the parse function.";
        let symbols = words(task).into_iter().filter(|word| word.is_symbol);
        let names = Vec::from_iter(symbols.flat_map(|word| word.parts()));
        assert_eq!(names, ["echo", "flush", "Cart", "add", "max_len", "parse"]);
    }

    #[test]
    fn a_question_is_told_from_a_request_for_a_change() {
        for question in [
            "What is the timeout in a.py? Do not change anything.",
            "explain a.py",
            "Read a.py and b.py, and tell me what differs",
            "How do I fix a.py?",
            "In a.py, why is it slow",
            "a.py 是做什么的",
            "Could you give me an overview of a.py?",
            "In a.py, which function parses dates",
            "Could you please give me an overview of a.py?",
            "Can someone please explain parse?",
            "Would it be possible to explain parse?",
            "Can parse also return None?",
        ] {
            assert!(is_question(question), "{question}");
        }
        for request in [
            "Can you fix a.py?",
            "Read a.py and remove the loop",
            "Could you give `Limiter` a clear method?",
            "Hi, could `escape` also turn tabs into blanks?",
            "After the URL, append \". Is it mounted?\"",
            "micros(1) gives 100, which is ten times too small",
            "The error does not tell you what was passed",
            "ANSI misses [?25l, so allow a ? after the bracket",
            "Why don't you guard parse against None?",
            "find should take a path",
            "parse drops the last line and is slow",
            "Find the timeout in a.py and double it",
            "When the list is empty, average in a.py should return 0.",
            "把 a.py 的超时改成 5，可以吗",
        ] {
            assert!(!is_question(request), "{request}");
        }
    }

    #[test]
    fn piped_text_is_no_part_of_the_prose() {
        assert_eq!(prose("fix it\n````\na.py\n```\nb.py\n````\nnow"), "fix it\nnow");
    }
}
