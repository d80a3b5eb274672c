//! Changes the user's config file, and leaves its comments and layout as they are.

use std::path::Path;

use anyhow::Context;
use toml_edit::{Array, DocumentMut, table, value};

use super::layer;
use crate::workspace::private_draft;

/// Adds `prefix` to `[commands] allow`.
pub fn allow(file: &Path, prefix: &str) -> anyhow::Result<()> {
    // Config files are often links into a folder of dotfiles.
    let file = file.canonicalize().unwrap_or(file.into());
    let failed = || format!("cannot add to [commands] allow in {}", file.display());
    let old = layer::read_text(&file)?.unwrap_or_default();
    let mut document: DocumentMut = old.parse().ok().with_context(failed)?;
    let commands =
        document.entry("commands").or_insert(table()).as_table_like_mut().with_context(failed)?;
    commands
        .entry("allow")
        .or_insert(value(Array::new()))
        .as_array_mut()
        .with_context(failed)?
        .push(prefix);
    let mut new = document.to_string();
    if old.contains("\r\n") {
        new = new.replace("\r\n", "\n").replace('\n', "\r\n");
    }
    if old.starts_with('\u{feff}') && !new.starts_with('\u{feff}') {
        new.insert(0, '\u{feff}');
    }
    let write = || {
        let draft = private_draft(&file, new.as_bytes())?;
        if let Ok(metadata) = file.metadata() {
            draft.as_file().set_permissions(metadata.permissions())?;
        }
        draft.as_file().sync_data()?;
        draft.persist(&file).map(drop).map_err(std::io::Error::from)
    };
    write().with_context(failed)
}
