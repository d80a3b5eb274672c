//! Moves. One is a deletion and a new file, which are shown and decided as one, and keep their inode.

use std::collections::HashMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Change, FileChange, ProjectPath, Version};
use crate::plain;

/// Where the new file of a move comes from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Moved {
    pub from: ProjectPath,
    /// What it was there, if it is changed on the way. Its hunks start from that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<Version>,
}

impl FileChange {
    /// The two halves of a move of a file that `was` at `from`, and `arrives` as that at `to`.
    pub fn moving(from: ProjectPath, to: ProjectPath, was: Version, arrives: Version) -> [Self; 2] {
        let is_edited = !Version::alike(Some(&was), Some(&arrives));
        let moved = Some(Moved { from: from.clone(), was: is_edited.then(|| was.clone()) });
        let arrival = Self { moved, ..Self::between(to, None, Some(arrives)) };
        [
            Self::between(from, Some(was), None),
            if is_edited { arrival.compared().parsed() } else { arrival },
        ]
    }

    /// The path that it is moved from.
    pub fn source(&self) -> Option<&ProjectPath> {
        Some(&self.moved.as_ref()?.from)
    }
}

impl Change {
    /// This change with each deletion and new file that have the same content shown as a move.
    pub fn with_moves(mut self) -> Self {
        for (to, from) in sources(&self.files) {
            let (old, new) = (&self.files[from], &self.files[to]);
            if let (Some(was), Some(arrives), None) =
                (old.before.clone(), new.after.clone(), &new.moved)
            {
                [self.files[from], self.files[to]] =
                    FileChange::moving(old.path.clone(), new.path.clone(), was, arrives);
            }
        }
        self
    }

    /// The change that takes back the `taken` ones among [`Self::parts`].
    pub fn reversed_only(&self, taken: &[bool]) -> Self {
        let taken: HashMap<_, _> =
            self.parts().into_iter().map(|part| (part.file, part.hunk)).zip(taken).collect();
        let arrivals: HashMap<_, _> = sources(&self.files)
            .into_iter()
            .filter(|(to, _)| self.files[*to].moved.is_some())
            .map(|(to, from)| (from, to))
            .collect();
        let reversed = self.reversed();
        let is_taken = |part: super::Part| {
            taken.get(&(*arrivals.get(&part.file).unwrap_or(&part.file), part.hunk)) == Some(&&true)
        };
        reversed.only(&Vec::from_iter(reversed.parts().into_iter().map(is_taken)))
    }

    /// The folders that are moved, but not those inside them, each with a line such as `a/ → b/ (7 files)`.
    pub(super) fn moved_folders(&self) -> Vec<(&ProjectPath, String)> {
        let mut folders: Vec<(&ProjectPath, String)> = Vec::new();
        let moved = self
            .files
            .iter()
            .filter(|file| file.is_folder())
            .filter_map(|file| Some((&file.path, file.source()?)));
        for (to, from) in moved.sorted_by(|(one, _), (other, _)| one.as_ref().cmp(other.as_ref())) {
            if !folders.last().is_some_and(|(outer, _)| to.as_ref().starts_with(outer)) {
                let inside = self
                    .files
                    .iter()
                    .filter(|file| !file.is_folder() && file.path.as_ref().starts_with(to));
                folders.push((
                    to,
                    format!("{from}/ → {to}/ ({})", plain::counted(inside.count(), "file")),
                ));
            }
        }
        folders
    }
}

/// For the index of each new file among `files` that is a deleted one in another place, the index of
/// that. It is marked so, or else they are the only two with their content.
pub(super) fn sources(files: &[FileChange]) -> HashMap<usize, usize> {
    let key = |version: &Option<Version>| {
        version
            .as_ref()
            .filter(|version| version.is_file())
            .and_then(|version| Some((version.content.hash()?, version.mode)))
    };
    let indexed = || files.iter().enumerate();
    let deleted: HashMap<_, _> = indexed()
        .filter(|(_, file)| file.after.is_none())
        .map(|(index, file)| (&file.path, index))
        .collect();
    let mut found: HashMap<_, _> = indexed()
        .filter_map(|(index, file)| Some((index, *deleted.get(file.source()?)?)))
        .collect();
    if found.is_empty() && !deleted.is_empty() {
        let gone = deleted
            .values()
            .filter_map(|&index| Some((key(&files[index].before)?, index)))
            .into_group_map();
        let new = indexed()
            .filter(|(_, file)| file.before.is_none())
            .filter_map(|(index, file)| Some((key(&file.after)?, index)));
        for (key, new) in new.into_group_map() {
            let is_empty =
                files[new[0]].after.iter().any(|version| version.content.size() == Some(0));
            if let ([to], Some([from])) = (&new[..], gone.get(&key).map(Vec::as_slice))
                && (!is_empty || files[*to].path.name() == files[*from].path.name())
            {
                found.insert(*to, *from);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workspace::Blob;

    #[test]
    fn a_move_is_one_part_and_is_taken_back_as_one() {
        let version = |text: &str| Some(Version::file(Blob::new(text.into()), 0o644));
        let file = |path, before, after| {
            FileChange::between(ProjectPath::new(path), before, after).compared()
        };
        let files = vec![
            file("a", version("1\n"), None),
            file("m", version("2\n"), version("3\n")),
            file("z", None, version("1\n")),
        ];
        let change = Change { files }.with_moves();
        assert_eq!(change.summary(), "m +1 −1, a → z");
        let taken_back = |taken: [bool; 2]| {
            change.reversed_only(&taken).files.iter().map(|file| &file.path).join(" ")
        };
        assert_eq!([taken_back([true, false]), taken_back([false, true])], ["m", "a z"]);
    }
}
