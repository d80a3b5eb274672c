//! Finds the place of each hunk in a file, and makes its changes there.

use std::ops::Range;

use itertools::Itertools;

use super::parse::Hunk;
use crate::plain;
use crate::tools::{Repair, Repairs, matching};
use crate::workspace::Text;

const MOST_HUNKS: usize = 500;
/// How many places of one hunk are looked for, from each line that says where it is.
const MOST_PLACES: usize = 16;

/// `text` after `hunks`. The lines that they only quote keep their bytes.
pub fn apply(text: &Text, hunks: &[Hunk]) -> Result<(Text, Repairs), String> {
    if hunks.len() > MOST_HUNKS {
        return Err(format!("there are over {MOST_HUNKS} hunks. Split the patch."));
    }
    let content = text.lossy();
    let (lines, mut repairs) = (Vec::from_iter(content.lines()), Repairs::default());
    let (mut runs, mut cursor) = (Vec::<(Range<usize>, String)>::new(), 0);
    let index_of_lines = Trimmed::of(&lines);
    for (index, hunk) in hunks.iter().enumerate() {
        let old = Vec::from_iter(hunk.old());
        let has_twin = hunks[index + 1..].iter().any(|later| later.old().eq(hunk.old()));
        let mut at = place(&lines, &index_of_lines, hunk, cursor, has_twin).map_err(|why| {
            let closest =
                matches!(why, Miss::Nowhere).then(|| matching::closest(text, &old.join("\n")));
            format!(
                "hunk {} {} {}",
                index + 1,
                why.describe(),
                closest.flatten().unwrap_or_default()
            )
            .trim_end()
            .to_owned()
        })?;
        repairs.note_if(lines[at..at + old.len()] != old[..], Repair::TrailingBlanks);
        for (is_change, group) in &hunk.lines.iter().chunk_by(|(sign, _)| *sign != ' ') {
            let (added, kept): (Vec<_>, Vec<_>) = group.partition(|(sign, _)| *sign == '+');
            let new = String::from_iter(added.iter().flat_map(|(_, line)| [line, "\n"]));
            runs.extend(is_change.then_some((at..at + kept.len(), new)));
            at += kept.len();
            cursor = if is_change { at } else { cursor };
        }
    }
    runs.sort_by_key(|(lines, _)| (lines.start, lines.end));
    if runs.iter().tuple_windows().any(|((one, _), (next, _))| next.start < one.end) {
        return Err("two hunks change the same lines.".into());
    }
    // At the end of a file with no last line break, two runs that touch are one.
    let joined = |one: (Range<usize>, String), next: (Range<usize>, String)| match one.0.end
        == next.0.start
    {
        true => Ok((one.0.start..next.0.end, one.1 + &next.1)),
        false => Err((one, next)),
    };
    let runs = Vec::from_iter(runs.into_iter().coalesce(joined));
    let after =
        text.retyped_at(&runs).map_err(|cause| format!("nothing can be written. {cause}"))?;
    let reaches_end = runs.last().is_some_and(|(last, _)| last.end == lines.len());
    Ok((if reaches_end { with_ending(after, hunks) } else { after }, repairs))
}

/// A file's lines without the blanks at their ends, as one text to search in.
struct Trimmed {
    text: String,
    /// The offset of the line break ahead of each line.
    starts: Vec<usize>,
}

impl Trimmed {
    fn of(lines: &[&str]) -> Self {
        let (mut text, mut starts) = (String::new(), Vec::new());
        for line in lines {
            starts.push(text.len());
            text.extend(["\n", line.trim_end()]);
        }
        Self { text: text + "\n", starts }
    }

    /// The first lines, from line `from` on, at which `wanted` stands.
    fn find(&self, wanted: &Self, from: usize) -> impl Iterator<Item = usize> {
        let finder = memchr::memmem::Finder::new(&wanted.text).into_owned();
        let next = move |line: usize| {
            let start = *self.starts.get(line)?;
            self.starts.binary_search(&(start + finder.find(&self.text.as_bytes()[start..])?)).ok()
        };
        std::iter::successors(next(from), move |line| next(line + 1)).take(MOST_PLACES)
    }
}

