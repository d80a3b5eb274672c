//! What the look of a value says of it.

use std::path::Path;

use crate::plain::{is_listed, name_words, runs};

/// The shortest value that is masked everywhere. A shorter one may well be part of any text.
const SHORTEST: usize = 8;
/// Letters alone are taken for a word up to this length, and digits alone for a number.
const LONGEST_WORD: usize = 15;
const LONGEST_NUMBER: usize = 11;
/// Values that switch something on or off.
const SWITCHES: &str = "true false yes no on off none null 0 1";
/// What stand-ins such as `your-api-key` are made of.
const PLACEHOLDERS: &str = "a api app access auth change db default dev dummy example fake here key \
    local me my no not needed pass password replace required secret str string test token your";

/// How strongly a name suggests that its value is a secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    /// Such as `DB_PASSWORD`.
    Strong,
    /// Such as `STRIPE_KEY`, but also `SORT_KEY` and `PASSWORD_HASHER`.
    Weak,
}

/// Whether `value` is empty, a switch, a file's path or a reference to another variable.
pub fn is_no_secret(value: &str) -> bool {
    let is_reference = value.strip_prefix('$').is_some_and(|rest| {
        rest.starts_with(['{', '('])
            || rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    let is_from_root = value.strip_prefix('/').is_some_and(|rest| {
        let top = rest.split('/').next().unwrap_or(rest);
        rest.contains(['/', '.']) && top.split(['.', '-', '_']).all(is_word)
            || Path::new(value).exists()
    });
    let is_path = ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || [".json", ".pem", ".key", ".p12"].iter().any(|end| value.ends_with(end))
        || is_from_root;
    value.is_empty() || is_listed(SWITCHES, &value.to_lowercase()) || is_reference || is_path
}

/// Whether other text may well have `value` in it for reasons of its own.
pub fn is_ordinary(value: &str, sign: Sign) -> bool {
    value.len() < SHORTEST
        || is_word(value)
        || value.len() <= LONGEST_NUMBER && value.bytes().all(|byte| byte.is_ascii_digit())
        || value.bytes().all(|byte| byte == value.as_bytes()[0] && !byte.is_ascii_alphabetic())
        || is_placeholder(value)
        || sign == Sign::Weak && value.len() <= LONGEST_WORD && value.split(JOINS).all(is_word)
}

const JOINS: [char; 4] = ['-', '_', '.', ' '];

pub fn is_placeholder(value: &str) -> bool {
    value.split(JOINS).all(|part| is_listed(PLACEHOLDERS, &part.to_lowercase()))
}

fn is_word(word: &str) -> bool {
    let mut rest = word.bytes().skip(1);
    word.len() <= LONGEST_WORD
        && word.bytes().all(|byte| byte.is_ascii_alphabetic())
        && word.split(is_vowel).all(|run| run.len() < 5)
        && (rest.clone().all(|byte| byte.is_ascii_lowercase())
            || rest.all(|byte| byte.is_ascii_uppercase()))
}

fn is_vowel(letter: char) -> bool {
    "aeiouyAEIOUY".contains(letter)
}

/// Whether `value` reads as a name or a phrase, such as `DATABASE_URL` or `oauth2-clientSecret`.
pub fn is_wording(value: &str) -> bool {
    let has_inner_digit =
        |[one, next]: &[u8; 2]| one.is_ascii_digit() && next.is_ascii_alphabetic();
    !looks_generated(value)
        && !value.as_bytes().array_windows().any(has_inner_digit)
        && name_words(value).iter().all(|word| is_word(word) || !word.is_ascii())
}

/// Whether `text` has a long run of letters and digits mixed, as generated keys do and names do not.
pub fn looks_random(text: &[u8]) -> bool {
    runs(text, |byte| byte.is_ascii_alphanumeric()).map(|run| &text[run]).any(|run| {
        run.len() >= 10
            && run.iter().filter(|byte| byte.is_ascii_digit()).count() >= 2
            && run.iter().any(u8::is_ascii_alphabetic)
    })
}

/// Whether `value` looks random, also if it comes in short groups or has no digits.
pub fn looks_generated(value: &str) -> bool {
    let parts = || value.split(|letter: char| !letter.is_ascii_alphanumeric());
    let is_mixed = |part: &&str| {
        part.contains(|letter: char| letter.is_ascii_digit()) && part.contains(char::is_alphabetic)
    };
    // A date such as `2024-01-01T10:00:00Z` has two mixed parts, but letters of one case.
    let has_both_cases = value.contains(char::is_lowercase) && value.contains(char::is_uppercase);
    let is_grouped = || parts().filter(is_mixed).count() + usize::from(has_both_cases) >= 3;
    looks_random(value.as_bytes())
        || parts().any(has_many_capitals)
        || value.len() >= 12 && !value.contains([' ', '/']) && is_grouped()
}

/// Whether `part` is long, and has more capitals than a name in camel case.
pub fn has_many_capitals(part: &str) -> bool {
    let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
    let has_small = part.bytes().any(|byte| byte.is_ascii_lowercase());
    part.len() >= 12 && capitals >= part.len() / 3 && has_small
}

/// Whether `value` looks generated, and is no name with numbers in it such as `base64Url256Encoder`.
pub fn is_scrambled(value: &str) -> bool {
    let is_sayable = |run: &&str| {
        run.len() >= 3 && run.contains(is_vowel) && run.split(is_vowel).all(|part| part.len() < 4)
    };
    let is_name = || {
        let small = value.split(|letter: char| !letter.is_ascii_lowercase());
        let in_words: usize = small.filter(is_sayable).map(|run| run.len() + 1).sum();
        let numbers = runs(value.as_bytes(), |byte| byte.is_ascii_digit()).count();
        in_words * 2 >= value.len() && numbers <= 3
    };
    looks_generated(value) && !is_name()
}

/// Whether a password in an address is one that somebody chose, and no word or template.
pub fn is_real_password(password: &str) -> bool {
    !is_ordinary(password, Sign::Weak) && !is_no_secret(password)
}
