//! Follows the lines of one text through its versions, and keeps the author of each.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use crate::workspace::edits;

/// A line with fewer letters and digits than this may stand anywhere, so it moves only with its neighbours.
const TELLING_CHARACTERS: usize = 4;

/// The number of a write, or `None` for anybody else.
pub type Author = Option<usize>;

/// How a new version has come about.
#[derive(Clone, Copy, PartialEq)]
pub enum Making {
    /// Its new lines were written, unless they have been taken out since the write with this number.
    Written { moved_since: usize },
    /// Its lines may only have been laid out anew.
    Formatted,
    /// Its new lines are earlier ones, where any fit.
    Restored,
    /// Its new lines may be earlier ones, as after `git stash pop`, but not ones that were undone.
    Copied,
}

#[derive(Clone, Copy)]
struct Line {
    hash: u64,
    is_telling: bool,
    author: Author,
}

struct Removed {
    author: Author,
    /// The write that took it out.
    by: usize,
    is_undone: bool,
}

#[derive(Default)]
pub struct Authors {
    text: String,
    lines: Vec<Line>,
    /// The lines that have been taken out, by their hash.
    removed: HashMap<u64, Vec<Removed>>,
    /// The lines of the versions that are to be restored, by the hash of the text, once those have been met.
    awaited: HashMap<u64, Option<Vec<Line>>>,
    hasher: RandomState,
}

impl Authors {
    pub fn into_authors(self) -> Vec<Author> {
        self.lines.into_iter().map(|line| line.author).collect()
    }

    /// Says that a later version will be `text` again.
    pub fn expect_back(&mut self, text: &str) {
        self.awaited.insert(self.hasher.hash_one(text), None);
    }

    /// Moves on to the version `text`, at the time of the write `now`.
    pub fn advance(&mut self, text: &str, author: Author, making: Making, now: usize) {
        let (old, new) = (Vec::from_iter(self.text.lines()), Vec::from_iter(text.lines()));
        let mut sources = vec![None; new.len()];
        let mut is_gone = vec![false; old.len()];
        let (mut old_at, mut new_at) = (0, 0);
        let end = crate::workspace::Edit { old: old.len()..old.len(), new: new.len()..new.len() };
        for edit in edits(&old, &new).into_iter().chain([end]) {
            for (source, kept) in sources[new_at..edit.new.start].iter_mut().zip(old_at..) {
                *source = Some(kept);
            }
            is_gone[edit.old.clone()].fill(true);
            (old_at, new_at) = (edit.old.end, edit.new.end);
        }
        follow_moves([&old, &new], &mut sources, &mut is_gone, making);
        let mut lines = Vec::with_capacity(new.len());
        for (text, source) in new.iter().zip(sources) {
            lines.push(match source {
                Some(source) if old[source] == *text => self.lines[source],
                _ => {
                    let (hash, is_telling) = (self.hasher.hash_one(text), is_telling(text));
                    let mut line = Line { hash, is_telling, author };
                    line.author = match source {
                        Some(source) => self.lines[source].author,
                        None => revive(&mut self.removed, line, making, now).unwrap_or(author),
                    };
                    line
                }
            });
        }
        // Lines with the same text come back in their order.
        for (line, _) in self.lines.iter().zip(is_gone).rev().filter(|(_, is_gone)| *is_gone) {
            self.removed.entry(line.hash).or_default().push(Removed {
                author: line.author,
                by: now,
                is_undone: making == Making::Restored,
            });
        }
        let awaited = Some(&mut self.awaited).filter(|all| !all.is_empty());
        match awaited.and_then(|all| all.get_mut(&self.hasher.hash_one(text))) {
            Some(Some(earlier)) if making == Making::Restored => lines.clone_from(earlier),
            Some(slot) => *slot = Some(lines.clone()),
            None => {}
        }
        (self.lines, self.text) = (lines, text.into());
    }
}

/// The author that `line` had before it was taken out, if it counts as that line again.
fn revive(
    removed: &mut HashMap<u64, Vec<Removed>>,
    line: Line,
    making: Making,
    now: usize,
) -> Option<Author> {
    let fits = |removed: &mut Removed| match making {
        Making::Written { moved_since } => line.is_telling && removed.by >= moved_since,
        Making::Formatted => false,
        Making::Restored => true,
        Making::Copied => !removed.is_undone && (line.is_telling || removed.by + 1 >= now),
    };
    removed.get_mut(&line.hash)?.pop_if(fits).map(|removed| removed.author)
}

fn is_telling(line: &str) -> bool {
    line.chars().filter(|it| it.is_alphanumeric()).nth(TELLING_CHARACTERS - 1).is_some()
}

