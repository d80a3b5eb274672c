//! Where the packages that a project uses are installed.

use std::env;
use std::path::{Path, PathBuf};

use super::reading::read_lossy;
use crate::os;
use crate::workspace::is_likely_secret;

const INSIDE: [&str; 2] = ["node_modules", "vendor"];
const ENVIRONMENTS: [&str; 3] = [".venv", "venv", "env"];

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    os::list_dir(folder).map(|entry| entry.path())
}

/// The folders of installed packages, direct dependencies first. They are read without approval, so
/// neither a link nor a name in the project's files can lead anywhere but into a package cache.
pub fn dependencies(root: &Path) -> Vec<PathBuf> {
    let manifest: serde_json::Value =
        read_lossy(&root.join("package.json")).parse().unwrap_or_default();
    let direct = manifest["dependencies"].as_object().into_iter().flatten();
    let mut folders = Vec::from_iter(direct.map(|(name, _)| root.join("node_modules").join(name)));
    folders.extend(INSIDE.map(|name| root.join(name)));
    folders.extend(ENVIRONMENTS.iter().flat_map(|name| python_packages(root.join(name))));
    folders.retain(|folder| {
        let real = folder.canonicalize().unwrap_or_default();
        real.strip_prefix(root).is_ok_and(|inside| !is_likely_secret(&inside.join("_")))
    });
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(env::var_os);
    folders.extend(active.flat_map(|prefix| python_packages(prefix.into())));
    folders.extend([rust_crates(root), go_modules(root)].concat());
    folders.retain(|folder| folder.is_dir());
    folders
}

/// The folder that an environment variable names, or else the `usual` one in the home folder.
fn cache(variable: &str, usual: &str) -> PathBuf {
    env::var_os(variable).map_or(env::home_dir().unwrap_or_default().join(usual), PathBuf::from)
}

fn python_packages(environment: PathBuf) -> impl Iterator<Item = PathBuf> {
    entries(environment.join("lib")).map(|python| python.join("site-packages"))
}

fn rust_crates(root: &Path) -> Vec<PathBuf> {
    let lock: toml::Table = read_lossy(&root.join("Cargo.lock")).parse().unwrap_or_default();
    let manifest = read_lossy(&root.join("Cargo.toml"));
    let registries: Vec<_> = entries(cache("CARGO_HOME", ".cargo").join("registry/src")).collect();
    let (mut direct, mut indirect) = (Vec::new(), Vec::new());
    for package in lock.get("package").and_then(toml::Value::as_array).into_iter().flatten() {
        let text = |key| package.get(key)?.as_str().filter(|text| !text.contains('/'));
        let (Some(name), Some(version)) = (text("name"), text("version")) else { continue };
        let list =
            if manifest.contains(&format!("\n{name} ")) { &mut direct } else { &mut indirect };
        list.extend(registries.iter().map(|registry| registry.join(format!("{name}-{version}"))));
    }
    [direct, indirect].concat()
}

fn go_modules(root: &Path) -> Vec<PathBuf> {
    let top =
        env::var_os("GOMODCACHE").map_or(cache("GOPATH", "go").join("pkg/mod"), PathBuf::from);
    let folder = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|word| *word == "require");
        let (name, version) = (words.next()?, words.next().filter(|word| word.starts_with('v'))?);
        let mut spelled = String::new();
        for letter in format!("{name}@{version}").chars() {
            // Go spells a capital as `!` and the small letter.
            spelled.extend(letter.is_ascii_uppercase().then_some('!'));
            spelled.push(letter.to_ascii_lowercase());
        }
        (!spelled.starts_with('/') && !spelled.contains("..")).then(|| top.join(spelled))
    };
    read_lossy(&root.join("go.mod")).lines().filter_map(folder).collect()
}
