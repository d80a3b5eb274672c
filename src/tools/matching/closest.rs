//! The part of a file that is most like some text that is not in it.

use std::collections::{HashSet, VecDeque};

use crate::plain::{self, words};
use crate::workspace::Text;

const MAX_LINES: usize = 24;
const LINE_BYTES: usize = 300;

/// The lines of `text` that are most like `old`, with no numbers so that the model can copy them.
/// `None` if nothing is like it.
pub fn closest(text: &Text, old: &str) -> Option<String> {
    let content = text.lossy();
    let wanted: Vec<&str> = old.trim().lines().take(MAX_LINES).map(str::trim).collect();
    let vocabulary: HashSet<&str> = wanted.iter().copied().flat_map(words).collect();
    let score = |line: &str| {
        if line.is_empty() {
            return 0;
        }
        let (shared, other): (HashSet<_>, _) =
            words(line).partition(|word| vocabulary.contains(word));
        let length = |words: HashSet<&str>| words.into_iter().map(str::len).sum::<usize>();
        let same = if wanted.contains(&line.trim()) { line.trim().len() } else { 0 };
        let shared = length(shared);
        100 * same + 100 * shared * shared / (shared + length(other)).max(1)
    };
    let total = text.line_count();
    let height = wanted.len().clamp(1, total.max(1));
    // The scores of the latest `height` lines, and the best sum so far with its first line.
    let (mut window, mut sum, mut best) = (VecDeque::new(), 0, (0, None));
    for (number, line) in content.lines().enumerate() {
        let score = score(line);
        window.push_back(score);
        sum += score;
        if window.len() == height {
            if sum > best.0 {
                best = (sum, Some(number + 1 - height));
            }
            sum -= window.pop_front().unwrap_or(0);
        }
    }
    let best = best.1?;
    let (first, end) = (best.saturating_sub(1), (best + height + 1).min(total));
    let lines = content.lines().take(end).skip(first);
    let shown = Vec::from_iter(lines.map(|line| plain::clip(line, LINE_BYTES)));
    Some(format!("The closest are lines {}-{end}:\n{}", first + 1, shown.join("\n")))
}