/// Pairs the new lines that have no source with old ones that are gone and have the same text.
fn follow_moves(
    [old, new]: [&[&str]; 2],
    sources: &mut [Option<usize>],
    is_gone: &mut [bool],
    making: Making,
) {
    let key = |line: &str| match making {
        Making::Formatted => line.split_whitespace().collect(),
        _ => line.to_owned(),
    };
    let mut gone: HashMap<String, Vec<usize>> = HashMap::new();
    for index in (0..old.len()).rev().filter(|&index| is_gone[index]) {
        gone.entry(key(old[index])).or_default().push(index);
    }
    for start in 0..new.len() {
        if sources[start].is_some() || making != Making::Formatted && !is_telling(new[start]) {
            continue;
        }
        let Some(candidates) = gone.get_mut(&key(new[start])) else { continue };
        let Some(from) = std::iter::from_fn(|| candidates.pop()).find(|&it| is_gone[it]) else {
            continue;
        };
        let mut pair = |(to, from): (usize, usize)| {
            let fits = sources[to].is_none() && is_gone[from] && key(new[to]) == key(old[from]);
            if fits {
                (sources[to], is_gone[from]) = (Some(from), false);
            }
            fits
        };
        (start..new.len()).zip(from..old.len()).all(&mut pair);
        (0..start).rev().zip((0..from).rev()).all(&mut pair);
    }
}

#[cfg(test)]
mod tests {
    use super::Making::{Formatted, Restored};
    use super::*;

    const TYPED: Making = Making::Written { moved_since: usize::MAX };

    fn follow(versions: &[(&str, Author, Making)]) -> Vec<Author> {
        let mut authors = Authors::default();
        versions.iter().filter(|it| it.2 == Restored).for_each(|it| authors.expect_back(it.0));
        for (now, (text, author, making)) in versions.iter().enumerate() {
            authors.advance(text, *author, *making, now);
        }
        authors.into_authors()
    }

    #[test]
    fn a_block_that_is_moved_keeps_its_author_with_its_short_lines() {
        let own = "fn own() {\n    one();\n    two();\n    three();\n    four();\n";
        let (before, after) =
            (format!("{own}fn added() {{\n}}\n"), format!("fn added() {{\n}}\n{own}"));
        let authors =
            follow(&[(own, None, TYPED), (&before, Some(1), TYPED), (&after, None, TYPED)]);
        assert_eq!(authors, [Some(1), Some(1), None, None, None, None, None]);
    }

    #[test]
    fn a_line_that_is_restored_gets_its_author_back_and_one_that_is_typed_again_does_not() {
        let undone =
            [("mine\n", None, TYPED), ("theirs\n", Some(1), TYPED), ("mine\n", None, Restored)];
        assert_eq!(follow(&undone), [None]);
        assert_eq!(follow(&[&undone[..], &[("theirs\n", None, Restored)]].concat()), [Some(1)]);
        assert_eq!(follow(&[&undone[..], &[("theirs\n", None, TYPED)]].concat()), [None]);
    }

    #[test]
    fn an_undone_step_keeps_no_line_even_if_that_is_as_it_was_or_a_command_writes_it_again() {
        let there_and_back = [
            ("x = 1\ny = 1\n", None, TYPED),
            ("x = 2\ny = 1\n", Some(1), TYPED),
            ("x = 1\nlater = 2\n", Some(2), TYPED),
            ("x = 1\ny = 1\n", None, Restored),
        ];
        assert_eq!(follow(&there_and_back), [None, None]);
        let again = [("x = 1\nlater = 2\n", Some(4), Making::Copied)];
        assert_eq!(follow(&[&there_and_back[..], &again].concat()), [None, Some(4)]);
    }

    #[test]
    fn line_endings_and_a_formatters_blanks_make_no_author() {
        let authors = follow(&[
            ("a=1", None, TYPED),
            ("a=1\nb=2\n", Some(1), TYPED),
            ("a = 1\nb = 2\n", Some(2), Formatted),
            ("a = 1\r\nb = 2\r\n", None, TYPED),
        ]);
        assert_eq!(authors, [None, Some(1)]);
    }

    #[test]
    fn a_line_that_one_call_cuts_and_the_next_pastes_has_moved() {
        let step = Making::Written { moved_since: 1 };
        let authors = follow(&[
            ("first\nsecond\n", None, TYPED),
            ("second\n", Some(1), step),
            ("second\nfirst\n", Some(2), step),
        ]);
        assert_eq!(authors, [None, None]);
    }
}
