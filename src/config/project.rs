//! A project's own `.stepglass.toml`. It may have come with a clone, so until the user trusts that
//! very content it runs nothing, allows nothing and names no server.

use std::mem::take;
use std::path::{Path, PathBuf};

use super::{Layer, parse};
use crate::workspace::write_private;

pub const PROJECT_FILE: &str = ".stepglass.toml";

/// A project's `.stepglass.toml`, parsed.
pub struct ProjectFile {
    pub text: String,
    layer: Layer,
    /// The file that holds the hash of the trusted content.
    trust: PathBuf,
}

impl ProjectFile {
    /// Reads the file in `root`, if there is one. `own` is where stepglass keeps what it knows of
    /// this project.
    pub fn read(root: &Path, own: &Path) -> anyhow::Result<Option<Self>> {
        let path = root.join(PROJECT_FILE);
        let read = |text: String| {
            Ok(Self { layer: Layer::parse(&text, &path)?, text, trust: own.join("trusted") })
        };
        parse::read_text(&path)?.map(read).transpose()
    }

    fn checksum(&self) -> String {
        format!("{}\n", blake3::hash(self.text.as_bytes()))
    }

    fn is_trusted(&self) -> bool {
        std::fs::read_to_string(&self.trust).is_ok_and(|checksum| checksum == self.checksum())
    }

    pub fn set_trusted(&self, trusted: bool) -> std::io::Result<()> {
        let checksum = if trusted { self.checksum() } else { String::new() };
        write_private(&self.trust, checksum.as_bytes())
    }

    /// The settings that take effect, and warnings about the rest.
    pub(super) fn effective(self) -> (Layer, Vec<String>) {
        let is_trusted = self.is_trusted();
        let (mut layer, mut notices) = (self.layer, Vec::new());
        let in_profiles = layer.profiles.values_mut().map(|profile| &mut profile.review);
        let reviews = Vec::from_iter(in_profiles.chain([&mut layer.review]).map(take));
        if reviews.iter().any(|review| *review != Default::default()) {
            notices.push(format!(
                "[review] in {PROJECT_FILE} is ignored: only your own config can name a reviewer."
            ));
        }
        let withheld = if is_trusted { Vec::new() } else { remove_untrusted(&mut layer) };
        if !withheld.is_empty() {
            notices.push(format!(
                "{PROJECT_FILE} is not trusted in its current form, so these settings are ignored: {}. Run `stepglass trust` to review and trust it.",
                withheld.join(", ")
            ));
        }
        (layer, notices)
    }
}

/// Removes every setting that needs trust from `layer`, and returns the names of those that were
/// set.
fn remove_untrusted(layer: &mut Layer) -> Vec<&'static str> {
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
