//! The names that are nearest to a path that does not exist.

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use super::Context;
use crate::workspace::ProjectPath;
use crate::{os, plain};

/// How the line starts that has the names.
pub(super) const NEAREST: &str = "The nearest paths:";
const NAMED: usize = 3;
/// How many of the project's files are compared.
const MOST_FILES: usize = 20_000;
/// How alike two names have to be, from 0 to 1.
const LEAST_LIKENESS: f64 = 0.66;

/// What to add to a refusal if `given` is a path in the project that does not exist.
pub fn advice(context: &Context, given: &str) -> String {
    let workspace = &context.workspace;
    let is_missing = |path: &ProjectPath| {
        context.output.is_none() && matches!(workspace.version(path), Ok(None))
    };
    let Some(path) = workspace.resolve(given).ok().filter(is_missing) else { return String::new() };
    // The neighbours may be ignored, or folders. The wrong name may be that of a folder on the way.
    let folders = [ProjectPath::top()].into_iter().chain(path.folders());
    let folder = folders
        .take_while(|folder| workspace.existing_folder(folder).is_ok())
        .last()
        .unwrap_or(ProjectPath::top());
    let below = path.relative_to(&folder);
    let rest = below.as_str().split_once('/').map(|(_, rest)| rest);
    let neighbours =
        os::list_dir(workspace.root().join(&folder)).take(MOST_FILES).filter_map(|entry| {
            let neighbour = folder.join(entry.file_name().to_str()?);
            Some(rest.map_or(neighbour.clone(), |rest| neighbour.join(rest)))
                .filter(|path| workspace.root().join(path).exists())
        });
    let files = workspace.files(&ProjectPath::top(), None).into_iter().flatten().take(MOST_FILES);
    let files = files
        .take_while(|_| !context.cancelled.is_cancelled())
        .filter_map(|file| Some(ProjectPath::new(file.to_str()?)));
    let (name, whole) = (folded(path.name()), folded(path.as_str()));
    let likeness = |other: ProjectPath| {
        let own = folded(other.name());
        let has_same_stem = stem(&own) == stem(&name) && !stem(&name).is_empty();
        let is_near = own.len().abs_diff(name.len()) <= name.len();
        let of_name =
            if is_near { strsim::normalized_damerau_levenshtein(&own, &name) } else { 0.0 };
        let of_name = if has_same_stem { of_name.max(0.8) } else { of_name };
        (of_name >= LEAST_LIKENESS)
            .then(|| (of_name + strsim::jaro(&folded(other.as_str()), &whole) / 2.0, other))
    };
    let ranked = neighbours
        .chain(files)
        .filter_map(likeness)
        .sorted_by(|one, other| other.0.total_cmp(&one.0).then(one.1.cmp(&other.1)));
    match ranked
        .map(|(_, other)| other)
        .dedup()
        .take(NAMED)
        .map(|other| spelled(other.as_str(), given))
        .join(", ")
    {
        none if none.is_empty() => none,
        names => format!("\n{NEAREST} {names}."),
    }
}

fn stem(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

/// `name` without the differences that are easy to overlook.
fn folded(name: &str) -> String {
    let usual = |character| match character {
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{2018}' | '\u{2019}' => '\'',
        '\u{201c}' | '\u{201d}' => '"',
        other => other,
    };
    let seen = plain::clip(name, 300)
        .nfkc()
        .filter(|&character| !plain::is_hidden(character))
        .collect::<String>();
    seen.trim().chars().map(usual).flat_map(char::to_lowercase).collect()
}

/// `name`, with the differences from `given` that cannot be seen spelled out.
fn spelled(name: &str, given: &str) -> String {
    let odd = |text: &str, other: &str| {
        // A letter among ASCII ones may be their twin from another alphabet.
        let is_rare = text.chars().filter(|character| !character.is_ascii()).count() <= 2;
        let is_odd = |character: &char| {
            !(' '..='~').contains(character)
                && !other.contains(*character)
                && (is_rare || !character.is_alphanumeric())
        };
        let describe = |(at, character): (usize, char)| {
            let code = u32::from(character);
            format!("U+{code:04X} after {:?}", plain::tail(&text[..at], 8))
        };
        text.char_indices()
            .filter(|(_, character)| is_odd(character))
            .take(4)
            .map(describe)
            .join(" and ")
    };
    let (own, theirs) = (odd(name, given), odd(given, name));
    let notes = [
        (!own.is_empty()).then(|| format!("it has {own}")),
        (!theirs.is_empty()).then(|| format!("yours has {theirs}")),
        (name.ends_with(' ') || name.contains(" /")).then(|| "a name in it ends in a space".into()),
        (name.starts_with(' ') || name.contains("/ "))
            .then(|| "a name in it starts with a space".into()),
    ];
    match notes.into_iter().flatten().join("; ") {
        none if none.is_empty() => format!("`{name}`"),
        notes => format!("`{name}` ({notes})"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_that_cannot_be_seen_is_spelled_out() {
        assert_eq!(
            spelled("at 9\u{202f}AM", "at 9 AM"),
            "`at 9\u{202f}AM` (it has U+202F after \"at 9\")"
        );
        assert_eq!(spelled("app.py", "\u{430}pp.py"), "`app.py` (yours has U+0430 after \"\")");
        assert_eq!(spelled("a.txt ", "a.txt"), "`a.txt ` (a name in it ends in a space)");
        assert_eq!(spelled("文档说明书.md", "readme.md"), "`文档说明书.md`");
    }
}
