//! Where the packages that a project uses are installed.

use std::env;
use std::path::{Path, PathBuf};

use crate::os;

const INSIDE: [&str; 2] = ["node_modules", "vendor"];
const ENVIRONMENTS: [&str; 3] = [".venv", "venv", "env"];

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    os::list_dir(folder).map(|entry| entry.path())
}

fn text(path: &Path) -> String {
    super::read(path).map(|text| text.lossy().into()).unwrap_or_default()
}

/// The folders of installed packages, direct dependencies first. They are read without approval, so
/// neither a link nor a name in the project's files can lead anywhere but into a package cache.
pub fn dependencies(root: &Path) -> Vec<PathBuf> {
    let is_inside = |folder: &PathBuf| {
        folder.canonicalize().is_ok_and(|real| {
            real.strip_prefix(root)
                .is_ok_and(|inside| !crate::workspace::is_likely_secret(&inside.join("_")))
        })
    };
    let packages = |environment: PathBuf| {
        entries(environment.join("lib")).map(|python| python.join("site-packages"))
    };
    let declared = serde_json::from_str::<serde_json::Value>(&text(&root.join("package.json")))
        .unwrap_or_default();
    let direct = declared["dependencies"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, _)| root.join(INSIDE[0]).join(name));
    let local = direct
        .chain(INSIDE.map(|name| root.join(name)))
        .chain(ENVIRONMENTS.iter().flat_map(|name| packages(root.join(name))));
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"]
        .into_iter()
        .filter_map(env::var_os)
        .flat_map(|prefix| packages(prefix.into()));
    let all = local.filter(is_inside).chain(active).chain(crates(root)).chain(modules(root));
    all.filter(|folder| folder.is_dir()).collect()
}

fn cache(variable: &str, usual: &str) -> PathBuf {
    env::var_os(variable)
        .map_or_else(|| env::home_dir().unwrap_or_default().join(usual), PathBuf::from)
}

fn crates(root: &Path) -> Vec<PathBuf> {
    let lock = text(&root.join("Cargo.lock")).parse::<toml::Table>().unwrap_or_default();
    let manifest = text(&root.join("Cargo.toml"));
    let registries: Vec<_> = entries(cache("CARGO_HOME", ".cargo").join("registry/src")).collect();
    let named = |package: &toml::Value| {
        Some((
            package.get("name")?.as_str()?.to_owned(),
            package.get("version")?.as_str()?.to_owned(),
        ))
    };
    let mut packages: Vec<_> = lock
        .get("package")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten()
        .filter_map(named)
        .collect();
    packages.sort_by_key(|(name, _)| !manifest.contains(&format!("\n{name} ")));
    let folders = packages
        .iter()
        .map(|(name, version)| format!("{name}-{version}"))
        .filter(|folder| !folder.contains('/'));
    folders
        .flat_map(|folder| registries.iter().map(move |registry| registry.join(&folder)))
        .collect()
}

fn modules(root: &Path) -> Vec<PathBuf> {
    let top = env::var_os("GOMODCACHE")
        .map_or_else(|| cache("GOPATH", "go").join("pkg/mod"), PathBuf::from);
    let folder = |line: &str| {
        let mut words = line.split_whitespace().skip_while(|word| *word == "require");
        let name = format!(
            "{}@{}",
            words.next()?,
            words.next().filter(|version| version.starts_with('v'))?
        );
        // Go spells a capital as `!` and the small letter.
        let spelled: String = name
            .chars()
            .flat_map(|letter| {
                letter
                    .is_ascii_uppercase()
                    .then_some('!')
                    .into_iter()
                    .chain([letter.to_ascii_lowercase()])
            })
            .collect();
        (!spelled.starts_with('/') && !spelled.contains("..")).then(|| top.join(spelled))
    };
    text(&root.join("go.mod")).lines().filter_map(folder).collect()
}
