//! Finds secrets in text and masks them. docs/secrets.md gives the rules as users see them.

mod dotenv;
mod env_files;
mod fields;
mod json;
mod names;
mod private_key;
mod shapes;
mod values;
mod variables;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use itertools::Itertools;

use crate::plain::runs;

pub use env_files::{EnvFiles, Reach};
pub use json::JsonMasker;
pub use variables::Secret;

/// What stands in the place of a secret.
pub const MASK: &str = "[hidden key]";

/// Any run of this many bytes of a secret is masked too, as output may be cut or wrapped inside one.
const PIECE: usize = 16;
/// How many bytes of one secret are cut into pieces.
const LONGEST_IN_PIECES: usize = 16 << 10;
/// What may stand between a variable's name and its value, and how much of it.
const SEPARATORS: &[u8] = b" \t=:>,-\"'`\\]|";
const WIDEST_GAP: usize = 40;

/// The secrets that are known by value. Those that are known by their shape need no entry.
/// A clone is cheap.
#[derive(Clone, Default)]
pub struct Secrets {
    known: Arc<BTreeSet<Secret>>,
    index: Arc<OnceLock<Index>>,
}

/// The known secrets, prepared for searching.
struct Index {
    /// Finds the names of `beside`, and then the values that are masked anywhere. `None` if it could not be built.
    automaton: Option<AhoCorasick>,
    /// For each name, the values that are masked after it.
    beside: Vec<Vec<String>>,
    pieces: HashSet<[u8; PIECE]>,
    /// The values of `beside`, which are masked as the password of an address too.
    short: HashSet<Vec<u8>>,
}

impl Extend<Secret> for Secrets {
    fn extend<I: IntoIterator<Item = Secret>>(&mut self, secrets: I) {
        for secret in secrets {
            if !self.known.contains(&secret) {
                Arc::make_mut(&mut self.known).insert(secret);
                self.index = Arc::default();
            }
        }
    }
}

impl Secrets {
    /// `text` with a mask for each secret. It keeps its line breaks, so lines keep their numbers.
    pub fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let places = self.places(text.as_bytes());
        if places.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
        for place in places {
            masked.push_str(&text[copied..text.floor_char_boundary(place.start).max(copied)]);
            masked.push_str(MASK);
            copied = text.ceil_char_boundary(place.end);
        }
        Cow::Owned(masked + &text[copied..])
    }

    /// Where `text` has to be masked: in order, apart from each other, and each within one line.
    pub fn places(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found = shapes::find(text);
        found.extend(private_key::find(text));
        if let Some(index) = self.index() {
            found.extend(index.values(text).into_iter().map(|(_, value)| value));
            found.extend(index.pieces(text));
            found.extend(index.passwords(text));
        }
        found.sort_unstable_by_key(|place| place.start);
        let joined = found.into_iter().coalesce(|last, next| match next.start <= last.end {
            true => Ok(last.start..last.end.max(next.end)),
            false => Err((last, next)),
        });
        let by_lines = |place: Range<usize>| {
            runs(&text[place.clone()], |byte| !is_line_break(byte))
                .map(move |line| place.start + line.start..place.start + line.end)
        };
        joined.flat_map(by_lines).collect()
    }

    /// Where the known secrets stand whole in `text`, each with its name if it is masked only there.
    pub fn occurrences(&self, text: &[u8]) -> Vec<Range<usize>> {
        let found = self.index().map(|index| index.values(text)).unwrap_or_default();
        found.into_iter().map(|(start, value)| start..value.end).collect()
    }

    fn index(&self) -> Option<&Index> {
        (!self.known.is_empty()).then(|| self.index.get_or_init(|| Index::of(&self.known)))
    }
}

impl Index {
    fn of(known: &BTreeSet<Secret>) -> Self {
        let (mut whole, mut by_name) = (Vec::new(), BTreeMap::<_, Vec<String>>::new());
        for secret in known {
            match secret {
                Secret::Anywhere(value) => whole.push(value),
                Secret::Beside { name, value } => {
                    by_name.entry(name).or_default().push(value.clone())
                }
            }
        }
        let pieces = whole.iter().flat_map(|value| distinctive_pieces(value.as_bytes())).collect();
        let (names, beside): (Vec<_>, Vec<_>) = by_name.into_iter().unzip();
        let kind = Some(AhoCorasickKind::ContiguousNFA);
        let automaton = AhoCorasick::builder().kind(kind).build(names.iter().chain(&whole));
        let short = beside.iter().flatten().filter(|value| !values::is_placeholder(value));
        let short = short.map(|value| value.clone().into_bytes()).collect();
        Self { automaton: automaton.ok(), beside, pieces, short }
    }

