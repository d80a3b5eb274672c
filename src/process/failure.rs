//! What matters in the output of a check that has failed.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::plain;

/// How many lines are kept after one that reports a fault, and at the end.
const FOLLOWING: usize = 3;
const LAST: usize = 5;
const LINE_BYTES: usize = 240;

static FAULT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let signs = r#"^E\s|^>\s|^\s*File "|^not ok|^\s*[✕✗●]|(?i:\berror|error\b|exception\b|\bfail|panicked|assert|expected)"#;
    Regex::new(signs).ok()
});

/// The first lines of `output` that report a fault, and its last ones, in about `budget` bytes.
pub fn essentials(output: &str, budget: usize) -> String {
    let output = output.trim();
    if output.len() <= budget {
        return output.into();
    }
    let lines = Vec::from_iter(output.lines().map(|line| plain::clip(line, LINE_BYTES)));
    let is_passed = |line: &str| line.ends_with(" ok") || line.contains("PASSED");
    let is_fault = |line: &str| !is_passed(line) && FAULT.iter().any(|fault| fault.is_match(line));
    let faults = lines.iter().positions(|line| is_fault(line)).flat_map(|at| at..=at + FOLLOWING);
    let last = (0..lines.len()).rev();
    let wanted = last.clone().take(LAST).chain(faults).chain(last).filter(|&at| at < lines.len());
    let mut room = budget;
    let fits =
        |at: &usize| room.checked_sub(lines[*at].len() + 1).map(|left| room = left).is_some();
    let (mut text, mut next) = (String::new(), 0);
    for at in wanted.unique().take_while(fits).sorted() {
        text.extend([if at > next { "[…]\n" } else { "" }, &lines[at], "\n"]);
        next = at + 1;
    }
    text.trim_end().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_in_the_middle_of_a_long_output_is_kept_with_the_summary() {
        let noise = "test_handles_error ... ok\n".repeat(2000);
        let output = format!("{noise}E   assert 3 == 4\nwhere 3 = add(1, 2)\n{noise}1 failed\n");
        let kept = essentials(&output, 400);
        assert!(kept.contains("E   assert 3 == 4\nwhere 3 = add(1, 2)"), "{kept}");
        assert!(kept.ends_with("1 failed") && kept.len() < 450, "{kept}");
    }
}
