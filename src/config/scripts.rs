//! The scripts of a project that a trusted command names. Trust in the command is trust in their content too.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::os;
use crate::plain::is_listed;

const ENDINGS: &str = "sh bash zsh py js mjs cjs ts mts rb pl php lua go jq awk";
/// The file after one of these is a script, whatever it is called.
const RUNNERS: &str =
    ". source sh bash dash zsh fish python python3 node ruby perl php lua bun deno tsx run -f";
const LARGEST: usize = 16 << 20;
const MOST_FOLDERS: usize = 8;

/// The usual ways to say where the project is.
static PROJECT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\$\{(CLAUDE_PROJECT_DIR|PWD)[^}]*\}+|\$(CLAUDE_PROJECT_DIR|PWD)|\$\((git rev-parse|pwd)[^)]*\)").ok()
});

/// Each script with the hash of its content.
#[derive(Clone, Debug, Default)]
pub struct Scripts(Vec<(PathBuf, String)>);

impl Scripts {
    /// The scripts below `top` that `command` names, if it runs in `folder` or in any that it names.
    pub fn named_in(command: &str, folder: &Path, top: &Path) -> Self {
        let line =
            PROJECT.as_ref().map_or(command.into(), |project| project.replace_all(command, "."));
        let bare = line.replace(['"', '\''], "");
        let words = bare.split(|sign: char| sign.is_whitespace() || ";&|()=<>".contains(sign));
        let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
        let named = words.iter().map(|word| folder.join(word)).filter(|path| path.is_dir());
        let folders = Vec::from_iter(
            [folder.to_owned()].into_iter().chain(named).unique().take(MOST_FOLDERS),
        );
        let is_run = |index: usize| {
            let earlier = words[..index]
                .iter()
                .rev()
                .take(4)
                .find(|word| **word == "-f" || !word.starts_with('-'));
            earlier.is_some_and(|word| is_listed(RUNNERS, word.rsplit('/').next().unwrap_or(word)))
        };
        // A quoted name may have blanks in it.
        let quoted = line.split(['"', '\'']).map(|text| (text.trim_start_matches('/'), false));
        let names =
            words.iter().enumerate().map(|(index, word)| (*word, is_run(index))).chain(quoted);
        let scripts = names.cartesian_product(&folders).filter_map(|((name, is_run), folder)| {
            let path = os::without_dots(&folder.join(name));
            let has_ending =
                path.extension().is_some_and(|it| is_listed(ENDINGS, &it.to_string_lossy()));
            let file = path.metadata().ok().filter(|it| it.is_file() && path.starts_with(top))?;
            (is_run || has_ending || file.permissions().mode() & 0o100 != 0).then_some(path)
        });
        Self(scripts.unique().map(|path| (path.clone(), hash(&path))).collect())
    }

    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().map(|(path, _)| path)
    }

    pub fn hashes(&self) -> Vec<&String> {
        self.0.iter().map(|(_, hash)| hash).collect()
    }

    /// The name of one whose lines end as on Windows.
    pub fn with_returns(&self) -> Option<String> {
        let has_returns = |path: &&PathBuf| {
            os::read_start(path, 200).is_some_and(|it| it.contains(&b'\r') && !it.contains(&0))
        };
        Some(self.paths().find(has_returns)?.file_name()?.to_string_lossy().into())
    }

    /// The name of a script that is no longer as it was.
    pub fn changed(&self) -> Option<String> {
        let (path, _) = self.0.iter().find(|(path, earlier)| hash(path) != *earlier)?;
        Some(path.file_name()?.to_string_lossy().into())
    }
}

fn hash(path: &Path) -> String {
    let length = path.metadata().map_or(0, |it| it.len() as usize).min(LARGEST);
    blake3::hash(&os::read_start(path, length + 1).unwrap_or_default()).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_found_however_its_command_names_it_and_a_log_is_none() {
        let top = tempfile::tempdir().unwrap();
        std::fs::create_dir(top.path().join("h")).unwrap();
        for name in ["h/g.sh", "h/g", "h/a b.py", "log.txt"] {
            std::fs::write(top.path().join(name), "").unwrap();
        }
        for (command, script) in [
            (r#"bash "${CLAUDE_PROJECT_DIR:-$PWD}/h/g.sh" >> log.txt"#, "h/g.sh"),
            ("cd h && bash g.sh", "h/g.sh"),
            ("/bin/bash -e h/g", "h/g"),
            (r#"uv run "$(git rev-parse --show-toplevel)/h/a b.py""#, "h/a b.py"),
        ] {
            let scripts = Scripts::named_in(command, top.path(), top.path());
            assert_eq!(Vec::from_iter(scripts.paths()), [&top.path().join(script)], "{command}");
        }
    }
}
