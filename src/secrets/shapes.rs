//! Secrets that are known by their look alone: vendors' tokens, a password in an address, and a
//! generated value that is assigned to a secret's name.
//!
//! None of these takes in a space or a character that a shell obeys, so a mask hides no command.

use std::ops::Range;

use leakguard::Detector;
use leakguard::detectors::{
    AwsAccessKey, DiscordToken, GitHubToken, GoogleApiKey, Jwt, OpenAiKey, SlackToken, StripeKey,
    TelegramToken,
};
use memchr::memmem;

use super::variables::{is_real_password, is_secret, looks_random};
use super::{is_word_byte, runs, starts_word};

const DETECTORS: [&dyn Detector; 8] = [
    &AwsAccessKey,
    &DiscordToken,
    &GitHubToken,
    &GoogleApiKey,
    &OpenAiKey,
    &SlackToken,
    &StripeKey,
    &TelegramToken,
];
/// How the tokens of vendors that `leakguard` does not know start.
const PREFIXES: &str = "hf_ glpat- gldt- glrt- glptt- npm_ pypi- rubygems_ dckr_pat_ gsk_ xai- pplx- \
    r8_ nvapi- tvly- SG. whsec_ xapp- shpat_ shpss_ dop_v1_ hvs. lin_api_ ntn_ sbp_ sntrys_ glsa_ \
    dp.pt. PMAK- ATATT3 GOCSPX- ya29. AGE-SECRET-KEY-";
const SHORTEST_TOKEN: usize = 18;
/// What follows one of [`PREFIXES`] has at least this many bytes.
const SHORTEST_BODY: usize = 20;
/// A JWT has two of `eyJ`. Its detector reads the rest of the word again for each that it meets.
const MOST_JWT_STARTS: usize = 8;
const LONGEST_NAME: usize = 100;

pub fn find(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let is_token_byte = |byte| is_word_byte(byte) || matches!(byte, b'-' | b'.' | b':');
    for word in runs(text, is_token_byte).filter(|word| word.len() >= SHORTEST_TOKEN) {
        let is_escaped = text[..word.start].ends_with(b"\\") && b"nrt".contains(&text[word.start]);
        let start = word.start + usize::from(is_escaped);
        let word = String::from_utf8_lossy(&text[start..word.end]);
        found.extend(tokens(&word).map(|token| start + token.start..start + token.end));
    }
    found.extend(memmem::find_iter(text, "://").filter_map(|at| url_password(text, at + 3)));
    let mut end = 0;
    for equals in memchr::memchr_iter(b'=', text) {
        if equals >= end
            && let Some((name, value)) = assignment(text, equals)
        {
            end = value.end;
            let is_whole = text.get(end).is_none_or(|next| b" \t\r\n\"'\\;".contains(next));
            let literal = String::from_utf8_lossy(&text[value.clone()]);
            if is_whole && looks_random(literal.as_bytes()) && is_secret(name, &literal) {
                found.push(value);
            }
        }
    }
    found
}

fn tokens(word: &str) -> impl Iterator<Item = Range<usize>> {
    let mut hits = Vec::new();
    // Most long words are names in code, and no token is all lower-case words.
    if !is_plain_name(word) {
        for detector in DETECTORS {
            detector.detect(word, &mut hits);
        }
        if word.matches("eyJ").count() <= MOST_JWT_STARTS {
            Jwt.detect(word, &mut hits);
        }
    }
    let detected = hits.into_iter().map(|hit| hit.start..hit.end).filter(|token| {
        // Stripe's `pk_` keys are published in web pages.
        word.get(token.clone()).is_some_and(|it| !is_plain_name(it) && !it.starts_with("pk_"))
    });
    let prefixed = runs(word.as_bytes(), |byte| byte != b':').filter_map(|part| {
        let token = word[part.clone()].trim_end_matches('.');
        let body = PREFIXES.split(' ').find_map(|prefix| token.strip_prefix(prefix))?;
        let is_generated = body.len() >= SHORTEST_BODY
            && (looks_random(body.as_bytes())
                || body.split(['-', '_', '.']).any(is_long_and_mixed));
        is_generated.then_some(part.start..part.start + token.len())
    });
    detected.chain(prefixed)
}

/// Such as `sk-fading-circle-wrapper-2` or `xoxb-your-token-here`.
fn is_plain_name(word: &str) -> bool {
    word.split(['-', '_', '.', ':']).all(|part| {
        part.len() <= 2 || part.len() < 16 && part.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

/// Whether `part` is too long for a word, and has more capitals than a name in camel case.
fn is_long_and_mixed(part: &str) -> bool {
    let capitals = part.bytes().filter(u8::is_ascii_uppercase).count();
    part.len() >= 30 || part.len() >= 12 && (part.len() / 3..part.len()).contains(&capitals)
}

/// The password of the address whose `user:password@` would begin at `start`.
fn url_password(text: &[u8], start: usize) -> Option<Range<usize>> {
    let is_login_byte = |byte: &&u8| is_word_byte(**byte) || b"-.~%+=!*^:@".contains(byte);
    let login = &text[start..start + text[start..].iter().take_while(is_login_byte).count()];
    let end = memchr::memrchr(b'@', login)?;
    let from = memchr::memchr(b':', &login[..end])? + 1;
    is_real_password(str::from_utf8(&login[from..end]).ok()?).then_some(start + from..start + end)
}

/// The name and the value of `NAME=value`, as `env` prints it or a script sets it.
fn assignment(text: &[u8], equals: usize) -> Option<(&str, Range<usize>)> {
    let is_name_byte = |byte: &&u8| is_word_byte(**byte) && !byte.is_ascii_lowercase();
    let length = text[..equals].iter().rev().take(LONGEST_NAME).take_while(is_name_byte).count();
    if length == 0 || !starts_word(text, equals - length) {
        return None;
    }
    let start = equals + 1 + usize::from(matches!(text.get(equals + 1), Some(b'"' | b'\'')));
    let is_value_byte = |byte: &&u8| is_word_byte(**byte) || b"+/=.~-".contains(byte);
    let end = start + text[start..].iter().take_while(is_value_byte).count();
    Some((str::from_utf8(&text[equals - length..equals]).ok()?, start..end))
}
