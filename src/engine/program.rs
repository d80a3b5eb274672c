//! The copies of `llama-server` on this machine, and whether each can run.

use std::path::{Path, PathBuf};
use std::time::Duration;

use itertools::{Itertools, chain};

use super::{Card, Library};
use crate::config::Settings;
use crate::locale::t;
use crate::process::{Exit, Program};
use crate::{os, plain};

/// The time limit for printing its help. A build for a graphics card looks for that first.
const TIMEOUT: Duration = Duration::from_secs(30);

/// The start of a library's name, and the packages that have it in Debian and in Fedora.
const PACKAGES: [(&str, &str, &str); 7] = [
    ("libgomp", "libgomp1", "libgomp"),
    ("libssl", "libssl3", "openssl-libs"),
    ("libcrypto", "libssl3", "openssl-libs"),
    ("libcurl", "libcurl4", "libcurl"),
    ("libstdc++", "libstdc++6", "libstdc++"),
    ("libgcc_s", "libgcc-s1", "libgcc"),
    ("libvulkan", "libvulkan1", "vulkan-loader"),
];

/// The engines to try, in order: the user's, the one on the `PATH`, Ollama's, and those that were downloaded.
pub fn candidates(settings: &Settings) -> Vec<Program> {
    let named = settings.local.engine.as_deref().map(named);
    let own = Library::of(settings).engines().into_iter().map(Program::at);
    let all = chain!(named, Program::on_path("llama-server"), of_ollama(), own);
    all.unique_by(|program| program.path.clone()).collect()
}

/// The program that the user means by `path`, which may be its folder or a name on the `PATH`.
pub fn named(path: &Path) -> Program {
    let path = os::expand_home(path);
    let is_bare = path.components().count() == 1;
    let on_path = is_bare.then(|| Program::on_path(path.to_str()?)).flatten();
    let path = std::path::absolute(&path).unwrap_or(path);
    on_path.unwrap_or(Program::at(if path.is_dir() { Library::engine_in(&path) } else { path }))
}

/// The engine that Ollama ships from version 0.30 on.
fn of_ollama() -> Option<Program> {
    let on_path = Program::on_path("ollama").and_then(|ollama| ollama.path.canonicalize().ok());
    let ollama = on_path.unwrap_or("/Applications/Ollama.app/Contents/Resources/ollama".into());
    let folders = [ollama.parent()?.parent()?.join("lib/ollama"), ollama.parent()?.into()];
    let folder = folders.into_iter().find(|folder| folder.join("llama-server").is_file())?;
    let library = match Card::find() {
        Some(Card::Nvidia) => "libggml-cuda.so",
        Some(Card::Amd) => "libggml-hip.so",
        _ => "",
    };
    let libraries = os::list_dir(&folder).map(|entry| entry.path().join(library));
    let backend = libraries.filter(|path| !library.is_empty() && path.is_file()).min();
    let searched: Vec<PathBuf> =
        chain([&*folder], backend.as_deref().and_then(Path::parent)).map_into().collect();
    let mut variables = vec![("LD_LIBRARY_PATH", std::env::join_paths(searched).ok()?)];
    variables.extend(backend.map(|backend| ("GGML_BACKEND_PATH", backend.into())));
    Some(Program { path: folder.join("llama-server"), variables })
}

/// What an engine says of itself.
#[derive(Default)]
pub struct Abilities {
    help: String,
    /// The devices that it can use besides the processor, one to a line, as in `CUDA0: …`.
    devices: Vec<String>,
}

