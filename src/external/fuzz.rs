//! A fuzzer's way in: see `crate::fuzz`.
#![allow(clippy::unwrap_used)]

use std::sync::LazyLock;

use serde_json::Value;
use tempfile::TempDir;

use super::Call;
use super::placing::change_of;
use crate::workspace::Workspace;

/// The `updates` describe one call, whose diffs are placed in a file named `a.py`.
pub fn call<'a>(updates: impl Iterator<Item = &'a Value>) {
    static PROJECT: LazyLock<(TempDir, Workspace)> = LazyLock::new(|| {
        let folder = TempDir::new().unwrap();
        std::fs::write(folder.path().join("a.py"), "\u{feff}a = 1\r\nb = '红'\na = 1\naaa")
            .unwrap();
        let workspace = Workspace::open(folder.path()).unwrap();
        (folder, workspace)
    });
    let mut call = Call::new("1");
    updates.for_each(|update| call.update(update));
    call.action(PROJECT.1.root());
    call.observation();
    if let Some(change) = change_of(&call, &PROJECT.1) {
        change.patch();
    }
}
