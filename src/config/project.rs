//! A project's own `.stepglass.toml`. It may have come with a clone, so until the user trusts that
//! very content it runs nothing, allows nothing and names no server.

use std::path::{Path, PathBuf};

use super::{Layer, parse};
use crate::workspace::private_draft;

pub const PROJECT_FILE: &str = ".stepglass.toml";

pub struct ProjectFile {
    pub text: String,
    layer: Layer,
    /// Holds the hash of the content that is trusted.
    trust: PathBuf,
}

impl ProjectFile {
    /// `own` is where stepglass keeps what it knows of this project.
    pub fn read(root: &Path, own: &Path) -> anyhow::Result<Option<Self>> {
        let path = root.join(PROJECT_FILE);
        let read = |text: String| {
            Ok(Self { layer: Layer::parse(&text, &path)?, text, trust: own.join("trusted") })
        };
        parse::read_text(&path)?.map(read).transpose()
    }

    fn seal(&self) -> String {
        format!("{}\n", blake3::hash(self.text.as_bytes()))
    }

    pub fn is_trusted(&self) -> bool {
        std::fs::read_to_string(&self.trust).is_ok_and(|seal| seal == self.seal())
    }

    pub fn set_trusted(&self, trusted: bool) -> std::io::Result<()> {
        let seal = if trusted { self.seal() } else { String::new() };
        private_draft(&self.trust, seal.as_bytes())?.persist(&self.trust)?;
        Ok(())
    }

    /// What of it counts, and what the user is to be told of the rest.
    pub(super) fn in_force(self) -> (Layer, Vec<String>) {
        let is_trusted = self.is_trusted();
        let (mut layer, mut notices) = (self.layer, Vec::new());
        let in_profiles = layer.profiles.values_mut().map(|it| &mut it.review);
        if in_profiles
            .chain([&mut layer.review])
            .map(std::mem::take)
            .filter(|it| *it != Default::default())
            .count()
            > 0
        {
            notices.push(format!(
                "[review] in {PROJECT_FILE} is ignored: only your own config can name a reviewer."
            ));
        }
        if is_trusted {
            return (layer, notices);
        }
        // Spelled out, so that a new setting does not compile until it is put on one side.
        let Layer {
            provider,
            base_url,
            approve,
            commands,
            after_write,
            checkpoints,
            review: _,
            mcp,
            model,
            protocol,
            context,
            max_steps,
            max_output,
            timeouts,
            retries,
            min_free_memory,
            prices,
            theme,
            colors,
            language,
            mouse,
            notify,
            keys,
            profile,
            profiles,
            system_prompt,
            api_key_env,
            api_key_command,
        } = layer;
        let names_server = provider.is_some() || base_url.is_some();
        let withheld = [
            ("provider", provider.is_some()),
            ("base_url", base_url.is_some()),
            ("model", names_server && model.is_some()),
            ("approve", approve.is_some()),
            ("[commands]", commands != Default::default()),
            ("[[after_write]]", !after_write.is_empty()),
            ("[mcp]", !mcp.is_empty()),
            ("[keys]", !keys.is_empty()),
            ("[profiles]", !profiles.is_empty()),
            ("profile", profile.is_some()),
            ("system_prompt", system_prompt.is_some()),
            ("api_key_env", api_key_env.is_some()),
            ("api_key_command", api_key_command.is_some()),
            ("[checkpoints]", checkpoints != Default::default()),
        ];
        let withheld: Vec<_> =
            withheld.into_iter().filter(|(_, is_set)| *is_set).map(|(key, _)| key).collect();
        if !withheld.is_empty() {
            notices.push(format!(
                "{PROJECT_FILE} is not trusted as it now reads, so this is ignored: {}. `stepglass trust` shows it and asks.",
                withheld.join(", ")
            ));
        }
        let model = model.filter(|_| !names_server);
        (
            Layer {
                model,
                protocol,
                context,
                max_steps,
                max_output,
                timeouts,
                retries,
                min_free_memory,
                prices,
                theme,
                colors,
                language,
                mouse,
                notify,
                ..Layer::default()
            },
            notices,
        )
    }
}
