//! The folder in which stepglass keeps the models and the engines that it has downloaded.
//!
//! A model or an engine gets its place there only once it is whole, so whatever is there can be used.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use itertools::{Itertools, chain};

use super::found::{self, Found};
use crate::config::{Settings, read_utf8};
use crate::download::ensure_room;
use crate::gguf::{Precision, Weights};
use crate::os;
use crate::workspace::{create_private_folder, open_private};

/// The file in a model's folder that has the name by which the user knows it.
const NAME: &str = "name";
/// The file that shows an engine to be whole. conda cannot move what it has installed.
const WHOLE: &str = ".whole";

#[derive(Clone)]
pub struct Library {
    pub folder: PathBuf,
}

/// Something in the library that the user can remove.
pub struct Item {
    pub name: String,
    pub path: PathBuf,
}

/// A folder in which a model is put together. Only one process at a time has it.
pub struct Staging {
    pub folder: PathBuf,
    place: PathBuf,
    _lock: File,
}

impl Library {
    pub fn of(settings: &Settings) -> Self {
        Self { folder: settings.data_folder.join("local") }
    }

    pub fn downloads(&self) -> PathBuf {
        self.folder.join("downloads")
    }

    pub(super) fn caches(&self) -> PathBuf {
        self.folder.join("cache")
    }

    pub(super) fn running(&self) -> PathBuf {
        self.folder.join("running")
    }

    /// The folder of the model that `key` stands for.
    pub(super) fn place(&self, key: &str) -> PathBuf {
        let is_odd = |sign: char| !sign.is_ascii_alphanumeric() && !"-_".contains(sign);
        let key = key.to_lowercase();
        let readable = key.rsplit('/').next().unwrap_or("").replace(is_odd, "_");
        self.folder.join("models").join(format!("{readable:.60}-{}", super::digest(&key)))
    }

    /// The model in `place`, if there is one.
    pub(super) fn model_in(place: &Path) -> Option<Found> {
        let found = found::ggufs(place, found::OWN).into_iter().next()?;
        Some(Found { name: read_utf8(&place.join(NAME), 8 << 10).ok()?, ..found })
    }

    fn own_models(&self) -> Vec<Found> {
        let places = os::list_dir(self.folder.join("models")).map(|entry| entry.path());
        places.sorted().filter_map(|place| Self::model_in(&place)).collect()
    }

    /// Its own models, and then those of other programs.
    pub fn models(&self) -> Vec<Found> {
        [self.own_models(), found::elsewhere()].concat()
    }

    /// Takes the lock for making `name`, which lasts as long as the file.
    pub fn lock(&self, name: &str) -> anyhow::Result<File> {
        let path = self.running().join(format!("{}.making", super::digest(name)));
        let lock =
            open_private(&path).with_context(|| format!("cannot write {}", path.display()))?;
        let is_busy = matches!(lock.try_lock(), Err(TryLockError::WouldBlock));
        ensure!(!is_busy, "another stepglass is setting up {name}. Wait for that, and try again");
        Ok(lock)
    }

    /// Whether some process holds such a lock.
    pub fn is_busy(&self) -> bool {
        let is_held =
            |path: PathBuf| File::open(path).is_ok_and(|lock| lock.try_lock_shared().is_err());
        let paths = os::list_dir(self.running()).map(|entry| entry.path());
        paths.filter(|path| path.extension() == Some("making".as_ref())).any(is_held)
    }

    /// Begins to put together the model that `key` stands for, and that the user knows as `name`.
    pub fn stage(&self, key: &str, name: &str) -> anyhow::Result<Staging> {
        let (lock, place) = (self.lock(name)?, self.place(key));
        let folder = self.downloads().join(place.file_name().unwrap_or_default());
        os::if_found(fs::remove_dir_all(&folder))
            .and_then(|_| create_private_folder(&folder))
            .and_then(|()| fs::write(folder.join(NAME), name))
            .with_context(|| format!("cannot write in {}", folder.display()))?;
        Ok(Staging { folder, place, _lock: lock })
    }

    pub fn engine_folder(&self, name: &str) -> PathBuf {
        self.folder.join("engines").join(name)
    }

    /// The program in the folder of an engine.
    pub fn engine_in(folder: &Path) -> PathBuf {
        let nested = Some(folder.join("bin/llama-server")).filter(|path| path.exists());
        nested.unwrap_or_else(|| folder.join("llama-server"))
    }

    pub fn mark_whole(folder: &Path) -> std::io::Result<()> {
        fs::write(folder.join(WHOLE), "")
    }

    /// The programs of the engines that are whole, the latest first.
    pub fn engines(&self) -> Vec<PathBuf> {
        let folders = os::list_dir(self.folder.join("engines")).map(|entry| entry.path());
        let made =
            |folder: PathBuf| Some((folder.join(WHOLE).metadata().ok()?.modified().ok()?, folder));
        folders
            .filter_map(made)
            .sorted()
            .rev()
            .map(|(_, folder)| Self::engine_in(&folder))
            .collect()
    }

    /// Deletes what is at `path`, if anything. What marks it as whole goes first, so that no half of it is ever used.
    pub fn remove(path: &Path) -> anyhow::Result<()> {
        let remove = || {
            if !path.is_dir() {
                return fs::remove_file(path);
            }
            for mark in [NAME, WHOLE] {
                os::if_found(fs::remove_file(path.join(mark)))?;
            }
            fs::remove_dir_all(path)
        };
        os::if_found(remove())
            .map(drop)
            .with_context(|| format!("cannot remove {}", path.display()))
    }

    /// All that it holds: models, engines, saved prompt caches and unfinished downloads.
    pub fn items(&self) -> Vec<Item> {
        let item = |path: PathBuf| Item {
            name: Self::model_in(&path).map_or_else(
                || path.file_name().unwrap_or_default().to_string_lossy().into(),
                |model| model.name,
            ),
            path,
        };
        let below =
            |name| os::list_dir(self.folder.join(name)).map(|it| it.path()).sorted().map(item);
        let rest = [("cache", self.caches()), ("downloads", self.downloads())];
        let rest = rest.into_iter().filter(|(_, path)| os::list_dir(path).next().is_some());
        let rest = rest.map(|(name, path)| Item { name: name.into(), path });
        chain!(below("models"), below("engines"), rest).collect()
    }
}

impl Staging {
    /// Makes the model of `weights`. `report` gets the bytes so far and in all.
    pub async fn convert(
        &self,
        weights: Weights,
        report: impl Fn(u64, u64) + Send + 'static,
    ) -> anyhow::Result<()> {
        let path = self.folder.join("model.gguf");
        ensure_room(&self.folder, weights.bytes(Precision::Q8))?;
        let saved = weights.save(Precision::Q8, File::create(&path)?, report).await;
        saved.with_context(|| format!("cannot write {}", path.display()))
    }

    /// Gives the model its place in the library, and returns its file.
    pub fn finish(self) -> anyhow::Result<PathBuf> {
        os::if_found(fs::remove_dir_all(&self.place))
            .and_then(|_| create_private_folder(&self.place))
            .and_then(|()| fs::rename(&self.folder, &self.place))
            .with_context(|| format!("cannot write {}", self.place.display()))?;
        Ok(Library::model_in(&self.place).context("it has no GGUF file of a model")?.path)
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
