//! A project's own `.stepglass.toml`. It may have come with a clone, so until the user trusts that
//! very content it runs nothing, allows nothing and names no server.

use std::mem::take;
use std::path::{Path, PathBuf};

use super::{Layer, parse};
use crate::workspace::write_private;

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

    fn is_trusted(&self) -> bool {
        std::fs::read_to_string(&self.trust).is_ok_and(|seal| seal == self.seal())
    }

    pub fn set_trusted(&self, trusted: bool) -> std::io::Result<()> {
        let seal = if trusted { self.seal() } else { String::new() };
        write_private(&self.trust, seal.as_bytes())
    }

    /// What of it counts, and what the user is to be told of the rest.
    pub(super) fn in_force(self) -> (Layer, Vec<String>) {
        let is_trusted = self.is_trusted();
        let (mut layer, mut notices) = (self.layer, Vec::new());
        let in_profiles = layer.profiles.values_mut().map(|it| &mut it.review);
        let reviews = Vec::from_iter(in_profiles.chain([&mut layer.review]).map(take));
        if reviews.iter().any(|it| *it != Default::default()) {
            notices.push(format!(
                "[review] in {PROJECT_FILE} is ignored: only your own config can name a reviewer."
            ));
        }
        let withheld = if is_trusted { Vec::new() } else { withhold(&mut layer) };
        if !withheld.is_empty() {
            notices.push(format!(
                "{PROJECT_FILE} is not trusted as it now reads, so this is ignored: {}. `stepglass trust` shows it and asks.",
                withheld.join(", ")
            ));
        }
        (layer, notices)
    }
}

/// Takes out of `layer` all that needs trust, and names what of that was set.
fn withhold(layer: &mut Layer) -> Vec<&'static str> {
    // Spelled out, so that a new setting does not compile until it is put on one side.
    let Layer {
        provider,
        base_url,
        model,
        approve,
        commands,
        after_write,
        mcp,
        keys,
        profiles,
        profile,
        system_prompt,
        api_key_env,
        api_key_command,
        checkpoints,
        review: _,
        protocol: _,
        context: _,
        max_steps: _,
        max_output: _,
        timeouts: _,
        retries: _,
        min_free_memory: _,
        prices: _,
        theme: _,
        colors: _,
        language: _,
        mouse: _,
        notify: _,
    } = layer;
    let names_server = provider.is_some() || base_url.is_some();
    let taken = [
        ("provider", provider.take().is_some()),
        ("base_url", base_url.take().is_some()),
        ("model", model.take_if(|_| names_server).is_some()),
        ("approve", approve.take().is_some()),
        ("[commands]", take(commands) != Default::default()),
        ("[[after_write]]", !take(after_write).is_empty()),
        ("[mcp]", !take(mcp).is_empty()),
        ("[keys]", !take(keys).is_empty()),
        ("[profiles]", !take(profiles).is_empty()),
        ("profile", profile.take().is_some()),
        ("system_prompt", system_prompt.take().is_some()),
        ("api_key_env", api_key_env.take().is_some()),
        ("api_key_command", api_key_command.take().is_some()),
        ("[checkpoints]", take(checkpoints) != Default::default()),
    ];
    taken.into_iter().filter_map(|(key, was_set)| was_set.then_some(key)).collect()
}
