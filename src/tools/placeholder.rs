//! Notices a "rest of the code unchanged" note where the code itself should be.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashSet;

use crate::plain::{self, is_listed};
use crate::workspace::FileChange;

const COMMENT_MARKS: [&str; 11] =
    ["//", "#", "/*", "{/*", "<!--", "--", ";", "%", "' ", "\"\"\"", "'''"];
/// What such a note is about.
const SUBJECTS: &str = "rest remainder code file function functions method methods class classes component \
    implementation implementations imports content contents lines body logic tests cases definitions \
    fields props properties routes styles config settings everything stuff sections";
/// What such a note says about its subject.
const STATES: &str = "unchanged unmodified untouched same omitted truncated elided brevity etc";
/// Words that say which part of the code a note means.
const POINTERS: &str =
    "rest remainder existing previous original remaining other more earlier prior keep";
const FILLERS: &str = "the of a your this that all is are was be as before above below here go goes \
    remain remains stay stays left kept and for in it else continues follows not shown no changes";
const CHINESE_POINTERS: &str = "其余 其他 其它 现有 原有 剩余 以下 以上 此处";
const CHINESE_STATES: &str = "不变 省略 同上 保持原样";
const PROSE: [&str; 5] = [".md", ".txt", ".rst", ".adoc", ".mdx"];

/// How sure it is that a line is such a note.
enum Sign {
    /// Real code has such comments too, so it counts only where lines go missing.
    Weak,
    Strong,
}

/// The first line that `file` adds that stands for text which the model has left out.
pub fn find(file: &FileChange) -> Option<String> {
    let (before, after) = file.texts()?;
    let (before, new) = (before.lossy(), after.lines());
    let known = LazyCell::new(|| HashSet::<&str>::from_iter(before.lines().map(str::trim)));
    let is_prose = PROSE.iter().any(|ending| file.path.as_str().ends_with(ending));
    file.edits().find_map(|edit| {
        let shrinks = edit.old.len() >= edit.new.len() + 2;
        let counts = |line: &Cow<str>| match sign(line.trim()) {
            // Indented, it may be the body of a stub.
            _ if line.trim_end_matches(['\r', '\n']) == "..." => shrinks,
            Some(Sign::Strong) => !is_prose || !edit.old.is_empty(),
            Some(Sign::Weak) => shrinks,
            None => false,
        };
        let filled = edit.new.clone().map(|line| new.line(line)).filter(|line| line.len() > 2);
        let mut notes = filled.map(String::from_utf8_lossy).filter(counts);
        notes.find(|line| !known.contains(line.trim())).map(|line| line.trim().into())
    })
}

/// How much `line` looks like such a note, if at all.
fn sign(line: &str) -> Option<Sign> {
    let line = Some(line).filter(|line| line.len() < 200)?.to_lowercase().replace('…', "...");
    let note = remark(&line)?.trim_start_matches([' ', '/', '*', '(', '[']);
    let note = note.trim_end_matches([' ', '/', '*', ')', ']', '}', '-', '>', '"', '\'']);
    let (leads, trails) = (note.starts_with("..."), note.ends_with("..."));

    let words: Vec<&str> = plain::words(note).collect();
    let has = |list: &str| words.iter().any(|word| is_listed(list, word));
    let is_short = note.chars().count() < 24;
    let has_chinese = |list: &str| is_short && list.split(' ').any(|sign| note.contains(sign));
    let lists = [SUBJECTS, STATES, POINTERS, FILLERS];
    let foreign =
        words.iter().filter(|word| !lists.iter().any(|list| is_listed(list, word))).count();
    let state = has(STATES) || note.starts_with("no change") || has_chinese(CHINESE_STATES);
    let pointer = has(POINTERS) || has_chinese(CHINESE_POINTERS);
    let subject = has(SUBJECTS) || note.contains("代码");
    let is_strong = if leads {
        (state || pointer) && foreign <= 3
    } else if trails {
        (state || (pointer && subject)) && foreign <= usize::from(state || !note.is_ascii())
    } else {
        subject
            && (state || note.starts_with("rest of"))
            && foreign <= usize::from(state && pointer)
    };
    let is_weak = (words.is_empty() && leads)
        || (note.ends_with("unchanged") && foreign <= 4)
        || ((state || pointer) && foreign <= usize::from(state || subject));
    is_strong.then_some(Sign::Strong).or(is_weak.then_some(Sign::Weak))
}

/// The part of `line` that is a comment, or that is plainly no code.
fn remark(line: &str) -> Option<&str> {
    let comment = COMMENT_MARKS.iter().find_map(|mark| line.strip_prefix(mark));
    // `{ /* ... existing code ... */ }`, `pass  # rest unchanged`
    let trailing = [" // ", " # ", " /* "].iter().find_map(|mark| Some(line.split_once(mark)?.1));
    let trailing = trailing.filter(|_| !line.contains(['"', '\'', '`']));
    let opens =
        ["... ", "[...", "(...", "[rest ", "(rest "].iter().any(|start| line.starts_with(start));
    let is_bare = opens && line.contains(' ') && !line.contains([',', '=', ';']);
    comment.or(trailing).or(is_bare.then_some(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notes_are_told_from_comments() {
        for line in [
            "// ... rest unchanged ...",
            "# ... existing code ...",
            "/* rest of the file remains the same */",
            "<!-- … other sections … -->",
            "// Rest of the code",
            "\"\"\"... rest unchanged ...\"\"\"",
            "{/* ...existing JSX... */}",
            "-- (rest of handleClick unchanged)",
            "pass  # ... previous logic ...",
            "... rest of the class ...",
            "# 其余代码保持不变",
            "// existing code...",
            "// code omitted for brevity",
        ] {
            assert!(matches!(sign(line), Some(Sign::Strong)), "{line}");
        }
        for line in [
            "// ...",
            "# unchanged",
            "// other methods",
            "# keep existing imports",
            "# f1 through f9 unchanged",
            "# (no changes below)",
            "# etc.",
        ] {
            assert!(matches!(sign(line), Some(Sign::Weak)), "{line}");
        }
        for line in [
            "...",
            "...rest,",
            "[...rest]",
            "(...args) => rest",
            "// Loading other modules...",
            "# the rest of the list is sorted later",
            "// leave the file unchanged if the lock fails",
            "print('# ... existing code ...')",
            "# TODO ...",
            "#include <code.h>",
        ] {
            assert!(sign(line).is_none(), "{line}");
        }
    }
}
