//! The engine's command line, which fits it to the machine and to the work of an agent.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::program::{Abilities, Hardware};

/// How a model is to be run.
#[derive(Debug)]
pub(super) struct Plan {
    pub model: PathBuf,
    pub is_sparse_or_recurrent: bool,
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
    /// layers there as fit beside the window. If `is_cautious`, all that some model or driver may fail with is left out.
    pub fn arguments(
        &self,
        abilities: &Abilities,
        is_cautious: bool,
        socket: &Path,
    ) -> Vec<OsString> {
        let hardware = match abilities.hardware() {
            Hardware::Card if is_cautious => Hardware::Processor,
            hardware => hardware,
        };
        // Progress comes, and Esc is heeded, between batches. BLAS spends seconds on one of any size.
        let batch = if hardware == Hardware::Processor { 128 } else { 512 };
        // A rewrite mostly repeats its input, so what followed the same `matched` tokens there is tried as a
        // draft. Short guesses pay where a wrong one is known to be cheap, and elsewhere only sure ones are made.
        let is_guess_cheap = hardware == Hardware::Processor && !self.is_sparse_or_recurrent;
        let (matched, drafted) = if is_guess_cheap { (2, 3) } else { (24, 64) };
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
            // A hybrid model keeps some 50 MiB for each place that it can go back to, and each word of a draft is one.
            ("--ctx-checkpoints", text(&8)),
            ("--slot-save-path", Some(self.caches.clone().into())),
        ];
        if abilities.has("--spec-ngram-simple-size-n") && !is_cautious {
            tuning.extend([
                ("--spec-type", text(&"ngram-simple")),
                ("--spec-ngram-simple-size-n", text(&matched)),
                ("--spec-ngram-simple-size-m", text(&drafted)),
                ("--spec-draft-n-max", text(&drafted)),
            ]);
        }
        if hardware == Hardware::Blas && !is_cautious {
            // Such a build has no instructions for 16-bit numbers, and writes half as fast with a cache of those.
            tuning
                .extend(["--cache-type-k", "--cache-type-v"].map(|option| (option, text(&"q8_0"))));
        }
        tuning.extend(
            (is_cautious && abilities.hardware() == Hardware::Card)
                .then(|| ("--device", text(&"none"))),
        );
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
