//! Installs an engine: llama.cpp's official release, or else conda-forge's build.

use std::env::consts::{ARCH, OS};
use std::ffi::OsStr;
use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, ensure};
use itertools::Itertools;
use reqwest::Url;
use serde_json::Value;

use super::archive;
use crate::config::Settings;
use crate::engine::program::Abilities;
use crate::engine::{Card, Library, Machine};
use crate::http::parse_url;
use crate::locale::t;
use crate::process::{Exit, Program};
use crate::setup::Setup;
use crate::{download, os, plain};

/// The release of llama.cpp that is downloaded.
pub const TAG: &str = "b12651";
const RELEASES: &str = "https://github.com/ggml-org/llama.cpp/releases/download";
/// The official list of a release's files, which has the checksum of each.
const LISTING: &str = "https://api.github.com/repos/ggml-org/llama.cpp/releases/tags";
const CUDA: &str = "ubuntu-cuda-12.8-x64";
/// About how much is downloaded, and how much room it all takes while it is unpacked.
const PLAIN_BYTES: (u64, u64) = (40 << 20, 200 << 20);
const CUDA_BYTES: (u64, u64) = (1 << 30, 3 << 30);
pub const CONDA_BYTES: (u64, u64) = (300 << 20, 2 << 30);
const CONDA_TIMEOUT: Duration = Duration::from_secs(3600);

/// The kinds of official build for a system, the best first.
fn kinds(system: &str, processor: &str, card: Option<Card>) -> Vec<String> {
    let processor = match processor {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        _ => return Vec::new(),
    };
    match system {
        "macos" => vec![format!("macos-{processor}")],
        "linux" => {
            let cuda = (card == Some(Card::Nvidia) && processor == "x64").then(|| CUDA.into());
            let vulkan = card.map(|_| format!("ubuntu-vulkan-{processor}"));
            cuda.into_iter().chain(vulkan).chain([format!("ubuntu-{processor}")]).collect()
        }
        _ => Vec::new(),
    }
}

/// Where the releases are, which may be the user's mirror.
pub fn releases() -> String {
    os::env_var("STEPGLASS_ENGINE_MIRROR").unwrap_or(RELEASES.into())
}

/// Whether there can be a checksum for an official archive. Whoever names a mirror cannot or will not reach GitHub.
pub fn can_check(settings: &Settings) -> bool {
    settings.local.sha256.is_some() || releases() == RELEASES
}

/// About how many bytes the official build for `machine` has.
pub fn official_bytes(machine: &Machine) -> u64 {
    let is_cuda = kinds(OS, ARCH, machine.card).first().is_some_and(|kind| kind == CUDA);
    if is_cuda { CUDA_BYTES.0 } else { PLAIN_BYTES.0 }
}

/// The program that can install from conda-forge, if there is one.
pub fn conda() -> Option<Program> {
    let named = ["MAMBA_EXE", "CONDA_EXE"].into_iter().filter_map(os::env_path);
    let named = named.filter(|path| path.is_absolute() && path.is_file()).map(Program::at);
    ["micromamba", "mamba", "conda"].into_iter().filter_map(Program::on_path).chain(named).next()
}

/// Whether the engine in `folder` is installed already, and runs.
async fn is_there(library: &Library, folder: &Path) -> bool {
    let path = Library::engine_in(folder);
    library.engines().contains(&path) && Abilities::of(&Program::at(path)).await.is_ok()
}

/// Installs the first new engine that can be had and that runs, and says whether there was one. Why the others
/// failed is added to `failures`.
pub async fn any(
    setup: &Setup,
    machine: &Machine,
    failures: &mut Vec<String>,
) -> anyhow::Result<bool> {
    let library = Library::of(&setup.settings);
    let _lock = library.lock("llama.cpp")?;
    let mut note = |route: String, outcome: anyhow::Result<()>| {
        let cause = |error| plain::one_line(format!("{error:#}").trim_end_matches('.'), 800);
        outcome
            .map_err(|error| failures.push(t!("setup-route-fails", route, cause = cause(error))))
            .is_ok()
    };
    match Checksums::find(setup).await {
        Err(error) => drop(note(t!("setup-route-official"), Err(error))),
        Ok(checksums) => {
            for kind in kinds(OS, ARCH, machine.card) {
                let name = format!("llama-{TAG}-{kind}");
                let folder = library.engine_folder(&name);
                let fill = async |to: &Path| official(setup, &kind, &checksums, to).await;
                let needs_card = kind == CUDA || kind.contains("vulkan");
                if !is_there(&library, &folder).await
                    && note(name, archive::replace_engine(&folder, needs_card, fill).await)
                {
                    return Ok(true);
                }
            }
        }
    }
    let folder = library.engine_folder("llama-conda-forge");
    if is_there(&library, &folder).await {
        return Ok(false);
    }
    let installed = archive::make_engine(&folder, false, from_conda(setup, &folder)).await;
    Ok(note(t!("setup-route-conda"), installed))
}

