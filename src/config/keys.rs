//! The provider keys and MCP tokens, which are kept out of logs, exports and requests.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use memchr::memmem;

static NOTED: Mutex<Noted> = Mutex::new(Noted { variables: Vec::new(), keys: Vec::new() });

struct Noted {
    /// Those that hold keys, besides the usual ones.
    variables: Vec<String>,
    /// Those that commands have printed, and the tokens.
    keys: Vec<String>,
}

fn noted() -> MutexGuard<'static, Noted> {
    NOTED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A shorter one is a stand-in for a server that takes any, and may well be a word of the code.
const SHORTEST: usize = 8;
/// This much of a key's start or end is masked too, as a long line may have been cut in the middle of one.
const PIECE: usize = 16;

#[derive(Clone, Default)]
pub struct Keys(Vec<String>);

impl Keys {
    pub const MASK: &str = "[hidden key]";

    /// Every one that is set, whichever provider is in use.
    pub fn configured() -> Self {
        let mut keys = Self::default();
        Self::variables().into_iter().flat_map(std::env::var).for_each(|key| keys.add(key.trim()));
        noted().keys.iter().for_each(|key| keys.add(key));
        keys
    }

    pub fn variables() -> Vec<String> {
        [
            &["API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"].map(String::from),
            &noted().variables[..],
        ]
        .concat()
    }

    pub(super) fn note_variable(name: &str) {
        noted().variables.push(name.into());
    }

    pub fn note(key: &str) {
        noted().keys.push(key.into());
    }

    pub fn add(&mut self, key: &str) {
        let is_word = key.len() < PIECE && key.bytes().all(|it| it.is_ascii_lowercase());
        if key.len() >= SHORTEST && !is_word && !self.0.iter().any(|known| known == key) {
            self.0.push(key.into());
            // One may be the start of another.
            self.0.sort_by_key(|key| std::cmp::Reverse(key.len()));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Where each key first stands in `bytes`.
    pub fn places(&self, bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.0
            .iter()
            .filter_map(|key| memmem::find(bytes, key.as_bytes()).map(|at| at..at + key.len()))
    }

    pub fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for key in &self.0 {
            if text.contains(key) {
                text = text.replace(key, Self::MASK).into();
            }
            while let Some(piece) = piece_of(key, &text) {
                text = text.replace(piece, Self::MASK).into();
            }
        }
        text
    }

    /// The same for JSON, where a key with a quote or a backslash in it is spelled otherwise.
    pub fn masked_json<'a>(&self, json: &'a str) -> Cow<'a, str> {
        let escaped = |key: &String| key.replace('\\', "\\\\").replace('"', "\\\"");
        Self(self.0.iter().map(escaped).collect()).masked(json)
    }

    pub fn masked_bytes(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        for key in &self.0 {
            let (mut masked, mut copied) = (Vec::with_capacity(bytes.len()), 0);
            for at in memmem::find_iter(&bytes, key) {
                masked.extend([&bytes[copied..at], Self::MASK.as_bytes()].concat());
                copied = at + key.len();
            }
            masked.extend(&bytes[copied..]);
            bytes = masked;
        }
        bytes
    }
}

/// The longest start, or else end, of `key` that `text` has.
fn piece_of<'a>(key: &'a str, text: &str) -> Option<&'a str> {
    let is_telling = |piece: &&str| HashSet::<u8>::from_iter(piece.bytes()).len() >= PIECE / 2;
    let longest = |cut: &dyn Fn(usize) -> Option<&'a str>| {
        cut(PIECE).filter(is_telling).filter(|it| text.contains(it))?;
        (PIECE..key.len()).rev().filter_map(cut).find(|it| text.contains(it))
    };
    longest(&|length| key.get(..length))
        .or_else(|| longest(&|length| key.get(key.len().checked_sub(length)?..)))
}
