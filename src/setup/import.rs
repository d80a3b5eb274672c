//! Makes an Ollama model of files that are here, or that are downloaded first.

use std::path::Path;

use anyhow::ensure;

use crate::bus::ProgressHandle;
use crate::download::{self, Fetched, Source};
use crate::gguf::{Precision, Weights};
use crate::locale::t;
use crate::model::{Client, ListedModel};
use crate::workspace::open_private;

#[derive(clap::Args, Default)]
pub struct Import {
    /// A GGUF file or its URL, a folder of safetensors, or a Hugging Face OWNER/NAME[:Q4_K_M]
    pub source: String,

    /// The model's name in Ollama [default: derived from the source]
    #[arg(long)]
    pub name: Option<String>,

    /// The expected checksum of a GGUF file [default: the one published beside it]
    #[arg(long, value_name = "HEX")]
    pub sha256: Option<String>,

    /// How to quantize safetensors: q4_K_M, q8_0, or f16 to leave them as they are [default: q8_0]
    #[arg(long, value_name = "LEVEL")]
    pub quantize: Option<String>,
}

impl Import {
    /// Creates the model that `ollama` is a client for. Remote files are downloaded to `folder`, and
    /// removed once Ollama has the model.
    pub(super) async fn run(
        &self,
        mut source: Source,
        ollama: &Client,
        folder: &Path,
        progress: &ProgressHandle,
    ) -> anyhow::Result<()> {
        if let Some(given) = &self.sha256 {
            let is_single = source.files.len() == 1;
            ensure!(is_single, "--sha256 is for one GGUF file, and this model has several files.");
            source.files.iter_mut().for_each(|file| file.sha256 = Some(given.clone()));
        }
        let fetched = source.fetch(folder, progress).await?;
        let level = self.quantize.as_deref().or((!source.is_gguf).then_some("q8_0"));
        let mut level = level.filter(|level| !level.eq_ignore_ascii_case("f16"));
        let files =
            Vec::from_iter(fetched.iter().map(|file| (file.name.clone(), file.path.clone())));
        let mut digests = serde_json::Map::new();
        let mut upload = async |key: &str, path: &Path, name: &str, sum: &str| {
            let digest = format!("sha256:{sum}");
            ollama.upload(path, name, &digest, progress).await?;
            digests.insert(key.into(), digest.into());
            anyhow::Ok(())
        };
        // Ollama converts many more kinds of model, but gives these the wrong tokenizer.
        if let Ok(weights) = tokio::task::spawn_blocking(move || Weights::open(&files)).await? {
            let is_done_here = level.take_if(|level| level.eq_ignore_ascii_case("q8_0")).is_some();
            let precision = if is_done_here { Precision::Q8 } else { Precision::F16 };
            let (name, path) =
                (&source.name, folder.join(format!("{}.converted", std::process::id())));
            download::ensure_room(folder, weights.bytes(precision))?;
            let (file, path) = (open_private(&path)?, tempfile::TempPath::try_from_path(path)?);
            let (handle, activity) = (progress.clone(), t!("setup-converting", name));
            file.set_len(0)?;
            weights
                .save(precision, file, move |done, total| handle.set(&activity, done, total))
                .await?;
            upload("model.gguf", &path, name, &download::sha256(&path, name, progress).await?)
                .await?;
        } else {
            for file in &fetched {
                let name = if fetched.len() == 1 { &source.name } else { &file.name };
                upload(&file.name, &file.path, name, &file.sha256).await?;
            }
        }
        ollama.create(digests.into(), level, progress).await?;
        fetched.iter().for_each(Fetched::discard);
        Ok(())
    }
}

/// Derives from the name of a source one that Ollama accepts, and that no `known` model has.
pub(super) fn free_name(source: &str, known: &[ListedModel]) -> String {
    let is_refused = |ch: char| !ch.is_ascii_alphanumeric() && !"._".contains(ch);
    let cleaned = source.to_lowercase().trim_end_matches(".gguf").replace(is_refused, "-");
    let stem = Some(cleaned.trim_matches(['-', '.', '_'])).filter(|stem| !stem.is_empty());
    let stem = stem.unwrap_or("imported");
    let taken = known.iter().map(|model| model.name.trim_end_matches(":latest"));
    let mut names = [stem.to_owned()].into_iter().chain((2..).map(|n| format!("{stem}-{n}")));
    names
        .find(|name| !taken.clone().any(|other| other.eq_ignore_ascii_case(name)))
        .unwrap_or_default()
}
