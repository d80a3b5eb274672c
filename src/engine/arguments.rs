//! The engine's command line, which fits it to the machine and to the work of an agent.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::program::Abilities;

/// How a model is to be run.
#[derive(Debug)]
pub(super) struct Plan {
    pub model: PathBuf,
    pub window: u32,
    pub threads: usize,
    /// The MiB for the prompts of other conversations.
    pub spare_mebibytes: u64,
    /// The folder for saved prompt caches.
    pub caches: PathBuf,
    pub users_own: Vec<String>,
}

impl Plan {
    /// The arguments for an engine with these `abilities`. With a card, the engine itself puts as many
    /// layers there as fit beside the window.
    pub fn arguments(
        &self,
        abilities: &Abilities,
        uses_card: bool,
        socket: &Path,
    ) -> Vec<OsString> {
        let has_card = uses_card && abilities.has_card();
        let has_blas = abilities.devices.iter().any(|device| device.starts_with("BLAS"));
        // Progress comes, and Esc is heeded, between batches. BLAS spends seconds on each whatever its size.
        let batch = if has_card {
            2048
        } else if has_blas {
            512
        } else {
            128
        };
        let text = |value: &dyn ToString| Some(OsString::from(value.to_string()));
        let mut tuning = vec![
            ("--jinja", None),
            ("--offline", None),
            ("--no-webui", None),
            ("--no-warmup", None),
            // One slot has the whole window, and always the latest prompt.
            ("--parallel", text(&1)),
            ("--threads", text(&self.threads)),
            ("--batch-size", text(&batch)),
            ("--cache-ram", text(&self.spare_mebibytes)),
            ("--slot-save-path", Some(self.caches.clone().into())),
        ];
        if abilities.has("--spec-ngram-simple-size-n") {
            // A rewrite mostly repeats its input, so what followed the same few tokens there is tried as a whole.
            tuning.extend([
                ("--spec-type", text(&"ngram-simple")),
                ("--spec-ngram-simple-size-n", text(&6)),
                ("--spec-ngram-simple-size-m", text(&64)),
                ("--spec-draft-n-max", text(&64)),
            ]);
        }
        tuning.extend((!uses_card).then(|| ("--device", text(&"none"))));
        let mut words = vec![
            "--model".into(),
            self.model.clone().into(),
            "--ctx-size".into(),
            self.window.to_string().into(),
        ];
        for (option, value) in tuning.into_iter().filter(|(option, _)| abilities.has(option)) {
            words.extend([Some(option.into()), value].into_iter().flatten());
        }
        words.extend(self.users_own.iter().map(OsString::from));
        // It comes last, as the last one counts.
        words.extend(["--host".into(), socket.into()]);
        words
    }
}
