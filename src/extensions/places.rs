//! Where the files are looked for: in the project, up to the top of its repository, and at home.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde::de::DeserializeOwned;

use crate::config::{Settings, prose_up_to};
use crate::locale::t;
use crate::os;
use crate::workspace::{Workspace, is_likely_secret};

/// How far below a folder of commands, skills or rules its files may lie.
const DEEPEST: usize = 6;
/// The most entries of such a folder that are looked at.
const MOST_ENTRIES: usize = 20_000;
/// `~/.claude.json` also holds a history, and grows to some MiB.
const LARGEST_JSON: u64 = 64 << 20;

#[derive(Clone)]
pub struct Places {
    pub workspace: Arc<Workspace>,
    /// The top of the repository that the project lies in, even if that ignores it.
    pub(super) top: PathBuf,
    home: Option<PathBuf>,
    config: PathBuf,
    skipped: Vec<PathBuf>,
    pub(super) trust_file: PathBuf,
}

/// A file or a folder, which need not exist.
#[derive(Clone, Debug)]
pub(super) struct Source {
    pub path: PathBuf,
    /// Whether it is the project's, and so may have come with a clone.
    pub is_projects: bool,
}

impl Source {
    pub fn join(&self, name: impl AsRef<Path>) -> Self {
        Self { path: self.path.join(name), ..*self }
    }

    /// The Markdown files at or below it, in order, but for hidden ones.
    pub fn markdown_files(&self) -> Vec<Self> {
        let mut walk = ignore::WalkBuilder::new(&self.path);
        walk.standard_filters(false).hidden(true).follow_links(true).max_depth(Some(DEEPEST));
        let paths = walk.build().take(MOST_ENTRIES).flatten().map(ignore::DirEntry::into_path);
        let mut paths = Vec::from_iter(paths.filter(|it| it.extension() == Some("md".as_ref())));
        paths.sort();
        paths.into_iter().map(|path| Self { path, ..*self }).collect()
    }
}

impl Places {
    pub fn new(workspace: &Arc<Workspace>, settings: &Settings) -> Self {
        let skipped = settings.skip.iter().map(|it| workspace.root().join(os::expand_home(it)));
        // A home folder may be a repository of dotfiles, which the project is no part of.
        let mut below_home = workspace
            .root()
            .ancestors()
            .take_while(|it| Some(*it) != settings.home_folder.as_deref());
        let top =
            below_home.find(|folder| folder.join(".git").exists()).unwrap_or(workspace.root());
        Self {
            top: top.into(),
            workspace: Arc::clone(workspace),
            home: settings.home_folder.clone(),
            config: settings.config_file.with_file_name(""),
            skipped: skipped.map(|path| os::without_dots(&path)).collect(),
            trust_file: settings.trust_file.clone(),
        }
    }

    /// The project's folder, and those above it up to the top of its repository.
    pub(super) fn project_folders(&self) -> Vec<Source> {
        let folders = self.workspace.root().ancestors();
        let folders = folders.take_while(|folder| folder.starts_with(&self.top));
        folders.map(|folder| Source { path: folder.into(), is_projects: true }).collect()
    }

    /// Those of `names` that exist in the project's folders, the nearest first. What is hidden in the home folder
    /// is the user's own, even if stepglass was started there.
    pub(super) fn in_project(&self, names: &[&str]) -> Vec<Source> {
        let mut folders = self.project_folders();
        folders.retain(|folder| Some(&folder.path) != self.home.as_ref());
        let all = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
        all.filter(|source| source.path.exists()).collect()
    }

    /// Those of `names` that exist in the home folder, or where Claude Code and Codex are told to keep them instead.
    pub(super) fn at_home(&self, names: &[&str]) -> Vec<Source> {
        let Some(home) = &self.home else { return Vec::new() };
        let moved = |name: &str| match name.split_once('/') {
            Some((".claude", rest)) => Some(os::env_path("CLAUDE_CONFIG_DIR")?.join(rest)),
            Some((".codex", rest)) => Some(os::env_path("CODEX_HOME")?.join(rest)),
            None if name == ".claude.json" => Some(os::env_path("CLAUDE_CONFIG_DIR")?.join(name)),
            _ => None,
        };
        let paths = names.iter().map(|name| moved(name).unwrap_or_else(|| home.join(name)));
        paths.filter(|path| path.exists()).map(|path| Source { path, is_projects: false }).collect()
    }

    /// The folder of the user's config file.
    pub(super) fn config(&self) -> Source {
        Source { path: self.config.clone(), is_projects: false }
    }

    /// What the user and the model know `path` by.
    pub fn label(&self, path: &Path) -> String {
        let folders = self.project_folders().into_iter().enumerate();
        let mut in_project = folders.filter_map(|(up, folder)| {
            Some(format!("{}{}", "../".repeat(up), path.strip_prefix(folder.path).ok()?.display()))
        });
        let own = path.strip_prefix(&self.config).ok();
        let at_home =
            || Some(format!("~/{}", path.strip_prefix(self.home.as_ref()?).ok()?.display()));
        (own.map(|own| format!("your own {}", own.display())).or(in_project.next()))
            .or_else(at_home)
            .unwrap_or_else(|| path.display().to_string())
    }

    /// Whether the setting `skip` covers `source`.
    pub(super) fn skips(&self, source: &Source) -> bool {
        self.skipped.iter().any(|skipped| source.path.starts_with(skipped))
    }

    /// Whether the file at `real`, a path with no link in it, is a likely secret.
    pub(super) fn is_secret(&self, real: &Path) -> bool {
        match real.strip_prefix(self.workspace.root()) {
            Ok(inside) => self.workspace.is_secret(inside),
            Err(_) => is_likely_secret(real.strip_prefix(&self.top).unwrap_or(real)),
        }
    }

    /// Reads text for the model, of up to `largest` bytes.
    pub(super) fn read(&self, source: &Source, largest: u64) -> anyhow::Result<String> {
        if source.is_projects {
            let real = source.path.canonicalize()?;
            // `.claude/rules/secrets.md` is about secrets, and holds none.
            let is_link = real != source.path;
            let is_unsafe = !real.starts_with(&self.top) || self.is_secret(&real);
            ensure!(!(is_link && is_unsafe), t!("extension-link"));
        }
        prose_up_to(&source.path, largest)
    }
}

/// Reads JSON that may have comments and trailing commas. An empty file sets nothing.
pub(super) fn read_json<T: DeserializeOwned + Default>(source: &Source) -> anyhow::Result<T> {
    match prose_up_to(&source.path, LARGEST_JSON)?.trim_end() {
        "" => Ok(T::default()),
        text => serde_json_lenient::from_str(text).with_context(|| t!("extension-not-json")),
    }
}