/// Adds or removes the last line break of `text`, if a hunk says so.
fn with_ending(text: Text, hunks: &[Hunk]) -> Text {
    let (body, end) = (text.body(), text.body().len());
    let bare = body.strip_suffix(b"\n").map(|rest| rest.strip_suffix(b"\r").unwrap_or(rest).len());
    match (hunks.last().map(|hunk| hunk.is_open), bare) {
        (Some([false, true]), Some(bare)) => text.replaced(&[(bare..end, "")]),
        (Some([true, false]), None) if end > 0 => text.replaced(&[(end..end, "\n")]),
        _ => text,
    }
}

enum Miss {
    Nowhere,
    NoAnchor(String),
    /// It matches only above its anchor.
    Above(String),
    NoContext,
    Several(Vec<usize>),
}

impl Miss {
    fn describe(&self) -> String {
        match self {
            Self::Nowhere => "does not match the file.".into(),
            Self::NoAnchor(anchor) => {
                format!("is to follow `{}`, and no line has that.", plain::one_line(anchor, 100))
            }
            Self::Above(anchor) => format!(
                "is to follow `{}`, and matches only above that.",
                plain::one_line(anchor, 100)
            ),
            Self::NoContext => {
                "has no line of the file to place it by. Add the lines around it.".into()
            }
            Self::Several(starts) => {
                let lines = starts.iter().take(8).map(|start| start + 1).join(", ");
                format!("matches at line {lines}. Add neighbouring lines to make it unique.")
            }
        }
    }
}

/// The line, counted from 0, at which the old side of `hunk` starts. `cursor` is where the latest
/// change ended. The hunk `has_twin` if a later one has the same old side, and so takes a later place.
fn place(
    lines: &[&str],
    file: &Trimmed,
    hunk: &Hunk,
    cursor: usize,
    has_twin: bool,
) -> Result<usize, Miss> {
    let old = Vec::from_iter(hunk.old());
    if old.is_empty() {
        // With no anchor and no number, both forms mean the end of the file.
        let at = hunk.line.or(hunk.anchors.is_empty().then_some(lines.len()));
        return at.filter(|&at| at <= lines.len()).ok_or(Miss::NoContext);
    }
    // A hunk may start with lines that the one before has quoted, too.
    let lead = hunk.lines.iter().take_while(|(sign, _)| *sign == ' ').count();
    let (wanted, anchor) = (Trimmed::of(&old), anchor_line(lines, &hunk.anchors, cursor));
    let hints = [
        Some(0),
        Some(cursor.saturating_sub(lead)),
        hunk.line.map(|line| line.saturating_sub(1)),
        anchor.ok().flatten(),
        lines.len().checked_sub(old.len()),
    ];
    let mut starts = Vec::from_iter(
        hints.into_iter().flatten().flat_map(|from| file.find(&wanted, from)).sorted().dedup(),
    );
    if let Some(first) =
        anchor_line(lines, &hunk.anchors, 0).ok().flatten().filter(|_| !starts.is_empty())
    {
        starts.retain(|&at| at + old.len() > first);
        if starts.is_empty() {
            return Err(Miss::Above(hunk.anchors.join(" ")));
        }
    }
    let mut narrow = |wanted: &dyn Fn(usize) -> bool| {
        if starts.iter().any(|&at| wanted(at)) {
            starts.retain(|&at| wanted(at));
        }
        starts.len()
    };
    narrow(&|at| hunk.line == Some(at + 1));
    narrow(&|at| (hunk.is_at_end || hunk.is_open[0]) && at + old.len() == lines.len());
    let count = narrow(&|at| at + lead >= cursor);
    if count > 1
        && let Some(top) = anchor.map_err(|anchor| Miss::NoAnchor(anchor.into()))?
    {
        return starts.into_iter().find(|&at| at + old.len() > top).ok_or(Miss::Nowhere);
    }
    match starts[..] {
        [] => Err(Miss::Nowhere),
        [only] => Ok(only),
        [first, ..] if has_twin => Ok(first),
        _ => Err(Miss::Several(starts)),
    }
}

