//! Sorts a command's words into the flags that are known and its operands.

use std::path::Path;

use crate::plain::is_listed;
use crate::policy::folders::has_tilde;
use crate::policy::wildcards::{self, MAX_NAMES};
use crate::shell::Word;

/// A word as the program may get it.
pub struct Argument {
    pub text: String,
    /// Where in the line its word ends.
    pub end: usize,
    /// Whether it comes from a wildcard. The shell may give fewer of those, so none may count by its position.
    pub is_match: bool,
}

/// `words`, each with all the names that it may stand for. `None` if one of those would pass for a flag,
/// or if they are in a home folder.
pub fn expanded(words: &[Word], folder: &Path) -> Option<Vec<Argument>> {
    let (mut arguments, mut room) = (Vec::new(), MAX_NAMES);
    for Word { text, is_pattern, end } in words {
        if *is_pattern && has_tilde(text) {
            return None;
        }
        let names =
            if *is_pattern { wildcards::expand(text, folder, &mut room)? } else { Vec::new() };
        let is_match = !names.is_empty();
        for text in [text.clone()].into_iter().chain(names) {
            if is_match && text.starts_with(['-', '+', '!', '(', ':']) {
                return None;
            }
            arguments.push(Argument { text, end: *end, is_match });
        }
    }
    Some(arguments)
}

/// Flags with a space between any two, such as `-n= --color? -abc`. One that ends in `=` takes a value,
/// and one that ends in `?` may have one in the same word. `-abc` stands for three switches, and `-#`
/// for any number. No flag may be abbreviated.
pub type Flags = &'static str;

/// What a flag takes.
#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
}

fn takes(known: &[Flags], name: &str) -> Option<Takes> {
    let letter = name.strip_prefix('-').filter(|letter| letter.len() == 1);
    known.iter().flat_map(|flags| flags.split(' ')).find_map(|flag| match flag.strip_prefix(name) {
        Some("=") => Some(Takes::Value),
        Some("?") => Some(Takes::AttachedValue),
        Some("") => Some(Takes::Nothing),
        _ if flag.starts_with("--") || flag.ends_with(['=', '?']) => None,
        _ => flag.get(1..)?.contains(letter?).then_some(Takes::Nothing),
    })
}

/// One flag that a command has.
pub struct Flag<'a> {
    /// Its name with the dashes. That of `-20` is `-#`.
    pub name: String,
    pub value: Option<&'a str>,
}

impl Flag<'_> {
    pub fn is_one_of(&self, flags: Flags) -> bool {
        takes(&[flags], &self.name).is_some()
    }

    /// The flag as one word.
    pub fn written(&self) -> String {
        match self.value {
            None => self.name.clone(),
            Some(number) if self.name == "-#" => format!("-{number}"),
            Some(value) if self.name.starts_with("--") => format!("{}={value}", self.name),
            Some(value) => format!("{}{value}", self.name),
        }
    }
}

/// The arguments of one command.
#[derive(Default)]
pub struct Parsed<'a> {
    pub flags: Vec<Flag<'a>>,
    pub operands: Vec<&'a Argument>,
    /// How many operands stand before a `--`, if there is one.
    pub before_dashes: Option<usize>,
    /// Whether a flag follows an operand. BSD's programs take it for one more.
    pub has_late_flag: bool,
}

impl<'a> Parsed<'a> {
    /// `None` if `arguments` have a flag that is not `known`, or one without its value.
    pub fn of(arguments: &'a [Argument], known: &[Flags]) -> Option<Self> {
        let (mut parsed, mut rest) = (Self::default(), arguments.iter());
        while let Some(argument) = rest.next() {
            let word = argument.text.as_str();
            if parsed.before_dashes.is_some() || word == "-" || !word.starts_with('-') {
                parsed.operands.push(argument);
                continue;
            }
            parsed.has_late_flag |= !parsed.operands.is_empty();
            if word == "--" {
                parsed.before_dashes = Some(parsed.operands.len());
            } else if parsed.add_flags(word, known)? == Takes::Value {
                let (flag, value) = (parsed.flags.last_mut()?, rest.next()?);
                // A program might take such a value for a flag. After `-e` that is what it is there for.
                let is_doubtful = value.text.starts_with('-')
                    && value.text.parse::<i64>().is_err()
                    && !is_listed("-e --regexp", &flag.name);
                flag.value = Some(
                    Some(value).filter(|value| !value.is_match && !is_doubtful)?.text.as_str(),
                );
            }
        }
        Some(parsed)
    }

    /// Adds the flags in `word`, and says whether the last of them takes the next word as its value.
    fn add_flags(&mut self, word: &'a str, known: &[Flags]) -> Option<Takes> {
        let mut add = |name: String, value: Option<&'a str>| {
            let takes = takes(known, &name)?;
            self.flags.push(Flag { name, value });
            Some(if takes == Takes::Value && value.is_none() { takes } else { Takes::Nothing })
        };
        let letters = word.get(1..)?;
        if word.starts_with("--") {
            let (name, value) =
                word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
            let has_too_much = value.is_some() && takes(known, name)? == Takes::Nothing;
            return add(name.into(), value).filter(|_| !has_too_much);
        } else if letters.bytes().all(|byte| byte.is_ascii_digit()) && takes(known, "-#").is_some()
        {
            return add("-#".into(), Some(letters));
        }
        for (at, letter) in letters.char_indices() {
            let name = Some(format!("-{letter}")).filter(|_| letter != '#')?;
            if takes(known, &name)? != Takes::Nothing {
                return add(name, letters.get(at + 1..).filter(|value| !value.is_empty()));
            }
            add(name, None)?;
        }
        Some(Takes::Nothing)
    }

    pub fn has(&self, flags: Flags) -> bool {
        self.flags.iter().any(|flag| flag.is_one_of(flags))
    }

    /// The values that were given to any of `flags`, in order.
    pub fn values(&self, flags: Flags) -> impl Iterator<Item = &'a str> {
        self.flags.iter().filter(move |flag| flag.is_one_of(flags)).filter_map(|flag| flag.value)
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> {
        self.operands.iter().map(|operand| operand.text.as_str())
    }

    /// Takes out the first operand, which is a pattern or a script and no path.
    pub fn take_first(&mut self) -> Option<&'a str> {
        let first = *self.operands.first().filter(|first| !first.is_match)?;
        self.operands.remove(0);
        self.before_dashes = self.before_dashes.map(|count| count.saturating_sub(1));
        Some(&first.text)
    }
}
