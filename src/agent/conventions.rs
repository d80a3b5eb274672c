//! What the model is to keep to: the system prompt, plan mode, and each AGENTS.md that applies.
//!
//! The user's own file and those from the repository's top down to the project are read at each turn,
//! and go in the system prompt. One further down is told once the model has touched a file below it,
//! and as a message, since a new system prompt would cost the server its prompt cache.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::conversation::Step;
use super::{Abort, Agent};
use crate::bus::Event;
use crate::config::read_prose;
use crate::plain;
use crate::workspace::is_likely_secret;

const NAMES: [&str; 2] = ["AGENTS.md", "CLAUDE.md"];

impl Agent {
    pub(super) fn settle_instructions(&mut self, is_first_step: bool) -> Result<(), Abort> {
        if self.policy.plan_mode != self.journal.conversation().is_planning {
            self.journal.record(Event::Planning { on: self.policy.plan_mode })?;
        }
        let root = self.workspace.root().to_owned();
        if is_first_step {
            self.looked_in.clear();
            let (path, text) = self.settings.system_prompt.clone().unwrap_or_default();
            if self.journal.conversation().system != text {
                self.journal
                    .record(Event::SystemPrompt { path: path.display().to_string(), text })?;
            }
            // A home folder may be a repository of dotfiles, which the project is no part of.
            let home = std::env::home_dir().and_then(|it| it.canonicalize().ok());
            let top = root
                .ancestors()
                .take_while(|it| Some(*it) != home.as_deref())
                .find(|it| it.join(".git").exists())
                .unwrap_or(&root);
            let own = self.settings.config_file.with_file_name("");
            self.load(&own, "", None, false)?;
            for (up, folder) in
                Vec::from_iter(root.ancestors().take_while(|it| it.starts_with(top)))
                    .into_iter()
                    .enumerate()
                    .rev()
            {
                self.load(folder, &"../".repeat(up), Some(top), false)?;
            }
        }
        let conversation = self.journal.conversation();
        // Once the top is among the folders looked in, only the latest step can add to them.
        let is_first =
            self.looked_in.insert(PathBuf::new()) || conversation.turn().next().is_none();
        let earlier = is_first.then(|| conversation.known.keys());
        let latest = conversation.turn().take(1).flat_map(Step::touched);
        let paths = earlier.into_iter().flatten().chain(latest);
        let above = paths.flat_map(|path| Path::new(path).ancestors().skip(1));
        let folders: BTreeSet<PathBuf> = above
            .filter(|it| {
                it.is_relative() && it.file_name().is_some() && !self.looked_in.contains(*it)
            })
            .map(PathBuf::from)
            .collect();
        for folder in folders {
            self.load(&root.join(&folder), &format!("{}/", folder.display()), Some(&root), true)?;
            self.looked_in.insert(folder);
        }
        Ok(())
    }

    /// `shown` is how `folder` is named. A file that may have come with a clone has to stay `within` that.
    fn load(
        &mut self,
        folder: &Path,
        shown: &str,
        within: Option<&Path>,
        nested: bool,
    ) -> Result<(), Abort> {
        let chosen = NAMES.into_iter().find(|name| folder.join(name).exists());
        for name in NAMES {
            let file = folder.join(name);
            let path = if within.is_some() {
                format!("{shown}{name}")
            } else {
                format!("your own {name}")
            };
            let is_safe = || {
                within.is_none_or(|top| {
                    file.canonicalize()
                        .is_ok_and(|it| it.strip_prefix(top).is_ok_and(|it| !is_likely_secret(it)))
                })
            };
            let is_key = || {
                file.strip_prefix(self.workspace.root())
                    .is_ok_and(|inside| self.workspace.is_secret(inside))
            };
            let read = match chosen == Some(name) {
                true if is_safe() && !is_key() => read_prose(&file),
                true => Err(anyhow::anyhow!(
                    "it is a link that leads out of the project, or to a likely secret"
                )),
                false => Ok(String::new()),
            };
            let whole = read.as_deref().unwrap_or("").trim();
            let text = plain::clip(whole, self.budget()).into_owned();
            let known = self.journal.conversation().conventions.iter().find(|it| it.path == path);
            let is_new = known.map_or("", |it| &it.text) != text;
            let warning = match &read {
                Err(error) => Some(format!("{path} is not loaded: {error:#}.")),
                Ok(_) => (is_new && text != whole).then(|| {
                    format!(
                        "Only the first {} of {path} are sent. Shorten it.",
                        plain::size(self.budget() as u64)
                    )
                }),
            };
            let events = warning
                .map(|text| Event::Warning { text })
                .into_iter()
                .chain(is_new.then_some(Event::Conventions { path, text, nested }));
            Vec::from_iter(events).into_iter().try_for_each(|event| self.journal.record(event))?;
        }
        Ok(())
    }
}
