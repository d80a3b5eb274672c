//! The part of a file that is most like some text that is not in it.

use std::collections::HashSet;

use crate::plain;
use crate::workspace::Text;

const MOST_LINES: usize = 24;
const LINE_BYTES: usize = 300;

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// For the model, with no numbers on the lines, so that it can copy them. `None` if nothing is like it.
pub fn closest(text: &Text, old: &str) -> Option<String> {
    let content = text.lossy();
    let lines: Vec<&str> = content.lines().collect();
    let wanted: Vec<&str> = old.trim().lines().take(MOST_LINES).map(str::trim).collect();
    let vocabulary: HashSet<&str> = wanted.iter().copied().flat_map(words).collect();
    let score = |line: &&str| {
        let (shared, other): (HashSet<_>, _) =
            words(line).partition(|word| vocabulary.contains(word));
        let length = |words: HashSet<&str>| words.into_iter().map(str::len).sum::<usize>();
        let same = if wanted.contains(&line.trim()) { line.trim().len() } else { 0 };
        let shared = length(shared);
        100 * same + 100 * shared * shared / (shared + length(other)).max(1)
    };
    let scores: Vec<usize> = lines.iter().map(score).collect();
    let height = wanted.len().clamp(1, lines.len().max(1));
    let sums = scores.windows(height).map(|window| window.iter().sum::<usize>());
    let (best, _) =
        sums.enumerate().filter(|(_, sum)| *sum > 0).rev().max_by_key(|(_, sum)| *sum)?;
    let (first, end) = (best.saturating_sub(1), (best + height + 1).min(lines.len()));
    let shown: Vec<_> =
        lines[first..end].iter().map(|line| plain::clip(line, LINE_BYTES)).collect();
    Some(format!("The closest are lines {}-{end}:\n{}", first + 1, shown.join("\n")))
}
