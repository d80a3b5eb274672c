//! A fuzzer's way in: see `crate::fuzz`.
#![allow(clippy::unwrap_used)]

use super::matching::{self, EditRequest, Edited};
use super::placeholder;
use crate::workspace::{Blob, Change, FileChange, ProjectPath, Text, Version};

/// Between `old`, `new` and the file.
pub const SEPARATOR: u8 = 0x1e;

/// An edit is matched, and its change is split, taken in part and reversed.
pub fn edit(bytes: &[u8]) {
    let [old, new, file] = Vec::from_iter(bytes.splitn(3, |&byte| byte == SEPARATOR))[..] else {
        return;
    };
    let [old, new] = [old, new].map(String::from_utf8_lossy);
    let Some(before) = Text::decode(file).filter(|_| !old.is_empty()) else { return };
    assert_eq!(before.encode(), file, "reading the file lost a byte");

    matching::closest(&before, &old);
    matching::of_whole_file("a.py", &before, &new);
    matching::of_lines("a.py", &before, 0..1, &new);
    let _ = before.retyped(0..before.line_count().min(2), &new);
    let wanted =
        EditRequest { old: &old, new: &new, all: bytes.len().is_multiple_of(3), within: None };
    let Ok(Edited { text, repairs }) = matching::edit(&before, &wanted) else { return };

    let _ = before.check_unseen_kept(&text, true);
    let plain =
        str::from_utf8(file).ok().filter(|_| !bytes.contains(&b'\r') && before.body() == file);
    if let Some(plain) = plain.filter(|plain| repairs.phrases().is_empty() && plain.contains(&*old))
    {
        assert_eq!(text.encode(), plain.replace(&*old, &new).as_bytes(), "an exact edit strayed");
    }
    review(file, &text.encode());
}

fn review(before: &[u8], after: &[u8]) {
    let version = |bytes: &[u8]| Some(Version::file(Blob::new(bytes.into()), 0o644));
    let path = ProjectPath::new("a.py");
    let mut file = FileChange::between(path, version(before), version(after)).compared();
    placeholder::find(&file);
    for hunk in (0..file.hunk_count()).rev() {
        _ = file.split(hunk);
    }
    let change = Change { files: vec![file] };
    change.patch();

    // To take some hunks gives the same bytes as to take all, and then take the others back.
    let count = change.parts().len();
    let picks = |parity| Vec::from_iter((0..count).map(|part| part % 2 == parity));
    let result = |change: Change, otherwise: &[u8]| match change.files.as_slice() {
        [file] => file.after.as_ref().unwrap().content.bytes().unwrap().to_vec(),
        _ => otherwise.to_vec(),
    };
    assert_eq!(
        result(change.only(&picks(0)), before),
        result(change.reversed().only(&picks(1)), after)
    );
}
