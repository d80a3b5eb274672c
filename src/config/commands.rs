//! Prompts that are kept in Markdown files, and sent as `/NAME`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::workspace::{Workspace, is_likely_secret};

const BUILT_IN: [(&str, &str); 2] = [
    ("init", include_str!("../../assets/commands/init.md")),
    ("review", include_str!("../../assets/commands/review.md")),
];

#[derive(Clone, Debug)]
pub struct Template {
    pub name: String,
    pub description: String,
    text: String,
}

impl Template {
    /// The project's take the place of the user's, and those of the built-in ones.
    pub fn all(config: &Path, project: &Workspace) -> Vec<Self> {
        let mut texts =
            BTreeMap::from(BUILT_IN.map(|(name, text)| (name.to_owned(), text.to_owned())));
        let files = |folder: &Path| {
            std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path())
        };
        // One of the project's may have come with a clone, as a link to a secret.
        let is_safe = |path: &Path| {
            project.resolve(&path.to_string_lossy()).is_ok_and(|it| !is_likely_secret(it.as_ref()))
        };
        for path in files(&config.join("commands"))
            .chain(files(&project.root().join(".stepglass/commands")).filter(|it| is_safe(it)))
        {
            let name = path
                .file_name()
                .and_then(|it| it.to_str()?.strip_suffix(".md"))
                .filter(|it| !it.starts_with('.'));
            texts.extend(
                name.map(|it| it.replace(char::is_whitespace, "-"))
                    .zip(super::read_prose(&path).ok()),
            );
        }
        texts.into_iter().map(|(name, text)| Self::parse(name, &text)).collect()
    }

    fn parse(name: String, whole: &str) -> Self {
        let (head, text) = whole
            .strip_prefix("---\n")
            .and_then(|it| it.split_once("\n---"))
            .unwrap_or(("", whole));
        let stated = head.lines().find_map(|line| line.strip_prefix("description:"));
        let description =
            stated.or(text.trim().lines().next()).unwrap_or("").trim_matches([' ', '"', '\'', '#']);
        Self { name, description: crate::plain::gist(description, 200), text: text.trim().into() }
    }

    /// The prompt that `typed` stands for, if it names one of `templates`.
    pub fn expand(templates: &[Self], typed: &str) -> Option<String> {
        let (name, given) = typed
            .strip_prefix('/')
            .map(|it| it.split_once(char::is_whitespace).unwrap_or((it, "")))?;
        let (template, given) = (templates.iter().find(|it| it.name == name)?, given.trim());
        let mut pieces = template.text.split('$');
        let (mut text, mut is_placed) = (pieces.next()?.to_owned(), false);
        for piece in pieces {
            let digits = piece.bytes().take_while(u8::is_ascii_digit).count();
            let nth = piece[..digits]
                .parse::<usize>()
                .ok()
                .filter(|_| digits == 1)
                .and_then(|it| given.split_whitespace().nth(it.checked_sub(1)?));
            let placed = piece
                .strip_prefix("ARGUMENTS")
                .map(|rest| [given, rest])
                .or(nth.map(|word| [word, &piece[1..]]));
            is_placed |= placed.is_some();
            text.extend(placed.unwrap_or(["$", piece]));
        }
        Some(if is_placed || given.is_empty() { text } else { format!("{text}\n\n{given}") })
    }
}
