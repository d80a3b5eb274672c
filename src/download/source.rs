//! Which files a model is made of, and where they are.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use reqwest::Url;
use serde_json::Value;

use super::split::Split;
use super::{Refused, hub, page};
use crate::config::read_utf8;
use crate::http::parse_url;
use crate::{os, plain};

/// The files that a converter reads besides the weights.
const COMPANIONS: &str = "config.json generation_config.json tokenizer.json tokenizer.model tokenizer_config.json special_tokens_map.json added_tokens.json chat_template.jinja";
/// Quantizations in order of preference, for when none is named.
const PREFERRED: [&str; 4] = ["q4_k_m", "q4_0", "q5_k_m", "q8_0"];
const LARGEST_CHECKSUM_FILE: u64 = 1 << 20;
/// The most parts of a split model at a URL, each of which is looked up before the download starts.
const MOST_PARTS: usize = 1000;

/// The files of a model.
pub struct Source {
    /// The model's name, unless the user gives one.
    pub name: String,
    pub files: Vec<File>,
    /// Whether they are GGUF, and not safetensors with their companions.
    pub is_gguf: bool,
}

pub struct File {
    pub name: String,
    pub place: Place,
    /// The checksum that its publisher states.
    pub sha256: Option<String>,
    /// Its size, if that is known ahead.
    pub bytes: Option<u64>,
}

pub enum Place {
    Local(PathBuf),
    Remote(Url),
}

impl File {
    /// The file at `url`, with the checksum that is in the URL or beside the file.
    async fn at(url: Url) -> Self {
        let mut beside = url.clone();
        beside.set_path(&format!("{}.sha256", url.path()));
        let sha256 = match url.fragment().and_then(|fragment| fragment.strip_prefix("sha256=")) {
            Some(stated) => Some(stated.into()),
            None => page(&beside).await.ok().and_then(|(text, _)| checksum_in(&text)),
        };
        let name = url.path().rsplit('/').next().unwrap_or("").into();
        Self { name, place: Place::Remote(url), sha256, bytes: None }
    }
}

impl Source {
    pub async fn find(given: &str) -> anyhow::Result<Self> {
        let given = os::unquoted(given);
        let path = os::expand_home(given.as_ref());
        let bare = given.split_once("://").map_or(given, |(_, rest)| rest);
        let hub_link = bare.strip_prefix("huggingface.co/").or(bare.strip_prefix("hf.co/"));
        let is_path = given.starts_with(['/', '.', '~']) || given.ends_with(".gguf");
        let is_repository = given.split('/').count() == 2 && !is_path || given.contains(':');
        match hub_link.or(given.strip_prefix("hf://")).or(given.strip_prefix("hf:")) {
            _ if path.exists() => Self::local(&path),
            Some(repository) => Self::on_hub(repository).await,
            None if given != bare => Self::at_url(given).await,
            None if is_repository => Self::on_hub(given).await,
            None => bail!(
                "There is no {given:?}. Give a GGUF file, a folder, a URL, or a Hugging Face repository as OWNER/NAME."
            ),
        }
    }

    /// The size of all its files, as far as that is known.
    pub fn bytes(&self) -> u64 {
        self.files.iter().filter_map(|file| file.bytes).fold(0, u64::saturating_add)
    }

    /// A model that is the one GGUF `file`, whatever that is called.
    fn gguf(file: File) -> Self {
        let files = vec![File { name: "model.gguf".into(), ..file }];
        Self { name: file.name, files, is_gguf: true }
    }

    /// A model that is the GGUF file `chosen` among `files`, with its other parts if it is split.
    fn gguf_among(chosen: &str, files: Vec<File>) -> anyhow::Result<Self> {
        let split = Split::of(chosen);
        let names = split.as_ref().map_or(vec![chosen.into()], |split| split.names().collect());
        let mut files: HashMap<_, _> = files.into_iter().map(|it| (it.name.clone(), it)).collect();
        let take = |name: &String| {
            let file =
                files.remove(name).context(format!("{name}, a part of the model, is missing."))?;
            Ok(File { name: name_of(name.as_ref()), ..file })
        };
        let files = names.iter().map(take).collect::<anyhow::Result<_>>()?;
        let name = name_of(split.map_or(chosen, |split| split.stem).as_ref());
        Ok(Self { name, files, is_gguf: true })
    }

