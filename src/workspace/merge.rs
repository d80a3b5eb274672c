//! Carries a change over to a file that somebody else has changed too.

use super::text::diff::line_edits;
use super::{FileChange, Store, Text, Version, version};

/// The two changes touch, or the file is not text and both changed it.
#[derive(Debug)]
pub struct Conflict;

impl FileChange {
    /// What `found` becomes if this change is made to it. A change that is there already is kept once.
    pub fn merged_into(
        &self,
        found: Option<&Version>,
        store: &Store,
    ) -> Result<Option<Version>, Conflict> {
        let [base, wanted] = self.sides();
        let mut merged = if Version::alike(found, base) {
            wanted.cloned()
        } else if Version::alike(found, wanted) || Version::alike(base, wanted) {
            found.cloned()
        } else {
            let text = |side: Option<&Version>| {
                let side = side.filter(|version| version.is_file())?;
                Version { content: store.fetch_small(&side.content)?, mode: side.mode }.text()
            };
            let merged = || merge(&text(base)?, &text(found)?, &text(wanted)?);
            Some(found.ok_or(Conflict)?.holding(&merged().ok_or(Conflict)?))
        };
        // The permissions are the change's, unless somebody else has set them since.
        if let (Some(merged), Some(base), Some(found), Some(wanted)) =
            (&mut merged, base, found, wanted)
        {
            let mode = if found.mode == base.mode { wanted.mode } else { found.mode };
            if version::kind(mode) == version::kind(merged.mode) {
                merged.mode = mode;
            }
        }
        Ok(merged)
    }
}

/// A three-way merge. `None` unless an unchanged line separates each edit of one side from those of
/// the other.
fn merge(base: &Text, ours: &Text, theirs: &Text) -> Option<Text> {
    let agrees = |side: &Text| side.is_encoded_as(base);
    // One side has made it UTF-8 and the other something else.
    let mixes = ours.is_unicode() != theirs.is_unicode()
        && [ours, theirs].iter().any(|side| side.is_unicode() && !side.body().is_ascii());
    if !agrees(ours) || !agrees(theirs) || mixes {
        return None;
    }
    let old = base.lines();
    let mut all = Vec::new();
    for side in [ours, theirs] {
        let new = side.lines();
        for edit in line_edits(&old, &new) {
            all.push((edit.old.start, edit.old.end, new.get(edit.new)?));
        }
    }
    all.sort();
    all.dedup();
    if all.windows(2).any(|pair| pair[1].0 <= pair[0].1) {
        return None;
    }
    let (mut body, mut copied) = (Vec::new(), 0);
    for (start, end, lines) in all {
        body.extend(old.get(copied..start)?);
        body.extend(lines);
        copied = end;
    }
    body.extend(old.get(copied..old.len())?);
    Some(base.with_body(body))
}
