//! A change as a unified diff for reading: as text, whatever its encoding, and in the hunks that
//! are decided on.

use super::git_patch::quoted;
use super::hunk::{CONTEXT, Hunk};
use super::{Change, DiffRow, FileChange, Version};

impl Change {
    pub fn patch(&self) -> String {
        self.listed().map(|(_, file)| file.header() + &file.hunk_texts().concat()).collect()
    }
}

impl FileChange {
    fn header(&self) -> String {
        let name = |side: &str| quoted(&format!("{side}/{}", self.path));
        let mut header = format!("diff --git {} {}\n", name("a"), name("b"));
        header += &match (&self.before, &self.after) {
            (None, Some(new)) => format!("new file mode {:o}\n", new.mode),
            (Some(old), None) => format!("deleted file mode {:o}\n", old.mode),
            (Some(old), Some(new)) if old.mode != new.mode => {
                format!("old mode {:o}\nnew mode {:o}\n", old.mode, new.mode)
            }
            _ => String::new(),
        };
        let side = |version: &Option<Version>, side| {
            version.as_ref().map_or("/dev/null".into(), |_| name(side))
        };
        let (old, new) = (side(&self.before, "a"), side(&self.after, "b"));
        match self.hunk_count() {
            1.. => format!("{header}--- {old}\n+++ {new}\n"),
            _ if self.texts().is_none() => format!("{header}Binary files {old} and {new} differ\n"),
            _ => header,
        }
    }

    /// The text of each hunk, from its `@@` line on.
    pub fn hunk_texts(&self) -> Vec<String> {
        let Some((before, after)) = self.texts() else {
            return Vec::new();
        };
        let (old, new) = (before.lines(), after.lines());
        let rows = self.rows(CONTEXT, old.len(), new.len());
        // Lines that the earlier hunks have added and removed.
        let (mut added, mut removed) = (0, 0);
        let spell = |(rows, hunk): (&[DiffRow], &Hunk)| {
            let old_start = match rows.first() {
                Some(DiffRow::Same { old, .. } | DiffRow::Removed { old }) => *old,
                Some(DiffRow::Added { new }) => (new + removed).saturating_sub(added),
                _ => 0,
            };
            let new_start = (old_start + added).saturating_sub(removed);
            let (mut body, mut counts) = (String::new(), [0, 0]);
            for row in rows {
                let (sign, line) = match *row {
                    DiffRow::Hunk(_) => continue,
                    DiffRow::Same { new: at, .. } => (' ', new.line(at)),
                    DiffRow::Removed { old: at } => ('-', old.line(at)),
                    DiffRow::Added { new: at } => ('+', new.line(at)),
                };
                counts =
                    [counts[0] + usize::from(sign != '+'), counts[1] + usize::from(sign != '-')];
                body.push(sign);
                body += &String::from_utf8_lossy(line);
                if !line.ends_with(b"\n") {
                    body += "\n\\ No newline at end of file\n";
                }
            }
            let is_changed = |row: &&DiffRow| !matches!(row, DiffRow::Same { .. });
            if let more @ 1.. =
                hunk.changed_lines().saturating_sub(rows.iter().filter(is_changed).count())
            {
                body += &format!("[{more} more changed lines are not shown.]\n");
            }
            (removed, added) = (removed + counts[0], added + counts[1]);
            let range = |start: usize, count: usize| format!("{},{count}", start + count.min(1));
            format!(
                "@@ -{} +{} @@\n{body}",
                range(old_start, counts[0]),
                range(new_start, counts[1])
            )
        };
        rows.split(|row| matches!(row, DiffRow::Hunk(_)))
            .skip(1)
            .zip(&self.hunks)
            .map(spell)
            .collect()
    }
}
