//! Makes an Ollama model of files that are here, or that are downloaded first.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use ring::digest;
use tokio::io::AsyncReadExt;

use super::source::{Place, Source};
use super::{Setup, download};
use crate::bus::ProgressHandle;
use crate::config::Server;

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

    /// How to quantize safetensors: q4_K_M, q8_0, or f16 for not at all [default: q8_0]
    #[arg(long, value_name = "LEVEL")]
    pub quantize: Option<String>,
}

impl Setup {
    /// Imports a model into Ollama, and returns its name.
    pub async fn import(&self, server: &Server, import: &Import) -> anyhow::Result<String> {
        let known = self.reach_ollama(server).await?;
        let mut source = Source::find(&import.source).await?;
        let is_gguf = source.files.len() == 1;
        ensure!(
            is_gguf || import.sha256.is_none(),
            "--sha256 is for one GGUF file, and this model has several files."
        );
        for file in &mut source.files {
            file.sha256 = import.sha256.clone().or(file.sha256.take());
        }
        let derived = source
            .name
            .to_lowercase()
            .trim_end_matches(".gguf")
            .replace(|ch: char| !ch.is_ascii_alphanumeric() && !"._".contains(ch), "-");
        let derived = Some(derived.trim_matches(['-', '.', '_']))
            .filter(|name| !name.is_empty())
            .unwrap_or("imported");
        let is_free = |name: &String| {
            known
                .iter()
                .all(|model| !model.name.trim_end_matches(":latest").eq_ignore_ascii_case(name))
        };
        // Only a name that the user gives replaces a model.
        let mut names = [derived.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{derived}-{number}")));
        let name = import.name.clone().or_else(|| names.find(is_free)).unwrap_or_default();
        let client = self.client(server, &name, true).await?;
        let folder = self.settings.data_folder.join("downloads");
        let (mut digests, mut downloads) = (serde_json::Map::new(), Vec::new());
        let remove = |path: &Path| {
            for file in [path.into(), path.with_extension("version")].iter() {
                drop(std::fs::remove_file(file));
            }
        };
        for file in source.files {
            let shown = if is_gguf { &source.name } else { &file.name };
            let is_remote = matches!(file.place, Place::Remote(_));
            let path = match file.place {
                Place::Local(path) => path,
                Place::Remote(url) => {
                    crate::workspace::create_private_folder(&folder)?;
                    let path = folder.join(format!(
                        "{}.part",
                        &blake3::hash(url.as_str().as_bytes()).to_hex()[..16]
                    ));
                    download::fetch(&url, &path, shown, &self.progress).await?;
                    downloads.push(path.clone());
                    path
                }
            };
            let (sum, start) = sha256(&path, shown, &self.progress)
                .await
                .with_context(|| format!("cannot read {}", path.display()))?;
            let flaw = match file
                .sha256
                .as_deref()
                .map(|sum| sum.trim_start_matches("sha256:").to_lowercase())
            {
                Some(stated) if stated != sum => {
                    Some(format!("its checksum is {sum}, and should be {stated}"))
                }
                _ => (is_gguf && start != b"GGUF").then(|| "it is not a GGUF file".into()),
            };
            if let Some(flaw) = flaw {
                is_remote.then(|| remove(&path));
                anyhow::bail!(
                    "{shown} is not imported: {flaw}.{}",
                    if is_remote { " The download is deleted." } else { "" }
                );
            }
            client.upload(&path, shown, &format!("sha256:{sum}"), &self.progress).await?;
            digests.insert(file.name, format!("sha256:{sum}").into());
        }
        let level = import
            .quantize
            .as_deref()
            .or((!is_gguf).then_some("q8_0"))
            .filter(|level| !level.eq_ignore_ascii_case("f16"));
        let created = client.create(digests.into(), level, &self.progress).await;
        created.map_err(|error| {
            anyhow!(
                "{}. Ollama converts only some kinds of model: a GGUF file is the surest.",
                error.cause
            )
        })?;
        for path in &downloads {
            remove(path);
        }
        Ok(name)
    }
}

/// The file's SHA-256 in hex, and its first four bytes.
async fn sha256(
    path: &Path,
    name: &str,
    progress: &ProgressHandle,
) -> std::io::Result<(String, Vec<u8>)> {
    let mut file = tokio::fs::File::open(path).await?;
    let (mut sum, mut buffer, mut start) =
        (digest::Context::new(&digest::SHA256), vec![0; 1 << 20], Vec::new());
    let (doing, mut done, total) = (format!("Checking {name}"), 0, file.metadata().await?.len());
    while let count @ 1.. = file.read(&mut buffer).await? {
        start.extend(buffer[..count].iter().take(4 - start.len()));
        sum.update(&buffer[..count]);
        done += count as u64;
        progress.set(&doing, done, total);
    }
    Ok((sum.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect(), start))
}
