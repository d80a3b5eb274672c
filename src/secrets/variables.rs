//! Which values are secrets, going by the names that they have and by how they look.

use std::path::Path;

use percent_encoding::percent_decode_str;

use super::{runs, shapes};
use crate::plain::among;

/// A shorter value may well be part of any text.
const SHORTEST: usize = 8;
/// Letters alone are taken for a word up to this length, and digits alone for a number.
const LONGEST_WORD: usize = 15;
const LONGEST_NUMBER: usize = 11;
/// A name with a word that ends in one of these is a secret's.
const STRONG_ENDINGS: &str = "secret token password passwd passphrase apikey accesskey secretkey \
    privatekey credential credentials sshpass";
const STRONG_WORDS: &str = "pass pwd pw creds webhook";
/// These say so only as the last word, or of a value that looks random.
const WEAK_WORDS: &str = "key keys secrets tokens auth authorization bearer jwt pat pin salt pepper \
    cookie mnemonic dsn";
/// What makes `key` a strong word when it comes before it.
const KINDS_OF_KEY: &str = "api access private signing encryption master license app";
/// A name that ends in one of these tells about a secret, and does not hold one.
const DESCRIPTIONS: &str = "file path dir folder sock socket url uri endpoint host port name user \
    username email id type method mode algorithm alg length len size limit count max min ttl \
    expiry expires expiration lifetime in timeout seconds minutes hours days ms enabled required \
    header prefix field issuer audience version region store backend provider helper command cmd \
    env var";
/// Values that switch something on or off.
const SWITCHES: &str = "true false yes no on off none null 0 1";
/// What stand-ins such as `your-api-key` are made of.
const PLACEHOLDERS: &str = "a api app access auth change db default dev dummy example fake here key \
    local me my no not needed pass password replace required secret test token your";

/// A value that is to be masked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secret {
    Anywhere(String),
    /// It is short or an ordinary word, so it is masked only where it follows its name.
    Beside {
        name: String,
        value: String,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// Such as `DB_PASSWORD`.
    Strong,
    /// Such as `STRIPE_KEY`, but also `SORT_KEY` and `PASSWORD_HASHER`.
    Weak,
}

impl Secret {
    /// For a value that is known to be a key. A stand-in, for a server that takes any, gives none.
    pub fn of_key(value: &str) -> Vec<Self> {
        let value = value.trim();
        if is_ordinary(value, Sign::Strong) {
            return Vec::new();
        }
        let quoted = serde_json::Value::from(value).to_string();
        let lines = value.lines().map(str::trim).filter(|line| !is_ordinary(line, Sign::Strong));
        // Code that reads a private key has the lines around it too.
        let lines = lines.filter(|line| !line.starts_with("-----"));
        let spellings = [value, &quoted[1..quoted.len() - 1]].into_iter().chain(lines);
        spellings.map(|spelling| Self::Anywhere(spelling.into())).collect()
    }

    /// The value, if `name` says that it is a secret, and the secrets that are written inside it.
    pub fn of_variable(name: &str, value: &str) -> Vec<Self> {
        [Self::named(name, value), Self::within(value)].concat()
    }

    /// Those among a program's arguments: `--token VALUE`, `NAME=VALUE`, headers and addresses.
    pub fn of_arguments(arguments: &[String]) -> Vec<Self> {
        let mut found = Vec::from_iter(arguments.iter().flat_map(|word| Self::within(word)));
        for [flag, value] in arguments.array_windows() {
            if flag.starts_with('-') && !flag.contains('=') && !value.starts_with('-') {
                found.extend(Self::named(flag, value));
            }
        }
        for (name, value) in arguments.iter().filter_map(|word| word.split_once([':', '='])) {
            if !name.contains(' ') && !value.starts_with("//") {
                found.extend(Self::named(name, value));
            }
        }
        found
    }

    /// Those in the address of a server, which may also have a token for a part of its path.
    pub fn of_address(address: &str) -> Vec<Self> {
        let parts = address.split(['/', '?']).skip(3);
        let tokens = parts.filter(|part| part.len() >= 24 && looks_random(part.as_bytes()));
        tokens.flat_map(Self::of_key).chain(Self::within(address)).collect()
    }

    fn named(name: &str, value: &str) -> Vec<Self> {
        let value = value.trim();
        let value = ["Bearer ", "bearer ", "Basic ", "Token ", "token "]
            .iter()
            .find_map(|scheme| value.strip_prefix(scheme))
            .unwrap_or(value);
        match sign(name, value) {
            Some(_) if is_no_secret(value) => Vec::new(),
            Some(sign) => Self::beside_or_anywhere(name, value, sign),
            None => Vec::new(),
        }
    }

    fn beside_or_anywhere(name: &str, value: &str, sign: Sign) -> Vec<Self> {
        match is_ordinary(value, sign) {
            true => vec![Self::Beside { name: name.into(), value: value.into() }],
            false => Self::of_key(value),
        }
    }

