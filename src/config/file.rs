//! Reads the files that a user names. Any of them may be a pipe, a device, or far too large.

use std::path::Path;

use anyhow::{Context, anyhow, ensure};

use crate::plain;
use crate::problem::Problem;
use crate::workspace::Text;

const LARGEST_PROSE: u64 = 4 << 20;

/// Reads a regular file of up to `largest` bytes.
fn read_up_to(path: &Path, largest: u64) -> anyhow::Result<Vec<u8>> {
    let failed = || format!("cannot read {}", path.display());
    let metadata = path.metadata().with_context(failed)?;
    let is_readable = metadata.is_file() && metadata.len() <= largest;
    ensure!(
        is_readable,
        "{} is not a regular file of up to {}",
        path.display(),
        plain::size(largest)
    );
    std::fs::read(path).with_context(failed)
}

/// Reads a regular file of up to `largest` bytes that has to be UTF-8, as TOML does.
pub fn read_utf8(path: &Path, largest: u64) -> anyhow::Result<String> {
    String::from_utf8(read_up_to(path, largest)?).map_err(|error| {
        let line = plain::line_at(error.as_bytes(), error.utf8_error().valid_up_to());
        let cause = format!("{}, line {line}: this is not UTF-8", path.display());
        Problem::new(cause, "Save the file as UTF-8.").into()
    })
}

/// Reads text for the model, in UTF-8 or in UTF-16 with a byte-order mark.
pub fn read_prose(path: &Path) -> anyhow::Result<String> {
    prose_up_to(path, LARGEST_PROSE)
}

/// Like [`read_prose`], for a file of up to `largest` bytes.
pub fn prose_up_to(path: &Path, largest: u64) -> anyhow::Result<String> {
    let (text, name) = (Text::decode(&read_up_to(path, largest)?), path.display());
    let text = text.context(format!("{name} is not text, or is UTF-16 with no byte-order mark"))?;
    text.prose().map_err(|cause| anyhow!("{name}: {cause}"))
}
