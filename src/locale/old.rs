//! The interface in another language. The code and the logs are in English, and what stepglass itself
//! says is translated as it is shown: so a stored session reads in whichever language is set now.
//!
//! assets/zh-CN.toml maps whole texts. In its keys `{}` stands for anything, which is kept as it is,
//! `{#}` for a number, and `{*}` for more words of stepglass's own.
//! A translation places them as `{0}`, `{1}` and so on.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use super::Language;

/// A longer text is a file's or a model's.
const LONGEST: usize = 4000;
/// A text with no entry is cut at the first of these that it has, and each side is tried. Its translation follows.
const JOINTS: [(&str, &str); 6] =
    [("\n", "\n"), (" · ", " · "), ("  ", "  "), (". ", ""), ("; ", "；"), (", ", "，")];

struct Catalogue {
    exact: HashMap<String, String>,
    /// The most specific first.
    patterns: Vec<(String, String)>,
}

static CHINESE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut exact: HashMap<String, String> =
        toml::from_str(include_str!("../../assets/zh-CN.toml")).unwrap_or_default();
    let mut patterns = Vec::from_iter(exact.extract_if(|key, _| key.contains('{')));
    patterns.sort_by_key(|(key, _)| {
        (std::cmp::Reverse(key.replace(['{', '*', '}'], "").len()), key.clone())
    });
    Catalogue { exact, patterns }
});

/// Only for stepglass's own words, never for a user's, a file's or a model's.
pub fn tr(text: &str) -> Cow<'_, str> {
    let translated = (super::language() == Language::Chinese && text.len() <= LONGEST)
        .then(|| CHINESE.translate(text));
    translated.flatten().map_or(text.into(), Cow::Owned)
}

impl Catalogue {
    fn translate(&self, whole: &str) -> Option<String> {
        let text = whole.trim();
        let start = whole.len() - whole.trim_start().len();
        let found = self
            .exact
            .get(text)
            .cloned()
            .or_else(|| self.patterns.iter().find_map(|pattern| self.fill(pattern, text)));
        Some(format!(
            "{}{}{}",
            &whole[..start],
            found.or_else(|| self.in_parts(text))?,
            &whole[start + text.len()..]
        ))
    }

    fn fill(&self, (pattern, translation): &(String, String), text: &str) -> Option<String> {
        let mut pieces = pattern.split('{').peekable();
        let mut rest = text.strip_prefix(pieces.next()?)?;
        let mut caught = Vec::new();
        while let Some((kind, literal)) = pieces.next().and_then(|it| it.split_once('}')) {
            let (part, after) = match pieces.peek() {
                None => (rest.strip_suffix(literal)?, ""),
                Some(_) => rest.split_once(literal)?,
            };
            let fits = match kind {
                "#" => {
                    !part.is_empty()
                        && part.bytes().all(|it| it.is_ascii_digit() || b"./%".contains(&it))
                }
                _ => !part.contains('\n') && !part.contains(" · "),
            };
            caught.push(fits.then_some((kind, part))?);
            rest = after;
        }
        let mut pieces = translation.split('{');
        let mut filled = pieces.next()?.to_owned();
        for piece in pieces {
            let (index, literal) = piece.split_once('}')?;
            let (kind, part) = *caught.get(index.parse::<usize>().ok()?)?;
            filled.extend([
                &(kind == "*").then(|| self.translate(part)).flatten().unwrap_or(part.into()),
                literal,
            ]);
        }
        Some(filled)
    }

    fn in_parts(&self, text: &str) -> Option<String> {
        let (joint, translated_joint) = JOINTS.iter().find(|(joint, _)| text.contains(joint))?;
        let (mut whole, mut is_changed) = (String::new(), false);
        for part in text.split_inclusive(joint) {
            // A sentence keeps its full stop.
            let end = part.strip_suffix(joint).map(|bare| bare.len() + usize::from(*joint == ". "));
            let translated = self.translate(&part[..end.unwrap_or(part.len())]);
            is_changed |= translated.is_some();
            whole +=
                &translated.map_or(part.into(), |it| it + end.map_or("", |_| translated_joint));
        }
        is_changed.then_some(whole)
    }
}
