//! The names that the shell may put in the place of a word with wildcards.

use std::path::{Path, PathBuf};

use crate::os;

/// The most names that a command's patterns may be compared with. With more, it needs approval.
pub const MAX_NAMES: usize = 100_000;
pub const WILDCARDS: [char; 4] = ['*', '?', '[', ']'];

/// All that the shell may make of `pattern`, and perhaps more: only what stands before the first
/// wildcard of a name and after the last is compared. `None` once `room` is used up.
pub fn expand(pattern: &str, folder: &Path, room: &mut usize) -> Option<Vec<String>> {
    let mut paths = vec![PathBuf::from(if pattern.starts_with('/') { "/" } else { "" })];
    for part in pattern.split('/').filter(|part| !part.is_empty()) {
        let Some(((start, _), (_, end))) =
            part.split_once(WILDCARDS).zip(part.rsplit_once(WILDCARDS))
        else {
            for path in &mut paths {
                path.push(part);
            }
            continue;
        };
        let mut matches = Vec::new();
        for path in paths {
            let entries = os::list_dir(folder.join(&path));
            for name in entries.map(|entry| entry.file_name()).chain(["..".into()]) {
                *room = room.checked_sub(1)?;
                let text = name.to_string_lossy();
                let is_hidden = text.starts_with('.') && !start.starts_with('.');
                if !is_hidden && text.starts_with(start) && text.ends_with(end) {
                    matches.push(path.join(&name));
                }
            }
        }
        paths = matches;
    }
    paths.into_iter().map(|path| path.into_os_string().into_string().ok()).collect()
}
