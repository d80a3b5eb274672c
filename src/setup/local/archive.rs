//! Makes an engine of an archive, and tries it before it counts as one.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use flate2::read::GzDecoder;

use crate::bus::ProgressHandle;
use crate::engine::Library;
use crate::engine::program::{self, Abilities};
use crate::locale::t;
use crate::process::Program;
use crate::setup::Setup;
use crate::workspace::create_private_folder;
use crate::{download, os, plain};

/// The most that an archive may unpack to. The largest real one, with CUDA, takes a fifth of that.
const MOST_BYTES: u64 = 8 << 30;
const MOST_FILES: usize = 10_000;
const GZIP: &[u8] = &[0x1f, 0x8b];

/// The program that the user means by `given`. An archive is unpacked into the library first.
pub async fn take_engine(setup: &Setup, given: &Path) -> anyhow::Result<PathBuf> {
    let path = os::without_dots(&program::named(given).path);
    ensure!(path.is_file(), t!("setup-no-such-engine", path = path.to_string_lossy()));
    if os::read_start(&path, GZIP.len()).as_deref() != Some(GZIP) {
        let abilities = Abilities::of(&Program::at(path.clone())).await;
        let cause = abilities
            .map(|it| (!it.has("--host")).then(|| t!("setup-no-server-at-all")))
            .unwrap_or_else(Some);
        let program = path.to_string_lossy().into_owned();
        return cause.map_or(Ok(path), |cause| Err(anyhow!(t!("engine-fails", program, cause))));
    }
    ensure!(!setup.dry_run, t!("setup-no-download"));
    let (library, name) =
        (Library::of(&setup.settings), path.file_name().unwrap_or_default().to_string_lossy());
    let stem = name.split('.').next().unwrap_or("").trim_start_matches("llama-");
    let (_lock, folder) =
        (library.lock("llama.cpp")?, library.engine_folder(&format!("llama-{stem}")));
    let allowed = &setup.settings.local.sha256;
    let unpacking =
        async |to: &Path| unpack(&path, &name, allowed.as_deref(), to, &setup.progress).await;
    replace_engine(&folder, false, unpacking)
        .await
        .with_context(|| t!("setup-bad-archive", name = &*name))?;
    Ok(Library::engine_in(&folder))
}

/// Has `fill` put an engine in a new folder, which takes the place of `folder` only if that engine runs.
pub(super) async fn replace_engine(
    folder: &Path,
    needs_card: bool,
    fill: impl AsyncFnOnce(&Path) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let new = folder.with_added_extension("new");
    make_engine(&new, needs_card, fill(&new)).await?;
    Library::remove(folder)?;
    Ok(fs::rename(new, folder)?)
}

/// Has `filling` put an engine in the empty `folder`, and keeps that only if it runs.
pub(super) async fn make_engine(
    folder: &Path,
    needs_card: bool,
    filling: impl Future<Output = anyhow::Result<()>>,
) -> anyhow::Result<()> {
    let making = async {
        Library::remove(folder)?;
        create_private_folder(folder.parent().unwrap_or(folder))?;
        filling.await?;
        let program = Program::at(Library::engine_in(folder));
        ensure!(program.path.exists(), t!("setup-no-server-inside"));
        let abilities = Abilities::of(&program).await.map_err(|cause| anyhow!(cause))?;
        // Without a driver it says nothing, and runs on the processor.
        ensure!(!needs_card || abilities.has_card(), t!("setup-no-card"));
        Ok(Library::mark_whole(folder)?)
    };
    making.await.inspect_err(|_| drop(Library::remove(folder)))
}

/// Unpacks `archive` into `folder`, if its checksum is among the `allowed` ones.
pub(super) async fn unpack(
    archive: &Path,
    name: &str,
    allowed: Option<&str>,
    folder: &Path,
    progress: &ProgressHandle,
) -> anyhow::Result<()> {
    if let Some(allowed) = allowed.map(str::to_lowercase) {
        let sum = download::sha256(archive, name, progress).await?;
        let is_allowed =
            allowed.split(|sign: char| !sign.is_ascii_hexdigit()).any(|word| word == sum);
        ensure!(is_allowed, t!("setup-wrong-checksum", sum, allowed));
    }
    progress.set(&t!("setup-unpacking", name), 0, 0);
    let (archive, folder) = (File::open(archive)?, folder.to_owned());
    tokio::task::spawn_blocking(move || flatten(archive, &folder)).await?
}

/// Puts every file of `archive` straight into `folder`, so that no name or link can lead out of that.
fn flatten(archive: impl io::Read, folder: &Path) -> anyhow::Result<()> {
    create_private_folder(folder)?;
    let (mut archive, mut bytes) = (tar::Archive::new(GzDecoder::new(archive)), 0_u64);
    for (count, entry) in archive.entries()?.enumerate() {
        let mut entry = entry?;
        bytes = bytes.saturating_add(entry.size());
        let fits = count < MOST_FILES && bytes <= MOST_BYTES;
        ensure!(fits, "it has over {MOST_FILES} files or {}", plain::size(MOST_BYTES));
        let (kind, path) = (entry.header().entry_type(), entry.path()?.into_owned());
        let name = path.file_name().filter(|name| !name.as_encoded_bytes().starts_with(b"."));
        let Some(place) = name.filter(|_| !kind.is_dir()).map(|name| folder.join(name)) else {
            continue;
        };
        os::if_found(fs::remove_file(&place))?;
        if let Some(target) = entry.link_name()?.as_deref().and_then(Path::file_name) {
            symlink(target, place)?;
        } else if kind.is_file() {
            let mut file = File::options().write(true).create_new(true).mode(0o700).open(place)?;
            io::copy(&mut entry, &mut file)?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_of_an_archive_lands_outside_its_folder() {
        let scratch = tempfile::tempdir().unwrap();
        let (outside, folder) = (scratch.path().join("outside"), scratch.path().join("in/side"));
        let mut builder =
            tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), Default::default()));
        for (name, link) in [
            ("top/lib.so", outside.to_str()),
            ("top/lib.so", None),
            ("../../outside", None),
            ("top/lib.so.1", Some("lib.so")),
        ] {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
            header
                .set_entry_type(link.map_or(tar::EntryType::Regular, |_| tar::EntryType::Symlink));
            link.inspect(|link| header.set_link_name(link).unwrap());
            let data = if link.is_some() { "" } else { "data" };
            header.set_size(data.len() as u64);
            header.set_cksum();
            builder.append(&header, data.as_bytes()).unwrap();
        }
        flatten(&builder.into_inner().unwrap().finish().unwrap()[..], &folder).unwrap();
        assert!(!outside.exists());
        assert_eq!(fs::read_to_string(folder.join("lib.so.1")).unwrap(), "data");
    }
}
