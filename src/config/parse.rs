//! A config file's text as a [`Layer`], or else what is wrong with it, in a user's words.

use std::path::Path;

use anyhow::{anyhow, ensure};

use super::{Layer, read_utf8};
use crate::os;
use crate::plain;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Reads a config file, or returns `None` if there is none.
pub(super) fn read_text(path: &Path) -> anyhow::Result<Option<String>> {
    match path.try_exists() {
        Ok(false) => Ok(None),
        _ => read_utf8(path, MAX_FILE_BYTES).map(Some),
    }
}

impl Layer {
    /// Reads a config file. One that does not exist gives an empty layer.
    pub(super) fn read(path: &Path) -> anyhow::Result<Self> {
        Self::parse(&read_text(path)?.unwrap_or_default(), path)
    }

    pub(super) fn parse(text: &str, path: &Path) -> anyhow::Result<Self> {
        let mut layer: Self = toml::from_str(text).map_err(|error| {
            // Not the error's own display, which quotes the line: that may hold a key.
            let at = error.span().map_or(0, |span| span.start);
            let cause = explained(error.message().trim_end(), text.get(..at).unwrap_or(""));
            let line = plain::line_at(text.as_bytes(), at);
            anyhow!("{}, line {line}: {}", path.display(), plain::clip(&cause, 2000))
        })?;
        for (name, profile) in &layer.profiles {
            ensure!(
                profile.profile.is_none() && profile.profiles.is_empty(),
                "{}: the profile {name} refers to another profile, which is not supported.",
                path.display()
            );
        }
        let in_profiles = layer.profiles.values_mut().map(|profile| &mut profile.system_prompt);
        for file in in_profiles.chain([&mut layer.system_prompt]).flatten() {
            *file = path.with_file_name(".").join(os::expand_home(file));
        }
        Ok(layer)
    }
}

/// serde's `message`, with the nearest valid name in place of a list of all. `before` is the text ahead of the fault.
fn explained(message: &str, before: &str) -> String {
    let mut names = message.split('`').skip(1).step_by(2);
    let (Some(given), true) = (names.next(), message.starts_with("unknown ")) else {
        let jargon = [
            ("a nonzero u32", "a whole number above 0"),
            ("a nonzero u64", "a whole number above 0"),
            ("u32", "a whole number"),
            ("u64", "a whole number"),
            ("f64", "a number"),
            ("wanted string or table", "expected a name in quotes"),
        ];
        let message =
            jargon.iter().fold(message.to_owned(), |text, (rust, words)| text.replace(rust, words));
        return format!(
            "{message}. Fix or remove that line; docs/settings.md lists every setting."
        );
    };
    let unknown = message.split(", expected").next().unwrap_or(message);
    let table = before
        .lines()
        .rfind(|line| line.trim_start().starts_with('['))
        .filter(|heading| !heading.contains("profiles"));
    let is_top_level = || {
        toml::from_str::<Layer>(&format!("{given} = 0"))
            .err()
            .is_none_or(|error| !error.message().starts_with("unknown field"))
    };
    let likeness =
        |name: &&str| (strsim::jaro_winkler(&given.to_lowercase(), name) * 1000.0) as u32;
    match names.max_by_key(likeness) {
        _ if plain::is_listed("api_key apikey key token", given) => {
            format!(
                "{unknown}. A key does not go in this file: name its variable in `api_key_env`, or a command in `api_key_command`."
            )
        }
        _ if message.starts_with("unknown field") && table.is_some() && is_top_level() => {
            format!("{unknown} in this table. Move `{given}` above the first [table].")
        }
        Some(nearest) if likeness(&nearest) == 0 => format!("{message}."),
        Some(nearest) => format!("{unknown}. The nearest valid one is `{nearest}`."),
        None => format!("{unknown}. Remove it."),
    }
}
