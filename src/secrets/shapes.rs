//! Secrets that are known by their look alone: vendors' tokens, a password in an address, and a
//! generated value that is assigned to a secret's name.
//!
//! None of these takes in a space or a character that a shell obeys, so a mask hides no command.

use std::ops::Range;

use leakguard::{Detector, detectors};
use memchr::memmem;

use super::fields::name_before;
use super::is_word_byte;
use super::names::sign;
use super::values::{self, Sign, is_no_secret, is_scrambled, looks_random};
use crate::plain::runs;

const DETECTORS: [&dyn Detector; 8] = [
    &detectors::AwsAccessKey,
    &detectors::DiscordToken,
    &detectors::GitHubToken,
    &detectors::GoogleApiKey,
    &detectors::OpenAiKey,
    &detectors::SlackToken,
    &detectors::StripeKey,
    &detectors::TelegramToken,
];
/// How the tokens of vendors that `leakguard` does not know start.
const PREFIXES: &str = "hf_ glpat- gldt- glrt- glptt- npm_ pypi- rubygems_ dckr_pat_ gsk_ xai- pplx- \
    r8_ nvapi- tvly- SG. whsec_ xapp- shpat_ shpss_ dop_v1_ hvs. lin_api_ ntn_ sbp_ sntrys_ glsa_ \
    dp.pt. PMAK- ATATT3 GOCSPX- ya29. AGE-SECRET-KEY-";
const SHORTEST_TOKEN: usize = 18;
/// What follows one of [`PREFIXES`] has at least this many bytes.
const SHORTEST_BODY: usize = 20;
/// The most `eyJ` in a word that is checked for a JWT. A JWT has two of `eyJ`. Its detector reads
/// the rest of the word again for each that it meets.
const MAX_JWT_STARTS: usize = 8;
/// The shortest value outside `NAME=value`, as other forms of assignment are common in code.
const SHORTEST_VALUE: usize = 16;
const SCHEMES: [&str; 4] = ["Bearer ", "bearer ", "uthorization: Basic ", "uthorization: token "];
/// What follows `user:password` in an address of Go's MySQL driver, which has no scheme.
pub const DSN_HOST: &str = "@tcp(";

/// Where `text` has a secret of one of these shapes.
pub fn find(text: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let is_token_byte = |byte| is_word_byte(byte) || matches!(byte, b'-' | b'.' | b':');
    for word in runs(text, is_token_byte).filter(|word| word.len() >= SHORTEST_TOKEN) {
        let is_escaped = text[..word.start].ends_with(b"\\") && b"nrt".contains(&text[word.start]);
        let start = word.start + usize::from(is_escaped);
        let word = String::from_utf8_lossy(&text[start..word.end]);
        found.extend(tokens(&word).map(|token| start + token.start..start + token.end));
    }
    let is_real = |place: &Range<usize>| {
        str::from_utf8(&text[place.clone()]).is_ok_and(values::is_real_password)
    };
    found.extend(passwords(text).filter(is_real));
    for scheme in SCHEMES {
        let values =
            memmem::find_iter(text, scheme).map(|at| value_at(text, at + scheme.len(), b"="));
        found.extend(values.filter(|value| is_plainly_secret(text, value)));
    }
    let mut end = 0;
    for at in memchr::memchr2_iter(b'=', b':', text) {
        if at >= end {
            found.extend(assigned(text, at, &mut end));
        }
    }
    found
}

