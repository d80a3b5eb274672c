//! The GGUF files that other programs have put on this machine.

use std::path::{Path, PathBuf};

use itertools::{Itertools, chain};
use serde_json::Value;

use crate::config::read_utf8;
use crate::download::{Split, hub};
use crate::os;

/// The most entries that are looked at in one program's store.
const MOST_ENTRIES: usize = 20_000;
const LARGEST_MANIFEST: u64 = 1 << 20;

/// A model on the disk.
#[derive(Clone, Debug)]
pub struct Found {
    pub name: String,
    /// Its file, or the first of its parts.
    pub path: PathBuf,
    /// The program whose store it is in.
    pub keeper: &'static str,
    /// Its repository on the hub, as `OWNER/NAME`, if its place shows that.
    pub repository: Option<String>,
}

/// The keeper of the models in the library.
pub(super) const OWN: &str = "stepglass";

impl Found {
    pub fn is_own(&self) -> bool {
        self.keeper == OWN
    }

    /// Its size with all of its parts, unless one is missing.
    pub fn bytes(&self) -> Option<u64> {
        size_with_parts(&self.path)
    }
}

pub(super) fn size_with_parts(path: &Path) -> Option<u64> {
    let size = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    match Split::of(&path.file_name()?.to_string_lossy()) {
        Some(split) => split.names().map(|name| size(&path.with_file_name(name))).sum(),
        None => size(path),
    }
}

/// The models in the hub's cache and in the stores of llama.cpp, LM Studio and Ollama. No file is opened
/// but Ollama's manifests.
pub(super) fn elsewhere() -> Vec<Found> {
    let home = |path: &str| os::expand_home(&Path::new("~").join(path));
    let hubs = [os::env_path("HF_HUB_CACHE"), Some(hub::home().join("hub"))].into_iter().flatten();
    let llamas = [os::cache_folder().join("llama.cpp"), home("Library/Caches/llama.cpp")];
    let studios = [home(".lmstudio/models"), home(".cache/lm-studio/models")];
    let ollamas = match os::env_path("OLLAMA_MODELS") {
        Some(store) => vec![store],
        None => vec![home(".ollama/models"), "/usr/share/ollama/.ollama/models".into()],
    };
    let found = chain!(
        hubs.flat_map(|store| ggufs(&store, "Hugging Face")),
        chain(os::env_path("LLAMA_CACHE"), llamas).flat_map(|store| ggufs(&store, "llama.cpp")),
        studios.iter().flat_map(|store| ggufs(store, "LM Studio")),
        ollamas.iter().flat_map(|store| of_ollama(store)),
    );
    found.unique_by(|found| (found.name.clone(), found.path.canonicalize().ok())).collect()
}

/// The files at most `depth` folders below `store`.
fn files(store: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    let mut walk = ignore::WalkBuilder::new(store);
    walk.standard_filters(false).follow_links(true).max_depth(Some(depth));
    walk.sort_by_file_name(Ord::cmp).filter_entry(|entry| {
        let name = entry.file_name().to_string_lossy();
        name != "blobs" && !name.starts_with("datasets--")
    });
    let paths = walk.build().flatten().take(MOST_ENTRIES).map(ignore::DirEntry::into_path);
    paths.filter(|path| path.is_file())
}

pub(super) fn ggufs(store: &Path, keeper: &'static str) -> Vec<Found> {
    let found = |path: PathBuf| {
        let file = path.file_name()?.to_str().filter(|name| !name.contains("mmproj"))?;
        let name = match Split::of(file) {
            Some(split) => (split.names().next()? == file).then_some(split.stem)?,
            None => file.strip_suffix(".gguf")?,
        };
        let folders = Vec::from_iter(path.parent()?.strip_prefix(store).ok()?.iter());
        let repository = match folders.iter().filter_map(|it| it.to_str()).collect_vec()[..] {
            [first, ..] if let Some(both) = first.strip_prefix("models--") => {
                Some(both.replacen("--", "/", 1))
            }
            [owner, name, ..] => Some(format!("{owner}/{name}")),
            _ => None,
        };
        Some(Found { name: name.into(), keeper, repository, path: path.clone() })
    };
    files(store, 5).filter_map(found).collect()
}

fn of_ollama(store: &Path) -> Vec<Found> {
    let found = |manifest: PathBuf| {
        let text = read_utf8(&manifest, LARGEST_MANIFEST).ok()?;
        let layers = serde_json::from_str::<Value>(&text).ok()?["layers"].take();
        let is_model = |layer: &&Value| layer["mediaType"] == "application/vnd.ollama.image.model";
        let digest = layers.as_array()?.iter().find(is_model)?["digest"].as_str()?;
        let path = store.join("blobs").join(digest.replace([':', '/'], "-"));
        let (tag, model, owner) =
            manifest.iter().rev().filter_map(|it| it.to_str()).next_tuple()?;
        let owner = if owner == "library" { String::new() } else { format!("{owner}/") };
        let name = format!("{owner}{model}:{tag}");
        path.is_file().then_some(Found { name, path, keeper: "Ollama", repository: None })
    };
    files(&store.join("manifests"), 4).filter_map(found).collect()
}
