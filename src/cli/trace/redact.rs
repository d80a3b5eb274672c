//! Takes secrets out of one file's patch. A mask in a patch would be written into the file when it is
//! applied, so a patch either does without the line or is only quoted.

use crate::bus::FileChange;
use crate::secrets::Secrets;

pub enum Redacted {
    /// It holds no secret, and applies.
    Patch(Vec<u8>),
    /// It cannot do without a secret. This is its masked text, as comments that `git apply` passes over.
    Quoted(String),
}

/// Returns the patch for `file`, both sides of which must have their bytes.
pub fn patch(file: &FileChange, secrets: &Secrets) -> Redacted {
    let has_secret = |bytes: &[u8]| !secrets.places(bytes).is_empty();
    let contents = || file.versions().filter_map(|version| version.content.bytes());
    // A binary patch is packed, so a secret cannot be found in it.
    if contents().any(|bytes| bytes.contains(&0)) && contents().any(has_secret) {
        return Redacted::Quoted(String::new());
    }
    let patch = file.git_patch();
    if !has_secret(&patch) {
        return Redacted::Patch(patch);
    }
    if let Some(shorter) = with_less_context(&patch, secrets).filter(|patch| !has_secret(patch)) {
        return Redacted::Patch(shorter);
    }
    let text = String::from_utf8_lossy(&patch);
    Redacted::Quoted(secrets.masked(&text).lines().map(|line| format!("# {line}\n")).collect())
}

struct Line<'a> {
    text: &'a [u8],
    has_secret: bool,
}

/// Returns `patch` with each hunk's context cut back to the nearest secret, if git can still place the hunks.
fn with_less_context(patch: &[u8], secrets: &Secrets) -> Option<Vec<u8>> {
    let (places, mut end) = (secrets.places(patch), 0);
    let lines = Vec::from_iter(patch.split_inclusive(|&byte| byte == b'\n').map(|text| {
        let next = places.get(places.partition_point(|place| place.start < end));
        end += text.len();
        Line { text, has_secret: next.is_some_and(|place| place.start < end) }
    }));
    let mut parts = lines.chunk_by(|_, next| !next.text.starts_with(b"@@ "));
    let mut shorter = Vec::from_iter(parts.next()?.iter().flat_map(|line| line.text).copied());
    for hunk in parts {
        let (heading, body) = hunk.split_first()?;
        let is_change = |line: &Line| matches!(line.text.first(), Some(b'+' | b'-'));
        let (first, last) = (body.iter().position(is_change)?, body.iter().rposition(is_change)?);
        let from = body[..first].iter().rposition(|line| line.has_secret).map_or(0, |at| at + 1);
        let to = (last + 1..body.len()).find(|&at| body[at].has_secret).unwrap_or(body.len());
        // To git, a hunk with no context after it belongs at the end of the file.
        if to == last + 1 && to < body.len() {
            return None;
        }
        let kept = &body[from..to];
        let range = |word: &str, sign: u8| {
            let start: usize = word.get(1..)?.split(',').next()?.parse().ok()?;
            let count = kept.iter().filter(|line| [b' ', sign].contains(&line.text[0])).count();
            (count > 0).then(|| format!("{},{count}", start + from))
        };
        let mut words = str::from_utf8(heading.text).ok()?.split(' ').skip(1);
        let (old, new) = (range(words.next()?, b'-')?, range(words.next()?, b'+')?);
        shorter.extend(format!("@@ -{old} +{new} @@\n").bytes());
        shorter.extend(kept.iter().flat_map(|line| line.text));
    }
    Some(shorter)
}