impl Abilities {
    /// Runs `program` to ask. If that fails, it says why.
    pub async fn of(program: &Program) -> Result<Self, String> {
        let (exit, help) =
            program.output(&["--help".as_ref()], TIMEOUT).await.map_err(|error| {
                // A program for another C library is not found either.
                let is_foreign =
                    error.kind() == std::io::ErrorKind::NotFound && program.path.exists();
                if is_foreign { t!("engine-foreign") } else { crate::model::root_cause(&error) }
            })?;
        if exit != Exit::Code(0) {
            return Err(cause_in(&format!("{help}\n{}", exit.describe(TIMEOUT).to_lowercase())));
        }
        let mut abilities = Self { help, devices: Vec::new() };
        if abilities.has("--list-devices") {
            let listed = program.output(&["--list-devices".as_ref()], TIMEOUT).await;
            let listed = listed.map(|(_, text)| text).unwrap_or_default();
            let devices =
                listed.lines().filter(|line| line.starts_with("  ") && line.contains("MiB free"));
            abilities.devices = devices.map(|line| line.trim().into()).collect();
        }
        Ok(abilities)
    }

    /// Whether it takes `option`. Its help goes on listing those that it has lost.
    pub fn has(&self, option: &str) -> bool {
        let lists = |line: &str| line.split([' ', ',']).any(|word| word == option);
        self.help
            .lines()
            .any(|line| line.starts_with('-') && lists(line) && !line.contains("removed"))
    }

    pub fn has_card(&self) -> bool {
        self.devices.iter().any(|device| !device.starts_with("BLAS"))
    }

    pub(super) fn hardware(&self) -> Hardware {
        if self.has_card() {
            Hardware::Card
        } else if self.devices.iter().any(|device| !device.contains("Accelerate")) {
            Hardware::Blas
        } else {
            Hardware::Processor
        }
    }
}

/// What an engine computes with.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hardware {
    Card,
    Processor,
    /// The processor, with a BLAS library for large batches. conda-forge's build has that, and no vector instructions of its own.
    Blas,
}

/// Why an engine has failed, by what it has printed.
pub(super) fn cause_in(output: &str) -> String {
    let loading = output.split_once("error while loading shared libraries: ");
    if let Some((library, _)) = loading.and_then(|(_, rest)| rest.split_once(':')) {
        let library = plain::one_line(library, 100);
        return match PACKAGES.iter().find(|(start, ..)| library.starts_with(start)) {
            Some(&(_, debian, fedora)) => t!("engine-lacks-package", library, debian, fedora),
            None => t!("engine-lacks-library", library),
        };
    }
    let needed = output.split('`').filter_map(|rest| Some(rest.split_once("' not found")?.0));
    if let Some(version) = needed.filter(|version| version.starts_with("GLIBC")).max() {
        return t!("engine-needs-newer", version = plain::one_line(version, 40));
    }
    let lines = Vec::from_iter(output.lines().map(str::trim).filter(|line| !line.is_empty()));
    let is_error = |line: &&&str| {
        ["error", "assert", "fatal"].iter().any(|it| line.to_lowercase().contains(it))
    };
    // A line of its log starts with the time and the level.
    let words =
        |line: &&str| plain::one_line(line.split_once(" E ").map_or(line, |(_, rest)| rest), 300);
    lines.iter().find(is_error).into_iter().chain(lines.last()).dedup().map(words).join("; ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_is_named_by_its_cause() {
        for (output, expected) in [
            ("./s: error while loading shared libraries: libgomp.so.1: cannot open", "libgomp1"),
            ("./s: error while loading shared libraries: libodd.so: cannot open", "libodd.so"),
            ("./s: /lib/libc.so.6: version `GLIBC_2.38' not found (required by ./s)", "GLIBC_2.38"),
            (
                "0.1 I fine\n0.2 E load: error: unknown\nmore\nexit status 1\n",
                "load: error: unknown; exit status 1",
            ),
        ] {
            assert!(cause_in(output).contains(expected), "{}", cause_in(output));
        }
    }

    #[test]
    fn an_option_counts_only_where_it_is_listed_as_working() {
        let help =
            "-a, --fit-ctx N  see --other\n--draft N  the argument has been removed\n  --fit is on";
        let abilities = Abilities { help: help.into(), devices: Vec::new() };
        assert_eq!(
            ["--fit-ctx", "--fit", "--draft"].map(|it| abilities.has(it)),
            [true, false, false]
        );
    }
}