/// The line of the last of `anchors`, each of which is below the one before, and from `cursor` on if it can be.
/// The error is one that no line has.
fn anchor_line<'a>(
    lines: &[&str],
    anchors: &'a [String],
    cursor: usize,
) -> Result<Option<usize>, &'a str> {
    let mut found = None;
    for anchor in anchors {
        let top = found.unwrap_or(0);
        let find = |is_it: &dyn Fn(&str) -> bool| {
            (cursor.max(top)..lines.len()).chain(top..cursor).find(|&at| is_it(lines[at]))
        };
        let is_in_word =
            |rest: &str| rest.starts_with(|next: char| next.is_alphanumeric() || next == '_');
        let has_words = |line: &str| {
            line.split_once(anchor.as_str()).is_some_and(|(_, rest)| !is_in_word(rest))
        };
        found = Some(
            find(&|line| line.trim() == anchor)
                .or_else(|| find(&has_words))
                .ok_or(anchor.as_str())?,
        );
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::super::parse::{self, Action};
    use super::*;

    fn patched(before: &str, patch: &str) -> Result<String, String> {
        let Action::Update { hunks, .. } = parse::patch(patch, Some("a")).unwrap().remove(0).action
        else {
            panic!()
        };
        apply(&Text::decode(before.as_bytes()).unwrap(), &hunks)
            .map(|(text, _)| text.lossy().into())
    }

    #[test]
    fn a_hunk_goes_where_its_lines_its_number_or_its_anchor_say() {
        let twice = "def f():\n  x\ndef g():\n  x\n";
        for (before, patch, after) in [
            ("a\nb\nc\n", "@@ -7,3 +7,9 @@\n a\n-b\n+B\n c", "a\nB\nc\n"),
            ("a \r\nb\r\n", "@@\n a\n-b\n+B\n+C", "a \r\nB\r\nC\r\n"),
            (twice, "@@ def g\n-  x\n+  y", "def f():\n  x\ndef g():\n  y\n"),
            (twice, "@@ -2 +2 @@\n-  x\n+  y", "def f():\n  y\ndef g():\n  x\n"),
            (twice, "@@\n-  x\n+  1\n@@\n-  x\n+  2", "def f():\n  1\ndef g():\n  2\n"),
            ("a\nb\n", "@@\n-b\n+B\n@@\n-a\n+A", "A\nB\n"),
            ("1\n2", "@@\n-2\n@@\n+4", "1\n4"),
            ("a\nb\n", "@@\n-a\n+c\n\\ No newline at end of file", "c\nb\n"),
            (
                "def get_all():\n x\ndef get(a):\n x\n",
                "@@ def get\n- x\n+ y",
                "def get_all():\n x\ndef get(a):\n y\n",
            ),
            ("a\n", "@@ -0,0 +1 @@\n+top", "top\na\n"),
            ("a", "@@\n-a\n\\ No newline at end of file\n+a", "a\n"),
            ("a\n", "@@\n-a\n+b\n\\ No newline at end of file", "b"),
        ] {
            assert_eq!(patched(before, patch).as_deref(), Ok(after), "{patch}");
        }
        assert!(patched(twice, "@@\n-  x\n+  y").unwrap_err().contains("matches at line 2, 4"));
        for heading in ["@@ def g():", "@@ -3 +3 @@ def g():"] {
            let misplaced =
                patched("def f():\n  1\ndef g():\n  2\n", &format!("{heading}\n-  1\n+  9"));
            assert!(misplaced.unwrap_err().contains("only above"));
        }
        assert!(patched(twice, "@@ def h\n-  x\n+  y").unwrap_err().contains("no line has that"));
        assert!(patched(twice, "@@\n-  z\n+  y").unwrap_err().starts_with("hunk 1 does not match"));
    }
}