    /// Finds short secrets that stand as the password of an address. A login such as
    /// `postgres:postgres` is in many a source file, and is passed over.
    fn passwords(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        shapes::passwords(text).filter(|place| {
            let password = &text[place.clone()];
            self.short.contains(password) && !text[..place.start - 1].ends_with(password)
        })
    }

    /// Each known value in `text`, after the place where it or its name starts.
    fn values(&self, text: &[u8]) -> Vec<(usize, Range<usize>)> {
        // Text that cannot be searched is not shown.
        let Some(automaton) = &self.automaton else { return vec![(0, 0..text.len())] };
        let mut found = Vec::new();
        for hit in automaton.find_overlapping_iter(text) {
            match self.beside.get(hit.pattern().as_usize()) {
                None => found.push((hit.start(), hit.range())),
                Some(values) if starts_word(text, hit.start()) => {
                    let place = |value: &String| value_after(text, hit.end(), value);
                    found.extend(values.iter().filter_map(place).map(|place| (hit.start(), place)));
                }
                Some(_) => {}
            }
        }
        found
    }

    /// Finds pieces of known secrets. A piece may go on after a line break.
    fn pieces(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut found: Vec<Range<usize>> = Vec::new();
        if self.pieces.is_empty() {
            return found;
        }
        let (mut window, mut offsets, mut length) = (0u128, [0; PIECE], 0);
        for (at, &byte) in text.iter().enumerate().filter(|(_, byte)| !is_line_break(**byte)) {
            if !is_piece_byte(byte) {
                length = 0;
                continue;
            }
            window = window << 8 | u128::from(byte);
            offsets[length % PIECE] = at;
            length += 1;
            if length >= PIECE && self.pieces.contains(&window.to_be_bytes()) {
                let start = offsets[length % PIECE];
                match found.last_mut() {
                    Some(last) if start <= last.end => last.end = at + 1,
                    _ => found.push(start..at + 1),
                }
            }
        }
        found
    }
}

/// The pieces of `value` that ordinary text is unlikely to have too.
fn distinctive_pieces(value: &[u8]) -> impl Iterator<Item = [u8; PIECE]> {
    let value = &value[..value.len().min(LONGEST_IN_PIECES)];
    let is_one_token = value.iter().all(|&byte| is_piece_byte(byte));
    let is_distinctive = move |piece: &&[u8; PIECE]| {
        let kinds = piece.iter().fold(0u128, |kinds, byte| kinds | 1 << (byte & 127));
        let is_irregular =
            piece.iter().any(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase());
        piece.iter().all(|&byte| is_piece_byte(byte))
            && kinds.count_ones() as usize >= PIECE / 2
            && (is_irregular || is_one_token)
    };
    value.array_windows().filter(is_distinctive).copied()
}

/// Where `value` stands, if only separators lie between it and the name that ends at `from`.
fn value_after(text: &[u8], from: usize, value: &str) -> Option<Range<usize>> {
    let gap = text[from..].iter().take(WIDEST_GAP).take_while(|byte| SEPARATORS.contains(byte));
    let mut places = (from + 1..=from + gap.count()).map(|start| start..start + value.len());
    places.find(|place| {
        text.get(place.clone()) == Some(value.as_bytes())
            && !text.get(place.end).is_some_and(|&next| is_word_byte(next) || next == b'(')
    })
}

/// Whether `at` is not in the middle of a word. An escape such as `\n` is no part of the next one.
fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [.., b'\\', b'n' | b'r' | b't'] | [] => true,
        [.., before] => !is_word_byte(before) || !is_word_byte(text[at]),
    }
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn is_line_break(byte: u8) -> bool {
    byte == b'\n' || byte == b'\r'
}

fn is_piece_byte(byte: u8) -> bool {
    byte.is_ascii_graphic() && !matches!(byte, b'"' | b'\'' | b':' | b',' | b'\\')
}

#[cfg(test)]
mod tests;
