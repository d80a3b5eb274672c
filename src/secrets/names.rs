//! What a name says of the value that it is given.

use super::values::{Sign, is_scrambled, looks_generated};
use crate::plain::{is_listed, name_words};

/// A name with a word that ends in one of these is a secret's.
const STRONG_ENDINGS: &str = "secret token password passwords passwd passphrase passcode pass pwd \
    apikey apikeys accesskey secretkey privatekey authkey masterkey credential credentials";
/// Words that have such an ending by chance.
const OTHER_WORDS: &str = "bypass compass askpass overpass lowpass highpass multipass renderpass \
    subpass oldpwd pubkey publickey hotkey monkey";
const STRONG_WORDS: &str = "pw creds webhook psk";
/// Words that are strong after one of some others.
const PAIRS: [(&str, &str); 3] = [
    ("api access private signing encryption master license app auth secret", "key keys"),
    ("totp otp mfa wallet", "seed"),
    ("bw op", "session"),
];
/// Words that suggest a secret only as the last word, or for a value that looks generated.
const WEAK_WORDS: &str =
    "key secrets auth authorization bearer jwt pat pin salt pepper cookie mnemonic";
/// Words that suggest a secret only for a value that looks generated, as does one that ends in
/// `key`.
const FAINT_WORDS: &str = "keys tokens dsn sk seed private";
/// Words at the end of a name that say which of several it is, and nothing of its kind.
const STAGES: &str = "prod production live staging stage dev development test local qa old new \
    previous backup primary secondary v";
/// A name that ends in one of these tells where a secret is.
const PLACES: &str = "file path dir folder sock socket url uri endpoint host";
/// A name that ends in one of these tells about a secret, unless its value is plainly one.
const DESCRIPTIONS: &str = "port name user username email id type method mode algorithm alg length \
    len size limit count max min ttl expiry expires expiration lifetime in timeout seconds minutes \
    hours days ms enabled required header prefix field issuer audience version region store backend \
    provider helper command cmd env var";

/// How strongly `name` suggests that `value` is a secret.
pub fn sign(name: &str, value: &str) -> Option<Sign> {
    let mut words = name_words(name);
    words.iter_mut().filter(|word| is_listed(OTHER_WORDS, word)).for_each(String::clear);
    words.truncate(words.iter().rposition(|word| !is_listed(STAGES, word))? + 1);
    let last = words.last()?;
    let has = |list: &str| words.iter().any(|word| is_listed(list, word));
    let is_strong = |&at: &usize| {
        let (word, previous) = (&words[at], words[..at].last().map_or("", String::as_str));
        let is_pair = |&(first, second): &_| is_listed(second, word) && is_listed(first, previous);
        is_listed(STRONG_WORDS, word)
            || STRONG_ENDINGS.split(' ').any(|end| word.ends_with(end))
            || PAIRS.iter().any(is_pair)
    };
    let strong = (0..words.len()).rfind(is_strong);
    let ends_strong = strong == Some(words.len() - 1);
    let is_likely_amount = value.len() < 8 || value.ends_with("00");
    let is_amount =
        value.parse::<u32>().is_ok() && (!ends_strong && is_likely_amount || has("max min num"));
    let is_generated = looks_generated(value);
    let only_describes = is_listed(PLACES, last)
        || is_listed(DESCRIPTIONS, last) && !(strong.is_some() && is_scrambled(value));
    // A webhook's address is all that it takes to use it, and a vault's secret id is a password.
    let is_exception = is_generated && (has("webhook") || has("secret") && last == "id");
    if name == "PWD" || only_describes && !is_exception || is_amount && last != "pin" {
        None
    } else if strong.is_some() {
        Some(if ends_strong { Sign::Strong } else { Sign::Weak })
    } else if has("public publishable") {
        None
    } else {
        let hints = has(WEAK_WORDS) || has(FAINT_WORDS) || last.ends_with("key");
        (is_listed(WEAK_WORDS, last) || hints && is_generated).then_some(Sign::Weak)
    }
}

/// Whether some value would be a secret under `name`.
pub fn may_name_secret(name: &str) -> bool {
    sign(name, "q7Zp1Lx9Vb3Nm8Rt").is_some()
}