    /// Passwords in addresses, the fields of a query or a connection string, and known shapes.
    fn within(text: &str) -> Vec<Self> {
        let mut found = Vec::new();
        for word in text.split_whitespace() {
            let Some((login, _)) = word.split_once("://").and_then(|url| url.1.rsplit_once('@'))
            else {
                continue;
            };
            match login.split_once(':') {
                Some((user, password)) if !user.contains('/') && !is_port_and_path(password) => {
                    let name = format!("://{user}");
                    for spelling in [password, &percent_decode_str(password).decode_utf8_lossy()] {
                        // The user's name is no secret, and is often the project's too.
                        if spelling == user {
                            found.push(Self::Beside { name: name.clone(), value: user.into() });
                        } else if !is_no_secret(spelling) {
                            found.extend(Self::beside_or_anywhere(&name, spelling, Sign::Strong));
                        }
                    }
                }
                None if !login.contains('/') && looks_random(login.as_bytes()) => {
                    found.extend(Self::of_key(login))
                }
                _ => {}
            }
        }
        for field in text.split(['?', '&', ';', ' ', '\n']) {
            if let Some((name, value)) = field.split_once('=') {
                found.extend(Self::named(name, value.trim_matches(['"', '\''])));
            }
        }
        let shaped = shapes::find(text.as_bytes()).into_iter().filter_map(|place| text.get(place));
        found.extend(shaped.flat_map(Self::of_key));
        found
    }
}

/// Whether `name` says that `value` is a secret.
pub(super) fn is_secret(name: &str, value: &str) -> bool {
    sign(name, value).is_some() && !is_no_secret(value)
}

fn sign(name: &str, value: &str) -> Option<Sign> {
    let words = words(name);
    let last = words.last()?;
    let has = |list: &str| words.iter().any(|word| among(list, word));
    let is_strong = |at: &usize| {
        let word = &words[*at];
        among(STRONG_WORDS, word)
            || STRONG_ENDINGS.split(' ').any(|end| word.ends_with(end))
            || word == "key" && words[..*at].last().is_some_and(|kind| among(KINDS_OF_KEY, kind))
    };
    let strong = (0..words.len()).rfind(is_strong);
    let ends_strong = strong == Some(words.len() - 1);
    let is_amount = value.parse::<u32>().is_ok() && (!ends_strong || has("max min num"));
    let is_random = looks_random(value.as_bytes());
    // A webhook's address is all that it takes to use it, and a vault's secret id is a password.
    let is_exception = is_random && (has("webhook") || has("secret") && last == "id");
    if name == "PWD" || among(DESCRIPTIONS, last) && !is_exception || is_amount && last != "pin" {
        None
    } else if strong.is_some() {
        Some(if ends_strong { Sign::Strong } else { Sign::Weak })
    } else if has("public publishable") {
        None
    } else {
        let is_last = among(WEAK_WORDS, last) && !among("keys tokens dsn", last);
        (is_last || has(WEAK_WORDS) && is_random).then_some(Sign::Weak)
    }
}

/// The words of a name in any style, in lower case.
fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for character in name.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
        previous = character;
    }
    let words = spaced.split(|character: char| !character.is_alphabetic());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// Whether `value` is empty, a switch, a file's path or a reference to another variable.
fn is_no_secret(value: &str) -> bool {
    let is_reference = value.strip_prefix('$').is_some_and(|rest| {
        rest.starts_with(['{', '('])
            || rest.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
    });
    let is_path = ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || [".json", ".pem", ".key", ".p12"].iter().any(|end| value.ends_with(end))
        || value.starts_with('/') && (value.contains('.') || Path::new(value).exists());
    value.is_empty() || among(SWITCHES, &value.to_lowercase()) || is_reference || is_path
}

/// Whether other text may well have `value` in it for reasons of its own.
fn is_ordinary(value: &str, sign: Sign) -> bool {
    let is_word = |word: &str| {
        let mut rest = word.bytes().skip(1);
        word.len() <= LONGEST_WORD
            && word.bytes().all(|byte| byte.is_ascii_alphabetic())
            && word.split(|letter| "aeiouyAEIOUY".contains(letter)).all(|run| run.len() < 5)
            && (rest.clone().all(|byte| byte.is_ascii_lowercase())
                || rest.all(|byte| byte.is_ascii_uppercase()))
    };
    let mut parts = value.split(['-', '_', '.', ' ']);
    value.len() < SHORTEST
        || is_word(value)
        || value.len() <= LONGEST_NUMBER && value.bytes().all(|byte| byte.is_ascii_digit())
        || value.bytes().all(|byte| byte == value.as_bytes()[0] && !byte.is_ascii_alphabetic())
        || parts.clone().all(|part| among(PLACEHOLDERS, &part.to_lowercase()))
        || sign == Sign::Weak && value.len() <= LONGEST_WORD && parts.all(is_word)
}

/// Whether `text` has a long run of letters and digits mixed, as generated keys do and names do not.
pub(super) fn looks_random(text: &[u8]) -> bool {
    runs(text, |byte| byte.is_ascii_alphanumeric()).map(|run| &text[run]).any(|run| {
        run.len() >= 10
            && run.iter().filter(|byte| byte.is_ascii_digit()).count() >= 2
            && run.iter().any(u8::is_ascii_alphabetic)
    })
}

/// Whether what follows a colon is `8080/a`, so that the `@` after it belongs to the path.
fn is_port_and_path(text: &str) -> bool {
    text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

/// Whether a password in an address is one that somebody chose, and no word or template.
pub(super) fn is_real_password(password: &str) -> bool {
    !is_ordinary(password, Sign::Weak) && !is_no_secret(password)
}
