//! A prompt that is kept in a Markdown file, and what it becomes with its arguments.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{bail, ensure};
use itertools::Itertools;
use regex::Regex;

use super::Places;
use super::front_matter::Document;
use super::places::Source;
use crate::bus::{Expansion, PromptPart, SentSkill};
use crate::locale::t;
use crate::{picture, plain};

/// The longest prompt after expansion. A template may repeat its arguments any number of times.
const LONGEST_PROMPT: usize = 4 << 20;
/// The fields that other agents act on, and stepglass does not.
const IGNORED_FIELDS: [&str; 5] = ["allowed-tools", "model", "context", "agent", "hooks"];

/// A placeholder, and a shell line or block.
static PATTERNS: LazyLock<Option<[Regex; 2]>> = LazyLock::new(|| {
    let placeholder = Regex::new(r"\$(?:ARGUMENTS\[([0-9]+)\]|ARGUMENTS|([0-9]+))").ok()?;
    let shell = r"(?ms)^```![ \t]*\n(.+?)\n```[ \t]*$|(?:^|[ \t(*:])(!`([^`\n]+)`)";
    Some([placeholder, Regex::new(shell).ok()?])
});

/// What the first argument is called.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Numbering {
    /// `$0`, as in Claude Code.
    FromZero,
    #[default]
    FromOne,
}

/// A saved prompt.
#[derive(Clone, Debug)]
pub struct Template {
    pub name: String,
    pub description: String,
    /// The arguments that it takes, in its author's words.
    pub hint: String,
    /// Whether it comes with stepglass, which then has its description in every language.
    pub is_built_in: bool,
    /// The path of its file, if it is a skill.
    pub(super) skill: Option<String>,
    pub(super) numbering: Numbering,
    /// The project's folder, if the template is the project's and so may have come with a clone.
    pub(super) project: Option<PathBuf>,
    /// The prompt, or why its file cannot be read.
    pub(super) text: Result<String, String>,
}

impl Template {
    pub(super) fn of(name: String, document: &Document, numbering: Numbering) -> Self {
        let stated = Some(document.text("description")).filter(|stated| !stated.is_empty());
        let first_line =
            || document.body.lines().next().unwrap_or("").trim_matches([' ', '#']).into();
        Self {
            name,
            description: plain::one_line(&stated.unwrap_or_else(first_line), 200),
            hint: plain::one_line(&document.text("argument-hint"), 24),
            is_built_in: false,
            skill: None,
            numbering,
            project: None,
            text: Ok(document.body.into()),
        }
    }

    /// One whose file cannot be read, and that says why when it is sent.
    pub(super) fn broken(name: String, error: &anyhow::Error) -> Self {
        let blank = Self::of(name, &Document::default(), Numbering::default());
        Self { description: t!("extension-broken"), text: Err(format!("{error:#}")), ..blank }
    }

    pub(super) fn from(mut self, places: &Places, file: &Source) -> Self {
        if file.is_projects {
            self.description += " (project)";
            self.project = Some(places.workspace.root().into());
        }
        self
    }

    /// What it comes to when `typed` is sent.
    pub(super) fn expand(&self, typed: &str) -> anyhow::Result<Expansion> {
        let (name, given) = plain::first_word(typed);
        let whole = match self.text.as_deref() {
            Ok(whole) => whole,
            Err(cause) => bail!(t!("template-unreadable", name, cause)),
        };
        let first = if self.numbering == Numbering::FromZero { "@$0" } else { "@$1" };
        ensure!(!given.is_empty() || !whole.contains(first), t!("template-needs-file", name));
        let words = Vec::from_iter(words(given));
        let mut filler = Filler {
            given,
            words,
            numbering: self.numbering,
            room: LONGEST_PROMPT,
            is_placed: false,
        };
        let mut parts = parts_of(whole);
        for part in &mut parts {
            if let PromptPart::Text(text) | PromptPart::Shell(text) = part {
                let too_long =
                    || t!("template-too-long", name, size = plain::size(LONGEST_PROMPT as u64));
                *text = anyhow::Context::with_context(filler.fill(text), too_long)?;
            }
        }
        let typed = typed.into();
        if let Some(path) = self.skill.clone() {
            let prompt = format!("Use the skill {}, which is above. {given}", self.name);
            let prompt = vec![PromptPart::Text(prompt.trim_end().into())];
            return Ok(Expansion {
                typed,
                prompt,
                skill: Some(SentSkill { name: self.name.clone(), path, parts }),
            });
        } else if !filler.is_placed && !given.is_empty() {
            parts.push(PromptPart::Text(format!("\n\n{given}")));
        }
        let expansion = Expansion { typed, prompt: parts, skill: None };
        // A prompt can send a picture from anywhere, or a resource, which only the user may ask for.
        if let Some(root) = &self.project {
            let words = expansion.words();
            let mut resources = words
                .split('@')
                .skip(1)
                .flat_map(|it| it.split_whitespace().next())
                .filter(|it| Expansion::is_resource(it));
            if let Some(resource) = resources.find(|it| !given.contains(it)) {
                bail!(t!("template-outside-picture", name, path = format!("@{resource}")));
            }
            let (users, all) = (pictures_outside(given, root), pictures_outside(&words, root));
            if let Some(path) = all.into_iter().find(|path| !users.contains(path)) {
                bail!(t!("template-outside-picture", name, path));
            }
        }
        Ok(expansion)
    }
}

