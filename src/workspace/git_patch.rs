//! A change as a patch that `git apply` turns into exactly its bytes, whatever they are.

use std::io::Write;
use std::ops::Range;

use ring::digest;

use super::hunk::CONTEXT;
use super::text::diff::line_edits;
use super::text::lines::LineIndex;
use super::{FileChange, Version};

const BASE_85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// The bytes on one line of a binary patch, before they are encoded.
const LINE: usize = 52;

impl FileChange {
    /// The change as a patch for `git apply`. Both sides must have their bytes loaded. git knows no
    /// folders, and of a mode only the kind and whether it is executable.
    pub fn git_patch(&self) -> Vec<u8> {
        let [before, after] = [&self.before, &self.after]
            .map(|side| side.as_ref().filter(|version| !version.is_folder()));
        let path = self.path.as_str();
        match before.zip(after) {
            Some((old, new)) if old.is_link() != new.is_link() => {
                [patch(path, before, None), patch(path, None, after)].concat()
            }
            _ => patch(path, before, after),
        }
    }
}

fn patch(path: &str, before: Option<&Version>, after: Option<&Version>) -> Vec<u8> {
    let [old, new] = [before, after]
        .map(|side| side.and_then(|version| version.content.bytes()).unwrap_or_default());
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{path}")));
    let modes = match (before.map(mode), after.map(mode)) {
        (None, Some(new)) => format!("new file mode {new}\n"),
        (Some(old), None) => format!("deleted file mode {old}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old}\nnew mode {new}\n"),
        _ if old == new => return Vec::new(),
        _ => String::new(),
    };
    let mut patch = format!("diff --git {a} {b}\n{modes}").into_bytes();
    if old == new {
        return patch;
    } else if old.contains(&0) || new.contains(&0) {
        let index = format!("index {}..{}\nGIT binary patch\n", object(before), object(after));
        return [patch, index.into(), literal(new), literal(old)].concat();
    }
    // A tab says where a name with a space in it ends.
    let name = |side: Option<&Version>, name| {
        side.map_or("/dev/null".into(), |_| {
            format!("{name}{}", if path.contains(' ') { "\t" } else { "" })
        })
    };
    let _ = writeln!(patch, "--- {}\n+++ {}", name(before, a), name(after, b));
    // To git, only LF ends a line.
    write_hunks(&mut patch, &LineIndex::of(old), &LineIndex::of(new));
    patch
}

fn write_hunks(patch: &mut Vec<u8>, old: &LineIndex, new: &LineIndex) {
    let range = |lines: Range<usize>| match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.end),
        count => format!("{},{count}", lines.start + 1),
    };
    for hunk in
        line_edits(old, new).chunk_by(|one, next| next.old.start - one.old.end <= 2 * CONTEXT)
    {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (lead, trail) = (CONTEXT.min(first.old.start), CONTEXT.min(old.len() - last.old.end));
        let old_range = range(first.old.start - lead..last.old.end + trail);
        let new_range = range(first.new.start - lead..last.new.end + trail);
        let _ = writeln!(patch, "@@ -{old_range} +{new_range} @@");
        let mut write = |sign: u8, side: &LineIndex, lines: Range<usize>| {
            for line in lines.map(|line| side.line(line)) {
                patch.push(sign);
                patch.extend(line);
                if !line.ends_with(b"\n") {
                    patch.extend(b"\n\\ No newline at end of file\n");
                }
            }
        };
        let mut written = first.old.start - lead;
        for edit in hunk {
            write(b' ', old, written..edit.old.start);
            write(b'-', old, edit.old.clone());
            write(b'+', new, edit.new.clone());
            written = edit.old.end;
        }
        write(b' ', old, written..written + trail);
    }
}

fn mode(version: &Version) -> &'static str {
    match version.mode & 0o100 {
        _ if version.is_link() => "120000",
        0 => "100644",
        _ => "100755",
    }
}

/// Quotes `name` as git does, so that it cannot pass for further lines of a diff.
pub(super) fn quoted(name: &str) -> String {
    let is_special = |ch: char| ch.is_control() || ch == '"' || ch == '\\';
    let escaped = |character: char| match is_special(character) {
        true => character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        false => character.to_string(),
    };
    if name.contains(is_special) {
        format!("\"{}\"", name.chars().map(escaped).collect::<String>())
    } else {
        name.into()
    }
}

/// git's name for the content.
fn object(version: Option<&Version>) -> String {
    let Some(bytes) = version.and_then(|version| version.content.bytes()) else {
        return "0".repeat(40);
    };
    let mut sum = digest::Context::new(&digest::SHA1_FOR_LEGACY_USE_ONLY);
    sum.update(format!("blob {}\0", bytes.len()).as_bytes());
    sum.update(bytes);
    sum.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn literal(bytes: &[u8]) -> Vec<u8> {
    let mut text = format!("literal {}\n", bytes.len()).into_bytes();
    for line in miniz_oxide::deflate::compress_to_vec_zlib(bytes, 6).chunks(LINE) {
        // The length is a letter: A to Z, and then a to z.
        text.push(BASE_85[9 + line.len()]);
        for group in line.chunks(4) {
            let value =
                (0..4).fold(0u32, |value, at| value << 8 | u32::from(*group.get(at).unwrap_or(&0)));
            text.extend(
                (0..5).rev().map(|place| BASE_85[(value / 85u32.pow(place) % 85) as usize]),
            );
        }
        text.push(b'\n');
    }
    text.push(b'\n');
    text
}
