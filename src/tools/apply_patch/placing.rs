//! Finds the place of each hunk in a file, and makes its changes there.

use std::ops::Range;

use itertools::Itertools;

use super::parse::Hunk;
use crate::plain;
use crate::tools::{Repair, Repairs, matching};
use crate::workspace::Text;

const MOST_HUNKS: usize = 500;

/// `text` after `hunks`. The lines that they only quote keep their bytes.
pub fn apply(text: &Text, hunks: &[Hunk]) -> Result<(Text, Repairs), String> {
    if hunks.len() > MOST_HUNKS {
        return Err(format!("there are over {MOST_HUNKS} hunks. Split the patch."));
    }
    let content = text.lossy();
    let (lines, mut repairs) = (Vec::from_iter(content.lines()), Repairs::default());
    let (mut runs, mut cursor) = (Vec::new(), 0);
    for (index, hunk) in hunks.iter().enumerate() {
        let old = Vec::from_iter(hunk.old());
        let has_twin = hunks[index + 1..].iter().any(|later| later.old().eq(hunk.old()));
        let mut at = place(&lines, hunk, cursor, has_twin).map_err(|why| {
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
    runs.sort_by_key(|(lines, _): &(Range<usize>, _)| (lines.start, lines.end));
    if runs.iter().tuple_windows().any(|((one, _), (next, _))| next.start < one.end) {
        return Err("two hunks change the same lines.".into());
    }
    let after =
        text.retyped_at(&runs).map_err(|cause| format!("nothing can be written. {cause}"))?;
    Ok((with_ending(after, hunks), repairs))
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
fn place(lines: &[&str], hunk: &Hunk, cursor: usize, has_twin: bool) -> Result<usize, Miss> {
    let old = Vec::from_iter(hunk.old());
    if old.is_empty() {
        // With no anchor and no number, both forms mean the end of the file.
        let at = hunk.line.or(hunk.anchors.is_empty().then_some(lines.len()));
        return at.filter(|&at| at <= lines.len()).ok_or(Miss::NoContext);
    }
    let fits = |at: &usize| {
        lines[*at..].iter().zip(&old).all(|(line, old)| line.trim_end() == old.trim_end())
    };
    let mut starts =
        Vec::from_iter((0..(lines.len() + 1).saturating_sub(old.len())).filter(fits).take(10_000));
    // A hunk may start with lines that the one before has quoted, too.
    let lead = hunk.lines.iter().take_while(|(sign, _)| *sign == ' ').count();
    let mut narrow = |wanted: &dyn Fn(usize) -> bool| {
        if starts.iter().any(|&at| wanted(at)) {
            starts.retain(|&at| wanted(at));
        }
        starts.len()
    };
    narrow(&|at| hunk.line == Some(at + 1));
    narrow(&|at| (hunk.is_at_end || hunk.is_open[0]) && at + old.len() == lines.len());
    let count = narrow(&|at| at + lead >= cursor);
    if count > 1 && !hunk.anchors.is_empty() {
        let mut top = 0;
        for anchor in &hunk.anchors {
            let find = |is_it: &dyn Fn(&str) -> bool| {
                (cursor.max(top)..lines.len()).chain(top..cursor).find(|&at| is_it(lines[at]))
            };
            let found = find(&|line| line.trim() == anchor)
                .or_else(|| find(&|line| line.contains(anchor.as_str())));
            top = found.ok_or_else(|| Miss::NoAnchor(anchor.clone()))?;
        }
        return starts.into_iter().find(|&at| at >= top).ok_or(Miss::Nowhere);
    }
    match starts[..] {
        [] => Err(Miss::Nowhere),
        [only] => Ok(only),
        [first, ..] if has_twin => Ok(first),
        _ => Err(Miss::Several(starts)),
    }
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
            ("a\n", "@@ -0,0 +1 @@\n+top", "top\na\n"),
            ("a", "@@\n-a\n\\ No newline at end of file\n+a", "a\n"),
            ("a\n", "@@\n-a\n+b\n\\ No newline at end of file", "b"),
        ] {
            assert_eq!(patched(before, patch).as_deref(), Ok(after), "{patch}");
        }
        assert!(patched(twice, "@@\n-  x\n+  y").unwrap_err().contains("matches at line 2, 4"));
        assert!(patched(twice, "@@ def h\n-  x\n+  y").unwrap_err().contains("no line has that"));
        assert!(patched(twice, "@@\n-  z\n+  y").unwrap_err().starts_with("hunk 1 does not match"));
    }
}