/// Where `word` holds a vendor's token.
fn tokens(word: &str) -> impl Iterator<Item = Range<usize>> {
    let mut hits = Vec::new();
    // Most long words are names in code, and no token is all lower-case words.
    if !is_plain_name(word) {
        for detector in DETECTORS {
            detector.detect(word, &mut hits);
        }
        if word.matches("eyJ").count() <= MAX_JWT_STARTS {
            detectors::Jwt.detect(word, &mut hits);
        }
    }
    let detected = hits.into_iter().map(|hit| hit.start..hit.end).filter(|token| {
        // Stripe's `pk_` keys are published in web pages.
        word.get(token.clone())
            .is_some_and(|token| !is_plain_name(token) && !token.starts_with("pk_"))
    });
    let prefixed = runs(word.as_bytes(), |byte| byte != b':').filter_map(|part| {
        let token = word[part.clone()].trim_end_matches('.');
        let body = PREFIXES.split(' ').find_map(|prefix| token.strip_prefix(prefix))?;
        let is_dense = |part: &str| part.len() >= 30 || values::has_many_capitals(part);
        let is_generated = body.len() >= SHORTEST_BODY
            && (looks_random(body.as_bytes()) || body.split(['-', '_', '.']).any(is_dense));
        is_generated.then_some(part.start..part.start + token.len())
    });
    detected.chain(prefixed)
}

/// Whether `word` is an ordinary name, such as `sk-fading-circle-wrapper-2` or
/// `xoxb-your-token-here`.
fn is_plain_name(word: &str) -> bool {
    word.split(['-', '_', '.', ':']).all(|part| {
        part.len() <= 2 || part.len() < 16 && part.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

/// Where the addresses in `text` have a password, be it real or not.
pub fn passwords(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let is_login_byte = |byte: &&u8| is_word_byte(**byte) || b"-.~%+=!*^:@".contains(byte);
    let in_urls = memmem::find_iter(text, "://").filter_map(move |at| {
        let login = &text[at + 3..][..text[at + 3..].iter().take_while(is_login_byte).count()];
        let end = memchr::memrchr(b'@', login)?;
        Some(at + 4 + memchr::memchr(b':', &login[..end])?..at + 3 + end)
    });
    let in_others = memmem::find_iter(text, DSN_HOST).filter_map(move |end| {
        let start = end - text[..end].iter().rev().take_while(is_login_byte).count();
        Some(start + memchr::memrchr(b':', &text[start..end])? + 1..end)
    });
    in_urls.chain(in_others)
}

/// The secret that the `=` or `:` at `at` assigns, if it is one. `end` says how far that has read.
fn assigned(text: &[u8], at: usize, end: &mut usize) -> Option<Range<usize>> {
    let gap = text[at + 1..].iter().take(8).take_while(|byte| b" \t\"'\\>".contains(byte)).count();
    let start = at + 1 + gap;
    // Up to the next `=` at first, since `a.txt:1:NAME=value` has another name there.
    let first = Some(value_at(text, start, b"")).filter(|value| value.len() >= 10)?;
    let name = name_before(text, at - usize::from(text[..at].ends_with(b":") && text[at] == b'='))?;
    let first = String::from_utf8_lossy(&text[first]);
    let is_random = looks_random(first.as_bytes());
    let sign = (is_random || is_scrambled(&first)).then(|| sign(name, &first))??;
    let value = value_at(text, start, b"=");
    *end = value.end;
    // As `env` prints it or a script sets it.
    let is_variable = text[..at].ends_with(name.as_bytes())
        && matches!(text[at..start], [b'='] | [b'=', b'"' | b'\''])
        && !name.contains(char::is_lowercase)
        && text.get(value.end).is_none_or(|next| b" \t\r\n\"'\\;".contains(next));
    let is_secret = is_variable && is_random && !is_no_secret(&first)
        || sign == Sign::Strong && is_plainly_secret(text, &value);
    is_secret.then_some(value)
}

/// The bytes from `start` on that a generated value may have, with `others` among them.
fn value_at(text: &[u8], start: usize, others: &[u8]) -> Range<usize> {
    let belongs =
        |byte: &&u8| is_word_byte(**byte) || b"+/.~-".contains(byte) || others.contains(byte);
    start..start + text[start..].iter().take_while(belongs).count()
}

/// Whether `value` is long and random, and no part of an expression.
fn is_plainly_secret(text: &[u8], value: &Range<usize>) -> bool {
    let literal = String::from_utf8_lossy(&text[value.clone()]);
    literal.len() >= SHORTEST_VALUE
        && text.get(value.end).is_none_or(|next| b" \t\r\n\"'`\\;,&)}]".contains(next))
        && is_scrambled(&literal)
        && !is_no_secret(&literal)
}
