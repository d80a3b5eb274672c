//! A change as a unified diff, in two forms. The one for reading is text whatever the file's
//! encoding, and has the hunks that are decided on. The one for `git apply` gives the exact bytes.

use std::ops::Range;

use super::hunk::{self, CONTEXT, Hunk};
use super::text::lines::LineIndex;
use super::{Change, DiffRow, FileChange, Version, binary_patch};

/// A file's old and new version. A side is `None` if there is no such file.
type Sides<'a> = [Option<&'a Version>; 2];

impl Change {
    /// The change as a diff for reading.
    pub fn patch(&self) -> String {
        self.shown().map(|(_, file)| file.header() + &file.hunk_texts().concat()).collect()
    }
}

impl FileChange {
    fn header(&self) -> String {
        let (path, mode) = (self.path.as_str(), |version: &Version| version.mode);
        let (header, [old, new]) = header(path, self.sides(), mode, "");
        let old = self.source().map_or(old, |source| format!("a/{source}"));
        let moved = |source| {
            format!("diff --git a/{source} b/{path}\nrename from {source}\nrename to {path}\n")
        };
        let header = self.source().map_or(header, moved);
        match self.hunk_count() {
            0 if self.source().is_some() => header,
            1.. => format!("{header}--- {old}\n+++ {new}\n"),
            _ if self.texts().is_none() => format!("{header}Binary files {old} and {new} differ\n"),
            _ => header,
        }
    }

    /// The text of each hunk, from its `@@` line on.
    pub fn hunk_texts(&self) -> Vec<String> {
        let Some((before, after)) = self.texts() else { return Vec::new() };
        let (old, new) = (before.lines(), after.lines());
        let rows = self.rows(CONTEXT, old.len(), new.len());
        let by_hunk = rows.split(|row| matches!(row, DiffRow::Hunk(_))).skip(1);
        by_hunk.zip(&self.hunks).map(|(rows, hunk)| hunk_text(hunk, rows, &old, &new)).collect()
    }

    /// The change as a patch for `git apply`. Both sides must have their bytes loaded. git knows no
    /// folders, and of a mode only the kind and whether it is executable.
    pub fn git_patch(&self) -> Vec<u8> {
        let path = self.path.as_str();
        match self.sides().map(|side| side.filter(|version| !version.is_folder())) {
            [Some(old), Some(new)] if old.is_link() != new.is_link() => {
                [git_patch(path, [Some(old), None]), git_patch(path, [None, Some(new)])].concat()
            }
            sides => git_patch(path, sides),
        }
    }
}

