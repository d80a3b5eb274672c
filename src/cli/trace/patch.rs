//! All that some events wrote, as one patch: each file from its first state to its last.

use std::collections::BTreeMap;

use anyhow::Context;

use super::super::print;
use crate::bus::{Blob, Event, FileChange};
use crate::config::{Folders, Keys};
use crate::plain;
use crate::session::Stamped;
use crate::workspace::Store;

pub fn of(events: &[Stamped], keys: &Keys) -> anyhow::Result<Vec<u8>> {
    let (mut files, mut left_out) = (BTreeMap::new(), 0usize);
    for stamped in events {
        if let Event::Changed { change, more, .. } = &stamped.event {
            left_out = left_out.saturating_add(*more);
            for file in &change.files {
                files
                    .entry(&file.path)
                    .or_insert_with(|| file.bare())
                    .after
                    .clone_from(&file.after);
            }
        }
    }
    let store = Store::at(&Folders::find()?.data);
    let (mut patch, mut masked) = (Vec::new(), Vec::new());
    for mut file in files.into_values() {
        let FileChange { path, before, after, .. } = &mut file;
        let mut is_binary = false;
        for version in before.iter_mut().chain(&mut *after).filter(|it| !it.is_folder()) {
            version.content = store
                .fetch(&version.content)
                .with_context(|| format!("cannot make a patch for {path}"))?;
            is_binary |= version.content.bytes().is_some_and(|bytes| bytes.contains(&0));
        }
        // A binary patch is packed, so a key has to go before that.
        let mut has_key = false;
        for version in before.iter_mut().chain(after).filter(|_| is_binary) {
            let content =
                Blob::new(keys.masked_bytes(version.content.bytes().unwrap_or_default().into()));
            has_key |= std::mem::replace(&mut version.content, content) != version.content;
        }
        let text = file.git_patch();
        has_key |= keys.places(&text).next().is_some();
        masked.extend(has_key.then(|| file.path.to_string()));
        patch.extend(keys.masked_bytes(text));
    }
    let notes = [
        (!masked.is_empty()).then(|| {
            format!(
                "A key is masked in {}, so that part will not apply as it is.",
                plain::some_of(&masked, 8)
            )
        }),
        (left_out > 0).then(|| {
            format!(
                "The patch lacks {} that a command changed: the log lists only the first ones.",
                plain::counted(left_out, "file")
            )
        }),
        patch.is_empty().then(|| "No file was changed, so the patch is empty.".into()),
    ];
    notes.iter().flatten().for_each(|note| print::note(&format!("stepglass: {note}\n")));
    Ok(patch)
}
