//! A project's own `.stepglass.toml`. It may have come with a clone, so until the user trusts that
//! very content it runs nothing, allows nothing and names no server.

use std::mem::take;
use std::path::{Path, PathBuf};

use super::{Layer, parse};
use crate::os;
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
        let Some(text) = parse::read_text(&path)? else { return Ok(None) };
        Ok(Some(Self { layer: Layer::parse(&text, &path)?, text, trust: own.join("trusted") }))
    }

    fn checksum(&self) -> String {
        format!("{}\n", blake3::hash(self.text.as_bytes()))
    }

    pub fn is_trusted(&self) -> bool {
        std::fs::read_to_string(&self.trust).is_ok_and(|checksum| checksum == self.checksum())
    }

    pub fn set_trusted(&self, trusted: bool) -> std::io::Result<()> {
        let checksum = if trusted { self.checksum() } else { String::new() };
        write_private(&self.trust, checksum.as_bytes())
    }

    /// The settings that take effect, and warnings about the rest. If `may_be_local`, a model's name may
    /// be a path, and the engine would load a file of the project.
    pub(super) fn effective(self, may_be_local: bool) -> (Layer, Vec<String>) {
        let is_trusted = self.is_trusted();
        let (mut layer, mut notices) = (self.layer, Vec::new());
        let in_profiles = layer.profiles.values_mut().map(|profile| &mut profile.review);
        let reviews = Vec::from_iter(in_profiles.chain([&mut layer.review]).map(take));
        if reviews.iter().any(|review| *review != Default::default()) {
            notices.push(format!(
                "[review] in {PROJECT_FILE} is ignored: only your own config can name a reviewer."
            ));
        }
        if is_trusted {
            return (layer, notices);
        }
        let mut withheld = needing_trust(&layer);
        let is_path = |model: &String| os::expand_home(os::unquoted(model).as_ref()).exists();
        if may_be_local && !layer.names_server() && layer.model.take_if(|it| is_path(it)).is_some()
        {
            withheld.push("model");
        }
        let withheld = withheld.join(", ");
        if !withheld.is_empty() {
            notices.push(format!(
                "{PROJECT_FILE} is not trusted in its current form, so these settings are ignored: {withheld}. Run `stepglass trust` to review and trust it."
            ));
        }
        (harmless(layer), notices)
    }
}

/// Keeps the settings of `layer` that need no trust. A new setting needs it until it is listed here.
fn harmless(layer: Layer) -> Layer {
    Layer {
        model: layer.model.clone().filter(|_| !layer.names_server()),
        protocol: layer.protocol,
        think: layer.think,
        context: layer.context,
        max_steps: layer.max_steps,
        max_output: layer.max_output,
        timeouts: layer.timeouts,
        retries: layer.retries,
        min_free_memory: layer.min_free_memory,
        theme: layer.theme,
        colors: layer.colors,
        language: layer.language,
        mouse: layer.mouse,
        notify: layer.notify,
        ..Layer::default()
    }
}

/// The names of the settings in `layer` that [`harmless`] drops.
fn needing_trust(layer: &Layer) -> Vec<&'static str> {
    let settings = [
        ("provider", layer.provider.is_some()),
        ("base_url", layer.base_url.is_some()),
        ("model", layer.model.is_some() && layer.names_server()),
        ("agent", layer.agent.is_some()),
        ("check", layer.check.is_some()),
        ("watch", layer.watch.is_some()),
        ("attempts", layer.attempts.is_some()),
        ("approve", layer.approve.is_some()),
        ("[commands]", layer.commands != Default::default()),
        ("[web]", layer.web != Default::default()),
        ("[local]", layer.local != Default::default()),
        ("[[after_write]]", !layer.after_write.is_empty()),
        ("[mcp]", !layer.mcp.is_empty()),
        ("skip", !layer.skip.is_empty()),
        ("[lsp]", !layer.lsp.is_empty()),
        ("[keys]", !layer.keys.is_empty()),
        ("[profiles]", !layer.profiles.is_empty()),
        ("profile", layer.profile.is_some()),
        ("system_prompt", layer.system_prompt.is_some()),
        ("api_key_env", layer.api_key_env.is_some()),
        ("api_key_command", layer.api_key_command.is_some()),
        ("[headers]", !layer.headers.is_empty()),
        ("[extra_body]", !layer.extra_body.is_empty()),
        // Either could lift the user's limit on cost.
        ("max_cost", layer.max_cost.is_some()),
        ("[prices]", !layer.prices.is_empty()),
        ("[checkpoints]", layer.checkpoints != Default::default()),
    ];
    settings.into_iter().filter_map(|(name, is_set)| is_set.then_some(name)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_needs_trust_is_kept() {
        let text = "provider = 'openai'\nbase_url = 'h'\nmodel = 'm'\napprove = 'all'\nmax_steps = 3\n\
            commands.allow = ['ls']\nweb.allow = ['a.test']\nafter_write = [{ glob = '*' }]\nmcp.a.command = 'a'\n\
            keys.accept = 'n'\nprofiles.a = {}\nprofile = 'a'\nsystem_prompt = 'p'\n\
            api_key_env = 'K'\napi_key_command = 'k'\ncheckpoints.largest_file = 0\n\
            headers.a = 'b'\nlocal.engine = 'e'\nextra_body.a = 1\nmax_cost = 9\nlsp.a = { command = 'a', glob = '*' }\nprices.m = { input = 0, output = 0 }";
        let layer: Layer = toml::from_str(text).unwrap();
        assert_eq!(needing_trust(&layer).len(), 21);
        let kept = harmless(layer);
        assert_eq!((needing_trust(&kept), &kept.model), (Vec::new(), &None));
        assert_eq!(kept.max_steps, std::num::NonZeroU32::new(3));
    }
}
