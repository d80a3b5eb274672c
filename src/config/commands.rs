//! Prompts that are kept in Markdown files, and sent as `/NAME`.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::ensure;

use super::file::prose_up_to;
use crate::workspace::{Workspace, is_likely_secret};

const BUILT_IN: [(&str, &str); 2] = [
    ("init", include_str!("../../assets/commands/init.md")),
    ("review", include_str!("../../assets/commands/review.md")),
];

const MOST: usize = 500;
const LARGEST: u64 = 128 << 10;

#[derive(Clone, Debug)]
pub struct Template {
    pub name: String,
    pub description: String,
    /// Or why there is none.
    text: Result<String, String>,
}

impl Template {
    /// The user's take the place of the project's, and both of the built-in ones.
    pub fn all(config: &Path, project: &Workspace) -> Vec<Self> {
        let files = |folder: &Path| {
            let paths =
                std::fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
            let named = paths.filter_map(|path| {
                let name = path
                    .file_name()?
                    .to_str()?
                    .strip_suffix(".md")
                    .filter(|it| !it.starts_with('.'))?;
                Some((name.replace(char::is_whitespace, "-"), path))
            });
            BTreeMap::from_iter(named).into_iter().take(MOST)
        };
        // One of the project's may have come with a clone, as a link to a secret.
        let is_safe = |path: &Path| {
            project.resolve(&path.to_string_lossy()).is_ok_and(|it| !is_likely_secret(it.as_ref()))
        };
        let built_in = BUILT_IN.map(|(name, text)| Self::parse(name.into(), Ok(text.into())));
        let projects = files(&project.root().join(".stepglass/commands"))
            .filter(|it| is_safe(&it.1))
            .map(|(name, path)| {
                let template = Self::parse(name, prose_up_to(&path, LARGEST));
                Self { description: format!("{} (project)", template.description), ..template }
            });
        let own = files(&config.join("commands"))
            .map(|(name, path)| Self::parse(name, prose_up_to(&path, LARGEST)));
        let all = built_in.into_iter().chain(projects).chain(own);
        BTreeMap::from_iter(all.map(|it| (it.name.clone(), it))).into_values().collect()
    }

    fn parse(name: String, file: anyhow::Result<String>) -> Self {
        let whole = file.as_deref().unwrap_or("");
        let (head, text) = whole
            .split_once('\n')
            .filter(|(first, _)| first.trim() == "---")
            .and_then(|(_, rest)| rest.split_once("\n---"))
            .unwrap_or(("", whole));
        let stated = head.lines().find_map(|line| line.strip_prefix("description:"));
        let description =
            stated.or(text.trim().lines().next()).unwrap_or("").trim_matches([' ', '"', '\'', '#']);
        let text = match (&file, text.trim()) {
            (Err(error), _) => Err(format!("/{name} is not sent: {error:#}.")),
            (_, "") => Err(format!("/{name} is not sent: its file holds no prompt.")),
            (_, text) => Ok(text.into()),
        };
        Self { name, description: crate::plain::gist(description, 200), text }
    }

    /// The prompt that `typed` stands for: itself, unless it names one of `templates`.
    pub fn expand(templates: &[Self], typed: &str) -> anyhow::Result<String> {
        let (name, given) =
            typed.trim().split_once(char::is_whitespace).unwrap_or((typed.trim(), ""));
        let Some(template) = templates.iter().find(|it| name.strip_prefix('/') == Some(&it.name))
        else {
            return Ok(typed.into());
        };
        let (whole, given) = (template.text.clone().map_err(anyhow::Error::msg)?, given.trim());
        let mut words = Vec::new();
        let mut rest = given;
        while !rest.is_empty() {
            // Quotes stay, so that `@$1` takes a name with blanks.
            let quoted = rest.strip_prefix('"').and_then(|it| Some(it.find('"')? + 2));
            let (word, after) =
                rest.split_at(quoted.or(rest.find(char::is_whitespace)).unwrap_or(rest.len()));
            words.push(word);
            rest = after.trim_start();
        }
        ensure!(
            !given.is_empty() || !whole.contains("@$1"),
            "{name} needs a file's name after it."
        );
        let mut pieces = whole.split('$');
        let (mut text, mut is_placed) = (pieces.next().unwrap_or("").to_owned(), false);
        for piece in pieces {
            let digits = piece.bytes().take_while(u8::is_ascii_digit).count();
            let nth = piece[..digits]
                .parse::<usize>()
                .ok()
                .filter(|_| digits == 1)
                .and_then(|it| words.get(it.checked_sub(1)?).copied());
            let placed = piece
                .strip_prefix("ARGUMENTS")
                .map(|rest| [given, rest])
                .or(nth.map(|word| [word, &piece[1..]]));
            is_placed |= placed.is_some();
            text.extend(placed.unwrap_or(["$", piece]));
        }
        Ok(if is_placed || given.is_empty() { text } else { format!("{text}\n\n{given}") })
    }
}
