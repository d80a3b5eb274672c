//! A change as a patch that `git apply` turns into exactly its bytes, whatever they are.

use std::io::Write;
use std::time::Duration;

use ring::digest;
use similar::TextDiff;

use super::hunk::CONTEXT;
use super::{FileChange, Version};

const BASE_85: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// Of a binary patch, in bytes before they are encoded.
const LINE: usize = 52;

impl FileChange {
    /// Both sides have to have their bytes. git knows no folders, and of a mode only the kind and
    /// whether it is executable.
    pub fn git_patch(&self) -> Vec<u8> {
        let [before, after] =
            [&self.before, &self.after].map(|side| side.as_ref().filter(|it| !it.is_folder()));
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
    let [old, new] =
        [before, after].map(|side| side.and_then(|it| it.content.bytes()).unwrap_or_default());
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
    let [old, new] =
        [old, new].map(|bytes| Vec::from_iter(bytes.split_inclusive(|&it| it == b'\n')));
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_slices(&old, &new);
    for hunk in diff.unified_diff().context_radius(CONTEXT).iter_hunks() {
        let _ = writeln!(patch, "{}", hunk.header());
        for line in hunk.iter_changes() {
            patch.extend(line.tag().to_string().bytes().chain(line.value().iter().copied()));
            if !line.value().ends_with(b"\n") {
                patch.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    patch
}

fn mode(version: &Version) -> &'static str {
    match version.mode & 0o100 {
        _ if version.is_link() => "120000",
        0 => "100644",
        _ => "100755",
    }
}

/// Quoted, no name can pass for further lines of a diff.
pub(super) fn quoted(name: &str) -> String {
    let is_special = |it: char| it.is_control() || it == '"' || it == '\\';
    let escaped = |it: char| match is_special(it) {
        true => it.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        false => it.to_string(),
    };
    if name.contains(is_special) {
        format!("\"{}\"", name.chars().map(escaped).collect::<String>())
    } else {
        name.into()
    }
}

/// git's name for the content.
fn object(version: Option<&Version>) -> String {
    let Some(bytes) = version.and_then(|it| it.content.bytes()) else {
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
