//! `stepglass setup local`: gets an engine and a model, or lists or removes what was downloaded.

use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use itertools::Itertools;
use tokio::runtime::Runtime;
use unicode_width::UnicodeWidthStr;

use super::{report, run_forms, wait_for};
use crate::bus::{Consent, SetupStep};
use crate::cli::{Flags, print};
use crate::config::{Provider, Server, save_engine};
use crate::engine::Library;
use crate::locale::{padded, t};
use crate::setup::{Setup, take_engine};
use crate::{os, plain};

pub const EXAMPLES: &str = "\
Examples:
  stepglass setup local                             choose from the models that fit this machine
  stepglass setup local --yes                       take the first of them
  stepglass setup local --model OWNER/NAME:Q5_K_M   one from Hugging Face, or HF_ENDPOINT
  stepglass setup local --model ./model.gguf --engine ./llama.tar.gz   with no network
  stepglass setup local --list";

#[derive(Args)]
pub struct Local {
    /// Download without asking. If the hub refuses a model, take the next that it serves
    #[arg(long, short)]
    yes: bool,

    /// The llama-server to try first, or a .tar.gz archive of llama.cpp
    #[arg(long, value_name = "FILE")]
    engine: Option<PathBuf>,

    /// The checksum that an archive of llama.cpp has to have [default: the one that GitHub lists]
    #[arg(long, value_name = "HEX", value_parser = checksums)]
    sha256: Option<String>,

    /// List what has been downloaded, with its size
    #[arg(long, conflicts_with_all = ["engine", "sha256", "remove"])]
    list: bool,

    /// Remove one thing that --list shows, or all
    #[arg(long, value_name = "NAME", conflicts_with_all = ["engine", "sha256"])]
    remove: Option<String>,
}

impl Local {
    pub fn execute(self, flags: &Flags, setup: &Setup, runtime: &Runtime) -> anyhow::Result<u8> {
        let library = Library::of(&setup.settings);
        if let Some(name) = &self.remove {
            return remove(&library, name, setup);
        } else if self.list {
            return Ok(print::finish(list(&library)));
        }
        let mut setup =
            Setup { settings: setup.settings.clone(), progress: setup.progress.clone(), ..*setup };
        setup.settings.local.sha256 = self.sha256.or(setup.settings.local.sha256);
        if let Some(given) = &self.engine {
            match wait_for(runtime, &setup.progress, take_engine(&setup, given)) {
                Ok(program) => setup.settings.local.engine = Some(program),
                Err(error) => return Ok(report(Err(error))),
            }
        }
        let step = match flags.settings.model.clone() {
            Some(model) => SetupStep::Local(model, Consent::Nothing),
            None => SetupStep::Models(Server::usual(Provider::Local)),
        };
        let take = |step| wait_for(runtime, &setup.progress, setup.take(step));
        let status = run_forms(flags, step, self.yes, take)?;
        let is_to_save = status == 0 && self.engine.is_some() && !flags.dry_run;
        if let Some(program) = setup.settings.local.engine.as_ref().filter(|_| is_to_save) {
            save_engine(&setup.settings.config_file, Some(program))?;
        }
        Ok(status)
    }
}

fn checksums(given: &str) -> Result<String, &'static str> {
    let mut sums = given.split([' ', ',']).map(|sum| sum.trim_start_matches("sha256:"));
    let are_right = sums.all(|sum| sum.len() == 64 && sum.chars().all(|it| it.is_ascii_hexdigit()));
    are_right.then(|| given.into()).ok_or("a SHA-256 has 64 hexadecimal digits")
}

fn list(library: &Library) -> String {
    let items = library.items();
    let sizes = Vec::from_iter(items.iter().map(|item| os::bytes_below(&item.path)));
    let width = items.iter().map(|item| item.name.width()).max().unwrap_or(0);
    let rows = items.iter().zip(&sizes).map(|(item, &bytes)| {
        format!(
            "{}  {:>10}\n",
            padded(&plain::one_line(&item.name, 400), width),
            plain::size(bytes)
        )
    });
    let (size, folder) = (plain::size(sizes.iter().sum()), library.folder.to_string_lossy());
    let total = if items.is_empty() {
        t!("setup-library-empty")
    } else {
        t!("setup-library", size, folder)
    };
    format!("{}{total}\n", rows.format(""))
}

fn remove(library: &Library, name: &str, setup: &Setup) -> anyhow::Result<u8> {
    let Setup { settings, dry_run, .. } = setup;
    ensure!(!library.is_busy(), t!("setup-library-busy"));
    let mut items = library.items();
    items.retain(|item| name == "all" || item.name.eq_ignore_ascii_case(name));
    ensure!(!items.is_empty() || name == "all", t!("setup-not-in-library", name));
    for item in items {
        let (name, size) = (item.name, plain::size(os::bytes_below(&item.path)));
        let line = match dry_run {
            true => t!("setup-would-remove", name, size),
            false => Library::remove(&item.path).map(|()| t!("setup-removed", name, size))?,
        };
        if !dry_run && settings.local.engine.as_ref().is_some_and(|it| it.starts_with(&item.path)) {
            save_engine(&settings.config_file, None)?;
        }
        print::out(&format!("{line}\n"))?;
    }
    Ok(0)
}
