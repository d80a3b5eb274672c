//! Lists and reads source files.

use std::io::Read;
use std::path::Path;

use rustix::fs::OFlags;

use crate::os;
use crate::syntax::LARGEST_SOURCE;
use crate::workspace::{ProjectPath, Text, Workspace};

/// The paths of the project's files, but for those that are not Unicode.
pub fn project_files(workspace: &Workspace) -> impl Iterator<Item = String> {
    let files = workspace.files(&ProjectPath::top(), None).into_iter().flatten();
    files.filter_map(|path| path.into_os_string().into_string().ok())
}

/// Reads a source file. `None` for a binary file, and for one that is too large.
pub fn read(path: &Path) -> Option<Text> {
    let mut file = os::open_regular(path, OFlags::empty()).ok()?;
    let size = Some(file.metadata().ok()?.len()).filter(|&size| size <= LARGEST_SOURCE)?;
    let mut bytes = Vec::with_capacity(size as usize);
    file.read_to_end(&mut bytes).ok()?;
    Text::decode(&bytes)
}

/// Reads a source file as Unicode. One that [`read`] refuses is empty.
pub fn read_lossy(path: &Path) -> String {
    read(path).unwrap_or_default().lossy().into()
}

/// `text` for a parser: every byte keeps its offset, and one that is not UTF-8 becomes a question
/// mark.
pub fn parser_input(text: &Text) -> String {
    masked(text.body(), '?')
}

/// `bytes` with `mask`, which is ASCII, for each one that is not UTF-8.
pub fn masked(bytes: &[u8], mask: char) -> String {
    let mut masked = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        masked.push_str(chunk.valid());
        masked.extend(chunk.invalid().iter().map(|_| mask));
    }
    masked
}
