//! Gets a model from the hub into the library.

use std::fs;

use anyhow::{Context, bail};

use crate::bus::ProgressHandle;
use crate::download::{self, Place, Source};
use crate::engine::{Library, Lookup, Model};
use crate::gguf::{Precision, Weights};
use crate::locale::t;

/// Finds the files of `repository`, and checks that the hub serves them and that they can be used.
pub async fn find(repository: &str, progress: &ProgressHandle) -> anyhow::Result<Source> {
    progress.set(&t!("setup-asking-hub", repository), 0, 0);
    let source = Source::on_hub(repository).await?;
    let remote = source.files.iter().filter_map(|file| match &file.place {
        Place::Remote(url) => Some((file, url)),
        Place::Local(_) => None,
    });
    // A gated repository lists its files to anyone.
    if let Some((_, url)) = remote.clone().max_by_key(|(file, _)| file.bytes) {
        download::ensure_served(url).await.with_context(|| t!("setup-gated", repository))?;
    }
    if let Some((_, url)) = remote.clone().find(|(file, _)| file.name == "config.json") {
        let (config, _) = download::page(url).await?;
        Weights::check(&config).with_context(|| t!("setup-cannot-convert", repository))?;
    }
    Ok(source)
}

/// About how large `source` is as GGUF.
pub fn gguf_bytes(source: &Source) -> u64 {
    if source.is_gguf { source.bytes() } else { Precision::Q8.bytes(source.bytes() / 2) }
}

pub fn ensure_room(source: &Source, library: &Library) -> anyhow::Result<()> {
    let converted = if source.is_gguf { 0 } else { gguf_bytes(source) };
    let folder = library.downloads();
    download::ensure_room(&folder, source.bytes_to_fetch(&folder).saturating_add(converted))
}

/// Downloads `source`, converts it if need be, and keeps it as `name`.
pub async fn get(
    source: &Source,
    name: &str,
    library: &Library,
    progress: &ProgressHandle,
) -> anyhow::Result<Model> {
    let staging = library.stage(name, name)?;
    let fetched = source.fetch(&library.downloads(), progress).await?;
    if source.is_gguf {
        for file in &fetched {
            fs::rename(&file.path, staging.folder.join(&file.name))?;
        }
    } else {
        let files =
            Vec::from_iter(fetched.iter().map(|file| (file.name.clone(), file.path.clone())));
        let weights = tokio::task::spawn_blocking(move || Weights::open(&files)).await?;
        let weights = weights.with_context(|| t!("setup-cannot-convert", repository = name))?;
        let (progress, activity) = (progress.clone(), t!("setup-converting", name));
        staging.convert(weights, move |done, total| progress.set(&activity, done, total)).await?;
    }
    staging.finish()?;
    fetched.iter().for_each(download::Fetched::discard);
    let Lookup::Here(model) = Model::look_up(name, library)? else {
        bail!("{name} was removed meanwhile")
    };
    Ok(model)
}