    /// The model that is the file or the folder at `path`.
    pub fn local(path: &Path) -> anyhow::Result<Self> {
        let path = &std::path::absolute(path)?;
        let file = |path: PathBuf| {
            let beside = read_utf8(&path.with_added_extension("sha256"), LARGEST_CHECKSUM_FILE);
            let sha256 = beside.ok().and_then(|text| checksum_in(&text));
            let bytes = path.metadata().ok().map(|metadata| metadata.len());
            File { name: name_of(&path), sha256, bytes, place: Place::Local(path) }
        };
        let name = name_of(path);
        if let Some(split) = Split::of(&name).filter(|_| path.is_file()) {
            let parts = split.names().map(|name| path.with_file_name(name));
            return Self::gguf_among(
                &name,
                parts.filter(|part| part.is_file()).map(file).collect(),
            );
        } else if path.is_file() && !name.ends_with(".safetensors") {
            return Ok(Self::gguf(file(path.into())));
        }
        let folder = path.parent().filter(|_| path.is_file()).unwrap_or(path);
        let entries = folder.read_dir().context(format!("cannot read {}", folder.display()))?;
        let paths = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file());
        Self::choose_files(name_of(folder), paths.map(file).collect(), None)
    }

    async fn at_url(given: &str) -> anyhow::Result<Self> {
        let url = parse_url(given).context(format!("{given:?} is not an http or https URL."))?;
        let given = File::at(url.clone()).await;
        let Some(split) = Split::of(&given.name) else { return Ok(Self::gguf(given)) };
        let names = Vec::from_iter(split.names().filter(|name| *name != given.name));
        ensure!(names.len() < MOST_PARTS, "{} has over {MOST_PARTS} parts.", split.stem);
        let (chosen, mut files) = (given.name.clone(), vec![given]);
        for name in names {
            let mut part = url.join(&format!("./{name}"))?;
            part.set_query(url.query());
            files.push(File::at(part).await);
        }
        Self::gguf_among(&chosen, files)
    }

    /// Finds a model on Hugging Face, given as `OWNER/NAME` with `:QUANTIZATION` or the rest of a
    /// link to one folder or file.
    pub async fn on_hub(given: &str) -> anyhow::Result<Self> {
        let given = given.split('?').next().unwrap_or(given);
        let (place, level) = given.split_once(':').unzip();
        let parts = Vec::from_iter(place.unwrap_or(given).trim_matches('/').splitn(5, '/'));
        let (owner, name, revision, folder, wanted) = match *parts {
            [owner, name] => (owner, name, "main", "", level),
            [owner, name, "tree", revision] => (owner, name, revision, "", level),
            [owner, name, "tree", revision, folder] => (owner, name, revision, folder, level),
            [owner, name, "resolve" | "blob", revision, path] => {
                let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
                (owner, name, revision, folder, Some(file))
            }
            _ => bail!(
                "{given:?} is not a Hugging Face repository. Give it as OWNER/NAME, or as the link to one file."
            ),
        };
        let hub = hub::address()?;
        let below = |path: &str| {
            let mut url = hub.clone();
            if let Ok(mut segments) = url.path_segments_mut() {
                segments.pop_if_empty().extend(path.split_terminator('/'));
            }
            url
        };
        let tree = below(&format!("api/models/{owner}/{name}/tree/{revision}/{folder}"));
        let entries = hub::files(tree).await.map_err(|error| {
            let gated = if error.is::<Refused>() {
                "a gated one needs HF_TOKEN or `hf auth login`, and "
            } else {
                ""
            };
            error.context(format!("cannot list {owner}/{name} ({gated}HF_ENDPOINT names a mirror)"))
        })?;
        let file = |entry: &Value| {
            let path = entry["path"].as_str()?;
            let place = Place::Remote(below(&format!("{owner}/{name}/resolve/{revision}/{path}")));
            let sha256 = entry["lfs"]["oid"].as_str().and_then(checksum_in);
            let within = path.strip_prefix(folder).unwrap_or(path).trim_start_matches('/');
            Some(File { name: within.into(), place, sha256, bytes: entry["size"].as_u64() })
        };
        let files = entries.iter().filter_map(file).collect();
        Self::choose_files(name.into(), files, wanted)
    }

    /// Chooses one GGUF model among `files`, or else the safetensors with their companions. A file in
    /// a subfolder has that in its name.
    fn choose_files(
        name: String,
        mut files: Vec<File>,
        wanted: Option<&str>,
    ) -> anyhow::Result<Self> {
        files.sort_by_key(|file| (file.name.len(), file.name.clone()));
        let mut ggufs = Vec::from_iter(files.iter().map(|file| file.name.clone()));
        let is_model = |name: &str| !name.contains("mmproj") && !name.starts_with("imatrix");
        ggufs.retain(|name| name.ends_with(".gguf") && is_model(&name_of(name.as_ref())));
        let with = |part: &str| ggufs.iter().find(|name| name.to_lowercase().contains(part));
        let chosen = match wanted.filter(|name| !name.ends_with(".safetensors")) {
            Some(part) => Some(with(&part.to_lowercase()).with_context(|| {
                let models = ggufs.iter().map(|name| Split::of(name).map_or(&**name, |it| it.stem));
                let all =
                    plain::join_truncated(&Vec::from_iter(models.unique().map(String::from)), 12);
                format!("{name} has no GGUF file with {part} in its name. It has: {all}")
            })?),
            None => PREFERRED.into_iter().find_map(with).or(ggufs.first()),
        };
        if let Some(chosen) = chosen {
            return Self::gguf_among(chosen, files);
        }
        files.retain(|file| !file.name.contains('/'));
        let has_weights = files.iter().any(|file| file.name.ends_with(".safetensors"));
        let is_whole = has_weights && files.iter().any(|file| file.name == "config.json");
        ensure!(is_whole, "{name} has neither a GGUF file nor safetensors with a config.json.");
        files.retain(|file| {
            file.name.ends_with(".safetensors") && !file.name.starts_with("consolidated")
                || plain::is_listed(COMPANIONS, &file.name)
        });
        Ok(Self { name, files, is_gguf: false })
    }
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The SHA-256 in `text`, unless that is HTML: some servers answer any path with a page.
fn checksum_in(text: &str) -> Option<String> {
    let text = Some(text).filter(|text| !text.contains('<'))?;
    text.split(|ch: char| !ch.is_ascii_hexdigit()).find(|word| word.len() == 64).map(String::from)
}
