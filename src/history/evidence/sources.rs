//! What a command may copy that no checkpoint covers. Once that is gone, the copy is the last one.

use std::fs;
use std::path::Path;

use super::command_line::CommandLine;
use crate::history::record::Source;

const MOST: usize = 1000;

/// Each existing file or folder that `line` reads and that `is_at_risk`, with the
/// index of the statement that reads it. `top` is that of the project.
pub fn sources(
    line: &CommandLine,
    top: &Path,
    is_at_risk: impl Fn(&Path, &fs::Metadata) -> bool,
) -> Vec<(usize, Source)> {
    let mut sources = Vec::new();
    for (index, statement) in line.statements.iter().enumerate() {
        for path in statement.read.iter().flat_map(|word| line.expanded(word)) {
            if sources.len() < MOST
                && let Ok(path) = path.canonicalize()
                && !["/dev", "/proc", "/sys"].iter().any(|system| path.starts_with(system))
                && let Ok(metadata) = path.metadata()
                && is_at_risk(&path, &metadata)
            {
                let size = if metadata.is_file() { metadata.len() } else { 0 };
                let path = path.strip_prefix(top).unwrap_or(&path).to_string_lossy().into();
                sources.push((index, Source { path, size, copies: Vec::new() }));
            }
        }
    }
    sources
}

impl Source {
    /// Whether some of what it held is no longer there.
    pub fn is_lost(&self, top: &Path) -> bool {
        !top.join(&self.path).metadata().is_ok_and(|now| now.is_dir() || now.len() >= self.size)
    }
}