/// What an archive is checked against. A mirror has no say in that.
enum Checksums {
    /// Any of those that the user has given.
    Given(String),
    /// The entries of the official list.
    Listed(Vec<Value>),
}

impl Checksums {
    async fn find(setup: &Setup) -> anyhow::Result<Self> {
        if let Some(given) = setup.settings.local.sha256.clone() {
            return Ok(Self::Given(given));
        }
        ensure!(can_check(&setup.settings), t!("setup-mirror-unchecked"));
        setup.progress.set(&t!("setup-asking-github", tag = TAG), 0, 0);
        let (listing, _) = download::page(&Url::parse(&format!("{LISTING}/{TAG}"))?).await?;
        Ok(Self::listed(&listing))
    }

    fn listed(listing: &str) -> Self {
        let listing: Value = serde_json::from_str(listing).unwrap_or_default();
        Self::Listed(listing["assets"].as_array().cloned().unwrap_or_default())
    }

    /// The checksums that the archive called `name` may have.
    fn of(&self, name: &str) -> Option<&str> {
        match self {
            Self::Given(given) => Some(given),
            Self::Listed(assets) => {
                assets.iter().find(|asset| asset["name"] == name)?["digest"].as_str()
            }
        }
    }
}

async fn official(
    setup: &Setup,
    kind: &str,
    checksums: &Checksums,
    folder: &Path,
) -> anyhow::Result<()> {
    let (own, downloads) =
        (format!("llama-{TAG}-bin-{kind}.tar.gz"), Library::of(&setup.settings).downloads());
    download::ensure_room(folder, if kind == CUDA { CUDA_BYTES.1 } else { PLAIN_BYTES.1 })?;
    let runtime = (kind == CUDA).then(|| format!("cudart-{own}"));
    for name in [own].into_iter().chain(runtime) {
        let allowed = checksums.of(&name).context(t!("setup-no-checksum", name = &name))?;
        let url = parse_url(&format!("{}/{TAG}/{name}", releases().trim().trim_end_matches('/')));
        let url = url.context("STEPGLASS_ENGINE_MIRROR is not an http or https URL")?;
        let file = download::fetch(&url, &downloads, &name, &setup.progress).await?;
        let unpacked = archive::unpack(&file, &name, Some(allowed), folder, &setup.progress).await;
        download::remove(&file);
        unpacked?;
    }
    Ok(())
}

async fn from_conda(setup: &Setup, folder: &Path) -> anyhow::Result<()> {
    let mut conda = conda().context(t!("setup-no-conda"))?;
    download::ensure_room(folder, CONDA_BYTES.1)?;
    // The packages would otherwise stay in the user's home, where `--remove` does not reach.
    let packages = Library::of(&setup.settings).downloads().join("conda");
    if os::env_var("CONDA_PKGS_DIRS").is_none() {
        crate::workspace::create_private_folder(&packages)?;
        conda.variables.push(("CONDA_PKGS_DIRS", packages.clone().into()));
    }
    let words = "create --yes --quiet --override-channels --channel conda-forge llama.cpp --prefix";
    let arguments = words.split(' ').map(OsStr::new).chain([folder.as_os_str()]).collect_vec();
    let watch = async {
        loop {
            setup.progress.set(&t!("setup-installing-conda"), os::bytes_below(&packages), 0);
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    let (exit, output) = tokio::select! {
        outcome = conda.output(&arguments, CONDA_TIMEOUT) => outcome?,
        never = watch => never,
    };
    ensure!(
        exit == Exit::Code(0),
        "{}: {}",
        exit.describe(CONDA_TIMEOUT),
        plain::tail(output.trim(), 600)
    );
    let _ = fs::remove_dir_all(packages);
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_system_and_card_has_its_builds_and_the_plain_one_comes_last() {
        assert_eq!(
            kinds("linux", "x86_64", Some(Card::Nvidia)),
            [CUDA, "ubuntu-vulkan-x64", "ubuntu-x64"]
        );
        assert_eq!(
            kinds("linux", "aarch64", Some(Card::Amd)),
            ["ubuntu-vulkan-arm64", "ubuntu-arm64"]
        );
        assert_eq!(kinds("linux", "x86_64", None), ["ubuntu-x64"]);
        assert_eq!(kinds("macos", "aarch64", None), ["macos-arm64"]);
        assert!(kinds("linux", "riscv64", None).is_empty());
    }

    #[test]
    fn an_archive_that_the_listing_gives_no_digest_for_has_no_checksum() {
        let listed = Checksums::listed(
            r#"{"assets": [{"name": "a", "digest": "sha256:12"}, {"name": "b", "digest": null}]}"#,
        );
        assert_eq!(["a", "b", "c"].map(|name| listed.of(name)), [Some("sha256:12"), None, None]);
    }
}
