//! What the name of a local model stands for.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use super::catalogue::{self, Entry};
use super::found::size_with_parts;
use super::{Found, Library};
use crate::download::{Place, Source};
use crate::gguf::{Header, Precision, Weights};
use crate::locale::t;
use crate::os;
use crate::problem::Problem;

/// A model that is on this machine.
#[derive(Clone)]
pub struct Model {
    /// The name by which it is found again from any folder.
    pub name: String,
    pub entry: Option<&'static Entry>,
    form: Form,
}

#[derive(Clone)]
enum Form {
    Gguf(PathBuf),
    /// The files of safetensors that are still to be converted, and what stands for them as they are now.
    Weights {
        files: Vec<(String, PathBuf)>,
        key: String,
    },
}

pub enum Lookup {
    Here(Model),
    /// It would have to be downloaded from the hub, as `source`.
    OnHub {
        name: String,
        source: String,
        entry: Option<&'static Entry>,
    },
}

impl Model {
    /// Looks for `given` among the library's own models, the files and folders, and the models of other
    /// programs. It opens no model, and contacts nothing.
    pub fn look_up(given: &str, library: &Library) -> anyhow::Result<Lookup> {
        let given = os::unquoted(given);
        let bare = given.split_once("://").map_or(given, |(_, rest)| rest);
        let on_hub = ["huggingface.co/", "hf.co/"].iter().find_map(|host| bare.strip_prefix(host));
        let on_hub = on_hub.or(given.strip_prefix("hf://")).unwrap_or(given);
        let (entry, path) = (catalogue::find(on_hub), os::expand_home(given.as_ref()));
        let name = entry.map_or(on_hub, |entry| &entry.name).to_owned();
        let source = entry.map_or(name.clone(), Entry::source);
        let here = |name: String, path| {
            Ok(Lookup::Here(Self { entry: catalogue::like(&name), name, form: Form::Gguf(path) }))
        };
        if let Some(own) = Library::model_in(&library.place(&name)) {
            return here(own.name, own.path);
        } else if path.exists() && entry.is_none() {
            return Self::at(&path, library).map(Lookup::Here);
        }
        let (repository, level) = source.split_once(':').unwrap_or((&source, ""));
        let is_it = |found: &Found| {
            let has_level = found.name.to_lowercase().contains(&level.to_lowercase());
            found
                .name
                .trim_end_matches(":latest")
                .eq_ignore_ascii_case(name.trim_end_matches(":latest"))
                || found.repository.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(repository))
                    && has_level
        };
        if let Some(found) =
            library.models().into_iter().find(|it| is_it(it) && it.bytes().is_some())
        {
            return here(name, found.path);
        }
        let is_path =
            given.starts_with(['/', '.', '~']) || on_hub == given && given.ends_with(".gguf");
        if is_path || !source.contains('/') || source.contains("://") {
            bail!(Problem::new(
                t!("engine-no-such-model", model = given),
                t!("engine-no-such-model.fix")
            ));
        }
        Ok(Lookup::OnHub { name, source, entry })
    }

    fn at(path: &Path, library: &Library) -> anyhow::Result<Self> {
        let name = os::without_dots(&std::path::absolute(path)?);
        let source = Source::local(&name)?;
        let files = Vec::from_iter(source.files.into_iter().filter_map(|file| match file.place {
            Place::Local(path) => Some((file.name, path)),
            Place::Remote(_) => None,
        }));
        let state = |(_, path): &(String, PathBuf)| {
            path.metadata().map(|metadata| (metadata.len(), metadata.modified().ok())).ok()
        };
        let states = super::digest(Vec::from_iter(files.iter().map(state)));
        let key = format!("{states}{}", name.display());
        let form = match (files.first(), Library::model_in(&library.place(&key))) {
            (Some((_, first)), _) if source.is_gguf => Form::Gguf(first.clone()),
            (_, Some(converted)) => Form::Gguf(converted.path),
            _ => Form::Weights { files, key },
        };
        let entry = catalogue::like(&source.name);
        Ok(Self { name: name.to_string_lossy().into(), entry, form })
    }

    /// Reads its header, and the size of its GGUF file. It blocks.
    pub(super) fn inspect(&self) -> anyhow::Result<(Header, u64)> {
        match &self.form {
            Form::Gguf(path) => {
                let header =
                    Header::read(path).with_context(|| format!("cannot use {}", path.display()))?;
                Ok((header, size_with_parts(path).context("a part of the model is missing")?))
            }
            Form::Weights { files, .. } => {
                let weights = Weights::open(files)
                    .with_context(|| format!("cannot convert {}", self.name))?;
                let header = Header { quantization: Some("Q8_0".into()), ..weights.header()? };
                Ok((header, weights.bytes(Precision::Q8)))
            }
        }
    }

    /// Its GGUF file, which is made first if need be. `report` gets the bytes so far and in all.
    pub(super) async fn file(
        &self,
        library: &Library,
        report: impl Fn(u64, u64) + Send + 'static,
    ) -> anyhow::Result<PathBuf> {
        let (files, key) = match self.form.clone() {
            Form::Gguf(path) => return Ok(path),
            Form::Weights { files, key } => (files, key),
        };
        if let Some(converted) = Library::model_in(&library.place(&key)) {
            return Ok(converted.path);
        }
        let staging = library.stage(&key, &self.name)?;
        let weights = tokio::task::spawn_blocking(move || Weights::open(&files)).await??;
        staging.convert(weights, report).await?;
        // What was made of an earlier state of the folder is of no more use.
        for outdated in library.items().iter().filter(|item| item.name == self.name) {
            Library::remove(&outdated.path)?;
        }
        staging.finish()
    }
}
