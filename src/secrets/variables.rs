//! Which values are secrets, going by the names that they have and by how they look.

use percent_encoding::percent_decode_str;

use super::names::sign;
use super::values::{Sign, is_no_secret, is_ordinary, is_placeholder, is_wording, looks_random};
use super::{fields, shapes};

/// A value that is to be masked.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secret {
    /// It is masked wherever it occurs.
    Anywhere(String),
    /// It is short or an ordinary word, so it is masked only where it follows its name.
    Beside { name: String, value: String },
}

impl Secret {
    /// The secrets for a value that is known to be a key. A stand-in, for a server that takes any,
    /// gives none.
    pub fn of_key(value: &str) -> Vec<Self> {
        let value = value.trim();
        if is_ordinary(value, Sign::Strong) {
            return Vec::new();
        }
        let quoted = serde_json::Value::from(value).to_string();
        let lines = value.lines().map(str::trim).filter(|line| !is_ordinary(line, Sign::Strong));
        // Code that reads a private key has the lines around it too.
        let lines = lines.filter(|line| !line.starts_with("-----"));
        // As a shell's `export -p` prints it.
        let escaped = value.replace('$', "\\$");
        let spellings = [value, &quoted[1..quoted.len() - 1], &escaped].into_iter().chain(lines);
        spellings.map(|spelling| Self::Anywhere(spelling.into())).collect()
    }

    /// The value, if `name` says that it is a secret, and the secrets that are written inside it.
    pub fn of_variable(name: &str, value: &str) -> Vec<Self> {
        [Self::named(name, value), Self::within(value)].concat()
    }

    /// The secrets among a program's arguments: `--token VALUE`, `NAME=VALUE`, headers and
    /// addresses.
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

    /// The secrets in the address of a server, which may also have a token for a part of its path.
    pub fn of_address(address: &str) -> Vec<Self> {
        let parts = address.split(['/', '?']).skip(3);
        let tokens = parts.filter(|part| part.len() >= 24 && looks_random(part.as_bytes()));
        tokens.flat_map(Self::of_key).chain(Self::within(address)).collect()
    }

    /// The secrets in an entry of a data file. Such files also refer to secrets by name, and hold
    /// templates and labels, so a value that reads as words is at most masked beside a strong name.
    pub(super) fn of_setting(name: &str, value: &str) -> Vec<Self> {
        let value = fields::without_scheme(value.trim());
        if value.contains("{{") || value.contains("<%") {
            return Vec::new();
        } else if !is_wording(value) {
            return Self::named(name, value);
        }
        let is_password = sign(name, value) == Some(Sign::Strong)
            && value.starts_with(char::is_alphanumeric)
            && !(is_no_secret(value) || is_placeholder(value))
            && !name.to_lowercase().contains(&value.to_lowercase());
        Vec::from_iter(is_password.then(|| Self::Beside { name: name.into(), value: value.into() }))
    }

    /// The secrets for a password that has no name, and is printed after `label`.
    pub(super) fn labelled(label: &str, value: &str) -> Vec<Self> {
        match is_wording(value) {
            true if value == label || is_no_secret(value) => Vec::new(),
            true => vec![Self::Beside { name: label.into(), value: value.into() }],
            false => Self::beside_or_anywhere(label, value, Sign::Strong),
        }
    }

    /// The secrets in `value`, if `name` says that it is one.
    fn named(name: &str, value: &str) -> Vec<Self> {
        let value = fields::without_scheme(value.trim());
        let (label, value) = with_default(value).unwrap_or((name, value));
        let Some(sign) = sign(name, value).filter(|_| !is_no_secret(value)) else {
            return Vec::new();
        };
        let mut found = Self::beside_or_anywhere(label, value, sign);
        if label != name {
            found.extend(Self::beside_or_anywhere(name, value, sign));
        }
        if value.contains(',') && !value.contains(['{', ':']) {
            let items = value.split(',').map(|item| item.trim_matches([' ', '"', '\'', '[', ']']));
            let is_list = name.ends_with(['s', 'S']);
            let keys = items.filter(|item| !is_wording(item) || is_list && sign == Sign::Strong);
            found.extend(keys.flat_map(Self::of_key));
        }
        found
    }

    fn beside_or_anywhere(name: &str, value: &str, sign: Sign) -> Vec<Self> {
        match is_ordinary(value, sign) {
            true => vec![Self::Beside { name: name.into(), value: value.into() }],
            false => Self::of_key(value),
        }
    }

    /// Passwords in addresses, the fields of a query, a connection string or JSON, and known shapes.
    fn within(text: &str) -> Vec<Self> {
        let pairs = text.split(['?', '&', ';', ' ', '\n']).filter_map(|pair| pair.split_once('='));
        let named =
            pairs.flat_map(|(name, value)| Self::named(name, value.trim_matches(['"', '\''])));
        let shaped = shapes::find(text.as_bytes()).into_iter().filter_map(|place| text.get(place));
        named.chain(shaped.flat_map(Self::of_key)).chain(Self::of_data(text)).collect()
    }

    /// The passwords in the addresses of `text`, and its fields that are secrets.
    pub(super) fn of_data(text: &str) -> Vec<Self> {
        let mut found = Vec::new();
        for word in text.split_whitespace() {
            let url = word.split_once("://").and_then(|url| url.1.rsplit_once('@'));
            let Some((login, _)) = url.or_else(|| word.split_once(shapes::DSN_HOST)) else {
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
        found.extend(fields::of(text).flat_map(|(name, value)| Self::of_setting(name, value)));
        found
    }
}

/// Whether what follows a colon is `8080/a`, so that the `@` after it belongs to the path.
fn is_port_and_path(text: &str) -> bool {
    text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

/// Splits `${NAME:-default}` into `${NAME` and the default.
fn with_default(value: &str) -> Option<(&str, &str)> {
    let (start, default) = value.strip_suffix('}')?.split_once(['-', '='])?;
    start.starts_with("${").then_some((start.trim_end_matches(':'), default))
}