/// Puts arguments in the places of placeholders.
struct Filler<'a> {
    given: &'a str,
    words: Vec<&'a str>,
    numbering: Numbering,
    /// How many bytes the prompt may still take.
    room: usize,
    is_placed: bool,
}

impl Filler<'_> {
    /// A placeholder that has no argument stays. Gives `None` if there is no room.
    fn fill(&mut self, text: &str) -> Option<String> {
        let (mut filled, mut done) = (String::new(), 0);
        for found in PATTERNS.iter().flat_map(|[placeholder, _]| placeholder.captures_iter(text)) {
            let (place, first) =
                (found.get_match().range(), usize::from(self.numbering == Numbering::FromOne));
            let word = |number: &str, first| {
                self.words.get(number.parse::<usize>().ok()?.checked_sub(first)?)
            };
            let value = match (found.get(1), found.get(2)) {
                (Some(index), _) => word(index.as_str(), 0).copied(),
                (_, Some(digit)) => {
                    word(digit.as_str(), first).copied().filter(|_| digit.len() == 1)
                }
                _ => Some(self.given),
            };
            let Some(mut value) = value else { continue };
            // A name with blanks needs its quotes after an @.
            if self.numbering == Numbering::FromZero
                && found[0] != *"$ARGUMENTS"
                && !text[..place.start].ends_with('@')
            {
                value = unquoted(value);
            }
            self.room = self.room.checked_sub(value.len())?;
            self.is_placed = true;
            filled.extend([&text[done..place.start], value]);
            done = place.end;
        }
        Some(filled + &text[done..])
    }
}

/// Splits `text` at its shell lines. That comes ahead of the arguments, so that none of those can become one.
fn parts_of(text: &str) -> Vec<PromptPart> {
    let (mut parts, mut done) = (Vec::new(), 0);
    for found in PATTERNS.iter().flat_map(|[_, shell]| shell.captures_iter(text)) {
        let place = found.get(2).unwrap_or(found.get_match()).range();
        let command = found.get(1).or(found.get(3)).map_or("", |command| command.as_str());
        parts.extend([
            PromptPart::Text(text[done..place.start].into()),
            PromptPart::Shell(command.into()),
        ]);
        done = place.end;
    }
    parts.push(PromptPart::Text(text[done..].into()));
    parts
}

/// `name` as it can be typed after a slash.
pub(super) fn command_name(name: &str) -> String {
    name.replace(|sign: char| !sign.is_alphanumeric() && !"-_:.".contains(sign), "-")
}

/// A note on the fields of `document` that have no effect here. It is empty if there are none.
pub(super) fn ignored_fields(document: &Document) -> String {
    let fields = IGNORED_FIELDS.iter().filter(|key| document.has(key)).join(", ");
    if fields.is_empty() { fields } else { t!("extension-ignored-fields", fields) }
}

/// The paths in `text` that may send a picture from outside the project at `root`.
fn pictures_outside(text: &str, root: &Path) -> Vec<String> {
    let found = text.split_inclusive('\n').flat_map(|line| picture::paths_in(line, root));
    found.filter(|found| found.is_plainly_outside(root)).map(|found| found.path).collect()
}

/// Splits `rest` into words. A quoted word keeps its quotes, so that `@$1` takes a name with blanks.
pub(super) fn words(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let quoted = |mark| Some(rest.strip_prefix(mark)?.find(mark)? + 2);
        let end = quoted('"').or(quoted('\'')).or(rest.find(char::is_whitespace));
        let word = &rest[..end.unwrap_or(rest.len())];
        rest = rest[word.len()..].trim_start();
        (!word.is_empty()).then_some(word)
    })
}

pub(super) fn unquoted(word: &str) -> &str {
    let inside = |mark| word.strip_prefix(mark)?.strip_suffix(mark);
    inside('"').or(inside('\'')).unwrap_or(word)
}
