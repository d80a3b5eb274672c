//! The user's answers on a project's hooks, servers and imports. Each is for the hash of that very content.

use std::collections::HashMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::Places;
use super::report::State;
use crate::config::Scripts;
use crate::os;
use crate::workspace::open_private;

/// The answers, of which the file has one a line. A later one counts.
pub struct Trust(HashMap<String, bool>);

impl Trust {
    pub fn read(places: &Places) -> Self {
        let text = std::fs::read_to_string(&places.trust_file).unwrap_or_default();
        let answers = text.lines().filter_map(|line| line.split_once(' '));
        Self(answers.map(|(key, answer)| (key.into(), answer == "yes")).collect())
    }

    pub fn save(places: &Places, keys: &[String], is_trusted: bool) -> io::Result<()> {
        let answer = if is_trusted { "yes" } else { "no" };
        let lines = String::from_iter(keys.iter().map(|key| format!("{key} {answer}\n")));
        open_private(&places.trust_file)?.write_all(lines.as_bytes())
    }

    /// Forgets every answer, and says whether there was any.
    pub fn revoke(places: &Places) -> io::Result<bool> {
        os::if_found(std::fs::remove_file(&places.trust_file)).map(|removed| removed.is_some())
    }

    pub fn has_answered(&self, key: &str) -> bool {
        self.0.contains_key(key)
    }

    /// The state of what `content` describes, with the `scripts` that it names.
    pub(super) fn state_of(&self, content: &Value, scripts: &Scripts) -> State {
        let key = format!("{}-{}", hash(content), hash(&json!(scripts.hashes())));
        if self.0.get(&key) == Some(&true) { State::Loaded } else { State::Untrusted(key) }
    }

    /// Whether the user has not been asked about `key`, and has trusted the same with other scripts.
    pub(super) fn is_outdated(&self, key: &str) -> bool {
        let content = key.split('-').next().unwrap_or(key);
        !self.has_answered(key)
            && self.0.iter().any(|(other, is_yes)| *is_yes && other.starts_with(content))
    }
}

fn hash(value: &Value) -> blake3::Hash {
    blake3::hash(value.to_string().as_bytes())
}
