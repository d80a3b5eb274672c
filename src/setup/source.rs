//! Which files a model is made of, and where they are.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use reqwest::Url;
use serde_json::Value;

use super::download;
use crate::config::read_utf8;
use crate::http::parse_url;
use crate::{os, plain};

/// The files that Ollama reads besides the weights.
const COMPANIONS: &str = "config.json generation_config.json tokenizer.json tokenizer.model tokenizer_config.json special_tokens_map.json added_tokens.json chat_template.jinja";
/// Quantizations in order of preference, for when none is named.
const PREFERRED: [&str; 4] = ["q4_k_m", "q4_0", "q5_k_m", "q8_0"];
const LARGEST_CHECKSUM_FILE: u64 = 1 << 20;

/// The files of a model to import.
pub struct Source {
    /// The model's name, unless the user gives one.
    pub name: String,
    pub files: Vec<File>,
}

pub struct File {
    pub name: String,
    pub place: Place,
    /// The checksum that its publisher states.
    pub sha256: Option<String>,
}

pub enum Place {
    Local(PathBuf),
    Remote(Url),
}

impl Source {
    pub async fn find(given: &str) -> anyhow::Result<Self> {
        // A file that is dragged into a terminal comes in quotes.
        let given = given.trim().trim_matches(['"', '\'']);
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

    /// A model that is the one GGUF `file`, whatever that is called.
    fn gguf(file: File) -> Self {
        Self { name: file.name, files: vec![File { name: "model.gguf".into(), ..file }] }
    }

    fn local(path: &Path) -> anyhow::Result<Self> {
        let path = &std::path::absolute(path)?;
        let file = |path: PathBuf| {
            let beside = read_utf8(&path.with_added_extension("sha256"), LARGEST_CHECKSUM_FILE);
            let sha256 = beside.ok().and_then(|text| checksum_in(&text));
            File { name: name_of(&path), sha256, place: Place::Local(path) }
        };
        if path.is_file() && !name_of(path).ends_with(".safetensors") {
            return Ok(Self::gguf(file(path.into())));
        }
        let folder = path.parent().filter(|_| path.is_file()).unwrap_or(path);
        let entries = folder.read_dir().context(format!("cannot read {}", folder.display()))?;
        let paths = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file());
        Self::choose_files(name_of(folder), paths.map(file).collect(), None)
    }

    async fn at_url(given: &str) -> anyhow::Result<Self> {
        let url = parse_url(given).context(format!("{given:?} is not an http or https URL."))?;
        let mut beside = url.clone();
        beside.set_path(&format!("{}.sha256", url.path()));
        let sha256 = match url.fragment().and_then(|fragment| fragment.strip_prefix("sha256=")) {
            Some(stated) => Some(stated.into()),
            None => download::document(&beside).await.ok().and_then(|text| checksum_in(&text)),
        };
        let name = url.path().rsplit('/').next().unwrap_or("").into();
        Ok(Self::gguf(File { name, place: Place::Remote(url), sha256 }))
    }

    /// Finds a model on Hugging Face, given as `OWNER/NAME` with `:QUANTIZATION` or the rest of a
    /// link to one file.
    async fn on_hub(given: &str) -> anyhow::Result<Self> {
        let given = given.split('?').next().unwrap_or(given);
        let (place, level) = given.split_once(':').unzip();
        let parts = Vec::from_iter(place.unwrap_or(given).trim_matches('/').splitn(5, '/'));
        let (owner, name, revision, wanted) = match *parts {
            [owner, name] => (owner, name, "main", level),
            [owner, name, "tree", revision] => (owner, name, revision, level),
            [owner, name, "resolve" | "blob", revision, file] => {
                (owner, name, revision, Some(file))
            }
            _ => bail!(
                "{given:?} is not a Hugging Face repository. Give it as OWNER/NAME, or as the link to one file."
            ),
        };
        let hub = download::hub()?;
        let below = |path: &str| {
            let mut url = hub.clone();
            if let Ok(mut segments) = url.path_segments_mut() {
                segments.pop_if_empty().extend(path.split_terminator('/'));
            }
            url
        };
        let (folder, file_name) = wanted.and_then(|path| path.rsplit_once('/')).unzip();
        let tree = format!("api/models/{owner}/{name}/tree/{revision}/{}", folder.unwrap_or(""));
        let listing = download::document(&below(&tree)).await;
        let listing = listing.with_context(|| format!("cannot list {owner}/{name} (a gated one needs HF_TOKEN, and HF_ENDPOINT names a mirror)"))?;
        let file = |entry: &Value| {
            let path = entry["path"].as_str()?;
            let place = Place::Remote(below(&format!("{owner}/{name}/resolve/{revision}/{path}")));
            let sha256 = entry["lfs"]["oid"].as_str().and_then(checksum_in);
            Some(File { name: path.rsplit('/').next()?.into(), place, sha256 })
        };
        let entries: Vec<Value> = serde_json::from_str(&listing)
            .context("the list of its files is not what Hugging Face sends. Check HF_ENDPOINT.")?;
        let files = entries.iter().filter_map(file).collect();
        Self::choose_files(name.into(), files, file_name.or(wanted))
    }

    /// Chooses one GGUF file among `files`, or else the safetensors with their companions.
    fn choose_files(
        name: String,
        mut files: Vec<File>,
        wanted: Option<&str>,
    ) -> anyhow::Result<Self> {
        files.sort_by_key(|file| (file.name.len(), file.name.clone()));
        let mut ggufs = Vec::from_iter(files.iter().map(|file| file.name.clone()));
        ggufs.retain(|name| name.ends_with(".gguf") && !name.contains("mmproj"));
        let with = |part: &str| ggufs.iter().find(|name| name.to_lowercase().contains(part));
        let chosen = match wanted.filter(|name| !name.ends_with(".safetensors")) {
            Some(part) => Some(with(&part.to_lowercase()).with_context(|| {
                let all = plain::join_truncated(&ggufs, 12);
                format!("{name} has no GGUF file with {part} in its name. It has: {all}")
            })?),
            None => PREFERRED.into_iter().find_map(with).or(ggufs.first()),
        };
        if let Some(chosen) = chosen {
            ensure!(
                !chosen.contains("-of-0"),
                "{chosen} is one part of a split model, which Ollama cannot load. Choose one that is a single file."
            );
            files.retain(|file| file.name == *chosen);
            return Ok(Self { name: chosen.clone(), files });
        }
        let has_weights = files.iter().any(|file| file.name.ends_with(".safetensors"));
        let is_whole = has_weights && files.iter().any(|file| file.name == "config.json");
        ensure!(is_whole, "{name} has neither a GGUF file nor safetensors with a config.json.");
        files.retain(|file| {
            file.name.ends_with(".safetensors") && !file.name.starts_with("consolidated")
                || plain::is_listed(COMPANIONS, &file.name)
        });
        Ok(Self { name, files })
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
