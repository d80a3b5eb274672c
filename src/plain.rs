//! Text that is safe and short enough to show. Everything that came from a user, file, program or
//! model passes through [`visible`] on its way to a terminal.

use std::borrow::Cow;
use std::ops::Range;

use itertools::Itertools;

/// Spells out characters that a terminal would obey, or that would hide or reorder their
/// neighbours: an escape becomes `^[`, a right-to-left override `<U+202E>`. Newlines and tabs stay.
pub fn visible(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for character in text.chars() {
        if !is_hidden(character) {
            shown.push(character);
        } else if character.is_ascii() {
            shown.extend(['^', char::from(character as u8 ^ 0x40)]);
        } else {
            shown.push_str(&format!("<U+{:04X}>", u32::from(character)));
        }
    }
    Cow::Owned(shown)
}

pub fn is_hidden(character: char) -> bool {
    match character {
        '\n' | '\t' => false,
        '\u{ad}'
        | '\u{034f}'
        | '\u{061c}'
        | '\u{115f}'..='\u{1160}'
        | '\u{17b4}'..='\u{17b5}'
        | '\u{180e}'
        | '\u{3164}'
        | '\u{ffa0}'
        | '\u{fff9}'..='\u{fffb}'
        | '\u{e0000}'..='\u{e007f}'
        | '\u{200b}'
        | '\u{200e}'..='\u{200f}'
        | '\u{2028}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}'
        | '\u{feff}' => true,
        _ => character.is_control(),
    }
}

/// At most `bytes` bytes of `text`, with an ellipsis where more was left out.
pub fn clip(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(bytes)]))
}

/// About `bytes` of `text`: a third from its start and the rest from its end, around a mark.
pub fn ends(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!(
        "{}\n[…]\n{}",
        &text[..text.floor_char_boundary(bytes / 3)],
        tail(text, bytes * 2 / 3)
    ))
}

/// At most `bytes` bytes from the end of `text`.
pub fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// The start of `text` on one line, for lists and headings.
pub fn one_line(text: &str, bytes: usize) -> String {
    clip(text.trim_start(), bytes).split_whitespace().join(" ")
}

/// Like [`one_line`], but line breaks stay visible: `a ⏎ b` is not the command `a b`.
pub fn first_line(text: &str, bytes: usize) -> String {
    let mut lines = text.lines().filter(|line| !line.trim().is_empty()).take(bytes);
    one_line(&lines.join(" ⏎ "), bytes)
}

/// A fence that no line of `content` closes, indented or not.
pub fn fence_for(content: &str) -> String {
    let run = |line: &str| line.trim_start().bytes().take_while(|&byte| byte == b'`').count();
    "`".repeat(content.lines().map(run).fold(2, usize::max) + 1)
}

pub fn fenced(content: &str) -> String {
    let fence = fence_for(content);
    format!("{fence}\n{}\n{fence}", content.strip_suffix('\n').unwrap_or(content))
}

/// The first word of `text`, and the rest with no blanks around it.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim()))
}

/// The line that `offset` is in, counted from 1.
pub fn line_at(text: &[u8], offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count() + 1
}

/// How many bytes the two start with alike, up to a whole character.
pub fn shared_start(one: &str, other: &str) -> usize {
    const BLOCK: usize = 256;
    let blocks = one.as_bytes().chunks_exact(BLOCK).zip(other.as_bytes().chunks_exact(BLOCK));
    let skipped = BLOCK * blocks.take_while(|(one, other)| one == other).count();
    let rest = one.as_bytes()[skipped..].iter().zip(&other.as_bytes()[skipped..]);
    one.floor_char_boundary(skipped + rest.take_while(|(one, other)| one == other).count())
}

/// An amount of money for people: `$0.0042`, `$0.50`, `$12.00`.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.0995 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

/// A duration for people: `840 ms`, `12.5 s`, `3 min 20 s`.
pub fn span(milliseconds: u64) -> String {
    match milliseconds {
        0..1000 => format!("{milliseconds} ms"),
        1000..120_000 => format!("{:.1} s", milliseconds as f64 / 1000.0),
        _ => format!("{} min {} s", milliseconds / 60_000, milliseconds / 1000 % 60),
    }
}

/// Whether `word` is one of those in `list`, which has a space between any two.
pub fn is_listed(list: &str, word: &str) -> bool {
    list.contains(word) && list.split(' ').any(|listed| listed == word)
}

/// The range of each longest run of bytes that `belongs` accepts.
pub fn runs(text: &[u8], belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + text[end..].iter().position(|&byte| belongs(byte))?;
        end = start + text[start..].iter().take_while(|&&byte| belongs(byte)).count();
        Some(start..end)
    })
}

/// The words and identifiers in `line`.
pub fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|ch: char| !ch.is_alphanumeric() && ch != '_').filter(|word| !word.is_empty())
}

/// The words of an identifier in any style, in lower case.
pub fn name_words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for character in name.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(character.to_ascii_lowercase());
        previous = character;
    }
    let words = spaced.split(|ch: char| !ch.is_alphabetic());
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// A progress bar of `cells` characters.
pub fn progress_bar(done: u64, total: u64, cells: usize) -> String {
    let filled = (done.min(total) as f64 / total as f64 * cells as f64) as usize;
    "█".repeat(filled) + &"░".repeat(cells - filled)
}

/// How far a transfer is: a bar with its figures, or only the bytes so far if `total` is 0.
pub fn transfer_bar(done: u64, total: u64) -> String {
    if total == 0 {
        return if done == 0 { String::new() } else { size(done) };
    }
    let percent = done.min(total) as f64 / total as f64 * 100.0;
    format!("{} {percent:3.0}%  {} / {}", progress_bar(done, total, 24), size(done), size(total))
}

/// A count with its noun: `1 file`, `2 files`, `2 matches`.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{count} {noun}{ending}")
}

/// Joins up to `most` items, and counts the rest: `a, b and 3 more`.
pub fn join_truncated(items: &[String], most: usize) -> String {
    let named = items[..items.len().min(most)].join(", ");
    match items.len().saturating_sub(most) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}

/// A number of bytes as people read it.
pub fn size(bytes: u64) -> String {
    match bytes {
        0..1024 => counted(bytes as usize, "byte"),
        1024..1_048_576 => format!("{:.0} KiB", bytes as f64 / 1024.0),
        1_048_576..0x4000_0000 => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
        _ => format!("{:.1} GiB", bytes as f64 / 1_073_741_824.0),
    }
}

/// Splits `PATH:LINE`, as compilers and grep write a place.
pub fn path_and_line(place: &str) -> Option<(&str, usize)> {
    let (path, line) = place.rsplit_once(':')?;
    Some((path, line.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn controls_are_spelled_out() {
        let shown = visible("a\x1b[2J\u{9b}\r\x7f\u{202e}\tb\n");
        assert_eq!(shown, "a^[[2J<U+009B>^M^?<U+202E>\tb\n");
    }

    #[test]
    fn joined_emoji_stay_whole() {
        assert_eq!(visible("👩‍🔬 中文"), "👩‍🔬 中文");
    }

    #[test]
    fn an_indented_fence_does_not_close_the_outer_one() {
        assert_eq!(fenced("- a\n  ```\n"), "````\n- a\n  ```\n````");
    }

    #[test]
    fn clipping_keeps_characters_whole() {
        assert_eq!(clip("中文字", 4), "中…");
        assert_eq!(one_line("\n one\n  two", 80), "one two");
    }
}
