//! Random text that is hard to lay out.

use fastrand::Rng;

#[rustfmt::skip]
const WORDS: [&str; 32] = [
    "the", "user", "lookup", "y", "a", "yes", "and", "value", "\n", "\t", "\r\n",
    "按邮箱查询用户", "ｗｉｄｅ", "🎉", "👩‍👩‍👧", "e\u{301}\u{302}", "\u{202e}", "\u{200b}", "שלום",
    "\x1b[31m", "\x1b[2J", "\x07", "\x08", "\u{9b}",
    "**bold**", "*", "`code`", "`", "[link](nowhere)", "|", "@notes.md",
    "a_name_that_is_longer_than_a_narrow_pane_is_wide_and_has_nowhere_to_break",
];

pub fn one_of<'a>(dice: &mut Rng, choices: &[&'a str]) -> &'a str {
    dice.choice(choices).unwrap()
}

/// From one to `most`.
pub fn words(dice: &mut Rng, most: usize) -> String {
    Vec::from_iter((0..dice.usize(1..=most)).map(|_| one_of(dice, &WORDS))).join(" ")
}

pub fn markdown(dice: &mut Rng) -> String {
    let block = |_| {
        let [a, b, c] = [6, 6, 30].map(|most| words(dice, most));
        match dice.u8(..9) {
            0 => format!("## {a}"),
            1 => format!("- {a}\n  1. {b}\n     > {c}"),
            2 => format!("| {a} | b |\n|---|--:|\n| {b} | {c} |"),
            3 => format!("```python\ndef f():\n    return '{a}'\n```"),
            4 => format!("```rust\n// never closed {a}"),
            _ => c,
        }
    };
    Vec::from_iter((0..3).map(block)).join("\n\n")
}
