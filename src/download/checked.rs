//! Brings the files of a model here, and checks them.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use ring::digest;
use tokio::io::AsyncReadExt;

use super::{Place, Source};
use crate::bus::ProgressHandle;
use crate::locale::t;
use crate::problem::Problem;
use crate::{os, plain};

/// What has to stay free on a disk, for the sessions and for the user's own work.
const SPARE_BYTES: u64 = 256 << 20;

/// A file of a model that is on this machine, and is what its publisher says.
pub struct Fetched {
    pub name: String,
    pub path: PathBuf,
    pub sha256: String,
    is_download: bool,
}

impl Fetched {
    /// Removes the file, if it is a download and not the user's own.
    pub fn discard(&self) {
        if self.is_download {
            super::remove(&self.path);
        }
    }
}

impl Source {
    /// How many bytes are still to be downloaded into `folder`, as far as that is known.
    pub fn bytes_to_fetch(&self, folder: &Path) -> u64 {
        let missing = self.files.iter().filter_map(|file| {
            let Place::Remote(url) = &file.place else { return None };
            let here = super::place_of(url, folder).metadata().map_or(0, |part| part.len());
            Some(file.bytes?.saturating_sub(here))
        });
        missing.fold(0, u64::saturating_add)
    }

    /// Downloads the remote files into `folder`, and checks every file.
    pub async fn fetch(
        &self,
        folder: &Path,
        progress: &ProgressHandle,
    ) -> anyhow::Result<Vec<Fetched>> {
        ensure_room(folder, self.bytes_to_fetch(folder))?;
        let mut fetched = Vec::new();
        for file in &self.files {
            let name = if self.files.len() == 1 { &self.name } else { &file.name };
            let (path, is_download) = match &file.place {
                Place::Local(path) => (path.clone(), false),
                Place::Remote(url) => (super::fetch(url, folder, name, progress).await?, true),
            };
            let sum = sha256(&path, name, progress).await?;
            let stated = file.sha256.as_ref().map(|sum| sum.trim_start_matches("sha256:"));
            let flaw = match (stated.map(str::to_lowercase), file.bytes) {
                (Some(stated), _) if stated != sum => {
                    Some(format!("its checksum is {sum}, and should be {stated}"))
                }
                (None, Some(stated)) if path.metadata()?.len() != stated => {
                    Some(format!("it should have {stated} bytes"))
                }
                _ if self.is_gguf && os::read_start(&path, 4).as_deref() != Some(b"GGUF") => {
                    Some("it is not a GGUF file".into())
                }
                _ => None,
            };
            if let Some(flaw) = flaw {
                ensure!(is_download, "{name} is not used: {flaw}.");
                super::remove(&path);
                bail!("{name} is not used: {flaw}. The download is deleted.");
            }
            fetched.push(Fetched { name: file.name.clone(), path, sha256: sum, is_download });
        }
        Ok(fetched)
    }
}

/// Fails unless the disk of `folder` has room for `bytes` more.
pub fn ensure_room(folder: &Path, bytes: u64) -> anyhow::Result<()> {
    let needed = bytes.saturating_add(SPARE_BYTES);
    match os::free_disk(folder).filter(|&free| bytes > 0 && free < needed) {
        None => Ok(()),
        Some(free) => {
            let (needed, free) = (plain::size(needed), plain::size(free));
            let cause = t!("setup-disk-full", needed, free, folder = folder.to_string_lossy());
            bail!(Problem::new(cause, t!("setup-disk-full.fix")))
        }
    }
}

/// The file's SHA-256 in hex.
pub async fn sha256(path: &Path, name: &str, progress: &ProgressHandle) -> anyhow::Result<String> {
    let read = async {
        let mut file = tokio::fs::File::open(path).await?;
        let (mut sum, mut buffer) = (digest::Context::new(&digest::SHA256), vec![0; 1 << 20]);
        let (mut done, total) = (0, file.metadata().await?.len());
        while let count @ 1.. = file.read(&mut buffer).await? {
            sum.update(&buffer[..count]);
            done += count as u64;
            if done < total {
                progress.set(&t!("setup-checking", name), done, total);
            }
        }
        std::io::Result::Ok(sum.finish())
    };
    let sum = read.await.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(sum.as_ref().iter().map(|byte| format!("{byte:02x}")).collect())
}
