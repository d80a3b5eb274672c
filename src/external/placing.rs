//! Makes a change to whole files out of an agent's diffs, which may be only fragments.

use std::ops::Range;

use itertools::Itertools;
use serde_json::Value;

use super::Call;
use crate::json::Lenient;
use crate::workspace::{Change, FileChange, Text, Workspace};

/// What `call` would do. It is `None` unless that is certain for every file that the call names.
pub fn change_of(call: &Call, workspace: &Workspace) -> Option<Change> {
    let mut diffs = call.diffs().into_group_map_by(|diff| diff["path"].text());
    let mut files = Vec::new();
    for given in call.paths() {
        let own = diffs.remove(given).unwrap_or_default();
        let is_deleted = call.deletes(own.first().unwrap_or(&&Value::Null));
        files.push(match is_deleted {
            true => deletion(given, workspace)?,
            false => edit(call, given, &own, workspace)?,
        });
    }
    let is_sound = !files.is_empty() && files.iter().map(|file| &file.path).all_unique();
    is_sound.then(|| Change { files: files.into_iter().map(FileChange::parsed).collect() })
}

fn deletion(given: &str, workspace: &Workspace) -> Option<FileChange> {
    let path = workspace.resolve_entry(given).ok()?;
    let before = workspace.version(&path).ok()?.filter(|version| !version.is_folder())?;
    Some(FileChange::between(path, Some(before), None).compared())
}

fn edit(call: &Call, given: &str, diffs: &[&Value], workspace: &Workspace) -> Option<FileChange> {
    let path = workspace.resolve(given).ok().filter(|_| !diffs.is_empty())?;
    let before = workspace.read_if_present(&path).ok()?;
    let line =
        call.locations().iter().find(|it| it["path"] == given).and_then(|it| it["line"].as_u64());
    let is_everywhere = ["replace_all", "replaceAll"].iter().any(|name| call.input()[name] == true);
    let (mut text, mut reached) = (before.clone().unwrap_or_default(), 0);
    for diff in diffs {
        let (old, new) =
            (diff["oldText"].text().trim_start_matches('\u{feff}'), diff["newText"].as_str()?);
        // The old text of a whole file may be stale, and would then pass for a fragment.
        let is_whole = diff["oldText"].is_null() || call.input()["content"] == new;
        if is_whole || old.is_empty() {
            let is_certain = diffs.len() == 1 && (is_whole || text.body().is_empty());
            text = text.rewritten(new).ok().filter(|_| is_certain)?;
            continue;
        }
        let new = new.trim_start_matches('\u{feff}');
        let (mut places, overlaps) = text.find(old);
        if !is_everywhere {
            places = vec![only_place(&text, places, old, reached, line).filter(|_| !overlaps)?];
        }
        let pieces =
            places.into_iter().map(|place| Some((place.clone(), text.bytes_for(place, new).ok()?)));
        let pieces: Vec<_> = pieces.collect::<Option<_>>()?;
        reached = pieces.first()?.0.start;
        text = text.replaced(&pieces);
    }
    workspace.change(path, before.as_ref(), &text).ok().filter(|file| file.before != file.after)
}

/// The one of the `places` of `old` that is meant. It follows the fragment before, which begins at `reached`, and may be at a known `line`.
fn only_place(
    text: &Text,
    mut places: Vec<Range<usize>>,
    old: &str,
    reached: usize,
    line: Option<u64>,
) -> Option<Range<usize>> {
    const MOST_COMPARED: usize = 100;
    let starts_line =
        |place: &Range<usize>| place.start == 0 || text.body().get(place.start - 1) == Some(&b'\n');
    if places.len() > 1 {
        places
            .retain(|place| place.start >= reached && (starts_line(place) || !old.ends_with('\n')));
    }
    if (2..=MOST_COMPARED).contains(&places.len()) {
        places.retain(|place| Some(text.line_at(place.start) as u64) == line);
    }
    places.into_iter().exactly_one().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// What the file with the bytes `before` becomes by a call with these `fields`.
    fn placed(
        before: &str,
        fragments: &[(Option<&str>, &str)],
        mut fields: Value,
    ) -> Option<String> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a"), before).unwrap();
        let diff = |(old, new): &(_, _)| json!({"type": "diff", "path": "a", "oldText": old, "newText": new});
        fields["content"] = fragments.iter().map(diff).collect();
        let mut call = Call::new("1");
        call.update(&fields);
        let change = change_of(&call, &Workspace::open(folder.path()).unwrap())?;
        Some(String::from_utf8(change.files[0].after.as_ref()?.content.bytes()?.into()).unwrap())
    }

    #[test]
    fn a_fragment_is_put_in_its_place_and_the_rest_keeps_its_bytes() {
        let one = |before, old, new| placed(before, &[(old, new)], json!({}));
        assert_eq!(one("a\nb\nc", Some("b"), "B").unwrap(), "a\nB\nc");
        assert_eq!(
            one("\u{feff}a\r\nb\r\n", Some("a\nb\n"), "a\nx\nb\n").unwrap(),
            "\u{feff}a\r\nx\r\nb\r\n"
        );
        assert_eq!(
            one("\u{feff}a\r\nb\r\n", Some("\u{feff}a\r\nb\r\n"), "\u{feff}a\r\n").unwrap(),
            "\u{feff}a\r\n"
        );
        assert_eq!(one("a\nb\n", None, "whole\n").unwrap(), "whole\n");
        assert_eq!(
            placed("x\ny\nx\n", &[(Some("y\n"), "Y\n"), (Some("x\n"), "X\n")], json!({})).unwrap(),
            "x\nY\nX\n"
        );
    }

    #[test]
    fn a_write_of_the_whole_file_shows_what_it_would_lose() {
        let write = json!({"rawInput": {"content": "b\n"}});
        assert_eq!(placed("a\nmine\n", &[(Some("a\n"), "b\n")], write).unwrap(), "b\n");
    }

    #[test]
    fn a_place_is_never_guessed() {
        assert_eq!(placed("a\n", &[(Some(""), "inserted\n")], json!({})), None);
        let twice = |fields| placed("x\ny\nx\n", &[(Some("x"), "z")], fields);
        assert_eq!(twice(json!({})), None);
        assert_eq!(twice(json!({"locations": [{"path": "a", "line": 3}]})).unwrap(), "x\ny\nz\n");
        assert_eq!(twice(json!({"rawInput": {"replace_all": true}})).unwrap(), "z\ny\nz\n");
        assert_eq!(placed("a\n", &[(Some("gone"), "b")], json!({})), None);
        assert_eq!(
            placed("a\n", &[(Some("a"), "b")], json!({"locations": [{"path": "unshown"}]})),
            None
        );
    }
}