/// The lines that open the diff of a file, and the names of its two sides, each followed by `end`.
fn header(path: &str, sides: Sides, mode: fn(&Version) -> u32, end: &str) -> (String, [String; 2]) {
    let [a, b] = ["a", "b"].map(|side| quoted(&format!("{side}/{path}")));
    let modes = match sides.map(|side| side.map(mode)) {
        [None, Some(new)] => format!("new file mode {new:o}\n"),
        [Some(old), None] => format!("deleted file mode {old:o}\n"),
        [Some(old), Some(new)] if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    let name = |side: Option<_>, name| side.map_or("/dev/null".into(), |_| format!("{name}{end}"));
    (format!("diff --git {a} {b}\n{modes}"), [name(sides[0], &a), name(sides[1], &b)])
}

/// Quotes `name` as git does, so that it cannot pass for further lines of a diff.
fn quoted(name: &str) -> String {
    let is_special = |character: char| character.is_control() || matches!(character, '"' | '\\');
    let escape = |character: char| match is_special(character) {
        true => character.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect(),
        false => character.to_string(),
    };
    let escaped: String = name.chars().map(escape).collect();
    if escaped == name { escaped } else { format!("\"{escaped}\"") }
}

fn push_line(patch: &mut Vec<u8>, sign: u8, line: &[u8]) {
    patch.push(sign);
    patch.extend(line);
    if !line.ends_with(b"\n") {
        patch.extend(b"\n\\ No newline at end of file\n");
    }
}

/// Spells out the `rows` of `hunk`, and says so if they leave some of its lines out.
fn hunk_text(hunk: &Hunk, rows: &[DiffRow], old: &LineIndex, new: &LineIndex) -> String {
    let (mut body, mut same, mut removed, mut added) = (Vec::new(), 0, 0, 0);
    for row in rows {
        let (sign, line, count) = match *row {
            DiffRow::Hunk(_) => continue,
            DiffRow::Same { new: at, .. } => (b' ', new.line(at), &mut same),
            DiffRow::Removed { old: at } => (b'-', old.line(at), &mut removed),
            DiffRow::Added { new: at } => (b'+', new.line(at), &mut added),
        };
        *count += 1;
        push_line(&mut body, sign, line);
    }
    let lengths = hunk.edits.iter().flat_map(|edit| [edit.old.len(), edit.new.len()]);
    if let more @ 1.. = lengths.fold(0, usize::saturating_add).saturating_sub(removed + added) {
        body.extend(format!("[{more} more changed lines are not shown.]\n").bytes());
    }
    let (old_start, new_start) = match rows.first() {
        Some(&DiffRow::Same { old, new }) => (old, new),
        _ => hunk.span().map_or((0, 0), |span| (span.old.start, span.new.start)),
    };
    let range =
        |start: usize, count: usize| format!("{},{count}", start.saturating_add(count.min(1)));
    let (old, new) = (range(old_start, same + removed), range(new_start, same + added));
    format!("@@ -{old} +{new} @@\n{}", String::from_utf8_lossy(&body))
}

fn git_patch(path: &str, sides: Sides) -> Vec<u8> {
    let contents = sides.map(|side| side.and_then(|version| version.content.bytes()));
    let [old, new] = contents.map(Option::unwrap_or_default);
    // A tab says where a name with a space in it ends.
    let end = if path.contains(' ') { "\t" } else { "" };
    let (header, [old_name, new_name]) = header(path, sides, git_mode, end);
    if old == new {
        let has_new_mode = sides[0].map(git_mode) != sides[1].map(git_mode);
        return if has_new_mode { header.into() } else { Vec::new() };
    } else if old.contains(&0) || new.contains(&0) {
        return [header.into(), binary_patch::between(contents[0], contents[1])].concat();
    }
    let mut patch = format!("{header}--- {old_name}\n+++ {new_name}\n").into_bytes();
    // To git, only LF ends a line.
    push_git_hunks(&mut patch, &LineIndex::of(old), &LineIndex::of(new));
    patch
}

fn push_git_hunks(patch: &mut Vec<u8>, old: &LineIndex, new: &LineIndex) {
    let range = |lines: &Range<usize>| match lines.len() {
        0 => format!("{},0", lines.start),
        1 => format!("{}", lines.end),
        count => format!("{},{count}", lines.start + 1),
    };
    let hunks = hunk::hunks(old, new, true);
    for (index, hunk) in hunks.iter().enumerate() {
        let Some(place) = hunk::widened(&hunks, index, CONTEXT, old.len()) else { continue };
        patch.extend(format!("@@ -{} +{} @@\n", range(&place.old), range(&place.new)).bytes());
        let mut push = |sign: u8, side: &LineIndex, lines: Range<usize>| {
            lines.for_each(|line| push_line(patch, sign, side.line(line)))
        };
        let mut written = place.old.start;
        for edit in &hunk.edits {
            push(b' ', old, written..edit.old.start);
            push(b'-', old, edit.old.clone());
            push(b'+', new, edit.new.clone());
            written = edit.old.end;
        }
        push(b' ', old, written..place.old.end);
    }
}

/// The mode that git records for `version`.
fn git_mode(version: &Version) -> u32 {
    match version.mode & 0o100 {
        _ if version.is_link() => 0o120_000,
        0 => 0o100_644,
        _ => 0o100_755,
    }
}
