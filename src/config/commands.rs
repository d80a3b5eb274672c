//! Prompts that are kept in Markdown files, and sent as `/NAME`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{anyhow, ensure};

use super::file::prose_up_to;
use crate::os;
use crate::plain;
use crate::workspace::{Workspace, is_likely_secret};

const BUILT_IN: [(&str, &str); 2] = [
    ("init", include_str!("../../assets/commands/init.md")),
    ("review", include_str!("../../assets/commands/review.md")),
];

/// The most commands that are read from one folder.
const MAX_COMMANDS: usize = 500;
const MAX_FILE_BYTES: u64 = 128 << 10;
/// The longest prompt after expansion. A template may repeat its arguments any number of times.
const LONGEST_PROMPT: usize = 4 << 20;

/// A saved prompt.
#[derive(Clone, Debug)]
pub struct Template {
    pub name: String,
    pub description: String,
    /// Whether it comes with stepglass, which then has its description in every language.
    pub is_built_in: bool,
    /// The prompt, or why it cannot be sent.
    text: Result<String, String>,
}

impl Template {
    /// Loads all templates. The user's override the project's, and both override the built-in ones.
    pub fn all(config: &Path, project: &Workspace) -> Vec<Self> {
        let files = |folder: &Path| {
            let paths = os::list_dir(folder).map(|entry| entry.path());
            let named = paths.filter_map(|path| {
                let name = path
                    .file_name()?
                    .to_str()?
                    .strip_suffix(".md")
                    .filter(|name| !name.starts_with('.'))?;
                Some((name.replace(char::is_whitespace, "-"), path))
            });
            BTreeMap::from_iter(named).into_iter().enumerate()
        };
        let read = |(place, (name, path)): (usize, (String, PathBuf))| match place < MAX_COMMANDS {
            true => Self::parse(name, prose_up_to(&path, MAX_FILE_BYTES)),
            false => {
                Self::parse(name, Err(anyhow!("its folder holds over {MAX_COMMANDS} commands")))
            }
        };
        // One of the project's may have come with a clone, as a link to a secret.
        let is_safe = |path: &Path| {
            project
                .resolve(&path.to_string_lossy())
                .is_ok_and(|resolved| !is_likely_secret(resolved.as_ref()))
        };
        let built_in = BUILT_IN.map(|(name, text)| Self::parse(name.into(), Ok(text.into())));
        let built_in = built_in.map(|template| Self { is_built_in: true, ..template });
        let projects = files(&project.root().join(".stepglass/commands"))
            .filter(|(_, (_, path))| is_safe(path))
            .map(read)
            .map(|template| Self {
                description: format!("{} (project)", template.description),
                ..template
            });
        let own = files(&config.join("commands")).map(read);
        let all = built_in.into_iter().chain(projects).chain(own);
        BTreeMap::from_iter(all.map(|template| (template.name.clone(), template)))
            .into_values()
            .collect()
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
        Self { name, description: plain::one_line(description, 200), is_built_in: false, text }
    }

    /// The prompt that `typed` stands for: itself, unless it names one of `templates`.
    pub fn expand(templates: &[Self], typed: &str) -> anyhow::Result<String> {
        let (name, given) = plain::first_word(typed);
        let Some(template) =
            templates.iter().find(|template| name.strip_prefix('/') == Some(&template.name))
        else {
            return Ok(typed.into());
        };
        let whole = template.text.clone().map_err(anyhow::Error::msg)?;
        let mut words = Vec::new();
        let mut rest = given;
        while !rest.is_empty() && words.len() < 9 {
            // Quotes stay, so that `@$1` takes a name with blanks.
            let quoted = rest.strip_prefix('"').and_then(|quoted| Some(quoted.find('"')? + 2));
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
                .and_then(|number| words.get(number.checked_sub(1)?).copied());
            let placed = piece
                .strip_prefix("ARGUMENTS")
                .map(|rest| [given, rest])
                .or(nth.map(|word| [word, &piece[1..]]));
            is_placed |= placed.is_some();
            text.extend(placed.unwrap_or(["$", piece]));
            ensure!(
                text.len() <= LONGEST_PROMPT,
                "{name} is not sent: with its arguments it is over {}. Attach a file with @ instead.",
                plain::size(LONGEST_PROMPT as u64)
            );
        }
        Ok(if is_placed || given.is_empty() { text } else { format!("{text}\n\n{given}") })
    }
}
