//! The files that the user names with an @.

/// So many are attached to one prompt.
pub const MOST_MENTIONS: usize = 32;

/// The words after an @, as in `@a.py`, `@"my notes.md"` and `@a.py:10-20`. An email address has none,
/// and nor has a fenced block, such as piped input.
pub fn mentions(text: &str) -> Vec<String> {
    let (mut found, mut fence) = (Vec::new(), 0);
    for line in text.lines() {
        let ticks = line.bytes().take_while(|&byte| byte == b'`').count();
        if ticks >= fence.max(3) {
            fence = if fence == 0 { ticks } else { 0 };
        }
        let is_start = |at: &usize| {
            fence == 0
                && !line[..*at]
                    .ends_with(|last: char| last.is_ascii_alphanumeric() || "_.-/\\".contains(last))
        };
        for at in line.match_indices('@').map(|(at, _)| at).filter(is_start).take(MOST_MENTIONS + 1)
        {
            let rest = crate::plain::clip(&line[at + 1..], 4096);
            // A terminal escapes the blanks of a file that is dropped on it.
            let rest = rest.replace("\\ ", "\0");
            let quoted = ['"', '\'']
                .iter()
                .find_map(|&mark| Some(rest.strip_prefix(mark)?.split_once(mark)?.0));
            let word = quoted
                .or(rest
                    .split(|next: char| next.is_whitespace() || "，。；？！、）".contains(next))
                    .next())
                .map(|word| word.replace('\0', " "));
            found.extend(word.filter(|word| !word.is_empty() && !found.contains(word)));
        }
        found.truncate(MOST_MENTIONS + 1);
    }
    found
}
